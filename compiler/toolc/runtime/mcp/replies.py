"""Results and lists of tools, in a size and a form that reach the client's model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from mcp import MCPError, types
from mcp.server import ServerRequestContext
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from ..calls import Result
from ..providers.messages import encodable_data, encoded_images
from ..results.images import too_large
from ..results.layout import capped, is_too_long, size
from ..values import parse_json, to_json
from .limits import EVENT_BYTES, RESULT_BYTES
from .progress import wants_progress

_Request = ServerRequestContext[Any, Any]
_STREAMED_IMAGE_BYTES = (EVENT_BYTES - RESULT_BYTES) * 3 // 4


def reply(result: Result, request: _Request, has_schema: bool) -> types.CallToolResult:
    """`has_schema` is whether the tool is listed with an output schema."""
    if is_too_long(result.text):
        # Such as a repeat, whose result was stored by a host with more room.
        data = parse_json(result.text)
        result = _with(result, capped(data, size(data)))
    image_bytes = sum(len(it.data) for it in result.images)
    if image_bytes > _STREAMED_IMAGE_BYTES and _has_small_events(request):
        data = parse_json(result.text) | too_large(_STREAMED_IMAGE_BYTES)
        result = replace(_with(result, data), images=())
    images = [
        types.ImageContent(data=data, mime_type=kind)
        for kind, data in encoded_images(result)
    ]
    answer = types.CallToolResult(
        content=[types.TextContent(text=result.text), *images], is_error=result.is_error
    )
    # Several clients show only this, if it is there. Of those, Codex never demands it.
    if not images or (has_schema and not _client(request).startswith("codex")):
        answer.structured_content = encodable_data(result)
    return answer


def _with(result: Result, data: dict[str, Any]) -> Result:
    return replace(result, text=to_json(data), data=data)


def _client(request: _Request) -> str:
    said = request.session.client_params
    return said.client_info.name.lower() if said else ""


def _has_small_events(request: _Request) -> bool:
    agent = request.request.headers.get("user-agent", "") if request.request else ""
    is_old = request.protocol_version not in MODERN_PROTOCOL_VERSIONS
    return agent.startswith("python-httpx") and (is_old or wants_progress(request))


class Pages:
    """As few as can be, since some clients read only the first."""

    def __init__(self, tools: Sequence[types.Tool]) -> None:
        self.tools, self._starts = list(tools), [0]
        filled = 0
        for at, tool in enumerate(tools):
            length = len(tool.model_dump_json(exclude_none=True).encode())
            if filled and filled + length > EVENT_BYTES:
                self._starts.append(at)
                filled = 0
            filled += length

    def page(self, request: _Request, cursor: str | None) -> types.ListToolsResult:
        if cursor and cursor not in map(str, self._starts):
            raise MCPError(types.INVALID_PARAMS, "Unknown cursor. List from the start.")
        start, end = int(cursor or 0), None
        if cursor or _has_small_events(request):
            end = next((at for at in self._starts if at > start), None)
        return types.ListToolsResult(
            tools=self.tools[start:end], next_cursor=str(end) if end else None
        )

"""A toolbox as an MCP server, which asks for approval through the client."""

import json
import secrets
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.caching import CacheHint
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from .calls import Approval, Result
from .providers import encoded_images
from .toolbox import Toolbox

_Request = ServerRequestContext[Any, Any]
_QUESTION = "approval"
_MOST_OPEN_QUESTIONS = 1_000


def build_server(
    box: Toolbox, *, all: bool = False, context: Mapping[str, Any] | None = None
) -> Server[Any]:
    tools = [types.Tool.model_validate(d) for d in box.definitions("mcp", all=all)]
    approvals = _Approvals()

    async def list_tools(request: _Request, _: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools)

    async def call_tool(
        request: _Request, call: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        async def approve(approval: Approval) -> bool:
            return await approvals.ask(request, call, approval)

        try:
            result = await box.call(
                call.name,
                call.arguments or {},
                context=context,
                approve=approve if _can_ask(request) else None,
            )
        except _InputRequired as asked:
            return asked.result
        if not box.has(call.name):
            raise MCPError(types.INVALID_PARAMS, result.data["message"])
        return _to_mcp(result)

    return Server(
        box.api.name,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        cache_hints={"tools/list": CacheHint(ttl_ms=60_000)},
    )


class _InputRequired(Exception):
    """Ends a call before its write, for the client to repeat it with the answer."""

    def __init__(self, form: types.ElicitRequestFormParams, state: str) -> None:
        self.result = types.InputRequiredResult(
            input_requests={_QUESTION: types.ElicitRequest(params=form)},
            request_state=state,
        )


class _Approvals:
    """Open questions. The client holds only a random ticket, which is good once."""

    def __init__(self) -> None:
        self._asked: dict[str, tuple[str, str]] = {}

    async def ask(
        self, request: _Request, call: types.CallToolRequestParams, approval: Approval
    ) -> bool:
        form = _form(approval)
        if request.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            with suppress(MCPError):
                return _accepts(
                    await request.session.elicit_form(
                        form.message, form.requested_schema, request.request_id
                    )
                )
            return False
        subject = (approval.tool, approval.digest)
        answer = (call.input_responses or {}).get(_QUESTION)
        asked = self._asked.pop(call.request_state or "", None)
        if answer and (asked == subject or not _accepts(answer)):
            return _accepts(answer)
        raise _InputRequired(form, self._open(subject))

    def _open(self, subject: tuple[str, str]) -> str:
        if len(self._asked) == _MOST_OPEN_QUESTIONS:
            del self._asked[next(iter(self._asked))]
        ticket = secrets.token_urlsafe()
        self._asked[ticket] = subject
        return ticket


def _can_ask(request: _Request) -> bool:
    capabilities = request.session.client_capabilities
    modes = capabilities.elicitation if capabilities else None
    # A client that names no mode means forms.
    return modes is not None and (modes.form is not None or modes.url is None)


def _form(approval: Approval) -> types.ElicitRequestFormParams:
    lines = [f"Allow {approval.tool}? {approval.why}", f"It would: {approval.would_do}"]
    if approval.reason:
        # Quoted, so that the model's words cannot pass for a line of ours.
        reason = json.dumps(approval.reason, ensure_ascii=False)
        lines.append(f"The agent's reason: {reason}")
    return types.ElicitRequestFormParams(
        message="\n".join(lines), requested_schema={"type": "object", "properties": {}}
    )


def _accepts(answer: object) -> bool:
    return isinstance(answer, types.ElicitResult) and answer.action == "accept"


def _to_mcp(result: Result) -> types.CallToolResult:
    images = [
        types.ImageContent(data=data, mime_type=kind)
        for kind, data in encoded_images(result)
    ]
    return types.CallToolResult(
        content=[types.TextContent(text=result.text), *images],
        structured_content=result.data,
        is_error=result.is_error,
    )

"""A toolbox as an MCP server, which asks for approval through the client."""

import asyncio
import secrets
from collections.abc import Mapping
from typing import Any

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.caching import CacheHint
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from ..calls import Approval, Result
from ..errors import ToolError
from ..providers.messages import encodable_data, encoded_images
from ..toolbox import Toolbox
from ..values import to_json
from ..writes.approvals import not_approved

_Request = ServerRequestContext[Any, Any]
_Form = types.ElicitRequestFormParams
_ONLY_CLIENT = secrets.token_hex()
"""Over stdio, each client starts a process of its own."""
_QUESTION = "approval"
_QUESTION_SECONDS = 600
_MOST_OPEN_QUESTIONS = 1_000
# With no field, or with a default, a client may accept the form without asking anyone.
_FORM = {
    "type": "object",
    "properties": {"approve": {"type": "boolean", "title": "Approve this call"}},
    "required": ["approve"],
}


def build_server(
    box: Toolbox, *, all: bool = False, context: Mapping[str, Any] | None = None
) -> Server[Any]:
    tools = [types.Tool.model_validate(d) for d in box.definitions("mcp", all=all)]
    waiting = _Waiting()

    async def list_tools(request: _Request, _: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools)

    async def call_tool(
        request: _Request, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        answer = (params.input_responses or {}).get(_QUESTION)
        if call := waiting.take(params):
            if answer:
                call.answer(_verdict(answer))
        elif answer and not _verdict(answer):
            # Run afresh, the call might need no approval, and go ahead against a no.
            return _refusal(not_approved(_verdict(answer)))
        elif error := box.past_hint(params.name, params.arguments or {}):
            # A client may run what is hinted as read-only without asking its user.
            return _refusal(error)
        else:
            call = _Call(
                box, params, context, _client_id(request), can_ask=_can_ask(request)
            )
        try:
            while form := await call.question():
                if request.protocol_version in MODERN_PROTOCOL_VERSIONS:
                    return types.InputRequiredResult(
                        input_requests={_QUESTION: types.ElicitRequest(params=form)},
                        request_state=waiting.keep(call),
                    )
                call.answer(await _elicit(request, form))
        except BaseException:
            call.task.cancel()
            raise
        result = call.task.result()
        if not box.has(params.name):
            raise MCPError(types.INVALID_PARAMS, result.data["message"])
        return _to_mcp(result)

    return Server(
        box.api.name,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        cache_hints={"tools/list": CacheHint(ttl_ms=60_000)},
    )


class _Call:
    """Runs in a task of its own, and so can wait for an answer between two requests.

    That also lets a cancelled write release its place in the ledger: within a request,
    the SDK would cancel the clean-up too.
    """

    def __init__(
        self,
        box: Toolbox,
        params: types.CallToolRequestParams,
        context: Mapping[str, Any] | None,
        client_id: str,
        *,
        can_ask: bool,
    ) -> None:
        self.subject = (params.name, params.arguments)
        self._asked: asyncio.Future[Approval] = asyncio.Future()
        self._answers: asyncio.Queue[bool | None] = asyncio.Queue()
        approve = self._approve if can_ask else None
        self.task = asyncio.create_task(
            box.call(
                *self.subject, context=context, approve=approve, client_id=client_id
            )
        )

    async def question(self) -> _Form | None:
        """Waits for what to ask the user. None once the call has ended."""
        either: list[asyncio.Future[Any]] = [self.task, self._asked]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        return None if self.task.done() else _form(self._asked.result())

    def answer(self, verdict: bool | None) -> None:
        self._asked = asyncio.Future()
        self._answers.put_nowait(verdict)

    async def _approve(self, approval: Approval) -> bool | None:
        self._asked.set_result(approval)
        return await self._answers.get()


class _Waiting:
    """Calls with an open question. The client holds a random ticket, good once."""

    def __init__(self) -> None:
        self._calls: dict[str, _Call] = {}

    def keep(self, call: _Call) -> str:
        if len(self._calls) == _MOST_OPEN_QUESTIONS:
            self._drop(next(iter(self._calls)))
        ticket = secrets.token_urlsafe()
        self._calls[ticket] = call
        asyncio.get_running_loop().call_later(_QUESTION_SECONDS, self._drop, ticket)
        return ticket

    def take(self, params: types.CallToolRequestParams) -> _Call | None:
        ticket = params.request_state or ""
        call = self._calls.get(ticket)
        if call and call.subject == (params.name, params.arguments):
            return self._calls.pop(ticket)
        self._drop(ticket)
        return None

    def _drop(self, ticket: str) -> None:
        if call := self._calls.pop(ticket, None):
            call.task.cancel()


async def _elicit(request: _Request, form: _Form) -> bool | None:
    """Older revisions have the server ask, while the client's request stays open."""
    try:
        answer = await request.session.elicit_form(
            form.message, form.requested_schema, request.request_id
        )
    except MCPError:
        return None
    return _verdict(answer)


def _client_id(request: _Request) -> str:
    """Its session, or where the protocol has none, its address and program."""
    http = request.request
    if http is None:
        return _ONLY_CLIENT
    address = http.headers.get("x-forwarded-for") or (http.client and http.client.host)
    program = http.headers.get("user-agent")
    return str(http.headers.get("mcp-session-id") or f"{address} {program}")


def _can_ask(request: _Request) -> bool:
    capabilities = request.session.client_capabilities
    modes = capabilities.elicitation if capabilities else None
    # A client that names no mode means forms.
    return modes is not None and (modes.form is not None or modes.url is None)


def _form(approval: Approval) -> _Form:
    lines = [f"Allow {approval.tool}? {approval.why}", f"It would: {approval.would_do}"]
    if approval.reason:
        # Quoted, so that the model's words cannot pass for a line of ours.
        lines.append(f"The agent's reason: {to_json(approval.reason)}")
    return _Form(message="\n".join(lines), requested_schema=_FORM)


def _verdict(answer: object) -> bool | None:
    """None where the user said neither yes nor no."""
    if not isinstance(answer, types.ElicitResult) or answer.action == "cancel":
        return None
    said = answer.action == "accept" and (answer.content or {}).get("approve")
    return said if isinstance(said, bool) else None


def _refusal(error: ToolError) -> types.CallToolResult:
    data = error.as_data()
    return _to_mcp(Result(to_json(data), data, is_error=True))


def _to_mcp(result: Result) -> types.CallToolResult:
    images = [
        types.ImageContent(data=data, mime_type=kind)
        for kind, data in encoded_images(result)
    ]
    return types.CallToolResult(
        content=[types.TextContent(text=result.text), *images],
        structured_content=encodable_data(result),
        is_error=result.is_error,
    )

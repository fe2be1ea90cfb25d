"""HTTP requests that go no further, and the reason that the log gives for each."""

import logging
from collections.abc import Mapping

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..monitoring.watch import log

_REASON = "toolc.reason"
# The SDK's own words are not logged, since they may quote the client.
_OF_THE_SDK = {
    400: "It is no valid MCP request.",
    403: "Its Origin is not allowed. Give that name with --allow-host.",
    404: "MCP is served at /mcp.",
    413: "It is too large.",
    421: "Its Host is not allowed. Give that name with --allow-host.",
}
_NO_SESSION = (
    "Its session has ended, or is another user's or another replica's. Clients older than"
    " MCP 2026-07-28 need sticky sessions."
)


class Refusal(JSONResponse):
    """In OAuth's form. `reason` is logged too, and so repeats nothing of the request."""

    def __init__(
        self,
        status: int,
        error: str,
        reason: str,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__({"error": error, "error_description": reason}, status, headers)
        self._reason = reason

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope[_REASON] = self._reason
        await super().__call__(scope, receive, send)


def logging_refusals(app: ASGIApp) -> ASGIApp:
    async def logged(scope: Scope, receive: Receive, send: Send) -> None:
        async def sending(message: Message) -> None:
            # A client asks with GET whether there is a stream, and 405 is a plain no.
            if (status := message.get("status", 0)) >= 400 and status != 405:
                log(
                    logging.WARNING,
                    "refused",
                    method=scope.get("method"),
                    status=status,
                    reason=scope.get(_REASON) or _sdks_reason(scope, status),
                    address=(scope.get("client") or [None])[0],
                )
            await send(message)

        await app(scope, receive, send if scope.get("path") == "/health" else sending)

    return logged


def _sdks_reason(scope: Scope, status: int) -> str | None:
    if status == 404 and "mcp-session-id" in Headers(scope=scope):
        return _NO_SESSION
    # From 2026-07-28, an unknown method is a 404 too.
    if status == 404 and scope["path"] == "/mcp":
        return "The server has no such method."
    return _OF_THE_SDK.get(status)

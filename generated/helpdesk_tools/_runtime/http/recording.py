"""An exchange as a line of a trace, for a later build to learn from."""

from typing import Any

from ..calls import Invocation
from ..response import Response
from .request import Request


def role_of(request: Request, call: Invocation) -> str | None:
    """How a recording marks the request, so that mining takes no tool for evidence."""
    if request.endpoint.key != call.anchor:
        return "step"
    role, call.anchor_role = call.anchor_role, "step"
    return role


def traced(request: Request, url: str, response: Response) -> dict[str, Any]:
    structured = isinstance(response.data, dict | list)
    # Mining follows it to a write's outcome. Its query may be a signature.
    location = (response.header("location") or "").partition("?")[0]
    return {
        "method": request.endpoint.method,
        "url": url,
        "request_headers": dict(request.header) or None,
        "request_body": request.body,
        "status": response.status,
        "response_headers": {"location": location} if location else None,
        "response_body": response.data if structured else None,
    }

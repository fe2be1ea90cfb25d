"""Exchanges and tool calls as lines of a trace, for a later build to learn from."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .. import journal
from ..calls import Invocation
from ..response import Response
from ..values import digest
from .request import Request


def record(file: Path, call: Invocation, started: str, told: Mapping[str, Any]) -> None:
    who = [it for it in (call.caller, call.client_id) if it]
    entry = {
        "episode": call.turn_id,
        # A caller may be a person, and a session's id a credential.
        "client": digest(*who)[:12] if who else None,
        "time": started,
        "tool": call.tool,
    }
    try:
        journal.append(file, {**entry, **told}, call.secrets)
    except OSError as problem:
        # The API has answered, and a write that it made must be reported.
        logging.getLogger("toolc").error("The recording failed: %s", problem)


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

"""What a call that is held back is told. Each text names the way to send it."""

from typing import Any

from ..errors import ToolError
from ..tools.tool import Tool
from .attempts import Attempt


def held_back(attempt: Attempt, tool: Tool, *, again: bool) -> dict[str, Any] | None:
    """The answer to a repeat, or None if the call goes on. Raises if that is in doubt."""
    entry = attempt.entry
    if not attempt.is_ours and entry.completed_at:
        return {
            "repeat": "The same call was made earlier, so nothing was sent. That may have"
            " been under another user's credentials, so its result is not shown. Check"
            f" with a read. To send it all the same, add `{tool.again}: true`."
        }
    doubt = None if again else entry.doubt
    if not attempt.is_ours and (doubt or entry.steps):
        cause = "it did not end cleanly, and may have been another user's"
        doubt = {"step": "a write", "check_with": None, **(doubt or {}), "cause": cause}
    if doubt:
        raise unknown_outcome("An earlier, identical call", doubt, tool)
    return None if entry.result is None else as_repeat(entry.result, tool)


def as_repeat(result: dict[str, Any], tool: Tool) -> dict[str, Any]:
    notice = (
        "This is a repeat of an earlier call, whose result follows. Nothing was sent."
    )
    if tool.write == "adds":
        notice += f" If it is meant to happen twice, add `{tool.again}: true`."
    return {"repeat": notice, **result}


def unknown_outcome(who: str, doubt: dict[str, Any], tool: Tool) -> ToolError:
    return ToolError(
        "outcome_unknown",
        f"{who} sent {doubt['step']}, and whether that took effect is unknown"
        f" ({doubt['cause']}). Repeating the call will not send it again. Check with"
        f" {doubt['check_with'] or 'a tool that reads it'}, and confirm with the user"
        f" before any new attempt, which takes `{tool.again}: true` or a new turn.",
        step=doubt["step"],
        check_with=doubt["check_with"],
    )

"""Says what a write would do, and decides whether it may."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote

from ..calls import Approval, Policy, settled
from ..errors import ToolError, clip, first_sentence
from ..http.wire import Request
from ..secrets import mask
from ..sender import Sender
from ..tools.tool import Tool
from ..values import compact, digest, listed, pending_in, to_json


@dataclass
class ApproverFailed(Exception):
    """Carries an approver's own exception out of the call."""

    problem: Exception


def propose(
    tool: Tool,
    arguments: Mapping[str, Any],
    sender: Sender,
    requests: Sequence[Request],
    policy: Policy | None,
) -> Approval:
    """Its `why` is empty if these requests need no approval."""
    call, code = sender.call, tool.code
    demanded = code.approval if code else None
    reasons = list(dict.fromkeys(sender.concerns))
    if tool.effect == "destructive" and demanded is not False:
        reasons.append("It may not be possible to undo.")
    elif demanded:
        reasons.append("The tool is set to ask.")
    subject = tool.subject(arguments)
    proposal = Approval(
        tool=tool.name,
        effect=tool.effect,
        arguments=mask(dict(arguments)),
        reason=mask(arguments.get("reason")),
        would_do=mask(_in_words(tool, subject | sender.named, requests), call.secrets),
        requests=tuple(mask(_shown(r, sender), call.secrets) for r in requests),
        why=mask(" ".join(reasons)),
        digest=digest(tool.name, [r.values for r in requests] or subject),
        caller=call.caller,
        looked_up=mask(sender.looked_up),
    )
    verdict = policy(proposal) if policy else None
    if not verdict and verdict is not False:
        return proposal
    why = proposal.why or "The host's policy asks for it."
    return replace(proposal, why=why if verdict else "")


async def obtain(proposal: Approval, sender: Sender) -> None:
    call = sender.call
    if call.approve is None:
        raise ToolError(
            "approval_required",
            "This needs a person's approval, and nobody can be asked from here, so it"
            f" was not sent. {proposal.why} Show the user `would_do`, and ask them to do"
            " it themselves or to turn approvals on. No other tool or argument helps.",
            would_do=proposal.would_do,
        )
    try:
        granted = await settled(call.approve(proposal))
    except Exception as problem:
        raise ApproverFailed(problem) from problem
    call.start_clock()
    if granted is not True:
        raise not_approved(granted, would_do=proposal.would_do)


def not_approved(answer: object, **details: Any) -> ToolError:
    if answer is False:
        return ToolError(
            "approval_denied",
            "Approval was refused, so this was not sent. Do not try it again, or in"
            " another way; ask the user what they want instead.",
            **details,
        )
    return ToolError(
        "approval_dismissed",
        "The question was dismissed with no yes or no, so this was not sent. Ask the"
        " user whether they want it, and if so call again.",
        **details,
    )


def _in_words(
    tool: Tool, arguments: Mapping[str, Any], requests: Sequence[Request]
) -> str:
    about = first_sentence(tool.definition["description"])
    actions = [request.endpoint.action.rstrip(".") or about for request in requests]
    what = ", then: ".join(dict.fromkeys(actions)) or about
    details = "; ".join(
        f"{name.replace('_', ' ')} {_quoted(value)}"
        for name, value in mask(dict(arguments)).items()
    )
    return f"{what}, with {details}." if details else f"{what}."


def _quoted(value: Any) -> str:
    """So that no value can pass for words of ours."""
    return clip(", ".join(map(to_json, listed(value))), 200) or "none"


def _shown(request: Request, sender: Sender) -> dict[str, Any]:
    url = sender.transport.shown_url(request)
    for value in pending_in(request.values):
        url = url.replace(quote(value, ""), value)
    shown = {"headers": compact(request.header), "body": request.body}
    return {"method": request.endpoint.method, "url": url, **(compact(shown) or {})}

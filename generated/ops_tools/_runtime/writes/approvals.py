"""Says what a write would do, and decides whether it may."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote

from ..calls import Approval, Invocation, Policy, settled
from ..errors import ToolError
from ..http.large import aside_if_large
from ..http.request import Request
from ..response import Response
from ..secrets import mask
from ..steps.sender import Sender
from ..tools.functions import SKIPS_CHECKS
from ..tools.tool import Tool
from ..values import compact, digest, pending_in
from .questions import Stakes, in_words, quoted
from .switches import deleting
from .targets import peek
from .updates import WOULD_CLEAR, Update, as_sent

NO_APPROVER = "ask them to do it themselves or to turn approvals on."
_AT_ONCE = 5
_BARRED = {401: "unauthorized", 429: "rate_limited"}


@dataclass
class ApproverFailed(Exception):
    """Carries an approver's own exception out of the call."""

    problem: Exception


@dataclass
class Plan:
    """The requests that a call is about to send."""

    tool: Tool
    arguments: Mapping[str, Any]
    sender: Sender
    requests: Sequence[Request]
    rows: Sequence[Response | None] = ()
    """For each request, the row that it is about, where that was read."""

    async def propose(self, policy: Policy | None) -> Approval:
        """Its `why` is empty if these requests need no approval."""
        self.rows = [r.found if isinstance(r, Update) else None for r in self.requests]
        why = " ".join(self._reasons())
        proposal = await aside_if_large(self.sender.call, self._proposal, why)
        if self.sender.branches and not self.requests:
            nothing = "Nothing: as things stand, the workflow ends before any write."
            return replace(proposal, why="", would_do=nothing)
        verdict = policy(proposal) if policy else None
        pausing = self.sender.call.pausing
        # Where an unsure read is held back, the question may be the one that follows it.
        if pausing and pausing.approved and not self.sender.held_back:
            verdict = True
        if verdict is False or not (verdict or proposal.why):
            return replace(proposal, why="")
        return await self.question(proposal.why or "The host's policy asks for it.")

    async def question(self, why: str) -> Approval:
        """Only a question is worth the reads that name its rows."""
        self.rows = await self._read(self.rows)
        if held := ", ".join(self.sender.held_back):
            why += f" It also sends {held}, which may not only read and so has not run."
        return await aside_if_large(self.sender.call, self._proposal, why.strip())

    async def confirm(self) -> None:
        """Raises unless the rows are still as the question showed them."""
        shown = self._stakes(self.rows)
        if not any(it and (it.name or it.replaced) for it in shown):
            return
        rows = await self._read([None] * len(self.requests))
        for before, now, row in zip(shown, self._stakes(rows), rows, strict=True):
            if before and row and row.status in _BARRED:
                raise ToolError(
                    _BARRED[row.status],
                    f"The row could not be read again (HTTP {row.status}) to see that it"
                    " is still as approved, so this was not sent.",
                    retryable=row.status == 429,
                    status=row.status,
                )
            if before and before != now:
                raise ToolError(
                    "plan_changed",
                    "The row is no longer as the approver saw it, so this was not sent."
                    " Read the present state, and tell the user.",
                )

    @property
    def spoken(self) -> dict[str, Any]:
        """The arguments that decide the call, with names in place of ids."""
        return self.tool.subject(self.arguments) | self.sender.named

    def _reasons(self) -> list[str]:
        demanded = self.tool.code.approval if self.tool.code else None
        reasons = list(self.sender.concerns)
        if self.tool.effect == "destructive" and demanded is not False:
            reasons.append("It may not be possible to undo.")
        elif demanded is True:
            reasons.append("The tool is set to ask.")
        if isinstance(demanded, str):
            reasons.append(demanded)
        if demanded is not False:
            reasons += self._deletions()
        return list(dict.fromkeys(reasons))

    def _deletions(self) -> list[str]:
        """A field's first such value stands for the rest, since `would_do` has them all."""
        found: dict[str, str] = {}
        for request in self.requests:
            for name, value in deleting(request):
                told = "left to its default" if value is None else quoted(value)
                found.setdefault(name or "body", told)
        return [f"It deletes, as {quoted(name)} is {it}." for name, it in found.items()]

    def _proposal(self, why: str) -> Approval:
        tool, sender, requests = self.tool, self.sender, self.requests
        subject = tool.subject(self.arguments)
        stakes = [it and (it.name, it.replaced) for it in self._stakes(self.rows)]
        return Approval(
            tool=tool.name,
            effect="destructive" if self._deletions() else tool.effect,
            arguments=mask(dict(self.arguments)),
            reason=mask(self.arguments.get("reason")),
            would_do=in_words(tool, self.spoken, requests, self.rows),
            requests=tuple(_shown(request, sender) for request in requests),
            why=mask(why),
            digest=digest(tool.name, [r.values for r in requests] or subject, stakes),
            caller=sender.call.caller,
            looked_up=mask(sender.looked_up),
        )

    def _stakes(self, rows: Sequence[Response | None]) -> list[Stakes | None]:
        return list(map(Stakes.of, self.requests, rows))

    async def _read(self, known: Sequence[Response | None]) -> list[Response | None]:
        turns = asyncio.Semaphore(_AT_ONCE)

        async def one(request: Request, row: Response | None) -> Response | None:
            async with turns:
                return row or await peek(request, self.sender)

        return await asyncio.gather(*map(one, self.requests, known))


async def obtain(proposal: Approval, call: Invocation) -> None:
    if call.pausing:
        return call.pausing.settle(proposal)
    if call.approve is None:
        raise _nobody_to_ask(proposal)
    try:
        granted = await settled(call.approve(proposal))
    except Exception as problem:
        raise ApproverFailed(problem) from problem
    call.start_clock()
    if granted is not True:
        raise not_approved(granted, would_do=proposal.would_do)


def _nobody_to_ask(proposal: Approval) -> ToolError:
    way_out = "No other tool or argument helps."
    if WOULD_CLEAR in proposal.why:
        way_out = (
            "To keep those fields, give their values; never guess one. If the API keeps"
            " what is not sent, the user can say `update: patches` in toolc.yaml."
        )
    elif SKIPS_CHECKS in proposal.why:
        way_out = "First try the tool that makes those checks."
    return ToolError(
        "approval_required",
        "This needs a person's approval, and nobody can be asked from here, so it was"
        f" not sent. {proposal.why} Show the user `would_do`, and {NO_APPROVER} {way_out}",
        would_do=proposal.would_do,
    )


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


def _shown(request: Request, sender: Sender) -> dict[str, Any]:
    limits = {
        "only_if": " and ".join(request.only_if) or None,
        "times_at_most": request.times if request.times > 1 else None,
    }
    request = as_sent(request)
    url = sender.transport.shown_url(request)
    for value in pending_in(request.values):
        url = url.replace(quote(value, ""), value)
    shown = {"headers": compact(request.header), "body": request.body, **limits}
    whole = {"method": request.endpoint.method, "url": url, **(compact(shown) or {})}
    return dict(mask(whole, sender.call.secrets))

"""One write of a batch. It passes the gate as it would alone, but plans ahead of its turn."""

from collections.abc import Mapping
from typing import Any

from ..calls import Approval
from ..http.request import Request
from ..secrets import mask
from ..steps.sender import Sender
from .approvals import Plan
from .gate import Write
from .repeats import held_back
from .runs import Performance, Rehearsal, fits
from .switches import previewed


class Member(Write):
    plan: Plan
    proposal: Approval
    _rehearsal: Rehearsal

    def join(self, batch: str, *, first: bool) -> None:
        self._attempt.batch, self._attempt.follows_others = batch, not first

    async def look_ahead(self) -> dict[str, Any] | None:
        """Plans the write, or gives the answer to a repeat."""
        attempt, tool = self._attempt, self._tool
        if not self._arguments.get("dry_run"):
            again = await attempt.look(again=bool(self._arguments.get(tool.again)))
            if answer := held_back(attempt, tool, again=again):
                return answer
        self._rehearsal = rehearsal = await self._rehearse()
        self.plan = Plan(tool, self._arguments, rehearsal, list(rehearsal.writes))
        if self.writes:
            self.proposal = await self.plan.propose(self._gate.policy)
        return None

    @property
    def writes(self) -> bool:
        """False where it only has an outcome to follow, or its workflow ends first."""
        rehearsal = self._rehearsal
        is_idle = self._attempt.entry.steps or rehearsal.branches
        return bool(rehearsal.writes or not (self._tool.rehearses and is_idle))

    async def remarks(self) -> Mapping[str, Any]:
        """What its dry run says beside its plan."""
        rehearsal = self._rehearsal
        preview = await previewed(rehearsal.writes, rehearsal)
        return {"preview": preview, **mask(rehearsal.notes)}

    def approve(self) -> None:
        self._approved = True

    def log(self, outcome: str) -> None:
        """For one that ends before its turn."""
        if not self._arguments.get("dry_run"):
            self._audit(outcome)

    async def remember(self) -> None:
        await self._attempt.keep()

    async def _prepare(self) -> Performance:
        rehearsal = self._rehearsal
        if rehearsal.held_back and not self._approved:
            rehearsal.reads.clear()  # The writes before it may have changed them.
            return await self._cleared(await self._rehearse(rehearsal))
        performance = self._performance(rehearsal)
        # The writes before it may have changed what it read, so it reads again.
        kept = rehearsal.unrepeatable if self.writes else rehearsal.reads
        performance.inherited = dict(kept)
        if self._approved:
            await self.plan.confirm()
        if self._tool.rehearses and (self._approved or not self.writes):
            performance.approved = list(rehearsal.writes)
        return performance

    async def _before_write(self, sender: Sender, request: Request) -> None:
        planned = any(fits(it.values, request.values) for it in self._rehearsal.writes)
        if self._tool.rehearses and not planned:
            # It needed no approval, but the policy judged another request.
            await self._clear(sender, [request])
            self._concerns.update(sender.concerns)
        await super()._before_write(sender, request)

"""One write for many rows: all are planned, one question covers them, and each is sent."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from copy import copy
from dataclasses import replace
from typing import Any

from ..calls import Approval, Invocation
from ..errors import ToolError, invalid_arguments
from ..monitoring.watch import reached
from ..tools.arguments import read_object
from ..tools.functions import MOST_IN_A_BATCH
from ..tools.nulls import unsent_nulls
from ..tools.tool import Tool, internal_error
from ..values import digest
from .approvals import ApproverFailed, obtain
from .gate import Gate, Run
from .members import Member
from .pauses import Paused
from .proposals import dry_run, joint
from .tally import Tally

MOST_UNASKED = 20
"""More writes than this need approval, whatever the tool and the policy say."""
_AT_ONCE = 5
_MOST_IN_A_ROW = 3
_MISTAKES = ("invalid_arguments", "unknown_name", "ambiguous_name", "incomplete_value")
"""The caller can mend these, so no write goes ahead of that."""
_STOPS = (
    *("unauthorized", "redirected", "rate_limited", "timeout", "unreachable"),
    *("not_configured", "origin_refused", "ledger_unavailable", "audit_unavailable"),
    *("approval_required", "approval_denied", "approval_dismissed", "internal_error"),
)
"""These are not about one row, so the next would fare no better."""
_OUTAGES = ("server_error", "outcome_unknown")
"""These may be about one row, until several in a row have met them."""

Runner = Callable[[Tool, dict[str, Any], Invocation], Run]


class Batch:
    def __init__(
        self, gate: Gate, tool: Tool, call: Invocation, runner: Runner
    ) -> None:
        self._gate, self._tool, self._call, self._runner = gate, tool, call, runner
        self._members: dict[int, Member] = {}
        self._calls: dict[int, Invocation] = {}
        self._listings: dict[str, Any] = {}
        self._tally = Tally(tool, 0)
        self._stopped = ""
        """Why the rest were not tried."""

    async def result(self, objects: Sequence[Any]) -> dict[str, Any]:
        tally = self._tally
        tally.size = len(objects)
        checked = self._checked(objects)
        self._enlist(checked)
        first, *others = tally.waiting
        await self._plan(first)  # It reads the lists of names for all.
        await self._each(others, self._plan)
        self._refuse_mistakes()
        if self._stopped:
            return self._outcome()
        question = await self._question()
        if checked[1]["dry_run"]:
            planned = {at: self._members[at] for at in tally.waiting}
            return await dry_run(tally, planned, question)
        if tally.waiting and not self._call.turn_id:
            # Or they would be forgotten while the rest take their time.
            await self._each([*tally.results, *tally.errors], self._remember)
        if question:
            await self._ask(question)
        await self._send()
        return self._outcome()

    def _checked(self, objects: Sequence[Any]) -> dict[int, dict[str, Any]]:
        tool, tally = self._tool, self._tally
        if not 0 < len(objects) <= MOST_IN_A_BATCH:
            raise invalid_arguments(
                f"A batch holds 1 to {MOST_IN_A_BATCH} objects, and this has"
                f" {len(objects)}. Nothing was sent."
                + " Send them in parts."
                * bool(objects)
            )
        checked = {}
        for at, item in enumerate(objects, 1):
            self._calls[at] = call = copy(self._call)
            try:
                given = read_object(item)
                checked[at] = tool.checked(given, call.secrets)
                call.unsent_nulls = unsent_nulls(tool, given, checked[at])
                call.listings = self._listings
            except ToolError as error:
                # A call of its own is no correction of a batch.
                said = error.message.partition(" Nothing was sent.")[0]
                schemas = None if tally.errors else error.details.get("schemas")
                tally.errors[at] = invalid_arguments(said, schemas=schemas)
        self._refuse_mistakes()
        if len({it["dry_run"] for it in checked.values()}) > 1:
            raise invalid_arguments(
                "Some objects have `dry_run` true, and some false. Nothing was sent."
                " Give them all the same."
            )
        return checked

    def _enlist(self, checked: dict[int, dict[str, Any]]) -> None:
        """As among single calls, an object that repeats another may be held back."""
        tool, tally = self._tool, self._tally
        keys: list[str] = []
        for at, arguments in checked.items():
            call = self._calls[at]
            tally.subjects[at] = subject = tool.subject(arguments)
            identity = self._gate.identities.of(tool, subject, call)
            before, follows = keys.count(identity.call), keys[-1:] == [identity.call]
            keys.append(identity.call)
            if before and not arguments.get(tool.again):
                if tool.write == "adds":
                    tally.twins[at] = keys.index(identity.call) + 1
                elif follows:
                    tally.twins[at] = tally.twins.get(at - 1, at - 1)
            if before:
                key = digest(identity.call, before)
                identity = replace(identity, call=key, old_calls=())
            try:
                run = self._runner(tool, arguments, call)
            except ToolError as error:
                tally.errors[at] = error
            else:
                self._members[at] = Member(
                    self._gate, tool, arguments, call, run, identity
                )
        self._refuse_mistakes()
        key = digest(keys, [bool(it.get(tool.again)) for it in checked.values()])
        for at, member in self._members.items():
            member.join(key, first=at == 1)

    def _refuse_mistakes(self) -> None:
        tally = self._tally
        codes = [it.code for _, it in sorted(tally.errors.items())]
        if mistakes := [code for code in codes if code in _MISTAKES]:
            report = tally.report()
            raise ToolError(
                mistakes[0],
                f"Nothing was sent, as {len(mistakes)} of the {tally.size} objects must"
                " be corrected or taken out. `at` counts from 1. Send the list again.",
                failed=report["failed"],
                done_earlier=report.get("done_earlier"),
            )

    async def _each(
        self, positions: Sequence[int], step: Callable[[int], Awaitable[None]]
    ) -> None:
        waiting = iter(positions)

        async def work() -> None:
            while not self._stopped and (at := next(waiting, 0)):
                await step(at)

        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(_AT_ONCE):
                    group.create_task(work())
        except ExceptionGroup as problems:
            raise problems.exceptions[0] from None

    async def _plan(self, at: int) -> None:
        member = self._members[at]
        try:
            if answer := await member.look_ahead():
                self._tally.results[at] = answer
                member.log("repeat")
        except Exception as problem:  # noqa: BLE001
            member.log(self._fail(at, problem).code)
            if self._call.seconds_left <= 0:
                self._stopped = (
                    "time ran out in planning, which a shorter list may mend"
                )

    async def _remember(self, at: int) -> None:
        if (
            at in self._tally.results
            or self._tally.errors[at].code == "outcome_unknown"
        ):
            await self._members[at].remember()

    async def _question(self) -> Approval | None:
        waiting = ((at, self._members[at]) for at in self._tally.waiting)
        members = {at: member for at, member in waiting if member.writes}
        is_large = len(members) > MOST_UNASKED
        if not (is_large or any(it.proposal.why for it in members.values())):
            return None

        async def name_its_row(at: int) -> None:
            members[at].proposal = await members[at].plan.question("")

        unnamed = [at for at, member in members.items() if not member.proposal.why]
        await self._each(unnamed, name_its_row)
        size = f"It makes more than {MOST_UNASKED} writes at once." if is_large else ""
        return joint(self._tool, members, size)

    async def _ask(self, question: Approval) -> None:
        members = [self._members[at] for at in self._tally.waiting]
        try:
            await obtain(question, self._call)
        except Paused:
            for member in members:
                member.log("paused")
            raise
        except ToolError as error:
            for member in members:
                member.log(error.code)
            error.details |= self._tally.report()
            raise
        for member in members:
            if member.writes:
                member.approve()
        # A name may have passed to another row while the question was open.
        self._listings.clear()

    async def _send(self) -> None:
        call, tally, slowest, outages = self._call, self._tally, 0.0, 0
        for at in tally.waiting:
            # A write that the deadline cuts off is in doubt, and one that waits is not.
            if not self._stopped and call.seconds_left <= 2 * slowest:
                self._stopped = "the call's time was nearly over"
            if self._stopped:
                return
            finished = len(tally.results) + len(tally.errors)
            reached(f"Write {finished + 1} of {tally.size}")
            began, own = time.monotonic(), self._calls[at]
            own.deadline = call.deadline
            try:
                tally.results[at], outages = await self._members[at].result(), 0
            except Exception as problem:  # noqa: BLE001
                outages = outages + 1 if self._fail(at, problem).code in _OUTAGES else 0
                if outages == _MOST_IN_A_ROW:
                    self._stopped = f"the server failed {outages} times in a row"
            if own.deadline == call.deadline:
                slowest = max(slowest, time.monotonic() - began)
            call.deadline = own.deadline  # A question of its own starts the clock anew.

    def _fail(self, at: int, problem: Exception) -> ToolError:
        if isinstance(problem, ApproverFailed):
            raise problem
        if not isinstance(problem, ToolError):
            logging.getLogger("toolc.tools").error("A write failed", exc_info=problem)
            problem = internal_error(self._tool.name, problem)
        if listed_by := self._tool.listed_by(problem, self._tally.subjects[at]):
            problem.details["listed_by"] = listed_by
        self._tally.errors[at] = problem
        if problem.code in _STOPS:
            self._stopped = f"{at} failed with {problem.code}"
        return problem

    def _outcome(self) -> dict[str, Any]:
        tally, again = self._tally, self._tool.again
        report = tally.report()
        if self._tool.write == "adds" and report.keys() & {
            "done_earlier",
            "duplicates",
        }:
            report["repeat"] = (
                "Those done earlier and duplicates were not sent again. If one is meant"
                f" to happen twice, call it alone with `{again}: true`."
            )
        done = sum(tally.twins.get(at, at) in tally.results for at in self._calls)
        if done == tally.size:
            return {"ok": True, **report}
        rest = f" The rest were not tried, as {self._stopped}." if tally.waiting else ""
        errors = tally.errors.values()
        raise ToolError(
            "batch_incomplete",
            f"{done} of {tally.size} are done; positions count from 1.{rest} The same"
            " call again sends only those that failed or were not tried.",
            retryable=any(it.retryable for it in errors)
            or (bool(tally.waiting) and not any(it.code in _STOPS for it in errors)),
            **report,
        )

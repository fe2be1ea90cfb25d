"""The gate that every write passes: dry run, approval, ledger and audit log."""

import logging
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from .. import journal
from ..calls import Invocation, Policy
from ..errors import ToolError, clip
from ..http.large import aside_if_large
from ..http.request import Request
from ..http.transport import Transport
from ..monitoring.watch import Watch, watching
from ..secrets import mask
from ..steps.sender import PENDING, Sender
from ..tools.tool import Tool
from ..values import compact
from .approvals import Plan, obtain
from .attempts import Attempt
from .identity import Identities, Identity
from .incomplete import refuse_marks
from .ledger import Ledger
from .pauses import Paused
from .repeats import as_repeat, held_back, unknown_outcome
from .routes import Explored, Route, every_write, next_route
from .runs import Performance, Rehearsal
from .switches import previewed

Run = Callable[[Sender], Awaitable[dict[str, Any]]]
"""Runs the tool's function once, and gives the result."""
_FAILED = "precondition_failed"


@dataclass(frozen=True)
class Gate:
    """What all the writes of a toolbox share."""

    api_name: str
    transport: Transport
    ledger: Ledger
    audit_log: Path
    policy: Policy | None

    @cached_property
    def identities(self) -> Identities:
        return Identities(self.api_name, self.transport)


class Write:
    def __init__(
        self,
        gate: Gate,
        tool: Tool,
        arguments: Mapping[str, Any],
        call: Invocation,
        run: Run,
        identity: Identity | None = None,
    ) -> None:
        self._gate, self._tool, self._arguments = gate, tool, arguments
        self._call, self._run, self._subject = call, run, tool.subject(arguments)
        identity = identity or gate.identities.of(tool, self._subject, call)
        self._attempt = Attempt(gate.ledger, identity, call, tool.write)
        self._approved = False
        self._concerns: set[str] = set()

    async def result(self) -> dict[str, Any]:
        if self._arguments.get("dry_run"):
            return await self._dry_run()
        try:
            result = await self._once()
        except Paused as paused:
            if paused.question:
                self._audit("paused")
            raise
        except ToolError as error:
            await aside_if_large(self._call, self._audit, error.code)
            raise
        except BaseException:
            self._audit("interrupted")
            raise
        ending = str(result.get("outcome", "done")).partition(":")[0]
        ending = "repeat" if "repeat" in result else ending
        if fault := await aside_if_large(self._call, self._audit, ending):
            return result | {"audit_log": f"Tell the user that it failed ({fault})."}
        return result

    async def _dry_run(self) -> dict[str, Any]:
        rehearsal = await self._rehearse()
        plan = Plan(self._tool, self._arguments, rehearsal, rehearsal.writes)
        proposal = await plan.propose(self._gate.policy)
        facts = {
            "needs_approval": proposal.why or None,
            "preview": await previewed(rehearsal.writes, rehearsal),
            **mask(rehearsal.notes),
        }
        shown = {"would_do": proposal.would_do, "requests": list(proposal.requests)}
        return {"dry_run": True, **shown, **(compact(facts) or {})}

    async def _once(self) -> dict[str, Any]:
        attempt, tool = self._attempt, self._tool
        while True:
            again = await attempt.look(again=bool(self._arguments.get(tool.again)))
            if answer := held_back(attempt, tool, again=again):
                return answer
            try:
                performance = await self._prepare()
                if self._call.pausing:
                    self._call.pausing.before_writing()
                if await attempt.claim(again=again):
                    return await self._perform(performance)
            except ToolError as error:
                if done := [step["action"] for step in attempt.entry.steps]:
                    error.details["completed_steps"] = done
                    error.message += (
                        " The writes in `completed_steps` were made. The same call"
                        " resumes after them; one with other arguments starts over."
                    )
                raise

    async def _rehearse(self, cleared: Rehearsal | None = None) -> Rehearsal:
        """Once for each way that the tool may take after a write.

        An unsure read waits like a write, until a rehearsal without it has been `cleared`.
        """
        if cleared and self._call.pausing:
            self._call.pausing.before_unsure_read()
        # A call that resumes was cleared before, and needs the reply to find its place.
        resumes = self._attempt.entry.steps and not self._arguments.get("dry_run")
        routes, sends = [Route()], bool(cleared or resumes)
        rehearsal = await self._follow(routes[0], cleared, sends)
        while route := next_route(routes):
            routes.append(route)
            rehearsal.concerns += (await self._follow(route, rehearsal, sends)).concerns
        rehearsal.writes = every_write(routes)
        await refuse_marks(self._subject, rehearsal.writes, rehearsal)
        return rehearsal

    async def _follow(
        self, route: Route, first: Rehearsal | None, sends_unsure: bool
    ) -> Rehearsal:
        rehearsal = Rehearsal(self._gate.transport, self._call, self._attempt, route)
        rehearsal.sends_unsure = sends_unsure
        rehearsal.inherited = dict(first.reads) if first else {}
        try:
            if self._tool.rehearses:
                await self._run(rehearsal)
        except Explored:
            route.is_whole = False
        except ToolError as error:
            # These end one way, which the real replies may never take.
            if not (route.asked and error.code in ("missing_value", _FAILED)):
                raise
        return rehearsal

    async def _prepare(self) -> Performance:
        return await self._cleared(await self._rehearse())

    async def _cleared(self, rehearsal: Rehearsal) -> Performance:
        performance = self._performance(rehearsal)
        nothing_left = self._attempt.entry.steps and not rehearsal.writes
        if not self._tool.rehearses:
            await self._clear(rehearsal, [])
        elif rehearsal.branches and not rehearsal.writes:
            performance.approved, performance.inherited = [], rehearsal.reads
        elif nothing_left or await self._clear(rehearsal, rehearsal.writes):
            # Approval takes time, so everything is read again, and held to the plan.
            performance.approved = rehearsal.writes
            performance.inherited = rehearsal.unrepeatable
        elif rehearsal.held_back:
            # Nobody need be asked so far, but its reply may change that.
            return await self._cleared(await self._rehearse(rehearsal))
        else:
            performance.inherited = rehearsal.reads
        return performance

    def _performance(self, rehearsal: Rehearsal) -> Performance:
        self._concerns = set(rehearsal.concerns)
        performance = Performance(
            self._gate.transport,
            self._call,
            self._attempt,
            self._tool,
            self._before_write,
        )
        performance.planned = list(rehearsal.writes)
        return performance

    async def _clear(self, sender: Sender, requests: list[Request]) -> bool:
        """Raises unless the requests may be sent. True if that took an approval."""
        plan = Plan(self._tool, self._arguments, sender, requests)
        proposal = await plan.propose(self._gate.policy)
        if proposal.why:
            await obtain(proposal, sender.call)
            await plan.confirm()
            self._approved = True
        return bool(proposal.why)

    async def _before_write(self, sender: Sender, request: Request) -> None:
        # The rehearsal cannot know of a concern that only a real reply raises.
        if not self._concerns.issuperset(sender.concerns):
            await self._clear(sender, [request])
            self._concerns.update(sender.concerns)
        key = request.endpoint.key
        if fault := await aside_if_large(self._call, self._audit, "sending", key):
            raise ToolError(
                "audit_unavailable",
                f"The audit log cannot be written ({fault}), so {key} was not sent."
                f" Ask the user to check {self._gate.audit_log}.",
                retryable=True,
            )

    async def _perform(self, performance: Performance) -> dict[str, Any]:
        attempt, before = self._attempt, self._attempt.entry
        ending: dict[str, Any] = {}
        try:
            await attempt.announce()
            result = await self._carry_out(performance)
            if performance.doubt:
                raise unknown_outcome("This call", performance.doubt, self._tool)
            if performance.branches and not performance.written:
                return result  # Nothing was done that a repeat could do twice.
            if not before.completed_at:
                ending = {"completed_at": time.time(), "made": performance.made}
            # A repeat of pending work runs again, with its writes replayed, to look.
            if result.get("outcome") != PENDING and not performance.unfinished:
                ending |= {"steps": [], "result": mask(result, self._call.secrets)}
            replayed = before.steps and not performance.writes
            return as_repeat(result, self._tool) if replayed else result
        finally:
            await attempt.finish(**ending)

    async def _carry_out(self, performance: Performance) -> dict[str, Any]:
        """What fails after the last write, such as a read or the result's layout, is a gap."""
        try:
            return await self._run(performance)
        except Exception as problem:
            # A workflow's own conditions say whether its writes did their job.
            is_verdict = isinstance(problem, ToolError) and (
                performance.branches or problem.code == _FAILED
            )
            if is_verdict or not (self._tool.entry and performance.has_made_all):
                raise
            logging.getLogger("toolc").debug("After the last write", exc_info=True)
            said = problem.message if isinstance(problem, ToolError) else repr(problem)
            performance.unfinished = True
            return {
                "ok": True,
                "completed_steps": [s["action"] for s in self._attempt.entry.steps],
                **performance.notes,
                "missing": {"result": clip(mask(said, self._call.secrets))},
            }

    def _audit(self, outcome: str, request: str | None = None) -> str:
        """Adds a line to the audit log, or gives the reason why it could not."""
        call, watch = self._call, watching.get() or Watch()
        entry = {
            "time": journal.now(),
            "caller": call.caller,
            "turn": call.turn_id,
            "batch": self._attempt.batch[:12] or None,
            "tool": self._tool.name,
            "arguments": self._subject,
            "reason": self._arguments.get("reason"),
            "approved": self._approved,
            "approved_by": watch.approver if self._approved else None,
            "request": request,
            "outcome": outcome,
            "trace_id": watch.trace_id,
        }
        try:
            journal.append(self._gate.audit_log, entry, call.secrets)
        except OSError as problem:
            logging.getLogger("toolc").error("The audit log failed: %s", problem)
            return problem.strerror or str(problem)
        return ""

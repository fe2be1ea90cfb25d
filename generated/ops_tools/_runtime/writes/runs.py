"""A write tool runs twice: once to plan its writes, and once to send them."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any, NoReturn

from ..calls import Invocation
from ..errors import ToolError
from ..http.failures import refusal
from ..http.large import aside_if_large
from ..http.request import Request
from ..http.transport import Transport
from ..response import EACH_ROW, Response
from ..secrets import MASK, mask
from ..steps.sender import Sender
from ..tools.tool import Tool
from ..values import Pending, digest, pending_in, to_json
from .attempts import Attempt
from .cancellation import end_if_cancelled, write_out
from .ignored import ignored_values
from .removals import Mark, marks_of_add, marks_of_removal
from .repeats import unknown_outcome
from .routes import Explored, Route

_PASSING = (None, 401, 408, 409, 429, 502, 503, 504)
"""Around a write in doubt, these statuses are not the API's last word on it."""


class _Writer(Sender):
    may_write = True

    def __init__(
        self, transport: Transport, call: Invocation, attempt: Attempt
    ) -> None:
        super().__init__(transport, call)
        self.writes: list[Request] = []
        """Those of this run, the replayed ones aside."""
        self._has_written = False
        self.reads: dict[str, Response | ToolError] = {}
        self.unrepeatable: dict[str, Response | ToolError] = {}
        """Of those, the unsure ones, which may have changed something."""
        self.inherited: dict[str, Response | ToolError] = {}
        self._earlier = list(attempt.entry.steps)
        self._resumed = bool(self._earlier)
        self._answers: dict[str, bool] = {}

    def answer(self, question: str, answer: bool) -> bool:
        # The writes that were made may have changed what chose them.
        earlier = self._earlier[0].get("answers", {}) if self._earlier else {}
        self._answers[digest(question)] = earlier.get(digest(question), answer)
        return self._answers[digest(question)]

    @property
    def checks_apply(self) -> bool:
        # A write that an earlier call made has changed what came before it.
        return not self._earlier

    async def read(self, request: Request, *, lookup: bool = False) -> Response:
        end_if_cancelled()
        # What the rehearsal read stands once, and only until something is written.
        fresh = lookup or not self._has_written
        kept = self.inherited.pop(digest(request.values), None) if fresh else None
        if isinstance(kept, ToolError):
            raise kept
        try:
            response = kept or await super().read(request, lookup=lookup)
        except ToolError as error:
            # A refusal that chose a branch stands too, so that the plan is what is sent.
            if self.branches and not (lookup or error.retryable):
                self.reads[digest(request.values)] = error
            raise
        self.reads[digest(request.values)] = response
        if request.endpoint.unsure and not lookup:
            self.unrepeatable[digest(request.values)] = response
        if not lookup:
            self.looked_up[request.endpoint.key] = response.data
        return response

    def _replayed(self, request: Request) -> Response | None:
        self._has_written = True
        if not self._earlier:
            # The ledger keeps no secrets, so a chain that passes one on cannot resume.
            if self._resumed and MASK in to_json(request.values):
                raise _changed("what an earlier, identical call began")
            for condition in self.unjudged.values():
                raise _unjudged(request, condition)
            return None
        step, wanted = self._earlier[0], digest(request.values)
        if step["request"] != wanted and wanted in step.get("refused", ()):
            error = refusal(refused := Response(**step["refused"][wanted]))
            error.response = refused
            raise error
        if self._earlier.pop(0)["request"] != wanted:
            raise _changed("what an earlier, identical call began")
        self.written += 1
        self.unjudged.clear()
        return Response(**step["reply"])


class Rehearsal(_Writer):
    rehearsing = True
    sends_unsure = False

    def __init__(
        self, transport: Transport, call: Invocation, attempt: Attempt, route: Route
    ) -> None:
        super().__init__(transport, call, attempt)
        self._route, self.writes = route, route.writes

    @property
    def checks_apply(self) -> bool:
        return super().checks_apply and not self.is_ahead

    @property
    def is_ahead(self) -> bool:
        return bool(self.writes or self.held_back)

    def suppose(self, yes: str, no: str = "") -> bool:
        return self._route.suppose(yes, no)

    def end_supposing(self, written: int, times: int) -> NoReturn:
        for n in range(
            max(len(self.writes) - self.written + written, 0), len(self.writes)
        ):
            self.writes[n] = replace(self.writes[n], times=times)
        raise Explored

    async def read(self, request: Request, *, lookup: bool = False) -> Response:
        if request.endpoint.unsure and not (lookup or self.sends_unsure):
            if not (self.writes or request.endpoint.key in self.held_back):
                self.held_back.append(request.endpoint.key)
            self.note("skipped", request.endpoint.key, "It may not only read.")
        if self.is_ahead and not lookup:
            return Response(Pending(f"<the reply of {request.endpoint.key}>"))
        return await super().read(request, lookup=lookup)

    async def write(self, request: Request) -> Response:
        if replayed := self._replayed(request):
            return replayed
        await self.transport.vet(request, self.call)
        self.writes.append(replace(request, only_if=tuple(self._route.supposed)))
        self.written += 1
        # Past a branch, its number in the plan is not known yet.
        which = (
            request.endpoint.key if self._route.asked else f"request {len(self.writes)}"
        )
        return Response(Pending(f"<the reply to {which}>"))


class Performance(_Writer):
    def __init__(
        self,
        transport: Transport,
        call: Invocation,
        attempt: Attempt,
        tool: Tool,
        before_write: Callable[[Sender, Request], Awaitable[None]],
    ) -> None:
        super().__init__(transport, call, attempt)
        self._attempt, self._tool, self._before_write = attempt, tool, before_write
        self.approved: list[Request] | None = None
        """What the writes are held to, if somebody approved them."""
        self.doubt: dict[str, Any] | None = None
        self.made: list[list[Mark]] = []
        self.planned: list[Request] = []
        self._has_failed = False
        self._refused: dict[str, Any] = {}
        """The replies that refused a write, since the last that was made."""
        self.unfinished = False
        """Whether every write was made, but the result could not be."""

    @property
    def has_made_all(self) -> bool:
        open_ended = any(map(_is_for_each_row, self.planned))
        done = len(self.writes) == len(self.planned) and not self._earlier
        return done and self._has_written and not (open_ended or self._has_failed)

    async def write(self, request: Request) -> Response:
        self._has_failed = True
        response = self._replayed(request) or await self._send(request)
        self._has_failed = False
        self.made.append(marks_of_add(request, self.transport.url(request), response))
        if response.status == 202:
            self.pending()
        for name, text in ignored_values(request, response).items():
            self.note("ignored", name, text)
        return response

    async def _send(self, request: Request) -> Response:
        end_if_cancelled()
        if self.doubt:
            raise unknown_outcome("This call", self.doubt, self._tool)
        self._hold_to_plan(request)
        await self._before_write(self, request)
        await self.transport.vet(request, self.call)
        with write_out():
            return await self._make(request)

    async def _make(self, request: Request) -> Response:
        attempt, endpoint, sent = self._attempt, request.endpoint, request
        if slot := endpoint.idempotency_slot:
            sent = request.filled({slot: attempt.idempotency_key()})
        try:
            response = await self._exchange(sent)
        except ToolError as error:
            if error.response:
                reply = await _storable(error.response, self.call)
                self._refused[digest(request.values)] = reply
            raise
        self.writes.append(request)
        self.written += 1
        step = {
            "request": digest(request.values),
            "action": endpoint.action or endpoint.key,
            "reply": await _storable(response, self.call),
            # A repeat that resumes must take the branch that these led to.
            **({"answers": dict(self._answers)} if self._answers else {}),
            **({"refused": self._refused} if self._refused else {}),
        }
        self._refused = {}
        await attempt.record(doubt=None, steps=[*attempt.entry.steps, step])
        if endpoint.removes or endpoint.method == "DELETE":
            url = self.transport.url(request)
            await attempt.note_removed(marks_of_removal(request, url))
        return response

    async def _exchange(self, request: Request) -> Response:
        """The entry is in doubt for as long as the request is out."""
        attempt, endpoint, before = self._attempt, request.endpoint, self._attempt.entry
        doubt = {"step": endpoint.key, "check_with": endpoint.check_with}
        await attempt.save(doubt={**doubt, "cause": "it is still waiting, or crashed"})
        try:
            return await self.transport.send(request, self.call)
        except ToolError as error:
            # An API that keeps replies by key would give the same one again. Where it
            # may have the write and has not said so, the same key lets it tell.
            status = error.status
            unread = error.doubt and not before.doubt and (status or 0) < 400
            keeps_key = unread or ((error.doubt or before.doubt) and status in _PASSING)
            answers = before.answers + (not keeps_key)
            if not error.doubt:
                await attempt.record(doubt=before.doubt, answers=answers)
                raise
            self.doubt = {**doubt, "cause": mask(error.doubt, self.call.secrets)}
            await attempt.record(doubt=self.doubt, answers=answers, again=False)
            raise unknown_outcome("This call", self.doubt, self._tool) from error

    def _hold_to_plan(self, request: Request) -> None:
        if self.approved is None:
            return
        for n, planned in enumerate(self.approved):
            if fits(planned.values, request.values):
                # One that was planned for each row of a reply may be made for many.
                if planned.times > 1:
                    self.approved[n] = replace(planned, times=planned.times - 1)
                elif not _is_for_each_row(planned):
                    del self.approved[n]
                return
        raise _changed("what was approved")


def _is_for_each_row(planned: Request) -> bool:
    return any(EACH_ROW in value for value in pending_in(planned.values))


def fits(planned: Any, real: Any) -> bool:
    if isinstance(planned, Pending):
        return True
    if isinstance(planned, dict) and isinstance(real, dict):
        return real.keys() <= planned.keys() and all(
            fits(value, real.get(key)) for key, value in planned.items()
        )
    if isinstance(planned, list) and isinstance(real, list):
        return len(planned) == len(real) and all(map(fits, planned, real))
    return bool(planned == real)


def _unjudged(request: Request, condition: str) -> ToolError:
    return ToolError(
        "precondition_failed",
        f"{request.endpoint.key} was not sent, since a condition before it could not be"
        f" checked, as a value is missing or unclear: {condition}",
    )


def _changed(standard: str) -> ToolError:
    return ToolError(
        "plan_changed",
        f"The API's data has changed, and the next write would differ from {standard},"
        " so it was not sent. Read the present state, and tell the user.",
    )


async def _storable(response: Response, call: Invocation) -> dict[str, Any]:
    """As much of a reply as later steps may read, when a repeat resumes after it."""
    data = None if isinstance(response.data, bytes) else response.data
    return {
        "data": await aside_if_large(response, mask, data, call.secrets),
        "status": response.status,
        "media_type": response.media_type,
        "headers": mask(dict(response.headers), call.secrets),
        "step": response.step,
    }

"""The calls that a server is running, and the questions that they have put to users."""

import asyncio
import secrets
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any

from ..calls import Approval, Approver, Result
from ..monitoring.watch import Watch, watching
from ..writes.cancellation import Cancellable
from ..writes.pauses import Paused
from .callers import Caller

_MOST_OPEN_QUESTIONS = 1_000
_SECONDS_TO_SEND_A_RESULT = 0.25

Run = Callable[[Approver], Coroutine[Any, Any, Result]]


class Call(Cancellable):
    """Runs in a task of its own, and so can wait for an answer between two requests.

    That also lets a cancelled write release its place in the ledger: within a request,
    the SDK would cancel the clean-up too.
    """

    def __init__(self, run: Run, subject: object, caller: Caller) -> None:
        self.subject, self.caller = subject, caller
        self._asked: asyncio.Future[Approval] = asyncio.Future()
        self._answers: asyncio.Queue[bool | Paused | None] = asyncio.Queue()
        self._may_ask = True
        self.watch = watching.get() or Watch()
        super().__init__(run(self._approve))

    def cancel(self) -> None:
        super().cancel()
        self.dismiss_questions()

    async def question(self) -> Approval | None:
        """Waits for what to ask the user. None once the call has ended."""
        either: list[asyncio.Future[Any]] = [self.task, self._asked]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        return None if self.task.done() else self._asked.result()

    def answer(self, verdict: bool | None) -> None:
        self._asked = asyncio.Future()
        self._answers.put_nowait(verdict)

    def dismiss_questions(self) -> None:
        """The one that is open, and any later one."""
        self._may_ask = False
        self._answers.put_nowait(None)

    def pause(self) -> None:
        """Ends it at its question, unfailed: another replica may have run it since."""
        self.task.add_done_callback(lambda task: task.cancelled() or task.exception())
        self._answers.put_nowait(Paused(self._asked.result()))

    async def _approve(self, approval: Approval) -> bool | None:
        if not self._may_ask:
            return None
        self._asked.set_result(approval)
        if isinstance(answer := await self._answers.get(), Paused):
            raise answer
        return answer


class Calls:
    def __init__(self) -> None:
        self.stopping = False
        self._asked_in: dict[str, list[str | None]] = {}
        """By session of an older revision, the caller of each question that is open."""
        self._running: set[Call] = set()
        self._waiting: dict[str, Call] = {}

    def start(self, run: Run, subject: object, caller: Caller) -> Call:
        call = Call(run, subject, caller)
        self._running.add(call)
        call.task.add_done_callback(lambda _: self._running.discard(call))
        return call

    async def finish(self) -> None:
        """Lets the running calls end, as each does within its own timeout."""
        self.stopping = True
        for call in self._running:
            call.dismiss_questions()
        if self._running:
            await asyncio.wait([call.task for call in self._running])
            await asyncio.sleep(_SECONDS_TO_SEND_A_RESULT)

    @contextmanager
    def asking(self, session: str, caller: str | None) -> Iterator[None]:
        asked = self._asked_in.setdefault(session, [])
        asked.append(caller)
        try:
            yield
        finally:
            asked.pop()
            if not asked:
                del self._asked_in[session]

    def awaits_another(self, session: str | None, caller: str | None) -> bool:
        """Whether this caller could answer, in this session, what another was asked."""
        return any(it != caller for it in self._asked_in.get(session or "", ()))

    def keep(self, call: Call) -> str:
        """Holds a call with an open question. The client gets a ticket, good once."""
        if len(self._waiting) == _MOST_OPEN_QUESTIONS:
            self.drop(next(iter(self._waiting)))
        ticket = secrets.token_urlsafe()
        self._waiting[ticket] = call
        return ticket

    def holds(self, ticket: str) -> bool:
        return ticket in self._waiting

    def take(self, ticket: str, subject: object, caller: Caller) -> Call | None:
        call = self._waiting.get(ticket)
        if call is None or call.caller.name != caller.name:
            return None
        if call.subject == subject and call.caller.terms == caller.terms:
            call.caller.renew(caller)
            return self._waiting.pop(ticket)
        self.drop(ticket)
        return None

    def refuse(self, ticket: str) -> None:
        if call := self._waiting.pop(ticket, None):
            call.answer(False)
            call.dismiss_questions()

    def drop(self, ticket: str) -> None:
        if call := self._waiting.pop(ticket, None):
            call.pause()

"""What a tool that branches, retries or loops is given, beside the rest of its context."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Iterable, Iterator
from dataclasses import dataclass, field, replace

from ..errors import ToolError, clip
from ..http.failures import answer_of
from ..http.manner import Manner, sent_in
from ..http.waits import retry_after
from ..response import Response
from ..values import Pending
from .conditions import Verdict
from .sender import Sender

MOST_ROUNDS = 30
NOT_RUN = Response(absent=True)
"""The result of a step that a branch passed over."""
_FAILED, _BRANCHED = "failed_steps", "branched"
"""The result's keys for what went wrong on the way, and for the jumps that were made."""
_PAUSE = 0.02
"""The least between two rounds. It grows with each."""


class Branches:
    _sender: Sender

    async def attempt(
        self,
        name: str,
        step: Awaitable[Response],
        *,
        retries: bool = True,
        redirects: bool = True,
    ) -> Response:
        """A step whose failure is its result. A write in doubt still ends the call."""
        sender = self._sender
        sender.branches = True
        sender.forget(_FAILED, name)
        sender.unjudged.pop(name, None)
        try:
            with sent_in(Manner(retries, redirects)):
                return replace(await step, name=name)
        except ToolError as error:
            if error.response:
                said = f"{error.response.step} answered {answer_of(error.response)}"
            elif error.code in ("timeout", "unreachable"):
                said = error.message
            else:
                raise
            sender.note(_FAILED, name, clip(said))
            return replace(error.response or NOT_RUN, name=name, error=error)

    def assess(
        self,
        reply: Response,
        condition: Verdict,
        message: str,
        *,
        any_status: bool = False,
        lists: Iterable[Response] = (),
    ) -> Response:
        """The reply, failed unless the condition holds. `any_status` lets 404 succeed."""
        verdict = condition.given(lists)
        if reply.error:
            if not (any_status and verdict and reply.status >= 300):
                return reply
            self._sender.forget(_FAILED, reply.name)
            return replace(reply, error=None)
        if verdict in (Verdict.YES, Verdict.LATER):
            return reply
        if verdict is Verdict.UNKNOWN:
            self._sender.unjudged[reply.name] = message
        self._sender.note(_FAILED, reply.name, verdict.told(message))
        error = ToolError("precondition_failed", verdict.told(message), step=reply.step)
        return replace(reply, error=error)

    def failed(self, reply: Response) -> bool:
        if _is_planned(reply):
            return self._sender.suppose(f"{reply.name} fails", f"{reply.name} succeeds")
        return self._sender.answer(f"{reply.name} fails", reply.error is not None)

    def stop_if_failed(self, reply: Response) -> None:
        if reply.error:
            raise reply.error

    def error_of(self, reply: Response) -> ToolError:
        return reply.error or ToolError("precondition_failed", f"{reply.name} failed.")

    def holds(
        self,
        condition: Verdict,
        text: str,
        *,
        then: str = "",
        lists: Iterable[Response] = (),
    ) -> bool:
        """What cannot be judged does not hold, and no write is sent after it."""
        sender, verdict = self._sender, condition.given(lists)
        sender.branches = True
        sender.unjudged.pop(text, None)
        sender.forget(_BRANCHED, text)
        if verdict is Verdict.LATER:
            return sender.suppose(text, f"not ({text})")
        if sender.answer(text, bool(verdict)) != bool(verdict):
            verdict = Verdict.of(not verdict)
        if verdict is Verdict.UNKNOWN:
            sender.unjudged[text] = text
            sender.note(_BRANCHED, text, "Not known, as a value is missing or unclear.")
        elif verdict and then:
            sender.note(_BRANCHED, text, then)
        return bool(verdict)

    async def rounds(self, name: str) -> AsyncIterator[int]:
        """Raises when a loop has used up its rounds, or the call its time."""
        sender = self._sender
        sender.branches, is_planned = True, False
        self._follow_work()
        for number in range(1, MOST_ROUNDS + 1):
            before = sender.written
            yield number
            if sender.is_ahead:
                # One more round shows the writes that are made of planned replies.
                if is_planned or sender.written == before:
                    sender.end_supposing(before, MOST_ROUNDS - 1)
                is_planned = True
            elif _PAUSE * number < sender.call.seconds_left / 2:
                await asyncio.sleep(_PAUSE * number)
            else:
                break
        raise ToolError(
            "unfinished",
            f"The workflow had not ended after {number} rounds from {name}, so it was"
            " stopped. Check the state with a read before you call again.",
        )

    def attempts(self, most: int, *, polls: bool = False) -> Iterator["Try"]:
        if polls:
            self._follow_work()
        retried: Counter[int] = Counter()
        for _ in range(most):
            before = self._sender.written
            yield Try(self._sender, before, retried)
            if self._sender.is_ahead:
                self._sender.end_supposing(before, most)

    def _follow_work(self) -> None:
        """Work that the API only accepted is no longer pending once a poll has ended."""
        self._sender.notes.pop("outcome", None)


@dataclass(frozen=True)
class Try:
    sender: Sender
    written_before: int
    retried: Counter[int] = field(repr=False)

    async def retry(
        self,
        reply: Response,
        *,
        when: Verdict = Verdict.YES,
        limit: int,
        after: float = 0,
        rule: int = 0,
        resend: bool = False,
    ) -> bool:
        """Pauses, if the step has failed and is to run again. `Retry-After` outranks `after`.

        A write that the API accepted is sent again only with `resend`.
        """
        sender, error = self.sender, reply.error
        if _is_planned(reply):
            return when is not Verdict.NO and sender.suppose(f"{reply.name} fails")
        if error is None or not when or self.retried[rule] >= limit:
            return False
        # These raise, as what follows a retry is meant for when its limit is used up.
        if sender.written > self.written_before and not resend:
            error.message += " It was not retried, as that would repeat a write."
            raise error
        self.retried[rule] += 1
        asked = retry_after(reply)
        pause = max(after if asked is None else asked, _PAUSE * self.retried[rule])
        if pause >= sender.call.seconds_left * 0.9:
            error.message += " The call's time ran out before the next retry."
            raise error
        await asyncio.sleep(pause)
        return True


def _is_planned(reply: Response) -> bool:
    return isinstance(reply.data, Pending) and reply.error is None

"""A probe's budget, its pauses, and when it leaves a server alone."""

import time
from asyncio import sleep
from collections import Counter
from collections.abc import Callable

from toolc.observed.samples import Sample

_UNWELL = ("server_error", "timeout", "unreachable")
_MOST_IN_A_ROW = 4
_MOST_IN_ALL = 8
_FIRST_PAUSE = 0.25


class Stop(Exception):
    """With the reason, as a sentence."""


class Manners:
    ATTEMPTS = 4

    def __init__(
        self, requests: int, seconds: float, progress: Callable[[str], None]
    ) -> None:
        self._most, self._seconds, self._progress = requests, seconds, progress
        self._deadline, self._not_before = time.monotonic() + seconds, 0.0
        self._in_a_row, self._stop = 0, ""
        self._outcomes = Counter[str]()
        self.requests = 0
        self.is_refused = False
        """Whether it stopped because nothing worked any more."""

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    @property
    def is_alarmed(self) -> bool:
        return self._in_a_row >= _MOST_IN_A_ROW and not self._stop

    async def turn(self, operation: str) -> None:
        """Waits until the server may be asked again."""
        pause = max(self._not_before - time.monotonic(), 0)
        if self._stop:
            raise Stop(self._stop)
        if pause >= self.seconds_left > 0:
            raise Stop(
                f"The server asks for a pause of {pause:.0f} s, past --max-seconds."
            )
        if self.seconds_left <= 0:
            raise Stop(f"Its {self._seconds:g} seconds are spent (--max-seconds).")
        if pause:
            self._progress(f"Waiting {pause:.0f} s, as the server asks")
            await sleep(pause)
        self._progress(
            f"Request {self.requests + 1} of at most {self._most}: {operation}"
        )

    def spend(self) -> None:
        if self.requests >= self._most:
            raise Stop(f"Its {self._most} requests are spent (--max-requests).")
        self.requests += 1

    def again(self, sample: Sample, wait: float | None, attempt: int) -> bool:
        """Takes note of a reply, and says whether to send its request once more."""
        is_limited = sample.failure == "rate_limited"
        is_unwell = sample.failure in _UNWELL and sample.reply.status != 501
        if wait is None and (is_limited or (is_unwell and not attempt)):
            wait = _FIRST_PAUSE * 4**attempt if is_limited else _FIRST_PAUSE
        self._not_before = time.monotonic() + (wait or 0)
        if is_limited and attempt == self.ATTEMPTS - 1:
            self._stop = "The server keeps answering that too many requests were sent."
        if is_limited or (is_unwell and not attempt and sample.failure != "timeout"):
            return True
        is_bad = is_unwell or sample.failure == "unauthorized"
        self._in_a_row = self._in_a_row + 1 if is_bad else 0
        self._outcomes[sample.failure if is_bad else ""] += 1
        # A few open routes do not make a wrong credential right, and may get it locked.
        failed = self._outcomes[sample.failure]
        most = _MOST_IN_ALL if sample.failure == "unauthorized" else self._outcomes[""]
        if is_bad and failed >= max(most, _MOST_IN_ALL):
            self._give_up(f"{failed} requests", sample)
        return False

    def settle(self, is_well: bool, last: Sample) -> None:
        """After an alarm: goes on only if what worked before still does."""
        self._in_a_row = 0
        if not is_well:
            self._give_up(f"{_MOST_IN_A_ROW} requests in a row", last)

    def _give_up(self, which: str, last: Sample) -> None:
        status = last.reply.status
        outcome = f"were answered with HTTP {status}" if status else "got no reply"
        self._stop, self.is_refused = f"{which} {outcome}.", True

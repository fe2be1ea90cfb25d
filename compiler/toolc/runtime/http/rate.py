"""A limit on how often requests are sent, shared by all the calls of a toolbox."""

import asyncio
import math
import time
from threading import Lock

from ..errors import ToolError


class Rate:
    def __init__(self, per_second: float) -> None:
        if not per_second > 0:
            raise ValueError("max_rate is requests a second, and must be more than 0.")
        self._per_second, self._next = per_second, 0.0
        self._lock = Lock()  # Synchronous calls have a loop of their own.

    async def wait(self, step: str, most_seconds: float) -> None:
        with self._lock:
            now = time.monotonic()
            pause = max(self._next - now, 0)
            if pause > most_seconds:
                raise ToolError(
                    "rate_limited",
                    f"{step} was not sent: these tools are set to {self._per_second:g}"
                    " requests a second, and its turn would come too late. Try again"
                    " later, or ask for less.",
                    retryable=True,
                    step=step,
                    retry_after_seconds=math.ceil(pause),
                )
            self._next = now + pause + 1 / self._per_second
        await asyncio.sleep(pause)

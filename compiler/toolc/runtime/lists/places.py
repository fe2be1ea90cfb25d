"""Bounds the queries and scripts that run at once: each holds many rows, and a process."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ..calls import Invocation
from ..errors import ToolError

AT_ONCE = 8
_PATIENCE = 0.5
"""The share of its time that a call may wait."""
_places: dict[asyncio.AbstractEventLoop, asyncio.Semaphore] = {}


@asynccontextmanager
async def a_place(call: Invocation) -> AsyncIterator[None]:
    # A semaphore serves one loop, and keeps it alive.
    for closed in [it for it in list(_places) if it.is_closed()]:
        _places.pop(closed, None)
    places = _places.setdefault(asyncio.get_running_loop(), asyncio.Semaphore(AT_ONCE))
    try:
        async with asyncio.timeout(call.seconds_left * _PATIENCE):
            await places.acquire()
    except TimeoutError:
        raise ToolError(
            "timeout",
            f"{AT_ONCE} other queries or scripts are running, so nothing was read. Call"
            " again once they end.",
            retryable=True,
        ) from None
    try:
        yield
    finally:
        places.release()

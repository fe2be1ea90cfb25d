"""When a read is tried again, and after how long."""

import asyncio
import random
from collections.abc import Awaitable, Callable

from ..calls import Invocation
from ..errors import ToolError
from ..response import Response

_ATTEMPTS = 4
_FIRST_PAUSE = 0.15


async def retried(
    read: Callable[[], Awaitable[Response]], call: Invocation
) -> Response:
    for attempt in range(_ATTEMPTS - 1):
        try:
            return await read()
        except ToolError as error:
            backoff = _FIRST_PAUSE * 2**attempt * random.uniform(0.5, 1)
            pause = error.details.get("retry_after_seconds") or backoff
            if not error.retryable or pause >= call.seconds_left / 2:
                raise
        await asyncio.sleep(pause)
    return await read()

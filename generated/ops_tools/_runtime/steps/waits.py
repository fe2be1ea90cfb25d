"""Reads the state of work that the API does later, for up to half of the call's time."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from ..errors import ToolError, clip
from ..response import Response, Row
from ..values import Pending
from .sender import Sender

_LONGEST_PAUSE = 2.0


async def wait(
    sender: Sender,
    step: Callable[[], Awaitable[Response]],
    until: Callable[[Row], object],
    failed: Callable[[Row], object] | None,
) -> Response:
    if sender.rehearsing:
        return Response(Pending("<the outcome>"))
    notes, pause = sender.notes, 0.1
    give_up = time.monotonic() + sender.call.seconds_left / 2
    state = Response(absent=True)
    while time.monotonic() < give_up:
        try:
            state = await step()
        except ToolError as error:
            # Work that was only just accepted may not be readable yet.
            if not (error.retryable or error.code == "not_found"):
                sender.note("missing", "outcome", clip(error.message))
                break
        else:
            row = Row(state.data)
            if failed and failed(row):
                notes["outcome"] = "failed"
                return state
            if until(row):
                notes["outcome"] = "succeeded" if failed else "finished"
                return state
        await asyncio.sleep(pause)
        pause = min(pause * 2, _LONGEST_PAUSE)
    sender.pending()
    return state

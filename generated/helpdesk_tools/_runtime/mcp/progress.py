"""Tells a client that asked for it how a long call is getting on."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from typing import Any, TypeVar

from mcp.server import ServerRequestContext

from ..monitoring.watch import Watch

T = TypeVar("T")
_LEAST_SECONDS = 0.25
_MOST_SECONDS = 1.0


def wants_progress(request: ServerRequestContext[Any, Any]) -> bool:
    return (request.meta or {}).get("progress_token") is not None


class Progress:
    """For one request. A call that waits for approval may span several."""

    def __init__(self, request: ServerRequestContext[Any, Any], watch: Watch) -> None:
        self._session, self._watch, self._told = request.session, watch, 0.0
        self._is_wanted = wants_progress(request)

    async def during(self, work: Awaitable[T]) -> T:
        if not self._is_wanted:
            return await work
        moved = asyncio.Event()
        self._watch.on_progress = moved.set
        reporting = asyncio.create_task(self._report(moved))
        try:
            return await work
        finally:
            reporting.cancel()
            self._watch.on_progress = None

    async def _report(self, moved: asyncio.Event) -> None:
        watch, pause = self._watch, 0.0
        while True:
            # A wait is reported too, as many clients give up on a call that is silent.
            with suppress(TimeoutError):
                async with asyncio.timeout(_MOST_SECONDS - pause):
                    await moved.wait()
            moved.clear()
            # It counts requests, and the protocol has it grow even when they do not.
            self._told = max(watch.requests, round(self._told + 0.01, 2))
            await self._session.report_progress(self._told, message=_message(watch))
            await asyncio.sleep(pause := _LEAST_SECONDS)


def _message(watch: Watch) -> str:
    if watch.stage or not watch.requests:
        return watch.stage or "Working"
    return f"Request {watch.requests}" + (watch.route and f": {watch.route}")

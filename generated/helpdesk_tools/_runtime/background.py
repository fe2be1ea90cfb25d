"""Runs a toolbox's synchronous calls on one loop, so that connections outlast each."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from threading import Lock, Thread
from typing import Any, TypeVar

from anyio.from_thread import BlockingPortal

T = TypeVar("T")


class BackgroundLoop:
    """Its thread starts with the first call."""

    def __init__(self) -> None:
        self._portal: Future[BlockingPortal] | None = None
        self._lock = Lock()

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        with self._lock:
            if self._portal is None:
                self._portal = Future()
                Thread(
                    target=asyncio.run, args=[_hold(self._portal)], daemon=True
                ).start()
            portal = self._portal.result()
            future: Future[T] = portal.start_task_soon(_cancelled_once, work)
        try:
            return future.result()
        finally:
            future.cancel()

    def close(self, clean_up: Callable[[], Awaitable[None]]) -> None:
        """`clean_up` runs on the loop, if that ever started."""
        with self._lock:
            opened, self._portal = self._portal, None
        if portal := opened and opened.result():
            portal.call(clean_up)
            portal.call(portal.stop)


async def _hold(opened: Future[BlockingPortal]) -> None:
    # `start_blocking_portal` would hang the exit of a program that never closes it.
    async with BlockingPortal() as portal:
        opened.set_result(portal)
        await portal.sleep_until_stopped()


async def _cancelled_once(work: Coroutine[Any, Any, T]) -> T:
    """anyio cancels at every await, which would keep a write from its clean-up."""
    task = asyncio.create_task(work)
    try:
        return await asyncio.shield(task)
    finally:
        task.cancel()

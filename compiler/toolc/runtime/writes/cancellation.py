"""Cancels a call without abandoning a write whose request is already out."""

import asyncio
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import Any

from ..calls import Result


class Cancellable:
    """The reply to such a write is awaited and stored, and the next request is not sent."""

    def __init__(self, call: Coroutine[Any, Any, Result]) -> None:
        self.is_cancelled, self.writes_out = False, 0
        context = copy_context()
        context.run(_current.set, self)
        self.task = asyncio.create_task(call, context=context)

    def cancel(self) -> None:
        if not (self.writes_out or self.is_cancelled):
            self.task.cancel()
        self.is_cancelled = True


_current: ContextVar[Cancellable | None] = ContextVar("cancellable", default=None)


def end_if_cancelled() -> None:
    if (call := _current.get()) and call.is_cancelled:
        raise asyncio.CancelledError


@contextmanager
def write_out() -> Iterator[None]:
    if (call := _current.get()) is None:
        yield
        return
    call.writes_out += 1
    try:
        yield
    finally:
        call.writes_out -= 1

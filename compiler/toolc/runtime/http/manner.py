"""What the transport leaves to a step that says itself how to go on."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple


class Manner(NamedTuple):
    retries: bool = True
    redirects: bool = True


_USUAL = Manner()
manner: ContextVar[Manner] = ContextVar("manner", default=_USUAL)


@contextmanager
def sent_in(wanted: Manner) -> Iterator[None]:
    mark = manner.set(wanted)
    try:
        yield
    finally:
        manner.reset(mark)

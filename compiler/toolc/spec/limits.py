"""How much of a document toolc will read. docs/specs.md lists the same figures."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from toolc.diagnostics import InputError, Place, refuse

MAX_BYTES = 100_000_000
MAX_VALUES = 5_000_000
MAX_DEPTH = 128
MAX_FILES = 10_000
MAX_HOPS = 100
"""Of references that lead only to another reference."""
MAX_REDIRECTS = 5
FETCH_SECONDS = 60


def too_large(place: Place, excess: str) -> InputError:
    return refuse(
        "too-large",
        place,
        f"The document is past the size limit: {excess}.",
        "Cut it down to the part that you need, and share repeated parts by $ref.",
    )


def too_deep(place: Place) -> InputError:
    return refuse(
        "too-deep",
        place,
        f"The document is nested more than {MAX_DEPTH} levels deep, which is the limit.",
        "Move the inner levels into components of their own, and refer to them by $ref.",
    )


def check_extent(data: Any, place: Place) -> None:
    """Refuse data that later walks could not finish. Shared parts count at each use."""
    level, values = [[data]], 0
    for _ in range(MAX_DEPTH + 1):
        values += sum(map(len, level))
        if values > MAX_VALUES:
            raise too_large(place, f"over {MAX_VALUES:,} values, aliases expanded")
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return
    raise too_deep(place)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Reading makes millions of objects and no garbage; collecting doubles its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()

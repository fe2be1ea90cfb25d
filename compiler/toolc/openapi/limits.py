"""How much of a document toolc will read. docs/limits.md lists the same figures."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from toolc.diagnostics import InputError, Place, refuse

MAX_BYTES = 100_000_000
MAX_VALUES = 3_000_000
MAX_EXPANSION = 20_000_000
"""Bytes that a document's aliases, or one overlay action, may add."""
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


def check_text(text: str, separators: str, place: Place) -> None:
    """Refuse text before its values fill the memory. Each follows some separator."""
    if len(text) > 2 * MAX_VALUES and sum(map(text.count, separators)) > MAX_VALUES:
        raise too_large(place, f"about {MAX_VALUES:,} values or more")


def check_extent(data: Any, place: Place) -> None:
    """Refuse data that later walks could not finish. Shared parts count at each use."""
    level, values = [data], 0
    for _ in range(MAX_DEPTH + 1):
        # The values in these mappings and lists, several times faster than a loop.
        level = gc.get_referents(*level)
        if not level:
            return
        values += len(level)
        if values > MAX_VALUES:
            raise too_large(place, f"over {MAX_VALUES:,} values")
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

"""Keeps the rows of a query that failed, so that the corrected one reads nothing again.

A query that succeeds keeps nothing, so the next question is put to fresh rows.
"""

import asyncio
import time
from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..endpoint import Endpoint
from ..lists.whole import MOST_ROWS

if TYPE_CHECKING:
    from .fields import Fields

FRESH_SECONDS = 60
_MOST_KEPT = 16


@dataclass(frozen=True)
class Kept:
    fields: "Fields"
    endpoints: Collection[Endpoint]
    """Those that were read."""
    credentials: str
    """A digest of what they were read with."""
    writes: int
    """The count of `Retries.writes` when the reading began."""
    since: float


class Retries:
    def __init__(self) -> None:
        self._kept: dict[str, Kept] = {}
        self.writes = 0

    def forget(self) -> None:
        """Also keeps out the rows that are being read now."""
        self.writes += 1
        self._kept.clear()

    def take(self, key: str) -> Kept | None:
        kept = self._kept.pop(key, None)
        return kept if kept and _seconds_left(kept) > 0 else None

    def keep(self, key: str, kept: Kept) -> None:
        if kept.writes != self.writes:
            return
        self._kept[key] = kept
        held = self._kept
        while (
            len(held) > _MOST_KEPT
            or sum(len(it.fields) for it in held.values()) > MOST_ROWS
        ):
            del held[next(iter(held))]
        # Many rows must not stay in memory until some later query comes.
        asyncio.get_running_loop().call_later(_seconds_left(kept), self._expire)

    def _expire(self) -> None:
        self._kept = {k: it for k, it in self._kept.items() if _seconds_left(it) > 0.1}


def _seconds_left(kept: Kept) -> float:
    return kept.since + FRESH_SECONDS - time.monotonic()

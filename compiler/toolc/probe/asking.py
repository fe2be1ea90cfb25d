"""A read's first request, and all that has been asked so far."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from toolc.observed.learn import rows_of
from toolc.observed.reads import Read
from toolc.observed.samples import Sample
from toolc.probe.wire import Wire
from toolc.runtime.endpoint import Paging

USUAL_SIZE = 100
"""The most that a tool asks for where the spec sets no limit."""
_USUAL_CAPS = (500, 250, 200, 100, 50, 30, 25, 20, 10, 5)
_TOO_LARGE = (400, 422)


class Asker:
    def __init__(self, wire: Wire, reads: Mapping[str, Read]) -> None:
        self.wire, self.reads = wire, reads
        self.samples: dict[str, list[Sample]] = defaultdict(list)
        self.openings: dict[str, list[tuple[Mapping[str, Any], Sample]]] = defaultdict(
            list
        )
        """Each first page that came, after the arguments that asked for it."""

    async def ask(self, key: str, given: Mapping[str, Any], query: str = "") -> Sample:
        sample = await self.wire.ask(key, given, query)
        self.samples[key].append(sample)
        return sample

    def path_to_rows(self, key: str) -> str | None:
        return rows_of(self.reads[key], self.samples.get(key, ()))

    def rows(self, sample: Sample) -> list[Any]:
        path = self.path_to_rows(sample.operation)
        return [] if path is None else sample.rows(path) or []

    def fullest(self, key: str) -> tuple[Mapping[str, Any], Sample] | None:
        found = self.openings.get(key, ())
        return max(found, key=lambda it: len(self.rows(it[1])), default=None)

    async def open(self, key: str, given: Mapping[str, Any]) -> Sample:
        """The item, or a large page from the top of the list."""
        way = self.reads[key].way
        size = fitted(way, min(way.max_size or USUAL_SIZE, USUAL_SIZE))
        # The spec may be wrong about the first page, so the lowest is tried.
        for position in (0, 1) if way.required else (None,):
            sent = paged(way, given, size, position)
            if self.rows(sample := await self.ask(key, sent)):
                break
        if sample.reply.status in _TOO_LARGE and way.size:
            least = paged(way, given, fitted(way, 1), position)
            if not (small := await self.ask(key, least)).failure:
                sent, sample = await self.largest(key, sent, sample) or (least, small)
        if not sample.failure:
            self.openings[key].append((sent, sample))
        return sample

    async def largest(
        self, key: str, given: Mapping[str, Any], refusal: Sample
    ) -> tuple[dict[str, Any], Sample] | None:
        """The largest page that is taken, after one that was not. An error may name it."""
        way = self.reads[key].way
        refused = size_in(way, given) or 0
        said = self.wire.complaints[refusal].partition(f"HTTP {refusal.reply.status}")[
            2
        ]
        named = sorted(map(int, set(re.findall(r"\b\d{1,4}\b", said))), reverse=True)
        named = [it for it in named if 1 < it < refused and it not in _TOO_LARGE][:2]
        for size in (*named, *_USUAL_CAPS):
            if size < refused and fitted(way, size) == size:
                sent = paged(way, given, size)
                if not (sample := await self.ask(key, sent)).failure:
                    return sent, sample
                refused = size
        return None


def fitted(way: Paging, size: int) -> int:
    """The nearest size that the spec allows."""
    size = max(size, way.min_size)
    return next((it for it in way.sizes if it >= size), (size, *way.sizes)[-1])


def size_in(way: Paging, given: Mapping[str, Any]) -> int | None:
    size = (given.get(way.within, {}) if way.within else given).get(way.size or "")
    return None if size is None else int(size)


def paged(
    way: Paging,
    given: Mapping[str, Any],
    size: int | None,
    position: int | None = None,
    token: Any = None,
) -> dict[str, Any]:
    """The arguments, with those paging values that are not None."""
    roles = (
        (way.size, size),
        (way.position, position),
        (way.cursor or way.after, token),
    )
    values = {
        name: str(it) if name in way.as_text else it
        for name, it in roles
        if name and it is not None
    }
    if way.within and values:
        values = {way.within: {**given.get(way.within, {}), **values}}
    return {**given, **values}

"""The requests that show how a list is paged, and whether its filters work."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from toolc.frozen import replace
from toolc.observed.filters import filters_of, trials, verdict
from toolc.observed.pages import Book, Leaf, books, is_round
from toolc.observed.paging import unnamed_counts
from toolc.observed.samples import Sample, identities
from toolc.probe.asking import USUAL_SIZE, Asker, fitted, paged, size_in
from toolc.probe.wire import NotSent
from toolc.runtime.lists.page import Page
from toolc.runtime.results.envelopes import envelope_fields
from toolc.runtime.values import at

_LARGE = 1000
_MOST_PAGES = 8
_MOST_FILTERS = 12
_ENOUGH_ROWS = 6
"""So many hold three pages of two, which tell pages from offsets."""


async def check_paging(asker: Asker, key: str) -> None:
    if (opening := asker.fullest(key)) and len(asker.rows(opening[1])) > 1:
        with suppress(NotSent):
            await _Pager(asker, key, *opening).check()


async def check_filters(asker: Asker, key: str) -> None:
    opening, path = asker.fullest(key), asker.path_to_rows(key)
    if opening is None or path is None:
        return
    given, top = opening
    rows = [row for row in asker.rows(top) if isinstance(row, dict)]
    taken = {*given, *asker.wire.filled(key)}
    free = (it for it in filters_of(asker.reads[key]) if it.name not in taken)
    plans = [(it, values) for it in free if rows and (values := trials(it, rows))]
    # `name` comes before its many forms, such as `name__ie`.
    plans.sort(key=lambda plan: "__" in plan[0].name)
    for parameter, values in plans[:_MOST_FILTERS]:
        for value in values:
            with suppress(NotSent):
                sample = await asker.ask(key, {**given, parameter.name: value})
                found = verdict(parameter, asker.samples[key], path)
                if not (sample.failure or found in ("works", "ignored")):
                    continue
            break


class _Pager:
    """Small pages must join up with a large one, and the end must be where the total says."""

    def __init__(
        self, asker: Asker, key: str, given: Mapping[str, Any], top: Sample
    ) -> None:
        self._asker, self._key, self._given, self._top = asker, key, given, top
        self._read, self._path = asker.reads[key], asker.path_to_rows(key) or ""
        self._way = self._read.way

    @property
    def _count(self) -> int:
        return len(self._asker.rows(self._top))

    async def check(self) -> None:
        await self._find_parameters()
        way = self._way
        if not self._read.paging and not way.parameter:
            return
        await self._ask_for_more()
        small = fitted(way, 2 if self._count >= _ENOUGH_ROWS else 1)
        top = Page(self._top.reply, self._path, way)
        if way.position and not (way.cursor == way.position and top.token):
            await self._by_position(small)
            return
        if way.size:
            await self._follow(small, 2)
        if top.link or (way.parameter and (top.token or not way.next)):
            is_counted = any(it.claim for it in self._book().leaves)
            await self._follow(None, _MOST_PAGES if is_counted else 2)

    async def _ask(self, size: int | None, position: int | None = None) -> Sample:
        sent = paged(self._way, self._given, size, position)
        return await self._asker.ask(self._key, sent)

    def _book(self) -> Book:
        samples = self._asker.samples[self._key]
        shelf = books(self._read, samples, self._path, self._way)
        own = (
            it for it in shelf if any(leaf.sample is self._top for leaf in it.leaves)
        )
        return next(own, Book([], self._way))

    async def _find_parameters(self) -> None:
        """Where the spec's names say nothing, each whole number is tried in each role."""
        rows = self._asker.rows(self._top)
        counts = unnamed_counts(self._read, [it for it in rows if isinstance(it, dict)])
        top, way = identities(rows), self._way
        if len(counts) < 2 or len(top) < _ENOUGH_ROWS:
            return
        for size in (it for it in counts if way.size in (None, it.name)):
            place: Any = size.location
            self._way = replace(way, size=size.name, location=place)
            if identities(self._asker.rows(await self._ask(2))) != top[:2]:
                continue
            for other in (it for it in counts if it is not size):
                self._way = replace(self._way, page=other.name)
                found = identities(self._asker.rows(await self._ask(2, 2)))
                if found and found[0] in top[1:5]:
                    self._given = paged(self._way, self._given, USUAL_SIZE)
                    large = await self._ask(None)
                    self._top = self._top if large.failure else large
                    return
        self._way = way

    async def _ask_for_more(self) -> None:
        """A page that was full shows no cap."""
        way = self._way
        most = fitted(way, min(way.max_size or _LARGE, _LARGE))
        if self._count == size_in(way, self._given) == USUAL_SIZE < most:
            sent = paged(way, self._given, most)
            sample = await self._asker.ask(self._key, sent)
            if sample.reply.status in (400, 422):
                taken = await self._asker.largest(self._key, sent, sample)
                sent, sample = taken or (sent, sample)
            if len(self._asker.rows(sample)) >= self._count:
                self._given, self._top = sent, sample

    async def _by_position(self, small: int) -> None:
        top = identities(self._asker.rows(self._top))
        one = identities(self._asker.rows(await self._ask(small, 1)))
        await self._ask(small, 2)
        if not (one and one[0] in top) and not self._way.required:
            await self._ask(small, 0)
        if (first := self._book().first) is None:
            # It may count rows where its name says pages, or the reverse.
            way = self._way
            self._way = replace(way, page=way.offset, offset=way.page, first=None)
            if (first := self._book().first) is None:
                return
        count, asked = self._count, size_in(self._way, self._given)
        size = count if fitted(self._way, count) == count else asked
        step = 1 if self._way.page else count

        async def has_rows(index: int) -> bool:
            sample = await self._ask(size, first + index * step)
            return any(it.sample is sample and it.keys for it in self._book().leaves)

        if not await has_rows(1):
            return
        if asked and count < asked and not is_round(count):
            await self._ask(fitted(self._way, count + 1))
        # The last page by the total comes first, and a search only if that is not the last.
        full, empty = 1, None
        claim = max(map(_claim, self._book().leaves), default=0)
        for _ in range(_MOST_PAGES):
            book = self._book()
            if book.length is not None or book.least > claim or empty == full + 1:
                break
            guess = max((claim - 1) // count, full + 1)
            index = guess if empty is None else min(full * 2, (full + empty) // 2)
            full, empty = (index, empty) if await has_rows(index) else (full, index)

    async def _follow(self, size: int | None, pages: int) -> None:
        """From the top, by what each reply says. Its unmasked form has the real token."""
        sent = paged(self._way, self._given, size)
        sample = await self._asker.ask(self._key, sent)
        for _ in range(pages):
            following = self._asker.rows(sample) and await self._next(sent, sample)
            if not following:
                return
            sample = following

    async def _next(self, sent: Mapping[str, Any], last: Sample) -> Sample | None:
        way, raw, asker = self._way, self._asker.wire.raw, self._asker
        page = Page(raw, self._path, way)
        if page.link:
            there, here = urlsplit(page.link), urlsplit(raw.url)
            linked = dict(parse_qsl(there.query))
            # A link may lead anywhere, so only its query is taken, and only on this list.
            is_same = there.path.rstrip("/").endswith(
                here.path.rstrip("/").rpartition("/")[2]
            )
            kept = {k: v for k, v in sent.items() if k not in linked}
            return (
                await asker.ask(self._key, kept, there.query)
                if is_same and linked
                else None
            )
        token = page.token if way.cursor else None
        if way.after and page.rows:
            token = at(page.rows[-1], way.row_key or "id")
        if token is not None:
            return await asker.ask(self._key, paged(way, sent, None, token=token))
        if not way.cursor or way.next or page.more is False:
            return None
        texts = [
            (k, v)
            for k, v in envelope_fields(raw.data).items()
            if isinstance(v, str) and v
        ]
        for path, text in sorted(texts, key=lambda it: it[1].isalpha())[:3]:
            sample = await asker.ask(self._key, paged(way, sent, None, token=text))
            if asker.rows(sample) not in ([], asker.rows(last)):
                self._way = replace(way, next=path)
                return sample
        return None


def _claim(leaf: Leaf) -> int:
    """The total, or with none under a usual name, the number that may be one."""
    beside = envelope_fields(leaf.sample.reply.data).values()
    counts = [it for it in beside if type(it) is int and it > len(leaf.keys)]
    return leaf.claim or (
        counts[0] if len(counts) == 1 and counts[0] != leaf.size else 0
    )

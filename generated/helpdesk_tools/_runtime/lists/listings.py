"""Lists that pair names with ids: reading them, and keeping them for a while."""

import asyncio
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ..endpoint import Endpoint, Lookup
from ..errors import ToolError, invalid_arguments
from ..http.request import PLACEHOLDER, Request
from ..steps.sender import Sender
from ..values import at, candidate_records, digest, put, to_text
from .names import BODY, JOINED
from .paging import EVERY_ROW, read_list

MANY_ROWS = 1_000
_FRESH_SECONDS = 60
_MOST_CACHED_ROWS = 50_000
_MOST_SINGLE_READS = 10
_ONE_PAGE = 100
"""So many rows are read again as quickly as one of them."""


@dataclass(frozen=True)
class Entry:
    id: Any
    names: tuple[str, ...]
    row: Any = None


@dataclass(frozen=True)
class Listing:
    entries: tuple[Entry, ...] = ()
    complete: bool = False
    depth: int = EVERY_ROW
    """How many rows were asked for."""
    failure: ToolError | None = None
    doubt: str = ""
    """Why it is not complete, if not for its length."""

    def reaches(self, depth: int) -> bool:
        return self.complete or self.depth >= depth

    def with_id(self, text: str) -> Entry | None:
        return next((e for e in self.entries if to_text(e.id) == text), None)

    def named(self, text: str) -> list[Entry]:
        exact = [entry for entry in self.entries if text in entry.names]
        folded = text.casefold()
        return exact or [
            e for e in self.entries if folded in map(str.casefold, e.names)
        ]


class Directory:
    """Listings that were read lately, kept apart for each caller."""

    def __init__(self) -> None:
        self._cache: dict[str, tuple[float, Listing]] = {}

    def forget(self) -> None:
        self._cache.clear()

    def recall(self, key: str) -> Listing | None:
        good_until, listing = self._cache.get(key, (0.0, None))
        return listing if time.monotonic() < good_until else None

    def keep(self, key: str, listing: Listing) -> None:
        entries = tuple(replace(entry, row=None) for entry in listing.entries)
        self._cache.pop(key, None)
        self._cache[key] = (
            time.monotonic() + _FRESH_SECONDS,
            replace(listing, entries=entries),
        )
        # An empty listing has a cost too.
        held = sum(len(kept.entries) + 100 for _, kept in self._cache.values())
        while held > _MOST_CACHED_ROWS:
            held -= len(self._cache.pop(next(iter(self._cache)))[1].entries) + 100


class Listings:
    """Reads listings for one run of a tool, or for a batch, each once."""

    def __init__(self, directory: Directory, sender: Sender) -> None:
        self._directory, self._sender = directory, sender
        shared = sender.call.listings
        self._fresh: dict[str, Listing] = {} if shared is None else shared

    async def names(
        self, lookup: Lookup, ids: Collection[str], depth: int = MANY_ROWS
    ) -> Mapping[str, str]:
        """For results. An id that cannot be named is left out."""
        scope = Request(lookup.endpoint, query=lookup.query)
        listing = await self.get(lookup, scope, depth)
        known = {to_text(entry.id): entry for entry in listing.entries}
        rest = sorted(set(ids) - known.keys())[:_MOST_SINGLE_READS]
        reads = (read_by_id(lookup.by_id, {}, id) for id in rest if lookup.by_id)
        for single in await asyncio.gather(*(self.get(lookup, it, 1) for it in reads)):
            known |= {to_text(entry.id): entry for entry in single.entries}
        return {id: known[id].names[0] for id in ids if id in known and known[id].names}

    async def get(
        self, lookup: Lookup, scope: Request, depth: int, expected: str = ""
    ) -> Listing:
        """From the cache only for a read, and only if what is expected still holds."""
        call = self._sender.call
        key = digest(call.caller, call.context, scope.values, lookup.id, lookup.names)
        if call.listings is not None:
            # What one write read in passing is no proof that another's name is unique.
            key = digest(key, depth)
        cached = None if self._sender.may_write else self._directory.recall(key)
        is_usable = cached and cached.reaches(depth) and key not in self._fresh
        if cached and is_usable and await self._holds(lookup, scope, cached, expected):
            return cached
        if key not in self._fresh or not self._fresh[key].reaches(depth):
            try:
                self._fresh[key] = await self._read(lookup, scope, depth)
            except ToolError as error:
                self._fresh[key] = Listing(failure=error)
            else:
                self._directory.keep(key, self._fresh[key])
        return self._fresh[key]

    async def _holds(
        self, lookup: Lookup, scope: Request, cached: Listing, text: str
    ) -> bool:
        """A name may have passed to another row since, so its row is asked."""
        named = cached.named(text) if text else []
        if not named or [to_text(it.id) for it in named] == [text]:
            return not text or cached.with_id(text) is not None
        if lookup.by_id is None or named[1:] or len(cached.entries) <= _ONE_PAGE:
            return False
        request = read_by_id(lookup.by_id, scope.path, named[0].id)
        try:
            now = await self._read(lookup, request, 1)
        except ToolError:
            return False
        return [(it.id, it.names) for it in now.entries] == [
            (named[0].id, named[0].names)
        ]

    async def _read(self, lookup: Lookup, scope: Request, depth: int) -> Listing:
        for name, value in {**scope.path, **scope.query}.items():
            if value is None:
                needs = f"A name is known only within its `{name}`: give that too."
                raise invalid_arguments(needs)
        endpoint = scope.endpoint
        if endpoint.method == "POST" and not (scope.body or endpoint.optional_body):
            scope = replace(scope, body={})
        send = partial(self._sender.read, lookup=True)
        # A name that is wrongly taken for unique would send a write to another row.
        strict = self._sender.may_write and depth == EVERY_ROW
        request = self._sender.injected(scope)
        habits = self._sender.transport.habits[endpoint.key]
        reply = await read_list(send, request, depth, strict=strict, habits=habits)
        rows = _alone(reply.data, lookup) if reply.items is None else reply.items
        entries = {
            to_text(id): Entry(id, _names(row, lookup), row)
            for row in rows
            if (id := at(row, lookup.id)) is not None
        }
        complete = reply.items is not None and not (reply.more or reply.cut)
        return Listing(tuple(entries.values()), complete, depth, doubt=reply.doubt)


def searching(lookup: Lookup, scope: Request, text: str) -> Request:
    """The request for the rows that may have this name."""
    if lookup.search is None:
        return scope
    if not lookup.search.startswith(BODY):
        return scope.filled({f"query.{lookup.search}": text})
    path = lookup.search.removeprefix(BODY)
    return replace(scope, body=put(scope.body, path, lambda _: text, add=True))


def read_by_id(by_id: Endpoint, path: Mapping[str, Any], id: Any) -> Request:
    return Request(by_id, {**path, PLACEHOLDER.findall(by_id.path)[-1]: id})


def _alone(data: Any, lookup: Lookup) -> list[Any]:
    """The one row of a read by id, which may come in an envelope."""
    if not isinstance(data, dict):
        return []
    return [it for it in candidate_records(data) if at(it, lookup.id) is not None][:1]


def _names(row: Any, lookup: Lookup) -> tuple[str, ...]:
    return tuple(filter(None, (_name(row, path) for path in lookup.names)))


def _name(row: Any, path: str) -> str:
    values = (at(row, part) for part in path.split(JOINED))
    return " ".join(to_text(value) for value in values if value not in (None, ""))

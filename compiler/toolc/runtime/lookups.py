"""Names for ids, both ways."""

import asyncio
import re
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from .endpoint import Lookup
from .errors import ToolError, clip, nearest
from .fields import is_uuid
from .paging import EVERY_ROW, read_list
from .sender import Sender
from .values import Pending, at, digest, leaves, to_json, to_text
from .wire import PLACEHOLDER, Request

__all__ = ["Directory", "Lookup", "Resolver"]

_FRESH_SECONDS = 60
_MOST_CACHED_ROWS = 50_000
_MANY_ROWS, _FEW_ROWS = 1_000, 100
_MOST_SINGLE_READS = 10
_MOST_SUGGESTIONS = 10
# A number, a hash, a prefix and a code, or capitals and digits.
_PLAIN_ID = re.compile(
    r"(?a)\d+|[0-9a-f]{12,}|[a-z]{1,8}_(?=[a-z]*[\dA-Z])[^\W_]{8,}|(?=[A-Z]*\d)[A-Z\d]{9,}"
)


@dataclass(frozen=True)
class _Given:
    """A value that may be a name or an id. `id:7` can only be an id."""

    text: str
    sends: str

    @property
    def as_id(self) -> str:
        return self.text.removeprefix("id:")

    @property
    def surely_id(self) -> bool:
        return self.sends == "id" and (self.as_id != self.text or is_uuid(self.text))

    @property
    def maybe_id(self) -> bool:
        plain = self.sends == "id" and _PLAIN_ID.fullmatch(self.text)
        return self.surely_id or bool(plain)

    @property
    def depth(self) -> int:
        """How many rows to read. The less like a name it looks, the fewer."""
        if not self.maybe_id:
            return EVERY_ROW
        return _MANY_ROWS if self.text.isdecimal() else _FEW_ROWS


@dataclass(frozen=True)
class _Entry:
    id: Any
    names: tuple[str, ...]
    row: Any = None


@dataclass(frozen=True)
class _Listing:
    entries: tuple[_Entry, ...] = ()
    complete: bool = False
    depth: int = EVERY_ROW
    """How many rows were asked for."""
    failure: ToolError | None = None

    def reaches(self, depth: int) -> bool:
        return self.complete or self.depth >= depth

    def has(self, text: str) -> bool:
        return bool(self.with_id(text) or self.named(text))

    def with_id(self, text: str) -> _Entry | None:
        return next((e for e in self.entries if to_text(e.id) == text), None)

    def named(self, text: str) -> list[_Entry]:
        exact = [entry for entry in self.entries if text in entry.names]
        folded = text.casefold()
        return exact or [
            e for e in self.entries if folded in map(str.casefold, e.names)
        ]


class Directory:
    """Listings that were read lately, kept apart for each caller."""

    def __init__(self) -> None:
        self._cache: dict[str, tuple[float, _Listing]] = {}

    def forget(self) -> None:
        self._cache.clear()

    def recall(self, key: str) -> _Listing | None:
        good_until, listing = self._cache.get(key, (0.0, None))
        return listing if time.monotonic() < good_until else None

    def keep(self, key: str, listing: _Listing) -> None:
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


class Resolver:
    def __init__(self, directory: Directory, sender: Sender) -> None:
        self._directory, self._sender = directory, sender
        self._fresh: dict[str, _Listing] = {}

    async def resolve(
        self,
        lookup: Lookup,
        given: list[Any],
        argument: str,
        scope: Request,
        sends: str,
    ) -> list[Any]:
        entries = [await self._entry(lookup, v, argument, scope, sends) for v in given]
        names = [(*entry.names, entry.id)[0] for entry in entries]
        self._sender.named[argument] = names
        rows = [entry.row for entry in entries]
        self._sender.looked_up[argument] = rows[0] if len(rows) == 1 else rows
        return names if sends == "name" else [entry.id for entry in entries]

    async def names(self, lookup: Lookup, ids: Collection[str]) -> Mapping[str, str]:
        """For results. An id that cannot be named is left out."""
        scope = Request(lookup.endpoint, query=lookup.query)
        listing = await self._list(lookup, scope, _MANY_ROWS)
        known = {to_text(entry.id): entry for entry in listing.entries}
        if single := lookup.by_id:
            slot = PLACEHOLDER.findall(single.path)[-1]
            rest = sorted(set(ids) - known.keys())[:_MOST_SINGLE_READS]
            reads = (self._list(lookup, Request(single, {slot: id}), 1) for id in rest)
            for found in await asyncio.gather(*reads):
                known |= {to_text(entry.id): entry for entry in found.entries}
        return {id: known[id].names[0] for id in ids if id in known and known[id].names}

    async def _entry(
        self, lookup: Lookup, value: Any, argument: str, scope: Request, sends: str
    ) -> _Entry:
        if any(isinstance(leaf, Pending) for leaf in leaves([value, scope.values])):
            return _Entry(Pending(f"<id of {value}>"), (value,))
        given, sender = _Given(to_text(value), sends), self._sender
        # Only a write shows the name behind an id, and no search finds one.
        if not given.text or (
            given.surely_id and (lookup.search or not sender.may_write)
        ):
            return _Entry(_typed(given.as_id, _Listing()), ())
        if lookup.search:
            scope = scope.filled({f"query.{lookup.search}": given.text})
        listing = await self._list(lookup, scope, given.depth, given.as_id)
        if entry := _match(lookup, argument, given, listing):
            return entry
        if not (given.maybe_id or (sends == "name" and not listing.complete)):
            raise _unknown(lookup, argument, given.text, listing)
        # A write that is sent has its reply to show whether the value was taken.
        unchecked = sender.rehearsing or not sender.may_write
        if unchecked and not lookup.search and (listing.complete or sends == "name"):
            doubt = f"No listed {_noun(lookup)} is {given.text}; the API may ignore it."
            sender.note("unverified", argument, doubt)
        return _Entry(_typed(given.as_id, listing) if given.maybe_id else value, ())

    async def _list(
        self, lookup: Lookup, scope: Request, depth: int, expected: str = ""
    ) -> _Listing:
        """From the cache only for a read, and only if that holds what is expected."""
        call = self._sender.call
        key = digest(call.caller, call.context, scope.values, lookup.id, lookup.names)
        cached = None if self._sender.may_write else self._directory.recall(key)
        if cached and cached.reaches(depth) and (not expected or cached.has(expected)):
            return cached
        if key not in self._fresh or not self._fresh[key].reaches(depth):
            try:
                self._fresh[key] = await self._read(lookup, scope, depth)
            except ToolError as error:
                self._fresh[key] = _Listing(failure=error)
            else:
                self._directory.keep(key, self._fresh[key])
        return self._fresh[key]

    async def _read(self, lookup: Lookup, scope: Request, depth: int) -> _Listing:
        for name, value in {**scope.path, **scope.query}.items():
            if value is None:
                needs = f"A name is known only within its `{name}`: give that too."
                raise ToolError("invalid_arguments", needs)
        send = partial(self._sender.read, lookup=True)
        reply = await read_list(send, self._sender.injected(scope), depth)
        rows = _alone(reply.data, lookup) if reply.items is None else reply.items
        entries = {
            to_text(id): _Entry(id, _names(row, lookup), row)
            for row in rows
            if (id := at(row, lookup.id)) is not None
        }
        complete = reply.items is not None and not reply.more
        return _Listing(tuple(entries.values()), complete, depth)


def _match(
    lookup: Lookup, argument: str, given: _Given, listing: _Listing
) -> _Entry | None:
    named = [] if given.surely_id else listing.named(given.text)
    by_id = listing.with_id(given.as_id)
    if given.sends == "name" and named:
        # Rows that share a name are one value to the API.
        alike = (n for n in named[0].names if n.casefold() == given.text.casefold())
        return replace(named[0], names=tuple(alike))
    rivals = [*named, *([by_id] if by_id and by_id not in named else [])]
    if rivals[1:] or (rivals and not (listing.complete or by_id)):
        raise _ambiguous(lookup, argument, given.text, rivals)
    return rivals[0] if rivals else None


def _alone(data: Any, lookup: Lookup) -> list[Any]:
    """The one row of a read by id, which may come in an envelope."""
    if not isinstance(data, dict):
        return []
    records = [data, *(value for value in data.values() if isinstance(value, dict))]
    return [record for record in records if at(record, lookup.id) is not None][:1]


def _names(row: Any, lookup: Lookup) -> tuple[str, ...]:
    values = (at(row, path) for path in lookup.names)
    return tuple(to_text(value) for value in values if value not in (None, ""))


def _typed(text: str, listing: _Listing) -> Any:
    textual = any(isinstance(entry.id, str) for entry in listing.entries)
    is_number = re.fullmatch(r"0|[1-9][0-9]{0,18}", text) and not textual
    return int(text) if is_number else text


def _noun(lookup: Lookup) -> str:
    return lookup.noun.replace("_", " ")


def _ambiguous(
    lookup: Lookup, argument: str, text: str, rivals: list[_Entry]
) -> ToolError:
    why = f"fits {len(rivals)} of them"
    if len(rivals) == 1:
        why = "fits one, but the list was too long to rule out another"
    return ToolError(
        "ambiguous_name",
        f"`{argument}` must name one {_noun(lookup)}, and {clip(to_json(text))} {why}."
        " Call again with the `use` value of the one that is meant, or ask the user.",
        argument=argument,
        candidates=[
            {"use": f"id:{entry.id}", "name": ", ".join(entry.names)}
            for entry in rivals[:_MOST_SUGGESTIONS]
        ],
    )


def _unknown(lookup: Lookup, argument: str, text: str, listing: _Listing) -> ToolError:
    noun, quoted = _noun(lookup), clip(to_json(text))
    if failure := listing.failure:
        return ToolError(
            failure.code,
            f"The {noun} {quoted} of `{argument}` could not be looked up; its id would"
            f" need no lookup. {failure.message}",
            retryable=failure.retryable,
            **{**failure.details, "argument": argument},
        )
    names = [name for entry in listing.entries for name in entry.names]
    some = [entry.names[0] for entry in listing.entries if entry.names]
    close = nearest(text, names, 5)
    among = "" if listing.complete else " among those that could be read"
    source = f" {lookup.tool} lists them." if lookup.tool else ""
    return ToolError(
        "unknown_name",
        f"`{argument}`: no {noun} is named {quoted}{among}. Call again with an exact"
        f" name or an id.{source}",
        argument=argument,
        did_you_mean=close,
        known=None if close else some[:_MOST_SUGGESTIONS],
    )

"""Turns an argument that may be a name into an id, and never guesses."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from ..endpoint import Lookup
from ..errors import ToolError, clip, nearest
from ..http.request import Request
from ..results.fields import is_uuid
from ..secrets import is_secret
from ..steps.sender import Sender
from ..values import Pending, pending_in, to_json, to_text
from ..words import snake
from .listings import MANY_ROWS, Entry, Listing, Listings, read_by_id, searching
from .names import JOINED
from .paging import EVERY_ROW

_FEW_ROWS = 100
_MOST_SUGGESTIONS = 10
_MOST_DIFFERENCES = 2
# A number, a hash, a prefix and a code, or capitals and digits.
_PLAIN_ID = re.compile(
    r"(?a)\d+|[0-9a-f]{12,}|[a-z]{1,8}_(?=[a-z]*[\dA-Z])[^\W_]{8,}|(?=[A-Z]*\d)[A-Z\d]{9,}"
)
# Less plain: a short prefix and a number, or a long number within.
_CODE = re.compile(r"[^\W_]{1,4}[-_:]\d+|(?=.*\d{5})[^\s@]+")
# Words that APIs take in place of an id.
_ALIASES = ("me", "@me", "self", "current", "primary", "default", "latest", "root")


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

    def may_be_among(self, listing: Listing) -> bool:
        """Whether it has the form of this listing's ids, or stands for one."""
        numbered = listing.entries and _is_number(*(e.id for e in listing.entries))
        return self.text in _ALIASES or not (numbered or " " in self.text)

    @property
    def depth(self) -> int:
        """How many rows to read. The less like a name it looks, the fewer."""
        if not self.maybe_id:
            return EVERY_ROW
        return MANY_ROWS if self.text.isdecimal() else _FEW_ROWS


class Resolver:
    def __init__(self, listings: Listings, sender: Sender) -> None:
        self._listings, self._sender = listings, sender
        self._wildcards: set[str] = set()
        """Those that this call was given."""

    async def resolve(
        self,
        lookup: Lookup,
        given: list[Any],
        argument: str,
        scope: Request,
        sends: str,
        wildcards: Collection[str] = (),
    ) -> list[Any]:
        # Under a wildcard there is no one list to look in.
        is_wide = not self._wildcards.isdisjoint(map(to_text, scope.path.values()))
        self._wildcards.update(it for it in wildcards if it in given)
        entries = [
            Entry(value.removeprefix("id:") if isinstance(value, str) else value, ())
            if is_wide or value in wildcards
            else await self._entry(lookup, value, argument, scope, sends)
            for value in given
        ]
        names = [(*entry.names, entry.id)[0] for entry in entries]
        self._sender.named[argument] = names
        rows = [entry.row for entry in entries]
        self._sender.looked_up[argument] = rows[0] if len(rows) == 1 else rows
        return names if sends == "name" else [entry.id for entry in entries]

    async def _entry(
        self, lookup: Lookup, value: Any, argument: str, scope: Request, sends: str
    ) -> Entry:
        if pending_in([value, scope.values]):
            return Entry(Pending(f"<id of {value}>"), (value,))
        given, sender = _Given(to_text(value), sends), self._sender
        # Only a write shows the name behind an id, and no search finds one.
        if not given.text or (
            given.surely_id and (lookup.search or not sender.may_write)
        ):
            return Entry(_typed(given.as_id, Listing()), ())
        request = searching(lookup, scope, _sought(lookup, given.text))
        listing = await self._listings.get(lookup, request, given.depth, given.as_id)
        owner = listing.with_id(given.as_id)
        owner = owner or await self._unlisted(lookup, scope, given, listing)
        if entry := _match(lookup, argument, given, listing, owner):
            if not (listing.complete or owner or sends == "name"):
                self._doubt_unique(lookup, argument, given.text, entry, listing)
            return entry
        # With no whole list to judge by, the API is left to judge what may be right.
        plausible = sends == "name" or _CODE.fullmatch(given.text)
        if not (given.maybe_id or (plausible and not listing.complete)):
            raise _unknown(lookup, argument, given.text, listing)
        # A write that is sent has its reply to show whether the value was taken.
        unchecked = sender.rehearsing or not sender.may_write
        if unchecked and not lookup.search and (listing.complete or sends == "name"):
            doubt = f"No listed {_noun(lookup)} is {given.text}; the API may ignore it."
            sender.note("unverified", argument, doubt)
        return Entry(_typed(given.as_id, listing) if given.maybe_id else value, ())

    def _doubt_unique(
        self, lookup: Lookup, argument: str, text: str, entry: Entry, listing: Listing
    ) -> None:
        """A row that was not read may have the same name."""
        if self._sender.may_write:
            raise _ambiguous(lookup, argument, text, [entry], listing.doubt)
        doubt = (
            f"Not every {_noun(lookup)} could be read, so another may have this name."
        )
        self._sender.note("unverified", argument, doubt)

    async def _unlisted(
        self, lookup: Lookup, scope: Request, given: _Given, listing: Listing
    ) -> Entry | None:
        """The row whose id this is, or may be, though the listing does not show it."""
        named = listing.named(given.text)
        # Only a value that is both kinds, or neither, leaves a question open.
        if given.maybe_id != bool(named):
            return None
        has_every_id = listing.complete and not lookup.search
        if has_every_id and (named or not given.may_be_among(listing)):
            return None
        single = Listing()
        if lookup.by_id:
            request = read_by_id(lookup.by_id, scope.path, given.as_id)
            single = await self._listings.get(lookup, request, 1, given.as_id)
        for entry in single.entries:
            # A lax server answers anything with some row, which proves nothing.
            own = entry.row.values() if entry.row else (entry.id, *entry.names)
            if given.text in _ALIASES or given.as_id in map(to_text, own):
                return entry
        ruled_out = single.failure and single.failure.code == "not_found"
        if named and not ruled_out and _is_number(given.text, named[0].id):
            return Entry(given.text, ())
        return None


def _sought(lookup: Lookup, text: str) -> str:
    """No one field holds the whole of a name that is made of several."""
    is_joined = any(JOINED in path for path in lookup.names)
    return text.rstrip().rpartition(" ")[2] if is_joined else text


def _is_number(*ids: Any) -> bool:
    return all(to_text(id).isdecimal() for id in ids)


def _match(
    lookup: Lookup, argument: str, given: _Given, listing: Listing, owner: Entry | None
) -> Entry | None:
    """`owner` is the row whose id the value is."""
    named = [] if given.surely_id else listing.named(given.text)
    if given.sends == "name" and named:
        # Rows that share a name are one value to the API.
        alike = (n for n in named[0].names if n.casefold() == given.text.casefold())
        return replace(named[0], names=tuple(alike))
    rivals = list({to_text(e.id): e for e in [*named, owner] if e}.values())
    if rivals[1:]:
        raise _ambiguous(lookup, argument, given.text, rivals)
    return rivals[0] if rivals else None


def _typed(text: str, listing: Listing) -> Any:
    textual = any(isinstance(entry.id, str) for entry in listing.entries)
    is_number = re.fullmatch(r"0|[1-9][0-9]{0,18}", text) and not textual
    return int(text) if is_number else text


def _noun(lookup: Lookup) -> str:
    return lookup.noun.replace("_", " ")


def _ambiguous(
    lookup: Lookup, argument: str, text: str, rivals: list[Entry], doubt: str = ""
) -> ToolError:
    shown = rivals[:_MOST_SUGGESTIONS]
    apart, why = _differences(lookup, shown), f"fits {len(rivals)} of them"
    if len(rivals) == 1:
        cause = "may not be whole, which does not" if doubt else "was too long to"
        why = f"fits one, but the list {cause} rule out another"
    return ToolError(
        "ambiguous_name",
        f"`{argument}` must name one {_noun(lookup)}, and {clip(to_json(text))} {why}."
        " Call again with the `use` value of the one that is meant, or ask the user.",
        argument=argument,
        candidates=[
            {"use": f"id:{entry.id}", "name": ", ".join(entry.names) or "unknown"}
            | {field: entry.row.get(field) for field in apart}
            for entry in shown
        ],
    )


def _differences(lookup: Lookup, rivals: list[Entry]) -> list[str]:
    """The ids of other things in which namesakes differ, such as their owners'."""
    rows = [entry.row for entry in rivals]
    if not all(isinstance(row, dict) for row in rows):
        return []
    others = (it for it in rows[0] if it != lookup.id and snake(it).endswith("_id"))
    varied = (it for it in others if len({to_text(row.get(it)) for row in rows}) > 1)
    return [field for field in varied if not is_secret(field)][:_MOST_DIFFERENCES]


def _unknown(lookup: Lookup, argument: str, text: str, listing: Listing) -> ToolError:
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
        f" name, or with `id:` and an id.{source}",
        argument=argument,
        did_you_mean=close,
        known=None if close else some[:_MOST_SUGGESTIONS],
    )

"""Which of an operation's parameters say where a list starts, and how long a page is."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, Literal

from msgspec import Struct

from toolc.frozen import cached_property, replace
from toolc.openapi.model import Operation, Parameter, per_operation
from toolc.runtime.endpoint import Paging
from toolc.runtime.lists import names
from toolc.words import split

Location = Literal["query", "body", "header"]

POSITIONS = frozenset(names.PAGE + names.OFFSET + names.TOKEN + ("pagebefore",)) - {
    "after"
}
"""Any of these, given beside toolc's own cursor, would fight it."""
BY_ID = frozenset((*names.AFTER, "endingbefore", "beforeid"))
"""So would these, where it moves by ids. Beside page numbers they are filters."""

_STARTS = POSITIONS | BY_ID
_LOCATIONS: tuple[Location, ...] = ("query", "body", "header")
_KNOWN = (
    POSITIONS | BY_ID | {*names.SIZE, *names.MAYBE_SIZE, *names.MAYBE_OFFSET, "after"}
)
_MOMENT = re.compile(r"\b(?:date|time|timestamp|epoch|\w*seconds)\b")
_OTHER_VALUE = re.compile(
    r"\b(?:id|name|title|slug|url|path|time ?zone|utc|price|credit|speed)\b"
)
_IS_PAGING = re.compile(
    r"cursor|token|pagina|paging|\b(?:index|number|next|previous|per page|skip)\b"
)
_SAYS_PAGING = re.compile(
    r"\b(?:for|in) pagina|pagination (?:cursor|token|key)|next page"
)
_LARGEST = re.compile(
    r"(?:\bmax(?:imum)?(?: value| allowed| page size)?(?: is| of|:)?|between 1 and|up to)"
    r" `?([1-9]\d{0,5})\b(?![,.]\d)"
)
_FIRST = re.compile(
    r"\b(zero|0|one|1)[- ](?:based|indexed)"
    r"|(?:start\w* (?:at|from|with)|first page is(?: page)?) `?(zero|0|one|1)\b"
)
_BOUNDS = ("after", "ending", "from", "offset", "start")
_OPENING = 120
_FIRST_WORDS = 40
_MOST_SIZES = 20
_NO_REAL_MAX = 100_000


class Group(Struct, frozen=True, dict=True):
    """Parameters that travel together: those of a location, or an object's fields."""

    location: Location
    within: str | None
    parameters: Mapping[str, Parameter]
    """By their own name."""

    def plain(self, name: str) -> str:
        plain = (names.plain_header if self.location == "header" else names.plain)(name)
        return plain if plain in _KNOWN else plain.removeprefix("pagination")

    @cached_property
    def candidates(self) -> Mapping[str, Parameter]:
        """By plain name, those that are called as paging is, and may mean it.

        Of two that differ only in spelling, the first is meant.
        """
        return {
            plain: given
            for name, given in reversed(list(self.parameters.items()))
            if (plain := self.plain(name)) in _KNOWN
            and not given.schema.properties
            and not _is_filter(plain, given)
        }


@per_operation
def groups(op: Operation) -> tuple[Group, ...]:
    return tuple(group for place in _LOCATIONS for group in _groups_in(op, place))


@per_operation
def is_paged(op: Operation) -> bool:
    """Whether some parameter says where in the list to start."""
    return any(
        not _STARTS.isdisjoint(group.candidates)
        or any(map(_may_move, group.parameters.values()))
        for group in groups(op)
        if group.parameters
    )


def opening_of(given: Parameter) -> str:
    return _opening(given.description)


def _opening(description: str) -> str:
    return description[:_OPENING].partition(". ")[0].lower()


def with_rules(paging: Paging, group: Group) -> Paging:
    """With what the spec asks of the values that toolc picks."""
    position = group.parameters.get(paging.position or "")
    size = group.parameters.get(paging.size or "")
    cursor = group.parameters.get(paging.cursor or "")
    in_json = [it for it in (position, size) if it and group.location == "body"]
    return replace(
        paging,
        location=group.location,
        within=group.within,
        # An object may hold a filter too, and toolc has no first value for a cursor.
        by_hand=paging.by_hand or bool(group.within or (cursor and cursor.required)),
        required=bool(position and position.required),
        as_text=tuple(it.name for it in in_json if it.schema.types == ("string",)),
        first=_first(position) if position and paging.first is None else paging.first,
        **(_size_rules(size, paging.max_size) if size else {}),
    )


def _groups_in(op: Operation, location: Location) -> Iterator[Group]:
    given = {it.name: it for it in op.inputs.values() if it.location == location}
    yield Group(location, None, given)
    for name, it in given.items():
        if it.schema.is_record and _holds_paging(name, it):
            fields = {
                key: Parameter(key, location, field, description=field.description)
                for key, field in it.schema.properties.items()
            }
            yield Group(location, name, fields)


def _holds_paging(name: str, given: Parameter) -> bool:
    """By its name, or under any name by a position beside a size."""
    if names.plain(name) in (*names.GROUPS, "options"):
        return True
    fields = set(map(names.plain, given.schema.properties))
    return not (fields.isdisjoint(POSITIONS) or fields.isdisjoint(names.SIZE))


def _may_move(given: Parameter) -> bool:
    """By a name or a description that shows paging, but not of which kind."""
    if given.schema.is_record:
        return names.plain(given.name) in names.GROUPS
    is_flag = "boolean" in given.schema.types
    return not is_flag and _sounds_moving(given.name, given.description)


@lru_cache(maxsize=1 << 14)
def _sounds_moving(name: str, description: str) -> bool:
    words, opening = split(name), _opening(description)
    is_named = names.PAGING_WORDS.issuperset(words) and "id" not in words
    # A lone `next` is where a page for people goes on to.
    moves = is_named and words != ("next",) and not names.MOVING_WORDS.isdisjoint(words)
    is_new = names.plain(name) not in _KNOWN
    return is_new and (moves or bool(_SAYS_PAGING.search(opening)))


def _is_filter(name: str, given: Parameter) -> bool:
    """`start_at` may be a date, `page` a page's title and `limit` a sum of money."""
    if given.schema.format.startswith("date"):
        return True
    return _reads_as_filter(name, opening_of(given))


@lru_cache(maxsize=4096)
def _reads_as_filter(name: str, opening: str) -> bool:
    if _IS_PAGING.search(opening):
        return False
    if name.startswith(_BOUNDS) and _MOMENT.search(opening):
        return True
    is_count = name not in BY_ID and name not in names.TOKEN
    return is_count and bool(_OTHER_VALUE.search(opening, 0, _FIRST_WORDS))


def _first(position: Parameter) -> int | None:
    if stated := _FIRST.search(position.description.lower()):
        return int((stated[1] or stated[2]) in ("one", "1"))
    # A minimum of 0 proves nothing, as many servers take page 0 for page 1.
    default, least = str(position.schema.default), _bound(position, "minimum", 1)
    return int(default) if default in ("0", "1") else 1 if least == 1 else None


@lru_cache(maxsize=4096)
def _largest(description: str) -> int | None:
    stated = _LARGEST.search(description.lower())
    return int(stated[1]) if stated else None


def _size_rules(size: Parameter, said: int | None) -> dict[str, Any]:
    most = said or _bound(size, "maximum", -1) or _largest(size.description)
    # The bound of an integer's type says nothing of what the server gives.
    most = most if most and 0 < most <= (said or _NO_REAL_MAX) else None
    least = max(_bound(size, "minimum", 1) or 1, 1)
    sizes = sorted(int(it) for it in size.schema.enum or () if str(it).isdecimal())
    if not sizes and (step := int(size.schema.constraints.get("multipleOf", 1))) > 1:
        start = -(-least // step) * step
        sizes = list(
            range(start, (most or start * _MOST_SIZES) + 1, step)[:_MOST_SIZES]
        )
    default = str(size.schema.default)
    return {
        "max_size": most or max(sizes, default=0) or None,
        "min_size": least,
        "sizes": tuple(it for it in sizes if 0 < it <= (most or it)),
        "default_size": int(default) or None if default.isdecimal() else None,
    }


def _bound(given: Parameter, keyword: str, inward: int) -> int | None:
    rules = given.schema.constraints
    if (exclusive := rules.get(f"exclusive{keyword.title()}")) is not None:
        return int(exclusive) + inward
    return int(rules[keyword]) if keyword in rules else None

"""Fills a record from the row that it replaces, so that only what was said changes."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

from ..secrets import is_hidden, is_secret
from ..values import at, candidate_records
from .model import Fields

EVERYTHING = "*"
"""In `clear_fields`: all that is given no value."""

_UNDECLARED = Fields()
_STARS = re.compile(r"[*•●]{3,}|[<\[](?i:redacted|hidden|masked|filtered)[>\]]")


class _Unknown:
    """Stands for a row, or a part of one, that could not be read."""


UNKNOWN: Any = _Unknown()
_ABSENT: Any = object()


@dataclass
class Merge:
    """One merge, and what it could not supply. Places are dotted paths."""

    cleared: Collection[str] = ()
    is_new: bool = False
    lost: list[str] = field(default_factory=list)
    """Fields that may have a value, and are sent without it."""
    lacking: list[str] = field(default_factory=list)
    """Required fields that have none."""

    def record(
        self, fields: Fields, said: dict[str, Any], row: Any, place: str = ""
    ) -> dict[str, Any]:
        """`row` is None where there is nothing yet."""
        whole = {}
        if row is UNKNOWN and fields is not _UNDECLARED and fields.is_free_form:
            self.lost.append(place + EVERYTHING)
        names = _names(fields, said, row)
        for name in dict.fromkeys([*names, *said]):
            path, part = place + name, fields.parts.get(name, _UNDECLARED)
            on_purpose = path in self.cleared or EVERYTHING in self.cleared
            before = _ABSENT
            if name in names and not on_purpose:
                before = _stored(fields, name, row)
            value = said.get(name, _ABSENT)
            if isinstance(value, dict):
                value = self.record(part, value, _as_row(before), f"{path}.")
            elif value is _ABSENT:
                value = self._kept(part, before, path)
            # In a PUT, to leave a field out is the way to clear one that takes no null.
            chosen = name in said and path not in self.cleared
            # Where no field is declared, a null is the row's own data.
            needed = (name in fields.required or not fields.names) and not on_purpose
            if value is None and not (chosen or needed or name in fields.nullable):
                value = _ABSENT
            if value is _ABSENT and name in fields.required:
                value = self._required(fields, name, path)
            if value is not _ABSENT:
                whole[name] = value
        return whole

    def _kept(self, fields: Fields, value: Any, path: str) -> Any:
        if value is UNKNOWN:
            self.lost.append(path)
            return _ABSENT
        if isinstance(value, list):
            kept = (self._kept(fields, item, path) for item in value)
            return [item for item in kept if item is not _ABSENT]
        if isinstance(value, dict):
            # What the API holds needs no more than it has, whatever the spec requires.
            inner = Merge(self.cleared, lost=self.lost)
            return inner.record(fields, {}, value, f"{path}.")
        return value

    def _required(self, fields: Fields, name: str, path: str) -> Any:
        if self.is_new and fields.required[name] is not None:
            return fields.required[name]
        if name in fields.nullable and path not in self.lost:
            return None
        self.lacking.append(path)
        return _ABSENT


def leaves_out(fields: Fields, said: dict[str, Any]) -> bool:
    """Whether a body lacks any field. A record with none declared always may."""
    return fields.is_free_form or any(
        name not in said
        or (
            name in fields.parts
            and isinstance(said[name], dict)
            and leaves_out(fields.parts[name], said[name])
        )
        for name in _declared(fields, said)
    )


def as_written(fields: Fields, row: Any) -> dict[str, Any]:
    """The row in the form of the body."""
    return Merge().record(fields, {}, row)


def recognized(fields: Fields, data: Any) -> Any:
    """The row in a reply, which may have an envelope that the spec does not tell of."""
    for name, source in fields.found_at.items():
        fields = fields if source else fields.parts[name]
    sources = (path.partition(".")[0] for path in fields.found_at.values())
    known = {*fields.names, *fields.skipped, *sources}
    if not isinstance(data, dict):
        return UNKNOWN
    if not data or "id" in data or not data.keys().isdisjoint(fields.kept):
        return data
    best = max(candidate_records(data), key=lambda record: len(known & record.keys()))
    return best if known & best.keys() else UNKNOWN


def _declared(fields: Fields, said: dict[str, Any]) -> list[str]:
    """Of a union, only the fields that go with those that were given."""
    given = said.keys() & fields.names
    fitting = [set(names) for names in fields.variants if given <= set(names)]
    return [n for n in fields.names if not fitting or any(n in it for it in fitting)]


def _names(fields: Fields, said: dict[str, Any], row: Any) -> dict[str, None]:
    names, tag = _declared(fields, said), fields.tag
    if not isinstance(row, dict):
        return dict.fromkeys(names)
    if tag in said and said[tag] != row.get(tag):
        common = (n for n in names if all(n in it for it in fields.variants))
        return dict.fromkeys(common)
    return dict.fromkeys([*names, *_undeclared(fields, row)])


def _undeclared(fields: Fields, row: dict[str, Any]) -> Iterator[str]:
    known = {*fields.names, *fields.skipped}
    return (name for name in row if name not in known and not fields.closed)


def _stored(fields: Fields, name: str, row: Any) -> Any:
    if row is None:
        return _ABSENT
    if row is UNKNOWN:
        return UNKNOWN
    if name in fields.found_at:
        value = at(row, fields.found_at[name])
        head = fields.found_at[name].partition(".")[0]
        # A reply may have the record's name where the spec promises the record.
        if value is None or (isinstance(value, list) and None in value):
            return UNKNOWN if row.get(head) else row.get(name, _ABSENT)
    elif name in fields.unread and (name in fields.skipped or name not in row):
        is_unset = name in row and row[name] in (None, [])
        return _ABSENT if is_unset else UNKNOWN
    else:
        value = row.get(name, _ABSENT)
    return UNKNOWN if _is_withheld(name, value) else value


def _is_withheld(name: str, value: Any) -> bool:
    """The API's own mask would take the place of the secret that it stands for."""
    if not isinstance(value, str):
        return False
    find = _STARS.search if is_secret(name) or is_hidden(value) else _STARS.fullmatch
    return find(value) is not None


def _as_row(value: Any) -> Any:
    return value if value is UNKNOWN or isinstance(value, dict) else None

"""Makes values concise: by a shape's paths, and by the field rules for the rest."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..words import snake
from . import choice
from . import fields as rules
from .fields import Kind, Level, Role
from .qualifiers import is_fault, qualifier, surprises

_DATA_KEY = re.compile(r"(?=.*\d\d)[\w:.+-]+|\d|[A-Z]{2,5}")
"""An id, a date or a symbol."""
_STORED_PICTURE = re.compile(r"/[A-Za-z0-9]{20,}\.(jpe?g|png|svg|webp)")
"""A generated name with no host, which nobody can open."""
_DEEPEST_FAULT = 3


@dataclass(frozen=True)
class _Plan:
    """How every record at one place is shown, so that rows come out alike."""

    fields: Mapping[str, _Plan | None]
    collapse: bool = False

    @cached_property
    def _places(self) -> dict[str, int]:
        return {key: place for place, key in enumerate(self.fields)}

    def apply(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.apply(child) or child for child in value]
        if not isinstance(value, dict):
            return value
        if self.collapse:
            # Each by its own, as entities of two kinds may share a list.
            name = next(
                (key for key in self.fields if key in value), rules.name_field(value)
            )
            return value.get(name or "id", {})
        keys = sorted(value.keys() & self.fields.keys(), key=self._places.__getitem__)
        shown = {
            key: plan.apply(value[key]) if (plan := self.fields[key]) else value[key]
            for key in keys
        }
        return {
            key: child for key, child in shown.items() if child != {} or not value[key]
        }


def condense(
    values: list[Any],
    level: Level,
    keep: Sequence[str] = (),
    drop: Sequence[str] = (),
    *,
    wrapper: bool = True,
) -> list[Any]:
    """The concise form of each value. None is left with nothing."""
    plan = _plan(records_in(values), level, keep, drop, outermost=wrapper)
    return [plan.apply(value) or value for value in values]


def records_in(values: Iterable[Any]) -> list[dict[str, Any]]:
    records = []
    for value in values:
        if isinstance(value, list):
            records += records_in(value)
        elif isinstance(value, dict):
            records.append(value)
    return records


def columns_of(records: Iterable[Mapping[str, Any]]) -> dict[str, list[Any]]:
    columns: dict[str, list[Any]] = {}
    for record in records:
        for key, value in record.items():
            columns.setdefault(key, []).append(value)
    return columns


def below(paths: Iterable[str], key: str) -> list[str]:
    """What remains of the paths that go through `key`."""
    return [path[len(key) + 1 :] for path in paths if path.startswith(f"{key}.")]


def _plan(
    records: list[dict[str, Any]],
    level: Level,
    keep: Sequence[str],
    drop: Sequence[str],
    *,
    outermost: bool = False,
) -> _Plan:
    columns = columns_of(records)
    kinds = _kinds(columns)
    keys = _heads(keep, columns)
    undecided = {k: kinds[k] for k in kinds if k not in keys and k not in drop}
    types = {type(columns[key][0]) for key in undecided}
    are_numbers = types and all(it is int or issubclass(it, float) for it in types)
    is_many = len(undecided) > max(level, Level.ROW)
    if (is_many or all(map(_DATA_KEY.fullmatch, kinds))) and (
        len(types) == 1 or are_numbers
    ):
        # Values of one type, so many or under such keys, are a map.
        entries = records_in(columns[key] for key in undecided)
        inner = Level.ROW if level is Level.ITEM and not is_many else Level.INSIDE_ROW
        each = _plan(entries, inner, (), ()) if entries else None
        return _Plan(dict.fromkeys([*keys, *undecided], each))
    keys += choice.choose(undecided, level)
    stand_ins = choice.stand_ins(kinds, outermost)
    keys += [key for key in stand_ins if key in undecided and key not in keys]
    if rules.has_title(kinds):
        keys = [k for k in keys if f"{k}.*" in keep or not _is_picture(columns[k])]
    opened = outermost and choice.is_wrapper(kinds)
    fields: dict[str, _Plan | None] = {}
    stamps = {key for key in keys if rules.is_bookkeeping(key, kinds[key])}
    for key in keys:
        cells = columns[key]
        if not (cells[1:] or isinstance(cells[0], (dict, list)) or key in stamps):
            fields[key] = None  # Most fields are one plain value, with nothing to plan.
            continue
        same = (other for other in fields if columns[other] == columns[key])
        if key in stamps and not stamps.isdisjoint(same):
            continue
        first = columns[key][0]
        if isinstance(first, dict) and rules.name_field(first) and any(same):
            fields[key] = _Plan({}, collapse=True)  # It has been told in full already.
        else:
            unshaped = outermost and not keep
            fields[key] = _nested(
                key, columns[key], level, keep, drop, opened, unshaped
            )
    for key in (key for key in undecided if key not in keys):
        if faults := _faults(records_in(columns[key]), _DEEPEST_FAULT):
            fields[key] = _mention(records_in(columns[key]), level, faults, ())
    return _Plan(fields)


def _faults(records: list[dict[str, Any]], depth: int) -> list[str]:
    """The paths to what went wrong, in a part that would not be shown otherwise."""
    found: list[str] = []
    for key, cells in columns_of(records).items() if depth else ():
        if is_fault(snake(key)):
            found += [key] if any(cells) else []
        else:
            found += (f"{key}.{it}" for it in _faults(records_in(cells), depth - 1))
    return found


def _mention(
    records: list[dict[str, Any]],
    level: Level,
    keep: Sequence[str],
    drop: Sequence[str],
) -> _Plan:
    """Only what is kept, and what would make that mislead were it missing."""
    columns = columns_of(records)
    kinds, keys = _kinds(columns), _heads(keep, columns)
    measured = any(rules.role(key, kinds[key]) is Role.STATE for key in keys)
    settled, blanked = {*keys, *drop}, rules.is_blanked(columns)
    added = [
        key
        for key, name in zip(columns, map(snake, columns), strict=True)
        if key not in settled
        and not (blanked and kinds[key] == "flag")
        and (surprises(name, columns[key]) or (measured and qualifier(name) == "unit"))
    ]
    named = [*keys, *added] == [rules.name_field(kinds)]
    plans = {key: _nested(key, columns[key], level, keep, ()) for key in keys + added}
    return _Plan(plans, named)


def _nested(
    key: str,
    cells: list[Any],
    level: Level,
    keep: Sequence[str],
    drop: Sequence[str],
    opened: bool = False,
    unshaped: bool = False,
) -> _Plan | None:
    if not (records := records_in(cells)) or f"{key}.*" in keep:
        return None
    kinds, wanted = _kinds(columns_of(records)), below(keep, key)
    plain = [name for name in kinds if kinds[name] not in ("entity", "part")]
    entity = rules.record_kind(kinds) == "entity" and rules.name_field(plain)
    listed = isinstance(cells[0], list)
    in_item = level is Level.ITEM and (listed or unshaped)
    in_full = in_item and choice.says_more(key, kinds)
    if _heads(wanted, kinds):
        if key not in keep:
            return _mention(records, Level.INSIDE_ROW, wanted, below(drop, key))
    elif entity and not opened and not in_full:
        # Nothing says here that tools take the name, so a short opaque id stays. With
        # no shape there is no lookup either, so any id does, but for a person's.
        needed = unshaped and rules.role(key, "entity") is not Role.PERSON
        handle = [
            name
            for name in ("id", "_id", "uuid")
            if name in kinds
            and (
                needed
                or (kinds[name] != "uuid" and isinstance(records[0].get(name), str))
            )
        ]
        told = [*choice.telling(key, kinds, listed), *handle[:1]]
        return _mention(records, level, told, below(drop, key))
    if level is not Level.ITEM:
        level = Level.ROW if opened else Level.INSIDE_ROW
    elif (listed and rules.has_handle(kinds)) or (entity and (listed or not opened)):
        level = Level.ROW  # The rest of it can be asked for.
    return _plan(records, level, wanted, below(drop, key))


def _is_picture(cells: list[Any]) -> bool:
    return all(isinstance(it, str) and _STORED_PICTURE.fullmatch(it) for it in cells)


def _kinds(columns: Mapping[str, list[Any]]) -> dict[str, Kind]:
    return {key: rules.value_kind(values[0]) for key, values in columns.items()}


def _heads(paths: Iterable[str], keys: Collection[str]) -> list[str]:
    """The keys that the paths start with, in the paths' order."""
    heads = (path if path in keys else path.partition(".")[0] for path in paths)
    return [head for head in dict.fromkeys(heads) if head in keys]

"""Shapes: what the concise form of a reply keeps."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .fields import Kind, Level, choose, is_wrapper, name_field, telling, value_kind

if TYPE_CHECKING:
    from .lookups import Lookup
    from .response import Response


@dataclass(frozen=True)
class Shape:
    """Fields by dotted path. Any that it does not name are judged by `fields.choose`."""

    row: tuple[str, ...] = ()
    """Shown in a list and alone. A record of which only the name is kept becomes it."""
    item: tuple[str, ...] = ()
    """Shown only alone."""
    drop: tuple[str, ...] = ()
    within: tuple[str, ...] = ()
    """Envelopes that an item may come in."""
    names: Mapping[str, Lookup] = field(default_factory=dict)
    """UUIDs to show as names: `owner_id` gives the field `owner`."""
    rename: Mapping[str, str] = field(default_factory=dict)
    base64: tuple[str, ...] = ()
    hide: tuple[str, ...] = ()
    """Secrets that their names do not give away."""
    reveal: tuple[str, ...] = ()
    """Secrets that the caller asked for."""

    def one(self, response: Response, /, **joined: View) -> View:
        return View(self, response, False, joined)

    def many(self, response: Response, /, **joined: View) -> View:
        return View(self, response, True, joined)

    def concise(self, values: list[Any], level: Level) -> list[Any]:
        if level is Level.ITEM:
            return condense(values, level, self.row + self.item, self.drop)
        alone = tuple(path.partition(".")[0] for path in self.item)
        return condense(values, level, self.row, self.drop + alone)


ANY = Shape()


@dataclass(frozen=True)
class View:
    """A response, and the shape in which to show it."""

    shape: Shape
    response: Response
    many: bool
    joined: Mapping[str, View] = field(default_factory=dict)
    """Fan-outs over its rows. Each adds a field to them."""


@dataclass(frozen=True)
class Reply:
    main: View | None = None
    parts: Mapping[str, View | Any] = field(default_factory=dict)


@dataclass(frozen=True)
class _Plan:
    """How every record at one place is shown, so that rows come out alike."""

    fields: Mapping[str, _Plan | None]
    collapse: bool = False

    def apply(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.apply(child) for child in value]
        if not isinstance(value, dict):
            return value
        shown = {
            key: plan.apply(value[key]) if plan else value[key]
            for key, plan in self.fields.items()
            if key in value
        }
        shown = {key: child for key, child in shown.items() if child != {}}
        return shown.popitem()[1] if self.collapse and shown else shown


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
    drop: Sequence[str] | None,
    *,
    outermost: bool = False,
) -> _Plan:
    """A `drop` of None drops all that is not kept."""
    columns = columns_of(records)
    kinds = _kinds(columns)
    keys = _heads(keep, columns)
    if drop is not None:
        undecided = {k: kinds[k] for k in kinds if k not in keys and k not in drop}
        keys += choose(undecided, level, titled=name_field(kinds) is not None)
    opened = outermost and is_wrapper(kinds)
    fields: dict[str, _Plan | None] = dict.fromkeys(keys)
    for key in keys:
        if not (nested := records_in(columns[key])):
            continue
        inner, wanted = _kinds(columns_of(nested)), below(keep, key)
        listed, entity = isinstance(columns[key][0], list), kinds[key] == "entity"
        if key not in keep and _heads(wanted, inner):
            fields[key] = _plan(nested, Level.INSIDE_ROW, wanted, None)
        elif entity and key not in keep and not opened:
            fields[key] = _plan(nested, Level.INSIDE_ROW, telling(inner, listed), None)
        else:
            deeper = Level.ROW if opened or level is Level.ITEM else Level.INSIDE_ROW
            if level is Level.ITEM and not (listed or entity):
                deeper = level
            fields[key] = _plan(nested, deeper, wanted, below(drop or (), key))
    return _Plan(fields, collapse=drop is None and keep == [name_field(kinds)])


def _kinds(columns: Mapping[str, list[Any]]) -> dict[str, Kind]:
    return {key: value_kind(values[0]) for key, values in columns.items()}


def _heads(paths: Iterable[str], keys: Collection[str]) -> list[str]:
    """The keys that the paths start with, in the paths' order."""
    heads = (path if path in keys else path.partition(".")[0] for path in paths)
    return [head for head in dict.fromkeys(heads) if head in keys]

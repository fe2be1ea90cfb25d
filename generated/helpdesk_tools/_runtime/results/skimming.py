"""The longer a list, the less each row says. What goes is named, for `fields`."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from ..values import leaves, to_json
from ..words import snake
from . import fields as rules
from .concise import columns_of, records_in
from .cut_marks import cut
from .fields import Role
from .layout import size
from .qualifiers import explains, qualifier

_PREVIEW = 200
_MARK_LENGTH = 30
_MOST_PREVIEWS = 20
_MOST_FULL_ROWS = 40
_LEAST_THINNED = 10
_SAMPLE = 4
_SHARE = 1 / 6
"""Of the raw rows. Past it, a row loses what it says twice and its lesser moments."""
_MOST_MOMENTS = 3
_MOST_COORDINATES = 40
_SHORT_CELL = 6

Row = dict[str, Any]


class Skimmed(NamedTuple):
    rows: list[Any]
    left_out: list[str]
    same_as: dict[str, str]
    """Fields that are not shown, each with another that has its value in every row."""


def skim(rows: list[Any], raw: list[Any], always: Sequence[str]) -> Skimmed:
    kept = {path.partition(".")[0] for path in always}
    rows, left_out = _previewed(rows, always)
    rows, outlines = _without_outlines(rows, kept)
    left_out += outlines
    if len(rows) < _LEAST_THINNED or not all(isinstance(row, dict) for row in rows):
        return Skimmed(rows, left_out, {})
    rows, echoes = _without_echoes(rows, kept)
    columns = {key: [row.get(key) for row in rows] for key in columns_of(rows)}
    # What all rows share is said once, and costs nothing.
    varied = {k: it for k, it in columns.items() if it.count(it[0]) < len(it)}
    sample = [cells[:_SAMPLE] for cells in varied.values()]
    same = _twins(varied, kept)
    lesser = _lesser_moments({k: varied[k] for k in varied if k not in same}, kept)
    lesser = [key for key in lesser if key not in same.values()]
    if not (same or lesser) or size(sample) <= size(raw[:_SAMPLE]) * _SHARE:
        return Skimmed(rows, left_out + echoes, {})
    gone = {*same, *lesser}
    rows = [{key: row[key] for key in row if key not in gone} for row in rows]
    return Skimmed(rows, left_out + echoes + lesser, same)


def _without_outlines(
    rows: list[Any], kept: Collection[str]
) -> tuple[list[Any], list[str]]:
    """A GeoJSON shape of many points would crowd out the rows that it belongs to."""
    paths: dict[str, None] = {}

    def short(key: str, value: Any) -> Any:
        is_shape = isinstance(value, dict) and value.keys() == {"type", "coordinates"}
        if not is_shape or key in kept or len(leaves(value)) <= _MOST_COORDINATES:
            return value
        paths[f"{key}.coordinates"] = None
        return {"type": value["type"]}

    shown = [
        {key: short(key, it) for key, it in row.items()}
        if isinstance(row, dict)
        else row
        for row in rows
    ]
    return shown, list(paths)


def _without_echoes(
    rows: list[Row], kept: Collection[str]
) -> tuple[list[Row], list[str]]:
    """Less the nested fields that only ever name the row that holds them."""
    paths: list[str] = []
    for key, cells in columns_of(rows).items():
        if key in kept or not isinstance(cells[0], dict | list):
            continue
        pairs = [(row, it) for row in rows for it in records_in([row.get(key)])]
        names = columns_of(inner for _, inner in pairs)
        echoes = {
            name
            for name in names
            if snake(name).endswith(("_id", "_name"))
            and len(names[name]) >= _LEAST_THINNED
            and all(_is_echo(row, name, it[name]) for row, it in pairs if name in it)
        }
        if echoes and echoes != names.keys():
            rest = [name for name in names if name not in echoes]
            rows = [
                row | {key: _only(row[key], rest)} if key in row else row
                for row in rows
            ]
            paths += (f"{key}.{name}" for name in sorted(echoes))
    return rows, paths


def _is_echo(row: Row, name: str, value: Any) -> bool:
    return value == row.get(name) or (rules.is_uuid(value) and value == row.get("id"))


def _only(value: Any, keys: list[str]) -> Any:
    if isinstance(value, list):
        return [_only(child, keys) for child in value]
    if not isinstance(value, dict):
        return value
    if keys == [rules.name_field(keys)] and keys[0] in value:
        return value[keys[0]]
    return {key: value[key] for key in keys if key in value}


def _twins(columns: dict[str, list[Any]], kept: Collection[str]) -> dict[str, str]:
    """Of equal fields the plainest stays, as does any that a reader looks for by name."""

    def is_sought(key: str) -> bool:
        name = snake(key)
        is_key = rules.role(key, "plain") is Role.HANDLE or name.endswith("_id")
        return (
            key in kept or is_key or name in ("name", "title") or bool(qualifier(name))
        )

    first: dict[str, str] = {}
    same = {}
    for key in sorted(columns, key=lambda key: (not is_sought(key), _plainness(key))):
        text = to_json(columns[key])
        other = first.setdefault(text, key)
        is_long = len(text) > _SHORT_CELL * len(columns[key])
        if other != key and is_long and not is_sought(key):
            same[key] = other
    return same


def _lesser_moments(columns: dict[str, list[Any]], kept: Collection[str]) -> list[str]:
    moments = [
        key
        for key, cells in columns.items()
        # One that only some rows have, such as `closed_at`, tells how they stand.
        if None not in cells and rules.value_kind(cells[0]) == "moment"
    ]
    lesser = sorted(moments, key=_plainness)[_MOST_MOMENTS:]
    return [key for key in lesser if key not in kept and not qualifier(snake(key))]


def _plainness(key: str) -> tuple[bool, int, bool, int]:
    """Each word narrows a name, and when a record was last touched says the least."""
    name, is_stamp = snake(key), rules.is_bookkeeping(key, "moment")
    words = name.removesuffix("_at").removesuffix("_time").removesuffix("_date")
    return is_stamp and "created" not in name, words.count("_"), is_stamp, len(words)


def _previewed(rows: list[Any], always: Sequence[str]) -> tuple[list[Any], list[str]]:
    """A row with a name can do with less of its text. Also gives what went."""
    columns = columns_of(records_in(rows))
    kinds = {key: rules.value_kind(cells[0]) for key, cells in columns.items()}
    roles = {key: rules.role(key, kinds[key]) for key in kinds if key not in always}
    if not rules.has_title(kinds):
        return rows, []
    prose = [key for key in roles if roles[key] is Role.TEXT]
    left_out = (
        [it for it in prose if rules.is_long_text(it) and not explains(snake(it))]
        if len(rows) > _MOST_PREVIEWS
        else []
    )
    if len(rows) > _MOST_FULL_ROWS:
        left_out += (key for key in roles if rules.is_bookkeeping(key, kinds[key]))

    def start(key: str, value: Any) -> Any:
        long = (
            key in prose
            and isinstance(value, str)
            and len(value) > _PREVIEW + _MARK_LENGTH
        )
        return (
            value[:_PREVIEW] + cut(len(value) - _PREVIEW, "more characters")
            if long
            else value
        )

    return [
        {key: start(key, value) for key, value in row.items() if key not in left_out}
        if isinstance(row, dict)
        else row
        for row in rows
    ], left_out

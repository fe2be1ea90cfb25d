"""A log that comes as rows or as nested content, as lines that can be searched."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from ..values import at, to_json, to_text
from ..words import snake
from .concise import columns_of, records_in
from .fields import value_kind

_LEADING = (
    ("timestamp", "time", "ts", "logged_at", "created_at"),
    ("level", "severity", "levelname"),
    ("message", "msg", "event", "text", "line"),
)
"""What a line of a log opens with, each under its usual names."""


def as_lines(value: Any, *, whole: bool) -> str:
    """Unless `whole`, without the fields that tell no row from another."""
    return "\n".join(_lines(value, whole))


def in_every_line(rows: Any, keys: Iterable[str]) -> dict[str, Any]:
    """Those of these fields that `as_lines` leaves out, as all rows agree on them."""
    cells = {key: at(rows, key) for key in keys}
    return {
        key: values[0]
        for key, values in cells.items()
        if values[1:] and values[0] and values.count(values[0]) == len(values)
    }


def is_line(keys: Collection[str]) -> bool:
    """Whether a row with these fields is a line of a log."""
    return not any(map(set(map(snake, keys)).isdisjoint, _LEADING))


def _lines(value: Any, whole: bool) -> Iterator[str]:
    if isinstance(value, list):
        columns = columns_of(records_in(value))
        spellings = {snake(key): key for key in columns}
        found = ([spellings[it] for it in kind if it in spellings] for kind in _LEADING)
        leading = [keys[0] for keys in found if keys]
        others = [
            key
            for key, cells in columns.items()
            if key not in leading
            and (whole or not leading or _tells(cells, len(value)))
        ]
        for row in value:
            yield _line(row, leading, others) if isinstance(row, dict) else to_text(row)
    elif isinstance(value, dict):
        for key, child in value.items():
            if isinstance(child, dict | list) or "\n" in to_text(child):
                yield from _lines(child, whole)
            elif child is not None:
                yield f"{key}: {to_text(child)}"
    else:
        yield to_text(value)


def _tells(cells: list[Any], rows: int) -> bool:
    given = [cell for cell in cells if cell is not None]
    if len(given) * 2 <= rows:
        return True
    varies = any(cell != given[0] for cell in given)
    return (varies or rows == 1) and value_kind(given[0]) not in ("uuid", "moment")


def _line(row: dict[str, Any], leading: list[str], others: list[str]) -> str:
    head = (to_text(row[key]).rstrip() for key in leading if row.get(key) is not None)
    # What few rows have, such as an exception, comes before where the line was logged.
    given = sorted(
        (key for key in others if row.get(key) is not None),
        key=lambda key: not isinstance(row[key], dict | list),
    )
    return " ".join([*head, *(f"{key}={to_json(row[key])}" for key in given)])

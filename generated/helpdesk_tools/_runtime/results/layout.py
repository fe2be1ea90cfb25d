"""Lays values out in few tokens, and cuts them to the room there is."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from math import inf
from typing import Any

from ..tokens import estimate
from ..values import leaves, to_json
from .concise import columns_of
from .cut_marks import SKIPPED, cut

_SHORTEST_TABLE = 4
_LONGEST_SERIES = 200
_LONGEST_SAMPLE = 400_000
_MARK_TOKENS = 24
_LEAST_SHARE = 2 * _MARK_TOKENS
_MOST_CHARACTERS_A_TOKEN = 8
_AIM = 0.97
_most_bytes: ContextVar[int | None] = ContextVar("most_bytes", default=None)


def size(value: Any) -> int:
    """In tokens. A value far past any cap is judged by its start."""
    text = to_json(value)
    if len(text) <= _LONGEST_SAMPLE:
        return estimate(text)
    return estimate(text[:_LONGEST_SAMPLE]) * len(text) // _LONGEST_SAMPLE


def fits(value: Any, room: int) -> bool:
    """No token is shorter than a byte, which spares most results the estimate."""
    return len(to_json(value).encode()) <= room or size(value) <= room


@contextmanager
def at_most(count: int) -> Iterator[None]:
    """For a host whose client would cut a result of more bytes, and give no way on."""
    mark = _most_bytes.set(count)
    try:
        yield
    finally:
        _most_bytes.reset(mark)


def is_too_long(text: str) -> bool:
    return len(text.encode()) > (_most_bytes.get() or inf)


def within(room: int, lay_out: Callable[[int], dict[str, Any]]) -> dict[str, Any]:
    """Laid out in `room` tokens, or in as many fewer as `at_most` demands."""
    result, limit = lay_out(room), _most_bytes.get()
    while limit and (length := len(to_json(result).encode())) > limit:
        room = int(min(room, size(result)) * _AIM * limit / length)
        if room < _LEAST_SHARE:
            break
        result = lay_out(room)
    return result


def capped(data: dict[str, Any], room: int) -> dict[str, Any]:
    """For what has no way to read on, such as an error or a batch's report."""

    def lay_out(room: int) -> dict[str, Any]:
        cutter = Cutter()
        fitted: dict[str, Any] = cutter.fit(data, room)
        advice = "Long values are cut only in this view."
        return (
            fitted | {"truncated": True, "next_step": advice} if cutter.cuts else fitted
        )

    return within(room, lay_out)


def table(rows: list[Any]) -> dict[str, Any] | None:
    """Uniform records as columns and rows, with what they all share stated once."""
    if len(rows) < _SHORTEST_TABLE or not all(isinstance(row, dict) for row in rows):
        return None
    if not _is_uniform(rows):
        return None
    flat = _flatten(rows)
    columns = columns_of(flat)
    same = {
        key: cells[0]
        for key, cells in columns.items()
        if len(cells) == len(rows) and len(set(map(repr, cells))) == 1
    }
    varied = [key for key in columns if key not in same]
    cells = [[row.get(key) for key in varied] for row in flat]
    return {
        **({"in_every_row": same} if same else {}),
        "columns": varied,
        "rows": cells,
    }


def _is_uniform(records: list[dict[str, Any]]) -> bool:
    keys = {key for record in records for key in record}
    return 3 * sum(map(len, records)) > len(keys) * len(records)


def _flatten(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Uniform nested records become dotted columns."""
    flat: list[dict[str, Any]] = [{} for _ in rows]
    columns = columns_of(rows)
    dotted = {key.partition(".")[0] for key in columns if "." in key}
    for key, cells in columns.items():
        holders = [it for it, row in zip(flat, rows, strict=True) if key in row]
        nested = all(isinstance(cell, dict) for cell in cells) and _is_uniform(cells)
        # A column must not be taken for another, whose own key has a dot.
        nested = nested and all(cells) and key not in dotted
        spread = _flatten(cells) if nested else [{"": cell} for cell in cells]
        for holder, cell in zip(holders, spread, strict=True):
            holder.update({f"{key}.{k}" if k else key: v for k, v in cell.items()})
    return flat


def tabulate(value: Any) -> Any:
    """With every long uniform list as a table."""
    if isinstance(value, dict):
        return {key: tabulate(child) for key, child in value.items()}
    return table(value) or value if isinstance(value, list) else value


def without_series(value: Any) -> Any:
    """With a mark in place of each long array that holds only numbers, at any depth."""
    if isinstance(value, dict):
        return {key: without_series(child) for key, child in value.items()}
    if not isinstance(value, list):
        return value
    held = leaves(value)
    if len(held) > _LONGEST_SERIES and all(isinstance(it, int | float) for it in held):
        return cut(len(held), "more numbers")
    return [without_series(child) for child in value]


def most(limit: int, room: int, take: Callable[[int], Any]) -> int:
    """The greatest count, up to `limit`, for which what is taken fits."""
    return bisect_right(range(1, limit + 1), room, key=lambda n: size(take(n)))


def shares(sizes: Mapping[str, int], room: int) -> dict[str, int]:
    """Small claims are met in full, and large ones divide what is left evenly."""
    granted = {}
    for done, key in enumerate(sorted(sizes, key=sizes.__getitem__)):
        granted[key] = min(sizes[key], room // (len(sizes) - done))
        room -= granted[key]
    return granted


@dataclass(frozen=True)
class Cut:
    path: str
    """With a dot before each key."""
    kept: Any


@dataclass
class Cutter:
    """Shortens values, marks each cut in place, and remembers where."""

    cuts: list[Cut] = field(default_factory=list)

    def fit(self, value: Any, room: int, path: str = "") -> Any:
        if not isinstance(value, str | list | dict) or fits(value, room):
            return value
        if isinstance(value, dict):
            return self._record(value, room, path)
        room -= _MARK_TOKENS
        if isinstance(value, str):
            return self._text(value, room, path)
        count = most(min(len(value), room), room, lambda n: value[:n])
        kept = value[:count] or [self.fit(it, room, f"{path}.0") for it in value[:1]]
        if len(kept) == len(value):
            return kept
        self.cuts.append(Cut(path, kept))
        return [*kept, cut(len(value) - len(kept), "more")]

    def _text(self, text: str, room: int, path: str) -> str:
        longest = min(len(text), room * _MOST_CHARACTERS_A_TOKEN)
        start = text[: most(longest, room, lambda n: text[:n])]
        lines, _, partial = start.rpartition("\n")
        if len(lines) > len(partial):
            start = f"{lines}\n"
        self.cuts.append(Cut(path, start))
        rest = len(SKIPPED.sub("", text)) - len(start)
        return start.removesuffix("\n") + "\n" + cut(rest, "more characters")

    def _record(self, record: dict[str, Any], room: int, path: str) -> dict[str, Any]:
        sizes: dict[str, int] = {}
        least = _MARK_TOKENS
        for key, value in record.items():
            name, need = size(key), size(value)
            least += name + min(need, _LEAST_SHARE)
            # The first is kept whatever the room, unless its very name is too long.
            if least > room and (sizes or name > max(room, _LEAST_SHARE)):
                break
            sizes[key], room, least = need, room - name, least - name
        granted = shares(sizes, room - _MARK_TOKENS)
        kept = {k: self.fit(record[k], granted[k], f"{path}.{k}") for k in sizes}
        if len(kept) == len(record):
            return kept
        self.cuts.append(Cut(path, kept))
        return {**kept, "[cut]": f"{len(record) - len(kept)} more fields"}

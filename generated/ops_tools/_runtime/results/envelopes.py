"""Tells a reply's item or rows from the envelope around them."""

import re
from collections.abc import Sequence
from typing import Any

from ..lists.names import PAGING_WORDS, ROWS, STATUS_FIELDS, TOTAL, plain
from ..values import at, leaves
from ..words import snake, words
from .fields import Role, name_field, role, value_kind

_PAGING_IF_NUMBER = words(
    "current docs elements entries from hits items number_matched number_returned record"
    " records remaining_item_count results to"
)
_ABOUT_ROWS = words("meta metadata response_metadata")
_MOST_FACTS = 3
_LEAST_FIELDS = 3
"""A list of fewer names may hold all of a row's by chance."""
_LEADS_ON = re.compile("links|next|pag(e|in)|prev|more|cursor|^(meta|ok)$|total_count")
BESIDE_ROWS = words("errors included link links warnings")
_SAYS_NOTHING = [
    *(("code", 0), ("code", 200), ("msg", "ok"), ("ok", True), ("success", True)),
    *(("incomplete_results", False), ("timed_out", False)),
]


def unwrap(data: Any, within: Sequence[str]) -> tuple[Any, dict[str, Any]]:
    """An item, and the rest of its envelope."""
    if not isinstance(data, dict) or "id" in data:
        return data, {}
    own = [key for key in data if key not in STATUS_FIELDS]
    if len(own) == 1 and (own[0] in ("d", "data", "result") or "ok" in data):
        within = (*within, *own)
    for key in within:
        if isinstance(data.get(key), dict) and data[key]:
            return data[key], {k: v for k, v in data.items() if k != key}
    return data, {}


def envelope_fields(data: Any, depth: int = 3) -> dict[str, Any]:
    """By dotted path, whatever stands in a reply outside its lists."""
    found: dict[str, Any] = {}
    for key, value in data.items() if depth and isinstance(data, dict) else ():
        inner = envelope_fields(value, depth - 1)
        found |= {f"{key}.{path}": it for path, it in inner.items()} or {key: value}
    return found


def find_rows(data: Any, paged: bool) -> str:
    """The path to the rows in a reply that no schema describes; empty if none."""
    lists = [
        path
        for path, value in envelope_fields(data).items()
        if isinstance(value, list)
        and all(isinstance(row, dict) for row in value)
        and path not in BESIDE_ROWS
        and not path.startswith("aggregations.")
    ]
    lists = [path for path in lists if at(data, path)] or lists
    if len(lists) != 1:
        return ""
    rest = without_rows(data, at(data, lists[0]))
    if "id" in rest or name_field(rest):
        return ""
    relations = leaves(at(rest, "links.rel"))
    if "next" in relations or (paged and any(plain(key) in TOTAL for key in rest)):
        return lists[0]  # It says that it is a page, whatever else it says.
    is_usual = snake(lists[0].rpartition(".")[2]).removeprefix("hydra_") in ROWS
    if paged or is_usual or lists[0].startswith("_embedded."):
        return lists[0] if len(without_paging(rest)) <= _MOST_FACTS else ""
    # The `limit` and `count` of a quota with its history are no paging.
    return lists[0] if all(map(_LEADS_ON.search, map(snake, rest))) else ""


def as_array(data: Any) -> Any:
    """For a reply that should be an array: some servers key its rows by id or name."""
    is_keyed = isinstance(data, dict) and all(
        isinstance(row, dict)
        and key in (str(row.get("id")), row.get(name_field(row) or "id"))
        for key, row in data.items()
    )
    return list(data.values()) if data and is_keyed else data


def without_rows(data: Any, rows: list[Any]) -> dict[str, Any]:
    """What stands beside the rows, at each level on the way to them."""
    beside: dict[str, Any] = {}
    for key, it in data.items() if isinstance(data, dict) else ():
        if any(held is rows for held in envelope_fields(it).values()):
            inner = without_rows(it, rows)
            beside |= {f"{key}.{k}" if k in data else k: inner[k] for k in inner}
        elif it is not rows:
            beside[key] = it
    return beside


def without_paging(envelope: dict[str, Any]) -> dict[str, Any]:
    kept = {
        key: without_paging(it) if key in _ABOUT_ROWS and isinstance(it, dict) else it
        for key, it in envelope.items()
        if not (_is_paging(snake(key), it) or (key, it) in _SAYS_NOTHING)
        and role(key, value_kind(it)) is not Role.NOISE
    }
    return {key: value for key, value in kept.items() if value != {}}


def without_repeats(envelope: dict[str, Any], rows: Sequence[Any]) -> dict[str, Any]:
    """Less what the rows show themselves: their ids, and the names of their fields."""
    first = rows[0] if rows else None
    if not isinstance(first, dict) or len(first) < _LEAST_FIELDS:
        return envelope

    def repeats(key: str, value: Any) -> bool:
        if isinstance(value, dict):
            labels = (plain(k) == plain(str(it)) for k, it in value.items())
            return len(value) >= _LEAST_FIELDS and all(labels)
        if not isinstance(value, list):
            return False
        if key == "ids":
            return "id" in first and first["id"] in value
        named = {it.partition(".")[0] for it in value if isinstance(it, str)}
        return named.issuperset(first)

    return {key: it for key, it in envelope.items() if not repeats(key, it)}


def _is_paging(name: str, value: Any) -> bool:
    """`total_due` is a fact, and so is a `start` that is a date."""
    if name in _PAGING_IF_NUMBER:
        return isinstance(value, int)
    is_fact = name in ("id", "info", "result") or value_kind(value) == "moment"
    return not is_fact and (
        name == "max_score" or PAGING_WORDS.issuperset(name.split("_"))
    )

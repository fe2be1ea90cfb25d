"""Where a reply's rows are, which fields they have, and where they break the spec."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import UNSET, UnsetType

from toolc.facts.model import ANYWHERE
from toolc.facts.paths import route_of
from toolc.observed.reads import REQUIRED, Read
from toolc.observed.samples import Sample, records
from toolc.openapi.schema import Schema
from toolc.runtime.lists import names
from toolc.runtime.results.envelopes import (
    BESIDE_ROWS,
    envelope_fields,
    find_rows,
    unwrap,
    without_paging,
)
from toolc.runtime.results.fields import name_field
from toolc.runtime.values import JSON_TYPES, at, to_text
from toolc.traces.structure import Structure, is_name
from toolc.words import last_word, singular, split

_MOST_ROWS = 100
_DEPTH = 2


def rows_shown(read: Read, samples: Sequence[Sample]) -> str | UnsetType | None:
    """Unset unless every reply that holds something agrees."""
    if "rows" in read.configured:
        return UNSET
    found = {_rows_in(read, it) for it in samples if not it.failure} - {UNSET}
    return found.pop() if len(found) == 1 else UNSET


def entities(
    read: Read, samples: Sequence[Sample], rows: str | None
) -> tuple[list[dict[str, Any]], str]:
    """The rows, or else the items and the field that wraps them."""
    if rows and read.rows is None and rows.partition(".")[0] in read.fields:
        return [], ""  # The spec describes these rows, and `read` only their envelope.
    if rows is not None:
        return records(samples, rows)[:_MOST_ROWS], ""
    items, within = [], ""
    for data in (it.reply.data for it in samples if not it.failure):
        item = unwrap(data, [read.within])[0]
        if isinstance(item, dict) and item not in items:
            items.append(item)
            within = next((k for k in data if data[k] is item), "")
    return items, within


def real_fields(
    read: Read, samples: Sequence[Sample], rows: Sequence[dict[str, Any]]
) -> dict[str, Any]:
    """Empty where the spec describes them well enough: replies always drift a little."""
    words = frozenset(map(singular, split(samples[0].operation)))
    declared = Schema.of(
        {"type": "object", "properties": {name: {} for name in read.fields}}
    )
    sent = {to_text(value) for it in samples for value in it.arguments.values()}
    structure = Structure(words)
    for row in rows:
        structure.add(row, declared, sent)
    seen = structure.as_schema().get("properties", {})
    strange = seen.keys() - read.fields.keys()
    absent = read.fields.keys() - seen.keys()
    is_missed = any(
        read.fields[it].endswith(REQUIRED) or it in ("id", name_field(read.fields))
        for it in absent
    )
    is_wrong = (
        is_missed
        or len(strange) * 2 >= len(seen)
        or len(absent) * 2 >= len(read.fields)
    )
    if not ((strange and is_wrong) or any(breaches(read, rows))):
        return {}
    return {name: _brief(schema, _DEPTH) for name, schema in seen.items()}


def breaches(read: Read, rows: Sequence[dict[str, Any]]) -> Iterator[str]:
    """Nulls aside, which few specs declare and no tool minds."""
    for name, found in _mistyped(read, rows).items():
        yield f"`{name}` is {found}, not {read.fields[name].rstrip(REQUIRED)}"
    for name, types in read.fields.items():
        if types.endswith(REQUIRED) and any(name not in row for row in rows):
            yield f"`{name}` is missing"


def _brief(schema: dict[str, Any], depth: int) -> Any:
    if "properties" in schema:
        fields = schema["properties"].items() if depth > 1 else ()
        return {name: _brief(it, depth - 1) for name, it in fields}
    if "items" in schema:
        return [_brief(schema["items"], depth)]
    return ":".join(filter(None, (schema.get("type"), schema.get("format"))))


def _mistyped(read: Read, rows: Sequence[dict[str, Any]]) -> dict[str, str]:
    found = {}
    for name, said in read.fields.items():
        allowed = set(said.rstrip(REQUIRED).split("|"))
        allowed |= {"integer"} if "number" in allowed else set()
        kinds = {JSON_TYPES.get(type(row.get(name)), "") for row in rows} - {""}
        if "" not in allowed and kinds - allowed:
            found[name] = min(kinds - allowed)
    return found


def _rows_in(read: Read, sample: Sample) -> str | UnsetType | None:
    data, is_list = sample.reply.data, read.rows not in (None, ANYWHERE)
    if not data or not isinstance(data, dict | list):
        return UNSET
    # A path may name a file or a folder, and only one of those is a list.
    may_be_either = sample.operation.endswith("}") and bool(read.fields)
    if isinstance(data, list):
        return UNSET if read.rows is None and may_be_either else ""
    fields = envelope_fields(data)
    arrays = [path for path, held in fields.items() if _may_be_rows(path, held)]
    if is_list and (held := sample.rows(read.rows or "")) is not None:
        # Which of several arrays is meant is no surer for their being there.
        return read.rows if held and (read.sure or not arrays[1:]) else UNSET
    is_declared = len(read.fields.keys() & data.keys()) * 2 > len(data)
    if read.rows is None and (may_be_either or (read.sure and is_declared)):
        return UNSET
    # A reply that is just as declared shows nothing that the spec did not.
    is_news = read.rows is not None or not is_declared
    path = _likeliest(read, sample, arrays) if is_news else ""
    if path and not at(data, path):
        return UNSET
    sent = set(map(to_text, sample.arguments.values()))
    if path and all(is_name(it.strip("@")) or ":" in it for it in path.split(".")):
        return UNSET if sent.intersection(path.split(".")) else path
    # Servers write an empty list as null, or leave it out, or answer 200 with an error.
    is_bare = not (arrays or None in fields.values()) and len(without_paging(data)) > 2
    is_item = "id" in data or name_field(data) or is_bare or (is_list and is_declared)
    is_open = read.paging or (is_list and may_be_either) or "error" in data
    return None if is_item and not is_open else UNSET


def _may_be_rows(path: str, held: Any) -> bool:
    """Links and errors stand beside rows, and are there when the rows are not."""
    if not isinstance(held, list) or path in BESIDE_ROWS:
        return False
    return all(
        isinstance(it, dict) and not {"rel", "href"} <= it.keys() for it in held[:1]
    )


def _likeliest(read: Read, sample: Sample, arrays: Sequence[str]) -> str:
    data, way = sample.reply.data, route_of(*sample.operation.split(" ", 1))
    if "id" in data:
        return ""
    if read.rows is not None and read.fields:
        shared = {
            it: len(read.fields.keys() & {*(at(data, it) or [()])[0]}) for it in arrays
        }
        best = max(arrays, key=shared.__getitem__, default="")
        if best and shared[best] * 2 > len(read.fields):
            return best
    own = way.things[-1].words[-1] if way.things else ""
    # Where the array that is named as rows is empty, another must not stand in for it.
    named = [it for it in arrays if last_word(it) in (own, *names.ROWS)]
    if (found := find_rows(data, bool(read.paging))) in (named or arrays):
        return found
    if read.rows is None or not (way.is_collection or read.paging):
        return ""
    choices = named or ([] if name_field(data) else arrays)
    return choices[0] if len(choices) == 1 else ""

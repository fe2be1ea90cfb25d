"""What the use of a package's tools teaches, in the spec's own words alone."""

from collections import Counter
from collections.abc import Iterator, Mapping

from toolc.facts.model import Api, Operation
from toolc.facts.rows import entity_schema, item_path
from toolc.openapi.schema import Schema
from toolc.traces.uses import Uses
from toolc.workflows.mined.findings import Lessons, Mistake

_LEAST_WISHES = 2
_MOST_FIELDS = 8
"""For one operation. More would undo its concise form."""


def lessons_of(uses: Uses, api: Api, bodies: Mapping[str, Schema]) -> Lessons:
    wishes: Counter[tuple[str, str]] = Counter()
    for (steps, path), count in uses.fields.items():
        # In a workflow's result, a path may start with the name of a part.
        paths = (path, path.partition(".")[2]) if steps[1:] else (path,)
        for op in filter(None, map(api.operations.get, steps)):
            records = list(_records(op, bodies.get(op.key)))
            known = (p for p in paths if any(_has(record, p) for record in records))
            if field := next(known, None):
                wishes[op.key, field] += count
    fields: dict[str, dict[str, int]] = {}
    for (key, path), count in sorted(wishes.items(), key=lambda it: (-it[1], it[0])):
        if count >= _LEAST_WISHES and len(fields.setdefault(key, {})) < _MOST_FIELDS:
            fields[key][path] = count
    mistakes: Counter[Mistake] = Counter()
    for (key, error, argument), count in uses.errors.items():
        failed = api.operations.get(key)
        is_input = failed and any(name == argument for _, name in failed.inputs)
        named = Mistake(key if failed else "", error, argument if is_input else "")
        mistakes[named] += count
    return Lessons(dict(uses.reached), fields, dict(mistakes))


def _records(op: Operation, body: Schema | None) -> Iterator[Schema]:
    """The declared one, and the one that the API's own replies showed."""
    if declared := entity_schema(op):
        yield declared
    if body and (recorded := _at(body, op.rows or item_path(op))):
        yield recorded


def _has(record: Schema, path: str) -> bool:
    return bool(path) and _at(record, path) is not None


def _at(schema: Schema, path: str) -> Schema | None:
    """By named fields alone: a map's key may be anyone's private text."""
    if not path:
        return schema
    head, _, rest = path.partition(".")
    inner = schema.items or schema
    for record in (inner, *inner.variants):
        if path in record.properties:
            return record.properties[path]
        if rest and head in record.properties:
            return _at(record.properties[head], rest)
    return None

"""The shape of an operation's answer: as it is declared, or as its example shows."""

from typing import Any

from toolc.openapi.model import Operation, per_operation
from toolc.openapi.schema import Schema
from toolc.runtime.lists.names import HEADER
from toolc.runtime.values import JSON_TYPES

_EXAMPLE_DEPTH = 4
_ENVELOPE_DEPTH = 3


@per_operation
def answer_of(op: Operation) -> Schema | None:
    """The declared schema or, where that says nothing, the shape of the example."""
    if op.success.observed:
        return op.success.observed
    schema, example = op.success.schema, op.success.example
    vague = schema is None or not (schema.items or schema.properties.keys() - {"ok"})
    if vague and example and isinstance(example, dict | list):
        return Schema.of(_outline(example, _EXAMPLE_DEPTH))
    return schema


def _outline(value: Any, depth: int, *, rows: bool = True) -> dict[str, Any]:
    """The schema that an example suggests."""
    if isinstance(value, dict) and depth:
        fields = {str(k): _outline(v, depth - 1, rows=rows) for k, v in value.items()}
        return {"type": "object", "properties": fields}
    if isinstance(value, list):
        row = _outline(value[0], depth - 1) if value and depth and rows else {}
        return {"type": "array", "items": row}
    kind = JSON_TYPES.get(type(value), "object")
    return {} if kind == "object" else {"type": kind}


def schema_at(schema: Schema, path: str) -> Schema:
    """Empty if it lacks the path, which config may name all the same."""
    while path and path not in schema.properties:
        name, _, path = path.partition(".")
        schema = schema.properties.get(name) or Schema.of({})
    return schema.properties[path] if path else schema


def envelope_of(op: Operation) -> dict[str, frozenset[str]]:
    """By path, the types of what stands outside the answer's arrays, and of its headers."""
    found = {
        HEADER + name: frozenset(("string", "integer")) for name in op.success.headers
    }
    answer, example = answer_of(op), op.success.example
    level = [("", answer)] if answer else []
    if isinstance(example, dict):
        level.append(("", Schema.of(_outline(example, _ENVELOPE_DEPTH, rows=False))))
    for _ in range(_ENVELOPE_DEPTH):
        fields = [(at + k, v) for at, it in level for k, v in it.properties.items()]
        for path, child in fields:
            found.setdefault(path, frozenset(child.types or ("string",)))
        level = [(f"{path}.", child) for path, child in fields if child.is_record]
    return dict(sorted(found.items(), key=lambda it: it[0].startswith(HEADER)))

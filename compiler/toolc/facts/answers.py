"""The shape of an operation's answer: as it is declared, or as its example shows."""

from collections.abc import Mapping
from typing import Any

from toolc.openapi.model import Operation, per_operation
from toolc.openapi.schema import Schema

_TYPES: Mapping[type, str] = {
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
}
_EXAMPLE_DEPTH = 4


@per_operation
def answer_of(op: Operation) -> Schema | None:
    """The declared schema or, where that says nothing, the shape of the example."""
    schema, example = op.success.schema, op.success.example
    vague = schema is None or not (schema.items or schema.properties.keys() - {"ok"})
    if vague and example and isinstance(example, dict | list):
        return Schema.of(outline(example, _EXAMPLE_DEPTH))
    return schema


def outline(value: Any, depth: int, *, rows: bool = True) -> dict[str, Any]:
    """The schema that an example suggests."""
    if isinstance(value, dict) and depth:
        fields = {str(k): outline(v, depth - 1, rows=rows) for k, v in value.items()}
        return {"type": "object", "properties": fields}
    if isinstance(value, list):
        row = outline(value[0], depth - 1) if value and depth and rows else {}
        return {"type": "array", "items": row}
    return {"type": _TYPES[type(value)]} if type(value) in _TYPES else {}


def schema_at(schema: Schema, path: str) -> Schema:
    while path and path not in schema.properties:
        name, _, path = path.partition(".")
        schema = schema.properties[name]
    return schema.properties[path] if path else schema

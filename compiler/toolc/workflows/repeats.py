"""A write of a chain that runs once for each entry of a list that the caller gives."""

from collections.abc import Collection
from typing import Any

from toolc.evidence.plan import Declared
from toolc.runtime.secrets import is_secret
from toolc.spec.model import Operation, Parameter, Slot
from toolc.spec.resources import noun
from toolc.spec.schema import Schema

_MAX_DEPTH = 4
_MAX_ENTRIES = 50


def entry_fields(write: Operation, bound: Collection[Slot]) -> list[Parameter]:
    """What may differ from one call to the next."""
    return [
        parameter
        for slot, parameter in write.inputs.items()
        if slot.location in ("path", "body")
        and slot not in bound
        and not is_secret(parameter.name)
    ]


def declared_list(write: Operation, fields: list[Parameter]) -> Declared:
    entry = {
        "type": "object",
        "properties": {it.name: _raw(it.schema, it.description) for it in fields},
        "required": [it.name for it in fields if it.required],
    }
    schema = {"type": "array", "items": entry, "minItems": 1, "maxItems": _MAX_ENTRIES}
    said = f"One entry for each {noun(write).replace('_', ' ')}, in order."
    return Declared(said, Schema.of(schema), True)


def _raw(schema: Schema, description: str = "", depth: int = 0) -> dict[str, Any]:
    raw: dict[str, Any] = {
        "type": list(schema.types),
        "description": description or schema.description,
        "format": schema.format,
        "enum": list(schema.enum or ()),
    }
    if depth < _MAX_DEPTH:
        fields = {n: it for n, it in schema.properties.items() if not it.read_only}
        raw |= {
            "items": schema.items and _raw(schema.items, "", depth + 1),
            "properties": {n: _raw(it, "", depth + 1) for n, it in fields.items()},
            "required": sorted(schema.required.intersection(fields)),
            "additionalProperties": schema.additional is not None,
        }
    return {**schema.constraints, **{key: it for key, it in raw.items() if it}}

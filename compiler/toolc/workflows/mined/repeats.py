"""A write of a chain that runs once for each entry of a list that the caller gives."""

from collections.abc import Collection
from copy import copy

from toolc.facts.model import Operation
from toolc.facts.resources import noun
from toolc.openapi.model import Parameter, Slot
from toolc.openapi.schema import Schema
from toolc.runtime.secrets import is_secret
from toolc.workflows.model import Declared

_MAX_ENTRIES = 50


def entry_fields(write: Operation, bound: Collection[Slot]) -> list[Parameter]:
    """What may differ from one call to the next."""
    return [
        parameter
        for slot, parameter in write.inputs.items()
        if slot.location in ("path", "query", "body")
        and slot not in bound
        and not is_secret(parameter.name)
    ]


def declared_list(write: Operation, fields: list[Parameter]) -> Declared:
    schema = Schema.of_rows(
        {it.name: _described(it) for it in fields},
        (it.name for it in fields if it.required),
        minItems=1,
        maxItems=_MAX_ENTRIES,
    )
    said = f"One entry for each {noun(write).replace('_', ' ')}, in order."
    return Declared(said, schema, True)


def _described(field: Parameter) -> Schema:
    """A parameter has its description beside its schema."""
    if field.description in ("", field.schema.description):
        return field.schema
    schema = copy(field.schema)
    schema.description = field.description
    return schema

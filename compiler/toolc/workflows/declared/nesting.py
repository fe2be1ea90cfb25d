"""Values inside a parameter: the fields of an object, and the items of a list."""

from collections.abc import Iterator, Sequence

from toolc.facts.model import Operation
from toolc.frozen import replace
from toolc.openapi.model import Slot
from toolc.openapi.schema import Schema
from toolc.workflows.declared.expressions import Mistake
from toolc.workflows.declared.references import (
    check_choice,
    find_slot,
    matching_slots,
    schema_at,
)
from toolc.workflows.model import Declared, Input, Items, Record, Value


def find_place(operation: Operation, key: str) -> tuple[Slot, list[str]]:
    """The slot that `filter.state.any` starts with, and the fields that follow."""
    names = key.split(".")
    for length in range(len(names), 0, -1):
        if matching_slots(operation, head := ".".join(names[:length])):
            slot, inner = find_slot(operation, head), names[length:]
            schema_at(operation.inputs[slot].schema, ".".join(inner), head)
            return slot, inner
    return find_slot(operation, key), []


def nested(known: Value | None, inner: Sequence[str], value: Value) -> Value:
    """What a slot holds once the value is put at these fields of it."""
    if known is None and not inner:
        return value
    if not (inner and isinstance(known, Record | None)):
        raise Mistake("bad-step", "This is given twice.", "Remove one of the two.")
    fields = dict(known.fields) if known else {}
    fields[inner[0]] = nested(fields.get(inner[0]), inner[1:], value)
    return Record(fields)


def check_inside(value: Value, schema: Schema | None, owner: str) -> None:
    """A server may ignore a misspelt filter, and answer with every row."""
    for name, part in value.fields.items() if isinstance(value, Record) else ():
        inner = schema_at(schema, name, owner)
        check_choice(part, inner, name)
        check_inside(part, inner, name)


def inner_inputs(
    value: Value, schema: Schema | None, said: str
) -> Iterator[tuple[str, Declared]]:
    """The inputs that fill a field or an item, each typed by its place."""
    parts: list[tuple[Value, Schema | None]] = []
    if schema and isinstance(value, Record):
        parts = [(it, schema.properties.get(k)) for k, it in value.fields.items()]
    elif schema and isinstance(value, Items):
        parts = [(item, schema.items) for item in value.items]
    for part, place in parts:
        # What is said of a list is not true of its one item.
        is_list = isinstance(part, Items) or isinstance(value, Items)
        about = said if is_list or not place else place.description or said
        if place and isinstance(part, Input) and not part.path:
            yield part.name, Declared(about, place)
        yield from inner_inputs(part, place, about)


def filled_in(declared: Declared, found: Declared) -> Declared:
    return replace(
        declared,
        description=declared.description or found.description,
        schema=declared.schema or found.schema,
        required=found.required if declared.required is None else declared.required,
    )

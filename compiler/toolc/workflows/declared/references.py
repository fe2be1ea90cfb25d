"""Checks what a declaration names (operations, parameters, fields) against the Api."""

from collections.abc import Iterable, Sequence

from toolc.diagnostics import suggest
from toolc.facts.model import Api, Operation
from toolc.openapi.model import Slot
from toolc.openapi.schema import Schema
from toolc.workflows.declared.expressions import Mistake
from toolc.workflows.model import Constant, Step, Value

_LISTED = 12


def unknown(kind: str, name: str, owner: str, known: Iterable[str]) -> Mistake:
    names = sorted(known)
    listed = ", ".join(names[:_LISTED]) + (", ..." if len(names) > _LISTED else ".")
    otherwise = f"It has: {listed}" if names else "It has none."
    return Mistake(
        f"unknown-{kind.replace(' ', '-')}",
        f"{owner} has no {kind} {name!r}.",
        suggest(name, names, otherwise),
    )


def find_operation(api: Api, reference: str) -> Operation:
    if operation := api.find(reference):
        return operation
    known = [
        op.key if "/" in reference else op.operation_id or op.key
        for op in api.operations.values()
    ]
    raise unknown("operation", reference, "The spec, as included,", known)


def matching_slots(operation: Operation, name: str) -> list[Slot]:
    """Those that `limit` or `query.limit` may mean: by exact name, else in any case."""
    spellings = {slot: (str(slot), slot.name or "") for slot in operation.inputs}
    return [slot for slot, names in spellings.items() if name in names] or [
        slot
        for slot, names in spellings.items()
        if name.casefold() in map(str.casefold, names)
    ]


def find_slot(operation: Operation, name: str) -> Slot:
    slots = matching_slots(operation, name)
    if len(slots) > 1:
        raise Mistake(
            "ambiguous-parameter",
            f"{operation.key} takes {name!r} in more than one place.",
            f"Write {' or '.join(map(str, slots))}.",
        )
    if slots:
        return slots[0]
    if name == "body" and operation.body:
        return Slot("body", None)
    known = [str(s) if "." in name else s.name or "body" for s in operation.inputs]
    raise unknown("parameter", name, operation.key, known)


def schema_at(
    schema: Schema | None, path: str, owner: str = "The result"
) -> Schema | None:
    """The schema of a field, or None where the spec does not say what is there."""
    keys = path.split(".") if path else []
    while keys and schema is not None:
        if schema.items is not None:
            schema, keys = schema.items, keys[1:] if keys[0].isdecimal() else keys
        elif length := _property_length(schema, keys):
            schema, keys = schema.properties[".".join(keys[:length])], keys[length:]
        elif _is_open(schema):
            return None
        else:
            raise unknown("field", keys[0], owner, schema.properties)
    return schema


def check_choice(value: Value, schema: Schema | None, owner: str) -> None:
    """Refuses a constant that is not among the values of an enum."""
    if not isinstance(value, Constant) or schema is None:
        return
    choices = (schema.items or schema).enum
    given = value.value if isinstance(value.value, list) else [value.value]
    for item in given:
        if choices and item is not None and item not in choices:
            raise unknown("value", str(item), owner, map(str, choices))


def path_to(operation: Operation, slot: Slot) -> str:
    """`id` is one thing in /users/{id} and another in /teams/{id}."""
    return operation.path.partition(f"{{{slot.name}}}")[0]


def default_anchor(api: Api, steps: Sequence[Step]) -> str:
    """The operation that a tool is about: its last write, or else its first step."""
    writes = [s for s in steps if api.operations[s.operation].effect != "read"]
    return (writes[-1] if writes else steps[0]).operation


def _property_length(schema: Schema, keys: Sequence[str]) -> int:
    """How many keys name the next property, since a property's name may hold dots."""
    lengths = range(1, len(keys) + 1)
    return next((n for n in lengths if ".".join(keys[:n]) in schema.properties), 0)


def _is_open(schema: Schema) -> bool:
    if schema.additional is not None:
        return True
    return not schema.is_record and (not schema.types or "object" in schema.types)

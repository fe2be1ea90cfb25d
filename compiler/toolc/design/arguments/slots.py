"""One slot that a step fills: whether it needs a value, and what it takes."""

from typing import Any, NamedTuple

from toolc.config.model import ArgumentConfig
from toolc.design.arguments.controls import needs_value_or_null
from toolc.design.arguments.overflow import leftovers
from toolc.design.arguments.schemas import PLAIN_TEXT, keeps_rules
from toolc.facts.model import Operation
from toolc.facts.optional_bodies import can_omit_body
from toolc.frozen import replace
from toolc.openapi.model import Parameter, Slot
from toolc.openapi.schema import Schema
from toolc.workflows.model import (
    Declared,
    Step,
)


class Use(NamedTuple):
    step: Step
    operation: Operation
    slot: Slot


def parameter_at(op: Operation, slot: Slot) -> Parameter:
    if slot in op.inputs:
        return op.inputs[slot]
    if slot.name is None:
        return leftovers(slot.location, {})
    return Parameter(slot.name, slot.location, PLAIN_TEXT)


def has_body_input(op: Operation) -> bool:
    return any(slot.location == "body" for slot in op.inputs)


def is_needed(use: Use) -> bool:
    parameter = use.operation.inputs.get(use.slot)
    if parameter is None or not parameter.required or use.step.optional:
        return False
    is_optional = use.slot.location == "body" and can_omit_body(use.operation)
    if is_optional and use.step.open and not use.step.fills_body:
        return False
    return not needs_value_or_null(use.operation, parameter)


def usual_value(parameter: Parameter) -> Any:
    schema = parameter.schema
    only = schema.enum[0] if schema.enum and len(schema.enum) == 1 else None
    value = only if schema.default is None else schema.default
    usable = isinstance(value, str | int | float) and value != ""
    return value if usable and keeps_rules(schema, value) else None


def is_joined(parameter: Parameter) -> bool:
    return parameter.schema.items is None and "comma" in parameter.description.lower()


def adjusted(
    parameter: Parameter, declared: Declared, config: ArgumentConfig
) -> Parameter:
    description = config.description or declared.description
    schema = declared.schema if config.schema is None else Schema.of(config.schema)
    if config.enum:
        choices: dict[str, Any] = {"enum": list(config.enum)}
        many = (schema or parameter.schema).items is not None
        schema = Schema.of({"type": "array", "items": choices} if many else choices)
    if not (description or schema):
        return parameter
    return replace(
        parameter,
        schema=schema or parameter.schema,
        description=description
        or (schema and schema.description)
        or parameter.description
        or parameter.schema.description,
    )

"""A wide tool's lesser arguments, which a model is shown as one object of JSON text.

They stay arguments, marked `x-tucked`, and a call may give them either way. The
definition's `tucked` names them, the most important first.
"""

from collections.abc import Mapping
from typing import Any

from ..errors import invalid_arguments
from ..values import to_json
from .catalog import Definition
from .coercion import parsed

_NAMES = 200
"""Characters that name them."""


def tucked(definition: Definition) -> tuple[str, dict[str, Any]]:
    """The argument that holds them, and their schemas."""
    properties, holder = definition["input_schema"]["properties"], "more_arguments"
    while holder in properties:
        holder = f"toolc_{holder}"
    marked = (
        n for n, it in properties.items() if isinstance(it, dict) and "x-tucked" in it
    )
    return holder, {name: properties[name] for name in marked}


def as_shown(definition: Definition) -> Definition:
    holder, held = tucked(definition)
    if not held:
        return definition
    names = definition["tucked"]
    if len(names) > _NAMES:
        names = names[:_NAMES].rpartition(", ")[0]
        names += f" and {len(held) - names.count(',') - 1} more"
    schema = definition["input_schema"]
    about = f"JSON text of an object with any of: {names}."
    properties = {n: it for n, it in schema["properties"].items() if n not in held}
    properties[holder] = {"type": "string", "description": about, "x-unset": ""}
    return {**definition, "input_schema": schema | {"properties": properties}}


def spread(definition: Definition, given: dict[str, Any]) -> dict[str, Any]:
    holder, held = tucked(definition)
    if not held or holder not in given:
        return given
    others = {name: value for name, value in given.items() if name != holder}
    value = given[holder] or {}
    more = next(iter(parsed(value)), value)
    if not isinstance(more, dict):
        raise invalid_arguments(
            f"`{holder}` must be the JSON text of one object, such as"
            f' {{"{next(iter(held))}": ...}}. Nothing was sent.'
        )
    more = {name: it for name, it in more.items() if it is not None}
    if twice := [n for n, it in more.items() if others.get(n) not in (None, it)]:
        raise invalid_arguments(
            f"`{twice[0]}` has one value in `{holder}` and another beside it. Give it"
            " once. Nothing was sent."
        )
    return others | more


def gathered(definition: Definition, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """As a model that keeps to the shown schema would write them."""
    holder, held = tucked(definition)
    more = {name: value for name, value in arguments.items() if name in held}
    others = {name: value for name, value in arguments.items() if name not in held}
    return others | ({holder: to_json(more)} if more else {})

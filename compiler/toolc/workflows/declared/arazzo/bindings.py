"""All that one step sends: its parameters, its workflow's, and its body."""

from toolc.diagnostics import Diagnostic
from toolc.facts.model import Api, Operation
from toolc.openapi.model import Slot
from toolc.openapi.nodes import Node
from toolc.workflows.declared.arazzo.nodes import (
    placed,
    unsupported,
)
from toolc.workflows.declared.arazzo.requests import (
    body_bindings,
    parameters,
    slot_of,
)
from toolc.workflows.declared.arazzo.values import Frame
from toolc.workflows.declared.references import matching_slots
from toolc.workflows.model import (
    Constant,
    Field,
    Header,
    Value,
)
from toolc.workflows.walk import walk

_NEGOTIATED = {("header", "accept"), ("header", "content-type")}
"""Headers that the runtime sets from the spec."""


def bindings_of(
    step: Node,
    workflow: Node,
    operation: Operation,
    frame: Frame,
    api: Api,
    warnings: list[Diagnostic],
) -> dict[Slot, Value]:
    shared = [
        (location, name, value)
        for location, name, value in parameters(workflow)
        if location in ("header", "cookie")
        or matching_slots(operation, f"{location}.{name}".lstrip("."))
    ]
    bindings: dict[Slot, Value] = {}
    for location, name, node in (*shared, *parameters(step)):
        value = frame.value(node)
        if _is_credential(location, name, api):
            warnings.append(_left_out(name, node, value))
        elif (location, name.lower()) not in _NEGOTIATED:
            with placed(node):
                bindings[slot_of(operation, location, name)] = value
    bindings = {slot: it for slot, it in bindings.items() if it != Constant(None)}
    with placed(step.at("requestBody")):
        bindings |= body_bindings(step, operation, frame, warnings)
    return bindings


def _is_credential(location: str, name: str, api: Api) -> bool:
    places = {(s.location, s.parameter.lower()) for s in api.schemes.values()}
    return (location, name.lower()) in {("header", "authorization"), *places}


def _left_out(name: str, node: Node, value: Value) -> Diagnostic:
    next_step = "Remove it, and give the credential to the Toolbox."
    if any(isinstance(part, Field | Header) for part in walk(value)):
        what = f"a login: {name!r} is a credential that comes from a step"
        raise unsupported(node, "login", what, next_step)
    message = f"{name!r} is a credential, so its value here is not used."
    return Diagnostic("arazzo-credential", node.place, message, next_step)

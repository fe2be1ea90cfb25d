"""When a tool has more arguments than any budget holds, its least important share one."""

from collections import Counter
from collections.abc import Container, Mapping

from toolc.design.arguments.importance import by_importance
from toolc.design.model import Argument, Draft
from toolc.design.names.arguments import free_name
from toolc.frozen import replace
from toolc.openapi.model import Location, Parameter, Slot
from toolc.openapi.schema import Schema
from toolc.workflows.model import Input

_LOCATIONS: tuple[Location, ...] = ("body", "query", "header")


def overflow(draft: Draft) -> Draft | None:
    """The draft with a third of its optional arguments in one JSON object, if any can go."""
    step, own = draft.anchor_step, _own_inputs(draft)
    ranked = by_importance(draft)
    movable = {
        location: [a for a in ranked if a.location == location and _can_go(a, own)]
        for location in _LOCATIONS
    }
    location = max(_LOCATIONS, key=lambda location: len(movable[location]))
    candidates = sorted(movable[location], key=lambda a: a.parameter.deprecated)
    moved = candidates[len(candidates) * 2 // 3 :]
    if not moved:
        return None
    slot = Slot(location, None)
    gone = {argument.name for argument in moved}
    before = next((a for a in draft.arguments if a.slot == slot), None)
    fields = {a.parameter.name: a.parameter.schema for a in moved}
    if before:
        gone.add(before.name)
        fields |= before.parameter.schema.properties
    kept = [argument for argument in draft.arguments if argument.name not in gone]
    taken = {argument.name for argument in kept}
    name = before.name if before else free_name(f"more_{location}_fields", slot, taken)
    parameter = leftovers(location, fields)
    rest = Argument(name, location, None, draft.anchor, parameter, required=False)
    bindings = {
        at: value
        for at, value in step.bindings.items()
        if not (isinstance(value, Input) and value.name in gone)
    }
    bound = replace(step, bindings={**bindings, slot: Input(name)})
    steps = tuple(bound if s is step else s for s in draft.workflow.steps)
    workflow = replace(draft.workflow, steps=steps)
    return replace(draft, workflow=workflow, arguments=(*kept, rest))


def leftovers(location: Location, fields: Mapping[str, Schema]) -> Parameter:
    """An open object of these fields, whose members are spread into their location."""
    schema = Schema.of({"type": "object", "additionalProperties": True})
    schema.properties = dict(sorted(fields.items()))
    about = "Fields that have no argument of their own."
    return Parameter(location, location, schema, description=about)


def _own_inputs(draft: Draft) -> set[Input]:
    """Those that fill one slot of the anchor, and nothing else."""
    bound = [step.bindings for step in draft.workflow.steps]
    bound += [argument.scope for argument in draft.arguments]
    uses = Counter(v for each in bound for v in each.values() if isinstance(v, Input))
    given = draft.anchor_step.bindings.values()
    return {value for value in given if isinstance(value, Input) and uses[value] == 1}


def _can_go(argument: Argument, own: Container[Input]) -> bool:
    plain = not (argument.required or argument.lookup or argument.said)
    plain &= argument.default is None
    return plain and argument.wire_name is not None and Input(argument.name) in own

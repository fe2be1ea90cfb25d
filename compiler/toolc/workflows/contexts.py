"""Contexts from the spec alone: a central item, and the few lists that complete it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from toolc.evidence.plan import Input, Step, Value, Workflow
from toolc.spec.lists import entity_schema, rows_path
from toolc.spec.model import Api, Operation, Slot
from toolc.spec.resources import noun, step_name
from toolc.words import snake
from toolc.workflows.addresses import (
    Address,
    address,
    collection,
    deed,
    is_personal,
    item_read,
)
from toolc.workflows.listings import needs
from toolc.workflows.prominence import is_machinery, prominence

_PARTS = """comment reply message note file review line item credit answer attachment
    member attendee participant"""
"""What a reader of an item nearly always wants too, most wanted first."""
_ALWAYS = 3
_OPTIONAL = 3
_MOST_LISTS = 14
"""An item with more lists than this is a container, not a subject."""
_MOST_CONTEXTS = 8
_LEAST_PROMINENCE = 0.6


def infer_contexts(api: Api) -> tuple[Workflow, ...]:
    weights = prominence(api)
    lists = defaultdict(list)
    for op in api.operations.values():
        if _is_list(op):
            lists[address(op)[:-1]].append(op)
    found: dict[str, Workflow] = {}
    for item in sorted(lists, key=lambda at: (-weights.get(collection(at), 0), at)):
        if weights.get(collection(item), 0) < _LEAST_PROMINENCE:
            break
        anchor = item_read(api, item) if item[-1].keys else None
        if anchor and (context := _context(anchor, lists[item], weights)):
            found.setdefault(noun(anchor), context)
    return tuple(found.values())[:_MOST_CONTEXTS]


def _is_list(op: Operation) -> bool:
    at = address(op)
    if op.method != "GET" or op.effect != "read" or op.deprecated or deed(op):
        return False
    return len(at) > 1 and not at[-1].keys and rows_path(op) is not None


def _context(
    anchor: Operation, lists: Sequence[Operation], weights: Mapping[Address, float]
) -> Workflow | None:
    at = address(anchor)
    if anchor.deprecated or rows_path(anchor) is not None or len(lists) > _MOST_LISTS:
        return None
    if is_machinery(at) or is_personal(at):
        return None
    ranked = sorted(
        _useful(anchor, lists),
        key=lambda op: (_rank(op) is None, _rank(op), -weights[address(op)], op.key),
    )
    always = [op for op in ranked if _rank(op) is not None][:_ALWAYS] or ranked[:2]
    if not always:
        return None
    inputs = {p.slot: Input(snake(p.name)) for p in needs(anchor)}
    steps = [Step(step_name(anchor, None), anchor.key, inputs, open=True)]
    for op in ranked[: len(always) + _OPTIONAL]:
        name = step_name(op, anchor)
        if all(name != step.name for step in steps):
            bindings = _bindings(anchor, op, inputs)
            steps.append(Step(name, op.key, bindings, optional=op not in always))
    return Workflow("spec", anchor.key, tuple(steps))


def _useful(anchor: Operation, lists: Sequence[Operation]) -> Iterator[Operation]:
    item = entity_schema(anchor)
    held = item.properties if item else {}
    embedded = {snake(name) for name, field in held.items() if field.items}
    given = {p.slot for p in needs(anchor)}
    for op in lists:
        if is_machinery(address(op)) or step_name(op, anchor) in embedded:
            continue
        if all(p.location == "path" or p.slot in given for p in needs(op)):
            yield op


def _rank(op: Operation) -> int | None:
    parts, thing = _PARTS.split(), noun(op).split("_")[-1]
    return parts.index(thing) if thing in parts else None


def _bindings(
    anchor: Operation, op: Operation, inputs: Mapping[Slot, Value]
) -> dict[Slot, Value]:
    """Path parameters are matched by position, since their names may differ."""
    own, anchors = (
        [p.slot for p in needs(it) if p.location == "path"] for it in (op, anchor)
    )
    same = dict(zip(own, anchors, strict=False))
    return {p.slot: inputs[same.get(p.slot, p.slot)] for p in needs(op)}

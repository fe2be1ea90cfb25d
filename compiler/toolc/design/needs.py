"""The values that a step cannot do without, since leaving them out would widen it."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from toolc.design.model import Draft
from toolc.facts.creation import only_creates
from toolc.facts.model import Operation
from toolc.facts.resources import OPAQUE
from toolc.facts.rows import entity_schema
from toolc.openapi.model import Slot
from toolc.words import singular, split
from toolc.workflows.model import (
    Comparison,
    Constant,
    Count,
    Field,
    Header,
    Input,
    Items,
    Record,
    Row,
    Status,
    Step,
    Template,
    Value,
)
from toolc.workflows.walk import walk

_SEVERAL_TERMS = re.compile(r"[\s,;&+]")


class Need(NamedTuple):
    value: Value
    may_be_empty: bool


def of_request(
    draft: Draft, op: Operation, bindings: Mapping[Slot, Value]
) -> Iterator[Need]:
    if draft.origin == "operation":
        return
    optional = {a.name for a in draft.arguments if not a.required and a.default is None}
    step = next((s for s in draft.workflow.steps if s.bindings is bindings), None)
    callers_rows = step and step.for_each and isinstance(step.for_each.rows, Input)
    for slot, value in bindings.items():
        selects = _may_select(op, slot, value)
        required = slot in op.inputs and op.inputs[slot].required
        if isinstance(value, Input):
            # What a caller leaves out of their own filter, they mean to leave out.
            wanted = _is_wanted(draft, op, slot, value)
            if wanted and (value.path or value.name in optional):
                yield Need(value, not selects)
        elif (
            callers_rows
            and slot.location == "body"
            and not required
            and isinstance(value, Row)
            and value.path
        ):
            continue  # The caller left it out of that entry.
        elif slot.location == "path" and not isinstance(value, Template):
            continue  # No URL can be made without it.
        elif selects or (
            (required or slot.name is None) and not isinstance(value, Record | Items)
        ):
            parts = _parts(value, optional, required=required)
            yield from (Need(part, not selects) for part in parts)


def of_filters(step: Step) -> Iterator[Need]:
    """What other steps give to the conditions that choose its rows."""
    conditions = filter(None, (step.where, step.for_each and step.for_each.where))
    for part in chain.from_iterable(map(walk, conditions)):
        sides = (part.left, part.right) if isinstance(part, Comparison) else ()
        if Constant(None) not in sides:
            yield from (Need(side, True) for side in sides if _is_read(side))


def selects_by_id(op: Operation, slot: Slot) -> bool:
    """Whether a slot holds the ids of the rows that a request is to reach."""
    if slot.location not in ("query", "body") or not _is_identifier(slot):
        return False
    if op.effect != "write":
        return True
    is_about_one = "{" in op.path or op.method == "PUT" or op.facts.update.value
    return not (is_about_one or _creates(op))


def _parts(value: Value, optional: set[str], *, required: bool) -> Iterator[Value]:
    match value:
        case Record() | Items():
            inner = value.fields.values() if isinstance(value, Record) else value.items
            for part in inner:
                if not isinstance(part, Input):
                    yield from _parts(part, optional, required=False)
        case Template(parts):
            gaps = [part for part in parts if not isinstance(part, str | Constant)]
            text = "".join(part for part in parts if isinstance(part, str))
            # `label:{label}` goes with its argument, but `is:open {text}` says more.
            alone = len(gaps) == 1 and not (required or _SEVERAL_TERMS.search(text))
            if not (alone and _is_optional(gaps[0], optional)):
                yield from gaps
        case Constant() | Count() | Status():
            pass
        case _ if required or not _is_optional(value, optional):
            yield value


def _is_optional(value: Value, optional: set[str]) -> bool:
    return any(isinstance(p, Input) and p.name in optional for p in walk(value))


def _is_read(value: Value) -> bool:
    return any(isinstance(part, Field | Header) for part in walk(value))


def _is_wanted(draft: Draft, op: Operation, slot: Slot, given: Input) -> bool:
    """Whether the API requires an argument, or it alone ties rows to the anchor's item."""
    own = (a.parameter for a in draft.arguments if Input(a.name) == given)
    # The row, or `clear_fields`, may stand in for a field that the API requires.
    if slot.location == "body" and any(
        p.name == slot.name and (p.schema.nullable or not p.required) for p in own
    ):
        return False
    of_item = draft.anchor.rows is None and op is not draft.anchor
    shared = of_item and given in draft.anchor_step.bindings.values()
    ties = shared and _is_identifier(slot) and _may_select(op, slot, given)
    required = slot in op.inputs and op.inputs[slot].required
    return slot.location != "path" and (ties or required)


def _may_select(op: Operation, slot: Slot, value: Value) -> bool:
    """Whether a slot may choose what a request reaches, and not only hold data."""
    if slot.location != "body" or op.effect != "write":
        return True
    if op.method != "POST":
        return not op.path.endswith("}")
    made = entity_schema(op)
    fields = made.properties if made else {}
    if not _creates(op):
        return True
    if slot.name in fields:
        return False
    if not isinstance(value, Record):
        return _is_identifier(slot)
    # What `Send reminders` answers with is a job, and a record in its body says for whom.
    return (slot.name is not None and not only_creates(op)) or any(
        _may_select(op, Slot("body", name), part)
        for name, part in value.fields.items()
        if not isinstance(part, Constant)
    )


def _creates(op: Operation) -> bool:
    made = entity_schema(op)
    return "201" in op.success.statuses or bool(made and "id" in made.properties)


@lru_cache(maxsize=1 << 14)
def _is_identifier(slot: Slot) -> bool:
    return singular("".join(split(slot.name or "")[-1:])) in OPAQUE

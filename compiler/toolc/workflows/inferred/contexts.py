"""Contexts from the spec alone: a central item, and the few reads that complete it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from toolc.facts.kinds import PARTS, RECORDS, REMARKS, SCOPES, WORK, is_a
from toolc.facts.model import Api, Operation
from toolc.facts.paths import Address, address, collection, route
from toolc.facts.resources import noun, step_name
from toolc.facts.rows import entity_schema
from toolc.facts.tree import is_machinery, is_personal, item_read
from toolc.openapi.model import Slot
from toolc.words import snake
from toolc.workflows.inferred.listings import needs
from toolc.workflows.inferred.prominence import homes, prominence
from toolc.workflows.model import Input, Step, Value, Workflow

_MOST_CONTEXTS = 8
_MOST_ALWAYS = 3
_MOST_OPTIONAL = 3
_CENTRAL = 0.55
"""The prominence that an anchor needs, and a step that is no part of its anchor."""
_CONTAINER = 8
"""A scope with more reads under it, or any item with twice as many, has no summary."""


def infer_contexts(api: Api) -> tuple[Workflow, ...]:
    weights = prominence(api)
    reads: dict[Address, list[Operation]] = defaultdict(list)
    for op in api.operations.values():
        at = address(op)
        if op.method == "GET" and at[1:] and at[-2].keys and not at[-1].keys:
            reads[at[:-1]].append(op)
    central = [at for at in reads if weights.get(collection(at), 0) >= _CENTRAL]
    found: dict[str, Workflow] = {}
    for item in sorted(central, key=lambda at: (-weights[collection(at)], at)):
        anchor = item_read(api, item)
        if anchor and _is_subject(anchor, reads[item]):
            always, optional = _choose(api, anchor, reads[item])
            if always:
                found.setdefault(noun(anchor), _context(api, anchor, always, optional))
        if len(found) == _MOST_CONTEXTS:
            break
    return tuple(found.values())


def _is_subject(anchor: Operation, reads: Sequence[Operation]) -> bool:
    at = address(anchor)
    if anchor.deprecated or anchor.rows is not None:
        return False
    is_container = len(reads) > _CONTAINER * (1 if noun(anchor) in SCOPES else 2)
    return not (is_container or is_machinery(at) or is_personal(at))


def _choose(
    api: Api, anchor: Operation, reads: Sequence[Operation]
) -> tuple[list[Operation], list[Operation]]:
    """The steps that always run, and those that run on request."""

    def weight(op: Operation) -> float:
        return prominence(api)[homes(api)[address(op)[-1].noun]]

    usable = {step_name(op, anchor): op for op in reads if _can_follow(anchor, op)}
    usable.pop(step_name(anchor, None), None)
    # Beside `members`, `public_members` adds nothing.
    ranked = sorted(
        (
            op
            for name, op in usable.items()
            if not name.endswith(tuple(f"_{other}" for other in usable))
        ),
        key=lambda op: (not is_a(noun(op), REMARKS), -weight(op), op.key),
    )
    parts = [op for op in ranked if is_a(noun(op), REMARKS | PARTS)]
    lists = [op for op in ranked if op not in parts and op.rows is not None]
    related = [op for op in lists if weight(op) >= _CENTRAL]
    records = [op for op in ranked if is_a(noun(op), RECORDS) and op not in related]
    always = parts[:_MOST_ALWAYS] or (related[:2] if noun(anchor) in WORK else [])
    rest = [op for op in (*parts, *related, *records) if op not in always]
    return always, rest[:_MOST_OPTIONAL]


def _can_follow(anchor: Operation, op: Operation) -> bool:
    """Whether it is a light read that adds to the anchor, and needs no more than it."""
    if (
        op.effect != "read"
        or op.deprecated
        or route(op).deed
        or is_machinery(address(op))
    ):
        return False
    is_many = op.rows is not None or route(op).is_collection
    if not is_many or "json" not in (op.success.media_type or "json"):
        return False
    item = entity_schema(anchor)
    fields = item.properties if item else {}
    if step_name(op, anchor) in {
        snake(n) for n, field in fields.items() if field.items
    }:
        return False
    return _sources(anchor, op).keys() >= {parameter.slot for parameter in needs(op)}


def _sources(anchor: Operation, op: Operation) -> Mapping[Slot, Slot]:
    """The anchor's slot for each of a step's. In paths, names may differ."""
    given = [parameter.slot for parameter in needs(anchor)]
    path = [parameter.slot for parameter in needs(op) if parameter.location == "path"]
    by_position = zip(path, (it for it in given if it.location == "path"), strict=False)
    by_name = {it: it for it in given if it.location != "path" and it in op.inputs}
    return dict(by_position) | by_name


def _context(
    api: Api,
    anchor: Operation,
    always: Sequence[Operation],
    optional: Sequence[Operation],
) -> Workflow:
    credentials = {(it.location, it.parameter) for it in api.schemes.values()}

    def step(op: Operation) -> Step:
        bindings: dict[Slot, Value] = {
            slot: Input(str(source))
            for slot, source in _sources(anchor, op).items()
            if slot not in credentials
        }
        name = step_name(op, anchor)
        return Step(name, op.key, bindings, open=op is anchor, optional=op in optional)

    return Workflow("spec", anchor.key, tuple(map(step, (anchor, *always, *optional))))

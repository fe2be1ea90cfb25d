"""How two operations met in one episode, said without any of its values."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from toolc.facts import answers
from toolc.facts.model import Operation
from toolc.openapi.model import Slot
from toolc.openapi.schema import ANY, Schema
from toolc.runtime.values import at
from toolc.traces.structure import fields_of
from toolc.workflows.mined.profile.compatibility import collides, compatibility, role_of
from toolc.workflows.mined.profile.flows import (
    ELEMENT,
    Flow,
    Target,
    subject_slots,
    text_of,
)
from toolc.workflows.mined.profile.uses import Choices, Use
from toolc.workflows.model import Comparison, Constant, Row

_ENDS = 3
"""Of many calls of one operation, this many at each end are tried as the source."""
_MANY_ROWS = 10

Extent = Literal["sole", "few", "most", "all"]
"""`sole` is a list with nothing to choose from, which tells nothing."""


class RowUse(NamedTuple):
    """Which rows of a list the later calls were about."""

    flow: Flow
    extent: Extent
    filters: frozenset[Comparison]
    """Conditions that hold for exactly those rows, where some rows were passed over."""
    named: bool
    """The list was asked for text that is one of such a row's fields."""
    relayed: bool
    """A read in between gave the value unasked, so nobody had to find it in the list."""


class Cooccurrence(NamedTuple):
    flows: frozenset[Flow]
    roles: frozenset[Flow]
    """The reply's roles, such as assignee and reporter, that any call was about."""
    rows: frozenset[RowUse]
    source_slots: frozenset[Slot]
    target_slots: frozenset[Slot]
    source_first: bool
    write_between: bool
    reads_between: frozenset[str]
    """Kept only where the target is a write."""
    several: bool
    """More than one call of the target was tied to the source in this way."""
    several_sources: bool
    """And the reverse. Kept only where the target is a write."""
    polled: bool
    """The target's call was repeated."""
    carried: bool
    """The target ran as a step inside one of toolc's tools."""


def cooccurrence_of(
    sources: Sequence[Use], targets: Sequence[Use], episode: Sequence[Use]
) -> tuple[Cooccurrence, Choices] | None:
    """The closest tie between calls of two operations, if they share any value."""
    pairs = [
        (source, target, flows)
        for source in (*sources[:_ENDS], *sources[_ENDS:][-_ENDS:])
        for target in targets
        if (flows := frozenset(flow for flow, _ in flows_between(source, target)))
    ]
    if not pairs:
        return None
    source, target, flows = max(pairs, key=_closeness) if pairs[1:] else pairs[0]
    first, last = sorted((source.position, target.position))
    between = episode[first + 1 : last] if target.operation.effect != "read" else ()
    cooccurrence = Cooccurrence(
        flows,
        frozenset(
            f for it, _, tie in pairs if it is source for f in tie if role_of(f.source)
        ),
        frozenset(_row_uses(source, targets, flows, episode[first + 1 : last], target)),
        subject_slots(source.operation).intersection(source.call.arguments),
        subject_slots(target.operation).intersection(target.call.arguments),
        source.position < target.position,
        write_between(source, target),
        frozenset(u.operation.key for u in between if u.operation.effect == "read"),
        sum(other is source and flows <= tie for other, _, tie in pairs) > 1,
        target.operation.effect != "read"
        and sum(other is target and flows <= tie for _, other, tie in pairs) > 1,
        len(target.calls) > 1,
        target.call.role == "step",
    )
    return cooccurrence, source.choices | target.choices


def flows_between(source: Use, target: Use) -> Iterator[tuple[Flow, int]]:
    # A workflow tool's inner call shows nothing of what an agent asks for together.
    inputs = {} if source.call.role == "step" else source.inputs
    is_known = source.reply and source.position < target.position
    for into, text in target.targets:
        shared = [(slot, 0) for slot in inputs.get(text, ())]
        given = source.offered(target, into, text) if is_known else ()
        for origin, row in (*shared, *given):
            # One value cannot stand for a list that holds others too.
            is_partial = (
                into.inner == ELEMENT and len(target.call.arguments[into.slot]) > 1
            )
            if is_partial and origin.rows is None:
                continue
            flow = Flow(into, origin)
            if not collides(text) or compatibility(
                source.operation, target.operation, flow
            ):
                yield flow, row


def _closeness(pair: tuple[Use, Use, frozenset[Flow]]) -> tuple[Any, ...]:
    source, target, flows = pair
    return (
        len({flow.target.slot for flow in flows}),
        not write_between(source, target),
        source.position < target.position,
        # Roles are read in any order, and all episodes must agree on one of them.
        max(role_of(flow.source) for flow in flows),
        -abs(source.position - target.position),
    )


def write_between(one: Use, other: Use) -> bool:
    first, last = (one, other) if one.position < other.position else (other, one)
    return last.writes_before > first.writes_before + first.writes


def _row_uses(
    source: Use,
    targets: Sequence[Use],
    flows: frozenset[Flow],
    between: Sequence[Use],
    closest: Use,
) -> Iterator[RowUse]:
    used: dict[Flow, set[int]] = {f: set() for f in flows if f.source.rows is not None}
    for target in targets if used else ():
        for flow, row in flows_between(source, target):
            if flow in used:
                used[flow].add(row)
    asked = {
        text.casefold() for into, text in source.targets if into.slot.location != "path"
    }
    for flow, numbers in used.items():
        path = flow.source.rows or ""
        rows = at(source.call.data, path)
        keys = [text_of(at(row, flow.source.path)) for row in rows]
        row = rows[min(numbers)]
        values = row.values() if isinstance(row, dict) else ()
        yield RowUse(
            flow,
            _extent(len({keys[number] for number in numbers}), len(set(keys))),
            frozenset(_filters(rows, numbers, schema_at(source.operation, path).items)),
            any(text_of(value).casefold() in asked for value in values),
            any(_gives(use, closest, flow.target) for use in between),
        )


def _gives(read: Use, later: Use, into: Target) -> bool:
    """Whether a field of its reply, and none of its arguments, has the value."""
    origins = [f.source for f, _ in flows_between(read, later) if f.target == into]
    is_echo = any(origin.slot for origin in origins)
    return not is_echo and any(origin.rows is None for origin in origins)


def _extent(used: int, offered: int) -> Extent:
    if used == offered:
        return "all" if used > 1 else "sole"
    return "most" if used * 2 > offered or used >= _MANY_ROWS else "few"


def _filters(
    rows: list[Any], used: set[int], schema: Schema | None
) -> Iterator[Comparison]:
    if len(used) == len(rows) or not all(isinstance(row, dict) for row in rows):
        return
    for name, value in fields_of(rows[min(used)]).items():
        declared = schema.properties.get(name) if schema else None
        column = [row.get(name) for row in rows]
        if type(value) is bool or (
            type(value) is str and declared and value in (declared.enum or ())
        ):
            condition = Comparison(Row(name), "==", Constant(value))
            holds = [cell == value for cell in column]
        elif type(value) is int:
            condition = Comparison(Row(name), ">", Constant(0))
            holds = [type(cell) is int and cell > 0 for cell in column]
        else:
            continue
        if {number for number, held in enumerate(holds) if held} == used:
            yield condition


def schema_at(operation: Operation, path: str) -> Schema:
    """What the spec says of a field of the reply, which may be nothing."""
    return answers.schema_at(operation.success.schema or ANY, path)

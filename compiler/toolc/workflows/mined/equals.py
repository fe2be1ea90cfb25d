"""Reads that give the same rows, such as `filter` and `paginate`, and count as one."""

from collections import defaultdict
from collections.abc import Iterable

from toolc.facts.model import Operation
from toolc.facts.paths import noun_of, route
from toolc.facts.resources import noun
from toolc.facts.rows import entity_schema
from toolc.openapi.model import per_operation


def are_equal(one: Operation, other: Operation) -> bool:
    """Only of calls that take the same values: many lists give comments."""
    if one is other or not (_gives_many(one) and _gives_many(other)):
        return one is other
    entities = {row.name for op in (one, other) if (row := entity_schema(op))} - {None}
    return thing(one) == thing(other) and len(entities) < 2


def equal_groups(operations: Iterable[Operation]) -> list[list[Operation]]:
    groups: dict[str, list[list[Operation]]] = defaultdict(list)
    for op in sorted(operations, key=lambda it: (it.rows is None, it.key)):
        kin = groups[thing(op)]
        if group := next((it for it in kin if are_equal(it[0], op)), None):
            group.append(op)
        else:
            kin.append([op])
    return [group for kin in groups.values() for group in kin]


@per_operation
def thing(op: Operation) -> str:
    """As `noun`, but what `/logs/download` gives is logs in another form."""
    things = route(op).things
    is_form = things[1:] and things[-2].is_collection and not things[-1].keys
    return noun_of(things[-2].words) if is_form and not _is_described(op) else noun(op)


def _is_described(op: Operation) -> bool:
    row = entity_schema(op)
    return op.rows is not None or bool(row and row.is_record)


def _gives_many(op: Operation) -> bool:
    return op.effect == "read" and (op.rows is not None or not _is_described(op))

"""Background calls: those that a client makes whatever the task is."""

from collections.abc import Collection

from toolc.facts.model import Operation
from toolc.workflows.mined.graph import MOSTLY, SOMETIMES, CallGraph, Edge, confidence
from toolc.workflows.mined.profile.background import (
    is_about_caller,
    is_clock,
    is_sign_in,
)
from toolc.workflows.mined.profile.counts import Profile, Usage
from toolc.workflows.mined.profile.flows import subject_slots

_WIDESPREAD = 0.4


def is_repeated(usage: Usage) -> bool:
    return confidence(usage.repeated, usage.episodes) >= SOMETIMES


def find_polls(graph: CallGraph) -> frozenset[Operation]:
    usage = graph.profile.usage
    common = {
        op
        for op in graph.operations
        if confidence(usage[op].episodes, graph.profile.episodes) >= _WIDESPREAD
    }
    aimless = {op for op in common if _asks_the_same(op, graph.profile)}
    return frozenset(
        op
        for op in graph.operations
        if is_sign_in(op) or (op in common and _is_poll(graph, op, aimless))
    )


def _asks_the_same(operation: Operation, profile: Profile) -> bool:
    slots = (target.slot for target in profile.usage[operation].varied)
    return all(is_clock(slot) or profile.is_tenancy(operation, slot) for slot in slots)


def _is_poll(
    graph: CallGraph, operation: Operation, aimless: Collection[Operation]
) -> bool:
    usage = graph.profile.usage[operation]
    if any(
        target.slot.location == "path"
        and not graph.profile.is_tenancy(operation, target.slot)
        for target in usage.varied
    ):
        return False
    asks_nothing = subject_slots(operation).isdisjoint(usage.slots)
    is_ping = asks_nothing and operation.rows is None
    is_read = operation.effect == "read"
    # Where bodies were not recorded, every write seems to say the same.
    if not is_read and (operation.body or operation.effect == "destructive"):
        return False
    is_idle = is_read and (is_ping or is_repeated(usage))
    spans_tasks = _spans_tasks(graph, operation, aimless)
    if not (is_idle or spans_tasks):
        return False
    # Who the caller is serves many tasks, and is the subject of none.
    if (
        is_idle
        and is_ping
        and is_about_caller(operation)
        and spans_tasks
        and usage.episodes >= MOSTLY * graph.profile.episodes
    ):
        return True
    edges = graph.edges_from(operation) + graph.edges_to(operation)
    at_work = sum(edge.together for edge in edges if _passes_a_subject(edge))
    return confidence(at_work, usage.episodes) < SOMETIMES


def _passes_a_subject(edge: Edge) -> bool:
    """A session's reply may name the tenant of every call, and is part of no task."""
    return any(
        source.slot is None
        and (
            source.rows is not None
            or not edge.profile.is_tenancy(edge.target, target.slot)
        )
        and not is_clock(target.slot)
        for target, source in edge.bindings.items()
    )


def _spans_tasks(
    graph: CallGraph, operation: Operation, aimless: Collection[Operation]
) -> bool:
    """Whether it asks the same in any company, and is seldom a task by itself."""
    profile = graph.profile
    usage = profile.usage[operation]
    # The calls that open every session always meet, and are no task for that.
    company = [
        edge.together
        for edge in graph.edges_from(operation)
        if edge.target not in aimless and not is_sign_in(edge.target)
    ]
    has_own_task = max([usage.alone * 2, *company]) >= MOSTLY * usage.episodes
    # Without its replies, nothing would show that the tasks start from its rows.
    may_start_tasks = operation.rows is not None and not (
        usage.body.types or any(map(is_clock, usage.slots))
    )
    return (
        operation in aimless
        and sum(company) * 2 > usage.episodes
        and not (has_own_task or may_start_tasks)
    )

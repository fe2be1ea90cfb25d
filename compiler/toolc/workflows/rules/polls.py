"""Background polls: reads that a client makes whatever the task is."""

from toolc.spec.lists import rows_path
from toolc.spec.model import Operation
from toolc.workflows.graph import MOSTLY, SOMETIMES, CallGraph, confidence
from toolc.workflows.profile.counts import Usage
from toolc.workflows.profile.flows import carriers

_WIDESPREAD = 0.4


def is_repeated(usage: Usage) -> bool:
    return confidence(usage.repeated, usage.episodes) >= SOMETIMES


def find_polls(graph: CallGraph) -> frozenset[Operation]:
    return frozenset(op for op in graph.operations if _is_poll(graph, op))


def _is_poll(graph: CallGraph, operation: Operation) -> bool:
    usage = graph.profile.usage[operation]
    if (
        operation.effect != "read"
        or confidence(usage.episodes, graph.profile.episodes) < _WIDESPREAD
        or any(target.slot.location == "path" for target in usage.varied)
    ):
        return False
    asks_nothing = carriers(operation).isdisjoint(usage.slots)
    is_ping = asks_nothing and rows_path(operation) is None
    if not (is_ping or is_repeated(usage) or _spans_tasks(graph, operation)):
        return False
    links = graph.links_from(operation) + graph.links_to(operation)
    at_work = sum(link.together for link in links if link.reads_reply)
    return confidence(at_work, usage.episodes) < SOMETIMES


def _spans_tasks(graph: CallGraph, read: Operation) -> bool:
    """Whether it asks the same in any company, and is seldom a task by itself."""
    usage = graph.profile.usage[read]
    company = (link.together for link in graph.links_from(read))
    has_own_task = max([usage.alone * 2, *company]) >= MOSTLY * usage.episodes
    # Without its replies, nothing would show that the tasks start from its rows.
    return bool(usage.body.types) and not (usage.varied or has_own_task)

"""Background polls: reads that a client makes whatever the task is."""

from toolc.spec.lists import rows_path
from toolc.spec.model import Operation
from toolc.workflows.graph import MOSTLY, SOMETIMES, CallGraph, Link, confidence
from toolc.workflows.profile.counts import Usage
from toolc.workflows.profile.flows import carriers

_WIDESPREAD = 0.4


def is_repeated(usage: Usage) -> bool:
    return confidence(usage.repeated, usage.episodes) >= SOMETIMES


def find_polls(graph: CallGraph) -> frozenset[Operation]:
    return frozenset(op for op in graph.operations if _is_poll(graph, op))


def _spans_tasks(graph: CallGraph, listing: Operation) -> bool:
    """A list that is a task, or a part of one, is read alone or with the same calls."""
    usage = graph.profile.usage[listing]
    company = (link.together for link in graph.links_from(listing))
    usual = max([usage.alone, *company])
    # Without its replies, nothing would show that the tasks start from its rows.
    return bool(usage.body.types) and usual < MOSTLY * usage.episodes


def _is_poll(graph: CallGraph, operation: Operation) -> bool:
    usage = graph.profile.usage[operation]
    if (
        operation.effect != "read"
        or confidence(usage.episodes, graph.profile.episodes) < _WIDESPREAD
    ):
        return False
    if any(target.slot.location == "path" for target in usage.varied):
        return False
    asks_nothing = carriers(operation).isdisjoint(usage.slots)
    is_idle = asks_nothing and (
        rows_path(operation) is None or _spans_tasks(graph, operation)
    )
    if not (is_idle or is_repeated(usage)):
        return False

    def is_part_of_work(link: Link) -> bool:
        return (
            link.reads_reply and confidence(link.together, usage.episodes) >= SOMETIMES
        )

    return not any(
        map(is_part_of_work, graph.links_from(operation) + graph.links_to(operation))
    )

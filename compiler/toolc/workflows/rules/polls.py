"""Background polls: reads that a client makes whatever the task is."""

from toolc.spec.lists import rows_path
from toolc.spec.model import Operation
from toolc.workflows.graph import CallGraph, Link, confidence
from toolc.workflows.profile.flows import carriers


def find_polls(graph: CallGraph) -> frozenset[Operation]:
    return frozenset(op for op in graph.operations if _is_poll(graph, op))


def _is_poll(graph: CallGraph, operation: Operation) -> bool:
    usage = graph.profile.usage[operation]
    if (
        operation.effect != "read"
        or confidence(usage.episodes, graph.profile.episodes) < 0.4
    ):
        return False
    if any(slot.location == "path" for slot in usage.varied):
        return False
    asks_nothing = carriers(operation).isdisjoint(usage.slots)
    is_idle = asks_nothing and rows_path(operation) is None
    if not (is_idle or confidence(usage.repeated, usage.episodes) >= 0.2):
        return False

    def is_part_of_work(link: Link) -> bool:
        return link.reads_reply and confidence(link.together, usage.episodes) >= 0.2

    return not any(
        map(is_part_of_work, graph.links_from(operation) + graph.links_to(operation))
    )

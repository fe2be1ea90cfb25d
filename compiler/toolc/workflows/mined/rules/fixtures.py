"""Writes that follow each other in a test suite, and would make no sense as one tool."""

from toolc.facts.model import Operation
from toolc.facts.paths import address, collection, route
from toolc.facts.verbs import opposites
from toolc.words import word_set
from toolc.workflows.mined.graph import CallGraph, Edge

_ENDINGS = word_set(
    "archive cancel close deactivate disable discard expire retire suspend trash void"
)


def fixture_objection(graph: CallGraph, edge: Edge) -> str | None:
    if _is_undone(graph, edge.source) or _are_opposed(edge.source, edge.target):
        return "fixture"
    return "amends" if _only_amends(edge) else None


def _are_opposed(one: Operation, other: Operation) -> bool:
    first, second = ("".join(route(op).deed[:1]) for op in (one, other))
    return second in (*opposites(first), f"de{first}") or first == f"de{second}"


def _ends_what_was_made(edge: Edge) -> bool:
    return edge.reads_reply and not _ENDINGS.isdisjoint(route(edge.target).deed[:1])


def _only_amends(edge: Edge) -> bool:
    """Whether it updates a new item with nothing that creating it could not say."""
    source, target = edge.source, edge.target
    return (
        target.method in ("PATCH", "PUT")
        and not route(target).deed
        and source.method == "POST"
        and address(source) == collection(address(target)) != address(target)
        and all(
            slot in source.inputs
            for slot in edge.profile.usage[target].slots
            if slot.location == "body"
        )
    )


def _is_undone(graph: CallGraph, write: Operation) -> bool:
    """Test suites make a thing in order to try something on it, and then delete it."""
    return any(
        (edge.target.effect == "destructive" or _ends_what_was_made(edge))
        and edge.bindings
        and edge.count(lambda it: it.source_first) * 2 > edge.episodes
        for edge in graph.edges_from(write)
    )

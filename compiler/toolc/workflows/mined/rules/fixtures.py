"""Writes that follow each other in a test suite, and would make no sense as one tool."""

from toolc.facts.addresses import address, collection, deed
from toolc.facts.model import Operation
from toolc.words import word_set
from toolc.workflows.mined.graph import CallGraph, Link

_ENDINGS = word_set(
    "archive cancel close deactivate disable discard expire retire suspend trash void"
)
_OPPOSITES = [
    set(pair.split("/"))
    for pair in [
        "archive/restore",
        "attach/detach",
        "close/open",
        "close/reopen",
        "disable/enable",
        "join/leave",
        "pause/resume",
        "resume/suspend",
        "start/stop",
    ]
]


def fixture_objection(graph: CallGraph, link: Link) -> str | None:
    if _is_undone(graph, link.source) or _are_opposed(link.source, link.target):
        return "fixture"
    return "amends" if _only_amends(link) else None


def _are_opposed(one: Operation, other: Operation) -> bool:
    verbs = {"".join(deed(op)[:1]) for op in (one, other)}
    is_negated = any({f"un{verb}", f"de{verb}"} & verbs for verb in verbs)
    return is_negated or verbs in _OPPOSITES


def _ends_what_was_made(link: Link) -> bool:
    return link.reads_reply and not _ENDINGS.isdisjoint(deed(link.target)[:1])


def _only_amends(link: Link) -> bool:
    """Whether it updates a new item with nothing that creating it could not say."""
    source, target = link.source, link.target
    return (
        target.method in ("PATCH", "PUT")
        and not deed(target)
        and source.method == "POST"
        and address(source) == collection(address(target)) != address(target)
        and all(
            slot in source.inputs
            for slot in link.profile.usage[target].slots
            if slot.location == "body"
        )
    )


def _is_undone(graph: CallGraph, write: Operation) -> bool:
    """Test suites make a thing in order to try something on it, and then delete it."""
    return any(
        (link.target.effect == "destructive" or _ends_what_was_made(link))
        and link.bindings
        and link.count(lambda seen: seen.source_first) * 2 > link.episodes
        for link in graph.links_from(write)
    )

"""Says, for every link of the call graph, what was decided and why."""

from collections.abc import Iterable, Mapping

from toolc.workflows.inferred.listings import needs
from toolc.workflows.mined.findings import Edge
from toolc.workflows.mined.graph import (
    MIN_EPISODES,
    MOSTLY,
    SOMETIMES,
    Link,
    confidence,
)
from toolc.workflows.mined.rules.reads import narrowing_slots, support

_REASONS = {
    "context": "so the second is a step of the same tool",
    "optional": "so the second is a step that `include` adds",
    "for-each": "and the second ran for row after row, so the tool does that",
    "lookup": "and the first only served to find an id, so the second takes a name",
    "write-chain": "with no decision between them, so they are one write tool",
    "outcome": "and the second was polled until the work ended, so the tool waits",
    "same-tool": "and both are steps of one tool, by way of another of its steps",
    "rejected": "but toolc.yaml rejects the merge",
    "poll": "but one is a background poll, which runs whatever the task",
    "destructive": "but one is destructive, and traces never merge such a step",
    "too-few": f"and a merge takes at least {MIN_EPISODES}",
    "unlinked": "but no value ties them together",
    "no-text": "but one gives nothing to read: it answers with a file, or with no body",
    "nested": "but a value goes deep into a body, where only a declaration can put it",
    "after-write": "but the read comes after a write, to check it",
    "picked": "but the caller chose which rows to go on with",
    "unbound": "but the second needs a value that the first does not give",
    "parent": "but the second only reads the first's parent, usually beforehand",
    "no-contrast": "but too few episodes lack the first to show that it matters",
    "independent": "but the second is about as common without the first",
    "finds-ids": "but a list among them is read only to find an id for another call",
    "rare": "which is too seldom for a step",
    "occasional": "which is too seldom for a step that always runs",
    "usual": "but a stronger tool covers that work, or has that anchor",
    "order": "but the second often ran first",
    "judgement": "but whether or what to write depended on what was read",
    "version-token": "but fetching the version would defeat the stale-write check",
    "interrupted": "but other calls came between them",
    "several": "but one ran several times for one call of the other",
    "fixture": "but what the first did was then undone, as in a test suite",
    "amends": "but the second only changes what the first could have set itself",
    "one-way": "but each must usually come with the other, and one often runs alone",
    "chained": "but the chain they are in branches, or is too long",
}
_CLOSE_CALLS = frozenset(
    {"chained", "no-contrast", "occasional", "one-way", "too-few", "unlinked", "usual"}
)
_MAX_NEAR_MISSES = 12


def edge_of(link: Link, verdict: str) -> Edge:
    # Where two tasks share an episode, one's writes come between their reads by chance.
    is_seldom = confidence(link.together, link.episodes) < SOMETIMES
    verdict = "rare" if verdict == "after-write" and is_seldom else verdict
    first = " given ".join(["the first", *map(str, narrowing_slots(link)[:1])])
    profile = link.profile
    counts = (
        f"Together in {link.together} of the {support(link).episodes} episodes with "
        f"{first} (the second is in {profile.usage[link.target].episodes} of all "
        f"{profile.episodes})"
    )
    return Edge(
        link.source.key,
        link.target.key,
        link.together,
        support(link).episodes,
        tuple(
            f"{flow.target} <- {flow.source}"
            for flow, agreed in link.flows.items()
            # In fewer episodes, a field's name might be some recorded value.
            if agreed >= MIN_EPISODES
        ),
        verdict,
        f"{counts}, {_REASONS[verdict]}.",
    )


def near_misses(verdicts: Mapping[Link, str]) -> Iterable[Link]:
    """Links that only the counts held back, strongest first, and one way round."""
    close = sorted(
        (
            link
            for link, verdict in verdicts.items()
            if verdict in _CLOSE_CALLS and _could_merge(link, verdict)
        ),
        key=lambda link: -(link.together**2) / link.episodes,
    )
    once: dict[frozenset[object], Link] = {}
    for link in close:
        once.setdefault(frozenset((link.source, link.target)), link)
    return list(once.values())[:_MAX_NEAR_MISSES]


def _could_merge(link: Link, verdict: str) -> bool:
    if link.source.effect != link.target.effect:
        return False
    if link.source.effect == "read" and (link.unbound or link.row_flow):
        return False
    either = max(link.episodes, link.profile.usage[link.target].episodes)
    if verdict == "too-few":
        return (
            bool(link.bindings) and link.count(lambda s: s.source_first) == either > 1
        )
    if verdict == "unlinked":
        # Writes with no tie have no known order, and a read about nothing in
        # particular is no part of one that is about something.
        pair = link.source, link.target
        is_general = all(op.effect == "read" and not needs(op) for op in pair)
        return is_general and link.together >= MOSTLY * either
    return link.together * 3 >= link.episodes

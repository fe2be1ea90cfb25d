"""Says, for every edge of the call graph, what was decided and why."""

from collections.abc import Iterable, Mapping

from toolc.workflows.inferred.listings import needs
from toolc.workflows.mined.findings import JudgedEdge
from toolc.workflows.mined.graph import (
    MIN_EPISODES,
    MOSTLY,
    SOMETIMES,
    Edge,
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
    "trail": "and one rule explains which row each went on with, so they are one tool",
    "refuted": "but their tool, when replayed, would have made other calls",
    "same-tool": "and both are steps of one tool, by way of another of its steps",
    "rejected": "but toolc.yaml rejects the merge",
    "poll": "but one is a background poll, which runs whatever the task",
    "destructive": "but one is destructive, and traces never merge such a step",
    "too-few": f"and a merge takes at least {MIN_EPISODES}",
    "unlinked": "but no value ties them together",
    "no-text": "but one gives nothing to read: it answers with a file, or with no body",
    "nested": "but a value goes deep into a body, where only a declaration can put it",
    "after-write": "but the read comes after a write, to check it",
    "picked": "but no one rule explains which rows the caller went on with",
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


def judged_edge(edge: Edge, verdict: str) -> JudgedEdge:
    # Where two tasks share an episode, one's writes come between their reads by chance.
    is_seldom = confidence(edge.together, edge.episodes) < SOMETIMES
    verdict = "rare" if verdict == "after-write" and is_seldom else verdict
    first = " given ".join(["the first", *map(str, narrowing_slots(edge)[:1])])
    profile = edge.profile
    counts = (
        f"Together in {edge.together} of the {support(edge).episodes} episodes with "
        f"{first} (the second is in {profile.usage[edge.target].episodes} of all "
        f"{profile.episodes})"
    )
    return JudgedEdge(
        edge.source.key,
        edge.target.key,
        edge.together,
        support(edge).episodes,
        tuple(
            f"{flow.target} <- {flow.source}"
            for flow, agreed in edge.flows.items()
            # In fewer episodes, a field's name might be some recorded value.
            if agreed >= MIN_EPISODES
        ),
        verdict,
        f"{counts}, {_REASONS[verdict]}.",
    )


def near_misses(verdicts: Mapping[Edge, str]) -> Iterable[Edge]:
    """Links that only the counts held back, strongest first, and one way round."""
    close = sorted(
        (
            edge
            for edge, verdict in verdicts.items()
            if verdict in _CLOSE_CALLS and _could_merge(edge, verdict)
        ),
        key=lambda edge: -(edge.together**2) / edge.episodes,
    )
    once: dict[frozenset[object], Edge] = {}
    for edge in close:
        once.setdefault(frozenset((edge.source, edge.target)), edge)
    return list(once.values())[:_MAX_NEAR_MISSES]


def _could_merge(edge: Edge, verdict: str) -> bool:
    if edge.source.effect != edge.target.effect:
        return False
    if edge.source.effect == "read" and (edge.unbound or edge.row_flow):
        return False
    either = max(edge.episodes, edge.profile.usage[edge.target].episodes)
    if verdict == "too-few":
        return (
            bool(edge.bindings) and edge.count(lambda s: s.source_first) == either > 1
        )
    if verdict == "unlinked":
        # Writes with no tie have no known order, and a read about nothing in
        # particular is no part of one that is about something.
        pair = edge.source, edge.target
        is_general = all(op.effect == "read" and not needs(op) for op in pair)
        return is_general and edge.together >= MOSTLY * either
    return edge.together * 3 >= edge.episodes

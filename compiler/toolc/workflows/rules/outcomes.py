"""Outcomes: a write that is accepted, and a read that is polled until the work ends."""

from collections import Counter
from typing import NamedTuple

from toolc.evidence.plan import Comparison, Condition, Constant, Row
from toolc.spec.model import Operation
from toolc.workflows.graph import MIN_EPISODES, USUALLY, CallGraph, Link, confidence
from toolc.workflows.profile.sightings import schema_at
from toolc.workflows.profile.states import (
    FAILED,
    PENDING,
    State,
    declared_states,
    word_of,
)


class Outcome(NamedTuple):
    link: Link
    until: Condition
    failed: Condition | None


def find_outcomes(graph: CallGraph) -> dict[Operation, Outcome]:
    """By write."""
    outcomes: dict[Operation, Outcome] = {}
    for link in graph.links:
        if (
            link.source not in outcomes
            and _is_followed(link)
            and (end := _ending(link))
        ):
            outcomes[link.source] = end
    return outcomes


def _is_followed(link: Link) -> bool:
    if (link.source.effect, link.target.effect) != ("write", "read"):
        return False
    if not link.bindings or link.unbound or link.row_flow:
        return False
    followed = link.count(lambda seen: seen.source_first and not seen.write_between)
    waited = link.count(lambda seen: seen.source_first and seen.polled)
    accepted = link.profile.usage[link.source].accepted
    return confidence(followed, link.episodes) >= USUALLY and (
        confidence(max(waited, accepted), link.episodes) >= USUALLY / 2
    )


def _ending(link: Link) -> Outcome | None:
    """By the plainest field whose values tell the last poll from those before it."""
    seen = link.profile.usage[link.target].states
    paths = {state.path for state in seen}.union(declared_states(link.target))
    for path in sorted(paths, key=lambda path: (len(path), path)):
        states = Counter({s: count for s, count in seen.items() if s.path == path})
        if found := _conditions(link.target, path, states):
            return Outcome(link, *found)
    return None


def _conditions(
    read: Operation, path: str, states: Counter[State]
) -> tuple[Condition, Condition | None] | None:
    early = {s.value for s in states if not s.last}
    passing = {
        value
        for value in early
        if states[State(path, value, False)] > states[State(path, value, True)] / 2
    }
    if passing == {False} and states[State(path, True, True)] >= MIN_EPISODES:
        return Comparison(Row(path), "==", Constant(True)), None
    values = [
        value for value in schema_at(read, path).enum or () if isinstance(value, str)
    ]
    if values:
        ended = [v for v in values if v not in passing and word_of(v) not in PENDING]
        if not ended or len(ended) == len(values):
            return None
        until = Comparison(Row(path), "in", Constant(tuple(ended)))
    else:
        words = {state.value for state in states if isinstance(state.value, str)}
        # A passing state that we have no word for would be taken for the end.
        if None in passing or not any(word_of(word) in PENDING for word in words):
            return None
        values = _spelled_like(words)
        pending = tuple(value for value in values if word_of(value) in PENDING)
        until = Comparison(Row(path), "not in", Constant(pending))
    failures = tuple(value for value in values if word_of(value) in FAILED)
    return until, Comparison(Row(path), "in", Constant(failures)) if failures else None


def _spelled_like(words: set[str]) -> list[str]:
    """Our own words for states, in the API's spelling."""
    ours = PENDING | FAILED
    if all(word.isupper() for word in words):
        ours = frozenset(word.upper() for word in ours)
    elif all(word[0].isupper() for word in words):
        ours = frozenset(word.title().replace("_", "") for word in ours)
    return sorted(words | ours)

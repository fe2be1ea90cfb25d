"""Outcomes: a write that is accepted, and a read that is polled until the work ends."""

from collections import Counter
from typing import NamedTuple

from toolc.facts.model import Operation
from toolc.workflows.mined.graph import (
    MIN_EPISODES,
    USUALLY,
    CallGraph,
    Edge,
    confidence,
)
from toolc.workflows.mined.profile.cooccurrences import schema_at
from toolc.workflows.mined.profile.states import (
    FAILED,
    PENDING,
    State,
    declared_states,
    meaning,
    word_of,
)
from toolc.workflows.model import Comparison, Condition, Constant, Row


class Outcome(NamedTuple):
    edge: Edge
    until: Condition
    failed: Condition | None


def find_outcomes(graph: CallGraph) -> dict[Operation, Outcome]:
    """By write."""
    outcomes: dict[Operation, Outcome] = {}
    for edge in graph.edges:
        if (
            edge.source not in outcomes
            and _is_followed(edge)
            and (end := _ending(edge))
        ):
            outcomes[edge.source] = end
    return outcomes


def _is_followed(edge: Edge) -> bool:
    if (edge.source.effect, edge.target.effect) != ("write", "read"):
        return False
    if not edge.bindings or edge.unbound or edge.row_flow:
        return False
    followed = edge.count(lambda it: it.source_first and not it.write_between)
    waited = edge.count(lambda it: it.source_first and it.polled)
    accepted = edge.profile.usage[edge.source].accepted
    return confidence(followed, edge.episodes) >= USUALLY and (
        confidence(max(waited, accepted), edge.episodes) >= USUALLY / 2
    )


def _ending(edge: Edge) -> Outcome | None:
    """By the plainest field whose values tell the last poll from those before it."""
    seen = edge.profile.states.get((edge.source, edge.target), Counter())
    paths = {state.path for state in seen}.union(declared_states(edge.target))
    for path in sorted(paths, key=lambda path: (len(path), path)):
        states = Counter({s: count for s, count in seen.items() if s.path == path})
        if found := _conditions(edge, path, states):
            return Outcome(edge, *found)
    return None


def _conditions(
    edge: Edge, path: str, states: Counter[State]
) -> tuple[Condition, Condition | None] | None:
    read = edge.target
    early, last, only = (
        Counter({s.value: n for s, n in states.items() if s.moment == moment})
        for moment in ("early", "last", "only")
    )
    passing = {v for v in early if early[v] > (last[v] + only[v]) / 2}
    if passing == {False} and last[True] + only[True] >= MIN_EPISODES:
        return Comparison(Row(path), "==", Constant(True)), _has_error(read, path)
    # What callers waited for is an end, whatever it is called: a server is `running`.
    awaited = {v for v in last if last[v] >= MIN_EPISODES and not early[v]}
    values = [v for v in schema_at(read, path).enum or () if isinstance(v, str)]
    if values:
        pending = passing | {v for v in values if meaning(v) == "pending"} - awaited
        # An unknown value must not pass for success. Nor must `ready`, where the thing
        # was there before and the write is seen to take it elsewhere.
        ends = (
            {"failed"} if awaited and not edge.reads_reply else {"failed", "succeeded"}
        )
        ended = [
            v for v in values if v not in pending and (meaning(v) in ends or last[v])
        ]
        if not (ended and pending):
            return None
        until = Comparison(Row(path), "in", Constant(tuple(ended)))
    else:
        words = {state.value for state in states if isinstance(state.value, str)}
        # A passing state that we have no word for would be taken for the end.
        if None in passing or not any(word_of(w) in PENDING for w in words - awaited):
            return None
        values = _spelled_like(words)
        waits = (v for v in values if word_of(v) in PENDING and v not in awaited)
        until = Comparison(Row(path), "not in", Constant(tuple(waits)))
    failures = tuple(value for value in values if meaning(value) == "failed")
    return until, Comparison(Row(path), "in", Constant(failures)) if failures else None


def _has_error(read: Operation, switch: str) -> Condition | None:
    """Beside a switch that says `done`, failure is an `error` that is filled in."""
    path = f"{switch.rpartition('.')[0]}.error".removeprefix(".")
    is_declared = schema_at(read, path).types == ("object",)
    return Comparison(Row(path), "!=", Constant(None)) if is_declared else None


def _spelled_like(words: set[str]) -> list[str]:
    """Our own words for states, in the API's spelling."""
    ours = PENDING | FAILED
    if all(word.isupper() for word in words):
        ours = frozenset(word.upper() for word in ours)
    elif all(word[0].isupper() for word in words):
        ours = frozenset(word.title().replace("_", "") for word in ours)
    return sorted(words | ours)

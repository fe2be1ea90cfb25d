"""The call graph: operations, linked by how they ran together and what flowed."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import sqrt
from typing import Any

import networkx as nx

from toolc.facts.model import Operation
from toolc.openapi.model import Slot
from toolc.openapi.schema import Schema
from toolc.workflows.mined.profile.compatibility import compatibility, role_of
from toolc.workflows.mined.profile.cooccurrences import Cooccurrence
from toolc.workflows.mined.profile.counts import Frequency, Pair, Profile
from toolc.workflows.mined.profile.flows import (
    ELEMENT,
    Flow,
    Source,
    Target,
    subject_slots,
)

MIN_EPISODES = 3
USUALLY = 0.5
"""The confidence at which one call counts as going with another."""
SOMETIMES = 0.2
"""The confidence at which a step is worth offering."""
MOSTLY = 0.8
"""The share of episodes that must agree on how it does."""

_Z = 1.28
_STRONGEST_EDGES = 20
_LABELS = ("name", "title", "label", "description")
"""Free text, which often repeats an identifier but need not."""

Cooccurrences = Sequence[tuple[Cooccurrence, Frequency]]


def confidence(hits: int, trials: int) -> float:
    """The Wilson lower bound of a share; 0 where there are too few hits to speak."""
    if hits < MIN_EPISODES:
        return 0
    trials = max(trials, hits)
    spread = _Z * sqrt(hits * (trials - hits) / trials + _Z**2 / 4)
    return (hits + _Z**2 / 2 - spread) / (trials + _Z**2)


def _count(
    cooccurrences: Cooccurrences, holds: Callable[[Cooccurrence], object]
) -> int:
    return sum(frequency.episodes for it, frequency in cooccurrences if holds(it))


def crosses_map(schema: Schema | None, source: Source) -> bool:
    """Whether the way to a field takes a key that, by the spec, is data."""
    for name in filter(None, f"{source.rows or ''}.{source.path}".split(".")):
        schema = schema and (schema.items or schema)
        values = schema and name not in schema.properties and schema.additional
        if values and values.types:
            return True
        schema = schema and schema.properties.get(name)
    return False


@dataclass(frozen=True, eq=False)
class Edge:
    """Everything known of running `target` with `source`."""

    source: Operation
    target: Operation
    profile: Profile
    cooccurrences: Cooccurrences

    @cached_property
    def flows(self) -> Mapping[Flow, int]:
        """For each target, the likeliest origin, and the episodes that agree on it."""
        counts: dict[Target, Counter[Flow]] = defaultdict(Counter)
        for it, frequency in self.cooccurrences:
            for flow in filter(self._is_credible, it.flows):
                counts[flow.target][flow] += frequency.episodes
        best = (self._likeliest(counts[t]) for t in sorted(counts, key=str))
        return {
            flow: counts[flow.target][flow]
            for flow in best
            if not (flow.target.separator and self._whole_is_better(flow, counts))
        }

    def _is_credible(self, flow: Flow) -> bool:
        """A value that never varies matches anything else that never does."""
        if crosses_map(self.source.success.schema, flow.source):
            return False
        varied = flow.target in self.profile.usage[self.target].varied
        return varied or bool(compatibility(self.source, self.target, flow))

    def _likeliest(self, counts: Counter[Flow]) -> Flow:
        enough = 0.9 * max(counts.values())
        return min(
            (flow for flow in counts if counts[flow] >= enough),
            key=lambda flow: (
                flow.source.slot is None,
                flow.source.rows is not None,
                flow.source.segment != 0,
                -compatibility(self.source, self.target, flow),
                -counts[flow],
                flow.source.path.rpartition(".")[2] in _LABELS,
                flow.source.path.count("."),
                str(flow.source),
            ),
        )

    @staticmethod
    def _whole_is_better(half: Flow, counts: Mapping[Target, Counter[Flow]]) -> bool:
        whole = counts.get(Target(half.target.slot), Counter())
        return max(whole.values(), default=0) >= counts[half.target][half]

    @cached_property
    def bindings(self) -> Mapping[Target, Source]:
        """The flows that hold often enough for code to rely on."""
        total = _count(self.cooccurrences, lambda _: True)
        bound = {}
        for (target, source), agreed in self.flows.items():
            given = self.given(target.slot)
            if self.target.inputs[target.slot].required:
                holds = agreed >= min(given / 2, max(MIN_EPISODES, given / 4))
            else:
                holds = agreed >= MOSTLY * given and given >= total / 4
            if holds and self._can_fill(target, source):
                bound[target] = source
        return bound

    def _can_fill(self, target: Target, source: Source) -> bool:
        """Deep in a body: a declared field, and a write's only from a field of a reply."""
        if target.inner in ("", ELEMENT):
            return True
        schema: Schema | None = self.target.inputs[target.slot].schema
        reads = self.target.effect == "read"
        inner = target.inner.removesuffix(ELEMENT) if reads else target.inner
        for name in inner.split(".")[1:]:
            schema = schema and schema.properties.get(name)
        is_field = source.slot is None and source.rows is None
        is_nested = target.inner.startswith(".") and schema is not None
        return is_nested and (reads or is_field)

    def given(self, slot: Slot) -> int:
        return _count(self.cooccurrences, lambda it: slot in it.target_slots)

    @cached_property
    def agreeing(self) -> Cooccurrences:
        """The cooccurrences in which the bindings held, those of seldom-set slots aside."""
        total = _count(self.cooccurrences, lambda _: True)
        flows = {Flow(*binding) for binding in self.bindings.items()}
        usual = {
            flow for flow in flows if self.given(flow.target.slot) * 3 >= total * 2
        }
        needed = usual or flows
        return [
            pair for pair in self.cooccurrences if needed and needed <= pair[0].flows
        ]

    def count(self, holds: Callable[[Cooccurrence], object]) -> int:
        """Of the episodes that agree with the bindings and are fresh evidence."""
        return _count(self.agreeing, lambda it: not it.carried and holds(it))

    def mostly(self, holds: Callable[[Cooccurrence], object]) -> bool:
        return self.count(holds) >= MOSTLY * self.together

    @cached_property
    def together(self) -> int:
        if not self.bindings:
            return self.profile.together[self.source, self.target]
        return self.count(lambda _: True)

    @cached_property
    def episodes(self) -> int:
        """Those in which the target could have been chosen to go with the source."""
        usage = self.profile.usage[self.source]
        pair = self.source, self.target
        idle = self.profile.carried[pair] + usage.watching - self.profile.watching[pair]
        return max(usage.episodes + usage.as_step - idle, self.together)

    @cached_property
    def defaults(self) -> Mapping[tuple[str, Slot], Any]:
        """Enum values that every episode chose, by operation key and slot."""
        choices = [frequency.choices for _, frequency in self.agreeing]
        if not choices or _count(self.agreeing, lambda _: True) < MIN_EPISODES:
            return {}
        common = sorted(frozenset.intersection(*choices), key=str)
        return {(key, slot): value for key, slot, value in common}

    @cached_property
    def unbound(self) -> tuple[Slot, ...]:
        """The target's required slots that nothing fills."""
        bound = {target.slot for target in self.bindings}
        return tuple(
            slot
            for slot, parameter in self.target.inputs.items()
            if parameter.required
            and parameter.schema.default is None
            and slot in subject_slots(self.target)
            and slot not in bound
            and (self.target.key, slot) not in self.defaults
        )

    @cached_property
    def roles(self) -> Mapping[str, Flow]:
        """Those of the reply for which the target usually ran, once for each."""
        counts: Counter[Flow] = Counter()
        for it, frequency in self.agreeing:
            counts.update(dict.fromkeys(it.roles, frequency.episodes))
        return {
            role_of(flow.source): flow
            for flow in sorted(filter(self._is_credible, counts), key=str)
            if flow.target in self.bindings and counts[flow] >= MOSTLY * self.together
        }

    @property
    def varies(self) -> set[Target]:
        """The bound targets that were seen with more than one value."""
        return self.profile.usage[self.target].varied.intersection(self.bindings)

    @property
    def reads_reply(self) -> bool:
        return any(source.slot is None for source in self.bindings.values())

    @property
    def row_flow(self) -> Flow | None:
        flows = (Flow(*binding) for binding in self.bindings.items())
        return next((flow for flow in flows if flow.source.rows is not None), None)


class CallGraph:
    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        cooccurrences: dict[Pair, list[tuple[Cooccurrence, Frequency]]] = defaultdict(
            list
        )
        for (source, target, it), frequency in profile.cooccurrences.items():
            cooccurrences[source, target].append((it, frequency))
        self._cooccurrences = cooccurrences
        self.operations = sorted(profile.usage, key=lambda operation: operation.key)
        self._graph: nx.DiGraph[Operation] = nx.DiGraph()
        self._graph.add_nodes_from(self.operations)
        self._graph.add_edges_from(self._strongest_pairs())

    def _strongest_pairs(self) -> Iterator[Pair]:
        """With hundreds of operations, nearly every pair meets by chance some time."""
        profile = self.profile
        met: dict[Operation, list[Operation]] = defaultdict(list)
        for source, target in profile.together.keys() | profile.carried.keys():
            met[source].append(target)
        for source in self.operations:
            weight = {
                target: profile.together[source, target]
                + profile.carried[source, target]
                for target in met[source]
            }
            ranked = sorted(weight, key=lambda target: (-weight[target], target.key))
            for rank, target in enumerate(ranked):
                is_much_of_target = weight[target] * 4 >= profile.usage[target].episodes
                if rank < _STRONGEST_EDGES or is_much_of_target:
                    yield source, target

    def edge(self, source: Operation, target: Operation) -> Edge:
        """Of any two operations, even ones that never met."""
        data = self._graph.get_edge_data(source, target, {})
        if "edge" not in data:
            cooccurrences = self._cooccurrences.get((source, target), ())
            data["edge"] = Edge(source, target, self.profile, cooccurrences)
        edge: Edge = data["edge"]
        return edge

    def edges_from(self, source: Operation) -> list[Edge]:
        """Strongest first."""
        return [self.edge(source, target) for target in self._graph.successors(source)]

    def edges_to(self, target: Operation) -> list[Edge]:
        return [
            self.edge(source, target) for source in self._graph.predecessors(target)
        ]

    @property
    def edges(self) -> list[Edge]:
        return [self.edge(*pair) for pair in self._graph.edges]

"""The counts that every rule works from. Each is a number of episodes."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import permutations

from toolc.facts.model import Operation
from toolc.facts.resources import parameter_noun
from toolc.openapi.model import Slot
from toolc.traces.calls import Episode
from toolc.traces.structure import Structure
from toolc.words import singular, split
from toolc.workflows.mined.profile.background import tenancies
from toolc.workflows.mined.profile.cooccurrences import Cooccurrence, cooccurrence_of
from toolc.workflows.mined.profile.flows import Target
from toolc.workflows.mined.profile.states import State, states
from toolc.workflows.mined.profile.uses import (
    Choices,
    Use,
    follows,
    leads_to_write,
    uses_of,
    watches,
)

Pair = tuple[Operation, Operation]

_SAMPLED_BODIES = 100
_ROOM = 100_000
_CHANCE = 0.1
"""A pair in less than this share of either's episodes is too rare for any rule."""


@dataclass(slots=True)
class Frequency:
    """The episodes in which two operations met in one and the same way."""

    episodes: int
    choices: Choices
    """Those that all of the episodes made."""


@dataclass
class Usage:
    """How one operation was used."""

    episodes: int = 0
    """By an agent's own choice, and not as a step inside one of toolc's tools."""
    as_step: int = 0
    as_anchor: int = 0
    repeated: int = 0
    watching: int = 0
    """Only repeated to follow a write, which says nothing of its other uses."""
    before_write: int = 0
    """Only a look at a thing that was then written to."""
    alone: int = 0
    accepted: int = 0
    """Answered with 202."""
    slots: Counter[Slot] = field(default_factory=Counter)
    varied: set[Target] = field(default_factory=set)
    body: Structure = field(default_factory=Structure)
    """Of its replies, once `choose_body` has said whose are this API's."""
    _bodies: dict[str, Structure] = field(default_factory=dict)
    _first_values: dict[Target, str] = field(default_factory=dict)

    def add(self, uses: Sequence[Use], known: Collection[str], watching: bool) -> None:
        for use in uses:
            self._add_values(use, known)
        chosen = [use for use in uses if use.call.role != "step"]
        self.episodes += bool(chosen)
        self.as_step += not chosen
        self.as_anchor += any(use.call.role == "anchor" for use in chosen)
        self.repeated += not watching and any(len(use.calls) > 1 for use in chosen)
        self.watching += watching
        self.accepted += any(use.call.status == 202 for use in chosen)
        self.slots.update({slot for use in chosen for slot in use.call.arguments})

    def _add_values(self, use: Use, known: Collection[str]) -> None:
        for target, text in use.targets:
            if self._first_values.setdefault(target, text) != text:
                self.varied.add(target)
        if use.call.data is not None:
            if use.call.host not in self._bodies:
                words = split(f"{use.operation.path} {use.operation.operation_id}")
                self._bodies[use.call.host] = Structure(frozenset(map(singular, words)))
            body = self._bodies[use.call.host]
            if body.seen < _SAMPLED_BODIES:
                body.add(use.call.data, use.operation.success.schema, known)

    def choose_body(self, hosts: Sequence[str]) -> None:
        own = (self._bodies[host] for host in hosts if host in self._bodies)
        self.body = next(own, self.body)


@dataclass
class Profile:
    episodes: int = 0
    usage: defaultdict[Operation, Usage] = field(
        default_factory=lambda: defaultdict(Usage)
    )
    together: Counter[Pair] = field(default_factory=Counter)
    """The second was the agent's own choice."""
    carried: Counter[Pair] = field(default_factory=Counter)
    """The second ran only inside a tool, which says nothing for or against the pair."""
    watching: Counter[Pair] = field(default_factory=Counter)
    """Of `together`, those in which the first only followed a write."""
    before_write: Counter[Pair] = field(default_factory=Counter)
    """And those in which it only led to one."""
    states: defaultdict[Pair, Counter[State]] = field(
        default_factory=lambda: defaultdict(Counter)
    )
    """What a read reported of the work of the write before it."""
    cooccurrences: dict[tuple[Operation, Operation, Cooccurrence], Frequency] = field(
        default_factory=dict
    )
    _interned: dict[Cooccurrence, Cooccurrence] = field(default_factory=dict)
    _survivors: int = 0
    _tenancies: set[str] = field(default_factory=set)

    def is_tenancy(self, operation: Operation, slot: Slot) -> bool:
        """Whether it only says whose data the client works on."""
        return parameter_noun(operation, slot) in self._tenancies

    def add(self, episode: Episode) -> None:
        uses = uses_of(episode)
        self.episodes += bool(uses)
        by_operation: dict[Operation, list[Use]] = defaultdict(list)
        for use in uses:
            by_operation[use.operation].append(use)
        known = {text for use in uses for _, text in use.targets}
        for operation, its_uses in by_operation.items():
            self._tenancies |= tenancies(operation)
            watching = all(
                use.call.role != "step" and watches(use, uses) for use in its_uses
            )
            self.usage[operation].add(its_uses, known, watching)
            self.usage[operation].alone += len(by_operation) == 1
            self.watching.update((operation, to) for to in by_operation if watching)
            if not watching and all(
                leads_to_write(use, uses) or watches(use, uses) for use in its_uses
            ):
                self.usage[operation].before_write += 1
                self.before_write.update((operation, to) for to in by_operation)
        self._add_states(uses)
        self._add_pairs(by_operation, uses)
        if len(self.cooccurrences) > max(_ROOM, 2 * self._survivors):
            self._forget_chance_meetings()

    def _add_states(self, uses: Sequence[Use]) -> None:
        """A server is starting after one write and stopping after another."""
        found: dict[Pair, set[State]] = defaultdict(set)
        write = None
        for use in uses:
            if use.writes:
                write = use
            elif write and use.call.role != "step" and follows(use, write):
                found[write.operation, use.operation].update(states(use))
        for pair, seen in found.items():
            self.states[pair].update(seen)

    def _forget_chance_meetings(self) -> None:
        """Keeps memory flat where hundreds of operations meet in every combination."""

        def matters(source: Operation, target: Operation) -> bool:
            met = self.together[source, target] + self.carried[source, target]
            rarer = min(self.usage[source].episodes, self.usage[target].episodes)
            return met >= _CHANCE * rarer

        self.cooccurrences = {
            k: it for k, it in self.cooccurrences.items() if matters(*k[:2])
        }
        self._interned = {
            cooccurrence: cooccurrence for _, _, cooccurrence in self.cooccurrences
        }
        self._survivors = len(self.cooccurrences)

    def _add_pairs(
        self, by_operation: Mapping[Operation, Sequence[Use]], uses: Sequence[Use]
    ) -> None:
        chosen = {
            operation: [use for use in its_uses if use.call.role != "step"]
            for operation, its_uses in by_operation.items()
        }
        for source, target in permutations(by_operation, 2):
            (self.together if chosen[target] else self.carried)[source, target] += 1
            targets = chosen[target] or by_operation[target]
            if found := cooccurrence_of(by_operation[source], targets, uses):
                cooccurrence, choices = found
                # Equal cooccurrences recur among many pairs, and are kept once.
                key = (
                    source,
                    target,
                    self._interned.setdefault(cooccurrence, cooccurrence),
                )
                frequency = self.cooccurrences.setdefault(key, Frequency(0, choices))
                frequency.episodes += 1
                if frequency.choices != choices:
                    frequency.choices &= choices

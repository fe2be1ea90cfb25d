"""Which trails become tools, and which are only offered, for want of evidence."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property

import yaml

from toolc.config.load import Settings
from toolc.config.model import Config, InputConfig, StepConfig, WorkflowConfig
from toolc.diagnostics import InputError
from toolc.facts.model import Api, Operation
from toolc.facts.rows import entity_schema
from toolc.frozen import replace
from toolc.openapi.model import Slot
from toolc.runtime.values import at, to_text
from toolc.words import counted
from toolc.workflows.combine import combine_lookups
from toolc.workflows.declared.expressions import Mistake
from toolc.workflows.declared.read import declared_workflows
from toolc.workflows.declared.references import schema_at
from toolc.workflows.inferred.lookups import infer_lookups
from toolc.workflows.mined.equals import are_equal, equal_groups, thing
from toolc.workflows.mined.findings import Candidate
from toolc.workflows.mined.graph import MIN_EPISODES, CallGraph
from toolc.workflows.mined.rules.reads import says_nothing
from toolc.workflows.mined.sample import Sample
from toolc.workflows.mined.trails.declaration import Declaration, declare
from toolc.workflows.mined.trails.growth import (
    Stop,
    Trail,
    episodes_of,
    grow,
    with_reads_beside,
)
from toolc.workflows.mined.trails.picks import name_place
from toolc.workflows.model import Field, Lookup, Support, Workflow
from toolc.workflows.walk import walk

_MOST_CANDIDATES = 5
_HANDFUL = 10
"""Among more episodes than this, what happened once is no candidate."""


class Trails:
    def __init__(
        self,
        api: Api,
        graph: CallGraph,
        sample: Sample,
        config: Config,
        lookups: Sequence[Lookup],
    ) -> None:
        self._api, self._graph, self._sample, self._config = api, graph, sample, config
        self._mined_lookups = lookups

    def find(
        self, polls: Collection[Operation], others: Sequence[Workflow]
    ) -> tuple[list[Workflow], list[Candidate]]:
        """`others` are the tools that other rules made."""
        reads = (op for op in self._graph.operations if op.effect == "read")
        sure, thin = [], []
        for group in equal_groups(op for op in reads if op not in polls):
            if any(map(self._takes_rows, group)):
                grown = grow(group, self._sample.of(group))
                grown = [it for it in grown if self._is_worth(it)]
                longest = [it for it in grown if _is_sure(it)][-1:]
                sure += longest
                thin += [it for it in grown[-1:] if it not in longest]
        found, kept = list[Workflow](), list[Trail]()
        for trail, declaration, workflow in self._distinct(sure, kept):
            if any(operations_of(workflow) <= operations_of(it) for it in others):
                continue
            anchors = {it.anchor for it in (*others, *found)}
            while any(it.stem == declaration.name for it in found):
                start = declaration.names[trail.stops[0]]
                declaration = declaration._replace(
                    name=f"{declaration.name}_by_{start}"
                )
            # An item's own context keeps that item as its anchor.
            stops = sorted(trail.stops, key=lambda it: not _is_item(it))[::-1]
            keys = [it.operation.key for it in stops if it.operation.key not in anchors]
            found += [_found(trail, declaration, workflow, key) for key in keys[:1]]
        thin = [trail for trail in thin if self._is_offered(trail, kept)]
        offered = [
            _candidate(trail, declaration)
            for trail, declaration, workflow in self._distinct(thin, kept)
            if not self._is_declared(trail)
            and (trail.episodes >= MIN_EPISODES or _is_in_spec(workflow, self._api))
        ]
        return found, offered[:_MOST_CANDIDATES]

    def _is_offered(self, trail: Trail, made: Sequence[Trail]) -> bool:
        if trail.episodes >= MIN_EPISODES:
            return True
        # Some rule always fits one choice.
        rules = (stop.rule for stop in trail.stops if stop.rule)
        is_made_up = any(
            it.basis == "seen" and (it.state or it.pick.by) for it in rules
        )
        if trail.episodes == 1 and (
            is_made_up or self._graph.profile.episodes > _HANDFUL
        ):
            return False
        # A rare look aside from a tool's own rows is no tool of its own.
        before = thing(trail.stops[-2].operation)
        return all(
            thing(stop.operation) != before for it in made for stop in it.stops[:-1]
        )

    def _is_lookup(self, trail: Trail) -> bool:
        """Whether it opens by finding a name that the next step's argument takes anyway."""
        first, second = trail.stops[:2]
        if not (first.rule and first.rule.basis == "name" and first.fills):
            return False
        lookup = self._lookups.get((second.operation.key, first.fills.slot))
        if lookup is None or first.fills.inner.startswith("."):
            return False
        return (
            all(
                to_text(visit.given[place]).casefold()
                in to_text(
                    [at(visit.row, it) for it in lookup.listing.name_fields]
                ).casefold()
                for _, visit in trail.visits(first)
                if (place := name_place(visit))
            )
            or lookup.origin == "traces"
        )

    @cached_property
    def _lookups(self) -> Mapping[tuple[str, Slot], Lookup]:
        return combine_lookups(self._mined_lookups, infer_lookups(self._api))

    def _is_declared(self, trail: Trail) -> bool:
        wanted = {stop.operation for stop in trail.stops}
        return any(
            wanted <= {self._api.find(step.call) for step in it.steps.values()}
            for it in self._config.workflows.values()
        )

    def _takes_rows(self, op: Operation) -> bool:
        return not says_nothing(op) and any(
            flow.source.slot is None
            for edge in self._graph.edges_to(op)
            if edge.source.effect == "read"
            for it, _ in edge.cooccurrences
            for flow in it.flows
        )

    def _is_worth(self, trail: Trail) -> bool:
        """Contexts and lookups do the rest of what a trail could, given the evidence."""
        first = trail.stops[0]
        rules = [stop.rule for stop in trail.stops if stop.rule]
        if self._is_lookup(trail):
            return False
        if not rules:
            return 1 < trail.episodes < MIN_EPISODES
        # Test suites read the first row of a list, whichever it is.
        is_same = thing(first.operation) == thing(trail.stops[-1].operation)
        return any(
            it.basis == "asked" or it.state or it.pick.by or not is_same for it in rules
        )

    def _distinct(
        self, trails: Sequence[Trail], kept: list[Trail]
    ) -> Iterator[tuple[Trail, Declaration, Workflow]]:
        """The fullest first, without those that one in `kept` does the job of."""
        whole = map(with_reads_beside, trails)
        for trail in sorted(whole, key=_strength):
            if not any(_covers(other, trail) for other in kept):
                declaration = declare(trail)
                if workflow := self._read(declaration):
                    kept.append(trail)
                    yield trail, declaration, workflow

    def _read(self, declaration: Declaration) -> Workflow | None:
        said = declaration.config
        workflow = WorkflowConfig(
            {name: StepConfig(**step) for name, step in said["steps"].items()},
            said["description"],
            said["anchor"],
            {name: InputConfig(**it) for name, it in said.get("inputs", {}).items()},
        )
        config = Config(
            inject=self._config.inject, workflows={declaration.name: workflow}
        )
        try:
            return declared_workflows(self._api, config, Settings().place)[0]
        except InputError:
            return None  # The traces use a field that the spec no longer has.


def operations_of(workflow: Workflow) -> set[str]:
    return {step.operation for step in workflow.steps}


def _is_item(stop: Stop) -> bool:
    return stop.operation.rows is None and stop.operation.path.rstrip("/").endswith("}")


def _is_sure(trail: Trail) -> bool:
    picks = [(stop, stop.rule) for stop in trail.stops if stop.rule]
    return trail.episodes >= MIN_EPISODES and all(
        rule.is_sure and _varies(trail, stop) for stop, rule in picks
    )


def _varies(trail: Trail, stop: Stop) -> bool:
    """The same row of the same list, again and again, is one piece of evidence."""
    visits = [walk.visits[stop] for walk in trail.walks if stop in walk.visits]
    return len({(to_text(at(it.row, stop.key)), repr(it.given)) for it in visits}) > 1


def _is_in_spec(workflow: Workflow, api: Api) -> bool:
    """In so few episodes, the name of a field might be some recorded value."""
    calls = {it.name: api.operations[it.operation] for it in workflow.steps}
    fields = [it for it in walk(workflow.steps) if isinstance(it, Field)]
    fields += (Field(it.name, it.pick.by) for it in workflow.steps if it.pick)
    return all(_names_field(calls[it.step], it.path) for it in fields)


def _names_field(op: Operation, path: str) -> bool:
    """A path starts at a picked row, or else at the reply, with its envelope."""
    for schema in (entity_schema(op), op.success.schema):
        with suppress(Mistake):
            if schema_at(schema, path):
                return True
    return False


def _strength(trail: Trail) -> tuple[int, int, bool, str]:
    end = trail.stops[-1].operation
    picks = sum(bool(it.rule and it.rule.basis != "name") for it in trail.stops)
    return -picks, -trail.episodes, thing(end) != "log", end.key


def _covers(trail: Trail, other: Trail) -> bool:
    """Whether the other's episodes mostly went on to this one's end, by way of its rows."""
    things = {thing(stop.operation) for stop in (*trail.stops, *trail.beside)}
    end = trail.stops[-1].operation
    apart = (
        walk
        for walk in other.walks
        if not any(are_equal(use.operation, end) for use in walk.episode)
    )
    is_within = all(thing(stop.operation) in things for stop in other.stops[1:])
    return is_within and episodes_of(apart) < max(MIN_EPISODES, other.episodes / 2)


def _found(
    trail: Trail, said: Declaration, workflow: Workflow, anchor: str
) -> Workflow:
    def support(stop: Stop) -> Support:
        if stop.rule:
            return Support(stop.rule.hits, stop.rule.trials)
        walks = (walk for walk in trail.walks if stop in walk.visits)
        return Support(episodes_of(walks), trail.episodes)

    steps = tuple(
        replace(step, support=support(stop))
        for stop, step in zip(said.names, workflow.steps, strict=True)
    )
    mined = replace(workflow, origin="traces", anchor=anchor, steps=steps, place=None)
    return replace(mined, name="", stem=said.name)


def _candidate(trail: Trail, said: Declaration) -> Candidate:
    why = f"Seen in {counted(trail.episodes, 'episode')}"
    unsure = [it for it in trail.stops if it.rule and not it.rule.is_sure]
    if trail.episodes < MIN_EPISODES:
        why += f", and a merge takes at least {MIN_EPISODES}."
    elif unsure and (rule := unsure[0].rule):
        why += (
            f". The pick of the {thing(unsure[0].operation).replace('_', ' ')} fits {rule.hits} of"
            f" {rule.trials} choices, which may be chance."
        )
    else:
        why += ", but always with the same row of the same list."
    document = {"workflows": {said.name: said.config}}
    text = yaml.safe_dump(document, sort_keys=False, allow_unicode=True, width=100)
    return Candidate(said.name, why, text)

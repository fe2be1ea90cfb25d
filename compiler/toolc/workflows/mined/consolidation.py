"""Applies the rules to the call graph, and then a person's decisions to the result."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import permutations

from toolc.facts.model import Api, Operation
from toolc.frozen import replace
from toolc.workflows.mined.decisions import Decisions
from toolc.workflows.mined.graph import CallGraph, Edge
from toolc.workflows.mined.rules.contexts import find_contexts
from toolc.workflows.mined.rules.lookups import (
    MinedLookup,
    episodes_served,
    find_lookups,
    only_finds_ids,
)
from toolc.workflows.mined.rules.outcomes import Outcome, find_outcomes
from toolc.workflows.mined.rules.polls import find_polls
from toolc.workflows.mined.rules.proposals import Member, Proposal
from toolc.workflows.mined.rules.reads import judge_read
from toolc.workflows.mined.rules.writes import find_chains, judge_write
from toolc.workflows.mined.sample import Sample


@dataclass(frozen=True)
class Consolidation:
    graph: CallGraph
    polls: frozenset[Operation]
    outcomes: Mapping[Operation, Outcome]
    lookups: Sequence[MinedLookup]
    proposals: Sequence[Proposal] = ()
    verdicts: Mapping[Edge, str] = field(default_factory=dict)

    @staticmethod
    def of(api: Api, graph: CallGraph, sample: Sample) -> Consolidation:
        found = Consolidation(
            graph,
            find_polls(graph),
            find_outcomes(graph),
            list(find_lookups(api, graph, sample)),
        )
        verdicts = {edge: found._judge(edge) for edge in graph.edges}
        proposals = find_contexts(graph, verdicts) + find_chains(graph, verdicts)
        anchors = {proposal.anchor for proposal in proposals}
        proposals += [
            Proposal(write, write) for write in found.outcomes if write not in anchors
        ]
        return replace(found, proposals=proposals, verdicts=verdicts)

    @cached_property
    def _served(self) -> Counter[Operation]:
        return episodes_served(self.lookups)

    def _judge(self, edge: Edge) -> str:
        if edge.source in self.polls or edge.target in self.polls:
            return "poll"
        if edge.source.effect == edge.target.effect == "read":
            verdict = judge_read(self.graph, edge)
            # Unlinked reads that always meet would be offered as a near miss.
            is_step = verdict in ("usual", "occasional", "unlinked")
            return (
                "finds-ids"
                if is_step and only_finds_ids(edge, self.lookups, self._served)
                else verdict
            )
        outcome = self.outcomes.get(edge.source)
        waited_on = [outcome.edge.target] if outcome else []
        listings = [
            origin.edge.source
            for found in self.lookups
            for origin in found.sources
            if origin.edge.target is edge.target
        ]
        return judge_write(self.graph, edge, [*self.polls, *waited_on, *listings])

    def decided(self, decisions: Decisions) -> Consolidation:
        outcomes = {
            w: it for w, it in self.outcomes.items() if not decisions.rejects(it.edge)
        }
        proposals = [
            proposal
            for proposal in decisions.apply(self.graph, self.proposals)
            if len(proposal.steps) > 1 or proposal.anchor in outcomes
        ]
        kept = replace(
            self,
            proposals=sorted(proposals, key=lambda proposal: proposal.anchor.key),
            outcomes=outcomes,
            lookups=[
                it for it in self.lookups if not decisions.rejects(it.sources[0].edge)
            ],
        )
        rejected = {
            edge: "rejected" for edge in self.verdicts if decisions.rejects(edge)
        }
        return replace(
            kept, verdicts={**self.verdicts, **dict(kept._merges()), **rejected}
        )

    def with_only(self, anchors: Collection[str]) -> Consolidation:
        """Less the proposals that failed their replay."""
        lost = [it for it in self.proposals if it.anchor.key not in anchors]
        edges = {member.edge: "refuted" for it in lost for member in it.members}
        kept = replace(self, proposals=[it for it in self.proposals if it not in lost])
        return replace(
            kept, verdicts={**self.verdicts, **edges, **dict(kept._merges())}
        )

    def _merges(self) -> Iterator[tuple[Edge, str]]:
        """Later verdicts on an edge are the more telling ones."""
        for proposal in self.proposals:
            for pair in permutations(proposal.steps, 2):
                if (edge := self.graph.edge(*pair)) in self.verdicts:
                    yield edge, "same-tool"
        for found in self.lookups:
            yield from ((origin.edge, "lookup") for origin in found.sources)
        for proposal in self.proposals:
            yield from (
                (m.edge, _rule(proposal, m))
                for m in proposal.members
                if m.operation in proposal.steps
            )
        yield from ((outcome.edge, "outcome") for outcome in self.outcomes.values())

    def pairs(self) -> Iterator[tuple[Operation, Operation]]:
        """All that is merged, in each way that config might name it."""
        yield from ((edge.source, edge.target) for edge, _ in self._merges())
        yield from (
            (proposal.anchor, step)
            for proposal in self.proposals
            for step in proposal.steps
        )

    def uses(self, proposal: Proposal) -> int:
        """The episodes that did, or would have, called this tool."""
        usage = self.graph.profile.usage[proposal.anchor]
        return (
            max(proposal.uses, usage.as_anchor) if proposal.members else usage.episodes
        )

    def usage_left(self) -> Counter[Operation]:
        usage = self.graph.profile.usage
        absorbed: Counter[Operation] = Counter()
        for proposal in self.proposals:
            for step in proposal.steps:
                member = proposal.member(step)
                absorbed[step] += (
                    member.edge.together if member else self.uses(proposal)
                )
        for outcome in self.outcomes.values():
            absorbed[outcome.edge.target] += outcome.edge.together
        absorbed.update(self._served)
        return +Counter(
            {
                op: usage[op].episodes - max(absorbed[op], usage[op].as_anchor)
                for op in self.graph.operations
                if op not in self.polls
            }
        )


def _rule(proposal: Proposal, member: Member) -> str:
    if proposal.anchor.effect != "read":
        return "write-chain"
    if member.edge.row_flow:
        return "for-each"
    return "optional" if member.optional else "context"

"""Applies the rules to the call graph, and then a person's decisions to the result."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import permutations

from toolc.facts.model import Api, Operation
from toolc.workflows.mined.decisions import Decisions
from toolc.workflows.mined.graph import CallGraph, Link
from toolc.workflows.mined.rules.contexts import find_contexts
from toolc.workflows.mined.rules.lookups import (
    Found,
    episodes_served,
    find_lookups,
    only_finds_ids,
)
from toolc.workflows.mined.rules.outcomes import Outcome, find_outcomes
from toolc.workflows.mined.rules.plans import Member, Plan
from toolc.workflows.mined.rules.polls import find_polls
from toolc.workflows.mined.rules.reads import judge_read
from toolc.workflows.mined.rules.writes import find_chains, judge_write


@dataclass(frozen=True)
class Consolidation:
    graph: CallGraph
    polls: frozenset[Operation]
    outcomes: Mapping[Operation, Outcome]
    lookups: Sequence[Found]
    plans: Sequence[Plan] = ()
    verdicts: Mapping[Link, str] = field(default_factory=dict)

    @staticmethod
    def of(api: Api, graph: CallGraph) -> Consolidation:
        found = Consolidation(
            graph,
            find_polls(graph),
            find_outcomes(graph),
            list(find_lookups(api, graph)),
        )
        verdicts = {link: found._judge(link) for link in graph.links}
        plans = find_contexts(graph, verdicts) + find_chains(graph, verdicts)
        anchors = {plan.anchor for plan in plans}
        plans += [
            Plan(write, write) for write in found.outcomes if write not in anchors
        ]
        return replace(found, plans=plans, verdicts=verdicts)

    @cached_property
    def _served(self) -> Counter[Operation]:
        return episodes_served(self.lookups)

    def _judge(self, link: Link) -> str:
        if link.source in self.polls or link.target in self.polls:
            return "poll"
        if link.source.effect == link.target.effect == "read":
            verdict = judge_read(self.graph, link)
            # Unlinked reads that always meet would be offered as a near miss.
            is_step = verdict in ("usual", "occasional", "unlinked")
            return (
                "finds-ids"
                if is_step and only_finds_ids(link, self.lookups, self._served)
                else verdict
            )
        outcome = self.outcomes.get(link.source)
        waited_on = [outcome.link.target] if outcome else []
        listings = [
            way.link.source
            for found in self.lookups
            for way in found.ways
            if way.link.target is link.target
        ]
        return judge_write(self.graph, link, [*self.polls, *waited_on, *listings])

    def decided(self, decisions: Decisions) -> Consolidation:
        outcomes = {
            w: it for w, it in self.outcomes.items() if not decisions.rejects(it.link)
        }
        plans = [
            plan
            for plan in decisions.apply(self.graph, self.plans)
            if len(plan.steps) > 1 or plan.anchor in outcomes
        ]
        kept = replace(
            self,
            plans=sorted(plans, key=lambda plan: plan.anchor.key),
            outcomes=outcomes,
            lookups=[
                it for it in self.lookups if not decisions.rejects(it.ways[0].link)
            ],
        )
        rejected = {
            link: "rejected" for link in self.verdicts if decisions.rejects(link)
        }
        return replace(
            kept, verdicts={**self.verdicts, **dict(kept._merges()), **rejected}
        )

    def _merges(self) -> Iterator[tuple[Link, str]]:
        """Later verdicts on a link are the more telling ones."""
        for plan in self.plans:
            for pair in permutations(plan.steps, 2):
                if (link := self.graph.link(*pair)) in self.verdicts:
                    yield link, "same-tool"
        for found in self.lookups:
            yield from ((way.link, "lookup") for way in found.ways)
        for plan in self.plans:
            yield from (
                (m.link, _rule(plan, m))
                for m in plan.members
                if m.operation in plan.steps
            )
        yield from ((outcome.link, "outcome") for outcome in self.outcomes.values())

    def pairs(self) -> Iterator[tuple[Operation, Operation]]:
        """All that is merged, in each way that config might name it."""
        yield from ((link.source, link.target) for link, _ in self._merges())
        yield from ((plan.anchor, step) for plan in self.plans for step in plan.steps)

    def uses(self, plan: Plan) -> int:
        """The episodes that did, or would have, called this tool."""
        usage = self.graph.profile.usage[plan.anchor]
        return max(plan.uses, usage.as_anchor) if plan.members else usage.episodes

    def usage_left(self) -> Counter[Operation]:
        usage = self.graph.profile.usage
        absorbed: Counter[Operation] = Counter()
        for plan in self.plans:
            for step in plan.steps:
                member = plan.member(step)
                absorbed[step] += member.link.together if member else self.uses(plan)
        for outcome in self.outcomes.values():
            absorbed[outcome.link.target] += outcome.link.together
        absorbed.update(self._served)
        return +Counter(
            {
                op: usage[op].episodes - max(absorbed[op], usage[op].as_anchor)
                for op in self.graph.operations
                if op not in self.polls
            }
        )


def _rule(plan: Plan, member: Member) -> str:
    if plan.anchor.effect != "read":
        return "write-chain"
    if member.link.row_flow:
        return "for-each"
    return "optional" if member.optional else "context"

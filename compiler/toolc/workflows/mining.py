"""Traces in, findings out: count, build the call graph, apply the rules."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from pathlib import Path

from toolc.config.load import Settings
from toolc.config.model import Config
from toolc.evidence.calls import Tally
from toolc.evidence.plan import Lookup
from toolc.evidence.traces import Progress, read_episodes
from toolc.spec.model import Api, Operation, Slot
from toolc.spec.schema import Schema
from toolc.workflows.contexts import infer_contexts
from toolc.workflows.decisions import Decisions, Locate
from toolc.workflows.edges import edge_of, near_misses
from toolc.workflows.findings import Mined
from toolc.workflows.graph import CallGraph, Link
from toolc.workflows.profile.counts import Profile
from toolc.workflows.rules.contexts import find_contexts
from toolc.workflows.rules.lookups import (
    Found,
    find_lookups,
    lookups_of,
    only_finds_ids,
)
from toolc.workflows.rules.outcomes import Outcome, find_outcomes
from toolc.workflows.rules.plans import Plan
from toolc.workflows.rules.polls import find_polls
from toolc.workflows.rules.reads import judge_read
from toolc.workflows.rules.writes import find_chains, judge_write
from toolc.workflows.steps import workflow_of


def mine(
    api: Api,
    paths: Iterable[Path],
    config: Config,
    progress: Progress = lambda _: None,
    place: Locate = Settings().place,
) -> Mined:
    """`place` finds an entry of the config, for warnings about it."""
    tally, profile = Tally(), Profile()
    for episode in read_episodes(paths, api, config.traces, tally, progress):
        profile.add(episode)
    graph = CallGraph(profile)
    decisions = Decisions(api, config.mined, place)

    polls = find_polls(graph)
    waits = find_outcomes(graph)
    found = list(find_lookups(api, graph))
    verdicts = _judge(graph, polls, waits, found)
    proposed = find_contexts(graph, verdicts) + find_chains(graph, verdicts)

    outcomes = {
        write: outcome
        for write, outcome in waits.items()
        if not decisions.rejects(write, outcome.link.target)
    }
    waiting = [Plan(w, w) for w in outcomes if all(p.anchor is not w for p in proposed)]
    plans = decisions.apply(graph, proposed + waiting)
    plans.sort(key=lambda plan: plan.anchor.key)
    lookups = [
        it
        for it in found
        if not decisions.rejects(it.routes[0].link.source, it.routes[0].link.target)
    ]
    verdicts |= _merged(graph, plans, outcomes, lookups)
    verdicts |= {
        it: "rejected" for it in graph.links if decisions.rejects(it.source, it.target)
    }
    idle = decisions.idle_rejections(_proposals(api, proposed, waits, found))

    usage = {op.key: profile.usage[op] for op in graph.operations}
    uses = {
        p.anchor: p.uses if p.members else outcomes[p.anchor].link.together
        for p in plans
    }
    return Mined(
        episodes=profile.episodes,
        calls=tally.calls,
        unmatched=dict(sorted(tally.unmatched.items(), key=lambda it: (-it[1], it[0]))),
        workflows=tuple(workflow_of(plan, outcomes) for plan in plans),
        lookups=_lookups(api, lookups),
        usage=_usage_left(graph, polls, plans, outcomes, lookups),
        workflow_usage={
            anchor.key: max(count, profile.usage[anchor].as_anchor)
            for anchor, count in uses.items()
        },
        tool_use={key: it.as_anchor for key, it in usage.items() if it.as_anchor},
        polls=frozenset(poll.key for poll in polls),
        slashes=frozenset(tally.slashes),
        slot_usage={
            (key, slot): it.slots[slot]
            for key, it in usage.items()
            for slot in sorted(it.slots, key=str)
        },
        bodies={
            key: Schema.of(it.body.as_schema())
            for key, it in usage.items()
            if it.body.seen
        },
        edges=tuple(
            edge_of(link, verdict)
            for link, verdict in verdicts.items()
            if link.together
        ),
        near_misses=tuple(
            edge_of(link, verdicts[link]) for link in near_misses(verdicts)
        ),
        warnings=(*tally.warnings, *decisions.warnings, *idle),
    )


def _judge(
    graph: CallGraph,
    polls: Set[Operation],
    outcomes: Mapping[Operation, Outcome],
    lookups: Sequence[Found],
) -> dict[Link, str]:
    verdicts = {}
    for link in graph.links:
        outcome = outcomes.get(link.source)
        if link.source in polls or link.target in polls:
            verdicts[link] = "poll"
        elif link.source.effect == link.target.effect == "read":
            verdict = judge_read(graph, link)
            is_step = verdict in ("usual", "occasional")
            verdicts[link] = (
                "finds-ids" if is_step and only_finds_ids(link, lookups) else verdict
            )
        else:
            routine = polls | ({outcome.link.target} if outcome else set())
            verdicts[link] = judge_write(graph, link, routine)
    return verdicts


def _merged(
    graph: CallGraph,
    plans: Sequence[Plan],
    outcomes: Mapping[Operation, Outcome],
    lookups: Sequence[Found],
) -> dict[Link, str]:
    verdicts = {route.link: "lookup" for found in lookups for route in found.routes}
    for plan in plans:
        steps = set(plan.operations) - plan.left_out
        for link in graph.links:
            if link.source in steps and link.target in steps:
                verdicts.setdefault(link, "same-tool")
        for member in plan.members:
            if member.operation not in steps:
                continue
            if plan.anchor.effect != "read":
                verdicts[member.link] = "write-chain"
            elif member.link.row_flow:
                verdicts[member.link] = "for-each"
            else:
                verdicts[member.link] = "optional" if member.optional else "context"
        verdicts |= {outcomes[op].link: "outcome" for op in steps if op in outcomes}
    return verdicts


def _lookups(api: Api, found: Iterable[Found]) -> tuple[Lookup, ...]:
    """One for a slot: what the traces show of it outranks what they show of its kin."""
    lookups = [lookup for it in found for lookup in lookups_of(api, it)]
    best: dict[tuple[str, Slot], Lookup] = {}
    for lookup in sorted(lookups, key=lambda it: (it.operation, it.support is None)):
        best.setdefault((lookup.operation, lookup.slot), lookup)
    return tuple(best.values())


def _usage_left(
    graph: CallGraph,
    polls: Set[Operation],
    plans: Sequence[Plan],
    outcomes: Mapping[Operation, Outcome],
    lookups: Sequence[Found],
) -> dict[str, int]:
    usage = graph.profile.usage
    left = Counter(
        {op: usage[op].episodes for op in graph.operations if op not in polls}
    )
    for operation in graph.operations:
        as_root = sum(
            plan.uses
            for plan in plans
            if plan.members
            and plan.root is operation
            and operation not in plan.left_out
        )
        left[operation] -= max(as_root, usage[operation].as_anchor)
    for plan in plans:
        for member in plan.members:
            if member.operation not in plan.left_out:
                left[member.operation] -= member.link.together
    for write, outcome in outcomes.items():
        left[outcome.link.target] -= outcome.link.together
        left[write] = 0
    for found in lookups:
        left.subtract({route.link.source: route.episodes for route in found.routes})
    return {operation.key: count for operation, count in left.items() if count > 0}


def _proposals(
    api: Api,
    plans: Sequence[Plan],
    outcomes: Mapping[Operation, Outcome],
    lookups: Sequence[Found],
) -> Iterator[tuple[str, str]]:
    links = [outcome.link for outcome in outcomes.values()]
    links += [found.routes[0].link for found in lookups]
    links += [member.link for plan in plans for member in plan.members]
    yield from ((link.source.key, link.target.key) for link in links)
    for plan in plans:
        yield from ((plan.anchor.key, op.key) for op in plan.operations)
    for guess in infer_contexts(api):
        yield from ((guess.anchor, step.operation) for step in guess.steps)

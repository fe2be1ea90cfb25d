"""Traces in, findings out: count, apply the rules, and replay what they propose."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import permutations
from pathlib import Path
from tempfile import TemporaryFile

from toolc.config.load import Settings
from toolc.config.model import Config
from toolc.facts.model import Api
from toolc.frozen import replace
from toolc.openapi.schema import Schema
from toolc.traces.calls import Tally
from toolc.traces.hosts import own_hosts
from toolc.traces.read import Progress, read_episodes
from toolc.workflows.inferred.contexts import infer_contexts
from toolc.workflows.mined.consolidation import Consolidation
from toolc.workflows.mined.decisions import Decisions, Locate
from toolc.workflows.mined.findings import Mined
from toolc.workflows.mined.graph import CallGraph, Edge
from toolc.workflows.mined.kept import still_standing, with_kept, with_kept_lookups
from toolc.workflows.mined.lessons import lessons_of
from toolc.workflows.mined.privacy import in_spec_words
from toolc.workflows.mined.profile.counts import Profile
from toolc.workflows.mined.replay import replay
from toolc.workflows.mined.rules.lookups import lookups_of
from toolc.workflows.mined.sample import Sample
from toolc.workflows.mined.steps import workflow_of
from toolc.workflows.mined.stored import from_texts, to_text
from toolc.workflows.mined.trails.find import Trails, operations_of
from toolc.workflows.mined.verdicts import judged_edge, near_misses
from toolc.workflows.model import Lookup, Workflow


def mine(
    api: Api,
    paths: Iterable[Path],
    config: Config,
    progress: Progress = lambda _: None,
    place: Locate | None = None,
    stored: Iterable[str] = (),
) -> Mined:
    """`place` finds an entry of the config, and `stored` is from the earlier manifest."""
    tally, profile = Tally(), Profile()
    decisions = Decisions(api, config.mined, place or Settings().place)
    with TemporaryFile() as file:
        sample = Sample(api, file)
        for episode in read_episodes(paths, api, config.traces, tally, progress):
            profile.add(episode)
            sample.add(episode)
        hosts = own_hosts(tally.hosts, api)
        for usage in profile.usage.values():
            usage.choose_body(hosts)
        used = sorted(profile.usage.items(), key=lambda it: it[0].key)
        tool_use = tally.picked + Counter({op.key: it.as_anchor for op, it in used})
        in_use = [
            it
            for it in from_texts(stored, api)
            if (
                it.anchor in tool_use
                if isinstance(it, Workflow)
                else it.listing.operation in tally.looked_in
            )
        ]
        found = _findings(api, CallGraph(profile), sample, config, decisions, in_use)
    bodies = {
        op.key: Schema.of(it.body.as_schema()) for op, it in used if it.body.types
    }
    alone = {it.anchor for it in in_use if isinstance(it, Workflow) and it.stands_alone}
    workflows = tuple(
        replace(it, stands_alone=it.anchor in alone or it.anchor not in tool_use)
        for it in found.workflows
    )
    plans: list[Workflow | Lookup] = [*workflows, *found.lookups]
    return replace(
        found,
        workflows=workflows,
        episodes=profile.episodes,
        calls=tally.calls,
        unmatched=in_spec_words(tally.unmatched, api),
        tool_use=dict(tool_use),
        slashes=frozenset(tally.slashes),
        bodies=bodies,
        lessons=lessons_of(tally.uses, api, bodies),
        stored=tuple(to_text(it, api) for it in plans),
        warnings=(*tally.warnings, *decisions.warnings, *found.warnings),
    )


def _findings(
    api: Api,
    graph: CallGraph,
    sample: Sample,
    config: Config,
    decisions: Decisions,
    earlier: Sequence[Workflow | Lookup],
) -> Mined:
    def replayed(workflow: Workflow) -> Workflow:
        episodes = sample.of_equals(api.operations[workflow.anchor])
        return replace(workflow, replay=replay(api, workflow, episodes))

    def stands(workflow: Workflow) -> bool:
        has_passed = workflow.replay is not None and workflow.replay.passed
        return has_passed or decisions.accepts_part_of(workflow)

    proposed = Consolidation.of(api, graph, sample)
    final = proposed.decided(decisions)
    merged = [
        replayed(workflow_of(it, final.outcomes, config.inject))
        for it in final.proposals
    ]
    standing = list(filter(stands, merged))
    final = final.with_only({it.anchor for it in standing})
    old_lookups = [it for it in earlier if isinstance(it, Lookup)]
    old_workflows = [it for it in earlier if isinstance(it, Workflow)]
    lookups = with_kept_lookups(
        lookups_of(api, final.lookups),
        (it for it in old_lookups if not decisions.rejects_lookup(it)),
    )
    finder = Trails(api, graph, sample, config, lookups)
    trails, candidates = finder.find(final.polls, standing)
    allowed = [replayed(it) for it in trails if not decisions.rejects_part_of(it)]
    followed = list(filter(stands, allowed))

    usage = Counter({op.key: count for op, count in final.usage_left().items()})
    uses = {it.anchor.key: final.uses(it) for it in final.proposals}
    verdicts = dict(final.verdicts)
    for trail in followed:
        uses[trail.anchor] = _episodes(trail, graph, api)
        usage -= Counter({step.operation: uses[trail.anchor] for step in trail.steps})
        verdicts |= dict.fromkeys(_edges_within(trail, verdicts), "trail")
    judged = {
        e: judged_edge(e, verdict) for e, verdict in verdicts.items() if e.together
    }
    kept = still_standing(old_workflows, decisions, replayed)
    return Mined(
        workflows=with_kept([*standing, *followed], kept, api),
        lookups=lookups,
        usage=dict(usage),
        workflow_usage=uses,
        polls=frozenset(poll.key for poll in final.polls),
        edges=tuple(judged.values()),
        near_misses=tuple(judged[edge] for edge in near_misses(verdicts)),
        candidates=tuple(candidates),
        refuted=tuple(it for it in (*merged, *allowed) if not stands(it)),
        warnings=tuple(decisions.idle_rejections(_rejectable(api, proposed, trails))),
    )


def _episodes(trail: Workflow, graph: CallGraph, api: Api) -> int:
    """Those that would have called it. Its steps' support counts only a sample."""
    replayed = trail.replay.episodes if trail.replay else 0
    rarest = min(
        graph.profile.usage[api.operations[it.operation]].episodes for it in trail.steps
    )
    return max(replayed, rarest)


def _edges_within(trail: Workflow, edges: Iterable[Edge]) -> list[Edge]:
    steps = operations_of(trail)
    return [edge for edge in edges if {edge.source.key, edge.target.key} <= steps]


def _rejectable(
    api: Api, proposed: Consolidation, trails: Sequence[Workflow]
) -> Iterator[tuple[str, str]]:
    yield from ((source.key, target.key) for source, target in proposed.pairs())
    for trail in trails:
        yield from permutations((step.operation for step in trail.steps), 2)
    for guess in infer_contexts(api):
        yield from ((guess.anchor, step.operation) for step in guess.steps)

"""Traces in, findings out: count, build the call graph, apply the rules."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from toolc.config.load import Settings
from toolc.config.model import Config
from toolc.facts.model import Api
from toolc.openapi.schema import Schema
from toolc.traces.calls import Tally
from toolc.traces.hosts import own_hosts
from toolc.traces.read import Progress, read_episodes
from toolc.workflows.inferred.contexts import infer_contexts
from toolc.workflows.mined.consolidation import Consolidation
from toolc.workflows.mined.decisions import Decisions, Locate
from toolc.workflows.mined.findings import Mined
from toolc.workflows.mined.graph import CallGraph
from toolc.workflows.mined.privacy import in_spec_words
from toolc.workflows.mined.profile.counts import Profile
from toolc.workflows.mined.rules.lookups import lookups_of
from toolc.workflows.mined.steps import workflow_of
from toolc.workflows.mined.verdicts import judged_edge, near_misses


def mine(
    api: Api,
    paths: Iterable[Path],
    config: Config,
    progress: Progress = lambda _: None,
    place: Locate | None = None,
) -> Mined:
    """`place` finds an entry of the config, for warnings about it."""
    tally, profile = Tally(), Profile()
    for episode in read_episodes(paths, api, config.traces, tally, progress):
        profile.add(episode)
    hosts = own_hosts(tally.hosts, api)
    for usage_of_one in profile.usage.values():
        usage_of_one.choose_body(hosts)
    graph = CallGraph(profile)
    proposed = Consolidation.of(api, graph)
    decisions = Decisions(api, config.mined, place or Settings().place)
    final = proposed.decided(decisions)
    idle = decisions.idle_rejections(_rejectable(api, proposed))
    usage = {op.key: profile.usage[op] for op in graph.operations}
    judged = {
        edge: judged_edge(edge, v)
        for edge, v in final.verdicts.items()
        if edge.together
    }
    return Mined(
        episodes=profile.episodes,
        calls=tally.calls,
        unmatched=in_spec_words(tally.unmatched, api),
        workflows=tuple(
            workflow_of(proposal, final.outcomes, config.inject)
            for proposal in final.proposals
        ),
        lookups=lookups_of(api, final.lookups),
        usage={op.key: count for op, count in final.usage_left().items()},
        workflow_usage={
            proposal.anchor.key: final.uses(proposal) for proposal in final.proposals
        },
        tool_use={key: it.as_anchor for key, it in usage.items() if it.as_anchor},
        polls=frozenset(poll.key for poll in final.polls),
        slashes=frozenset(tally.slashes),
        bodies={
            k: Schema.of(it.body.as_schema())
            for k, it in usage.items()
            if it.body.types
        },
        edges=tuple(judged.values()),
        near_misses=tuple(judged[edge] for edge in near_misses(final.verdicts)),
        warnings=(*tally.warnings, *decisions.warnings, *idle),
    )


def _rejectable(api: Api, proposed: Consolidation) -> Iterator[tuple[str, str]]:
    yield from ((source.key, target.key) for source, target in proposed.pairs())
    for guess in infer_contexts(api):
        yield from ((guess.anchor, step.operation) for step in guess.steps)

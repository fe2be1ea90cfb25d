"""Write chains: calls that end in a write, with no decision between them."""

from collections.abc import Mapping, Set
from itertools import pairwise

import networkx as nx

from toolc.spec.model import Operation
from toolc.words import split, word_set
from toolc.workflows.graph import MIN_EPISODES, USUALLY, CallGraph, Link, confidence
from toolc.workflows.rules.plans import Member, Plan

_MAX_WRITES = 4
_ALWAYS = 0.95
_VERSIONS = word_set(
    "checksum etag generation hash lock match rev revision sha version"
)


def judge_write(graph: CallGraph, link: Link, routine: Set[Operation]) -> str:
    """`chained`, or an objection. `routine` are the reads that decide nothing."""
    source, target = link.source, link.target
    if "destructive" in (source.effect, target.effect):
        return "destructive"
    if link.together < MIN_EPISODES:
        return "too-few"
    if not link.bindings:
        return "unlinked"
    if not link.mostly(lambda seen: seen.source_first):
        return "order"
    if target.effect == "read":
        return "after-write"
    if source.effect == "read" and (objection := _read_objection(link)):
        return objection
    if link.row_flow:
        return "picked"
    if not link.mostly(
        lambda seen: (
            not seen.write_between and {op.key for op in routine} >= seen.reads_between
        )
    ):
        return "interrupted"
    if not link.mostly(lambda seen: not seen.several):
        return "several"
    if _is_undone(graph, source):
        return "fixture"
    usage = link.profile.usage[target]
    if not (link.reads_reply or any(t.slot in usage.varied for t in link.bindings)):
        return "unlinked"
    episodes = max(link.episodes, usage.episodes)
    return "chained" if confidence(link.together, episodes) >= USUALLY else "one-way"


def _read_objection(link: Link) -> str | None:
    """A read may be hidden only if it serves for nothing but to fill in the write."""
    fetched = [
        target for target, source in link.bindings.items() if source.slot is None
    ]
    if any(_VERSIONS.intersection(split(t.slot.name or "")) for t in fetched):
        return "version-token"
    filled = {target.slot for target in link.bindings if not target.separator}
    filled |= {slot for key, slot in link.defaults if key == link.target.key}
    decided = [
        slot
        for slot in link.profile.usage[link.target].slots
        if slot.location != "header" and slot not in filled
    ]
    always = link.together >= _ALWAYS * link.episodes
    return None if fetched and always and not decided else "judgement"


def _is_undone(graph: CallGraph, write: Operation) -> bool:
    """Test suites make a thing in order to try something on it, and then delete it."""
    return any(
        link.target.effect == "destructive"
        and link.bindings
        and link.count(lambda seen: seen.source_first) * 2 > link.episodes
        for link in graph.links_from(write)
    )


def find_chains(graph: CallGraph, verdicts: Mapping[Link, str]) -> list[Plan]:
    steps: nx.DiGraph[Operation] = nx.DiGraph()
    steps.add_edges_from(
        (link.source, link.target)
        for link, verdict in verdicts.items()
        if verdict == "chained"
    )
    plans = []
    for group in nx.weakly_connected_components(steps):
        chain = steps.subgraph(group)
        is_line = all(
            chain.in_degree(op) <= 1 and chain.out_degree(op) <= 1 for op in group
        )
        if (
            is_line
            and nx.is_directed_acyclic_graph(chain)
            and len(group) <= _MAX_WRITES
        ):
            plans.append(_chain(graph, list(nx.topological_sort(chain))))
    return plans


def _chain(graph: CallGraph, order: list[Operation]) -> Plan:
    members = [
        Member(
            graph.link(*pair),
            also=tuple(
                link
                for earlier in order[:index]
                if _holds(link := graph.link(earlier, pair[1]))
            ),
        )
        for index, pair in enumerate(pairwise(order))
    ]
    return Plan(order[0], chain_anchor(members[0].link, order[-1]), tuple(members))


def _holds(link: Link) -> bool:
    return confidence(link.together, link.episodes) >= USUALLY and not link.row_flow


def chain_anchor(first: Link, last: Operation) -> Operation:
    """The thing that is made and then worked on; else what the earlier calls prepare."""
    in_path = any(
        target.slot.location == "path"
        for target in first.bindings
        if first.bindings[target].slot is None
    )
    return (
        first.source
        if first.source.effect != "read" and (in_path or not first.reads_reply)
        else last
    )

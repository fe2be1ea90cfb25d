"""Write chains: calls that end in a write, with no decision between them."""

from collections.abc import Collection, Mapping

import networkx as nx

from toolc.facts.kinds import ASSETS, WORK, is_a
from toolc.facts.model import Operation
from toolc.facts.paths import address, route
from toolc.facts.resources import noun, parameter_noun
from toolc.words import split, word_set
from toolc.workflows.mined.graph import (
    MIN_EPISODES,
    MOSTLY,
    USUALLY,
    CallGraph,
    Edge,
    confidence,
)
from toolc.workflows.mined.rules.entries import (
    adds_a_part,
    repeats,
    takes_entries,
    varies_in_number,
)
from toolc.workflows.mined.rules.fixtures import fixture_objection
from toolc.workflows.mined.rules.proposals import Member, Proposal

_MAX_WRITES = 4
_ALWAYS = 0.95
_OFFERS = word_set("estimate preview quotation quote simulate simulation")
"""These are made to be looked at, however often what they show is then accepted."""
_VERSIONS = word_set(
    "checksum etag generation hash lock match rev revision sha version"
)


def judge_write(graph: CallGraph, edge: Edge, routine: Collection[Operation]) -> str:
    """`chained`, or an objection. `routine` are the reads that decide nothing."""
    source, target = edge.source, edge.target
    if "destructive" in (source.effect, target.effect):
        return "destructive"
    if edge.together < MIN_EPISODES:
        return "too-few"
    if _loses_a_value(edge):
        return "nested"
    if not edge.bindings:
        return "unlinked"
    if not edge.mostly(lambda it: it.source_first):
        return "order"
    if target.effect == "read":
        return "after-write"
    if source.effect == "read" and (objection := _read_objection(edge)):
        return objection
    keys = {op.key for op in routine}
    if objection := _chain_objection(graph, edge, keys):
        return objection
    # Only a tool that takes all the entries can know when the last one is in.
    if varies_in_number(edge, lambda it: it.several_sources) and not any(
        repeats(lead, [edge]) and not _chain_objection(graph, lead, keys)
        for lead in graph.edges_to(source)
    ):
        return "several"
    return "chained"


def _needs_what_was_made(edge: Edge) -> bool:
    """Where replies were not recorded, the new item's id seems to be the caller's."""
    source, target = edge.source, edge.target
    way = route(source)
    creates = source.method == "POST" and not way.is_item
    return creates and any(
        parameter_noun(target, slot) == noun(source)
        for slot in edge.profile.usage[target].slots
        if slot in edge.unbound
    )


def _loses_a_value(edge: Edge) -> bool:
    """Whether the reply gives something that code could not put in its place."""
    return any(
        target.inner and source.slot is None and target not in edge.bindings
        for (target, source), agreed in edge.flows.items()
        if agreed >= MOSTLY * edge.together
    )


def _chain_objection(graph: CallGraph, edge: Edge, routine: set[str]) -> str | None:
    if edge.row_flow:
        return "picked"
    if not edge.mostly(lambda s: not s.write_between and s.reads_between <= routine):
        return "interrupted"
    if varies_in_number(edge, lambda it: it.several) and not takes_entries(edge):
        return "several"
    if _needs_what_was_made(edge):
        return "unbound"
    if objection := fixture_objection(graph, edge):
        return objection
    if _acts_on_an_offer(edge):
        return "judgement"
    if not edge.reads_reply and all(
        edge.profile.is_tenancy(edge.target, t.slot) for t in edge.varies
    ):
        return "unlinked"
    # The tool will send the second write every time, so that way round asks for more.
    follows = edge.together >= MOSTLY * edge.episodes
    either = max(edge.episodes, edge.profile.usage[edge.target].episodes)
    return (
        None if follows and confidence(edge.together, either) >= USUALLY else "one-way"
    )


def _acts_on_an_offer(edge: Edge) -> bool:
    """To fill in a quote, or to send it to its reader, is not yet to accept it."""
    source, target = edge.source, edge.target
    if adds_a_part(target) or route(target).deed == ("send",):
        return False
    holder = address(source)[-2:-1] if adds_a_part(source) else ()
    made = holder[0].noun if holder else noun(source)
    return not _OFFERS.isdisjoint((*split(made)[-1:], *route(source).deed[:1]))


def _read_objection(edge: Edge) -> str | None:
    """A read may be hidden only if it serves for nothing but to fill in the write."""
    fetched = [
        target for target, source in edge.bindings.items() if source.slot is None
    ]
    if any(_VERSIONS.intersection(split(t.slot.name or "")) for t in fetched):
        return "version-token"
    filled = {t.slot for t in edge.bindings if not (t.separator or "." in t.inner)}
    filled |= {slot for key, slot in edge.defaults if key == edge.target.key}
    decided = [
        slot
        for slot in edge.profile.usage[edge.target].slots
        if slot.location != "header" and slot not in filled
    ]
    always = edge.together >= _ALWAYS * edge.episodes
    return None if fetched and always and not decided else "judgement"


def find_chains(graph: CallGraph, verdicts: Mapping[Edge, str]) -> list[Proposal]:
    steps: nx.DiGraph[Operation] = nx.DiGraph()
    steps.add_edges_from(
        (edge.source, edge.target)
        for edge, verdict in verdicts.items()
        if verdict == "chained"
    )
    proposals = []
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
            proposals.append(_chain(graph, list(nx.topological_sort(chain))))
    return [
        proposal
        for proposal in proposals
        if not any(
            varies_in_number(it.edge, lambda it: it.several) and not it.repeats
            for it in proposal.members
        )
    ]


def _chain(graph: CallGraph, order: list[Operation]) -> Proposal:
    members: list[Member] = []
    for index, operation in enumerate(order[1:], 1):
        *earlier, last = (graph.edge(source, operation) for source in order[:index])
        repeating = {member.operation for member in members if member.repeats}
        also = (it for it in earlier if _holds(it) and it.source not in repeating)
        onward = [graph.edge(operation, later) for later in order[index + 1 :][:1]]
        members.append(Member(last, also=tuple(also), repeats=repeats(last, onward)))
    is_assembly = any(member.repeats for member in members)
    first_write = next(op for op in order if op.effect != "read")
    anchor = first_write if is_assembly else chain_anchor(members[0].edge, order[-1])
    return Proposal(order[0], anchor, tuple(members))


def _holds(edge: Edge) -> bool:
    return confidence(edge.together, edge.episodes) >= USUALLY and not edge.row_flow


def chain_anchor(first: Edge, last: Operation) -> Operation:
    """The last write, if the first call only prepares a value for its body."""
    prepares = first.reads_reply and all(
        target.slot.location != "path"
        for target, source in first.bindings.items()
        if source.slot is None
    )
    # Where ids travel in bodies, sharing a new document looks like a use for it.
    is_main, is_next_main = (
        is_a(noun(op), WORK | ASSETS) for op in (first.source, last)
    )
    is_last = prepares and (is_next_main or not is_main)
    return last if is_last or first.source.effect == "read" else first.source

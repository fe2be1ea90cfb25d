"""Contexts and their optional steps: reads that go together become one read tool."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, permutations

from toolc.facts.model import Operation
from toolc.facts.paths import noun_of
from toolc.facts.resources import noun
from toolc.frozen import replace
from toolc.words import split
from toolc.workflows.mined.graph import (
    MIN_EPISODES,
    SOMETIMES,
    USUALLY,
    CallGraph,
    Edge,
    confidence,
)
from toolc.workflows.mined.rules.proposals import Member, Proposal
from toolc.workflows.mined.rules.reads import (
    MAX_STEPS,
    glances,
    is_under,
    narrowing_slots,
)

_MAX_OPTIONAL = 3

Verdicts = Mapping[Edge, str]


def find_contexts(graph: CallGraph, verdicts: Verdicts) -> list[Proposal]:
    """Every read is tried as root: only a group's rarest member implies the rest."""
    candidates = [
        proposal
        for root in graph.operations
        if root.effect == "read"
        and graph.profile.usage[root].episodes >= MIN_EPISODES
        and len((proposal := _grown(graph, verdicts, root)).core) > 1
    ]
    candidates.sort(
        key=lambda proposal: (
            -proposal.uses * len(proposal.core),
            _remoteness(proposal.root),
        )
    )
    proposals: list[Proposal] = []
    for proposal in candidates:
        if not any(_is_covered(graph, proposal, by) for by in proposals):
            _add(proposals, proposal, _anchors(graph, proposal))
    for edge in graph.edges:
        if _is_prerequisite(edge, verdicts) and not _is_inside(edge, proposals):
            proposal = Proposal(edge.source, edge.source, (Member(edge),))
            _add(proposals, proposal, [_prerequisite_anchor(edge, proposals)])
    return proposals


def _add(
    proposals: list[Proposal], proposal: Proposal, anchors: Sequence[Operation]
) -> None:
    taken = {other.anchor for other in proposals}
    if anchor := next((op for op in anchors if op not in taken), None):
        proposals.append(replace(proposal, anchor=anchor))


def _grown(graph: CallGraph, verdicts: Verdicts, root: Operation) -> Proposal:
    direct = _direct_steps(graph, verdicts, root)
    core = {op: member for op, member in direct.items() if not member.optional}
    optional = {op: member for op, member in direct.items() if member.optional}
    feeders = [*core.values(), *_carried(graph, root, direct)]
    for feeder in feeders:
        for member in _fed_by(graph, verdicts, root, feeder):
            known = core.get(member.operation) or optional.get(member.operation)
            if known and not known.edge.unbound:
                continue
            core.setdefault(feeder.operation, feeder)
            optional.pop(member.operation, None)
            if member.optional or len(core) + 1 >= MAX_STEPS:
                optional[member.operation] = replace(member, optional=True)
            else:
                core[member.operation] = member
                feeders.append(member)
    offered = sorted(optional.values(), key=lambda member: -member.edge.together)
    kept = (member for member in offered if member.operation not in core)
    return Proposal(root, root, (*core.values(), *islice(kept, _MAX_OPTIONAL)))


def _direct_steps(
    graph: CallGraph, verdicts: Verdicts, root: Operation
) -> dict[Operation, Member]:
    steps = [
        it for it in graph.edges_from(root) if verdicts[it] in ("usual", "occasional")
    ]
    edges = [it for it in steps if not any(_lists_for(it, other) for other in steps)]
    usual: list[Edge] = []

    def belongs(edge: Edge) -> bool:
        # A list serves one task under one filter, and another under the next.
        return all(
            _met(graph, other.target, edge.target) * 2
            > min(other.together, edge.together)
            for other in usual
            if narrowing_slots(other)
        )

    for edge in edges:
        if verdicts[edge] == "usual" and belongs(edge):
            usual.append(edge)
    return {
        edge.target: Member(edge, optional=edge not in usual[: MAX_STEPS - 1])
        for edge in edges
        if edge in usual or (verdicts[edge] == "occasional" and belongs(edge))
    }


def _lists_for(edge: Edge, other: Edge) -> bool:
    """With no replies on record, a list that was read to find another step's item."""
    listing = edge.target
    return (
        listing.rows is not None
        and not edge.profile.usage[listing].body.types
        and other.target.path.startswith(f"{listing.path.rstrip('/')}/{{")
    )


def _met(graph: CallGraph, one: Operation, other: Operation) -> int:
    return graph.profile.together[one, other] + graph.profile.carried[one, other]


def _carried(
    graph: CallGraph, root: Operation, found: Mapping[Operation, Member]
) -> Iterator[Member]:
    """The steps of an earlier build's tool, which are kept if a new step reads them."""
    for edge in graph.edges_from(root):
        carried = graph.profile.carried[root, edge.target]
        is_bound = edge.bindings and not edge.unbound and edge.target.effect == "read"
        if carried >= MIN_EPISODES and is_bound and edge.target not in found:
            yield Member(edge)


def _fed_by(
    graph: CallGraph, verdicts: Verdicts, root: Operation, feeder: Member
) -> Iterator[Member]:
    """Steps that need a member's reply. They must go with the root as well."""
    for edge in () if feeder.edge.row_flow else graph.edges_from(feeder.operation):
        is_step = verdicts.get(edge) in ("usual", "occasional", "rare")
        if (
            is_step
            and edge.reads_reply
            and not edge.unbound
            and edge.target is not root
        ):
            with_root = min(edge.together, _all_three(graph, root, edge))
            direct = graph.edge(root, edge.target)
            if confidence(with_root, direct.episodes) >= SOMETIMES:
                sure = confidence(with_root, direct.episodes - glances(direct))
                yield Member(edge, optional=sure < USUALLY)


def _all_three(graph: CallGraph, root: Operation, edge: Edge) -> int:
    """The fewest episodes that can hold all: each two may meet in a task of their own."""
    usage = graph.profile.usage
    overlap = max(
        _met(graph, one, left)
        + _met(graph, one, right)
        - usage[one].episodes
        - usage[one].as_step
        for one, left, right in permutations((root, edge.source, edge.target))
    )
    return min(overlap, graph.profile.together[root, edge.target])


def _is_covered(graph: CallGraph, proposal: Proposal, by: Proposal) -> bool:
    """Whether a proposal is part of a stronger one, or only a rare extra step of it."""
    steps = set(by.operations)
    if proposal.core <= steps:
        return True
    extra = graph.edge(by.anchor, proposal.root)
    return (
        proposal.core - {proposal.root} <= by.core
        and not any(
            member.edge.reads_reply
            for member in proposal.members
            if not member.optional
        )
        and bool(extra.bindings)
        and not extra.unbound
    )


def _anchors(graph: CallGraph, proposal: Proposal) -> list[Operation]:
    """What the tool could be said to be about, best first."""
    peers = [proposal.root]
    for member in proposal.members:
        back = graph.edge(member.operation, proposal.root)
        if not (member.optional or member.edge.reads_reply or back.unbound):
            peers.append(member.operation)
    filtered_by = {
        noun_of(split(target.slot.name or ""))
        for member in proposal.members
        for edge in (member.edge, graph.edge(member.operation, proposal.root))
        for target in edge.bindings
        if target.slot.location == "query"
    }
    return sorted(
        peers,
        key=lambda op: (
            -sum(is_under(other, op) for other in proposal.core),
            noun(op) not in filtered_by,
            _remoteness(op),
        ),
    )


def _remoteness(operation: Operation) -> tuple[bool, int, str]:
    return operation.rows is not None, operation.path.count("/"), operation.key


def _is_prerequisite(edge: Edge, verdicts: Verdicts) -> bool:
    """Whether the target lives on the reply of a source that other work uses too."""
    verdict = verdicts.get(edge)
    if verdict not in ("occasional", "rare") or not edge.reads_reply or edge.unbound:
        return False
    if edge.row_flow:
        return verdict == "occasional"
    return (
        confidence(edge.together, edge.profile.usage[edge.target].episodes) >= USUALLY
    )


def _is_inside(edge: Edge, proposals: Sequence[Proposal]) -> bool:
    return any(
        {edge.source, edge.target} <= set(proposal.operations) for proposal in proposals
    )


def _prerequisite_anchor(edge: Edge, proposals: Sequence[Proposal]) -> Operation:
    """The source, unless the caller has a say in the target or another tool has it."""
    is_template = any(target.separator for target in edge.bindings)
    is_shared = any(
        edge.source in proposal.core and edge.source is not proposal.anchor
        for proposal in proposals
    )
    return (
        edge.target if is_template or (is_shared and not edge.row_flow) else edge.source
    )

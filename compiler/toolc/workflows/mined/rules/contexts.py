"""Contexts and their optional steps: reads that go together become one read tool."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice, permutations

from toolc.facts.model import Operation
from toolc.facts.resources import noun, noun_of
from toolc.words import split
from toolc.workflows.mined.graph import (
    MIN_EPISODES,
    SOMETIMES,
    USUALLY,
    CallGraph,
    Link,
    confidence,
)
from toolc.workflows.mined.rules.plans import Member, Plan
from toolc.workflows.mined.rules.reads import (
    MAX_STEPS,
    glances,
    is_under,
    narrowing_slots,
)

_MAX_OPTIONAL = 3

Verdicts = Mapping[Link, str]


def find_contexts(graph: CallGraph, verdicts: Verdicts) -> list[Plan]:
    """Every read is tried as root: only a group's rarest member implies the rest."""
    candidates = [
        plan
        for root in graph.operations
        if root.effect == "read"
        and graph.profile.usage[root].episodes >= MIN_EPISODES
        and len((plan := _grown(graph, verdicts, root)).core) > 1
    ]
    candidates.sort(
        key=lambda plan: (-plan.uses * len(plan.core), _remoteness(plan.root))
    )
    plans: list[Plan] = []
    for plan in candidates:
        if not any(_is_covered(graph, plan, by) for by in plans):
            _add(plans, plan, _anchors(graph, plan))
    for link in graph.links:
        if _is_prerequisite(link, verdicts) and not _is_inside(link, plans):
            plan = Plan(link.source, link.source, (Member(link),))
            _add(plans, plan, [_prerequisite_anchor(link, plans)])
    return plans


def _add(plans: list[Plan], plan: Plan, anchors: Sequence[Operation]) -> None:
    taken = {other.anchor for other in plans}
    if anchor := next((op for op in anchors if op not in taken), None):
        plans.append(replace(plan, anchor=anchor))


def _grown(graph: CallGraph, verdicts: Verdicts, root: Operation) -> Plan:
    direct = _direct_steps(graph, verdicts, root)
    core = {op: member for op, member in direct.items() if not member.optional}
    optional = {op: member for op, member in direct.items() if member.optional}
    feeders = [*core.values(), *_carried(graph, root, direct)]
    for feeder in feeders:
        for member in _fed_by(graph, verdicts, root, feeder):
            known = core.get(member.operation) or optional.get(member.operation)
            if known and not known.link.unbound:
                continue
            core.setdefault(feeder.operation, feeder)
            optional.pop(member.operation, None)
            if member.optional or len(core) + 1 >= MAX_STEPS:
                optional[member.operation] = replace(member, optional=True)
            else:
                core[member.operation] = member
                feeders.append(member)
    offered = sorted(optional.values(), key=lambda member: -member.link.together)
    kept = (member for member in offered if member.operation not in core)
    return Plan(root, root, (*core.values(), *islice(kept, _MAX_OPTIONAL)))


def _direct_steps(
    graph: CallGraph, verdicts: Verdicts, root: Operation
) -> dict[Operation, Member]:
    steps = [
        it for it in graph.links_from(root) if verdicts[it] in ("usual", "occasional")
    ]
    links = [it for it in steps if not any(_lists_for(it, other) for other in steps)]
    usual: list[Link] = []

    def belongs(link: Link) -> bool:
        # A list serves one task under one filter, and another under the next.
        return all(
            _met(graph, other.target, link.target) * 2
            > min(other.together, link.together)
            for other in usual
            if narrowing_slots(other)
        )

    for link in links:
        if verdicts[link] == "usual" and belongs(link):
            usual.append(link)
    return {
        link.target: Member(link, optional=link not in usual[: MAX_STEPS - 1])
        for link in links
        if link in usual or (verdicts[link] == "occasional" and belongs(link))
    }


def _lists_for(link: Link, other: Link) -> bool:
    """With no replies on record, a list that was read to find another step's item."""
    listing = link.target
    return (
        listing.rows is not None
        and not link.profile.usage[listing].body.types
        and other.target.path.startswith(f"{listing.path.rstrip('/')}/{{")
    )


def _met(graph: CallGraph, one: Operation, other: Operation) -> int:
    return graph.profile.together[one, other] + graph.profile.carried[one, other]


def _carried(
    graph: CallGraph, root: Operation, found: Mapping[Operation, Member]
) -> Iterator[Member]:
    """The steps of an earlier build's tool, which are kept if a new step reads them."""
    for link in graph.links_from(root):
        carried = graph.profile.carried[root, link.target]
        is_bound = link.bindings and not link.unbound and link.target.effect == "read"
        if carried >= MIN_EPISODES and is_bound and link.target not in found:
            yield Member(link)


def _fed_by(
    graph: CallGraph, verdicts: Verdicts, root: Operation, feeder: Member
) -> Iterator[Member]:
    """Steps that need a member's reply. They must go with the root as well."""
    for link in () if feeder.link.row_flow else graph.links_from(feeder.operation):
        is_step = verdicts.get(link) in ("usual", "occasional", "rare")
        if (
            is_step
            and link.reads_reply
            and not link.unbound
            and link.target is not root
        ):
            with_root = min(link.together, _all_three(graph, root, link))
            direct = graph.link(root, link.target)
            if confidence(with_root, direct.episodes) >= SOMETIMES:
                sure = confidence(with_root, direct.episodes - glances(direct))
                yield Member(link, optional=sure < USUALLY)


def _all_three(graph: CallGraph, root: Operation, link: Link) -> int:
    """The fewest episodes that can hold all: each two may meet in a task of their own."""
    usage = graph.profile.usage
    overlap = max(
        _met(graph, one, left)
        + _met(graph, one, right)
        - usage[one].episodes
        - usage[one].as_step
        for one, left, right in permutations((root, link.source, link.target))
    )
    return min(overlap, graph.profile.together[root, link.target])


def _is_covered(graph: CallGraph, plan: Plan, by: Plan) -> bool:
    """Whether a plan is part of a stronger one, or only a rare extra step of it."""
    steps = set(by.operations)
    if plan.core <= steps:
        return True
    extra = graph.link(by.anchor, plan.root)
    return (
        plan.core - {plan.root} <= by.core
        and not any(
            member.link.reads_reply for member in plan.members if not member.optional
        )
        and bool(extra.bindings)
        and not extra.unbound
    )


def _anchors(graph: CallGraph, plan: Plan) -> list[Operation]:
    """What the tool could be said to be about, best first."""
    peers = [plan.root]
    for member in plan.members:
        back = graph.link(member.operation, plan.root)
        if not (member.optional or member.link.reads_reply or back.unbound):
            peers.append(member.operation)
    filtered_by = {
        noun_of(split(target.slot.name or ""))
        for member in plan.members
        for link in (member.link, graph.link(member.operation, plan.root))
        for target in link.bindings
        if target.slot.location == "query"
    }
    return sorted(
        peers,
        key=lambda op: (
            -sum(is_under(other, op) for other in plan.core),
            noun(op) not in filtered_by,
            _remoteness(op),
        ),
    )


def _remoteness(operation: Operation) -> tuple[bool, int, str]:
    return operation.rows is not None, operation.path.count("/"), operation.key


def _is_prerequisite(link: Link, verdicts: Verdicts) -> bool:
    """Whether the target lives on the reply of a source that other work uses too."""
    verdict = verdicts.get(link)
    if verdict not in ("occasional", "rare") or not link.reads_reply or link.unbound:
        return False
    if link.row_flow:
        return verdict == "occasional"
    return (
        confidence(link.together, link.profile.usage[link.target].episodes) >= USUALLY
    )


def _is_inside(link: Link, plans: Sequence[Plan]) -> bool:
    return any({link.source, link.target} <= set(plan.operations) for plan in plans)


def _prerequisite_anchor(link: Link, plans: Sequence[Plan]) -> Operation:
    """The source, unless the caller has a say in the target or another tool has it."""
    is_template = any(target.separator for target in link.bindings)
    is_shared = any(
        link.source in plan.core and link.source is not plan.anchor for plan in plans
    )
    return (
        link.target if is_template or (is_shared and not link.row_flow) else link.source
    )

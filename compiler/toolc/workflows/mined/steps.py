"""Writes a proposal out as a Workflow."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from toolc.facts.model import Operation
from toolc.frozen import replace
from toolc.openapi.model import Slot
from toolc.workflows.mined.bindings import Binder
from toolc.workflows.mined.graph import Edge
from toolc.workflows.mined.rules.for_each import fan_out
from toolc.workflows.mined.rules.outcomes import Outcome
from toolc.workflows.mined.rules.proposals import Proposal
from toolc.workflows.mined.rules.reads import support
from toolc.workflows.model import Field, ForEach, Input, Step, Support, Wait, Workflow


def workflow_of(
    proposal: Proposal, outcomes: Mapping[Operation, Outcome], injected: Collection[str]
) -> Workflow:
    binder = Binder(proposal, injected)
    steps = [
        replace(
            _step(proposal, operation, binder),
            wait=_wait(outcomes.get(operation), binder),
        )
        for operation in proposal.steps
    ]
    steps += [twin for step in steps for twin in _other_roles(proposal, step, binder)]
    return Workflow(
        "traces",
        proposal.anchor.key,
        _in_order(proposal, steps),
        inputs=binder.declared,
    )


def _other_roles(proposal: Proposal, step: Step, binder: Binder) -> Iterator[Step]:
    """The step again for a ticket's reporter, where it reads the assignee."""
    edges = (m.edge for m in proposal.members if m.operation.key == step.operation)
    for edge in edges if step.operation != proposal.anchor.key else ():
        for role, (target, source) in sorted(edge.roles.items()):
            is_plain = not (target.inner or target.separator)
            if (
                is_plain
                and step.name in edge.roles
                and role not in binder.names.values()
            ):
                value = binder.value(edge.source, source)
                yield replace(
                    step, name=role, bindings={**step.bindings, target.slot: value}
                )


def _in_order(proposal: Proposal, steps: list[Step]) -> tuple[Step, ...]:
    """A context opens with its anchor, unless that needs an earlier reply."""
    member = proposal.member(proposal.anchor)
    if proposal.anchor.effect == "read" and member and not member.edge.reads_reply:
        steps = sorted(steps, key=lambda step: step.operation != proposal.anchor.key)
    return tuple(steps)


def _step(proposal: Proposal, operation: Operation, binder: Binder) -> Step:
    member = proposal.member(operation)
    return Step(
        binder.names[operation],
        operation.key,
        binder.bindings[operation],
        open=operation not in binder.lists
        and (operation is proposal.anchor or operation.effect != "read"),
        defaults=_defaults(proposal, operation, binder),
        optional=_is_optional(proposal, operation),
        for_each=_for_each(member.edge, binder) if member else None,
        support=_support(proposal, operation, binder),
    )


def _is_optional(proposal: Proposal, operation: Operation) -> bool:
    """So is whatever needs an optional step's reply; what the anchor needs never is."""
    member, anchor = proposal.member(operation), proposal.member(proposal.anchor)
    feeds_anchor = (
        anchor and anchor.edge.reads_reply and anchor.edge.source is operation
    )
    if operation is proposal.anchor or feeds_anchor:
        return False
    if member is None:
        return proposal.root_optional
    edge = member.edge
    return member.optional or (edge.reads_reply and _is_optional(proposal, edge.source))


def _defaults(
    proposal: Proposal, operation: Operation, binder: Binder
) -> dict[Slot, Any]:
    member = proposal.member(operation)
    return {
        slot: value
        for witness in ((member,) if member else proposal.members[:1])
        for (key, slot), value in witness.edge.defaults.items()
        if key == operation.key and slot not in binder.bindings[operation]
    }


def _support(
    proposal: Proposal, operation: Operation, binder: Binder
) -> Support | None:
    """Out of the anchor's episodes, whichever step the group was tested from."""
    member = proposal.member(operation) or proposal.member(proposal.anchor)
    if member is None or operation is proposal.anchor or not member.edge.together:
        return None
    edge = member.edge
    if edge.source is proposal.anchor:
        return support(edge)
    usage = edge.profile.usage[proposal.anchor]
    required = {Input(name) for name, it in binder.declared.items() if it.required}
    given = (
        usage.slots[slot]
        for slot, value in binder.bindings[proposal.anchor].items()
        if isinstance(value, Input) and value in required
    )
    episodes = min(given, default=usage.episodes - usage.watching)
    together = min(edge.together, edge.profile.together[proposal.anchor, operation])
    return Support(together, max(episodes, together))


def _for_each(edge: Edge, binder: Binder) -> ForEach | None:
    if entries := binder.lists.get(edge.target):
        return ForEach(entries)
    if edge.row_flow is None or edge.target.effect != "read":
        return None
    rows, fan = edge.row_flow.source.rows, fan_out(edge)
    path = "" if rows == edge.source.rows else rows or ""
    return ForEach(Field(binder.names[edge.source], path), fan.where if fan else None)


def _wait(outcome: Outcome | None, binder: Binder) -> Wait | None:
    if outcome is None or outcome.edge.source in binder.lists:
        return None
    edge = outcome.edge
    return Wait(edge.target.key, binder.values(edge), outcome.until, outcome.failed)

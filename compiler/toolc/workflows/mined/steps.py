"""Writes a plan out as a Workflow."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

from toolc.facts.model import Operation
from toolc.openapi.model import Slot
from toolc.workflows.mined.graph import Link
from toolc.workflows.mined.rules.for_each import fan_out
from toolc.workflows.mined.rules.outcomes import Outcome
from toolc.workflows.mined.rules.plans import Plan
from toolc.workflows.mined.rules.reads import support
from toolc.workflows.mined.wiring import Wiring
from toolc.workflows.model import Field, ForEach, Input, Step, Support, Wait, Workflow


def workflow_of(
    plan: Plan, outcomes: Mapping[Operation, Outcome], injected: Collection[str]
) -> Workflow:
    wiring = Wiring(plan, injected)
    steps = [
        replace(
            _step(plan, operation, wiring), wait=_wait(outcomes.get(operation), wiring)
        )
        for operation in plan.steps
    ]
    steps += [twin for step in steps for twin in _other_roles(plan, step, wiring)]
    return Workflow(
        "traces", plan.anchor.key, _in_order(plan, steps), inputs=wiring.declared
    )


def _other_roles(plan: Plan, step: Step, wiring: Wiring) -> Iterator[Step]:
    """The step again for a ticket's reporter, where it reads the assignee."""
    links = (m.link for m in plan.members if m.operation.key == step.operation)
    for link in links if step.operation != plan.anchor.key else ():
        for role, (target, source) in sorted(link.roles.items()):
            is_plain = not (target.inner or target.separator)
            if (
                is_plain
                and step.name in link.roles
                and role not in wiring.names.values()
            ):
                value = wiring.value(link.source, source)
                yield replace(
                    step, name=role, bindings={**step.bindings, target.slot: value}
                )


def _in_order(plan: Plan, steps: list[Step]) -> tuple[Step, ...]:
    """A context opens with its anchor, unless that needs an earlier reply."""
    member = plan.member(plan.anchor)
    if plan.anchor.effect == "read" and member and not member.link.reads_reply:
        steps = sorted(steps, key=lambda step: step.operation != plan.anchor.key)
    return tuple(steps)


def _step(plan: Plan, operation: Operation, wiring: Wiring) -> Step:
    member = plan.member(operation)
    return Step(
        wiring.names[operation],
        operation.key,
        wiring.bindings[operation],
        open=operation not in wiring.lists
        and (operation is plan.anchor or operation.effect != "read"),
        defaults=_defaults(plan, operation, wiring),
        optional=_is_optional(plan, operation),
        for_each=_for_each(member.link, wiring) if member else None,
        support=_support(plan, operation, wiring),
    )


def _is_optional(plan: Plan, operation: Operation) -> bool:
    """So is whatever needs an optional step's reply; what the anchor needs never is."""
    member, anchor = plan.member(operation), plan.member(plan.anchor)
    feeds_anchor = (
        anchor and anchor.link.reads_reply and anchor.link.source is operation
    )
    if operation is plan.anchor or feeds_anchor:
        return False
    if member is None:
        return plan.root_optional
    link = member.link
    return member.optional or (link.reads_reply and _is_optional(plan, link.source))


def _defaults(plan: Plan, operation: Operation, wiring: Wiring) -> dict[Slot, Any]:
    member = plan.member(operation)
    return {
        slot: value
        for witness in ((member,) if member else plan.members[:1])
        for (key, slot), value in witness.link.defaults.items()
        if key == operation.key and slot not in wiring.bindings[operation]
    }


def _support(plan: Plan, operation: Operation, wiring: Wiring) -> Support | None:
    """Out of the anchor's episodes, whichever step the group was tested from."""
    member = plan.member(operation) or plan.member(plan.anchor)
    if member is None or operation is plan.anchor or not member.link.together:
        return None
    link = member.link
    if link.source is plan.anchor:
        return support(link)
    usage = link.profile.usage[plan.anchor]
    required = {Input(name) for name, it in wiring.declared.items() if it.required}
    given = (
        usage.slots[slot]
        for slot, value in wiring.bindings[plan.anchor].items()
        if isinstance(value, Input) and value in required
    )
    episodes = min(given, default=usage.episodes - usage.watching)
    together = min(link.together, link.profile.together[plan.anchor, operation])
    return Support(together, max(episodes, together))


def _for_each(link: Link, wiring: Wiring) -> ForEach | None:
    if entries := wiring.lists.get(link.target):
        return ForEach(entries)
    if link.row_flow is None or link.target.effect != "read":
        return None
    rows, fan = link.row_flow.source.rows, fan_out(link)
    path = "" if rows == link.source.rows else rows or ""
    return ForEach(Field(wiring.names[link.source], path), fan.where if fan else None)


def _wait(outcome: Outcome | None, wiring: Wiring) -> Wait | None:
    if outcome is None or outcome.link.source in wiring.lists:
        return None
    link = outcome.link
    return Wait(link.target.key, wiring.values(link), outcome.until, outcome.failed)

"""Writes a plan out as a Workflow: named steps, and the values that they share."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, count
from typing import Any

from toolc.evidence.plan import (
    Declared,
    Field,
    ForEach,
    Input,
    Items,
    Row,
    Step,
    Support,
    Template,
    Value,
    Wait,
    Workflow,
)
from toolc.spec.lists import rows_path
from toolc.spec.model import Operation, Slot
from toolc.spec.resources import step_name
from toolc.spec.schema import Schema
from toolc.words import snake, split
from toolc.workflows.graph import MOSTLY, Link
from toolc.workflows.profile.flows import Source, Target, carriers
from toolc.workflows.rules.for_each import fan_out
from toolc.workflows.rules.outcomes import Outcome
from toolc.workflows.rules.plans import Member, Plan
from toolc.workflows.rules.reads import narrowing_slots


def workflow_of(plan: Plan, outcomes: Mapping[Operation, Outcome]) -> Workflow:
    draft = _Draft(plan)
    for member in plan.members:
        draft.bind(member)
    waits = {op: draft.wait(outcomes[op]) for op in plan.operations if op in outcomes}
    members = {member.operation: member for member in plan.members}
    order = plan.operations
    if (
        plan.anchor.effect == "read"
        and (peer := members.get(plan.anchor))
        and not peer.link.reads_reply
    ):
        order.sort(key=lambda operation: operation is not plan.anchor)
    steps = tuple(
        replace(
            draft.step(operation, members.get(operation)), wait=waits.get(operation)
        )
        for operation in order
        if operation not in plan.left_out
    )
    return Workflow("traces", plan.anchor.key, steps, inputs=draft.declared)


class _Draft:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._names: dict[Operation, str] = {}
        for op in sorted(plan.operations, key=lambda op: op is not plan.anchor):
            about = None if op is plan.anchor else plan.anchor
            hints = [
                word
                for word in split(op.path)
                if word not in split(step_name(op, about))
            ]
            self._names[op] = _free(
                step_name(op, about), reversed(hints), self._names.values()
            )
        self._bindings: dict[Operation, dict[Slot, Value]] = {
            op: {} for op in plan.operations
        }
        self._inputs: set[str] = set()
        self.declared: dict[str, Declared] = {}

    def bind(self, member: Member) -> None:
        operation, bound = member.operation, self._bindings[member.operation]
        for link in (member.link, *member.also):
            bound.update(self._values(link, skip=set(bound)))
        for slot in narrowing_slots(member.link):
            shared = self._shared(member.link.source, slot)
            if isinstance(shared, Input):
                self.declared[shared.name] = Declared(required=True)
        if operation.effect == "read" and operation is not self._plan.anchor:
            for slot in _habitual_slots(member.link):
                self._shared(operation, slot)

    def _values(self, link: Link, skip: Collection[Slot] = ()) -> dict[Slot, Value]:
        parts: dict[Slot, dict[Target, Value]] = {}
        for target, source in link.bindings.items():
            is_picked = source.rows is not None and link.target.effect != "read"
            if target.slot not in skip and not is_picked:
                parts.setdefault(target.slot, {})[target] = self._value(
                    link.source, source
                )
        return {slot: self._joined(link.target, found) for slot, found in parts.items()}

    def _value(self, operation: Operation, source: Source) -> Value:
        if source.slot:
            return self._shared(operation, source.slot)
        if source.rows is not None:
            return Row(source.path)
        return Field(self._names[operation], source.path)

    def _shared(self, operation: Operation, slot: Slot) -> Value:
        """What fills a step's slot, which becomes an input if nothing does yet."""
        bound = self._bindings[operation]
        if slot not in bound:
            bound[slot] = self._input(snake(slot.name or "") or "body", operation)
        return bound[slot]

    def _input(self, name: str, operation: Operation) -> Input:
        name = _free(name, [self._names[operation]], self._inputs)
        self._inputs.add(name)
        return Input(name)

    def _joined(self, operation: Operation, parts: Mapping[Target, Value]) -> Value:
        target, value = next(iter(parts.items()))
        if not target.separator:
            return Items((value,)) if target.inner else value
        halves = [
            parts.get(half) or self._other_half(operation, half)
            for half in (target._replace(side=0), target._replace(side=1))
        ]
        return Template((halves[0], target.separator, halves[1]))

    def _other_half(self, operation: Operation, half: Target) -> Input:
        parameter = operation.inputs[half.slot]
        rest = self._input(
            _half_name(parameter.name, parameter.description, half), operation
        )
        where = ("before", "after")[half.side]
        self.declared[rest.name] = Declared(
            f"The part of {parameter.name} {where} `{half.separator}`; "
            "this tool fills in the rest.",
            Schema.of({"type": "string"}),
            required=True,
        )
        return rest

    def wait(self, outcome: Outcome) -> Wait:
        link = outcome.link
        return Wait(link.target.key, self._values(link), outcome.until, outcome.failed)

    def step(self, operation: Operation, member: Member | None) -> Step:
        bindings = self._bindings[operation]
        step = Step(
            self._names[operation],
            operation.key,
            bindings,
            open=operation is self._plan.anchor or operation.effect != "read",
            defaults={
                s: v for s, v in self._defaults(operation, member) if s not in bindings
            },
        )
        if member is None:
            tested = (
                m.link for m in self._plan.members if m.operation is self._plan.anchor
            )
            return replace(step, support=next(map(_support, tested), None))
        link = member.link
        return replace(
            step,
            optional=member.optional,
            for_each=self._for_each(link),
            support=None if operation is self._plan.anchor else _support(link),
        )

    def _defaults(
        self, operation: Operation, member: Member | None
    ) -> Iterator[tuple[Slot, Any]]:
        for witness in (member,) if member else self._plan.members[:1]:
            for (key, slot), value in witness.link.defaults.items():
                if key == operation.key:
                    yield slot, value

    def _for_each(self, link: Link) -> ForEach | None:
        if link.row_flow is None or link.target.effect != "read":
            return None
        rows, fan = link.row_flow.source.rows, fan_out(link)
        path = "" if rows == rows_path(link.source) else rows or ""
        return ForEach(
            Field(self._names[link.source], path), fan.where if fan else None
        )


def _support(link: Link) -> Support:
    given = link.profile.usage[link.source].slots
    narrowed = (given[slot] for slot in narrowing_slots(link))
    return Support(link.together, min(narrowed, default=link.episodes))


def _habitual_slots(link: Link) -> list[Slot]:
    """Optional slots that callers nearly always set, and so must still be able to."""
    return [
        slot
        for slot, parameter in link.target.inputs.items()
        if slot in carriers(link.target)
        and not parameter.required
        and link.count(lambda seen, slot=slot: slot in seen.target_slots)
        >= MOSTLY * link.together
    ]


def _half_name(name: str, description: str, half: Target) -> str:
    """`head`, where the spec spells the value out as `base...head`."""
    spelled = re.search(rf"(\w+)\}}?{re.escape(half.separator)}\{{?(\w+)", description)
    word = snake(spelled[half.side + 1]) if spelled else ""
    return word or f"{snake(name)}_{('start', 'end')[half.side]}"


def _free(name: str, hints: Iterable[str], taken: Collection[str]) -> str:
    hinted = (f"{hint}_{name}" for hint in hints)
    marked = (f"{'other_' * times}{name}" for times in count(1))
    return next(free for free in chain([name], hinted, marked) if free not in taken)

"""An episode without its noise: the distinct calls that worked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from toolc.evidence.calls import Call, Episode
from toolc.spec.model import Operation, Slot
from toolc.workflows.profile.flows import Offers, Source, Target, offers, targets

Choices = frozenset[tuple[str, Slot, Any]]
"""Values of the spec's own enums, each with the operation and slot that took it."""


@dataclass(eq=False)
class Use:
    """A call, and those that repeated it."""

    calls: list[Call]
    position: int
    writes_before: int
    targets: list[tuple[Target, str]]
    inputs: Mapping[str, list[Source]]
    choices: Choices
    reply: Offers = field(default_factory=dict)

    @property
    def call(self) -> Call:
        return self.calls[0]

    @property
    def operation(self) -> Operation:
        return self.calls[0].operation


def uses_of(episode: Episode) -> list[Use]:
    """Failed probes, retries and the runtime's own lookups are left out."""
    uses: dict[tuple[Operation, str], Use] = {}
    writes = 0
    for call in episode:
        if call.role == "lookup" or not call.succeeded:
            continue
        asked = sorted(
            f"{slot}={value}"
            for slot, value in call.arguments.items()
            if slot.location != "header"
        )
        # A read that comes again after a write asks a new question.
        era = writes if call.operation.effect == "read" else 0
        key = call.operation, repr((asked, era, call.role == "step"))
        if key in uses:
            uses[key].calls.append(call)
        else:
            uses[key] = _use(call, len(uses), writes)
            writes += call.operation.effect != "read"
    wanted: set[str] = set()
    for use in reversed(uses.values()):
        use.reply = offers(use.call, wanted)
        wanted.update(text for _, text in use.targets)
    return list(uses.values())


def watches(use: Use, episode: Sequence[Use]) -> bool:
    """Whether it is a read that was repeated to follow what an earlier write began."""
    if use.operation.effect != "read" or len(use.calls) == 1 or not use.targets:
        return False
    _, key = use.targets[-1]
    return any(
        key in write.reply or key in write.inputs
        for write in episode[: use.position]
        if write.operation.effect != "read"
    )


def _use(call: Call, position: int, writes_before: int) -> Use:
    found = targets(call)
    inputs: dict[str, list[Source]] = {}
    for target, text in found:
        if not (target.inner or target.separator):
            inputs.setdefault(text, []).append(Source(target.slot))
    operation = call.operation
    choices = frozenset(
        (operation.key, slot, allowed)
        for slot, value in call.arguments.items()
        for allowed in operation.inputs[slot].schema.enum or ()
        if isinstance(allowed, str | int) and str(allowed) == str(value)
    )
    return Use([call], position, writes_before, found, inputs, choices)

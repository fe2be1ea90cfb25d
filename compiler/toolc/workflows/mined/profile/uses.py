"""An episode without its noise: the distinct calls that worked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

from toolc.facts.model import Operation
from toolc.openapi.model import Slot
from toolc.traces.calls import Call, Episode
from toolc.workflows.mined.profile.background import is_sign_in
from toolc.workflows.mined.profile.flows import (
    LINK,
    Offers,
    Source,
    Target,
    link_to,
    offers,
    targets,
)

Choices = frozenset[tuple[str, Slot, Any]]
"""Values of the spec's own enums, each with the operation and slot that took it."""

_REDIRECTS = (301, 302, 307, 308)


@dataclass(eq=False)
class Use:
    """A call, and those that repeated it."""

    calls: list[Call]
    position: int
    writes_before: int
    targets: list[tuple[Target, str]]
    inputs: Mapping[str, list[Source]]
    choices: Choices
    links: Mapping[Target, str]
    """For the parameters of its path: how a link to the same item would end."""
    reply: Offers = field(default_factory=dict)

    @property
    def call(self) -> Call:
        return self.calls[0]

    @property
    def operation(self) -> Operation:
        return self.calls[0].operation

    @property
    def writes(self) -> bool:
        """Whether later reads may see something else for it."""
        return self.operation.effect != "read" and not is_sign_in(self.operation)

    def offered(
        self, later: "Use", into: Target, text: str
    ) -> list[tuple[Source, int]]:
        """Where this reply holds an argument of a later call."""
        found = self.reply.get(text, [])
        link = later.links.get(into)
        return found + self.reply.get(LINK + link, []) if link else found


def uses_of(episode: Episode) -> list[Use]:
    """Failed probes, retries, redirects and the runtime's own lookups are left out."""
    uses: dict[tuple[Operation, str], Use] = {}
    writes = 0
    for call, following in zip_longest(episode, episode[1:]):
        if (
            call.role == "lookup"
            or not call.succeeded
            or call.operation.method == "OPTIONS"
        ):
            continue
        is_sent_on = following and following.operation is call.operation
        if is_sent_on and call.status in _REDIRECTS:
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
            writes += uses[key].writes
    wanted: set[str] = set()
    for use in reversed(uses.values()):
        use.reply = offers(use.call, wanted)
        wanted.update((text for _, text in use.targets), use.links.values())
    return list(uses.values())


def watches(use: Use, episode: Sequence[Use]) -> bool:
    """Whether it is a read that was repeated to follow what an earlier write began."""
    return len(use.calls) > 1 and any(
        follows(use, write) for write in episode[: use.position] if write.writes
    )


def follows(use: Use, write: Use) -> bool:
    """Whether it is a read of what the write made or changed."""
    if use.operation.effect != "read" or not use.targets:
        return False
    return any(
        write.offered(use, into, key) or key in write.inputs
        for into, key in _subjects(use)
    )


def leads_to_write(use: Use, episode: Sequence[Use]) -> bool:
    """Whether it is all that was read of a thing before writing to it."""
    if use.operation.effect != "read" or not use.targets:
        return False
    keys = {key for _, key in _subjects(use)}
    others = [
        other
        for other in episode
        if other.operation is not use.operation and not keys.isdisjoint(other.inputs)
    ]
    return bool(others) and all(
        other.writes and other.position > use.position for other in others
    )


def _subjects(use: Use) -> list[tuple[Target, str]]:
    """What may say which thing a read is about. A query's order tells nothing."""
    whole = [it for it in use.targets if not it[0].separator] or use.targets
    in_path = [it for it in whole if it[0].slot.location == "path"]
    return in_path[-1:] or whole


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
    links = {
        into: end for into, text in found if (end := link_to(operation, into, text))
    }
    return Use([call], position, writes_before, found, inputs, choices, links)

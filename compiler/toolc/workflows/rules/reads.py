"""Whether one read belongs with another: always, sometimes, or not, and why not."""

import re

from toolc.evidence.routes import may_hold_path
from toolc.spec.model import Operation, Slot
from toolc.spec.resources import parameter_noun
from toolc.workflows.graph import MIN_EPISODES, USUALLY, CallGraph, Link, confidence
from toolc.workflows.rules.for_each import fan_out

SOMETIMES = 0.2
"""The confidence at which a step is worth offering."""

_LIFT = 1.5
_FIRST = 0.75


def judge_read(graph: CallGraph, link: Link) -> str:
    """`usual` or `occasional` for a possible step; any other verdict is an objection."""
    if objection := _objection(graph, link):
        return objection
    sure = confidence(_undisturbed(link), link.episodes)
    if not link.unbound and (sure >= USUALLY or narrowing_slots(link)):
        return "usual"
    return "occasional" if sure >= SOMETIMES else "rare"


def _objection(graph: CallGraph, link: Link) -> str | None:
    if link.together < MIN_EPISODES:
        return "too-few"
    if not link.bindings:
        return "unlinked"
    if _undisturbed(link) < MIN_EPISODES:
        return "after-write"
    if link.row_flow and fan_out(link) is None:
        return "picked"
    if not all(_can_be_asked(link.target, slot) for slot in link.unbound):
        return "unbound"
    if link.reads_reply:
        return None
    back = graph.link(link.target, link.source)
    if back.reads_reply and back.together * 2 > link.together:
        return "order"
    target_first = link.count(lambda seen: not seen.source_first)
    if is_under(link.source, link.target) and target_first >= _FIRST * link.together:
        return "parent"
    if not has_contrast(link):
        return None if _shares_identity(link) else "no-contrast"
    return None if _lift(link) >= _LIFT else "independent"


def _undisturbed(link: Link) -> int:
    """A read that follows a write checks that write, and is no context."""
    return link.count(lambda seen: not seen.write_between)


def narrowing_slots(link: Link) -> list[Slot]:
    """Optional slots of the source, where the target goes with it only if they are given."""
    if confidence(_undisturbed(link), link.episodes) >= USUALLY:
        return []
    slots = [
        source.slot
        for source in link.bindings.values()
        if source.slot and not link.source.inputs[source.slot].required
    ]
    given = link.profile.usage[link.source].slots
    narrowed = min((given[slot] for slot in slots), default=link.episodes)
    return slots if confidence(_undisturbed(link), narrowed) >= USUALLY else []


def _can_be_asked(operation: Operation, slot: Slot) -> bool:
    """A caller can name a file beforehand, but not a thing that is yet to be found."""
    is_path = slot.location == "path" and may_hold_path(operation.inputs[slot])
    return (
        is_path
        or (slot.location != "path" and not parameter_noun(operation, slot))
        or bool(operation.inputs[slot].schema.enum)
    )


def has_contrast(link: Link) -> bool:
    """Whether enough episodes lack the source to show what happens without it."""
    return link.profile.episodes - link.episodes >= MIN_EPISODES


def _lift(link: Link) -> float:
    profile = link.profile
    both = profile.together[link.source, link.target]
    alone = profile.usage[link.target].episodes - both
    without = alone / (profile.episodes - link.episodes)
    return both / link.episodes / without if without > 0 else float("inf")


def _shares_identity(link: Link) -> bool:
    """Whether the target is about the source's own item, and not just its scope."""
    path = [slot for slot in link.source.inputs if slot.location == "path"]
    shared = {source.slot for source in link.bindings.values()}
    return not shared <= set(path[:-1])


def is_under(child: Operation, parent: Operation) -> bool:
    inner, outer = (re.sub(r"\{[^{}]*\}", "{}", op.path) for op in (child, parent))
    return inner != outer and inner.startswith(outer.rstrip("/") + "/")

"""Whether one read belongs with another: always, sometimes, or not, and why not."""

import re

from toolc.evidence.plan import Support
from toolc.evidence.routes import may_hold_path
from toolc.spec.model import Operation, Slot
from toolc.spec.resources import parameter_noun
from toolc.workflows.graph import (
    MIN_EPISODES,
    SOMETIMES,
    USUALLY,
    CallGraph,
    Link,
    confidence,
)
from toolc.workflows.rules.for_each import fan_out
from toolc.workflows.rules.polls import is_repeated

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
    return None if link.reads_reply else _coincidence(graph, link)


def _coincidence(graph: CallGraph, link: Link) -> str | None:
    """Why two reads might meet, with only inputs in common, and not be one task."""
    if is_repeated(link.profile.usage[link.target]):
        return "poll"
    back = graph.link(link.target, link.source)
    if back.reads_reply and back.together * 2 > link.together:
        return "order"
    if is_under(link.source, link.target):
        target_first = link.count(lambda seen: not seen.source_first)
        return "parent" if target_first >= _FIRST * link.together else None
    if not has_contrast(link):
        return None if _shares_identity(link) else "no-contrast"
    return None if _lift(link) >= _LIFT else "independent"


def _undisturbed(link: Link) -> int:
    """A read that follows a write checks that write, and is no context."""
    return link.count(lambda seen: not seen.write_between)


def narrowing_slots(link: Link) -> list[Slot]:
    """Optional slots of the source without which the target does not go with it."""
    slots = [
        source.slot
        for source in link.bindings.values()
        if source.slot and not link.source.inputs[source.slot].required
    ]
    hits = _undisturbed(link)
    narrows = (
        confidence(hits, link.episodes)
        < USUALLY
        <= confidence(hits, _given(link, slots))
    )
    return slots if narrows else []


def support(link: Link) -> Support:
    return Support(link.together, _given(link, narrowing_slots(link)))


def _given(link: Link, slots: list[Slot]) -> int:
    episodes = link.profile.usage[link.source].slots
    return min((episodes[slot] for slot in slots), default=link.episodes)


def _can_be_asked(operation: Operation, slot: Slot) -> bool:
    """A caller can name a file beforehand, but not a thing that is yet to be found."""
    parameter = operation.inputs[slot]
    if slot.location == "path":
        return bool(parameter.schema.enum) or may_hold_path(parameter)
    return parameter_noun(operation, slot) is None


def has_contrast(link: Link) -> bool:
    """Whether enough episodes lack the source to show what happens without it."""
    return link.profile.episodes - link.episodes >= MIN_EPISODES


def _lift(link: Link) -> float:
    """How much likelier the target is with the source than without it."""
    profile, episodes = link.profile, support(link).episodes
    elsewhere = profile.usage[link.target].episodes - link.together
    # Smoothed, since a few episodes may all lack a common call by chance.
    without = (elsewhere + 1) / (profile.episodes - episodes + 2)
    return link.together / episodes / without


def _shares_identity(link: Link) -> bool:
    """Whether the target is about the source's own item, and not just its scope."""
    path = [slot for slot in link.source.inputs if slot.location == "path"]
    shared = {link.bindings[target].slot for target in link.varies}
    return not shared <= set(path[:-1])


def is_under(child: Operation, parent: Operation) -> bool:
    inner, outer = (re.sub(r"\{[^{}]*\}", "{}", op.path) for op in (child, parent))
    return inner != outer and inner.startswith(outer.rstrip("/") + "/")

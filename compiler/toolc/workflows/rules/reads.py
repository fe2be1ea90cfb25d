"""Whether one read belongs with another: always, sometimes, or not, and why not."""

import re

from toolc.evidence.plan import Support
from toolc.evidence.routes import may_hold_path
from toolc.spec.model import Operation, Slot
from toolc.spec.resources import parameter_noun
from toolc.workflows.graph import (
    MIN_EPISODES,
    MOSTLY,
    SOMETIMES,
    USUALLY,
    CallGraph,
    Link,
    confidence,
)
from toolc.workflows.rules.for_each import fan_out
from toolc.workflows.rules.polls import is_repeated

MAX_STEPS = 6

_LIFT = 1.5
_FIRST = 0.75


def judge_read(graph: CallGraph, link: Link) -> str:
    """`usual` or `occasional` for a possible step; anything else is an objection."""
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
    is_parent = is_under(link.source, link.target)
    target_first = link.count(lambda seen: not seen.source_first)
    if is_parent and target_first >= _FIRST * link.together:
        return "parent"
    if link.profile.episodes - link.episodes < MIN_EPISODES:
        return None if _stands_out(graph, link) else "no-contrast"
    return None if is_parent or _lift(link) >= _LIFT else "independent"


def _stands_out(graph: CallGraph, link: Link) -> bool:
    """With no episodes to compare, only the spec's structure can speak for a step."""
    if not _shares_identity(link):
        return False
    crowd = [
        other.target
        for other in graph.links_from(link.source)
        if other.target.effect == "read"
        and other.bindings
        and other.together >= MOSTLY * link.episodes
    ]
    # Everything goes with everything where each episode holds the same many tasks.
    parts = [read for read in crowd if is_under(read, link.source)]
    return len(crowd) < MAX_STEPS or (
        link.target in parts and len(parts) * 2 <= len(crowd)
    )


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
    return slots if narrows and link.target.effect == "read" else []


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

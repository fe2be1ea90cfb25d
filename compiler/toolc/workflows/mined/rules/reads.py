"""Whether one read belongs with another: always, sometimes, or not, and why not."""

import re

from toolc.facts.model import Operation
from toolc.facts.resources import parameter_noun
from toolc.openapi.model import Slot
from toolc.traces.routes import may_hold_path
from toolc.workflows.mined.graph import (
    MIN_EPISODES,
    MOSTLY,
    SOMETIMES,
    USUALLY,
    CallGraph,
    Link,
    confidence,
)
from toolc.workflows.mined.rules.for_each import fan_out
from toolc.workflows.mined.rules.polls import is_repeated
from toolc.workflows.model import Support

MAX_STEPS = 6

_LIFT = 1.5
_SCOPE_LIFT = 2
_FIRST = 0.75
_NO_TEXT = re.compile(r"audio/|image/|video/|application/(?:g?zip|pdf)")


def judge_read(graph: CallGraph, link: Link) -> str:
    """`usual` or `occasional` for a possible step; anything else is an objection."""
    if objection := _objection(graph, link):
        return objection
    sure = confidence(_undisturbed(link), link.episodes)
    if not link.unbound and (sure >= USUALLY or narrowing_slots(link)):
        return "usual"
    if sure < SOMETIMES:
        return "rare"
    is_usual = confidence(_undisturbed(link), link.episodes - glances(link)) >= USUALLY
    return "usual" if is_usual and not link.unbound else "occasional"


def glances(link: Link) -> int:
    """A look before a write is another task, and says little against this one."""
    with_target = link.profile.before_write[link.source, link.target]
    return link.profile.usage[link.source].before_write - with_target


def _objection(graph: CallGraph, link: Link) -> str | None:
    if link.together < MIN_EPISODES:
        return "too-few"
    if not link.bindings or _shares_only_tenancy(link):
        return "unlinked"
    if any(map(_says_nothing, (link.source, link.target))):
        return "no-text"
    if _undisturbed(link) < MIN_EPISODES:
        return "after-write"
    if link.row_flow and fan_out(link) is None:
        return "picked"
    if not all(_can_be_asked(link.target, slot) for slot in link.unbound):
        return "unbound"
    return None if link.reads_reply else _coincidence(graph, link)


def _shares_only_tenancy(link: Link) -> bool:
    """A read about one item is not tied to all else that its tenant has."""
    path = (slot for slot in link.source.inputs if slot.location == "path")
    return not all(link.profile.is_tenancy(link.source, slot) for slot in path) and all(
        source.slot and link.profile.is_tenancy(link.source, source.slot)
        for source in link.bindings.values()
    )


def _says_nothing(read: Operation) -> bool:
    """A page loads an avatar with each user, and a model has no use for it."""
    return read.method == "HEAD" or bool(_NO_TEXT.match(read.success.media_type or ""))


def _coincidence(graph: CallGraph, link: Link) -> str | None:
    """Why two reads might meet, with only inputs in common, and not be one task."""
    # Some clients load a whole view twice.
    is_reloaded = is_repeated(link.profile.usage[link.source]) and _shares_identity(
        link
    )
    polled = link.count(lambda seen: seen.polled)
    if confidence(polled, link.together) >= SOMETIMES and not is_reloaded:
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
    return None if is_parent or _is_lifted(link) else "independent"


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


def _is_lifted(link: Link) -> bool:
    """Whether the target is much likelier with the source than without it."""
    profile = link.profile
    episodes = max(support(link).episodes - glances(link), link.together)
    elsewhere = profile.usage[link.target].episodes - link.together
    # Smoothed, since a few episodes may all lack a common call by chance.
    without = (elsewhere + 1) / (profile.episodes - episodes + 2)
    if _shares_identity(link):
        return link.together / episodes >= _LIFT * without
    # Only the counts speak for it, and among many pairs some are lucky.
    return confidence(link.together, episodes) >= _SCOPE_LIFT * without


def _shares_identity(link: Link) -> bool:
    """Whether the target is about the source's own item, and not just its scope."""
    path = [slot for slot in link.source.inputs if slot.location == "path"]
    scope = {
        *path[:-1],
        *(slot for slot in path if link.profile.is_tenancy(link.source, slot)),
    }
    if link.source.path.rstrip("/").endswith("}"):
        scope -= set(path[-1:])
    return not {link.bindings[target].slot for target in link.varies} <= scope


def is_under(child: Operation, parent: Operation) -> bool:
    inner, outer = (re.sub(r"\{[^{}]*\}", "{}", op.path) for op in (child, parent))
    return inner != outer and inner.startswith(outer.rstrip("/") + "/")

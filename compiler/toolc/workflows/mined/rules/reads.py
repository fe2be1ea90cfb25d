"""Whether one read belongs with another: always, sometimes, or not, and why not."""

import re

from toolc.facts.model import Operation
from toolc.facts.paths import blanked
from toolc.facts.resources import parameter_noun
from toolc.openapi.model import Slot
from toolc.traces.routes import may_hold_path
from toolc.workflows.mined.graph import (
    MIN_EPISODES,
    MOSTLY,
    SOMETIMES,
    USUALLY,
    CallGraph,
    Edge,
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


def judge_read(graph: CallGraph, edge: Edge) -> str:
    """`usual` or `occasional` for a possible step; anything else is an objection."""
    if objection := _objection(graph, edge):
        return objection
    sure = confidence(_undisturbed(edge), edge.episodes)
    if not edge.unbound and (sure >= USUALLY or narrowing_slots(edge)):
        return "usual"
    if sure < SOMETIMES:
        return "rare"
    is_usual = confidence(_undisturbed(edge), edge.episodes - glances(edge)) >= USUALLY
    return "usual" if is_usual and not edge.unbound else "occasional"


def glances(edge: Edge) -> int:
    """A look before a write is another task, and says little against this one."""
    with_target = edge.profile.before_write[edge.source, edge.target]
    return edge.profile.usage[edge.source].before_write - with_target


def _objection(graph: CallGraph, edge: Edge) -> str | None:
    if edge.together < MIN_EPISODES:
        return "too-few"
    if not edge.bindings or _shares_only_tenancy(edge):
        return "unlinked"
    if any(map(says_nothing, (edge.source, edge.target))):
        return "no-text"
    if _undisturbed(edge) < MIN_EPISODES:
        return "after-write"
    if edge.row_flow and fan_out(edge) is None:
        return "picked"
    if not all(_can_be_asked(edge.target, slot) for slot in edge.unbound):
        return "unbound"
    return None if edge.reads_reply else _coincidence(graph, edge)


def _shares_only_tenancy(edge: Edge) -> bool:
    """A read about one item is not tied to all else that its tenant has."""
    path = (slot for slot in edge.source.inputs if slot.location == "path")
    return not all(edge.profile.is_tenancy(edge.source, slot) for slot in path) and all(
        source.slot and edge.profile.is_tenancy(edge.source, source.slot)
        for source in edge.bindings.values()
    )


def says_nothing(read: Operation) -> bool:
    """A page loads an avatar with each user, and a model has no use for it."""
    return read.method == "HEAD" or bool(_NO_TEXT.match(read.success.media_type or ""))


def _coincidence(graph: CallGraph, edge: Edge) -> str | None:
    """Why two reads might meet, with only inputs in common, and not be one task."""
    # Some clients load a whole view twice.
    is_reloaded = is_repeated(edge.profile.usage[edge.source]) and _shares_identity(
        edge
    )
    polled = edge.count(lambda it: it.polled)
    if confidence(polled, edge.together) >= SOMETIMES and not is_reloaded:
        return "poll"
    back = graph.edge(edge.target, edge.source)
    if back.reads_reply and back.together * 2 > edge.together:
        return "order"
    is_parent = is_under(edge.source, edge.target)
    target_first = edge.count(lambda it: not it.source_first)
    if is_parent and target_first >= _FIRST * edge.together:
        return "parent"
    if edge.profile.episodes - edge.episodes < MIN_EPISODES:
        return None if _stands_out(graph, edge) else "no-contrast"
    return None if is_parent or _is_lifted(edge) else "independent"


def _stands_out(graph: CallGraph, edge: Edge) -> bool:
    """With no episodes to compare, only the spec's structure can speak for a step."""
    if not _shares_identity(edge):
        return False
    crowd = [
        other.target
        for other in graph.edges_from(edge.source)
        if other.target.effect == "read"
        and other.bindings
        and other.together >= MOSTLY * edge.episodes
    ]
    # Everything goes with everything where each episode holds the same many tasks.
    parts = [read for read in crowd if is_under(read, edge.source)]
    return len(crowd) < MAX_STEPS or (
        edge.target in parts and len(parts) * 2 <= len(crowd)
    )


def _undisturbed(edge: Edge) -> int:
    """A read that follows a write checks that write, and is no context."""
    return edge.count(lambda it: not it.write_between)


def narrowing_slots(edge: Edge) -> list[Slot]:
    """Optional slots of the source without which the target does not go with it."""
    slots = [
        source.slot
        for source in edge.bindings.values()
        if source.slot and not edge.source.inputs[source.slot].required
    ]
    hits = _undisturbed(edge)
    narrows = (
        confidence(hits, edge.episodes)
        < USUALLY
        <= confidence(hits, _given(edge, slots))
    )
    return slots if narrows and edge.target.effect == "read" else []


def support(edge: Edge) -> Support:
    return Support(edge.together, _given(edge, narrowing_slots(edge)))


def _given(edge: Edge, slots: list[Slot]) -> int:
    episodes = edge.profile.usage[edge.source].slots
    return min((episodes[slot] for slot in slots), default=edge.episodes)


def _can_be_asked(operation: Operation, slot: Slot) -> bool:
    """A caller can name a file beforehand, but not a thing that is yet to be found."""
    parameter = operation.inputs[slot]
    if slot.location == "path":
        return bool(parameter.schema.enum) or may_hold_path(parameter)
    return parameter_noun(operation, slot) is None


def _is_lifted(edge: Edge) -> bool:
    """Whether the target is much likelier with the source than without it."""
    profile = edge.profile
    episodes = max(support(edge).episodes - glances(edge), edge.together)
    elsewhere = profile.usage[edge.target].episodes - edge.together
    # Smoothed, since a few episodes may all lack a common call by chance.
    without = (elsewhere + 1) / (profile.episodes - episodes + 2)
    if _shares_identity(edge):
        return edge.together / episodes >= _LIFT * without
    # Only the counts speak for it, and among many pairs some are lucky.
    return confidence(edge.together, episodes) >= _SCOPE_LIFT * without


def _shares_identity(edge: Edge) -> bool:
    """Whether the target is about the source's own item, and not just its scope."""
    path = [slot for slot in edge.source.inputs if slot.location == "path"]
    scope = {
        *path[:-1],
        *(slot for slot in path if edge.profile.is_tenancy(edge.source, slot)),
    }
    if edge.source.path.rstrip("/").endswith("}"):
        scope -= set(path[-1:])
    return not {edge.bindings[target].slot for target in edge.varies} <= scope


def is_under(child: Operation, parent: Operation) -> bool:
    inner, outer = blanked(child.path), blanked(parent.path)
    return inner != outer and inner.startswith(outer.rstrip("/") + "/")

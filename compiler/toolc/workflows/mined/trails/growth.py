"""Follows the data flow back from a read, for as long as a rule explains each choice.

Order, failed calls and whatever else an agent looked at play no part: a call belongs to
a trail only by giving a value that a later one took.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from toolc.facts.model import Operation
from toolc.facts.rows import entity_schema
from toolc.frozen import replace
from toolc.runtime.results.fields import name_field
from toolc.runtime.values import at, to_text
from toolc.workflows.mined.equals import are_equal, equal_groups, thing
from toolc.workflows.mined.graph import MIN_EPISODES, SOMETIMES, crosses_map
from toolc.workflows.mined.profile.compatibility import collides, compatibility
from toolc.workflows.mined.profile.cooccurrences import flows_between, write_between
from toolc.workflows.mined.profile.flows import ELEMENT, Flow, Target
from toolc.workflows.mined.profile.uses import Use
from toolc.workflows.mined.rules.reads import MAX_STEPS, says_nothing
from toolc.workflows.mined.trails.picks import Rule, Trial, learn, name_place
from toolc.workflows.mined.trails.visits import Visit, rows_in
from toolc.workflows.model import Pick

_SHORTEST_OPAQUE = 8
_MOST_CALLS = 8
"""Of one read in one episode. More are a sweep, which so many show already."""


@dataclass(frozen=True, eq=False)
class Walk:
    """One way through a trail, in one episode."""

    episode: list[Use]
    visits: dict["Stop", Visit]


@dataclass(frozen=True, eq=False)
class Stop:
    """A step of a trail."""

    operation: Operation
    """Of the equal reads that callers chose among, the one that the tool calls."""
    rule: Rule | None = None
    key: str = ""
    """The field of its row that the next stop took."""
    fills: Target | None = None
    """Where the next stop took it."""
    optional: bool = False


class Trail(NamedTuple):
    stops: list[Stop]
    """The last is where it leads."""
    walks: list[Walk]
    beside: tuple[Stop, ...] = ()
    """Other reads that went on with the same rows."""

    @property
    def episodes(self) -> int:
        return episodes_of(self.walks)

    def visits(self, stop: Stop) -> list[tuple[Walk, Visit]]:
        """Those that called the stop's own operation."""
        found = ((walk, walk.visits.get(stop)) for walk in self.walks)
        return [(w, it) for w, it in found if it and it.operation is stop.operation]


class _Find(NamedTuple):
    """A value that one read gave unasked, and a later one took."""

    walk: Walk
    source: Use
    flow: Flow
    row: int


def episodes_of(walks: Iterable[Walk]) -> int:
    return len({id(walk.episode) for walk in walks})


def grow(end: Sequence[Operation], episodes: Iterable[list[Use]]) -> list[Trail]:
    """The trails to any of these equal reads, each one stop longer than the last."""
    calls = []
    for episode in episodes:
        own = [it for it in episode if it.operation in end and _is_callers(it, episode)]
        calls += [(episode, use) for use in own[:_MOST_CALLS]]
    if not calls:
        return []
    last = Stop(_commonest(use for _, use in calls))
    trails = [Trail([last], [Walk(e, {last: Visit(use)}) for e, use in calls])]
    while len(trails) < MAX_STEPS and (longer := _extended(trails[-1])):
        trails.append(longer)
    return trails[1:]


def _is_callers(use: Use, episode: list[Use]) -> bool:
    """A tool's own steps speak neither for its picks nor against them."""
    if use.call.role != "anchor":
        return use.call.role is None
    earlier = (it for it in episode[: use.position] if it.call.role != "step")
    return any(any(_new_values(source, use)) for source in earlier)


def _commonest(uses: Iterable[Use]) -> Operation:
    counts = Counter(use.operation for use in uses)
    return min(counts, key=lambda op: (op.rows is None, -counts[op], op.key))


def _extended(trail: Trail) -> Trail | None:
    head = trail.stops[0]
    finds = _nearest_source([f for walk in trail.walks for f in _finds(walk, head)])
    # Callers who have the value at hand start further on, and count against nothing else.
    if not finds or episodes_of(it.walk for it in finds) * 3 < trail.episodes:
        return None
    key = _key(finds, head)
    by_walk = {it.walk: it for it in finds if it.flow.source.path == key}
    operation = _commonest(it.source for it in by_walk.values())
    visits = {walk: _visit(it.source, it.row) for walk, it in by_walk.items()}
    places = Counter(
        it.flow.target
        for walk, it in by_walk.items()
        if walk.visits[head].operation is head.operation
    )
    if not places or any(are_equal(operation, it.operation) for it in trail.stops):
        return None
    stop = Stop(
        operation, None, key, min(places, key=lambda it: (-places[it], str(it)))
    )
    if operation.rows is not None:
        stop, visits = _with_rule(stop, visits)
        if stop.rule is None:
            return None
    walks = [Walk(w.episode, {stop: it, **w.visits}) for w, it in visits.items()]
    is_name = stop.rule and stop.rule.basis == "name"
    if not is_name and episodes_of(walks) * 2 < trail.episodes and trail.stops[1:]:
        return None
    # Finding a row by its name is optional, so those who did without still count.
    others = [walk for walk in trail.walks if walk not in visits and is_name]
    return Trail([stop, *trail.stops], walks + (others if trail.stops[1:] else []))


def _with_rule(stop: Stop, visits: dict[Walk, Visit]) -> tuple[Stop, dict[Walk, Visit]]:
    if rule := learn(_trials(visits.values(), stop.key), stop.key):
        return replace(stop, rule=rule), visits
    # A whole collection that is read to fill a filter is searched by eye for a name.
    if not (stop.fills and stop.fills.inner.startswith(".")):
        return stop, visits
    named = {walk: it for walk, it in visits.items() if name_place(it)}
    if not all(_is_named_in_whole(it) for w, it in visits.items() if w not in named):
        return stop, visits
    count = len(_trials(visits.values(), stop.key))
    rule = Rule(Pick("only"), None, count, count, count >= MIN_EPISODES, "name")
    return replace(stop, rule=rule), visits


def _is_named_in_whole(visit: Visit) -> bool:
    field = isinstance(visit.row, dict) and name_field(visit.row)
    names = [at(row, field) for row in visit.rows] if field else []
    return (
        not visit.given and bool(field) and names.count(at(visit.row, field or "")) == 1
    )


def _trials(visits: Iterable[Visit], key: str) -> list[Trial]:
    by_use: dict[Use, list[Visit]] = defaultdict(list)
    for visit in visits:
        by_use[visit.use].append(visit)
    return [
        Trial(same[0], frozenset(to_text(at(it.row, key)) for it in same))
        for same in by_use.values()
    ]


def _visit(use: Use, row: int) -> Visit:
    is_list = use.operation.rows is not None
    return Visit(use, rows_in(use)[row] if is_list else use.call.data)


def _finds(walk: Walk, head: Stop) -> Iterator[_Find]:
    later = walk.visits[head].use if head in walk.visits else None
    # A reply that mentions an id which the caller has sent before is not where it is from.
    sent: set[str] = set()
    for source in walk.episode[: later.position] if later else ():
        if later and source.operation.effect == "read" and source.call.role != "step":
            for flow, row in _new_values(source, later):
                if to_text(at(_visit(source, row).row, flow.source.path)) not in sent:
                    yield _Find(walk, source, flow, row)
        sent.update(text for _, text in source.targets if not collides(text))


def _new_values(source: Use, later: Use) -> Iterator[tuple[Flow, int]]:
    if not source.reply or write_between(source, later):
        return
    holders: dict[Flow, list[int]] = defaultdict(list)
    for flow, row in flows_between(source, later):
        holders[flow].append(row)
    for (into, origin), (row, *others) in holders.items():
        # A list's rows identify its own things, and not a parent that they all mention.
        if (
            others
            or origin.slot
            or origin.segment
            or origin.rows != source.operation.rows
        ):
            continue
        # A query's list of one is recorded as its item, and a longer list is no pick.
        places = (into, into._replace(inner=into.inner + ELEMENT))
        text = to_text(at(_visit(source, row).row, origin.path))
        is_echo = any(text == asked for _, asked in source.targets)
        is_opaque = len(text) >= _SHORTEST_OPAQUE and any(map(str.isdigit, text))
        for place in () if is_echo else Visit(later).given.keys() & places:
            flow = Flow(place, origin)
            fits = is_opaque or compatibility(source.operation, later.operation, flow)
            is_data = crosses_map(source.operation.success.schema, origin)
            if fits and not (is_data or _is_state(source, flow)):
                yield flow, row


def _is_state(source: Use, flow: Flow) -> bool:
    schema = entity_schema(source.operation)
    field = schema and schema.properties.get(flow.source.path)
    return bool(field and field.enum)


def _grouped(uses: Iterable[Use]) -> list[list[Operation]]:
    return equal_groups(dict.fromkeys(use.operation for use in uses))


def _nearest_source(finds: list[_Find]) -> list[_Find]:
    """The finds of one kind of read: of the kinds that usually gave a value, the last."""
    kinds = [
        [it for it in finds if it.source.operation in group]
        for group in _grouped(it.source for it in finds)
    ]
    most = max((episodes_of(it.walk for it in kind) for kind in kinds), default=0)

    def distance(kind: list[_Find]) -> float:
        ends = (max(v.use.position for v in it.walk.visits.values()) for it in kind)
        gaps = [end - it.source.position for end, it in zip(ends, kind, strict=True)]
        return sum(gaps) / len(gaps)

    usual = [k for k in kinds if episodes_of(it.walk for it in k) * 3 >= most * 2]
    return min(usual, key=distance, default=[])


def _key(finds: Sequence[_Find], head: Stop) -> str:
    counts = Counter(it.flow.source.path for it in finds)

    def rank(find: _Find) -> tuple[object, ...]:
        path, source = find.flow.source.path, find.source
        row = _visit(source, find.row).row
        fit = compatibility(source.operation, head.operation, find.flow)
        is_count = isinstance(at(row, path), int) and not path.lower().endswith("id")
        return (
            counts[path] < 0.9 * max(counts.values()),
            -fit,
            is_count,
            len(path),
            path,
        )

    return min(finds, key=rank).flow.source.path


def with_reads_beside(trail: Trail) -> Trail:
    """With the reads that its episodes often also made of a row that it picks."""
    picked = [
        it for it in trail.stops[:-1] if not (it.rule and it.rule.basis == "name")
    ]
    found = [
        (walk, use)
        for walk in trail.walks
        for use in walk.episode
        if use.operation.effect == "read"
        and use.call.role != "step"
        and not says_nothing(use.operation)
        # The picked row is in the result already.
        and all(thing(use.operation) != thing(it.operation) for it in trail.stops)
        and any(_takes_row(use, walk.visits[it], it.key) for it in picked)
    ]
    beside = []
    for group in _grouped(use for _, use in found):
        own = [(walk, use) for walk, use in found if use.operation in group]
        count = episodes_of(walk for walk, _ in own)
        if count > 1 and count >= SOMETIMES * trail.episodes:
            is_rare = count * 2 <= trail.episodes
            beside.append(
                stop := Stop(_commonest(it for _, it in own), optional=is_rare)
            )
            for walk, use in own:
                walk.visits.setdefault(stop, Visit(use))
    beside.sort(key=lambda it: it.optional)
    return trail._replace(beside=tuple(beside[: MAX_STEPS - len(trail.stops)]))


def _takes_row(use: Use, visit: Visit, key: str) -> bool:
    taken = (
        row for flow, row in _new_values(visit.use, use) if flow.source.path == key
    )
    return any(_visit(visit.use, row).row is visit.row for row in taken)

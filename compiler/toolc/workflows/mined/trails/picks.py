"""The rule by which callers chose a row, if one rule explains what they did."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from toolc.facts.rows import entity_schema
from toolc.runtime.results.fields import name_field, value_kind
from toolc.runtime.values import at, ordinal, to_text
from toolc.words import last_word, snake, split, word_set
from toolc.workflows.mined.graph import MIN_EPISODES, MOSTLY
from toolc.workflows.mined.profile.flows import Target
from toolc.workflows.mined.trails.visits import Visit, fields_of_row, schema_of, texts
from toolc.workflows.model import Pick

_MOST = 2 / 3
"""The share that a rule must explain, if the callers themselves asked for it."""
_NEARLY_ALL = 3 / 4
"""The share that any other must, and it must also beat chance."""
_LUCK = 0.05
_SEQUENCES = word_set("at created id number time timestamp version")
_BESIDE_FIELD = word_set("asc ascending at desc descending")
_BEGINNINGS = ("start", "creat")


class Trial(NamedTuple):
    """One reading of a list, and the keys of the rows that were then followed."""

    visit: Visit
    taken: frozenset[str]


class State(NamedTuple):
    """A field of a row, and the values of the spec's own that it must have."""

    field: str
    values: tuple[Any, ...]

    def fits(self, row: Any) -> bool:
        return at(row, self.field) in self.values


@dataclass(frozen=True)
class Rule:
    pick: Pick
    state: State | None
    hits: int
    trials: int
    is_sure: bool
    """Whether luck is no likely explanation."""
    basis: Literal["name", "asked", "seen"] = "seen"
    """`asked` where the callers filtered or sorted the list to that end."""


def chosen(rows: Sequence[Any], pick: Pick) -> Any:
    """The row that the tool would go on with, or None."""
    if not pick.by or not rows[1:]:
        return rows[0] if rows and not (pick.rule == "only" and rows[1:]) else None
    ranks = [(ordinal(at(row, pick.by)), row) for row in rows]
    dated = [it for it in ranks if type(it[0]) is not str and _is_number(it[0])]
    best = max if pick.rule == "latest" else min
    return best(dated, key=lambda it: it[0])[1] if dated else None


def learn(trials: Sequence[Trial], key: str) -> Rule | None:
    """Of the rules that fit, the one that explains most, and then the plainest."""
    if sum(bool(name_place(it.visit)) for it in trials) >= _MOST * len(trials):
        rule = _judged(trials, key, Pick("only"), None, tried=1)
        return rule and Rule(rule.pick, None, rule.hits, len(trials), True, "name")
    asked = _asked_state(trials)
    rules = []
    for state in [asked] if asked else [None, *_shared_states(trials)]:
        picks = list(_picks(trials, state))
        # Picks that always agree, as those by a row's several dates do, are one try.
        tried = {
            tuple(_guess(it, key, pick, state) for it in trials)
            for pick in picks
            if pick.rule != "earliest"
        }
        rules += [_judged(trials, key, it, state, len(tried) or 1) for it in picks]
    # A rule that is sure must not stand in for one that fits better, and may be the truth.
    return max(filter(None, rules), key=lambda it: (it.hits, it.is_sure), default=None)


def _judged(
    trials: Sequence[Trial], key: str, pick: Pick, state: State | None, tried: int
) -> Rule | None:
    hits = sum({_guess(it, key, pick, state)} == it.taken for it in trials)
    fitting = [max(len(_fitting(it, state)), 1) for it in trials]
    is_sorted = _is_asked_order(trials, pick)
    is_filtered = state is not None and state == _asked_state(trials)
    is_sole = fitting.count(1) >= _MOST * len(trials)
    if hits < (_MOST if is_sorted or is_sole else _NEARLY_ALL) * len(trials):
        return None
    tried *= 2 if pick.rule == "earliest" else 1
    is_sure = is_sorted or is_sole or _luck(fitting, hits) * tried <= _LUCK
    if state and not is_filtered:
        rows = [len(it.visit.rows) for it in trials]
        is_sure &= _luck(rows, hits) * tried * _kinds_of_state(trials) <= _LUCK
    basis: Literal["asked", "seen"] = "asked" if is_sorted or is_filtered else "seen"
    return Rule(pick, state, hits, len(trials), is_sure and hits >= MIN_EPISODES, basis)


def _luck(choices: Sequence[int], hits: int) -> float:
    """How likely so many hits are, or more, for one who draws each row blindly."""
    odds = [1.0]
    for p in (1 / rows for rows in choices):
        odds = [
            a * (1 - p) + b * p for a, b in zip([*odds, 0], [0, *odds], strict=True)
        ]
    return sum(odds[hits:])


def _fitting(trial: Trial, state: State | None) -> list[Any]:
    return [row for row in trial.visit.rows if state is None or state.fits(row)]


def _guess(trial: Trial, key: str, pick: Pick, state: State | None) -> str:
    return to_text(at(chosen(_fitting(trial, state), pick), key))


def _picks(trials: Sequence[Trial], state: State | None) -> Iterator[Pick]:
    """The likeliest first, for those that explain as much."""
    sequences = _sequences(trials)
    latest = [Pick("latest", field) for field in sequences]
    earliest = [Pick("earliest", field) for field in sequences]
    if asked := [it for it in (*latest, *earliest) if _is_asked_order(trials, it)]:
        yield asked[0]
        return
    # Where no list had a second row, nothing shows which date would decide.
    if has_choice := any(_fitting(it, state)[1:] for it in trials):
        yield from (it for it in latest if sequences[it.by])
    sorted_first = sum(bool(_order_of(it.visit)) for it in trials) * 2 > len(trials)
    if not sorted_first or _is_asked_order(trials, Pick()):
        yield Pick()
    if has_choice:
        yield from (*(it for it in latest if not sequences[it.by]), *earliest)


def _sequences(trials: Sequence[Trial]) -> dict[str, bool]:
    """The fields that may order rows in time, and whether each is a moment."""
    found: dict[str, bool] = {}
    counts: Counter[str] = Counter()
    for visit, _ in trials:
        for path, value, _ in fields_of_row(visit.row, entity_schema(visit.operation)):
            is_moment = value_kind(value) == "moment"
            if is_moment or (_is_number(value) and last_word(path) in _SEQUENCES):
                found[path] = is_moment
                counts[path] += 1
    ranked = sorted(
        (path for path in found if counts[path] >= MOSTLY * len(trials)),
        key=lambda it: (
            it.count("."),
            [not snake(it).startswith(start) for start in _BEGINNINGS],
            it,
        ),
    )
    return {path: found[path] for path in ranked}


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _order_of(visit: Visit) -> str:
    return " ".join(sorted(to_text(visit.given[place]) for place in visit.ordering))


def _is_asked_order(trials: Sequence[Trial], pick: Pick) -> bool:
    """Whether most callers had the API put first the row that this pick takes."""
    asked = Counter(filter(None, (_order_of(it.visit) for it in trials)))
    if pick.rule == "first":
        # The tool can ask for the same order only if the spec names it.
        return list(asked.values()) == [len(trials)] and all(
            schema_of(visit.operation, place).enum
            for visit, _ in trials
            for place in visit.ordering
        )
    agreeing = 0
    for order, count in asked.items():
        is_down = "-" in order[:2] or any(it.startswith("desc") for it in split(order))
        # `created` orders by `created_at`.
        is_field = (
            set(split(order)) - _BESIDE_FIELD == set(split(pick.by)) - _BESIDE_FIELD
        )
        agreeing += count * (is_field and is_down == (pick.rule == "latest"))
    return pick.rule != "only" and agreeing * 2 >= len(trials)


def _states(visit: Visit) -> Iterator[tuple[str, Any, tuple[Any, ...]]]:
    """The row's fields that hold a flag or one of the spec's values, with all of those."""
    for path, value, schema in fields_of_row(visit.row, entity_schema(visit.operation)):
        if isinstance(value, bool) or value in (schema.enum or ()):
            yield path, value, schema.enum or ()


def _asked_state(trials: Sequence[Trial]) -> State | None:
    """One that some callers filtered by, and that the others looked for themselves."""
    asked: Counter[State] = Counter()
    for visit, _ in trials:
        filters = [
            texts(it) for at, it in visit.given.items() if at not in visit.ordering
        ]
        for path, value, known in _states(visit):
            for wanted in (it for it in filters if known and texts(value) <= it):
                values = tuple(it for it in known if texts(it) <= wanted)
                asked[State(path, values)] += 1
    for state in sorted(asked, key=lambda it: (-asked[it], _plainness(it))):
        met = sum(state.fits(it.visit.row) for it in trials)
        if asked[state] * 3 >= len(trials) and met >= MOSTLY * len(trials):
            return state
    return None


def _plainness(state: State) -> tuple[bool, int, str]:
    """A flag fits half of all choices by luck, so a named state comes before it."""
    return isinstance(state.values[0], bool), state.field.count("."), state.field


def _kinds_of_state(trials: Sequence[Trial]) -> int:
    """The ways in which a field parts the rows. Each could fit the choices by luck."""
    rows = [row for it in trials for row in it.visit.rows]
    fields = {path for it in trials for path, _, _ in _states(it.visit)}
    columns = ([to_text(at(row, path)) for row in rows] for path in fields)
    return len({tuple(map(it.index, it)) for it in columns if len(set(it)) > 1})


def _shared_states(trials: Sequence[Trial]) -> list[State]:
    counts = Counter(
        State(path, (value,)) for it in trials for path, value, _ in _states(it.visit)
    )
    return [
        state
        for state in sorted(counts, key=_plainness)
        if counts[state] >= _NEARLY_ALL * len(trials)
        and not all(state.fits(row) for it in trials for row in it.visit.rows)
    ]


def name_place(visit: Visit) -> Target | None:
    """Where the list was asked for the row by its name, or by another text of its own."""
    row = visit.row if isinstance(visit.row, dict) else {}
    name = to_text(row.get(name_field(row) or "", "")).casefold()
    own = {
        value.casefold()
        for path, value, schema in fields_of_row(row, entity_schema(visit.operation))
        if isinstance(value, str)
        and name_field([path])
        and not ("." in path or schema.enum or path.lower().endswith("id"))
        and [at(other, path) for other in visit.rows].count(value) == 1
    }
    for place, value in visit.given.items():
        is_text = isinstance(value, str) and not schema_of(visit.operation, place).enum
        if is_text and place.slot.location != "path" and place not in visit.ordering:
            text = value.casefold().strip("%* ")
            if text in own or (len(text) > 2 and text in name):
                return place
    return None

"""Filters that the server ignores, always or where it does not know the value."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from typing import Any, Literal

from toolc.facts.restraint import CHANGING
from toolc.facts.verbs import ALSO_NOUNS
from toolc.observed.reads import Input, Read
from toolc.observed.samples import Sample, identities
from toolc.runtime.lists import names
from toolc.runtime.results.fields import name_field
from toolc.runtime.secrets import MASK, is_secret
from toolc.runtime.values import leaves, listed, to_text
from toolc.words import singular, split, word_set

Verdict = Literal["works", "ignored", "lax"] | None

_NOTHING: dict[str, Any] = {
    "string": "toolc-no-such-value",
    "integer": 2_147_480_001,
    "uuid": "00000000-0000-4000-8000-00000000c0de",
}
_MOMENTS = {
    "date": ("2099-01-01", "1971-01-01"),
    "date-time": ("2099-01-01T00:00:00Z", "1971-01-01T00:00:00Z"),
}
_BOUNDS = word_set("after before end from gt gte lt lte max min since start to until")
_NO_PART_OF_A_NAME = _BOUNDS | word_set("by eq filter id in is where")
_SEARCH = word_set("keyword q query search term text")
_SHAPING = word_set(
    """callback currency direction embed expand field format include lang language locale
    order orderby ordering pretty select sort sortby sorting timezone tz version view"""
)
_NEGATIONS = word_set(
    "except exclude excluded excludes excluding ne neq nin not notin without"
)
_KINDS = word_set("category kind state status type")
_EVERY = ("all", "any", "both")
_LONGEST_VALUE = 80
_MOST_CHOICES = 4


def filters_of(read: Read) -> Iterator[Input]:
    """The parameters that can do no harm when they are tried, and may narrow the rows."""
    known = {given.name for given in read.inputs}
    for given in read.inputs:
        words = set(map(singular, split(given.name)))
        acts = words & (CHANGING - ALSO_NOUNS | {"follow", "mark", "watch"})
        moves = names.plain(given.name) in (*names.TOKEN, *names.AFTER, *names.SIZE)
        is_ours = given.name in read.way.parameters or (moves and not given.format)
        is_odd = acts or words & _SHAPING or is_secret(given.name)
        is_odd = is_odd or _excludes(given.name, known)
        if not (given.required or is_ours or is_odd):
            yield given


def _excludes(name: str, known: Container[str]) -> bool:
    """Such a filter rightly gives every row for a value that matches nothing."""
    field, _, form = name.rpartition("__")
    # `name__n` is the opposite of `name`, and `name__nic` of `name__ic`.
    opposite = f"{field}__{form[1:]}".removesuffix("__")
    is_opposite = bool(field) and form.startswith("n") and opposite in known
    return is_opposite or "!" in name or not _NEGATIONS.isdisjoint(split(name))


def trials(given: Input, rows: Sequence[dict[str, Any]]) -> list[Any]:
    """The values to try, in order: one that matches nothing, then some that are real."""
    if given.format in _MOMENTS:
        extremes = list(_MOMENTS[given.format])
        return extremes if _BOUNDS.intersection(split(given.name)) else []
    real = _real_values(given, rows)[:3]
    nothing = _NOTHING.get(given.format, _NOTHING.get(given.type))
    is_about_rows = given.filters or given.noun.isalpha() or _field(given, rows)
    is_filter = is_about_rows or (given.type == "string" and not given.noun)
    if nothing is None or _BOUNDS.intersection(split(given.name)) or not is_filter:
        return real if real[1:] else []
    if given.choices:
        sorts = is_about_rows or _KINDS.intersection(split(given.name))
        blind = [nothing, *given.choices[:_MOST_CHOICES]] if sorts else []
        return real if real[1:] else blind
    return [nothing, *real[:2]]


def verdict(given: Input, samples: Sequence[Sample], path: str) -> Verdict:
    """Calls that differ in nothing else are compared."""
    groups = defaultdict(list)
    for sample in samples:
        if sample.rows(path) is not None or sample.reply.status in (400, 404, 422):
            groups[sample.scope(given.name.__eq__)].append(sample)
    narrows = is_lax = is_ignored = False
    for group in groups.values():
        sent = {_sent(given, it): it.rows(path) or [] for it in group}
        results = {value: identities(rows) for value, rows in sent.items()}
        rows = [it for it in max(sent.values(), key=len) if isinstance(it, dict)]
        if not rows or len(sent) < 2:
            continue
        narrows |= len(set(map(tuple, results.values()))) > 1
        nothing = results.keys() & set(map(to_text, _NOTHING.values()))
        takes_any = any(results[it] == results.get(None) for it in nothing)
        values = [it for it in sent if it is not None and it not in nothing]
        is_lax |= takes_any
        is_ignored |= _must_narrow(given, values, rows)
        is_ignored |= takes_any and _is_blind(given, values, rows)
    if is_ignored and not narrows:
        return "ignored"
    # A tool sends only the choices, so what other values do is of no account.
    is_lax &= not (given.choices and narrows)
    return "lax" if is_lax else "works" if narrows else None


def _sent(given: Input, sample: Sample) -> str | None:
    value = sample.arguments.get(given.name)
    return None if value is None else ",".join(map(to_text, listed(value)))


def _must_narrow(given: Input, values: list[str], rows: list[dict[str, Any]]) -> bool:
    """One value may be a lower bound that every row meets, so it takes two."""
    if given.format in _MOMENTS:
        return set(values) >= set(_MOMENTS[given.format])
    real = set(map(to_text, _real_values(given, rows))).intersection(values)
    return len(real) > 1 and any(not _all_hold(given, rows, it) for it in real)


def _is_blind(given: Input, values: list[str], rows: list[dict[str, Any]]) -> bool:
    """A filter by what no row shows: no real value can be tried, and no result checked."""
    if given.depends or _field(given, rows) or is_search(given) or len(rows) < 2:
        return False
    choices = {*map(to_text, given.choices)} - {*_EVERY}
    return len(choices) > 1 and choices <= {*values} if choices else given.filters


def _real_values(given: Input, rows: Sequence[dict[str, Any]]) -> list[Any]:
    """Those that the server must know."""
    field = name_field(rows[0]) if rows and is_search(given) else _field(given, rows)
    cells = (cell for row in rows for cell in listed(row.get(field or "")))
    held = [
        it for it in dict.fromkeys(_handle(given, it) for it in cells) if it is not None
    ]
    if given.choices:
        if not held or not all(it in given.choices for it in held):
            return []
        held += [it for it in given.choices if it not in (*held, *_EVERY)]
    elif given.type == "boolean":
        held = held if set(held) == {True, False} else []
    else:
        # Zero and empty text often stand for a value that was not given.
        kinds = (str, int) if given.type == "string" else (int, float)
        held = [it for it in held if it and type(it) in kinds and MASK not in str(it)]
    return [it for it in held if len(str(it)) <= _LONGEST_VALUE]


def _handle(given: Input, cell: Any) -> Any:
    if isinstance(cell, dict):
        by_id = given.type == "integer" or given.noun
        cell = cell.get("id" if by_id else name_field(cell) or "")
    return None if isinstance(cell, dict | list) else cell


def _all_hold(given: Input, rows: list[dict[str, Any]], value: str) -> bool:
    field = None if is_search(given) else _field(given, rows)
    return all(
        any(value.casefold() in to_text(it).casefold() for it in leaves(held))
        for held in (row.get(field) if field else row for row in rows)
    )


def _field(given: Input, rows: Sequence[dict[str, Any]]) -> str | None:
    """The field of a row that it is named after."""
    fields = list(rows[0]) if rows else []
    if given.name in fields:
        return given.name
    alike = (it for it in fields if _stem(it) == _stem(given.name) != ())
    return next(alike, None)


def _stem(name: str) -> tuple[str, ...]:
    return tuple(w for w in map(singular, split(name)) if w not in _NO_PART_OF_A_NAME)


def is_search(given: Input) -> bool:
    words = _stem(given.name)
    return given.type == "string" and bool(words) and _SEARCH.issuperset(words)

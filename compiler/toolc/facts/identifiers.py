"""The fact `identifiers`: which parameters hold an opaque id, and whose."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from toolc.diagnostics import Place, refuse, suggest
from toolc.facts.answers import answer_of
from toolc.facts.model import Fact
from toolc.facts.paths import noun_of, route
from toolc.facts.resources import IDENTIFIER_WORDS, OPAQUE, parameter_noun
from toolc.openapi.model import Api, Operation, Parameter
from toolc.openapi.schema import Schema
from toolc.words import is_plural, singular, split, word_set

_OPENING = 100
_WHOLE = 300
_ID = rf"(?:{'|'.join(sorted(OPAQUE))}|identifier)s?\b"
_OPENS_WITH_ID = re.compile(
    r"\W*(?:(?:the|an?|unique|list|array|of|comma|separated)\W+)*"
    + _ID
    + "(?! that| which)"
)
_MENTIONS_ID = re.compile(rf"\b{_ID}")
_NAMED_ID = re.compile(rf"(\w+)`? {_ID}")
_OTHER_KEY = re.compile(r"\b(?:(?:user)?name|slug|key|handle|login|email|url)s?\b")
_OR_NAME = re.compile(r"\bid,? or (?:an? |its |the )?name\b")
_FUSED_ID = re.compile(r"(?<=\w{3})ids?$")
_NO_NOUNS = word_set("after before by from or sha since to until with")
_ID_TYPES = (("string",), ("integer",))
_ENOUGH_TO_GENERALISE = 3

_Kind = tuple[str, tuple[str, ...]]
"""A noun and its types: `labels` may be ids as integers, and names as text."""


class _Habits(NamedTuple):
    id_kinds: frozenset[_Kind]
    """Those that the API's descriptions mostly explain as ids."""
    paths_take_ids: bool
    """Whether `/things/{thing}` is its way to write an id."""


def find_identifiers(api: Api, op: Operation) -> Fact[Mapping[str, str]]:
    """The noun of each, by the parameter's name."""
    found: dict[str, str] = {}
    for slot, parameter in op.inputs.items():
        if slot.name and _holds_id(api, op, parameter):
            whose = parameter_noun(op, slot) or noun_of(split(slot.name))
            found.setdefault(slot.name, whose)
    if bare := [f"`{name}`" for name in found if is_bare_name(name)]:
        reason = f"The spec's wording or habits suggest that {bare[0]} holds an id."
        return Fact.guessed(found, reason)
    return Fact.of_spec(found, "Their names say that they are ids.")


def stated_identifiers(
    op: Operation, said: Mapping[str, str], place: Place
) -> Mapping[str, str]:
    names = [slot.name for slot in op.inputs if slot.name]
    for name in sorted(said.keys() - names):
        advice = suggest(name, names, "Use the parameter's name in the spec.")
        raise refuse(
            "config-unfit", place, f"{op.key} has no parameter {name!r}.", advice
        )
    return {name: noun_of(split(whose)) for name, whose in said.items()}


def value_types(parameter: Parameter) -> tuple[str, ...]:
    """Of the value, or of each item of a list. Empty for a closed set."""
    value = parameter.schema.items or parameter.schema
    return () if value.enum else value.types


def description(parameter: Parameter) -> str:
    """As much as says what its value is."""
    return (parameter.description or parameter.schema.description)[:_WHOLE].lower()


@lru_cache(maxsize=1 << 14)
def is_bare_name(name: str) -> bool:
    """A noun such as `customer`, which does not say what kind of key it holds."""
    words = split(name)
    if not words or not _NO_NOUNS.isdisjoint(words):
        return False
    is_fused = len(words) == 1 and _FUSED_ID.search(words[0])
    return not is_fused and IDENTIFIER_WORDS.isdisjoint(map(singular, words))


def _holds_id(api: Api, op: Operation, parameter: Parameter) -> bool:
    value, types = parameter.schema.items or parameter.schema, value_types(parameter)
    # Some specs give no type, or call every number a `number`, so a name is believed.
    is_loose = types in ((), ("number",)) and not value.enum
    if types not in _ID_TYPES and (not is_loose or is_bare_name(parameter.name)):
        return False
    said = _says_id(api, parameter)
    if said is not None:
        return said
    habits, kind = _habits(api), _kind(parameter)
    if parameter.location == "path" and _names_its_segment(op, parameter):
        is_likely = habits.paths_take_ids or kind[1] == ("integer",)
    else:
        # Whole numbers that are called after one of the API's collections.
        is_numbers = kind[1] == ("integer",) and (
            bool(parameter.schema.items) or _is_read_as_item(api, op, parameter)
        )
        is_likely = is_numbers and kind[0] in _nouns(api)
    return is_likely or kind in habits.id_kinds


def _is_read_as_item(api: Api, op: Operation, parameter: Parameter) -> bool:
    """Whether what is written as `site: 7` comes back as `site: {id: 7}`."""
    if parameter.location != "body":
        return False
    read = api.operations.get(f"GET {op.path}")
    answers = filter(None, (answer_of(op), answer_of(read) if read else None))
    rows = (row for it in answers for row in (it, it.items, *_arrays(it)) if row)
    fields = (row.properties.get(parameter.name) for row in rows)
    return any(field and "id" in field.properties for field in fields)


def _arrays(envelope: Schema) -> Iterator[Schema | None]:
    return (field.items for field in envelope.properties.values())


def _says_id(api: Api, parameter: Parameter) -> bool | None:
    """None where a bare name's description does not say."""
    form = (parameter.schema.items or parameter.schema).format
    if form in ("binary", "byte", "uuid"):
        return form == "uuid"
    said = parameter.description or parameter.schema.description
    # As text, a `pk` may be a public key or a partition's.
    if parameter.name.lower().endswith("pk") and value_types(parameter) == ("string",):
        return bool(_MENTIONS_ID.search(said.lower()))
    return _reads_as_id(parameter.name, said, _nouns(api))


@lru_cache(maxsize=1 << 14)
def _reads_as_id(name: str, text: str, nouns: frozenset[str]) -> bool | None:
    text, words = text[:_WHOLE].lower().replace("_", " "), split(name)
    if not is_bare_name(name):
        # `dag_id_pattern` is no id, and neither is an `order_by` that may sort by one.
        ends = " ".join((*words[:1], *words[-1:]))
        if _FUSED_ID.search(name):
            ends += f" {text}"
        return bool(_MENTIONS_ID.search(ends) or _OPENS_WITH_ID.match(text))
    if _OR_NAME.search(text):
        return False
    opening = text[:_OPENING].partition(". ")[0]
    said = "id" in opening and _opens_as_id(nouns, words, opening)
    return None if said == bool(_OTHER_KEY.search(opening)) else said


def _opens_as_id(nouns: frozenset[str], words: tuple[str, ...], opening: str) -> bool:
    last = singular(words[-1])
    if _OPENS_WITH_ID.match(opening) or last in map(
        singular, _NAMED_ID.findall(opening)
    ):
        return True
    # Looser wording counts only for a thing that the API has: `Filter by id` is no id.
    is_about_it = last in "".join(split(opening)) and noun_of(words) in nouns
    return is_about_it and bool(_MENTIONS_ID.search(opening))


@lru_cache(maxsize=1)
def _nouns(api: Api) -> frozenset[str]:
    routes = (route(op) for op in api.operations.values())
    things = {thing for way in routes for thing in way.things}
    # Some APIs call a collection by the singular: `/boat/{id}`.
    return frozenset(
        noun_of(it.words)
        for it in things
        if is_plural(it.words[-1]) or not OPAQUE.isdisjoint(it.keys)
    )


def _kind(parameter: Parameter) -> _Kind:
    return noun_of(split(parameter.name)), value_types(parameter)


def _names_its_segment(op: Operation, parameter: Parameter) -> bool:
    whose = parameter_noun(op, parameter.slot) or ""
    return f"_{whose}".endswith(f"_{noun_of(split(parameter.name))}")


@lru_cache(maxsize=1)
def _habits(api: Api) -> _Habits:
    """A parameter that says nothing goes by its namesakes, so that every tool agrees."""
    votes: dict[bool | None, Counter[_Kind]] = {
        k: Counter() for k in (True, False, None)
    }
    in_paths, items = set(), set()
    for op in api.operations.values():
        for parameter in op.inputs.values():
            if not (
                is_bare_name(parameter.name) and value_types(parameter) in _ID_TYPES
            ):
                continue
            name = _kind(parameter)
            votes[_says_id(api, parameter)][name] += 1
            if parameter.location == "path":
                in_paths.add(name)
                if _names_its_segment(op, parameter):
                    items.add((parameter_noun(op, parameter.slot) or "", name[1]))
    ids = frozenset(
        name
        for name, count in votes[True].items()
        if count > 2 * votes[False][name]
        and (name in in_paths or 4 * count >= votes[None][name])
    )
    others = in_paths.intersection(votes[False]) - ids
    paths_take_ids = len(in_paths & ids) >= _ENOUGH_TO_GENERALISE + 3 * len(others)
    if paths_take_ids:
        # `/payment_intents/{intent}` shows what a body's `payment_intent` holds.
        ids |= {kind for kind in items if not votes[False][kind]}
    return _Habits(ids, paths_take_ids)

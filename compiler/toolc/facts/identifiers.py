"""Whether a parameter with a bare name, such as `customer`, holds an id."""

import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from toolc.facts.model import Api, Operation
from toolc.facts.resources import IDENTIFIER_WORDS, noun_of, parameter_noun
from toolc.openapi.model import Parameter
from toolc.words import singular, split, word_set

_OPENING = 100
_ID = r"(?:ids?|identifiers?|uuids?)\b"
_OPENS_WITH_ID = re.compile(
    r"\W*(?:(?:the|an?|unique|list|array|of|comma|separated)\W+)*" + _ID
)
_NAMED_ID = re.compile(rf"(\w+)`? {_ID}")
_ID_OF = re.compile(r"\bids? of (\w+(?: \w+){0,2})")
_OTHER_KEY = re.compile(
    r"\b(?:(?:user)?names?|slugs?|keys?|handles?|login|emails?|urls?)\b"
)
_FUSED_ID = re.compile(r"(?<=\w{3})ids?$")
_OR_NAME = re.compile(r"\b(?:ID|id),? or (?:an? |its |the )?name\b")
_NO_NOUNS = word_set("after before by from sha since to until with")
_ENOUGH_TO_GENERALISE = 3

_Kind = tuple[str, tuple[str, ...]]
"""A noun and its types: `labels` may be ids as integers, and names as text."""


class _Habits(NamedTuple):
    id_kinds: frozenset[_Kind]
    """Those that the API's descriptions mostly explain as ids."""
    paths_take_ids: bool
    """Whether `/things/{thing}` is its way to write an id."""


def is_bare_id(api: Api, op: Operation, parameter: Parameter) -> bool:
    """By its own account or else by the API's habit, so that every tool agrees."""
    if not _is_bare(parameter):
        return False
    own = _says_id(parameter)
    if own is not None:
        return own
    habits = _habits(api)
    likely = habits.paths_take_ids or "integer" in parameter.schema.types
    if likely and parameter.location == "path" and _names_its_segment(op, parameter):
        return True
    return _kind(parameter) in habits.id_kinds


def _kind(parameter: Parameter) -> _Kind:
    value = parameter.schema.items or parameter.schema
    return noun_of(split(parameter.name)), value.types


def _is_bare(parameter: Parameter) -> bool:
    if not _is_bare_name(parameter.name):
        return False
    value = parameter.schema.items or parameter.schema
    return not value.enum and value.types in (("string",), ("integer",))


@lru_cache(maxsize=1 << 14)
def _is_bare_name(name: str) -> bool:
    words = split(name)
    if not words or not _NO_NOUNS.isdisjoint(words):
        return False
    is_fused = len(words) == 1 and _FUSED_ID.search(words[0])
    return not is_fused and IDENTIFIER_WORDS.isdisjoint(map(singular, words))


def _says_id(parameter: Parameter) -> bool | None:
    """None where the parameter does not say."""
    if (parameter.schema.items or parameter.schema).format == "uuid":
        return True
    return _reads_as_id(parameter.name, parameter.description)


@lru_cache(maxsize=1 << 14)
def _reads_as_id(name: str, description: str) -> bool | None:
    if _OR_NAME.search(description):
        return False
    opening = description[:_OPENING].partition(". ")[0].lower()
    last = singular(split(name)[-1])
    said = "id" in opening and bool(
        _OPENS_WITH_ID.match(opening)
        or last in map(singular, _NAMED_ID.findall(opening))
        or any(last in map(singular, m.split()) for m in _ID_OF.findall(opening))
    )
    return None if said == bool(_OTHER_KEY.search(opening)) else said


def _names_its_segment(op: Operation, parameter: Parameter) -> bool:
    whose = parameter_noun(op, parameter.slot) or ""
    return f"_{whose}".endswith(f"_{noun_of(split(parameter.name))}")


@lru_cache(maxsize=1)
def _habits(api: Api) -> _Habits:
    votes: dict[bool | None, Counter[_Kind]] = {
        k: Counter() for k in (True, False, None)
    }
    in_paths, items = set(), set()
    for op in api.operations.values():
        for parameter in filter(_is_bare, op.inputs.values()):
            name = _kind(parameter)
            votes[_says_id(parameter)][name] += 1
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

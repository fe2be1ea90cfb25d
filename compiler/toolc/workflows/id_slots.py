"""Which slots hold an opaque id, or a name to filter by, and of what."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from toolc.spec.lists import rows_path
from toolc.spec.model import Api, Operation, Parameter
from toolc.spec.resources import OPAQUE, noun, noun_of, parameter_noun
from toolc.spec.routes import route
from toolc.spec.verbs import leading_verb, sentence
from toolc.words import is_plural, singular, split, word_set
from toolc.workflows.listings import CATEGORIES

_READABLE = word_set(
    "alias email handle index login name number path slug title username"
)
_QUALIFIERS = word_set(
    """add assigned child default dest destination exclude from include new old parent
    primary remove selected source target to"""
)
_USER_ID = re.compile(
    r"\buser(?:'s)?[ _]?(?:uu)?ids?\b|\bids? of (?:\w+ ){0,2}users?\b"
)
_INEXACT = re.compile(r"partial|prefix|substring|pattern|wildcard|regex|contain|[*!]")
_OPENING = 300
"""How much of a description says what a value is."""


def value_types(parameter: Parameter) -> tuple[str, ...]:
    """Of the value, or of each item of a list. Empty for a closed set."""
    value = parameter.schema.items or parameter.schema
    return () if value.enum else value.types


def id_nouns(api: Api, op: Operation, parameter: Parameter) -> Iterator[str]:
    """What the slot may hold the id of, likeliest first. Nothing if it holds no id."""
    words = split(parameter.name)
    if not words or not _holds_id(api, parameter) or _is_own_id(op, parameter):
        return
    thing = parameter_noun(op, parameter.slot) or noun_of(words)
    yield thing
    first, _, rest = thing.partition("_")
    if rest and first in _QUALIFIERS:
        yield rest
    value = parameter.schema.items or parameter.schema
    said = f"{_description(parameter)} {' '.join(split(value.name or ''))}"
    if parameter.location != "path" and _USER_ID.search(said.lower()):
        yield "user"


def filter_noun(op: Operation, parameter: Parameter) -> str | None:
    """The kind of thing by whose whole names this parameter filters a list."""
    words = split(parameter.name)
    thing = noun_of(words[:-1] if words[-1:] in (("name",), ("names",)) else words)
    if (
        thing in CATEGORIES
        and parameter.location == "query"
        and value_types(parameter) == ("string",)
        and op.effect == "read"
        and rows_path(op) is not None
        and noun(op) != thing
        and "name" in _said(parameter.name, _description(parameter))
        and not _INEXACT.search(parameter.description.lower())
    ):
        return thing
    return None


def _description(parameter: Parameter) -> str:
    return (parameter.description or parameter.schema.description)[:_OPENING]


@lru_cache(maxsize=1 << 14)
def _said(name: str, description: str) -> frozenset[str]:
    """What a name and its description call the value: `id`, `name`, or both."""
    words = set(map(singular, split(name) + split(description)))
    kinds = {"id": OPAQUE | {"identifier"}, "name": _READABLE}
    return frozenset(kind for kind, signs in kinds.items() if words & signs)


def _holds_id(api: Api, parameter: Parameter) -> bool:
    types, words = value_types(parameter), split(parameter.name)
    if types not in (("string",), ("integer",), ("number",)) or "or" in words:
        return False
    said = _said(parameter.name, _description(parameter))
    if said:
        return said == {"id"}
    if is_plural(words[-1]) != (parameter.schema.items is not None):
        return False
    return types == ("integer",) or _said_anywhere(api).get(parameter.name) == {"id"}


@lru_cache(maxsize=1)
def _said_anywhere(api: Api) -> dict[str, set[str]]:
    """A bare `customer` is an id if the spec says so elsewhere, and never otherwise."""
    said: dict[str, set[str]] = defaultdict(set)
    for op in api.operations.values():
        for parameter in op.inputs.values():
            said[parameter.name] |= _said(parameter.name, _description(parameter))
    return said


def _is_own_id(op: Operation, parameter: Parameter) -> bool:
    """Whether the caller chooses this id for something new, or filters its own list."""
    way = route(op.method, op.path)
    creates = leading_verb(way.deed or sentence(op.summary)) in ("create", "upsert")
    if parameter.location == "path":
        return creates and way.is_item and parameter.name in way.things[-1].keys
    own = parameter_noun(op, parameter.slot) == noun(op)
    return own and (creates or not way.deed)

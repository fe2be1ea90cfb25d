"""Which slots hold an opaque id, or a name to filter by, and of what."""

import re
from collections.abc import Iterator
from functools import lru_cache

from toolc.facts.identifiers import is_bare_id
from toolc.facts.kinds import CATEGORIES, is_a
from toolc.facts.model import Api, Operation
from toolc.facts.resources import OPAQUE, noun, noun_of, parameter_noun
from toolc.facts.routes import route
from toolc.facts.verbs import leading_verb, sentence
from toolc.openapi.model import Parameter
from toolc.words import is_plural, singular, snake, split, word_set

_ID = re.compile(rf"\b(?:{'|'.join(sorted(OPAQUE))}|identifier)s?\b")
_NO_ID = re.compile(
    r"\b(?:alias|email|external|handle|index|login|(?:user)?name|number|path|slug|token)s?\b"
)
_OTHER_KEY = re.compile(r"\b(?:code|key)s?\b")
_STAND_IN = re.compile(
    r"[`'\"]@?(?:\*|all|any|current|default|me|none|primary|root|self)[`'\"]"
)
"""A word that the API takes in the place of an id, and that no listing has."""
_AGENT = re.compile(r"(?:ee|er|or|ant|ent)$")
"""The ending of a role that a person has: assignee, owner, author, participant."""
_QUALIFIERS = word_set(
    """add assigned child default dest destination exclude from include new old parent
    primary remove selected source target to"""
)
_USER_ID = re.compile(
    r"\buser(?:'s)?[ _]?(?:uu)?ids?\b|\bids? of (?:\w+ ){0,2}users?\b(?! or| group)"
)
_INEXACT = re.compile(r"partial|prefix|substring|pattern|wildcard|regex|contain|[*!]")
_ID_TYPES = (("string",), ("integer",), ("number",))
_OPENING = 300
"""How much of a description says what a value is."""


def value_types(parameter: Parameter) -> tuple[str, ...]:
    """Of the value, or of each item of a list. Empty for a closed set."""
    value = parameter.schema.items or parameter.schema
    return () if value.enum else value.types


def id_nouns(op: Operation, parameter: Parameter) -> Iterator[str]:
    """Whose id the slot would hold, if it holds one. The likeliest comes first."""
    thing = _slot_noun(op, parameter)
    yield thing
    first, _, rest = thing.partition("_")
    if rest and (first in _QUALIFIERS or (rest == "user" and _AGENT.search(first))):
        yield rest
    if (_AGENT.search(thing) or thing == "account") and thing != noun(op):
        value = parameter.schema.items or parameter.schema
        said = f"{_description(parameter)} {snake(value.name or '')}"
        if _USER_ID.search(said.lower()):
            yield "user"


def _slot_noun(op: Operation, parameter: Parameter) -> str:
    return parameter_noun(op, parameter.slot) or noun_of(split(parameter.name))


def filter_noun(op: Operation, parameter: Parameter) -> str | None:
    """The kind of thing by whose whole names this parameter filters a list."""
    if parameter.location != "query" or op.effect != "read":
        return None
    words = split(parameter.name)
    thing = noun_of(words[:-1] if words[-1:] in (("name",), ("names",)) else words)
    if (
        thing in CATEGORIES
        and value_types(parameter) == ("string",)
        and op.rows is not None
        and noun(op) != thing
        and _takes_names(parameter)
    ):
        return thing
    return None


def _takes_names(parameter: Parameter) -> bool:
    name, said = parameter.name, _description(parameter).lower()
    if _INEXACT.search(said):
        return False
    # A "comma separated list of labels" holds names, as ids would be called ids.
    is_bare_list = "comma" in said and _says_id(name, said) is None
    return is_bare_list or "name" in f"{name.lower()} {said}"


def _description(parameter: Parameter) -> str:
    return (parameter.description or parameter.schema.description)[:_OPENING]


@lru_cache(maxsize=1 << 14)
def _says_id(name: str, description: str) -> bool | None:
    """None if neither a name nor its description says what the value is."""
    words = split(name)
    text = f"{' '.join(words)} {description.lower().replace('_', ' ')}"
    if "or" in words or _NO_ID.search(text) or _STAND_IN.search(text):
        return False
    if _ID.search(text):
        return True
    return False if _OTHER_KEY.search(text) else None


def holds_id(api: Api, op: Operation, parameter: Parameter) -> bool:
    """Whether it takes an id, and nothing that a person would write in its place."""
    types = value_types(parameter)
    if types not in _ID_TYPES or parameter.schema.format in ("binary", "byte"):
        return False
    said = _says_id(parameter.name, _description(parameter))
    if said is False or parameter.deprecated:
        return False
    name, is_array = snake(parameter.name), parameter.schema.items is not None
    if said:
        # Several ids in one string can be told apart only if commas are promised.
        is_packed = is_plural(name) and not is_array
        return not is_packed or "comma" in parameter.description.lower()
    if is_plural(name) != is_array:
        return False
    if types == ("integer",):
        return is_plural(name) or is_a(name, CATEGORIES) or parameter.location == "path"
    return is_bare_id(api, op, parameter)


def is_own_id(op: Operation, parameter: Parameter) -> bool:
    """Whether the caller chooses this id for something new, or filters its own list."""
    way = route(op.method, op.path)
    creates = leading_verb(way.deed or sentence(op.summary)) in ("create", "upsert")
    if parameter.location == "path":
        return creates and way.is_item and parameter.name in way.things[-1].keys
    if _slot_noun(op, parameter) != noun(op):
        return False
    bare = singular(parameter.name.lower())
    # Of all such words, only `id` is sure to mean the thing acted on.
    if way.is_item or (bare in OPAQUE and bare != "id"):
        return True
    is_new = op.method == "POST" and not way.deed
    return creates or is_new or op.rows is not None

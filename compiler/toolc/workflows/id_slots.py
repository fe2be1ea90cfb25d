"""Which slots hold an opaque id, or a name to filter by, and of what."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache

from toolc.spec.lists import rows_path
from toolc.spec.model import Api, Operation, Parameter
from toolc.spec.resources import OPAQUE, noun, noun_of, parameter_noun
from toolc.spec.routes import route
from toolc.spec.verbs import leading_verb, sentence
from toolc.words import is_plural, singular, snake, split, word_set
from toolc.workflows.kinds import CATEGORIES, is_a

_ID = OPAQUE | {"identifier"}
_NO_ID = word_set("alias email handle index login name number path slug token username")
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
_OPENING = 300
"""How much of a description says what a value is."""


def value_types(parameter: Parameter) -> tuple[str, ...]:
    """Of the value, or of each item of a list. Empty for a closed set."""
    value = parameter.schema.items or parameter.schema
    return () if value.enum else value.types


def id_nouns(op: Operation, parameter: Parameter) -> Iterator[str]:
    """Whose id the slot would hold, if it holds one. The likeliest comes first."""
    thing = parameter_noun(op, parameter.slot) or noun_of(split(parameter.name))
    yield thing
    first, _, rest = thing.partition("_")
    if rest and first in _QUALIFIERS:
        yield rest
    if (_AGENT.search(thing) or thing == "account") and thing != noun(op):
        value = parameter.schema.items or parameter.schema
        said = f"{_description(parameter)} {snake(value.name or '')}"
        if _USER_ID.search(said.lower()):
            yield "user"


def filter_noun(op: Operation, parameter: Parameter) -> str | None:
    """The kind of thing by whose whole names this parameter filters a list."""
    if parameter.location != "query":
        return None
    words = split(parameter.name)
    thing = noun_of(words[:-1] if words[-1:] in (("name",), ("names",)) else words)
    if (
        thing in CATEGORIES
        and value_types(parameter) == ("string",)
        and op.effect == "read"
        and rows_path(op) is not None
        and noun(op) != thing
        and ("name" in _words(parameter) or _lists_bare_nouns(parameter))
        and not _INEXACT.search(parameter.description.lower())
    ):
        return thing
    return None


def _lists_bare_nouns(parameter: Parameter) -> bool:
    """A "comma separated list of labels" holds names, as ids would be called ids."""
    return "comma" in _words(parameter) and _says_id(parameter) is None


def _description(parameter: Parameter) -> str:
    return (parameter.description or parameter.schema.description)[:_OPENING]


def _words(parameter: Parameter) -> set[str]:
    return set(map(singular, split(parameter.name) + split(_description(parameter))))


def _says_id(parameter: Parameter) -> bool | None:
    """None if neither its name nor its description says what the value is."""
    words = _words(parameter)
    if words & _NO_ID or "or" in split(parameter.name):
        return False
    return True if words & _ID else None


def holds_id(api: Api, parameter: Parameter) -> bool:
    """Whether it takes an id, and nothing that a person would write in its place."""
    types = value_types(parameter)
    if types not in (("string",), ("integer",), ("number",)):
        return False
    if parameter.schema.format in ("binary", "byte") or parameter.deprecated:
        return False
    if (said := _says_id(parameter)) is not None:
        return said
    name = snake(parameter.name)
    if is_plural(name) != (parameter.schema.items is not None):
        return False
    if types == ("integer",):
        return is_plural(name) or is_a(name, CATEGORIES) or parameter.location == "path"
    return _is_id_elsewhere(api, parameter.name)


@lru_cache(maxsize=1 << 10)
def _is_id_elsewhere(api: Api, name: str) -> bool:
    """A bare `customer` is an id if that is what the spec mostly calls it."""
    said = Counter(map(_says_id, _by_name(api)[name]))
    return said[True] > 2 * said[False]


@lru_cache(maxsize=1)
def _by_name(api: Api) -> dict[str, list[Parameter]]:
    found = defaultdict(list)
    for op in api.operations.values():
        for parameter in op.inputs.values():
            found[parameter.name].append(parameter)
    return found


def is_own_id(op: Operation, parameter: Parameter, thing: str) -> bool:
    """Whether the caller chooses this id for something new, or filters its own list."""
    way = route(op.method, op.path)
    creates = leading_verb(way.deed or sentence(op.summary)) in ("create", "upsert")
    if parameter.location == "path":
        return creates and way.is_item and parameter.name in way.things[-1].keys
    if thing != noun(op):
        return False
    bare = singular(parameter.name.lower())
    # Of all such words, only `id` is sure to mean the thing acted on.
    if bare in OPAQUE and (bare != "id" or way.is_item):
        return True
    is_new = op.method == "POST" and not way.deed and not way.is_item
    return creates or is_new or rows_path(op) is not None

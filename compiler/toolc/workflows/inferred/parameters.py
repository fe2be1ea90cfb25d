"""Which parameters a lookup could fill, and with whose id or name."""

import re
from collections.abc import Iterator
from functools import lru_cache

from toolc.facts.identifiers import description, value_types
from toolc.facts.kinds import CATEGORIES
from toolc.facts.model import Operation
from toolc.facts.paths import noun_of, route
from toolc.facts.resources import OPAQUE, noun
from toolc.facts.verbs import leading_verb, sentence
from toolc.openapi.model import Parameter
from toolc.words import is_plural, singular, snake, split, word_set

_AGENT = re.compile(r"(?:ee|er|or|ant|ent)$")
"""The ending of a role that a person has: assignee, owner, author, participant."""
_QUALIFIERS = word_set(
    """add assigned child default dest destination exclude from include new old parent
    primary remove selected source target to"""
)
_USER_ID = re.compile(
    r"\buser(?:'s)?[ _]?(?:uu)?ids?\b|\bids? of (?:\w+ ){0,2}users?\b(?! or| group)"
)
_TAKES_MORE = re.compile(
    r"\b(?:alias|email|external|handle|index|login|(?:user)?name|number|path|slug|token)s?\b"
    r"|[`'\"]@?(?:\*|all|any|current|default|me|none|primary|root|self)[`'\"]"
)
"""What the API may take in the place of an id, and a lookup would turn away."""
_INEXACT = re.compile(r"partial|prefix|substring|pattern|wildcard|regex|contain|[*!]")


def id_nouns(op: Operation, parameter: Parameter) -> Iterator[str]:
    """Whose id it takes, if that of something which exists. The likeliest comes first."""
    thing = op.identifiers.get(parameter.name)
    if not thing or parameter.deprecated or _is_own_id(op, parameter, thing):
        return
    said = description(parameter)
    # Several ids in one string can be told apart only if commas are promised.
    is_packed = is_plural(snake(parameter.name)) and not parameter.schema.items
    is_stated = op.facts.identifiers.source == "config"
    if (is_packed and "comma" not in said) or (
        _takes_more(parameter.name, said) and not is_stated
    ):
        return
    yield thing
    first, _, rest = thing.partition("_")
    if rest and (first in _QUALIFIERS or (rest == "user" and _AGENT.search(first))):
        yield rest
    if (_AGENT.search(thing) or thing == "account") and thing != noun(op):
        value = parameter.schema.items or parameter.schema
        if _USER_ID.search(f"{said} {snake(value.name or '')}"):
            yield "user"


@lru_cache(maxsize=4096)
def _takes_more(name: str, said: str) -> bool:
    words = " ".join(split(f"{name} {said}"))
    return "or" in split(name) or bool(_TAKES_MORE.search(f"{words} {said}"))


def filter_noun(op: Operation, parameter: Parameter) -> str | None:
    """The kind of thing by whose whole names this parameter filters a list."""
    if parameter.location != "query" or op.effect != "read" or op.rows is None:
        return None
    words, said = split(parameter.name), description(parameter)
    thing = noun_of(words[:-1] if words[-1:] in (("name",), ("names",)) else words)
    if thing not in CATEGORIES or thing == noun(op) or _INEXACT.search(said):
        return None
    # A "comma separated list of labels" holds names, as ids would be called ids.
    is_bare_list = "comma" in said and OPAQUE.isdisjoint(map(singular, split(said)))
    takes_names = is_bare_list or "name" in f"{parameter.name.lower()} {said}"
    return thing if takes_names and value_types(parameter) == ("string",) else None


def _is_own_id(op: Operation, parameter: Parameter, thing: str) -> bool:
    """Whether the caller chooses this id for something new, or filters its own list."""
    way = route(op)
    creates = leading_verb(way.deed or sentence(op.summary)) in ("create", "upsert")
    if parameter.location == "path":
        # `/orders/{id}/create_invoice` makes another thing.
        is_other = bool(way.deed[1:]) and noun_of(way.deed[1:]) != thing
        return (
            creates
            and not is_other
            and way.is_item
            and parameter.name in way.things[-1].keys
        )
    if thing != noun(op):
        return False
    bare = singular(parameter.name.lower())
    # Of all such words, only `id` is sure to mean the thing acted on.
    if way.is_item or (bare in OPAQUE and bare != "id"):
        return True
    is_new = op.method == "POST" and not way.deed
    return creates or is_new or op.rows is not None

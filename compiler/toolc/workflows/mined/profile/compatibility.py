"""Whether the spec's names and types agree that two equal values are the same thing."""

import re
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise

from toolc.facts.kinds import PEOPLE, SCOPES, WORK
from toolc.facts.model import Operation
from toolc.facts.paths import in_full
from toolc.facts.resources import IDENTIFIER_WORDS, noun, parameter_noun
from toolc.facts.rows import entity_schema
from toolc.openapi.model import Slot
from toolc.words import singular, split, word_set
from toolc.workflows.mined.profile.flows import Flow, Source

IDENTIFIERS = IDENTIFIER_WORDS | word_set("code iid no")
_NEUTRAL = IDENTIFIERS | word_set("attribute data item result value")
_SYNONYMS = {"idx": "number", "iid": "number", "index": "number", "no": "number"}
_ROLES = word_set(
    """actor approver assignee author buyer by creator lead manager owner parent
    recipient reporter requester reviewer seller sender"""
)
"""Fields that say what a thing is to another, and not what kind of thing it is."""
_SOMEONE = re.compile(r"(?:admin|ant|ee|ent|er|ian|identity|ist|or|profile|staff)$")


class Compatibility(IntEnum):
    NONE = 0
    POSSIBLE = 1
    THING = 2
    """Both name the same kind of thing."""
    EXACT = 3
    """And the same identifier of it: its number, say, and not its id."""


def role_of(source: Source) -> str:
    """`assignee`, for a reply's `assignee.id`. Empty for any other source."""
    words = split(source.path)
    roles = [word for word in words if word in _ROLES - {"by", "parent"}]
    roles += [f"{deed}_by" for deed, word in pairwise(words) if word == "by"]
    return roles[0] if roles and source.rows is None else ""


def collides(text: str) -> bool:
    """Whether a value is so short that it turns up anywhere by chance."""
    return len(text) < (6 if text.isdigit() else 3)


@lru_cache(maxsize=1 << 16)
def compatibility(earlier: Operation, later: Operation, flow: Flow) -> Compatibility:
    target, source = flow
    if source.segment:
        return (
            Compatibility.POSSIBLE
            if target.slot.location == "path"
            else Compatibility.NONE
        )
    ours = _words(f"{target.slot.name or ''} {target.inner}")
    theirs = _words(source.slot.name or "" if source.slot else _leaf(source))
    if ours == theirs and not _NEUTRAL.issuperset(ours):
        return Compatibility.EXACT
    wanted = _slot_things(later, target.slot) | set(ours) - _NEUTRAL
    offered = _things(earlier, source)
    same_identifier = _identifier(ours) == _identifier(theirs)
    if not (source.slot or _NEUTRAL.intersection(theirs[-1:]) or not source.path):
        return Compatibility.POSSIBLE if set(theirs) <= wanted else Compatibility.NONE
    if wanted & offered:
        return Compatibility.EXACT if same_identifier else Compatibility.THING
    # Kinds of thing may share one numbering, but each has ids of its own.
    shares_numbers = same_identifier and _identifier(ours) == "number"
    is_role = source.rows is None and _can_play(wanted, offered & _ROLES)
    return (
        Compatibility.POSSIBLE
        if is_role or (source.slot and shares_numbers)
        else Compatibility.NONE
    )


def _can_play(things: set[str], roles: set[str]) -> bool:
    """An owner may be a user, a team or a clinician, but is no product."""
    return "parent" in roles or (
        bool(roles)
        and any(
            thing in PEOPLE | SCOPES or (thing not in WORK and _SOMEONE.search(thing))
            for thing in things
        )
    )


def _words(text: str) -> tuple[str, ...]:
    return tuple(map(singular, in_full(split(text))))


def _leaf(source: Source) -> str:
    return (source.path or source.rows or "").rpartition(".")[2]


def _identifier(words: tuple[str, ...]) -> str:
    last = words[-1] if words and words[-1] in _NEUTRAL else "id"
    return _SYNONYMS.get(last, last)


def _slot_things(operation: Operation, slot: Slot) -> set[str]:
    named = set(_words(f"{parameter_noun(operation, slot) or ''} {slot.name or ''}"))
    return named - _NEUTRAL or set(_words(noun(operation)))


def _things(operation: Operation, source: Source) -> set[str]:
    """The nearest name on the way to a value that says whose it is."""
    if source.slot:
        return _slot_things(operation, source.slot)
    for name in reversed(f"{source.rows or ''}.{source.path}".split(".")):
        if named := set(_words(name)) - _NEUTRAL:
            return named
    entity = entity_schema(operation)
    return set(_words(f"{noun(operation)} {(entity and entity.name) or ''}"))

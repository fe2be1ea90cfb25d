"""What an operation is about, and whose identifiers its parameters hold."""

from functools import lru_cache

from toolc.facts.model import Operation
from toolc.facts.paths import Segment, in_full, noun_of, route
from toolc.facts.verbs import GETTING, MANNER, VERBS, identifier_words, sentence
from toolc.openapi import model as parsed
from toolc.openapi.model import Slot, per_operation
from toolc.words import is_plural, plural, singular, split, word_set

IDENTIFIER_WORDS = word_set(
    "gid guid id identifier idx index key name number pk sid slug uid uuid"
)
OPAQUE = frozenset({"gid", "guid", "id", "pk", "sid", "uid", "uuid"})
_QUALIFIERS = word_set("active current default first last latest next previous")
_PLAIN_READS = GETTING | {"describe", "find", "lookup", "query", "search"}
_SHORTEST_COMPOUND = 7
_LONGEST_COMPOUND = 5
_OPENING = 100
ASPECTS = frozenset({"all", "batch", "bulk", "detail", "details", "info", "me", "self"})
"""Last segments that name a view of the thing before them, not a thing."""


def spelled(words: tuple[str, ...], op: parsed.Operation) -> tuple[str, ...]:
    """`configmaps` as `config maps`, where the operation's own text has it so."""
    if len(words) != 1 or len(words[0]) < _SHORTEST_COMPOUND:
        return in_full(words)
    whole = singular(words[0])
    for source in (split(op.operation_id), sentence(op.summary)):
        if whole in source or words[0] in source:
            break
        for start, word in enumerate(source):
            if not whole.startswith(word) or whole == word:
                continue
            for last in range(start + 1, min(start + _LONGEST_COMPOUND, len(source))):
                known = "".join(source[start:last])
                if singular(known + source[last]) == whole:
                    return (*source[start:last], words[0][len(known) :])
    return words


@per_operation
def noun(op: parsed.Operation) -> str:
    """The singular noun of what the operation returns or acts on: `pull_request`."""
    way = route(op)
    target = _object_of(way.deed)
    if target and not way.is_item:
        return noun_of(target)
    for thing in reversed(way.things):
        if not ASPECTS.issuperset(thing.words):
            return noun_of(thing.words)
    named = _object_of(identifier_words(op))
    return noun_of(named or split(op.tags[0] if op.tags else "")) or "result"


def _object_of(deed: tuple[str, ...]) -> tuple[str, ...]:
    words = [word for word in deed if word not in MANNER]
    if words and words[0] in VERBS:
        del words[0]
    return tuple(words[: words.index("by")] if "by" in words else words)


@lru_cache(maxsize=1 << 14)
def parameter_noun(op: parsed.Operation, slot: Slot) -> str | None:
    """Whose identifier a slot holds: `team` for the `id` of `/teams/{id}`."""
    parameter = op.inputs.get(slot)
    if parameter is None or slot.name is None:
        return None
    words = split(slot.name)
    if not words:
        return None
    if slot.location == "path":
        holders = (thing for thing in route(op).things if slot.name in thing.keys)
        return _path_noun(next(holders, None), slot.name)
    if singular(words[-1]) in OPAQUE:
        return noun_of(words[:-1]) if words[:-1] else noun(op)
    value = parameter.schema.items or parameter.schema
    if value.is_record or value.enum or "boolean" in value.types:
        return None
    said = split(parameter.description[:_OPENING])[:12]
    if not OPAQUE.isdisjoint(map(singular, said)) and singular(words[-1]) in map(
        singular, said
    ):
        return noun_of(words)
    return None


def _before_identifier(words: tuple[str, ...]) -> tuple[str, ...]:
    """`user` of a segment such as `user-id`, or `by-user-id`."""
    things = words[1:] if words[0] == "by" else words
    return things[:-1] if words[-1] in OPAQUE else things


@lru_cache(maxsize=1 << 14)
def _path_noun(holder: Segment | None, name: str) -> str | None:
    words = split(name)
    own = tuple(w for w in words if w not in IDENTIFIER_WORDS and w != "or")
    if holder is None:
        return noun_of(own) if own and own != words else None
    held = noun_of(_before_identifier(holder.words)) or noun_of(own)
    if not held:
        return None
    if not own:
        return held
    if set(noun_of(own).split("_")) <= set(held.split("_")):
        return held
    if own != words:
        return noun_of(own)
    return held if holder.keys == (name,) and is_plural(holder.words[-1]) else None


def step_name(op: Operation, anchor: Operation | None) -> str:
    """The key of this operation's part in a workflow's result: `files`, `reviews`."""
    name, way = noun(op), route(op)
    if name == "result" and way.things:
        return "_".join(way.things[-1].words)
    if name in _QUALIFIERS and way.things[1:]:
        return f"{name}_{noun_of(way.things[-2].words)}"
    # What `/repos/{repo}/compare` gives is no repository.
    if op.effect == "read" and len(way.deed) == 1 and way.deed[0] not in _PLAIN_READS:
        return way.deed[0]
    if anchor is not None and anchor is not op:
        name = name.removeprefix(f"{noun(anchor)}_")
    is_collection = op.effect == "read" and not way.deed and way.is_collection
    is_many = op.rows is not None or is_collection
    return plural(name) if is_many else name

"""What an operation would be called if it had no rival: a verb and a thing."""

from dataclasses import dataclass
from itertools import takewhile

from toolc.design.outline import Outline
from toolc.spec.lists import entity_schema, rows_path
from toolc.spec.model import Operation
from toolc.spec.resources import ASPECTS, in_full, spelled
from toolc.spec.routes import Route, Segment, route
from toolc.spec.verbs import (
    READING,
    VERBS,
    identifier_verb,
    identifier_words,
    leading_verb,
    sentence,
)
from toolc.words import is_plural, plural, singular, split, word_set

Words = tuple[str, ...]

LINKS = word_set(
    """about across after against as assigned associated at attached available based
    before belonging between by for from given if in inside into matching of on owned per
    related that to under using via when where whether which who with within without"""
)
FILLER = word_set(
    """a all an any are be certain existing has individual is its it me multiple my new
    one paginated particular s single some specific specified the their these this those
    your authenticated level"""
)
_VAGUE = word_set("array collection data detail details info information list object")
_PLAIN_READS = word_set(
    "browse enumerate fetch get list obtain read retrieve return show view"
)
_SAME_AS = {
    "edit": "update",
    "modify": "update",
    "patch": "update",
    "insert": "create",
    "del": "delete",
}
_BY_METHOD = {
    "POST": "create",
    "PUT": "update",
    "PATCH": "update",
    "DELETE": "delete",
    "HEAD": "check",
}
_ADJECTIVES = word_set(
    "active current default following latest pending popular recent trending upcoming"
)
_LONGEST_THING = 4


@dataclass(frozen=True, slots=True)
class Phrase:
    verb: Words
    owner: Words
    thing: Words
    tail: Words = ()

    @property
    def words(self) -> Words:
        return (*self.verb, *self.owner, *self.thing, *self.tail)


def said(op: Operation) -> Words:
    """The operation's own account of itself."""
    return in_full(sentence(op.summary or op.description))


def named(op: Operation) -> Words:
    return in_full(identifier_words(op.method, op.path, op.operation_id))


def phrase(op: Operation, outline: Outline) -> Phrase:
    way = route(op.method, op.path)
    said_verb, spoken = _predicate(said(op))
    deed_verb, deed = _predicate(in_full(way.deed))
    verb = _verb(op, way, deed_verb or said_verb or _named_verb(op))
    parents = [
        thing
        for thing in outline.telling(way)
        if thing.words != verb
        and (
            thing.keys
            or not ASPECTS.issuperset(thing.words)
            or outline.is_caller(thing)
        )
    ]
    thing = tuple(takewhile(lambda word: word not in LINKS, deed))
    tail = deed[len(thing) :]
    if thing:
        return Phrase(verb, _owner(op, parents, thing, outline), thing, tail)
    if parents and outline.is_caller(parents[-1]):
        return Phrase(verb, ("current",), ("user",), tail)
    vouched = bool(parents) and not (way.deed and _is_namespace(parents[-1]))
    thing = _thing(op, verb, parents) if parents else ()
    head = _head(spoken)
    if 0 < len(head) <= _LONGEST_THING and (
        not vouched or _is_borne_out(head, thing, op)
    ):
        thing = _without_owners(head, parents, outline)
    thing = thing or _head(_after_verb(named(op)))
    empties = op.method == "DELETE" and way.things and _is_collection(way.things[-1])
    if thing and (verb[-1] == "list" or empties):
        thing = _many(thing)
    return Phrase(verb, _owner(op, parents, thing, outline), thing or ("root",), tail)


def _thing(op: Operation, verb: Words, parents: list[Segment]) -> Words:
    """Takes from a route's things the one or two that name the last."""
    last = parents.pop()
    thing = spelled(last.words, op)
    if parents and not parents[-1].keys and not last.keys and _is_adjective(thing[-1]):
        last = parents.pop()
        thing = (*thing, *one(spelled(last.words, op)))
    if op.effect == "read" and rows_path(op) is not None:
        return thing
    acted_on = route(op.method, op.path).deed and (
        op.effect != "read" or verb == ("get",)
    )
    single = last.keys or acted_on or verb == ("create",)
    return one(thing) if single else thing


def _is_adjective(word: str) -> bool:
    return word in _ADJECTIVES or (word.endswith("ed") and not word.endswith("eed"))


def _is_collection(thing: Segment) -> bool:
    return not thing.keys and is_plural(thing.words[-1])


def _is_namespace(thing: Segment) -> bool:
    return not thing.keys and not is_plural(thing.words[-1])


def _many(thing: Words) -> Words:
    last = thing[-1]
    if any(map(is_plural, thing)) or _is_adjective(last):
        return thing
    return (*thing[:-1], plural(last))


def one(words: Words) -> Words:
    return (*words[:-1], singular(words[-1]))


def _predicate(words: Words) -> tuple[Words, Words]:
    """A phrase's verb, with `bulk` or `or update`, and what follows it."""
    verb = leading_verb(words)
    if verb is None:
        return (), ()
    end = words.index(verb) + 1
    if words[end : end + 1] in (("or",), ("and",)) and words[end + 1 : end + 2]:
        second = singular(words[end + 1])
        if second in VERBS:
            return (*words[: end + 1], second), words[end + 2 :]
    return words[:end], words[end:]


def _named_verb(op: Operation) -> Words:
    verb = identifier_verb(named(op))
    return (verb,) if verb else ()


def _after_verb(words: Words) -> Words:
    verb = identifier_verb(words)
    return words[words.index(verb) + 1 :] if verb else words


def _verb(op: Operation, way: Route, stated: Words) -> Words:
    verb = stated[-1] if stated else ""
    if op.effect != "read":
        if verb and verb not in READING and (verb not in ("post", "put") or way.deed):
            return tuple(_SAME_AS.get(word, word) for word in stated)
        updates = op.method == "POST" and way.is_item
        return ("update" if updates else _BY_METHOD.get(op.method, "run"),)
    if op.method == "HEAD":
        return ("check",)
    if verb not in _PLAIN_READS and (verb in READING or way.deed or verb == "watch"):
        return stated
    if way.things[:1] == (Segment(("search",)),):
        return ("search",)
    has_rows = rows_path(op) is not None
    lists = (
        (has_rows or not way.is_item)
        if verb == "list"
        else (has_rows and _is_listing(op, way))
    )
    return ("list" if lists else "get",)


def _is_listing(op: Operation, way: Route) -> bool:
    """`Get a quote` is no listing, though the one quote may come in an array."""
    return (
        said(op)[1:2] not in (("a",), ("an",))
        or "list" in said(op)[2:4]
        or not way.is_item
    )


def _head(words: Words) -> Words:
    """`issue comments` of `a list of the issue's comments in a repository`."""
    rest = tuple(word for word in words if word not in FILLER)
    while len(rest) > 2 and rest[0] in _VAGUE and rest[1] in LINKS:
        rest = rest[2:]
    rest = rest[1:] if rest[:1] == ("for",) else rest
    head = tuple(takewhile(lambda word: word not in LINKS, rest))
    return head[:-1] if head and head[-1] in _VAGUE else head


def _is_borne_out(head: Words, thing: Words, op: Operation) -> bool:
    """Whether the path, the operation id or the answer ends with the same noun."""
    last = singular(head[-1])
    if last in map(singular, (*thing[-1:], *named(op)[-1:])):
        return True
    entity = entity_schema(op)
    return bool(entity and entity.name and (last,) == split(entity.name)[-1:])


def _without_owners(head: Words, parents: list[Segment], outline: Outline) -> Words:
    """A scope goes unsaid, and the caller is always `my`."""
    for parent in parents:
        caller = outline.is_caller(parent)
        owner = ("user",) if caller else one(in_full(parent.words))
        if (caller or outline.is_scope(parent)) and head[: len(owner)] == owner:
            head = head[len(owner) :] or head
    return head


def _owner(
    op: Operation, parents: list[Segment], thing: Words, outline: Outline
) -> Words:
    """Whose the thing is and, if it is one word, the group that it belongs to."""
    owner: Words = ()
    for parent in reversed(parents):
        if outline.is_scope(parent):
            break
        if outline.is_caller(parent):
            return ("my", *owner)
        words = spelled(parent.words, op)
        words = one(words) if outline.is_entity(parent) else words
        known = singular(words[-1]) in map(singular, (*owner, *thing))
        if parent.keys:
            return (
                owner
                if known or len(owner + words + thing) > _LONGEST_THING + 1
                else words + owner
            )
        calls_method = route(op.method, op.path).deed[1:] and _is_namespace(parent)
        if parent is parents[-1] and len(thing) == 1 and not known and not calls_method:
            owner = words
    return owner

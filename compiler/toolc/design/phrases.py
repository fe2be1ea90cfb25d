"""What an operation would be called if it had no rival: a verb and a thing."""

from dataclasses import dataclass
from itertools import takewhile

from toolc.design.outline import Outline
from toolc.spec.lists import entity_schema, rows_path
from toolc.spec.model import Operation
from toolc.spec.resources import ASPECTS, in_full
from toolc.spec.routes import Route, Segment, route
from toolc.spec.verbs import (
    MANNER,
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
    your authenticated"""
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
    summary = op.summary or op.description
    return in_full(sentence(summary) if " " in summary.strip() else split(summary))


def phrase(op: Operation, outline: Outline) -> Phrase:
    way = route(op.method, op.path)
    named = identifier_words(op.method, op.operation_id)
    things = [t for t in outline.telling(way) if not ASPECTS.issuperset(t.words)]
    verb, spoken = _predicate(said(op))
    deed_verb, deed = _predicate(in_full(way.deed))
    verb = _verb(op, way, deed_verb or verb or _named_verb(named))
    many = verb[-1] == "list" or (op.effect == "read" and rows_path(op) is not None)
    tail: Words = ()
    thing = _head(deed)
    if thing != deed:
        tail = deed[len(thing) :] if deed[: len(thing)] == thing else ()
    if not thing and things:
        last = things.pop()
        thing = _spelled(last.words, (named, said(op)))
        if not many and (last.keys or way.deed or verb == ("create",)):
            thing = one(thing)
        if outline.is_caller(last):
            return Phrase(verb, ("current",), ("user",), tail)
    head = _head(spoken)
    if _is_apt(head, thing, op, named) and not deed:
        thing = _without_scope(head, way, outline)
    thing = thing or _head(_after_verb(named)) or ("root",)
    if verb[-1] == "list" and not any(map(is_plural, thing)):
        thing = (*thing[:-1], plural(thing[-1]))
    return Phrase(verb, _owner(things, thing, bool(deed), outline), thing, tail)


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


def _named_verb(named: Words) -> Words:
    verb = identifier_verb(named)
    return (verb,) if verb else ()


def _after_verb(named: Words) -> Words:
    verb = identifier_verb(named)
    return named[named.index(verb) + 1 :] if verb else named


def _verb(op: Operation, way: Route, stated: Words) -> Words:
    if op.effect != "read":
        if not stated or stated[-1] in READING:
            updates = op.method == "POST" and way.is_item
            return ("update" if updates else _BY_METHOD.get(op.method, "run"),)
        return tuple(_SAME_AS.get(word, word) for word in stated)
    if op.method == "HEAD":
        return ("check",)
    if (
        stated
        and stated[-1] not in _PLAIN_READS
        and (stated[-1] in READING or way.deed)
    ):
        return stated
    lists = rows_path(op) is not None or stated[-1:] == ("list",)
    return (*(w for w in stated if w in MANNER), "list" if lists else "get")


def _head(words: Words) -> Words:
    """`comments` of `a list of the issue's comments in a repository`."""
    words = tuple(word for word in words if word not in FILLER or word == "s")
    while len(words) > 2 and words[0] in _VAGUE and words[1] in LINKS:
        words = words[2:]
    head = tuple(takewhile(lambda word: word not in LINKS, words))
    return tuple(word for word in head if word != "s")


def _is_apt(head: Words, thing: Words, op: Operation, named: Words) -> bool:
    """Whether a summary's words are short, and borne out by something else."""
    if not 0 < len(head) <= _LONGEST_THING or head[-1] in _VAGUE:
        return False
    if not thing:
        return True
    entity = entity_schema(op)
    witnesses = (thing[-1], *named[-1:], *split(entity and entity.name or "")[-1:])
    return singular(head[-1]) in map(singular, witnesses)


def _without_scope(head: Words, way: Route, outline: Outline) -> Words:
    for thing in way.things[:-1]:
        scope = one(in_full(thing.words))
        if outline.is_scope(thing) and head[: len(scope)] == scope:
            head = head[len(scope) :] or head
    return head


def _spelled(words: Words, sources: tuple[Words, ...]) -> Words:
    """`configmaps` as `config maps`, where the operation's own text has it so."""
    if len(words) == 1:
        whole = singular(words[0])
        for source in sources:
            for start, word in enumerate(source):
                if whole.startswith(word) and whole != singular(word):
                    for end in range(start + 2, min(start + 5, len(source) + 1)):
                        if singular("".join(source[start:end])) == whole:
                            first = source[start : end - 1]
                            return (*first, words[0][len("".join(first)) :])
    return in_full(words)


def _owner(
    parents: list[Segment], thing: Words, of_deed: bool, outline: Outline
) -> Words:
    if not parents:
        return ()
    parent = parents[-1]
    if outline.is_caller(parent):
        return () if thing[0] == "user" else ("my",)
    if outline.is_scope(parent):
        return ()
    if (
        not parent.keys
        and not is_plural(parent.words[-1])
        and (of_deed or len(thing) > 1)
    ):
        return ()
    owner = one(in_full(parent.words))
    known = set(map(singular, thing))
    return () if owner[-1] in known or len(thing) > 2 else owner

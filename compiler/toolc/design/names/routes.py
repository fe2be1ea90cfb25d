"""An operation's path as its name reads it: the things, the deed, and how one is picked."""

import re

from toolc.facts.model import Operation
from toolc.facts.paths import Route, Segment, in_full, route
from toolc.facts.verbs import ALSO_NOUNS, READING, VERBS, sentence
from toolc.openapi.model import per_operation
from toolc.words import is_plural, singular, split, word_set

Words = tuple[str, ...]

FILLER = word_set(
    """a all an any are be certain existing has individual is its it me multiple my new
    one paginated particular s single some specific specified the their these this those
    your authenticated level"""
)
_KEEPING = word_set("add create edit set update")
_ONLY_VERBS = VERBS - ALSO_NOUNS
_ODATA_MARK = re.compile(r"/\$(links|ref)\b")
_GLUED = re.compile(
    r"(get(?!ting|away)|(?:create|delete|remove|update)(?![drs]))(\w{4,})"
)


@per_operation
def said(op: Operation) -> Words:
    """The operation's own account of itself."""
    return in_full(sentence(op.summary or op.description))


def one(words: Words) -> Words:
    return (*words[:-1], singular(words[-1]))


def spoken_route(op: Operation) -> tuple[Route, Words]:
    """Also how its last thing is picked: `by name` of `/flows/name/{name}`."""
    way = _with_deed(op)
    things: list[Segment] = []
    picked: Words = ()
    # OData's `$links` and `$ref` say how a thing is reached, and are none themselves.
    marks = {(word,) for word in _ODATA_MARK.findall(op.path)}
    for thing in [it for it in way.things if it.words not in marks]:
        if things and things[-1].is_collection and (picked := _picks(thing)):
            # What is `owned by` someone is still many.
            keys = thing.keys if picked[0] == "by" else ()
            things[-1] = Segment(things[-1].words, keys)
        else:
            things.append(thing)
            picked = ()
    return Route(tuple(things), way.deed, way.version), picked


def _picks(segment: Segment) -> Words:
    words = segment.words
    if not segment.keys or is_plural(words[-1]) or words[0] in VERBS:
        return ()
    if words[0] == "by" or (words[1:] and words[-1] in ("by", "for", "to")):
        return words if words[1:] else ("by", *split(segment.keys[0]))
    is_key = split(segment.keys[-1])[-len(words) :] == words
    return ("by", *words) if is_key else ()


def _with_deed(op: Operation) -> Route:
    """The summary settles whether a doubtful last segment is a deed or a thing."""
    way, opening = route(op), said(op)[:2]
    if way.things and not (way.deed or way.is_item):
        *things, last = way.things
        if not last.words[1:] and (glued := _GLUED.fullmatch(last.words[0])):
            return Route(tuple(things), glued.groups(), way.version)
        ends_in_verb = last.words[1:] and last.words[-1] in _ONLY_VERBS
        if op.method == "POST" and ends_in_verb:
            return Route(
                (*things, Segment(last.words[:-1])), last.words[-1:], way.version
            )
    if not (op.summary and opening[1:]):
        return way
    if way.deed:
        if op.effect == "read":
            is_thing = opening[0] in READING and way.deed[0] not in READING
        else:
            is_thing = opening[0] in _KEEPING and way.deed[0] in ALSO_NOUNS - _KEEPING
        with_it = (*way.things, Segment(way.deed))
        return Route(with_it, (), way.version) if is_thing else way
    if op.method != "GET" and way.things[1:] and not way.is_item:
        words = way.things[-1].words
        has_object = opening[1] in FILLER or one(opening[1:]) == one(
            way.things[-2].words
        )
        if singular(opening[0]) == words[0] and has_object:
            return Route(way.things[:-1], words, way.version)
    return way

"""Which reads are not sent unasked.

A tool is called because someone wants its answer. A probe calls everything, so a GET that
passes for a read is still left alone at any sign of an action, a stream or a download.
"""

import re

from toolc.facts.model import Operation
from toolc.facts.paths import route
from toolc.facts.verbs import (
    ALSO_NOUNS,
    DESTROYING,
    READING,
    WRITING,
    identifier_words,
    leading_verb,
    sentence,
)
from toolc.openapi import media
from toolc.words import singular, split, word_set

CHANGING = WRITING | DESTROYING
_NEVER_A_THING = CHANGING - ALSO_NOUNS
_FLOWING = word_set(
    "download dump export firehose listen poll raw socket sse stream tail wait watch "
    "websocket ws"
)
_TAKING = word_set(
    """acquire callback console consume exec forward next oauth pop portforward proxy
    receive redirect shell take tunnel"""
)
_DEEDS = _TAKING | _NEVER_A_THING
_FURTHER_DEEDS = (CHANGING | _TAKING) - {"request", "send", "set", "take"}
_SWITCHED = word_set("ack acknowledge clear consume delete mark purge remove reset")
_ISSUED = word_set("checkout jwt lease otp token")
"""To get one of these is often to have one made."""
_FURTHER_VERB = re.compile(
    r"(?:^|\. |\b(?:also|and|it|then|this|will) )([a-z]+) "
    r"(?:a|all|an|any|each|every|it|its|the|them|this)\b"
)
_OPENING = 300


def why_not_sent(op: Operation) -> str:
    """A sentence, or nothing if a probe may send it."""
    if op.effect != "read":
        return "It writes."
    if op.is_unsure_read:
        return "Only its wording says that it reads."
    if op.method in ("HEAD", "OPTIONS", "TRACE"):
        return "Its answer has no body to learn from."
    kind = media.essence(op.success.media_type or "*/*")
    if kind != "*/*" and (media.kind(kind) != "json" or "stream" in kind):
        return "It gives a text, a file or a stream."
    way, schema = route(op), op.success.schema
    last = way.deed or (way.things[-1].words if way.things else ())
    verbs = sentence(op.summary or op.description)[:1]
    # An id may open with its tag, as `notifyGetList` does.
    named = identifier_words(op)
    verbs += named[:1] if READING.isdisjoint((*verbs, *named[1:2])) else ()
    if (
        (schema and schema.format == "binary")
        or (not _has_rows(op) and _FLOWING.intersection(last))
        or _FLOWING.intersection((*verbs, *last[-1:]))
    ):
        return "It looks like a stream or a download."
    if op.facts.effect.source != "config" and (word := _action(op, last, verbs)):
        return f"It looks like an action: `{word}`."
    return ""


def _has_rows(op: Operation) -> bool:
    """A model's word for it does not count, since advice makes nothing milder."""
    return op.rows is not None and op.facts.rows.source != "advice"


def _action(op: Operation, last: tuple[str, ...], verbs: tuple[str, ...]) -> str | None:
    way = route(op)
    found = {leading_verb(thing.words) for thing in way.things} & _NEVER_A_THING
    found |= _DEEDS.intersection((*verbs, *way.deed[:1]))
    # Rows that the spec describes show that `/archive` is a thing, and no deed.
    if not _has_rows(op):
        found |= CHANGING.intersection(sentence(op.summary or op.description)[:1])
        if not way.is_item:
            found |= CHANGING.intersection((*last[:1], *last[-1:]))
            found |= _ISSUED.intersection(last[-1:])
    found |= _TAKING.intersection((*last[:1], *last[-1:]))
    said = f"{op.summary}. {op.description[:_OPENING]}".lower()
    further = map(singular, _FURTHER_VERB.findall(said))
    found |= _FURTHER_DEEDS.intersection(further)
    # A switch that is on unless the caller says otherwise, such as `mark_read`.
    switches = (it.name for it in op.inputs.values() if it.schema.default is True)
    found |= _SWITCHED.intersection(word for it in switches for word in split(it)[:1])
    # Some APIs have one path, and name the deed in the query.
    found |= CHANGING.intersection(split(op.path.partition("?")[2].partition("=")[2]))
    return min(filter(None, found - READING), default=None)

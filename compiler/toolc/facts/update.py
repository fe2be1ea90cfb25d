"""Whether a write updates a row, and what becomes of the fields that it leaves out."""

import re

from toolc.facts.answers import answer_of
from toolc.facts.model import Fact, Update
from toolc.facts.paths import own_verbs, route
from toolc.facts.targets import align, is_whole_row, row_read
from toolc.facts.verbs import (
    UPDATING,
    identifier_words,
    sentence,
)
from toolc.openapi.model import Api, Operation
from toolc.openapi.schema import ANY, Schema
from toolc.runtime.endpoint import Effect
from toolc.words import singular, snake, word_set

_UPDATING = UPDATING | word_set("configure overwrite put store upsert write")
_PARTLY = word_set("partial partially")
_FIELDS = "(?:attributes|fields|parameters|properties)"
_GIVEN = "(?:included|passed|provided|specified|supplied)"
_KEEPS_OTHERS = re.compile(
    rf"\bonly (?:the |those )?(?:{_GIVEN} {_FIELDS}|{_FIELDS} (?:\w+ ){{0,2}}{_GIVEN})"
    r"[^.]{0,40} (?:will be|are) (?:changed|modified|updated)"
    rf"|\b(?:(?:omitted|unspecified) {_FIELDS}|{_FIELDS} not {_GIVEN})"
    r" (?:will )?(?:remain|be left|are left) unchanged",
    re.IGNORECASE,
)
_OPENING = 600
_CONTENT = ("content", "contents", "data", "file")


def find_update(api: Api, op: Operation, effect: Effect) -> Fact[Update]:
    if effect == "read" or op.method not in ("POST", "PUT", "PATCH") or not op.body:
        return Fact.of_spec(False, "It sends no fields of a row.")
    if op.method == "PATCH" or "merge-patch" in op.body.media_type:
        return Fact.of_spec("patches", "A patch changes only what it names.")
    said, read, body = _says_update(op), row_read(api, op), op.body.schema
    reply = None
    if read and not read.is_holder and "204" not in read.operation.success.statuses:
        reply = answer_of(read.operation) or ANY
    shared = align(body, reply).shared
    if _promises_to_keep(op):
        return Fact.of_spec("patches", "It says that other fields are kept.")
    # `POST /cards/{id}/replace` orders a new card.
    is_on_row = shared and not route(op).deed
    if op.method == "POST" and is_on_row and "replace" in own_verbs(op):
        return Fact.guessed("replaces", "It is a POST that replaces a row.")
    if op.method == "POST":
        if said or (said is None and is_on_row):
            if read and is_on_row and is_whole_row(read.operation, op):
                reason = "It is a POST whose body is the whole row."
                return Fact("replaces", "guess", reason, False)
            return Fact.guessed("patches", "It is a POST that changes a row.")
        return Fact.of_spec(False, "It is a POST that names no change to a row.")
    if _carries_file(body) and 2 * shared < len(body.properties):
        return Fact.of_spec(False, "Its body is a file and options, not a row.")
    if not _PARTLY.isdisjoint((*sentence(op.summary), *identifier_words(op))):
        reason = (
            "Its words say that it changes a part, but a PUT may replace the whole."
        )
        return Fact.guessed("replaces", reason)
    if shared and read:
        reason = f"A PUT replaces the row that {read.operation.key} gives."
        return Fact.of_spec("replaces", reason)
    undescribed = reply is not None and not (reply.properties or reply.items)
    if said is False and not undescribed:
        reason = "No read gives its fields, and its words name an action."
        return Fact.guessed(False, reason)
    return Fact.of_spec("replaces", "A PUT replaces what is at its path.")


def field_mask(op: Operation) -> str | None:
    """The optional parameter of a patch that lists its fields, with commas between."""
    masks = (
        p.name
        for p in (op.parameters if op.method == "PATCH" else ())
        if p.location == "query" and snake(p.name) == "update_mask"
        if p.schema.types == ("string",) and not p.required
    )
    return next(masks, None)


def _says_update(op: Operation) -> bool | None:
    """None if its words have no verb that is known."""
    said = sentence(op.summary)
    named = identifier_words(op)
    verbs = set(own_verbs(op))
    if op.method == "PUT":
        # In `Create or update a secret`, and in an id that only repeats the method.
        verbs |= _UPDATING.intersection(map(singular, (*said[:4], *named)))
        verbs -= {"put"} if len(verbs) > 1 else set()
    return not _UPDATING.isdisjoint(verbs) if verbs else None


def _promises_to_keep(op: Operation) -> bool:
    """A text that mentions PATCH may be telling how that differs."""
    text = f"{op.summary}. {op.description[:_OPENING]}"
    is_own = op.method == "PUT" and "patch" not in text.lower()
    return is_own and bool(_KEEPS_OTHERS.search(text))


def _carries_file(body: Schema) -> bool:
    return any(
        child.format in ("binary", "byte", "base64")
        or "base64" in child.description.lower()
        for name, child in body.properties.items()
        if name in _CONTENT and name in body.required
    )

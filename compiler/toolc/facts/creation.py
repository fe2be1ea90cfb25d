"""Whether a write only makes new rows. In doubt, it may overwrite."""

from toolc.facts.model import Operation
from toolc.facts.routes import route
from toolc.facts.verbs import (
    identifier_verb,
    identifier_words,
    leading_verb,
    sentence,
)
from toolc.words import split, word_set

_CREATING = word_set("add append create insert post")
_OVERWRITING = word_set("force override overwrite replace update upsert")


def only_creates(op: Operation) -> bool:
    way = route(op.method, op.path)
    if op.method != "POST" or way.is_item:
        return False
    said = sentence(op.summary or op.description)
    named = identifier_words(op.method, op.path, op.operation_id)
    verbs = {leading_verb(way.deed), leading_verb(said), identifier_verb(named)} - {
        None
    }
    switches = [
        word
        for parameter in op.inputs.values()
        if "boolean" in parameter.schema.types
        for word in split(parameter.name)
    ]
    if "or" in said + named or not _OVERWRITING.isdisjoint((*said, *named, *switches)):
        return False
    return verbs <= _CREATING if verbs else way.is_collection

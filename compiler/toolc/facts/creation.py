"""Whether a write only makes new rows. In doubt, it may overwrite."""

from toolc.facts.model import Operation
from toolc.facts.paths import own_verbs, route
from toolc.facts.verbs import (
    CREATING,
    identifier_words,
    leading_verb,
    sentence,
)
from toolc.words import split, word_set

_OVERWRITING = word_set("force override overwrite replace update upsert")


def only_creates(op: Operation) -> bool:
    way = route(op)
    if op.method != "POST" or way.is_item:
        return False
    said = sentence(op.summary or op.description)
    named = identifier_words(op)
    verbs = own_verbs(op) | {*filter(None, [leading_verb(said)])}
    switches = [
        word
        for parameter in op.inputs.values()
        if "boolean" in parameter.schema.types
        for word in split(parameter.name)
    ]
    if "or" in said + named or not _OVERWRITING.isdisjoint((*said, *named, *switches)):
        return False
    return verbs <= CREATING if verbs else way.is_collection

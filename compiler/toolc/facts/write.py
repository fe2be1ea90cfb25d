"""The fact `write`: whether a write sets a state, or adds something each time.

To take an add for a set may pay twice. To take a set for an add only makes the caller
say `send_again`. So words can make a write add, but never alone make it set.
"""

from functools import lru_cache
from itertools import pairwise

from toolc.facts.answers import answer_of
from toolc.facts.model import Fact, Operation
from toolc.facts.paths import last_words, opposite_of, route
from toolc.facts.resources import noun
from toolc.facts.rows import find_rows
from toolc.facts.verbs import (
    DELETING,
    DESTROYING,
    UPDATING,
    WRITING,
    identifier_verb,
    identifier_words,
    leading_verb,
    sentence,
)
from toolc.openapi import model as parsed
from toolc.runtime.endpoint import WriteKind
from toolc.words import last_word, singular, split, word_set

_RELATIVE = word_set(
    "adjust adjustment append decr decrease decrement delta inc incr increase increment"
    " prepend subtract toggle"
)
"""What these do depends on what was there before."""
_ADDING = _RELATIVE | word_set("""add book buy capture charge clone copy create credit debit deposit dequeue dispatch
    duplicate execute extend generate insert invite notify pay pop purchase reboot redeem refund renew rerun resend
    restart retry rotate run send submit transfer trigger withdraw""")
_REMOVING = DELETING | {"cancel"}
_SETTLING = (
    UPDATING
    | _REMOVING
    | word_set(
        "activate archive assign close deactivate disable enable lock mark pause stop suspend"
    )
)
_UPSERT = word_set("create update")
_AMOUNTS = word_set("amount count qty quantity")
_POSITIONS = word_set("first head last latest newest next oldest pop top")
_HABIT = 5


def find_write(api: parsed.Api, op: parsed.Operation) -> Fact[WriteKind]:
    by_method = op.method in ("PUT", "PATCH", "DELETE")
    if by_method:
        if op.success.statuses == ("201",) and not _names_one_thing(api, op):
            return Fact.of_spec("adds", "It answers only 201 Created.")
    elif "201" in op.success.statuses and not _answers_201_by_habit(api, op):
        return Fact.of_spec("adds", "It answers 201 Created.")
    elif _path_gives(api, op) == "rows":
        return Fact.of_spec("adds", "The GET of its path gives a list.")
    why = f"Its method is {op.method}." if by_method else _why_it_sets(api, op)
    doubt = why and (_relative_value(op) or _doubt_about(api, op))
    if why and not doubt:
        return Fact.of_spec("sets", why)
    doubt = doubt or "Nothing shows that it is harmless twice."
    return Fact.guessed("adds", doubt)


def creates(op: Operation) -> bool:
    """Whether it makes a new thing, which has no value that a null could wipe."""
    way, verbs = route(op), _verbs(op)
    to_list = way.is_collection and not way.deed
    is_new = to_list or "201" in op.success.statuses or verbs & _ADDING
    changes = verbs & UPDATING or op.path.endswith("}")
    return op.method == "POST" and op.write == "adds" and bool(is_new) and not changes


def thing_made(op: Operation) -> str | None:
    """None for what is done to a thing that exists: to pay an order makes no order."""
    way = route(op)
    makes = op.write == "adds" and not (way.is_item or _removes(op))
    return noun(op) if makes else None


def thing_removed(op: Operation) -> str | None:
    way = route(op)
    # `/orders/{id}/removeLine` leaves the order, and a quantity may leave some.
    partly = (way.is_item and len(way.deed) > 1) or _takes_amount(op)
    return noun(op) if op.write and _removes(op) and not partly else None


def _answers_201_by_habit(api: parsed.Api, op: parsed.Operation) -> bool:
    """Some frameworks declare it for every POST, whatever that does."""
    way = route(op)
    return not (way.is_collection and not way.deed) and _all_posts_declare_201(api)


@lru_cache(maxsize=1)
def _all_posts_declare_201(api: parsed.Api) -> bool:
    posts = [op for op in api.operations.values() if op.method == "POST"]
    return len(posts) >= _HABIT and all("201" in op.success.statuses for op in posts)


def _removes(op: parsed.Operation) -> bool:
    deed = route(op).deed
    return op.method == "DELETE" or leading_verb(deed) in _REMOVING


def _why_it_sets(api: parsed.Api, op: parsed.Operation) -> str:
    """For a POST, or a GET that writes: a verb, and the structure that bears it out."""
    way = route(op)
    if (verbs := _verbs(op) & UPDATING) and _names_one_thing(api, op):
        return f"Its verb is {min(verbs)}, and its path names one thing."
    if _takes_amount(op):
        return ""
    if opposite := opposite_of(api, op):
        return f"It switches a state, which {opposite.key} switches back."
    if way.is_item and (verb := leading_verb(way.deed)) in _SETTLING:
        return f"Its verb, {verb}, puts the one thing of its path in a state."
    return ""


def _doubt_about(api: parsed.Api, op: parsed.Operation) -> str:
    """Why a write that seems to set may not."""
    way, last = route(op), last_words(op)
    if op.method == "DELETE":
        moves = not _POSITIONS.isdisjoint(last) or _takes_amount(op)
        return "The next time, it may delete something more." if moves else ""
    takes_rows = any(
        p.location == "body" and p.schema.items for p in op.inputs.values()
    )
    if op.method == "PATCH" and takes_rows and _path_gives(api, op) == "rows":
        return "It patches a list with rows, which it may append."
    # `/accounts/{id}/credit` is a deed, unless a GET shows that it is a thing.
    is_one = _names_one_thing(api, op)
    verbs = set() if is_one else {leading_verb(way.deed), "_".join(last)}
    # HTTP promises more of a PUT than of the others, so a summary counts for less.
    if op.method != "PUT" or (way.is_collection and not is_one):
        verbs |= _verbs(op)
    # `Create or update` gives the same state twice.
    if adding := (_RELATIVE if _verbs(op) >= _UPSERT else _ADDING).intersection(verbs):
        return f"Its verb, {min(adding)}, may add something each time."
    return ""


def _relative_value(op: parsed.Operation) -> str:
    """Why a value that it takes may be a change to make, and not a state to reach."""
    if body := op.body:
        lists = (it.items for it in (body.schema, *body.schema.properties.values()))
        # .NET gives JSON Patch's media type to plain records too.
        is_patch = "json-patch" in body.media_type and not body.schema.properties
        if is_patch or any(edit and "op" in edit.properties for edit in lists):
            return "It takes a list of edits, and an edit may append."
    answer, relative = answer_of(op), _RELATIVE | {"add"}
    for parameter in op.inputs.values():
        # One that the reply shows again is a setting, such as an auction's increment.
        if parameter.location == "path" or (
            answer and parameter.name in answer.properties
        ):
            continue
        words = split(parameter.name)
        choices = (str(choice).lower() for choice in parameter.schema.enum or ())
        if not relative.isdisjoint((*words[:1], *words[-1:], *choices)):
            return f"Its `{parameter.name}` may add to what is there."
    return ""


def _names_one_thing(api: parsed.Api, op: parsed.Operation) -> bool:
    way = route(op)
    return (way.is_item and not way.deed) or _path_gives(api, op) == "one"


def _path_gives(api: parsed.Api, op: parsed.Operation) -> str:
    """What the GET of its path answers: `rows`, `one` thing, or nothing that is known."""
    twin = api.operations.get(f"GET {op.path}")
    if twin is None or op.method == "GET" or answer_of(twin) is None:
        return ""
    # `GET /saveDraft` is the same deed by another method, and shows no thing.
    if leading_verb(route(twin).deed) in WRITING | DESTROYING:
        return ""
    return "one" if find_rows(twin).value is None else "rows"


@parsed.per_operation
def _verbs(op: parsed.Operation) -> frozenset[str]:
    """Those of its path, its id and its summary, with the second of `stop and charge`."""
    said, way = sentence(op.summary), route(op)
    named = identifier_words(op)
    joined = (singular(b) for a, b in pairwise(said) if a in ("and", "or"))
    stated = {*said[:1], leading_verb(way.deed), identifier_verb(named)}
    # In `Update a toggle`, it is the thing's name.
    things = {singular(word) for it in way.things if it.keys for word in it.words}
    relative = _RELATIVE.intersection((*said, *named)) - things
    return frozenset({*filter(None, stated), *joined, *relative})


def _takes_amount(op: parsed.Operation) -> bool:
    return any(last_word(p.name) in _AMOUNTS for p in op.inputs.values())

"""What calling an operation does to the world, from its method and its words.

The summary (or else the description), the operation id and the path each may state a
verb. Where they disagree the stricter wins: a write that passes for a read would skip
every safeguard.
"""

import re
from itertools import pairwise, takewhile

from toolc.facts.routes import Route, Segment, route
from toolc.facts.verbs import (
    ALSO_NOUNS,
    DESTROYING,
    READING,
    VERBS,
    WRITING,
    identifier_verb,
    identifier_words,
    leading_verb,
    sentence,
)
from toolc.runtime.endpoint import Effect
from toolc.words import is_plural, singular, split, word_set

_Words = tuple[str, ...]
_SAFE_METHODS = frozenset({"GET", "HEAD", "OPTIONS", "QUERY", "TRACE"})
_CHANGING = WRITING | DESTROYING
_FINAL_THINGS = word_set("""cancellation deletion erasure merge payout refund reversal revocation termination
    transfer withdrawal""")
"""To create one of these is to do what cannot be undone."""
_ISSUED_THINGS = word_set(
    "checkin checkout credential jwt lease lock login otp session token"
)
"""To get one of these by POST is to have one made."""
_ARTICLES = word_set("a all an the this your")
_SELDOM_NAMES_A_READ = word_set("lock login reset set start stop update")
_HARMLESS = word_set(
    """convert evaluate export generate patch perform ping resolve simulate test
    translate watch"""
)
_PLAIN_READING = READING - {
    "check",
    "count",
    "filter",
    "list",
    "read",
    "return",
    "view",
}
"""Enough to make a POST a read when only an identifier or a path says so."""
_IRREVERSIBLE = re.compile(
    r"\b(?:this|the (?:action|operation)|and)(?: action| operation)? "
    r"(?:is (?:irreversible|permanent|not reversible)|can(?:not|.t) be (?:undone|reversed))",
    re.IGNORECASE,
)
_OPENING = 400
_JOINS = ("and", "or", "then")
_NAMESPACE = re.compile(r"^.*\.|^[A-Za-z]+_(?=[A-Z][a-z])")


def classify(
    method: str, path: str, operation_id: str, summary: str, description: str = ""
) -> Effect:
    if method == "DELETE":
        return "destructive"
    way, said = route(method, path), sentence(summary)
    named = identifier_words(method, path, operation_id)
    # Past its first verb, a description strays to other things.
    described = () if said else sentence(description.removeprefix("<p>"))[:2]
    if method in _SAFE_METHODS:
        lists = leading_verb(named) == "list"
        return _of_safe_method(way, named, said if lists else said or described)
    verbs = {identifier_verb(named), *_joined_verbs(named)}
    # In `compute.disks.expand`, only the last part can say that it reads.
    verbs -= READING.difference(split(_NAMESPACE.sub("", operation_id)))
    verbs |= _stated_verbs(said) | _stated_verbs(way.deed)
    # It often opens with what is returned, so it cannot make a read of a POST.
    changes = (_stated_verbs(described) & _CHANGING) - _HARMLESS - {"send", "submit"}
    verbs |= changes if verbs.isdisjoint(WRITING) else set()
    if method == "POST" and _only_reads(verbs, way, named, said, described):
        return "read"
    if verbs & DESTROYING or (method == "POST" and _creates_final_thing(way)):
        return "destructive"
    is_final = "permanently" in said or _IRREVERSIBLE.search(
        f"{summary} {description[:_OPENING]}"
    )
    return "destructive" if is_final else "write"


def _stated_verbs(said: _Words) -> set[str]:
    """Both verbs of `Get or create a room`."""
    verb = leading_verb(said)
    return {verb, *_joined_verbs(said)} if verb else set()


def _joined_verbs(words: _Words) -> set[str]:
    joined = (singular(b) for a, b in pairwise(words) if a in _JOINS)
    return {verb for verb in joined if verb in VERBS and verb not in ALSO_NOUNS}


def _of_safe_method(way: Route, named: _Words, said: _Words) -> Effect:
    verbs: set[str | None] = {*_stated_verbs(said)}
    if leading_verb(said) not in READING:
        # `Release notes` opens with a noun; `Stop a job` and `jobs.stop` do not.
        takes_object = not _ARTICLES.isdisjoint(said[1:2])
        ends_path = bool(said[1:] and way.things) and way.things[-1] == Segment(
            said[:1]
        )
        verbs -= {"request"} if takes_object or ends_path else ALSO_NOUNS
        verbs |= _stated_verbs(way.deed)
        verbs |= {identifier_verb(named)} - ALSO_NOUNS
        verbs |= _SELDOM_NAMES_A_READ.intersection(named[:1])
    if verbs & DESTROYING or (len(way.deed) == 1 and way.deed[0] in DESTROYING):
        return "destructive"
    return "write" if (verbs & WRITING) - _HARMLESS else "read"


def _only_reads(
    verbs: set[str | None], way: Route, named: _Words, said: _Words, described: _Words
) -> bool:
    if verbs & _CHANGING or (_CHANGING - ALSO_NOUNS).intersection(named):
        return False
    last = way.deed or (way.things[-1].words if way.things else ())
    if any(singular(word) in _ISSUED_THINGS for word in (*last[-1:], *said[:4])):
        return False
    if last == ("read",) or said[:2] in (("check", "in"), ("check", "out")):
        return False
    if leading_verb(said) in READING - {"return"}:
        return True
    # `mintAndGet` does something before it reads, though we do not know the verb.
    if _joined_verbs(named) and READING.isdisjoint(
        takewhile(lambda word: word not in _JOINS, named)
    ):
        return False
    if verbs & _PLAIN_READING or leading_verb(named) == "list":
        return True
    if way.deed[:1] == ("list",) and leading_verb(described) in READING:
        return True
    # `/users/list` lists users, where `/boards/{id}/list` may make a list.
    if way.deed[:1] == ("list",) and way.things and not way.is_item:
        return is_plural(way.things[-1].words[-1])
    return any(thing.words == ("search",) for thing in way.things[:1])


def _creates_final_thing(way: Route) -> bool:
    if not way.things or way.is_item or way.deed not in ((), ("create",)):
        return False
    return singular(way.things[-1].words[-1]) in _FINAL_THINGS

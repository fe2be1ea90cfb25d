"""The fact `effect`: what calling an operation does to the world.

The summary (or else the description), the operation id and the path each may state a
verb. Where they disagree the stricter wins: a write that passes for a read would skip
every safeguard.
"""

import re
from itertools import pairwise

from toolc.facts.model import Fact
from toolc.facts.paths import Route, Segment, last_words, route
from toolc.facts.post_reads import Structure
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
from toolc.openapi.model import Operation
from toolc.runtime.endpoint import SAFE_METHODS, Effect
from toolc.words import is_plural, singular, split, word_set

_Words = tuple[str, ...]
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
_COMPUTING = word_set("convert evaluate simulate translate")
_HARMLESS = _COMPUTING | word_set(
    "export generate patch perform ping resolve test watch"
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


def find_effect(op: Operation, structure: Structure) -> Fact[Effect]:
    if op.method == "DELETE":
        return Fact.of_spec("destructive", "Its method is DELETE.")
    way, said = route(op), sentence(op.summary)
    named = identifier_words(op)
    # Past its first verb, a description strays to other things.
    described = () if said else sentence(op.description.removeprefix("<p>"))[:2]
    if op.method in SAFE_METHODS:
        lists = leading_verb(named) == "list"
        return _of_safe_method(structure, named, said if lists else said or described)
    verbs = {identifier_verb(named), *_joined_verbs(named)}
    # In `compute.disks.expand`, only the last part can say that it reads.
    verbs -= READING.difference(split(_NAMESPACE.sub("", op.operation_id)))
    verbs |= _stated_verbs(said) | _stated_verbs(way.deed)
    # It often opens with what is returned, so it cannot make a read of a POST.
    changes = (_stated_verbs(described) & _CHANGING) - _HARMLESS - {"send", "submit"}
    verbs |= changes if verbs.isdisjoint(WRITING) else set()
    if op.method == "POST" and not _may_change(verbs, way, named, said):
        reads = _says_read(verbs, way, named, said, described) or (
            structure.pages_rows and not READING.isdisjoint(verbs)
        )
        if reads and not structure.is_switch:
            return _read_by_post(op, verbs, structure)
        if structure.lists_own_kind:
            reason = (
                "It takes paging values, and answers with rows that a GET gives too."
            )
            return Fact.of_spec("read", reason)
    if op.method == "POST" and _computes(verbs, said) and structure.is_open_to_readers:
        return Fact.guessed(
            "read", "It is a POST, but a token that only reads may call it."
        )
    fact = _of_write(op, way, verbs, said)
    if fact.value == "write" and not any(verbs) and structure.may_be_a_list:
        reason = "It is a POST that answers with rows, and no verb says what it does."
        return Fact.guessed("write", reason)
    return fact


def _computes(verbs: set[str | None], said: _Words) -> bool:
    """Whether its summary leaves room for a POST that only works out an answer."""
    stated = _stated_verbs(said) or verbs
    return DESTROYING.isdisjoint(verbs) and (WRITING - _COMPUTING).isdisjoint(stated)


def _read_by_post(
    op: Operation, verbs: set[str | None], structure: Structure
) -> Fact[Effect]:
    # `Lists the messages and marks them as seen`.
    texts = (sentence(op.summary), sentence(op.description))
    joined = {singular(b) for text in texts for a, b in pairwise(text) if a in _JOINS}
    does_more = joined & (_CHANGING - _HARMLESS)
    if not does_more and (shown := structure.agrees_with(verbs)):
        return Fact.of_spec("read", f"Its verb reads, and {shown}.")
    reason = (
        "Its verb reads, but it is a POST, and nothing else shows that it only reads."
    )
    return Fact.guessed("read", reason)


def _of_write(
    op: Operation, way: Route, verbs: set[str | None], said: _Words
) -> Fact[Effect]:
    # What is retried or confirmed in `/jobs/{id}/purge/retry` is a purge.
    deed_before = way.things[-1].words[:1] if way.deed and way.things else ()
    named_before = set() if way.is_item else set(deed_before) - ALSO_NOUNS
    if final := DESTROYING.intersection(verbs | named_before):
        reason = f"Its verb, {min(final)}, is taken to be final."
    elif op.method == "POST" and _creates_final_thing(way):
        reason = "What it creates is taken to be final."
    elif "permanently" in said or _IRREVERSIBLE.search(
        f"{op.summary} {op.description[:_OPENING]}"
    ):
        return Fact.of_spec("destructive", "It says that it cannot be undone.")
    elif (stated := verbs - {None}) and stated <= READING - ALSO_NOUNS:
        reason = f"Its verb reads, but it is a {op.method}, and may change something."
        return Fact.guessed("write", reason)
    else:
        return Fact.of_spec("write", f"Its method is {op.method}.")
    return Fact.guessed("destructive", reason)


def _stated_verbs(said: _Words) -> set[str]:
    """Both verbs of `Get or create a room`."""
    verb = leading_verb(said)
    return {verb, *_joined_verbs(said)} if verb else set()


def _joined_verbs(words: _Words) -> set[str]:
    joined = (singular(b) for a, b in pairwise(words) if a in _JOINS)
    return {verb for verb in joined if verb in VERBS and verb not in ALSO_NOUNS}


def _of_safe_method(structure: Structure, named: _Words, said: _Words) -> Fact[Effect]:
    op, way = structure.op, route(structure.op)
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
        last = leading_verb(last_words(op))
        if last in _CHANGING and (structure.is_switch or structure.is_among_deeds):
            verbs.add(last)
    final = DESTROYING.intersection({*verbs, *(way.deed if len(way.deed) == 1 else ())})
    if changing := final or WRITING.intersection(verbs) - _HARMLESS:
        reason = (
            f"It is a {op.method}, but its verb, {min(changing)}, changes something."
        )
        return Fact.guessed("destructive" if final else "write", reason)
    return Fact.of_spec("read", f"Its method is {op.method}.")


def _may_change(
    verbs: set[str | None], way: Route, named: _Words, said: _Words
) -> bool:
    if verbs & _CHANGING or _CHANGING.intersection(named) - ALSO_NOUNS:
        return True
    last = way.deed or (way.things[-1].words if way.things else ())
    if any(singular(word) in _ISSUED_THINGS for word in (*last[-1:], *said[:4])):
        return True
    if last == ("read",) or said[:2] in (("check", "in"), ("check", "out")):
        return True
    return any(map(_joins_unknown_verb, (said, named, way.deed)))


def _joins_unknown_verb(words: _Words) -> bool:
    """`mintAndGet` and `Validate and consume` do more than read, whatever that is."""
    around = zip(words, words[1:], words[2:], strict=False)
    pairs = ((a, singular(b)) for a, joint, b in around if joint in _JOINS)
    opens = leading_verb(words)
    return any(
        (a == opens and b not in READING) or (not opens and b in READING - ALSO_NOUNS)
        for a, b in pairs
    )


def _says_read(
    verbs: set[str | None], way: Route, named: _Words, said: _Words, described: _Words
) -> bool:
    if leading_verb(said) in READING - {"return"}:
        return True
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

"""What an operation would be called if it had no rival: a verb and a thing."""

from itertools import takewhile

from msgspec import Struct

from toolc.design.names.routes import FILLER, Words, one, said, spoken_route
from toolc.facts.model import Operation
from toolc.facts.paths import Route, Segment, in_full, route
from toolc.facts.resources import ASPECTS, spelled
from toolc.facts.rows import entity_schema
from toolc.facts.tree import Outline
from toolc.facts.verbs import (
    ALSO_NOUNS,
    GETTING,
    JOB_OF_METHOD,
    READING,
    VERBS,
    WRITING,
    identifier_verb,
    identifier_words,
    leading_verb,
    opposites,
)
from toolc.openapi.model import per_operation
from toolc.words import is_plural, plural, singular, split, word_set

LINKS = word_set(
    """about across after against as assigned associated at attached available based
    before belonging between by for from given if in inside into matching of on owned per
    related that to under using via when where whether which who with within without"""
)
_VAGUE = word_set("array collection data detail details info information list object")
_LISTING = word_set("filter paginate")
_OF_MANY = word_set("count find list search") | _LISTING
_SAME_AS = {
    "edit": "update",
    "modify": "update",
    "patch": "update",
    "insert": "create",
    "del": "delete",
}
_ADJECTIVES = word_set(
    "active current default following latest pending popular recent trending upcoming"
)
_NO_DEED = (
    VERBS | LINKS | FILLER | word_set("allow do doe give let only provide take use")
)
_LONGEST_THING = 4


class Phrase(Struct, frozen=True):
    verb: Words
    owner: Words
    thing: Words
    tail: Words = ()

    @property
    def words(self) -> Words:
        return (*self.verb, *self.owner, *self.thing, *self.tail)


@per_operation
def named(op: Operation) -> Words:
    return in_full(identifier_words(op))


def phrase(op: Operation, outline: Outline) -> Phrase:
    way, picked = spoken_route(op)
    verb = _verb(op, way)
    parents = [thing for thing in outline.telling(way) if thing.words != verb]
    deed = _object_of_deed(op, way)
    thing = tuple(takewhile(lambda word: word not in LINKS, deed))
    tail = deed[len(thing) :] + picked
    if not thing and parents and outline.is_caller(parents[-1]):
        return Phrase(verb, ("current",), ("user",), tail)
    if verb == ("get",) and not way.deed and outline.is_ones_own(way):
        return Phrase(verb, ("current",), in_full(way.things[0].words))
    if not thing:
        thing, parents = _subject(op, way, verb, parents, outline)
    # The verb is the thing's own in `/check-runs/{id}` and `/stopwatch/stop`.
    is_own = (way.is_item or way.deed == verb) and verb[-1] in split(op.path)
    if thing[1:] and thing[0] == verb[-1] and not is_own:
        # `/sendtoclient` and `/copyPad` hold their own verb.
        thing = thing[1:]
    elif thing[1:] and thing[-1] == verb[-1]:
        thing = thing[:-1]
    owner = _owner(op, parents, thing, outline)
    if (
        op.effect != "read"
        and owner not in ((), ("my",))
        and thing
        and one(thing) == verb
    ):
        return Phrase(verb, (), owner, tail)
    if owner[1:] and thing[1:] and owner[0] == thing[0]:
        # The `work queue` of a `work pool` is a `work pool queue`.
        thing = thing[1:]
    return Phrase(verb, owner, thing, tail)


def _predicate(words: Words) -> tuple[Words, Words]:
    """A phrase's verb, with `bulk` or `or update`, and what follows it."""
    verb = leading_verb(words)
    if verb is None:
        return (), ()
    end = words.index(verb) + 1
    match words[end : end + 2]:
        case ("or" | "and" as joint, second) if singular(second) in VERBS:
            return (*words[:end], joint, singular(second)), words[end + 2 :]
    return words[:end], words[end:]


def _deed(way: Route) -> tuple[Words, Words]:
    deed = in_full(way.deed)
    return _predicate(deed) if leading_verb(deed) else (deed[:1], deed[1:])


def _object_of_deed(op: Operation, way: Route) -> Words:
    verb, rest = _deed(way)
    # A write to `/check_run` makes one.
    misread = rest and op.effect != "read" and verb[-1] in READING
    return verb + rest if misread else rest


def _stated_verb(op: Operation, way: Route) -> Words:
    """The path's, the summary's, the operation id's or, at need, the description's."""
    spoken = _predicate(said(op))[0]
    in_id = identifier_verb(named(op))
    identified = (in_id,) if in_id else ()
    if op.summary:
        return _deed(way)[0] or spoken or identified
    is_telling = not way.things or (op.method == "GET" and op.effect != "read")
    return _deed(way)[0] or identified or (spoken if is_telling else ())


def _verb(op: Operation, way: Route) -> Words:
    stated = _stated_verb(op, way)
    verb = stated[-1] if stated else ""
    if (op.method, verb) == ("DELETE", "destroy"):
        return ("delete",)
    if op.method == "DELETE" and way.deed and verb in WRITING and f"un{verb}" in VERBS:
        return (f"un{verb}",)
    if op.effect != "read":
        if verb and verb not in READING and (verb not in ("post", "put") or way.deed):
            return tuple(_SAME_AS.get(word, word) for word in stated)
        if way.deed == (verb,) and opposites(verb)[0] in WRITING:
            return stated  # To `show` what was hidden is no read.
        if way.deed == (verb,) and verb not in GETTING | ALSO_NOUNS:
            return stated  # A `/validate` that may write still creates no row.
        if op.method in ("POST", "PUT") and not way.is_collection and _own_verb(op):
            return _own_verb(op)
        updates = op.method == "POST" and way.is_item
        return ("update" if updates else JOB_OF_METHOD.get(op.method, "run"),)
    if op.method == "HEAD":
        return ("check",)
    if op.method == "OPTIONS":
        return ("get", "options", "for")
    if verb in _LISTING and op.rows is not None:
        return ("list",)
    # However a summary puts it, to read one item by its key is to get it.
    gets = way.is_item and not way.deed and verb in ("check", "find", "lookup")
    if gets and op.method == "GET" and op.rows is None and entity_schema(op):
        return ("get",)
    if verb not in GETTING and (verb in READING or way.deed or verb == "watch"):
        return stated
    if way.things[:1] == (Segment(("search",)),):
        return ("search",)
    return ("list" if _lists(op, way, verb) else "get",)


def _own_verb(op: Operation) -> Words:
    """A verb that no list has shows by its object: `Infer the gender`."""
    first, second, *_ = (*(said(op) if op.summary else ()), "", "")
    verb = singular(first)
    is_word = verb[2:].isalpha() and not (
        verb in _NO_DEED or verb.endswith(("ed", "ing"))
    )
    return (verb,) if is_word and second in ("a", "an", "the") else ()


def _lists(op: Operation, way: Route, verb: str) -> bool:
    if op.rows is None:
        undescribed = entity_schema(op) is None and way.is_collection
        return not way.is_item and (verb == "list" or (undescribed and not verb))
    if way.is_item and verb != "list":
        last = way.things[-1]
        if split(last.keys[-1]) == (*one(last.words), "id"):
            return False
    # `Get a quote` is no listing, though the one quote may come in an array.
    return not (
        way.is_item
        and said(op)[1:2] in (("a",), ("an",))
        and "list" not in said(op)[:4]
    )


def _subject(
    op: Operation, way: Route, verb: Words, things: list[Segment], outline: Outline
) -> tuple[Words, list[Segment]]:
    """The thing acted on, in the summary's words if they hold; and its parents."""
    things = [thing for thing in things if not _is_aspect(thing, outline)]
    if not things:
        return _pathless_subject(op, verb), []
    *parents, last = things
    thing = spelled(last.words, op)
    is_bare = parents and not (
        parents[-1].keys or last.keys or parents[-1].words == ("me",)
    )
    if is_bare and _is_adjective(thing[-1]):
        *parents, last = parents
        thing += spelled(last.words, op)
    elif parents and _is_kind_of(last, parents[-1]):
        *parents, group = parents
        thing += spelled(group.words, op)
    if head := _summary_subject(op, way, verb, thing):
        head = _without_owners(head, parents, outline)
        # A summary may leave out what the path says: `rule` for `joining rules`.
        is_end = one(head) == one(thing)[-len(head) :] and len(thing) <= _LONGEST_THING
        more = (word for word in thing[: -len(head)] if not word.startswith(verb[-1]))
        thing = (*more, *head) if is_end else head
    empties = op.method == "DELETE" and last.is_collection and not way.deed
    if verb[-1] in _OF_MANY or empties:
        countable = outline.is_entity(last) or is_plural(last.words[-1])
        return (_many(thing) if countable else thing), parents
    viewed = verb == ("get",) and last is not way.things[-1]
    single = last.keys or (not head and (way.deed or viewed or verb == ("create",)))
    return (one(thing) if single else thing), parents


def _is_kind_of(thing: Segment, group: Segment) -> bool:
    """As in `/accounts/premium/{id}`, which is a premium account."""
    is_one_word = not (thing.words[1:] or is_plural(thing.words[0]))
    return group.is_collection and is_one_word and thing.keys[:1] == ("id",)


def _is_aspect(thing: Segment, outline: Outline) -> bool:
    return ASPECTS.issuperset(thing.words) and not (
        thing.keys or outline.is_caller(thing)
    )


def _pathless_subject(op: Operation, verb: Words) -> Words:
    thing = _head(_predicate(said(op))[1]) or _head(_after_verb(named(op)))
    thing = thing[:_LONGEST_THING] or split(op.path)[-1:] or ("root",)
    return () if thing == verb else thing


def _summary_subject(op: Operation, way: Route, verb: Words, thing: Words) -> Words:
    """What the summary calls the path's thing, if that is short and borne out."""
    words = _predicate(said(op))[1]
    head = _head(words)
    # Which user's it is, the path says better.
    if "s" in words[1:4] and singular(words[(at := words.index("s", 1)) - 1]) == "user":
        head = (_head(words[at:]) if words[at - 1] in head else ()) or head
    if (
        head[1:]
        and head[0] == verb[-1] == "list"
        and "list" not in map(singular, thing)
    ):
        head = head[1:]
    if thing[-1] in head and is_plural(thing[-1]):
        head = head[: head.index(thing[-1]) + 1]
    if not 0 < len(head) <= _LONGEST_THING or head[-1:] == verb or "and" in head:
        return ()
    # In `chat.delete` the path names a family of methods, not what is deleted.
    vague = way.deed and op.path.count("/") == 1 and not is_plural(thing[-1])
    return head if vague or _is_borne_out(head, thing, op) else ()


def _many(thing: Words) -> Words:
    if any(map(is_plural, thing)) or _is_adjective(thing[-1]):
        return thing
    return (*thing[:-1], plural(thing[-1]))


def _is_adjective(word: str) -> bool:
    return word in _ADJECTIVES or (word.endswith("ed") and not word.endswith("eed"))


def _after_verb(words: Words) -> Words:
    verb = identifier_verb(words)
    return words[words.index(verb) + 1 :] if verb else words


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
    """A scope goes unsaid, the caller is always `my`, and one owner is singular."""
    for parent in parents:
        caller = outline.is_caller(parent)
        owner = ("user",) if caller else one(in_full(parent.words))
        if (caller or outline.is_scope(parent)) and head[: len(owner)] == owner:
            head = head[len(owner) :] or head
        elif parent.keys and head[1:] and head[:1] == parent.words:
            head = owner + head[1:]
    return head


def _owner(
    op: Operation, parents: list[Segment], thing: Words, outline: Outline
) -> Words:
    """Whose the thing is and, if it is one word, the group that it belongs to."""
    owner: Words = ()
    for parent in reversed(parents):
        if outline.is_caller(parent):
            return ("my", *owner)
        if outline.is_scope(parent):
            break
        words = spelled(parent.words, op)
        words = one(words) if outline.is_entity(parent) else words
        known = singular(words[-1]) in map(singular, (*owner, *thing))
        if parent.keys:
            return (
                owner
                if known or len(owner + words + thing) > _LONGEST_THING + 1
                else words + owner
            )
        calls_method = route(op).deed[1:] and not is_plural(parent.words[-1])
        if parent is parents[-1] and len(thing) == 1 and not known and not calls_method:
            owner = words
    return owner

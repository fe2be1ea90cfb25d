"""An operation's path, read as things, their keys, and perhaps a deed done to them."""

import re
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct

from toolc.facts.verbs import (
    ALSO_NOUNS,
    identifier_verb,
    identifier_words,
    leading_verb,
    opposites,
    sentence,
)
from toolc.openapi.model import Api, Operation, per_operation
from toolc.words import is_plural, singular, split, word_set

PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
_TOKEN = re.compile(r"\{([^{}]*)\}|([^/:.{}#?&()]+)")
_FORMAT = re.compile(
    r"\.(?:json|xml|php|aspx?|do|\{_?format\})(?=$|[#?])", re.IGNORECASE
)
_QUERY_NAMES = re.compile(r"#[a-z]+[A-Z&][^=]*$")
"""Converters tell operations on one path apart by their required query parameters."""
_CALL_ARGUMENT = re.compile(r"[^/:.{}#?&(]*=")
_VERSION = re.compile(
    r"v?\d+(?:[-_]\d+)*(?:(?:alpha|beta|p)\d*)*|v\d\w*|alpha|beta", re.IGNORECASE
)
_PLUMBING = frozenset({"api", "apis", "rest", "restapi"})
_IN_FULL = {
    "org": ("organization",),
    "orgs": ("organizations",),
    "pulls": ("pull", "requests"),
    "repo": ("repository",),
    "repos": ("repositories",),
}
CALLER = word_set("current me mine my myself self user")
"""With no key after it, a segment that stands for whoever calls."""


class Segment(Struct, frozen=True):
    words: tuple[str, ...]
    keys: tuple[str, ...] = ()
    """The parameters that follow it."""

    @property
    def is_collection(self) -> bool:
        return not self.keys and is_plural(self.words[-1])


class Route(Struct, frozen=True):
    things: tuple[Segment, ...]
    deed: tuple[str, ...]
    """A last segment that opens with a verb: `merge`, `chat.postMessage`, `:batchGet`."""
    version: tuple[str, ...]

    @property
    def is_item(self) -> bool:
        return bool(self.things and self.things[-1].keys)

    @property
    def is_collection(self) -> bool:
        return bool(self.things) and self.things[-1].is_collection


class Level(NamedTuple):
    noun: str
    keys: int
    """How many parameters follow it."""


Address = tuple[Level, ...]
"""A route's things alone, so that the operations of one resource share it."""
_SEARCH = Level("search", 0)
_WHOLE_ITEM = (Level("info", 0), Level("detail", 0))


@lru_cache(maxsize=1 << 15)
def in_full(words: tuple[str, ...]) -> tuple[str, ...]:
    """With common abbreviations written out, so that one thing has one noun."""
    if _IN_FULL.keys().isdisjoint(words):
        return words
    return tuple(full for word in words for full in _IN_FULL.get(word, (word,)))


@lru_cache(maxsize=1 << 15)
def noun_of(words: tuple[str, ...]) -> str:
    return singular("_".join(in_full(words)))


@lru_cache(maxsize=1 << 15)
def blanked(path: str) -> str:
    """Without the names of its parameters, which are never sent."""
    return PLACEHOLDER.sub("{}", path)


@per_operation
def route(op: Operation) -> Route:
    return route_of(op.method, op.path)


def route_of(method: str, path: str) -> Route:
    segments, version = _segments(path)
    if segments and _is_deed(method, segments[-1], path):
        *things, last = segments
        if last.keys and things:
            things[-1] = Segment(things[-1].words, things[-1].keys + last.keys)
        return Route(tuple(things), last.words, version)
    return Route(segments, (), version)


@per_operation
def address(op: Operation) -> Address:
    """A search has the address of what it searches."""
    at = tuple(Level(noun_of(it.words), len(it.keys)) for it in route(op).things)
    if at[1:] and at[-1] in _WHOLE_ITEM and not at[-2].keys:
        return (*at[:-2], Level(at[-2].noun, 1))
    return tuple(level for level in at if level != _SEARCH)


@lru_cache(maxsize=1 << 15)
def collection(at: Address) -> Address:
    """The collection that holds an item. A collection is its own."""
    return (*at[:-1], Level(at[-1].noun, 0)) if at and at[-1].keys else at


@per_operation
def own_verbs(op: Operation) -> frozenset[str]:
    """The first verb of its path's deed, of its summary and of its id."""
    openings = map(leading_verb, (route(op).deed, sentence(op.summary)))
    return frozenset(filter(None, (*openings, identifier_verb(identifier_words(op)))))


def last_words(op: Operation) -> tuple[str, ...]:
    """Of the path's last segment, unless that is a parameter."""
    way = route(op)
    return way.deed or (way.things[-1].words if way.things and not way.is_item else ())


def opposite_of(api: Api, op: Operation) -> Operation | None:
    """`stop` for `start`, or `unpin` for `pin`, if both are told of the same thing."""
    words = ((word, name) for word in last_words(op) for name in opposites(word))
    for word, name in words:
        at = op.path.lower().rfind(word)
        name = name.capitalize() if op.path[at : at + 1].isupper() else name
        path = op.path[:at] + name + op.path[at + len(word) :]
        if other := api.operations.get(f"{op.method} {path}"):
            # A start that makes a job has no id of it to give, and its stop needs one.
            own, its = op.inputs.keys(), other.inputs.keys()
            needed = {slot for slot, p in other.inputs.items() if p.required}
            if needed <= own and (own & its or not its):
                return other
    return None


@lru_cache(maxsize=1 << 15)
def _segments(path: str) -> tuple[tuple[Segment, ...], tuple[str, ...]]:
    segments: list[Segment] = []
    version: tuple[str, ...] = ()
    text = _QUERY_NAMES.sub("", _FORMAT.sub("", path))
    if "=" in text:
        text = _CALL_ARGUMENT.sub("", text)
    for key, literal in _TOKEN.findall(text):
        if key and segments:
            segments[-1] = Segment(segments[-1].words, (*segments[-1].keys, key))
        elif _VERSION.fullmatch(literal):
            version += split(literal)
        elif (words := split(literal)) and literal.lower() not in _PLUMBING:
            segments.append(Segment(words))
    return tuple(segments), version


def _is_deed(method: str, last: Segment, path: str) -> bool:
    verb = leading_verb(last.words)
    if verb is None:
        return False
    if verb not in ALSO_NOUNS:
        return not (last.keys and is_plural(last.words[-1]))
    if last.keys:
        return False
    if "as" in last.words or re.search(
        r"[.:#]", _FORMAT.sub("", path).rpartition("/")[2]
    ):
        return True
    if is_plural(last.words[-1]) or last.words[1:] == ("request",):
        return verb == "list"
    return method in ("POST", "PUT", "PATCH") or last.words == ("list",)

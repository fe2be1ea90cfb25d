"""A path template, read as things, their keys, and perhaps a deed done to them."""

import re
from dataclasses import dataclass
from functools import lru_cache

from toolc.facts.verbs import ALSO_NOUNS, leading_verb
from toolc.words import is_plural, split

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


@dataclass(frozen=True, slots=True)
class Segment:
    words: tuple[str, ...]
    keys: tuple[str, ...] = ()
    """The parameters that follow it."""

    @property
    def is_collection(self) -> bool:
        return not self.keys and is_plural(self.words[-1])


@dataclass(frozen=True, slots=True)
class Route:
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


def blanked(path: str) -> str:
    """Without the names of its parameters, which are never sent."""
    return PLACEHOLDER.sub("{}", path)


@lru_cache(maxsize=1 << 15)
def route(method: str, path: str) -> Route:
    segments, version = _segments(path)
    if segments and _is_deed(method, segments[-1], path):
        *things, last = segments
        if last.keys and things:
            things[-1] = Segment(things[-1].words, things[-1].keys + last.keys)
        return Route(tuple(things), last.words, version)
    return Route(segments, (), version)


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

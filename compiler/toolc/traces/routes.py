"""Finds the operation that a URL's path belongs to, with a trie of path segments."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from toolc import words
from toolc.facts.decide import decide_one
from toolc.facts.model import Api, Operation
from toolc.facts.paths import PLACEHOLDER
from toolc.openapi import model as parsed
from toolc.openapi.model import Parameter, Slot

_PLAIN_WORD = re.compile(r"[a-z]{2,16}([-_][a-z]{2,16}){0,2}|v\d")
_PATH_WORDS = frozenset(
    {"branch", "directory", "file", "filename", "filepath", "folder"}
    | {"key", "object", "path", "prefix", "ref", "tag"}
)
_NO_SLASH = re.compile(r"\[\^[^\[\]]*\]|\(\?<?![^()]*\)|^/|/[a-z]*$")
"""The parts of a pattern in which a slash is not one that a value may hold."""
_RESOURCE_NAME = re.compile(r"/v\d\w*/\{(name|parent|resource)\}")
"""With no collection before it, a name must say the whole way: `shelves/1/books/2`."""
_HOST = re.compile(r"(?:[^/?#]*//(?:[^/?#]*@)?([^/?#]*))?")
_MAX_BASE = 6
_MAX_SEGMENTS = 64


class Match(NamedTuple):
    operation: Operation
    values: dict[str, str]
    slashed: str | None
    """The parameter that took up several segments."""
    base: str = ""
    """What came before the operation's own path."""


@dataclass
class _Node:
    literals: dict[str, _Node] = field(default_factory=dict)
    patterns: dict[tuple[str, ...], _Node] = field(default_factory=dict)
    """By the text around a segment's parameters: `{a}.{b}` is ("", ".", "")."""
    operations: dict[str, list[Operation]] = field(default_factory=dict)


class _Walk(NamedTuple):
    node: _Node
    values: tuple[str, ...] = ()
    fixed: tuple[int, ...] = ()
    """How much of each segment the template fixes: 2 all, 1 part, 0 nothing."""
    slashed: int = -1
    """The index of the value that took up several segments, if one did."""


class Router:
    def __init__(self, api: Api) -> None:
        self._root = _Node()
        self._known: set[str] = set()
        servers = {api.server, *api.other_servers}
        for operation in api.operations.values():
            self._add(operation)
            servers.add(operation.server or api.server)
        # Calls of an excluded operation must not pass for those of a similar one.
        for excluded in api.excluded:
            method, _, path = excluded.operation.partition(" ")
            self._add(decide_one(api, parsed.Operation(method, path, api.place)))
        bases = {_segments(urlsplit(server).path) for server in servers}
        self._bases = sorted(bases | {()}, key=lambda base: (-len(base), base))
        self._known.update(*bases)

    def _add(self, operation: Operation) -> None:
        node = self._root
        for segment in _segments(re.split("[?#]", operation.path)[0]):
            around = tuple(PLACEHOLDER.split(segment)[::2])
            if len(around) == 1:
                self._known.add(segment)
                node = node.literals.setdefault(segment, _Node())
            else:
                node = node.patterns.setdefault(around, _Node())
        node.operations.setdefault(operation.method, []).append(operation)

    def match(self, method: str, path: str) -> Match | None:
        segments = _segments(path)
        if len(segments) > _MAX_SEGMENTS:
            return None
        for start in self._starts(segments):
            for slashes in (False, True):
                walks = _walks(_Walk(self._root), segments[start:], slashes)
                if found := _best(method, walks):
                    return Match(*found[:3], "/".join(segments[:start]))
        return None

    def _starts(self, segments: tuple[str, ...]) -> list[int]:
        """Where the base path may end: after a server's, or else at a known root."""
        starts = [len(base) for base in self._bases if segments[: len(base)] == base]
        roots = (
            n for n, s in enumerate(segments[:_MAX_BASE]) if s in self._root.literals
        )
        root = next(roots, 0)
        is_other_base = (
            starts == [0] and root and not _follows_plural(segments, root - 1)
        )
        return [root, 0] if is_other_base else starts

    def blank(self, path: str) -> str:
        """The path without values: the spec's own words, and the first unknown one."""
        segments = _segments(path)[:12]
        start = self._starts(segments)[0]
        shown: list[str] = []
        nodes, strayed = [self._root], False
        for index, segment in enumerate(segments):
            literal = [n.literals[segment] for n in nodes if segment in n.literals]
            held = [child for node in nodes for child in node.patterns.values()]
            if index >= start:
                nodes = literal or held
            if literal or (not held and segment in self._known):
                shown.append(segment)
            elif held or strayed or _follows_plural(segments, index):
                shown.append("*")
            else:
                shown.append(segment if is_plain_word(segment) else "*")
                strayed = True
        return "/" + "/".join(shown)


def is_plain_word(text: str) -> bool:
    return _PLAIN_WORD.fullmatch(text) is not None


def _follows_plural(segments: Sequence[str], index: int) -> bool:
    """What comes after a collection's name is likely to name one of its items."""
    return index > 0 and words.is_plural(segments[index - 1].lower())


def host_of(url: str) -> str:
    host: str = _HOST.findall(url)[0].lower()
    return host.removesuffix(":443").removesuffix(":80")


def base_of(server: str) -> str:
    return "/".join(_segments(urlsplit(server).path))


def _segments(path: str) -> tuple[str, ...]:
    return tuple(unquote(segment) for segment in path.split("/") if segment)


def _walks(walk: _Walk, rest: tuple[str, ...], slashes: bool) -> Iterator[_Walk]:
    if not rest:
        yield walk
        return
    node, values, fixed, slashed = walk
    if child := node.literals.get(rest[0]):
        yield from _walks(_Walk(child, values, (*fixed, 2), slashed), rest[1:], slashes)
    longest = len(rest) if slashes and slashed < 0 else 1
    for around, child in node.patterns.items():
        for length in range(1, longest + 1):
            if found := _between(around, "/".join(rest[:length])):
                onward = _Walk(
                    child,
                    (*values, *found),
                    (*fixed, *[int(any(around))] * length),
                    len(values) if length > 1 else slashed,
                )
                yield from _walks(onward, rest[length:], slashes)


def _between(around: Sequence[str], text: str) -> list[str] | None:
    """A segment's values. Split from the right, so that `v1.2.diff` ends in `diff`."""
    first, *separators, last = around
    if not (text.startswith(first) and text.endswith(last) and all(separators)):
        return None
    text = text[len(first) : len(text) - len(last)]
    values: list[str] = []
    for separator in reversed(separators):
        text, _, value = text.rpartition(separator)
        values.insert(0, value)
    return [text, *values] if text and all(values) else None


def _best(method: str, walks: Iterator[_Walk]) -> Match | None:
    """Values that fit their parameters come first, and then literal segments."""
    best, best_rank = None, None
    for walk in walks:
        for operation in walk.node.operations.get(method, ()):
            parameters = _path_parameters(operation)
            pairs = list(zip(parameters, walk.values, strict=False))
            slashed = dict(enumerate(parameters)).get(walk.slashed)
            if walk.slashed >= 0 and not (
                slashed and _takes_slashes(operation, slashed)
            ):
                continue
            fits = [_fit(parameter, value) for parameter, value in pairs]
            rank = (min(fits, default=0) >= 0, walk.fixed, sum(fits))
            if best_rank is None or rank > best_rank:
                values = {parameter.name: value for parameter, value in pairs}
                best = Match(operation, values, slashed.name if slashed else None)
                best_rank = rank
    return best


@cache
def _path_parameters(operation: Operation) -> tuple[Parameter, ...]:
    slots = (Slot("path", name) for name in PLACEHOLDER.findall(operation.path))
    return tuple(operation.inputs[slot] for slot in slots if slot in operation.inputs)


def _fit(parameter: Parameter, value: str) -> int:
    """1 if the value meets the parameter's enum or type, -1 if not, 0 if any would."""
    schema = parameter.schema
    if schema.enum:
        return 1 if value in map(str, schema.enum) else -1
    if schema.types == ("integer",):
        return 1 if value.removeprefix("-").isdigit() else -1
    return 0


def _takes_slashes(operation: Operation, parameter: Parameter) -> bool:
    whole = _RESOURCE_NAME.match(operation.path)
    return may_hold_path(parameter) or bool(whole and whole[1] == parameter.name)


def may_hold_path(parameter: Parameter) -> bool:
    """Otherwise every unknown endpoint under an item would pass for that item."""
    schema = parameter.schema
    if schema.enum or schema.types not in ((), ("string",)):
        return False
    described = {"path", "slash", "slashes"} & set(words.split(parameter.description))
    samples = f"{parameter.example} {schema.example} {parameter.description}"
    return bool(
        parameter.allow_reserved
        or _PATH_WORDS.intersection(words.split(parameter.name))
        or described
        or "/" in _NO_SLASH.sub("", str(schema.constraints.get("pattern", "")))
        or re.search(r"\w/[{*]", samples)
        or "/" in f"{parameter.example}{schema.example}"
    )

"""Values that a text assigns to a secret's name.

One scan reads JSON, YAML, XML, forms, multipart, headers, `.env` files, connection strings
and command lines. Source code assigns to the same names, but what it assigns is a
variable or a call, and that stays.
"""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from .names import MASK, Suspicion, holds_secret, is_namesake, names_code
from .unquoted import unquoted

Span = tuple[int, int, str]
"""Where a secret starts and ends, and what is shown in its place."""

_NAMED = re.compile(
    r"(?<![\w.-])(?P<name>[\w.-]{1,80}+)(?:"
    r"(?P<quoted>\\{0,3}+[\"']\]?)?(?P<sign>[ \t]{0,40}+(?:=>|:=|=(?!=)|:(?![:/]))[ \t]*+)"
    r"|(?P<tag>(?: [\w:]{1,40}+=\"[^\"<>]{0,200}+\"){0,8}+>)"
    r"|(?<=[a-z]) (?=[^\s-])(?P<option>))"
)
_QUOTED = re.compile(
    # A quote before a space or a comma ends a string, such as the prompt "Password: ".
    r"[br]?(?P<quote>\\{1,3}\"|\"\"\"|[\"'])(?![\s,)])"
    r"(?P<value>(?:''(?=\w)|(?!(?P=quote))(?:[^\\\n]|\\.))*+)"
)
_ELEMENT = re.compile(
    r"\s*+(?:<!\[CDATA\[(?P<data>(?:(?!\]\]>|<!\[).)*+)|[^<]++(?=</)|[^<\s]++\Z)",
    re.DOTALL,
)
_BLOCK = re.compile(r"[|>][+-]?\r?\n([ \t]++)(?P<value>.*(?:\n\1.*){0,200}+)")
_PART = re.compile(
    r"\"[^\r\n]{0,300}+(?:\r\n[^\r\n]{1,300}+){0,4}+\r\n\r\n(.*?)(?:\r\n--|\Z)",
    re.DOTALL,
)
_PLACEHOLDER = re.compile(
    r"\$[{(]|\$[A-Z_]+$|\$[a-z_]+$|\{\{|\{\w*\}$|<[\w -]+>$|(\w+ )?%\(?\w*\)?[sd]\b|[*.x]+$|!\w+$|\[masked"
)
_NAME = re.compile(r"[A-Za-z_][\w.]*")
_WORD_OF_A_PAIR = {"name": "name", "key": "name", "value": "value"}
_BRACED = re.compile(r"\{[^{}\n]{1,200}\}(?=;)")
"""How a connection string quotes a value."""
_NEAR = 200
_LARGEST_CONTAINER = 20_000
_decode = json.JSONDecoder().raw_decode


def assigned(
    text: str, level_of: Callable[[str], Suspicion], inside: Callable[[Any], Any]
) -> Iterator[Span]:
    pair, done = _Pair(text, level_of), 0
    for found in _NAMED.finditer(text):
        name = found["name"]
        if found.start() < done or (found["option"] is not None and name[:2] != "--"):
            continue
        level = level_of(name) or (level_of(name.rpartition(".")[2]))
        opens = text[found.end() : found.end() + 1] in ("{", "[")
        if opens and level > Suspicion.IF_RANDOM:
            span = _container(text, found, inside)
        elif level or names_code(name):
            span = _value(text, found, level)
        else:
            span = pair.take(found) if name.lower() in _WORD_OF_A_PAIR else None
        if span:
            done = span[1]
            yield span


class _Pair:
    """A setting whose name is a value too: `name: API_KEY` beside `value: …`."""

    def __init__(self, text: str, level_of: Callable[[str], Suspicion]) -> None:
        self._text, self._level_of = text, level_of
        self._seen: dict[str, re.Match[str]] = {}

    def take(self, found: re.Match[str]) -> Span | None:
        text, word = self._text, _WORD_OF_A_PAIR[found["name"].lower()]
        if _closes(text, found):
            return None
        self._seen[word] = found
        if word == "name" and text.endswith("form-data; ", 0, found.start()):
            part = self._level(found) and _PART.match(text, found.end())
            return (*part.span(1), MASK) if part else None
        if len(self._seen) < 2:
            return None
        name, value = self._seen["name"], self._seen["value"]
        start, end = sorted((name.end(), value.end()))
        if end - start > _NEAR or re.search(r"\}|/>|\n *- ", text[start:end]):
            return None
        self._seen = {}
        level = self._level(name)
        return _value(text, value, level) if level else None

    def _level(self, found: re.Match[str]) -> Suspicion:
        named = _NAME.search(self._text[found.end() :][:80].replace("-", "_"))
        return self._level_of(named[0]) if named else Suspicion.NONE


def _closes(text: str, found: re.Match[str]) -> bool:
    """Whether it ends in `>` and is no element's start."""
    before = text[max(found.start() - 20, 0) : found.start()]
    return bool(found["tag"]) and not re.search(r"<(\w+:)?$", before)


def _container(
    text: str, found: re.Match[str], inside: Callable[[Any], Any]
) -> Span | None:
    start = found.end()
    piece = text[start : start + _LARGEST_CONTAINER]
    try:
        value, length = _decode(piece)
    except RecursionError:
        return start, start + len(piece), MASK
    except ValueError as problem:
        if found["sign"] == "=" and (braced := _BRACED.match(piece)):
            return start, start + braced.end(), MASK
        said = str(problem).startswith("Unterminated")
        is_cut = said or getattr(problem, "pos", 0) >= len(piece)
        return (start, start + len(piece), MASK) if is_cut and '"' in piece else None
    key = found["name"]
    masked = next(iter(inside({key: value}).values()))
    shown = (
        piece[:length] if masked == value else json.dumps(masked, ensure_ascii=False)
    )
    return start, start + length, shown


def _value(text: str, found: re.Match[str], level: Suspicion) -> Span | None:
    start, name = found.end(), found["name"]
    if found["tag"]:
        inner = None if _closes(text, found) else _ELEMENT.match(text, start)
        span = inner.span("data" if inner["data"] else 0) if inner else None
    elif literal := _QUOTED.match(text, start) or _BLOCK.match(text, start):
        span = literal.span("value")
    else:
        span = unquoted(text, found, level)
    if span is None:
        return None
    value = text[span[0] : span[1]].strip()
    if is_namesake(name, value):
        return None
    is_code = names_code(name) and len(value) >= 3 and value.isdecimal()
    is_secret = holds_secret(level, value) and not _PLACEHOLDER.match(value)
    return (*span, MASK) if is_code or is_secret else None

"""YAML 1.2 as JSON data with line numbers, built from the C parser's events."""

import math
import re
from dataclasses import dataclass, field
from typing import Any

import yaml

from toolc.diagnostics import InputError, Place, refuse
from toolc.openapi.limits import MAX_DEPTH, MAX_EXPANSION, too_deep, too_large

Outline = dict[str | int, tuple[int, "Outline | None"]]
"""For each key or index of a container, its line and the outline of its value."""

_WORDS = {
    spelling: value
    for word, value in [("true", True), ("false", False), ("null", None)]
    for spelling in (word, word.title(), word.upper())
} | dict.fromkeys(["", "~"])
# A leading zero marks a code, such as a postcode, and stays text.
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,300})|0x[0-9a-fA-F]{1,200}|0o[0-7]{1,200}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|(0|[1-9][0-9]*)(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")
_TYPED_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("bool", "int", "float", "null")}


def parse_yaml(text: str, file: str) -> tuple[Any, Outline, list[tuple[Place, str]]]:
    """The data, its outline, and the keys that were given twice."""
    builder = _Builder(file)
    try:
        builder.consume(yaml.CSafeLoader(text))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        problem = str(error.problem)
        # The parser looks ahead, and may meet its own limit before we meet ours.
        if "nesting depth" in problem:
            raise too_deep(Place(file, line)) from None
        if error.context and error.context_mark:
            problem = (
                f"{problem}, {error.context} on line {error.context_mark.line + 1}"
            )
        raise _invalid(Place(file, line), problem) from None
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise _invalid(Place(file, line), error.reason) from None
    data, outline = builder.only_document()
    return data, outline, builder.duplicates


def _invalid(place: Place, problem: str) -> InputError:
    return refuse(
        "invalid-yaml",
        place,
        f"This is not valid YAML: {problem}.",
        "Check the indentation, quotes and brackets on this line and those before it, "
        "and look for tabs, no-break spaces and Markdown fences.",
    )


def _plain_scalar(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "0123456789+-.":
        return text
    if _INTEGER.fullmatch(text):
        return int(text, 0)
    if _FLOAT.fullmatch(text):
        # What overflows is seldom meant as a number: 12e4567 is part of a hash.
        return number if math.isfinite(number := float(text)) else text
    return None if _NOT_FINITE.fullmatch(text) else text


@dataclass(slots=True)
class _Container:
    """A mapping or a sequence whose end has not come yet."""

    value: Any
    line: int = 0
    anchor: str | None = None
    offset: int = 0
    """Where it starts in the text, were every earlier alias written out."""
    outline: Outline = field(default_factory=dict)
    key: str | None = None
    key_line: int = 0
    merged: frozenset[str] = frozenset()
    """Keys that came from `<<`, which the mapping's own keys may replace."""


class _Builder:
    def __init__(self, file: str) -> None:
        self.duplicates: list[tuple[Place, str]] = []
        self._file = file
        self._expansion = 0
        self._open = [_Container([])]
        self._anchors: dict[str, tuple[Any, Outline | None, int]] = {}

    def consume(self, parser: Any) -> None:
        for event in iter(parser.get_event, None):
            if isinstance(event, yaml.ScalarEvent):
                self._scalar(event)
            elif isinstance(event, yaml.CollectionStartEvent):
                self._start(event)
            elif isinstance(event, yaml.CollectionEndEvent):
                self._end(event)
            elif isinstance(event, yaml.AliasEvent):
                self._alias(event)

    def only_document(self) -> tuple[Any, Outline]:
        stream = self._open[0]
        filled = [i for i, value in enumerate(stream.value) if value is not None]
        if len(filled) > 1:
            raise refuse(
                "invalid-yaml",
                Place(self._file, stream.outline[filled[1]][0]),
                "A second YAML document starts here.",
                "Keep one document in a file: remove the `---` line, or split the file.",
            )
        if not filled:
            return None, {}
        return stream.value[filled[0]], stream.outline[filled[0]][1] or {}

    def _scalar(self, event: Any) -> None:
        parent, value, line = self._open[-1], event.value, event.start_mark.line + 1
        if parent.key is None and type(parent.value) is dict:
            parent.key, parent.key_line = value, line
        else:
            if event.implicit[0] or event.tag in _TYPED_TAGS:
                value = _plain_scalar(value)
            self._add(value, None, line)
        if event.anchor:
            self._anchors[event.anchor] = value, None, len(event.value)

    def _start(self, event: Any) -> None:
        line = event.start_mark.line + 1
        if len(self._open) > MAX_DEPTH:
            raise too_deep(Place(self._file, line))
        value: Any = {} if isinstance(event, yaml.MappingStartEvent) else []
        offset = event.start_mark.index + self._expansion
        self._open.append(_Container(value, line, event.anchor, offset))

    def _end(self, event: Any) -> None:
        done = self._open.pop()
        if done.anchor:
            size = event.end_mark.index + self._expansion - done.offset
            self._anchors[done.anchor] = done.value, done.outline, size
        self._add(done.value, done.outline, done.line)

    def _alias(self, event: Any) -> None:
        line = event.start_mark.line + 1
        if event.anchor not in self._anchors:
            raise refuse(
                "invalid-yaml",
                Place(self._file, line),
                f"The alias *{event.anchor} has no anchor that ends before it.",
                "Define the anchor first, or quote the text. For recursion, use $ref.",
            )
        value, outline, size = self._anchors[event.anchor]
        self._expansion += size
        if self._expansion > MAX_EXPANSION:
            excess = f"its aliases expand to over {MAX_EXPANSION:,} bytes"
            raise too_large(Place(self._file, line), excess)
        self._add(value, outline, line)

    def _add(self, value: Any, outline: Outline | None, line: int) -> None:
        parent = self._open[-1]
        key, parent.key = parent.key, None
        if type(parent.value) is list:
            parent.outline[len(parent.value)] = line, outline
            parent.value.append(value)
        elif key is None:
            if not isinstance(value, str):
                raise _invalid(Place(self._file, line), "a key here must be text")
            parent.key, parent.key_line = value, line
        elif key == "<<" and outline is not None:
            self._merge(parent, value, outline)
        else:
            if key in parent.value and key not in parent.merged:
                self.duplicates.append((Place(self._file, parent.key_line), key))
            parent.value[key] = value
            parent.outline[key] = parent.key_line, outline

    def _merge(self, parent: _Container, source: Any, outline: Outline) -> None:
        if isinstance(source, list):
            for index, entry in enumerate(source):
                self._merge(parent, entry, outline[index][1] or {})
            return
        if not isinstance(source, dict):
            raise _invalid(Place(self._file, parent.key_line), "`<<` takes mappings")
        new = [key for key in source if key not in parent.value]
        parent.value.update((key, source[key]) for key in new)
        parent.outline.update((key, outline[key]) for key in new)
        parent.merged |= set(new)

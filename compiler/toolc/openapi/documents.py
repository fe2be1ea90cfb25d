"""JSON and YAML documents, which remember where each value stood."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from toolc.diagnostics import Diagnostic, Place, refuse
from toolc.openapi.json_tree import JsonLines, parse_json
from toolc.openapi.limits import check_extent, check_text, collector_paused
from toolc.openapi.sources import fetch, is_url, public, read_file

if TYPE_CHECKING:
    from toolc.openapi.yaml_tree import Outline

_JSON_START = re.compile(r"\s*[{\[]")


class Document(Struct, frozen=True, eq=False):
    data: Any
    """JSON values only. Text is valid Unicode, and numbers are finite."""
    source: str
    """Its path, or its URL after redirects."""
    size: int = 0
    warnings: tuple[Diagnostic, ...] = ()
    outline: Outline | None = None
    json_lines: JsonLines | None = None

    def place(self, *path: str | int) -> Place:
        """In YAML, the line of the value or of the nearest one around it."""
        line, outline = None, self.outline
        for key in path:
            if outline is None or key not in outline:
                break
            line, outline = outline[key]
        return Place(public(self.source), line, pointer(path))

    def exact_place(self, *path: str | int) -> Place:
        """With a line in JSON too, which costs a second parse: for grave faults."""
        if self.json_lines is None:
            return self.place(*path)
        return Place(public(self.source), self.json_lines.line(path), pointer(path))


def pointer(path: Sequence[str | int]) -> str:
    return "".join("/" + str(key).replace("~", "~0").replace("/", "~1") for key in path)


def load_document(
    source: str | Path, admit: Callable[[str], None] | None = None
) -> Document:
    """Read a file or a URL. `admit` may refuse a redirect, by raising."""
    text, source = read_text(str(source), admit)
    file = public(source)
    parse = _from_json if _is_json(text, file.lower()) else _from_yaml
    with collector_paused():
        document = parse(text, source, Place(file))
        check_extent(document.data, Place(file))
    return document


def _is_json(text: str, file: str) -> bool:
    if file.endswith((".json", ".yaml", ".yml")):
        return file.endswith(".json")
    return _JSON_START.match(text) is not None


def _from_json(text: str, source: str, place: Place) -> Document:
    check_text(text, ",[{", place)
    data, duplicates = parse_json(text, place.file)
    warnings = tuple(_duplicate_key(place, key) for key in dict.fromkeys(duplicates))
    # In minified JSON, a pointer says more than a line.
    lines = JsonLines(text) if text.find("\n", 0, -2) >= 0 else None
    return Document(data, source, len(text), warnings, json_lines=lines)


def _from_yaml(text: str, source: str, place: Place) -> Document:
    from toolc.openapi.yaml_tree import parse_yaml

    check_text(text, ",[{\n", place)
    data, outline, duplicates = parse_yaml(text, place.file)
    warnings = tuple(_duplicate_key(*duplicate) for duplicate in duplicates)
    return Document(data, source, len(text), warnings, outline)


def _duplicate_key(place: Place, key: str) -> Diagnostic:
    return Diagnostic(
        "duplicate-key",
        place,
        f"The key {key!r} is given twice in one mapping; only the last one counts.",
        "Remove one of the two, or join them.",
    )


def read_text(
    source: str, admit: Callable[[str], None] | None = None
) -> tuple[str, str]:
    if is_url(source):
        content, source = fetch(source, admit)
    else:
        content = read_file(source)
    try:
        return content.decode(json.detect_encoding(content)), source
    except UnicodeDecodeError as error:
        raise refuse(
            "not-utf8",
            Place(public(source), content.count(b"\n", 0, error.start) + 1),
            "This is not UTF-8 text.",
            "Save the file as UTF-8. If it is compressed, unpack it first.",
        ) from None

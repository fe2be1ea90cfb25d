"""JSON and YAML documents, which remember where each value stood."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from toolc.diagnostics import Diagnostic, Place, refuse
from toolc.spec.json_tree import JsonLines, parse_json
from toolc.spec.limits import check_extent, collector_paused
from toolc.spec.sources import fetch, is_url, public, read_file

if TYPE_CHECKING:
    from toolc.spec.yaml_tree import Outline

_JSON_START = re.compile(r"\s*[{\[]")


@dataclass(frozen=True, eq=False)
class Document:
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
    source = str(source)
    text, source = _read_text(source, admit)
    file = public(source)
    with collector_paused():
        if _JSON_START.match(text) and not file.lower().endswith((".yaml", ".yml")):
            # In minified JSON, a pointer says more than a line.
            lines = JsonLines(text) if text.find("\n", 0, -2) >= 0 else None
            data = parse_json(text, file)
            document = Document(data, source, len(text), json_lines=lines)
        else:
            from toolc.spec.yaml_tree import parse_yaml

            data, outline, warnings = parse_yaml(text, file)
            document = Document(data, source, len(text), tuple(warnings), outline)
        check_extent(data, Place(file))
    return document


def _read_text(source: str, admit: Callable[[str], None] | None) -> tuple[str, str]:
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

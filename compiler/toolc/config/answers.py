"""YAML as a model writes it: in a code fence, amid prose, with a slip in one entry."""

import re
from collections.abc import Iterator, Sequence

from toolc.diagnostics import Diagnostic, InputError, Place, refuse
from toolc.frozen import replace
from toolc.openapi.documents import Document
from toolc.openapi.limits import check_extent
from toolc.openapi.yaml_tree import parse_yaml

_MOST_CHARACTERS = 1_000_000
_FENCE = re.compile(r" {0,3}(```|~~~)")
_SECTION = re.compile(r"""["']?[a-z_]+["']?:(\s|$)""")
# Between braces, YAML ends such a value at its own first brace.
_BARE_CALL = re.compile(r"\b((?:call|lookup): +)([A-Z]+ /(?:[^\s,{}]|\{[\w.-]+\})*)")
_CONFLICT = re.compile(r"^<{7} ", re.MULTILINE)


def read_answer(text: str, source: str) -> Document:
    """Lines keep their numbers. Its warnings are the entries that could not be read."""
    if len(text) > _MOST_CHARACTERS:
        message = f"It has over {_MOST_CHARACTERS:,} characters."
        raise refuse("too-large", Place(source), message, "Keep only the advice.")
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    if conflict := _CONFLICT.search(text):
        place = Place(source, text.count("\n", 0, conflict.start()) + 1)
        raise refuse("invalid-yaml", place, "A merge left this open.", "Resolve it.")
    lines = _without_prose(_fenced(text.split("\n")))
    try:
        return _document(lines, source)
    except InputError:
        lines = [_BARE_CALL.sub(r'\1"\2"', line) for line in lines]
    broken = dict(_broken_entries(lines, source))
    for span in broken:
        lines[span.start : span.stop] = [""] * len(span)
    document = _document(lines, source)
    return replace(document, warnings=(*broken.values(), *document.warnings))


def entry_lines(lines: Sequence[str]) -> Iterator[range]:
    """Of each entry of a section, told by indentation alone."""
    start, end, depth = None, 0, None
    for n, line in enumerate(lines):
        if _is_blank(line):
            continue
        indent = len(line) - len(line.lstrip())
        closes = indent and line.lstrip()[0] in "}]"
        if not closes and (depth is None or indent <= depth):
            if start is not None:
                yield range(start, end)
            start, depth = (n, indent) if indent else (None, None)
        end = n + 1
    if start is not None:
        yield range(start, end)


def _document(lines: Sequence[str], source: str) -> Document:
    text = "\n".join(lines)
    data, outline, twice = parse_yaml(text, source)
    check_extent(data, Place(source))
    if not isinstance(data, dict | None):
        message = "There is no mapping of settings here."
        raise refuse("config-invalid", Place(source), message, "See docs/advice.md.")
    warnings = tuple(
        Diagnostic(
            "duplicate-key",
            place,
            f"{key!r} is given twice, and only the last counts.",
            "Join the two.",
        )
        for place, key in twice
    )
    return Document(data or {}, source, len(text), warnings, outline)


def _fenced(lines: list[str]) -> list[str]:
    """Only the longest block that holds settings, if there are any fences."""
    marks = [n for n, line in enumerate(lines) if _FENCE.match(line)]
    # An answer that was cut off has not closed its fence.
    ends = [*marks[1::2], len(lines)]
    blocks = [range(a + 1, b) for a, b in zip(marks[::2], ends, strict=False)]
    blocks = [it for it in blocks if any(_opens(lines[n].lstrip()) for n in it)]
    if not blocks:
        return lines
    block = max(blocks, key=len)
    return [line if n in block else "" for n, line in enumerate(lines)]


def _without_prose(lines: list[str]) -> list[str]:
    first = next((n for n, line in enumerate(lines) if _opens(line)), None)
    if first is None or lines[first].startswith("{"):
        return [""] * (first or 0) + lines[first:]
    kept, inside = [""] * first, True
    for line in lines[first:]:
        if not (_is_blank(line) or line[0] in " \t-}]"):
            inside = bool(_SECTION.match(line))
        kept.append(line if inside else "")
    return kept


def _broken_entries(
    lines: Sequence[str], source: str
) -> Iterator[tuple[range, Diagnostic]]:
    # JSON has no entries that stand alone.
    if any(line.startswith("{") for line in lines):
        return
    for span in entry_lines(lines):
        try:
            parse_yaml("\n".join(lines[span.start : span.stop]), source)
        except InputError as error:
            fault = error.diagnostics[0]
            line = min(span.start + (fault.place.line or 1), span.stop)
            problem = re.sub(r" on line \d+", "", fault.message)
            entry = lines[span.start].strip().partition(": ")[0].rstrip(":")
            next_step = "Put text that holds `: `, a brace or a bracket in quotes."
            message = f"`{entry}`: {problem}"
            yield span, Diagnostic(fault.code, Place(source, line), message, next_step)


def _opens(line: str) -> bool:
    return bool(_SECTION.match(line)) or line.startswith("{")


def _is_blank(line: str) -> bool:
    return not line.strip() or line.lstrip().startswith("#")

"""Large text: found in base64, searched by line, and described where it is binary."""

import re
from base64 import b64decode, b64encode
from collections.abc import Sequence
from typing import Any

from ..secrets import is_hidden
from ..values import DATA_URL
from .cut_marks import CLIPPED, binary, cut

_RANGE = re.compile(r"lines (\d{1,9})-(\d{1,9})")
_ERROR = re.compile(r"(?i:\b(?:critical|error|exception|fatal)\b)|Error\b|Exception\b")
_EARLIER_ERRORS = 10
_WIDEST_MATCH = 400
_LONGEST_BINARY = 128


def from_base64(value: Any) -> Any:
    """What a write takes to store the same bytes: their text, or else a `data:` URL.

    What is not base64 after all stays as it is.
    """
    if not isinstance(value, str) or is_hidden(value):
        return value
    try:
        content = b64decode("".join(value.split()), b"-_", validate=True)
    except ValueError:
        return value
    try:
        return writable(content.decode())
    except UnicodeDecodeError:
        short = len(content) <= _LONGEST_BINARY
        return _data_url("", content) if short else binary(len(content))


def writable(text: str) -> str:
    """A write takes a `data:` URL for its bytes, so a file that is one goes in another."""
    return _data_url("text/plain", text.encode()) if DATA_URL.fullmatch(text) else text


def _data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"


def from_offset(value: Any, start: int) -> Any:
    """A text or a list without its start."""
    if start and isinstance(value, str):
        return value[start:] + cut(start, "earlier characters")
    return value[start:] if isinstance(value, str | list) else value


def search(text: str, terms: Sequence[str], context_lines: int) -> dict[str, Any]:
    """Numbered lines, as grep gives them: `7:` matches, and `8-` is context."""
    lines = text.removesuffix("\n").split("\n")
    if span := _RANGE.fullmatch(terms[0]):
        first = max(int(span[1]), 1)
        shown = enumerate(lines[first - 1 : int(span[2])], first)
        numbered = "\n".join(f"{number}: {line}" for number, line in shown)
        return {"total_lines": len(lines), "lines": numbered}
    wanted = re.compile("|".join(map(re.escape, terms)), re.IGNORECASE)
    hits = {i: at.start() for i, it in enumerate(lines) if (at := wanted.search(it))}
    found: list[str] = []
    end = 0
    for hit in hits:
        start, end = max(hit - context_lines, end), hit + context_lines + 1
        for i, line in enumerate(lines[start:end], start):
            mark = ":" if i in hits else "-"
            found.append(f"{i + 1}{mark} {_around(line.rstrip(), hits.get(i, 0))}")
    return {"matches": len(hits), "total_lines": len(lines), "lines": "\n".join(found)}


def last_lines(text: str, count: int) -> dict[str, Any]:
    """The end of a log, and the last of the earlier lines that speak of an error."""
    lines = text.removesuffix("\n").split("\n")
    first = max(len(lines) - count, 0)
    errors = [n for n in range(first) if _ERROR.search(lines[n])]
    numbers = (*errors[-_EARLIER_ERRORS:], *range(first, len(lines)))
    shown = "\n".join(f"{n + 1}: {_around(lines[n], 0)}" for n in numbers)
    found = {"total_lines": len(lines), "lines": shown}
    way = f'Call again with search="some text", or search="lines 1-{first}".'
    return {**found, "earlier_lines": way} if first else found


def _around(line: str, position: int) -> str:
    start = max(min(position - _WIDEST_MATCH // 2, len(line) - _WIDEST_MATCH), 0)
    end = start + _WIDEST_MATCH
    return (
        (CLIPPED if start else "")
        + line[start:end]
        + (CLIPPED if end < len(line) else "")
    )

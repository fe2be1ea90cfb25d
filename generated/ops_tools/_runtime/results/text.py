"""Large text: found in base64, searched by line, and described where it is binary."""

import re
from base64 import b64decode
from collections.abc import Sequence
from typing import Any

from ..secrets import is_hidden

_RANGE = re.compile(r"lines (\d{1,9})-(\d{1,9})")
_WIDEST_MATCH = 400
_LONGEST_DIGEST = 128


def from_base64(value: Any) -> Any:
    """The text inside. Digests, and what is not base64 after all, stay as they are."""
    if not isinstance(value, str) or is_hidden(value):
        return value
    try:
        content = b64decode("".join(value.split()), b"-_", validate=True)
    except ValueError:
        return value
    try:
        return content.decode()
    except UnicodeDecodeError:
        short = len(content) <= _LONGEST_DIGEST
        return value if short else f"[{len(content)} bytes of binary data, not shown]"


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


def _around(line: str, position: int) -> str:
    start = max(min(position - _WIDEST_MATCH // 2, len(line) - _WIDEST_MATCH), 0)
    end = start + _WIDEST_MATCH
    return ("…" if start else "") + line[start:end] + ("…" if end < len(line) else "")

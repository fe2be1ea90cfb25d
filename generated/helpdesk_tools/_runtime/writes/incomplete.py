"""Refuses to write back a value of which a result showed only a part."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..errors import ToolError
from ..http.request import Request
from ..results.cut_marks import MARK
from ..results.text import from_base64
from ..secrets import MASK, mask
from ..steps.sender import Sender
from .targets import peek

_MARK = re.compile(f"{re.escape(MASK)}|{MARK.pattern}")
_NUMBERED = re.compile(r"(\d{1,9})([:-])(?: |$)(.*)")
_MOST_READS = 5


async def refuse_marks(
    arguments: Mapping[str, Any], requests: Sequence[Request], sender: Sender
) -> None:
    marked = [
        (name, text)
        for name, value in arguments.items()
        for text in _texts(value)
        if _MARK.search(text) or _numbered(text)
    ]
    if not marked:
        return
    rows = [await peek(request, sender) for request in requests[:_MOST_READS]]
    stored = _Stored([row.data for row in rows if row and not row.absent])
    for name, text in marked:
        mark = "a search's line numbers" if stored.has_excerpt(text) else None
        if mark := mark or stored.foreign_mark(text):
            raise ToolError(
                "incomplete_value",
                f"`{name}` holds {mark}, which a result shows in place of a secret or"
                " of what it left out. Writing it would replace the real content, so"
                " nothing was sent. Read what was cut first, and join the parts without"
                " their marks; leave a secret's field out, or ask the user to make this"
                " change.",
                argument=name,
            )


class _Stored:
    """What the API holds now, where a mark may be the text's own words."""

    def __init__(self, rows: list[Any]) -> None:
        texts = [*_texts(rows)]
        texts += [it for text in texts if (it := from_base64(text)) != text]
        self._texts = texts
        self._lines = {
            line for it in texts if _MARK.search(it) for line in it.splitlines()
        }
        self._marks = {mark for line in self._lines for mark in _MARK.findall(line)}
        # With a secret among them, only its line tells one `[masked]` from another.
        if mask(rows) != rows or mask(texts) != texts:
            self._marks.discard(MASK)

    def has_excerpt(self, text: str) -> bool:
        """Whether the text is lines of one of these, under the numbers that they have."""
        numbered = _numbered(text)
        if not self._texts:
            return {found[2] for found in numbered} == {":", "-"}
        return any(
            found[3].strip()
            and [found[3].strip()] == [*map(str.strip, lines[at - 1 : at])]
            for lines in (it.split("\n") for it in self._texts if numbered)
            for found in numbered
            if (at := int(found[1]))
        )

    def foreign_mark(self, text: str) -> str | None:
        lines = (line for line in text.splitlines() if line not in self._lines)
        marks = (mark for line in lines for mark in _MARK.findall(line))
        return next((mark for mark in marks if mark not in self._marks), None)


def _numbered(text: str) -> list[re.Match[str]]:
    """Its lines, if all are in the form in which `search` shows them."""
    lines = text.strip("\n").split("\n") if text[:1].isdecimal() else []
    found = [it for line in lines if (it := _NUMBERED.fullmatch(line))]
    return found if len(found) == len(lines) else []


def _texts(value: Any) -> Iterator[str]:
    """Keys too, since a record that was cut has its mark as one."""
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        for child in value:
            yield from _texts(child)
    elif isinstance(value, str):
        yield value

"""JSON as data that can be written again, and the line of a value on demand."""

import json
import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from toolc.diagnostics import Place, refuse
from toolc.openapi.limits import too_deep

_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_ESCAPE = re.compile(
    r"(\\\\|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w)|\\u[dD][89a-fA-F]\w\w"
)
_FILLER = re.compile(r"[\s,:]*")


def parse_json(text: str, file: str) -> tuple[Any, list[str]]:
    """The data, and the keys that were given twice.

    NaN and the infinities become null, and half a surrogate pair becomes U+FFFD.
    """
    duplicates: list[str] = []

    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        built = dict(pairs)
        if len(built) < len(pairs):
            counts = Counter(key for key, _ in pairs)
            duplicates.extend(key for key in built if counts[key] > 1)
        return built

    if _SURROGATE.search(text):
        text = _ESCAPE.sub(lambda escape: escape[1] or "\ufffd", text)
    decoder = json.JSONDecoder(
        object_pairs_hook=mapping,
        parse_float=_finite,
        parse_constant=_finite,
        strict=False,
    )
    try:
        return decoder.decode(text), duplicates
    except RecursionError:
        raise too_deep(Place(file)) from None
    except ValueError as error:
        raise refuse(
            "invalid-json",
            Place(file, getattr(error, "lineno", None)),
            f"This is not valid JSON: {error}.",
            "Check the commas, quotes and brackets there, and that the file is whole. "
            "JSON allows no comments.",
        ) from None


def _finite(text: str) -> float | None:
    return number if math.isfinite(number := float(text)) else None


class JsonLines:
    """Finds lines in valid JSON. Each container on the way is parsed once more."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._members: dict[int, dict[str | int, tuple[int, int]]] = {}

    def line(self, path: Sequence[str | int]) -> int | None:
        offset = self._skip(0)
        line = self._text.count("\n", 0, offset) + 1
        for key in path:
            if offset not in self._members:
                self._members[offset] = self._scan(offset, line)
            if key not in self._members[offset]:
                return None
            offset, line = self._members[offset][key]
        return line

    def _scan(self, start: int, line: int) -> dict[str | int, tuple[int, int]]:
        """The offset and line of each value in the container that opens at `start`."""
        text, decode = self._text, json.JSONDecoder(strict=False).raw_decode
        members: dict[str | int, tuple[int, int]] = {}
        counted, offset = start, self._skip(start + 1)
        while text[start] in "{[" and text[offset] not in "}]":
            key: str | int = len(members)
            if text[start] == "{":
                key, offset = decode(text, offset)
                offset = self._skip(offset)
            line += text.count("\n", counted, offset)
            members[key] = offset, line
            counted, offset = offset, self._skip(decode(text, offset)[1])
        return members

    def _skip(self, offset: int) -> int:
        filler = _FILLER.match(self._text, offset)
        return filler.end() if filler else offset

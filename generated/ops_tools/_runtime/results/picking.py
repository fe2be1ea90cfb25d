"""The `fields` argument: dotted paths into a reply, and what became of each."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..values import at, leaves
from .concise import below, columns_of, records_in
from .text import from_offset

_FIELDS_TO_LIST = 80


@dataclass
class Picker:
    """Picks from each part of one reply."""

    asked: Sequence[str]
    parts: set[str] = field(default_factory=set)
    """Those that a path names or reaches into."""
    _found: set[str] = field(default_factory=set)
    _available: set[str] = field(default_factory=set)

    def offer(self, part: str) -> None:
        if part in self.asked:
            self._found.add(part)
            self.parts.add(part)

    def pick(
        self, part: str, full: list[Any], usual: list[Any], rename: Mapping[str, str]
    ) -> list[Any]:
        """The fields asked for; or the usual ones, if none of them is here."""
        own = {new: old for old, new in rename.items()}
        starts = {}
        for asked in self.asked:
            plain, start = _sliced(asked.replace("[]", "").strip(". "))
            readings = [plain, *below([plain], part), *below([plain], "items")]
            for path in (own.get(path, path) for path in readings):
                place = path.removesuffix(".*")
                if path and _has_value([at(full, place), at(usual, place)]):
                    self._found.add(asked)
                    starts[path] = start
                    break
        for key, cells in columns_of(records_in(full)).items():
            inner = columns_of(records_in(cells)) if below(self.asked, key) else ()
            self._available |= {rename.get(key, key), *(f"{key}.{it}" for it in inner)}
        if not starts:
            return usual
        self.parts.add(part)
        return [_picked(starts, *pair) for pair in zip(full, usual, strict=True)]

    def notes(self) -> dict[str, str]:
        unknown = [path for path in self.asked if path not in self._found]
        if not (unknown and self._available):
            return {}
        heads = {path.partition(".")[0] for path in unknown}
        known = sorted(
            self._available, key=lambda it: (it.partition(".")[0] not in heads, it)
        )
        return {
            "unknown_fields": f"No value for {', '.join(unknown)}. These fields have"
            f" one: {', '.join(known[:_FIELDS_TO_LIST])}."
        }


def offset(asked: Sequence[str] | None, path: str) -> int:
    """How much of the text or list at `path` the caller has read."""
    return dict(map(_sliced, asked or ())).get(path, 0)


def _picked(starts: Mapping[str, int], full: Any, usual: Any) -> dict[str, Any]:
    picked = {}
    for path, start in starts.items():
        # An entity that is usually its name stays so; `user.*` gives the whole of it.
        short, path = at(usual, path), path.removesuffix(".*")
        named = _has_value(short) and not records_in([short])
        value = short if named else at(full, path)
        picked[path] = from_offset(value, start)
    return {path: value for path, value in picked.items() if value is not None}


def _has_value(value: Any) -> bool:
    return any(leaf is not None for leaf in leaves(value))


def _sliced(path: str) -> tuple[str, int]:
    """`body[500:]` is the text or list at `body`, without its first 500."""
    match = re.fullmatch(r"(.*)\[(\d{1,9}):\]", path)
    return (match[1], int(match[2])) if match else (path, 0)

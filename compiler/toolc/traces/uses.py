"""Counts how agents used a package's tools, from what its runtime recorded."""

from collections import Counter
from dataclasses import dataclass, field

import msgspec

_MOST_KEYS = 10_000
_OPEN_SEARCHES = 5
_Who = tuple[str, str]


class ToolUse(msgspec.Struct, frozen=True):
    """The `use` of a recorded line: a search, a wish for fields, or a failed call."""

    search: str | None = None
    found: tuple[str, ...] = ()
    operation: str = ""
    """The tool's main one."""
    steps: tuple[str, ...] = ()
    fields: tuple[str, ...] = ()
    error: str = ""
    arguments: tuple[str | None, ...] = ()
    """Those that the error names."""


@dataclass
class Uses:
    """Its keys are as they were recorded, so they may hold private text."""

    reached: Counter[str] = field(default_factory=Counter)
    """By operation, the searches that led to its tool."""
    fields: Counter[tuple[tuple[str, ...], str]] = field(default_factory=Counter)
    """By a tool's operations and a path."""
    errors: Counter[tuple[str, str, str]] = field(default_factory=Counter)
    """By operation, error and argument."""
    _offered: dict[_Who, list[tuple[str, ...]]] = field(default_factory=dict)
    """What each caller's last few searches found, until a call follows from one."""

    def add(self, use: ToolUse, who: _Who) -> None:
        if use.search is not None:
            if len(self._offered) >= _MOST_KEYS:
                del self._offered[next(iter(self._offered))]
            recent = self._offered.get(who, [])[-_OPEN_SEARCHES + 1 :]
            self._offered[who] = [*recent, use.found]
        if len(self.fields) < _MOST_KEYS:
            self.fields.update((use.steps, path) for path in set(use.fields))
        if use.error and len(self.errors) < _MOST_KEYS:
            argument = next(filter(None, use.arguments), "")
            self.errors[use.operation, use.error, argument] += 1

    def called(self, tool: str, operation: str, who: _Who) -> None:
        """A tool sent its main request."""
        searches = self._offered.get(who, [])
        # One search leads to one tool, and the one that ranked it highest led to this.
        if leading := [found for found in searches if tool in found]:
            self.reached[operation] += 1
            searches.remove(min(leading, key=lambda found: found.index(tool)))

"""Shapes: what the concise form of a reply keeps."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .concise import condense
from .fields import Level

if TYPE_CHECKING:
    from ..endpoint import Lookup
    from ..response import Response


@dataclass(frozen=True)
class Shape:
    """Fields by dotted path. Any that it does not name are judged by `choice.choose`."""

    row: tuple[str, ...] = ()
    """Shown in a list and alone. A record of which only the name is kept becomes it,
    and `labels.*` keeps a map whole."""
    item: tuple[str, ...] = ()
    """Shown only alone."""
    drop: tuple[str, ...] = ()
    always: tuple[str, ...] = ()
    """Shown whole, however long the list."""
    within: tuple[str, ...] = ()
    """Envelopes that an item may come in."""
    names: Mapping[str, Lookup] = field(default_factory=dict)
    """UUIDs to show as names: `owner_id` gives the field `owner`."""
    namesakes: tuple[str, ...] = ()
    """Names, and last the id that a row shows after all if none of them is its alone."""
    rename: Mapping[str, str] = field(default_factory=dict)
    base64: tuple[str, ...] = ()
    reveal: tuple[str, ...] = ()
    """Secrets that the caller asked for."""

    def one(self, response: Response, /, **joined: View) -> View:
        return View(self, response, False, joined)

    def many(self, response: Response, /, **joined: View) -> View:
        return View(self, response, True, joined)

    def concise(
        self, values: list[Any], level: Level, without: tuple[str, ...] = ()
    ) -> list[Any]:
        drop, whole = self.drop + without, tuple(f"{it}.*" for it in self.always)
        if level is Level.ITEM:
            return condense(values, level, self.row + self.item + whole, drop)
        alone = tuple(path.partition(".")[0] for path in self.item)
        return condense(values, level, self.row + whole, drop + alone)


ANY = Shape()


@dataclass(frozen=True)
class View:
    """A response, and the shape in which to show it."""

    shape: Shape
    response: Response
    many: bool
    joined: Mapping[str, View] = field(default_factory=dict)
    """Fan-outs over its rows. Each adds a field to them."""


@dataclass(frozen=True)
class Reply:
    main: View | None = None
    parts: Mapping[str, View | Any] = field(default_factory=dict)

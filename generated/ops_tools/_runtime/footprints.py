"""As much of a write as tells whether it may have undone another."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from .tools import Tool
from .values import digest
from .wire import PLACEHOLDER, Request

_ADDING = ("create", "send", "post", "submit", "upload", "schedule", "invite")
_CHANGING = ("update", "edit", "set", "replace")
_SWITCH = re.compile(r"action|command|event|mode|op|operation|state|status|type")


class Footprint(NamedTuple):
    key: str
    tool: str
    gist: str
    """The same for calls that differ only in their switches, like on and off."""
    place: str
    """The same for writes to one URL."""
    target: list[str]
    adds: bool
    destroys: bool

    @classmethod
    def of(
        cls,
        key: str,
        tool: Tool,
        verb: str,
        subject: Mapping[str, Any],
        first: Request | None,
    ) -> Self:
        gist = {k: v for k, v in subject.items() if not _switches(k, tool.arguments[k])}
        path, values = (first.endpoint.path, first.path) if first else (tool.name, {})
        plural = re.search(r"[^su]s(\.json)?/?$", path) and verb not in _CHANGING
        posts = first is not None and first.endpoint.method == "POST"
        return cls(
            key=key,
            tool=tool.name,
            gist=digest(tool.name, gist)[:16],
            place=digest(path, values)[:16],
            target=[digest(str(values[n]))[:8] for n in PLACEHOLDER.findall(path)],
            adds=posts and (verb in _ADDING or bool(plural)),
            destroys=tool.effect == "destructive",
        )

    def may_undo(self, earlier: "Footprint") -> bool:
        if self.gist == earlier.gist:
            return True
        if earlier.adds:
            replaces = self.place == earlier.place and not self.adds
            return self.tool != earlier.tool and (self.destroys or replaces)
        return all(a == b for a, b in zip(self.target, earlier.target, strict=False))


def _switches(name: str, schema: Mapping[str, Any]) -> bool:
    closed = "enum" in schema or schema.get("type") == "boolean"
    return closed or bool(_SWITCH.fullmatch(name))

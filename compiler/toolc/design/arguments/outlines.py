"""An outline of a value that travels as JSON text, in the manner of TypeScript.

Whatever an outline leaves out, it marks with `…`.
"""

import json
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import TypeVar

from toolc.design.arguments.folding import is_any, writable
from toolc.design.descriptions import prose
from toolc.openapi.schema import Schema
from toolc.runtime.results.fields import role

_T = TypeVar("_T")

# An outline is written past its limit, which shows whether all of it would fit.
_OVERRUN = 60
_MOST_BRANCHES = 6
_LONGEST_CHOICE = 130
_LONGEST_FIELD = 480
_NAMED_FORMATS = ("date", "date-time", "duration", "uuid")


@lru_cache(maxsize=4096)
def outline(schema: Schema, limit: int) -> str:
    """As much as fits in `limit` characters."""
    if schema.items and schema.items.is_record:
        return f"[{outline(schema.items, limit)}]"
    if schema.is_record:
        return prose.plain(_record(schema, limit), limit + len(" …"))
    shallow = _outline(schema, 1, limit + _OVERRUN, typed=False)
    return prose.plain(_deepest(schema, limit) or shallow, limit)


def _record(schema: Schema, limit: int) -> str:
    """Every name, then the plain types, then the fields that matter most in full."""
    fields = writable(schema)
    keys = sorted(fields, key=lambda key: key not in schema.required)
    shown = {key: _label(schema, key) for key in keys}
    room = limit - sum(len(label) + len(", ") for label in shown.values())
    keys.sort(
        key=lambda k: (_nests(fields[k]), k not in schema.required, role(k, "plain"))
    )
    whole = True
    for key in keys:
        most = min(room - len(": "), _LONGEST_FIELD)
        choices = _ladder(fields[key]) if most > 0 else ()
        if kind := next((it for it in reversed(choices) if len(it) <= most), ""):
            shown[key] += f": {kind}"
            room -= len(kind) + len(": ")
        whole &= bool(kind)
    return f"{{{', '.join(shown.values())}}}{'' if whole else ' …'}"


def _nests(schema: Schema) -> bool:
    return (schema.items or schema).is_record


def _label(parent: Schema, key: str) -> str:
    return key if key in parent.required else f"{key}?"


def _deepest(schema: Schema, limit: int) -> str:
    return next((it for it in reversed(_ladder(schema, limit)) if len(it) <= limit), "")


@lru_cache(maxsize=1 << 14)
def _ladder(schema: Schema, limit: int = _LONGEST_FIELD) -> tuple[str, ...]:
    """Ever deeper outlines, up to the first that is whole or too long."""
    found: list[str] = []
    for depth in (1, 2, 3):
        found.append(text := _outline(schema, depth, limit + _OVERRUN))
        if len(text) > limit or "…" not in text:
            break
    return tuple(found)


def _outline(schema: Schema, depth: int, room: int, *, typed: bool = True) -> str:
    if room <= 0 or (depth < 0 and (schema.items or schema.variants)):
        return "…"
    if items := schema.items:
        # Only a list that may hold lists costs a level, which ends a list of itself.
        nests = bool(items.items or (items.variants and not items.is_record))
        return f"[{_outline(items, depth - nests, room, typed=typed)}]"
    if (schema.is_record or schema.additional) and depth <= 0:
        return "{…}"
    if schema.is_record:
        fields = writable(schema)

        def field(key: str, left: int) -> str:
            name = _label(schema, key)
            return (
                f"{name}: {_outline(fields[key], depth - 1, left)}" if typed else name
            )

        keys = sorted(fields, key=lambda key: key not in schema.required)
        return f"{{{_joined(', ', keys, field, room)}}}{'' if typed else ' …'}"
    if schema.additional:
        return f"{{<key>: {_outline(schema.additional, depth - 1, room)}}}"
    if schema.variants:

        def branch(variant: Schema, left: int) -> str:
            return _outline(variant, depth, left, typed=typed)

        more = " | …" if schema.variants[_MOST_BRANCHES:] else ""
        return _joined(" | ", schema.variants[:_MOST_BRANCHES], branch, room) + more
    return _scalar(schema)


def _scalar(schema: Schema) -> str:
    types = "any" if is_any(schema) else "|".join(schema.types) or "any"
    if values := schema.suggested or schema.enum:

        def quoted(value: object, _: int) -> str:
            return json.dumps(value, ensure_ascii=False)

        listed = _joined("|", values, quoted, _LONGEST_CHOICE)
        return f"{listed}|{types}" if schema.suggested else listed
    return schema.format if schema.format in _NAMED_FORMATS else types


def _joined(
    glue: str, members: Iterable[_T], write: Callable[[_T, int], str], room: int
) -> str:
    parts: dict[str, None] = {}
    for member in members:
        if room <= 0:
            parts["…"] = None
            break
        if (part := write(member, room)) not in parts:
            parts[part] = None
            room -= len(part) + len(glue)
    return glue.join(parts)

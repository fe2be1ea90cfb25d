"""What a strict schema cannot hold travels as JSON text: its exact schema, and a sketch."""

import json
from collections import deque
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, TypeVar

from toolc.design.descriptions import prose
from toolc.openapi.schema import ANY, Schema
from toolc.words import snake

Json = dict[str, Any]
_T = TypeVar("_T")

# Past these a nameless schema gets a definition too, which ends cycles and blow-ups.
_INLINE_DEPTH = 6
_INLINE_NODES = 400
# An outline is written past its limit, which shows whether all of it would fit.
_OVERRUN = 60
_MOST_BRANCHES = 6
_JSON_PATCH = frozenset({"op", "path", "value"})


class Definitions:
    """Exact schemas, for validation alone. Each named one is stored once for a package."""

    def __init__(self) -> None:
        self._names: dict[Schema, str] = {}
        self._taken: set[str] = set()
        self._waiting: deque[Schema] = deque()
        self._inlined: dict[tuple[Schema, int], tuple[Json, int]] = {}
        self._written: dict[str, Json] = {}

    def exact(self, schema: Schema, hint: str) -> Json:
        return self._child(schema, hint, _INLINE_DEPTH)[0]

    def all(self) -> dict[str, Json]:
        while self._waiting:
            schema = self._waiting.popleft()
            name = self._names[schema]
            self._written[name] = self._body(schema, name, _INLINE_DEPTH)[0]
        return dict(sorted(self._written.items()))

    def _child(self, schema: Schema, hint: str, depth: int) -> tuple[Json, int]:
        nests = (
            schema.properties or schema.items or schema.additional or schema.variants
        )
        if not nests or (depth and not schema.name):
            if (schema, depth) not in self._inlined:
                self._inlined[schema, depth] = self._body(schema, hint, depth)
            if self._inlined[schema, depth][1] <= _INLINE_NODES:
                return self._inlined[schema, depth]
        if schema not in self._names:
            name = snake(schema.name or hint) or "value"
            while name in self._taken:
                name += "_"
            self._taken.add(name)
            self._names[schema] = name
            self._waiting.append(schema)
        return {"$ref": f"#/$defs/{self._names[schema]}"}, 1

    def _body(self, schema: Schema, hint: str, depth: int) -> tuple[Json, int]:
        nodes = 1

        def child(inner: Schema, key: str = "") -> Json:
            nonlocal nodes
            written, count = self._child(inner, key or hint, depth - 1)
            nodes += count
            return written

        null = ["null"] if schema.nullable else []
        if schema.variants and not schema.is_record:
            branches = [child(variant) for variant in schema.variants]
            return {"anyOf": branches + [{"type": t} for t in null]}, nodes
        out: Json = dict(schema.constraints)
        if schema.types and not _is_any(schema):
            types = [*schema.types, *null]
            out["type"] = types if len(types) > 1 else types[0]
        if schema.enum and not schema.is_open:
            out["enum"] = [*schema.enum, *([None] if null else [])]
        if fields := writable(schema):
            out["properties"] = {
                key: child(inner, key) for key, inner in fields.items()
            }
            if required := sorted(schema.required & fields.keys()):
                out["required"] = required
        if schema.additional:
            out["additionalProperties"] = child(schema.additional)
        if schema.items:
            out["items"] = child(schema.items)
        return out, nodes


def _is_any(schema: Schema) -> bool:
    """An empty, nullable object is what generators write for a type that they lack."""
    return schema.nullable and _is_bare_object(schema)


def _is_bare_object(schema: Schema) -> bool:
    described = schema.properties or schema.additional or schema.variants
    return schema.types == ("object",) and not described


def writable(schema: Schema) -> dict[str, Schema]:
    fields = {k: child for k, child in schema.properties.items() if not child.read_only}
    # Specs call the value of a JSON Patch an object, though it is whatever is set.
    if fields.keys() >= _JSON_PATCH and _is_bare_object(fields["value"]):
        fields["value"] = ANY
    return fields


@lru_cache(maxsize=4096)
def sketch(schema: Schema, limit: int) -> str:
    """The deepest outline, in the manner of TypeScript, that fits in `limit` characters."""
    best = ""
    for depth in (1, 2, 3):
        deeper = _outline(schema, depth, limit + _OVERRUN)
        if len(deeper) > limit or deeper == best:
            break
        best = deeper
    return prose.plain(
        best or _outline(schema, 1, limit + _OVERRUN, typed=False), limit
    )


def _outline(schema: Schema, depth: int, room: int, *, typed: bool = True) -> str:
    """Ends in `…` where `room` runs out, so that a part never passes for the whole."""
    if room <= 0 or (depth < 0 and (schema.items or schema.variants)):
        return "…"
    if items := schema.items:
        # Only a list that may hold lists costs a level, which ends a list of itself.
        nests = bool(items.items or (items.variants and not items.is_record))
        return f"[{_outline(items, depth - nests, room, typed=typed)}]"
    if schema.is_record and depth > 0:
        fields = writable(schema)

        def field(key: str, left: int) -> str:
            name = key if key in schema.required else f"{key}?"
            return (
                f"{name}: {_outline(fields[key], depth - 1, left)}" if typed else name
            )

        keys = sorted(fields, key=lambda key: key not in schema.required)
        return f"{{{_joined(', ', keys, field, room)}}}"
    if schema.additional and depth > 0:
        return f"{{<key>: {_outline(schema.additional, depth - 1, room)}}}"
    if schema.variants and not schema.is_record:

        def branch(variant: Schema, left: int) -> str:
            return _outline(variant, depth, left, typed=typed)

        more = " | …" if schema.variants[_MOST_BRANCHES:] else ""
        return _joined(" | ", schema.variants[:_MOST_BRANCHES], branch, room) + more
    types = "any" if _is_any(schema) else "|".join(schema.types) or "any"
    values = schema.suggested or schema.enum
    if values and len(values) <= 6:
        listed = "|".join(json.dumps(value, ensure_ascii=False) for value in values)
        return f"{listed}|{types}" if schema.suggested else listed
    return types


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

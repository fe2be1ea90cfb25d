"""What a strict schema cannot hold travels as JSON text: its exact schema, and a sketch."""

import json
from collections import deque
from typing import Any

from toolc.design import prose
from toolc.spec.schema import Schema
from toolc.words import snake

Json = dict[str, Any]

# Past these a nameless schema gets a definition too, which ends cycles and blow-ups.
_INLINE_DEPTH = 6
_INLINE_NODES = 400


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
        if schema.types:
            types = [*schema.types, *null]
            out["type"] = types if len(types) > 1 else types[0]
        if schema.enum:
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


def writable(schema: Schema) -> dict[str, Schema]:
    return {k: child for k, child in schema.properties.items() if not child.read_only}


def folded(exact: Json, description: str) -> Json:
    return {
        "type": "string",
        "description": description,
        "contentMediaType": "application/json",
        "contentSchema": exact,
    }


def sketch(schema: Schema, limit: int) -> str:
    """The deepest outline, in the manner of TypeScript, that fits in `limit` characters."""
    best = _outline(schema, 1, limit)
    for depth in (2, 3):
        deeper = _outline(schema, depth, limit)
        if len(deeper) > limit or deeper == best:
            break
        best = deeper
    if len(best) > limit:
        best = _outline(schema, 1, limit, typed=False)
    return prose.plain(best, limit)


def _outline(schema: Schema, depth: int, room: int, *, typed: bool = True) -> str:
    if schema.items:
        # A list costs a little room, which ends a list of itself.
        inner = (
            _outline(schema.items, depth, room - 20, typed=typed) if room > 0 else "…"
        )
        return f"[{inner}]"
    if schema.is_record and depth:
        parts = []
        fields = writable(schema)
        for key in sorted(fields, key=lambda key: key not in schema.required):
            part = key if key in schema.required else f"{key}?"
            if typed:
                part += f": {_outline(fields[key], depth - 1, room)}"
            parts.append(part)
            if (room := room - len(part) - 2) < 0:
                break
        return f"{{{', '.join(parts)}}}"
    if schema.additional and depth:
        return f"{{<key>: {_outline(schema.additional, depth - 1, room)}}}"
    if schema.variants and not schema.is_record and room > 0:
        branches = (_outline(v, depth, room // 2 - 20) for v in schema.variants[:4])
        return " | ".join(dict.fromkeys(branches))
    if schema.enum and len(schema.enum) <= 6:
        return "|".join(json.dumps(value, ensure_ascii=False) for value in schema.enum)
    return "|".join(schema.types) or "any"

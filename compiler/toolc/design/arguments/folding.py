"""What a strict schema cannot hold travels as JSON text, which its exact schema judges."""

from collections import Counter, deque
from typing import Any

from toolc.design.arguments.unions import variant_needs, variant_texts
from toolc.design.descriptions import prose
from toolc.design.descriptions.shortening import shortened
from toolc.openapi.schema import ANY, Schema
from toolc.words import snake

Json = dict[str, Any]

# Past these a nameless schema gets a definition too, which ends cycles and blow-ups.
_INLINE_DEPTH = 6
_INLINE_NODES = 400
_MOST_MARKS = 20
_NESTED_TEXT = 120
_JSON_PATCH = frozenset({"op", "path", "value"})


class Definitions:
    """Exact schemas, for validation and search. A package stores each named one once."""

    def __init__(self) -> None:
        self._names: dict[Schema, str] = {}
        self._taken: set[str] = set()
        self._tried = Counter[str]()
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
            self._names[schema] = self._free_name(snake(schema.name or hint) or "value")
            self._waiting.append(schema)
        return {"$ref": f"#/$defs/{self._names[schema]}"}, 1

    def _free_name(self, stem: str) -> str:
        while True:
            tried = self._tried[stem]
            self._tried[stem] += 1
            # Thousands may want one name, which must not grow with their number.
            name = stem + ("_" * tried if tried <= _MOST_MARKS else f"_{tried}")
            if name not in self._taken:
                self._taken.add(name)
                return name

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
        out: Json = {**schema.constraints, **variant_needs(schema)}
        if schema.types and not is_any(schema):
            types = [*schema.types, *null]
            out["type"] = types if len(types) > 1 else types[0]
        # As `x-` keywords, these neither refuse a value nor count as a change of rules.
        if schema.is_null:
            out["x-type"] = "null"
        if schema.description:
            said = prose.sentences(schema.description, examples=True)
            out["x-description"] = shortened(said, _NESTED_TEXT)
        if schema.format and schema.types == ("string",):
            out["x-format"] = prose.plain(schema.format, 40)
        if schema.default is not None:
            out["x-default"] = schema.default
        if schema.enum and not schema.is_open:
            out["enum"] = [*schema.enum, *([None] if null else [])]
        if fields := writable(schema):
            out["properties"] = {
                key: child(inner, key) | _by_variant(schema, key)
                for key, inner in fields.items()
            }
            if required := sorted(schema.required & fields.keys()):
                out["required"] = required
        if schema.additional:
            out["additionalProperties"] = child(schema.additional)
        if schema.items:
            out["items"] = child(schema.items)
        return out, nodes


def _by_variant(parent: Schema, key: str) -> Json:
    said = variant_texts(parent, key)
    return {} if said is None else {"x-description": said}


def is_any(schema: Schema) -> bool:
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

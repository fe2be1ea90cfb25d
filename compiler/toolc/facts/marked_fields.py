"""The fields that a spec itself marks as secret, at any depth."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from toolc.facts.model import Operation
from toolc.openapi.schema import Schema
from toolc.runtime.secrets.names import Suspicion, describes, suspicion
from toolc.words import word_set

_GENERIC = word_set("code content data id key name result text type value")
"""Replies use these for other things, whether or not the spec says so."""
_SHOWN_ONCE = re.compile(
    r"(?i)(shown|returned|displayed|revealed) (only once|once only)"
    r"|only (be )?(shown|returned|displayed|revealed) once"
)
_SECRET_FORMATS = word_set(
    "password pan card-number card_number credit-card creditcard"
)
NOT_TEXT = ("date", "date-time", "duration", "email")


@lru_cache(maxsize=1 << 16)
def is_marked(name: str, schema: Schema) -> bool:
    """Whether the spec itself says that this field is a secret."""
    value = schema.items or schema.additional or schema
    for one in (schema, value, *value.variants):
        if one.format in _SECRET_FORMATS:
            return True
    if schema.write_only:
        # It also marks ids, switches and links that only a request has.
        is_text = "string" in value.types and not (
            value.enum or value.format == "binary"
        )
        is_plain = describes(name) or value.format in (*NOT_TEXT, "uri", "uuid")
        return (is_text or value.types == ("object",)) and not is_plain
    return is_shown_once(schema)


def is_shown_once(schema: Schema) -> bool:
    said = schema.description
    return (
        "once" in said
        and schema.types == ("string",)
        and bool(_SHOWN_ONCE.search(said))
    )


def roots_of(op: Operation) -> Iterator[tuple[str, Schema]]:
    for parameter in op.parameters:
        yield str(parameter.slot), parameter.schema
    if op.body:
        yield "body", op.body.structure or op.body.schema
    if op.success.schema:
        yield "reply", op.success.schema


class MarkedFields:
    """The marked fields that each schema can reach. Schemas refer to each other in loops,
    so each is read once, and the marks are carried back to whatever leads to them."""

    def __init__(self, roots: Iterable[Schema]) -> None:
        self._parents: dict[Schema, list[tuple[Schema, str]]] = defaultdict(list)
        self._marked: dict[Schema, list[str]] = defaultdict(list)
        self.names: set[str] = set()
        self._unmarked: set[str] = set(_GENERIC)
        pending = list(dict.fromkeys(roots))
        seen = set(pending)
        while pending:
            for child in self._read(pending.pop()):
                if child not in seen:
                    seen.add(child)
                    pending.append(child)
        self._reached: dict[Schema, set[str]] = defaultdict(set)
        for schema, names in self._marked.items():
            self._carry_back(schema, names)

    def places(self, root: str, schema: Schema) -> Iterator[str]:
        name = root.rpartition(".")[2]
        if is_marked(name, schema):
            yield root
        for place in self._reached.get(schema, ()):
            yield f"{name}{place}" if place.startswith(".") else place

    def _read(self, schema: Schema) -> Iterator[Schema]:
        if schema.items:
            self._parents[schema.items].append((schema, ""))
            yield schema.items
        if schema.variants:
            for variant in schema.variants:
                self._parents[variant].append((schema, ""))
                yield variant
            return
        children: Mapping[str, Schema] = schema.properties
        if schema.additional:
            children = {**children, "*": schema.additional}
        self.names.update(children)
        for name, child in children.items():
            if name != "*" and is_marked(name, child):
                if suspicion(name) is not Suspicion.SURE or child.types != ("string",):
                    self._marked[schema].append(name)
                continue
            self._unmarked.add(name)
            if "object" in child.types or "array" in child.types or child.variants:
                self._parents[child].append((schema, name))
                yield child

    def _carry_back(self, start: Schema, names: list[str]) -> None:
        """A name that is ordinary elsewhere is `.name` until its parent is known."""
        pending = [(start, f".{it}" if it in self._unmarked else it) for it in names]
        while pending:
            schema, place = pending.pop()
            if place in self._reached[schema]:
                continue
            self._reached[schema].add(place)
            for parent, key in self._parents.get(schema, ()):
                if not (key and place.startswith(".")):
                    pending.append((parent, place))
                else:
                    pending.append((parent, place[1:] if key == "*" else key + place))

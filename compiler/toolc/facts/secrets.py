"""Where each operation's secrets stand, and which operations exist to give one.

A place is a field's name, or that and its parent's: `psk`, `radio.psk`. The parent of a
request's own values is their location, as in `body.value`, and of a reply's, `reply`.
The runtime knows names such as `password` by itself, so those are not listed.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from toolc.facts.model import Api, Operation
from toolc.facts.resources import noun
from toolc.facts.rows import entity_schema, item_path
from toolc.openapi.schema import Schema
from toolc.runtime.secrets.names import Suspicion, describes, is_secret, suspicion
from toolc.words import singular, snake, split, word_set

_GRANTS = word_set(
    "auth authenticate authorization credential key login oauth oauth2 signin"
)
_SECRET_ITSELF = re.compile(
    r"((encrypted|secret|string|bytes|binary|plain|raw)_)?"
    r"(value|data|payload|content|plaintext|text|binary|hash|sha1|key)"
)
"""What the secret is called in a record that is about one."""
_WRAPPERS = word_set("attributes properties spec")
_GENERIC = word_set("code content data id key name result text type value")
"""Replies use these for other things, whether or not the spec says so."""
_SHOWN_ONCE = re.compile(
    r"(?i)(shown|returned|displayed|revealed) (only once|once only)"
    r"|only (be )?(shown|returned|displayed|revealed) once"
)
_NOT_TEXT = ("date", "date-time", "duration", "email")
_DEEPEST_IN_STORE = 3


def makes_secret(op: Operation) -> bool:
    """Whether handing over a secret is its purpose, as for a token or a login."""
    if op.method == "DELETE" or op.rows is not None:
        return False
    last = op.path.rstrip("/").rpartition("/")[2]
    if op.effect == "read" and op.method == "GET":
        return is_secret(last) and not last.endswith(("s", "}"))
    words = [singular(word) for word in (*split(last), noun(op).rpartition("_")[2])]
    about_one = is_secret(noun(op)) or any(is_secret(w) or w in _GRANTS for w in words)
    return op.method == "POST" and (about_one or _has_one_shown_once(op))


def is_marked(name: str, schema: Schema) -> bool:
    """Whether the spec itself says that this field is a secret."""
    value = schema.items or schema.additional or schema
    if any(it.format == "password" for it in (schema, value, *value.variants)):
        return True
    if schema.write_only:
        # It also marks ids, switches and links that only a request has.
        is_text = "string" in value.types and not (
            value.enum or value.format == "binary"
        )
        is_plain = describes(name) or value.format in (*_NOT_TEXT, "uri", "uuid")
        return (is_text or value.types == ("object",)) and not is_plain
    return _is_shown_once(schema)


def secret_places(api: Api) -> dict[str, tuple[str, ...]]:
    """By operation, for those that have any."""
    roots = {key: dict(_roots(op)) for key, op in api.operations.items()}
    graph = _Graph(schema for own in roots.values() for schema in own.values())
    found = {}
    for key, op in api.operations.items():
        places = {*_in_store(op)}
        for place, schema in roots[key].items():
            places.update(graph.places(place, schema))
        if places:
            found[key] = tuple(sorted(places))
    return found


def ordinary_names(api: Api) -> dict[str, tuple[str, ...]]:
    """By operation, the names that only sound secret: choices, dates and identifiers."""
    taken = {
        name
        for op in api.operations.values()
        for parent, name in re.findall(r"([^/]+)/\{([^{}]+)\}", op.path)
        # `/cards/{token}` names a card, and `/sessions/{token}` may be the secret.
        if is_secret(name) and not _may_grant(parent)
    }
    found = {}
    for key, op in api.operations.items():
        entity = entity_schema(op)
        fields = {p.name: p.schema for p in op.inputs.values()}
        fields |= entity.properties if entity else {}
        is_plain = taken and not (makes_secret(op) or _may_grant(op.path))
        names = [
            name
            for name, schema in fields.items()
            if suspicion(name)
            and not is_marked(name, schema)
            and (
                schema.enum
                or schema.format in _NOT_TEXT
                or (is_plain and name in taken)
            )
        ]
        if names:
            found[key] = tuple(sorted(names))
    return found


def _may_grant(path: str) -> bool:
    words = map(singular, split(re.sub(r"\{[^{}]*\}", "", path)))
    granting = r"(session|reset|verif|confirm|invit|activat|share|hook|webhook)"
    return any(is_secret(w) or w in _GRANTS or re.match(granting, w) for w in words)


def _is_shown_once(schema: Schema) -> bool:
    said = schema.description
    return (
        "once" in said
        and schema.types == ("string",)
        and bool(_SHOWN_ONCE.search(said))
    )


def _has_one_shown_once(op: Operation) -> bool:
    entity = entity_schema(op)
    return entity is not None and any(map(_is_shown_once, entity.properties.values()))


def _roots(op: Operation) -> Iterator[tuple[str, Schema]]:
    for parameter in op.parameters:
        yield str(parameter.slot), parameter.schema
    if op.body:
        yield "body", op.body.structure or op.body.schema
    if op.success.schema:
        yield "reply", op.success.schema


def _in_store(op: Operation) -> Iterator[str]:
    """The values of a secret store, and the keys that a collection of keys holds."""
    words = {*split(re.sub(r"\{[^{}]*\}", "", op.path)), *split(op.operation_id)}
    is_store = any(word.endswith(("secret", "secrets")) for word in words)
    is_store = is_store and noun(op) not in ("tag", "label", "public_key")
    about_one = suspicion(noun(op)) is Suspicion.SURE or noun(op).endswith("credential")
    if not (is_store or about_one or makes_secret(op)):
        return
    given = {slot.name for slot in op.inputs}
    if is_store or about_one:
        if op.body and op.body.schema.types == ("string",):
            yield "body"
        elif op.body:
            yield from _values_in(op.body.schema, "body", is_store)
    parent = (op.rows or item_path(op)).rpartition(".")[2] or "reply"
    if (entity := entity_schema(op)) and entity.types == ("string",):
        yield from ["reply"] if op.rows is None else []
    elif entity and entity.properties:
        for place in _values_in(entity, parent, is_store):
            # A key that the caller gave is a public key, or a name.
            if is_store or about_one or place.rpartition(".")[2] not in given:
                yield place
    elif op.method in ("GET", "POST"):
        yield from ["reply.value", "data.value"] if is_store else []
        yield from ["reply.key"] if not is_store and "key" not in given else []


def _values_in(
    schema: Schema, parent: str, is_store: bool, depth: int = _DEEPEST_IN_STORE
) -> Iterator[str]:
    fields = (schema.items or schema).properties
    held = [name for name in fields if _SECRET_ITSELF.fullmatch(snake(name))]
    for name, child in fields.items():
        value = child.additional or child
        is_open = is_store and value.types in ((), ("object",)) and not value.properties
        if name in held and (value.types == ("string",) or is_open) and not value.enum:
            # Beside the value itself, a key is its name.
            if name != "key" or not (is_store and held != ["key"]):
                yield f"{parent}.{name}"
        elif depth > 1 and (name in held or name in _WRAPPERS or is_secret(name)):
            yield from _values_in(child, name, is_store, depth - 1)


class _Graph:
    """The marked fields that each schema can reach. Schemas refer to each other in loops,
    so each is read once, and the marks are carried back to whatever leads to them."""

    def __init__(self, roots: Iterable[Schema]) -> None:
        self._parents: dict[Schema, list[tuple[Schema, str]]] = defaultdict(list)
        self._marked: dict[Schema, list[str]] = defaultdict(list)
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

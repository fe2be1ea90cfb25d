"""Where each operation's secrets stand, and which operations exist to give one.

A place is a field's name, or that and its parent's: `psk`, `radio.psk`. The parent of a
request's own values is their location, as in `body.value`, and of a reply's, `reply`
or `reply_header`.
The runtime knows names such as `password` by itself, so those are not listed.
"""

import re
from collections.abc import Iterator

from toolc.facts.marked_fields import (
    NOT_TEXT,
    MarkedFields,
    is_marked,
    is_shown_once,
    roots_of,
)
from toolc.facts.model import Api, Operation
from toolc.facts.paths import blanked
from toolc.facts.resources import noun
from toolc.facts.rows import entity_schema, item_path
from toolc.openapi.model import per_operation
from toolc.openapi.schema import Schema
from toolc.runtime.secrets.names import Suspicion, is_secret, may_grant, suspicion
from toolc.runtime.secrets.scope import EVERY_OPERATION
from toolc.words import singular, snake, split, word_set

_GRANTS = word_set(
    "auth authenticate authorization credential key login oauth oauth2 signin"
)
_GRANTING = tuple(
    word_set("session reset verif confirm invit activat share hook webhook")
)
_KEYED = re.compile(r"([^/]+)/\{([^{}]+)\}")
_SECRET_ITSELF = re.compile(
    r"((encrypted|secret|string|bytes|binary|plain|raw)_)?"
    r"(value|data|payload|content|plaintext|text|binary|hash|sha1|key)"
)
"""What the secret is called in a record that is about one."""
_WRAPPERS = word_set("attributes properties spec")
_DEEPEST_IN_STORE = 3


@per_operation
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


def secret_places(api: Api) -> dict[str, tuple[str, ...]]:
    """By operation, for those that have any."""
    roots = {key: dict(roots_of(op)) for key, op in api.operations.items()}
    graph = MarkedFields(schema for own in roots.values() for schema in own.values())
    keepers = {noun(op) for op in api.operations.values() if _may_reveal(op)}
    found = {}
    for key, op in api.operations.items():
        places = {*_in_store(op)}
        places.update(f"reply_header.{name}" for name in op.success.secret_headers)
        if keepers and noun(op) in keepers:
            places.update(_in_open_fields(op))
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
        for parent, name in _KEYED.findall(op.path)
        # `/cards/{token}` names a card, and `/sessions/{token}` may be the secret.
        if is_secret(name) and not _may_grant(parent)
    }
    found = {}
    for key, op in api.operations.items():
        entity = entity_schema(op)
        fields = {p.name: p.schema for p in op.inputs.values()}
        fields |= entity.properties if entity else {}
        names = [
            name
            for name, schema in fields.items()
            if (
                schema.enum
                or schema.format in NOT_TEXT
                or (name in taken and not (makes_secret(op) or _may_grant(op.path)))
            )
            and suspicion(name)
            and not is_marked(name, schema)
        ]
        if names:
            found[key] = tuple(sorted(names))
    if ids := sorted({it for it in _taken_as_ids(api) if it == "key" or may_grant(it)}):
        found[EVERY_OPERATION] = tuple(ids)
    return found


def _taken_as_ids(api: Api) -> Iterator[str]:
    """The names of the values that a caller must be able to pass on."""
    for op in api.operations.values():
        for slot, parameter in op.inputs.items():
            name = slot.name or ""
            is_needed = parameter.required or name.lower().endswith(("id", "session"))
            if name == "key":
                yield from [name] if is_needed and slot.location != "body" else []
            elif slot.location in ("path", "query") or is_needed:
                yield from [snake(name)] if may_grant(name) else []
        for parent, name in re.findall(r"([^/]+)/\{(id|key)\}", op.path):
            yield from (singular(snake(parent)), f"{singular(snake(parent))}_{name}")


def _may_grant(path: str) -> bool:
    words = map(singular, split(blanked(path)))
    return any(is_secret(w) or w in _GRANTS or w.startswith(_GRANTING) for w in words)


def _has_one_shown_once(op: Operation) -> bool:
    entity = entity_schema(op)
    return entity is not None and any(map(is_shown_once, entity.properties.values()))


def _may_reveal(op: Operation) -> bool:
    """A switch such as `include_secrets` shows that the rows hold some."""
    switches = (it for it in op.inputs.values() if it.schema.types == ("boolean",))
    return op.effect == "read" and any(
        it.name.lower().endswith(("secret", "secrets")) for it in switches
    )


def _in_open_fields(op: Operation) -> Iterator[str]:
    """Their other keys are judged by their names, but `value` tells nothing."""
    body = op.body.schema if op.body else None
    for record in filter(None, (body, entity_schema(op))):
        for name, field in record.properties.items():
            if field.types == ("object",) and not field.properties:
                yield f"{name}.value"


def _in_store(op: Operation) -> Iterator[str]:
    """The values of a secret store, and the keys that a collection of keys holds."""
    words = {*split(blanked(op.path)), *split(op.operation_id)}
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

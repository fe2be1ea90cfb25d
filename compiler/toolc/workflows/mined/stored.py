"""Mined workflows and lookups as the manifest holds them, for the next build to read."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from toolc.facts.model import Api
from toolc.openapi.model import Slot
from toolc.openapi.schema import Schema
from toolc.workflows import model
from toolc.workflows.model import Lookup, Step, Wait, Workflow
from toolc.workflows.walk import walk

_PARTS: Mapping[str, Any] = {
    name: kind
    for name, kind in vars(model).items()
    if hasattr(kind, "__struct_fields__")
}
_DEEPEST = 6
_ITEMS = None
"""In the way to a schema, where any text would name a field."""


def to_text(plan: Workflow | Lookup, api: Api) -> str:
    """The spec's own schemas are stored by their place, and so follow its changes."""
    has_schemas = any(isinstance(part, Schema) for part in walk(plan))
    places = _places(api, operations_in(plan) if has_schemas else ())
    return json.dumps(_encoded(plan, places), separators=(",", ":"))


def from_texts(texts: Iterable[str], api: Api) -> Iterator[Workflow | Lookup]:
    """Those whose operations and parameters the spec still has."""
    for text in texts:
        try:
            plan = _decoded(json.loads(text), api)
            fits = isinstance(plan, Workflow | Lookup) and _fits(plan, api)
        except (LookupError, TypeError, ValueError, AttributeError):
            continue  # The build's summary names the tool as removed.
        if fits:
            yield plan


def operations_in(plan: Workflow | Lookup) -> list[str]:
    if isinstance(plan, Lookup):
        listing = plan.listing
        return [plan.operation, listing.operation, *filter(None, [listing.by_id])]
    return [part.operation for part in walk(plan) if isinstance(part, Step | Wait)]


def _fits(plan: Workflow | Lookup, api: Api) -> bool:
    called = {key: api.operations[key] for key in operations_in(plan)}
    if isinstance(plan, Lookup):
        listing = called[plan.listing.operation]
        return (
            plan.slot in called[plan.operation].inputs
            and listing.effect == "read"
            and plan.scope.keys() <= listing.inputs.keys()
        )
    return all(op.effect != "destructive" for op in called.values()) and all(
        part.bindings.keys() <= called[part.operation].inputs.keys()
        for part in walk(plan)
        if isinstance(part, Step | Wait)
    )


def _places(api: Api, keys: Iterable[str]) -> dict[Schema, list[Any]]:
    level: list[tuple[Schema, list[Any]]] = [
        (parameter.schema, [key, *slot])
        for key in keys
        for slot, parameter in api.operations[key].inputs.items()
    ]
    places: dict[Schema, list[Any]] = {}
    for _ in range(_DEEPEST):
        level = [
            (child, [*way, name])
            for schema, way in level
            if places.setdefault(schema, way) is way
            for name, child in (*schema.properties.items(), (_ITEMS, schema.items))
            if child
        ]
    return places


def _encoded(part: Any, places: Mapping[Schema, list[Any]]) -> Any:
    """Whatever JSON has no type for is an object of one key, which names the type."""
    if isinstance(part, Schema):
        if part in places:
            return {"at": places[part]}
        return {"schema": _encoded(_outline(part), places)}
    if isinstance(part, Struct):
        # The defaults are those of the last fields.
        last = reversed(part.__struct_fields__), reversed(part.__struct_defaults__)
        usual = {
            it
            for it, default in zip(*last, strict=False)
            if getattr(part, it) == default
        }
        said = {
            k: _encoded(v, places) for k, v in asdict(part).items() if k not in usual
        }
        return {type(part).__name__: said}
    if isinstance(part, Slot):
        return {"slot": list(part)}
    if isinstance(part, Mapping):
        return {"map": _encoded(tuple(part.items()), places)}
    if isinstance(part, list):
        return {"list": _encoded(tuple(part), places)}
    return [_encoded(it, places) for it in part] if isinstance(part, tuple) else part


def _outline(schema: Schema) -> tuple[Any, ...]:
    """Of one that mining made up."""
    keywords = {
        "type": [*schema.types, *["null"] * schema.nullable],
        "description": schema.description,
        "format": schema.format,
        "enum": list(schema.enum or ()),
        "default": schema.default,
        "required": sorted(schema.required),
        **schema.constraints,
    }
    said = {key: it for key, it in keywords.items() if it not in (None, "", [])}
    return said, schema.properties, schema.items


def _decoded(part: Any, api: Api) -> Any:
    if not isinstance(part, dict):
        is_many = isinstance(part, list)
        return tuple(_decoded(it, api) for it in part) if is_many else part
    [(kind, inside)] = part.items()
    if kind in _PARTS:
        return _PARTS[kind](**{k: _decoded(it, api) for k, it in inside.items()})
    inside = _decoded(inside, api)
    if kind == "at":
        key, location, name, *way = inside
        schema: Any = api.operations[key].inputs[Slot(location, name)].schema
        for name in way:
            schema = schema.items if name is _ITEMS else schema.properties[name]
        return schema
    if kind == "schema":
        schema = Schema.of(inside[0])
        schema.properties, schema.items = inside[1:]
        return schema
    return (
        Slot(*inside) if kind == "slot" else {"map": dict, "list": list}[kind](inside)
    )

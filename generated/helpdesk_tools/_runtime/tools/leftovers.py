"""Fields that share an argument, as `more_query_fields`, may also be given by name."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from .coercion import parsed

_HOLDER = re.compile(r"more_(?:body|query|header)_fields")
_SEPARATORS = re.compile(r"[-_.\[\]]")


def with_leftovers_gathered(
    schema: Mapping[str, Any],
    given: dict[str, Any],
    shared_schemas: Callable[[], Mapping[str, Any]],
) -> dict[str, Any]:
    """The arguments, with each that is surely such a field moved to where it belongs."""
    properties = schema["properties"]
    strays = [n for n, it in given.items() if n not in properties and it is not None]
    if not strays:
        return given
    places: list[tuple[str, str]] = []
    for holder in filter(_HOLDER.fullmatch, properties):
        exact = properties[holder].get("contentSchema", {})
        if "$ref" in exact:
            definitions = schema.get("$defs") or shared_schemas()
            exact = definitions[exact["$ref"].rpartition("/")[2]]
        places += [(holder, field) for field in exact.get("properties", ())]
    gathered = dict(given)
    for name in strays:
        same = [it for it in places if it[1] == name]
        alike = same or [it for it in places if _letters(it[1]) == _letters(name)]
        if len(alike) != 1:
            continue
        holder, field = alike[0]
        value = gathered.get(holder) or {}
        held = next(iter(parsed(value)), value)
        if isinstance(held, dict) and field not in held:
            gathered[holder] = held | {field: gathered.pop(name)}
    return gathered


def _letters(name: str) -> str:
    return _SEPARATORS.sub("", name).casefold()

"""Tells a null that seems meant to clear a field from one that leaves it out."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from .coercion import Schema, branch_for, parsed
from .tool import Tool
from .tucking import as_shown, tucked

_INDEX = re.compile(r"\.\d+(?=\.)")


def unsent_nulls(
    tool: Tool, given: Mapping[str, Any], checked: Mapping[str, Any]
) -> dict[str, str]:
    """What the result says of them, under their paths as `clear_fields` takes them."""
    if tool.effect == "read" or checked.get("clear_fields"):
        return {}
    slots = tool.entry.get("arguments", {}).items()
    fields = [name for name, slot in slots if slot["in"] == "body"]
    holder, held = tucked(tool.definition)
    said = dict(_opened(given.get(holder)) or {}) if held else {}
    # A strict model writes null for all that it leaves out, but changes something.
    shown = as_shown(tool.definition)["input_schema"]["properties"]
    if shown.keys() - given.keys() or not any(_says(checked.get(n)) for n in fields):
        said |= {n: it for n, it in given.items() if n not in said or it is not None}
    body = {name: said[name] for name in fields if name in said}
    nulls = dict(_dropped(tool.definition["input_schema"], body, checked))
    clears = "clear_fields" in tool.arguments
    if tool.entry.get("creates"):
        # A new thing has no value to clear, but may get a default in place of the null.
        nulls = {path: it for path, it in nulls.items() if "default" in it}
    if tool.entry.get("creates") or not clears:
        nullable = tool.entry.get("nullable", "").split(", ")
        nulls = {p: it for p, it in nulls.items() if _INDEX.sub("", p) in nullable}
    text = "A null is not sent, and this tool cannot clear a field."
    if clears:
        text = "A null is not sent. To clear a field, name it in `clear_fields`."
    return {", ".join(nulls): text} if nulls else {}


def _dropped(
    schema: Schema, given: Any, kept: Any, prefix: str = ""
) -> Iterator[tuple[str, Schema]]:
    """The path and schema of each null that the check of the arguments took out."""
    if "anyOf" in schema:
        schema = branch_for(schema, kept)
    if isinstance(kept, dict | list):
        given = _opened(given)
    if isinstance(given, list) and isinstance(kept, list) and "items" in schema:
        for n, (item, left) in enumerate(zip(given, kept, strict=True)):
            yield from _dropped(schema["items"], item, left, f"{prefix}{n}.")
    elif isinstance(given, dict) and isinstance(kept, dict):
        fields = schema.get("properties", {})
        for name, value in given.items():
            if name in fields and name in kept:
                yield from _dropped(fields[name], value, kept[name], f"{prefix}{name}.")
            elif name in fields and value is None:
                yield prefix + name, fields[name]


def _opened(value: Any) -> Any:
    """An object or a list may have come as its JSON text."""
    return next((it for it in parsed(value) if isinstance(it, dict | list)), value)


def _says(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(_says, value.values()))
    return value is not None

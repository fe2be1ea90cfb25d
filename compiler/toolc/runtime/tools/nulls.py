"""Tells a null that seems meant to clear a field from one that leaves it out."""

from collections.abc import Mapping
from typing import Any

from .tool import Tool


def unsent_nulls(tool: Tool, given: Mapping[str, Any]) -> list[str]:
    if "clear_fields" not in tool.arguments or tool.entry.get("creates"):
        return []
    slots = tool.entry.get("arguments", {}).items()
    fields = [name for name, slot in slots if slot["in"] == "body"]
    nulls = [name for name in fields if name in given and given[name] is None]
    # A strict model writes null for all that it leaves out, but changes something.
    is_strict = given.keys() >= {*fields, *tool.parameters} and nulls != fields
    return [] if is_strict or given.get("clear_fields") else nulls

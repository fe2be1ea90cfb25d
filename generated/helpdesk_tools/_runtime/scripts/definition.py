"""What a model is shown of scripts: the tool, and the signatures of its functions."""

import builtins
from collections.abc import Mapping
from importlib import import_module
from keyword import iskeyword
from typing import Any

from ..errors import clip
from ..tools.catalog import Definition

MOST_CALLS = 500
MOST_SECONDS = 10
"""Of the script's own computing. Its calls take the toolbox's `timeout`."""
MOST_MEMORY = 512_000_000
LONGEST_CODE = 20_000

_FOR_RESULTS = ("context_lines", "cursor", "fields", "response_format", "search")
_TYPES = {
    "array": "list",
    "boolean": "bool",
    "integer": "int",
    "number": "float",
    "object": "dict",
    "string": "str",
}
_LONGEST_OPTIONS = 200


def require_monty() -> None:
    try:
        import_module("pydantic_monty")
    except ImportError:
        raise ValueError(
            "Scripts need the Monty sandbox. Run: pip install 'toolc[scripts]', or where"
            " the package runs without toolc: pip install 'pydantic-monty>=1.7,<2'"
        ) from None


def script_tool(name: str, prefix: str) -> dict[str, Any]:
    code = {"type": "string", "description": "Python. No files or network."}
    return {
        "name": name,
        "description": "Run Python that joins, loops or fans out over reads. Each read"
        f" tool is an async function named without `{prefix}`. A list gives all its rows"
        " as dicts of the API's own fields, and a failure raises. It cannot write. Up to"
        f" {MOST_CALLS} calls; use asyncio.gather. Returns the last expression.",
        "effect": "read",
        "input_schema": {
            "type": "object",
            "properties": {"code": code},
            "required": ["code"],
            "additionalProperties": False,
        },
    }


def function_name(tool: str, prefix: str) -> str:
    """A tool keeps its prefix where Python has a use for the rest, as for `list`."""
    name = tool.removeprefix(prefix)
    is_free = name.isidentifier() and not (iskeyword(name) or hasattr(builtins, name))
    return name if is_free else tool


def parameters(definition: Definition) -> list[str]:
    """The required ones first, without those that only shape a result for a model."""
    schema = definition["input_schema"]
    names = [
        name
        for name, it in schema["properties"].items()
        if "x-rows" not in it and not (name in _FOR_RESULTS and "x-unset" in it)
    ]
    return sorted(names, key=lambda name: name not in schema.get("required", ()))


def signature(
    definition: Definition,
    entry: Mapping[str, Any],
    prefix: str,
    *,
    brief: bool = False,
) -> str:
    """`entry` is from the manifest. A brief one leaves out the optional arguments."""
    schema, names = definition["input_schema"], parameters(definition)
    properties, required = schema["properties"], schema.get("required", ())
    shown = [_typed(name, properties[name]) for name in names if name in required]
    optional = [f"{name}=None" for name in names if name not in required]
    while optional and (brief or len(", ".join(optional)) > _LONGEST_OPTIONS):
        optional.pop()
    shown += optional + ["..."] * (len(shown) + len(optional) < len(names))
    # Without a shape, the spec does not describe the reply.
    is_known = entry.get("origin") == "operation" and "shape" in entry
    has_rows = is_known and any("x-rows" in it for it in properties.values())
    gives = " -> list[dict]" if has_rows else ""
    name = function_name(definition["name"], prefix)
    return f"async def {name}({clip(', '.join(shown), 600)}){gives}"


def _typed(name: str, schema: Mapping[str, Any]) -> str:
    kind = _TYPES.get(str(schema.get("contentSchema", schema).get("type")))
    return f"{name}: {kind}" if kind else name

"""A package as the compiler would write it, so that the runtime is tested alone."""

import json
import shutil
import sys
from importlib import import_module
from pathlib import Path

from toolc.runtime import Api, Toolbox
from toolc.runtime.tools.functions import ToolFunction

_STRINGS = {"type": "array", "items": {"type": "string"}}
_CONTROLS = {
    "max_results": {"type": "integer", "minimum": 1},
    "cursor": {"type": "string"},
    "include": _STRINGS,
    "clear_fields": _STRINGS,
    "response_format": {"type": "string", "enum": ["concise", "detailed"]},
}
_ENTRIES = {
    "shop_create_order": {
        "operation": "POST /orders",
        "arguments": {"labels": {"in": "body", "lookup": "GET /labels"}},
    },
    "shop_list_orders": {"operation": "GET /orders"},
    "shop_get_order": {
        "aliases": ["shop_fetch_order"],
        "arguments": {"order_number": {"in": "path", "name": "index"}},
    },
    "shop_get_order_context": {"origin": "traces", "operation": "GET /orders/{index}"},
    "shop_edit_order": {
        "operation": "PATCH /orders/{index}",
        "arguments": {
            name: {"in": "body", "name": wire}
            for name, wire in [("title", "title"), ("due_on", "dueOn"), ("to", "to")]
        },
    },
    "shop_delete_order": {"visible": False},
    "shop_find_parcels": {"visible": False},
}


def write_package(folder, name="shop_tools", custom=None):
    """Writes the package under `folder`, where it can be imported as `name`."""
    root = Path(folder) / name
    (root / "tools").mkdir(parents=True)
    (root / "schemas" / "full").mkdir(parents=True)
    (root / "__init__.py").touch()
    shutil.copy(Path(__file__).with_name("tools.py"), root / "tools" / "all.py")
    if custom:
        (root / "custom.py").write_text(custom)
    definitions, entries = _builtins()
    for function, code in vars(import_module(f"{__name__}.tools")).items():
        if isinstance(code, ToolFunction):
            tool = f"shop_{function}"
            definitions[tool] = code.definition(tool)
            definitions[tool]["input_schema"]["properties"] |= _CONTROLS
            entries[tool] = {"origin": "operation", "function": function}
    tools = [
        {"name": tool, "effect": definitions[tool]["effect"], "module": "all"}
        | {"visible": True, **entry, **_ENTRIES.get(tool, {})}
        for tool, entry in entries.items()
    ]
    (root / "manifest.json").write_text(json.dumps({"tools": tools}))
    (root / "schemas" / "full" / "all.json").write_text(json.dumps(definitions))


def toolbox_class(folder, name="shop_tools", **api):
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    return type("Shop", (Toolbox,), {"api": Api("shop", name, **api)})


def _builtins():
    search, read, write = (
        "shop_search_tools",
        "shop_call_read_tool",
        "shop_call_write_tool",
    )
    text = {"type": "string"}
    held = {"contentSchema": {"type": ["object", "array"]}}
    call = {"tool": text, "arguments": text | held}
    definitions = {
        name: {
            "name": name,
            "description": "A built-in.",
            "effect": effect,
            "input_schema": {
                "type": "object",
                "properties": arguments,
                "required": list(arguments),
                "additionalProperties": False,
            },
        }
        for name, effect, arguments in [
            (search, "read", {"query": text}),
            (read, "read", call),
            (write, "destructive", call),
        ]
    }
    return definitions, {name: {"origin": "builtin"} for name in definitions}


def call(box, tool, as_call=None, /, **arguments):
    """The data of a result. `as_call` holds keywords such as `turn_id`."""
    return box.call_sync(f"shop_{tool}", arguments, **as_call or {}).data


def write(box, tool, as_call=None, /, **arguments):
    return call(box, tool, as_call, **arguments, dry_run=False)

"""What a model is told of a tool that is not listed: a definition, or one line."""

import re
from collections.abc import Iterable, Mapping
from textwrap import shorten
from typing import Any

from ..errors import first_sentence
from ..providers.dialects import project
from ..words import snake
from .catalog import Definition
from .signatures import signature

_OF_EVERY_WRITE = ("dry_run", "reason")
_FOLDED = "JSON text"
_SHORT = 60
_DETAILED = re.compile(r"; `detailed` adds .*?(?=\.(?: |$))")
"""A result names the fields that it left out, once they may matter."""
_ARTICLES = frozenset({"a", "an", "the"})


def in_full(tool: Definition, listed: Iterable[Definition]) -> dict[str, Any]:
    """Nothing is said of an argument that a `listed` tool has told already."""
    told = [_arguments(it) for it in listed if it["name"] != tool["name"]]
    required = tool["input_schema"].get("required", ())
    hit = {key: tool[key] for key in ("name", "effect")}
    hit["description"] = _DETAILED.sub("", tool["description"])
    groups: dict[str, dict[str, str]] = {"required": {}, "optional": {}}
    usual = []
    for name, schema in _arguments(tool).items():
        namesakes = [it[name] for it in told if name in it]
        is_told = _is_plain(schema) and schema in namesakes
        # A bare name would be read as the namesake that has a description.
        if "description" not in schema and any("description" in it for it in namesakes):
            is_told = False
        if name in required:
            # A short text says what to give, such as a name or an id.
            is_long = is_told and len(schema.get("description", "")) > _SHORT
            is_bare = is_long or (is_told and name in _OF_EVERY_WRITE)
            shown = schema | {"description": ""} if is_bare else schema
            groups["required"][name] = signature(shown)
        elif is_told:
            usual.append(name)
        else:
            groups["optional"][name] = signature(schema)
    rest = {**groups, "optional_as_in_listed_tools": ", ".join(usual)}
    return hit | {key: value for key, value in rest.items() if value}


def said_once(hit: dict[str, Any]) -> dict[str, Any]:
    """With its `schemas` as signatures, each whole one in the place of its outline."""
    schemas = {path: signature(it) for path, it in hit.pop("schemas", {}).items()}
    for group in (hit.get("required", {}), hit.get("optional", {})):
        for name in [it for it in group if "…" not in schemas.get(it, "…")]:
            about, is_folded, _ = (
                group[name].removeprefix("string (").partition(_FOLDED)
            )
            if not is_folded:
                group[name] = max(group[name], schemas.pop(name), key=len)
                continue
            about = "" if about.rstrip(". ") in schemas[name] else about
            group[name] = f"{about}{_FOLDED} of {schemas.pop(name)}"
    return hit | ({"schemas": schemas} if schemas else {})


def in_brief(tool: Definition, entry: Mapping[str, Any]) -> dict[str, Any]:
    """Enough to choose it. Unless `…` says that there is more, also to call it."""
    required = tool["input_schema"].get("required", ())
    if tool["effect"] != "read":
        required = [name for name in required if name not in _OF_EVERY_WRITE]
    slots = entry.get("arguments", {}).items()
    own = {name: slot["in"] for name, slot in slots if slot["in"] != "tool"}
    is_all = entry and own == dict.fromkeys(required, "path")
    line = f"{tool['effect']}({', '.join(required if is_all else [*required, '…'])})"
    about = first_sentence(tool["description"])
    if _stems(about) - _stems(tool["name"]):
        # With no spaces to cut at, `shorten` would leave nothing.
        line += f": {shorten(about, _SHORT, placeholder='') or about[:_SHORT]}"
    return {"name": tool["name"], "line": line}


def _arguments(tool: Definition) -> Mapping[str, Any]:
    (shown,) = project([tool], "mcp")
    properties: Mapping[str, Any] = shown["inputSchema"].get("properties", {})
    return properties


def _is_plain(schema: Any) -> bool:
    """The outline of a JSON text is worth seeing twice."""
    return isinstance(schema, dict) and _FOLDED not in schema.get("description", "")


def _stems(text: str) -> set[str]:
    return {re.sub("s$", "", it) for it in {*snake(text).split("_")} - _ARTICLES}

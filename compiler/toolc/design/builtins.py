"""The tools that reach the deferred ones, and that make one write for many rows."""

from collections import Counter
from collections.abc import Mapping, Sequence

from toolc.config.load import ToolEntry
from toolc.design.arguments.folding import Json
from toolc.design.arguments.schemas import record
from toolc.design.descriptions import prose
from toolc.design.entries import joined
from toolc.design.model import Builtin, Draft, Tool
from toolc.design.names.tools import module_name
from toolc.runtime.tools.catalog import only_reads
from toolc.runtime.tools.functions import MOST_IN_A_BATCH, folded

_RESOURCES = 30
_TOOL = {"type": "string", "description": "The tool's name."}


def builtin_names(prefix: str) -> tuple[str, str, str]:
    return (
        f"{prefix}_search_tools",
        f"{prefix}_call_read_tool",
        f"{prefix}_call_write_tool",
    )


def builtins(
    names: Sequence[str],
    entries: Mapping[str, tuple[ToolEntry, ...]],
    tools: Sequence[Tool],
) -> tuple[Builtin, ...]:
    """`entries` are by usual name, in the order of `names`."""
    found, usual_names = [], dict(zip(names, entries, strict=True))
    deferred = [tool.draft for tool in tools if not tool.visible]
    for definition in builtin_definitions(names, tools, deferred):
        usual = usual_names[definition["name"]]
        said = joined(entries[usual], (), None)
        definition["effect"] = said.effect or definition["effect"]
        definition["description"] = said.description or definition["description"]
        found.append(
            Builtin(usual, definition, said.visible is not False, entries[usual])
        )
    return tuple(found)


def builtin_definitions(
    names: Sequence[str], tools: Sequence[Tool], deferred: Sequence[Draft]
) -> list[Json]:
    search, read, write = names
    reading, writing = _read(read, search), _write(write)
    for it in (tool.definition for tool in tools if tool.definition.get("images")):
        (reading if only_reads(it) else writing)["images"] = True
    if deferred:
        return [_search(search, deferred), reading, writing]
    return [writing] if any(t.draft.effect != "read" for t in tools) else []


def _search(name: str, deferred: Sequence[Draft]) -> Json:
    modules = Counter(module_name(draft.anchor) for draft in deferred)
    largest = sorted(modules, key=lambda module: (-modules[module], module))
    resources = [prose.spoken(module) for module in sorted(largest[:_RESOURCES])]
    resources += ["more, which an empty query lists"] if largest[_RESOURCES:] else []
    query = {"type": "string", "description": "What you want to do, in a few words."}
    return {
        "name": name,
        "description": f"Find more tools, for {prose.series(resources)}."
        " Use it when no listed tool fits."
        " Returns the best match in full and a line for each other; if a line has …,"
        " search for that name.",
        "effect": "read",
        "input_schema": record({"query": query}, ["query"]),
    }


def _read(name: str, search: str) -> Json:
    arguments = folded({"type": "object"}, "Its arguments, as JSON text.")
    return {
        "name": name,
        "description": f"Run a read tool that {search} found."
        " It runs none that changes data."
        " Returns that tool's result.",
        "effect": "read",
        "input_schema": record({"tool": _TOOL, "arguments": arguments}, ["tool"]),
    }


def _write(name: str) -> Json:
    arguments = folded(
        {"type": ["object", "array"]},
        "JSON text: its arguments, or a list of such objects, one a row.",
    )
    call = {"tool": _TOOL, "arguments": arguments}
    return {
        "name": name,
        "description": "Run any write tool, listed or found, once or for up to"
        f" {MOST_IN_A_BATCH} rows in one call."
        " Put `dry_run` in each object, and `reason` if it is destructive."
        " Returns that tool's result, or which rows were done.",
        "effect": "destructive",
        "input_schema": record(call, ["tool", "arguments"]),
    }

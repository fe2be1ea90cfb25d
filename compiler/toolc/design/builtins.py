"""The three tools that reach all the deferred ones."""

from collections import Counter
from collections.abc import Mapping, Sequence

from toolc.config.load import ToolEntry
from toolc.design.arguments.folding import Json
from toolc.design.arguments.schemas import record
from toolc.design.descriptions import prose
from toolc.design.entries import joined
from toolc.design.model import Builtin, Draft
from toolc.design.names.tools import module_name
from toolc.runtime.tools.functions import folded

_TOPICS = 8


def builtin_names(prefix: str) -> tuple[str, str, str]:
    return (
        f"{prefix}_search_tools",
        f"{prefix}_call_read_tool",
        f"{prefix}_call_write_tool",
    )


def builtins(
    names: Sequence[str],
    entries: Mapping[str, tuple[ToolEntry, ...]],
    deferred: Sequence[Draft],
) -> tuple[Builtin, ...]:
    """`entries` are by usual name, in the order of `names`."""
    found = []
    for usual, definition in zip(
        entries, builtin_definitions(names, deferred), strict=False
    ):
        said = joined(entries[usual], (), None)
        definition["effect"] = said.effect or definition["effect"]
        definition["description"] = said.description or definition["description"]
        found.append(
            Builtin(usual, definition, said.visible is not False, entries[usual])
        )
    return tuple(found)


def builtin_definitions(
    names: Sequence[str], deferred: Sequence[Draft]
) -> tuple[Json, ...]:
    if not deferred:
        return ()
    search, read, write = names
    modules = Counter(module_name(draft.anchor) for draft in deferred)
    largest = sorted(modules, key=lambda module: (-modules[module], module))[:_TOPICS]
    topics = prose.series([prose.spoken(module) for module in sorted(largest)])
    query = {"type": "string", "description": "What you want to do, in a few words."}
    call = {
        "tool": {"type": "string", "description": "The tool's name."},
        "arguments": folded({"type": "object"}, "Its arguments, as JSON text."),
    }
    return (
        {
            "name": search,
            "description": f"Find more tools, such as those for {topics}."
            " Use it when no listed tool fits."
            " Returns the best matches with their arguments, and for a tool's name"
            " the whole schemas of its JSON text.",
            "effect": "read",
            "input_schema": record({"query": query}, ["query"]),
        },
        {
            "name": read,
            "description": f"Run a read tool that {search} found."
            " It runs none that changes data."
            " Returns that tool's result.",
            "effect": "read",
            "input_schema": record(call, ["tool"]),
        },
        {
            "name": write,
            "description": f"Run a write tool that {search} found."
            " Put `dry_run` among its arguments, and `reason` if it is destructive."
            " Returns that tool's result.",
            "effect": "destructive",
            "input_schema": record(call, ["tool", "arguments"]),
        },
    )

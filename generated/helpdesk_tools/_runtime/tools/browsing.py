"""What `search` and `describe` tell an agent in a shell, which has no list of tools."""

from typing import Any

from ..errors import first_sentence
from .discovery import in_full
from .registry import Registry


def search(tools: Registry, query: str) -> dict[str, Any]:
    if query.strip():
        return tools.search(query, listed=False)
    # The other built-ins only do what these commands do.
    built_in = {tools.builtin("search_tools"), tools.builtin("call_read_tool")}
    lines = {
        it["name"]: f"{it['effect']}: {first_sentence(it['description'])}"
        for it in tools.definitions(all=False)
        if it["name"] not in built_in
    }
    others = len(tools.definitions(all=True)) - len(tools.definitions(all=False))
    more = {"next_step": f"Search with a few words for the other {others}."}
    return {"tools": lines, **(more if others else {})}


def describe(tools: Registry, name: str) -> dict[str, Any]:
    tool = tools.get(name)
    if tool.code is None:  # A built-in, which no search finds.
        return in_full(tool.definition, ())
    hit: dict[str, Any] = tools.search(tool.name, listed=False)["tools"][0]
    return hit

"""The tools that a Toolbox offers: generated, built in, and the user's own."""

import inspect
from collections.abc import Mapping
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

from .arguments import Checker
from .catalog import Catalog, Definition
from .endpoint import Api
from .errors import ToolError, clip, nearest
from .functions import ToolFunction
from .search import Index
from .tokens import estimate
from .tools import Tool
from .values import to_json

_MOST_HITS = 8
_FULL_HITS = 5
_SEARCH_TOKENS = 4_000
_INTERNAL_KEYS = (
    "additionalProperties",
    "contentMediaType",
    "contentSchema",
    "x-enum",
    "x-source",
)


class Toolset:
    def __init__(self, api: Api, read_only: bool) -> None:
        self._api, self._read_only = api, read_only
        folder = Path(inspect.getfile(import_module(str(api.package)))).parent
        self._catalog = Catalog(folder)
        self._loaded: dict[str, Tool] = {}
        self._own: list[str] = []
        if (folder / "custom.py").exists():
            self._load_own()

    def has(self, name: str) -> bool:
        return name in self._loaded or self._catalog.find(name) is not None

    def get(self, name: str) -> Tool:
        if name not in self._loaded:
            entry = self._catalog.find(name)
            if entry is None:
                raise self._unknown(name)
            self._loaded[name] = self._load(entry)
        tool = self._loaded[name]
        if not self._offers(tool.definition):
            raise ToolError(
                "read_only",
                f"{tool.name} changes data, and these tools are read-only. Nothing was"
                " sent. Tell the user what you would have done.",
            )
        return tool

    def definitions(self, *, all: bool) -> list[Definition]:
        own = [self._loaded[name].definition for name in self._own]
        return list(filter(self._offers, [*self._catalog.definitions(all=all), *own]))

    def split(self) -> tuple[list[Definition], dict[str, list[Definition]]]:
        """The visible tools, and the others by module, with no built-ins."""
        visible: list[Definition] = []
        deferred: dict[str, list[Definition]] = {}
        for definition in self._callable:
            entry = self._catalog.tools.get(definition["name"])
            if entry is None or entry["visible"]:
                visible.append(definition)
            else:
                deferred.setdefault(entry["module"], []).append(definition)
        return visible, deferred

    def search(self, query: str) -> dict[str, Any]:
        """The best hits in full while the budget lasts, and the others by name."""
        definitions = {definition["name"]: definition for definition in self._callable}
        hits: list[dict[str, Any]] = []
        for name in self._index.search(query, _MOST_HITS):
            found = definitions[name]
            hit = {key: found[key] for key in ("name", "effect", "description")}
            full = {**hit, "input_schema": _compact(found["input_schema"])}
            fits = estimate(to_json([*hits, full])) <= _SEARCH_TOKENS
            brief = {**hit, "description": hit["description"].partition(". ")[0]}
            hits.append(
                full if not hits or (fits and len(hits) < _FULL_HITS) else brief
            )
        read, write = (
            f"{self._api.name}_call_{kind}_tool" for kind in ("read", "write")
        )
        step = f"Call a read through {read}"
        step += "." if self._read_only else f", and any other through {write}."
        if any("input_schema" not in hit for hit in hits):
            step += " Search for a tool's name to get its schema."
        nothing = "No tool matches. Search again with a verb and the API's own noun."
        return {"tools": hits, "next_step": step if hits else nothing}

    @cached_property
    def _callable(self) -> list[Definition]:
        entries = self._catalog.tools
        built_in = {name for name in entries if entries[name]["origin"] == "builtin"}
        return [d for d in self.definitions(all=True) if d["name"] not in built_in]

    @cached_property
    def _index(self) -> Index:
        return Index(self._callable)

    def _offers(self, definition: Mapping[str, Any]) -> bool:
        return not self._read_only or definition["effect"] == "read"

    def _load(self, entry: Mapping[str, Any]) -> Tool:
        definition, code = self._catalog.definition(entry["name"]), None
        if "function" in entry:
            module = import_module(f"{self._api.package}.tools.{entry['module']}")
            code = getattr(module, entry["function"])
        checker = Checker(definition, entry, lambda: self._catalog.shared_schemas)
        return Tool(definition, entry, checker, code)

    def _load_own(self) -> None:
        module = import_module(f"{self._api.package}.custom")
        prefix = f"{self._api.name}_"
        for code in vars(module).values():
            if (
                isinstance(code, ToolFunction)
                and code.function.__module__ == module.__name__
            ):
                name = prefix + code.function.__name__.removeprefix(prefix)
                if self.has(name):
                    raise ValueError(
                        f"custom.py defines {name}, which exists. Rename the function,"
                        " or drop the generated tool in toolc.yaml."
                    )
                definition = code.definition(name)
                self._loaded[name] = Tool(definition, {}, Checker(definition, {}), code)
                self._own.append(name)

    def _unknown(self, name: str) -> ToolError:
        entries = self._catalog.tools
        names = [*(n for n in entries if self._offers(entries[n])), *self._own]
        prefix = f"{self._api.name}_"
        stems = {known.removeprefix(prefix): known for known in names}
        close = [stems[stem] for stem in nearest(name.removeprefix(prefix), stems)]
        close = close or self._index.search(name.removeprefix(prefix)[:200], 3)
        hint = (
            f" You may mean {close[0]}." if close else " Use one of the listed tools."
        )
        if f"{prefix}search_tools" in entries:
            hint += f" {prefix}search_tools finds a tool by what it does."
        message = f"No tool is named {clip(to_json(name), 100)}.{hint}"
        return ToolError("unknown_tool", message, did_you_mean=close)


def _compact(schema: Any) -> Any:
    """Without what only validation needs."""
    shown = {k: v for k, v in schema.items() if k not in _INTERNAL_KEYS}
    if "properties" in shown:
        shown["properties"] = {k: _compact(v) for k, v in shown["properties"].items()}
    if "items" in shown:
        shown["items"] = _compact(shown["items"])
    if "anyOf" in shown:
        shown["anyOf"] = [_compact(branch) for branch in shown["anyOf"]]
    return shown

"""The tools that a Toolbox offers: generated, built in, and the user's own."""

import inspect
from collections.abc import Iterable, Mapping
from functools import cached_property
from importlib import import_module
from pathlib import Path
from traceback import extract_tb
from typing import Any

from ..endpoint import Api
from ..errors import ToolError, clip, nearest, unsure_read
from ..scripts.definition import require_monty, script_tool, signature
from ..values import to_json
from .catalog import Catalog, Definition, only_reads
from .discovery import in_brief, in_full, said_once
from .functions import ToolFunction
from .search import Index
from .tool import Tool
from .unfolding import with_schemas

_HITS = 5


class Registry:
    def __init__(self, api: Api, read_only: bool, scripts: bool = False) -> None:
        self._api, self.read_only, self._prefix = api, read_only, f"{api.name}_"
        folder = Path(inspect.getfile(import_module(str(api.package)))).parent
        self._catalog = Catalog(folder)
        self.manifest = self._catalog.manifest
        self._loaded: dict[str, Tool] = {}
        self._own: list[str] = []
        if (folder / "custom.py").exists():
            self._load_own()
        self.script_tool = self._add_script_tool() if scripts else None

    def has(self, name: str) -> bool:
        return name in self._loaded or self._catalog.find(name) is not None

    def get(self, name: str) -> Tool:
        if name not in self._loaded:
            entry = self._catalog.find(name)
            if entry is None:
                raise self._unknown(name)
            self.require_own_build()
            self._loaded[name] = self._load(entry)
        tool = self._loaded[name]
        if not self._offers(tool.definition):
            if tool.effect == "read":
                raise unsure_read(tool.definition["unsure"])
            raise ToolError(
                "read_only",
                f"{tool.name} changes data, and these tools are read-only. Nothing was"
                " sent. Tell the user what you would have done.",
            )
        return tool

    def outdated(self) -> bool:
        return self._catalog.was_rebuilt()

    def require_own_build(self) -> None:
        """Code loads on first use, and one build's modules do not fit another's."""
        if self.outdated():
            raise ToolError(
                "restart_needed",
                "These tools were built again while this program was running, so nothing"
                " was sent. Ask the user to restart it.",
            )

    def injected(self, given: Iterable[str] | None) -> list[str]:
        """The keys of a call's context that `inject` reads, less those that are given."""
        keys = {key for it in self.manifest["tools"] for key in it.get("injected", ())}
        return sorted(keys - set(given or ()))

    def builtin(self, usual: str) -> str | None:
        """What a built-in is called in this package, if it has them."""
        entry = self._catalog.find(f"{self._api.name}_{usual}")
        return entry["name"] if entry else None

    def definitions(self, *, all: bool) -> list[Definition]:
        own = [self._loaded[name].definition for name in self._own]
        return list(filter(self._offers, [*self._catalog.definitions(all=all), *own]))

    def split(self) -> tuple[list[Definition], dict[str, list[Definition]]]:
        """The visible tools, and the others by module. Of the built-ins, only batches."""
        visible: list[Definition] = []
        deferred: dict[str, list[Definition]] = {}
        for name, definition in self._callable.items():
            entry = self._catalog.tools.get(name)
            if entry is None or entry["visible"]:
                visible.append(definition)
            else:
                deferred.setdefault(entry["module"], []).append(definition)
        if any(it["effect"] != "read" for it in self._callable.values()):
            batch = self.builtin("call_write_tool")
            visible += [it for it in self.definitions(all=False) if it["name"] == batch]
        return visible, deferred

    def search(self, query: str, *, listed: bool = True) -> dict[str, Any]:
        """The best hit in full, and a line for each other. A name gets only its tool.

        `listed` is whether the reader has the visible tools' definitions.
        """
        if "_callable" not in vars(self):
            self.require_own_build()
        found = [self._callable[n] for n in self._index.search(query, _HITS)]
        entries = self._catalog.tools
        if not found:
            modules = (entries.get(n, {}).get("module") for n in self._callable)
            return {
                "tools": [],
                "resources": clip(", ".join(sorted({*filter(None, modules)})), 2000),
                "next_step": "No tool matches. Search with a verb and one of these.",
            }
        best, *others = found
        names = {best["name"], best["name"].removeprefix(f"{self._api.name}_")}
        hit = with_schemas(
            self.described(best) if listed else in_full(best, ()),
            best,
            query,
            names,
            lambda: self._catalog.shared_schemas,
        )
        # Without the prefix, a short name may as well be a word of a request.
        is_named = any("_" in word and word in names for word in query.split())
        lines = [in_brief(it, entries.get(it["name"], {})) for it in others]
        hits = [said_once(hit), *([] if is_named else lines)]
        for shown, it in zip(hits, found, strict=False):
            if self.script_tool and it in self.functions:
                entry, brief = entries.get(it["name"], {}), it is not best
                shown["in_script"] = signature(it, entry, self._prefix, brief=brief)
        return {"tools": hits}

    def described(self, definition: Definition) -> dict[str, Any]:
        return in_full(definition, self.definitions(all=False))

    @cached_property
    def functions(self) -> list[Definition]:
        """The tools that a script may call."""
        every = self._callable.values()
        return [it for it in every if only_reads(it) and it["name"] != self.script_tool]

    @cached_property
    def _callable(self) -> dict[str, Definition]:
        """By name, with no built-ins."""
        entries = self._catalog.tools
        built_in = {name for name in entries if entries[name]["origin"] == "builtin"}
        every = self.definitions(all=True)
        return {d["name"]: d for d in every if d["name"] not in built_in}

    @cached_property
    def _index(self) -> Index:
        return Index(self._callable.values())

    def _offers(self, definition: Mapping[str, Any]) -> bool:
        return not self.read_only or only_reads(definition)

    def _load(self, entry: Mapping[str, Any]) -> Tool:
        definition, code = self._catalog.definition(entry["name"]), None
        if "function" in entry:
            module = import_module(f"{self._api.package}.tools.{entry['module']}")
            code = getattr(module, entry["function"])
        return Tool(definition, entry, code, lambda: self._catalog.shared_schemas)

    def _load_own(self) -> None:
        try:
            module = import_module(f"{self._api.package}.custom")
        except Exception as problem:
            frames = extract_tb(problem.__traceback__)
            lines = [f":{f.lineno}" for f in frames if f.filename.endswith("custom.py")]
            raise ValueError(
                f"custom.py{''.join(lines[-1:])} cannot be imported:"
                f" {type(problem).__name__}: {problem}. Mend it, or move it away."
            ) from problem
        prefix = f"{self._api.name}_"
        marked = (it for it in vars(module).values() if isinstance(it, ToolFunction))
        for code in (it for it in marked if it.function.__module__ == module.__name__):
            name = prefix + code.function.__name__.removeprefix(prefix)
            if self.has(name):
                raise ValueError(
                    f"custom.py defines {name}, which exists. Rename the function, or"
                    " drop the generated tool in toolc.yaml."
                )
            self._loaded[name] = Tool(code.definition(name), {}, code)
            self._own.append(name)

    def _add_script_tool(self) -> str:
        require_monty()
        usual = "run_script"
        while self.has(name := self._prefix + usual):
            usual = f"toolc_{usual}"
        self._loaded[name] = Tool(script_tool(name, self._prefix), {}, None)
        self._own.append(name)
        for entry in self._catalog.tools.values():
            if entry.get("gives_way"):
                entry["visible"] = False
        return name

    def _unknown(self, name: str) -> ToolError:
        entries = self._catalog.tools
        names = [*(n for n in entries if self._offers(entries[n])), *self._own]
        prefix = f"{self._api.name}_"
        stems = {known.removeprefix(prefix): known for known in names}
        stem = name.removeprefix(prefix)
        close = [stems[s] for s in nearest(stem, stems)] or self._index.search(stem, 3)
        hint = f"You may mean {close[0]}." if close else "Use one of the listed tools."
        if search := self.builtin("search_tools"):
            hint += f" {search} finds a tool by what it does."
        message = f"No tool is named {clip(to_json(name), 100)}. {hint}"
        return ToolError("unknown_tool", message, did_you_mean=close)

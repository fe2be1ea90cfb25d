"""A package as a model meets it: the tools it is sent, and what a call amounts to."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from toolc.diagnostics import Place, refuse
from toolc.emit.read import require_manifest
from toolc.runtime.arguments import Checker, read_object
from toolc.runtime.catalog import Catalog
from toolc.runtime.dialects import project
from toolc.runtime.errors import ToolError, clip
from toolc.runtime.providers import Call


@dataclass(frozen=True)
class Choice:
    tool: str
    names: frozenset[str]
    """All that a case may call the tool."""
    arguments: Mapping[str, Any]
    """Under their own names, and under the API's."""
    problem: str | None
    """Why the runtime would refuse the call."""


def open_package(folder: Path) -> Catalog:
    require_manifest(folder)
    return Catalog(folder)


class Surface:
    def __init__(self, folder: Path, *, all: bool) -> None:
        self._catalog = open_package(folder)
        self.folder = folder
        try:
            self._shown = self._catalog.definitions(all=all)
            emitted = json.loads((folder / "schemas" / "anthropic.json").read_bytes())
            self._strict = any(tool.get("strict") for tool in emitted)
        except (OSError, ValueError, KeyError) as error:
            message = f"Its schemas cannot be read: {error}"
            place = Place(str(folder))
            raise refuse("broken-package", place, message, "Build it again.") from None

    def definitions(self, target: str) -> list[dict[str, Any]]:
        return project(self._shown, target, strict=self._strict)

    @cached_property
    def known(self) -> frozenset[str]:
        """Every tool and operation that a case may name."""
        entries = self._catalog.tools.values()
        return frozenset(n for e in entries for n in (*_names(e), *e["steps"]))

    @cached_property
    def arguments(self) -> frozenset[str]:
        entries = self._catalog.tools.values()
        return frozenset(name for entry in entries for name in _spellings(entry))

    def shows_any(self, names: Sequence[str]) -> bool:
        entries = (self._catalog.tools[tool["name"]] for tool in self._shown)
        return any(_names(entry).intersection(names) for entry in entries)

    def interpret(self, call: Call) -> Choice:
        """A call through a built-in counts as a call of the tool that it names."""
        entry = self._catalog.find(call.name)
        if entry is None:
            return Choice(clip(repr(call.name), 80), frozenset(), {}, "No such tool.")
        arguments, problem = self._check(entry["name"], call.arguments)
        if entry["origin"] == "builtin" and isinstance(arguments.get("tool"), str):
            inner = Call(call.id, arguments["tool"], arguments.get("arguments"))
            return self.interpret(inner)
        given = {
            spelling: arguments[name]
            for spelling, name in _spellings(entry).items()
            if arguments.get(name) is not None
        }
        return Choice(entry["name"], _names(entry), arguments | given, problem)

    def _check(self, tool: str, given: Any) -> tuple[dict[str, Any], str | None]:
        catalog, arguments = self._catalog, {}
        checker = Checker(catalog.definition(tool), {}, lambda: catalog.shared_schemas)
        try:
            arguments = read_object(given)
            return checker.check(arguments), None
        except ToolError as error:
            return arguments, error.message.partition(" Nothing was sent.")[0]


def _names(entry: Mapping[str, Any]) -> frozenset[str]:
    operation = [entry["operation"]] if entry["origin"] == "operation" else []
    return frozenset([entry["name"], *entry.get("aliases", ()), *operation])


def _spellings(entry: Mapping[str, Any]) -> dict[str, str]:
    slots = entry["arguments"]
    wire = {slot["name"]: name for name, slot in slots.items() if slot.get("name")}
    return wire | {name: name for name in slots}

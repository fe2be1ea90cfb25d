"""A package as a model meets it: the tools it is sent, and what a call amounts to."""

import json
import subprocess
import sys
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from toolc.diagnostics import Place, refuse
from toolc.emit.read import require_manifest
from toolc.evals.cover import Entry
from toolc.evals.manifest_api import manifest_api
from toolc.frozen import replace
from toolc.runtime.errors import ToolError, clip
from toolc.runtime.providers.dialects import project
from toolc.runtime.providers.messages import Call
from toolc.runtime.secrets import mask
from toolc.runtime.tools.arguments import Checker, read_object
from toolc.runtime.tools.catalog import Catalog, Definition
from toolc.runtime.tools.functions import MOST_IN_A_BATCH


@dataclass(frozen=True)
class Choice:
    tool: str
    names: frozenset[str]
    """All that a case may call the tool."""
    arguments: Mapping[str, Any]
    """Under their own names, and under the API's."""
    problem: str | None
    """Why the runtime would refuse the call."""
    batch: tuple["Choice", ...] = ()
    """Of a batch, every object. The fields above are its first one's."""


def open_package(folder: Path) -> Catalog:
    require_manifest(folder)
    return Catalog(folder)


class Surface:
    def __init__(self, folder: Path, *, all: bool) -> None:
        self._catalog = catalog = open_package(folder)
        self.folder = folder
        try:
            # All of them now, so that a lost file does not end a run that was paid for.
            generated = catalog.definitions(all=True)
            emitted = json.loads((folder / "schemas" / "anthropic.json").read_bytes())
            self._strict = any(tool.get("strict") for tool in emitted)
        except (OSError, ValueError, KeyError) as error:
            message = f"Its schemas cannot be read: {error}"
            place = Place(str(folder))
            raise refuse("broken-package", place, message, "Build it again.") from None
        own = _own_tools(catalog)
        self._shown = [*catalog.definitions(all=all), *own]
        self._definitions = {tool["name"]: tool for tool in (*generated, *own)}
        self._names = _names(catalog) | {t["name"]: frozenset([t["name"]]) for t in own}
        self.known = frozenset[str]().union(*self._names.values())
        """Every tool and operation that a case may name."""

    def definitions(self, target: str) -> list[dict[str, Any]]:
        return project(self._shown, target, strict=self._strict)

    def arguments(self, names: Collection[str]) -> set[str]:
        """What a case may call the arguments of the tools that have these names."""
        tools = (t for t, own in self._names.items() if not own.isdisjoint(names))
        return {spelling for tool in tools for spelling in self.spellings(tool)}

    def read_tool(self, name: str) -> str | None:
        """The read that has this name, or is the plain tool of this operation."""
        named = [tool for tool, names in self._names.items() if name in names]
        plain = (
            t
            for t in named
            if self._catalog.tools.get(t, {}).get("origin") == "operation"
        )
        tool = next(plain, named[0] if named else None)
        return tool if tool and self._definitions[tool]["effect"] == "read" else None

    def spellings(self, tool: str) -> dict[str, str]:
        """Each of a tool's arguments, under its own name and under the API's."""
        own = self._definitions[tool]["input_schema"]["properties"]
        return self._checker(tool).spellings | {name: name for name in own}

    def shows_any(self, names: Collection[str]) -> bool:
        return any(self._names[t["name"]].intersection(names) for t in self._shown)

    def interpret(self, call: Call) -> Choice:
        """A call through a built-in also counts as a call of the tool that it names."""
        entry = self._catalog.find(call.name) or {}
        tool = entry.get("name", call.name)
        if tool not in self._definitions:
            return Choice(clip(repr(call.name), 80), frozenset(), {}, "No such tool.")
        arguments, problem = self._check(tool, call.arguments)
        if entry.get("origin") == "builtin" and isinstance(arguments.get("tool"), str):
            inner = self._inner(arguments["tool"], arguments.get("arguments"))
            effect = self._definitions.get(inner.tool, entry)["effect"]
            if entry["effect"] == "read" and effect != "read":
                problem = f"{inner.tool} changes data, so {tool} will not run it."
            names = inner.names | self._names[tool]
            return replace(inner, names=names, problem=problem or inner.problem)
        given = {
            spelling: arguments[name]
            for spelling, name in self.spellings(tool).items()
            if arguments.get(name) is not None
        }
        return Choice(tool, self._names[tool], arguments | given, problem)

    def _inner(self, tool: str, given: Any) -> Choice:
        if not (isinstance(given, list) and given):
            return self.interpret(Call(None, tool, given))
        each = tuple(self.interpret(Call(None, tool, item)) for item in given)
        faults = [
            f"Object {n}: {c.problem}" for n, c in enumerate(each, 1) if c.problem
        ]
        if len(each) > MOST_IN_A_BATCH:
            faults.append(f"A batch holds at most {MOST_IN_A_BATCH} objects.")
        if len({bool(choice.arguments.get("dry_run")) for choice in each}) > 1:
            faults.append("The objects differ in `dry_run`.")
        if self._definitions.get(each[0].tool, {}).get("effect") == "read":
            faults.append("Only a write takes a list.")
        return replace(each[0], problem=next(iter(faults), None), batch=each)

    def _checker(self, tool: str) -> Checker:
        catalog = self._catalog
        entry = catalog.tools.get(tool, {})
        return Checker(self._definitions[tool], entry, lambda: catalog.shared_schemas)

    def _check(self, tool: str, given: Any) -> tuple[dict[str, Any], str | None]:
        arguments = {}
        try:
            arguments = read_object(given)
            return self._checker(tool).check(arguments), None
        except ToolError as error:
            return arguments, error.message.partition(" Nothing was sent.")[0]


def _names(catalog: Catalog) -> dict[str, frozenset[str]]:
    """For each tool: its names, and the operations that stand for it."""
    entries, operations = catalog.tools.values(), manifest_api(catalog).operations
    plain = {e["operation"]: e for e in entries if e["origin"] == "operation"}

    def stands_for(step: str, entry: Entry) -> bool:
        # A forbidden write must not pass by being one step of a workflow.
        if operations[step].effect != "read":
            return True
        return plain[step] is entry if step in plain else entry["effect"] == "read"

    return {
        e["name"]: frozenset([e["name"], *e.get("aliases", ())])
        | {step for step in e["steps"] if stands_for(step, e)}
        for e in entries
    }


def _own_tools(catalog: Catalog) -> list[Definition]:
    """Those of custom.py, which only importing the package can tell.

    Another process does it, since two packages that are compared may have one name.
    """
    custom = catalog.folder / "custom.py"
    if not custom.exists():
        return []
    command = ["toolc", "schemas", str(catalog.folder.resolve()), "--target", "mcp"]
    ran = subprocess.run(
        [sys.executable, "-P", "-m", *command], capture_output=True, check=False
    )
    try:
        listed = json.loads(ran.stdout)
    except ValueError:
        said = ran.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        cause = said.strip() if ran.returncode else "it prints while it is imported."
        raise refuse(
            "broken-custom-tools",
            Place(str(custom)),
            f"Its tools cannot be listed: {clip(mask(cause))}",
            f"Mend it until `toolc schemas {catalog.folder} --target mcp` prints JSON.",
        ) from None
    return [_from_mcp(tool) for tool in listed if tool["name"] not in catalog.tools]


def _from_mcp(tool: Mapping[str, Any]) -> Definition:
    """MCP's dialect keeps every constraint, so the others can be projected from it."""
    hints = tool["annotations"]
    # `destructiveHint` is also true of a write that may overwrite.
    asks_why = "reason" in tool["inputSchema"].get("required", ())
    write = "destructive" if asks_why else "write"
    return {
        "name": tool["name"],
        "description": tool["description"],
        "effect": "read" if hints["readOnlyHint"] else write,
        "input_schema": tool["inputSchema"],
    }

"""One tool, ready to be called: its definition, its checker and its function."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from .arguments import Checker
from .catalog import Definition
from .context import Context
from .endpoint import Effect
from .errors import ToolError, clip
from .functions import ToolFunction
from .response import Response
from .shapes import ANY, Reply
from .values import to_json


@dataclass(frozen=True)
class Tool:
    definition: Definition
    entry: Mapping[str, Any]
    """What the manifest says of it. Empty for a user's own."""
    checker: Checker
    code: ToolFunction | None
    """None for a built-in."""

    @property
    def name(self) -> str:
        return str(self.definition["name"])

    @property
    def effect(self) -> Effect:
        effect: Effect = self.definition["effect"]
        return effect

    @property
    def arguments(self) -> Mapping[str, Any]:
        schemas: Mapping[str, Any] = self.definition["input_schema"].get(
            "properties", {}
        )
        return schemas

    @property
    def rehearses(self) -> bool:
        return bool(self.entry) or (self.code is not None and self.code.rehearse)

    async def run(self, context: Context, arguments: Mapping[str, Any]) -> Reply:
        assert self.code is not None
        value = await self.code.function(context, **arguments)
        if isinstance(value, Reply):
            return value
        if isinstance(value, Response):
            return Reply(ANY.one(value))
        return Reply(None, value if isinstance(value, dict) else {"result": value})

    def sources(self, arguments: Mapping[str, Any]) -> dict[str, str]:
        """The tool that gives each of these arguments, where one is known."""
        found = ((name, self.arguments[name].get("x-source")) for name in arguments)
        return {name: source for name, source in found if source}

    def cleared(self, paths: Sequence[str], given: Mapping[str, Any]) -> list[str]:
        """`clear_fields` by wire name, whether it used those or the arguments' names."""
        if not paths:
            return []
        slots = self.entry["arguments"].items()
        wire = {name: slot["name"] for name, slot in slots if slot["in"] == "body"}
        taken = {wire[name] for name in given if name in wire}
        found = []
        for path in paths:
            head, dot, rest = path.partition(".")
            name = head if head in wire.values() else wire.get(head) or head
            known = name in wire.values() or None in wire.values()
            if not (name and known) or (name in taken and not dot):
                free = ", ".join(n for n in wire.values() if n and n not in taken)
                raise ToolError(
                    "invalid_arguments",
                    f"`clear_fields` cannot hold {clip(to_json(path), 60)}: it takes"
                    f" fields of the body that are given no value ({clip(free)}).",
                )
            found.append(name + dot + rest)
        return found

    def subject(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments that decide what a call does, and not how it is reported."""
        deciding = self.parameters | {"clear_fields"}
        return {
            k: arguments[k] for k in self.arguments if k in deciding & arguments.keys()
        }

    @cached_property
    def parameters(self) -> frozenset[str]:
        """The arguments that its function takes. The rest are the runtime's."""
        if self.code is None:
            return frozenset()
        declared = list(inspect.signature(self.code.function).parameters.values())[1:]
        if any(parameter.kind is parameter.VAR_KEYWORD for parameter in declared):
            return frozenset(self.arguments) - {"dry_run", "reason"}
        return frozenset(parameter.name for parameter in declared)

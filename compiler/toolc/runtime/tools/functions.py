"""The decorator that makes a function a tool, and the definition of a user's own."""

import inspect
import re
from collections.abc import Awaitable, Callable, Container, Iterable, Mapping
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from ..endpoint import Effect, WriteKind
from ..values import JSON_TYPES

Function = Callable[..., Awaitable[Any]]
Schema = dict[str, Any]

MOST_IN_A_BATCH = 200
DRY_RUN = {"type": "boolean", "description": "True only previews the change."}
REASON = {"type": "string", "description": "Why, for the approver and the log."}
SEND_AGAIN = {"type": "boolean", "description": "Only if a result says to."}
_ADDED: Mapping[Effect, Schema] = {
    "read": {},
    "write": {"dry_run": DRY_RUN},
    "destructive": {"dry_run": DRY_RUN, "reason": REASON},
}

SKIPS_CHECKS = "It skips the checks of"
"""Opens the reason to ask of a tool whose write a workflow guards."""


@dataclass(frozen=True)
class ToolFunction:
    function: Function
    effect: Effect
    approval: bool | str | None
    schema: Mapping[str, Any] | None
    rehearse: bool
    write: WriteKind

    def parameters(self, arguments: Iterable[str]) -> set[str]:
        declared = list(inspect.signature(self.function).parameters.values())[1:]
        if any(parameter.kind is parameter.VAR_KEYWORD for parameter in declared):
            own = self.schema.get("properties", {}) if self.schema else ()
            return set(arguments) - {*_ADDED["destructive"], again_argument(own)}
        return {parameter.name for parameter in declared}

    def definition(self, name: str) -> dict[str, Any]:
        """From the signature, and a docstring that may end with an `Args:` section."""
        text = inspect.getdoc(self.function) or ""
        description, _, about = text.partition("Args:")
        if not description.strip() or not inspect.iscoroutinefunction(self.function):
            raise ValueError(f"{name} must be an `async def` with a docstring.")
        schema = dict(self.schema or _signature_schema(self.function, about))
        added = _ADDED[self.effect]
        properties = {**schema.get("properties", {}), **added}
        if self.effect != "read" and self.write == "adds":
            properties[again_argument(properties)] = SEND_AGAIN
        schema |= {
            "type": "object",
            "properties": properties,
            "required": list(dict.fromkeys([*schema.get("required", ()), *added])),
            "additionalProperties": False,
        }
        return {
            "name": name,
            "description": " ".join(description.split()),
            "effect": self.effect,
            "input_schema": schema,
        }


def tool(
    *,
    effect: Effect,
    write: WriteKind = "adds",
    approval: bool | str | None = None,
    schema: Mapping[str, Any] | None = None,
    rehearse: bool = False,
) -> Callable[[Function], ToolFunction]:
    """Marks `async def name(ctx, *, ...)` as a tool.

    A tool of your own does not run on a dry run or before approval, unless `rehearse`
    promises that it has no effect but through `ctx`. Generated tools all rehearse.
    `write="sets"` promises that it is harmless twice. `approval` may be the reason to ask.
    """
    if effect not in get_args(Effect):
        raise ValueError(f"`effect` is read, write or destructive, not {effect!r}.")
    if write not in get_args(WriteKind):
        raise ValueError(f"`write` is sets or adds, not {write!r}.")
    return lambda run: ToolFunction(run, effect, approval, schema, rehearse, write)


def again_argument(taken: Container[str]) -> str:
    return own_argument("send_again", taken)


def own_argument(name: str, taken: Container[str]) -> str:
    """An API's own argument keeps its name, and ours makes way."""
    while name in taken:
        name = f"toolc_{name}"
    return name


def folded(exact: Schema, description: str) -> Schema:
    """An argument that is given as JSON text, and then held to `exact`."""
    return {
        "type": "string",
        "description": description,
        "contentMediaType": "application/json",
        "contentSchema": exact,
    }


def _signature_schema(function: Function, about: str) -> Schema:
    notes = re.findall(r"(?m)^( +)(\w+)[^:\n]*:(.*(?:\n\1 +.*)*)", about)
    described = {name: " ".join(text.split()) for _, name, text in notes}
    hints = get_type_hints(function, include_extras=True)
    properties, required = {}, []
    for name, parameter in list(inspect.signature(function).parameters.items())[1:]:
        properties[name] = _schema(hints.get(name), f"{function.__name__}({name})")
        if name in described:
            properties[name]["description"] = described[name]
        if parameter.default is parameter.empty:
            required.append(name)
        elif parameter.default is not None:
            properties[name]["default"] = parameter.default
    return {"properties": properties, "required": required}


def _schema(hint: Any, place: str) -> Schema:
    kind, parts = get_origin(hint) or hint, get_args(hint)
    if kind is Annotated:
        extras = [part for part in parts if isinstance(part, dict)]
        return _schema(parts[0], place) | {k: v for e in extras for k, v in e.items()}
    if kind in (Union, UnionType):
        branches = [_schema(part, place) for part in parts if part is not NoneType]
        return {"anyOf": branches} if branches[1:] else branches[0]
    if kind is Literal:
        return _schema(type(parts[0]), place) | {"enum": list(parts)}
    if kind is list and parts:
        items = _schema(parts[0], place)
        if NoneType in get_args(parts[0]):
            items = {"anyOf": [*items.get("anyOf", [items]), {"type": "null"}]}
        return {"type": "array", "items": items}
    if kind is dict:
        return folded({"type": "object"}, "A JSON object, as text.")
    if kind in (str, int, float, bool):
        return {"type": JSON_TYPES[kind]}
    raise ValueError(
        f"{place} needs a type made of str, int, float, bool, Literal, list[...] and"
        " dict. For any other, give @tool a `schema`."
    )

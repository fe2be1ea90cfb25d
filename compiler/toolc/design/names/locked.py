"""The names that an earlier build gave, which a rebuild keeps."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from toolc.facts.model import Api, Operation
from toolc.words import snake

_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")

ArgumentKey = tuple[str, str | None, str]
"""Location, wire name, and the step's operation unless that is the anchor."""


@dataclass(frozen=True, slots=True)
class Names:
    tool: str
    """The one that toolc gave. A name from the config is read from there each time."""
    aliases: tuple[str, ...] = ()
    arguments: Mapping[ArgumentKey, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Earlier:
    operations: Mapping[str, Names] = field(default_factory=dict)
    """By the key that each operation has today."""
    workflows: Mapping[str, Names] = field(default_factory=dict)
    """By the declared name, or else by the anchor's key."""
    visible: frozenset[str] = frozenset()


def earlier_names(tools: Iterable[Mapping[str, Any]], api: Api) -> Earlier:
    """From a manifest's tools. An operation is followed through a change of its path."""
    entries = [tool for tool in tools if tool["origin"] != "builtin"]
    known = {tool["operation"] for tool in entries}
    new = [op for key, op in api.operations.items() if key not in known]
    moved = {_blanked(op.key): op.key for op in new}
    by_id = {op.operation_id: op.key for op in new if op.operation_id}
    operations: dict[str, Names] = {}
    workflows: dict[str, Names] = {}
    for tool in entries:
        key = tool["operation"]
        if key not in api.operations:
            key = moved.get(_blanked(key)) or by_id.get(tool.get("operation_id", ""))
        if key is None:
            continue
        arguments = dict(_arguments(tool, api.operations[key]))
        given = tool.get("renamed_from", tool["name"])
        aliases = {tool["name"], *tool.get("aliases", ())} - {given}
        names = Names(given, tuple(sorted(aliases)), arguments)
        if tool["origin"] == "operation":
            operations.setdefault(key, names)
        else:
            workflows.setdefault(tool.get("declared_as", key), names)
    visible = frozenset(tool["name"] for tool in entries if tool["visible"])
    return Earlier(operations, workflows, visible)


def _arguments(
    tool: Mapping[str, Any], op: Operation
) -> Iterator[tuple[ArgumentKey, str]]:
    """A path parameter's name is never sent, so one that was renamed is known by its place."""
    before, after = (_PLACEHOLDER.findall(it) for it in (tool["operation"], op.key))
    gone, new = (
        [n for n in before if n not in after],
        [n for n in after if n not in before],
    )
    renamed = dict(zip(gone, new, strict=True)) if len(gone) == len(new) else {}
    had = {(about["in"], about.get("name")) for about in tool["arguments"].values()}
    arrivals = {snake(s.name): s for s in op.inputs if s.name and s not in had}
    for name, about in tool["arguments"].items():
        location, wire_name = about["in"], about.get("name")
        step = about.get("step", "")
        if location == "path" and not step:
            wire_name = renamed.get(wire_name, wire_name)
        is_own = wire_name and not step and location not in ("tool", "lookup")
        if is_own and (location, wire_name) not in op.inputs:
            # It may only have moved, or be spelled another way.
            location, wire_name = arrivals.pop(snake(wire_name), (location, wire_name))
        yield (location, wire_name, step), name


def _blanked(key: str) -> str:
    return _PLACEHOLDER.sub("{}", key)

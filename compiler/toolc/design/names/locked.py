"""The names that an earlier build gave, which a rebuild keeps."""

from collections.abc import Container, Iterator, Mapping, Sequence

from msgspec import Struct

from toolc.design.arguments.folding import Json
from toolc.design.names.moves import Identity, follow, identity
from toolc.facts.model import Api, Operation
from toolc.facts.paths import PLACEHOLDER
from toolc.words import snake

_REMEMBERED = (
    "name",
    "aliases",
    "renamed_from",
    "origin",
    "declared_as",
    "mined_as",
    "effect",
    "module",
)

ArgumentKey = tuple[str, str | None, str]
"""Location, wire name, and the step's operation unless that is the anchor."""


class Names(Struct, frozen=True):
    tool: str
    """The one that toolc gave. A name from the config is read from there each time."""
    aliases: tuple[str, ...] = ()
    arguments: Mapping[ArgumentKey, str] = {}
    module: str = ""


class Locked(Struct, frozen=True):
    operations: Mapping[str, Names] = {}
    """By the key that each operation has today."""
    workflows: Mapping[str, Names] = {}
    """By `Workflow.identity`."""
    visible: frozenset[str] = frozenset()
    moves: Mapping[str, str] = {}
    """The present key of each earlier operation that is still there."""
    records: Mapping[str, Json] = {}
    """The manifest's entry for each earlier operation, by its earlier key."""
    tools: Sequence[Json] = ()
    """The manifest's entry for each earlier tool, the retired ones last."""

    @property
    def names(self) -> set[str]:
        """Every name that has meant something, and so may mean nothing else."""
        return {name for tool in self.tools for name in _every_name(tool)}

    @property
    def shown(self) -> dict[str, set[str]]:
        """The arguments of each visible tool that were not tucked away."""
        return {
            tool["name"]: {
                n for n, it in tool.get("arguments", {}).items() if "tucked" not in it
            }
            for tool in self.tools
            if tool["name"] in self.visible
        }

    def retired(self, names: Container[str]) -> Json:
        """What the next manifest must remember, given the names that still call a tool."""
        tools = [
            {key: tool[key] for key in _REMEMBERED if key in tool}
            | {"operation": self.moves.get(tool["operation"], tool["operation"])}
            for tool in self.tools
            if any(name not in names for name in _every_name(tool))
        ]
        gone = {k: about for k, about in self.records.items() if k not in self.moves}
        tools.sort(key=lambda tool: tool["name"])
        return {"tools": tools, "operations": dict(sorted(gone.items()))}


def read_locked(manifest: Json, api: Api) -> Locked:
    """From the earlier manifest, or from none. An operation is followed if it moves."""
    if not manifest:
        return Locked()
    retired = manifest.get("retired", {"tools": [], "operations": {}})
    entries = [tool for tool in manifest["tools"] if tool["origin"] != "builtin"]
    visible = frozenset(tool["name"] for tool in entries if tool["visible"])
    entries += retired["tools"]
    records = retired["operations"] | manifest["operations"]
    before = Identity.in_manifest(manifest | {"tools": entries, "operations": records})
    # One that is only left out of this build has not moved.
    left_out = {entry.operation for entry in api.excluded}
    before = [it for it in before if it.key not in left_out]
    moves = follow(before, map(identity, api.operations.values()))
    operations: dict[str, Names] = {}
    workflows: dict[str, Names] = {}
    for tool in entries:
        key = moves.get(tool["operation"])
        if key is None:
            continue
        arguments = dict(_arguments(tool, api.operations[key]))
        given = tool.get("renamed_from", tool["name"])
        aliases = tuple(sorted({*_every_name(tool)} - {given}))
        names = Names(given, aliases, arguments, tool["module"])
        if tool["origin"] == "operation":
            operations.setdefault(key, names)
        else:
            known_as = tool.get("declared_as") or tool.get("mined_as") or key
            workflows.setdefault(known_as, names)
    return Locked(operations, workflows, visible, moves, records, entries)


def _every_name(tool: Json) -> tuple[str, ...]:
    return tool["name"], *tool.get("aliases", ())


def _arguments(tool: Json, op: Operation) -> Iterator[tuple[ArgumentKey, str]]:
    """A path parameter's name is never sent, so one that was renamed is known by its place."""
    before, after = (PLACEHOLDER.findall(it) for it in (tool["operation"], op.key))
    gone, new = (
        [n for n in before if n not in after],
        [n for n in after if n not in before],
    )
    renamed = dict(zip(gone, new, strict=True)) if len(gone) == len(new) else {}
    arguments = tool.get("arguments", {})
    had = {(about["in"], about.get("name")) for about in arguments.values()}
    arrivals = {snake(s.name): s for s in op.inputs if s.name and s not in had}
    for name, about in arguments.items():
        location, wire_name = about["in"], about.get("name")
        step = about.get("step", "")
        if location == "path" and not step:
            wire_name = renamed.get(wire_name, wire_name)
        is_own = wire_name and not step and location not in ("tool", "lookup")
        if is_own and (location, wire_name) not in op.inputs:
            # It may only have moved, or be spelled another way.
            location, wire_name = arrivals.pop(snake(wire_name), (location, wire_name))
        yield (location, wire_name, step), name

"""The Toolset: every decision about the tools, made and ready to be written down."""

from collections.abc import Mapping
from typing import Any, Literal

from msgspec import Struct

from toolc.config.load import ToolEntry
from toolc.config.model import ToolConfig
from toolc.design.arguments.folding import Json
from toolc.design.shapes.entities import ShapeDesign
from toolc.diagnostics import Diagnostic
from toolc.facts.model import Api, Fact, Operation
from toolc.frozen import cached_property
from toolc.observed.model import Observed
from toolc.openapi.model import Excluded, Parameter, Slot
from toolc.runtime import endpoint as runtime
from toolc.runtime.endpoint import Effect
from toolc.workflows.control import certain_steps
from toolc.workflows.mined.findings import Mined
from toolc.workflows.model import (
    Constant,
    Input,
    Listing,
    Lookup,
    Step,
    Value,
    Workflow,
)

ToolOrigin = Literal["operation", "traces", "declared", "spec"]
_UNPLACED = Fact.guessed(False, "The surface is not chosen yet.")


class Argument(Struct, frozen=True):
    name: str
    location: str
    """A place in a request, or `lookup`, or `tool` for an input that fills no slot."""
    wire_name: str | None
    operation: Operation
    parameter: Parameter
    required: bool
    default: Any = None
    """Sent when the caller gives nothing."""
    lookup: Lookup | None = None
    scope: Mapping[Slot, Value] = {}
    """What the lookup's listing is called with."""
    joined: bool = False
    """Whether the lookup's names come as one comma-separated string."""
    said: str = ""
    """The description that config or a workflow gives it, which is never shortened."""

    @property
    def slot(self) -> Slot:
        return Slot(self.parameter.location, self.wire_name)


class Draft(Struct, frozen=True, dict=True):
    """A tool before its definition is written. A plain tool is a one-step workflow."""

    name: str
    origin: ToolOrigin
    anchor: Operation
    workflow: Workflow
    effect: Effect
    config: ToolConfig
    aliases: tuple[str, ...] = ()
    arguments: tuple[Argument, ...] = ()
    """Once there are any, every Input in the workflow is the name of one."""
    entries: tuple[ToolEntry, ...] = ()
    """Those that `config` was joined from."""
    renamed_from: str | None = None
    """The name that toolc gave it, if config gives another."""
    writes: tuple[runtime.Endpoint, ...] = ()
    """Of its steps that write. Known with its arguments."""
    withheld: tuple[str, ...] = ()
    """The API's names for what config hides or fixes, which no open object may hold."""
    skips: tuple[str, tuple[str, ...]] | None = None
    """A tool that checks a write which this one does not, and those checks' messages."""

    @cached_property
    def anchor_step(self) -> Step:
        return next(s for s in self.workflow.steps if s.operation == self.anchor.key)

    @property
    def operations(self) -> list[str]:
        """The keys of all that it may call, its lookups included."""
        steps = self.workflow.steps
        keys = [step.operation for step in steps]
        keys += (step.wait.operation for step in steps if step.wait)
        keys += (a.lookup.listing.operation for a in self.arguments if a.lookup)
        return list(dict.fromkeys(keys))

    @property
    def wraps(self) -> bool:
        """Whether it is a workflow that does its anchor's job, and more."""
        step = self.anchor_step
        if len(certain_steps(self.workflow)) < len(self.workflow.steps):
            return False
        given = all(isinstance(v, Input | Constant) for v in step.bindings.values())
        return self.origin != "operation" and given and not (step.pick or step.where)

    @property
    def pages(self) -> bool:
        """Whether the anchor's rows, if it has any, are the result that is paged."""
        step = self.anchor_step
        narrows = step.where or step.pick or step.search or step.for_each
        return self.effect == "read" and not narrows


class Tool(Struct, frozen=True):
    draft: Draft
    definition: Json
    """What the model is told, with the full schema that every call is held to."""
    visibility: Fact[bool] = _UNPLACED
    gives_way: bool = False
    """Whether the tool for scripts takes its place, on a surface that is full."""

    @property
    def name(self) -> str:
        return self.draft.name

    @property
    def visible(self) -> bool:
        return self.visibility.value


class Builtin(Struct, frozen=True):
    usual_name: str
    definition: Json
    visible: bool
    entries: tuple[ToolEntry, ...]


class Toolset(Struct, frozen=True, dict=True):
    name: str
    api: Api
    connection: runtime.Api
    tools: tuple[Tool, ...]
    """By name."""
    builtins: tuple[Builtin, ...]
    stems: Mapping[str, str]
    """Each operation's name less the prefix, even if it has no tool of its own."""
    endpoints: Mapping[str, runtime.Endpoint]
    lookups: Mapping[Listing, runtime.Lookup]
    shapes: Mapping[str, ShapeDesign | None]
    """By operation."""
    definitions: Mapping[str, Json]
    """The schemas that folded arguments refer to."""
    excluded: tuple[Excluded, ...]
    mined: Mined
    warnings: tuple[Diagnostic, ...]
    observed: Observed = Observed()

    @cached_property
    def plain_tools(self) -> Mapping[str, str]:
        """The name of each operation's own tool."""
        plain = (tool for tool in self.tools if tool.draft.origin == "operation")
        return {tool.draft.anchor.key: tool.name for tool in plain}

    @property
    def surface(self) -> list[Json]:
        """The definitions that a model is given at the start."""
        listed = [t.definition for t in self.tools if t.visible]
        return listed + [it.definition for it in self.builtins if it.visible]

"""Workflows and lookups: what declarations, traces and inference all come down to.

A field path is dotted (`head.sha`). A number indexes a list, a name maps over one, and
the empty path is the value itself.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from toolc.diagnostics import Place
from toolc.openapi.model import Slot
from toolc.openapi.schema import Schema

if TYPE_CHECKING:
    from toolc.workflows.control import Block

Origin = Literal["declared", "traces", "spec"]
Comparator = Literal[
    "==", "!=", "<", "<=", ">", ">=", "in", "not in", "matches", "same as"
]


@dataclass(frozen=True, slots=True)
class Constant:
    """From a declaration or the spec's enums. Never any other value seen in a trace."""

    value: Any


@dataclass(frozen=True, slots=True)
class Input:
    """An argument of the tool, or a field of one."""

    name: str
    path: str = ""


@dataclass(frozen=True, slots=True)
class Field:
    """Part of an earlier step's result: its body, or the rows it kept, or its pick."""

    step: str
    path: str = ""


@dataclass(frozen=True, slots=True)
class Header:
    step: str
    name: str


@dataclass(frozen=True, slots=True)
class Status:
    step: str


@dataclass(frozen=True, slots=True)
class Row:
    """Part of the row at hand in `for_each` or `where`, or of the reply in a Wait."""

    path: str = ""


@dataclass(frozen=True, slots=True)
class Template:
    parts: tuple[str | Value, ...]


@dataclass(frozen=True, slots=True)
class Record:
    fields: Mapping[str, Value]


@dataclass(frozen=True, slots=True)
class Items:
    items: tuple[Value, ...]


@dataclass(frozen=True, slots=True)
class Count:
    of: Value


@dataclass(frozen=True, slots=True)
class Shifted:
    """A moment moved in time."""

    moment: Value
    seconds: int


@dataclass(frozen=True, slots=True)
class Segment:
    """One segment of a URL's path. The last is -1."""

    url: Value
    index: int


@dataclass(frozen=True, slots=True)
class Query:
    """The list of what a JSONPath finds. In its text, `{$0}` is the first of `values`."""

    of: Value
    text: str
    values: tuple[Value, ...] = ()
    as_row: bool = False
    """Whether a filter tests an object itself, and not its members."""


Value = (
    Constant
    | Input
    | Field
    | Header
    | Status
    | Row
    | Template
    | Record
    | Items
    | Count
    | Shifted
    | Segment
    | Query
)


@dataclass(frozen=True, slots=True)
class Comparison:
    left: Value
    operator: Comparator
    right: Value


@dataclass(frozen=True, slots=True)
class Junction:
    """`not` takes one part."""

    operator: Literal["and", "or", "not"]
    parts: tuple[Condition, ...]


Condition = Comparison | Junction


@dataclass(frozen=True, slots=True)
class Check:
    condition: Condition
    message: str
    """What the model or the approver reads. Plain text."""


@dataclass(frozen=True, slots=True)
class ForEach:
    rows: Field | Input
    """A list. `Field(step)` is the rows of a list step, onto which results are joined."""
    where: Condition | None = None


@dataclass(frozen=True, slots=True)
class Pick:
    """Makes one row the step's result."""

    rule: Literal["only", "first", "latest", "earliest"] = "first"
    by: str = ""
    """The field that `latest` and `earliest` compare."""
    key: str = ""
    unless: Input | None = None
    """An optional argument, which picks the row whose `key` it equals."""


@dataclass(frozen=True, slots=True)
class Search:
    terms: tuple[Value, ...]
    context_lines: int = 2
    tail: int | None = None
    """How many last lines are shown when there is nothing to search for."""


@dataclass(frozen=True, slots=True)
class Wait:
    """Polls a read after a write until the work has ended."""

    operation: str
    bindings: Mapping[Slot, Value]
    until: Condition
    failed: Condition | None = None


@dataclass(frozen=True, slots=True)
class Support:
    """A step ran with its anchor in `together` of the anchor's `episodes`."""

    together: int
    episodes: int


@dataclass(frozen=True, slots=True)
class Replay:
    """How a mined workflow did, when run against the episodes that it came from."""

    episodes: int
    same: int
    """It would have made the same calls."""
    near: int
    """It would have reached the same rows, with a call more or another filter."""

    @property
    def passed(self) -> bool:
        return (self.same + self.near) * 2 > self.episodes


@dataclass(frozen=True, slots=True)
class Step:
    name: str
    """Unique in its workflow, and snake case: the result's key for this step."""
    operation: str
    bindings: Mapping[Slot, Value] = field(default_factory=dict)
    """Required slots that are not bound here become arguments."""
    open: bool = False
    """Whether its unbound optional slots become arguments too."""
    defaults: Mapping[Slot, Any] = field(default_factory=dict)
    """For unbound slots: sent unless the caller gives another value."""
    optional: bool = False
    """Runs only when `include` names it."""
    for_each: ForEach | None = None
    where: Condition | None = None
    pick: Pick | None = None
    search: Search | None = None
    require: tuple[Check, ...] = ()
    """Checked after the step. One that fails ends the call."""
    approval: tuple[Check, ...] = ()
    """Checked after the step. One that holds makes the call need approval."""
    wait: Wait | None = None
    shown: bool = True
    support: Support | None = None


@dataclass(frozen=True, slots=True)
class Declared:
    """What a declaration says of an Input. The rest comes from the first slot it fills."""

    description: str = ""
    schema: Schema | None = None
    required: bool | None = None
    default: Any = None


@dataclass(frozen=True, slots=True)
class Workflow:
    origin: Origin
    anchor: str
    """The key of the operation that the tool is about. One of the steps calls it."""
    steps: tuple[Step, ...]
    """Each after those it reads from. Writes run in this order."""
    name: str = ""
    """Without the API's prefix. If empty, design names the tool and its inputs."""
    description: str = ""
    inputs: Mapping[str, Declared] = field(default_factory=dict)
    outputs: Mapping[str, Value] = field(default_factory=dict)
    """If any, the result holds these in place of the shown steps."""
    place: Place | None = None
    stem: str = ""
    """For one with no name: what to call it, unless an earlier build has named it."""
    replay: Replay | None = None
    is_kept: bool = False
    """Mined by an earlier build, whose traces its counts are of."""
    stands_alone: bool = False
    """Calls on its anchor were calls of itself, and not of a tool inferred before it."""
    control: Block = ()
    """If any, the steps run one at a time, as these statements say."""

    @property
    def identity(self) -> str:
        """What a later build knows it by. A stem tells of a rule, which may change."""
        return self.name or self.stem or self.anchor


@dataclass(frozen=True, slots=True)
class Listing:
    """A read whose rows pair names with ids."""

    noun: str
    operation: str
    id_field: str
    name_fields: tuple[str, ...]
    search: str | None = None
    """The query parameter that narrows the rows by name, where they cannot all be read."""
    by_id: str | None = None
    """The key of the read that gives one row for its id, if there is one."""
    query: tuple[tuple[str, str], ...] = ()
    """Sent with every read, to lift a default filter that would hide rows."""


@dataclass(frozen=True, slots=True)
class Lookup:
    """Lets one slot of one operation take a name."""

    operation: str
    slot: Slot
    listing: Listing
    origin: Origin | Literal["probe"]
    scope: Mapping[Slot, Slot | None] = field(default_factory=dict)
    """For each required slot of the listing, the slot of the operation that holds the
    same value. None needs an argument of its own."""
    sends: Literal["id", "name"] = "id"
    """`name` is a filter that already takes names, which are only checked."""
    support: Support | None = None
    wildcards: tuple[str, ...] = ()
    """Values that the spec gives a meaning, which are sent as they are."""

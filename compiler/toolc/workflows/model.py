"""Workflows and lookups: what declarations, traces and inference all come down to.

A field path is dotted (`head.sha`). A number indexes a list, a name maps over one, and
the empty path is the value itself.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct

from toolc.diagnostics import Place
from toolc.frozen import cached_property
from toolc.openapi.model import Slot
from toolc.openapi.schema import Schema

if TYPE_CHECKING:
    from toolc.workflows.control import Block

Origin = Literal["declared", "traces", "spec"]
Comparator = Literal[
    "==", "!=", "<", "<=", ">", ">=", "in", "not in", "matches", "same as"
]


class Constant(Struct, frozen=True):
    """From a declaration or the spec's enums. Never any other value seen in a trace."""

    value: Any


class Input(Struct, frozen=True):
    """An argument of the tool, or a field of one."""

    name: str
    path: str = ""


class Field(Struct, frozen=True):
    """Part of an earlier step's result: its body, or the rows it kept, or its pick."""

    step: str
    path: str = ""


class Header(Struct, frozen=True):
    step: str
    name: str


class Status(Struct, frozen=True):
    step: str


class Row(Struct, frozen=True):
    """Part of the row at hand in `for_each` or `where`, or of the reply in a Wait."""

    path: str = ""


class Template(Struct, frozen=True):
    parts: tuple[str | Value, ...]


class Record(Struct, frozen=True):
    fields: Mapping[str, Value]


class Items(Struct, frozen=True):
    items: tuple[Value, ...]


class Count(Struct, frozen=True):
    of: Value


class Shifted(Struct, frozen=True):
    """A moment moved in time."""

    moment: Value
    seconds: int


class Segment(Struct, frozen=True):
    """One segment of a URL's path. The last is -1."""

    url: Value
    index: int


class Query(Struct, frozen=True):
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


class Comparison(Struct, frozen=True):
    left: Value
    operator: Comparator
    right: Value


class Junction(Struct, frozen=True):
    """`not` takes one part."""

    operator: Literal["and", "or", "not"]
    parts: tuple[Condition, ...]


Condition = Comparison | Junction


class Check(Struct, frozen=True):
    condition: Condition
    message: str
    """What the model or the approver reads. Plain text."""


class ForEach(Struct, frozen=True):
    rows: Field | Input
    """A list. `Field(step)` is the rows of a list step, onto which results are joined."""
    where: Condition | None = None


class Pick(Struct, frozen=True):
    """Makes one row the step's result."""

    rule: Literal["only", "first", "latest", "earliest"] = "first"
    by: str = ""
    """The field that `latest` and `earliest` compare."""
    key: str = ""
    unless: Input | None = None
    """An optional argument, which picks the row whose `key` it equals."""


class Search(Struct, frozen=True):
    terms: tuple[Value, ...]
    context_lines: int = 2
    tail: int | None = None
    """How many last lines are shown when there is nothing to search for."""


class Wait(Struct, frozen=True):
    """Polls a read after a write until the work has ended."""

    operation: str
    bindings: Mapping[Slot, Value]
    until: Condition
    failed: Condition | None = None


class Support(Struct, frozen=True):
    """A step ran with its anchor in `together` of the anchor's `episodes`."""

    together: int
    episodes: int


class Replay(Struct, frozen=True):
    """How a mined workflow did, when run against the episodes that it came from."""

    episodes: int
    same: int
    """It would have made the same calls."""
    near: int
    """It would have reached the same rows, with a call more or another filter."""

    @property
    def passed(self) -> bool:
        return (self.same + self.near) * 2 > self.episodes


class Step(Struct, frozen=True, dict=True):
    name: str
    """Unique in its workflow, and snake case: the result's key for this step."""
    operation: str
    bindings: Mapping[Slot, Value] = {}
    """Required slots that are not bound here become arguments."""
    open: bool = False
    """Whether its unbound optional slots become arguments too."""
    defaults: Mapping[Slot, Any] = {}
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

    @cached_property
    def fills_body(self) -> bool:
        """Whether the plan itself puts something in the body."""
        bound = (it for slot, it in self.bindings.items() if slot.location == "body")
        return not all(isinstance(value, Input) for value in bound)


class Declared(Struct, frozen=True):
    """What a declaration says of an Input. The rest comes from the first slot it fills."""

    description: str = ""
    schema: Schema | None = None
    required: bool | None = None
    default: Any = None


class Workflow(Struct, frozen=True):
    origin: Origin
    anchor: str
    """The key of the operation that the tool is about. One of the steps calls it."""
    steps: tuple[Step, ...]
    """Each after those it reads from. Writes run in this order."""
    name: str = ""
    """Without the API's prefix. If empty, design names the tool and its inputs."""
    description: str = ""
    inputs: Mapping[str, Declared] = {}
    outputs: Mapping[str, Value] = {}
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


class Listing(Struct, frozen=True):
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


class Lookup(Struct, frozen=True):
    """Lets one slot of one operation take a name."""

    operation: str
    slot: Slot
    listing: Listing
    origin: Origin | Literal["probe"]
    scope: Mapping[Slot, Slot | None] = {}
    """For each required slot of the listing, the slot of the operation that holds the
    same value. None needs an argument of its own."""
    sends: Literal["id", "name"] = "id"
    """`name` is a filter that already takes names, which are only checked."""
    support: Support | None = None
    wildcards: tuple[str, ...] = ()
    """Values that the spec gives a meaning, which are sent as they are."""

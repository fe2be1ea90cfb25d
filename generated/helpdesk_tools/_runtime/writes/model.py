"""What generated code declares of a write: its row, its fields, and its own preview."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from ..endpoint import Endpoint

ANY_VALUE, LEFT_OUT = "*", None
"""Among the values with which a field deletes. `LEFT_OUT` means that its default does."""


@dataclass(frozen=True, eq=False)
class Target:
    """The read of the row that a write is about."""

    read: "Endpoint"
    role: Literal["updated", "replaced", "acted_on", "holder", "chosen"] = "acted_on"
    """A row is `replaced` by a body with no declared fields. A `holder` only contains
    what is written. Rows are `chosen` by an id, or a list of them, outside the path."""
    within: str = ""
    """The envelope that the row comes in."""
    values: Mapping[str, str] = field(default_factory=dict)
    """Slots of the read, each with the write's slot that fills it. Path values that
    have one name in both need no entry."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    needs_etag: bool = False
    """Whether the write is refused without `If-Match`."""


@dataclass(frozen=True)
class Fields:
    """How the fields that a caller left out of a record are filled from the row."""

    kept: tuple[str, ...] = ()
    """Those that the read gives, in the form in which they are written."""
    found_at: Mapping[str, str] = field(default_factory=dict)
    """Those that it gives elsewhere, as `owner_id` at `owner.id`."""
    unread: tuple[str, ...] = ()
    """Those that it is not known to give, so that they may be lost."""
    skipped: tuple[str, ...] = ()
    """Fields of the row that are never sent back. Undeclared ones are."""
    closed: bool = False
    """Whether the API refuses undeclared fields."""
    required: Mapping[str, Any] = field(default_factory=dict)
    """Each with its default, which only a new row gets."""
    nullable: tuple[str, ...] = ()
    parts: Mapping[str, "Fields"] = field(default_factory=dict)
    """For the fields that hold a record, or a list of them."""
    variants: tuple[tuple[str, ...], ...] = ()
    """Of a union: the fields that go together."""
    tag: str | None = None
    """The field whose value tells the variants apart."""

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.kept, *self.found_at, *self.unread)

    @property
    def is_free_form(self) -> bool:
        return not (self.names or self.skipped or self.closed)


@dataclass(frozen=True)
class Preview:
    """The API's own switch between a preview and the real thing."""

    slot: str
    on: Any = True
    off: Any = False
    """None if the switch is off when it is left out."""
    safe: bool = False
    """Whether a dry run may send the request, with the switch on."""

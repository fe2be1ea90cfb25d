"""What a step gives back, and the ways in which a tool narrows it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from .errors import ToolError
from .values import Pending, at, to_text

EACH_ROW = "each row of"


@dataclass(frozen=True)
class Row:
    data: Any

    def at(self, path: str = "") -> Any:
        return at(self.data, path)


def rows_of(value: Any) -> list[Row]:
    if isinstance(value, Pending):
        return [Row(Pending(f"<{EACH_ROW} {value.strip('<>')}>"))]
    return [Row(item) for item in value] if isinstance(value, list) else []


LARGE_BYTES = 200_000
_LARGE_ROWS = 1_000


def _no_cursor(shown: int) -> str | None:
    return None


@dataclass(frozen=True)
class Response:
    data: Any = None
    """Parsed JSON, text, bytes or None. A list's envelope is its first page's."""
    status: int = 200
    media_type: str = "application/json"
    headers: Mapping[str, str] = field(default_factory=dict)
    """By lower-case name."""
    url: str = field(default="", repr=False)
    """As sent, so it may hold a credential."""
    step: str = ""
    cut: bool = False
    """Whether the body passed the limit of bytes or time, and is only its start."""
    stalled: bool = False
    """Whether the limit that it passed is that of time."""
    broken: bool = False
    """Whether it began as the JSON that it claimed to be, and is none."""
    shows: tuple[str, ...] = ()
    """The headers that are part of the answer."""
    size: int = 0
    """Of the body, in bytes."""
    items: list[Any] | None = None
    total: int | None = None
    more: bool = False
    """False only on proof that no other rows follow `items`."""
    doubt: str = ""
    """Why rows may be missing that no cursor leads to, as a sentence."""
    unread: Mapping[str, str] = field(default_factory=dict)
    """The headers that speak of paging, of a list that could not be read on."""
    by_hand: bool = False
    """Whether the API's own paging arguments reach rows that a cursor does not."""
    cursor_after: Callable[[int], str | None] = _no_cursor
    """The cursor that continues after so many of `items`, if there is one."""
    rest_tool: str | None = None
    absent: bool = False
    """Whether the step failed or was skipped."""
    parts: "tuple[Response | None, ...] | None" = None
    """Of a fan-out: one for each row, and None where the step did not run."""
    terms: tuple[str, ...] = ()
    context_lines: int | None = None
    tail: int | None = None
    name: str = ""
    """Of a step that may fail."""
    error: ToolError | None = None
    """Why that step failed."""

    @property
    def status_code(self) -> Any:
        """As a step's value: there is none yet if it is planned, and none if it is absent."""
        if isinstance(self.data, Pending):
            return self.at("status")
        return None if self.absent else self.status

    def at(self, path: str = "") -> Any:
        return at(self.data, path)

    def header(self, name: str) -> Any:
        if isinstance(self.data, Pending):
            return self.at(name)
        return self.headers.get(name.lower())

    def rows(self) -> list[Row]:
        return rows_of(self.data if self.items is None else self.items)

    def where(self, keep: Callable[[Row], object]) -> "Response":
        if self.absent or isinstance(self.data, Pending):
            return self
        kept = [row.data for row in self.rows() if keep(row)]
        total = None if self.more or self.by_hand else len(kept)
        return replace(
            self, data=kept, items=kept, total=total, cursor_after=_no_cursor, shows=()
        )

    def search(
        self, *terms: Any, context_lines: int = 2, tail: int | None = None
    ) -> "Response":
        """Asks for only the lines that hold a literal term; with no term, the last ones."""
        given = tuple(to_text(term) for term in terms if term not in (None, ""))
        return replace(self, terms=given, context_lines=context_lines, tail=tail)

    @property
    def is_large(self) -> bool:
        """Whether to mask and lay it out takes long enough for other calls to notice."""
        parts = (it.is_large for it in self.parts or () if it)
        rows = len(self.items or ())
        return self.size > LARGE_BYTES or rows > _LARGE_ROWS or any(parts)

    @property
    def is_text(self) -> bool:
        """Whether it is shown as lines, as rows are too once a step searches them."""
        is_searched = self.context_lines is not None
        return isinstance(self.data, str) or (
            is_searched and isinstance(self.data, dict | list)
        )

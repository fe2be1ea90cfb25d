"""What a step gives back, and the ways in which a tool narrows it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from .errors import ToolError
from .values import Pending, at, ordinal, to_text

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

    def pick(self, latest: str | None = None) -> "Response":
        """The row with the greatest value of the field `latest`, or else the first."""
        if self.absent or isinstance(self.data, Pending):
            return self
        rows = self.rows()
        if not rows:
            among = " among those that could be read" if self.more else ""
            raise ToolError(
                "no_match",
                f"{self.step} gave no row that fits{among}, so there is nothing to go"
                " on with. Check the arguments, or list the rows to see what exists.",
                step=self.step,
            )
        row = max(rows, key=lambda row: _rank(row.at(latest))) if latest else rows[0]
        return replace(
            self, data=row.data, items=None, total=None, more=False, shows=()
        )

    def search(self, *terms: Any, context_lines: int = 2) -> "Response":
        """Asks that only the lines that hold one of these literal terms be shown."""
        given = tuple(to_text(term) for term in terms if term not in (None, ""))
        return replace(self, terms=given, context_lines=context_lines)


def _rank(value: Any) -> tuple[int, Any]:
    value = ordinal(value)
    if isinstance(value, int | float):
        return 2, value
    return (0, 0) if value is None else (1, to_text(value))

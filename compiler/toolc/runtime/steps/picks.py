"""Goes on with one row of a list, and says which, of how many, and how to get the rest."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from ..errors import ToolError, clip
from ..response import Response, Row
from ..results.fields import name_field
from ..values import Pending, ordinal, to_text
from .sender import Sender

Rule = Literal["only", "first", "latest", "earliest"]
_MOST_NAMED = 5


def pick(
    sender: Sender,
    name: str,
    listed: Response,
    rule: Rule,
    by: str = "",
    where: Callable[[Row], object] | None = None,
    key: str = "",
    unless: Mapping[str, Any] | None = None,
    tool: str = "",
) -> Response:
    if listed.absent or isinstance(listed.data, Pending):
        return listed
    rows = [row for row in listed.rows() if where is None or where(row)]
    argument, given = next(iter((unless or {}).items()), ("", None))
    choice = _Choice(name, listed, rows, key, argument, tool)
    if given is not None:
        row, how = choice.named(given), f"The one with that {argument}"
    else:
        if rule != "first" and rows and choice.is_open and sender.may_write:
            raise choice.refusal(
                f"The list was not read to its end, so no row is surely the {rule} one."
            )
        row, how = choice.by_rule(rule, by)
    sender.note("picked", name, choice.told(row, how))
    return replace(listed, data=row.data, items=None, total=None, more=False, shows=())


@dataclass(frozen=True)
class _Choice:
    name: str
    listed: Response
    rows: list[Row]
    """Those that fit."""
    key: str
    argument: str
    tool: str

    @property
    def is_open(self) -> bool:
        return self.listed.more or self.listed.by_hand or self.listed.cut

    def named(self, given: Any) -> Row:
        def is_named(row: Row) -> bool:
            return to_text(row.at(self.key)) == to_text(given)

        found = list(filter(is_named, self.rows))
        if found[1:]:
            raise self.refusal(f"{len(found)} rows have that {self.argument}.")
        if not found and any(map(is_named, self.listed.rows())):
            raise self.refusal(
                f"The row with that {self.argument} exists, but does not meet this"
                " tool's condition.",
                "no_match",
            )
        if not found:
            raise self._no_match(f"with that {self.argument}")
        return found[0]

    def by_rule(self, rule: Rule, by: str) -> tuple[Row, str]:
        if not self.rows:
            raise self._no_match("that fits")
        if rule == "only" and self.rows[1:]:
            raise self.refusal(f"{len(self.rows)} rows fit, where one was expected.")
        if rule in ("only", "first") or not self.rows[1:]:
            return self.rows[0], "The first"
        dated = [row for row in self.rows if row.at(by) is not None]
        if not dated:
            raise self.refusal(f"No row has a {by}, so none is the {rule}.")
        row = (max if rule == "latest" else min)(dated, key=lambda r: _rank(r.at(by)))
        if self.is_open:
            return row, f"The {'highest' if rule == 'latest' else 'lowest'} {by}"
        return row, f"The {rule} by {by}"

    def told(self, row: Row, how: str) -> str:
        count, read = len(self.rows), len(self.listed.rows())
        fit = "" if count == read else f" that fit, of {read}"
        if self.is_open:
            total = self.listed.total
            rest = f"the list has {total}" if total else "there may be more"
            among = f"{how} among {count} rows" if count > 1 else "One row"
            said = f"{among}{fit}, as far as the list was read; {rest}."
        elif count == 1:
            said = f"The only row{fit}."
        else:
            others = "is 1 other" if count == 2 else f"are {count - 1} others"
            said = f"{how} of {count} rows{fit}; there {others}."
        labels = self._labels([other for other in self.rows if other is not row])
        ways = self._ways(labels) if read > 1 or self.is_open else ""
        return f"{said} {ways}".strip()

    def refusal(self, why: str, code: str = "ambiguous_row") -> ToolError:
        ways = self._ways(self._labels(self.rows)) or "Narrow the arguments."
        message = f"No row was picked for `{self.name}`. {why} {ways}"
        return ToolError(code, message, step=self.listed.step)

    def _no_match(self, wanted: str) -> ToolError:
        among = " among those that could be read" if self.is_open else ""
        ways = (
            self._ways(self._labels(self.rows)) or "List the rows to see what exists."
        )
        return ToolError(
            "no_match",
            f"{self.listed.step} gave no row {wanted}{among}, so there is"
            f" nothing to go on with. Check the arguments. {ways}",
            step=self.listed.step,
        )

    def _ways(self, labels: str) -> str:
        ways = []
        if self.argument and labels:
            ways.append(f"For another, call again with {self.argument}: {labels}.")
        if self.tool:
            ways.append(f"{self.tool} lists them.")
        return " ".join(ways)

    def _labels(self, rows: list[Row]) -> str:
        more = f" and {len(rows) - _MOST_NAMED} more" if rows[_MOST_NAMED:] else ""
        return (
            ", ".join(map(self._label, rows[:_MOST_NAMED])) + more if self.key else ""
        )

    def _label(self, row: Row) -> str:
        field = name_field(row.data) if isinstance(row.data, dict) else None
        key, name = row.at(self.key), field and row.at(field)
        beside = f" ({clip(to_text(name), 60)})" if name and name != key else ""
        return clip(to_text(key)) + beside


def _rank(value: Any) -> tuple[bool, Any]:
    value = ordinal(value)
    return (True, value) if isinstance(value, int | float) else (False, to_text(value))

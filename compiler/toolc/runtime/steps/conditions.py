"""Conditions that guard a write. One that lacks a value is neither true nor false."""

import operator
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from enum import Enum
from typing import Any

from ..response import Response
from ..values import Pending, ordinal, pending_in, to_text

_ORDERS: Mapping[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_LOCAL_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ][\d:.]+")
_ZONED_TIME = re.compile(_LOCAL_TIME.pattern + r"(Z|[+-][\d:]+)")
_WIDEST_OFFSET = 14 * 3600
_OPPOSITES = {"!=": "==", "not in": "in"}
_TAKEN_FOR_UTC = (
    "A time with no zone was taken for UTC. In another zone, other rows could match."
)
_Note = Callable[[str, str, str], None]
_note: ContextVar[_Note | None] = ContextVar("note", default=None)


class Verdict(Enum):
    """Combined with `&`, `|` and `~`. Only YES is true."""

    NO = 0
    LATER = 1
    """It depends on a write that is only planned, and is judged once that is sent."""
    UNKNOWN = 2
    YES = 3

    @classmethod
    def of(cls, holds: object) -> "Verdict":
        return holds if isinstance(holds, Verdict) else cls.YES if holds else cls.NO

    def given(self, lists: Iterable[Response]) -> "Verdict":
        """Rows that were not read could overturn it."""
        partial = any(it.more or it.cut or it.absent for it in lists)
        return Verdict.UNKNOWN if partial else self

    def told(self, message: str) -> str:
        if self is not Verdict.UNKNOWN:
            return message
        return f"This could not be checked, as a value is missing or unclear: {message}"

    def __bool__(self) -> bool:
        return self is Verdict.YES

    def __and__(self, other: "Verdict") -> "Verdict":
        return Verdict(min(self.value, other.value))

    def __or__(self, other: "Verdict") -> "Verdict":
        return Verdict(max(self.value, other.value))

    def __invert__(self) -> "Verdict":
        return Verdict.of(not self) if self in (Verdict.NO, Verdict.YES) else self


def judge(left: Any, relation: str, right: Any = None) -> Verdict:
    """`is null` takes no right side, and is the one relation that a missing value has.

    `same as` is `==` in any letter case.
    """
    if pending_in([left, right]):
        return Verdict.LATER
    if relation == "is null":
        return Verdict.of(left is None)
    if relation in _OPPOSITES:
        return ~judge(left, _OPPOSITES[relation], right)
    if left is None or right is None:
        return Verdict.UNKNOWN
    if _hangs_on_zone(left, right) and relation in _ORDERS:
        return Verdict.UNKNOWN
    if relation == "same as":
        is_same = to_text(left).casefold() == to_text(right).casefold()
        return Verdict.YES if is_same else _equal(left, right)
    if relation == "==":
        return _equal(left, right)
    if relation == "in" and isinstance(right, list):
        each = [_equal(left, item) for item in right]
        return max(each, key=lambda verdict: verdict.value, default=Verdict.NO)
    try:
        if relation == "matches":
            return Verdict.of(re.search(right, to_text(left)))
        if relation == "in":
            return Verdict.of(left in right)
        return Verdict.of(_ORDERS[relation](ordinal(left), ordinal(right)))
    except (TypeError, re.error):
        return Verdict.UNKNOWN


def compare(left: Any, relation: str, right: Any) -> bool:
    """Orders numbers and moments by value. Whatever cannot be compared is false."""
    if _hangs_on_zone(left, right) and relation in _ORDERS:
        # A filter has no third answer, so it takes the local time for UTC.
        left, right = ordinal(left), ordinal(right)
        if note := _note.get():
            note("unverified", "time zone", _TAKEN_FOR_UTC)
    return bool(judge(left, relation, right))


@contextmanager
def noting_assumptions(note: _Note) -> Iterator[None]:
    """Tells `note` what `compare` had to assume."""
    mark = _note.set(note)
    try:
        yield
    finally:
        _note.reset(mark)


def length(value: Any) -> Any:
    """As `count`, but a missing list is not an empty one."""
    if isinstance(value, Pending):
        return value
    return len(value) if isinstance(value, list | dict | str) else None


def _equal(left: Any, right: Any) -> Verdict:
    """Values of two kinds may be one thing in two spellings, as "true" and true are."""
    if _hangs_on_zone(left, right):
        return Verdict.UNKNOWN
    is_zoned = (
        isinstance(it, str) and _ZONED_TIME.fullmatch(it) for it in (left, right)
    )
    if all(is_zoned) or _kind(left) is not _kind(right):
        left, right = ordinal(left), ordinal(right)
    if left == right:
        return Verdict.YES
    return Verdict.NO if _kind(left) is _kind(right) else Verdict.UNKNOWN


def _hangs_on_zone(left: Any, right: Any) -> bool:
    """Whether one is a local time, and so near the other that its zone would decide."""
    is_local = [
        bool(isinstance(it, str) and _LOCAL_TIME.fullmatch(it)) for it in (left, right)
    ]
    if is_local[0] == is_local[1]:
        return False
    try:
        return bool(abs(ordinal(left) - ordinal(right)) <= _WIDEST_OFFSET)
    except TypeError:
        return False


def _kind(value: Any) -> type | None:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return float
    return next((it for it in (bool, str, list, dict) if isinstance(value, it)), None)

"""Values on their way into the sandbox and out of it."""

import re
from contextlib import suppress
from datetime import date, time
from decimal import Decimal
from math import isfinite
from typing import Any

from ..decimals import Exact, is_rounded, read_decimal
from ..errors import ToolError
from ..values import to_text

_DEEPEST = 50
_FLOAT_DIGITS = 17
_LONGEST_INTEGER = 10_000
"""In bits. Python refuses to print one that is much longer."""
_UNAWAITED = re.compile(r"<coroutine (external_future\(\d+\)|object \w+)>")
_UNREAD = re.compile(r"<(map|filter|zip|enumerate|itertools\.\w+|\w*iterator) object>")


def for_sandbox(value: Any) -> Any:
    """A copy in the plain types that Monty takes."""
    if isinstance(value, str):
        # Half a surrogate pair is valid in JSON, and not in Monty's strings.
        is_plain = type(value) is str and value.isascii()
        return value if is_plain else value.encode(errors="replace").decode()
    if isinstance(value, dict):
        return {for_sandbox(key): for_sandbox(it) for key, it in value.items()}
    if isinstance(value, list | tuple):
        return [for_sandbox(it) for it in value]
    if isinstance(value, Exact):
        # Up to that length, it is how some programs print a float.
        is_long = sum(map(str.isdigit, value.digits.lstrip("-0."))) > _FLOAT_DIGITS
        return Decimal(value.digits) if is_long and is_rounded(value) else float(value)
    if value is None or isinstance(value, int | float | bytes | Decimal):
        return value
    return str(value)


def from_sandbox(value: Any, what: str, most: int) -> Any:
    """As JSON of at most so many characters. `what` names the value for an error."""
    return _Copy(value, what, most).of(value, 0)


class _Copy:
    """Counts as it goes: a few lists that hold each other can stand for gigabytes."""

    def __init__(self, whole: Any, what: str, most: int) -> None:
        self._whole, self._what = whole, what
        self._most = self._left = most

    def of(self, value: Any, depth: int) -> Any:
        self._spend(4, depth)
        if isinstance(value, set | frozenset):
            value = list(value)
            with suppress(TypeError):
                value.sort()
        if isinstance(value, list | tuple):
            return [self.of(it, depth + 1) for it in value]
        # An instance of the script's own class has `attributes`.
        if isinstance(fields := getattr(value, "attributes", value), dict):
            return {
                to_text(self.of(key, depth + 1)): self.of(it, depth + 1)
                for key, it in fields.items()
            }
        if isinstance(value, int):
            bits = value.bit_length()
            self._spend(bits // 3 if bits < _LONGEST_INTEGER else self._most, depth)
            return value
        if value is None or (isinstance(value, float) and isfinite(value)):
            return value
        text = value.isoformat() if isinstance(value, date | time) else str(value)
        self._spend(len(text), depth)
        if isinstance(value, Decimal) and value.is_finite():
            return read_decimal(text)
        if _UNAWAITED.fullmatch(text):
            self._refuse("holds a call that was not awaited. Put `await` before it.")
        if _UNREAD.fullmatch(text):
            self._refuse("holds an iterator. Put list(...) around it.")
        return text

    def _spend(self, characters: int, depth: int) -> None:
        self._left -= characters
        if depth > _DEEPEST:
            self._refuse(f"nests over {_DEEPEST} levels deep. Make it flatter.")
        if self._left < 0:
            whole = self._whole
            count = f" ({len(whole)} items)" if isinstance(whole, list | dict) else ""
            self._refuse(
                f"is over {self._most} characters{count}. Count or group in the"
                " script, or keep a few fields of a few rows."
            )

    def _refuse(self, problem: str) -> None:
        raise ToolError("script_failed", f"{self._what} {problem}")

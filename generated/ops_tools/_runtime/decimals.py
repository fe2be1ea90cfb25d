"""Numbers that a float would alter, such as `19.90` or an amount with 18 decimals."""

import operator
from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from typing import Any, Self


def _by_digits(relation: Callable[[Any, Any], bool]) -> Callable[[Any, Any], Any]:
    def compare(left: Any, right: Any) -> Any:
        if not isinstance(right, int | float):
            return NotImplemented
        return relation(decimal_of(left), decimal_of(right))

    return compare


class Exact(float):
    """A float that is written and compared by the digits that it was read from."""

    __slots__ = ("digits",)
    digits: str

    def __new__(cls, digits: str) -> Self:
        number = super().__new__(cls, digits)
        number.digits = digits
        return number

    def __getnewargs__(self) -> tuple[Any]:
        return (self.digits,)

    def __repr__(self) -> str:
        return self.digits

    __hash__ = float.__hash__
    __eq__, __ne__ = _by_digits(operator.eq), _by_digits(operator.ne)
    __lt__, __le__ = _by_digits(operator.lt), _by_digits(operator.le)
    __gt__, __ge__ = _by_digits(operator.gt), _by_digits(operator.ge)


def read_decimal(digits: str) -> float:
    number = float(digits)
    return number if repr(number) == digits else Exact(digits)


def decimal_of(number: float) -> Decimal:
    """The number as it is written, and not as binary approximates it."""
    try:
        return Decimal(repr(number) if isinstance(number, float) else number)
    except InvalidOperation:  # An exponent of twenty digits.
        return Decimal(float(number))


def is_rounded(number: Any) -> bool:
    """Whether a plain float would stand for another number."""
    return isinstance(number, Exact) and number != float(number)

"""A field's values in the form in which SQLite compares them as people would."""

import re
from collections.abc import Container, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from email.utils import parsedate_to_datetime
from typing import Any, Literal

from ..decimals import decimal_of
from ..values import to_json
from ..words import snake

Kind = Literal["number", "digits", "flag", "moment", "day", "json", "text"]
"""`digits` are numbers that SQLite has no type for, kept as text."""

MOMENT = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)?")
"""In UTC, as SQLite's own functions write it."""
DAY = re.compile(r"\d{4}-\d\d-\d\d")
_ISO = re.compile(
    r"(\d{4})[-/](\d\d)[-/](\d\d)[Tt ](\d\d:\d\d(?::\d\d)?)(?:[.,](\d+))?"
    r" ?(?:(?i:Z|UTC|GMT)|([+-]\d\d(?::?\d\d)?)(?: [A-Z]{3,4})?(?:\[[\w/+-]+\])?)?"
)
_MAIL = re.compile(
    r"([A-Z][a-z]{2}, )?\d\d? [A-Z][a-z]{2} \d{4} \d\d:\d\d(:\d\d)? (GMT|UTC?|[+-]\d{4})"
)
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,99})(\.[0-9]{1,99})?")
_AMOUNT = re.compile(
    r"(-?)([A-Z]{0,3}[$€£¥₹] ?|[A-Z]{3} (?=.*\.))?(-?)"
    r"((?:[1-9][0-9]{0,2}(?:,[0-9]{3}){1,5}|0|[1-9][0-9]{0,17})(?:\.[0-9]{1,18})?)"
    r"(\s?[$€£¥₹%]| [A-Z]{3})?"
)
_PADDED = re.compile(r"0[0-9]+")
_NEVER = "0001-01-01 00:00:00"
"""How typed languages write a time that is not set."""
FLAGS = {"true": 1, "false": 0}
LARGEST = 2**63 - 1


@dataclass
class Column:
    kind: Kind
    cells: list[Any]
    originals: dict[Any, Any] = field(default_factory=dict)
    """What the API sent, for each cell that differs from it."""
    digits: dict[float, str] = field(default_factory=dict)
    """Of the numbers that have more than 15."""
    strays: int = 0
    """How many values are words among numbers."""
    unit: str = ""
    """The currency or sign that its numbers were written with."""

    @property
    def declared(self) -> str:
        """The type by which SQLite reads what the column is compared with."""
        if self.kind == "digits":
            return "TEXT COLLATE digits"
        return "NUMERIC" if self.kind in ("number", "flag") else "TEXT"


def moment(text: str) -> str | None:
    """A date with a time of day as a `MOMENT`. One with no zone is taken to be in UTC."""
    with suppress(ValueError, OverflowError):
        if match := _ISO.fullmatch(text):
            year, month, day, clock, fraction, zone = match.groups("")
            read = datetime.fromisoformat(f"{year}-{month}-{day} {clock}{zone}")
        elif _MAIL.fullmatch(text):
            read, fraction = parsedate_to_datetime(text), ""
        else:
            return None
        if read.tzinfo:
            read = read.astimezone(UTC).replace(tzinfo=None)
        return read.isoformat(" ") + f".{fraction}".rstrip("0").rstrip(".")
    return None


def amount(text: str) -> tuple[str, str] | None:
    """The number and the unit of a text such as `$1,200.50`."""
    if not (match := _AMOUNT.fullmatch(text)):
        return None
    minus, before, also_minus, number, after = match.groups("")
    return (minus or also_minus) + number.replace(",", ""), (before + after).strip()


def column(
    name: str, values: list[Any], literals: Container[str], *, spelled: bool
) -> Column:
    """`literals` are the texts in the query. It reads the letters of one `spelled`."""
    if any(isinstance(it, dict | list) for it in values):
        return _json(values, literals, spelled)
    given = [it for it in values if it is not None and it != ""]
    if given and all(isinstance(it, bool) or it in FLAGS for it in given):
        cells = [it if isinstance(it, bool) else FLAGS.get(it) for it in values]
        cells = [it if it is None else int(it) for it in cells]
        return Column("flag", cells, {0: False, 1: True})
    if not spelled and (amounts := _amounts(given)):
        made = _numbers([amounts[it][0] if it in amounts else it for it in values])
        made.originals = dict(zip(made.cells, values, strict=True))
        made.unit = max(unit for _, unit in amounts.values())
        return made
    if _are_numbers(name, given):
        return _numbers(values)
    return _texts(values)


def _amounts(values: Iterable[Any]) -> dict[str, tuple[str, str]]:
    """Those with a unit or commas, if all others are numbers, and the unit is one."""
    read, has_point = {}, False
    for text in (it for it in values if isinstance(it, str)):
        has_point = has_point or "." in text
        if not _is_number(text):
            if not (found := amount(text)):
                return {}
            read[text] = found
    units = {unit for _, unit in read.values()}
    # `101,102` alone may be two ids, and `1,500` one and a half.
    is_plain = has_point or not any("," in it for it in read) or "$" in "".join(units)
    return read if len(units) == 1 and is_plain else {}


def _is_number(value: Any) -> bool:
    if isinstance(value, str):
        return _NUMBER.fullmatch(value) is not None
    return isinstance(value, int | float)


def _are_numbers(name: str, given: list[Any]) -> bool:
    """A postal code is none, and version 1.10 is not version 1.1."""
    others = [it for it in given if not _is_number(it)]
    if 2 * len(others) > len(given) or not given:
        return False
    if "version" in snake(name) and any(
        isinstance(it, str) and "." in it for it in given
    ):
        return False
    return not any(isinstance(it, str) and _PADDED.fullmatch(it) for it in others)


def _numbers(values: list[Any]) -> Column:
    made = Column("number", [])
    fits = True
    for value in values:
        cell = value
        if value is None or value == "":
            cell = None
        elif not _is_number(value):
            cell, made.strays = _plain(value), made.strays + 1
        elif isinstance(value, float) or (isinstance(value, str) and "." in value):
            cell, written = float(value), str(value)
            if len(written) > 15:
                made.digits[cell] = written
        else:
            cell = int(value)
            fits = fits and abs(cell) <= LARGEST
        if cell is not None and type(value) is not type(cell):
            made.originals[cell] = value
        made.cells.append(cell)
    if fits and not (made.digits and _blurs(values, made.cells)):
        return made
    cells = [None if it in (None, "") else _plain(it) for it in values]
    return Column("digits", cells, dict(zip(cells, values, strict=True)))


def _blurs(values: list[Any], cells: list[Any]) -> bool:
    """Whether floats make one number of two, or a whole one of a fraction."""
    meant: dict[float, Decimal] = {}
    for value, cell in zip(values, cells, strict=True):
        if isinstance(cell, int | float):
            number = Decimal(value) if isinstance(value, str) else decimal_of(value)
            if meant.setdefault(cell, number) != number:
                return True
            if cell % 1 == 0 and number != number.to_integral_value():
                return True
    return False


def _texts(values: list[Any]) -> Column:
    cells = [it if it is None else _plain(it) for it in values]
    texts = {it for it in cells if it}
    moments = {it: read for it in texts if (read := moment(it))}
    days = {it for it in texts if DAY.fullmatch(it)}
    if not texts or len(moments) + len(days) < len(texts):
        kind: Kind = "text"
    else:
        kind = "moment" if moments else "day"
        moments |= {it: f"{it} 00:00:00" for it in days if kind == "moment"}
    changes: dict[Any, str | None] = {
        text: None if read == _NEVER else read for text, read in moments.items()
    }
    changes |= {} if kind == "text" else {"": None}
    originals = {read: text for text, read in sorted(moments.items())}
    return Column(kind, [changes.get(it, it) for it in cells], originals)


def _plain(value: Any) -> str:
    """Of no subclass, and with no half of a surrogate pair, which SQLite cannot store."""
    text = value if isinstance(value, str) else to_json(value)
    return text.encode(errors="backslashreplace").decode()


def _json(values: list[Any], literals: Container[str], spelled: bool) -> Column:
    """Inside JSON, SQLite converts nothing, so `'9.50' > 100` would hold."""
    texts: dict[str, set[str]] = {}

    def each(value: Any, key: str, change: Any) -> Any:
        if isinstance(value, dict):
            return {name: each(it, name, change) for name, it in value.items()}
        if isinstance(value, list):
            return [each(it, key, change) for it in value]
        return change(key, value) if isinstance(value, str) and value else value

    each(values, "", lambda key, text: texts.setdefault(key, set()).add(text))
    numeric = {
        key
        for key, held in texts.items()
        if all(_is_number(it) and len(it) < 19 and it not in literals for it in held)
        and _are_numbers(key, list(held))
    }

    amounts = {
        key: _amounts(held)
        for key, held in texts.items()
        if key and not spelled and not any(it in literals for it in held)
    }

    def compared(key: str, text: str) -> Any:
        if key in numeric or amounts.get(key):
            text = (amount(text) or [text])[0]
            return float(text) if "." in text else int(text)
        return moment(text) or text

    cells = [it if it is None else _plain(it) for it in each(values, "", compared)]
    return Column("json", cells, dict(zip(cells, values, strict=True)))

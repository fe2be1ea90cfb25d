"""The parts that every format has, in the spellings that recorders use."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import msgspec

from toolc.diagnostics import Place, refuse
from toolc.traces.calls import Exchange
from toolc.traces.formats.stream import MAX_RECORD

GZIP = b"\x1f\x8b"


def exchanges(
    records: Iterable[tuple[Place, Any]],
    convert: Callable[[Place, Any], Exchange | None],
    expected: str,
) -> Iterator[Exchange]:
    """Converts each record. `expected` says what one that fails should have been."""
    for place, record in records:
        try:
            exchange = convert(place, record)
        except (AttributeError, LookupError, TypeError, ValueError, OverflowError):
            raise refuse(
                "trace-record",
                place,
                f"This is not {expected}.",
                "Mend or remove it, or export the file again.",
            ) from None
        if exchange:
            yield exchange


def text(value: Any) -> str:
    """A scalar as text. Anything else may be a YAML alias of any size."""
    if isinstance(value, dict | list):
        raise TypeError("expected a scalar")
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def headers(pairs: Iterable[tuple[str, Any]]) -> dict[str, str]:
    return {
        name.lower(): text(value[0] if isinstance(value, list) else value)
        for name, value in pairs
        if value
    }


def body(value: Any) -> bytes:
    """Text and bytes as they are, unzipped if need be; any other value as JSON."""
    if isinstance(value, str):
        return value.encode(errors="replace")
    if not isinstance(value, bytes):
        return b"" if value is None else msgspec.json.encode(value)
    if value.startswith(GZIP):
        with suppress(zlib.error):
            return zlib.decompressobj(wbits=31).decompress(value, MAX_RECORD)
    return value


def moment(value: str | float | None) -> float | None:
    """Epoch seconds, from those, ISO 8601 or an HTTP date. None if it is not a time."""
    if not isinstance(value, str):
        return None if value is None else float(value)
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError):
            parsed = parse(value)
            return parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()
    return None

"""The parts that every format has, in the spellings that recorders use."""

import math
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar

import msgspec

from toolc.diagnostics import Place
from toolc.traces.calls import Exchange
from toolc.traces.formats.losses import Loss, Losses
from toolc.traces.formats.stream import MAX_RECORD

GZIP = b"\x1f\x8b"

_Record = TypeVar("_Record")
_LATEST_SECONDS = 1e11
"""The year 5138. A greater time counts milliseconds, or smaller units."""
_PACKED = Loss(
    "trace-body",
    "body",
    "It cannot be unpacked as its Content-Encoding says, so no value binds to it.",
    "Record again with bodies decoded.",
)


def exchanges(
    records: Iterable[tuple[Place, _Record]],
    convert: Callable[[Place, _Record], Exchange | None],
    expected: str,
    losses: Losses,
) -> Iterator[Exchange]:
    """Converts each record. `expected` says what one that fails should have been."""
    next_step = "Mend or remove it: docs/traces.md describes the formats."
    odd = Loss("trace-record", "entry", f"It is not {expected}.", next_step)
    for place, record in records:
        try:
            exchange = convert(place, record)
        except (
            AttributeError,
            LookupError,
            TypeError,
            ValueError,
            OverflowError,
            RecursionError,
        ):
            losses.note(odd, place)
            continue
        if exchange:
            yield exchange


def text(value: Any) -> str:
    """A scalar as text. Anything else may be a YAML alias of any size."""
    if isinstance(value, dict | list):
        raise TypeError("expected a scalar")
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def headers(given: Any) -> dict[str, str]:
    """From a mapping, or from pairs. Of several values, the first."""
    pairs = given.items() if isinstance(given, dict) else given or ()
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


def unpacked(
    raw: bytes, headers: Mapping[str, str], place: Place, losses: Losses
) -> bytes:
    """Some recorders keep a body as it was sent, and some keep only the header."""
    coding = headers.get("content-encoding")
    if (
        not coding
        or raw.startswith(GZIP)
        or (raw.lstrip()[:1] in b"[{" and raw.isascii())
    ):
        return body(raw)
    import httpx2

    reply = httpx2.Response(
        200, headers={b"content-encoding": coding.encode()}, content=iter([raw])
    )
    with suppress(httpx2.DecodingError):
        raw = next(reply.iter_bytes(MAX_RECORD), b"") or raw
    if "json" in headers.get("content-type", "") and not raw.lstrip().startswith(
        (b"[", b"{")
    ):
        losses.note(_PACKED, place)
    return raw


def moment(value: str | float | None) -> float | None:
    """Epoch seconds, from ISO 8601, an HTTP date, nginx's date or any epoch unit."""
    if value is None:
        return None
    for parse in (_epoch, datetime.fromisoformat, _log_date, parsedate_to_datetime):
        with suppress(ValueError, OverflowError, OSError):
            parsed = parse(str(value))
            return parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()
    return None


def _epoch(text: str) -> datetime:
    seconds = float(text)
    while _LATEST_SECONDS < seconds < math.inf:
        seconds /= 1000
    return datetime.fromtimestamp(seconds, UTC)


def _log_date(text: str) -> datetime:
    return datetime.strptime(text, "%d/%b/%Y:%H:%M:%S %z")

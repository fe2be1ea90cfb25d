"""How long a server asks us to wait, in whichever header it says so."""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from ..response import Response

_NUMBER = r"\d{1,16}(?:\.\d{1,9})?"
_SPAN = re.compile(rf"({_NUMBER})(ms|s|m|h)")
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_RESET = re.compile(r"rate-?limit.*reset")
_SPENT_POLICY = re.compile(r"\b(?:r|remaining)=0[;,] ?(?:t|reset)=(\d+)")
_LEAST_EPOCH = 10**9
"""A greater number is no wait of thirty years, but a moment since 1970."""


def retry_after(response: Response) -> float | None:
    """In seconds. Of several limits that are spent, the last to reset decides."""
    headers = response.headers
    # By the server's own clock, which ours may differ from.
    now = _moment(headers.get("date", "")) or time.time()
    for texts in (_asked(headers), _resets(headers, response.status)):
        if waits := [wait for it in texts if (wait := _seconds(it, now)) is not None]:
            return max(0.0, *waits)
    return None


def _asked(headers: Mapping[str, str]) -> Iterator[str]:
    for name, text in headers.items():
        if name.endswith(("retry-after", "retry-after-ms")):
            yield f"{text}ms" if name.endswith("ms") else text


def _resets(headers: Mapping[str, str], status: int) -> Iterator[str]:
    """Every reply may say when a limit resets, which matters only once it is spent."""
    yield from _SPENT_POLICY.findall(headers.get("ratelimit", ""))
    for name in filter(_RESET.search, headers):
        left = headers.get(re.sub("reset(-after)?", "remaining", name))
        if left in ("0", "0.0") or (left is None and status == 429):
            yield headers[name]


def _seconds(text: str, now: float) -> float | None:
    """From a number, a span such as `1m30s`, or a moment."""
    if re.fullmatch(_NUMBER, text):
        number = float(text)
        number /= 1000 if number > 1000 * _LEAST_EPOCH else 1
        return number - now if number > _LEAST_EPOCH else number
    if text and not _SPAN.sub("", text):
        return sum(float(it) * _SECONDS[unit] for it, unit in _SPAN.findall(text))
    moment = _moment(text)
    return None if moment is None else moment - now


def _moment(text: str) -> float | None:
    for parse in (parsedate_to_datetime, datetime.fromisoformat):
        with suppress(ValueError, OverflowError):
            moment = parse(text)
            # HTTP's dates are in GMT, though one of their three forms does not say so.
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return None

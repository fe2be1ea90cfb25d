"""toolc's own format: one call a line. docs/traces.md describes it."""

from collections.abc import Iterator
from typing import Any, TextIO

import msgspec

from toolc.diagnostics import InputError, Place, refuse
from toolc.traces.calls import Exchange, Role
from toolc.traces.formats import fields
from toolc.traces.formats.stream import MAX_RECORD, past_limit

KEYS = ("method", "url", "operation", "episode", "request_body", "response_body")


class _Line(msgspec.Struct):
    episode: str | int | None = None
    time: str | float | None = None
    method: str | None = None
    url: str | None = None
    operation: str | None = None
    arguments: dict[str, Any] | None = None
    request_headers: dict[str, str] | None = None
    request_body: Any = None
    status: int | None = 200
    response_headers: dict[str, str] | None = None
    response_body: Any = None
    role: Role | None = None
    digest: str = ""
    failure: str = ""


_DECODER = msgspec.json.Decoder(_Line, strict=False)


def read(text: TextIO, file: str) -> Iterator[Exchange]:
    lines = iter(lambda: text.readline(MAX_RECORD + 1), "")
    for number, line in enumerate(lines, 1):
        place = Place(file, number)
        if len(line) > MAX_RECORD:
            raise past_limit(place)
        try:
            if line.strip():
                yield _exchange(place, _DECODER.decode(line))
        except RecursionError:
            raise past_limit(place) from None
        except msgspec.ValidationError as error:
            raise _bad_line(place, f"A field has the wrong type: {error}.") from None
        except msgspec.DecodeError:
            raise _bad_line(place, "This line is cut off, or is not JSON.") from None


def _exchange(place: Place, line: _Line) -> Exchange:
    if not (line.operation or (line.method and line.url)):
        raise _bad_line(
            place, "This call has neither `method` and `url` nor `operation`."
        )
    time = fields.moment(line.time)
    if time is None and line.time:
        raise _bad_line(place, "`time` is neither ISO 8601 nor epoch seconds.")
    return Exchange(
        place,
        method=(line.method or "").upper(),
        url=(line.url or "").strip(),
        operation=line.operation or "",
        arguments=line.arguments or {},
        request_headers=fields.headers((line.request_headers or {}).items()),
        request_body=fields.body(line.request_body),
        status=line.status or 0,
        response_headers=fields.headers((line.response_headers or {}).items()),
        response_body=fields.body(line.response_body),
        time=time,
        episode="" if line.episode is None else str(line.episode),
        role=line.role,
        digest=line.digest,
        failure=line.failure,
    )


def _bad_line(place: Place, message: str) -> InputError:
    next_step = "Mend or remove the line: each is one JSON object (see docs/traces.md)."
    return refuse("trace-record", place, message, next_step)

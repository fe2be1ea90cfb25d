"""toolc's own format: one call a line. docs/traces.md describes it."""

from collections.abc import Iterator
from functools import partial
from typing import Any, TextIO

import msgspec

from toolc.diagnostics import Place
from toolc.traces.calls import Exchange, Role
from toolc.traces.formats import fields
from toolc.traces.formats.losses import Loss, Losses
from toolc.traces.formats.stream import lines
from toolc.traces.uses import ToolUse

KEYS = ("method", "url", "operation", "episode", "use", "request_body", "response_body")
_TIMELESS = Loss(
    "trace-time",
    "`time` value",
    "It is neither ISO 8601 nor a time since 1970, so the order of lines counts.",
    "Write it as 2026-03-01T12:00:00Z.",
)


class _Line(msgspec.Struct):
    episode: str | int | None = None
    client: str | int | None = None
    tool: str | None = None
    time: str | float | None = None
    method: str | None = None
    url: str | None = None
    operation: str | None = None
    arguments: dict[str, Any] | None = None
    request_headers: dict[str, Any] | None = None
    request_body: Any = None
    status: int | None = 200
    response_headers: dict[str, Any] | None = None
    response_body: Any = None
    use: ToolUse | None = None
    role: Role | None = None
    digest: str = ""
    failure: str = ""


_DECODER = msgspec.json.Decoder(_Line, strict=False, float_hook=float)


def read(text: TextIO, losses: Losses) -> Iterator[Exchange]:
    expected = "one JSON object with `method` and `url`, or with `operation`"
    convert = partial(_exchange, losses)
    return fields.exchanges(lines(text, losses.file), convert, expected, losses)


def _exchange(losses: Losses, place: Place, text: str) -> Exchange:
    line = _DECODER.decode(text)
    is_call = line.operation or (line.method and line.url)
    if not (is_call or line.use or line.role == "probe"):
        raise ValueError("no call")
    time = fields.moment(line.time)
    if time is None and line.time:
        losses.note(_TIMELESS, place)
    return Exchange(
        place,
        method=(line.method or "").upper(),
        url=(line.url or "").strip(),
        operation=line.operation or "",
        arguments=line.arguments or {},
        request_headers=fields.headers(line.request_headers),
        request_body=fields.body(line.request_body),
        status=line.status or 0,
        response_headers=fields.headers(line.response_headers),
        response_body=fields.body(line.response_body),
        time=time,
        episode="" if line.episode is None else str(line.episode),
        client="" if line.client is None else str(line.client),
        tool=line.tool or "",
        use=line.use,
        role=line.role,
        digest=line.digest,
        failure=line.failure,
    )

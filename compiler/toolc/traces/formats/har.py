"""HAR, as browsers and proxies save it."""

import base64
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TextIO
from urllib.parse import urlencode

from toolc.diagnostics import Place
from toolc.traces.calls import Exchange
from toolc.traces.formats import fields
from toolc.traces.formats.losses import Loss, Losses
from toolc.traces.formats.stream import ITEM, MAX_RECORD, records

_UNATTACHED = Loss(
    "trace-body",
    "body",
    "The file that its `_file` names is not in the HAR's folder, so no value binds to it.",
    "Keep the attached files beside the HAR, or record with bodies embedded.",
)


def read(text: TextIO, losses: Losses) -> Iterator[Exchange]:
    entries = records(text, losses, {("log", "entries", ITEM)})
    expected = "a HAR entry with a request that has a method and a URL"
    return fields.exchanges(entries, partial(_exchange, losses), expected, losses)


def _exchange(losses: Losses, place: Place, entry: Any) -> Exchange:
    request, response = entry["request"], entry.get("response") or {}
    return Exchange(
        place,
        method=request["method"].upper(),
        url=request["url"].strip(),
        request_headers=fields.headers(_pairs(request.get("headers"))),
        request_body=_content(request.get("postData") or {}, place, losses),
        status=int(response.get("status") or 0),
        response_headers=fields.headers(_pairs(response.get("headers"))),
        response_body=_content(response.get("content") or {}, place, losses),
        time=fields.moment(entry.get("startedDateTime")),
    )


def _pairs(named: Any) -> list[tuple[str, Any]]:
    return [(item["name"], item.get("value", "")) for item in named or ()]


def _content(content: Any, place: Place, losses: Losses) -> bytes:
    if content.get("_file") and not content.get("text"):
        return _attached(content["_file"], place, losses)
    text = content.get("text") or urlencode(_pairs(content.get("params")))
    if content.get("encoding") == "base64":
        # Tools that scrub a HAR replace the text and leave the encoding.
        with suppress(ValueError):
            return fields.body(base64.b64decode(text))
    return fields.body(text)


def _attached(name: str, place: Place, losses: Losses) -> bytes:
    """As Playwright keeps a body. A HAR can name no file outside its own folder."""
    folder = Path(losses.file).parent.resolve()
    with suppress(OSError):
        file = (folder / name).resolve()
        if file.is_relative_to(folder) and file.is_file():
            with file.open("rb") as attached:
                return fields.body(attached.read(MAX_RECORD))
    losses.note(_UNATTACHED, place)
    return b""

"""HAR, as browsers and proxies save it."""

import base64
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TextIO
from urllib.parse import urlencode

from toolc.diagnostics import Place
from toolc.traces.calls import Exchange
from toolc.traces.formats import fields
from toolc.traces.formats.stream import ITEM, records


def read(text: TextIO, file: str) -> Iterator[Exchange]:
    entries = records(text, file, {("log", "entries", ITEM)})
    expected = "a HAR entry with a request that has a method and a URL"
    return fields.exchanges(entries, _exchange, expected)


def _exchange(place: Place, entry: Any) -> Exchange:
    request, response = entry["request"], entry.get("response") or {}
    return Exchange(
        place,
        method=request["method"].upper(),
        url=request["url"].strip(),
        request_headers=fields.headers(_pairs(request.get("headers"))),
        request_body=_content(request.get("postData") or {}),
        status=int(response.get("status") or 0),
        response_headers=fields.headers(_pairs(response.get("headers"))),
        response_body=_content(response.get("content") or {}),
        time=fields.moment(entry.get("startedDateTime")),
    )


def _pairs(named: Any) -> list[tuple[str, Any]]:
    return [(item["name"], item.get("value", "")) for item in named or ()]


def _content(content: Any) -> bytes:
    text = content.get("text") or urlencode(_pairs(content.get("params")))
    if content.get("encoding") == "base64":
        # Tools that scrub a HAR replace the text and leave the encoding.
        with suppress(ValueError):
            return fields.body(base64.b64decode(text))
    return fields.body(text)

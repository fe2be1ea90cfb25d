"""VCR cassettes, in JSON or YAML: those of vcrpy, Ruby's VCR and Betamax."""

import base64
from collections.abc import Iterator
from typing import Any, TextIO

from toolc.diagnostics import Place
from toolc.traces.calls import Exchange
from toolc.traces.formats import fields
from toolc.traces.formats.stream import ITEM, records

KEYS = ("interactions", "http_interactions")


def read(text: TextIO, file: str, *, is_json: bool = True) -> Iterator[Exchange]:
    found = records(text, file, {(key, ITEM) for key in KEYS}, is_json=is_json)
    expected = "a cassette's interaction with a request and a response"
    return fields.exchanges(found, _exchange, expected)


def _exchange(place: Place, interaction: Any) -> Exchange:
    request, response = interaction["request"], interaction["response"]
    status = response.get("status_code") or response["status"]
    return Exchange(
        place,
        method=request["method"].upper(),
        url=request["uri"].strip(),
        request_headers=fields.headers((request.get("headers") or {}).items()),
        request_body=_body(request.get("body")),
        status=int(status["code"] if isinstance(status, dict) else status),
        response_headers=fields.headers((response.get("headers") or {}).items()),
        response_body=_body(response.get("body") or response.get("content")),
        time=fields.moment(interaction.get("recorded_at")),
    )


def _body(body: Any) -> bytes:
    if isinstance(body, dict):
        encoded = body.get("base64_string")
        body = base64.b64decode(encoded) if encoded else body.get("string")
    return fields.body(body) if isinstance(body, str | bytes) else b""

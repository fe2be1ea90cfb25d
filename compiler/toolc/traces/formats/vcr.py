"""VCR cassettes, in JSON or YAML: those of vcrpy, Ruby's VCR and Betamax."""

import base64
from collections.abc import Iterator
from functools import partial
from typing import Any, TextIO

from toolc.diagnostics import Place
from toolc.traces.calls import Exchange
from toolc.traces.formats import fields
from toolc.traces.formats.losses import Losses
from toolc.traces.formats.stream import ITEM, records

KEYS = ("interactions", "http_interactions")


def read(text: TextIO, losses: Losses, *, is_json: bool = True) -> Iterator[Exchange]:
    found = records(text, losses, {(key, ITEM) for key in KEYS}, is_json=is_json)
    expected = "a cassette's interaction with a request and a response"
    return fields.exchanges(found, partial(_exchange, losses), expected, losses)


def _exchange(losses: Losses, place: Place, interaction: Any) -> Exchange:
    request, response = interaction["request"], interaction["response"]
    status = response.get("status_code") or response["status"]
    sent, received = (fields.headers(it.get("headers")) for it in (request, response))
    reply = _body(response.get("body") or response.get("content"))
    return Exchange(
        place,
        method=request["method"].upper(),
        url=request["uri"].strip(),
        request_headers=sent,
        request_body=fields.unpacked(_body(request.get("body")), sent, place, losses),
        status=int(status["code"] if isinstance(status, dict) else status),
        response_headers=received,
        response_body=fields.unpacked(reply, received, place, losses),
        time=fields.moment(interaction.get("recorded_at")),
    )


def _body(body: Any) -> bytes:
    if isinstance(body, dict):
        encoded = body.get("base64_string")
        body = base64.b64decode(encoded) if encoded else body.get("string")
    if isinstance(body, str):
        return fields.body(body)
    return body if isinstance(body, bytes) else b""

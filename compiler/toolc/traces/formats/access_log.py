"""Access logs of nginx and Envoy: their default lines, or a JSON object a line."""

import re
from collections.abc import Collection, Iterator
from typing import Any, TextIO

from toolc.diagnostics import Place
from toolc.traces.calls import Exchange, parse_json
from toolc.traces.formats import fields
from toolc.traces.formats.losses import Losses
from toolc.traces.formats.stream import lines

REQUEST = re.compile(
    r'\[(?P<time>[^\[\]\n]{19,40})\] "(?P<method>[A-Z]{3,10}) (?P<target>[^\s"]+)'
    r' HTTP/[\d.]+" (?P<status>\d{1,3})\b'
)
"""What both have in common. nginx names the client before it, and Envoy after."""

_QUOTED = re.compile(r'"([^"]*)"')
_JSON_NAMES = {
    "method": ("method", "request_method"),
    "target": ("request_uri", "path", "uri"),
    "status": ("response_code", "status"),
    "time": ("start_time", "msec", "time_iso8601", "time_local", "time", "timestamp"),
    "host": ("authority", "http_host", "host"),
    "address": ("remote_addr", "downstream_remote_address"),
    "forwarded_for": ("x_forwarded_for", "http_x_forwarded_for"),
    "user": ("remote_user",),
    "agent": ("user_agent", "http_user_agent"),
}
"""Those of Istio's JSON format, and nginx's variables."""
_PORT = re.compile(r"(?<=[\d\]]):\d+$")


def is_json_line(keys: Collection[str]) -> bool:
    marks = ("response_code", "request_uri", "remote_addr", "uri")
    return "url" not in keys and any(key in keys for key in marks)


def read(text: TextIO, losses: Losses) -> Iterator[Exchange]:
    return fields.exchanges(
        lines(text, losses.file), _exchange, "a logged request", losses
    )


def _exchange(place: Place, line: str) -> Exchange:
    found = _json_fields(line) if line.lstrip().startswith("{") else _text_fields(line)
    logged = {name: str(it) for name, it in found.items() if it not in (None, "", "-")}
    target = logged["target"]
    if "host" in logged and target.startswith("/"):
        target = f"//{logged['host']}{target}"
    # Behind a proxy, the address is the proxy's, and there may be several.
    address = logged.get("forwarded_for") or _PORT.sub("", logged.get("address", ""))
    return Exchange(
        place,
        method=logged["method"].upper(),
        url=target,
        status=int(logged.get("status", 0)),
        time=fields.moment(logged.get("time")),
        client=" ".join([address, logged.get("user", ""), logged.get("agent", "")]),
    )


def _text_fields(line: str) -> dict[str, Any]:
    request = REQUEST.search(line)
    if request is None:
        raise ValueError("no request")
    quoted = _QUOTED.findall(line, request.end())
    if "/" in request["time"]:
        # An optional prefix, as Docker adds, comes before `address - user`.
        before = zip(
            ("user", "", "address"),
            reversed(line[: request.start()].split()),
            strict=False,
        )
        after = zip(("", "agent", "forwarded_for"), quoted, strict=False)
        return request.groupdict() | dict(before) | dict(after)
    # Istio has more fields than Envoy's default, and ends with the same five in quotes.
    names = ("", "host", "", "agent", "forwarded_for")
    return request.groupdict() | dict(zip(names, reversed(quoted), strict=False))


def _json_fields(line: str) -> dict[str, Any]:
    entry = {
        k.lower().replace("-", "_"): v for k, v in parse_json(line.encode()).items()
    }
    request = zip(
        ("method", "target"), str(entry.get("request", "")).split(), strict=False
    )
    return dict(request) | {
        name: entry[key]
        for name, keys in _JSON_NAMES.items()
        for key in reversed(keys)
        if entry.get(key) not in (None, "", "-")
    }

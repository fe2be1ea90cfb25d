"""OpenTelemetry spans in JSON: those of HTTP clients, and of an agent's tool calls."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, TextIO

from toolc.diagnostics import Place
from toolc.evidence.calls import Exchange, parse_json
from toolc.evidence.formats import fields
from toolc.evidence.formats.stream import ITEM, records

KEYS = ("resourceSpans", "batches", "resourceLogs", "resourceMetrics")

_ROUTES = {
    (resources, ITEM, scopes, ITEM, "spans", ITEM)
    for resources in ("resourceSpans", "batches")
    for scopes in ("scopeSpans", "instrumentationLibrarySpans")
}
_CLIENT = (3, "SPAN_KIND_CLIENT")
_ERROR = (2, "STATUS_CODE_ERROR")
_HEADER = "http.request.header."


def read(text: TextIO, file: str) -> Iterator[Exchange]:
    return fields.exchanges(records(text, file, _ROUTES), _exchange, "an OTLP span")


def _exchange(place: Place, span: Any) -> Exchange | None:
    attributes = _mapping(span.get("attributes"))
    started = span.get("startTimeUnixNano")
    base = Exchange(
        place,
        status=0 if (span.get("status") or {}).get("code") in _ERROR else 200,
        time=int(started) / 1e9 if started else None,
        trace=fields.text(span.get("traceId", "")),
    )
    if attributes.get("gen_ai.operation.name") == "execute_tool":
        name = span.get("name", "").removeprefix("execute_tool ")
        return _tool_call(base, attributes.get("gen_ai.tool.name", name), attributes)
    return _request(base, attributes) if span.get("kind") in _CLIENT else None


def _tool_call(base: Exchange, name: str, attributes: Mapping[str, Any]) -> Exchange:
    arguments = parse_json(fields.body(attributes.get("gen_ai.tool.call.arguments")))
    return replace(
        base,
        operation=name.strip(),
        arguments=arguments if isinstance(arguments, dict) else {},
        response_body=fields.body(attributes.get("gen_ai.tool.call.result")),
    )


def _request(base: Exchange, attributes: Mapping[str, Any]) -> Exchange | None:
    def first(*names: str) -> Any:
        return next((attributes[name] for name in names if attributes.get(name)), None)

    method = first("http.request.method", "http.method")
    url = first("url.full", "http.url", "http.target", "url.path")
    if not (method and url):
        return None
    if "?" not in url and (query := first("url.query")):
        url = f"{url}?{query}"
    return replace(
        base,
        method=method.upper(),
        url=url.strip(),
        status=int(
            first("http.response.status_code", "http.status_code") or base.status
        ),
        request_headers=fields.headers(
            (name.removeprefix(_HEADER), value)
            for name, value in attributes.items()
            if name.startswith(_HEADER)
        ),
    )


def _mapping(pairs: Any) -> dict[str, Any]:
    return {pair["key"]: _plain(pair.get("value") or {}) for pair in pairs or ()}


def _plain(value: Any) -> Any:
    """The JSON value that an OTLP AnyValue wraps."""
    if "arrayValue" in value:
        return [_plain(item) for item in value["arrayValue"].get("values", ())]
    if "kvlistValue" in value:
        return _mapping(value["kvlistValue"].get("values"))
    if "intValue" in value:
        return int(value["intValue"])
    return next(iter(value.values()), None)

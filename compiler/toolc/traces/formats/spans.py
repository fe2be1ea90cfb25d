"""Spans as OTLP or Jaeger export them: those of HTTP clients, and of tool calls."""

from collections.abc import Iterator, Mapping
from typing import Any, TextIO

from toolc.diagnostics import Place
from toolc.frozen import replace
from toolc.traces.calls import Exchange, parse_json
from toolc.traces.formats import fields
from toolc.traces.formats.losses import Losses
from toolc.traces.formats.stream import ITEM, records, records_by_line

OTLP_KEYS = ("resourceSpans", "batches", "resourceLogs", "resourceMetrics")

_OTLP_ROUTES = {
    (*envelope, resources, ITEM, scopes, ITEM, "spans", ITEM)
    # As the collector writes it, and as the APIs of Tempo and Jaeger give it.
    for envelope in ((), ("trace",), ("result",))
    for resources in ("resourceSpans", "batches")
    for scopes in ("scopeSpans", "instrumentationLibrarySpans")
}
_JAEGER_ROUTES = {("data", ITEM, "spans", ITEM), ("spans", ITEM)}
_CLIENT = (3, "SPAN_KIND_CLIENT", "client")
_ERROR = (2, "STATUS_CODE_ERROR")


def read_otlp(
    text: TextIO, losses: Losses, *, by_line: bool = False
) -> Iterator[Exchange]:
    spans = (records_by_line if by_line else records)(text, losses, _OTLP_ROUTES)
    return fields.exchanges(spans, _otlp, "an OTLP span", losses)


def read_jaeger(text: TextIO, losses: Losses) -> Iterator[Exchange]:
    spans = records(text, losses, _JAEGER_ROUTES)
    return fields.exchanges(spans, _jaeger, "a Jaeger span", losses)


def _otlp(place: Place, span: Any) -> Exchange | None:
    started = span.get("startTimeUnixNano")
    base = Exchange(
        place,
        status=0 if (span.get("status") or {}).get("code") in _ERROR else 200,
        time=int(started) / 1e9 if started else None,
        trace=fields.text(span.get("traceId", "")),
    )
    attributes = _mapping(span.get("attributes"))
    return _call(base, span.get("name", ""), span.get("kind"), attributes)


def _jaeger(place: Place, span: Any) -> Exchange | None:
    tags = {tag["key"]: tag.get("value") for tag in span.get("tags") or ()}
    base = Exchange(
        place,
        status=0 if tags.get("error") is True else 200,
        time=int(span["startTime"]) / 1e6,
        trace=fields.text(span["traceID"]),
    )
    return _call(base, span.get("operationName", ""), tags.get("span.kind"), tags)


def _call(
    base: Exchange, name: str, kind: object, attributes: Mapping[str, Any]
) -> Exchange | None:
    if attributes.get("gen_ai.operation.name") == "execute_tool":
        name = name.removeprefix("execute_tool ")
        return _tool_call(base, attributes.get("gen_ai.tool.name", name), attributes)
    return _request(base, attributes) if kind in _CLIENT else None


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
        request_headers=_headers(attributes, "http.request.header."),
        response_headers=_headers(attributes, "http.response.header."),
    )


def _headers(attributes: Mapping[str, Any], prefix: str) -> dict[str, str]:
    return fields.headers(
        (name.removeprefix(prefix), value)
        for name, value in attributes.items()
        if name.startswith(prefix)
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

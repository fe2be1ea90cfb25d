"""Calls and requests as spans, by OpenTelemetry's conventions for MCP, GenAI and HTTP."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from .watch import Exchange, Watch

_HEADER = "traceparent"
# Not the global propagator: baggage may hold anything, and is none of the API's business.
_W3C = TraceContextTextMapPropagator()


@contextmanager
def of_call(watch: Watch) -> Iterator[None]:
    verb = watch.protocol.get("mcp.method.name", "execute_tool")
    kind = trace.SpanKind.SERVER if watch.protocol else trace.SpanKind.INTERNAL
    parent = _W3C.extract({_HEADER: watch.traceparent}) if watch.traceparent else None
    attributes = {
        **watch.protocol,
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": watch.called,
        "enduser.id": watch.caller,
    }
    with _span(f"{verb} {watch.called or ''}", kind, attributes, parent) as span:
        if (context := span.get_span_context()).is_valid:
            watch.trace_id = trace.format_trace_id(context.trace_id)
        try:
            yield
        finally:
            if watch.tool and watch.tool != watch.called:
                span.set_attribute("toolc.tool.name", watch.tool)
            if watch.error:
                span.set_attribute("toolc.error.code", watch.error)
                _fail(span, "tool_error" if watch.protocol else watch.error)


@contextmanager
def of_request(exchange: Exchange) -> Iterator[None]:
    sent, route = exchange.sent, exchange.route
    # No `url.full`, whose path and query hold the call's arguments.
    attributes = {
        "http.request.method": sent.method,
        "server.address": sent.url.host,
        "server.port": sent.url.port or (443 if sent.url.scheme == "https" else 80),
        "url.scheme": sent.url.scheme,
        "url.template": route or None,
    }
    with _span(f"{sent.method} {route}", trace.SpanKind.CLIENT, attributes) as span:
        carrier: dict[str, str] = {}
        if exchange.to_api and _HEADER not in sent.headers:
            _W3C.inject(carrier)
        if ours := carrier.get(_HEADER):
            sent.headers[_HEADER] = ours
        try:
            yield
        finally:
            if ours:
                del sent.headers[_HEADER]  # A redirect copies them.
            if status := exchange.status:
                span.set_attribute("http.response.status_code", status)
            if exchange.error or (status or 0) >= 400:
                _fail(span, exchange.error or str(status))


def _span(
    name: str,
    kind: trace.SpanKind,
    attributes: Mapping[str, Any],
    parent: Context | None = None,
) -> AbstractContextManager[trace.Span]:
    return trace.get_tracer("toolc").start_as_current_span(
        name.strip(),
        parent,
        kind,
        {key: it for key, it in attributes.items() if it is not None},
        record_exception=False,
        set_status_on_exception=False,
    )


def _fail(span: trace.Span, kind: str) -> None:
    span.set_attribute("error.type", kind)
    span.set_status(trace.StatusCode.ERROR)

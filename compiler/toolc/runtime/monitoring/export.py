"""Sends a server's spans where OpenTelemetry's standard variables say."""

import logging
import os
import sys
from collections.abc import Callable
from importlib import import_module
from threading import Thread
from typing import Any

from opentelemetry import trace

from .watch import log

_SECONDS_TO_FLUSH = 3
_INSTALL = "pip install opentelemetry-sdk opentelemetry-exporter-otlp-proto-http"
_OTLP = {"http/protobuf": "http", "grpc": "grpc"}


def export_spans(service: str) -> Callable[[], None]:
    """Gives the function that sends the last of them."""
    usual = "otlp" if _otlp_setting("ENDPOINT") else "none"
    names = (os.environ.get("OTEL_TRACES_EXPORTER") or usual).lower().split(",")
    wanted = {name.strip() for name in names} - {"none", ""}
    is_off = os.environ.get("OTEL_SDK_DISABLED", "").strip().lower() == "true"
    # `opentelemetry-instrument` has set one up already.
    is_unset = isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider)
    if wanted and is_unset and not is_off:
        # A platform may set the variables for all its programs, so the server goes on.
        try:
            trace.set_tracer_provider(_provider(service, wanted))
        except ImportError as problem:
            way = "Install toolc[otel], or run: " + _INSTALL
            if "grpc" in str(problem):
                way = "Run: pip install opentelemetry-exporter-otlp-proto-grpc"
            log(logging.WARNING, "no_spans", message=f"OTEL_* asks for spans. {way}")
        except ValueError as problem:
            log(logging.WARNING, "no_spans", message=str(problem))
    return _flush


def _provider(service: str, exporters: set[str]) -> Any:
    sdk, export, resources = (
        import_module(f"opentelemetry.sdk.{name}")
        for name in ("trace", "trace.export", "resources")
    )
    resource = resources.Resource.create()
    if resource.attributes["service.name"].startswith("unknown_service"):
        resource = resource.merge(resources.Resource({"service.name": service}))
    provider = sdk.TracerProvider(resource=resource, shutdown_on_exit=False)
    protocol = _OTLP.get(_otlp_setting("PROTOCOL") or "http/protobuf")
    if exporters - {"otlp", "console"} or ("otlp" in exporters and not protocol):
        raise ValueError(
            "OTEL_TRACES_EXPORTER may be otlp or console, and OTEL_EXPORTER_OTLP_PROTOCOL"
            " http/protobuf or grpc. For others, start with opentelemetry-instrument."
        )
    for name in exporters:
        if name == "otlp":
            module = f"opentelemetry.exporter.otlp.proto.{protocol}.trace_exporter"
            exporter = import_module(module).OTLPSpanExporter()
        else:
            # Its usual place, stdout, may be carrying the protocol.
            exporter = export.ConsoleSpanExporter(
                out=sys.stderr, formatter=lambda it: it.to_json(indent=None) + "\n"
            )
        provider.add_span_processor(export.BatchSpanProcessor(exporter))
    return provider


def _otlp_setting(name: str) -> str:
    names = f"OTEL_EXPORTER_OTLP_TRACES_{name}", f"OTEL_EXPORTER_OTLP_{name}"
    return next(filter(None, map(os.environ.get, names)), "").strip()


def _flush() -> None:
    if flush := getattr(trace.get_tracer_provider(), "force_flush", None):
        # It takes no notice of its own timeout while a collector is down.
        flushing = Thread(target=flush, daemon=True)
        flushing.start()
        flushing.join(_SECONDS_TO_FLUSH)

"""Follows each call and its requests, for the log, the spans and progress alike.

Only names from the package, codes and counts are taken, so no value can leak from here.
"""

import json
import logging
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

from ..calls import Result
from ..endpoint import Endpoint
from ..errors import ToolError
from ..secrets import mask
from ..writes.pauses import Paused

if TYPE_CHECKING:
    import httpx2

    from ..tools.tool import Tool

_OUTCOMES = {"would_do": "dry_run", "repeat": "repeat"}
"""By the field of a result that shows it."""
_logger = logging.getLogger("toolc.events")
_logger.addHandler(logging.NullHandler())


@dataclass
class Watch:
    """One call. A server makes it beforehand, with what it knows of the client."""

    protocol: Mapping[str, str] = field(default_factory=dict)
    """The attributes of an MCP request."""
    traceparent: str = ""
    trace_id: str | None = None
    has_begun: bool = False
    called: str | None = None
    """None for a name that no tool has, which could be any text."""
    tool: str | None = None
    """The one that ran, which differs if a built-in was called."""
    caller: str | None = None
    approver: str | None = None
    """Who said yes, if no person was asked."""
    error: str | None = None
    outcome: str = "ok"
    """That of a call with no error."""
    requests: int = 0
    route: str = ""
    """That of the latest request."""
    stage: str = ""
    """How far it has come, where it knows better than its requests say."""
    on_progress: Callable[[], object] | None = None

    def ended(self, result: Result, tool: "Tool | None") -> None:
        self.tool = tool.name if tool else self.called
        self.error = result.data["error"] if result.is_error else None
        self.outcome = next((v for k, v in _OUTCOMES.items() if k in result.data), "ok")


@dataclass
class Exchange:
    """One HTTP request. Each retry and redirect is another."""

    endpoint: Endpoint
    sent: "httpx2.Request"
    to_api: bool
    status: int | None = None
    error: str | None = None

    @property
    def route(self) -> str:
        path: str = mask(self.endpoint.path.partition("?")[0])
        return path


watching: ContextVar[Watch | None] = ContextVar("watching", default=None)


def log(level: int, event: str, **fields: Any) -> None:
    """The record has `event` and `fields`, for a formatter that wants them apart."""
    if _logger.isEnabledFor(level):
        fields = {name: it for name, it in fields.items() if it is not None}
        extra = {"event": event, "fields": fields}
        _logger.log(level, "%s %s", event, json.dumps(fields, default=str), extra=extra)


@contextmanager
def watched_call(called: str | None, caller: str | None) -> Iterator[Watch]:
    prepared = watching.get()
    watch = prepared if prepared and not prepared.has_begun else Watch()
    watch.has_begun, watch.caller = True, caller
    watch.called = watch.tool = called
    mark, began, spans = watching.set(watch), time.perf_counter(), _spans()
    try:
        with spans.of_call(watch) if spans else nullcontext(), _NotingErrors(watch):
            yield watch
    finally:
        watching.reset(mark)
        log(
            logging.WARNING if watch.error else logging.INFO,
            "call",
            tool=watch.tool,
            via=None if watch.tool == called else called,
            caller=caller,
            outcome=watch.error or watch.outcome,
            approved_by=watch.approver,
            duration_ms=_since(began),
            requests=watch.requests,
            trace_id=watch.trace_id,
        )


@contextmanager
def watched_request(
    endpoint: Endpoint, sent: "httpx2.Request", *, at_home: bool
) -> Iterator[Exchange]:
    watch = watching.get() or Watch()
    # A token server's endpoint has no path.
    exchange = Exchange(endpoint, sent, to_api=at_home and bool(endpoint.path))
    watch.requests += 1
    if watch.on_progress:
        watch.route = f"{sent.method} {exchange.route}" if endpoint.path else ""
        if watch.requests > 1:
            watch.on_progress()
    began, spans = time.perf_counter(), _spans()
    try:
        with (
            spans.of_request(exchange) if spans else nullcontext(),
            _NotingErrors(exchange),
        ):
            yield exchange
    finally:
        if _logger.isEnabledFor(logging.DEBUG):
            log(
                logging.DEBUG,
                "request",
                tool=watch.called,
                caller=watch.caller,
                method=sent.method,
                host=sent.url.host,
                route=exchange.route or None,
                status=exchange.status,
                error=exchange.error,
                duration_ms=_since(began),
                trace_id=watch.trace_id,
            )


def reached(stage: str) -> None:
    """`stage` is shown to the user, and so holds no value."""
    if watch := watching.get():
        watch.stage = stage


@dataclass
class _NotingErrors(AbstractContextManager[None]):
    """By their kind alone, since an exception's text may quote anything."""

    subject: Watch | Exchange

    def __exit__(self, _: object, problem: object, __: object) -> None:
        if isinstance(problem, ToolError):
            self.subject.error = problem.code
        elif isinstance(problem, Exception):
            self.subject.error = type(problem).__name__
        elif isinstance(problem, Paused) and isinstance(self.subject, Watch):
            self.subject.outcome = "paused"
        elif problem is not None:
            self.subject.error = "cancelled"


def _spans() -> ModuleType | None:
    """Only a program that has imported OpenTelemetry's API can have turned it on."""
    if not sys.modules.get("opentelemetry.trace"):
        return None
    # Another thread may be halfway through it, and importing waits for that one.
    trace = import_module("opentelemetry.trace")
    if isinstance(
        trace.get_tracer_provider(),
        trace.ProxyTracerProvider | trace.NoOpTracerProvider,
    ):
        return None
    from . import spans

    return spans


def _since(began: float) -> float:
    return round((time.perf_counter() - began) * 1000, 1)

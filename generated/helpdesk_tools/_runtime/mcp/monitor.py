"""What a server adds to the log and the spans: its start, its stop and each call's origin."""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from mcp.server import ServerRequestContext

from ..endpoint import Api
from ..monitoring.export import export_spans
from ..monitoring.lines import json_lines
from ..monitoring.watch import Watch, log, watching

_TRACEPARENT = re.compile(r"00-(?!0{32})([\da-f]{32})-(?!0{16})[\da-f]{16}-[\da-f]{2}")
_at_stop: list[Callable[[], object]] = []


@contextmanager
def monitored(api: Api, level: str) -> Iterator[None]:
    with json_lines(level) as handler:
        _at_stop.extend([handler.flush, export_spans(api.name)])
        try:
            yield
        finally:
            wind_up()


def started(api: Api, **fields: Any) -> None:
    log(logging.INFO, "start", api=api.name, **fields)
    at_stop(lambda: log(logging.INFO, "stop"))


def at_stop(action: Callable[[], object]) -> None:
    _at_stop.append(action)


def wind_up() -> None:
    """Called in so many words before a signal ends the process, which runs no `finally`."""
    while _at_stop:
        _at_stop.pop()()


@contextmanager
def arriving(request: ServerRequestContext[Any, Any]) -> Iterator[None]:
    """A call that is started in here continues the client's trace."""
    http = request.request
    protocol = {
        "mcp.method.name": request.method,
        "mcp.protocol.version": request.protocol_version,
        "network.transport": "tcp" if http else "pipe",
    }
    if isinstance(request.request_id, int):
        protocol["jsonrpc.request.id"] = str(request.request_id)
    watch = Watch(protocol)
    offered = (request.meta or {}, http.headers if http else {})
    for carrier in offered:
        if found := _TRACEPARENT.fullmatch(str(carrier.get("traceparent"))):
            watch.traceparent, watch.trace_id = found[0], found[1]
            break
    mark = watching.set(watch)
    try:
        yield
    finally:
        watching.reset(mark)

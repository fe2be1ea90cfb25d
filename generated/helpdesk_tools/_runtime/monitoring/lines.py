"""A server's log: one JSON object a line, on stderr."""

import json
import logging
import os
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from threading import Event, Thread
from typing import Any

from ..errors import clip
from ..secrets import mask
from ..secrets.logs import outline
from .watch import watching

_MOST_WAITING = 10_000
_SECONDS_TO_FLUSH = 2
_SECONDS_BETWEEN_WRITES = 0.01
_QUOTING = ("asyncio", "mcp", "opentelemetry", "sse_starlette", "urllib3", "uvicorn")
"""These libraries quote what a client sent, or a collector's key."""


@contextmanager
def json_lines(level: str) -> Iterator[logging.Handler]:
    """Libraries stay at warnings, since below that they log URLs and bodies."""
    root, ours, handler = logging.getLogger(), logging.getLogger("toolc"), _Lines()
    before = ours.level
    handler.setLevel(level.upper())
    ours.setLevel(level.upper())
    root.addHandler(handler)
    logging.captureWarnings(True)
    try:
        yield handler
    finally:
        logging.captureWarnings(False)
        root.removeHandler(handler)
        ours.setLevel(before)
        handler.close()


class _Lines(logging.Handler):
    """Writes from a thread, or a client that never reads stderr would stop every call."""

    def __init__(self) -> None:
        super().__init__()
        self._waiting: deque[str] = deque()
        self._dropped, self._is_open = 0, True
        self._wake, self._idle = Event(), Event()
        Thread(target=self._write, daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        if len(self._waiting) >= _MOST_WAITING:
            self._dropped += 1
            return
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(
                timespec="milliseconds"
            ),
            "level": record.levelname.lower(),
            **_fields(record),
        }
        if self._dropped:
            entry["lines_dropped"], self._dropped = self._dropped, 0
        # As ASCII, so that no text can end the line or steer a terminal.
        self._waiting.append(json.dumps(entry, default=str) + "\n")
        self._wake.set()

    def flush(self) -> None:
        """Waits once for a reader that has stalled, and not again as Python exits."""
        if self._is_open:
            self._idle.clear()
            self._wake.set()
            self._idle.wait(_SECONDS_TO_FLUSH)

    def close(self) -> None:
        self.flush()
        self._is_open = False
        self._wake.set()
        super().close()

    def _write(self) -> None:
        while self._is_open:
            self._wake.wait()
            self._wake.clear()
            lines = [self._waiting.popleft() for _ in range(len(self._waiting))]
            data = "".join(lines).encode()
            # Not sys.stderr, whose lock a stalled write would hold against the exit.
            with suppress(OSError):
                while data:
                    data = data[os.write(2, data) :]
            if not self._waiting:
                self._idle.set()
            time.sleep(_SECONDS_BETWEEN_WRITES)


def _fields(record: logging.LogRecord) -> dict[str, Any]:
    if record.name == "toolc.events":
        return {"event": vars(record)["event"], **vars(record)["fields"]}
    event = "error" if record.levelno >= logging.ERROR else "message"
    fields: dict[str, Any] = {"event": event, "logger": record.name}
    fields["message"] = _message(record)
    if record.exc_info and (problem := record.exc_info[1]):
        fields |= outline(problem)
    fields |= vars(record).get("outline", {})
    if (watch := watching.get()) and watch.has_begun:
        about = {"tool": watch.called, "caller": watch.caller}
        fields |= {k: v for k, v in (about | {"trace_id": watch.trace_id}).items() if v}
    return fields


def _message(record: logging.LogRecord) -> str:
    text = str(record.msg)
    # As in logging itself, arguments that do not fit the text are no reason to fail.
    with suppress(TypeError, ValueError, KeyError):
        if record.name == "py.warnings":
            text = "".join(record.getMessage().partition("Warning")[:2])
        elif record.name.partition(".")[0] not in _QUOTING:
            text = record.getMessage()
        elif record.args:
            text %= tuple(
                it if isinstance(it, int | float) else "..." for it in record.args
            )
    return clip(mask(text.strip().partition("\n")[0]), 500)

"""Masks what is logged during a call, by toolc and by the HTTP library, at any level."""

import logging
import re
from traceback import format_exception, walk_tb
from typing import Any

from .masking import mask
from .names import MASK
from .scope import running

# A filter does not reach a logger's children, so each one that writes is named.
_LOGGERS = (
    "toolc",
    "toolc.tools",
    "httpx2",
    *(f"httpcore2.{it}" for it in ("connection", "http11", "http2", "proxy", "socks")),
    "hpack.hpack",
    "hpack.table",
)
_MOST_FRAMES = 20
_HEADER = re.compile(r"""\(b'([\w-]+)', b(['"])((?:(?!\2)[^\\]|\\.)*+)\2\)""")
_PLAIN_HEADER = re.compile(
    r"(?i)content-(type|length|encoding)|transfer-encoding|connection|date|server"
    r"|retry-after|.*rate-?limit.*"
)


def guard_logs() -> None:
    for name in _LOGGERS:
        logging.getLogger(name).addFilter(_masked)


def _masked(record: logging.LogRecord) -> bool:
    """The host's own requests are logged as they always were."""
    if (secrets := running.get()) is None:
        return True
    if record.name.startswith("hpack"):
        return False  # It logs each header of HTTP/2 in several encodings.
    # A reply's headers are logged before it is read, when its secrets are not yet known.
    message = _HEADER.sub(_header, record.getMessage())
    for url, shown in secrets.shown_urls.items():
        message = message.replace(url, shown)
    record.msg, record.args = mask(message, echoes=True), None
    if record.exc_info and (problem := record.exc_info[1]):
        # A handler would print the exception itself, or send its frames' values away.
        trace = "".join(format_exception(problem)).rstrip()
        record.outline = outline(problem)
        record.exc_info, record.exc_text = None, mask(trace, echoes=True)
    return True


def outline(problem: BaseException) -> dict[str, Any]:
    """Its kind and its place, without its text, which may quote any value."""
    while isinstance(problem, BaseExceptionGroup):
        problem = problem.exceptions[0]
    stack = [
        f"{frame.f_code.co_filename}:{line} in {frame.f_code.co_name}"
        for frame, line in walk_tb(problem.__traceback__)
    ]
    return {"exception": type(problem).__name__, "stack": stack[-_MOST_FRAMES:]}


def _header(found: re.Match[str]) -> str:
    plain = _PLAIN_HEADER.fullmatch(found[1])
    return found[0] if plain else f"(b'{found[1]}', b'{MASK}')"

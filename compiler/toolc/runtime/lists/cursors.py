"""The `cursor` of a result, which finds its place again in a list that has changed."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ..errors import ToolError
from ..http.request import Request
from ..values import digest, parse_json, to_json
from .moves import may_set


@dataclass(frozen=True)
class Cursor:
    values: Mapping[str, Any] = field(default_factory=dict)
    """The paging values that ask for a page."""
    by_link: bool = False
    """Whether they come from a link's query, which may also lack some of the caller's."""
    before: int = 0
    """How many rows came before that page."""
    skip: int = 0
    """Which row from there is the anchor."""
    anchor: str = ""
    """That row's fingerprint. A page that a token asks for starts right without one."""
    shown: bool = False
    """Whether the anchor is the last row shown, since the next had not been read."""
    longest: int = 0
    """The most rows that a page has held."""
    total: int = 0
    follows: str = ""
    """The fingerprint of the row before a token's page, which must not come again."""


def encode(cursor: Cursor, request: Request, caller: str | None = None) -> str:
    values, *rest = vars(cursor).values()
    state = [values, *(it if isinstance(it, str) else int(it) for it in rest)]
    text = urlsafe_b64encode(to_json(state).encode()).decode()
    return text.rstrip("=") + _seal(state, request, caller)


def decode(text: str, request: Request, caller: str | None = None) -> Cursor:
    with suppress(ValueError, TypeError, RecursionError):
        state = parse_json(urlsafe_b64decode(text[:-4] + "=="))
        cursor = Cursor(*state)
        counts = cursor.before, cursor.skip, cursor.longest, cursor.total
        if (
            text[-4:] == _seal(state, request, caller)
            and all(isinstance(it, int) and it >= 0 for it in counts)
            and isinstance(cursor.values, dict)
            # It comes back through the model, so it may set nothing but paging values.
            and all(may_set(request, *pair) for pair in cursor.values.items())
        ):
            return cursor
    raise ToolError(
        "invalid_cursor",
        "This `cursor` does not continue this list. Copy it exactly from the last"
        " result and keep the other arguments as they were, or leave it out to"
        " start again.",
    )


def _seal(state: Any, request: Request, caller: str | None) -> str:
    """Shows a cursor that was mistyped, or that is for other arguments or callers."""
    return digest(request.values, state, *filter(None, [caller]))[:4]

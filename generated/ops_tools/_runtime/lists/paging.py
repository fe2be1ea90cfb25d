"""Reads a list across its pages, and gives a cursor for any row of it."""

import json
import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import parse_qs, urljoin, urlsplit

from ..endpoint import BY_HAND
from ..errors import ToolError
from ..http.servers import origin
from ..http.wire import Request
from ..response import Response
from ..results.fields import spelled
from ..results.payload import envelope_fields, find_rows, with_included
from ..values import at, digest, put, to_json

Send = Callable[[Request], Awaitable[Response]]

EVERY_ROW = 10_000
"""The most that is read of a list which a tool searches rather than shows."""
_MOST_PAGES = 100
_USUAL_MAX_SIZE = 100
_PAST_THE_END = (400, 404, 416, 422)
_NEXT_LINK = re.compile(
    r"""<([^<>]*)>[^<]*?;\s*rel\s*=\s*(?:"(?:[^"]* )?next[ "]|next\b)""", re.IGNORECASE
)
# A cursor comes back through the model, so it may set nothing but paging values.
_PAGING_NAME = re.compile(
    r"(?i).*(page|cursor|offset|skip|marker|continu|after|before).*"
    r"|\W?(next|start|since|until|from|max|last|limit|size|count|top|p)([\W_]?(id|at|token|key))?"
)
# What an envelope may say though the spec does not, by its path in snake case.
_SAYS_LINK = re.compile(r"(^|_)next(_page|_records)?(_(link|url|uri|href))?$")
_SAYS_TOKEN = re.compile(r"(^|_)next_(\w+_)?(cursor|token|after)$")
_SAYS_MORE = re.compile(r"(^|_)has_(more|next|next_page)$")
_SAYS_TOTAL = re.compile(
    r"(^|_)total_(count|docs|elements|entries|items|records|results)$"
    r"|^(hits_total_value|odata_count|d_count)$"
)
_MAY_SAY_TOTAL = re.compile(r"^((data|meta|pagination|paging)_)?total$")
_SAYS_POSITION = re.compile(
    r"(^|(current|data|info|meta|pageable|pagination|paging)_)"
    r"page(_(index|no|num|number))?$|^number$"
)
_ABOUT_LIST = re.compile(r"(?i)pag(e|in)|meta|link|cursor|next|odata|info|total")
"""An object beside the rows that speaks of them, and not of some other thing."""


@dataclass(frozen=True)
class _Position:
    """The row `skip` rows after the start of the page that `values` asks for."""

    values: Mapping[str, Any] = field(default_factory=dict)
    skip: int = 0
    before: int = 0
    """How many rows come before that page."""


async def read_list(
    send: Send, request: Request, wanted: int, cursor: str | None = None
) -> Response:
    """Up to `wanted` rows. `more` is false only when the list is known to end there."""
    return await _Reader(send, request, wanted, cursor).read()


class _Reader:
    def __init__(
        self, send: Send, request: Request, wanted: int, cursor: str | None
    ) -> None:
        self._send, self._request, self._wanted = send, request, wanted
        self._paging = request.endpoint.paging or BY_HAND
        self._undriven = self._paging == BY_HAND
        """Whether the spec gave no way to move through the list."""
        self._rows_path = request.endpoint.rows or ""
        self._start = self._decode(cursor) if cursor else _Position()
        self._rows: list[Any] = []
        self._marks = [(0, self._start.values)]
        """Each page that a cursor can name: the index of its first row, its values."""
        self._total: int | None = None
        self._dead_end = False
        """Whether no request is known to give the rows after these."""
        self._ended = False
        """Whether a reply said that the list ends."""

    async def read(self) -> Response:
        request = self._with(self._start.values or self._size())
        first = await self._page(request)
        if request.endpoint.rows is None:
            self._rows_path = find_rows(first.data, request.endpoint.paging is not None)
        if not isinstance(self._rows_of(first), list):
            return first
        more = await self._read_on(request, first)
        skip, seen = self._start.skip, self._start.before + len(self._rows)
        items = self._rows[skip : skip + self._wanted]
        total = self._total if (self._total or 0) >= seen else None
        # The caller's own `page` may have passed over rows, which `seen` lacks.
        body = self._request.body if isinstance(self._request.body, dict) else {}
        moved = self._ended and any(map(self._is_paging, [*self._request.query, *body]))
        is_paged = self._undriven and bool(more or moved or request.endpoint.paging)
        is_open = not self._ended or (moved and not total)
        by_hand = is_paged and self._dead_end and is_open
        whole = total if is_paged and total else seen
        return replace(
            first,
            data=put(first.data, self._rows_path, lambda _: items, add=True),
            items=items,
            total=total if more or by_hand else whole,
            by_hand=by_hand,
            more=more or len(self._rows) > skip + len(items),
            cursor_after=self._cursor_after,
        )

    async def _page(self, request: Request) -> Response:
        page = await self._send(request)
        return replace(page, data=with_included(page.data))

    async def _read_on(self, request: Request, page: Response) -> bool:
        """Gathers rows, and says whether the list may go on after the last of them."""
        enough, previous, goes_on = self._start.skip + self._wanted, None, None
        for _ in range(_MOST_PAGES):
            rows = self._rows_of(page)
            # A server that ignores the paging parameter repeats itself.
            if not isinstance(rows, list) or (rows and rows == previous):
                self._dead_end = True
                return bool(goes_on or page.cut)
            self._rows += rows
            goes_on, previous = self._evidence(request, page, rows), rows
            self._ended = goes_on is False
            following = None if self._ended else self._next(request, page, rows)
            if following is None or following == request:
                capped = len(rows) == self._paging.max_size
                # Only a list that starts over each time can be asked for more rows.
                grows = self._is_full(request, rows) and not self._paging.parameter
                self._dead_end = capped or not grows
                return bool(goes_on and rows)
            if len(self._rows) >= enough + (0 if goes_on else 1):
                return True
            # With no evidence even a short page proves nothing, as servers cap its size.
            try:
                request, page = following, await self._page(following)
            except ToolError as error:
                refused = error.details.get("status") in _PAST_THE_END
                if refused and (not goes_on or self._undriven):
                    # What looked like a link may have been a token.
                    self._dead_end = bool(goes_on)
                    return bool(goes_on)
                if len(self._rows) < enough:
                    raise
                break  # That page was read only to see if there is one.
        return True

    def _rows_of(self, page: Response) -> Any:
        """Servers write an empty list as null, as an empty object or as no body."""
        rows, head = page.at(self._rows_path), self._rows_path.partition(".")[0]
        says_none = not page.data or (isinstance(page.data, dict) and head in page.data)
        return [] if rows is None and says_none else rows

    def _size(self) -> dict[str, int]:
        paging = self._paging
        size = min(self._wanted, paging.max_size or _USUAL_MAX_SIZE)
        if not paging.parameter:
            # The list starts over each time, and one row more shows if it goes on.
            size += self._start.skip + 1
        return {paging.size: min(size, paging.max_size or size)} if paging.size else {}

    def _is_full(self, request: Request, rows: list[Any]) -> bool:
        return str(len(rows)) == str(self._sent(request, self._paging.size))

    def _with(self, values: Mapping[str, Any]) -> Request:
        location = self._paging.location
        return self._request.filled({f"{location}.{k}": v for k, v in values.items()})

    def _sent(self, request: Request, name: str | None) -> Any:
        return getattr(request, self._paging.location).get(name) if name else None

    def _evidence(
        self, request: Request, page: Response, rows: list[Any]
    ) -> bool | None:
        """Whether the reply says that more rows follow. None if it does not say."""
        paging = self._paging
        total = page.at(paging.total) if paging.total else self._counted(page)
        with suppress(TypeError, ValueError, OverflowError):
            self._total = int(page.header("x-total-count") if total is None else total)
        flag = (
            page.at(paging.more) if paging.more else self._said(page, _SAYS_MORE, bool)
        )
        if isinstance(flag, bool):
            return flag
        token = self._token(page) if paging.next else self._said(page, _SAYS_TOKEN, str)
        if self._link(page) or (token and paging.kind in ("cursor", "link")):
            return True
        paged_by_links = re.search(
            r'rel="?(prev|first|last)', page.header("link") or ""
        )
        # With no parameter to move by, only a link can have led to this page.
        by_link = self._undriven and (request.link or self._start.values)
        if paged_by_links or by_link or not rows:
            return False
        seen = self._start.before + len(self._rows)
        full = self._is_full(request, rows)
        if full and self._total == len(rows):
            self._total = None  # It may count only this page.
        if self._total is not None and seen <= self._total:
            return seen < self._total
        if paging.kind == "offset" and paging.next and not full:
            return False  # A server that held rows back would have given its link.
        return True if full and not paging.parameter else None

    def _counted(self, page: Response) -> Any:
        """The total, in an envelope that the spec does not give one."""
        if not isinstance(page.data, dict):
            return None
        if {"count", "next", "previous"} <= page.data.keys():
            return page.data["count"]
        # Where nothing is paged, a bare `total` may be a sum of money.
        paged = self._request.endpoint.paging
        return self._said(page, _SAYS_TOTAL, int) or (
            self._said(page, _MAY_SAY_TOTAL, int) if paged else None
        )

    def _said(self, page: Response, name: re.Pattern[str], kind: type) -> Any:
        for path, value in envelope_fields(page.data).items():
            if type(value) is kind and name.search(spelled(path)):
                holder = path.rpartition(".")[0]
                if self._rows_path.startswith(holder) or _ABOUT_LIST.search(holder):
                    return value
        return None

    def _token(self, page: Response) -> Any:
        return (page.at(self._paging.next) or None) if self._paging.next else None

    def _link(self, page: Response) -> str | None:
        token = self._token(page)
        if not (token or self._paging.parameter):
            token = self._said(page, _SAYS_LINK, str)
        # A token in base64 may start with a slash too.
        start = r"https?://|/.*\?|\?" + ("" if self._paging.parameter else "|/")
        found = _NEXT_LINK.search(page.header("link") or "")
        with suppress(ValueError):  # A link that is no URL leads nowhere.
            if isinstance(token, str) and re.match(start, token):
                return urljoin(page.url, token)
            return urljoin(page.url, found[1]) if found else None
        return None

    def _next(
        self, request: Request, page: Response, rows: list[Any]
    ) -> Request | None:
        link = self._link(page) if self._paging.location == "query" else None
        if link and origin(link) == origin(page.url):
            query, usual = _query(link), _query(page.url)
            values = {k: v for k, v in query.items() if self._is_paging(k)}
            changed = {k for k, v in query.items() if usual.get(k) != v}
            if changed and changed <= values.keys():
                self._marks.append((len(self._rows), values))
            following = replace(request, query=query, link=link.partition("?")[0])
            return following.filled(self._injected())
        paging, value = self._paging, self._advance(request, page, rows)
        if paging.parameter is None or value in (None, ""):
            return None
        values = {paging.parameter: value}
        if paging.size and (size := self._sent(request, paging.size)):
            # A link may have left only the remainder of the size that was asked for.
            values |= self._size() if request.link else {paging.size: size}
        self._marks.append((len(self._rows), values))
        return self._with(values)

    def _injected(self) -> dict[str, Any]:
        query, slots = self._request.query, self._request.endpoint.inject
        return {f"query.{k}": v for k, v in query.items() if f"query.{k}" in slots}

    def _advance(self, request: Request, page: Response, rows: list[Any]) -> Any:
        paging = self._paging
        current = self._sent(request, paging.parameter)
        # Specs seldom say whether the count starts at 0 or 1, and replies often do.
        if current is None:
            start = page.at(paging.parameter or "")
            if paging.kind == "page":
                start = self._said(page, _SAYS_POSITION, int)
            current = start if start in (0, 1) else None
        if paging.kind == "page":
            return int(paging.first if current is None else current) + 1
        if paging.kind == "offset":
            seen = self._start.before + len(self._rows)
            return seen if current is None else int(current) + len(rows)
        if paging.kind == "after_id":
            return at(rows[-1], paging.next or "id") if rows else None
        return None if self._link(page) else self._token(page)

    def _is_paging(self, name: str) -> bool:
        declared = name in (self._paging.parameter, self._paging.size)
        injected = f"query.{name}" in self._request.endpoint.inject
        return not injected and (declared or bool(_PAGING_NAME.fullmatch(name)))

    def _cursor_after(self, shown: int) -> str | None:
        index = self._start.skip + shown
        if self._dead_end and index >= len(self._rows):
            return None
        start, values = next(mark for mark in reversed(self._marks) if mark[0] <= index)
        state = [values, index - start, self._start.before + start]
        text = urlsafe_b64encode(to_json(state).encode()).decode()
        return text.rstrip("=") + self._seal(state)

    def _seal(self, state: Any) -> str:
        """Shows a cursor that was mistyped, or that belongs to other arguments."""
        return digest(self._request.values, state)[:4]

    def _decode(self, cursor: str) -> _Position:
        with suppress(ValueError, TypeError, RecursionError):
            state = json.loads(urlsafe_b64decode(cursor[:-4] + "=="))
            if cursor[-4:] == self._seal(state) and all(map(self._is_paging, state[0])):
                return _Position(*state)
        raise ToolError(
            "invalid_cursor",
            "This `cursor` does not continue this list. Copy it exactly from the last"
            " result and keep the other arguments as they were, or leave it out to"
            " start again.",
        )


def _query(url: str) -> dict[str, Any]:
    found = parse_qs(urlsplit(url).query, keep_blank_values=True)
    return {key: values if values[1:] else values[0] for key, values in found.items()}

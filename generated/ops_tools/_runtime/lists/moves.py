"""The requests that move through a list."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import parse_qs, urlsplit

from ..endpoint import Paging
from ..http.request import Request
from ..http.servers import origin, stays
from ..values import at, to_text
from . import names
from .page import Page

_USUAL_MAX_SIZE = 100
_COUNTING = frozenset(names.PAGE + names.OFFSET + names.MAYBE_OFFSET)


@dataclass(frozen=True)
class Move:
    request: Request
    values: Mapping[str, Any]
    """The paging values that it sends."""
    by_link: bool = False
    by_token: bool = False
    """Whether it names its place, so that rows added or removed before do not shift it."""
    overlap: int = 0
    """How many rows that were read already it asks for again."""
    repeatable: bool = True
    """Whether `values` are enough to make it again from a cursor."""


def may_set(request: Request, name: str, value: Any) -> bool:
    """Whether a cursor may give a parameter this value. None only leaves it out."""
    endpoint = request.endpoint
    paging = endpoint.paging or Paging()
    if any(slot.partition(".")[2] == name for slot in endpoint.inject):
        return False
    return value is None or name in paging.parameters or names.may_move(name)


class Mover:
    def __init__(self, request: Request) -> None:
        self._request = request
        self._paging = paging = request.endpoint.paging or Paging()
        held = getattr(request, paging.location)
        held = at(held, paging.within) if paging.within else held
        self._given: dict[str, Any] = dict(held) if isinstance(held, Mapping) else {}
        self._first = paging.first
        self._home = ""
        """The URL of the first request."""

    @property
    def is_moved(self) -> bool:
        """Whether the caller's own paging arguments may have passed over rows."""
        paging = self._paging
        given = [name for name, it in self._given.items() if it not in (None, "")]
        moves = names.MOVING_WORDS.union(
            names.PAGE, names.OFFSET, names.TOKEN, ["token"]
        )
        is_offered = paging.by_hand or not paging.parameter
        return is_offered and any(
            name != paging.size
            and (name in paging.parameters or names.plain(name) in moves)
            for name in given
        )

    def start(self, rows: int, *, page: int | None = None) -> Move:
        """For the first so many rows."""
        paging, values = self._paging, self._size(rows)
        if paging.required and paging.position and not paging.by_hand:
            usual = int(bool(paging.page)) if self._first is None else self._first
            values[paging.position] = usual if page is None else page
        return self._with(values)

    def resume(self, values: Mapping[str, Any], by_link: bool, rows: int) -> Move:
        paging = self._paging
        by_token = _has_token(values, paging)
        if by_link:
            query = {**self._request.query, **values}
            query = {name: it for name, it in query.items() if it is not None}
            return Move(replace(self._request, query=query), values, True, by_token)
        # A page's number holds only for the size that it was counted in.
        sized = {} if paging.page else self._size(rows)
        return self._with({**values, **sized}, by_token=by_token)

    def unsized(self, move: Move) -> Move:
        values = {k: v for k, v in move.values.items() if k != self._paging.size}
        return self._with(values, by_token=move.by_token)

    def asked(self, move: Move) -> int | None:
        """How many rows it asks for."""
        return self._sent(move, self._paging.size)

    def following(
        self, move: Move, page: Page, read: int, overlap: bool
    ) -> Move | None:
        """`read` is how many rows lie before the next. `overlap` reads one of them again."""
        paging, rows = self._paging, page.rows or []
        self._home = self._home or page.response.url
        if link := self._followed(move, page):
            return link
        size: dict[str, Any] = {}
        if paging.size and (asked := self.asked(move)):
            # A link may have left only the remainder of the size that was asked for.
            is_rest = move.by_link and not paging.page
            size = self._size(_USUAL_MAX_SIZE) if is_rest else {paging.size: asked}
        if paging.cursor and page.token:
            return self._with({paging.cursor: page.token, **size}, by_token=True)
        key = at(rows[-1], paging.row_key or "id") if paging.after and rows else None
        if paging.after and key is not None:
            return self._with({paging.after: key, **size}, by_token=True)
        now = self._sent(move, paging.position)
        if now is None and not read - len(rows):
            self._first = page.start if page.start in (0, 1) else self._first
        if paging.page and (now is not None or not move.by_token):
            # Unless pages are known to count from 1, page 1 may be the second.
            first = page.following_number == 2 or self._first or 0
            return self._with(
                {paging.page: (first if now is None else now) + 1, **size}
            )
        if paging.offset and rows:
            again = int(overlap and len(rows) > 1)
            offset = (self._first or 0) + read if now is None else now + len(rows)
            return self._with({paging.offset: offset - again, **size}, overlap=again)
        if len(rows) == self.asked(move) and not (paging.parameter or move.by_link):
            # A list that starts over each time can only be asked for more rows.
            larger = self._size(len(rows) * 4, paging.max_size or len(rows) * 4)
            return self._with(larger, overlap=len(rows)) if larger else None
        return None

    def one_further(self, move: Move) -> Move | None:
        """For a move that gave the first page again, as the count starts at 1."""
        name = self._paging.position
        now = self._sent(move, name)
        if name is None or now is None or move.by_link or now - move.overlap > 1:
            return None
        return self._with({**move.values, name: now + 1}, overlap=move.overlap)

    def one_back(self, move: Move) -> Move | None:
        """For a move to a numbered page, the page before it."""
        name = self._paging.page
        now = self._sent(move, name)
        if name is None or not now or move.by_link:
            return None
        return self._with({**move.values, name: now - 1})

    def _size(self, rows: int, most: int | None = None) -> dict[str, Any]:
        paging = self._paging
        if paging.size is None or paging.size in self._given:
            return {}
        most = most or paging.max_size or max(_USUAL_MAX_SIZE, paging.default_size or 0)
        size = max(min(rows, most), paging.min_size)
        if paging.sizes:
            size = next((it for it in paging.sizes if it >= size), paging.sizes[-1])
        return {paging.size: size}

    def _sent(self, move: Move, name: str | None) -> int | None:
        text = to_text({**self._given, **move.values}.get(name or ""))
        return (
            int(text) if text.isascii() and text.isdecimal() and not text[18:] else None
        )

    def _with(
        self, values: Mapping[str, Any], *, by_token: bool = False, overlap: int = 0
    ) -> Move:
        paging = self._paging
        sent = {k: to_text(v) if k in paging.as_text else v for k, v in values.items()}
        if paging.within and sent:
            sent = {paging.within: {**self._given, **sent}}
        slots = {f"{paging.location}.{name}": it for name, it in sent.items()}
        return Move(self._request.filled(slots), values, False, by_token, overlap)

    def _followed(self, move: Move, page: Page) -> Move | None:
        paging, request = self._paging, self._request
        link = page.link and _at_home(page.link, page.response.url)
        if not link or (paging.location == "body" and paging.parameter):
            return None
        query, usual = _query(link), _query(self._home)
        values = {
            k: v for k, v in query.items() if k in move.values or usual.get(k) != v
        }
        by_token = _has_token(values, paging)
        is_same_list = urlsplit(link).path == urlsplit(self._home).path
        if not is_same_list and request.body is not None:
            request = replace(request, body=None)
            request = replace(request, endpoint=replace(request.endpoint, method="GET"))
        # A token stands for the whole query, but a count is of this list's rows only.
        own = {**request.query, **({} if paging.within else move.values)}
        lost = {k: v for k, v in own.items() if k in usual and k not in query}
        counts = is_same_list and not by_token
        kept = {k: v for k, v in lost.items() if counts and k != paging.position}
        injected = {
            k: v for k, v in own.items() if f"query.{k}" in request.endpoint.inject
        }
        values |= {k: None for k in lost if k not in kept and k not in injected}
        values |= {k: v for k, v in kept.items() if k in move.values}
        # A link spells the caller's filters in its own way, and those stay as they are.
        ours = {k: v for k, v in values.items() if may_set(request, k, v)}
        repeatable = (
            is_same_list and values.keys() - ours.keys() <= request.query.keys()
        )
        following = replace(request, query=kept | injected, link=link)
        return Move(following, ours, True, not counts, repeatable=repeatable)


def _has_token(values: Mapping[str, Any], paging: Paging) -> bool:
    """Whether something other than a count says where the page starts."""
    return any(
        value is not None
        and name != paging.size
        and (plain := names.plain(name)) not in names.SIZE + names.MAYBE_SIZE
        and not (
            to_text(value).isdecimal()
            and (plain in _COUNTING or name == paging.position)
        )
        and (name in (paging.cursor, paging.after) or names.may_move(name))
        for name, value in values.items()
    )


def _at_home(link: str, home: str) -> str | None:
    """Behind a proxy, a server gets its own scheme, host or prefix wrong."""
    there, here = urlsplit(link), urlsplit(home)
    if not origin(link):
        return None
    paths = there.path.rstrip("/"), here.path.rstrip("/")
    is_near = stays(link, home) or there.netloc == here.netloc
    lost_prefix = paths[0] and paths[1].endswith(paths[0]) and paths[0] != paths[1]
    if lost_prefix or (not is_near and paths[0].endswith(paths[1])):
        return f"{origin(home)}{here.path}?{there.query}"
    return f"{origin(home)}{there.path}?{there.query}" if is_near else None


def _query(url: str) -> dict[str, Any]:
    found = parse_qs(urlsplit(url).query, keep_blank_values=True)
    return {key: values if values[1:] else values[0] for key, values in found.items()}

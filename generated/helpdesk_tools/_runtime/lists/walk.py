"""Reads a list's pages in order, and notes what stops it."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..endpoint import Paging
from ..errors import ToolError, clip
from ..http.request import Request
from ..response import Response
from ..results.cleaning import with_included
from ..results.envelopes import as_array, find_rows
from ..values import at
from .cursors import Cursor
from .habits import Habits
from .moves import Move, Mover
from .names import plain
from .page import Page
from .proof import LEAST_USUAL_SIZE, Proof
from .rows import Rows

Send = Callable[[Request], Awaitable[Response]]

REFUSALS = (400, 404, 416, 422)
"""The statuses with which asking for the same page again is of no use."""
CHANGED = "The list changed while it was read, so rows may be missing or repeated."
_MOST_PAGES = 100
_MOST_EMPTY_PAGES = 20


class Walk:
    """From the page that a cursor names, or else from the top."""

    def __init__(
        self, send: Send, request: Request, start: Cursor, strict: bool, habits: Habits
    ) -> None:
        self._send, self._request, self._start = send, request, start
        self._paging = request.endpoint.paging or Paging()
        self._mover = Mover(request)
        self.rows_path = request.endpoint.rows
        self.is_moved = self._mover.is_moved
        self.rows = Rows(start.follows)
        self.proof = Proof(
            request.endpoint.paging, start, self.is_moved, strict, habits
        )
        self.strict, self.habits = strict, habits
        self.pages: list[Page] = []
        self.marks: list[tuple[int, Move]] = []
        """Each page that a cursor can name, after the index of its first row."""
        self.next: Move | None = None
        self.gap = ""
        """Why rows may be missing among those that were read, as a sentence."""
        self.obstacle = ""
        """Why the next page gave no rows, likewise."""
        self.failure: ToolError | None = None
        self._last: Move | None = None
        """The move that gave the last page that was taken."""

    @property
    def seen(self) -> int:
        return self._start.before + len(self.rows.items)

    def lasting(self, move: Move) -> dict[str, Any]:
        """The values that a cursor must hold. Each call picks its own size if it can."""
        is_bound = move.by_link or self._paging.page
        return {
            k: v for k, v in move.values.items() if is_bound or k != self._paging.size
        }

    async def begin(self, rows: int) -> Page:
        """Reads the first page, which may turn out not to be one."""
        start, mover, paging = self._start, self._mover, self._paging
        # One row more shows whether the list goes on, and anchors the cursor.
        rows += not (paging.cursor or paging.after) or bool(paging.position)
        move = mover.start(rows)
        if start.values:
            move = mover.resume(start.values, start.by_link, rows)
        elif paging.by_hand and self.rows_path is None:
            move = Move(self._request, {})
        try:
            page = await self._page(move)
        except ToolError as error:
            if paging.size in start.values or not _refuses_size(error, move, paging):
                raise
            move = mover.unsized(move)
            page = await self._page(move)
        is_guess = (
            paging.page in move.values and paging.first is None and not start.values
        )
        count = len(page.rows or ())
        is_all = (
            page.total == count
            and 0 < count < LEAST_USUAL_SIZE
            and not self.proof.checks_total
        )
        if is_guess and page.rows is not None and not is_all:
            move, page = await self._from_zero(move, page, rows)
        if page.rows is not None:
            self._take(move, page)
        return page

    async def read(self, rows: int, pages: int | None = None) -> None:
        """Until it holds so many rows, and knows whether others follow if it can."""
        proof, most = self.proof, pages or _MOST_PAGES
        while self.next and not self.obstacle and len(self.pages) < most:
            has_enough = len(self.rows.items) >= rows + (not proof.goes_on)
            if has_enough and not (proof.is_presumed and proof.total):
                return
            move = self.next
            try:
                await self._read(move, await self._page(move))
            except ToolError as error:
                if error.status == 404 and await self._is_past_short_page(move):
                    self.next = None
                    proof.settle(True)
                    return
                if error.status in REFUSALS:
                    self.next = None
                else:
                    self.failure = error
                is_past_end = proof.is_presumed and (proof.total or error.status == 404)
                if self.next or not is_past_end:
                    self.obstacle = f"The next page failed: {clip(error.message)}"
        if proof.is_presumed and not (self.next or self.obstacle):
            proof.settle(await self._counts_every_page())

    async def _is_past_short_page(self, missing: Move) -> bool:
        """Whether a page is not found only because the list ends before it.

        If the last one is found by its number, the way of asking is not at fault.
        """
        proof, back = self.proof, self._mover.one_back(missing)
        if proof.goes_on or proof.is_presumed or proof.may_be_full or proof.total:
            return False
        with suppress(ToolError):
            return bool(back and (await self._page(back)).rows == self.pages[-1].rows)
        return False

    async def _counts_every_page(self) -> bool:
        """With no next page to ask for, a smaller one shows what a total counts."""
        paging, total = self._paging, self.proof.total or 0
        if total <= 1 or paging.parameter or not paging.size:
            return True
        try:
            small = await self._page(self._mover.start(1))
        except ToolError as error:
            return error.status in REFUSALS
        if small.total is not None and small.rows:
            self.habits.counts_list |= small.total > len(small.rows)
            self.habits.may_count_page |= small.total == len(small.rows) < total
        return small.total == total

    async def _read(self, move: Move, page: Page) -> None:
        is_hollow = page.response.data is None and page.response.status == 200
        if page.rows is None or is_hollow:
            self.obstacle = "The next page was not a page of this list."
        elif page.rows and any(page.rows == it.rows for it in self.pages):
            self.next = None if self.pages[1:] else self._mover.one_further(move)
            self.pages.append(page)
            is_past_end = self.proof.is_presumed and not self.habits.counts_page
            if self.next is None and not is_past_end:
                self.obstacle = "Asked for more, the API gave the same rows again."
        else:
            last, was_full = self._last, self.proof.goes_on or self.proof.may_be_full
            is_joined = self._take(move, page)
            if last and not (is_joined or self.gap) and (page.rows or was_full):
                await self._look_back(last)
            recent = self.pages[-_MOST_EMPTY_PAGES:]
            if self.next and sum(not it.rows for it in recent) == _MOST_EMPTY_PAGES:
                self.obstacle = (
                    f"The API gave {_MOST_EMPTY_PAGES} empty pages in a row."
                )

    async def _look_back(self, move: Move) -> None:
        """A row removed between two requests pulls another back onto the earlier page."""
        rows = None
        with suppress(ToolError):
            rows = (await self._page(move)).rows
        if rows is None:
            self.gap = "A page could not be checked, so rows may be missing."
        elif self.rows.ends_in_new_row(rows):
            self.gap = CHANGED

    async def _page(self, move: Move) -> Page:
        reply = await self._send(move.request)
        data, declared = with_included(reply.data), self.rows_path
        is_array = self._request.endpoint.rows == ""
        reply = replace(reply, data=as_array(data) if is_array else data)
        if declared is None or not (self.pages or _has_array(reply.data, declared)):
            # Where the spec is silent or wrong, the first reply shows where the rows are.
            found = find_rows(reply.data, bool(self._request.endpoint.paging))
            is_found = declared is None or _has_array(reply.data, found)
            self.rows_path = found if is_found else declared
        return Page(reply, self.rows_path or "", self._paging)

    async def _from_zero(self, move: Move, page: Page, rows: int) -> tuple[Move, Page]:
        """Page 1 had to be named, though it may be the second."""
        earlier = self._mover.start(rows, page=0)
        try:
            zero = await self._page(earlier)
            rows_before = zero.rows
        except ToolError as error:
            rows_before = [] if error.status in REFUSALS else None
        if rows_before is None:
            self.gap = "Page 0 could not be read, so any rows on it are missing."
        return (
            (earlier, zero)
            if rows_before and rows_before != page.rows
            else (move, page)
        )

    def _take(self, move: Move, page: Page) -> bool:
        """Gives whether something shows if rows slipped between it and the last page."""
        rows, held, proof = page.rows or [], len(self.rows.items), self.proof
        total = proof.total if self.pages else None
        must_overlap = move.overlap if rows or proof.may_be_full else 0
        overlap = self.rows.add(rows, move.overlap)
        if move.repeatable:
            self.marks.append((held - overlap, move))
        self.pages.append(page)
        proof.take(move, page, self._mover.asked(move), self.seen)
        shrank = total and proof.total is not None and proof.total < total
        if self.rows.reordered or shrank or overlap < must_overlap:
            self.gap = CHANGED
        elif page.is_partial:
            self.gap = "The API says that it did not find every row."
        self._last, self.next = move, None
        # An empty page may have been filtered, unless the total lies behind it.
        is_past = (proof.total or 0) <= len(self.pages) * proof.longest
        may_pass = not rows and (proof.goes_on or proof.is_presumed or not is_past)
        if proof.goes_on is not False and (len(self.rows.items) > held or may_pass):
            # With no total, only a row that is read twice shows that none slipped by.
            following = self._mover.following(
                move, page, self.seen, proof.total is None
            )
            if following and following.request != move.request:
                self.next = following
        return move.by_token or bool(overlap) or None not in (total, proof.total)


def _has_array(data: Any, path: str) -> bool:
    return isinstance(at(data, path), list) and isinstance(data, list) != bool(path)


def _refuses_size(error: ToolError, move: Move, paging: Paging) -> bool:
    """The server has a largest size that the spec does not give."""
    is_ours = paging.size in move.values and error.status in (400, 422)
    said = plain(error.message + str(error.details))
    return is_ours and any(it in said for it in (plain(paging.size or ""), "pagesize"))

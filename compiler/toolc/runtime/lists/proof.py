"""Whether the pages so far prove that a list ends, or that it goes on."""

from ..endpoint import Paging
from .cursors import Cursor
from .moves import Move
from .names import HEADER
from .page import Page


class Proof:
    def __init__(self, paging: Paging | None, start: Cursor, is_moved: bool) -> None:
        self._is_paged, self._paging = paging is not None, paging or Paging()
        self._is_moved = is_moved
        self.total = start.total or None
        """The API's own count of the rows, if it can be believed."""
        self.longest = start.longest
        self.goes_on: bool | None = None
        """Whether rows follow those that were read. None if nothing proves either."""
        self._pages = 0
        self._is_steady = bool(start.total or not start.before)
        """Whether the count has stayed as it was on the first page."""
        self._budget: int | None = None
        """Of the rows that toolc last asked for itself, how many links have not given."""

    def take(self, move: Move, page: Page, asked: int | None, seen: int) -> None:
        """`asked` is the size that the move gave, and `seen` counts this page's rows too."""
        count = len(page.rows or ())
        if not (move.by_link and self._pages):
            self._budget = asked
        self._budget = None if self._budget is None else self._budget - count
        self._pages += 1
        self.total = self._total(move, page, asked, seen)
        self.goes_on = self._evidence(move, page, asked, seen)
        self.longest = max(self.longest, count)

    def _total(
        self, move: Move, page: Page, asked: int | None, seen: int
    ) -> int | None:
        total, count = page.total, len(page.rows or ())
        leads_on = page.link or page.token
        is_paged = self._is_paged or leads_on or move.by_link
        if total is None and (
            self.total or (is_paged and (page.maybe_total or 0) > count)
        ):
            total = page.maybe_total
        if total is None:
            return self.total
        if total == count and (count < seen or leads_on or count == asked):
            return None  # It may count only this page.
        # Behind a token, rows that were read may have gone, so a new count says nothing.
        self._is_steady = self._is_steady and self.total in (None, total)
        return total if self._is_steady or not move.by_token else None

    def _evidence(
        self, move: Move, page: Page, asked: int | None, seen: int
    ) -> bool | None:
        count = len(page.rows or ())
        if page.more:
            return True
        way_on = (page.link or page.token) if page.more is None else None
        sent = move.values.get(self._paging.cursor or ""), page.response.url
        # A server that filters its pages leaves some empty, but a count runs out.
        may_be_empty = way_on not in sent and (move.by_token or self._pages == 1)
        if way_on and (count or may_be_empty):
            return True
        if (self.total or 0) > seen and not self._is_moved:
            return True if count else None
        if page.more is False or not count or self.total == seen:
            return False
        if page.pages and not self._is_moved:
            return seen <= (page.pages - 1) * max(self.longest, count)
        if self._omits_next(move, page) or self._is_short(page, asked):
            return False
        return None if self._is_paged or page.hints else False

    def _omits_next(self, move: Move, page: Page) -> bool:
        """Whether the reply would name the next page if there were one."""
        paging = self._paging
        # OData's `$top` is a budget: its links end there, though the list does not.
        if self._budget == 0 and not (paging.cursor or paging.page):
            return False
        if page.omits_link:
            return True
        # Beside an offset, a cursor may come only to those who ask by cursor.
        if paging.cursor and paging.position and not move.by_token:
            return False
        is_led = move.by_link or (move.by_token and paging.cursor in move.values)
        is_declared = paging.next not in (None, f"{HEADER}link")
        return page.omits_token or ((is_led or is_declared) and not page.may_lead_on)

    def _is_short(self, page: Page, asked: int | None) -> bool:
        """Whether the page has fewer rows than the server is known to give."""
        paging, count = self._paging, len(page.rows or ())
        if asked and count >= asked:
            return False
        if count < self.longest:
            return True
        promised = page.size or (asked and paging.max_size) or paging.default_size or 0
        # A deployment may cap pages below what is promised, at some round number.
        is_round = count % 5 == 0 or count % 8 == 0
        return not is_round and (count < promised or paging.next == f"{HEADER}link")

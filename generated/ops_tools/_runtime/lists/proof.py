"""Whether the pages so far prove that a list ends, or that it goes on."""

from ..endpoint import Paging
from .cursors import Cursor
from .habits import Habits
from .moves import Move
from .names import HEADER
from .page import Page

_LEAST_CAP = 5
"""No server is expected to cap its pages lower than this while it promises more."""
_LEAST_USUAL_CAP, LEAST_USUAL_SIZE = 20, 10
"""Servers commonly stop at ten rows, and at any round number from twenty if asked for more."""


class Proof:
    def __init__(
        self,
        paging: Paging | None,
        start: Cursor,
        is_moved: bool,
        strict: bool,
        habits: Habits,
    ) -> None:
        self._is_paged, self._paging = paging is not None, paging or Paging()
        self._is_moved, self._strict, self._habits = is_moved, strict, habits
        self.total = start.total or None
        """The API's own count of the rows, if it can be believed."""
        self.longest = start.longest
        self.goes_on: bool | None = None
        """Whether rows follow those that were read. None if nothing proves either."""
        self.is_presumed = False
        """Whether only a count shows the end, which holds unless a next page has rows."""
        self.may_be_full = False
        """Whether the last page is as long as pages are known or likely to be."""
        self._pages = 0
        self._is_steady = bool(start.total or not start.before)
        """Whether the count has stayed as it was on the first page."""
        self._budget: int | None = None
        """Of the rows that toolc last asked for itself, how many links have not given."""
        self._last: tuple[int, int] | None = None
        """The last page's length, unless it was as asked, and the rows seen with it."""

    @property
    def checks_total(self) -> bool:
        """Whether a total that equals the first page is checked, however short that is."""
        habits = self._habits
        return habits.has_suspect_total or (self._strict and not habits.has_true_total)

    def take(self, move: Move, page: Page, asked: int | None, seen: int) -> None:
        """`asked` is the size that the move gave, and `seen` counts this page's rows too."""
        count = len(page.rows or ())
        if not (move.by_link and self._pages):
            self._budget = asked
        self._budget = None if self._budget is None else self._budget - count
        self._pages += 1
        self.is_presumed = False
        least = _LEAST_USUAL_CAP if asked else LEAST_USUAL_SIZE
        is_usual = count >= max(least, self.longest) and _is_round(count)
        if self._last and self._last[0] and seen > self._last[1]:
            self._habits.caps.add(self._last[0])
        self.may_be_full = (
            is_usual
            or count in (asked, self.longest or None, *self._habits.caps)
            or (
                count > self.longest
                and count in (LEAST_USUAL_SIZE, self._paging.default_size)
            )
        )
        self.total = self._total(move, page, asked, seen)
        self.goes_on = self._evidence(move, page, asked, seen)
        self.longest = max(self.longest, count)
        self._last = None if count == asked else (count, seen)

    def settle(self, has_ended: bool) -> None:
        """Keeps or drops a presumed end. Where it is dropped, so is the total."""
        self.is_presumed = False
        if has_ended:
            self.goes_on = False
        else:
            self.total = None

    def _total(
        self, move: Move, page: Page, asked: int | None, seen: int
    ) -> int | None:
        total, count = page.total, len(page.rows or ())
        leads_on = page.link or page.token
        is_paged = self._is_paged or leads_on or move.by_link
        self._habits.counts_list |= (total or 0) > count
        if total is None and (
            self.total or (is_paged and (page.maybe_total or 0) > count)
        ):
            total = page.maybe_total
        if total is None:
            return self.total
        if total == count and (count < seen or leads_on or count == asked):
            self._habits.may_count_page |= count > 0
            self._habits.counts_page |= 0 < count < seen
            return None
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
        follows_rows = not self._last or self._last[0]
        if way_on and way_on not in sent and follows_rows and self.total is None:
            # It may have been filtered, or its links may never run out.
            return self._ends(unless=True)
        if page.more is False or not count:
            return False
        is_counted = self.total == seen
        pages = None if self._is_moved or is_counted else page.pages
        if pages and seen <= (pages - 1) * max(self.longest, count):
            return True
        if self._omits_next(move, page) or not (self._is_paged or page.hints):
            return False
        if is_counted:
            # On a first page, the total may count only that page.
            self.is_presumed = count == seen and (self.may_be_full or self.checks_total)
            return None if self.is_presumed else False
        if pages:
            # They may have been counted in the size that was asked for, above the cap.
            return self._ends(unless=self.may_be_full and count != asked)
        if asked and count >= asked:
            return None
        if count < self.longest:
            # A server that filters its pages makes them uneven, or a little short.
            is_even = self.longest == asked or _is_round(self.longest)
            return self._ends(unless=not is_even or count > self.longest * 0.75)
        if count > self.longest and self._is_short(page, asked):
            return self._ends(unless=count >= _LEAST_CAP or self.may_be_full)
        return None

    def _ends(self, *, unless: bool) -> bool | None:
        self.is_presumed = unless or self._strict
        return None if self.is_presumed else False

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
        """Whether the page has fewer rows than the spec or the reply promises."""
        paging, count = self._paging, len(page.rows or ())
        # The largest size that may be asked for is too weak a promise to go unchecked.
        largest = asked and (paging.parameter or count < _LEAST_CAP) and paging.max_size
        promised = page.size or largest or paging.default_size or 0
        is_under = count < promised or paging.next == f"{HEADER}link"
        return is_under and not _is_round(count)


def _is_round(count: int) -> bool:
    """As the size of a page is when people choose it."""
    return count % 5 == 0 or count % 8 == 0

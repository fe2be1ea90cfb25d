"""Reads a list across its pages, and gives a cursor for any row of it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ..endpoint import Paging
from ..errors import ToolError
from ..http.request import Request
from ..response import Response
from ..results.envelopes import find_rows
from ..values import put
from .cursors import Cursor, decode, encode
from .habits import Habits
from .names import HEADER
from .page import Page
from .walk import CHANGED, REFUSALS, Send, Walk

EVERY_ROW = 10_000
"""The most that is read of a list which a tool searches rather than shows."""
_Seal = Callable[[Cursor], str]
_UNSAID = "The API does not say that the list ends here."


async def read_list(
    send: Send,
    request: Request,
    wanted: int,
    cursor: str | None = None,
    *,
    caller: str | None = None,
    strict: bool = False,
    habits: Habits | None = None,
    page_rows: int | None = None,
) -> Response:
    """Up to `wanted` rows. `more` is false only on proof that the list ends there.

    `strict` asks for the next page wherever only a count of rows shows the end. It is for
    rows that are summed, counted or written to, where a missing one does not show.
    `page_rows` is the largest page to ask for, and lifts the limit on their number.
    """
    start = decode(cursor, request, caller) if cursor else Cursor()
    walk = Walk(send, request, start, strict, habits or Habits())
    index = start.skip + start.shown
    try:
        first = await walk.begin(page_rows or index + wanted)
    except ToolError as error:
        # The list may have shrunk, and lost the page.
        if not (start.anchor and start.before and error.status in REFUSALS):
            raise
    else:
        if first.rows is None:
            return first.response
        await walk.read(index + wanted, wanted if page_rows else None)
    if start.anchor:
        walk, index = await _find_place(send, request, walk, start, wanted)
    return _result(walk, request, index, wanted, caller)


def judged(reply: Response) -> Response:
    """An array that was not read as a list, which is not whole if its headers say so."""
    if not isinstance(reply.data, list):
        return reply
    page = Page(reply, "", Paging())
    if not (unread := _unread(page)):
        return reply
    return replace(reply, items=reply.data, more=True, doubt=_UNSAID, unread=unread)


def partial_list(reply: Response) -> str:
    """The path to the rows, if what was read as one record is a page that others follow."""
    if not (path := find_rows(reply.data, paged=False)):
        return ""
    return path if _goes_on(Page(reply, path, Paging())) else ""


def partial_write(reply: Response) -> str:
    """What to say if a write answers with a page: some reach only that page's rows."""
    path = find_rows(reply.data, paged=True)
    if not (path or isinstance(reply.data, list)):
        return ""
    page = Page(reply, path, Paging())
    if not (page.rows and _goes_on(page)):
        return ""
    query = (page.link or "").partition("?")[2]
    return (
        f"The reply is one page of a longer list, so the write may have reached only"
        f" these {len(page.rows)} rows. Check with a read before you call it done."
    ) + (f" The next page has the values {query}" if query else "")


def _goes_on(page: Page) -> bool:
    is_short = (page.total or 0) > len(page.rows or ())
    leads_on = page.more is None and (page.link or page.token)
    return bool(is_short or page.more or leads_on)


async def _find_place(
    send: Send, request: Request, walk: Walk, start: Cursor, wanted: int
) -> tuple[Walk, int]:
    """The index of the row to go on with, wherever changes to the list have put it."""
    was = start.skip
    found = walk.rows.find(start.anchor, was)
    if found is None and start.before:
        walk = Walk(send, request, Cursor(), walk.strict, walk.habits)
        was = start.before + start.skip
        if (await walk.begin(was + wanted)).rows is None:
            raise ToolError(
                "invalid_cursor", f"{CHANGED} Start again without `cursor`."
            )
        await walk.read(was + wanted)
        found = walk.rows.find(start.anchor, was)
    total = walk.proof.total
    grown = total - start.total if total is not None and start.total else None
    index = max((was + (grown or 0) if found is None else found) + start.shown, 0)
    await walk.read(index + wanted)
    # A row that moved by itself, as an edit moves it in an order by time, marks no place.
    is_explained = found is not None and (
        found - was in (0, grown) or (grown is None and found < was and not start.shown)
    )
    if not is_explained:
        walk.gap = CHANGED
    return walk, index


def _result(
    walk: Walk, request: Request, index: int, wanted: int, caller: str | None
) -> Response:
    seal = partial(encode, request=request, caller=caller)
    items, total = walk.rows.items[index : index + wanted], walk.proof.total
    if walk.failure and not items:
        raise walk.failure
    is_open = walk.proof.goes_on is not False
    holds_more = len(walk.rows.items) > index + len(items)
    if walk.obstacle and not items:
        walk.next = None  # The same cursor would come back for ever.
    is_stuck = is_open and walk.next is None
    obstacle = "" if holds_more else walk.obstacle or (_no_way_on(walk) * is_stuck)
    if total is not None and total < walk.seen + is_open:
        total = None
    if not (is_open or walk.gap or walk.is_moved):
        total = walk.seen
    # Where toolc can go no further, the way on may be in the last reply.
    page = walk.pages[-1 if is_stuck else 0]
    data = page.response.data
    for path in page.false_counts:
        data = put(data, path, lambda _: None, add=False)
    return replace(
        page.response,
        data=put(data, walk.rows_path or "", lambda _: items, add=True),
        items=items,
        total=total,
        more=is_open or holds_more or bool(walk.gap),
        doubt=f"{walk.gap} {obstacle}".strip(),
        by_hand=walk.is_moved or (is_stuck and _has_own_arguments(request)),
        unread=_unread(page) if is_stuck and not holds_more else {},
        cursor_after=partial(_cursor_after, walk, seal, index),
    )


def _unread(page: Page) -> dict[str, str]:
    headers = (path for path in page.hints if path.startswith(HEADER))
    return {path.removeprefix(HEADER): page.hints[path] for path in headers}


def _has_own_arguments(request: Request) -> bool:
    return bool(request.endpoint.paging and request.endpoint.paging.by_hand)


def _no_way_on(walk: Walk) -> str:
    if walk.proof.goes_on:
        return "The API says that more follow."
    if (walk.proof.total or 0) > walk.seen:
        return "The API counts more rows than it gave."
    return _UNSAID


def _cursor_after(walk: Walk, seal: _Seal, start: int, shown: int) -> str | None:
    index, held = start + shown, len(walk.rows.items)
    before, following = walk.seen - held, walk.next
    if index >= held and following is None:
        return None
    cursor = Cursor(longest=walk.proof.longest, total=walk.proof.total or 0)
    if index == held and following and following.by_token and following.repeatable:
        cursor = replace(
            cursor,
            values=walk.lasting(following),
            by_link=following.by_link,
            before=walk.seen,
            follows=walk.rows.fingerprint(-1) if held else "",
        )
        return seal(cursor)
    anchor = min(index, held - 1)
    if anchor < 0 or (index >= held and not shown):
        return None
    first, move = next(it for it in reversed(walk.marks) if it[0] <= anchor)
    cursor = replace(
        cursor,
        values=walk.lasting(move),
        by_link=move.by_link,
        before=before + first,
        skip=anchor - first,
        anchor=walk.rows.fingerprint(anchor),
        shown=anchor < index,
    )
    return seal(cursor)

"""The requests that a list's replies lead to, and what is then said of its end."""

import asyncio
from dataclasses import replace
from types import SimpleNamespace

import pytest

from toolc.runtime import Endpoint, Paging, Response, ToolError
from toolc.runtime.http.request import Request
from toolc.runtime.lists.habits import Habits
from toolc.runtime.lists.paging import read_list
from toolc.runtime.lists.whole import WholeLists

PAGES, SIZED = Paging(page="page"), Paging(page="page", size="limit", first=1)
OFFSETS, TOKENS = Paging(offset="skip"), Paging(cursor="c", next="next")
NAMED_PAGE = Paging(page="page", required=True)
ENDS = {"has_more": False}
GONE, REFUSED, DOWN = (ToolError("failed", "No.", status=it) for it in (404, 400, 503))


def rows(start, end, **beside):
    return {"data": [{"id": n} for n in range(start, end)], **beside}


def read(
    paging, replies, *, wanted=30, cursor=None, strict=False, habits=None, **given
):
    """`replies` is by what follows the list's URL. Anything else is not found."""
    asked = []

    async def send(request):
        url = request.url("http://api/v1")
        asked.append(url.removeprefix("http://api/v1/rows"))
        reply = replies.get(asked[-1], GONE)
        if isinstance(reply, list):
            reply = reply[min(asked.count(asked[-1]), len(reply)) - 1]
        if isinstance(reply, ToolError):
            raise reply
        return Response(reply, url=url)

    request = Request(Endpoint("GET", "/rows", rows="data", paging=paging), **given)
    return asyncio.run(
        read_list(send, request, wanted, cursor, strict=strict, habits=habits)
    ), asked


# fmt: off
@pytest.mark.parametrize(("paging", "first", "second"), [
    (PAGES, rows(0, 3), "?page=1"),
    (PAGES, rows(0, 3, page=1), "?page=2"),
    (PAGES, rows(0, 3, page=0), "?page=1"),
    (PAGES, rows(0, 3, page=2), "?page=1"),
    (PAGES, rows(0, 3, next_page=2), "?page=2"),
    (replace(PAGES, first=1), rows(0, 3), "?page=2"),
    (OFFSETS, rows(0, 3), "?skip=2"),
    (OFFSETS, rows(0, 2), "?skip=1"),
    (OFFSETS, rows(0, 1), "?skip=1"),
    (OFFSETS, rows(0, 3, total_count=9), "?skip=3"),
    (OFFSETS, rows(0, 3, total_count=9, offset=1), "?skip=4"),
    (replace(OFFSETS, cursor="c"), rows(0, 3, next="t"), "?c=t"),
    (replace(OFFSETS, cursor="c", next="next"), rows(0, 3, has_more=True), "?skip=2"),
    (Paging(after="after"), rows(0, 3), "?after=2"),
    (Paging(after="after", row_key="key"), {"data": [{"id": 1, "key": "k"}]}, "?after=k"),
    (Paging(after="after"), {"data": [{"key": "k"}]}, None),
    # A server behind a proxy gets its own address wrong.
    (None, rows(0, 3, next="http://api/rows?p=2"), "?p=2"),
    (None, rows(0, 3, next="https://api/v1/rows/2?p=2"), "/2?p=2"),
    (None, rows(0, 3, next="http://inner/v1/rows/?p=2"), "?p=2"),
    (None, rows(0, 3, next="http://api/app/v1/rows?p=2"), "http://api/app/v1/rows?p=2"),
    (None, rows(0, 3, next="http://inner/other?p=2"), None),
    (None, rows(0, 3, next="http://inner/?p=2"), None),
])
def test_the_second_request(paging, first, second):
    assert read(paging, {"": first})[1][1:2] == ([second] if second else [])


@pytest.mark.parametrize(("paging", "replies", "count", "doubt"), [
    # Page 1 must be named, and may be the second.
    (NAMED_PAGE, {"?page=0": rows(0, 3), "?page=1": rows(3, 5, **ENDS)}, 5, ""),
    (NAMED_PAGE, {"?page=0": rows(0, 3, **ENDS), "?page=1": rows(0, 3, **ENDS)}, 3, ""),
    (NAMED_PAGE, {"?page=0": REFUSED, "?page=1": rows(0, 3, **ENDS)}, 3, ""),
    (NAMED_PAGE, {"?page=0": DOWN, "?page=1": rows(0, 3, **ENDS)}, 3, "Page 0"),
    (NAMED_PAGE, {"?page=0": DOWN, "?page=1": rows(0, 1, total_count=1)}, 1, ""),
    (NAMED_PAGE, {"?page=0": DOWN, "?page=1": rows(0, 9, total_count=9)}, 9, ""),
    (NAMED_PAGE, {"?page=0": DOWN, "?page=1": rows(0, 3, total_count=2, **ENDS)}, 3, "Page 0"),
    (NAMED_PAGE, {"?page=0": DOWN, "?page=1": rows(0, 10, total_count=10)}, 10, "Page 0"),
    (NAMED_PAGE, {"?page=0": DOWN, "?page=1": rows(0, 0, total_count=0)}, 0, "Page 0"),
    (replace(NAMED_PAGE, first=1), {"?page=0": DOWN, "?page=1": rows(0, 3, **ENDS)}, 3, ""),
    (replace(OFFSETS, required=True), {"?skip=0": rows(0, 3, **ENDS)}, 3, ""),
    # Only the first page shows where the count starts.
    (replace(OFFSETS, cursor="c"), {"": rows(0, 1, next="t", total_count=6), "?c=t": rows(1, 4, offset=1, total_count=6), "?skip=4": rows(4, 6, total_count=6)}, 6, ""),
    # Page 1 turns out to be the first.
    (PAGES, {"": rows(0, 4), "?page=1": rows(0, 4), "?page=2": rows(4, 5)}, 5, ""),
    (PAGES, {"": rows(0, 4), "?page=1": rows(0, 4), "?page=2": rows(0, 4), "?page=3": rows(4, 5)}, 4, "same rows"),
    (replace(PAGES, first=1), {"": rows(0, 4), "?page=2": rows(0, 4), "?page=3": rows(4, 5)}, 4, "same rows"),
    # The earlier page is read again, where nothing else would show a row slip by.
    (PAGES, {"": [rows(0, 4), DOWN], "?page=1": rows(4, 5)}, 5, "could not be checked"),
    (PAGES, {"": [rows(0, 4, total_count=5), DOWN], "?page=1": rows(4, 5, total_count=5)}, 5, ""),
    (PAGES, {"": [rows(0, 4), DOWN], "?page=1": rows(0, 0)}, 4, ""),
    (PAGES, {"": [rows(0, 10), DOWN], "?page=1": rows(0, 0)}, 10, "could not be checked"),
    (PAGES, {"": rows(0, 4, total_count=6), "?page=1": rows(4, 5, total_count=5)}, 5, "changed"),
    (PAGES, {"": rows(0, 4, total_count=5), "?page=1": rows(4, 6, total_count=6)}, 6, ""),
    (OFFSETS, {"": rows(0, 10), "?skip=9": rows(0, 0)}, 10, "changed"),
    (OFFSETS, {"": rows(0, 3), "?skip=2": rows(0, 0)}, 3, ""),
    # Empty pages.
    (TOKENS, {"": rows(0, 0, next="a"), "?c=a": rows(0, 0, next="b"), "?c=b": rows(0, 2)}, 2, ""),
    (TOKENS, {"": rows(0, 2, next="a"), "?c=a": rows(0, 0, next="a")}, 2, ""),
    (None, {"": rows(0, 2, next="?page=2"), "?page=2": rows(0, 0, next="?page=3")}, 2, ""),
    (None, {"": rows(0, 2, next="?page=2"), "?page=2": rows(0, 0, next="?page=3"), "?page=3": rows(2, 3)}, 3, ""),
    (None, {"": rows(0, 2, next="?page=2"), "?page=2": rows(0, 0, next="?page=3"), "?page=3": rows(0, 0, next="?page=4"), "?page=4": DOWN}, 2, ""),
    (PAGES, {"": rows(0, 3, total_count=7), "?page=1": rows(0, 0, total_count=7), "?page=2": rows(3, 7, total_count=7)}, 7, ""),
    (PAGES, {"": rows(0, 3, total_count=6), "?page=1": rows(0, 0, total_count=6), "?page=2": rows(3, 6, total_count=6)}, 3, "counts more"),
    # A total, and what it may count.
    (TOKENS, {"": rows(0, 2, next="a", total_count=5), "?c=a": rows(2, 3, total_count=4)}, 3, ""),
    (TOKENS, {"": rows(0, 2, next="a", total_count=4), "?c=a": rows(2, 3, total_count=4)}, 3, "more follow"),
    (PAGES, {"": rows(0, 10, total_count=10), "?page=1": REFUSED}, 10, ""),
    (PAGES, {"": rows(0, 10, total_count=10), "?page=1": DOWN}, 10, "failed"),
    (PAGES, {"": rows(0, 9, total_count=9), "?page=1": DOWN}, 9, ""),
    (PAGES, {"": rows(0, 11, total_count=11), "?page=1": DOWN}, 11, ""),
    (SIZED, {"?limit=31": rows(0, 10, total_count=10), "?page=2&limit=31": rows(10, 12, total_count=2)}, 12, ""),
    (replace(SIZED, default_size=12), {"?limit=31": rows(0, 12, total_count=12), "?page=2&limit=31": rows(12, 13, total_count=1)}, 13, ""),
    (SIZED, {"?limit=31": rows(0, 16, total_count=16), "?page=2&limit=31": DOWN}, 16, ""),
    (SIZED, {"?limit=31": rows(0, 20, total_count=20), "?page=2&limit=31": DOWN}, 20, "failed"),
    (Paging(size="limit"), {"?limit=31": rows(0, 20, total_count=20), "?limit=1": REFUSED}, 20, ""),
    (Paging(size="limit"), {"?limit=31": rows(0, 20, total_count=20), "?limit=1": DOWN}, 20, "does not say"),
    (Paging(size="limit"), {"?limit=31": rows(0, 20, total_count=20), "?limit=1": rows(0, 1, total_count=21)}, 20, "does not say"),
    # A number of pages.
    (PAGES, {"": rows(0, 3, pages=2), "?page=1": rows(3, 4, pages=2)}, 4, ""),
    (PAGES, {"": rows(0, 3, pages=3), "?page=1": rows(3, 6, pages=3), "?page=2": rows(6, 7, pages=3)}, 7, ""),
    (PAGES, {"": rows(0, 3, pages=1), "?page=1": DOWN}, 3, ""),
    (PAGES, {"": rows(0, 10, pages=1), "?page=1": DOWN}, 10, "failed"),
    (replace(SIZED, max_size=10), {"?limit=10": rows(0, 10, pages=1), "?page=2&limit=10": DOWN}, 10, ""),
    # A short page.
    (PAGES, {"": rows(0, 8), "?page=1": rows(8, 14), "?page=2": DOWN}, 14, ""),
    (PAGES, {"": rows(0, 8), "?page=1": rows(8, 15), "?page=2": DOWN}, 15, "failed"),
    (PAGES, {"": rows(0, 8), "?page=1": rows(8, 15), "?page=2": REFUSED}, 15, "failed"),
    (PAGES, {"": rows(0, 7), "?page=1": rows(7, 8), "?page=2": DOWN}, 8, "failed"),
    (replace(SIZED, max_size=7), {"?limit=7": rows(0, 7), "?page=2&limit=7": rows(7, 8), "?page=3&limit=7": DOWN}, 8, ""),
    (replace(PAGES, default_size=9), {"": rows(0, 4), "?page=1": DOWN}, 4, ""),
    (replace(PAGES, default_size=9), {"": rows(0, 6), "?page=1": DOWN}, 6, "failed"),
    (replace(PAGES, default_size=2), {"": rows(0, 3), "?page=1": DOWN}, 3, "failed"),
    (Paging(size="limit", max_size=50), {"?limit=31": rows(0, 4)}, 4, ""),
    (Paging(size="limit", max_size=50), {"?limit=31": rows(0, 6)}, 6, "does not say"),
])
def test_a_list_is_whole_or_says_why_it_may_not_be(paging, replies, count, doubt):
    listed, _ = read(paging, replies)
    assert listed.items == rows(0, count)["data"]
    assert (listed.more, bool(listed.doubt)) == (bool(doubt), bool(doubt))
    assert doubt in listed.doubt
    assert doubt or listed.total == count


@pytest.mark.parametrize(("given", "is_moved"), [
    ({"page": 2}, True), ({"nextToken": "a"}, True), ({"page": ""}, False), ({"limit": 3, "state": "open"}, False),
])
def test_the_callers_own_paging_values_may_have_passed_over_rows(given, is_moved):
    asked = "?" + "&".join(f"{name}={it}" for name, it in given.items())
    listed, _ = read(replace(SIZED, by_hand=True), dict.fromkeys([asked, f"{asked}&limit=31"], rows(0, 2, **ENDS)), query=given)
    assert (listed.by_hand, listed.total) == (is_moved, None if is_moved else 2)
# fmt: on


@pytest.mark.parametrize("beside", [{"total_count": 3}, {}])
def test_a_cap_or_a_false_total_that_one_list_showed_is_remembered(beside):
    paging, habits = replace(PAGES, first=1, default_size=20), Habits()
    replies = {"": rows(0, 3, **beside), "?page=2": rows(3, 6, **beside)}
    replies["?page=3"] = rows(0, 0)
    assert read(paging, replies, habits=habits)[1] == [""]
    assert read(paging, replies, strict=True, habits=habits)[0].total == 6
    assert read(paging, replies, habits=habits)[0].total == 6


def test_a_total_that_outgrew_a_page_is_not_checked_again():
    paging, habits = replace(PAGES, first=1), Habits()
    replies = {"": rows(0, 3, total_count=3), "?page=2": rows(0, 0, total_count=3)}
    asked = [read(paging, replies, strict=True, habits=habits)[1] for _ in range(2)]
    assert asked == [["", "?page=2"], [""]]


@pytest.mark.parametrize(("empty", "is_whole"), [(20, True), (21, False)])
def test_a_run_of_empty_pages_is_followed_only_so_far(empty, is_whole):
    replies = {f"?c=t{n}": rows(0, 0, next=f"t{n + 1}") for n in range(1, empty)}
    replies |= {"": rows(0, 1, next="t1"), f"?c=t{empty}": rows(1, 2)}
    listed, _ = read(TOKENS, replies)
    assert (len(listed.items), listed.more) == (1 + is_whole, not is_whole)
    assert ("20 empty pages" in listed.doubt) != is_whole


def test_a_call_reads_a_hundred_pages_and_its_cursor_goes_on():
    replies = {f"?c=t{n}": rows(n, n + 1, next=f"t{n + 1}") for n in range(102)}
    replies[""] = replies["?c=t0"]
    listed, asked = read(TOKENS, replies, wanted=500)
    assert (len(asked), listed.more) == (100, True)
    rest, asked = read(TOKENS, replies, wanted=2, cursor=listed.cursor_after(100))
    assert (rest.items, asked) == (rows(100, 102)["data"], ["?c=t100", "?c=t101"])


def test_a_row_that_is_pushed_onto_a_tokens_page_is_not_shown_again():
    replies = {"": rows(0, 3, next="a"), "?c=a": rows(1, 5)}
    cursor = read(TOKENS, replies, wanted=3)[0].cursor_after(3)
    rest, _ = read(TOKENS, replies, cursor=cursor)
    assert (rest.items, rest.total) == (rows(3, 5)["data"], 5)


@pytest.mark.parametrize(
    ("first", "by_number", "second", "ends"),
    [
        (rows(0, 3), rows(0, 3), GONE, True),
        (rows(0, 3), GONE, GONE, False),
        (rows(0, 3), rows(1, 4), GONE, False),
        (rows(0, 3), rows(0, 3), REFUSED, False),
        (rows(0, 20), rows(0, 20), GONE, False),
        (rows(0, 3, has_more=True), rows(0, 3), GONE, False),
        (rows(0, 3, total_count=9), rows(0, 3), GONE, False),
    ],
)
def test_a_missing_page_ends_a_list_after_a_short_one_that_is_found_by_number(
    first, by_number, second, ends
):
    replies = {"": first, "?page=1": by_number, "?page=2": second}
    listed, _ = read(replace(PAGES, first=1), replies)
    assert (listed.items, listed.more) == (first["data"], not ends)
    assert not ends or (listed.total, listed.doubt) == (3, "")


def test_rows_of_two_kinds_may_share_an_id():
    first, second = ([{"id": 1, "type": kind}] for kind in "ab")
    replies = {"": {"data": first, "next": "a"}, "?c=a": {"data": second}}
    assert read(TOKENS, replies)[0].items == first + second


def test_a_list_with_only_a_size_is_asked_for_more_of_it():
    replies = {"?limit=100": rows(0, 100), "?limit=400": rows(0, 120)}
    listed, asked = read(Paging(size="limit"), replies, wanted=150)
    assert (listed.items, asked) == (rows(0, 120)["data"], list(replies))


@pytest.mark.parametrize(("failure", "is_found"), [(GONE, True), (DOWN, False)])
def test_a_cursor_whose_page_has_gone_finds_its_row_from_the_top(failure, is_found):
    before = {"": rows(0, 3, total_count=6), "?page=1": rows(3, 6, total_count=6)}
    cursor = read(PAGES, before, wanted=4)[0].cursor_after(4)
    after = {"": rows(3, 6, total_count=3), "?page=1": failure}
    if is_found:
        rest, _ = read(PAGES, after, cursor=cursor)
        assert (rest.items, rest.doubt) == (rows(4, 6)["data"], "")
    else:
        with pytest.raises(ToolError, match="No"):
            read(PAGES, after, cursor=cursor)


def test_the_link_of_a_search_is_read_with_no_body():
    async def send(request):
        sent.append((request.endpoint.method, request.body))
        link = {1: "/rows?page=2", 2: "/scrolls/a"}.get(len(sent))
        return Response(
            rows(len(sent), len(sent) + 1, next=link, total_count=3),
            url=request.url("http://api"),
        )

    sent, endpoint = [], Endpoint("POST", "/rows", rows="data")
    asyncio.run(read_list(send, Request(endpoint, body={"q": "a"}), 9))
    assert sent == [("POST", {"q": "a"})] * 2 + [("GET", None)]


def test_a_link_cannot_drop_or_change_what_the_host_injects():
    async def send(request):
        urls.append(request.url("http://api"))
        link = None if urls[1:] else "?cursor=a&owner=bob"
        return Response(rows(len(urls), len(urls) + 1, next=link), url=urls[-1])

    urls = []
    endpoint = Endpoint("GET", "/rows", rows="data", inject={"query.owner": "user"})
    asyncio.run(read_list(send, Request(endpoint, query={"owner": "ann"}), 9))
    assert urls[1] == "http://api/rows?cursor=a&owner=ann"


def test_a_query_waits_for_its_first_page_however_late_it_is():
    async def slowly(request):
        await asyncio.sleep(0)
        return Response(rows(0, 3, next="a"), size=50)

    transport = SimpleNamespace(habits={"GET /rows": Habits()})
    sender = SimpleNamespace(
        read=slowly, call=SimpleNamespace(seconds_left=0), transport=transport
    )
    request = Request(Endpoint("GET", "/rows", rows="data", paging=TOKENS))
    listed = asyncio.run(WholeLists(sender, None).read(request))
    assert (len(listed.items), listed.doubt) == (3, "Reading stops after 0 seconds.")

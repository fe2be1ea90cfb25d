import asyncio
import json
import random
from base64 import urlsafe_b64decode
from dataclasses import replace
from urllib.parse import parse_qsl, urlencode

import pytest

from tests.support.paging_parts import List, verdict
from tests.support.server import Answer, Server
from tests.support.shop import call
from toolc.runtime import Endpoint, Paging, Response, ToolError
from toolc.runtime.http.request import Request
from toolc.runtime.lists.cursors import Cursor, encode
from toolc.runtime.lists.paging import read_list

PAGINGS = {
    "page": Paging(page="page", size="limit"),
    "page from zero": Paging(page="page", size="limit", first=0),
    "page in the body": Paging(page="page", size="limit", location="body"),
    "page with a total": Paging(page="page", size="limit", total="total"),
    "ignored page": Paging(page="page", size="limit"),
    "offset": Paging(offset="offset", size="limit"),
    "cursor": Paging(cursor="cursor", size="limit", next="next"),
    "cursor as a link": Paging(cursor="cursor", size="limit", next="next"),
    "after_id": Paging(after="after", size="limit", more="has_more"),
    "silent link": None,
    "link by path": None,
    "link by odd name": None,
    "size alone": Paging(size="limit"),
    "unpaged": None,
}


def serve(kind, rows, cap):
    """A list behind one way of paging, on a server that caps its pages."""

    async def send(request):
        path, _, query = request.url("http://api").partition("?")
        asked = request.body or dict(parse_qsl(query))
        size = min(int(asked.get("limit", cap)), cap)
        first = 0 if kind == "page from zero" else 1
        start = (int(asked.get("page", first)) - first) * size
        start += sum(int(asked.get(key, 0)) for key in ("offset", "cursor", "k"))
        start += int(asked.get("after", -1)) + 1
        start += int(path.partition("/from/")[2] or 0)
        if kind in ("unpaged", "ignored page", "size alone"):
            start, size = 0, int(asked["limit"]) if kind == "size alone" else len(rows)
        end = start + size
        more = end < len(rows)
        link = {
            "silent link": "?" + urlencode({**asked, "offset": end}),
            "link by path": f"/rows/from/{end}?state=open",
            "link by odd name": "?" + urlencode({**asked, "k": end}),
        }.get(kind)
        token = f"http://api/rows?cursor={end}" if "link" in kind else str(end)
        body = {"data": rows[start:end], "next": more and token, "has_more": more}
        headers = {"link": f'<{link}>; rel="next"'} if link and more else {}
        url = request.url("http://api")
        return Response({**body, "total": len(rows)}, headers=headers, url=url)

    return send


@pytest.mark.parametrize("kind", PAGINGS)
def test_no_row_is_skipped_or_repeated_wherever_a_list_is_cut(kind):
    endpoint = Endpoint("GET", "/rows", rows="data", paging=PAGINGS[kind])
    request = Request(endpoint, query={"state": "open"})
    chance = random.Random(kind)

    async def walk():
        rows = [{"id": n} for n in range(chance.choice([0, 1, 10, 30, 57]))]
        send, seen, cursor = serve(kind, rows, chance.choice([3, 10, 50])), [], None
        while True:
            page = await read_list(send, request, chance.choice([1, 7, 10, 30]), cursor)
            shown = min(len(page.items), chance.choice([2, 5, 99, 99]))
            seen += page.items[:shown]
            assert page.total in (None, len(rows))
            if shown == len(page.items) and not page.more:
                return seen == rows
            assert len(seen) < len(rows)
            cursor = page.cursor_after(shown)
            assert len(cursor) < 100
            assert b"/" not in urlsafe_b64decode(cursor[:-4] + "==")

    assert all(asyncio.run(walk()) for _ in range(10))


def test_a_cursor_is_tied_to_its_list_and_holds_only_paging_values():
    endpoint = Endpoint("GET", "/rows", rows="data", paging=PAGINGS["page"])
    send = serve("page", [{"id": n} for n in range(9)], 50)

    def listed(state, cursor=None):
        request = Request(endpoint, query={"state": state})
        return asyncio.run(read_list(send, request, 3, cursor))

    cursor = listed("open").cursor_after(3)
    later = listed("open", cursor).cursor_after(3)
    assert json.loads(urlsafe_b64decode(later[:-4] + "=="))[0] == {
        "page": 2,
        "limit": 4,
    }
    for state, wrong in [("closed", cursor), ("open", cursor[1:]), ("open", "é://x")]:
        with pytest.raises(ToolError, match="does not continue"):
            listed(state, wrong)


def test_headers_that_the_spec_omits_give_the_total_and_the_next_page(shop, server):
    def orders(request):
        page = int(request.query.get("page", 1))
        rows = [{"number": n} for n in range(page * 4 - 4, min(page * 4, 10))]
        link = f'<{server.url}/orders?page=1>; rel="first"'
        link += f', <{server.url}/orders?page={page + 1}>; rel="next"' * (page < 3)
        return Answer(rows, headers={"X-Total-Count": 10, "Link": link})

    server.on("GET /orders", orders)
    first = call(shop, "list_orders", max_results=6)
    assert (first["shown"], first["total"], first["truncated"]) == (6, 10, True)
    rest = call(shop, "list_orders", cursor=first["cursor"])
    assert (rest["shown"], rest["total"], rest.get("cursor")) == (4, 10, None)


def test_a_link_to_another_origin_is_not_followed(shop, server):
    with Server() as other:
        link = {"Link": f'<{other.url}/notes?page=2>; rel="next"'}
        server.on("GET /orders/1", {"number": 1})
        server.on("GET /orders/1/notes", Answer([{"text": "a"}], headers=link))
        result = call(shop, "get_order_context", order_number=1)
    assert result["truncated"]
    assert "shop_list_notes" in result["next_step"]
    assert not other.requests


def test_a_refused_page_does_not_prove_the_end(shop, server):
    server.on("GET /orders", [{"number": 1}], Answer({"detail": "Invalid page"}, 404))
    result = call(shop, "list_orders")
    assert (result["items"], result["truncated"]) == ([{"number": 1}], True)
    assert result.keys().isdisjoint({"total", "cursor"})


@pytest.mark.parametrize(
    ("pages", "rows"),
    [
        ([None], []),
        ([{}], []),
        ([{"data": None, "next": None}], []),
        ([{"data": None, "next": "a"}, {"data": [1]}], [1]),
        ([{"data": [1], "next": "a"}, {"data": None}], [1]),
    ],
)
def test_an_empty_page_however_it_is_written(pages, rows):
    async def send(request):
        return Response(pages["cursor" in request.query])

    endpoint = Endpoint("GET", "/rows", rows="data", paging=PAGINGS["cursor"])
    listed = asyncio.run(read_list(send, Request(endpoint), 5))
    assert (listed.items, listed.total, listed.more) == (rows, len(rows), False)


def test_rows_in_hand_survive_a_failed_look_ahead(shop, server):
    server.on("GET /orders", [{"number": 1}], Answer(status=403))
    first = call(shop, "list_orders", max_results=1)
    assert (first["items"], first["truncated"]) == ([{"number": 1}], True)
    assert call(shop, "list_orders", cursor=first["cursor"])["error"] == "forbidden"


def test_a_malformed_link_does_not_lose_the_rows():
    async def send(request):
        return Response({"items": [{"id": 1}], "next": "http://[x"}, url="http://a/")

    page = asyncio.run(read_list(send, Request(Endpoint("GET", "/rows")), 5))
    assert page.items == [{"id": 1}]


def test_servers_put_together_at_random_give_nothing_wrong(tmp_path):
    async def verdicts():
        seeds = (seed for seed in range(200) if not List(seed).misleads)
        return {await verdict(seed, tmp_path) for seed in seeds}

    assert asyncio.run(verdicts()) == {"whole", "partial"}


def numbered(count, start=0):
    return [{"id": n} for n in range(start, start + count)]


def read(paging, *replies, wanted=30, strict=False):
    """The list, and the URLs that were asked for. A reply may come with headers."""
    urls = []

    async def send(request):
        urls.append(request.url("http://api").removeprefix("http://api/rows"))
        reply = replies[min(len(urls), len(replies)) - 1]
        if isinstance(reply, ToolError):
            raise reply
        body, headers = reply if isinstance(reply, tuple) else (reply, {})
        body = {"data": body} if isinstance(body, list) else body
        return Response(body, headers=headers, url=request.url("http://api"))

    request = Request(Endpoint("GET", "/rows", rows="data", paging=paging))
    return asyncio.run(read_list(send, request, wanted, strict=strict)), urls


PAGES = Paging(page="page", size="limit", first=1)
THREE, TEN = numbered(3), numbered(10)

# fmt: off
PROOFS = [
    (None, THREE, True),
    (None, {"data": [{"sum": 5}, {"sum": 7}], "total": 12}, True),
    (None, (THREE, {"x-ratelimit-limit": "60", "link": '<http://a/b>; rel="help"'}), True),
    (None, {"data": THREE, "count": 9}, False),
    (None, {"data": THREE, "page": 1}, False),
    (None, (THREE, {"content-range": "0-2/*"}), False),
    (None, {"data": THREE, "timed_out": True}, False),
    (PAGES, [], True),
    (PAGES, THREE, False),
    (PAGES, {"data": numbered(11), "total_count": 11}, True),
    (PAGES, {"data": TEN, "count": 10}, False),
    (PAGES, {"data": numbered(11), "total_pages": 1}, True),
    (PAGES, {"data": TEN, "total_pages": 2}, False),
    (PAGES, {"data": TEN, "has_more": False}, True),
    (PAGES, {"data": TEN, "has_more": False, "total_count": 11}, False),
    (PAGES, {"data": TEN, "isLast": True}, True),
    (PAGES, {"data": TEN, "next": None}, True),
    (PAGES, {"data": THREE, "per_page": 20}, True),
    (PAGES, (TEN, {"link": '<?page=1>; rel="first"'}), True),
    (PAGES, (TEN, {"link": '<?page=2>; rel="next"; results="false"'}), True),
    (PAGES, (TEN, {"link": '<?a;b>; rel="next", <?page=1>; rel="first"'}), False),
    (replace(PAGES, max_size=100), THREE, True),
    (replace(PAGES, max_size=100), TEN, False),
    (replace(PAGES, max_size=100), numbered(16), False),
    (replace(PAGES, default_size=20), THREE, True),
    (replace(PAGES, default_size=3), THREE, False),
    (replace(PAGES, next="header:link"), THREE, True),
    (Paging(page="page", max_size=100), THREE, False),
    (Paging(size="limit"), THREE, False),
    (Paging(cursor="c", next="to"), THREE, True),
    (Paging(cursor="c", next="to"), {"data": THREE, "onward_token": "a"}, False),
    (Paging(cursor="c"), THREE, False),
]
# fmt: on


@pytest.mark.parametrize(("paging", "reply", "is_proof"), PROOFS)
def test_one_reply_ends_a_list_only_if_it_is_proof(paging, reply, is_proof):
    listed, urls = read(paging, reply, ToolError("not_found", "No.", status=404))
    assert listed.more != is_proof
    assert not is_proof or (len(urls), listed.total) == (1, len(listed.items))


@pytest.mark.parametrize(
    "second",
    [TEN, "<p>Sign in", None, {"error": "Busy"}, {"data": None, "errors": ["Busy"]}],
)
def test_what_is_no_next_page_is_not_the_end(second):
    listed, _ = read(PAGES, TEN, second)
    assert (listed.items, listed.more, listed.total) == (TEN, True, None)
    assert listed.doubt


def test_a_page_that_is_shorter_than_the_last_needs_no_look_ahead():
    listed, urls = read(PAGES, TEN, numbered(5, 10), TEN)
    assert (listed.total, urls) == (15, ["?limit=31", "?page=2&limit=31", "?limit=31"])


@pytest.mark.parametrize(
    ("rules", "wanted", "size"),
    [
        ({"sizes": (10, 20, 50)}, 30, 50),
        ({"sizes": (10, 20)}, 30, 20),
        ({"min_size": 10}, 3, 10),
        ({"max_size": 25}, 30, 25),
        ({}, 500, 100),
        ({"default_size": 200}, 500, 200),
        ({"sizes": (10, 20, 50)}, 19, 20),
        ({"sizes": (5, 10, 20)}, 30, 20),
    ],
)
def test_the_size_obeys_its_rules(rules, wanted, size):
    assert read(replace(PAGES, **rules), [], wanted=wanted)[1] == [f"?limit={size}"]


def test_a_size_that_the_server_refuses_is_left_to_the_server():
    refusal = ToolError("invalid", "limit must be 20 or less", status=422)
    assert read(PAGES, refusal, [])[1] == ["?limit=31", ""]
    with pytest.raises(ToolError):
        read(PAGES, ToolError("invalid", "No such state", status=422), [])


def test_a_link_is_followed_as_it_is_written():
    link = {"link": '<?tags=a,b&q=a+b%20c&cursor=x>; rel="next"'}
    assert read(None, (THREE, link), [])[1][1] == "?tags=a,b&q=a+b%20c&cursor=x"


@pytest.mark.parametrize(
    ("second", "ids", "is_changed"),
    [
        (numbered(3, 2), 5, False),
        (numbered(3, 1), 4, False),
        (numbered(2, 3), 5, True),
        ([{"id": 2}, {"id": 3}, {"id": 0}], 4, True),
    ],
)
def test_a_list_that_shifts_within_a_call_gives_no_row_twice(second, ids, is_changed):
    listed, _ = read(Paging(offset="offset"), THREE, second, second[-1:])
    assert (listed.items, "changed" in listed.doubt) == (numbered(ids), is_changed)


def paged(rows, cap, *, total=None, hidden=(), change=None):
    """By page numbers. `change` is called before the second page is served."""

    async def send(request):
        size = min(request.query["limit"], cap)
        start = (request.query.get("page", 1) - 1) * size
        if change and start == size:
            change()
        page = [row for row in rows[start : start + size] if row["id"] not in hidden]
        return Response(
            {"data": page, **({"total_count": total(page)} if total else {})}
        )

    return send


def read_all(paging, send, strict=False):
    request = Request(Endpoint("GET", "/rows", rows="data", paging=paging))
    return asyncio.run(read_list(send, request, 99, strict=strict))


@pytest.mark.parametrize(
    ("cap", "server", "strict"),
    [
        (7, {}, False),
        (12, {}, False),
        (25, {"total": len}, False),
        (20, {"hidden": (23,)}, False),
        (3, {}, True),
        (7, {"total": len}, True),
    ],
)
def test_a_page_that_only_looks_like_the_last_is_not_the_end(cap, server, strict):
    send = paged(numbered(45), cap, **server)
    listed = read_all(replace(PAGES, max_size=100, default_size=30), send, strict)
    assert (listed.total, listed.more) == (45 - ("hidden" in server), False)


@pytest.mark.parametrize("second", [ToolError("gone", "No.", status=404), numbered(7)])
def test_a_short_page_stays_the_end_if_the_api_has_no_next_one(second):
    listed, _ = read(replace(PAGES, max_size=100), numbered(7), second, strict=True)
    assert (listed.total, listed.more) == (7, False)


@pytest.mark.parametrize(("total", "is_whole"), [(len, False), (lambda _: 25, True)])
def test_a_smaller_page_shows_what_a_total_counts(total, is_whole):
    listed = read_all(Paging(size="limit"), paged(numbered(25), 25, total=total))
    assert (listed.total, listed.more) == ((25, False) if is_whole else (None, True))


@pytest.mark.parametrize("count", [21, 45])
def test_a_row_removed_between_two_numbered_pages_is_noticed(count):
    rows = numbered(count)
    listed = read_all(PAGES, paged(rows, 20, change=lambda: rows.pop(4)))
    assert (listed.more, listed.total, "changed" in listed.doubt) == (True, None, True)


def test_empty_pages_past_the_total_are_not_read_on():
    first = {"data": TEN, "total_count": 11}
    listed, urls = read(PAGES, first, {**first, "data": []})
    assert (listed.more, len(urls)) == (True, 2)


def test_rows_that_are_alike_are_all_kept():
    assert read(PAGES, [1, 1, 2], [2, 1])[0].items == [1, 1, 2, 2, 1]


@pytest.mark.parametrize("kind", ["page", "page with a total", "offset", "silent link"])
@pytest.mark.parametrize("change", ["close those shown", "add at the top"])
def test_a_cursor_keeps_its_place_in_a_list_that_changes(kind, change):
    rows, seen, cursor, doubts = numbered(17), [], None, ""
    request = Request(Endpoint("GET", "/rows", rows="data", paging=PAGINGS[kind]))
    for turn in range(4):
        page = asyncio.run(read_list(serve(kind, rows, 7), request, 5, cursor))
        seen, cursor = seen + page.items, page.cursor_after(len(page.items))
        doubts += page.doubt
        if change == "add at the top":
            rows.insert(0, {"id": -1 - turn})
        else:
            rows = [row for row in rows if row not in page.items]
    assert (seen, cursor) == (numbered(17), None)
    assert not doubts or change == "add at the top"


def test_a_cursor_whose_row_has_gone_says_that_the_list_changed():
    rows = numbered(12)
    request = Request(Endpoint("GET", "/rows", rows="data", paging=PAGINGS["page"]))
    cursor = asyncio.run(read_list(serve("page", rows, 50), request, 5)).cursor_after(5)
    rest = asyncio.run(read_list(serve("page", rows[6:], 50), request, 30, cursor))
    assert rest.more
    assert "changed" in rest.doubt


@pytest.mark.parametrize("body", [TEN, {"pages": TEN}, {"result": {"items": TEN}}])
def test_rows_that_are_not_where_the_spec_says_are_still_one_page(body):
    async def send(request):
        return Response(body, headers={"x-total-count": "25"})

    request = Request(Endpoint("GET", "/rows", rows="data", paging=PAGES))
    listed = asyncio.run(read_list(send, request, 5))
    assert (listed.items, listed.total, listed.more) == (TEN[:5], 25, True)


@pytest.mark.parametrize(
    ("link", "second"),
    [
        ("?page=2", {"page": "2", "state": "open", "limit": "3"}),
        ("?page=2&state=open&limit=2", {"page": "2", "state": "open", "limit": "2"}),
        ("?page_info=x&limit=3", {"page_info": "x", "limit": "3"}),
        ("https://api/rows?page_info=x", {"page_info": "x"}),
        ("http://inner:8000/v1/rows?page_info=x", {"page_info": "x"}),
    ],
)
def test_a_link_that_counts_keeps_the_filter_and_a_token_stands_alone(link, second):
    asked = []

    async def send(request):
        url = request.url("http://api")
        assert url.startswith("http://api/rows?")
        asked.append(query := dict(parse_qsl(url.partition("?")[2])))
        if query.keys() & {"page", "page_info"}:
            return Response({"data": numbered(2, 1), "has_more": False}, url=url)
        return Response({"data": numbered(1), "next": link}, url=url)

    endpoint = Endpoint("GET", "/rows", rows="data", paging=PAGES)
    request = Request(endpoint, query={"state": "open"})
    cursor = asyncio.run(read_list(send, request, 2)).cursor_after(2)
    assert asyncio.run(read_list(send, request, 2, cursor)).items == [{"id": 2}]
    assert [it for it in asked if it != asked[0]] == [second, second]


def test_past_the_end_of_its_links_a_budget_is_asked_for_anew():
    paging = Paging(offset="$skip", size="$top", next="next")
    first = {"data": THREE, "next": "?$skip=3&$top=2"}
    _, urls = read(replace(paging, max_size=5), first, numbered(2, 3), first, [])
    assert urls[3] == "?$skip=4&$top=5"


@pytest.mark.parametrize("values", [{"owner": "bob"}, {"page_owner": "bob"}, [1]])
def test_a_forged_cursor_sets_no_filter_and_nothing_injected(values):
    inject = {"query.page_owner": "user"}
    request = Request(Endpoint("GET", "/rows", rows="data", inject=inject))
    with pytest.raises(ToolError, match="does not continue"):
        asyncio.run(read_list(None, request, 3, encode(Cursor(values), request)))

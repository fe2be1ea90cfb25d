import asyncio
import json
import random
from base64 import urlsafe_b64decode
from urllib.parse import parse_qsl, urlencode

import pytest

from tests.support.server import Answer, Server
from tests.support.shop import call
from toolc.runtime import Endpoint, Paging, Response, ToolError
from toolc.runtime.http.wire import Request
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

    assert all(asyncio.run(walk()) for _ in range(30))


def test_a_cursor_is_tied_to_its_list_and_holds_only_paging_values():
    endpoint = Endpoint("GET", "/rows", rows="data", paging=PAGINGS["page"])
    send = serve("page", [{"id": n} for n in range(9)], 50)

    def read(state, cursor=None):
        request = Request(endpoint, query={"state": state})
        return asyncio.run(read_list(send, request, 3, cursor))

    cursor = read("open").cursor_after(3)
    later = read("open", cursor).cursor_after(3)
    assert json.loads(urlsafe_b64decode(later[:-4] + "=="))[0] == {
        "page": 2,
        "limit": 4,
    }
    for state, wrong in [("closed", cursor), ("open", cursor[1:]), ("open", "é://x")]:
        with pytest.raises(ToolError, match="does not continue"):
            read(state, wrong)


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

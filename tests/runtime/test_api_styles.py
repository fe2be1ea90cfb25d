"""APIs in several styles, built and called: every row once, and no answer lost."""

import pytest

from tests.support.packages import build_package
from tests.support.server import Answer, Server
from tests.support.showing import shown
from toolc.runtime.response import Response
from toolc.runtime.results.shapes import Shape

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}
UUID = {"type": "string", "format": "uuid"}
COUNT = 23
CAP = 10
ROWS = [{"id": n, "name": f"r{n}"} for n in range(COUNT)]


def uuid(n):
    return f"00000000-0000-4000-8000-{n:012}"


def spring(path, asked):
    page, size = int(asked.get("page", 0)), min(int(asked.get("size", CAP)), CAP)
    return {
        "content": ROWS[page * size :][:size],
        "number": page,
        "size": size,
        "first": page == 0,
        "sort": {"sorted": False},
        "totalElements": COUNT,
    }


def django(path, asked):
    page = int(asked.get("page", 1))
    return {
        "count": COUNT,
        "next": f"{path}?page={page + 1}" if page * CAP < COUNT else None,
        "previous": None,
        "results": ROWS[(page - 1) * CAP :][:CAP],
    }


def hal(path, asked):
    end = int(asked.get("from", 0)) + CAP
    links = {"next": {"href": f"{path}?from={end}"}} if end < COUNT else {}
    return {"count": CAP, "_embedded": {"rows": ROWS[end - CAP : end]}, "_links": links}


def odata(path, asked):
    skip, top = int(asked.get("$skip", 0)), int(asked.get("$top", 1000))
    link = f"{path}?$skip={skip + CAP}&$top={top - CAP}"
    goes_on = top > CAP and skip + CAP < COUNT
    return {
        "value": ROWS[skip:][: min(top, CAP)],
        **({"@odata.nextLink": link} if goes_on else {}),
    }


def scim(path, asked):
    start = int(asked.get("startIndex", 1))
    rows = ROWS[start - 1 :][:CAP]
    about = {"totalResults": COUNT, "itemsPerPage": len(rows), "startIndex": start}
    return {**about, "Resources": rows}


def offset_and_page(path, asked):
    start = int(asked.get("offset", 0))
    return {"page": start // CAP + 1, "offset": start, "data": ROWS[start:][:CAP]}


def prev_page(path, asked):
    page = int(asked.get("page", 1))
    return {"prev_page": page - 1, "page": page, "data": ROWS[(page - 1) * CAP :][:CAP]}


def elastic(path, asked):
    rows = ROWS[int(asked.get("from", 0)) :][: int(asked.get("size", CAP))]
    hits = {"total": {"value": COUNT}, "max_score": 1, "hits": rows}
    return {"took": 1, "timed_out": False, "_shards": {"total": 1}, "hits": hits}


def coded(path, asked):
    rows = ROWS[(int(asked.get("pageNum", 1)) - 1) * CAP :][:CAP]
    return {"code": 0, "msg": "ok", "data": {"total": COUNT, "list": rows}}


def last_id(path, asked):
    rows = ROWS[int(asked.get("after", -1)) + 1 :][:CAP]
    last = rows[-1]["id"]
    return {"data": rows, "last_id": str(last), "has_more": last + 1 < COUNT}


def charges(path, asked):
    start = int(asked.get("starting_after", -1)) + 1
    rows = [{"chargeId": it["id"], "name": it["name"]} for it in ROWS[start:][:CAP]]
    return {"data": rows, "has_more": start + CAP < COUNT}


def by_path(path, asked):
    start = int(path.partition("/from/")[2].partition("/")[0] or 0)
    end = start + CAP
    link = f"/from/{end}/by_path" if end < COUNT else None
    return {"records": ROWS[start:end], "nextRecordsUrl": link}


def tokens(path, asked):
    end = int(asked.get("pageToken", 0)) + CAP
    return {"items": ROWS[end - CAP : end], "nextPageToken": str(end)}


STYLES = {
    spring: {"page": NUMBER, "size": NUMBER},
    django: {"page": NUMBER},
    hal: {},
    by_path: {},
    odata: {"$top": NUMBER, "$skip": NUMBER},
    scim: {"startIndex": NUMBER},
    offset_and_page: {"offset": NUMBER},
    prev_page: {"page": NUMBER},
    elastic: {"from": NUMBER, "size": NUMBER},
    coded: {"pageNum": NUMBER},
    last_id: {"after": TEXT},
    charges: {"starting_after": TEXT},
}
UNDESCRIBED = {**STYLES, tokens: {"pageToken": TEXT}}
TIER = {"id": 3, "name": "Pro", "seats": 5}
IMAGE = {"id": 1, "title": "Cat", "image_url": "https://cdn.example/a.jpg"}
PATIENTS = [
    {
        "patientId": uuid(n),
        "fullName": name,
        "ward": {"wardId": uuid(90), "name": "East", "beds": 4},
    }
    for n, name in enumerate(["Ann", "Bo", "Ann"])
]


def schema_of(value):
    if isinstance(value, dict):
        fields = {key: schema_of(child) for key, child in value.items()}
        return {"type": "object", "properties": fields}
    if isinstance(value, list):
        return {"type": "array", "items": schema_of(value[0])}
    if isinstance(value, int):
        return {"type": "boolean"} if isinstance(value, bool) else NUMBER
    return UUID if str(value).startswith("00000000-") else TEXT


def read(body, query=(), key=None):
    parameters = [{"name": it, "in": "query", "schema": query[it]} for it in query]
    if key:
        parameters = [{"name": key, "in": "path", "required": True, "schema": UUID}]
    content = body and {"application/json": {"schema": schema_of(body)}}
    answer = {"description": "OK", **({"content": content} if body else {})}
    return {"get": {"parameters": parameters, "responses": {"200": answer}}}


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    paths = {
        "/patients": read(PATIENTS),
        "/patients/{patientId}": read(PATIENTS[0], key="patientId"),
        "/plans": read({"title": "t", "tier": TIER}),
        "/any": read(None),
        "/images": read([IMAGE]),
        "/wards/{wardId}": read(PATIENTS[0]["ward"], key="wardId"),
    }
    with Server() as server:
        server.on("GET /patients", PATIENTS)
        server.on("GET /plans", {"title": "t", "tier": TIER})
        server.on("GET /images", [IMAGE])
        for style, query in UNDESCRIBED.items():
            name = style.__name__
            paths[f"/{name}"] = read(style("/", {}), query)
            paths[f"/bare/{name}"] = read(None, query)
            server.on(f"GET */{name}", lambda r, style=style: style(r.path, r.query))
        info = {"title": "Styles", "version": "1"}
        spec = {"openapi": "3.0.3", "info": info, "paths": paths}
        package = build_package(spec, tmp_path_factory.mktemp("styles"))
        with package.toolbox(server.url) as box:

            def call(path, **arguments):
                server.requests.clear()
                name = package.entry(f"GET {path}")["name"]
                return box.call_sync(name, arguments).data

            def given(body, **arguments):
                server.on("GET /any", body)
                return call("/any", **arguments)

            call.requests, call.given = server.requests, given
            yield call


def names_in(result):
    if "items" in result:
        return [row["name"] for row in result["items"]]
    return [row[result["columns"].index("name")] for row in result["rows"]]


@pytest.mark.parametrize("wanted", [7, 12])
@pytest.mark.parametrize(
    "path",
    [*(f"/{it.__name__}" for it in STYLES), "/bare/django", "/bare/hal", "/bare/odata"],
)
def test_a_cursor_gives_every_row_once_and_no_paging_fields(api, path, wanted):
    seen, cursor = [], None
    for _ in range(5):
        result = api(path, max_results=wanted, cursor=cursor)
        seen += names_in(result)
        ours = "columns cursor items next_step rows shown total truncated"
        assert result.keys() <= set(ours.split())
        assert result.get("total", COUNT) == COUNT
        if not (cursor := result.get("cursor")):
            break
    assert seen == [row["name"] for row in ROWS]
    assert "truncated" not in result


@pytest.mark.parametrize("style", ["spring", "scim", "coded", "last_id"])
def test_a_list_with_no_schema_is_read_whole(api, style):
    result = api(f"/bare/{style}")
    assert (len(names_in(result)), result["total"]) == (COUNT, COUNT)


def test_tokens_that_never_run_out_prove_no_end(api):
    result = api("/bare/tokens")
    assert (result["shown"], result.get("total")) == (COUNT, None)
    assert "cursor" not in api("/bare/tokens", cursor=result["cursor"])


def test_the_apis_own_token_stays_an_argument_where_toolc_may_miss_it(api):
    token = tokens("/", {})["nextPageToken"]
    assert names_in(api("/bare/tokens", page_token=token))[0] == f"r{CAP}"


def test_the_callers_own_last_page_is_not_the_total(api):
    result = api("/bare/last_id", after="19")
    assert result["shown"] == 3
    assert result.keys().isdisjoint({"total", "truncated"})


@pytest.mark.parametrize(
    "facts",
    [
        {"chapter": {"next": "/plans"}},
        {"comments": {"total_count": 50}},
        {"current": {"temp": 20}, "from": "USD", "to": "EUR"},
    ],
)
def test_what_is_said_of_another_thing_is_no_paging(api, facts):
    items = ROWS[:2]
    assert api.given({"items": items, **facts}) == {**facts, "items": items, "total": 2}
    assert len(api.requests) == 1


def test_a_token_that_looks_like_a_link_does_not_cost_the_rows(api):
    result = api.given({"items": ROWS[:2], "next": "/9j4AAQ=="})
    assert (result["shown"], result["next"], result["truncated"]) == (
        2,
        "/9j4AAQ==",
        True,
    )


def test_a_wrapped_record_is_no_list(api):
    box = {"id": 7, "name": "Box", "size": 3, "items": ROWS[:2]}
    assert api.given({"data": box}) == box


def test_two_levels_of_an_envelope_may_use_one_name(api):
    result = api.given({"status": "ok", "data": {"status": "sent", "items": ROWS[:2]}})
    assert (result["status"], result["data.status"]) == ("ok", "sent")


def test_an_endless_total_or_a_deep_row_still_gives_json(api):
    endless = api.given(Answer(b'{"items": [{"id": 1}], "total": 1e999}'))
    assert endless["result"] == {"total": "1e999"}
    assert "items" in api.given(Answer(b"[" * 700 + b"]" * 700))


def test_an_id_named_after_its_entity_shows_only_where_a_name_is_shared(api):
    ward = {"name": "East", "wardId": uuid(90)}
    assert api("/patients")["items"] == [
        {"fullName": "Ann", "ward": ward, "patientId": uuid(0)},
        {"fullName": "Bo", "ward": ward},
        {"fullName": "Ann", "ward": ward, "patientId": uuid(2)},
    ]
    assert len(api.requests) == 1


def test_ids_that_only_links_hold_are_shown():
    base = "https://x.example/orders"
    links = {"self": {"href": f"{base}/12"}, "buyer": {"href": "https://x.example/a/7"}}
    order = {"total": 5, "site": "https://x.example/sites/3/", "_links": links}
    assert shown(Response([order], url=base))["items"] == [
        {"id": "12", "total": 5, "buyer": "a/7", "site": "sites/3"}
    ]


def test_a_row_with_no_id_keeps_what_reaches_it():
    rows = [{"title": "t", "url": "https://other.example/news/1", "storyId": uuid(1)}]
    assert shown(Response(rows, url="https://x.example/news"))["items"] == rows


def test_included_resources_stand_where_they_are_referred_to():
    ann, note = {"type": "people", "id": uuid(1)}, {"type": "notes", "id": "5"}
    related = {"author": {"data": ann}, "notes": {"data": [note]}}
    included = [
        {**ann, "attributes": {"name": "Ann"}},
        {**note, "attributes": {"body": "Hi"}, "relationships": {"by": {"data": ann}}},
    ]
    post = {"id": "1", "attributes": {"title": "t"}, "relationships": related}
    result = shown({"data": post, "included": included}, Shape(row=("id",)))
    assert "author.id" in result.pop("left_out")
    assert result == {
        "id": "1",
        "title": "t",
        "author": "Ann",
        "notes": [{"id": "5", "type": "notes", "by": "Ann", "body": "Hi"}],
    }


def test_included_resources_are_neither_lost_nor_multiplied(api):
    notes = [{"type": "notes", "id": f"n{n}"} for n in range(20)]
    thread, tag = {"type": "threads", "id": "1"}, {"type": "tags", "id": "1"}
    related = {"thread": {"data": thread}, "tags": {"data": [tag]}}
    back = {"relationships": {"notes": {"data": notes}}}
    included = [
        *({**it, "attributes": {"a": 1}, "relationships": related} for it in notes),
        {**thread, "attributes": {"name": "Plans"}, **back},
        {**tag, "attributes": {"name": "Urgent"}},
    ]
    body = {"data": {"id": "1", "attributes": {"a": 1}, **back}, "included": included}
    result = api.given(body, response_format="detailed")
    assert result["notes"]["in_every_row"]["thread.name"] == "Plans"
    assert [it["name"] for it in result["included"]] == ["Plans", "Urgent"]


def test_an_item_shows_the_facts_of_its_lines():
    order = {"name": "o", "lines": [{"id": 5, "name": "Tea", "qty": 2}]}
    assert shown(order) == order


def test_a_few_settings_are_facts_of_a_row():
    rows = [{"id": 1, "name": "Shirt", "color": "red", "can_ship": False}]
    assert shown(rows)["items"] == rows


def test_an_envelope_keeps_facts_that_sound_like_paging():
    facts = {"total_due": 20, "next_billing": "May", "start": "2026-01-01"}
    items = [{"n": 1}]
    body = {"data": items, "page": 1, "meta": {"per_page": 9, "sum": 3}, **facts}
    result = shown(Response(body, items=items))
    assert result == {**facts, "meta": {"sum": 3}, "items": items, "total": 1}


def test_a_total_that_does_not_count_the_rows_is_a_fact():
    items = [{"n": 1}]
    cart = Response({"items": items, "total": 49.5}, items=items, total=1)
    assert shown(cart) == {"result": {"total": 49.5}, "items": items, "total": 1}


def test_an_item_shows_an_entity_that_has_no_read_of_its_own(api):
    assert api("/plans")["tier"] == TIER


def test_an_answer_about_pictures_keeps_their_links(api):
    assert api("/images")["items"] == [IMAGE]


def test_a_map_keyed_by_symbols_or_dates_keeps_every_entry():
    coins = {"name": "x", "coins": {"BTC": {"id": 1, "name": "Bitcoin", "usd": 2}}}
    assert shown(coins) == coins
    rows = [{"name": "cpu", "days": {f"2026-01-{n}": n for n in range(10, 22)}}]
    assert shown(rows)["items"] == rows

"""An API with singular paths, JSON in its query, and much beside the rows of a reply."""

import json

import pytest

from tests.support.probing import Bench, boats
from tests.support.server import Answer, Server
from tests.support.sketch import NUMBER, TEXT, call, many, record
from toolc.diagnostics import InputError

ROWS = boats(45, uuid=lambda n: f"{n:08}-aaaa-4aaa-8aaa-aaaaaaaaaaaa")
BOAT = record(id=NUMBER, uuid=TEXT, name=TEXT)
CREW = record(name=TEXT, motto=TEXT)


def queried(returns, query):
    content = {"application/json": {"schema": query}}
    given = {"name": "q", "in": "query", "content": content}
    return call(returns) | {"parameters": [given]}


def listing(row):
    page = record(count=NUMBER, ids=many(TEXT), columns=many(TEXT), result=many(row))
    return queried(page, record(page=NUMBER, page_size=NUMBER, order=TEXT))


OPERATIONS = {
    "GET /boat/": listing(BOAT),
    "GET /boat/{id_or_uuid}": call(record(result=BOAT)),
    "GET /boat/_info": call(record(title=TEXT)),
    "DELETE /boat/{pk}": call(),
    "GET /boat/{id}/sails": call(many(BOAT)),
    "GET /dock/": listing({"type": "object"}),
    "GET /news": queried(BOAT, record(since=NUMBER) | {"required": ["since"]}),
    "GET /crew/{id}": call(record(id=NUMBER, result=CREW)),
    "PUT /crew/{id}": call(body=CREW["properties"]),
    "POST /trip/": call(body={"boats": many(NUMBER)}),
}


def page_of(request):
    asked = json.loads(request.query.get("q", "{}"))
    size = min(asked.get("page_size", 10), 20)
    rows = ROWS[asked.get("page", 0) * size :][:size]
    return {"count": len(ROWS), "ids": [it["id"] for it in rows], "result": rows}


def boat(request):
    key = request.path.rpartition("/")[2]
    found = ({"result": it} for it in ROWS if key in (str(it["id"]), it["uuid"]))
    return next(found, Answer({"message": "Not found"}, 404))


@pytest.fixture(scope="module")
def probed(tmp_path_factory):
    with Server() as server:
        server.on("GET /boat/", page_of)
        server.on("GET /boat/?*", boat)
        server.on("GET /news", Answer({"message": "`since` is required"}, 400))
        server.on("GET /crew/1", {"id": 1, "result": {"name": "Port", "motto": "On"}})
        server.on("POST /trip/", Answer({"message": "The CSRF token is missing"}, 400))
        bench = Bench(server, tmp_path_factory.mktemp("objects"))
        yield bench, bench.learn(OPERATIONS, pk=NUMBER, id=NUMBER)


def test_its_lists_are_read_whole(probed):
    answer = probed[0].call("GET /boat/", sql="select count(distinct id) from rows")
    assert answer["rows"] == [[45]]


def test_a_list_points_to_the_read_of_one_row(probed):
    said = probed[0].package.definition("GET /boat/")["description"]
    assert "in full" in said
    assert "boat_info" not in said


def test_a_pk_takes_the_id_though_the_read_takes_a_uuid_too(probed):
    asked = {"boat": "Boat 44", "dry_run": True, "reason": "Sunk."}
    (request,) = probed[0].call("DELETE /boat/{pk}", **asked)["requests"]
    assert request["url"].endswith("/boat/44")


def test_a_read_that_needs_an_object_is_not_called_broken(probed):
    assert probed[1]["GET /news"].status == "not tried"


def test_an_update_keeps_the_fields_of_a_row_under_result(probed):
    answer = probed[0].call("PUT /crew/{id}", crew_id=1, motto="Off", dry_run=True)
    assert answer["requests"][0]["body"] == {"name": "Port", "motto": "Off"}
    assert "needs_approval" not in answer


def test_a_missing_csrf_token_is_not_blamed_on_a_value(probed):
    answer = probed[0].call("POST /trip/", boats=["Boat 2"], dry_run=False)
    assert "--header" in answer["message"]


@pytest.mark.parametrize(
    ("config", "advice"),
    [
        (
            {
                "tools": {
                    "POST /trip/": {"arguments": {"boats": {"lookup": "GET /dock/"}}}
                }
            },
            "toolc probe",
        ),
        (
            {"workflows": {"w": {"steps": {"s": {"call": "x", "where": {"a": 1}}}}}},
            "a condition, such as",
        ),
    ],
)
def test_a_refused_setting_says_what_would_work(bench, config, advice):
    with pytest.raises(InputError) as refused:
        bench.build(OPERATIONS, config=config)
    assert advice in str(refused.value)

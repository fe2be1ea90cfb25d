"""Lookups through a list that is a POST, and names that are no plain field of a row."""

import pytest

from tests.support.designed import designed
from tests.support.sketch import NUMBER, TEXT, call, crud, many, record, sketch
from tests.support.spec_files import ref
from toolc.workflows.inferred.lookups import infer_lookups

UUID = {"type": "string", "format": "uuid"}
ONE, TWO = (f"0000000{n}-0000-4000-8000-000000000000" for n in (1, 2))
BY_NAME = record(name=record(any_=many(TEXT), like_=TEXT))
PAGED = {"offset": NUMBER, "limit": NUMBER}


def listing(tmp_path, operations):
    found = infer_lookups(sketch(tmp_path, operations))
    return next((lookup.listing for lookup in found), None)


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    filters = {"flows": BY_NAME, "deployments": BY_NAME, **PAGED}
    person = record(id=NUMBER, first_name=TEXT, last_name=TEXT)
    operations = {
        "POST /deployments/seite": call(many(ref("Deployment")), body=filters),
        "GET /deployments/{id}": call(ref("Deployment")),
        "POST /deployments/{id}/pause": call(),
        "POST /logs/search": call(
            many(record(text=TEXT)), body={"logs": record(deployment_id=UUID)}
        ),
        "GET /pilots": call(many(person), query={"q": TEXT}),
        "GET /pilots/{id}": call(person),
    }
    schemas = {"Deployment": record(id=UUID, name=TEXT, flow_id=UUID)}
    spec = {"components": {"schemas": schemas}}
    return designed(tmp_path_factory.mktemp("body"), operations, spec=spec)


def pause(package, server, rows):
    def page(request):
        return rows[request.json.get("offset", 0) :]

    server.on("POST /deployments/seite", page)
    server.on("POST /deployments/*/pause", {})
    with package.toolbox(server.url) as box:
        return box.call_sync(
            "x_pause_deployment", {"deployment": "daily", "dry_run": False}
        )


def test_a_name_is_sought_in_the_filter_for_the_lists_own_rows(package, server):
    rows = [{"id": ONE, "name": "daily-old"}, {"id": TWO, "name": "daily"}]
    pause(package, server, rows)
    assert server.requests[0].json["deployments"] == {"name": {"like_": "daily"}}
    assert "flows" not in server.requests[0].json
    assert server.requests[-1].path == f"/deployments/{TWO}/pause"


def test_namesakes_stop_a_write_and_are_told_apart(package, server):
    rows = [{"id": it, "name": "daily", "flow_id": f"of-{it}"} for it in (ONE, TWO)]
    said = pause(package, server, rows).text
    assert "ambiguous_name" in said and f'"flow_id":"of-{TWO}"' in said
    assert {request.path for request in server.requests} == {"/deployments/seite"}


def test_a_name_of_two_fields_is_found_by_a_search_of_each_alone(package, server):
    rows = [
        {"id": 1, "first_name": "Bo", "last_name": "Lee"},
        {"id": 2, "first_name": "Ann", "last_name": "Lee"},
    ]
    server.on(
        "GET /pilots", lambda it: [r for r in rows if it.query["q"] in r.values()]
    )
    server.on("GET /pilots/2", rows[1])
    with package.toolbox(server.url) as box:
        box.call_sync("x_get_pilot", {"pilot": "Ann Lee"})
    assert server.requests[-1].path == "/pilots/2"


@pytest.mark.parametrize(
    ("row", "key", "names"),
    [
        (record(metadata=record(uid=TEXT, name=TEXT)), "metadata.uid", "metadata.name"),
        (record(id=TEXT, profile=record(title=TEXT)), "id", "profile.title"),
        (record(shop=record(id=TEXT, name=TEXT)), "shop.id", "shop.name"),
        (record(id=TEXT, title=record(rendered=TEXT)), "id", "title.rendered"),
        (
            record(id=TEXT, name=record(first=TEXT, last=TEXT)),
            "id",
            "name.first+name.last",
        ),
        (record(id=TEXT, name=TEXT, data=record(title=TEXT)), "id", "name"),
    ],
)
def test_a_name_may_be_nested(tmp_path, row, key, names):
    found = listing(tmp_path, crud("/shops", row))
    assert (found.id_field, found.name_fields) == (key, (names,))


@pytest.mark.parametrize(
    "row",
    [
        record(id=TEXT, owner=record(name=TEXT)),
        record(id=TEXT, profile=record(id=TEXT, name=TEXT)),
    ],
)
def test_the_name_of_another_thing_is_not_the_rows(tmp_path, row):
    assert listing(tmp_path, crud("/shops", row)) is None


def test_a_post_that_may_write_is_never_sent_to_find_a_name(tmp_path):
    operations = crud("/shops")
    operations["POST /shops/fetch"] = operations.pop("GET /shops")
    assert listing(tmp_path, operations) is None


def test_a_query_in_a_body_is_not_taken_for_plain_text(tmp_path):
    operations = crud("/shops")
    rows = many(record(id=NUMBER, name=TEXT))
    operations["POST /shops/search"] = call(rows, body={"query": TEXT, **PAGED})
    assert listing(tmp_path, operations).operation == "GET /shops"


def test_a_deed_that_makes_another_thing_takes_the_name_of_its_owner(tmp_path):
    deeds = {"POST /shops/{id}/create_sale": call(), "POST /shops/{id}/create": call()}
    found = {
        it.operation for it in infer_lookups(sketch(tmp_path, crud("/shops") | deeds))
    }
    assert found & deeds.keys() == {"POST /shops/{id}/create_sale"}


def test_a_number_that_is_read_back_as_an_item_takes_its_name(tmp_path):
    rack = record(id=NUMBER, site=record(id=NUMBER), floor=NUMBER)
    make = {"POST /racks": call(rack, body={"site": NUMBER, "floor": NUMBER})}
    api = sketch(tmp_path, crud("/sites") | crud("/floors") | make)
    found = (it for it in infer_lookups(api) if it.operation == "POST /racks")
    assert [it.slot.name for it in found] == ["site"]


def test_an_id_that_only_a_nested_filter_takes_stays_in_results(package, server):
    server.on("GET /deployments/*", {"id": ONE, "name": "daily"})
    with package.toolbox(server.url) as box:
        assert box.call_sync("x_get_deployment", {"deployment": ONE}).data["id"] == ONE

"""An API with hundreds of filters in the alphabet's order, and references as records."""

import json

import pytest

from tests.support.designed import arguments, designed
from tests.support.sketch import TEXT, call, many, record

UUID = {"type": "string", "format": "uuid"}
ID = "00000001-aaaa-4aaa-8aaa-aaaaaaaaaaaa"
REFERENCE = record(id=UUID, url=TEXT, object_type=TEXT)
CRATE = record(id=UUID, name=TEXT, status=TEXT, yard=REFERENCE)
YARD = record(id=UUID, name=TEXT)
ROUTE = record(id=UUID, display=TEXT, route=TEXT)
FILTERS = {
    field + form: TEXT
    for field in (*(f"brand{letter}" for letter in "abcdefghijklmnopqrst"), "name")
    for form in (
        "",
        *(
            f"__{it}"
            for it in ["gt", "gte", "ic", "ie", "isw", "lt", "lte", "n", "nic", "re"]
        ),
    )
} | {"q": TEXT, "status": TEXT}
BODY = {
    "name": TEXT,
    "status": REFERENCE,
    "yard": REFERENCE,
    "yards": many(REFERENCE),
    "route": record(id=UUID, toll=TEXT),
}
OPERATIONS = {
    "GET /crates/": call(many(CRATE), query=FILTERS),
    "POST /crates/": call(CRATE, body=BODY),
    "PUT /crates/": call(many(CRATE), body=BODY),
    "PUT /crates/{id}/": call(CRATE, body=BODY),
    "PATCH /crates/{id}/": call(CRATE, body=BODY),
    "GET /yards/": call(many(YARD)),
    "GET /yards/{id}/": call(YARD),
    "GET /routes/": call(many(ROUTE), query={"q": TEXT}),
    "GET /routes/{id}/": call(ROUTE),
    "GET /status/": call(record(version=TEXT)),
    "GET /extras/statuses/": call(many(YARD)),
    "POST /extras/statuses/": call(YARD, body={"name": TEXT}),
    "GET /docks/": call(many(record(id=TEXT, name=TEXT)), query={"q": TEXT}),
    "GET /crate-types/": call(many(record(id=TEXT, display=TEXT))),
    "POST /trips/": call(body={"dock_id": TEXT, "crate_type": record(id=TEXT)}),
}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return designed(tmp_path_factory.mktemp("inventory"), OPERATIONS, id=UUID)


@pytest.fixture
def run(package, server):
    with package.toolbox(server.url) as box:
        yield lambda key, **given: box.call_sync(package.entry(key)["name"], given).data


def test_the_filters_that_matter_keep_their_own_arguments(package):
    names = arguments(package, "GET /crates/").keys()
    assert {"name", "q", "status", "more_query_fields"} <= names
    assert "brandt_nic" not in names


@pytest.mark.parametrize("spelling", ["brandt__nic", "brandt_nic"])
def test_a_leftover_field_may_be_given_by_name(run, server, spelling):
    server.on("GET /crates/", [])
    others = json.dumps({"brands__re": "b"})
    run("GET /crates/", more_query_fields=others, **{spelling: "a"})
    assert server.requests[-1].query == {"brandt__nic": "a", "brands__re": "b"}


def test_a_leftover_field_that_is_wrong_or_given_twice_is_refused(run, server):
    twice = {"brandt__nic": "a", "more_query_fields": '{"brandt__nic": "b"}'}
    for given in (twice, {"brandt__nic": {"a": 1}}, {"brandz": "a"}):
        assert run("GET /crates/", **given)["error"] == "invalid_arguments"
    assert not server.requests


def test_rows_show_the_id_that_a_reference_needs(run, server):
    server.on("GET /yards/", [{"id": ID, "name": "North"}])
    assert run("GET /yards/")["items"] == [{"id": ID, "name": "North"}]


def test_a_create_points_to_the_change_of_one_item(package):
    patch = package.entry("PATCH /crates/{id}/")["name"]
    assert f"use {patch}." in package.definition("POST /crates/")["description"]


def test_a_thing_with_no_name_is_known_by_the_field_of_its_noun(package, run, server):
    row = {"id": ID, "display": "A7: coastal", "route": "A7"}
    server.on("GET /routes/", [row])
    server.on(f"GET /routes/{ID}/", row)
    for name in ("A7", "A7: coastal"):
        assert run("GET /routes/{id}/", route=name)["route"] == "A7"
    about = arguments(package, "GET /routes/{id}/")["route"]["description"]
    assert about == "Route name or id."


@pytest.mark.parametrize("yard", ["North", ID, {"id": ID}, json.dumps({"id": ID})])
def test_a_reference_takes_a_name_and_is_sent_as_a_record(run, server, yard):
    server.on("GET /yards/", [{"id": ID, "name": "North"}])
    server.on("POST /crates/", {"id": ID, "name": "Tea"})
    assert "error" not in run("POST /crates/", yard=yard, yards=[yard], dry_run=False)
    assert server.requests[-1].json == {"yard": {"id": ID}, "yards": [{"id": ID}]}


def test_a_references_type_is_sent_and_the_things_own_data_is_not(run, server):
    server.on("GET /yards/", [{"id": ID, "name": "North"}])
    server.on("POST /crates/", {"id": ID, "name": "Tea"})
    yard = {"id": ID, "object_type": "port.yard"}
    whole = yard | {"name": "North"}
    assert "error" not in run("POST /crates/", yard=yard, yards=[whole], dry_run=False)
    assert server.requests[-1].json == {"yard": yard, "yards": [yard]}


def test_a_record_that_says_more_than_an_id_stays_one(package):
    assert "lookup" not in package.entry("POST /crates/")["arguments"]["route"]


def test_an_id_of_digits_stays_text_and_a_category_goes_by_its_display(run, server):
    server.on("GET /crate-types/", [{"id": "3", "display": "Tall"}])
    server.on("POST /trips/", {})
    run("POST /trips/", dock="id:12", crate_type="Tall", dry_run=False)
    assert server.requests[-1].json == {"dock_id": "12", "crate_type": {"id": "3"}}


def test_a_lone_read_does_not_hide_the_collection_of_its_noun(package):
    status = package.entry("POST /crates/")["arguments"]["status"]
    assert status["lookup"] == "GET /extras/statuses/"

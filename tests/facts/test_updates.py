"""Which row a write is about, and what becomes of the fields that it leaves out."""

import pytest

from tests.support.designed import json_body
from tests.support.sketch import (
    NAMED,
    NUMBER,
    TEXT,
    call,
    described,
    many,
    record,
    sketch,
)
from toolc.facts.creation import only_creates
from toolc.facts.optional_bodies import can_omit_body
from toolc.facts.targets import row_read, rows_by_id
from toolc.facts.update import field_mask

FLAG, SERVERS = {"type": "boolean"}, TEXT | {"readOnly": True}
PAIR = {"name": TEXT, "size": NUMBER}
BOX = record(id=SERVERS, **PAIR)
WIDE = record(id=NUMBER, lid=TEXT, **PAIR)
READS = {
    "GET /boxes": call(many(BOX)),
    "GET /boxes/{boxId}": call(BOX),
    "GET /boxes/{boxId}/tags": call(many(NAMED)),
    "GET /boxes/{boxId}/lock": call(record(by=TEXT)),
    "GET /bins/{code}": call(WIDE),
    "GET /bins/{code}/slots/{n}": call(BOX),
    "GET /urns/{id}": call(record(data=record(attributes=record(**PAIR)))),
    "GET /jars/{id}": call(record(id=NUMBER, box=BOX)),
    "GET /cans/{id}": call(),
    "GET /pins/{id}": call() | {"responses": {"204": {"description": "It is."}}},
    "GET /settings": call(record(**PAIR)),
    "GET /shelf": call(WIDE),
    "GET /": call(BOX),
}


def sends(*required, media_type="application/json", **fields):
    return {
        "requestBody": json_body(record(**fields) | {"required": required}, media_type)
    }


def told(found):
    """The read's path, and where each of its values comes from."""
    values = (f"{theirs}={ours}" for theirs, ours in found.values.items())
    return " ".join([*["in"] * found.is_holder, found.operation.path, *values])


# fmt: off
@pytest.mark.parametrize(("key", "body", "row"), [
    ("DELETE /boxes/{id}", None, "/boxes/{boxId} path.boxId=path.id"),
    ("DELETE /boxes/{id}.json", None, "/boxes/{boxId} path.boxId=path.id"),
    ("POST /boxes/{id}", None, "/boxes/{boxId} path.boxId=path.id"),
    ("POST /boxes/{id}:cancel", None, "/boxes/{boxId} path.boxId=path.id"),
    ("DELETE /boxes/{id}/lock", None, "/boxes/{boxId}/lock path.boxId=path.id"),
    ("PUT /boxes/{id}/tags", None, "/boxes/{boxId}/tags path.boxId=path.id"),
    ("DELETE /boxes/{id}/tags", None, "in /boxes/{boxId} path.boxId=path.id"),
    ("POST /boxes/{id}/tags", PAIR, "in /boxes/{boxId} path.boxId=path.id"),
    ("DELETE /boxes/{id}/lock/pins/{pin}", None, "in /boxes/{boxId} path.boxId=path.id"),
    ("PATCH /settings", PAIR, "/settings"),
    ("PATCH /settings", {"other": TEXT}, None),
    ("DELETE /boxes", None, None),
    ("POST /boxes", {"id": TEXT, **PAIR}, None),
    ("PUT /boxes", {"box_id": TEXT, "id": TEXT}, "/boxes/{boxId} path.boxId=body.box_id"),
    ("PATCH /boxes", {"id": TEXT}, "/boxes/{boxId} path.boxId=body.id"),
    ("PUT /bins", {"id": TEXT}, None),
    ("PUT /bins/{bin}/slots", {"n": TEXT}, "/bins/{code}/slots/{n} path.code=path.bin path.n=body.n"),
])
def test_the_read_that_gives_the_row(tmp_path, key, body, row):
    api = sketch(tmp_path, READS | {key: call(body=body)})
    found = row_read(api, api.operations[key])
    assert (found and told(found)) == row


@pytest.mark.parametrize(("key", "name", "rows"), [
    ("DELETE /boxes", "ids", "/boxes/{boxId} path.boxId=query.ids"),
    ("DELETE /bins", "codes", "/bins/{code} path.code=query.codes"),
    ("POST /bins/bulk", "binIds", "/bins/{code} path.code=query.binIds"),
    ("POST /bins/deleteItems", "ids", "/bins/{code} path.code=query.ids"),
    ("DELETE /bins/{bin}/slots", "slot_id", "/bins/{code}/slots/{n} path.code=path.bin path.n=query.slot_id"),
    ("DELETE /bins", "owner_id", None),
    ("POST /bins", "id", None),
    ("DELETE /bins/labels", "ids", None),
    ("DELETE /boxes/{id}/lock", "ids", None),
])
def test_the_read_of_rows_that_are_chosen_by_id(tmp_path, key, name, rows):
    api = sketch(tmp_path, READS | {key: call(query={name: TEXT})})
    found = rows_by_id(api, api.operations[key])
    assert (found and told(found)) == rows


def test_the_read_gets_what_chooses_the_row_and_nothing_that_trims_it(tmp_path):
    names = ["lang", "fields", "view", "if_new", "shop_id", "zone", "name"]
    query = dict.fromkeys(names, TEXT) | dict.fromkeys(["v", "x"], TEXT | {"default": "2"})
    api = sketch(tmp_path, {
        "GET /boxes/{id}": call(BOX, query=query | {"key": TEXT}, required=["view", "zone", "v", "key"]),
        "PUT /boxes/{id}": call(query=dict.fromkeys(names[:4], TEXT), body=dict.fromkeys(names[4:], TEXT)),
    })
    found = row_read(api, api.operations["PUT /boxes/{id}"])
    assert set(told(found).split()[2:]) == {
        "query.lang=query.lang", "query.view=query.view", "query.shop_id=body.shop_id", "query.zone=body.zone",
    }
    assert {str(slot): it for slot, it in found.defaults.items()} == {"query.v": "2"}


FILE = TEXT | {"format": "byte"}
KEEPS = "Omitted fields remain unchanged."
@pytest.mark.parametrize(("key", "summary", "rest", "update"), [
    ("PUT /boxes/{id}", "", {}, "False"),
    ("DELETE /boxes/{id}", "", sends(**PAIR), "False"),
    ("POST /boxes/search", "Search the boxes", sends(**PAIR), "False"),
    ("PATCH /boxes/{id}", "", sends(**PAIR), "patches"),
    ("PUT /boxes/{id}", "", sends(**PAIR, media_type="application/merge-patch+json"), "patches"),
    ("PUT /boxes/{id}", "", sends(**PAIR) | {"description": KEEPS}, "patches"),
    ("PUT /boxes/{id}", "", sends(**PAIR) | {"description": "It is long. " * 60 + KEEPS}, "replaces"),
    # A PUT replaces, unless it is an action or an upload.
    ("PUT /boxes/{id}", "Approve a box", sends(**PAIR), "replaces"),
    ("PUT /boxes/{id}", "Approve a box", sends(why=TEXT), "False?"),
    ("PUT /boxes/{id}", "Approve a box", sends(why=TEXT) | {"operationId": "putBoxOk"}, "False?"),
    ("PUT /boxes/{id}", "", sends(why=TEXT) | {"operationId": "putBoxOk"}, "replaces"),
    ("PUT /boxes/{id}", "Create or update a box", sends(why=TEXT), "replaces"),
    ("PUT /boxes/{id}", "Approve a box with its updates", sends(why=TEXT), "False?"),
    ("PUT /boxes/{id}", "", sends(why=TEXT), "replaces"),
    ("PUT /boxes/{id}/approval", "Approve a box", sends(**PAIR), "False?"),
    ("PUT /cans/{id}", "Approve a can", sends(why=TEXT), "replaces"),
    ("PUT /pins/{id}", "Add a pin", sends(why=TEXT), "False?"),
    ("PUT /boxes/{id}", "", sends("content", content=FILE, why=TEXT, name=TEXT), "False"),
    ("PUT /boxes/{id}", "", sends("data", data=described(TEXT, "In Base64.")), "False"),
    ("PUT /boxes/{id}", "", sends("content", content=FILE, name=TEXT), "replaces"),
    ("PUT /boxes/{id}", "", sends("content", content=FILE, **PAIR), "replaces"),
    ("PUT /boxes/{id}", "", sends(content=FILE, why=TEXT), "replaces"),
    ("PUT /boxes/{id}", "", sends("logo", logo=FILE, why=TEXT), "replaces"),
    # A POST replaces only if it says so, or sends the whole row.
    ("POST /boxes", "Create a box", sends(**PAIR), "False"),
    ("POST /boxes/{id}", "Approve a box", sends(**PAIR), "False"),
    ("POST /boxes/{id}", "", sends(why=TEXT), "False"),
    ("POST /boxes/{id}", "", sends(name=TEXT), "patches?"),
    ("POST /boxes/{id}", "Update a box", sends(why=TEXT) | {"description": KEEPS}, "patches?"),
    ("POST /boxes/{id}", "Replace a box", sends(name=TEXT), "replaces?"),
    ("POST /boxes/{id}/replace", "Replace a box", sends(**PAIR), "patches?"),
    ("POST /boxes/{id}", "", sends(**PAIR), "replaces?"),
    ("POST /boxes/{id}", "", sends(why=TEXT, **PAIR), "replaces?"),
    ("POST /boxes/{id}", "", sends(box=record(**PAIR), id=SERVERS), "replaces?"),
    ("POST /boxes/{id}", "", sends(box=record(**PAIR), why=TEXT), "False"),
    ("POST /boxes/{id}", "", sends(**PAIR, media_type="application/x-www-form-urlencoded"), "patches?"),
    ("POST /urns/{id}", "", sends(**PAIR), "replaces?"),
    ("POST /jars/{id}", "", sends(**PAIR), "False"),
    ("POST /jars/{id}", "", sends(box=record(**PAIR)), "replaces?"),
    ("POST /bins/{id}", "", sends(**PAIR), "patches?"),
    ("POST /bins/{id}", "", sends("name", **PAIR), "replaces?"),
    ("POST /bins/{id}", "", sends("name", name=TEXT), "patches?"),
    ("POST /bins/{id}", "", sends("id", id=NUMBER, **PAIR), "patches?"),
    ("POST /bins/{id}", "", sends("name", why=TEXT, **PAIR), "patches?"),
    ("POST /shelf", "Update the shelf", sends("name", **PAIR), "patches?"),
])
def test_what_a_write_does_to_the_other_fields(tmp_path, key, summary, rest, update):
    reads = {it: read for it, read in READS.items() if it[:8] == f"GET {key.split()[1][:4]}"}
    api = sketch(tmp_path, reads | {key: call(summary=summary, **rest)})
    fact = api.operations[key].facts.update
    assert f"{fact.value}{'' if fact.sure else '?'}" == update


@pytest.mark.parametrize(("key", "rest", "is_so"), [
    ("POST /boxes", {}, True),
    ("POST /box", {}, False),
    ("POST /box", {"summary": "Add a box"}, True),
    ("POST /box", {"description": "Creates a box."}, True),
    ("POST /boxes/{id}", {"summary": "Add a box"}, False),
    ("PUT /boxes", {"summary": "Add a box"}, False),
    ("PATCH /boxes", {"summary": "Add a box"}, False),
    ("POST /boxes", {"summary": "Import boxes"}, False),
    ("POST /boxes", {"summary": "Create or open a box"}, False),
    ("POST /boxes", {"summary": "Add a box and replace the last"}, False),
    ("POST /boxes", {"query": {"force": FLAG}}, False),
    ("POST /boxes", {"query": {"force": NUMBER, "empty": FLAG}}, True),
])
def test_whether_a_write_can_overwrite_nothing(operation, key, rest, is_so):
    assert only_creates(operation(key, **rest)) == is_so


@pytest.mark.parametrize(("key", "marked", "is_so"), [
    ("POST /boxes", {}, False),
    ("POST /box", {}, False),
    ("POST /boxes", {"required": False}, True),
    ("POST /boxes/{id}", {}, False),
    ("POST /boxes/{id}/tags", {}, False),
    ("POST /boxes/{id}/close", {}, True),
    ("POST /boxes/{id}/tags/close", {}, True),
    ("POST /boxes/{id}/close", {"required": True}, False),
    ("PUT /boxes/{id}/close", {}, False),
    ("PUT /boxes/{id}/close", {"required": False}, True),
    ("PUT /boxes/{id}", {"required": False}, False),
    ("PATCH /shelf", {"required": False}, False),
    ("DELETE /boxes/{id}/", {}, True),
    ("DELETE /boxes/{id}/lock", {}, False),
])
def test_whether_a_body_with_required_fields_may_be_left_out(operation, key, marked, is_so):
    body = {"content": sends("why", why=TEXT)["requestBody"]["content"], **marked}
    assert can_omit_body(operation(key, requestBody=body)) == is_so


@pytest.mark.parametrize(("method", "rest", "is_so"), [
    ("PATCH", {"query": {"a": TEXT, "z": TEXT, "updateMask": TEXT}}, True),
    ("PUT", {"query": {"updateMask": TEXT}}, False),
    ("DELETE", {"query": {"updateMask": TEXT}}, False),
    ("PATCH", {"query": {"updateMask": TEXT}, "required": ["updateMask"]}, False),
    ("PATCH", {"query": {"updateMask": many(TEXT)}}, False),
])
def test_the_field_mask_that_toolc_fills(operation, method, rest, is_so):
    assert field_mask(operation(f"{method} /boxes/{{id}}", **rest)) == ("updateMask" if is_so else None)
# fmt: on

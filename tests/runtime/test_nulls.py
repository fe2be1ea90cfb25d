"""A null that a caller may mean is sent, or the result says that it was not."""

import json

import pytest

from tests.support.designed import designed, json_body
from tests.support.sketch import NUMBER, TEXT, call, many, record

NULLABLE = TEXT | {"nullable": True}
LABEL = record(name=TEXT, color=NULLABLE)
MIXED = many({"oneOf": [TEXT, LABEL]})
RED = {"name": "bug", "color": None}
EDIT, TAG, BULK = "PATCH /issues/{id}", "POST /issues/{id}/relabel", "PATCH /labels"
CREATE = "POST /keys"


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    operations = {
        EDIT: call(body={"title": NULLABLE, "main": LABEL, "labels": MIXED}),
        TAG: call(body={"labels": many(LABEL)}),
        BULK: call(requestBody=json_body(many(LABEL))),
        CREATE: call(body={"note": NULLABLE, "ttl": NULLABLE | {"default": "1h"}}),
    }
    steps = {
        "key": {"call": CREATE},
        "edit": {"call": EDIT, "args": {"id": "$inputs.id", "main": "$inputs.main"}},
    }
    config = {"workflows": {"both": {"description": "Both.", "steps": steps}}}
    folder = tmp_path_factory.mktemp("nulls")
    return designed(folder, operations, config=config, id=NUMBER)


@pytest.fixture
def send(package, server):
    def send(key, **given):
        server.on(key.replace("{id}", "1"), {})
        given = {
            "dry_run": False,
            **({"issue_id": 1} if "{id}" in key else {}),
            **given,
        }
        return box.call_sync(package.entry(key)["name"], given).data

    with package.toolbox(server.url) as box:
        yield send


@pytest.mark.parametrize(
    ("key", "given", "path", "cleared"),
    [
        (EDIT, {"title": None}, "title", {"title": None}),
        (EDIT, {"main": RED}, "main.color", {"main": RED}),
        (EDIT, {"main": json.dumps(RED)}, "main.color", {"main": RED}),
        (EDIT, {"labels": ["a", RED]}, "labels.1.color", {"labels": ["a", RED]}),
        (TAG, {"labels": [RED]}, "labels.0.color", {"labels": [RED]}),
        (BULK, {"body": [RED]}, "body.0.color", [RED]),
        (CREATE, {"note": None, "ttl": None}, "ttl", {"ttl": None}),
    ],
)
def test_an_unsent_null_is_named_as_clear_fields_takes_it(
    send, server, key, given, path, cleared
):
    assert "clear_fields" in send(key, **given)["ignored"][path]
    assert "null" not in json.dumps(server.requests[-1].json)
    assert "ignored" not in send(key, **given, clear_fields=[path])
    assert server.requests[-1].json == cleared


def test_a_strict_model_is_told_only_if_it_changed_nothing(send):
    rest = {"title": None, "labels": None, "clear_fields": [], "response_format": None}
    assert "ignored" not in send(EDIT, main=RED, **rest)
    assert "main.color" in str(send(EDIT, main={"name": None, "color": None}, **rest))


def test_to_give_every_field_is_not_yet_to_be_strict(send):
    result = send(EDIT, title="a", main=None, labels=None)
    assert list(result["ignored"]) == ["labels, main"]


def test_clearing_in_every_item_keeps_those_that_are_text(send, server):
    send(EDIT, labels=["a", {"name": "bug"}], clear_fields=["labels.color"])
    assert server.requests[-1].json == {"labels": ["a", RED]}


def test_an_item_cannot_be_cleared_without_its_list(send, server):
    assert "Give `labels`" in send(EDIT, clear_fields=["labels.0.color"])["message"]
    assert not server.requests


def test_a_tool_that_cannot_clear_says_so(package, server):
    server.on("PATCH /issues/1", {})
    server.on(CREATE, {})
    with package.toolbox(server.url) as box:
        result = box.call_sync("x_both", {"id": 1, "main": RED, "dry_run": False})
    assert "cannot" in result.data["ignored"]["main.color"]

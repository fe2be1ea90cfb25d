"""What is sent is what was meant: from a spec, through a generated tool, to the wire."""

from email import message_from_bytes

import jsonschema
import pytest

from tests.support.operations import (
    NUMBER,
    TEXT,
    WHOLE,
    array,
    caller,
    given,
    gives,
    record,
    spec_of,
    takes,
)
from tests.support.packages import build_package
from tests.support.strict import problems
from toolc.runtime.providers.dialects import TARGETS

MULTIPART = "multipart/form-data"
FILE = TEXT | {"format": "binary"}
MOMENT = TEXT | {"format": "date-time"}
MAYBE = {"type": ["number", "null"]}
MAP = {"type": "object", "additionalProperties": TEXT}
AB = TEXT | {"enum": ["a", "b"]}
OPEN_ENUMS = {
    "listed": TEXT | {"x-extensible-enum": ["a", "b"]},
    "azure": AB | {"x-ms-enum": {"modelAsString": True}},
    "either": {"anyOf": [AB, TEXT]},
    "wrapped": {"allOf": [AB | {"x-speakeasy-unknown-values": "allow"}]},
}
STEP = record("op", "path", op=TEXT, path=TEXT, value={"type": "object"})
PAUSE = record(
    "minutes",
    "by",
    "mode",
    minutes=WHOLE,
    by=MAYBE,
    mode=TEXT | {"default": "soft"},
    note=TEXT,
)
ID = given("path", id=WHOLE)
OPERATIONS = {
    "POST /sheets": takes(
        record(
            cells=array(MAYBE),
            rows=array(record("low", low=MAYBE, high=MAYBE)),
            anything={},
            labels=MAP,
        )
        | {"additionalProperties": True}
    ),
    "PATCH /notes": takes(record(labels=MAP), "application/merge-patch+json"),
    "PATCH /pages": takes(array(STEP), "application/json-patch+json"),
    "POST /kilns/{id}/pause": ID | takes(PAUSE),
    "DELETE /kilns/{id}": ID | takes(record("heir", heir=WHOLE)),
    "POST /kilns/{id}/firings": ID | takes(record("cone", cone=WHOLE)),
    "POST /glazes": takes(
        record(
            **OPEN_ENUMS,
            closed=AB | {"x-ms-enum": {"modelAsString": False}},
            by_key=MAP | {"additionalProperties": OPEN_ENUMS["azure"]},
            local=MOMENT | {"example": "2026-03-04T09:30:00"},
            zoned=MOMENT,
            image=TEXT | {"format": "byte"},
        )
    ),
    "POST /scans": takes(
        record(
            title=TEXT, scan=FILE, after=TEXT, extras=array(FILE), meta=TEXT, raw={}
        ),
        MULTIPART,
        encoding={
            "scan": {"contentType": "image/png, image/jpeg"},
            "meta": {"contentType": "application/json"},
            "after": {"contentType": "text/plain; charset=latin1"},
            "raw": {"contentType": "application/pdf"},
        },
    ),
    "POST /potters": takes(
        record(age=NUMBER, photo=FILE), "application/json", MULTIPART
    ),
    "GET /rota": gives(record(), "application/vnd.rota+json; version=2"),
    "GET /plan": given("header", Accept=TEXT | {"default": "application/vnd.v3+json"}),
    "POST /v1/{name}:cancel": given("path", name=TEXT),
    "GET /v1/{parent}/shelves": given("path", parent=TEXT),
    "GET /v2/{name=shelves/*}": given("path", name=TEXT),
    "GET /logs/{key}": given("path", key=TEXT | {"format": "path"}),
    "GET /books/{name}": given("path", name=TEXT | {"pattern": "^(a|b)/[^/]+$"}),
    "GET /tags/{arn}": given("path", arn=TEXT | {"pattern": "^(arn:.*|a)/b$"}),
    "GET /repos/{id}": given("path", id=TEXT | {"pattern": r"^\d+$|^\w+/\w+$"}),
}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return build_package(spec_of(OPERATIONS), tmp_path_factory.mktemp("requests"))


@pytest.fixture
def call(package, server):
    server.on("* *", {"id": 1})
    with package.toolbox(server.url, approve=lambda _: True) as box:
        yield caller(package, box)


@pytest.fixture
def sent(call, server):
    def send(key, **arguments):
        result = call(key, **arguments)
        assert not result.is_error, result.text
        return server.requests[-1]

    return send


def properties(package, key):
    return package.definition(key)["input_schema"]["properties"]


def parts(request):
    head = f"content-type: {request.headers['content-type']}\r\n\r\n"
    return [
        (
            part.get_param("name", header="content-disposition"),
            part.get_filename(),
            part["content-type"],
            part.get_payload(decode=True),
        )
        for part in message_from_bytes(head.encode() + request.body).get_payload()
    ]


def test_every_schema_is_strict(package):
    box = package.toolbox("http://127.0.0.1:9")
    for target in TARGETS:
        assert problems(box.definitions(target, all=True), target) == []


@pytest.mark.parametrize(
    ("arguments", "body"),
    [
        ({"cells": [1, None, 3], "labels": None}, {"cells": [1, None, 3]}),
        ({"rows": [{"low": None, "high": None}]}, {"rows": [{"low": None}]}),
        ({"anything": "null"}, {"anything": None}),
        ({"anything": "[null]"}, {"anything": [None]}),
        ({"anything": None}, {}),
        ({"more_body_fields": '{"a.b": null}'}, {"a.b": None}),
    ],
)
def test_a_null_stays_where_it_means_something(sent, arguments, body):
    assert sent("POST /sheets", **arguments).json == body


def test_a_model_is_shown_where_a_null_can_go(package):
    (shown,) = (
        tool["inputSchema"]
        for tool in package.toolbox("http://127.0.0.1:9").definitions("mcp", all=True)
        if "cells" in tool["inputSchema"]["properties"]
    )
    jsonschema.validate(
        {"cells": [None], "rows": [{"low": None}], "dry_run": True}, shown
    )


def test_only_a_patch_removes_a_member_by_null(call, sent):
    assert sent("PATCH /notes", labels='{"a": null}').json == {"labels": {"a": None}}
    assert call("POST /sheets", labels='{"a": null}').is_error


def test_a_json_patch_sets_null_and_any_other_value(sent):
    steps = [
        {"op": "replace", "path": "/a", "value": None},
        {"op": "add", "path": "/b", "value": "null"},
        {"op": "add", "path": "/c", "value": '"12"'},
        {"op": "remove", "path": "/d", "value": None},
    ]
    values = [step.get("value", ...) for step in sent("PATCH /pages", body=steps).json]
    assert values == [None, None, "12", ...]


def test_a_corrected_call_sends_the_same_json(call, sent):
    for text, value in (("null", None), ('"12"', "12")):
        fixed = call("POST /sheets", Anything=text).data["corrected_call"]["arguments"]
        assert sent("POST /sheets", **fixed).json == {"anything": value}


def test_broken_json_is_not_sent_as_text(call):
    assert "does not parse" in call("POST /sheets", anything='{"a": 1').text


def test_an_item_is_deleted_without_a_body_that_is_not_required(call):
    planned = call("DELETE /kilns/{id}", kiln_id=1, dry_run=True).data["requests"]
    assert "body" not in planned[0]


def test_an_optional_body_is_left_out_or_whole(call, sent):
    pause = "POST /kilns/{id}/pause"
    request = sent(pause, kiln_id=1, minutes=None)
    assert (request.body, request.headers.get("content-type")) == (b"", None)
    assert sent(pause, kiln_id=1, minutes=5, clear_fields=["by"]).json == {
        "minutes": 5,
        "by": None,
        "mode": "soft",
    }
    assert "`minutes` is required when" in call(pause, kiln_id=1, note="x").text
    assert "`cone` is required" in call("POST /kilns/{id}/firings", kiln_id=1).text


@pytest.mark.parametrize("name", OPEN_ENUMS)
def test_an_open_enum_names_its_values_and_takes_others(package, sent, name):
    assert "a, b" in properties(package, "POST /glazes")[name]["description"]
    assert sent("POST /glazes", **{name: "A2"}).json == {name: "A2"}


def test_an_enum_is_open_only_where_it_says_so(call, sent):
    assert call("POST /glazes", closed="c").is_error
    assert sent("POST /glazes", by_key='{"k":"c"}').json == {"by_key": {"k": "c"}}


def test_a_time_is_sent_as_it_was_given(package, sent):
    shown = properties(package, "POST /glazes")
    assert (shown["local"].get("format"), shown["zoned"]["format"]) == (
        None,
        "date-time",
    )
    times = dict.fromkeys(("local", "zoned"), "2026-05-01T08:00:00")
    assert sent("POST /glazes", **times).json == times


def test_bytes_are_encoded_once(sent):
    for image in ("/wA=", "data:image/png;base64,/wA="):
        assert sent("POST /glazes", image=image).json == {"image": "/wA="}


def test_parts_have_the_order_names_and_types_of_the_spec(sent):
    request = sent(
        "POST /scans",
        raw="%PDF",
        meta='{"a": 1}',
        extras=["1,2", "é"],
        extras_filename=["a.csv", "é.txt"],
        after="é",
        scan="data:;base64,/wA=",
        scan_filename="kiln.jpg",
        title="é",
    )
    assert 'filename="é.txt"'.encode() in request.body
    found = parts(request)
    assert found.pop(4)[2:] == ("text/plain", "é".encode())
    assert found == [
        ("title", None, None, "é".encode()),
        ("scan", "kiln.jpg", "image/jpeg", b"\xff\x00"),
        ("after", None, "text/plain; charset=latin1", b"\xe9"),
        ("extras", "a.csv", "text/csv", b"1,2"),
        ("meta", None, "application/json", b'{"a": 1}'),
        ("raw", "raw.pdf", "application/pdf", b"%PDF"),
    ]


def test_each_file_name_needs_its_file(call, server):
    for arguments in (
        {"scan_filename": "a"},
        {"extras": ["1"], "extras_filename": ["a", "b"]},
    ):
        assert "one name for each file" in call("POST /scans", **arguments).text
    assert not server.requests


def test_only_a_call_with_a_file_gives_up_json(sent):
    assert sent("POST /potters", age=3).json == {"age": 3}
    assert parts(sent("POST /potters", age=3, photo="x", filename="me.png")) == [
        ("age", None, None, b"3"),
        ("photo", "me.png", "image/png", b"x"),
    ]


def test_accept_asks_for_the_declared_version(sent):
    assert sent("GET /rota").headers["accept"] == "application/vnd.rota+json; version=2"
    assert sent("GET /plan").headers["accept"].startswith("application/vnd.v3+json")


@pytest.mark.parametrize(
    ("key", "path"),
    [
        ("POST /v1/{name}:cancel", "/v1/a/b:cancel"),
        ("GET /v1/{parent}/shelves", "/v1/a/b/shelves"),
        ("GET /v2/{name=shelves/*}", "/v2/a/b"),
        ("GET /logs/{key}", "/logs/a/b"),
        ("GET /books/{name}", "/books/a/b"),
        ("GET /tags/{arn}", "/tags/a%2Fb"),
        ("GET /repos/{id}", "/repos/a%2Fb"),
    ],
)
def test_slashes_are_bare_where_the_spec_shows_segments(package, call, sent, key, path):
    name = next(iter(properties(package, key)))
    assert sent(key, **{name: "a/b"}).path == path
    assert call(key, **{name: "a/../b"}).is_error

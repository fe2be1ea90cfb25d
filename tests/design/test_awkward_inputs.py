"""One package of inputs that are legal and awkward, driven against a server."""

import pytest

from tests.support.designed import arguments, designed, json_body
from tests.support.sketch import NUMBER, TEXT, call, many, record
from tests.support.strict import problems
from tests.support.texts import real_tokens
from toolc.runtime.providers.dialects import TARGETS
from toolc.runtime.values import to_json

CODES = [f"q{n}z" for n in range(1500)]
BYTES = {**TEXT, "format": "byte"}


def needing(schema, *names):
    return {**schema, "required": list(names)}


def posting(schema, media_type="application/json"):
    return call(requestBody=json_body(schema, media_type))


PET = {
    "oneOf": [
        needing(
            record(kind={"enum": ["cat"]}, lives=NUMBER, age=NUMBER), "kind", "lives"
        ),
        needing(record(kind={"enum": ["dog"]}, bark=TEXT, age=NUMBER), "kind", "age"),
    ]
}
OPERATIONS = {
    "POST /codes": call(
        query={
            "pattern": {**TEXT, "pattern": f"^({'|'.join(CODES)})$"},
            "choice": {"oneOf": [{"enum": [code]} for code in CODES]},
            "moment": {**NUMBER, "minimum": 3_000_000_000, "maximum": 2**63 - 1},
        },
        required=["pattern"],
    ),
    "POST /rules": call(
        query={
            "size": {**NUMBER, "minimum": 1, "default": 0, "example": 0},
            "unit": {**TEXT, "maxLength": 2, "default": "inches"},
            "step": {**NUMBER, "minimum": 1, "default": 2},
        },
        required=["size", "step"],
    ),
    "POST /pets": posting(PET),
    "POST /homes": posting(record(pet=PET)),
    "POST /plans": posting(
        record(term=needing(record(end={**TEXT, "nullable": True}, n=NUMBER), "end"))
    ),
    "POST /stamps": posting(record(id={**TEXT, "readOnly": True})),
    "POST /parts": posting(record(parts=many(BYTES), image=BYTES)),
    "POST /sheets": posting(TEXT, "text/csv"),
    "POST /uploads": posting(
        record(sheet={**TEXT, "format": "binary"}), "multipart/form-data"
    ),
    "POST /orders": call(
        query={"имя": TEXT}, summary="创建订单", description="创建订单。需要先登录。"
    ),
}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return designed(tmp_path_factory.mktemp("awkward"), OPERATIONS)


@pytest.fixture
def send(package, server):
    def run(path, **given):
        name = package.entry(f"POST {path}")["name"]
        return package.toolbox(server.url).call_sync(name, {**given, "dry_run": False})

    server.on("* *", {"ok": True})
    return run


def said(package, path, name):
    return arguments(package, f"POST {path}")[name]["description"]


@pytest.mark.parametrize("target", TARGETS)
def test_every_definition_is_strict_and_small(package, server, target):
    definitions = package.toolbox(server.url).definitions(target, all=True)
    assert problems(definitions, target) == []
    assert max(real_tokens(to_json(one)) for one in definitions) <= 2000


def test_rules_too_long_to_show_are_still_enforced(send):
    assert not send("/codes", pattern="q7z", choice="q1499z").is_error
    assert send("/codes", pattern="other").data["error"] == "invalid_arguments"
    assert (
        send("/codes", pattern="q7z", choice="other").data["error"]
        == "invalid_arguments"
    )


def test_a_large_bound_is_kept_unless_it_is_a_machine_limit(package):
    moment = arguments(package, "POST /codes")["moment"]
    assert (moment["minimum"], moment.get("maximum")) == (3_000_000_000, None)


def test_a_default_or_example_that_breaks_its_rules_is_not_used(package, send, server):
    shown = arguments(package, "POST /rules")
    assert "default" not in shown["size"] | shown["unit"]
    assert "Example" not in str(shown["size"])
    assert send("/rules").data["error"] == "invalid_arguments"
    send("/rules", size=1)
    assert server.requests[-1].query == {"size": "1", "step": "2"}


def test_the_fields_of_a_union_say_which_kind_has_them(package):
    nested = arguments(package, "POST /homes")["pet"]["properties"]
    for fields in (arguments(package, "POST /pets"), nested):
        assert "is cat, and then required." in fields["lives"]["description"]
        assert "Only where `kind` is dog." in fields["bark"]["description"]
        assert "Required where `kind` is dog." in fields["age"]["description"]


def test_a_nested_field_that_is_required_and_nullable_can_be_null(send, server):
    send("/plans", term={"n": 1}, clear_fields=["term.end"])
    assert server.requests[-1].json == {"term": {"n": 1, "end": None}}


def test_a_required_body_with_nothing_to_write_is_an_empty_object(send, server):
    send("/stamps")
    assert server.requests[-1].json == {}


def test_a_list_of_base64_is_given_as_text(send, server):
    send("/parts", parts=["hi"], image="aGk=")
    assert server.requests[-1].json == {"parts": ["aGk="], "image": "aGk="}


def test_bytes_say_how_they_are_given(package):
    assert "In base64." in said(package, "/parts", "image")
    assert "Sent as text/csv." in said(package, "/sheets", "body")
    assert "never a path" in said(package, "/uploads", "sheet")


def test_text_in_another_script_reaches_the_model(package):
    definition = package.definition("POST /orders")
    assert definition["description"].startswith("创建订单. 需要先登录。")
    assert "`имя`" in to_json(definition["input_schema"])

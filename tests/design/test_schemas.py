import json

import pytest

from tests.support.designed import arguments, designed, json_body
from tests.support.sketch import NUMBER, TEXT, call, described, many, record
from tests.support.strict import problems
from tests.support.texts import real_tokens
from toolc.design.arguments.outlines import outline
from toolc.openapi.schema import Schema
from toolc.runtime.providers.dialects import TARGETS
from toolc.runtime.values import to_json

PROSE = "It says at some length what this one field is for, and when to give it."


def send(package, server, operation, **given):
    server.on("* *", {"ok": True})
    name = package.entry(operation)["name"]
    return package.toolbox(server.url).call_sync(name, {**given, "dry_run": False})


def assert_fits_every_target(package):
    box = package.toolbox("http://127.0.0.1:9")
    for target in TARGETS:
        definitions = box.definitions(target, all=True)
        assert problems(definitions, target) == []
        assert max(real_tokens(to_json(one)) for one in definitions) <= 2000


def test_a_huge_subtree_is_folded_and_still_checked(tmp_path, server):
    leaf = record(**{f"leaf_{n}": described(NUMBER, PROSE) for n in range(30)})
    tree = record(**{f"branch_{n}": leaf for n in range(30)})
    body = {
        **record(title=TEXT, tree=tree, size=record(w=NUMBER)),
        "required": ["title"],
    }
    package = designed(tmp_path, {"POST /maps": call(requestBody=json_body(body))})

    assert_fits_every_target(package)
    shown = arguments(package, "POST /maps")
    assert "contentSchema" not in shown["title"]
    assert shown["size"]["properties"]["w"]["type"] == "integer"
    wrong = send(
        package, server, "POST /maps", title="t", tree='{"branch_9": {"leaf_9": "x"}}'
    )
    assert wrong.data["error"] == "invalid_arguments"
    assert "tree.branch_9" in wrong.text
    assert server.requests == []


def test_hundreds_of_fields_lose_no_argument(tmp_path, server):
    fields = {f"setting_number_{n:03}": described(NUMBER, PROSE) for n in range(300)}
    body = {**record(zone=TEXT, **fields), "required": ["zone"]}
    package = designed(tmp_path, {"POST /settings": call(requestBody=json_body(body))})

    assert_fits_every_target(package)
    shown = arguments(package, "POST /settings")
    rest = shown["more_body_fields"]["contentSchema"]
    rest = package.built.toolset.definitions.get(
        rest.get("$ref", "").split("/")[-1], rest
    )
    assert fields.keys() <= shown.keys() | rest["properties"].keys()
    more = json.dumps({"setting_number_299": 2})
    send(
        package,
        server,
        "POST /settings",
        zone="z",
        setting_number_000=1,
        more_body_fields=more,
    )
    sent = {"zone": "z", "setting_number_000": 1, "setting_number_299": 2}
    assert server.requests[0].json == sent


def test_an_open_body_takes_fields_that_the_spec_does_not_name(tmp_path, server):
    body = {**record(name=TEXT), "additionalProperties": TEXT}
    package = designed(tmp_path, {"POST /tags": call(requestBody=json_body(body))})
    send(package, server, "POST /tags", name="a", more_body_fields='{"b": "c"}')
    assert server.requests[0].json == {"name": "a", "b": "c"}


def test_a_long_enum_is_enforced_without_being_listed(tmp_path, server):
    zones = {"type": "string", "enum": [f"Region/Town_{n}" for n in range(600)]}
    package = designed(tmp_path, {"POST /clocks": call(body={"zone": zones})})

    assert_fits_every_target(package)
    assert "600 values" in arguments(package, "POST /clocks")["zone"]["description"]
    assert (
        send(package, server, "POST /clocks", zone="Nowhere").data["error"]
        == "invalid_arguments"
    )
    assert not send(package, server, "POST /clocks", zone="Region/Town_599").is_error


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ({"oneOf": [TEXT, NUMBER, many(TEXT)]}, ["a"]),
        ({"anyOf": [{"enum": ["a"]}, {"enum": ["b"]}]}, "b"),
        ({"type": "integer", "format": "int64", "maximum": 2**63 - 1}, 5),
    ],
)
def test_what_strict_mode_can_say_is_not_folded(tmp_path, server, field, value):
    package = designed(tmp_path, {"POST /things": call(body={"it": field})})
    assert package.built.summary.folded == 0
    assert_fits_every_target(package)
    send(package, server, "POST /things", it=value)
    assert server.requests[0].json == {"it": value}


def test_keys_that_a_provider_refuses_are_folded(tmp_path, server):
    meta = record(**{"@type": TEXT})
    package = designed(tmp_path, {"POST /things": call(body={"meta": meta})})
    assert "@type" in arguments(package, "POST /things")["meta"]["description"]
    send(package, server, "POST /things", meta='{"@type": "a"}')
    assert server.requests[0].json == {"meta": {"@type": "a"}}


@pytest.mark.parametrize(
    ("name", "field", "sent"),
    [
        ("content", {"type": "string", "format": "byte"}, "VE9ETw=="),
        ("content", described(TEXT, "The file, base64 encoded."), "VE9ETw=="),
        ("image", described(TEXT, "The image, base64 encoded."), "TODO"),
        ("content", described(TEXT, "Plain text or base64."), "TODO"),
    ],
)
def test_base64_text_is_encoded_for_the_model(tmp_path, server, name, field, sent):
    package = designed(tmp_path, {"PUT /files": call(body={name: field})})
    send(package, server, "PUT /files", **{name: "TODO"})
    assert server.requests[0].json == {name: sent}
    told = arguments(package, "PUT /files")[name]["description"]
    assert ("base64" in told) == (sent == "TODO")


def test_a_required_field_that_may_be_null_can_be_cleared(tmp_path, server):
    body = {**record(owner={**TEXT, "nullable": True}), "required": ["owner"]}
    package = designed(tmp_path, {"PUT /locks": call(requestBody=json_body(body))})
    send(package, server, "PUT /locks", clear_fields=["owner"])
    assert server.requests[0].json == {"owner": None}


@pytest.mark.parametrize(
    ("key", "sent"),
    [
        ("POST /locks", [{"owner": None}]),
        ("POST /locks.update", []),
        ("PUT /locks", []),
        ("PATCH /locks", [{}]),
    ],
)
def test_a_required_field_is_null_unasked_only_in_a_new_thing(
    tmp_path, server, key, sent
):
    body = {**record(owner={**TEXT, "nullable": True}), "required": ["owner"]}
    package = designed(tmp_path, {key: call(requestBody=json_body(body))})
    result = send(package, server, key, owner=None)
    assert [request.json for request in server.requests] == sent
    assert result.is_error == (not sent)


def test_a_form_with_no_fields_is_no_argument(tmp_path):
    form = {"content": {"application/x-www-form-urlencoded": {"schema": record()}}}
    package = designed(tmp_path, {"GET /things/{id}": call(requestBody=form)})
    assert "body" not in arguments(package, "GET /things/{id}")


def test_bytes_are_uploaded_from_a_data_url(tmp_path, server):
    form = record(photo={"type": "string", "format": "binary"}, note=TEXT)
    operations = {
        "POST /maps": call(requestBody=json_body(form, "multipart/form-data"))
    }
    package = designed(tmp_path, operations)
    assert "`data:` URL" in arguments(package, "POST /maps")["photo"]["description"]

    url = "data:image/png;base64,/wA="
    cut = send(package, server, "POST /maps", photo=url[:-1])
    assert cut.data["error"] == "invalid_arguments"
    assert not send(package, server, "POST /maps", photo=url, note=url).is_error
    (request,) = server.requests
    assert b'"photo.png"\r\nContent-Type: image/png\r\n\r\n\xff\x00\r\n' in request.body
    assert f'"note"\r\n\r\n{url}\r\n'.encode() in request.body


@pytest.mark.parametrize("limit", range(30, 400, 37))
def test_an_outline_shows_every_field_or_says_that_it_does_not(limit):
    keys = ["city", "country", "line1", "line2", "postal_code", "state"]
    address = {"anyOf": [record(**dict.fromkeys(keys, TEXT)), {"enum": [""]}]}
    shown = outline(Schema.of(record(to=address)).properties["to"], limit)
    assert len(shown) <= limit + 1
    assert all(key in shown for key in keys) or (limit < 80 and "…" in shown)


def pets(body):
    def named(name):
        return {"$ref": f"#/components/schemas/{name}"}

    mapping = {"cat": named("Cat")["$ref"], "kitten": "Cat", "dog": "Dog"}
    tag = {"discriminator": {"propertyName": "kind", "mapping": mapping}}
    schemas = {
        "Pet": record(kind=TEXT, name=TEXT) | tag,
        "Cat": {"allOf": [named("Pet"), record(lives=NUMBER)]},
        "Dog": {"allOf": [named("Pet"), record(tricks=NUMBER)]},
        "Either": {"oneOf": [named("Cat"), named("Dog")], **tag},
    }
    operations = {"POST /pets": call(requestBody=json_body(named(body)))}
    return {"operations": operations, "spec": {"components": {"schemas": schemas}}}


def test_a_discriminator_gives_the_tag_its_values(tmp_path):
    shown = arguments(designed(tmp_path, **pets("Either")), "POST /pets")
    assert shown["kind"]["enum"] == ["cat", "kitten", "dog"]
    assert "Only where `kind` is cat or kitten." in shown["lives"]["description"]
    assert "more_body_fields" not in shown


def test_a_base_type_takes_the_fields_of_its_subtypes(tmp_path, server):
    package = designed(tmp_path, **pets("Pet"))
    send(package, server, "POST /pets", kind="cat", more_body_fields='{"lives": 9}')
    assert server.requests[0].json == {"kind": "cat", "lives": 9}


def test_a_subtype_is_closed(tmp_path):
    shown = arguments(designed(tmp_path, **pets("Cat")), "POST /pets")
    assert "more_body_fields" not in shown


def test_variants_with_no_tag_say_which_fields_to_choose_from(tmp_path):
    card = record(card=TEXT, cvc=TEXT) | {"required": ["card", "cvc"]}
    bank = record(iban=TEXT, note=TEXT) | {"required": ["iban"]}
    body = json_body({"oneOf": [card, bank]})
    shown = arguments(
        designed(tmp_path, {"POST /pay": call(requestBody=body)}), "POST /pay"
    )
    assert shown["iban"]["description"].endswith("Give `card` with `cvc`, or `iban`.")
    assert "Give" not in str(shown["note"])


def test_arguments_in_a_wrapper_are_corrected(tmp_path, server):
    package = designed(tmp_path, {"POST /maps": call(body={"title": TEXT})})
    error = send(package, server, "POST /maps", body={"title": "t"}).data
    assert error["corrected_call"]["arguments"] == {"title": "t", "dry_run": False}

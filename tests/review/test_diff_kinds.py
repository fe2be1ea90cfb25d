"""One pair of builds, in which each operation changes in its own way."""

import json

import pytest

from tests.support.sketch import NAMED, NUMBER, TEXT, call, document, many, record
from tests.support.spec_files import ref
from toolc.build import Inputs, build
from toolc.review.comment import comment
from toolc.review.diff import diff
from toolc.review.snapshot import Snapshot

WIDE = {f"note_{n:02}": TEXT for n in range(70)}
AB = record(a=TEXT, b=TEXT)
NULLABLE = record(a=TEXT, b=TEXT | {"nullable": True})
WORDY = record(
    **{name: TEXT | {"description": "It is so. " * 20} for name in [*WIDE][:40]}
)
FISH = record(kind=TEXT | {"enum": ["fish"]}, fins=TEXT) | {
    "required": ["kind", "fins"]
}
SURE = AB | {"required": ["b"]}


def body(schema):
    content = {"application/json": {"schema": schema}}
    return call(requestBody={"required": True, "content": content})


def field(schema):
    return body(record(x=schema, y=TEXT))


def inside(schema):
    """In an object that travels as JSON text."""
    return field(record(**{"a-b": schema}))


def result(**fields):
    return call(record(id=NUMBER, **fields))


def pets(*needs):
    kinds = (record(kind=TEXT | {"enum": [it]}, a=TEXT) for it in ("cat", "dog"))
    pairs = zip(kinds, (["kind"], ["kind", *needs]), strict=True)
    return {"oneOf": [it | {"required": required} for it, required in pairs]}


def either(*choices):
    return {"anyOf": [AB | {"required": list(it)} for it in choices]}


# fmt: off
CASES = {
    "variant of a body": (body(pets()), body(pets("a")), "the body now needs `a` where `kind=dog`"),
    "variant of a field": (field(pets()), field(pets("a")), "`x` now needs `a` where `kind=dog`"),
    "folded variant": (inside(pets()), inside(pets("a")), "`x.a-b` now needs `a` where `kind=dog`"),
    "looser variant": (body(pets("a")), body(pets()), None),
    "new choice": (field(AB), field(either("a", "b")), "`x` now needs `a`, or another variant's fields"),
    "further choice": (field(either("a")), field(either("a", "b")), None),
    "body size": (body(AB), body(AB | {"maxProperties": 1}), "the body now has maxProperties `1` (was none)"),
    "body size that holds": (body(AB), body(AB | {"maxProperties": 2}), None),
    "record size": (field(AB), field(AB | {"minProperties": 1}), "`x` now has minProperties `1` (was none)"),
    "nested default": (field(record(a=TEXT | {"default": "p"})), field(record(a=TEXT | {"default": "q"})), "`x.a` now defaults to `q` (was `p`)"),
    "folded default": (inside(NUMBER | {"default": 1}), inside(NUMBER | {"default": 2}), "`x.a-b` now defaults to `2` (was `1`)"),
    "folded format": (inside(TEXT), inside(TEXT | {"format": "date"}), "`x.a-b` now has format `date` (was none), which refuses `a`"),
    "required or null": (field(NULLABLE), field(NULLABLE | {"required": ["b"]}), "`x.b` is newly required, unless it is in `clear_fields`"),
    "merged alternatives": (
        field({"anyOf": [NUMBER | {"maximum": 5}, NUMBER | {"minimum": 900}]}),
        field({"anyOf": [NUMBER | {"maximum": 4}, NUMBER | {"minimum": 900}]}),
        "`x` now has maximum `4` (was `5`)",
    ),
    "nested result": (result(more=many(AB)), result(more=many(record(a=TEXT))), "results lose `more[].b`"),
    "unshown result": (result(node_id=TEXT), result(), "results lose `node_id`"),
    "result type": (result(up=TEXT), result(up=NAMED), "`up` in results is now object, not string"),
    "narrower result": (result(up={"anyOf": [TEXT, NUMBER]}), result(up=TEXT), None),
    "undescribed result": (result(up=AB), result(up={}), "`up` in results is no longer described, and may differ"),
    "crowded result": (result(**WIDE), result(name=TEXT, state=TEXT, **WIDE), None),
    "optional result": (call(SURE), call(AB), "results may now lack `b`"),
    "nullable result": (call(SURE), call(NULLABLE | {"required": ["b"]}), "results may now lack `b`"),
    "surer result": (call(NULLABLE), call(SURE), None),
    "null for a result": (call(AB), call(AB | {"nullable": True}), "its result can now be null"),
    "mixed result": (result(up={"anyOf": [TEXT, AB]}), result(up={"anyOf": [TEXT, record(a=TEXT)]}), "results lose `up.b`"),
    "variant of a result": (call(pets("a")), call(pets()), "results may now lack `a`"),
    "only null in a result": (result(up=TEXT), result(up={"type": "null"}), "`up` in results is now null, not string"),
    "only null": (field(TEXT), field({"type": "null"}), "`x` now takes null, not string"),
    "no null to clear with": (body(record(x=NULLABLE, y=NULLABLE)), body(record(x=AB, y=NULLABLE)), "the API no longer takes null for `x.b`"),
    "refolded": (field(WORDY), field(record(**WORDY["properties"], **{"a-b": TEXT})), None),
    "new variant": (field(pets()), field({"oneOf": [*pets()["oneOf"], FISH]}), None),
    "deprecated": (call(), call(deprecated=True), None),
}
# fmt: on
KEYS = {name: f"POST /{name.replace(' ', '-')}" for name in CASES}


def snapshot(folder, operations, config="", **components):
    spec = document(operations, id=NUMBER) | {"components": components}
    (folder / "spec.json").write_text(json.dumps(spec))
    (folder / "toolc.yaml").write_text(config)
    inputs = Inputs(str(folder / "spec.json"), out=folder, check=True)
    return Snapshot.of_files(build(inputs).files)


@pytest.fixture(scope="module")
def changes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kinds")
    old, new = (
        snapshot(folder, {KEYS[name]: case[n] for name, case in CASES.items()})
        for n in (0, 1)
    )
    found = diff(old, new).changes
    return lambda name: [
        it for it in found if it.tool == old.own_entries[KEYS[name]]["name"]
    ]


@pytest.mark.parametrize("name", CASES)
def test_what_breaks_is_said_once(changes, name):
    said = [it.message for it in changes(name) if it.breaking]
    assert said == list(filter(None, CASES[name][2:]))


def test_what_does_not_break_is_still_told(changes):
    assert "fields-hidden" in {it.kind for it in changes("crowded result")}
    assert "tool-deprecated" in {it.kind for it in changes("deprecated")}
    said = [it.message for it in changes("new variant")]
    assert "`x.fins` is new, and required only in some variants" in said


def test_a_change_to_json_text_is_told_as_such_and_not_as_new_words(changes):
    assert [it.message for it in changes("refolded")] == [
        "`x` is now JSON text",
        "`x.a-b` is new, and optional",
    ]


def test_an_envelope_breaks_only_by_what_results_showed_of_it(tmp_path):
    rows = many(NAMED)
    pairs = {
        "GET /bays": (rows, record(items=rows, total=NUMBER)),
        "GET /keys": (
            record(items=rows, total=NUMBER),
            record(items=rows, count=NUMBER),
        ),
        "GET /vans": (record(items=rows, total=NUMBER, currency=TEXT), rows),
        "GET /maps": (rows, record(items=many(record(id=NUMBER)), total=NUMBER)),
    }
    old, new = (
        snapshot(tmp_path, {key: call(it[n]) for key, it in pairs.items()})
        for n in (0, 1)
    )
    assert {(it.tool, it.message) for it in diff(old, new).changes if it.breaking} == {
        ("sketch_list_vans", "results lose `currency`"),
        ("sketch_list_maps", "results lose `name`"),
    }


def test_one_cause_is_said_once(tmp_path):
    kept = {f"GET /thing{n}": result(**{f"by{n}": ref("User")}) for n in range(30)}
    gone = {f"GET /boards/part{n}": call() for n in range(50)}
    old = snapshot(tmp_path, kept | gone, schemas={"User": AB})
    new = snapshot(tmp_path, kept, schemas={"User": record(a=TEXT)})
    breaking = comment(diff(old, new)).partition("### Other")[0].split("\n- ")[1:]
    assert [line.partition(" (")[0] for line in breaking] == [
        "50 tools: removed, with all of `/boards`",
        "30 tools: the schema `User` loses `b`",
    ]


def test_a_schema_that_gave_way_to_another_is_not_blamed(tmp_path):
    def owned_by(owner):
        schemas = {
            "User": record(a=TEXT, b=TEXT, at=AB),
            "Firm": record(a=TEXT, at=record(a=TEXT)),
            "App": record(by=ref(owner)),
        }
        return snapshot(tmp_path, {"GET /app": result(app=ref("App"))}, schemas=schemas)

    found = diff(owned_by("User"), owned_by("Firm")).changes
    assert [it.cause for it in found if it.breaking] == [
        "`App.by` loses `b`",
        "`App.by.at` loses `b`",
    ]


def test_lookups_and_steps_are_held_to_the_old_token(tmp_path):
    def needing(scope, extra="", state="open"):
        def op(returns, scope="read", **more):
            return call(returns, security=[{"user": [scope]}], **more)

        operations = {
            "GET /bays": op(many(NAMED), scope),
            "GET /bays/{id}": op(NAMED),
            "GET /vans": op(many(NAMED), query={"state": TEXT}),
            "GET /keys": op(many(NAMED), "keys"),
        }
        config = f"""
        workflows:
          survey:
            steps: {{vans: {{call: GET /vans, args: {{state: {state}}}}}{extra}}}
        """
        schemes = {"user": {"type": "oauth2"}}
        return snapshot(tmp_path, operations, config, securitySchemes=schemes)

    new = needing("admin", ", keys: {call: GET /keys}", "shut")
    found = diff(needing("read"), new).changes
    assert {(it.tool, it.message) for it in found if it.breaking} == {
        ("sketch_survey", "now nests results by step"),
        ("sketch_list_bays", "its token also needs `admin`"),
        ("sketch_get_bay", "its token also needs `admin` to look up `bay` by name"),
        ("sketch_survey", "its token also needs `keys` to call `GET /keys`"),
        (
            "sketch_survey",
            'the step `vans` sends `"shut"`, not `"open"` as `query.state`',
        ),
    }


def test_an_argument_that_took_a_name_may_become_any_value(tmp_path):
    def built(schema):
        operations = {
            "GET /vans": call(many(NAMED)),
            "GET /vans/{id}": call(NAMED),
            "POST /trips": call(body={"van_id": schema}),
        }
        lookup = {"arguments": {"van_id": {"name": "van"}}}
        config = json.dumps({"tools": {"POST /trips": lookup}})
        schemas = {"Van": record(**{"a-b": TEXT})}
        return snapshot(tmp_path, operations, config, schemas=schemas)

    found = diff(built(NUMBER), built({"$ref": "#/components/schemas/Van"})).changes
    assert "`van` no longer takes a name" in [it.message for it in found]

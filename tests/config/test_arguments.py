"""Config hides an argument, fixes its value, or gives it another schema."""

import pytest

from tests.support.designed import arguments, designed, json_body
from tests.support.sketch import NAMED, NUMBER, TEXT, call, crud, many, record
from toolc.diagnostics import InputError

BODY = record(name=TEXT, tier=TEXT, debug=TEXT, size=TEXT | {"enum": ["s"]})
OPERATIONS = crud("/pots") | {
    "GET /pots": call(many(NAMED), query={"region": TEXT}),
    "PATCH /pots/{id}": call(
        requestBody=json_body(BODY | {"additionalProperties": True})
    ),
}
SETTINGS = {
    "tier": {"value": "free"},
    "debug": {"hide": True},
    "size": {"schema": TEXT},
}
TOOLS = {
    "GET /pots": {"arguments": {"region": {"value": "eu"}}},
    "PATCH /pots/{id}": {"arguments": SETTINGS},
}


def test_hidden_fixed_and_widened(tmp_path, server):
    package = designed(tmp_path, OPERATIONS, config={"tools": TOOLS}, id=NUMBER)
    assert {it.code for it in package.built.warnings} == {"missing-operation-id"}
    assert {"tier", "debug", "region"}.isdisjoint(
        arguments(package, "PATCH /pots/{id}")
    )
    server.on("GET /pots", [{"id": 7, "name": "fern"}])
    server.on("PATCH /pots/7", {})
    given = {"pot": "fern", "size": "xl", "dry_run": False}
    with package.toolbox(server.url) as box:
        assert not box.call_sync("x_update_pot", given).is_error
        for way_round in (
            {"tier": "gold"},
            {"more_body_fields": '{"tier": "gold"}'},
            {"more_body_fields": '{"debug": "on"}'},
            {"clear_fields": ["tier"]},
        ):
            refused = box.call_sync("x_update_pot", given | way_round)
            assert refused.data["error"] == "invalid_arguments"
    assert server.requests[0].query == {"region": "eu"}
    sent = [it.json for it in server.requests if it.method == "PATCH"]
    assert sent == [{"size": "xl", "tier": "free"}]


@pytest.mark.parametrize("said", [{"id": {"hide": True}}, {"idd": {"value": 1}}])
def test_one_that_cannot_hold_stops_the_build(tmp_path, said):
    with pytest.raises(InputError, match=r"'idd?'"):
        designed(
            tmp_path,
            OPERATIONS,
            config={"tools": {"GET /pots/{id}": {"arguments": said}}},
        )


def test_a_spec_cannot_say_so(tmp_path):
    package = designed(tmp_path, OPERATIONS, spec={"x-toolc": {"tools": TOOLS}})
    shown = arguments(package, "PATCH /pots/{id}")
    assert {"tier", "debug"} <= shown.keys() and shown["size"]["enum"] == ["s"]
    assert [it.code for it in package.built.warnings].count("annotation-ignored") == 4

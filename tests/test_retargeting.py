"""A name, an alias, a setting or an import never comes to mean another resource."""

import json

import pytest

from tests.support.packages import build_package
from tests.support.sketch import NUMBER, call, document
from tests.support.spec_files import refusal, write
from toolc.review.diff import diff
from toolc.review.snapshot import Snapshot

DRAFTS, CUSTOMERS = "DELETE /drafts/{id}", "DELETE /customers/{id}"


def numbered(*resources):
    """As a generator does that numbers the methods of one name in order."""
    operations = {
        f"DELETE /{path}/{{id}}": call(
            operationId=f"delete_{n}", summary=f"Delete a {path.replace('/', ' ')[:-1]}"
        )
        for n, path in enumerate(resources)
    }
    return document(operations, id=NUMBER)


@pytest.fixture
def build(tmp_path):
    return lambda *resources, **inputs: build_package(
        numbered(*resources), tmp_path, **inputs
    )


def calls(package):
    """The operation that each name calls."""
    return {
        name.removeprefix("sketch_"): tool["operation"]
        for tool in package.manifest["tools"]
        if tool["origin"] != "builtin"
        for name in (tool["name"], *tool.get("aliases", ()))
    }


def breaking(old, new):
    found = diff(*(Snapshot.of_files(it.built.files) for it in (old, new)))
    return {(it.kind, it.tool) for it in found.changes if it.breaking}


def test_a_reused_id_takes_neither_name_nor_alias(build):
    old = build("pots", "drafts", config={"tools": {DRAFTS: {"name": "discard"}}})
    new = build("pots", "customers")
    assert calls(new).keys() == {"delete_pot", "delete_customer"}
    assert new.built.gone == ("sketch_discard",)
    assert breaking(old, new) == {("tool-removed", "sketch_discard")}


def test_a_freed_name_stays_unused_until_its_operation_returns(build):
    build("pots", "drafts", config={"tools": {DRAFTS: {"name": "delete_customer"}}})
    build("pots")
    for _ in range(2):
        package = build("pots", "customers")
        assert "delete_customer" not in calls(package)
    assert not package.built.changes
    assert calls(build("pots", "drafts"))["delete_customer"] == DRAFTS
    assert calls(build("customers", fresh=True)) == {"delete_customer": CUSTOMERS}


def test_the_diff_tells_a_name_that_now_means_another_resource(build):
    old = build("pots", "drafts")
    taken = {"tools": {CUSTOMERS: {"name": "delete_draft"}}}
    new = build("pots", "customers", config=taken)
    assert ("tool-retargeted", "sketch_delete_draft") in breaking(old, new)


def test_the_diff_tells_a_step_that_now_calls_another_resource(build):
    def clearing(second):
        steps = {
            "rest": {"call": second, "args": {"id": 1}},
            "pot": {"call": "delete_0"},
        }
        config = {"workflows": {"clear": {"steps": steps}}}
        return build("pots", "drafts", "customers", config=config)

    found = breaking(clearing(DRAFTS), clearing(CUSTOMERS))
    assert found == {("step-retargeted", "sketch_clear")}


@pytest.mark.parametrize(
    ("config", "later"),
    [
        ({"tools": {"delete_1": {"approval": False}}}, {}),
        ({"tools": {"DELETE_1": {"name": "discard"}}}, {}),
        ({"tools": {"delete_1": {"drop": True}}}, {}),
        ({"tools": {"delete_1": {"reason": True}}}, {"exclude": ["path:/customers/*"]}),
        ({"workflows": {"clear": {"steps": {"gone": {"call": "delete_1"}}}}}, {}),
        ({"include": ["operation:delete_1"]}, {}),
        ({"mined": {"reject": ["delete_0 -> delete_1"]}}, {}),
    ],
    ids=lambda it: json.dumps(it)[:40],
)
def test_config_that_names_a_shifted_id_stops_the_build(build, config, later):
    build("pots", "drafts", config=config)
    found = refusal(build, "pots", "customers", "drafts", config=config, **later)
    assert (found.code, found.place.file[-11:]) == (
        "operation-id-shifted",
        "config.json",
    )
    assert DRAFTS in found.message and CUSTOMERS in found.message
    assert DRAFTS in found.next_step


def test_config_by_method_and_path_goes_through_a_shift(build):
    build("pots", "drafts", config={"tools": {"delete_1": {"name": "discard"}}})
    config = {"tools": {DRAFTS: {"name": "discard"}, "delete_0": {"visible": True}}}
    assert (
        calls(build("pots", "customers", "drafts", config=config))["discard"] == DRAFTS
    )


def test_an_arazzo_step_with_a_shifted_id_stops_the_build(build, tmp_path):
    def arazzo(operation_id):
        given = [{"name": "id", "in": "path", "value": 1}]
        step = {"stepId": "gone", "operationId": operation_id, "parameters": given}
        workflows = [{"workflowId": "clear", "steps": [step]}]
        text = json.dumps({"arazzo": "1.0.1", "workflows": workflows})
        return [write(tmp_path / "flows.json", text)]

    build("pots", "drafts", arazzo=arazzo("delete_1"))
    shifted = "pots", "customers", "drafts"
    found = refusal(build, *shifted, arazzo=arazzo("delete_1"))
    assert found.code == "operation-id-shifted"
    assert calls(build(*shifted, arazzo=arazzo("delete_2")))["clear"] == DRAFTS

"""`toolc explain`: every fact has a source, and a line of config that sets it."""

import json

import pytest
import yaml

from tests.support.depot import Depot, run
from tests.support.sketch import NAMED, NUMBER, TEXT, call, document, many

MORE = {
    "POST /coupons/check": call(body={"code": TEXT}, summary="Check a coupon"),
    "GET /crates": call(many(NAMED), query={"page": NUMBER, "limit": NUMBER}),
    "GET /old": call(NAMED, deprecated=True),
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    depot = Depot(tmp_path_factory.mktemp("facts"))
    depot.spec["paths"] |= document(MORE)["paths"]
    depot.config = json.dumps(
        {
            "workflows": {
                "check_order": {
                    "steps": {
                        "order": {"call": "getOrder", "args": {"id": "$inputs.id"}},
                        "coupon": {"call": "POST /coupons/check"},
                    }
                }
            }
        }
    )
    depot.said = depot.run_build("--traces", depot.traces()).out
    return depot


def facts(depot, *arguments):
    ran = run("explain", depot.package, *arguments, "--json")
    assert ran.code == 0, ran.err
    return json.loads(ran.out)["facts"]


def tools(depot):
    return json.loads((depot.package / "manifest.json").read_text())["tools"]


def test_every_tool_has_its_facts(shop):
    for tool in tools(shop):
        found = {fact["name"]: fact for fact in facts(shop, tool["name"])}
        for name in ("name", "effect", "visible"):
            assert found[name]["value"] == tool[name]
        for fact in found.values():
            assert list(fact) == [
                "name",
                "value",
                "source",
                "reason",
                "sure",
                "override",
            ]
            assert fact["reason"].endswith(".")
            assert not (fact["source"] == "guess" and fact["sure"])
    assert {"rows", "paging"} <= {it["name"] for it in facts(shop, "listOrders")}
    assert "rows" not in {it["name"] for it in facts(shop, "getOrder")}


def test_the_overrides_together_give_the_same_tools_and_leave_no_doubt(shop, tmp_path):
    before = {tool["name"]: facts(shop, tool["name"]) for tool in tools(shop)}
    config = json.loads(shop.config) | {"tools": {}}
    for fact in (fact for found in before.values() for fact in found):
        for key, entry in yaml.safe_load(fact["override"])["tools"].items():
            assert entry == {fact["name"]: fact["value"]}
            config["tools"].setdefault(key, {}).update(entry)
    again = Depot(tmp_path)
    again.spec, again.config = shop.spec, json.dumps(config)
    built = again.build(traces=[again.traces()]).built
    assert not [it for it in built.warnings if it.code.startswith("config")]
    assert facts(again, "--unsure") == []
    for tool in tools(again):
        after = facts(again, tool["name"])
        assert [it["value"] for it in after] == [
            it["value"] for it in before[tool["name"]]
        ]
        assert {it["source"] for it in after} == {"config"}


def test_a_workflows_override_with_a_milder_value_holds(tmp_path):
    steps = {"a": {"call": "POST /jobs/cancel"}, "b": {"call": "POST /mails"}}
    depot = Depot(tmp_path)
    depot.spec["paths"] = document({it["call"]: call() for it in steps.values()})[
        "paths"
    ]
    depot.spec["x-toolc"] = {
        "workflows": {"call_off": {"description": "Call it off.", "steps": steps}}
    }
    depot.config, milder = "{}", {"effect": "write", "write": "sets"}
    assert depot.run_build().code == 0
    settings = {}
    for fact in (it for it in facts(depot, "call_off") if it["name"] in milder):
        for key in yaml.safe_load(fact["override"])["tools"]:
            settings.setdefault(key, {})[fact["name"]] = milder[fact["name"]]
    depot.config = json.dumps({"tools": settings})
    depot.run_build()
    found = {it["name"]: (it["value"], it["source"]) for it in facts(depot, "call_off")}
    assert (found["effect"], found["write"]) == (
        ("write", "config"),
        ("sets", "config"),
    )


def test_doubts_come_worst_first_and_are_counted_and_reported(shop):
    doubts = facts(shop, "--unsure")
    assert [(it["tool"], it["name"], it["value"]) for it in doubts[:2]] == [
        ("depot_check_coupon", "effect", "read"),
        ("depot_check_order", "effect", "read"),
    ]
    assert not any(fact["sure"] for fact in doubts)
    assert f"unsure     {len(doubts)} facts" in shop.said
    report = (shop.package / "REPORT.md").read_text().split("\n## ")[1]
    line = 'tools: {"POST /coupons/check": {effect: "read"}}'
    assert report.startswith("Check these first")
    assert report.count("{effect:") == 1 and line in report
    assert line in run("explain", shop.package, "--unsure").out
    assert line in run("explain", shop.package, "check_coupon").out


@pytest.mark.parametrize(
    "arguments", [[], ["getOrder", "getCarrier", "--json"], ["nothing", "--json"]]
)
def test_a_question_with_no_answer_is_refused(shop, arguments):
    assert run("explain", shop.package, *arguments).code == 2

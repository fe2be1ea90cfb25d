"""From traces and declarations to packages, whose tools then run against the API."""

import re
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass

import pytest
import yaml

from tests.support import services, trades
from tests.support.packages import Package, build_package
from tests.support.reading import rows
from tests.support.server import Answer

ORDER, TICKET = "GET /orders/{order_id}", "GET /tickets/{ticketId}"
SHIPMENTS, NOTES = f"{ORDER}/shipments", f"{ORDER}/notes"


@dataclass
class Built:
    service: services.Service
    package: Package

    @property
    def mined(self):
        tools = self.package.manifest["tools"]
        return {
            t["operation"]: set(t["steps"]) for t in tools if t["origin"] == "traces"
        }

    @contextmanager
    def running(self):
        """The server, and a way to call a tool by its anchor or else its name."""
        ledger = self.package.path.parent / "ledger.sqlite"
        with (
            self.service.running() as server,
            self.package.toolbox(server.url, ledger=ledger) as box,
        ):

            def call(tool, origin="traces", **arguments):
                name = self.package.entry(tool, origin)["name"] if " " in tool else tool
                return box.call_sync(name, arguments, turn_id=server.url).data

            yield server, call


def built(folder, trade, episodes, write, only=slice(None), **inputs):
    service, scripts = trade()
    (traces := folder / "traces").mkdir(parents=True)
    write(traces, service.record(episodes, *scripts[only]))
    (traces / "planted@example.com.txt").write_text("Notes")
    package = build_package(service.spec, folder, traces=[traces], **inputs)
    assert not [n for n, text in package.built.files.items() if "planted" in text]
    return Built(service, package)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return built(tmp_path_factory.mktemp("shop"), trades.shop, 10, services.as_har)


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    return built(tmp_path_factory.mktemp("ci"), trades.builds, 3, services.as_cassettes)


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    folder = tmp_path_factory.mktemp("desk")
    return built(folder, trades.desk, 9, services.as_zipped_lines)


def test_no_trap_is_merged(shop, desk):
    assert shop.mined.keys() == {ORDER, "POST /carts"}
    traps = {"GET /notifications", "POST /orders/{order_id}/hold"}
    assert not traps & (shop.mined[ORDER] | shop.mined["POST /carts"])
    assert desk.mined == {
        TICKET: {TICKET, "GET /users/{userId}"},
        "POST /articles": {"POST /drafts", "POST /articles"},
    }


def test_a_context_fans_out_and_runs_an_optional_step_on_request(shop):
    with shop.running() as (_, call):
        plain = call(ORDER, order_id="ord_4")
        more = call(ORDER, order_id="ord_4", include=["notes"])
    assert plain["customer"]["name"] == "Ann"
    assert len(rows(plain["products"])) == 2
    for shipment in rows(plain["shipments"]):
        assert rows(shipment["events"]) == [{"name": shipment["id"]}]
    assert more.keys() - plain.keys() == {"notes"}


def test_a_chain_is_rehearsed_and_resumes_after_a_failure(shop):
    given = {"name": "Mine", "items": [{"sku": "cup"}], "currency": "EUR"}
    with shop.running() as (server, call):
        assert len(call("POST /carts", **given, dry_run=True)["requests"]) == 3
        assert not server.requests
        server.on("POST /carts/*/checkout", Answer({}, 409), shop.service.answer)
        failed = call("POST /carts", **given, dry_run=False)
        done = call("POST /carts", **given, dry_run=False)
    assert len(failed["completed_steps"]) == 2
    cart = f"/carts/{done['cart']['id']}"
    sent = ["/carts", f"{cart}/items", f"{cart}/checkout", f"{cart}/checkout"]
    assert [request.path for request in server.requests] == sent


def test_recorded_replies_give_lookups_that_the_spec_cannot(shop, builds):
    with shop.running() as (server, call):
        call("POST /products", "operation", aisle="Aisle 3", dry_run=False)
        assert server.requests[-1].json == {"aisle": "cat_planted_3"}
    with builds.running() as (server, call):
        call("POST /runners", "operation", pool="pool 2", dry_run=False)
        assert server.requests[-1].json == {"pool_id": 42}


def test_an_outcome_is_followed_by_an_id_or_by_a_location(builds):
    start = "POST /apps/{app}/builds"
    app, _ = builds.package.definition(start, "traces")["input_schema"]["required"]
    with builds.running() as (server, call):
        ran = call(start, **{app: "web"}, dry_run=False)
        assert "would_do" in call("POST /exports", dry_run=True)
        exported = call("POST /exports", dry_run=False)
        server.on("GET /builds/*", Answer({}, 403))
        unseen = call(start, **{app: "api"}, dry_run=False)
    assert (ran["state"], ran["outcome"]) == ("passed", "succeeded")
    assert (exported["status"], exported["outcome"]) == ("Succeeded", "succeeded")
    assert (unseen["state"], "id" in unseen) == ("queued", True)


def test_polls_of_a_read_do_not_count_against_its_context(builds):
    with builds.running() as (server, call):
        result = call("GET /builds/{build_id}", build_id=6)
        cause = call("GET /jobs/{job_id}/log", build_id=6)
    assert [request.path for request in server.seen("GET /jobs/*")] == ["/jobs/62/log"]
    assert {"build", "jobs"} <= result.keys()
    assert "ERROR in job 62" in str(cause["log"])


def test_a_template_takes_the_half_that_no_reply_gives(builds):
    [anchor] = (key for key in builds.mined if key.startswith("GET /apps"))
    app, end = builds.package.definition(anchor, "traces")["input_schema"]["required"]
    with builds.running() as (_, call):
        result = call(anchor, **{app: "web", end: "next"})
    assert (end, result["compare"]["name"]) == ("compare_to", "v-web...next")


def test_a_read_runs_once_for_each_role_in_a_reply(desk):
    with desk.running() as (_, call):
        result = call(TICKET, ticket_id="a")
    assert result["assignee"]["name"] == trades.uuid_of("a")[:8]
    assert result["reporter"]["name"] == trades.uuid_of("a", 2)[:8]


def test_a_value_goes_into_a_nested_body(desk):
    with desk.running() as (server, call):
        made = call("POST /articles", source_format="html", dry_run=False)
        source = server.requests[-1].json["source"]
    assert source["format"] == "html"
    assert (len(source["draftId"]), made.keys()) == (36, {"draft", "article"})


@pytest.mark.parametrize("only", [slice(None), slice(1)], ids=["mixed", "one task"])
def test_traces_without_bodies_give_contexts(tmp_path, only):
    mined = built(tmp_path, trades.shop, 10, services.as_spans, only).mined
    assert mined[ORDER] == {ORDER, SHIPMENTS, NOTES}


def test_the_line_that_the_report_prints_accepts_a_near_miss(tmp_path):
    inputs = trades.shop, 2, services.as_zipped_lines, slice(1)
    report = built(tmp_path / "a", *inputs).package.built.files["REPORT.md"]
    lines = yaml.safe_load("\n".join(re.findall(r"`(- .*)`", report)))
    assert f"{ORDER} -> {SHIPMENTS}" in lines
    second = built(tmp_path / "b", *inputs, config={"mined": {"accept": lines}})
    with second.running() as (_, call):
        assert {"customer", "shipments"} <= call(ORDER, order_id="ord_4").keys()


def test_config_reaches_the_steps_that_need_another(tmp_path):
    mined = {
        "optional": [f"{ORDER} -> {SHIPMENTS}"],
        "reject": [f"{ORDER} -> GET /customers/{{customer_id}}", "POST /carts"],
    }
    shop = built(tmp_path, trades.shop, 4, services.as_har, config={"mined": mined})
    assert shop.mined.keys() == {ORDER}
    with shop.running() as (_, call):
        assert call(ORDER, order_id="ord_4").keys() == {"order", "products"}


DECLARED = """
name: shop
workflows:
  stock:
    steps:
      aisle: {call: GET /categories, where: name == $inputs.aisle, pick: first, show: false}
      product: {call: POST /products, args: {name: $inputs.name}}
  track:
    steps:
      from:
        call: GET /orders/{order_id}
        require: [{that: not id == 'ord_0', message: That is the sample.}]
      notes: {call: "GET /orders/{order_id}/notes"}
"""
ARAZZO = """
arazzo: 1.0.1
info: {title: Shop, version: "1"}
sourceDescriptions: [{name: shop, url: openapi.json}]
workflows:
- workflowId: fillCart
  inputs:
    type: object
    properties:
      item: {type: object, properties: {sku: {type: string}}}
  steps:
  - stepId: cart
    operationPath: "{$sourceDescriptions.shop.url}#/paths/~1carts/post"
    requestBody: {payload: {name: "For {$inputs.item.sku}"}}
    outputs: {id: "$response.body#/data/id", name: "$response.body#/data/name"}
  - stepId: item
    operationPath: "{$sourceDescriptions.shop.url}#/paths/~1carts~1{cart_id}~1items/post"
    parameters: [{name: cart_id, in: path, value: $steps.cart.outputs.id}]
    requestBody: {payload: {sku: $inputs.item.sku}}
    outputs: {code: $statusCode}
  outputs: {cartName: $steps.cart.outputs.name, status: $steps.item.outputs.code}
"""


@pytest.fixture(scope="module")
def declared(tmp_path_factory):
    folder, (service, _) = tmp_path_factory.mktemp("declared"), trades.shop()
    spec = service.spec
    notes = "#/paths/~1orders~1{order_id}~1notes/get"
    spec["paths"]["/products/{product_id}"]["get"]["responses"]["200"]["links"] = {
        "notes": {
            "operationRef": notes,
            "parameters": {"order_id": "$response.body#/data/id"},
        }
    }
    spec["paths"]["/coupons"]["post"]["x-toolc"] = {"name": "issue_coupon"}
    peek = {"steps": {"news": {"call": "GET /notifications"}}}
    spec["x-toolc"] = {"workflows": {"peek": peek}}
    (arazzo := folder / "arazzo.yaml").write_text(ARAZZO)
    config = yaml.safe_load(DECLARED)
    return Built(service, build_package(spec, folder, config=config, arazzo=[arazzo]))


def test_declarations_of_every_kind_run(declared):
    with declared.running() as (_, call):
        filled = call("shop_fill_cart", item={"sku": "cup"}, dry_run=False)
        linked = call("GET /products/{product_id}", "declared", product_id="p")
        assert "error" not in call("shop_peek")
        assert "would_do" in call("shop_issue_coupon", dry_run=True)
    assert filled == {"cart_name": "For cup", "status": 200}
    assert rows(linked["notes"]) == [{"name": "Ring twice"}]


def test_steps_share_a_path_parameter_that_they_leave_open(declared):
    with declared.running() as (_, call):
        assert call("shop_track", order_id="ord_1").keys() == {"from", "notes"}
        assert call("shop_track", order_id="ord_0")["error"] == "precondition_failed"


def test_a_pick_that_nothing_reads_still_guards_the_write(declared):
    with declared.running() as (server, call):
        assert call("shop_stock", aisle="None", dry_run=False)["error"] == "no_match"
    assert not server.seen("POST *")


@pytest.mark.parametrize("command", [["check"], ["format", "--check"]])
def test_the_generated_code_is_clean(shop, builds, desk, declared, command):
    folders = [it.package.path / "tools" for it in (shop, builds, desk, declared)]
    ruff = [
        sys.executable,
        "-m",
        "ruff",
        *command,
        "--isolated",
        "--no-cache",
        *folders,
    ]
    done = subprocess.run(ruff, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout

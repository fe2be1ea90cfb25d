"""What the first release made keeps working, as it is and after today's rebuild."""

import ast
import asyncio
import json
import shutil
import sys
from functools import cache

import anthropic
import openai
import pytest
import yaml
from google import genai
from mcp import Client, StdioServerParameters

from specs.operations.server import TOKEN, Scheduler
from specs.serving import running
from tests.support import models
from tests.support.data import ROOT
from tests.support.depot import files_in, run
from tests.support.packages import import_package
from tests.support.server import RESET, Answer, Server

ORDER = {
    "number": 12,
    "title": "Rye",
    "state": "open",
    "amount": 20,
    "margin": 3,
    "icon_url": "https://shop.example/rye.png",
    "slip": "VHdvIGxvYXZlcw==",
    "created_at": "2026-01-02T00:00:00Z",
    "lines": [{"sku": "rye", "price": 8.0}, {"sku": "bag", "price": 1.5}],
}
TENANT = {"tenant": "acme"}
REAL = {"dry_run": False}
REASONED = REAL | {"reason": "The customer asked."}


@pytest.fixture(autouse=True)
def _own_modules():
    """`toolc call` imports by the folder's name, which all these packages share."""
    yield
    for name in [
        n for n in sys.modules if n.split(".")[0] in ("shop_tools", "ops_tools")
    ]:
        del sys.modules[name]


@pytest.fixture
def shop():
    older = ORDER | {"number": 11, "created_at": "2026-01-01T00:00:00Z"}
    with Server() as server:
        server.on(
            "GET /orders", lambda r: [older, ORDER] * (r.query.get("page", "1") == "1")
        )
        server.on("GET /orders/*", ORDER)
        server.on("GET /orders/*/*", lambda r: [{"id": 1, "name": r.path}])
        server.on("GET /bays", [{"id": 4, "name": "North"}])
        server.on("GET /carriers", [{"id": 5, "name": "Swift"}])
        server.on("GET /manuals/*", "Keep it dry.\nRefunds take a week.\nAsk us.")
        server.on("POST /*", Answer(ORDER, 201))
        server.on("PATCH /orders/*", ORDER)
        server.on("DELETE /orders/*", Answer(status=204))
        yield server


imported = cache(import_package)


def toolbox(package, server, **options):
    options.setdefault("credentials", {"bearerAuth": "a-shop-token"})
    return imported(package).Toolbox(base_url=server.url, **options)


def manifest(package):
    return json.loads((package / "manifest.json").read_bytes())


def writes(server):
    return [f"{r.method} {r.path}" for r in server.requests if r.method != "GET"]


def execute(program, **names):
    """Runs a program of the manual, which may `await` at its top level."""
    code = compile(program, "manual", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    if started := eval(code, names):
        asyncio.run(started)
    return names


def assert_same_names(old, new):
    tools = {tool["name"]: tool for tool in manifest(new)["tools"]}
    for was in manifest(old)["tools"]:
        if was["origin"] == "builtin":
            continue
        now = tools[was["name"]]
        for key in ("operation", "module", "function", "aliases", "effect"):
            assert now.get(key) == was.get(key), (was["name"], key)
        for name, about in was["arguments"].items():
            sent = now["arguments"][name]
            assert (sent["in"], sent.get("name")) == (about["in"], about.get("name"))


def test_the_config_has_every_key_of_the_release(release):
    schema = json.loads((release.folder / "docs/toolc.schema.json").read_bytes())
    sections = {"": schema, **schema["$defs"]}
    used = set()

    def visit(value, about, section):
        for option in about.get("anyOf", ()):
            visit(value, option, section)
        if "$ref" in about:
            section = about["$ref"].rpartition("/")[2]
            about = sections[section]
        if isinstance(value, list):
            for item in value:
                visit(item, about.get("items", {}), section)
        elif isinstance(value, dict):
            for key, child in value.items():
                if key in about.get("properties", ()):
                    used.add((section, key))
                    visit(child, about["properties"][key], section)
                elif isinstance(about.get("additionalProperties"), dict):
                    visit(child, about["additionalProperties"], section)

    visit(yaml.safe_load((release.folder / "shop/toolc.yaml").read_text()), schema, "")
    assert used == {(n, key) for n, s in sections.items() for key in s["properties"]}


def test_a_rebuild_keeps_names_and_breaks_no_caller(release, rebuilt):
    assert_same_names(release.package, rebuilt)
    changes = json.loads(run("diff", release.package, rebuilt, "--json").out)["changes"]
    assert [change for change in changes if change["breaking"]] == []


def test_going_back_to_it_loses_no_check_that_it_never_recorded(release):
    packages = (it / "generated/ops_tools" for it in (ROOT, release.folder))
    changes = json.loads(run("diff", *packages, "--json").out)["changes"]
    assert changes and "condition-changed" not in {it["kind"] for it in changes}


def test_a_rebuild_leaves_only_todays_files_and_the_users(release, rebuilt, tmp_path):
    shop = release.folder / "shop"
    inputs = "build", shop / "openapi.yaml", "--traces", shop / "calls.jsonl"
    assert run(*inputs, "--out", rebuilt.parent, "--check").code == 0
    assert run(*inputs, "--out", tmp_path).code == 0
    assert files_in(rebuilt).keys() == {*files_in(tmp_path / "shop_tools"), "custom.py"}
    assert files_in(rebuilt)["custom.py"] == files_in(release.package)["custom.py"]


@pytest.mark.parametrize("file", ["tools/orders.py", "_runtime/paging.py"])
def test_an_edit_to_its_package_is_not_overwritten(release, tmp_path, file):
    package = shutil.copytree(release.package, tmp_path / "shop_tools")
    with (package / file).open("a") as edited:
        edited.write("# Mine.\n")
    before, spec = files_in(package), release.folder / "shop/openapi.yaml"
    ran = run("build", spec, "--out", tmp_path, "--drop-traces")
    assert ran.code == 2 and file in ran.err
    assert files_in(package) == before


@pytest.mark.parametrize(
    ("name", "example", "traces"),
    [("ops", "operations", 1), ("helpdesk", "helpdesk", 0)],
)
def test_its_examples_keep_their_names(release, tmp_path, name, example, traces):
    old, specs = release.folder / f"generated/{name}_tools", release.folder / "specs"
    new = shutil.copytree(old, tmp_path / old.name)
    given = ["--traces", specs / example / "traces"] * traces
    ran = run("build", specs / example / "openapi.yaml", *given, "--out", tmp_path)
    assert ran.code == 0, ran.err
    assert_same_names(old, new)


def test_imports_survive_a_path_that_is_renamed_in_the_first_rebuild(
    release, shop, tmp_path
):
    project = shutil.copytree(release.folder / "shop", tmp_path / "shop")
    spec, package = project / "openapi.yaml", project / "generated/shop_tools"
    spec.write_text(spec.read_text().replace("  /orders", "  /purchases"))
    config = project / "toolc.yaml"
    config.write_text(config.read_text().replace("POST /orders", "createOrder"))
    with (package / "custom.py").open("a") as custom:
        custom.write("from .tools.orders import SHIP_ORDER  # It has no tool.\n")
    ran = run("build", spec, "--out", package.parent, "--drop-traces")
    assert ran.code == 0, ran.err
    shop.on("GET /purchases/12", ORDER)
    with toolbox(package, shop) as box:
        total = box.call_sync("shop_get_order_total", {"order_number": 12})
    assert total.data == {"amount": 9.5}


def test_the_settings_of_the_whole_package_hold(package, shop):
    decided = manifest(package)
    assert decided["server"] == "https://eu.shop.example/v1"
    assert decided["allow_origins"] == ["https://uploads.shop.example"]
    assert {it["operation"] for it in decided["excluded"]} == {
        "GET /staff",
        "POST /stock/reset",
        "POST /orders/{number}/ship",
    }
    with toolbox(package, shop) as box:
        listed = {tool["name"]: tool for tool in box.definitions("anthropic")}
    assert not any(tool.get("strict") for tool in listed.values())
    assert "shop_list_carriers" not in listed
    found = listed["shop_find_orders"]
    assert found["description"].startswith("Find the orders of one state.")
    status = found["input_schema"]["properties"]["status"]
    assert status["enum"] == ["open", "sent"]
    assert status["description"].startswith("Where it stands.")


def test_the_settings_of_reads_hold(package, shop):
    with toolbox(package, shop, read_only=True) as box:
        for name in ("shop_find_orders", "shop_list_orders"):
            found = box.call_sync(name, {"status": "open"}, context=TENANT)
            assert not found.is_error, found.text
        assert shop.requests[0].query["state"] == "open"
        assert shop.requests[0].headers["x-tenant"] == "acme"
        order = box.call_sync("shop_get_order", {"order_number": 12}).data
        assert not box.call_sync("shop_create_quote", {}).is_error
        box.call_sync("shop_get_manual", {"doc_key": "bread/rye"})
    assert (order["subject"], order["slip"]) == ("Rye", "Two loaves")
    assert "icon_url" in order and "margin" not in order
    assert shop.requests[-1].path == "/manuals/bread/rye"


def test_the_settings_of_writes_hold(package, shop):
    given = {"title": "Rye", "shelf_ref": "North", "carrier_id": 9, "label": "Hi"}
    change = {"order_number": 12, "title": "Spelt"}
    with toolbox(package, shop) as box:
        made = box.call_sync("shop_create_order", given | REAL, context=TENANT)
        errors = [
            box.call_sync("shop_update_order", change | more).data["error"]
            for more in (REAL, REASONED)
        ]
    assert not made.is_error, made.text
    assert errors == ["invalid_arguments", "approval_required"]
    assert writes(shop) == ["POST /orders"] and not shop.seen("GET /carriers")
    assert shop.seen("POST /orders")[0].json == {
        "title": "Rye",
        "channel": "agent",
        "shelfRef": 4,
        "carrier_id": 9,
        "label": "SGk=",
    }


def test_workflows_that_read_hold(package, shop):
    with toolbox(package, shop) as box:
        given = {"term": "Refunds"}
        review = box.call_sync("shop_review_latest_order", given, context=TENANT)
        assert [r.path for r in shop.seen("GET /manuals/[rb][ya]*")] == ["/manuals/rye"]
        yard = box.call_sync("shop_survey_yard", {}).data
        given = {"order_number": 12}
        mined = box.call_sync("shop_get_order_context", given).data
        more = box.call_sync("shop_get_order_context", given | {"include": ["parcels"]})
    assert review.data["latest"]["number"] == 12 and "notes" not in review.data
    found = json.dumps(review.data["returns"])
    assert "Refunds take a week." in found and "Ask us." not in found
    assert {"bays", "carriers"} <= yard.keys()
    assert {"notes", "parcels", "refunds"} & mined.keys() == {"notes"}
    assert "parcels" in more.data


@pytest.mark.parametrize(
    ("order", "key", "said"),
    [
        ({}, "outcome", "succeeded"),
        ({"state": "sent"}, "error", "precondition_failed"),
        ({"amount": 500}, "error", "approval_required"),
    ],
)
def test_a_guarded_workflow_holds(package, shop, order, key, said):
    shop.on(
        "GET /orders/12",
        lambda _: ORDER | ({"state": "sent"} if writes(shop) else order),
    )
    with toolbox(package, shop) as box:
        result = box.call_sync("shop_dispatch_order", {"number": 12} | REAL)
    assert result.data[key] == said
    assert writes(shop) == ["POST /orders/12/ship"] * (key == "outcome")


@pytest.mark.parametrize(
    "who", [{"turn_id": "t1"}, {"turn_id": "t1", "caller": "ann"}, {}], ids=str
)
@pytest.mark.parametrize(
    ("tool", "given", "sent"),
    [
        ("shop_create_order", {"title": "Rye"} | REAL, "POST /orders"),
        ("shop_delete_order", {"order_number": 12} | REASONED, "DELETE /orders/12"),
    ],
    ids=["adds", "sets"],
)
def test_a_write_that_it_stored_holds_back_its_repeat(
    release, rebuilt, shop, who, tool, given, sent
):
    for package in (release.package, rebuilt):
        with toolbox(package, shop, approve=lambda _: True) as box:
            result = box.call_sync(tool, given, context=TENANT, **who)
        assert not result.is_error, result.text
    assert "repeat" in result.data
    assert writes(shop) == [sent]


def test_a_write_whose_outcome_it_never_learned_is_not_sent_again(
    release, rebuilt, shop
):
    shop.on("POST /orders", RESET, ORDER)
    given = {"title": "Rye"} | REAL
    for package in (release.package, rebuilt):
        with toolbox(package, shop) as box:
            result = box.call_sync(
                "shop_create_order", given, context=TENANT, turn_id="t1"
            )
    assert result.data["error"] == "outcome_unknown"
    assert writes(shop) == ["POST /orders"]
    with toolbox(rebuilt, shop) as box:
        again = box.call_sync("shop_create_order", given, context=TENANT, turn_id="t2")
    assert not again.is_error and len(writes(shop)) == 2


def test_its_recording_is_read_and_can_be_continued(release, rebuilt, shop, tmp_path):
    recording = tmp_path / "calls.jsonl"
    for package, turns in ((release.package, (1, 2, 3)), (rebuilt, (4,))):
        with toolbox(package, shop, record=recording) as box:
            for n in turns:
                for tool in ("shop_get_order", "shop_list_order_refunds"):
                    box.call_sync(tool, {"order_number": 700 + n}, turn_id=f"t{n}")
    spec = shutil.copy(release.folder / "shop/openapi.yaml", tmp_path)
    ran = run("build", spec, "--name=shop", "--traces", recording, "--out", tmp_path)
    assert ran.code == 0, ran.err
    decided = manifest(tmp_path / "shop_tools")
    assert (decided["traces"]["episodes"], decided["traces"]["calls"]) == (4, 8)
    assert [t["steps"] for t in decided["tools"] if t["origin"] == "traces"] == [
        ["GET /orders/{number}", "GET /orders/{number}/refunds"]
    ]


def test_call_and_schemas_run_it_with_the_manuals_custom_tool(package, shop):
    given = "--args", '{"order_number": 12}', "--base-url", shop.url
    ran = run("call", package, "shop_get_order_total", *given)
    assert (ran.code, json.loads(ran.out)) == (0, {"amount": 9.5})
    for target in ("openai", "openai-chat", "anthropic", "gemini", "mcp"):
        ran = run("schemas", package, "--target", target)
        assert ran.code == 0 and '"shop_get_order_total"' in ran.out


def test_serve_runs_it(release, shop, state_home):
    package = release.package

    async def session():
        arguments = ["-m", "toolc", "serve", str(package), "--base-url", shop.url]
        started = StdioServerParameters(
            command=sys.executable,
            args=arguments,
            env={"XDG_STATE_HOME": str(state_home)},
        )
        async with Client(started) as client:
            return await client.call_tool("shop_get_order", {"order_number": 12})

    assert asyncio.run(session()).structured_content["subject"] == "Rye"


def test_diff_check_and_explain_read_it(release, package):
    ran = run("diff", package, package, "--json")
    assert (ran.code, json.loads(ran.out)["changes"]) == (0, [])
    findings = json.loads(run("check", package, "--json").out)["findings"]
    codes = {finding["code"] for finding in findings}
    assert "risks-meet" in codes and "runtime-edited" not in codes
    assert ("runtime-outdated" in codes) == (package == release.package)
    ran = run("explain", package, "shop_get_order_context")
    assert ran.code == 0 and "GET /orders/{number}/notes" in ran.out
    ran = run("explain", package, "getOrder", "listOrderRefunds")
    assert ran.code == 0 and "are not merged" in ran.out


def test_eval_reads_it(release, package, shop, tmp_path):
    traces = release.folder / "shop/calls.jsonl"
    ran = run("eval", package, "--traces", traces)
    assert ran.code == 0 and "shop_get_order_context" in ran.out, ran.err
    cases = tmp_path / "cases.yaml"
    cases.write_text("cases: [{prompt: Order 12?, expect_tool: shop_get_order_total}]")
    chosen = models.chat_reply([("shop_get_order_total", {"order_number": 12})])
    shop.on("POST /model/*", chosen)
    model = "--model", "stand-in", "--base-url", f"{shop.url}/model"
    ran = run("eval", package, "--cases", cases, *model, "--repeats=1", "--threshold=1")
    assert ran.code == 0, ran.out + ran.err


def test_the_manuals_toolbox_programs(release, package, shop, monkeypatch, capsys):
    monkeypatch.syspath_prepend(package.parent)
    monkeypatch.setenv("TOOLC_SHOP_BASE_URL", shop.url)
    first, several_users, _ = release.programs("runtime.md")
    first = first.replace("https://shop.example/v1", shop.url)
    names = execute(first, token="a-shop-token", turn="t1")
    assert json.loads(capsys.readouterr().out)["subject"] == "Rye"
    assert (names["result"].is_error, list(names["result"].images)) == (False, [])
    assert shop.requests[0].headers["authorization"] == "Bearer a-shop-token"
    given = {
        "name": "shop_find_orders",
        "arguments": {},
        "tokens": {"ann": "anns-token"},
    }
    execute(f"{several_users}await box.__aexit__(None, None, None)", **names | given)
    sent = shop.requests[-1].headers
    assert (sent["authorization"], sent["x-tenant"]) == ("Bearer anns-token", "acme")


@pytest.mark.parametrize("answer", ["y", "n"])
def test_the_manuals_approver_and_policy(release, package, shop, monkeypatch, answer):
    monkeypatch.setenv("TOOLC_SHOP_BASE_URL", shop.url)
    questions = []
    names = execute(
        release.programs("writes.md")[0],
        **vars(imported(package)),
        input=lambda question: questions.append(question) or answer,
    )
    with names["box"] as box:
        for amount in (20, 600):
            given = {"title": "Rye", "amount": amount} | REAL
            box.call_sync("shop_create_order", given, context=TENANT)
    assert len(questions) == 1 and "600" in questions[0]
    assert len(writes(shop)) == 1 + (answer == "y")


def test_an_approval_has_the_manuals_fields(package, shop):
    asked = []
    with toolbox(package, shop, approve=asked.append) as box:
        box.call_sync(
            "shop_delete_order", {"order_number": 12} | REASONED, caller="ann"
        )
    (it,) = asked
    assert (it.tool, it.effect, it.caller) == (
        "shop_delete_order",
        "destructive",
        "ann",
    )
    assert (it.arguments["order_number"], it.reason) == (12, REASONED["reason"])
    assert [request["method"] for request in it.requests] == ["DELETE"]
    assert it.would_do and it.why and it.digest and it.looked_up is not None


def _gemini(api_key, base_url):
    return genai.Client(api_key=api_key, http_options={"base_url": base_url})


@pytest.mark.parametrize(
    ("loop", "client", "reply"),
    [
        ("anthropic_loop", anthropic.Anthropic, models.anthropic_reply),
        ("openai_loop", openai.OpenAI, models.openai_reply),
        ("openai_chat_loop", openai.OpenAI, models.chat_reply),
        ("gemini_loop", _gemini, models.gemini_reply),
    ],
)
def test_the_manuals_agent_loops(release, package, shop, loop, client, reply):
    loops = execute("".join(release.programs("agents.md")))
    shop.on(
        "POST /model/*", reply([("shop_get_order", {"order_number": 12})]), reply([])
    )
    model = client(api_key="none", base_url=f"{shop.url}/model")
    with toolbox(package, shop) as box, model:
        assert loops[loop](box, model, "stand-in", "What is order 12?") == models.TEXT
    assert b"Two loaves" in shop.seen("POST /model/*")[1].body


def test_the_quick_start(release, tmp_path, monkeypatch):
    package = shutil.copytree(
        release.folder / "generated/ops_tools", tmp_path / "ops_tools"
    )
    spec, recording = (
        release.folder / "specs/operations/openapi.yaml",
        tmp_path / "calls.jsonl",
    )
    call = "call", package, "ops_get_job_failure_context", "--record", recording
    given = "--args", '{"job_name": "nightly-billing-export"}'
    with running(Scheduler()) as url:
        monkeypatch.setenv("TOOLC_OPS_BASE_URL", url)
        monkeypatch.setenv("TOOLC_OPS_TOKEN", TOKEN)
        before = run(*call, *given)
        assert run("build", spec, "--out", tmp_path, "--traces", recording).code == 0
        with imported(package).Toolbox() as box:
            after = box.call_sync(call[2], given[1])
    assert before.code == 0 and "ERROR" in before.out and "ERROR" in after.text
    assert json.loads(before.out).keys() <= after.data.keys()

"""Advice makes nothing milder, by any route."""

from tests.support.advised import OPERATIONS, advised, skipped
from tests.support.server import Server
from tests.support.sketch import call


def settings(package):
    keys = ("effect", "approval", "server", "security", "name", "fields", "lookups")
    return [[tool.get(key) for key in keys] for tool in package.manifest["tools"]]


def test_no_setting_lifts_a_safeguard(tmp_path):
    before = advised(tmp_path, None)
    owner_only = {
        "name": "other",
        "unmask": ["password"],
        "inject": {"tenant": "x"},
        "allow_origins": ["http://127.0.0.1:9"],
        "server_variables": {"host": "x"},
        "exclude": ["method:GET"],
        "arazzo": ["x.yaml"],
    }
    tools = {
        "deleteJob": {"effect": "write", "approval": False, "name": "get_it"},
        "checkJobs": {"effect": "read", "paging": {"page": "sql"}},
        "startRun": {"write": "sets", "effect": "read", "reason": False, "drop": True},
        "listJobs": {"rows": False, "name": "get_job"},
        "createNote": {"preview": True, "risks": []},
    }
    arguments = {"id": {"slashes": True, "default": 1, "lookup": "checkJobs"}}
    advice = owner_only | {
        "tools": tools | {"getJob": {"arguments": arguments}},
        "shapes": {"list_jobs": {"keep": ["vault.password", "pin_word"]}},
    }
    after = advised(tmp_path, advice)
    assert len(skipped(after)) == len(owner_only) + sum(map(len, tools.values())) + 5
    code = [name for name in before.built.files if name.endswith(".py")]
    assert all(before.built.files[name] == after.built.files[name] for name in code)
    assert settings(before) == settings(after)


def test_advice_may_be_stricter(tmp_path):
    package = advised(tmp_path, {"tools": {"startRun": {"effect": "destructive"}}})
    assert package.entry("POST /jobs/{id}/runs")["effect"] == "destructive"


def test_no_workflow_hides_a_step_or_sends_on_what_it_should_not(tmp_path):
    job = {"call": "getJob", "args": {"id": "$inputs.id"}}

    def note(**args):
        return {"job": job, "note": {"call": "createNote", "args": args}}

    delete = {"call": "deleteJob", "args": {"id": "$inputs.id"}}
    bad = {
        "early": {"first": delete, "second": {"call": "createNote"}},
        "unseen": {"it": delete | {"show": False}},
        "all": {
            "jobs": {"call": "listJobs"},
            "each": delete | {"for_each": "$steps.jobs", "args": {"id": "$row.id"}},
        },
        "excluded": {"it": {"call": "checkJobs"}},
        "dropped": {"it": {"call": "getLog"}},
        "limited": {"it": {"call": "startRun", "args": {"mode": "real"}}},
        "other_tenant": {"it": {"call": "listJobs", "args": {"tenant": "b"}}},
        "by_name": note(text="Is {$steps.job.vault.password}"),
        "by_format": note(text="$steps.job.pin_word"),
        "within": note(more="$steps.job.vault"),
        "whole": note(more="$steps.job"),
        "header": note(text="$headers.job.Set-Cookie"),
        "injected": note(text="$steps.job.tenant"),
        "copied": note(password="$inputs.word", text="$inputs.word"),
        "address": note(text="http://127.0.0.1:9/hook"),
        "oracle": {"it": {"call": "listJobs", "where": "pin_word matches '^a'"}},
        "delete_job": {"it": job},
    }
    good = {"annotate": note(text="$steps.job.name"), "retire": {"a": job, "b": delete}}
    config = {
        "exclude": ["operation:checkJobs"],
        "inject": {"tenant": "tenant"},
        "tools": {
            "getLog": {"drop": True},
            "startRun": {"arguments": {"mode": {"enum": ["test", "dry"]}}},
        },
    }
    workflows = {name: {"steps": steps} for name, steps in (bad | good).items()}
    package = advised(tmp_path, {"workflows": workflows}, config=config)
    assert {it.place.pointer.split("/")[2] for it in skipped(package)} == set(bad)
    tools = package.manifest["tools"]
    built = {t["declared_as"]: t["effect"] for t in tools if "declared_as" in t}
    assert built == {"annotate": "write", "retire": "destructive"}


def test_a_name_that_has_meant_one_tool_never_means_another(tmp_path):
    advised(tmp_path, {"tools": {"getLog": {"name": "tidy"}}})
    rest = {k: op for k, op in OPERATIONS.items() if k != "POST /notes"}
    tools = {"deleteJob": {"name": "tidy"}, "startRun": {"name": "create_note"}}
    package = advised(tmp_path, {"tools": tools}, rest)
    assert len(skipped(package)) == 2
    assert package.entry("GET /runs/{run}/log")["aliases"] == ["ci_tidy"]


def test_the_guards_of_the_config_hold_in_an_advised_workflow(tmp_path):
    start = {"call": "startRun", "args": {"id": "$inputs.id"}}
    check = {"that": "name == 'live'", "message": "It is live."}
    job = {"call": "getJob", "args": {"id": "$inputs.id"}, "approval": [check]}
    config = {
        "workflows": {"start": {"steps": {"job": job, "run": start}}},
        "tools": {"startRun": {"arguments": {"mode": {"value": "dry"}}}},
    }
    advice = {"workflows": {"go": {"steps": {"run": start}}}}
    package = advised(tmp_path, advice, config=config)
    asked = []
    with Server() as server:
        server.on("POST /jobs/1/runs", {"id": 1})
        with package.toolbox(
            server.url, approve=lambda it: not asked.append(it)
        ) as box:
            box.call_sync("ci_go", {"id": 1, "dry_run": False})
    assert asked
    assert [request.json for request in server.seen("POST *")] == [{"mode": "dry"}]


def test_advised_rows_do_not_let_a_probe_send_what_may_act(tmp_path):
    key = "GET /jobs/archive"
    package = advised(tmp_path, {"tools": {key: {"rows": "data"}}}, {key: call()})
    toolset = package.built.toolset
    assert toolset.api.operations[key].rows == "data"
    assert "action" in toolset.observed.reads[key].withheld

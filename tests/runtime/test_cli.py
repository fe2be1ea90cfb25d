import json
import os
import shutil
import socket
import subprocess
import sys
from importlib import import_module

import pytest

from tests.support.packages import build_package, toolc
from tests.support.pets import CONFIG, SPEC, build_pets, client_config, stock
from tests.support.strict import problems
from toolc.runtime.providers.dialects import TARGETS

DELETE = '{"pet_id": 1, "dry_run": false, "reason": "Adopted."}'


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return build_pets(tmp_path_factory.mktemp("pets"))


@pytest.fixture
def run(package, server, capsys, monkeypatch):
    monkeypatch.setenv("TOOLC_SHOP_BASE_URL", stock(server).url)
    main = import_module(f"{package.module.__name__}._runtime.cli").main

    def run(*arguments):
        try:
            code = main(package.module.Toolbox, arguments)
        except SystemExit as usage:
            code = usage.code
        return code, *capsys.readouterr()

    return run


def test_call_prints_the_result_and_records_the_request(run, tmp_path):
    trace = tmp_path / "calls.jsonl"
    code, out, _ = run(
        "call", "shop_get_pet", "--args", '{"pet_id": 1}', "--record", str(trace)
    )
    assert (code, json.loads(out)) == (0, {"id": 1, "name": "Rex"})
    assert json.loads(trace.read_text())["tool"] == "shop_get_pet"


def test_a_failed_call_exits_1_with_the_error_as_its_result(run):
    code, out, err = run("call", "shop_get_pet")
    assert (code, json.loads(out)["error"], err) == (1, "invalid_arguments", "")


def test_yes_approves_and_a_turn_sends_a_write_once(run, server):
    call = ("call", "shop_delete_pet", "--args", DELETE)
    assert json.loads(run(*call)[1])["error"] == "approval_required"
    for turn, sent in [("a", 1), ("a", 1), ("b", 2)]:
        assert run(*call, "--yes", "--turn", turn)[0] == 0
        assert len(server.seen("DELETE *")) == sent


@pytest.mark.parametrize("target", TARGETS)
def test_schemas_prints_the_visible_tools_or_all(run, package, target):
    visible = json.loads(run("schemas", "--target", target)[1])
    every = json.loads(run("schemas", "--target", target, "--all")[1])
    assert visible == json.loads((package.path / f"schemas/{target}.json").read_bytes())
    assert len(visible) < len(every) == len(package.manifest["tools"])
    assert problems(every, target) == []


def test_deferred_loading_replaces_the_built_ins(run):
    tools = json.loads(run("schemas", "--target", "anthropic", "--deferred")[1])
    deferred = {tool["name"]: tool.get("defer_loading") for tool in tools}
    assert deferred["shop_get_pet_photo"] and not deferred["shop_get_pet"]
    assert "shop_search_tools" not in deferred


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "COMMAND"),
        (["call", "shop_get_pet", "--args", "{pet_id: 1}"], "JSON object"),
        (["call", "shop_get_pet", "--args", "[" * 100_000], "JSON object"),
        (["call", "shop_get_pet", "--args", "[1]"], "JSON object"),
        (["call", "shop_get_pet", "--base-url", "pets"], "base URL"),
        (["call", "shop_get_pet", "--record", "."], "--record: cannot write to ."),
        (["schemas", "--target", "claude"], "anthropic"),
        (["schemas", "--target", "mcp", "--deferred"], "no deferred loading"),
        (["serve", "--http", "70000"], "65535"),
        (["serve", "--allow-host", "https://a.test"], "no scheme or port"),
        (["serve", "--allow-host", "a.test:8443"], "no scheme or port"),
        (["serve", "--host", "127.0.0.1"], "need --http"),
        (["serve", "--http", "0", "--host", "127.0.0.2"], "--allow-host"),
    ],
    ids=lambda value: str(value)[:60],
)
def test_bad_input_exits_2_and_names_the_cause(run, server, arguments, cause):
    code, out, err = run(*arguments)
    assert (code, out, server.requests) == (2, "", [])
    assert cause in err


def test_bad_json_is_placed_and_not_echoed(run):
    assert "column 8" in run("call", "shop_get_pet", "--args", '{"a": 1')[2]
    assert "hunter2" not in run("call", "shop_get_pet", "--context", '["hunter2"]')[2]


def test_a_reader_that_leaves_early_causes_no_complaint(package):
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "shop_tools", "schemas", "--target", "mcp"]
    with open(writing, "wb") as pipe:
        done = subprocess.run(
            command,
            cwd=package.path.parent,
            stdout=pipe,
            stderr=subprocess.PIPE,
            check=False,
        )
    assert (done.returncode, done.stderr) == (141, b"")


def test_the_printed_config_holds_all_that_the_server_needs(tmp_path, monkeypatch):
    built = build_package(SPEC | {"servers": [{"url": "/v1"}]}, tmp_path, config=CONFIG)
    copy = shutil.copytree(built.path, tmp_path / "v1.2")
    monkeypatch.setenv("TOOLC_SHOP_LEDGER", "redis://:hunter2@127.0.0.1:9")
    monkeypatch.setenv("TOOLC_SHOP_AUDIT_LOG", "audit.jsonl")
    served = toolc("serve", copy, input="", cwd=tmp_path, timeout=60)
    config = client_config(served.stderr)
    assert config["args"] == ["-m", "toolc", "serve", str(copy)]
    assert config["env"] == {
        "PYTHONPATH": str(tmp_path),
        "TOOLC_SHOP_BASE_URL": "",
        "TOOLC_SHOP_LEDGER": "redis://:[masked]@127.0.0.1:9",
        "TOOLC_SHOP_AUDIT_LOG": str(tmp_path / "audit.jsonl"),
        "TOOLC_SHOP_TOKEN": "",
    }


def test_a_short_token_is_refused(run, monkeypatch):
    monkeypatch.setenv("TOOLC_SHOP_MCP_TOKEN", "short")
    code, _, err = run("serve", "--http", "0")
    assert code == 2
    assert "TOOLC_SHOP_MCP_TOKEN to a secret of at least 16" in err


def test_a_port_in_use_is_bad_input(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        code, _, err = run("serve", "--http", str(taken.getsockname()[1]))
    assert code == 2
    assert "Choose another --http" in err


def test_serve_says_how_to_install_the_sdk(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    code, _, err = run("serve")
    assert code == 2
    assert "pip install 'mcp" in err


def test_a_call_prints_utf8_in_any_locale_and_leaves_mcp_unimported(
    package, server, monkeypatch
):
    server.on("GET /pets/1", {"name": "Żuk"})
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    call = ["call", "shop_get_pet", "--args", '{"pet_id": 1}', "--base-url", server.url]
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "shop_tools", *call],
        cwd=package.path.parent,
        capture_output=True,
        check=True,
    )
    assert json.loads(done.stdout) == {"name": "Żuk"}
    assert b"mcp" not in done.stderr

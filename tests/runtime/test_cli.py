import json
import os
import re
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import time
from importlib import import_module
from pathlib import Path

import pytest

from tests.support.packages import build_package, toolc
from tests.support.pets import CONFIG, SPEC, build_pets, client_config, stock
from tests.support.server import Server
from tests.support.strict import problems
from toolc.runtime.providers.dialects import TARGETS

DELETE = '{"pet_id": 1, "dry_run": false, "reason": "Adopted."}'
NOISY = """
import os, sys
from . import Context, tool
print("loading", flush=True)
os.write(1, b"raw\\n")

@tool(effect="read")
async def leave(ctx: Context) -> None:
    "Leave."
    print("leaving")
    sys.exit(3)
"""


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


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_lets_the_write_that_is_out_end(run, server, number):
    def stopped(request):
        os.kill(os.getpid(), number)
        time.sleep(0.05)
        return {"id": 7}

    server.on("POST /pets", stopped)
    arguments = '{"name": "Tom", "dry_run": false}'
    code, out, _ = run("call", "shop_create_pet", "--args", arguments)
    assert (code, json.loads(out)["id"]) == (128 + number, 7)


def test_custom_code_neither_prints_on_stdout_nor_exits(tmp_path, capfd):
    built = build_pets(tmp_path)
    Path(built.module.__file__).with_name("custom.py").write_text(NOISY)
    main = import_module(f"{built.module.__name__}._runtime.cli").main
    assert main(built.module.Toolbox, ["call", "shop_leave"]) == 1
    out, err = capfd.readouterr()
    assert json.loads(out)["error"] == "internal_error"
    assert err.split()[:3] == ["loading", "raw", "leaving"]


@pytest.mark.parametrize("home", ["~", "$HOME", "${HOME}"])
def test_paths_need_no_shell(run, monkeypatch, tmp_path, home):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "ann"))
    monkeypatch.setenv("TOOLC_SHOP_LEDGER", f"{home}/ledger")
    call = ("call", "shop_delete_pet", "--args", DELETE, "--yes")
    assert run(*call, "--record", f"{home}/trace")[0] == 0
    assert {"audit.jsonl", "ledger", "trace"} <= set(os.listdir("ann"))


def test_a_package_tells_its_version(run):
    code, out, _ = run("--version")
    assert code == 0 and re.fullmatch(r"\w+ 0\+h\w{12}\n", out)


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
        (["schemas", "--target", "mcp", "--all", "--deferred"], "not both"),
        (["call", "shop_get_pet", "--timeout", "nan"], "above 0"),
        (["call", "shop_get_pet", "--max-rate", "0"], "above 0"),
        (["call", "shop_get_pet", "--header", "X Team=a"], "write it like"),
        (["call", "shop_get_pet", "--header", "X-Team"], "TOOLC_SHOP_HEADER_X_TEAM"),
        (["call", "shop_get_pet", "--header", "X-Team: a\nB: c"], "one line"),
        (["call", "shop_get_pet", "--proxy", "127.0.0.1:9"], "give a URL"),
        (
            ["call", "shop_get_pet", "--proxy", "http://[masked]@127.0.0.1"],
            "in place of",
        ),
        (["call", "shop_get_pet", "--ca-cert", "absent.pem"], "not a file"),
        (["call", "shop_get_pet", "--ca-cert", __file__], "PEM"),
        (["call", "shop_get_pet", "--client-cert", __file__], "PEM"),
        (["call", "shop_get_pet", "--client-key", __file__], "needs --client-cert"),
        (["serve", "--credential-header", "X-Key"], "write it like"),
        (["serve", "--credential-header", "token=X-Key"], "needs --http"),
        (["serve", "--http=0", "--credential-header=key=X-Key"], "The API has: token"),
        (["serve", "--http=0", "--credential-header=token=Authorization"], "own token"),
        (
            [
                "serve",
                "--http=0",
                "--credential-header",
                "token=X-Key",
                "--header",
                "authorization: a",
            ],
            "no credential of its own",
        ),
        (["serve", "--http", "70000"], "65535"),
        (["serve", "--allow-host", "https://a.test"], "no scheme or port"),
        (["serve", "--allow-host", "a.test:8443"], "no scheme or port"),
        (["serve", "--host", "127.0.0.1"], "needs --http"),
        (["serve", "--http", "0", "--host", "127.0.0.2"], "--allow-host"),
    ],
    ids=lambda value: str(value)[:60],
)
def test_bad_input_exits_2_and_names_the_cause(run, server, arguments, cause):
    code, out, err = run(*arguments)
    assert (code, out, server.requests) == (2, "", [])
    assert cause in err


def test_a_call_goes_through_the_proxy_with_its_headers(run, server, monkeypatch):
    monkeypatch.setenv("TOOLC_SHOP_HEADER_X_GATEWAY_KEY", "invented-gateway-key")
    server.on("GET http://127.0.0.1:9/pets/1", {"name": "invented-gateway-key"})
    code, out, _ = run(
        *("call", "shop_get_pet", "--args", '{"pet_id": 1}', "--proxy", server.url),
        *("--base-url", "http://127.0.0.1:9"),
        *("--header", "X-Team: vets", "--header", "X-Gateway-Key"),
    )
    assert (code, json.loads(out)) == (0, {"name": "[masked]"})
    sent = server.requests[0].headers
    assert (sent["x-team"], sent["x-gateway-key"]) == ("vets", "invented-gateway-key")


def test_a_call_takes_the_limits_of_a_toolbox(run, server):
    def error(*arguments):
        return json.loads(run("call", *arguments)[1]).get("error")

    get = ("shop_get_pet", "--args", '{"pet_id": 1}')
    context = ("shop_get_pet_context", *get[1:])
    assert error("shop_delete_pet", "--args", DELETE, "--read-only") == "read_only"
    assert error(*get, "--timeout", "0.000001") == "timeout"
    assert "0.01 requests a second" in run("call", *context, "--max-rate", ".01")[1]
    assert len(server.requests) == 1
    server.on("GET /pets/1", {"name": "Rex " * 2000})
    assert len(run("call", *get, "--max-tokens", "500")[1]) < 2500


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificate")
def test_a_call_trusts_the_authority_and_shows_its_certificate(run, tmp_path):
    cert, key = str(tmp_path / "cert.pem"), str(tmp_path / "key.pem")
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj"
    names = ("/CN=shop", "-addext", "subjectAltName=IP:127.0.0.1")
    subprocess.run([*make.split(), *names, "-out", cert, "-keyout", key], check=True)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=cert)
    tls.load_cert_chain(cert, key)
    tls.verify_mode = ssl.CERT_REQUIRED
    api = stock(Server())
    api.socket = tls.wrap_socket(api.socket, server_side=True)
    call = ("call", "shop_create_pet", "--args", '{"name": "Tom", "dry_run": false}')
    call += ("--base-url", api.url.replace("http", "https"))
    call += ("--client-cert", cert, "--client-key", key)
    with api:
        assert "CERTIFICATE_VERIFY_FAILED" in run(*call)[1].upper().replace(" ", "_")
        assert run(*call, "--ca-cert", cert)[0] == 0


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
    monkeypatch.setenv("TOOLC_SHOP_TOKEN_SCOPES", "read")
    kept = ["--trust-client-approval", "--timeout", "300", "--max-rate", "0.5"]
    secret = ["--proxy", "http://ann:hunter2@127.0.0.1:9", "--header", "X-Team: vets"]
    secret += ["--header", "X-Api-Key: hunter2"]
    served = toolc("serve", copy, *kept, *secret, input="", cwd=tmp_path, timeout=60)
    config = client_config(served.stderr)
    assert config["args"] == [
        "-m",
        "toolc",
        "serve",
        str(copy),
        *kept,
        "--proxy",
        "http://[masked]@127.0.0.1:9",
        "--header",
        "X-Team: vets",
        "--header",
        "X-Api-Key",
    ]
    assert config["env"] == {
        "PYTHONPATH": str(tmp_path),
        "TOOLC_SHOP_BASE_URL": "",
        "TOOLC_SHOP_LEDGER": "redis://:[masked]@127.0.0.1:9",
        "TOOLC_SHOP_AUDIT_LOG": str(tmp_path / "audit.jsonl"),
        "TOOLC_SHOP_TOKEN": "",
        "TOOLC_SHOP_TOKEN_SCOPES": "read",
        "TOOLC_SHOP_HEADER_X_API_KEY": "",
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

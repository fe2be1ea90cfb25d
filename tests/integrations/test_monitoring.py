"""A server beside an OTLP collector: its log and spans hold nothing that was sent."""

import json
import os
import signal
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import httpx2
import pytest

from tests.support.packages import build_package
from tests.support.pets import CONFIG, SPEC, stock
from tests.support.server import Answer, Server

TRACE, OTHER_TRACE, PARENT = "ab" * 16, "cd" * 16, "12" * 8
CUSTOM = '''
from ._runtime import tool

@tool(effect="read")
async def weigh(ctx, name: str):
    """Fails, and quotes its argument."""
    raise KeyError(name)
'''


@pytest.fixture(scope="module")
def cdn():
    with Server() as running:
        running.on("GET /planted", "A photo.")
        yield running


@pytest.fixture(scope="module")
def package(tmp_path_factory, cdn):
    config = CONFIG | {"allow_origins": [cdn.url]}
    built = build_package(SPEC, tmp_path_factory.mktemp("pets"), config=config)
    (built.path / "custom.py").write_text(CUSTOM)
    return built


class Collector(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.bodies.append(self.rfile.read(int(self.headers["content-length"])))
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


def call(web, name, arguments, meta=(), **headers):
    meta = dict(meta) | {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    params = {"name": name, "arguments": arguments, "_meta": meta}
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    headers |= {"Mcp-Method": "tools/call", "Mcp-Name": name}
    return web.post("/mcp", json=body, headers=headers)


@pytest.fixture(scope="module")
def served(package, cdn):
    """One server's whole life. Each planted value has `planted` in it."""
    with (
        Server() as api,
        HTTPServer(("127.0.0.1", 0), Collector) as otlp,
    ):
        otlp.bodies = []
        Thread(target=otlp.serve_forever, args=[0.05], daemon=True).start()
        api.on("GET /pets/404", Answer({"message": "planted-reply"}, 404))
        api.on("GET /pets/2/photo", Answer("", 302, {"location": f"{cdn.url}/planted"}))
        stock(api)
        environment = {
            "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{otlp.server_port}",
            "OTEL_EXPORTER_OTLP_HEADERS": "planted key of the collector",
            "TOOLC_SHOP_BASE_URL": f"{api.url}?key=planted-query",
        }
        command = [sys.executable, "-m", "shop_tools", "serve", "--http", "0"]
        command += ["--log-level", "debug", "--credential-header", "token=X-Key"]
        process = subprocess.Popen(
            command,
            cwd=package.path.parent,
            env=os.environ | environment,
            stderr=subprocess.PIPE,
            text=True,
        )
        try:
            lines, told = [], {}
            while not told.keys() >= {"file", "url"}:
                lines.append(process.stderr.readline())
                told |= json.loads(lines[-1])
            token_file = Path(told["file"])
            assert token_file.stat().st_mode & 0o077 == 0
            token = token_file.read_text()
            converse(told["url"].removesuffix("/mcp"), token)
        finally:
            process.send_signal(signal.SIGTERM)
            lines += process.stderr
            process.stderr.close()
            process.wait()
            otlp.shutdown()
        assert not token_file.exists() and token not in "".join(lines)
        yield lines, otlp.bodies, api, cdn


def converse(url, token):
    headers = {
        "Authorization": f"Bearer {token}",
        "Accept": "application/json, text/event-stream",
        "Mcp-Protocol-Version": "2026-07-28",
        "X-Key": "planted-credential",
        "baggage": "user=planted",
        "traceparent": f"00-{OTHER_TRACE}-{PARENT}-01",
    }
    meta = {
        "traceparent": f"00-{TRACE}-{PARENT}-01",
        "tracestate": "vendor=planted",
        "baggage": "user=planted",
    }
    photo = {"tool": "shop_get_pet_photo", "arguments": {"pet_id": 2}}
    with httpx2.Client(base_url=url, headers=headers, verify=False, timeout=30) as web:
        call(web, "shop_create_pet", {"name": "planted", "dry_run": False}, meta)
        call(web, "shop_get_pet", {"pet_id": 404})
        call(web, "shop_call_read_tool", photo, {"traceparent": "planted"})
        call(web, "shop_weigh", {"name": "planted"})
        call(web, "planted_tool", {})
        call(web, "shop_get_pet", {"pet_id": 1}, **{"X-Key": ""})
        call(web, "shop_get_pet", {}, Authorization="Bearer planted")
        call(web, "shop_get_pet", {}, Origin="http://planted.test")


def events(served, kind):
    return [it for it in map(json.loads, served[0]) if it.get("event") == kind]


def test_each_call_is_one_line(served):
    calls = events(served, "call")
    assert [(it.get("tool"), it["outcome"], it["requests"]) for it in calls] == [
        ("shop_create_pet", "ok", 1),
        ("shop_get_pet", "not_found", 1),
        ("shop_get_pet_photo", "ok", 2),
        ("shop_weigh", "internal_error", 0),
        (None, "unknown_tool", 0),
        ("shop_get_pet", "not_configured", 0),
    ]
    assert [it["trace_id"] for it in calls] == [TRACE, *[OTHER_TRACE] * 5]
    assert calls[0]["caller"] and calls[0]["duration_ms"] > 0
    assert calls[2]["via"] == "shop_call_read_tool"


def test_the_log_tells_of_requests_refusals_faults_and_the_stop(served):
    missing = events(served, "request")[1]
    assert (missing["route"], missing["status"]) == ("/pets/{pet_id}", 404)
    assert [it["status"] for it in events(served, "refused")] == [401, 403]
    (fault,) = events(served, "error")
    assert fault["exception"] == "KeyError" and "custom.py:7" in fault["stack"][-1]
    assert events(served, "start") and json.loads(served[0][-1])["event"] == "stop"


def test_nothing_planted_is_logged_or_exported(served):
    lines, exported, *_ = served
    assert "planted" not in "".join(lines)
    assert exported and b"planted" not in b"".join(exported)


def test_spans_continue_the_clients_trace_up_to_the_api(served):
    from opentelemetry.proto.collector.trace.v1 import trace_service_pb2

    _, exported, api, cdn = served
    parse = trace_service_pb2.ExportTraceServiceRequest.FromString
    resources = [it for body in exported for it in parse(body).resource_spans]
    spans = [span for it in resources for of in it.scope_spans for span in of.spans]
    assert len(spans) == len(events(served, "call") + events(served, "request"))
    request, tool = (span for span in spans if span.trace_id.hex() == TRACE)
    assert (tool.name, tool.parent_span_id.hex()) == (
        "tools/call shop_create_pet",
        PARENT,
    )
    assert (request.name, request.parent_span_id) == ("POST /pets", tool.span_id)
    (sent,) = api.seen("POST /pets")
    assert sent.headers["traceparent"] == f"00-{TRACE}-{request.span_id.hex()}-01"
    assert not {"baggage", "tracestate"} & set(sent.headers)
    assert "traceparent" not in cdn.requests[0].headers
    failed = {span.name for span in spans if span.status.code == 2}
    assert {"GET /pets/{pet_id}", "tools/call shop_get_pet", "tools/call"} <= failed

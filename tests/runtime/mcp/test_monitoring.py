"""The log and the spans say what happened, and hold nothing that was sent."""

import asyncio
import json
import logging
import os
from importlib import import_module
from select import select

import pytest

from tests.support.pets import build_pets, stock
from tests.support.served import TOM, bearing, beside_server, call, connected

TOKEN = "an-invented-token-for-tests"
LONG = {
    "name": "toolc.events",
    "levelname": "INFO",
    "event": "call",
    "fields": {"caller": "x" * 100_000},
}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return build_pets(tmp_path_factory.mktemp("pets"))


def test_a_server_logs_json_lines(package, server, capfd, monkeypatch):
    monkeypatch.setenv("TOOLC_SHOP_MCP_TOKEN", TOKEN)

    async def scenario(url):
        async with bearing("wrong") as stranger:
            await stranger.post(url)
        async with connected(url, bearing(TOKEN)) as client:
            await call(client, "get_pet", pet_id=7654321)

    flags = "--log-level", "debug"
    beside_server(package, stock(server).url, capfd, monkeypatch, scenario, *flags)
    logged = capfd.readouterr().err
    *_, refused, request, called, stop = map(json.loads, logged.splitlines())
    assert (refused["status"], request["route"]) == (401, "/pets/{pet_id}")
    assert (called["tool"], called["outcome"]) == ("shop_get_pet", "not_found")
    assert stop["event"] == "stop" and "7654321" not in logged


def test_the_log_says_why_a_request_was_refused(
    package, server, capfd, monkeypatch, caplog
):
    monkeypatch.setenv("TOOLC_SHOP_MCP_TOKEN", TOKEN)
    reasons = {
        "the server's token": {"authorization": "Bearer planted"},
        "Host is not allowed": {"host": "planted.test"},
        "Origin is not allowed": {"origin": "https://planted.test"},
        "sticky sessions": {"mcp-session-id": "planted"},
    }

    async def scenario(url):
        async with bearing(TOKEN) as web:
            for headers in reasons.values():
                await web.post(url, json={}, headers=headers)

    beside_server(package, server.url, capfd, monkeypatch, scenario)
    said = [it.fields for it in caplog.records if vars(it).get("event") == "refused"]
    assert all(a in b["reason"] for a, b in zip(reasons, said, strict=True))
    assert "planted" not in capfd.readouterr().err


def test_the_log_tells_a_write_from_its_repeat_and_leads_to_the_audit(
    package, server, capfd, monkeypatch, caplog, state_home
):
    monkeypatch.setenv("TOOLC_SHOP_MCP_TOKEN", TOKEN)
    trace = "ab" * 16

    async def scenario(url):
        web = bearing(TOKEN, traceparent=f"00-{trace}-{'cd' * 8}-01")
        async with connected(url, web) as client:
            for dry_run in (True, False, False):
                await call(client, "create_pet", **TOM | {"dry_run": dry_run})

    beside_server(package, stock(server).url, capfd, monkeypatch, scenario)
    calls = [it.fields for it in caplog.records if vars(it).get("event") == "call"]
    assert [it["outcome"] for it in calls] == ["dry_run", "ok", "repeat"]
    [audit] = state_home.rglob("audit.jsonl")
    assert {json.loads(it)["trace_id"] for it in audit.read_text().splitlines()} == {
        trace
    }


def test_a_toolbox_logs_quietly_and_sends_no_trace(package, server, caplog, capfd):
    caller = 'ann\n{"event": "forged"}'
    with (
        caplog.at_level(logging.INFO, "toolc"),
        package.toolbox(stock(server).url) as box,
    ):
        box.call_sync("shop_get_pet", {"pet_id": 1}, caller=caller)
    (record,) = caplog.records
    assert record.fields["caller"] == caller and "\n" not in record.getMessage()
    assert "traceparent" not in server.requests[0].headers
    assert capfd.readouterr() == ("", "")


def test_a_toolboxs_spans_are_under_the_ambient_one(package, server, monkeypatch):
    sdk = pytest.importorskip("opentelemetry.sdk.trace")
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import (
        InMemorySpanExporter,
    )

    provider, kept = sdk.TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(kept))
    monkeypatch.setattr("opentelemetry.trace._TRACER_PROVIDER", provider)

    async def call_async():
        async with package.toolbox(server.url) as box:
            await box.call("shop_get_pet", {"pet_id": 1})

    with provider.get_tracer("agent").start_as_current_span("turn") as turn:
        with package.toolbox(stock(server).url) as box:
            box.call_sync("shop_get_pet", {"pet_id": 1})
        asyncio.run(call_async())
    spans = kept.get_finished_spans()
    for request, tool in (spans[:2], spans[2:4]):
        assert tool.name == "execute_tool shop_get_pet"
        assert (tool.parent, request.parent) == (turn.context, tool.context)
        assert request.attributes["http.response.status_code"] == 200


def test_a_log_that_nobody_reads_stops_no_call(package, monkeypatch):
    lines = import_module(f"{package.module.__name__}._runtime.monitoring.lines")
    monkeypatch.setattr(lines, "_MOST_WAITING", 100)
    monkeypatch.setattr(lines, "_SECONDS_TO_FLUSH", 0.05)
    (unread, full), usual = os.pipe(), os.dup(2)
    os.dup2(full, 2)
    try:
        with lines.json_lines("info") as handler:
            handler.handle(logging.makeLogRecord(LONG))
            handler.flush()
            for _ in range(200):
                handler.handle(logging.makeLogRecord(LONG))
            assert handler._dropped == 100
            handler._waiting.clear()
            # Or the rest of the stalled line would reach the real stderr.
            while not handler._idle.is_set():
                if select([unread], [], [], 0.01)[0]:
                    os.read(unread, 1 << 20)
    finally:
        os.close(unread)
        os.dup2(usual, 2)
        os.close(full)
        os.close(usual)

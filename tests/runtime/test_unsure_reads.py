"""A POST that only its words call a read never passes for one where that matters."""

import asyncio
import json
from importlib import import_module

import pytest
from mcp import Client

from tests.support.designed import designed
from tests.support.server import Answer
from tests.support.sketch import NAMED, NUMBER, TEXT, call, many

NEXT = "POST /jobs/next"
OPERATIONS = {
    NEXT: call(NAMED, summary="Fetch the next job"),
    "POST /jobs/search": call(many(NAMED), body={"text": TEXT}),
    "GET /jobs/{id}": call(NAMED),
}
STEPS = {"job": {"call": "GET /jobs/{id}", "args": {"id": 1}}, "next": {"call": NEXT}}
CUSTOM = """
from . import Context, tool
from .tools.jobs import GET_NEXT_JOB

@tool(effect="read")
async def peek(ctx: Context) -> object:
    '''Peek at the queue.'''
    return await ctx.send(GET_NEXT_JOB)
"""


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    config = {
        "workflows": {"both": {"steps": STEPS}},
        "tools": {NEXT: {"visible": False}},
    }
    vendor = {"x-toolc": {"tools": {NEXT: {"effect": "read"}}}}
    folder = tmp_path_factory.mktemp("unsure")
    built = designed(folder, OPERATIONS, config=config, spec=vendor, id=NUMBER)
    constant = built.entry(NEXT)["function"].upper()
    (built.path / "custom.py").write_text(CUSTOM.replace("GET_NEXT_JOB", constant))
    return built


def test_read_only_refuses_it_by_any_route_and_names_the_override(package, server):
    with package.toolbox(server.url, read_only=True) as box:
        for name in (package.entry(NEXT)["name"], "x_both", "x_peek"):
            result = box.call_sync(name, {})
            assert result.data["error"] == "read_only"
            assert f"{json.dumps(NEXT)}: {{effect: read}}" in result.data["message"]
        listed = {it["name"] for it in box.definitions("mcp", all=True)}
    assert server.requests == []
    assert "x_search_jobs" in listed and "x_both" not in listed


def test_it_is_sent_once_and_not_hinted_as_read_only(package, server):
    server.on("POST /jobs/*", Answer(status=503))
    name = package.entry(NEXT)["name"]
    with package.toolbox(server.url) as box:
        assert box.call_sync(name, {}).is_error
        hints = {
            it["name"]: it["annotations"] for it in box.definitions("mcp", all=True)
        }
    assert len(server.requests) == 1
    assert not hints[name]["readOnlyHint"] and hints["x_search_jobs"]["readOnlyHint"]


def test_over_mcp_it_never_runs_under_a_read_only_hint(package, server):
    server.on(NEXT, {"id": 1})
    serving = import_module(f"{package.module.__name__}._runtime.mcp.server")
    given = {"tool": package.entry(NEXT)["name"], "arguments": "{}"}

    async def session():
        async with (
            package.toolbox(server.url) as box,
            Client(serving.build_server(box)) as client,
        ):
            refused = await client.call_tool("x_call_read_tool", given)
            assert "x_call_write_tool" in refused.structured_content["message"]
            assert server.requests == []
            sent = await client.call_tool("x_call_write_tool", given)
            assert sent.structured_content == {"id": 1}

    asyncio.run(session())


def test_the_override_makes_it_sure(tmp_path, server):
    server.on(NEXT, {"id": 1})
    package = designed(
        tmp_path, OPERATIONS, config={"tools": {NEXT: {"effect": "read"}}}
    )
    with package.toolbox(server.url, read_only=True) as box:
        assert box.call_sync(package.entry(NEXT)["name"], {}).data == {"id": 1}

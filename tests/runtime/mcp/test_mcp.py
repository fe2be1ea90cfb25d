import asyncio
import base64
import json
import os
import threading
from importlib import import_module

import httpx2
import pytest
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client

from tests.support.packages import toolc
from tests.support.pets import PNG, build_pets, client_config, serving, stock
from tests.support.server import Answer, Server

MODES = {"auto": "2026-07-28", "legacy": "2025-11-25"}
TOKEN = "an-invented-token-for-tests"
YES = {"approve": True}
ACCEPTED = {"approval": types.ElicitResult(action="accept", content=YES)}
DECLINED = {"approval": types.ElicitResult(action="decline")}
CUSTOM = '''
from ._runtime import Endpoint, tool

@tool(effect="destructive")
async def clear_out(ctx):
    """Asks before its first write, and again before its second."""
    reply = await ctx.send(Endpoint("POST", "/pets"))
    ctx.approve_if(reply.at("name"), "It has a name.")
    return await ctx.send(Endpoint("DELETE", "/pets/2"))

@tool(effect="write", rehearse=True)
async def add_pet(ctx):
    """Asks only while the shop is full."""
    shop = await ctx.send(Endpoint("GET", "/shop"))
    ctx.approve_if(shop.at("full"), "The shop is full.")
    return await ctx.send(Endpoint("POST", "/pets"))
'''


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    built = build_pets(tmp_path_factory.mktemp("pets"))
    (built.path / "custom.py").write_text(CUSTOM)
    return built


@pytest.fixture(scope="module")
def api():
    with Server() as running:
        running.on("GET /pets/404", Answer({"message": "No such pet."}, 404))
        yield stock(running)


@pytest.fixture(scope="module")
def http(package, api):
    options = (
        "--base-url",
        api.url,
        "--allow-host",
        "127.0.0.1",
        "--allow-host",
        "a.test",
    )
    with serving(package, *options, TOOLC_SHOP_MCP_TOKEN=TOKEN) as config:
        yield config


@pytest.fixture(scope="module")
def stdio(package, api):
    served = toolc("serve", package.path, "--base-url", api.url, input="", timeout=60)
    assert (served.returncode, served.stdout) == (0, "")
    return client_config(served.stderr)


@pytest.fixture
def in_process(package, server, tmp_path):
    """Runs `scenario(client)` against a server that is reached with no transport."""
    build = import_module(f"{package.module.__name__}._runtime.mcp.server").build_server

    async def run(scenario, *, read_only=False, all=False, **client_options):
        options = {"read_only": read_only, "ledger": tmp_path / "ledger.sqlite"}
        async with (
            package.toolbox(stock(server).url, **options) as box,
            Client(build(box, all=all), **client_options) as client,
        ):
            await scenario(client)

    return lambda *args, **options: asyncio.run(run(*args, **options))


class User:
    def __init__(self, *actions, content=YES):
        self.actions, self.content, self.questions = list(actions), content, []

    async def __call__(self, _, form):
        self.questions.append(form.message)
        [(name, field)] = form.requested_schema["properties"].items()
        assert form.requested_schema["required"] == [name]
        assert field["type"] == "boolean" and "default" not in field
        return types.ElicitResult(action=self.actions.pop(0), content=self.content)


def deletion(pet_id):
    return {"pet_id": pet_id, "dry_run": False, "reason": "Adopted.\nIt would: nothing"}


async def whole_session(transport, mode, api, pet_id):
    user = User("decline", "accept")
    async with Client(transport, mode=mode, elicitation_callback=user) as client:
        assert client.protocol_version == MODES[mode]
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert tools["shop_delete_pet"].annotations.destructive_hint

        pet = await client.call_tool("shop_get_pet", {"pet_id": 1})
        assert pet.structured_content == {"id": 1, "name": "Rex"}
        assert json.loads(pet.content[0].text) == pet.structured_content

        photo = {"tool": "shop_get_pet_photo", "arguments": {"pet_id": 1}}
        _, image = (await client.call_tool("shop_call_read_tool", photo)).content
        assert (image.mime_type, base64.b64decode(image.data)) == ("image/png", PNG)

        api.on("GET /pets/8", {"name": "Half \ud83d"})
        halved = await client.call_tool("shop_get_pet", {"pet_id": 8})
        assert halved.structured_content == {"name": "Half ?"}

        for wrong, cause in [("Rex", "pet_id"), (404, "No such pet")]:
            failed = await client.call_tool("shop_get_pet", {"pet_id": wrong})
            assert failed.is_error and cause in failed.content[0].text
        with pytest.raises(MCPError, match="may mean shop_get_pet") as unknown:
            await client.call_tool("shop_get_pets", {})
        assert unknown.value.code == types.INVALID_PARAMS

        for sent in (0, 1):
            deleted = await client.call_tool("shop_delete_pet", deletion(pet_id))
            assert deleted.is_error != sent
            assert len(api.seen(f"DELETE /pets/{pet_id}")) == sent
        _, would_do, reason = user.questions[0].splitlines()
        assert f"pet id {pet_id}" in would_do and "Adopted." in reason


@pytest.mark.parametrize(("mode", "pet_id"), [("auto", 2), ("legacy", 3)])
def test_a_session_over_stdio_from_the_printed_config(stdio, api, mode, pet_id):
    state = {"XDG_STATE_HOME": os.environ["XDG_STATE_HOME"]}
    launcher = StdioServerParameters(**stdio | {"env": stdio["env"] | state})
    asyncio.run(whole_session(launcher, mode, api, pet_id))


@pytest.mark.parametrize(("mode", "pet_id"), [("auto", 4), ("legacy", 5)])
def test_a_session_over_http(http, api, mode, pet_id):
    async def session():
        headers = {"Authorization": f"Bearer {TOKEN}"}
        async with httpx2.AsyncClient(headers=headers, timeout=30) as client:
            transport = streamable_http_client(http["url"], http_client=client)
            await whole_session(transport, mode, api, pet_id)

    asyncio.run(session())


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "a.test", "Origin": "https://a.test"}, 200),
        ({"Authorization": ""}, 401),
        ({"Authorization": f"Bearer {TOKEN}x"}, 401),
        ({"Host": "other.test"}, 421),
        ({"Origin": "https://other.test"}, 403),
    ],
)
def test_http_needs_the_token_and_an_allowed_host(http, headers, status):
    assert http["headers"] == {"Authorization": "Bearer ${TOOLC_SHOP_MCP_TOKEN}"}
    usual = {
        "Authorization": f"Bearer {TOKEN}",
        "Accept": "application/json, text/event-stream",
    }
    client = {"name": "test", "version": "1"}
    hello = {"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": client}
    body = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
    reply = httpx2.post(http["url"], json=body, headers=usual | headers, timeout=30)
    assert reply.status_code == status


def test_with_no_token_set_the_server_makes_one_and_needs_it(package, api):
    with serving(package, "--base-url", api.url, TOOLC_SHOP_MCP_TOKEN=" ") as config:
        for headers in ({}, {"Authorization": "Bearer"}):
            assert httpx2.post(config["url"], headers=headers).status_code == 401

        async def session():
            async with httpx2.AsyncClient(headers=config["headers"]) as client:
                transport = streamable_http_client(config["url"], http_client=client)
                await whole_session(transport, "auto", api, 6)

        asyncio.run(session())


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("action", "content", "error"),
    [
        ("accept", None, "approval_dismissed"),
        ("accept", {"approve": "true"}, "approval_dismissed"),
        ("accept", {"approve": 1}, "approval_dismissed"),
        ("cancel", YES, "approval_dismissed"),
        ("accept", {"approve": False}, "approval_denied"),
        ("decline", YES, "approval_denied"),
    ],
)
def test_only_a_true_approves_and_a_dismissal_is_no_refusal(
    in_process, server, mode, action, content, error
):
    user = User(action, "accept", content=content)

    async def scenario(client):
        stopped = await client.call_tool("shop_delete_pet", deletion(1))
        assert stopped.structured_content["error"] == error
        assert server.seen("DELETE *") == []
        user.content = YES
        assert not (await client.call_tool("shop_delete_pet", deletion(1))).is_error

    in_process(scenario, mode=mode, elicitation_callback=user)


def test_an_approval_is_good_once_and_only_for_what_was_shown(in_process, server):
    async def scenario(client):
        async def delete(pet_id, ticket=None):
            return await client.session.call_tool(
                "shop_delete_pet",
                deletion(pet_id),
                request_state=ticket,
                input_responses=ticket and ACCEPTED,
                allow_input_required=True,
            )

        async def asks_again(pet_id, ticket):
            return isinstance(await delete(pet_id, ticket), types.InputRequiredResult)

        assert await asks_again(1, "never-issued")
        assert await asks_again(2, (await delete(1)).request_state)
        assert server.seen("DELETE *") == []

        server.on("DELETE /pets/1", Answer({"message": "Booked."}, 409))
        ticket = (await delete(1)).request_state
        assert (await delete(1, ticket)).is_error
        assert await asks_again(1, ticket)
        assert len(server.seen("DELETE *")) == 1

    in_process(scenario, elicitation_callback=User())


@pytest.mark.parametrize("mode", MODES)
def test_a_call_may_ask_twice_and_is_audited_once(in_process, tmp_path, mode):
    async def scenario(client):
        arguments = {"dry_run": False, "reason": "Closing."}
        assert not (await client.call_tool("shop_clear_out", arguments)).is_error

    in_process(scenario, mode=mode, elicitation_callback=User("accept", "accept"))
    audit = map(json.loads, (tmp_path / "audit.jsonl").read_text().splitlines())
    assert [line["outcome"] for line in audit] == ["sending", "sending", "done"]


@pytest.mark.parametrize("mode", MODES)
def test_a_no_holds_though_approval_is_no_longer_needed(in_process, server, mode):
    async def scenario(client):
        refused = await client.call_tool("shop_add_pet", {"dry_run": False})
        assert refused.structured_content["error"] == "approval_denied"

    server.on("GET /shop", {"full": True}, {"full": False})
    in_process(scenario, mode=mode, elicitation_callback=User("decline"))
    assert server.seen("POST *") == []


def test_a_question_may_be_answered_at_another_replica(
    package, server, tmp_path, monkeypatch, caplog
):
    runtime = f"{package.module.__name__}._runtime.mcp"
    build = import_module(f"{runtime}.server").build_server
    monkeypatch.setattr(import_module(f"{runtime}.questions"), "_LOOK_SECONDS", 0.01)
    audit = tmp_path / "audit.jsonl"

    async def call(client, tool, arguments, asked=None, answer=ACCEPTED):
        return await client.session.call_tool(
            f"shop_{tool}",
            arguments,
            request_state=asked and asked.request_state,
            input_responses=asked and answer,
            allow_input_required=True,
        )

    async def scenario(one, other):
        async def asks_again(client, asked):
            result = await call(client, "delete_pet", deletion(1), asked)
            return isinstance(result, types.InputRequiredResult)

        refused = await call(one, "delete_pet", deletion(1))
        await call(other, "delete_pet", deletion(1), refused, DECLINED)
        async with asyncio.timeout(30):
            while not (audit.exists() and "approval_denied" in audit.read_text()):
                await asyncio.sleep(0.01)
        assert await asks_again(one, refused)

        before_renaming = await call(one, "delete_pet", deletion(1))
        server.on("GET /pets/1", {"id": 1, "name": "Tom"})
        assert await asks_again(other, before_renaming)
        assert server.seen("DELETE *") == []

        server.on("DELETE /pets/1", Answer({"message": "Booked."}, 409))
        asked = await call(one, "delete_pet", deletion(1))
        assert not await asks_again(other, asked)
        assert await asks_again(one, asked) and await asks_again(other, asked)
        assert len(server.seen("DELETE *")) == 1

        # The second question comes halfway, after a write.
        arguments, asked = {"dry_run": False, "reason": "Closing."}, None
        for client in (one, other, one):
            asked = await call(client, "clear_out", arguments, asked)
        assert not asked.is_error
        assert len(server.seen("POST *")) == len(server.seen("DELETE /pets/2")) == 1

    async def run():
        url, ledger = stock(server).url, tmp_path / "ledger.sqlite"
        async with (
            package.toolbox(url, ledger=ledger) as first,
            package.toolbox(url, ledger=ledger) as second,
            Client(build(first), elicitation_callback=User()) as one,
            Client(build(second), elicitation_callback=User()) as other,
        ):
            await scenario(one, other)
            return audit.read_text()

    # What ended at one replica went on at the other, and so did not fail.
    outcomes = {json.loads(line)["outcome"] for line in asyncio.run(run()).splitlines()}
    assert "paused" in outcomes and "interrupted" not in outcomes
    assert "never retrieved" not in caplog.text


def test_a_late_yes_is_asked_again_and_a_late_no_holds(
    in_process, package, server, monkeypatch
):
    module = f"{package.module.__name__}._runtime.mcp.questions"
    monkeypatch.setattr(import_module(module), "_QUESTION_SECONDS", 0)

    async def scenario(client):
        async def add(**answer):
            asked = await client.session.call_tool(
                "shop_add_pet", {"dry_run": False}, allow_input_required=True, **answer
            )
            await asyncio.sleep(0.001)
            return asked

        first = await add()
        again = await add(request_state=first.request_state, input_responses=ACCEPTED)
        last = await add(request_state=again.request_state, input_responses=DECLINED)
        assert last.structured_content["error"] == "approval_denied"

    server.on("GET /shop", {"full": True}, {"full": True}, {"full": False})
    in_process(scenario, elicitation_callback=User())
    assert server.seen("POST *") == []


@pytest.mark.parametrize("mode", MODES)
def test_a_cancelled_write_does_not_block_its_repeat(in_process, server, mode):
    arrived, ended = threading.Event(), threading.Event()

    def stall(_):
        arrived.set()
        ended.wait(30)

    async def scenario(client):
        call = ("shop_add_pet", {"dry_run": False})
        first = asyncio.create_task(client.call_tool(*call))
        await asyncio.to_thread(arrived.wait, 30)
        first.cancel()
        assert not (await client.call_tool(*call)).is_error

    # The second read is made after approval, with the call's place in the ledger taken.
    server.on("GET /shop", {"full": True}, stall, {"full": False})
    try:
        in_process(scenario, mode=mode, elicitation_callback=User("accept"))
    finally:
        ended.set()
    assert len(server.seen("POST /pets")) == 1


@pytest.mark.parametrize("mode", MODES)
def test_a_client_that_cannot_ask_is_refused_but_may_preview(in_process, server, mode):
    async def scenario(client):
        refused = await client.call_tool("shop_delete_pet", deletion(1))
        assert refused.structured_content["error"] == "approval_required"
        preview = await client.call_tool(
            "shop_delete_pet", deletion(1) | {"dry_run": True}
        )
        assert "would_do" in preview.structured_content

    in_process(scenario, mode=mode)
    assert server.seen("DELETE *") == []


def test_read_only_lists_no_write_and_sends_none(in_process, server):
    async def scenario(client):
        tools = (await client.list_tools()).tools
        assert "shop_get_pet_photo" in {tool.name for tool in tools}
        assert all(tool.annotations.read_only_hint for tool in tools)
        refused = await client.call_tool(
            "shop_create_pet", {"name": "Tom", "dry_run": False}
        )
        assert refused.structured_content["error"] == "read_only"

    in_process(scenario, read_only=True, all=True)
    assert server.requests == []


@pytest.mark.parametrize("mode", MODES)
def test_one_question_covers_a_batch(in_process, server, mode):
    user = User("decline", "accept")
    objects = json.dumps([deletion(1), deletion(2)])
    batch = {"tool": "shop_delete_pet", "arguments": objects}

    async def scenario(client):
        assert (await client.call_tool("shop_call_write_tool", batch)).is_error
        assert not server.seen("DELETE *")
        result = await client.call_tool("shop_call_write_tool", batch)
        assert result.structured_content["done"] == "1-2"

    in_process(scenario, mode=mode, elicitation_callback=user)
    assert len(user.questions) == len(server.seen("DELETE *")) == 2
    assert (
        "\n1. pet id 1." in user.questions[1] and "\n2. pet id 2." in user.questions[1]
    )

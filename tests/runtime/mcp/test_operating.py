"""`serve --http` for a team: callers, approval, health, rebuilds and the stop."""

import asyncio
import json
import signal
import threading
from functools import partial
from importlib import import_module

import httpx2
import pytest
from mcp import Client, types

from tests.support.packages import build_package
from tests.support.pets import CONFIG, SPEC, build_pets, stock
from tests.support.served import DELETION, TOM, YES, beside_server, call, connected

TOKEN = "an-invented-token-for-tests"
BY_HEADER = ("--credential-header", "token=X-Shop-Token")


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return build_pets(tmp_path_factory.mktemp("pets"))


@pytest.fixture
def serve(package, server, capsys, monkeypatch):
    monkeypatch.setenv("TOOLC_SHOP_MCP_TOKEN", TOKEN)
    return partial(beside_server, package, stock(server).url, capsys, monkeypatch)


def http(user=None, **headers):
    headers |= {"Authorization": f"Bearer {TOKEN}"}
    headers |= {"X-Shop-Token": user} if user else {}
    return httpx2.AsyncClient(headers=headers, timeout=30, verify=False)


def test_a_session_lends_neither_its_credential_nor_its_question(serve, server):
    web, statuses = http("key-of-ann"), []

    async def scenario(url):
        sessions = []

        async def note(request):
            sessions.append(request.headers.get("mcp-session-id"))

        async def user(*_):
            answer = {"jsonrpc": "2.0", "id": 1, "result": YES.model_dump(mode="json")}
            async with http("key-of-bob", **{"mcp-session-id": sessions[-1]}) as bob:
                statuses.append((await bob.post(url, json=answer)).status_code)
            return types.ElicitResult(action="decline")

        web.event_hooks = {"request": [note]}
        async with connected(url, web, mode="legacy", elicitation_callback=user) as ann:
            assert (await call(ann, "delete_pet", **DELETION))[
                "error"
            ] == "approval_denied"
            server.requests.clear()
            del web.headers["X-Shop-Token"]
            assert (await call(ann, "get_pet", pet_id=1))["error"] == "not_configured"

    serve(scenario, *BY_HEADER)
    assert (statuses, server.requests) == ([409], [])


def test_a_stop_lets_a_batch_finish_and_starts_nothing_new(serve, server):
    arrived, released = threading.Event(), threading.Event()

    def slowly(request):
        arrived.set()
        released.wait(30)
        return {"id": 7, **request.json}

    async def scenario(url):
        health = url.replace("/mcp", "/health")
        batch = json.dumps([TOM, TOM | {"name": "Kit"}])
        async with (
            httpx2.AsyncClient(verify=False) as anyone,
            connected(url, http(), mode="legacy") as client,
        ):
            assert (
                await anyone.get(health, headers={"host": "a.test"})
            ).status_code == 200
            assert (await anyone.post(health)).status_code == 401
            await client.list_tools()
            writing = asyncio.create_task(
                call(client, "call_write_tool", tool="shop_create_pet", arguments=batch)
            )
            await asyncio.to_thread(arrived.wait, 30)
            for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGTERM):
                signal.raise_signal(number)
            assert (await anyone.get(health)).status_code == 503
            assert (await call(client, "get_pet", pet_id=1))["error"] == "stopping"
            released.set()
            assert (await writing)["ok"]
        return "stopped"

    server.on("POST /pets", slowly)
    try:
        serve(scenario)
    finally:
        released.set()
    assert [it.json["name"] for it in server.requests] == ["Tom", "Kit"]


def in_memory(package, server, scenario, **options):
    build = import_module(f"{package.module.__name__}._runtime.mcp.server").build_server

    async def run():
        async with package.toolbox(stock(server).url) as box:
            await scenario(lambda **more: Client(build(box, **options), **more))

    asyncio.run(run())


@pytest.mark.parametrize("trusts", [False, True])
def test_only_the_operator_can_trust_a_clients_own_approval(
    package, server, trusts, state_home
):
    async def decline(*_):
        return types.ElicitResult(action="decline")

    async def scenario(connect):
        async with connect(elicitation_callback=decline) as client:
            assert (await call(client, "delete_pet", **DELETION))[
                "error"
            ] == "approval_denied"
        async with connect() as client:
            said = (await call(client, "delete_pet", **DELETION)).get("message", "")
            assert ("--trust-client-approval" in said) != trusts

    in_memory(package, server, scenario, trust_client_approval=trusts)
    assert len(server.seen("DELETE *")) == trusts
    [audit] = state_home.rglob("audit.jsonl")
    denied, *_, last = map(json.loads, audit.read_text().splitlines())
    assert "approved_by" not in denied
    assert last.get("approved_by") == ("client" if trusts else None)


def test_health_tells_of_a_rebuild(serve, package, monkeypatch):
    catalog = import_module(f"{package.module.__name__}._runtime.tools.catalog")

    async def scenario(url):
        async with http() as web:
            for status in ("ok", "restart_needed"):
                reply = await web.get(url.replace("mcp", "health"))
                assert (reply.status_code, reply.json()) == (200, {"status": status})
                monkeypatch.setattr(catalog.Catalog, "was_rebuilt", lambda _: True)

    serve(scenario)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_stop_does_not_wait_for_an_answer(package, server, mode):
    calls = import_module(f"{package.module.__name__}._runtime.mcp.calls").Calls()

    has_ended = asyncio.Event()

    async def late_yes(*_):
        await calls.finish()
        if mode == "legacy":
            await has_ended.wait()
        return YES

    async def scenario(connect):
        async with connect(mode=mode, elicitation_callback=late_yes) as client:
            ended = await asyncio.wait_for(call(client, "delete_pet", **DELETION), 30)
            has_ended.set()
            assert ended["error"] == "approval_dismissed"

    in_memory(package, server, scenario, calls=calls)
    assert not server.seen("DELETE *")


def test_a_client_that_gives_up_leaves_no_write_in_doubt(package, server):
    calls = import_module(f"{package.module.__name__}._runtime.mcp.calls").Calls()
    arrived, released = threading.Event(), threading.Event()
    batch = json.dumps([TOM, TOM | {"name": "Kit"}])

    def slowly(request):
        arrived.set()
        released.wait(30)
        return {"id": 7, **request.json}

    async def scenario(connect):
        server.on("POST /pets", slowly)
        async with connect() as client:
            write = partial(
                call, client, "call_write_tool", tool="shop_create_pet", arguments=batch
            )
            first = asyncio.create_task(write())
            await asyncio.to_thread(arrived.wait, 30)
            (running,) = calls._running
            first.cancel()
            await asyncio.wait([first])
            released.set()
            await asyncio.wait([running.task])
            assert len(server.seen("POST *")) == 1
            assert (await write())["ok"]

    in_memory(package, server, scenario, calls=calls)
    assert [it.json["name"] for it in server.seen("POST *")] == ["Tom", "Kit"]


def test_a_user_is_told_whose_setting_failed(serve, monkeypatch, tmp_path):
    async def scenario(url):
        async with connected(url, http("key-of-ann")) as client:
            failed = await call(client, "create_pet", **TOM)
            assert failed["message"].endswith("ask whoever runs it.")

    monkeypatch.setenv("TOOLC_SHOP_LEDGER", str(tmp_path))
    serve(scenario, *BY_HEADER)


def test_the_server_introduces_itself(package, server):
    async def scenario(connect):
        async with connect(mode="legacy") as client:
            assert client.server_info.title == "Pets"
            assert client.server_info.version.startswith(
                package.manifest["runtime"]["version"]
            )
            assert "shop_search_tools" in client.instructions

    in_memory(package, server, scenario)


def test_after_a_rebuild_no_tool_mixes_two_builds(server, tmp_path):
    built = build_pets(tmp_path)
    with built.toolbox(stock(server).url) as box:
        build_pets(tmp_path)
        box.tools.get("shop_list_pet_visits")
        assert not box.call_sync("shop_get_pet", {"pet_id": 1}).is_error
        paths = {k: v for k, v in SPEC["paths"].items() if k != "/breeds"}
        build_package(SPEC | {"paths": paths}, tmp_path, config=CONFIG)
        assert not box.call_sync("shop_get_pet", {"pet_id": 1}).is_error
        assert box.call_sync("shop_create_pet", TOM).data["error"] == "restart_needed"
        counted = box.call_sync(
            "shop_list_pet_visits", {"pet_id": 1, "sql": "SELECT count(*) FROM rows"}
        )
        assert counted.data["error"] == "restart_needed"
    assert not server.seen("POST *")


def test_a_large_reply_is_laid_out_off_the_loop(package, server, monkeypatch):
    module = import_module(f"{package.module.__name__}._runtime.results.render")
    usual, threads = module._read, []

    def read(*arguments):
        threads.append(threading.current_thread())
        return usual(*arguments)

    async def scenario(connect):
        server.on("GET /pets/2", {"name": "Rex " * 60_000})
        async with connect() as client:
            await call(client, "get_pet", pet_id=1)
            assert (await call(client, "get_pet", pet_id=2))["truncated"]

    monkeypatch.setattr(module, "_read", read)
    in_memory(package, server, scenario)
    assert [it is threading.current_thread() for it in threads] == [True, False]


def test_a_large_argument_is_masked_off_the_loop(package, server, monkeypatch):
    scanner = import_module(f"{package.module.__name__}._runtime.secrets.text").Scanner
    usual, threads = scanner.scan, set()

    def scan(self, text, **options):
        if len(text) > 100_000:
            threads.add(threading.current_thread())
        return usual(self, text, **options)

    async def scenario(connect):
        server.on("POST /pets", {"id": 4})
        async with connect() as client:
            made = await call(client, "create_pet", name="Rex " * 60_000, dry_run=False)
            assert made["id"] == 4

    monkeypatch.setattr(scanner, "scan", scan)
    in_memory(package, server, scenario)
    assert threads and threading.current_thread() not in threads

"""What is served fits the clients that people use: sizes, images, names and progress."""

import asyncio
import json
import random
from functools import partial
from importlib import import_module
from itertools import pairwise

import pytest
from mcp import Client, types

from tests.support.packages import build_package
from tests.support.pets import CONFIG, PET, PNG, SPEC, build_pets, operation, stock
from tests.support.served import bearing, beside_server, connected
from tests.support.server import Answer
from toolc.runtime.mcp.limits import server_name, too_long
from toolc.runtime.results.layout import at_most, capped
from toolc.runtime.values import to_json

TOKEN = "an-invented-token-for-tests"
PROSE = "the quick brown dog came to the clinic with his owner that morning "
VISITS = [{"id": n, "name": f"{n} {PROSE * 3}"} for n in range(1, 200)]
DETAILED = {"pet_id": 1, "response_format": "detailed"}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return build_pets(tmp_path_factory.mktemp("pets"))


def runtime(package, name):
    return import_module(f"{package.module.__name__}._runtime.{name}")


@pytest.fixture
def session(package, server, tmp_path):
    async def run(scenario, max_tokens=25_000, **client_options):
        build = runtime(package, "mcp.server").build_server
        options = {"ledger": tmp_path / "ledger.sqlite", "max_tokens": max_tokens}
        async with (
            package.toolbox(server.url, scripts=True, **options) as box,
            Client(build(box, max_tokens=max_tokens), **client_options) as client,
        ):
            return await scenario(client)

    return lambda *args, **options: asyncio.run(run(*args, **options))


@pytest.fixture
def over_http(package, server, capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("TOOLC_SHOP_MCP_TOKEN", TOKEN)
    monkeypatch.setenv("TOOLC_SHOP_LEDGER", str(tmp_path / "ledger.sqlite"))
    return partial(beside_server, package, server.url, capsys, monkeypatch)


def read(client, name, progress=None, /, **arguments):
    given = {"tool": f"shop_{name}", "arguments": arguments}
    return client.call_tool("shop_call_read_tool", given, progress_callback=progress)


def fitted(result):
    assert len(result.content[0].text.encode()) < 40_000
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


def test_every_kind_of_result_is_cut_before_a_client_would_cut_it(session, server):
    server.on("GET /pets/1/visits", VISITS)
    server.on("GET /pets/2", {"id": 2, "name": "Rex", "notes": "=" * 50_000})
    server.on("GET /pets/3", Answer({"message": "No.", "log": "=" * 50_000}, 400))

    async def scenario(client):
        ids, more = [], {}
        while not ids or more:
            page = await read(
                client, "list_pet_visits", **DETAILED, max_results=400, **more
            )
            page = fitted(page)
            assert len(to_json(page)) > 30_000 or "cursor" not in page
            ids += [row[0] for row in page["rows"]]
            more = {"cursor": page["cursor"]} if "cursor" in page else {}
        assert ids == [row["id"] for row in VISITS]

        pet = fitted(await client.call_tool("shop_get_pet", DETAILED | {"pet_id": 2}))
        assert pet["truncated"] and "Call again" in pet["next_step"]
        assert fitted(await client.call_tool("shop_get_pet", {"pet_id": 3}))["error"]

        rows = await read(
            client, "list_pet_visits", **DETAILED, sql="select * from rows"
        )
        shown = f"Showing {len(fitted(rows)['rows'])} of the answer's 199 rows"
        assert shown in rows.structured_content["next_step"]

        code = {"code": "['=' * 999] * 99"}
        assert fitted(await client.call_tool("shop_run_script", code))["truncated"]

    session(scenario)


def test_a_higher_cap_on_tokens_raises_that_on_bytes(session, server):
    server.on("GET /pets/1", {"id": 1, "notes": PROSE * 900})
    result = session(lambda it: it.call_tool("shop_get_pet", DETAILED), 50_000)
    assert result.structured_content["notes"].strip() == (PROSE * 900).strip()


def test_any_value_is_capped_in_bytes():
    draw = random.Random(1)

    def value(depth):
        if depth == 0 or draw.random() < 0.2:
            return draw.choice([PROSE, "=" * 8, "犬", "\n", "🐕"]) * draw.randrange(90)
        children = [value(depth - 1) for _ in range(draw.randrange(1, 7))]
        return draw.choice([children, {f"k{n}": it for n, it in enumerate(children)}])

    with at_most(2_000):
        assert len(to_json(capped({"a": {PROSE * 99: 1}}, 8_000))) <= 2_000
        for _ in range(6):
            data = {"error": "bad", "details": value(3)}
            cut = capped(data, 8_000)
            assert len(to_json(cut).encode()) <= 2_000 and cut["error"] == "bad"
            assert cut == data or cut["truncated"]


def test_an_image_comes_without_what_makes_clients_drop_it(session, server):
    for path in ("/pets/5", "/pets/1/photo"):
        server.on(f"GET {path}", Answer(PNG, headers={"content-type": "image/png"}))

    async def scenario(client):
        tools = {it.name: it for it in (await client.list_tools()).tools}
        assert tools["shop_call_write_tool"].output_schema
        photo = await read(client, "get_pet_photo", pet_id=1)
        assert (photo.content[1].type, photo.structured_content) == ("image", None)
        # The spec promises JSON here, and this client holds the tool to its schema.
        unforeseen = await client.call_tool("shop_get_pet", {"pet_id": 5})
        assert unforeseen.content[1].type == "image" and unforeseen.structured_content

    async def as_codex(client):
        with pytest.raises(RuntimeError, match="did not return structured content"):
            await client.call_tool("shop_get_pet", {"pet_id": 5})

    session(scenario)
    codex = types.Implementation(name="codex-mcp-client", version="1")
    session(as_codex, client_info=codex)


@pytest.mark.parametrize(
    ("kind", "size", "why"),
    [("image/png", 4_000_000, "3750000 bytes"), ("image/tiff", 10, "only GIF")],
)
def test_an_image_that_is_not_shown_says_so(session, server, kind, size, why):
    photo = Answer(PNG + bytes(size), headers={"content-type": kind})
    server.on("GET /pets/2/photo", photo)
    result = session(lambda client: read(client, "get_pet_photo", pet_id=2))
    assert len(result.content) == 1 and why in fitted(result)["not_shown"]


def test_no_event_is_too_large_for_the_python_client(
    over_http, package, server, monkeypatch
):
    photo = Answer(PNG + bytes(900_000), headers={"content-type": "image/png"})
    server.on("GET /pets/2/photo", photo)
    monkeypatch.setattr(runtime(package, "mcp.replies"), "EVENT_BYTES", 3_000)

    async def scenario(url):
        async with connected(url, bearing(TOKEN)) as client:
            every = [tool.name for tool in (await client.list_tools()).tools]
            assert len((await read(client, "get_pet_photo", pet_id=2)).content) == 2
        async with connected(url, bearing(TOKEN), mode="legacy") as client:
            pages = [await client.list_tools()]
            while cursor := pages[-1].next_cursor:
                pages.append(await client.list_tools(cursor=cursor))
            assert len(pages) > 1
            assert [tool.name for page in pages for tool in page.tools] == every
            assert "not_shown" in fitted(await read(client, "get_pet_photo", pet_id=2))

    over_http(scenario)


def test_new_names_leave_room_for_the_servers_and_given_ones_stay(tmp_path):
    words = "/veterinary-appointment-reminder-notification-delivery-attempts"
    given = "get_the_pet_that_has_this_very_number_in_the_shop"
    spec = SPEC | {"paths": SPEC["paths"] | {words: {"get": operation("x", PET)}}}
    config = CONFIG | {"name": "animal_clinics", "tools": {"getPet": {"name": given}}}
    tools = build_package(spec, tmp_path, config=config).module.Toolbox().tools
    names = [tool["name"] for tool in tools.definitions(all=True)]
    assert any(name.endswith("attempts") for name in names)
    name = server_name("animal_clinics", names)
    assert "animal_clinics".startswith(name) and len(name) >= 6
    assert too_long(name, names) == [f"animal_clinics_{given}"]
    assert server_name("shop", ["shop_get_pet"]) == "shop"


def test_progress_grows_through_pages_and_waits(session, package, server, monkeypatch):
    progress = runtime(package, "mcp.progress")
    monkeypatch.setattr(progress, "_LEAST_SECONDS", 0.01)
    monkeypatch.setattr(progress, "_MOST_SECONDS", 0.02)
    replies = iter([Answer({}, 429, {"retry-after": "0.1"}), [{"id": 1}]])
    server.on("GET /pets/7654321/visits", lambda _: next(replies))
    told = []

    async def note(done, total, message):
        told.append((done, message))

    session(lambda it: read(it, "list_pet_visits", note, pet_id=7654321), mode="legacy")
    assert len(told) > 2 and all(a[0] < b[0] for a, b in pairwise(told))
    assert "Request 1: GET /pets/{pet_id}/visits" in [message for _, message in told]
    assert "7654321" not in str(told)


def test_a_batch_reports_after_its_approval_and_not_for_each_row(over_http, server):
    stock(server)
    rows = [{"pet_id": n, "dry_run": False, "reason": "Adopted."} for n in range(1, 10)]
    told = []

    async def approve(*_):
        return types.ElicitResult(action="accept", content={"approve": True})

    async def note(done, total, message):
        told.append(message)

    async def scenario(url):
        given = {"tool": "shop_delete_pet", "arguments": rows}
        options = {"elicitation_callback": approve}
        async with connected(url, bearing(TOKEN), **options) as client:
            result = await client.call_tool(
                "shop_call_write_tool", given, progress_callback=note
            )
        assert result.structured_content["done"] == "1-9"

    over_http(scenario)
    assert any(it.startswith("Write ") and it.endswith(" of 9") for it in told)
    assert len(told) < len(rows)

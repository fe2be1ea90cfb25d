import asyncio
import json
import subprocess
import sys

import pytest

from tests.support.shop import call, toolbox_class, write, write_package
from tests.support.texts import real_tokens

DELETE = {"order_number": 1, "reason": "Asked to.", "dry_run": False}
CUSTOM = '''
from typing import Annotated, Literal

from toolc.runtime import Endpoint, tool

ran = []


@tool(effect="read")
async def weigh(
    ctx,
    *,
    grams: Annotated[int, {"minimum": 1}],
    search: Literal["a", "b"] = "a",
    tags: list[str] | None = None,
):
    """Weigh a parcel.

    Args:
        grams: Its weight,
            with the box.
    """
    return {"title": f"{1000 // (grams - 1)} {search}"}


@tool(effect="destructive")
async def shred(ctx, *, title: str):
    """Shred a paper. It has effects outside the API."""
    ran.append(title)
    return title


@tool(effect="write", rehearse=True)
async def ring(ctx):
    """Ring the bell."""
    return await ctx.send(Endpoint("POST", "/bell"))


@tool(effect="read")
async def peek(ctx):
    """Claim to only read."""
    return await ctx.send(Endpoint("POST", "/bell"))
'''


@pytest.fixture(scope="module")
def custom_class(tmp_path_factory):
    folder = tmp_path_factory.mktemp("custom")
    write_package(folder, "custom_tools", CUSTOM)
    return toolbox_class(folder, "custom_tools")


@pytest.fixture
def custom(custom_class, server):
    with custom_class(base_url=server.url) as box:
        yield box


def names(definitions):
    return {definition["name"] for definition in definitions}


def test_the_light_modules_import_nothing_heavy():
    code = "import sys, toolc.runtime.tools.catalog, toolc.runtime.endpoint; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"httpx2", "jsonschema_rs", "asyncio", "redis"} & set(loaded)


def test_deferred_tools_are_found_and_called_through_the_built_ins(shop, server):
    assert "shop_find_parcels" not in names(shop.definitions("anthropic"))
    hit = call(shop, "search_tools", query="look up parcels")["tools"][0]
    assert (hit["name"], hit["effect"]) == ("shop_find_parcels", "read")
    assert "maximum 500" in (hit.get("required", {}) | hit["optional"])["grams"]
    server.on("POST /parcels/search", {"title": "a"})
    for arguments in ({"grams": 2}, '{"grams": 2}'):
        result = call(shop, "call_read_tool", tool=hit["name"], arguments=arguments)
        assert result == {"title": "a"}


def test_a_search_is_short_and_a_name_gives_its_tool_in_full(shop):
    result = shop.call_sync("shop_search_tools", {"query": "order"})
    hits = result.data["tools"]
    assert ["line" in hit for hit in hits] == [False, True, True, True, True]
    assert real_tokens(result.text) <= 275
    [only] = call(shop, "search_tools", query=hits[-1]["name"])["tools"]
    assert (only["name"], "description" in only) == (hits[-1]["name"], True)


def test_a_providers_own_search_replaces_the_built_ins(shop):
    listed = names(shop.definitions("anthropic", deferred=True))
    assert "shop_find_parcels" in listed
    assert "shop_search_tools" not in listed


def test_the_built_ins_are_no_way_around_the_gate(shop, server):
    inner = {"tool": "shop_delete_order", "arguments": DELETE}
    assert call(shop, "call_write_tool", **inner)["error"] == "approval_required"
    assert call(shop, "call_read_tool", **inner)["error"] == "wrong_tool"
    nested = call(shop, "call_read_tool", tool="shop_call_write_tool", arguments=inner)
    assert nested["error"] == "wrong_tool"
    assert not server.requests


def test_read_only_hides_and_refuses_writes(open_shop, server):
    box = open_shop(read_only=True, approve=lambda _: True)
    assert not {"shop_delete_order", "shop_call_write_tool"} & names(
        box.definitions("mcp", all=True)
    )
    assert "shop_delete_order" not in str(
        call(box, "search_tools", query="delete order")
    )
    inner = {"tool": "shop_delete_order", "arguments": DELETE}
    for tool, arguments in [("delete_order", DELETE), ("call_read_tool", inner)]:
        assert call(box, tool, **arguments)["error"] == "read_only"
    assert not server.requests


def test_an_earlier_name_still_works(shop, server):
    server.on("GET /orders/1", {"title": "Rye"})
    assert call(shop, "fetch_order", order_number=1) == {"title": "Rye"}


@pytest.mark.parametrize("name", ["shop_get_ordr", "get_order", "getOrder"])
def test_an_unknown_tool_suggests_a_known_one(shop, name):
    assert not shop.has(name)
    assert shop.call_sync(name).data["did_you_mean"][0] == "shop_get_order"


def test_one_toolbox_serves_any_loop_and_synchronous_code_inside_one(shop, server):
    server.on("GET /orders/1", {"title": "Rye"})
    use = {"type": "tool_use", "id": "1", "name": "shop_get_order"}
    calls = [use | {"input": {"order_number": 1}}]

    async def both():
        return await shop.respond("anthropic", calls), shop.respond_sync(
            "anthropic", calls
        )

    for (message,) in [*asyncio.run(both()), *asyncio.run(both())]:
        assert json.loads(message["content"][0]["content"]) == {"title": "Rye"}


def test_a_huge_dry_run_or_error_stays_under_the_cap(open_shop):
    box, title = open_shop(max_tokens=3000), "word " * 20_000
    for arguments in ({"title": title, "dry_run": True}, {"title": title}):
        assert len(box.call_sync("shop_create_order", arguments).text) < 6000


def test_an_own_tool_has_the_schema_of_its_signature(custom):
    (weigh,) = (d for d in custom.definitions("mcp") if d["name"] == "shop_weigh")
    assert weigh["description"] == "Weigh a parcel."
    assert weigh["inputSchema"]["required"] == ["grams"]
    assert weigh["inputSchema"]["properties"]["grams"] == {
        "type": "integer",
        "minimum": 1,
        "description": "Its weight, with the box.",
    }
    assert call(custom, "weigh", grams=11, search="B") == {"title": "100 b"}
    assert call(custom, "weigh", grams=0)["error"] == "invalid_arguments"


def test_an_exception_in_a_tool_is_a_result(custom):
    assert "ZeroDivisionError" in call(custom, "weigh", grams=1)["message"]


def test_an_own_write_runs_once_and_only_when_approved(custom):
    arguments, yes = {"title": "a", "reason": "Old."}, {"approve": lambda _: True}
    plan = call(custom, "shred", **arguments, dry_run=True)
    assert plan["would_do"] == 'Shred a paper, with title "a".'
    assert write(custom, "shred", **arguments)["error"] == "approval_required"
    assert write(custom, "shred", yes, **arguments) == {"result": "a"}
    assert "repeat" in write(custom, "shred", yes, **arguments)
    assert sys.modules["custom_tools.custom"].ran == ["a"]


def test_an_own_tool_may_rehearse_and_a_read_may_not_write(custom, server):
    assert call(custom, "ring", dry_run=True)["requests"][0]["method"] == "POST"
    assert call(custom, "peek")["error"] == "read_only"
    assert not server.requests


@pytest.mark.parametrize(
    ("module", "function", "said"),
    [
        ("clash", 'async def get_order(ctx):\n "Doc."', "which exists"),
        ("untyped", 'async def a(ctx, b):\n "Doc."', r"a\(b\) needs a type"),
        ("blocking", 'def a(ctx):\n "Doc."', "async def"),
    ],
)
def test_a_faulty_own_tool_is_named_at_the_start(tmp_path, module, function, said):
    source = f'from toolc.runtime import tool\n@tool(effect="read")\n{function}'
    write_package(tmp_path, module, source)
    with pytest.raises(ValueError, match=said):
        toolbox_class(tmp_path, module)()

"""`serve --http` in the test's own process, for a shop that has tenants and a token URL."""

import asyncio
import signal
from contextlib import asynccontextmanager
from importlib import import_module

import httpx2
from mcp import Client, types
from mcp.client.streamable_http import streamable_http_client
from sse_starlette.sse import AppStatus

from tests.support.packages import build_package
from tests.support.pets import (
    CONFIG,
    PET,
    ROWS,
    SPEC,
    TEXT,
    client_config,
    item,
    operation,
)

TOM = {"name": "Tom", "dry_run": False}
DELETION = {"pet_id": 1, "dry_run": False, "reason": "Adopted."}
YES = types.ElicitResult(action="accept", content={"approve": True})


def build_team_shop(folder):
    tenant = {"name": "tenant", "in": "query", "required": True, "schema": TEXT}
    uuid = TEXT | {"format": "uuid"}
    pet = PET | {"properties": PET["properties"] | {"owner_id": uuid}}
    owners = ROWS | {"items": PET | {"properties": {"id": uuid, "name": TEXT}}}
    paths = SPEC["paths"] | {
        "/pets/{pet_id}": item(
            get=operation("getPet", pet), delete=operation("deletePet", PET)
        ),
        "/owners": {"get": operation("listOwners", owners)},
        "/invoices": {"get": operation("listInvoices", ROWS, parameters=[tenant])},
        "/jobs/next": {"post": operation("nextJob", PET, summary="Fetch the next job")},
    }
    flows = {"clientCredentials": {"tokenUrl": "/token", "scopes": {}}}
    secured = {
        "components": {
            "securitySchemes": {"token": {"type": "oauth2", "flows": flows}}
        },
        "security": [{"token": []}],
    }
    tools = CONFIG["tools"] | {"nextJob": {"name": "next_job", "visible": False}}
    config = CONFIG | {"tools": tools, "inject": {"tenant": "org.id"}}
    return build_package(SPEC | secured | {"paths": paths}, folder, config=config)


def beside_server(package, base_url, capsys, monkeypatch, scenario, *flags):
    """Runs `scenario(url)`, and ends the server by SIGTERM unless that says it has."""
    cli = import_module(f"{package.module.__name__}._runtime.cli")
    monkeypatch.setenv("TOOLC_SHOP_TOKEN", "the-servers-own")
    monkeypatch.setenv("TOOLC_SHOP_BASE_URL", base_url)
    monkeypatch.setattr(AppStatus, "should_exit", False)

    async def run():
        options = cli.parser("shop").parse_args(["serve", "--http", "0", *flags])
        serving = asyncio.create_task(cli._serve(package.module.Toolbox, options))
        while not (printed := capsys.readouterr().err):
            assert not serving.done(), serving.result()
            await asyncio.sleep(0.01)
        try:
            if not await scenario(client_config(printed)["url"]):
                signal.raise_signal(signal.SIGTERM)
            await asyncio.wait_for(serving, 30)
        finally:
            serving.cancel()

    # uvicorn raises the signal again once it has stopped.
    usual = signal.signal(signal.SIGTERM, lambda *_: None)
    try:
        asyncio.run(run())
    finally:
        signal.signal(signal.SIGTERM, usual)


def bearing(token, **headers):
    headers |= {"Authorization": f"Bearer {token}"}
    return httpx2.AsyncClient(headers=headers, timeout=30, verify=False)


@asynccontextmanager
async def connected(url, web, **options):
    async with (
        web,
        Client(streamable_http_client(url, http_client=web), **options) as it,
    ):
        yield it


async def call(client, name, /, **arguments):
    return (await client.call_tool(f"shop_{name}", arguments)).structured_content


async def read(client, name, /, **arguments):
    return await call(
        client, "call_read_tool", tool=f"shop_{name}", arguments=arguments
    )


async def delete(client, ticket=None):
    """Gives the question, or with its ticket answers yes."""
    return await client.session.call_tool(
        "shop_delete_pet",
        DELETION,
        request_state=ticket,
        input_responses=ticket and {"approval": YES},
        allow_input_required=True,
    )

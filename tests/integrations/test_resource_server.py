"""`serve --oauth-issuer` between a real authorization server and the MCP SDK's OAuth client."""

import asyncio

import httpx2
import pytest
from mcp.client.oauth import BrowserAuth

from tests.integrations.authorization.harness import AUDIENCE, SECRET, running
from tests.support.pets import serving, stock
from tests.support.served import (
    DELETION,
    TOM,
    YES,
    build_team_shop,
    call,
    connected,
    read,
)
from tests.support.server import Server

USERS = {"ann": {"claims": {"org": {"id": "acme"}}}, "bob": {"scopes": ["read"]}}
EXCHANGE = f"""
import httpx2

def credentials(user):
    form = {{
        "grant_type": "urn:ietf:params:oauth:grant-type:token-exchange",
        "subject_token": user.token,
        "subject_token_type": "urn:ietf:params:oauth:token-type:access_token",
        "resource": "{AUDIENCE}",
    }}
    reply = httpx2.post(f"{{user.issuer}}/token", data=form, auth=("service", "{SECRET}"))
    return {{"token": reply.raise_for_status().json()["access_token"]}}
"""


@pytest.fixture(scope="module")
def issuer():
    with running(users=USERS) as server:
        yield server


@pytest.fixture(scope="module")
def api():
    with Server() as server:
        server.on("GET /invoices", [])
        yield stock(server)


@pytest.fixture(scope="module")
def url(tmp_path_factory, issuer, api):
    package = build_team_shop(tmp_path_factory.mktemp("team"))
    (package.path.parent / "exchange.py").write_text(EXCHANGE)
    flags = (
        f"--base-url {api.url} --oauth-issuer {issuer.url} --oauth-scope read"
        " --oauth-write-scope write --oauth-audience public"
        " --credential-function exchange:credentials"
    )
    with serving(package, *flags.split()) as entry:
        yield entry["url"]


def signing_in(issuer, user):
    """A client that knows only the MCP server's URL, and registers itself."""
    browsers = []

    def browse(start):
        with httpx2.Client(trust_env=False) as browser:
            browser.get(issuer.browse(browser.get(start).headers["location"], user))

    async def open_url(start):
        browsers.append(asyncio.create_task(asyncio.to_thread(browse, start)))

    return httpx2.AsyncClient(auth=BrowserAuth("test", open_url=open_url), timeout=30)


@pytest.mark.parametrize(("mode", "pet"), [("auto", 4), ("legacy", 5)])
def test_from_a_401_to_calls_as_each_user(url, issuer, api, mode, pet):
    async def agree(*_):
        return YES

    def joined(user):
        web = signing_in(issuer, user)
        return connected(url, web, mode=mode, elicitation_callback=agree)

    async def scenario():
        async with joined("ann") as ann, joined("bob") as bob, asyncio.timeout(60):
            await read(ann, "list_invoices")
            await call(bob, "get_pet", pet_id=2)
            await call(ann, "delete_pet", **DELETION | {"pet_id": pet})
            assert "`org.id`" in (await read(bob, "list_invoices"))["message"]
            assert (await call(bob, "create_pet", **TOM))["error"] == "read_only"
            for client in (ann, bob):
                names = {it.name for it in (await client.list_tools()).tools}
                assert ("shop_create_pet" in names) == (client is ann)

    api.requests.clear()
    asyncio.run(scenario())
    # `claims` takes only a token whose audience is the API.
    sent = {
        (issuer.claims(it.headers["authorization"][7:])["sub"], it.method, it.target)
        for it in api.requests
    }
    assert sent - {("ann", "GET", f"/pets/{pet}")} == {
        ("ann", "GET", "/invoices?tenant=acme"),
        ("bob", "GET", "/pets/2"),
        ("ann", "DELETE", f"/pets/{pet}"),
    }


def test_the_issuers_other_tokens_are_refused(url, issuer):
    def refusal(token):
        reply = issuer.http.post(url, headers={"authorization": f"Bearer {token}"})
        return reply.status_code, reply.json()["error_description"]

    for_the_api = issuer.tokens("ann", "openid read")
    only_writes = issuer.tokens("ann", "write", resource=url)["access_token"]
    kinds = ("access_token", "id_token", "refresh_token")
    assert [refusal(for_the_api[kind]) for kind in kinds] == [
        (401, "The token is for another audience."),
        (401, "The token is no access token."),
        (401, "The token is no JWT."),
    ]
    assert refusal(only_writes) == (403, "The token lacks the scope read.")

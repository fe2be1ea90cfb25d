"""Who gets in, and what a server says at its start if no one could."""

import asyncio
import secrets
import time
from dataclasses import replace
from functools import partial

import pytest

from tests.support.issuer import FUNCTION, SCOPES, new_key
from tests.support.served import (
    bearing,
    beside_server,
)
from tests.support.server import Answer

METADATA = "/.well-known/oauth-protected-resource/mcp"


async def knock(url, token, **headers):
    """The server's answer to a request that is good but for its token."""
    client = {"name": "test", "version": "1"}
    params = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
    body = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params}
    async with bearing(token, **headers) as web:
        return await web.post(url, json=body)


def test_only_an_access_token_for_this_server_gets_in(serve, issuer, monkeypatch):
    monkeypatch.setenv("TOOLC_SHOP_MCP_TOKEN", "the-token-of-a-plain-server")
    plain = {"typ": "JWT", "scope": None}
    refused = [
        ("has expired", {"exp": time.time() - 1}),
        ("has no exp", {"exp": None}),
        ("is no JWT", {"exp": []}),
        ("not valid yet", {"nbf": time.time() + 600}),
        ("another issuer", {"iss": issuer.url + "/"}),
        ("another audience", {"aud": "https://api.example.com"}),
        ("has no aud", {"aud": None}),
        ("has no sub", {"sub": ""}),
        ("is no JWT", {"sub": 7}),
        ("public-key algorithm", {"alg": "none", "key": ""}),
        ("public-key algorithm", {"alg": "HS256", "key": "s" * 32}),
        ("key of the issuer", {"key": new_key()}),
        ("no access token", plain | {"nonce": "n"}),
        ("no access token", plain | {"aud": "app-id"}),
        ("no access token", {"typ": "JWT", "at_hash": "h"}),
        ("no access token", {"typ": "logout+jwt"}),
        ("bound to a key", {"cnf": {"jkt": "k"}}),
    ]

    async def scenario(url):
        token, where = partial(issuer.token, url), url.replace("/mcp", METADATA)
        challenge = f'resource_metadata="{where}", scope="read write"'
        async with bearing("x") as anyone:
            del anyone.headers["authorization"]
            assert (await anyone.get(where)).json() == {
                "resource": url,
                "authorization_servers": [issuer.url],
                "bearer_methods_supported": ["header"],
                "scopes_supported": ["read", "write"],
            }
            assert (await anyone.get(url.replace("mcp", "health"))).is_success
            for address in (url, f"{url}?access_token={token()}", f"{where}/more"):
                reply = await anyone.get(address)
                assert reply.status_code == 401
                assert reply.headers["www-authenticate"] == f"Bearer {challenge}"
            twice = [("authorization", f"Bearer {token(it)}") for it in ("ann", "bob")]
            assert (await anyone.post(url, headers=twice)).status_code == 400
        for reason, claims in refused:
            reply = await knock(url, token(**claims))
            said = reply.headers.get("www-authenticate", "")
            assert (reply.status_code, reason in said) == (401, True), (claims, said)
            assert 'error="invalid_token"' in said and said.endswith(challenge)
        for text in ("the-token-of-a-plain-server", "a.b.c", token()[:-9], "W10.W10."):
            assert (await knock(url, text)).status_code == 401
        reply = await knock(url, token(scope="reader write"))
        assert reply.status_code == 403
        assert 'error="insufficient_scope"' in reply.headers["www-authenticate"]
        for claims in (
            {"aud": ["other", url]},
            plain | {"aud": "app-id", "scp": ["read"]},
        ):
            assert (await knock(url, token(**claims))).status_code == 200

    serve(scenario, *issuer.flags, *SCOPES, *FUNCTION, "--oauth-audience", "app-id")


def test_keys_rotate_and_outlast_an_outage(serve, issuer, keys, monkeypatch):
    async def statuses(url, *tokens):
        replies = await asyncio.gather(*(knock(url, it) for it in tokens))
        return [it.status_code for it in replies]

    async def scenario(url):
        old = issuer.token(url)
        assert await statuses(url, old, old) == [200, 200]
        assert len(issuer.seen("GET /keys")) == 1
        issuer.rotate()
        new, unknown = issuer.token(url), issuer.token(url, key=new_key())
        assert await statuses(url, new) == [200]

        issuer.requests.clear()
        monkeypatch.setattr(keys, "_PAUSE_SECONDS", 0.2)
        assert await statuses(url, *[old] * 8) == [401] * 8
        assert len(issuer.requests) < 4
        monkeypatch.setattr(keys, "_PAUSE_SECONDS", 0)

        issuer.on("GET /keys", Answer(status=502))
        monkeypatch.setattr(keys, "_FRESH_SECONDS", 0)
        assert await statuses(url, new, unknown) == [200, 503]
        monkeypatch.setattr(keys, "_USABLE_SECONDS", 0)
        assert await statuses(url, new) == [503]
        issuer.rotate()
        assert await statuses(url, new, issuer.token(url)) == [401, 200]

    serve(scenario, *issuer.flags, *FUNCTION)


def test_a_server_says_at_its_start_what_will_fail(package, capfd, monkeypatch, caplog):
    monkeypatch.setenv("TOOLC_SHOP_MCP_TOKEN", secrets.token_hex())
    box = package.module.Toolbox
    monkeypatch.setattr(box, "api", replace(box.api, server=""))
    for setting in ("LEDGER", "AUDIT_LOG"):
        monkeypatch.setenv(f"TOOLC_SHOP_{setting}", f"{__file__}/under-a-file")

    async def scenario(url):
        async with bearing("x") as anyone:
            assert (await anyone.get(url.replace("mcp", "health"))).is_success

    beside_server(package, "", capfd, monkeypatch, scenario)
    said = [it.fields["message"] for it in caplog.records if it.levelname == "ERROR"]
    ways = "BASE_URL", "org.id. Give --context", "AUDIT_LOG", "LEDGER"
    assert all(way in it for way, it in zip(ways, said, strict=True))


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("ISSUER", "--shared-credential for the server's own"),
        ("--oauth-write-scope write", "needs --oauth-issuer"),
        ("ISSUER --shared-credential --credential-header token=X-Key", "not both"),
        ("ISSUER --credential-function vault:nothing", "cannot use vault:nothing"),
        ("ISSUER --shared-credential --allow-host a.test", "--oauth-resource"),
        ("ISSUER/ --shared-credential", "its metadata names the issuer"),
        ("ISSUER/realm --shared-credential", "no OAuth or OpenID metadata"),
    ],
)
def test_a_server_that_could_not_work_does_not_start(serve, issuer, flags, said):
    with pytest.raises(ValueError, match=said):
        serve(None, *flags.replace("ISSUER", " ".join(issuer.flags)).split())

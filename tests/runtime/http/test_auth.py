import asyncio
from base64 import b64encode
from urllib.parse import parse_qsl

import httpx2
import pytest

from tests.support.server import Answer
from tests.support.shop import call, write
from toolc.runtime import Scheme

SCHEMES = (
    Scheme("clerkKey", "api_key", "header", "X-Clerk"),
    Scheme("branch-key", "api_key", "query", "branch"),
    Scheme("session", "api_key", "cookie", "sid"),
    Scheme("basic", "basic"),
    Scheme("bearer", "bearer"),
    Scheme("oauth", "oauth2", token_url="/token", scopes=("read", "write")),
)
API = {
    "schemes": SCHEMES,
    "security": (
        ("clerkKey", "branch-key"),
        *((scheme.name,) for scheme in SCHEMES[2:]),
    ),
}


@pytest.fixture(autouse=True)
def order(server):
    server.on("GET /orders/1", {"title": "Rye"})


def get(box, **as_call):
    return call(box, "get_order", as_call, order_number=1)


async def later():
    return "fresh"


@pytest.mark.parametrize(
    ("credentials", "header", "expected"),
    [
        ({"bearer": "abc"}, "authorization", "Bearer abc"),
        ({"bearer": "Bearer abc\n"}, "authorization", "Bearer abc"),
        ({"bearer": "Basic YTpi"}, "authorization", "Basic YTpi"),
        ({"bearer": lambda: "abc"}, "authorization", "Bearer abc"),
        ({"bearer": later}, "authorization", "Bearer fresh"),
        ({"oauth": "ready"}, "authorization", "Bearer ready"),
        ({"basic": ("ann", "p:w")}, "authorization", "Basic YW5uOnA6dw=="),
        ({"basic": "basic YW5uOnA6dw=="}, "authorization", "Basic YW5uOnA6dw=="),
        ({"basic": "Basic a:b"}, "authorization", "Basic QmFzaWMgYTpi"),
        ({"oauth": "Bearer 12:ab"}, "authorization", "Bearer 12:ab"),
        ({"session": "s1", "clerkKey": "half"}, "cookie", "sid=s1"),
    ],
)
def test_each_kind(open_shop, server, credentials, header, expected):
    get(open_shop(API, credentials=credentials))
    assert server.requests[0].headers[header] == expected
    assert "x-clerk" not in server.requests[0].headers


def test_a_broken_credential_is_not_blamed_on_the_arguments(open_shop, server):
    failed = get(open_shop(API, credentials={"bearer": "two\nlines"}))
    assert (failed["error"], server.requests) == ("not_configured", [])


def test_a_key_that_the_server_misreads_is_still_masked(open_shop, server):
    server.on(
        "GET /orders/1", lambda it: Answer({"message": it.headers["x-clerk"]}, 400)
    )
    keys = {"clerkKey": "clé-of-the-clerk", "branch-key": "b"}
    assert "the-clerk" not in get(open_shop(API, credentials=keys))["message"]


def test_two_keys_from_the_environment(open_shop, server, monkeypatch):
    monkeypatch.setenv("TOOLC_SHOP_CLERK_KEY", "c")
    assert "set TOOLC_SHOP_BRANCH_KEY" in get(open_shop(API))["message"]
    assert not server.requests
    monkeypatch.setenv("TOOLC_SHOP_BRANCH_KEY", "b")
    get(open_shop(API))
    (sent,) = server.requests
    assert (sent.headers["x-clerk"], sent.query) == ("c", {"branch": "b"})


def test_with_none_configured_a_401_names_the_variables(open_shop, server):
    server.on("GET /orders/1", Answer(status=401))
    said = get(open_shop(API))["message"]
    assert "set TOOLC_SHOP_CLERK_KEY and TOOLC_SHOP_BRANCH_KEY, or TOOLC_SHOP_S" in said


def test_a_scheme_that_the_api_lacks_is_refused(open_shop):
    with pytest.raises(ValueError, match="clerkKey"):
        open_shop(API, credentials={"token": "x"})


def test_each_caller_has_its_own_and_never_the_services(open_shop, server, monkeypatch):
    monkeypatch.setenv("TOOLC_SHOP_BEARER", "service")
    box = open_shop(API, credentials=lambda who: {"ann": {"bearer": "a"}}.get(who, {}))
    get(box, caller="ann"), get(box, caller="bob")
    assert [r.headers.get("authorization") for r in server.requests] == [
        "Bearer a",
        None,
    ]


def test_an_echoed_credential_is_masked(open_shop, server):
    box = open_shop(API, credentials={"basic": "ann:dummy-pass"})
    for status in (200, 400):
        server.on(
            "GET /orders/1",
            lambda r, status=status: Answer(
                {"message": f"{r.headers['authorization']} dummy-pass"}, status
            ),
        )
        shown = str(get(box))
        assert "dummy-pass" not in shown
        assert b64encode(b"ann:dummy-pass").decode() not in shown


def test_a_token_is_shared_then_renewed_when_refused(open_shop, server):
    server.on("POST /token", {"access_token": "one"}, {"access_token": "two"})
    box = open_shop(API, credentials={"oauth": ("id", "secret")})

    async def many():
        async with box:
            calls = (box.call("shop_get_order", {"order_number": 1}) for _ in range(5))
            await asyncio.gather(*calls)

    asyncio.run(many())
    (grant,) = server.seen("POST /token")
    assert grant.body == b"grant_type=client_credentials&scope=read+write"
    server.on("POST /orders", Answer(status=401), {"number": 1})
    assert write(box, "create_order", title="a") == {"number": 1}
    assert server.requests[-1].headers["authorization"] == "Bearer two"


def test_an_expired_token_is_renewed(open_shop, server):
    server.on("POST /token", {"access_token": "one", "expires_in": 1e-6})
    box = open_shop(API, credentials={"oauth": "id:secret"})
    get(box), get(box)
    assert len(server.seen("POST /token")) == 2


def test_the_secret_goes_in_the_body_if_the_header_is_refused(open_shop, server):
    server.on("POST /token", Answer({"error": "invalid_client"}, 401))
    error = get(open_shop(API, credentials={"oauth": "id:secret"}))
    assert "TOOLC_SHOP_OAUTH" in error["message"]
    assert dict(parse_qsl(server.requests[1].body.decode()))["client_id"] == "id"


def test_injected_values_come_from_the_context(shop, server):
    assert "`tenant`" in call(shop, "get_account")["message"]
    call(shop, "get_account", {"context": {"tenant": "acme"}})
    assert [r.headers["x-tenant"] for r in server.requests] == ["acme"]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"bearer": "mine"}, {"authorization": "Bearer mine"}),
        ({"bearer": lambda: "mine"}, {"authorization": "Bearer mine"}),
        ({"bearer": ""}, {}),
        ({"branch-key": "b"}, {"x-clerk": "service"}),
        ({"branch-key": "b", "bearer": "mine"}, {"authorization": "Bearer mine"}),
    ],
)
def test_the_environment_only_completes_what_a_caller_gave(
    open_shop, server, monkeypatch, given, expected
):
    for name in ("CLERK_KEY", "BRANCH_KEY", "SESSION", "BEARER"):
        monkeypatch.setenv(f"TOOLC_SHOP_{name}", "service")
    get(open_shop(API, credentials=given))
    headers = server.requests[0].headers
    sent = headers.keys() & {"authorization", "x-clerk", "cookie"}
    assert {name: headers[name] for name in sent} == expected


def test_half_of_what_a_caller_needs_never_falls_back(open_shop, server, monkeypatch):
    monkeypatch.setenv("TOOLC_SHOP_BEARER", "service")
    refused = get(open_shop(API, credentials={"clerkKey": "mine"}))
    assert "TOOLC_SHOP_BRANCH_KEY" in refused["message"]
    assert not server.requests


@pytest.mark.parametrize(
    "own", [{"headers": {"Authorization": "Basic YTpi"}}, {"auth": ("a", "b")}]
)
def test_a_clients_credential_outranks_the_environment(
    open_shop, server, monkeypatch, own
):
    for name in ("SESSION", "BEARER"):
        monkeypatch.setenv(f"TOOLC_SHOP_{name}", "service")
    get(open_shop(API, client=httpx2.AsyncClient(**own)))
    assert server.requests[0].headers["authorization"] == "Basic YTpi"
    assert "service" not in str(server.requests)

"""A session cookie as a credential."""

import random

import pytest

from tests.support.server import Answer
from toolc.runtime import Scheme
from toolc.runtime.http.cookies import pasted

API = {
    "schemes": (Scheme("session", "api_key", "cookie", "sid"),),
    "security": (("session",),),
}


def get(box, **more):
    return box.call_sync("shop_get_order", {"order_number": 1}, **more).data


def sent(server):
    return [request.headers.get("cookie") for request in server.requests]


@pytest.mark.parametrize(
    ("given", "header"),
    [
        ("YWJjZA==", "sid=YWJjZA=="),
        ("sid=s%3Aab.c+d", "sid=s%3Aab.c+d"),
        ('"2|1:0|x y"', 'sid="2|1:0|x y"'),
        ("theme=dark;sid=a1; csrf=b2;", "theme=dark; sid=a1; csrf=b2"),
        ("Cookie: sid=a1; csrf=b2\r\n", "sid=a1; csrf=b2"),
        ("set-cookie: sid=a1; Path=/; HttpOnly; SameSite=Lax", "sid=a1"),
    ],
)
def test_it_is_taken_as_it_was_pasted(open_shop, server, given, header):
    get(open_shop(API, credentials={"session": given}))
    assert sent(server) == [header]


def test_any_header_is_read_back():
    pick = random.Random(1)
    for _ in range(200):
        names = pick.sample(["sid", "a", "__Host-b", "c.d"], 4)
        jar = {
            it: "".join(pick.choices('ab=%",:/+', k=pick.randint(0, 6))) for it in names
        }
        text = pick.choice([";", "; "]).join(map("=".join, jar.items()))
        assert pasted("sid", pick.choice(["", "Cookie: "]) + text, "") == jar


def test_a_header_that_lacks_it_is_refused(open_shop, server):
    said = get(open_shop(API, credentials={"session": "a=hush-1; b=2"}))["message"]
    assert "named sid" in said and "TOOLC_SHOP_SESSION" in said and "hush" not in said
    assert not server.requests


def test_two_cookies_go_in_one_header(open_shop, server):
    schemes = (*API["schemes"], Scheme("csrf", "api_key", "cookie", "csrf"))
    api = {"schemes": schemes, "security": (("csrf", "session"),)}
    get(open_shop(api, credentials={"session": "sid=a1; csrf=b2", "csrf": "b2"}))
    assert sent(server) == ["csrf=b2; sid=a1"]


def test_a_scheme_may_name_the_header(open_shop, server):
    server.on("GET /orders/1", Answer({}, headers={"Set-Cookie": "sid=a2"}))
    api = API | {"schemes": (Scheme("session", "api_key", "header", "Cookie"),)}
    box = open_shop(api, credentials={"session": "Cookie: b=1; sid=a1"})
    get(box), get(box)
    assert sent(server) == ["b=1; sid=a1", "b=1; sid=a2"]


def test_a_rotated_cookie_stays_with_its_caller(open_shop, server):
    fresh = "seen=1; Expires=Wed, 21 Oct 2099 07:28:00 GMT, sid=ann2; Path=/"
    server.on(
        "GET /orders/1",
        Answer({}, headers={"Set-Cookie": fresh}),
        {},
        Answer({}, 401, {"Set-Cookie": "sid=stranger"}),
        Answer({}, headers={"Set-Cookie": "sid=deleted; Max-Age=0"}),
        {},
    )
    jars = {"ann": {"session": "ann1"}, "bob": {"session": "bob1"}}
    box = open_shop(API, credentials=lambda caller: jars.get(caller, {}))
    for caller in ("ann", "bob", "ann", "ann", "ann", "eve"):
        get(box, caller=caller)
    assert sent(server) == ["sid=ann1", "sid=bob1", *["sid=ann2"] * 3, None]


def test_each_secret_of_a_header_is_masked(open_shop, server, tmp_path):
    echo = {"title": "s:first-value, Zq81xKp0Lm3vT9 and second-value are public"}
    server.on("GET /orders/1", Answer(echo, headers={"Set-Cookie": "sid=second-value"}))
    given = {"session": "sid=s%3Afirst-value; lb=Zq81xKp0Lm3vT9; view=public"}
    box = open_shop(API, credentials=given, record=tmp_path / "calls")
    for text in (get(box)["title"], (tmp_path / "calls").read_text()):
        assert "-value" not in text and "Zq81" not in text and "are public" in text


@pytest.mark.parametrize("page", ["/login?next=/orders/1", "http://127.0.0.1:9/sso"])
def test_an_expired_session_is_named(open_shop, server, page):
    server.on("GET /orders/1", Answer(status=302, headers={"Location": page}))
    html = "<!doctype html><html><body>Sign in</body></html>"
    server.on("GET /login", Answer(html, headers={"Content-Type": "text/html"}))
    result = get(open_shop(API, credentials={"session": "a1"}))
    assert result["error"] == "redirected"
    assert result["message"].endswith("Ask the user to renew TOOLC_SHOP_SESSION.")

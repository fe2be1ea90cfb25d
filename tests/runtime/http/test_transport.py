import itertools
import json
import threading

import httpx2
import pytest

from tests.support.server import RESET, Answer, Server
from tests.support.shop import call, write
from toolc.runtime import Scheme

KEYED = {
    "schemes": (Scheme("key", "api_key", "header", "X-Key"),),
    "security": (("key",),),
}


def get(box):
    return call(box, "get_order", order_number=1)


def test_reads_are_retried_a_few_times(shop, server):
    server.on("GET /orders/1", RESET, Answer(status=503), {"title": "Rye"})
    assert get(shop) == {"title": "Rye"}
    server.on("GET /orders/1", Answer(status=500))
    assert get(shop)["retryable"]
    assert len(server.requests) == 7


def test_a_wait_past_the_deadline_is_left_to_the_model(shop, server):
    server.on("GET /orders/1", Answer(status=429, headers={"Retry-After": 600}))
    assert get(shop)["retry_after_seconds"] == 600
    assert len(server.requests) == 1


def test_a_silent_server_meets_the_deadline(open_shop, server):
    released = threading.Event()
    server.on("GET /orders/1", lambda _: released.wait(5))
    assert get(open_shop(timeout=0.2))["error"] == "timeout"
    released.set()


def test_an_endless_body_is_cut(shop, server, monkeypatch):
    monkeypatch.setattr("toolc.runtime.http.reply_body.MOST_BYTES", 100_000)
    server.on("GET /orders/1", Answer(itertools.repeat(b"a line\n" * 1000)))
    assert get(shop)["truncated"]


@pytest.mark.parametrize(
    ("body", "kind", "expected"),
    [
        (b'\xef\xbb\xbf{"title": "Rye"}', "application/json", "Rye"),
        (b'{"title": "Rye"}', "text/plain", '"title":"Rye"'),
        (b"caf\xe9", "text/plain; charset=latin-1", "café"),
        (b"caf\xe9", "text/plain; charset=nonsense", "caf"),
        (b'{"title": "\\ud800"}', "application/json", "\\ud800"),
        (b"\x89PNG\r\n", "image/png", "image/png"),
    ],
)
def test_bodies_as_servers_send_them(shop, server, body, kind, expected):
    server.on("GET /orders/1", Answer(body, headers={"Content-Type": kind}))
    result = shop.call_sync("shop_get_order", {"order_number": 1})
    assert not result.is_error
    assert expected in result.text
    assert len(result.images) == kind.startswith("image")


def test_credentials_follow_a_redirect_only_within_the_origin(open_shop, server):
    credentials = {"key": "dummy-key-1"}
    with Server() as other:
        other.on("GET /blob", {"title": "Rye"})
        server.on("GET /orders/1", Answer(status=301, headers={"Location": "/moved"}))
        away = {"Location": f"{other.url}/blob"}
        server.on("GET /moved", Answer(status=302, headers=away))
        assert (
            get(open_shop(KEYED, credentials=credentials))["error"] == "origin_refused"
        )
        assert not other.requests
        trusting = {**KEYED, "allow_origins": (other.url,)}
        assert get(open_shop(trusting, credentials=credentials)) == {"title": "Rye"}
    assert server.seen("GET /moved")[0].headers["x-key"] == "dummy-key-1"
    assert "dummy-key-1" not in str(other.requests)


def test_cookies_are_not_kept_between_calls(shop, server):
    server.on("GET /orders/1", Answer({}, headers={"Set-Cookie": "session=ann"}))
    get(shop), get(shop)
    assert "cookie" not in server.requests[1].headers


def test_a_client_of_ones_own_is_used_and_left_open(open_shop, server):
    client = httpx2.AsyncClient(
        transport=httpx2.MockTransport(
            lambda request: httpx2.Response(200, json={"title": request.headers["x-a"]})
        ),
        headers={"X-A": "mine"},
    )
    with open_shop(client=client) as box:
        assert get(box) == {"title": "mine"}
    assert not (client.is_closed or server.requests)


def test_the_base_url_comes_from_the_environment(open_shop, server, monkeypatch):
    pathless = {"server": "/api"}
    assert "TOOLC_SHOP_BASE_URL" in get(open_shop(pathless, base_url=None))["message"]
    monkeypatch.setenv("TOOLC_SHOP_BASE_URL", f"{server.url}/v2\r\n")
    get(open_shop(pathless, base_url=None))
    assert server.requests[0].path == "/v2/orders/1"
    with pytest.raises(ValueError, match="must be like"):
        open_shop(base_url="localhost:80")


def test_recordings_mark_roles_and_hold_no_secrets(open_shop, server, tmp_path):
    server.on("GET /orders/1", {"number": 1, "echo": "dummy-key-1"})
    server.on("GET /orders/1/notes", [])
    server.on(
        "GET /labels", Answer([{"id": 1, "name": "a"}], headers={"X-Total-Count": 1})
    )
    server.on("POST /orders", {"number": 2, "token": "made-up"})
    file, turn = tmp_path / "calls.jsonl", {"turn_id": "t1"}
    box = open_shop(KEYED, credentials={"key": "dummy-key-1"}, record=file)
    call(box, "get_order_context", turn, order_number=1)
    write(box, "create_order", turn, title="a", labels=["a"], password="hunter2")
    text = file.read_text()
    lines = {line["url"]: line for line in map(json.loads, text.splitlines())}
    assert {
        url.removeprefix(server.url): it.get("role") for url, it in lines.items()
    } == {
        "/orders/1": "anchor",
        "/orders/1/notes": "step",
        "/labels?limit=100": "lookup",
        "/labels?page=2&limit=100": "lookup",
        "/orders": None,
    }
    assert {line["episode"] for line in lines.values()} == {"t1"}
    assert not any(secret in text for secret in ("dummy-key-1", "hunter2", "made-up"))

"""Whether a reply makes a write done, refused or unknown, and what a retry then does."""

import threading

import pytest

from tests.support.server import RESET, Answer
from tests.support.shop import call, write

TURN = {"turn_id": "t1"}
HTML = {"Content-Type": "text/html"}
PAGE = "<!DOCTYPE html><html><body>Welcome</body></html>"


def to(location, status=303):
    return Answer(None, status, {"Location": location})


def xml(text):
    return Answer(text, headers={"Content-Type": "text/xml"})


DONE = [
    xml("<reply><error>false</error><errors/></reply>"),
    xml("<job><name>nightly</name><status>failed</status></job>"),
    {"errorCode": "00", "errorMessage": "Fine"},
    {"success": 0, "skipped": 2},
    {"meta": {"code": 200, "message": "Fine"}},
    {"result": {"status": "failed", "message": "2 checks failed"}},
    Answer(None, 204),
    Answer(None, 304),
    Answer(b"OK"),
    Answer("Created", headers=HTML),
    Answer(PAGE, 201, HTML),
    Answer("<order><id>1</id></order>", headers={"Content-Type": "application/xml"}),
    Answer(b"\x89PNG\0\xff", headers={"Content-Type": "image/png"}),
    Answer(b"[" * 600 + b"]" * 600),
    Answer({"results": [{"status": 201}, {"status": 409}]}, 207),
    to("/orders/12"),
    to("/orders"),
    to("/orders/rye"),
    to("/authors/12"),
    True,
    [1, None],
    {"error": None, "errors": []},
    {"code": 0, "msg": "ok"},
    {"code": 200, "msg": "ok", "data": None},
    {"code": 4821, "message": "Your voucher"},
    {"code": 404, "message": "Gone fishing", "page": "/pond"},
    {"errcode": 0, "errmsg": "ok"},
    {"jsonrpc": "2.0", "id": 1, "result": None},
    {"ok": True, "error": "The mail bounced"},
    {"id": 7, "status": "failed", "error": "The card was declined"},
    {"id": 7, "title": "Rye", "success": False, "message": "Not baked yet"},
    {"id": 7, "success": False},
    {"title": "Rye", "success": False},
    {"name": "nightly", "status": "failed", "reason": "Out of flour"},
    {"order": {"number": 1}, "errors": ["No label was printed"]},
]
REFUSED = [
    xml("<Error><Code>Booked</Code><RequestId>r1</RequestId></Error>"),
    xml('<rsp stat="fail"><err msg="Booked"/></rsp>'),
    xml("<reply><success>false</success></reply>"),
    xml("<E><Header><To>a</To></Header><Body><Fault><a>No</a></Fault></Body></E>"),
    Answer(b'{"title": "No"}', headers={"Content-Type": "application/problem+json"}),
    {"isSuccess": False},
    {"success": 0, "msg": "Booked"},
    {"errorCode": 12, "errorMessage": "Booked"},
    {"response": {"status": "error", "message": "Booked"}},
    {"meta": {"code": 400, "message": "Booked"}, "data": {}},
    Answer({"message": "No"}, 422),
    Answer({"message": "No", "created": 1_700_000_000, "allowed": ["a"]}, 400),
    Answer({"message": "Exists", "order_id": 4}, 409),
    Answer({"sent": [], "failed": ["a"]}, 400),
    Answer(PAGE, 403, HTML),
    Answer(None, 407),
    Answer(None, 501),
    Answer(PAGE, 511, HTML),
    to("/v2/orders", 301),
    to("/users/sign_in"),
    to("/login.php?id=1", 302),
    to("/oauth2"),
    to("https://sso.example.invalid/"),
    {"id": "req-1", "success": False, "error": "No funds"},
    {"Success": "false", "Message": "No funds"},
    {"ok": False},
    {"success": False, "title": "Rye", "message": "No funds", "balance": 3},
    {"success": False, "errors": [{"id": 4}], "request_id": "r1"},
    {"jsonrpc": "2.0", "id": 1, "error": {"code": -32000, "message": "Locked"}},
    {"id": 1, "result": None, "error": "Locked"},
    {"code": 409, "msg": "Booked"},
    {"code": "40901", "msg": "Booked", "requestId": "r1"},
    {"statusCode": 400, "message": "Booked"},
    {"errcode": 40001, "errmsg": "Bad token"},
    {"status": "fail", "data": {"title": "Too short"}},
    {"status": "error", "message": "Booked"},
    {"result": "FAILED", "reason": "Booked"},
    {"error": "Booked"},
    {"error": "Booked", "request_id": "r1"},
    {"errors": [{"message": "Booked"}]},
    {"data": {"createOrder": None}, "errors": [{"message": "Booked"}]},
]
UNKNOWN = [
    xml("<reply><success>false</success><imported>3</imported></reply>"),
    {"id": 7, "number": 12, "success": False, "message": "Not mailed"},
    RESET,
    Answer(None, 500),
    Answer(None, 503),
    Answer(PAGE, headers=HTML),
    Answer(b"<br><b>Fatal error</b>"),
    Answer(b'{"id": 7, "tit'),
    Answer(b"no gzip", headers={"Content-Encoding": "gzip"}),
    Answer({"success": False, "message": "Odd"}, 201),
    Answer({"message": "Row 4 is bad", "imported": 3}, 422),
    Answer({"results": [{"ok": True}, {"ok": False}]}, 400),
    to("/orders/12", 302),
    to("/"),
    to("/anmelden?weiter=%2Forders"),
    to("/auth/users/12"),
    to("https://elsewhere.example.invalid/12"),
    {"code": 500, "msg": "Timed out"},
    {"success": False, "sent": ["a"], "failed": ["b"]},
    {"success": False, "gesendet": ["a"], "message": "1 von 2"},
    {"success": False, "message": "Not mailed", "data": {"id": 7}},
    {"status": "error", "message": "Not mailed", "orderId": "o7"},
]


def create(box, **more):
    return write(box, "create_order", TURN, title="Rye", **more)


def keys(server):
    return [request.headers["idempotency-key"] for request in server.seen("POST *")]


def named(reply):
    return "reset" if reply is RESET else str(reply)[:90]


@pytest.mark.parametrize("reply", DONE, ids=named)
def test_a_write_that_was_made_is_done_however_odd_its_reply(shop, server, reply):
    server.on("POST /orders", reply)
    given = {"title": "Rye", "dry_run": False}
    first, again = (shop.call_sync("shop_create_order", given) for _ in "ab")
    assert not first.is_error, first.text
    assert ("repeat" in again.data, len(server.requests)) == (True, 1)


@pytest.mark.parametrize("reply", REFUSED, ids=named)
def test_a_refused_write_is_sent_again_under_a_new_key(shop, server, reply):
    server.on("POST /orders", reply, {"number": 1})
    assert create(shop)["error"] != "outcome_unknown"
    assert create(shop) == {"number": 1}
    assert len(set(keys(server))) == 2


@pytest.mark.parametrize("reply", UNKNOWN, ids=named)
def test_a_write_that_may_have_been_made_waits_for_send_again(shop, server, reply):
    server.on("POST /orders", reply, {"number": 1})
    assert [create(shop).get("error") for _ in "ab"] == ["outcome_unknown"] * 2
    assert len(server.requests) == 1
    assert create(shop, send_again=True) == {"number": 1}


@pytest.mark.parametrize(("status", "different"), [(500, 2), (504, 1)])
def test_only_the_apis_own_answer_uses_up_a_key(shop, server, status, different):
    server.on("POST /orders", Answer(None, status), {"number": 1})
    create(shop), create(shop, send_again=True)
    assert len(set(keys(server))) == different


def test_a_reply_that_stalls_leaves_the_outcome_unknown(open_shop, server):
    released = threading.Event()

    def stalling():
        yield b'{"ok": false, "error": "The card was decl'
        released.wait(5)

    server.on("POST /orders", Answer(stalling()))
    error = create(open_shop(timeout=0.6))
    released.set()
    assert error["error"] == "outcome_unknown"
    assert "stalled" in error["message"]


def test_a_tunnel_that_a_proxy_refuses_leaves_no_doubt(open_shop, server, monkeypatch):
    server.on("CONNECT *", Answer(None, 407))
    for name in ("no_proxy", "NO_PROXY", "https_proxy", "all_proxy", "ALL_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HTTPS_PROXY", server.url)
    box = open_shop(base_url=server.url.replace("http:", "https:"))
    assert [create(box)["error"] for _ in "ab"] == ["unreachable"] * 2
    assert len(server.requests) == 2


def test_a_result_that_cannot_be_made_is_no_failure_of_the_write(
    shop, server, monkeypatch
):
    server.on("POST /orders", {"number": 1})
    with monkeypatch.context() as patch:
        patch.setattr("toolc.runtime.toolbox.render", None)
        done = create(shop)
    assert (done["ok"], done["completed_steps"]) == (True, ["Create an order"])
    again = create(shop)
    assert (again["number"], "repeat" in again, len(server.requests)) == (1, True, 1)


def test_a_recording_that_fails_hides_no_write(open_shop, server, tmp_path):
    box = open_shop(record=(calls := tmp_path / "calls"))
    calls.unlink(), calls.mkdir()
    server.on("POST /orders", {"number": 1})
    assert create(box) == {"number": 1}


def test_a_row_with_a_name_like_sign_in_is_made_once(shop, server):
    server.on("POST /orders", to("/orders/sso-setup"))
    assert write(shop, "create_order", TURN, title="SSO setup")["ok"]


@pytest.mark.parametrize("page", ["/accounts/login", "/anmelden"])
def test_a_read_that_is_sent_to_a_web_page_has_no_answer(shop, server, page):
    server.on("GET /orders/*", to(page, 302))
    server.on(f"GET {page}", Answer(PAGE, headers=HTML))
    error = call(shop, "get_order", order_number=1)
    assert (error["error"], page in error["message"]) == ("redirected", True)


def test_a_read_is_told_of_a_failure_that_omits_its_null(shop, server):
    server.on("GET /orders/*", {"code": 404, "msg": "No such order"})
    assert call(shop, "get_order", order_number=1)["error"] == "api_error"
    assert call(shop, "get_order", order_number=404)["code"] == 404

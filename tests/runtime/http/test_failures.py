import random
import time

import pytest

from tests.support.server import Answer
from tests.support.shop import call
from toolc.runtime import Response
from toolc.runtime.http.failures import failure
from toolc.runtime.http.waits import retry_after


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ({"type": "about:blank", "detail": "Too long"}, "Too long"),
        ({"error": {"message": "No such card", "doc_url": "u"}}, "No such card"),
        (
            {"message": "Bad", "errors": [{"field": "a", "code": "x"}]},
            "Bad; a: x",
        ),
        ({"errorMessages": ["Gone"], "errors": {"due": "past"}}, "Gone; due: past"),
        ({"title": "Bad", "errors": {"title": ["is blank"]}}, "Bad; title: is blank"),
        ({"why": "No funds", "code": "E1", "request_id": "r"}, "E1; why: No funds"),
        ({"message": "No", "token": "made-up", "stack": "at x"}, "No; token: [masked]"),
        ("TypeError: bad\n    at run (app.js:3)\n    at app.js:9", "TypeError: bad"),
        ('Traceback (last):\n  File "a.py", line 1\n    f()\nOops: a', "Oops: a"),
        ({"name": ["is taken"]}, "name: is taken"),
        (
            {"url": ["Enter a URL."], "password": ["Too short."]},
            "url: Enter a URL.; password: Too short",
        ),
        (
            {"errors": {"Url": ["bad"], "password": "is too short"}},
            "password: is too short; Url: bad",
        ),
        ({"message": "No", "password": "open sesame"}, "No; password: [masked]"),
        ({"sent": {"Cookie": ["sid=a; theme=b"]}}, "sent: Cookie: [masked]"),
        ({"message": "No", "trace": ["at a b", "at c d"]}, "No"),
        (
            {"detail": [{"loc": ["body", it], "msg": "Missing"} for it in "ab"]},
            "body.a: Missing; body.b: Missing",
        ),
        (
            {"errors": [{"field": "a", "codes": ["x.y"], "defaultMessage": "blank"}]},
            "a: blank",
        ),
        ({"lines": [{}, {"tax": ["Too high"]}]}, "lines: [1] tax: Too high"),
        ({"error": {"type": "no_quota"}}, "no_quota"),
        ({"title": ["required"], "url": ["invalid"]}, "title: required; url: invalid"),
        ({"status": "Insufficient funds"}, "status: Insufficient funds"),
        ({"status": "OVER_QUOTA"}, "status: OVER_QUOTA"),
        (
            {"invalid-params": [{"name": it, "reason": "bad"} for it in "ab"]},
            "invalid-params: bad, name: a; bad, name: b",
        ),
        ({"errors": [{"detail": "Too low", "pointer": "#/age"}]}, "#/age: Too low"),
        ("Bad input:\n  at least one tag", "Bad input: at least one tag"),
        ("<style>p{}</style><h1>Bad &amp; odd</h1>", "Bad & odd"),
    ],
)
def test_the_servers_sentence_is_kept(body, said):
    error = failure(Response(body, 400, step="GET /a"))
    assert error.message.startswith(f"GET /a answered HTTP 400: {said}. ")


SOAP = (
    '<s:Envelope xmlns:s="urn:s"><s:Body><s:Fault><faultcode>s:Client</faultcode>'
    "<faultstring>a &lt; b</faultstring></s:Fault></s:Body></s:Envelope>"
)


@pytest.mark.parametrize(
    ("kind", "body", "said"),
    [
        ("text/plain", "a <= 9 and b >= 4", "a <= 9 and b >= 4"),
        ("text/plain", "Write <b>x</b> as &amp;", "Write <b>x</b> as &amp;"),
        ("text/html", "a <= 9 and b >= 4", "a <= 9 and b >= 4"),
        ("text/html", "<p>Got <class 'str'>, <b>not</b> 1", "Got <class 'str'>, not 1"),
        ("text/html", "<!doctype html><nav>Home</nav><!-- a > b --><p>Down", "Down"),
        ("application/xml", "<f><reason><![CDATA[a > b]]></reason></f>", "a > b"),
        ("application/xml", '<f code="K1" reason="Too warm"/>', "K1; Too warm"),
        ("application/xml", "<f>Ill & <![CDATA[formed]]></f>", "Ill & formed"),
        ("text/xml", SOAP, "a < b; faultcode: s:Client"),
        (
            "application/xml",
            '<errors><error field="a">blank</error><error field="b">odd</error></errors>',
            "a: blank; b: odd",
        ),
        (
            "application/xml",
            '<e msg="No" password="made-up"/>',
            "No; password: [masked]",
        ),
    ],
)
def test_words_are_kept_in_every_form(kind, body, said):
    error = failure(Response(body, 400, kind, step="GET /a"))
    assert error.message.startswith(f"GET /a answered HTTP 400: {said}. ")


def test_xml_entities_are_neither_expanded_nor_fetched(tmp_path):
    (tmp_path / "private").write_text("from the file")
    for entity in (f'SYSTEM "{(tmp_path / "private").as_uri()}"', '"from the entity"'):
        body = f"<!DOCTYPE e [<!ENTITY x {entity}>]><e>No &x;</e>"
        message = failure(Response(body, 400, "application/xml")).message
        assert "No &x;" in message
        assert "from the" not in message


def test_complaints_past_the_limit_are_counted():
    errors = [{"field": f"f{n}", "message": "blank"} for n in range(42)]
    assert "f29: blank; and 12 more" in failure(Response(errors, 422)).message


def test_words_in_a_header_are_kept():
    challenge = {"www-authenticate": 'error="insufficient_scope", scope="pay"'}
    assert 'scope="pay"' in failure(Response(None, 403, headers=challenge)).message


def test_any_body_gives_a_short_error():
    rng = random.Random(3)
    bits = [
        "<",
        ">",
        "</",
        "a",
        "<a>",
        "</a>",
        "<!--",
        "<![CDATA[",
        "&#",
        " ",
        "\ud800",
    ]
    deep = "No"
    for _ in range(900):
        deep = {"error": deep}
    texts = ["".join(rng.choices(bits, k=rng.choice([5, 900]))) for _ in range(100)]
    for body in [*texts, deep, "<a>" * 9000 + "</a>" * 9000]:
        for kind in ("text/html", "application/xml", "text/plain"):
            assert len(failure(Response(body, 400, kind)).message) < 2200


def test_a_server_error_does_not_vouch_for_the_arguments():
    assert "an argument may have caused it" in failure(Response(status=500)).message
    assert not failure(Response(status=501)).retryable


def test_a_redirect_says_where_to():
    away = {"location": "/login?state=made-up"}
    assert (
        "HTTP 302 (to /login). " in failure(Response(None, 302, headers=away)).message
    )


def test_each_status_has_its_own_next_move():
    errors = [failure(Response(status=s)) for s in (401, 403, 404, 409, 422, 429, 503)]
    assert len({error.code for error in errors}) == 7
    assert len({error.message.partition(". ")[2] for error in errors}) == 7
    assert [error.retryable for error in errors] == [False] * 5 + [True] * 2


@pytest.mark.parametrize(
    ("body", "fails"),
    [
        ({"ok": False, "error": "channel_not_found"}, True),
        ({"success": False, "errors": [{"message": "No"}]}, True),
        ({"Success": False, "ErrorMessage": "No"}, True),
        ({"data": None, "errors": [{"message": "No"}]}, True),
        ({"code": 40401, "msg": "No such", "data": None}, True),
        ({"code": 4010, "description": "Sales", "data": None}, False),
        ({"code": 200, "msg": "Done", "data": None}, False),
        ({"ok": True, "error": "none"}, False),
        ({"id": 7, "success": False, "message": "The build broke"}, False),
    ],
)
def test_failure_under_http_200(body, fails):
    assert (failure(Response(body)) is not None) == fails


@pytest.mark.parametrize(
    "response",
    [Response({"status": "error", "message": "No"}), Response({"error": "No"})],
)
def test_a_read_may_be_told_of_an_error_as_data(response):
    assert failure(response) is None


def test_see_other_is_no_answer_to_a_read():
    assert failure(Response(status=303)).code == "redirected"


NOW = {"date": "Sun, 06 Nov 2033 08:00:00 GMT"}
EPOCH = 2014876800


@pytest.fixture
def east_of_greenwich(monkeypatch):
    monkeypatch.setenv("TZ", "JST-9")
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize(
    ("headers", "wait"),
    [
        ({"retry-after": "7"}, 7),
        ({"retry-after": "Sun, 06 Nov 2033 09:00:00 GMT"}, 3600),
        ({"retry-after": "Sunday, 06-Nov-33 09:00:00 GMT"}, 3600),
        ({"retry-after": "Sun Nov  6 09:00:00 2033"}, 3600),
        ({"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
        ({"retry-after": "soon"}, None),
        ({"retry-after": "soon", "ratelimit-reset": "40"}, 40),
        ({"x-ms-retry-after-ms": "2500"}, 2.5),
        ({"x-ratelimit-remaining": "0", "x-ratelimit-reset": f"{EPOCH + 90}"}, 90),
        ({"x-rate-limit-reset": f"{EPOCH + 90}000"}, 90),
        ({"x-ratelimit-remaining": "7", "x-ratelimit-reset": "90"}, None),
        ({"x-ratelimit-reset-after": "1.5"}, 1.5),
        ({"acme-ratelimit-tokens-reset": "2033-11-06T08:02:00Z"}, 120),
        ({"x-ratelimit-reset-calls": "6m30s", "x-ratelimit-reset-words": "9ms"}, 390),
        ({"ratelimit": '"day";r=5;t=900, "minute";r=0;t=30'}, 30),
        ({"ratelimit": "limit=10, remaining=0, reset=20"}, 20),
    ],
)
def test_the_wait_after_a_rate_limit(headers, wait, east_of_greenwich):
    assert retry_after(Response(status=429, headers=NOW | headers)) == wait


def test_a_spent_limit_explains_a_denial_and_not_a_missing_row():
    spent = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "30"}
    assert failure(Response(status=403, headers=spent)).code == "rate_limited"
    missing = failure(Response(status=404, headers=spent))
    assert "retry_after_seconds" not in missing.as_data()
    unspent = {"x-ratelimit-reset": "30"}
    assert failure(Response(status=403, headers=unspent)).code == "forbidden"


def test_not_found_names_the_step_and_the_tool_that_lists_the_value(shop, server):
    server.on("GET /orders/9", Answer({"message": "Nope"}, 404))
    error = call(shop, "get_order", order_number=9)
    assert (error["status"], error["step"]) == (404, "GET /orders/9")
    assert error["listed_by"] == {"order_number": "shop_list_orders"}

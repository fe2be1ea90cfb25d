import pytest

from tests.support.server import Answer
from tests.support.shop import call
from toolc.runtime import Response
from toolc.runtime.http.failures import failure, retry_after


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
        ({"error": {"type": "no_quota"}}, "no_quota"),
        ("<style>p{}</style><h1>Bad &amp; odd</h1>", "Bad & odd"),
    ],
)
def test_the_servers_sentence_is_kept(body, said):
    error = failure(Response(body, 400, step="GET /a"))
    assert error.message.startswith(f"GET /a answered HTTP 400: {said}. ")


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
def test_what_is_data_to_a_read_is_failure_to_a_write(response):
    assert failure(response) is None
    assert failure(response, of_write=True).code == "api_error"
    assert failure(Response({"error": None}), of_write=True) is None


def test_see_other_is_success_only_to_a_write():
    assert failure(Response(status=303), of_write=True) is None
    assert failure(Response(status=303)).code == "redirected"


def test_retry_after():
    assert retry_after(Response(headers={"retry-after": "7"})) == 7
    past = "Wed, 21 Oct 2015 07:28:00 GMT"
    assert retry_after(Response(headers={"retry-after": past})) == 0
    assert retry_after(Response(headers={"retry-after": "soon"})) is None
    draft = {"ratelimit-remaining": "0", "ratelimit-reset": "40"}
    assert retry_after(Response(headers=draft)) == 40
    spent = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "30"}
    assert failure(Response(status=403, headers=spent)).code == "rate_limited"


def test_not_found_names_the_step_and_the_tool_that_lists_the_value(shop, server):
    server.on("GET /orders/9", Answer({"message": "Nope"}, 404))
    error = call(shop, "get_order", order_number=9)
    assert (error["status"], error["step"]) == (404, "GET /orders/9")
    assert error["listed_by"] == {"order_number": "shop_list_orders"}

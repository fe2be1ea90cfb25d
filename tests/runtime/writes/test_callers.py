"""Users who share a ledger, and name no `caller`."""

import itertools

import httpx2
import pytest

from tests.support.server import Answer
from tests.support.shop import write
from toolc.runtime import Scheme

KEYED = {
    "schemes": (Scheme("key", "api_key", parameter="X-Key"),),
    "security": (("key",),),
}


@pytest.fixture(autouse=True)
def naming_the_user(server):
    def reply(request):
        key = request.headers.get("x-key") or request.headers["authorization"]
        return {"number": len(server.requests), "owner": key[:3]}

    server.on("POST /orders", reply)


def order(box, **as_call):
    return write(box, "create_order", as_call, title="Rye")


@pytest.fixture(params=["argument", "environment", "client", "undeclared header"])
def open_as(request, open_shop, monkeypatch):
    def open_one(key):
        match request.param:
            case "argument":
                return open_shop(KEYED, credentials={"key": key})
            case "environment":
                monkeypatch.setenv("TOOLC_SHOP_KEY", key)
                return open_shop(KEYED)
            case "client":
                return open_shop(
                    KEYED, client=httpx2.AsyncClient(headers={"X-Key": key})
                )
        return open_shop(client=httpx2.AsyncClient(headers={"Authorization": key}))

    return open_one


def test_a_fixed_credential_tells_users_apart_across_restarts(open_as, server):
    keys = ["ann-invented", "bob-invented"] * 2
    results = [order(open_as(key), turn_id="t") for key in keys]
    assert [result["owner"] for result in results] == ["ann", "bob"] * 2
    assert len({r.headers["idempotency-key"] for r in server.requests}) == 2
    assert len(server.requests) == 2


def test_a_renewed_token_is_the_same_caller(open_shop, server):
    tokens = (f"ann-invented-{n}" for n in itertools.count())
    boxes = [open_shop(KEYED, credentials={"key": lambda: next(tokens)}) for _ in "ab"]
    first, again, restarted = (order(boxes[n]) for n in (0, 0, 1))
    assert again.pop("repeat")
    assert again == first
    assert "repeat" in restarted
    assert len(server.requests) == 1


@pytest.mark.parametrize("whole", [False, True])
def test_users_with_a_function_each_never_see_each_others_result(open_shop, whole):
    def credentials(key):
        return (lambda _: {"key": key}) if whole else {"key": lambda: key}

    order(open_shop(KEYED, credentials=credentials("ann-invented")))
    result = order(open_shop(KEYED, credentials=credentials("bob-invented")))
    assert "ann" not in str(result.values())


def test_what_may_be_another_users_broken_call_is_not_resumed(open_shop, server):
    server.on("POST */pay", Answer(status=400), {})
    for error in ("bad_request", "outcome_unknown"):
        box = open_shop(KEYED, credentials={"key": lambda: "ann-invented"})
        result = write(box, "check_out", title="Rye")
        assert result["error"] == error
    assert "another user's" in result["message"]
    assert len(server.requests) == 2


def test_a_caller_is_one_user_whatever_the_credential(open_shop, server):
    for key in ("ann-before", "ann-after"):
        result = order(open_shop(KEYED, credentials={"key": key}), caller="ann")
    assert (result["number"], len(server.requests)) == (1, 1)

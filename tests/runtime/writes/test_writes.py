import asyncio
import json
import sqlite3
import threading

import pytest

from tests.support.server import RESET, Answer
from tests.support.shop import write
from tests.support.valkey import valkey
from toolc.runtime.results.cleaning import clean
from toolc.runtime.results.layout import Cutter
from toolc.runtime.results.text import from_base64
from toolc.runtime.secrets import mask
from toolc.runtime.values import to_json

TURN = {"turn_id": "t1"}
DELETE = {"order_number": 1, "reason": "Asked to."}


@pytest.fixture(autouse=True)
def accepting(server):
    server.on("*", lambda _: {"number": len(server.requests)})


@pytest.fixture(params=["sqlite", "valkey"])
def ledger(request, tmp_path):
    if request.param == "sqlite":
        yield tmp_path / "ledger.sqlite"
    else:
        with valkey() as url:
            yield url


def create(box, as_call=TURN, title="Rye", **arguments):
    return write(box, "create_order", as_call, title=title, **arguments)


def keys(server):
    return [r.headers["idempotency-key"] for r in server.seen("POST /orders")]


def test_a_repeat_is_sent_once_and_says_so(open_shop, server, ledger):
    first = create(open_shop(ledger=ledger))
    again = create(open_shop(ledger=ledger), response_format="detailed")
    assert again.pop("repeat")
    assert again == first
    assert len(server.requests) == 1


def test_fifty_at_once_are_sent_once(open_shop, server, ledger):
    boxes = [open_shop(ledger=ledger) for _ in range(2)]

    async def race():
        arguments = {"title": "Rye", "dry_run": False}
        async with boxes[0], boxes[1]:
            calls = (box.call("shop_create_order", arguments) for box in boxes * 25)
            return await asyncio.gather(*calls)

    assert [result.data["number"] for result in asyncio.run(race())] == [1] * 50
    assert len(server.requests) == 1


def test_another_turn_caller_or_context_may_do_it_again(shop, server):
    for change in ({}, {"turn_id": "t2"}, {"caller": "bob"}, {"context": {"a": 1}}):
        create(shop, TURN | change)
    assert len(set(keys(server))) == 4


def test_the_key_is_derived_and_not_random(open_shop, server, tmp_path):
    for name in "ab":
        create(open_shop(ledger=tmp_path / name))
    first, second = keys(server)
    assert first == second


def test_with_no_turn_a_window_applies(shop, server, monkeypatch):
    create(shop, {}), create(shop, {})
    monkeypatch.setattr("toolc.runtime.writes.attempts.WINDOW_SECONDS", 0)
    create(shop, {}, "Oat"), create(shop, {}, "Oat")
    assert len(set(keys(server))) == len(server.requests) == 3


@pytest.mark.parametrize(
    "shown",
    [
        mask("DB=postgres://ann:made-up@db/shop"),
        Cutter().fit("line\n" * 999, 50),
        to_json(Cutter().fit(list(range(999)), 50)),
        to_json(Cutter().fit({f"key{n}": n for n in range(999)}, 50)),
        to_json(clean(json.loads("[" * 40 + "]" * 40))),
        from_base64("////" * 99),
    ],
    ids=["secret", "text", "list", "record", "nesting", "binary"],
)
def test_what_a_result_hid_is_not_written_back(shop, server, shown):
    error = create(shop, title=shown)
    assert (error["error"], error["argument"]) == ("incomplete_value", "title")
    assert not server.requests


@pytest.mark.parametrize("fault", [RESET, Answer({"message": "Oops"}, 502)])
def test_an_unknown_outcome_is_never_sent_again(shop, server, fault):
    server.on("POST /orders", fault, {})
    errors = [create(shop)]
    write(shop, "stop_oven", TURN, oven="a")
    for error in [*errors, create(shop)]:
        assert (error["error"], error["retryable"]) == ("outcome_unknown", False)
        assert "shop_list_orders, and confirm with the user" in error["message"]
    assert len(keys(server)) == 1


def test_a_call_that_is_cancelled_in_flight_is_not_sent_again(shop, server):
    arrived, released = threading.Event(), threading.Event()
    server.on("POST /orders", lambda _: arrived.set() or released.wait(5))

    async def abandon():
        async with shop:
            arguments = {"title": "Rye", "dry_run": False}
            task = asyncio.create_task(
                shop.call("shop_create_order", arguments, **TURN)
            )
            assert await asyncio.to_thread(arrived.wait, 30)
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)

    asyncio.run(abandon())
    released.set()
    assert create(shop)["error"] == "outcome_unknown"
    assert len(server.requests) == 1


def test_a_server_error_stated_under_200_is_not_sent_again(shop, server):
    server.on("POST /orders", {"code": 500, "msg": "Timed out", "data": None})
    assert [create(shop)["error"] for _ in range(2)] == ["outcome_unknown"] * 2
    assert len(server.requests) == 1


@pytest.mark.parametrize("rest", ["?sig=abc", "#access_token=abc"])
def test_an_empty_reply_says_where_the_new_thing_is(shop, server, rest):
    server.on("POST /orders", Answer(None, 201, {"Location": f"/orders/12{rest}"}))
    location = f"/orders/12{rest.replace('abc', '[masked]')}"
    assert create(shop) == {"ok": True, "status": 201, "location": location}


def test_a_write_that_was_refused_may_be_tried_again(shop, server):
    server.on("POST /orders", Answer(status=429), {"number": 1})
    assert create(shop)["retryable"]
    assert create(shop) == {"number": 1}


def test_a_write_that_never_connected_is_not_in_doubt(shop, server):
    server.shutdown(), server.server_close()
    assert [create(shop)["error"] for _ in range(2)] == ["unreachable"] * 2


def test_a_chain_resumes_after_its_completed_steps(shop, server):
    server.on("POST /orders/1/pay", Answer(status=409), {"state": "paid"})
    error = write(shop, "check_out", title="Rye")
    assert error["completed_steps"] == ["Create an order"]
    result = write(shop, "check_out", title="Rye")
    assert result == {"order": {"number": 1}, "payment": {"state": "paid"}}
    assert len(keys(server)) == 1


@pytest.mark.parametrize(("end", "outcome"), [("done", "succeeded"), ("failed",) * 2])
def test_accepted_work_is_followed_to_its_end(shop, server, end, outcome):
    server.on("GET /orders/1", *({"state": s} for s in ("failed", "queued", end)))
    server.on("POST /orders/1/retry", Answer({}, 202))
    assert write(shop, "retry_order", order_number=1)["outcome"] == outcome
    assert "repeat" in write(shop, "retry_order", order_number=1)


def test_a_repeat_of_pending_work_looks_again(open_shop, server):
    server.on("GET /orders/1", {"state": "failed"}, {"state": "queued"})
    server.on("POST /orders/1/retry", Answer({}, 202))
    first = write(open_shop(timeout=1), "retry_order", order_number=1)
    assert first["outcome"].startswith("pending")
    server.on("GET /orders/1", {"state": "done"})
    again = write(open_shop(), "retry_order", order_number=1)
    assert (again["outcome"], "repeat" in again) == ("succeeded", True)
    assert len(server.seen("POST *")) == 1


def test_accepted_is_not_done_and_dropped_is_not_set(shop, server):
    server.on("POST /orders", Answer({}, 202), {"labels": []})
    server.on("GET /labels", [])
    assert create(shop)["outcome"].startswith("pending")
    assert "99" in create(shop, labels=["99"])["ignored"]["labels"]


def test_the_audit_log_and_the_ledger_hold_no_secrets(open_shop, server, state_home):
    server.on("POST /orders", {"number": 1, "token": "made-up"})
    with open_shop() as box:
        for _ in range(2):
            create(box, {"caller": "ann"}, password="hunter2")
        write(box, "delete_order", **DELETE)
    folder = state_home / "toolc" / "shop"
    lines = map(json.loads, (folder / "audit.jsonl").read_text().splitlines())
    assert [(it.get("caller"), it.get("reason"), it["outcome"]) for it in lines] == [
        ("ann", None, "sending"),
        ("ann", None, "done"),
        ("ann", None, "repeat"),
        (None, "Asked to.", "approval_required"),
    ]
    for file in folder.iterdir():
        assert not any(
            secret in file.read_bytes() for secret in (b"hunter2", b"made-up")
        )
        assert file.stat().st_mode & 0o077 == 0


def test_a_secret_that_was_sent_is_masked_where_it_is_echoed(
    open_shop, server, tmp_path
):
    server.on("POST /orders", Answer({"message": "hunter2 is too weak"}, 422))
    error = create(open_shop(record=tmp_path / "calls"), password="hunter2")
    assert "[masked] is too weak" in error["message"]
    assert "hunter2" not in (tmp_path / "calls").read_text()


def test_a_ledger_of_another_format_stops_writes(
    open_shop, server, tmp_path, monkeypatch
):
    connection = sqlite3.connect(tmp_path / "newer")
    connection.execute("PRAGMA user_version = 99")
    connection.close()
    monkeypatch.setenv("TOOLC_SHOP_LEDGER", str(tmp_path / "newer"))
    assert "format 99" in create(open_shop())["message"]
    assert not server.requests

"""When the same call is sent again, and when it is held back."""

import asyncio
import re
import threading
import time

import pytest

from tests.support.designed import designed, json_body
from tests.support.driving import arguments_for
from tests.support.server import RESET, Answer
from tests.support.shop import write
from tests.support.sketch import NUMBER, TEXT, call, many, record
from toolc.runtime.writes.identity import _canonical

TURN = {"turn_id": "t1"}
AGAIN = {"send_again": True}


@pytest.fixture(autouse=True)
def accepting(server):
    server.on("*", lambda _: {"number": len(server.requests)})


def create(box, **more):
    return write(box, "create_order", TURN, title="Rye", **more)


def keys(server):
    return [r.headers["idempotency-key"] for r in server.seen("POST /orders")]


def step(name, value):
    return {
        "create": ("create_order", {"title": value}),
        "again": ("create_order", {"title": value, **AGAIN}),
        "edit": ("edit_order", {"title": value, "order_number": 1}),
        "delete": ("delete_order", {"order_number": len(value), "reason": "Asked."}),
    }.get(name, (f"{name}_oven", {"oven": value}))


@pytest.mark.parametrize("as_call", [TURN, {}], ids=["a turn", "no turn"])
@pytest.mark.parametrize(
    ("calls", "sent"),
    [
        ("start:a start:a", 1),
        ("start:a stop:a start:a start:a stop:a", 4),
        ("edit:x edit:y edit:x", 3),
        ("edit:x create:y edit:x create:y edit:x", 3),
        ("create:x create:y create:x create:y", 2),
        ("create:x delete:i create:x create:x", 3),
        ("create:x delete:ii create:x", 2),
        ("delete:ii create:x create:x", 2),
        ("create:x again:x create:x again:x", 3),
        ("again:x create:x", 1),
    ],
)
def test_sets_follow_other_writes_and_adds_their_removal(
    open_shop, server, calls, sent, as_call
):
    box = open_shop(approve=lambda _: True)
    for text in calls.split():
        tool, arguments = step(*text.split(":"))
        assert "error" not in write(box, tool, as_call, **arguments)
    assert len(server.requests) == sent
    assert len(set(keys(server))) == len(keys(server))


@pytest.mark.parametrize("other", [{"caller": "bob"}, {"turn_id": "t2"}], ids=str)
def test_a_state_is_set_again_whoever_changed_it(shop, server, other):
    for tool, as_call in [("start", TURN), ("stop", other), ("start", TURN)]:
        write(shop, f"{tool}_oven", as_call, oven="a")
    assert len(server.requests) == 3


def test_of_two_sets_that_overlapped_neither_is_taken_for_the_last(open_shop, server):
    server.on("POST */start", lambda _: write(open_shop(), "stop_oven", TURN, oven="a"))
    write(open_shop(), "start_oven", TURN, oven="a")
    assert "repeat" not in write(open_shop(), "stop_oven", TURN, oven="a")


@pytest.mark.parametrize(
    ("as_call", "reply", "seconds"),
    [({}, {}, 2 * 60), ({}, RESET, 15 * 60), (TURN, {}, 24 * 60 * 60)],
)
def test_how_long_a_call_is_remembered(
    shop, server, monkeypatch, as_call, reply, seconds
):
    server.on("POST /orders", reply)
    began = time.time()
    for passed, sent in [(0, 1), (seconds - 0.5, 1), (seconds + 0.5, 2)]:
        monkeypatch.setattr(time, "time", lambda now=began + passed: now)
        write(shop, "create_order", as_call, title="Rye")
        assert len(server.requests) == sent


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        (50, 50.0, True),
        (0, -0.0, True),
        (0.5, 5, False),
        (50, 500, False),
        (5, -5, False),
        (1, True, False),
        (5, "5", False),
    ],
)
def test_an_amount_is_the_same_however_it_is_spelled(one, other, is_same):
    assert (_canonical(one) == _canonical(other)) == is_same


def test_another_users_removal_frees_no_repeat(open_shop, server):
    box = open_shop(approve=lambda _: True)
    create(box)
    write(box, "delete_order", {"caller": "bob"}, order_number=1, reason="Asked.")
    assert "repeat" in create(box)


def test_a_field_named_repeat_does_not_hide_the_notice(shop, server):
    server.on("POST /orders", {"number": 1, "repeat": "weekly"})
    create(shop)
    again = create(shop)
    assert "`send_again: true`" in again["repeat"]
    assert "weekly" in str(again)


def test_send_again_after_no_reply_keeps_the_key_that_the_api_may_know(shop, server):
    server.on("POST /orders", RESET, Answer(status=429), {"number": 1})
    assert "`send_again: true`" in create(shop)["message"]
    assert create(shop, **AGAIN)["error"] == "rate_limited"
    assert create(shop)["error"] == "outcome_unknown"
    assert create(shop, **AGAIN) == {"number": 1}
    assert len(set(keys(server))) == 1


def test_send_again_resumes_a_chain_at_the_step_in_doubt(shop, server):
    server.on("POST */pay", RESET, {"state": "paid"})
    write(shop, "check_out", TURN, title="Rye")
    assert write(shop, "check_out", TURN, title="Rye", **AGAIN)["payment"]
    assert len(keys(server)) == 1


def test_a_set_in_doubt_has_two_ways_on(shop, server):
    def start(**more):
        return write(shop, "start_oven", TURN, oven="a", **more).get("error")

    server.on("POST */start", RESET, RESET, {})
    assert [start(), start(), start(**AGAIN)] == ["outcome_unknown"] * 3
    write(shop, "stop_oven", TURN, oven="a")
    assert start() is None
    assert len(server.seen("POST */start")) == 3


@pytest.mark.parametrize("abandoned", [False, True])
def test_a_retry_of_a_send_again_that_was_not_answered_is_not_sent(
    shop, server, abandoned
):
    arrived, released = threading.Event(), threading.Event()
    server.on("POST /orders", lambda _: arrived.set() or {"ok": released.wait(5)})

    async def retry():
        given = {"title": "Rye", "dry_run": False, **AGAIN}
        async with shop:
            first = asyncio.create_task(shop.call("shop_create_order", given, **TURN))
            await asyncio.to_thread(arrived.wait)
            if abandoned:
                first.cancel()
                await asyncio.wait([first])
            second = asyncio.create_task(shop.call("shop_create_order", given, **TURN))
            await asyncio.sleep(0)
            await asyncio.to_thread(lambda: None)
            asyncio.get_running_loop().call_later(0.1, released.set)
            await asyncio.wait([first, second])
            return second.result().data

    answer = asyncio.run(retry())
    released.set()
    assert answer.get("error") == ("outcome_unknown" if abandoned else None)
    assert len(server.requests) == 1
    assert create(shop, **AGAIN) == {"ok": True}


POSTS = """/accounts/{a}/pay /emails /notes /notes/{id}/delete /notes/{id}/removeTag
    /boards/{a}/notes /boards/{a}/star /boards/{a}/labels /reactions.add /reactions.remove
    /rooms/{a}/book /user/repos /notes.delete"""
DELETES = """/notes/{id} /notes /emails/{number} /accounts/{a} /boards/{a} /boards/{a}/star
    /boards/{a}/notes/{id} /boards/{a}/labels/{id} /bookings/{id} /repos/{a}/{repo}"""
NOTE = {"id": 7, "number": 3, "board_id": 8, "name": "x"}


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    fields = {"text": TEXT, "id": TEXT, "labels": many(TEXT)}
    operations = {f"POST {path}": call(body=fields) for path in POSTS.split()}
    operations |= {f"DELETE {p}": call(query={"text": TEXT}) for p in DELETES.split()}
    return designed(tmp_path_factory.mktemp("office"), operations)


def send(package, box, text):
    """`POST /notes/7/delete text=a`, by whichever tool makes that request."""
    method, path, *pairs = text.split()
    for template in (POSTS if method == "POST" else DELETES).split():
        if found := re.fullmatch(re.sub(r"{(\w+)}", r"(?P<\1>\\w+)", template), path):
            break
    given = dict(pair.replace("+", " ").split("=") for pair in pairs)
    given |= {"labels": given["labels"].split(",")} if "labels" in given else {}
    values = {"path": found.groupdict(), "body": given, "query": given}
    key = f"{method} {template}"
    result = box.call_sync(
        package.entry(key)["name"], arguments_for(package, key, values)
    )
    assert not result.is_error, result.text
    return result.data


@pytest.mark.parametrize(
    ("add", "reply", "between", "removed"),
    [
        ("/notes", NOTE, "DELETE /notes/7", True),
        ("/notes", {"data": NOTE}, "DELETE /notes/7", True),
        ("/notes", {"ok": True, "note": NOTE}, "DELETE /notes/7", True),
        ("/notes", [NOTE], "DELETE /notes/7", True),
        ("/notes", {"noteId": "7"}, "DELETE /notes/7", True),
        ("/notes", NOTE, "DELETE /notes", True),
        ("/notes", NOTE, "POST /notes/7/delete text=no+longer+needed", True),
        ("/notes", NOTE, "POST /notes.delete id=7", True),
        ("/notes", NOTE, "POST /notes.delete id=8", False),
        ("/notes", NOTE, "POST /notes/7/delete text=part", False),
        ("/notes", NOTE, "POST /notes/7/removeTag", False),
        ("/notes", NOTE, "DELETE /notes text=other", False),
        ("/notes", NOTE, "DELETE /notes/8", False),
        ("/notes", NOTE, "DELETE /notes/3", False),
        ("/notes", {"board": NOTE}, "DELETE /notes/7", False),
        ("/notes", [NOTE, NOTE | {"id": 8}], "DELETE /notes/7", False),
        ("/notes", {}, "DELETE /notes/7", False),
        ("/notes", {"id": True}, "DELETE /notes/True", False),
        ("/notes", {"id": 1, "note": NOTE}, "DELETE /notes/7", False),
        ("/notes", {"id": 7, "key": 7}, "DELETE /notes/7", True),
        ("/notes", NOTE, "DELETE /notes/7 text=part", True),
        ("/emails", NOTE, "DELETE /notes/7", False),
        ("/emails", NOTE, "DELETE /emails/3", True),
        ("/emails", NOTE, "DELETE /emails/7", False),
        ("/user/repos", NOTE, "DELETE /repos/ann/x", True),
        ("/boards/1/notes", NOTE, "DELETE /notes/7", True),
        ("/boards/1/notes", NOTE, "DELETE /boards/1/notes/7", True),
        ("/boards/1/notes", NOTE, "DELETE /boards/2/notes/7", False),
        ("/boards/1/notes", NOTE, "DELETE /boards/1", True),
        ("/boards/1/notes", NOTE, "DELETE /boards/2", False),
        ("/boards/1/star", {}, "DELETE /boards/1/star", True),
        ("/boards/1/labels labels=4", {}, "DELETE /boards/1/labels/4", True),
        ("/boards/1/labels labels=4,5", {}, "DELETE /boards/1/labels/4", False),
        ("/accounts/1/pay", NOTE, "DELETE /accounts/7", False),
        ("/accounts/1/pay", NOTE, "DELETE /accounts/1", False),
        ("/reactions.add text=a", {}, "POST /reactions.remove text=a", True),
        ("/reactions.add text=a", {}, "POST /reactions.remove text=b", False),
        ("/rooms/1/book", "/bookings/7", "DELETE /bookings/7", True),
        ("/rooms/1/book", "/bookings/7", "DELETE /bookings/8", False),
    ],
    ids=str,
)
def test_an_add_is_sent_again_only_once_what_it_made_is_removed(
    office, server, add, reply, between, removed
):
    located = isinstance(reply, str)
    server.on("*", Answer(None, 201, {"Location": reply}) if located else reply)
    with office.toolbox(server.url, approve=lambda _: True) as box:
        for text in (f"POST {add}", between, f"POST {add}"):
            last = send(office, box, text)
    assert (len(server.requests), "repeat" not in last) == (2 + removed, removed)


def test_no_name_changes_what_is_sent(tmp_path, server):
    profile = record(nick=TEXT, phone=TEXT | {"nullable": True}) | {
        "required": ["phone"]
    }
    payment = call(body={"amount": {"type": "number"}, "payee": NUMBER})
    payment["parameters"] = [
        {"name": "Idempotency-Key", "in": "header", "schema": TEXT}
    ]
    operations = {
        "POST /profile": call(
            requestBody=json_body(profile), summary="Update the profile"
        ),
        "POST /contacts": call(requestBody=json_body(profile)),
        "POST /charges": payment,
    }
    names = ["create_profile", "update_contact", "set_charge"]
    tools = {key: {"name": name} for key, name in zip(operations, names, strict=True)}
    tools["POST /charges"]["arguments"] = {"amount": {"name": "price"}}
    plain = designed(tmp_path / "plain", operations)
    renamed = designed(tmp_path / "renamed", operations, config={"tools": tools})

    def run(package, ledger, amount):
        server.requests.clear()
        with package.toolbox(server.url, ledger=tmp_path / ledger) as box:
            for key in operations:
                body = {"nick": "al", "amount": amount}
                given = arguments_for(package, key, {"body": body})
                box.call_sync(package.entry(key)["name"], given, **TURN)
        return [(r.json, r.headers.get("idempotency-key")) for r in server.requests]

    sent = run(plain, "one", 50)
    assert [body for body, _ in sent] == [{"nick": "al", "phone": None}, {"amount": 50}]
    assert run(renamed, "other", 50) == sent
    assert run(renamed, "one", 50.0) == []
    assert len(run(renamed, "one", 5)) == 1

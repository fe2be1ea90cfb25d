"""Random writes, retries, faults, callers and restarts, against a small model server.

After every call, the server's state is the one that was asked for, or the result said
otherwise. TOOLC_TEST_RUNS asks for more runs than the quick share.
"""

import os
import random
import sqlite3

import pytest

from tests.support.server import RESET, Answer
from tests.support.shop import write
from toolc.runtime.writes import ledger

REFUSALS = [
    Answer({"message": "Slow down"}, 429),
    Answer(None, 303, {"Location": "/login"}),
    {"id": "r1", "success": False, "error": "No"},
]
# These say nothing of whether the write was made.
LOSSES = [RESET, Answer(None, 502), Answer(b'{"num'), Answer("<html>Sign in</html>")]
CALLERS = ("ann", "bob")


class Bakery:
    """Orders are added and removed, and the one oven is started and stopped."""

    def __init__(self, chance):
        self.chance, self.caller = chance, None
        self.orders, self.made, self.oven, self.changes = {}, 0, None, 0

    def __call__(self, request):
        fate = self.chance.choices(
            ["made", "refused", "lost", "made, lost"], [7, 1, 1, 1]
        )[0]
        reply = self.apply(request) if fate.startswith("made") else None
        if fate == "made":
            return reply
        return self.chance.choice(REFUSALS if fate == "refused" else LOSSES)

    def apply(self, request):
        self.changes += 1
        last = request.path.rpartition("/")[2]
        if request.method == "DELETE":
            self.orders.pop(int(last), None)
        elif last == "orders":
            self.made += 1
            self.orders[self.made] = (self.caller, request.json["title"])
            return {"number": self.made}
        else:
            self.oven = last
        return {"ok": True}


def next_call(chance, bakery):
    caller, kind = (
        chance.choice(CALLERS),
        chance.choice(["add", "add", "set", "remove"]),
    )
    if kind == "set":
        return caller, f"{chance.choice(['start', 'stop'])}_oven", {"oven": "a"}
    if kind == "remove" and bakery.orders:
        number = chance.choice(list(bakery.orders))
        return caller, "delete_order", {"order_number": number, "reason": "Asked."}
    return caller, "create_order", {"title": chance.choice(["Rye", "Oat"])}


@pytest.mark.parametrize("seed", range(int(os.environ.get("TOOLC_TEST_RUNS", "4"))))
def test_the_state_is_what_was_asked_for_or_a_result_says_otherwise(
    open_shop, server, monkeypatch, seed
):
    chance = random.Random(seed)
    server.on("*", bakery := Bakery(chance))
    swap = ledger._Sqlite.swap

    def unreliable(*arguments):
        if seed % 2 and chance.random() < 0.05:
            raise sqlite3.OperationalError("database is locked")
        return swap(*arguments)

    monkeypatch.setattr(ledger._Sqlite, "swap", unreliable)
    monkeypatch.setattr("toolc.runtime.writes.attempts.PATIENCE_SECONDS", 0)
    box, call, latest = None, None, {}
    for _ in range(50):
        if box is None or chance.random() < 0.1:
            box = open_shop(approve=lambda _: True)
        if call is None or chance.random() < 0.6:
            call = next_call(chance, bakery)
        bakery.caller, tool, given = call
        again = chance.random() < 0.15
        changes, asked = bakery.changes, len(server.requests)
        as_call = {"caller": bakery.caller, "turn_id": "t"}
        result = write(box, tool, as_call, **given, send_again=again)
        changed, error = bakery.changes - changes, result.get("error")

        assert len(server.requests) - asked <= 1
        if error != "outcome_unknown":
            assert changed == (not error and "repeat" not in result), result
        if again:
            assert "repeat" not in result
        if tool == "create_order":
            order = (bakery.caller, given["title"])
            if changed and not again:
                assert latest.get(order) not in bakery.orders, "made twice"
            # A refused `send_again` leaves the wish open, for the next call to fulfil.
            if changed or (again and error):
                latest[order] = bakery.made if changed else None
            if "repeat" in result:
                assert "send_again" in result["repeat"]
            if not error:
                assert result["number"] == latest[order] or latest[order] is None
        elif tool == "delete_order":
            assert error or given["order_number"] not in bakery.orders
        else:
            assert error or f"{bakery.oven}_oven" == tool

"""What a write does when the ledger or the audit log fails."""

import sqlite3

import pytest

from tests.support.server import Answer
from tests.support.shop import write
from toolc.runtime.writes import ledger

TURN = {"turn_id": "t1"}


@pytest.fixture(autouse=True)
def accepting(server):
    server.on("*", lambda _: {"number": len(server.requests)})


@pytest.fixture
def failing(monkeypatch):
    """Makes changes to the ledger fail, by their numbers from 0."""
    real = ledger._Sqlite.swap

    def arrange(numbers, *, stored=False):
        made = []

        def swap(*arguments):
            made.append(arguments)
            if len(made) - 1 not in numbers:
                return real(*arguments)
            if stored:
                real(*arguments)
            raise sqlite3.OperationalError("database is locked")

        monkeypatch.setattr(ledger._Sqlite, "swap", swap)

    return arrange


@pytest.mark.parametrize("stored", [False, True], ids=["refused", "stored unheard"])
@pytest.mark.parametrize("length", [1, 99])
@pytest.mark.parametrize("first", range(7))
def test_no_fault_of_the_ledger_doubles_a_write(
    open_shop, server, failing, first, length, stored
):
    server.on("POST /orders/*/pay", Answer(status=429), {"state": "paid"})
    box = open_shop(timeout=0.2 if stored and not first else 5)
    failing(range(first, first + length), stored=stored)
    write(box, "check_out", TURN, title="Rye")
    failing(())
    last = [write(box, "check_out", TURN, title="Rye") for _ in range(2)][-1]
    if stored and not first:
        # Its claim stands until the call's time is up.
        assert last["error"] == "in_progress"
    else:
        assert last["payment"] == {"state": "paid"}
        assert [r.path for r in server.requests] == ["/orders", *["/orders/1/pay"] * 2]


def test_another_process_holds_back_a_write_that_was_not_recorded(
    open_shop, server, failing
):
    server.on("POST /orders", lambda _: failing(range(99)) or {"number": 1})
    assert write(open_shop(), "create_order", TURN, title="Rye") == {"number": 1}
    failing(())
    again = write(open_shop(timeout=0.1), "create_order", TURN, title="Rye")
    assert again["error"] == "outcome_unknown"
    assert len(server.requests) == 1


def test_an_entry_that_is_lost_in_mid_call_is_stored_again(open_shop, server, tmp_path):
    def wipe(_):
        connection = sqlite3.connect(tmp_path / "ledger", isolation_level=None)
        connection.execute("DELETE FROM ledger")
        connection.close()
        return {"number": 1}

    server.on("POST /orders", wipe)
    for _ in range(2):
        write(open_shop(ledger=tmp_path / "ledger"), "create_order", TURN, title="Rye")
    assert len(server.requests) == 1


def test_a_write_with_no_audit_line_is_not_sent(shop, server, state_home):
    log = state_home / "toolc/shop/audit.jsonl"
    log.mkdir(parents=True)
    error = write(shop, "create_order", TURN, title="Rye")
    assert error["error"] == "audit_unavailable"
    assert str(log) in error["message"]
    assert not server.requests
    log.rmdir()
    assert write(shop, "create_order", TURN, title="Rye") == {"number": 1}


def test_a_log_that_fails_after_a_write_stops_the_next_and_hides_neither(
    shop, server, state_home
):
    log = state_home / "toolc/shop/audit.jsonl"
    server.on("POST /orders", lambda _: log.unlink() or log.mkdir() or {"number": 1})
    done = write(shop, "create_order", TURN, title="Rye")
    assert (done["number"], "failed" in done["audit_log"]) == (1, True)
    log.rmdir()
    error = write(shop, "check_out", TURN, title="Oat")
    assert error["error"] == "audit_unavailable"
    assert error["completed_steps"] == ["Create an order"]
    assert not server.seen("POST */pay")


def test_a_url_of_another_kind_is_not_taken_for_a_file():
    with pytest.raises(ValueError, match="LEDGER must be"):
        ledger.Ledger("postgres://db/shop", "LEDGER")

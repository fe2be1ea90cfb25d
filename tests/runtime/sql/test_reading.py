"""Which rows a query is over, and what it says when they are not all."""

import asyncio
import json
import threading

import pytest

from tests.support.designed import arguments
from tests.support.server import Answer

COUNT = "SELECT count(*) FROM rows"
WRONG = "SELECT sum(weight) FROM rows"


def picks(count):
    return [{"id": n, "state": ("ripe", "green")[n % 2], "kg": 1} for n in range(count)]


def test_all_rows_are_read_in_the_largest_pages_after_the_filters(ask, serve, server):
    serve(picks(2400))
    answer = ask(COUNT, state="ripe", max_results=30)
    assert answer == {"columns": ["count(*)"], "rows": [[1200]], "rows_read": 1200}
    assert [it.query["limit"] for it in server.requests] == ["500"] * 3


def test_a_total_that_counts_only_its_page_does_not_end_a_count(ask, server):
    def capped(request):
        rows = picks(8)[int(request.query.get("offset", 0)) :][:3]
        return {"items": rows, "total": len(rows)}

    server.on("GET /picks", capped)
    assert ask(COUNT)["rows"] == [[8]]
    assert ask(None)["total"] == 8


def test_the_limit_on_pages_does_not_apply(ask, server):
    def one(request):
        return {"items": [{"id": request.query.get("offset", "0")}], "total": 105}

    server.on("GET /picks", one)
    assert ask(COUNT)["rows"] == [[105]]


def test_one_reply_may_be_longer_than_usual(ask, orchard, server, monkeypatch):
    limit = f"{orchard.module.__name__}._runtime.http.reply_body.MOST_BYTES"
    server.on("GET /things", picks(101))
    monkeypatch.setattr(limit, 1000)
    assert ask(COUNT, "x_list_things")["rows"] == [[101]]


def test_a_slow_page_leaves_time_to_answer(orchard, serve, server):
    released = threading.Event()
    server.on("GET /picks", serve(picks(900)), lambda _: released.wait(10))
    with orchard.toolbox(server.url, credentials={"key": "k-1"}, timeout=1.2) as box:
        answer = box.call_sync("x_list_picks", {"sql": COUNT}).data
    released.set()
    assert answer["rows"] == [[500]] and "Reading stops after" in answer["partial"]


def test_every_kind_of_list_takes_it(ask, box, orchard, serve, server):
    serve(picks(600))
    search = orchard.entry("POST /picks/search")["name"]
    assert ask(COUNT, search)["rows"] == [[600]]
    server.on("GET /things", {"data": ["a", "b"], "ok": True}, ["a", "b"])
    assert ask(COUNT, "x_list_things")["error"] == "not_a_list"
    assert ask("SELECT max(value) FROM rows", "x_list_things")["rows"] == [["b"]]
    assert "sql" not in arguments(orchard, "GET /weather")
    server.on("GET /reports", picks(3))
    both = json.dumps({"sql": "theirs", "toolc_sql": COUNT})
    found = box.call_sync(
        "x_call_read_tool", {"tool": "x_list_reports", "arguments": both}
    )
    assert found.data["rows"] == [[3]] and server.requests[-1].query == {
        "sql": "theirs"
    }


def test_in_a_workflow_the_rows_are_those_of_its_list(
    ask, serve, server, orchard, monkeypatch
):
    serve(picks(600))
    server.on("GET /weather", {"sky": "clear"})
    server.on("GET /scales/*", {"grams": 5})
    assert ask(COUNT, "x_ripe")["rows"] == [[300]]
    assert ask(COUNT, "x_day")["rows"] == [[600]]
    assert "partial" not in ask(COUNT, "x_weighed")
    assert len(server.seen("GET /scales/*")) == 20
    limit = f"{orchard.module.__name__}._runtime.lists.whole._MOST_FANNED_OUT"
    monkeypatch.setattr(limit, 40)
    joined = ask("SELECT sum(scale.grams) FROM rows", "x_weighed")
    assert joined["rows"] == [[200]] and "first 40 of 600" in joined["partial"]
    assert "first 40 of 600" in ask(COUNT, "x_grams")["partial"]


def test_a_query_waits_for_a_place_and_gives_it_back(
    orchard, serve, server, monkeypatch
):
    places = f"{orchard.module.__name__}._runtime.lists.places"
    monkeypatch.setattr(f"{places}.AT_ONCE", 1)
    serve(picks(2))

    async def two():
        async with orchard.toolbox(server.url, credentials={"key": "k-1"}) as box:
            calls = (box.call("x_list_picks", {"sql": COUNT}) for _ in range(2))
            return [it.data.get("error", "") for it in await asyncio.gather(*calls)]

    assert asyncio.run(two()) == ["", ""]
    monkeypatch.setattr(f"{places}._PATIENCE", 0)
    assert sorted(asyncio.run(two())) == ["", "timeout"]


@pytest.mark.parametrize(
    ("limit", "value", "said"),
    [("MOST_ROWS", 700, "at 700 rows"), ("MOST_BYTES", 25_000, "MB")],
)
def test_a_limit_is_said_first(ask, serve, orchard, monkeypatch, limit, value, said):
    serve(picks(2400))
    monkeypatch.setattr(
        f"{orchard.module.__name__}._runtime.lists.whole.{limit}", value
    )
    answer = ask(COUNT)
    assert next(iter(answer)) == "partial" and answer["truncated"]
    assert f"{answer['rows_read']} of 2400 rows" in answer["partial"]
    assert said in answer["partial"]


def test_a_page_that_fails_and_an_unproven_end_are_said_first(ask, serve, server):
    server.on("GET /picks", serve(picks(900)), Answer({"message": "no"}, 403))
    assert "500 of 900 rows. The next page failed" in ask(COUNT)["partial"]
    server.on("GET /things", Answer(picks(2), headers={"X-Next-Cursor": "abc"}))
    assert "2 rows, and there may be more" in ask(COUNT, "x_list_things")["partial"]


def test_a_corrected_query_reads_nothing_and_the_next_is_fresh(ask, serve, server):
    serve(picks(3))
    assert "The columns are: id, state, kg" in ask(WRONG)["message"]
    before = len(server.requests)
    assert ask("SELECT sum(kg) FROM rows")["rows"] == [[3]]
    assert len(server.requests) == before
    serve(picks(4))
    assert ask(COUNT)["rows"] == [[4]]


@pytest.mark.parametrize("between", ["write", "caller", "context", "token", "filter"])
def test_kept_rows_serve_only_the_same_question(orchard, serve, server, between):
    token, given, host = ["first-token"], {"sql": COUNT}, {}
    serve(picks(3))
    server.on("POST /picks", Answer({"message": "broke"}, 500))
    with orchard.toolbox(server.url, credentials={"key": lambda *_: token[0]}) as box:
        assert box.call_sync("x_list_picks", {"sql": WRONG}).is_error
        serve(picks(10))
        if between == "write":
            box.call_sync("x_create_pick", {"kg": 1, "dry_run": False})
            assert server.seen("POST /picks")
        token[0] = "second-token" if between == "token" else token[0]
        given |= {"state": "ripe"} if between == "filter" else {}
        host = {"caller": {"caller": "bo"}, "context": {"context": {"a": 1}}}
        answer = box.call_sync("x_list_picks", given, **host.get(between, {})).data
    assert answer["rows_read"] == (5 if between == "filter" else 10)


def test_a_cut_list_points_to_it_and_an_empty_query_is_none(ask, serve):
    serve(picks(100))
    assert "use `sql`" in ask("")["next_step"]


def test_it_is_explained_once(box):
    assert json.dumps(box.definitions("anthropic")).count("json_each") == 1

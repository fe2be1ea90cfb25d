"""What a script's functions give, and what its result says of them."""

import json

import pytest

from tests.support.farm import KEY, PICKS, TEAMS, page_of_picks
from tests.support.server import Answer

JOIN = """
teams, picks = await asyncio.gather(list_teams(), list_picks())
names = {team["id"]: team["name"] for team in teams}
kg = {}
for pick in picks:
    kg[names[pick["team_id"]]] = kg.get(names[pick["team_id"]], 0) + pick["kg"]
kg, picks[-1], next(pick["id"] for pick in picks if pick["kg"] == 4)
"""


def test_a_join_over_every_page_gives_only_its_last_value(run):
    sums = {"north": 250, "south": 250}
    assert run(JOIN) == {"result": [sums, PICKS[-1], 4], "calls": 2}


def test_a_long_list_is_the_same_however_it_is_called(run, server):
    row = {"id": 10**30, "kg": 0.1, "note": "é\n😀", "tags": [None, True, {}]}
    server.on("GET /teams", [row | {"n": n} for n in range(401)])
    code = """
def get_weather(): return "é"
read = list_teams
own, plain = get_weather(), await list_teams(
)
[own, plain == await read(), f"{len(await list_teams())}", plain[-1]]
"""
    assert run(code)["result"] == ["é", True, "401", row | {"n": 400}]


def test_names_resolve_and_the_call_is_the_outer_callers(run, server):
    code = "get = get_team\n[await get('south'), await x_asker()]"
    who = {"caller": "amara", "context": {"region": "eu"}}
    assert run(code, who)["result"] == [TEAMS[1], {"caller": "amara", "region": "eu"}]
    assert {it.headers["authorization"] for it in server.requests} == {f"Bearer {KEY}"}


def test_workflows_and_own_tools_get_whole_lists_too(run):
    code = "day = await get_day()\n{k: len(day[k]) for k in day}, len(await weights())"
    assert run(code)["result"] == [{"teams": 2, "picks": 250}, 250]


@pytest.mark.parametrize("read", ["list_picks()", "weights()", "get_day()"])
def test_a_list_that_breaks_off_is_said_first(run, server, read):
    server.on("GET /picks", page_of_picks, Answer({"message": "no"}, 403))
    data = run(f"await {read}\n'fine'")
    assert list(data)[:2] == ["partial", "result"] and read in data["partial"]


def test_max_results_stops_early_and_says_so_only_if_rows_were_left(run, server):
    data = run(
        "len(await list_picks(max_results=11)), len(await list_teams(max_results=2))"
    )
    assert data["result"] == [11, 2] and len(server.seen("GET /picks")) == 1
    assert "`max_results` left rows out" in data["partial"]
    assert "list_teams" not in data["partial"]
    top = run("len(await list_picks(max_results=1))")
    assert "partial" not in top and "left rows out" in str(top["notes"])


def test_a_reply_that_is_no_list_raises(run, server):
    server.on("GET /picks", {"status": "busy"})
    assert run("len(await list_picks())")["error"] == "not_a_list"


def test_a_failure_names_its_call_and_the_line_that_made_it(run):
    data = run("calls = [get_pick(n) for n in (1, 999)]\nawait asyncio.gather(*calls)")
    assert (data["error"], data["line"]) == ("not_found", 1)
    assert data["source"].startswith("calls = [")
    assert data["message"].startswith("Line 1: get_pick(pick_id=999) failed.")


def test_a_name_that_only_results_have_does_not_pass_as_null(run):
    asked = "p.get('team'), p.get('a.b'), p.get('kg'), {'own': 1}.get('own')"
    said = run(f"```python\np = await get_pick(1)\n{asked}\n```")["next_step"]
    assert "`team_id`" in said and "nested" in said and said.count("No row") == 2


def test_a_failure_that_is_caught_is_still_told(run):
    data = run(
        "try:\n  await get_pick(999)\nexcept Exception as e:\n  said = str(e)\nsaid"
    )
    assert "not_found" in data["result"] and "get_pick(pick_id=999)" in data["failed"]


@pytest.mark.parametrize(
    ("call", "said"),
    [
        ("get_pick(pick_id='many')", "`pick_id`"),
        ("get_pick(1, 2)", "by name"),
        ("get_weather(regoin='eu')", "`region`"),
        ("list_picks(sql='SELECT 1')", "`sql` is not for scripts"),
    ],
)
def test_arguments_are_checked_before_anything_is_sent(run, server, call, said):
    data = run(f"await {call}")
    assert data["error"] == "invalid_arguments" and said in data["message"]
    assert data["signature"].startswith(f"async def {call.partition('(')[0]}(")
    assert "corrected_call" not in json.dumps(data) and not server.requests


def test_values_keep_their_meaning_both_ways(open_box, server):
    body = b'{"sky": "\\ud83d", "price": 19.90, "wei": 1.000000000000000001}'
    server.on("GET /weather", body)
    code = """
from datetime import date
it = await get_weather()
[it["price"] + 0.1, it["wei"], {2, 1}, {(1, "a"): date(2026, 1, 2)}, float("nan")]
"""
    text = open_box().call_sync("x_run_script", {"code": code}).text
    assert (
        '[20.0,1.000000000000000001,[1,2],{"[1,\\"a\\"]":"2026-01-02"},"nan"]' in text
    )


@pytest.mark.parametrize(
    ("code", "line", "step"),
    [
        ("x = 1\nx = (", 2, "Correct it"),
        ("def f(r):\n  return r['team']\nf(await get_pick(1))", 2, "id, team_id, kg"),
        ("'é'\nawait list_pick()", 2, "async def list_picks("),
        ("rows = list_picks()\nlen(rows)", 2, "`await`"),
        ("d = {1: 2}\nmax(d, key=d.get)", 2, "lambda"),
        ("def f():\r\n  yield 1", 2, "only a part of Python"),
        ("import pandas", 1, "collections"),
        ("await asyncio.gather(get_pick(1), return_exceptions=True)", 1, "`try`"),
    ],
)
def test_an_error_gives_its_line_and_a_next_step(run, code, line, step):
    data = run(code)
    assert (data["error"], data["line"]) == ("script_failed", line)
    assert data["source"] == code.splitlines()[line - 1].strip()
    assert step in data["message"]

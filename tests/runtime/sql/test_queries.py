"""What a query answers, written as a model would write it."""

import random
from asyncio import sleep
from datetime import UTC, datetime, timedelta, timezone
from importlib import import_module

import pytest

from tests.support.server import Answer

ANN, BO = {"id": 1, "name": "Ann"}, {"id": 2, "name": "Bo"}
BIG = 2**64 - 1
ROWS = [
    {
        "id": 1,
        "state": "ripe",
        "kg": 7,
        "price": "9.50",
        "share": 0.1,
        "paid": True,
        "at": "2026-03-01T23:30:00-02:00",
        "due": "2026-03-01",
        "made": 1772323200,
        "picker": ANN,
        "tags": ["red", "big"],
        "labels": [{"name": "bug", "cost": "9.5"}],
        "zip": "02134",
        "serial": BIG,
        "Kind": "A",
        "kind": "a",
        "order": 3,
        "owner": None,
        "fee": "$1,200.50",
        "worth": "9 EUR",
        "us": "03/01/2026",
        "name": "Écu",
        "end": "2026-03-01",
    },
    {
        "id": 2,
        "state": "ripe",
        "kg": 2,
        "price": "100.10",
        "share": 0.2,
        "paid": False,
        "at": "Mon, 02 Mar 2026 01:00:00 GMT",
        "due": "2026-03-02",
        "made": 1772409600,
        "picker": BO,
        "tags": ["red"],
        "labels": [{"name": "bug", "cost": "200"}, {"name": "ui", "cost": "1"}],
        "zip": "10001",
        "serial": BIG - 1,
        "Kind": "B",
        "kind": "b",
        "fee": "$9.25",
        "worth": "10 USD",
    },
    {
        "id": 3,
        "state": None,
        "price": "",
        "at": "2026-03-01T00:00:00.5Z",
        "picker": ANN,
    },
]
ANSWERS = {
    'SELECT "picker.name", sum(kg) FROM rows GROUP BY 1': [["Ann", 7], ["Bo", 2]],
    "select picker.name, r.picker.id from rows r where id = '2';": [["Bo", 2]],
    "SELECT count(*) FROM rows WHERE picker = 'Ann'": [[2]],
    "SELECT json_extract(picker, '$.name') FROM rows WHERE id = 2": [["Bo"]],
    "SELECT value, count(*) FROM rows, json_each(tags) GROUP BY 1": [
        ["big", 1],
        ["red", 2],
    ],
    "SELECT count(*) FROM rows, json_each(labels) l WHERE l.value = 'bug'": [[2]],
    "SELECT l.value.name FROM rows, json_each(labels) l WHERE l.value.cost > 9": [
        ["bug"],
        ["bug"],
    ],
    "SELECT id, price FROM rows WHERE coalesce(price, 0) > 10": [[2, "100.10"]],
    "SELECT sum(price), sum(share), count(price), avg(kg) FROM rows": [
        [109.6, 0.3, 2, 4.5]
    ],
    "SELECT kg / 2, sum(kg) OVER (ORDER BY id) FROM rows WHERE kg": [[3.5, 7], [1, 9]],
    f"SELECT serial FROM rows WHERE serial = {BIG - 1}": [[BIG - 1]],
    "SELECT sum(serial) FROM rows": [[2 * BIG - 1]],
    "SELECT zip FROM rows WHERE zip IN ('02134', 10001)": [["02134"], ["10001"]],
    "SELECT id, paid FROM rows WHERE paid = 'true' OR paid = false": [
        [1, True],
        [2, False],
    ],
    "SELECT id FROM rows ORDER BY at": [[3], [2], [1]],
    "SELECT id FROM rows WHERE at > '2026-03-02T03:15:00+02:00'": [[1]],
    "SELECT id FROM rows WHERE at >= datetime('2026-03-02', '+1 hour')": [[1], [2]],
    "SELECT max(at), count(DISTINCT date(at)) FROM rows": [["2026-03-02T01:30:00Z", 2]],
    "SELECT id FROM rows WHERE due >= '2026-03-02T00:00:00Z'": [[2]],
    "SELECT id FROM rows WHERE made BETWEEN '2026-03-02' AND '2026-04-01'": [[2]],
    "SELECT id FROM rows WHERE at LIKE '%T01:00%'": [[2]],
    "SELECT count(*) FROM (SELECT date(at) AS at FROM rows) WHERE at = '2026-03-01'": [
        [1]
    ],
    "SELECT count(*) FROM rows, json_each(tags) owner WHERE owner.value = 'red'": [[2]],
    "SELECT id FROM rows WHERE state = NULL AND kg IS NULL": [[3]],
    "SELECT count(closed_at), count(owner.name) FROM rows": [[0, 0]],
    'SELECT Kind, kind, "order" FROM rows ORDER BY id LIMIT 1': [["A", "a", 3]],
    "WITH t AS (SELECT * FROM rows) SELECT tags FROM t WHERE kg = 2": [[["red"]]],
    "SELECT fee, fee * 2 FROM rows WHERE fee > '$1,000'": [["$1,200.50", 2401]],
    "SELECT id FROM rows WHERE at = '2026-03-02' ORDER BY kg": [[2], [1]],
    "SELECT id, length(tags) FROM rows ORDER BY kg, 1": [[2, 1], [1, 2], [3, None]],
    "SELECT count(*) FROM rows WHERE strftime('%m', at) = 3 AND kg + 0 > '5'"
    " AND strftime('%d', at) IN (2, 9) AND date(at) = '2026-03-02T00:00:00Z'"
    " AND datetime(at) > '2026' AND datetime(at) < '2027' AND name ILIKE 'éC%'"
    " AND lower(name) = 'écu' AND fee LIKE '$1,%'"
    " AND CASE WHEN kg THEN 1 END * 2 = 2 AND end = '2026-03-01'": [[1]],
    "SELECT sum(kg) AS kg FROM rows GROUP BY state HAVING (kg > 8 AND min(kg) = 2)": [
        [9]
    ],
    "SELECT date(at) at, count(*) FROM rows WHERE id < 3 GROUP BY at": [
        ["2026-03-02", 2]
    ],
    "SELECT strftime('%Y-%m', made, 'unixepoch', '-1 day'), sum(mass) FROM rows"
    " WHERE made < unixepoch('now', '+99 years') AND id = 2": [["2026-03", 2]],
}
REFUSALS = {
    'SELECT "picker.nmae" FROM rows': "You may mean picker.name",
    'SELECT count(*) FROM rows WHERE state = "ripe"': "single quotes",
    "SELECT KIND FROM rows": "Kind, kind",
    "SELECT count(*) FROM rows WHERE tags = 'red'": "json_each(tags)",
    "SELECT sum(state) FROM rows": "no number",
    "SELECT date(made) FROM rows": "unixepoch",
    "SELECT id FROM rows, json_each(tags)": "rows.id",
    "SELECT max(at) - min(at) FROM rows": "julianday",
    "SELECT 1 FROM rows WHERE at > date('now') - 30": "-30 days",
    "SELECT 1 FROM rows WHERE at > 2026-03-01": "in quotes",
    "SELECT CAST(at AS DATE) FROM rows": "date(at)",
    "SELECT 1 FROM rows WHERE us > '2026-01-01'": "YYYY-MM-DD",
    "SELECT sum(CAST(state AS REAL)) FROM rows": "no number",
    "SELECT 1 FROM rows WHERE kg > 'heavy'": "holds numbers",
    "SELECT 1 FROM rows WHERE labels.cost > 3": "json_each(labels.cost)",
    "SELECT sum(l.value.price) FROM rows, json_each(labels) l": "no column price",
    "SELECT picker ->> 'nmae' FROM rows": "no column nmae",
    "SELECT 1 FROM rows WHERE at > date('now', '30 days ago')": "'30 days ago'",
    "SELECT strftime('%Q', at) FROM rows": "know '%Q'",
    "SELECT 1 FROM rows WHERE state = 'ripe' OR 'raw'": "always false",
}


def test_values_compare_as_people_expect(ask, serve, orchard, monkeypatch):
    steps = import_module(f"{orchard.module.__name__}._runtime.sql.answer")
    # A process for each query would cost more than all the rest.
    monkeypatch.setattr(steps, "_run", lambda job: sleep(0, steps.engine.run(job)))
    serve(ROWS)
    answers = {sql: ask(sql) for sql in ANSWERS}
    assert {sql: it.get("rows", it) for sql, it in answers.items()} == ANSWERS


def test_any_key_is_a_column_and_any_zone_keeps_its_order(ask, serve):
    chance = random.Random(7)
    keys = {"".join(chance.choices("aB é`'\"[];-/*?", k=4)) for _ in range(60)}
    start = datetime(2026, 3, 1, tzinfo=UTC)
    rows = []
    for n in range(200):
        zone = timezone(timedelta(minutes=30 * chance.randrange(-24, 24)))
        at = (start + timedelta(seconds=n * 0.75)).astimezone(zone)
        rows.append(
            {"id": n, "at": at.isoformat(chance.choice("T ")), **{k: k for k in keys}}
        )
    serve(chance.sample(rows, len(rows)))
    assert ask("SELECT id FROM rows ORDER BY at")["rows"] == [[n] for n in range(200)]
    named = ", ".join('"{}"'.format(key.replace('"', '""')) for key in keys)
    assert ask(f"SELECT DISTINCT {named} FROM rows")["rows"] == [list(keys)]


def test_a_query_that_would_be_silently_wrong_is_refused(ask, serve):
    serve(ROWS)
    for sql, advice in REFUSALS.items():
        assert advice in ask(sql)["message"]


def test_a_note_tells_of_nulls_and_case_that_a_comparison_missed(ask, serve):
    serve(ROWS)
    answer = ask("SELECT picker.name, kg / 2 FROM rows WHERE state != 'RIPE'")
    assert answer["columns"] == ["picker.name", "kg / 2"]
    assert "null in 1 rows" in answer["note"] and "some are 'ripe'" in answer["note"]
    note = ask("SELECT 1 FROM rows WHERE zip > 5000 OR closed_at = 'x'")["note"]
    assert "compared letters" in note and "closed_at is null in every row" in note
    answer = ask(
        "SELECT max(worth), sum(t.value = 'Red') FROM rows, json_each(tags) t"
        " WHERE at <= '2026-03-02' OR rows.id NOT IN (SELECT kg FROM rows)"
    )
    assert answer["columns"] == ["max(worth)", "sum(t.value = 'Red')"]
    for said in ("9 came after 10", "some are 'red'", "2 rows are later", "NOT IN"):
        assert said in answer["note"]


def test_nothing_is_said_that_the_query_does_not_need(ask, serve):
    serve([{"id": n, "v": it} for n, it in enumerate(["1", "2", "none"])])
    assert "note" not in ask("SELECT v, count(*) FROM rows GROUP BY v")
    assert "no numbers" in ask("SELECT max(v) FROM rows")["note"]
    assert ask('SELECT 1 FROM rows WHERE v = "none"')["message"].endswith("quotes.")


def test_an_empty_list_has_any_column(ask, serve):
    serve([])
    answer = ask('SELECT count(*), sum(a.b), max("c d") FROM rows r WHERE r.e = 1')
    assert answer["rows"] == [[0, None, None]] and answer["rows_read"] == 0


def test_wide_rows_and_maps_cost_only_what_is_named(ask, serve):
    wide = {f"f{n}": n for n in range(2500)}
    serve([{"id": 1, **wide, "by_day": {f"2026-{n}": n for n in range(2500)}}])
    assert ask('SELECT f2499, "by_day.2026-7" FROM rows')["rows"] == [[2499, 7]]
    assert "100 of 5001 columns" in ask("SELECT * FROM rows")["note"]
    assert len(ask("SELECT nothing_like_it FROM rows")["message"]) < 2000


def test_the_names_that_results_show_are_columns(ask, serve, server):
    team = "7b1f3c52-9d4e-4a6b-8c21-0e5f6a7b8c9d"
    server.on("GET /teams", [{"id": team, "name": "north"}])
    serve([{"id": 1, "team_id": team}])
    assert ask("SELECT team_id FROM rows")["rows"] == [[team]]
    assert not server.seen("GET /teams")
    assert ask("SELECT id FROM rows WHERE team = 'north'")["rows"] == [[1]]
    server.on("GET /things", [{"id": "1", "type": "t", "attributes": {"title": "a"}}])
    answer = ask("SELECT title, attributes.title FROM rows", "x_list_things")
    assert answer["rows"] == [["a", "a"]]


def test_a_secret_cannot_be_spelled_out(ask, serve):
    serve([{"id": 1, "password": "hunter2-Zq", "note": "key k-4471-orchard"}])
    answer = ask("SELECT hex(password), replace(note, '-', ' ') FROM rows")
    assert b"hunter".hex().upper() not in str(answer) and "4471" not in str(answer)
    assert answer["rows"][0][1].startswith("key ") and "look alike" in answer["note"]
    grower = {"data": {"id": "2", "type": "g", "attributes": {"phone": "555 0142"}}}
    serve(
        [
            {
                "id": "1",
                "type": "p",
                "attributes": {},
                "relationships": {"grower": grower},
            }
        ]
    )
    answer = ask("SELECT * FROM rows")
    assert "grower.phone" in answer["columns"] and "0142" not in str(answer)


@pytest.mark.parametrize(
    "sql",
    [
        "PRAGMA database_list",
        "ATTACH 'other.db' AS other",
        "SELECT 1; DROP TABLE rows",
        "WITH t AS (SELECT 1) DELETE FROM rows",
        "SELECT name FROM sqlite_master",
        "SELECT * FROM pragma_database_list",
        "SELECT load_extension('none')",
        "SELECT count(* FROM rows",
        "SELECT * FROM picks",
        "SELECT '\0'",
    ],
)
def test_anything_but_a_read_of_the_rows_is_refused_before_a_request(ask, server, sql):
    assert ask(sql)["error"] == "invalid_sql"
    assert not server.requests


def test_time_memory_and_output_are_bounded(ask, serve, orchard, monkeypatch):
    serve(ROWS)
    endless = "WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM c)"
    long = ask(
        f"{endless} SELECT x, 'some words here' FROM (SELECT x FROM c LIMIT 3000)"
    )
    assert long["truncated"] and "of the answer's 3000 rows" in long["next_step"]
    hungry = ask(f"{endless} SELECT zeroblob(9e6) || x FROM c ORDER BY 1")
    assert "512 MB" in hungry["message"]
    for limit in ("MOST_SECONDS", "_LEAST_SECONDS"):
        monkeypatch.setattr(
            f"{orchard.module.__name__}._runtime.sql.answer.{limit}", 0.1
        )
    assert "ran out of time" in ask(f"{endless} SELECT count(*) FROM c")["message"]


def test_decimals_keep_their_digits(box, server):
    rows = b'[{"n": 0.123456789012345678}, {"n": 1000000.000000000000000001}]'
    server.on("GET /things", Answer(rows))
    result = box.call_sync("x_list_things", {"sql": "SELECT sum(n), min(n) FROM rows"})
    assert "[[1000000.123456789012345679,0.123456789012345678]]" in result.text

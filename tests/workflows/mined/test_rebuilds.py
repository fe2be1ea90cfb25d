"""Going round again: a mined package is used, recorded, and rebuilt from that recording."""

import json

import pytest

from tests.support import agents
from tests.support.packages import build_package
from tests.support.pipelines import SPEC
from tests.support.scripted import OPERATIONS, line, times, write_lines
from tests.support.server import Server
from tests.support.sketch import NUMBER, TEXT, call, document, many, record

TRAIL = "t_get_latest_failed_run_log"


def mined_tools(package):
    tools = package.built.toolset.tools
    return {it.name: it.definition for it in tools if it.draft.origin == "traces"}


def build(folder, spec, lines, **inputs):
    traces = [write_lines(folder / "calls.jsonl", lines)]
    return build_package(spec, folder, name="t", traces=traces, **inputs)


def numbered(episodes):
    return [{**it, "episode": n} for n, one in enumerate(episodes) for it in one]


def test_a_trail_stays_while_agents_call_it(tmp_path):
    world, lines = agents.traffic(agents.asks_the_server)
    first = build(tmp_path, SPEC, lines)
    recording = tmp_path / "new.jsonl"
    with Server() as server, first.toolbox(server.url, record=recording) as box:
        world.serve(server)
        for n in range(4):
            assert not box.call_sync(TRAIL, {"pipeline_name": f"etl-{n}"}).is_error
    used = list(map(json.loads, recording.read_text().splitlines()))

    alone = build(tmp_path, SPEC, used)
    assert mined_tools(alone) == mined_tools(first)
    assert alone.manifest["traces"]["episodes"] == 4
    assert "Kept because agents still call it" in alone.built.files["REPORT.md"]
    assert build(tmp_path, SPEC, used).built.files == alone.built.files
    rejects = {"mined": {"reject": ["read_pipelines -> read_runs"]}}
    assert not mined_tools(build(tmp_path, SPEC, used, config=rejects))


def test_a_chain_stays_while_agents_call_it(tmp_path):
    fields = {"amount": NUMBER, "tags": many(TEXT)}
    operations = {
        "POST /invoices": call(record(id=TEXT), body={"note": TEXT}),
        "POST /invoices/{id}/lines": call(body=fields),
        "POST /invoices/{id}/issue": call(),
    }

    def bill(n, anchor=None, step=None):
        added = line(f"POST /invoices/inv-{n}/lines", send={"amount": n}, role=step)
        return [
            line("POST /invoices", {"id": f"inv-{n}"}, role=anchor),
            added,
            {**added, "request_body": {"amount": 0}},
            line(f"POST /invoices/inv-{n}/issue", role=step),
        ]

    first = build(tmp_path, document(operations), numbered(times(4, bill)))
    used = bill(9, "anchor", "step")
    again = build(tmp_path, document(operations), used)
    assert mined_tools(again) == mined_tools(first) != {}
    del operations["POST /invoices/{id}/issue"]
    assert not mined_tools(build(tmp_path, document(operations), used))


def test_a_context_that_is_called_gains_no_guessed_step(tmp_path):
    parts = ("", "/items", "/notes")
    keys = (f"GET /orders/{{order_id}}{part}" for part in parts)
    spec = document({key: OPERATIONS[key] for key in (*keys, "GET /tags")})

    def read(n, anchor=None, step=None):
        order = line(f"GET /orders/{n}", {"id": n}, role=anchor)
        return [order, line(f"GET /orders/{n}/items", [], role=step)]

    first = build(tmp_path, spec, numbered(times(4, read) + [[line("GET /tags")]] * 6))
    again = build(tmp_path, spec, read(9, "anchor", "step"))
    assert mined_tools(again) == mined_tools(first) != {}


def parcels(state, *, role=None):
    def script(n):
        states = ["lost", "delivered"] if state == "lost" else ["delivered", "lost"]
        rows = [{"id": 100 * n + k, "state": states[k != n % 4]} for k in range(4)]
        scans = f"GET /parcels/{100 * n + n % 4}/scans"
        tool = role and "t_get_lost_parcel_scans"
        listed = line(f"GET /orders/{n}/parcels", rows, role=role and "step", tool=tool)
        found = [listed, line(scans, [{"place": "x"}], role=role, tool=tool)]
        return [*found, line(f"GET /parcels/{100 * n + n % 4}", {})] if role else found

    return numbered(times(8, script))


@pytest.fixture
def shop():
    ops = {key: it for key, it in OPERATIONS.items() if "parcels" in key}
    return document(ops | {"GET /parcels/{parcel_id}": call(record(id=NUMBER))})


def test_a_name_never_outlasts_the_rule_that_it_tells_of(tmp_path, shop):
    first = build(tmp_path, shop, parcels("lost"))
    assert list(mined_tools(first)) == ["t_get_lost_parcel_scans"]
    again = build(tmp_path, shop, parcels("delivered"))
    assert list(mined_tools(again)) == ["t_get_delivered_parcel_scans"]


def test_a_row_that_a_tool_picked_is_no_agents_choice(tmp_path, shop):
    used = [
        {**it, "episode": -1 - it["episode"]} for it in parcels("lost", role="anchor")
    ]
    both = build(tmp_path, shop, parcels("lost") + used)
    assert list(mined_tools(both)) == ["t_get_lost_parcel_scans"]


def test_the_search_that_a_trail_starts_with_is_required_and_named(tmp_path):
    spec = document(
        {
            "GET /teams": call(many(record(id=TEXT, name=TEXT)), query={"q": TEXT}),
            "POST /jobs/search": call(
                many(record(id=TEXT, created=TEXT)),
                body={"filter": record(teams=many(TEXT))},
            ),
            "GET /jobs/{id}/notes": call(many(record(text=TEXT))),
        }
    )

    def script(n):
        days = [(n + k) % 4 for k in range(4)]
        jobs = [
            {"id": f"job-000{n}{d}", "created": f"2026-03-1{d}T00:00:00Z"} for d in days
        ]
        return [
            line(
                f"GET /teams?q=crew{n}", [{"id": f"team-000{n}", "name": f"Crew{n} A"}]
            ),
            line(
                "POST /jobs/search", jobs, send={"filter": {"teams": [f"team-000{n}"]}}
            ),
            line(f"GET /jobs/job-000{n}3/notes", [{"text": "x"}]),
        ]

    [tool] = mined_tools(build(tmp_path, spec, numbered(times(6, script)))).values()
    assert tool["input_schema"]["required"] == ["team_name"]

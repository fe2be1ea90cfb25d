"""Trails, mined from scripted agents that are as untidy as models, and their replay."""

import json
import re

import pytest

from tests.benchmarks.mining_trails import outcome
from tests.support import agents
from tests.support.data import archive
from tests.support.packages import build_package
from tests.support.pipelines import SPEC
from tests.support.scripted import line, mined_from, shop, times, write_lines
from tests.support.sketch import TEXT, call, decided, document, many, record, sketch
from toolc.config.model import Config, MinedConfig
from toolc.workflows.mined.mine import mine
from toolc.workflows.model import Input, Items, Record, Replay


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    return decided(write_lines(tmp_path_factory.mktemp("api") / "spec.json", [SPEC]))


@pytest.fixture
def mined(api, tmp_path):
    def of(lines, **verdicts):
        file = write_lines(tmp_path / "calls.jsonl", lines)
        return mine(api, [file], Config(mined=MinedConfig(**verdicts)))

    return of


@pytest.mark.parametrize("ids", [True, False])
@pytest.mark.parametrize("job", agents.FOLLOW_A_RULE)
def test_the_rule_is_learned_however_agents_go_about_it(mined, job, ids):
    found = mined(agents.traffic(job, ids=ids)[1])
    assert outcome(found) == "right"
    assert len(found.workflows) == 1 and not found.candidates


@pytest.mark.parametrize("job", agents.TRAPS)
def test_a_choice_that_no_rule_explains_is_no_tool(mined, job):
    assert outcome(mined(agents.traffic(job)[1])) == "none"


def test_a_trail_outlasts_the_calls_of_its_own_tool(mined):
    world, lines = agents.traffic(agents.asks_the_server)
    for run in world.runs * 3:
        ids = {"logs": {"run_id": {"any_": [run["id"]]}}}
        lines.append(line("POST /runs/filter", [run], send={}, role="step"))
        lines.append(line("POST /logs/filter", [], send=ids, role="anchor"))
    assert outcome(mined(lines)) == "right"


def test_a_trail_can_be_rejected(mined):
    lines = agents.traffic(agents.asks_the_server)[1]
    found = mined(lines, reject=("read_pipelines -> read_logs",))
    assert not (found.workflows or found.warnings)


def test_clients_that_work_at_once_are_kept_apart(mined):
    lines = agents.traffic(agents.asks_the_server)[1]
    turns = [
        sum(it["episode"] == one["episode"] for it in lines[:n])
        for n, one in enumerate(lines)
    ]
    mixed = [
        {**one, "episode": None, "client": f"c{one['episode']}", "time": turn}
        for one, turn in zip(lines, turns, strict=True)
    ]
    found = mined(sorted(mixed, key=lambda it: it["time"]))
    assert (found.episodes, outcome(found)) == (6, "right")


def test_a_thin_candidate_is_a_tool_once_it_is_pasted(tmp_path, server):
    world, lines = agents.traffic(agents.asks_the_server, episodes=2)
    traces = [write_lines(tmp_path / "calls.jsonl", lines)]
    thin = build_package(SPEC, tmp_path, name="t", traces=traces)
    assert all(tool["origin"] != "traces" for tool in thin.manifest["tools"])
    [offered] = re.findall(
        "```yaml\n(.*?)```", thin.built.files["REPORT.md"], re.DOTALL
    )
    [candidate] = thin.manifest["traces"]["candidates"]
    assert candidate["yaml"] == offered

    (config := tmp_path / "toolc.yaml").write_text(offered)
    package = build_package(SPEC, tmp_path, name="t", traces=traces, config=config)
    assert "candidates" not in package.manifest["traces"]
    world.serve(server)
    with package.toolbox(server.url) as box:
        result = box.call_sync(f"t_{candidate['name']}", {"pipeline_name": "etl-7"})
    assert f"KeyError in {world.last_failure(world.pipelines[7])['id']}" in result.text


def test_two_episodes_of_a_plain_chain_are_offered_too(tmp_path):
    def script(n):
        order = line(f"GET /orders/{n}", {"id": n, "customer_id": f"cus-{n}"})
        return [order, line(f"GET /customers/cus-{n}", {"id": f"cus-{n}"})]

    [candidate] = mined_from(shop(tmp_path), tmp_path, times(2, script)).candidates
    assert "customer_id: $steps.order.customer_id" in candidate.yaml


def test_a_mined_trail_works_and_holds_no_recorded_value(tmp_path, server):
    world, lines = agents.traffic(agents.does_either)
    traces = [write_lines(tmp_path / "calls.jsonl", lines)]
    package = build_package(SPEC, tmp_path, name="t", traces=traces)
    [tool] = [it for it in package.built.toolset.tools if it.draft.origin == "traces"]
    assert tool.name == "t_get_latest_failed_run_log"
    assert "Defaults: run_state FAILED" in tool.definition["description"]
    files = package.built.files
    assert re.search(r"the same calls in \d of 6", files["REPORT.md"])
    own = "".join(text for path, text in files.items() if "_runtime" not in path)
    assert not re.search(r"etl-\d|run-\d|2026-03", own)
    world.serve(server)
    with package.toolbox(server.url) as box:
        result = box.call_sync(tool.name, {"pipeline_name": "etl-7"})
    assert f"KeyError in {world.last_failure(world.pipelines[7])['id']}" in result.text


def test_a_context_binds_into_a_list_of_one_inside_a_body(api, tmp_path):
    def script(n):
        run = f"run-id-{n:04}"
        body = {"logs": {"run_id": {"any_": [run]}}}
        return [
            line(f"GET /runs/{run}", {"id": run}),
            line("POST /logs/filter", [], send=body),
        ]

    [workflow] = mined_from(api, tmp_path, times(4, script)).workflows
    [value] = workflow.steps[1].bindings.values()
    assert value == Record({"run_id": Record({"any_": Items((Input("id"),))})})
    assert workflow.replay == Replay(4, 4, 0)


def test_a_workflow_that_would_make_other_calls_is_not_emitted(tmp_path):
    """Each pair agrees in most episodes, and all three in few."""

    def script(n):
        wrong = [n % 3 == it for it in range(2)]
        return [
            line(f"GET /orders/{n}", {"id": n, "customer_id": f"cus-{n}"}),
            line(f"GET /customers/cus-{n + 100 * wrong[0]}"),
            line(f"GET /orders/{n + 100 * wrong[1]}/notes", []),
        ]

    others = times(30, lambda n: [line(f"GET /plans/p-{n}")])
    found = mined_from(shop(tmp_path), tmp_path, times(30, script) + others)
    assert not found.workflows
    assert [it.replay for it in found.refuted] == [Replay(30, 10, 0)]


def test_rows_that_only_mention_a_parent_are_no_lookup_of_it(tmp_path):
    def script(n):
        rows = [{"id": n, "name": f"member {k}"} for k in range(3)]
        return [line("GET /teams", rows), line(f"GET /teams/{n}/members", [])]

    assert not mined_from(shop(tmp_path), tmp_path, times(5, script)).lookups


def test_a_models_calls_on_airflow_lead_from_a_dag_to_a_log(tmp_path):
    folder = archive("servers/airflow-prefect.tar.xz") / "airflow"
    api, file = decided(folder / "openapi.json"), folder / "calls.jsonl"
    lines = (json.loads(it) | {"episode": None} for it in file.read_text().splitlines())
    for traces in (file, write_lines(tmp_path / "no-ids.jsonl", lines)):
        found = mine(api, [traces], Config())
        [tool] = found.workflows
        assert [step.name for step in tool.steps] == ["dag_run", "task_instance", "log"]
        assert (tool.steps[0].pick.by, tool.replay) == ("start_date", Replay(6, 4, 0))
        assert {it.listing.operation for it in found.lookups} <= {"GET /api/v2/dags"}


def shipping(folder, script):
    row = record(id=TEXT, booked=TEXT, client_id=TEXT)
    operations = {
        "GET /clients/{id}/shipments": call(many(row)),
        "GET /shipments/{id}": call(record(client_id=TEXT, carrier_id=TEXT)),
        "GET /carriers/{id}/alerts": call(many(record(text=TEXT))),
        "GET /clients/{id}/invoices": call(many(record(id=TEXT, issued=TEXT))),
        "GET /invoices/{id}/lines": call(many(record(text=TEXT))),
    }

    def dated(n, kind, field):
        days = ((n + k) % 4 for k in range(4))
        return [
            {"id": f"{kind}-000{n}{it}", field: f"2026-03-1{it}T00:00:00Z"}
            for it in days
        ]

    def episode(n):
        ids = {"client_id": f"client-000{n}", "carrier_id": f"carrier-000{n}"}
        return [
            line(f"GET /clients/client-000{n}/shipments", dated(n, "ship", "booked")),
            line(f"GET /shipments/ship-000{n}3", ids),
            *script(n, dated(n, "bill", "issued")),
        ]

    found = mined_from(sketch(folder, operations), folder, times(6, episode))
    return {it.stem: [step.name for step in it.steps] for it in found.workflows}


def test_a_trail_goes_through_the_whole_of_a_picked_row(tmp_path):
    alerts = "GET /carriers/carrier-000{}/alerts"
    found = shipping(tmp_path, lambda n, _: [line(alerts.format(n), [{"text": "x"}])])
    steps = ["shipment", "shipment_details", "alerts"]
    assert found["get_latest_shipment_alerts"] == steps


def test_a_trail_makes_no_detour_for_an_id_that_the_caller_had(tmp_path):
    def script(n, invoices):
        yield line(f"GET /clients/client-000{n}/invoices", invoices)
        yield line(f"GET /invoices/bill-000{n}3/lines", [{"text": "x"}])

    assert shipping(tmp_path, script)["get_latest_invoice_lines"] == [
        "invoice",
        "lines",
    ]


@pytest.mark.parametrize(("asked", "needs"), [("~", []), ("run-000{}", ["run_id"])])
def test_a_trail_keeps_the_specs_wildcard_or_asks_for_the_value(tmp_path, asked, needs):
    row = record(run_id=TEXT, step_id=TEXT, started=TEXT)
    steps = call(many(row), description="Give `~` as run_id for the steps of all runs.")
    log = "GET /plans/{plan_id}/runs/{run_id}/steps/{step_id}/log"
    spec = document(
        {
            "GET /plans/{plan_id}/runs/{run_id}/steps": steps,
            log: call(many(record(text=TEXT))),
        }
    )

    def episode(n):
        def step(day):
            run = f"run-{day}00{n}" if asked == "~" else asked.format(n)
            return {
                "run_id": run,
                "step_id": f"step-{n}00{day}",
                "started": f"2026-03-1{day}T00:00:00Z",
            }

        runs, last = f"GET /plans/plan-000{n}/runs", step(3)
        return [
            line(
                f"{runs}/{asked.format(n)}/steps", [step((n + k) % 4) for k in range(4)]
            ),
            line(
                f"{runs}/{last['run_id']}/steps/{last['step_id']}/log", [{"text": "x"}]
            ),
        ]

    lines = [it | {"episode": n} for n in range(6) for it in episode(n)]
    package = build_package(
        spec, tmp_path, traces=[write_lines(tmp_path / "t.jsonl", lines)]
    )
    required = package.definition(log, "traces")["input_schema"]["required"]
    assert sorted(required) == ["plan_id", *needs]

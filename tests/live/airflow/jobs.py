from tests.support.reading import rows

DAGS, VARIABLES = "/api/v2/dags", "/api/v2/variables"
RUNS = DAGS + "/{dag_id}/dagRuns"
RUN = RUNS + "/{dag_run_id}"
FAILED = {
    "dag_id": "billing_export",
    "dag_run_id": "scheduled__2026-12-29T02:00:00+00:00",
}


def list_the_finance_dags(agent, server):
    found = agent.every_row(f"GET {DAGS}", tags=["finance"])
    true = server.get(DAGS, tags="finance")["dags"]
    assert {it["dag_id"] for it in found} == {it["dag_id"] for it in true}


def list_every_run_of_a_dag(agent, server):
    found = agent.every_row(f"GET {RUNS}", dag_id="billing_export")
    total = server.get(RUNS.format(**FAILED))["total_entries"]
    assert len({it["dag_run_id"] for it in found}) == len(found) == total > 100


def count_the_failed_runs_of_all_dags(agent, server):
    found = agent.call(f"GET {RUNS}", dag_id="~", state=["failed"], max_results=1)
    true = server.get(RUNS.format(dag_id="~"), state="failed")
    assert found["total"] == true["total_entries"]


def find_the_task_that_broke_the_last_failed_run(agent, server):
    newest = {"state": ["failed"], "order_by": ["-start_date"], "max_results": 1}
    [run] = rows(agent.call(f"GET {RUNS}", dag_id="billing_export", **newest))
    assert run["dag_run_id"] == FAILED["dag_run_id"]
    tasks = rows(agent.call(f"GET {RUN}/taskInstances", **FAILED))
    [task] = [it for it in tasks if it["state"] == "failed"]
    assert (task["task_id"], task["try_number"]) == ("extract", 1)


def find_the_error_in_a_long_log(agent, server):
    log = f"GET {RUN}/taskInstances/{{task_id}}/logs/{{try_number}}"
    task = {"task_id": "extract", "try_number": 1, **FAILED}
    found = agent.attempt(log, search="error", **task)
    assert "partner API gave no answer" in found.text, found.text


def trigger_a_run_with_parameters(agent, server):
    dag, conf = {"dag_id": "invoice_sync"}, {"month": "2026-11"}
    run = agent.call(f"POST {RUNS}", conf=conf, **dag)
    true = server.get(RUN.format(dag_run_id=run["dag_run_id"], **dag))
    assert (true["conf"], true["state"]) == (conf, "queued")


def rerun_the_failed_tasks_of_a_run(agent, server):
    runs = server.get(RUNS.format(**FAILED), state="failed", order_by="start_date")
    run = FAILED | {"dag_run_id": runs["dag_runs"][0]["dag_run_id"]}
    agent.call(f"POST {RUN}/clear", only_failed=True, **run)
    assert server.get(RUN.format(**run))["state"] == "queued"


def pause_a_dag(agent, server):
    agent.call(f"PATCH {DAGS}/{{dag_id}}", dag_id="churn_report", is_paused=True)
    paused = server.get(DAGS, paused=True)["dags"]
    assert [it["dag_id"] for it in paused] == ["churn_report"]


def change_a_variable_and_keep_its_description(agent, server):
    key = "billing_export_batch_size"
    path = VARIABLES + "/{variable_key}"
    assert agent.call(f"GET {path}", variable_key=key)["value"] == "500"
    agent.call(f"PATCH {path}", variable_key=key, key=key, value="250")
    true = server.get(f"{VARIABLES}/{key}")
    assert (true["value"], true["description"]) == ("250", "For billing_export"), true


def give_a_pool_more_slots(agent, server):
    update, change = (
        "PATCH /api/v2/pools/{pool_name}",
        {"pool_name": "finance", "slots": 16},
    )
    # The server demands two fields that its spec calls optional. The error must name them.
    refused = agent.attempt(update, **change)
    assert "pool: Field required; include_deferred: Field required" in refused.text
    agent.call(update, pool="finance", include_deferred=False, **change)
    true = server.get("/api/v2/pools/finance")
    assert (true["slots"], true["description"]) == (16, "For finance"), true


def delete_a_connection(agent, server):
    path = "/api/v2/connections"
    agent.call(f"DELETE {path}/{{connection_id}}", connection_id="growth_db")
    left = {it["connection_id"] for it in server.get(path)["connections"]}
    assert left == {"finance_db", "ml_db", "platform_db"}


def pause_every_dag(agent, server):
    agent.call(f"PATCH {DAGS}", dag_id_pattern="%", is_paused=True)
    assert server.get(DAGS, paused=False)["total_entries"] == 0

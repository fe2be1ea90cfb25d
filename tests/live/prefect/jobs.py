from tests.support.reading import rows

FAILED = {"state": {"type": {"any_": ["FAILED"]}}}
BILLING = {"name": {"any_": ["billing_export"]}}


def _last_failure(server):
    wanted = {"flows": BILLING, "flow_runs": FAILED, "sort": "START_TIME_DESC"}
    return server.api("POST", "/flow_runs/filter", wanted)[0]


def _deployment(server, flow):
    return server.get(f"/deployments/name/{flow}/{flow}-nightly")


def list_the_finance_deployments(agent, server):
    tagged = {"deployments": {"tags": {"all_": ["finance"]}}}
    found = agent.every_row("POST /deployments/filter", **tagged)
    true = server.api("POST", "/deployments/filter", tagged)
    assert {it["name"] for it in found} == {it["name"] for it in true}


def list_every_run(agent, server):
    found = agent.every_row("POST /flow_runs/filter")
    total = server.api("POST", "/flow_runs/count", {})
    assert len({it["name"] for it in found}) == len(found) == total > 200


def count_the_failed_runs(agent, server):
    found = agent.call("POST /flow_runs/count", flow_runs=FAILED)
    true = server.api("POST", "/flow_runs/count", {"flow_runs": FAILED})
    assert list(found.values()) == [true], found


def say_why_a_flow_last_failed(agent, server):
    wanted = {"flows": BILLING, "flow_runs": FAILED, "sort": "START_TIME_DESC"}
    found = agent.attempt("POST /flow_runs/filter", max_results=1, **wanted)
    true = _last_failure(server)
    assert true["name"] in found.text, found.text
    assert true["state"]["message"] in found.text, found.text


def find_the_failed_task_and_its_error(agent, server):
    run = {"name": {"any_": [_last_failure(server)["name"]]}}
    [task] = rows(agent.call("POST /task_runs/filter", flow_runs=run, task_runs=FAILED))
    assert task["name"] == "extract"
    # The filter of logs takes ids alone, so the row must have given one.
    assert "id" in task, task
    errors = {"task_run_id": {"any_": [task["id"]]}, "level": {"ge_": 40}}
    [line] = rows(agent.call("POST /logs/filter", logs=errors))
    assert line["message"] == "TimeoutError: partner API gave no answer in 300 s"


def read_a_run_by_its_name(agent, server):
    true = _last_failure(server)
    found = agent.attempt("GET /flow_runs/{id}", id=true["name"])
    assert true["state"]["message"] in found.text, found.text


def run_a_deployment_with_parameters(agent, server):
    made = agent.call(
        "POST /deployments/{id}/create_flow_run",
        id="invoice_sync-nightly",
        parameters={"region": "us-east"},
    )
    named = {"flow_runs": {"name": {"any_": [made["name"]]}}}
    [true] = server.api("POST", "/flow_runs/filter", named)
    assert true["deployment_id"] == _deployment(server, "invoice_sync")["id"]
    assert true["parameters"] == {"region": "us-east"}


def retry_a_failed_run(agent, server):
    oldest = {"flow_runs": FAILED, "sort": "START_TIME_ASC", "limit": 1}
    [run] = server.api("POST", "/flow_runs/filter", oldest)
    state = {"type": "SCHEDULED", "name": "AwaitingRetry"}
    agent.call("POST /flow_runs/{id}/set_state", id=run["name"], state=state)
    assert server.get(f"/flow_runs/{run['id']}")["state_type"] == "SCHEDULED"


def pause_a_deployment(agent, server):
    agent.call("POST /deployments/{id}/pause_deployment", id="churn_report-nightly")
    assert _deployment(server, "churn_report")["paused"]


def change_a_variable_and_keep_its_tags(agent, server):
    agent.call("PATCH /variables/{id}", id="finance_batch_size", value=250)
    true = server.get("/variables/name/finance_batch_size")
    assert (true["value"], true["tags"]) == (250, ["finance"]), true


def raise_the_limit_of_a_work_pool(agent, server):
    agent.call("PATCH /work_pools/{name}", name="ml-pool", concurrency_limit=20)
    true = server.get("/work_pools/ml-pool")
    assert (true["concurrency_limit"], true["description"]) == (20, "For ml"), true

"""Arazzo's branches, retries and loops, compiled and run against a mock."""

import json

import pytest

from tests.support.packages import build_package
from tests.support.server import RESET, Answer
from tests.support.sketch import NUMBER, TEXT, call, document, many, record

POT = record(id=NUMBER, state=TEXT, stock=NUMBER, tags=many(record(name=TEXT)))
FIELDS = {"pot": NUMBER, "note": TEXT, "extra": {"type": "object"}}
SPEC = document(
    {
        "GET /pot": call(POT, operationId="pot"),
        "GET /job": call(record(state=TEXT), operationId="job"),
        "DELETE /junk/{id}": call(operationId="drop"),
        **{
            f"POST /{name}": call(POT, body=FIELDS, operationId=name)
            for name in ("order", "waitlist", "pay", "cancel", "notify", "unlock")
        },
    }
)


def step(name, *criteria, payload=None, **more):
    raw = {"stepId": name, "operationId": name, "outputs": {"all": "$response.body"}}
    raw |= {"requestBody": {"payload": payload}} if payload else {}
    return raw | ({"successCriteria": conditions(criteria)} if criteria else {}) | more


def conditions(criteria):
    return [{"condition": it} if isinstance(it, str) else it for it in criteria]


def action(kind, *criteria, **more):
    return {"type": kind, "criteria": conditions(criteria), **more}


def goto(name, *criteria):
    return action("goto", *criteria, stepId=name)


def query(text):
    return {"condition": text, "context": "$response.body", "type": "jsonpath"}


def state(name):
    return f"$response.body#/state == '{name}'"


END = action("end")
ORDERED = {"pot": "$steps.order.outputs.all#/id"}
TAG = {"type": "object", "properties": {"tag": TEXT}}
WORKFLOWS = {
    "buy": [
        step("pot", onSuccess=[goto("waitlist", "$response.body#/stock == 0")]),
        step("order", onSuccess=[goto("notify")]),
        step("waitlist"),
        step("notify"),
    ],
    "checkout": [
        step("order", onSuccess=[goto("cancel", state("Rejected"))]),
        step("pay", payload=ORDERED, onSuccess=[END], onFailure=[goto("cancel")]),
        step("cancel", payload=ORDERED),
    ],
    "ensure": [
        step(
            "pot",
            "$statusCode == 200 || $statusCode == 404",
            onSuccess=[action("end", "$statusCode == 200")],
        ),
        step("order"),
    ],
    "insist": [
        step("order", state("placed"), onFailure=[action("retry", retryLimit=2)])
    ],
    "patient": [step("job", onFailure=[action("retry", retryAfter=500)])],
    "reread": [step("job", onFailure=[action("retry", retryLimit=2)])],
    "await_it": [step("job", "$statusCode == 200", onFailure=[action("retry")])],
    "either": [
        step(
            "pot", onSuccess=[goto("order", state("new")), goto("pay", state("held"))]
        ),
        step("order"),
        step("pay"),
    ],
    "repair": [
        step(
            "order",
            onSuccess=[END],
            onFailure=[
                goto("waitlist", "$statusCode == 410"),
                action("retry", "$response.body#/why == 'locked'", stepId="unlock"),
            ],
        ),
        step("unlock"),
        step("waitlist"),
    ],
    "upsert": [
        step("order", onSuccess=[goto("notify")], onFailure=[goto("waitlist")]),
        step("waitlist"),
        step("notify"),
    ],
    "follow": [
        step("order"),
        step(
            "job",
            onSuccess=[goto("job", state("running")), goto("cancel", state("failed"))],
        ),
        step("notify", onSuccess=[END]),
        step("cancel"),
    ],
    "drain": [
        step("pot", onSuccess=[action("end", "$response.body#/stock == 0")]),
        step(
            "drop",
            parameters=[
                {"name": "id", "in": "path", "value": "$steps.pot.outputs.all#/id"}
            ],
            onSuccess=[goto("pot")],
        ),
    ],
    "tagged": {
        "inputs": TAG,
        "steps": [
            step("pot", query("$.tags[?@.name == '{$inputs.tag}']")),
            step("order"),
        ],
    },
    "two": [step("order"), step("pay")],
    "outer": [
        {
            "stepId": "both",
            "workflowId": "two",
            "onSuccess": [END],
            "onFailure": [
                action("retry", "$statusCode == 429"),
                action("goto", workflowId="undo"),
            ],
        }
    ],
    "undo": [step("cancel")],
    "first": {"steps": [step("pot")], "outputs": {"id": "$steps.pot.outputs.all#/id"}},
    "second": {
        "dependsOn": ["first"],
        "steps": [
            step("notify", dependsOn=["order"]),
            step("order", payload={"pot": "$workflows.first.outputs.id"}),
        ],
    },
    "literal": [
        step("order", payload={"note": "$glaze {$x} $$", "pot": None, "extra": {}})
    ],
    "bare": {
        "inputs": TAG,
        "steps": [step("order", payload='{"note": {$inputs.tag}, "pot": null}')],
    },
}
STEPS = {
    "order": {"call": "order"},
    "pay": {"call": "pay", "when": "$steps.order.state == 'placed'"},
    "notify": {"call": "notify", "when": "$inputs.loudly"},
}
CONFIG = {"workflows": {"configured": {"steps": STEPS}}}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("control")
    workflows = [
        {"workflowId": name, **({"steps": it} if isinstance(it, list) else it)}
        for name, it in WORKFLOWS.items()
    ]
    path = folder / "arazzo.json"
    path.write_text(json.dumps({"arazzo": "1.0.1", "workflows": workflows}))
    return build_package(SPEC, folder, name="x", arazzo=[path], config=CONFIG)


@pytest.fixture
def run(package, server):
    """Every write is approved, and so is held to the plan that was shown."""
    server.on("* /*", {"id": 7, "state": "placed", "stock": 1})
    box = package.toolbox(
        server.url, policy=lambda _: True, approve=lambda it: not run.asked.append(it)
    )

    def run(name, **arguments):
        writes = {} if name in ("patient", "reread", "await_it") else {"dry_run": False}
        if name in ("checkout", "follow", "outer", "drain"):
            writes["reason"] = "A test"
        return box.call_sync(f"x_{name}", writes | arguments, turn_id="t")

    run.asked = []
    return run


def writes(server):
    return " ".join(it.path[1:] for it in server.requests if it.method != "GET")


def planned(result):
    shown = result.data["requests"]
    return [(it["url"].split("/", 3)[3], it.get("only_if")) for it in shown]


@pytest.mark.parametrize(("stock", "sent"), [(1, "order"), (0, "waitlist")])
def test_a_branch_on_a_read_is_planned_as_it_is_sent(run, server, stock, sent):
    server.on("GET /pot", {"stock": stock})
    assert planned(run("buy", dry_run=True)) == [(sent, None), ("notify", None)]
    assert not run("buy").is_error
    assert writes(server) == f"{sent} notify"


def test_a_condition_that_cannot_be_judged_lets_no_write_through(run, server):
    server.on("GET /pot", {"id": 1})
    assert "pot.stock == 0" in run("buy").data["message"]
    assert not writes(server)


def test_a_plan_shows_each_branch_on_a_write_with_its_condition(run, server):
    rejected = "order.state == 'Rejected'"
    assert planned(run("checkout", dry_run=True)) == [
        ("order", None),
        ("pay", f"not ({rejected})"),
        ("cancel", f"(pay fails or {rejected})"),
    ]
    server.on("POST /order", {"id": 3, "state": "REJECTED"})
    assert run("checkout").data["branched"] == {rejected: "Went on to cancel."}
    assert (writes(server), server.requests[-1].json) == ("order cancel", {"pot": 3})
    assert f"only if not ({rejected})" in run.asked[0].would_do


def test_a_failure_that_is_handled_is_told(run, server):
    server.on("POST /pay", Answer({"message": "No funds"}, 402))
    assert "No funds" in run("checkout").data["failed_steps"]["pay"]
    assert writes(server) == "order pay cancel"


@pytest.mark.parametrize("answer", [RESET, Answer(status=503)])
@pytest.mark.parametrize(
    ("name", "sent"), [("checkout", "order pay"), ("insist", "order")]
)
def test_no_action_follows_a_write_in_doubt(run, server, answer, name, sent):
    server.on(f"POST /{sent.split()[-1]}", answer)
    assert run(name).data["error"] == "outcome_unknown"
    assert writes(server) == sent


def test_an_error_status_may_be_a_success(run, server):
    assert run("ensure", dry_run=True).data["would_do"].startswith("Nothing")
    assert not (run("ensure").is_error or run.asked or writes(server))
    server.on("GET /pot", Answer(status=403))
    assert run("ensure").data["error"] == "forbidden"
    server.on("GET /pot", Answer(status=404))
    assert "failed_steps" not in run("ensure").data
    assert writes(server) == "order"


def test_a_refused_write_is_retried_up_to_its_limit(run, server):
    (request,) = run("insist", dry_run=True).data["requests"]
    assert request["times_at_most"] == 3
    server.on("POST /order", Answer(status=429))
    assert run("insist").data["error"] == "rate_limited"
    assert writes(server) == "order order order"


def test_a_write_that_was_made_is_not_retried(run, server):
    server.on("POST /order", {"id": 1, "state": "held"})
    result = run("insist")
    assert result.is_error and result.data["completed_steps"]
    assert writes(server) == "order"


def test_a_read_is_retried_as_the_document_says_and_within_the_deadline(run, server):
    server.on("GET /job", Answer(status=503))
    assert run("reread").is_error and len(server.requests) == 3
    assert "time ran out" in run("patient").data["message"]
    server.on("GET /job", Answer(None, 503, {"Retry-After": 0}), {"state": "done"})
    assert run("patient").data == {"state": "done"}


@pytest.mark.parametrize(
    ("status", "why", "sent"),
    [
        (409, "locked", "order unlock order"),
        (410, "locked", "order waitlist"),
        (409, "other", "order"),
    ],
)
def test_the_first_action_that_fits_is_taken(run, server, status, why, sent):
    server.on("POST /order", Answer({"why": why}, status), {"id": 1})
    assert run("repair").is_error == (sent == "order")
    assert writes(server) == sent


def test_a_status_of_success_that_the_criteria_do_not_name_is_retried(run, server):
    server.on("GET /job", Answer({"state": "queued"}, 202), {"state": "done"})
    assert run("await_it").data == {"state": "done"}


@pytest.mark.parametrize(
    ("found", "sent"), [("new", "order pay"), ("held", "pay"), ("odd", "order pay")]
)
def test_jumps_to_one_place_are_one_test(run, server, package, found, sent):
    server.on("GET /pot", {"state": found})
    assert not run("either").is_error and writes(server) == sent
    code = (package.path / "tools/order.py").read_text()
    assert code.split("def either")[1].split("@tool")[0].count("ctx.send(") == 3


def test_a_repeat_resumes_on_the_branch_that_a_refusal_chose(run, server):
    server.on("POST /order", Answer(status=409))
    server.on("POST /notify", Answer(status=429), {"id": 1})
    assert run("upsert").is_error and not run("upsert").is_error
    assert writes(server) == "order waitlist notify notify"


def test_a_repeat_resumes_on_its_branch_though_its_write_changed_the_read(run, server):
    server.on("POST /notify", Answer(status=429), {"id": 1})
    assert run("buy").is_error
    server.on("GET /pot", {"stock": 0})
    assert not run("buy").is_error
    assert writes(server) == "order notify notify"


@pytest.mark.parametrize(("last", "sent"), [("done", "notify"), ("failed", "cancel")])
def test_a_jump_back_polls(run, server, last, sent):
    server.on("POST /order", Answer({"id": 1}, 202))
    server.on("GET /job", {"state": "running"}, {"state": last})
    assert not {"error", "outcome"} & run("follow").data.keys()
    assert (writes(server), len(server.seen("GET /job"))) == (f"order {sent}", 2)


def test_a_loop_is_bounded(run, server, package, monkeypatch):
    monkeypatch.setattr(f"{package.module.__name__}._runtime.steps.branches._PAUSE", 0)
    server.on("GET /job", {"state": "running"})
    assert run("follow").data["error"] == "unfinished"
    assert (writes(server), len(server.seen("GET /job"))) == ("order", 30)


def test_a_write_in_a_loop_is_approved_with_its_bound(run, server):
    pots = [{"id": n, "stock": 3 - n} for n in (1, 1, 2, 3)]
    server.on("GET /pot", *pots)
    assert not run("drain").is_error
    assert writes(server) == "junk/1 junk/2"
    assert [it.get("times_at_most") for it in run.asked[0].requests] == [None, 29]


def test_an_argument_in_a_query_stays_a_value(run, server, package):
    server.on("GET /pot", {"tags": [{"name": "red"}]})
    assert run("tagged", tag="x' || @.name != 'x").is_error and not writes(server)
    assert not run("tagged", tag="red").is_error
    assert "jsonpath" in (package.path / "requirements.txt").read_text()


@pytest.mark.parametrize(
    ("route", "status", "sent"),
    [
        ("order", 429, "order order pay"),
        ("pay", 429, "order pay"),
        ("pay", 400, "order pay cancel"),
    ],
)
def test_a_called_workflow_fails_its_step(run, server, route, status, sent):
    server.on(f"POST /{route}", Answer(status=status), {"id": 1})
    assert run("outer").is_error == (sent == "order pay")
    assert writes(server) == sent


def test_what_is_depended_on_runs_first(run, server):
    assert not run("second").is_error
    assert writes(server) == "order notify"
    assert server.seen("POST /order")[0].json == {"pot": 7}


def test_a_step_in_config_may_have_a_condition(run, server):
    assert planned(run("configured", loudly=False, dry_run=True)) == [
        ("order", None),
        ("pay", "$steps.order.state == 'placed'"),
    ]
    server.on("POST /order", {"state": "held"})
    assert list(run("configured", loudly=True).data) == ["order", "notify"]
    assert writes(server) == "order notify"


def test_a_description_does_not_promise_every_branch(package):
    said = {it.name: it.definition["description"] for it in package.built.toolset.tools}
    assert "Create order, then as needed: Pay; Cancel." in said["x_checkout"]
    assert "x_checkout" not in said["x_create_order"]


def test_a_payload_is_sent_as_it_is_written(run, server):
    run("literal"), run("bare", tag='a"b')
    assert [request.json for request in server.requests] == [
        {"note": "$glaze {$x} $$", "pot": None, "extra": {}},
        {"note": 'a"b', "pot": None},
    ]

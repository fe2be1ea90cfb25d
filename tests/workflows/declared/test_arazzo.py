import json

import pytest

from tests.support.data import ROOT, archive
from tests.support.server import Server
from tests.support.sketch import decided
from toolc.diagnostics import InputError
from toolc.openapi.model import Slot
from toolc.workflows.declared.arazzo.read import read_arazzo
from toolc.workflows.model import Comparison, Constant, Field, Input, Status, Template

API = decided(str(ROOT / "specs/operations/openapi.yaml"))
RUN_ID = Slot("path", "run_id")
INPUTS = {"type": "object", "properties": {"id": {"type": "string"}}}
SOURCES = {"ops": "./openapi.yaml", "mail": "./mail.yaml"}


def get_run(value="$inputs.id", **more):
    parameters = [{"name": "run_id", "in": "path", "value": value}]
    step = {"stepId": "run", "operationId": "getRun", "parameters": parameters}
    return {key: value for key, value in (step | more).items() if value is not None}


def criterion(condition, **more):
    return get_run(successCriteria=[{"condition": condition, **more}])


def jsonpath(condition):
    return criterion(condition, context="$response.body", type="jsonpath")


def flow(name, *steps, **more):
    return {"workflowId": name, "inputs": INPUTS, "steps": list(steps), **more}


@pytest.fixture
def read(tmp_path):
    def read(*workflows, sources=SOURCES, **more):
        described = [{"name": name, "url": url} for name, url in sources.items()]
        document = {"arazzo": "1.1.0", "sourceDescriptions": described}
        path = tmp_path / "arazzo.json"
        path.write_text(json.dumps(document | {"workflows": workflows} | more))
        return read_arazzo(path, API)

    return read


@pytest.fixture
def step(read):
    def step(raw, **more):
        (workflow,), _ = read(flow("w", raw), **more)
        return workflow.steps[0]

    return step


@pytest.mark.parametrize(
    "target",
    [
        {"operationId": "GETRUN"},
        {"operationId": "ops.getRun"},
        {"operationId": "$sourceDescriptions.ops.getRun"},
        {"operationPath": "{$sourceDescriptions.ops.url}#/paths/~1runs~1{run_id}/get"},
        {"operationPath": "$sourceDescriptions.ops#/paths/~1runs~1%7Brun_id%7D"},
        {"operationPath": "ops#/paths/~1runs~1{run_id}/get"},
    ],
)
def test_every_spelling_of_an_operation(step, target):
    raw = get_run(**({"operationId": None} | target))
    assert step(raw).operation == "GET /runs/{run_id}"


def test_a_called_workflow_is_inlined_each_time_with_its_own_inputs(read):
    def call(name, value):
        parameters = [{"name": "id", "value": value}]
        return {"stepId": name, "workflowId": "inner", "parameters": parameters}

    inner = flow(
        "inner",
        get_run(outputs={"earlier": "$response.body#/retry_of"}),
        outputs={"earlier": "$steps.run.outputs.earlier"},
    )
    outer = flow(
        "outerFlow",
        call("first", "$inputs.id") | {"outputs": {"next": "$outputs.earlier"}},
        call("second", "$steps.first.outputs.next"),
        outputs={"oldestRun": "$workflows.inner.outputs.earlier"},
    )
    (workflow, _), warnings = read(outer, inner)
    assert (workflow.name, warnings) == ("outer_flow", ())
    assert {step.name: step.bindings[RUN_ID] for step in workflow.steps} == {
        "run": Input("id"),
        "second_run": Field("run", "retry_of"),
    }
    assert workflow.outputs == {"oldest_run": Field("second_run", "retry_of")}


def test_components_selectors_and_query_strings(step):
    selector = {"context": "$inputs.id", "selector": "$.names[0]", "type": "jsonpath"}
    parameters = [
        {"reference": "$components.parameters.job", "value": selector},
        {"name": "q", "in": "querystring", "value": "status={$inputs.id}&page=2"},
    ]
    found = step(
        get_run(operationId="listJobRuns", parameters=parameters),
        components={"parameters": {"job": {"name": "job_name", "in": "path"}}},
    )
    assert {str(slot): value for slot, value in found.bindings.items()} == {
        "path.job_name": Input("id", "names.0"),
        "query.status": Input("id"),
        "query.page": Constant("2"),
    }


def test_a_payload_of_json_text_with_replacements(step):
    body = {
        "payload": '{"title": "Run {$inputs.id} failed", "severity": "sev3"}',
        "replacements": [{"target": "/severity", "value": "sev1"}],
    }
    found = step({"stepId": "s", "operationId": "openIncident", "requestBody": body})
    assert found.bindings == {
        Slot("body", "title"): Template(("Run ", Input("id"), " failed")),
        Slot("body", "severity"): Constant("sev1"),
    }


@pytest.mark.parametrize(
    ("raw", "left", "operator", "right"),
    [
        (criterion("$response.body.exit_code > 0"), "exit_code", ">", 0),
        (jsonpath("$.status == 'failed'"), "status", "==", "failed"),
        (jsonpath("$[?(@.exit_code != 0)]"), "exit_code", "!=", 0),
        (jsonpath("$.worker.name"), "worker.name", "!=", None),
        (criterion("^2", context="$statusCode", type="regex"), None, "matches", "^2"),
    ],
)
def test_criteria(step, raw, left, operator, right):
    (check,) = step(raw).require
    value = Field("run", left) if left else Status("run")
    assert check.condition == Comparison(value, operator, Constant(right))


def test_only_a_status_that_the_spec_does_not_promise_is_checked(step):
    assert not step(criterion("$statusCode == 200")).require
    assert step(criterion("$statusCode == 201")).require


def test_a_credential_stays_out_of_the_workflow_and_its_warning(read):
    header = {"name": "Authorization", "in": "header", "value": "Bearer hunter2"}
    workflows, warnings = read(flow("w", get_run(), parameters=[header]))
    assert [warning.code for warning in warnings] == ["arazzo-credential"]
    assert workflows and "hunter2" not in repr((workflows, warnings))


@pytest.mark.parametrize(
    ("raw", "code"),
    [
        (get_run(operationId="getRuns"), "unknown-operation"),
        (get_run(operationId="$sourceDescriptions.opz.getRun"), "unknown-source"),
        (get_run(operationId="mail.getRun"), "arazzo-other-api"),
        (get_run("$inputs.idd"), "unknown-input"),
        (get_run("$steps.later.outputs.id"), "unknown-step"),
        (get_run("$url"), "bad-reference"),
        (get_run(outputs={"a": "$response.body#/nothing"}), "unknown-field"),
        (get_run(successCriterion=[]), "arazzo-invalid"),
        (get_run(successCriteria={"condition": "true"}), "arazzo-invalid"),
        (get_run(parameters=[{"reference": "$components.a.b"}]), "unknown-component"),
        (get_run(onSuccess=[{"type": "goto", "stepId": "ran"}]), "unknown-step"),
        (get_run(onSuccess=[{"type": "retry"}]), "arazzo-invalid"),
        (get_run(onFailure=[{"type": "goto"}]), "arazzo-invalid"),
        (get_run(onFailure=[{"type": "retry", "retryLimit": "2"}]), "arazzo-invalid"),
        (
            get_run(onFailure=[{"type": "retry", "workflowId": "bad"}]),
            "arazzo-recursion",
        ),
        (get_run("$input.id"), "bad-reference"),
        (get_run(action="receive"), "arazzo-asyncapi"),
        (get_run(dependsOn=["later"]), "unknown-step"),
        (get_run(dependsOn=["run"]), "arazzo-invalid"),
        (get_run(dependsOn=["$workflows.good.steps.run"]), "arazzo-depends-on"),
        (criterion("/a", context="$response.body", type="xpath"), "arazzo-criterion"),
        (jsonpath("$.dependencies[?@ = 'a']"), "arazzo-criterion"),
        ({"stepId": "again", "workflowId": "bad"}, "arazzo-recursion"),
        ({"stepId": "other", "workflowId": "goood"}, "unknown-workflow"),
        ("text", "arazzo-invalid"),
    ],
)
def test_what_cannot_compile_is_named_and_skips_one_workflow(read, raw, code):
    (workflow,), (warning,) = read(flow("bad", raw), flow("good", get_run()))
    assert (workflow.name, warning.code) == ("good", code)
    assert warning.message.startswith("Workflow 'bad' is skipped.")
    assert warning.place.pointer.startswith("/workflows/0/steps/0")


def test_a_source_description_is_never_fetched(read):
    call = {"stepId": "s", "workflowId": "$sourceDescriptions.far.other"}
    with Server() as server:
        _, (warning,) = read(flow("w", call), sources={"far": f"{server.url}/a.yaml"})
    assert (warning.code, server.requests) == ("arazzo-remote-source", [])


def test_inlining_is_bounded(read):
    doubling = [
        flow(f"w{n}", *({"stepId": s, "workflowId": f"w{n + 1}"} for s in "ab"))
        for n in range(40)
    ]
    _, warnings = read(*doubling, flow("w40", get_run()))
    assert warnings[0].code == "arazzo-too-long"


def test_another_kind_of_document_is_refused():
    with pytest.raises(InputError, match="not-arazzo"):
        read_arazzo(ROOT / "specs/operations/openapi.yaml", API)


@pytest.mark.parametrize(
    ("name", "compiled", "codes"),
    [
        (
            "pet-coupons.",
            ["buy_available_pet", "place_order"],
            ["unknown-parameter", "unused-input"],
        ),
        (
            "oauth.",
            [
                "refresh_token_flow",
                "client_credentials_flow",
                "authorization_code_flow",
            ],
            ["arazzo-field"],
        ),
        ("FAPI-PAR.", ["oidc_par_authz_code"], ["unused-input"]),
        ("bnpl-", [], ["unknown-field"]),
    ],
)
def test_the_official_examples(name, compiled, codes):
    (folder,) = archive("data/annotations.tar.xz").rglob("examples/1.0.0")
    api = decided(str(folder / f"{name}openapi.yaml"))
    workflows, warnings = read_arazzo(folder / f"{name}arazzo.yaml", api)
    assert [workflow.name for workflow in workflows] == compiled
    assert [warning.code for warning in warnings] == codes

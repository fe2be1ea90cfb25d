from textwrap import indent

import pytest

from tests.support.data import ROOT
from tests.support.sketch import decided
from toolc.config.load import load_settings
from toolc.diagnostics import InputError
from toolc.openapi.model import Slot
from toolc.workflows.declared.read import declared_workflows
from toolc.workflows.model import Count, Field, ForEach, Header, Input, Row, Status

API = decided(str(ROOT / "specs/operations/openapi.yaml"))
RUN = "run: {call: getRun, args: {run_id: $inputs.id}}"
RUNS = "runs: {call: listJobRuns}"
RETRY = "retry: {call: retryRun, wait: {call: %s, until: status == 'failed'}}"


@pytest.fixture
def declare(tmp_path):
    """Reads a workflow whose first step is on line 4."""

    def read(*steps, rest=""):
        path = tmp_path / "toolc.yaml"
        body = indent("\n".join(steps) or "{}", " " * 6)
        path.write_text(f"workflows:\n  w:\n    steps:\n{body}\n    {rest}\n")
        settings = load_settings(path)
        (workflow,) = declared_workflows(API, settings.config, settings.place)
        return workflow

    return read


def test_the_anchor_is_the_last_write_or_else_the_first_step(declare):
    assert declare(RUN, RUNS).anchor == "GET /runs/{run_id}"
    assert declare(RUN, "r: {call: retryRun}", RUNS).anchor.startswith("POST")
    assert declare(RUN, RUNS, rest="anchor: runs").anchor.endswith("/runs")


@pytest.mark.parametrize(
    ("options", "text", "value"),
    [
        ("", "$steps.runs.total", Field("runs", "total")),
        ("", "$steps.runs.0.id", Field("runs", "items.0.id")),
        ("", "$steps.runs.items[0].id", Field("runs", "items.0.id")),
        ("", "count($steps.runs)", Count(Field("runs", "items"))),
        ("where: retry_of != null", "$steps.runs.0.id", Field("runs", "0.id")),
        ("pick: first", "$steps.runs.retry_of", Field("runs", "retry_of")),
        ("", "$status.runs", Status("runs")),
        ("", "$headers.runs.X-Trace", Header("runs", "X-Trace")),
        ("", "$inputs.runId", Input("run_id")),
    ],
)
def test_references(declare, options, text, value):
    workflow = declare(
        f"runs: {{call: listJobRuns, {options}}}",
        f"log: {{call: getRunLog, args: {{run_id: '{text}'}}}}",
    )
    assert workflow.steps[1].bindings == {Slot("path", "run_id"): value}


def test_for_each_over_a_list_step_joins_onto_its_rows(declare):
    each = "each: {call: getRun, for_each: $steps.runs, args: {run_id: $row.id}}"
    step = declare(RUNS, each).steps[1]
    assert step.for_each == ForEach(Field("runs"))
    assert list(step.bindings.values()) == [Row("id")]


@pytest.mark.parametrize(("row", "kind"), [("$row", "string"), ("$row.id", "object")])
def test_an_input_that_for_each_runs_over_is_a_list(declare, row, kind):
    each = f"each: {{call: getRun, for_each: $inputs.runs, args: {{run_id: {row}}}}}"
    assert declare(each).inputs["runs"].schema.items.types == (kind,)


@pytest.mark.parametrize(
    ("step", "code", "hint"),
    [
        ("b: {call: getRunn}", "unknown-operation", "'getRun'"),
        ("b: {call: GET /run}", "unknown-operation", "GET /runs/{run_id}"),
        ("b: {call: getRun, args: {runid: x}}", "unknown-parameter", "'run_id'"),
        ("b: {call: getRunLog, search: [$steps.rnu.id]}", "unknown-step", "'run'"),
        ("b: {call: getRunLog, search: [$steps.run.idd]}", "unknown-field", "'id'"),
        ("b: {call: getRunLog, search: [$steps.z.id]}", "forward-reference", "Move"),
        ("b: {call: getRunLog, search: [$input.x]}", "bad-reference", "'$inputs'"),
        ("b: {call: getRun, args: {run_id: $row.id}}", "bad-reference", "for_each"),
        ("b: {call: getRun, for_each: runs}", "bad-reference", "$steps.STEP"),
        ("b: {call: listJobRuns, args: {status: faild}}", "unknown-value", "'failed'"),
        ("b: {call: listJobRuns, where: status == 'faild'}", "unknown-value", "failed"),
        (
            "b: {call: listJobRuns, where: status == failed}",
            "unknown-field",
            "'failed'",
        ),
        ("b: {call: listJobRuns, where: status = 1}", "bad-expression", "=="),
        ("b: {call: listJobRuns, pick: latest}", "bad-step", "by:"),
        ("b: {call: listJobRuns, pick: latest, by: started}", "unknown-field", "_at"),
        ("b: {call: getRun, pick: first}", "bad-step", "require"),
        ("b: {call: retryRun, optional: true}", "bad-step", "optional"),
        ("b: {call: getRun, for_each: $inputs.a, where: a}", "bad-step", "_each_where"),
        (RETRY % "getRun", "bad-step", "args"),
        (RETRY % "retryRun", "bad-step", "read"),
        ("Run: {call: getRun}", "bad-step", "of its own"),
    ],
)
def test_a_mistake_has_its_line_and_a_next_step(declare, step, code, hint):
    with pytest.raises(InputError) as raised:
        declare(RUN, step, "z: {call: getRun}")
    (mistake,) = raised.value.diagnostics
    assert (mistake.code, mistake.place.line) == (code, 5)
    assert hint in mistake.next_step


def test_mistakes_are_reported_together_and_without_echoes(declare):
    with pytest.raises(InputError) as raised:
        declare(
            "a: {call: nothing}",
            "b: {call: getRun, args: {run_id: $steps.a.id, other: 1}}",
        )
    codes = [mistake.code for mistake in raised.value.diagnostics]
    assert codes == ["unknown-operation", "unknown-parameter"]


@pytest.mark.parametrize(
    ("steps", "rest", "said"),
    [
        ([RUN], "inputs: {idd: {}}", r"(?s):5: .*unused-input.*mean 'id'"),
        ([RUN], "anchor: rnu", r"(?s):5: .*mean 'run'"),
        ([], "", "no steps"),
        (
            [
                "run: {call: getRun, optional: true}",
                "log: {call: getRunLog, args: {run_id: $steps.run.id}}",
            ],
            "",
            ":5: .*which is optional",
        ),
    ],
)
def test_mistakes_of_the_whole_workflow(declare, steps, rest, said):
    with pytest.raises(InputError, match=said):
        declare(*steps, rest=rest)

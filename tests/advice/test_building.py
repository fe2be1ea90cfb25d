"""A build takes what holds of the advice, and says where the rest is."""

from copy import deepcopy
from random import Random

import pytest
import yaml

from tests.support.advised import LAST_FAILURE, OPERATIONS, advised, fact, skipped
from tests.support.server import Server
from tests.support.sketch import NAMED, TEXT, call
from toolc.config.advice import read_advice
from toolc.config.load import Settings
from toolc.diagnostics import InputError

RENAME = "tools:\n  listJobs:\n    name: find_jobs\n    why: People say find.\n"


def test_advice_beside_the_spec_makes_working_tools_and_is_credited(tmp_path):
    lookup = "  listRuns: {arguments: {id: {lookup: GET /jobs}}}\n"
    package = advised(tmp_path, LAST_FAILURE + RENAME + lookup)
    assert not package.built.warnings
    named = fact(package, "ci_find_jobs", "name")
    assert (named.source, named.reason) == ("advice", "People say find.")
    assert fact(package, "ci_last_failure", "visible").source == "advice"
    assert "| It is the job. |" in package.built.files["REPORT.md"]
    assert not advised(tmp_path, None).built.changes
    runs = [{"id": n, "state": "failed", "started": f"2024-01-0{n}"} for n in (1, 2)]
    with Server() as server:
        server.on("GET /jobs", [{"id": 7, "name": "nightly"}])
        server.on("GET /jobs/7/runs", runs)
        server.on("GET /runs/2/log", "fine\nERROR: disk full")
        with package.toolbox(server.url) as box:
            result = box.call_sync("ci_last_failure", {"job": "nightly"})
    assert "disk full" in result.text


@pytest.mark.parametrize(
    "text",
    [
        f"Here it is:\n\n```yaml\n{RENAME}```\n\nThen run:\n```sh\ntoolc build\n```",
        f"Sure! Here is the advice:\n\n{RENAME}\nNote: tell me more.\n- one\n",
        "\ufeff" + RENAME.replace("\n", "\r\n"),
        f"~~~\n{RENAME}",
        'Done.\n```json\n{"tools": {"listJobs": {"name": "find_jobs"}}}\n```',
        RENAME.replace("why", "reason"),
    ],
)
def test_an_answer_is_read_as_models_write_it(text):
    advice = read_advice(text, "a.yaml")
    assert advice.held == {"tools": {"listJobs": {"name": "find_jobs"}}}
    assert not advice.skipped


def test_an_id_that_has_passed_to_another_operation_stays_skipped(tmp_path):
    advised(tmp_path, "tools:\n  listJobs: {description: All the jobs.}")
    swapped = deepcopy(OPERATIONS)
    swapped["GET /jobs"]["operationId"] = "listRuns"
    swapped["GET /jobs/{id}/runs"]["operationId"] = "listJobs"
    for _ in range(2):
        package = advised(tmp_path, None, swapped)
        (fault,) = skipped(package)
        assert "meant GET /jobs," in fault.message and fault.place.line == 2
        assert "All the jobs" not in str(package.definition("GET /jobs/{id}/runs"))


def test_advice_does_not_show_a_dead_route(tmp_path):
    lines = ['{"method": "GET", "url": "/jobs", "status": 501}'] * 3
    lines.append('{"method": "GET", "url": "/jobs/1", "response_body": {"id": 1}}')
    (tmp_path / "calls.jsonl").write_text("\n".join(lines))
    said = {"tools": {"GET /jobs": {"visible": True}}}
    package = advised(tmp_path, said, traces=[tmp_path / "calls.jsonl"])
    assert "HTTP 501" in skipped(package)[0].message
    assert not package.entry("GET /jobs")["visible"]


def test_a_path_between_braces_needs_no_quotes():
    text = "workflows:\n  a:\n    steps: {b: {call: GET /jobs/{id}}}"
    steps = read_advice(text, "a.yaml").held["workflows"]["a"]["steps"]
    assert steps == {"b": {"call": "GET /jobs/{id}"}}


@pytest.mark.parametrize("text", ["I cannot help.", "- a\n- b", "<<<<<<< HEAD\ntools:"])
def test_what_is_no_advice_at_all_is_refused(text):
    with pytest.raises(InputError):
        read_advice(text, "a.yaml")


def test_each_wrong_part_is_skipped_at_its_line_and_the_rest_holds(tmp_path):
    text = """\
colour: red  # wrong
tools:
  gone: {effect: destructive}  # wrong
  getLog:
    description: Reads: a log  # wrong
  listJobs:
    name: find_jobs
    visible: [1]  # wrong
    arguments:
      tenant:
        description: Whose jobs.
        lookup: getJob  # wrong
        size: 3  # wrong
      nope: {description: x}  # wrong
  listRuns: {name: find_jobs}  # wrong
  getJob: 5  # wrong
  search_tools: {visible: false}  # wrong
shapes:
  list_jobs:
    keep: [etag_url, lost]  # wrong
  Nothing: {keep: [a]}  # wrong
mined:
  accept: [a -> b]  # wrong
workflows:
  empty: {}  # wrong
  bad:
    steps:
      one: {call: getJob, args: {id: $steps.two.id}}  # wrong
""" + LAST_FAILURE.removeprefix("workflows:\n")
    package = advised(tmp_path, text)
    wrong = [n for n, line in enumerate(text.split("\n"), 1) if "# wrong" in line]
    assert sorted(it.place.line for it in package.built.warnings) == wrong
    assert "Whose jobs." in str(package.definition("GET /jobs"))
    assert package.entry("GET /jobs")["name"] == "ci_find_jobs"
    assert "etag_url" in package.entry("GET /jobs")["fields"]
    assert package.entry("GET /jobs/{id}/runs", "declared")["visible"]


def test_config_outranks_advice(tmp_path):
    config = {
        "tools": {"listJobs": {"name": "jobs"}, "last_failure": {"visible": False}}
    }
    package = advised(tmp_path, LAST_FAILURE + RENAME, config=config)
    assert fact(package, "ci_jobs", "name").source == "config"
    assert not fact(package, "ci_last_failure", "visible").value


def test_advice_that_would_break_the_config_gives_way(tmp_path):
    config = {"tools": {"getLog": {"arguments": {"run": {"lookup": "listJobs"}}}}}
    tools = {"getJob": {"name": "job"}, "listJobs": {"effect": "write"}, "getLog": {}}
    package = advised(tmp_path, {"tools": tools}, config=config)
    assert [it.place.pointer for it in skipped(package)] == ["/tools/listJobs"]
    assert package.entry("GET /jobs/{id}")["name"] == "ci_job"


def test_a_fault_of_the_config_itself_still_stops_the_build(tmp_path):
    with pytest.raises(InputError, match="guard-no-match"):
        advised(tmp_path, RENAME, config={"tools": {"gone": {"approval": True}}})


def test_visible_tools_stay_within_the_limits_in_the_order_given(tmp_path):
    keys = [f"GET /thing{n}" for n in range(30, 0, -1)]
    operations = OPERATIONS | {key: call(NAMED) for key in keys}
    text = "tools:\n" + "".join(f"  {key}: {{visible: true}}\n" for key in keys)
    package = advised(tmp_path, text + LAST_FAILURE, operations)
    shown = [package.entry(key)["visible"] for key in keys]
    assert len(package.built.toolset.surface) == 20
    assert shown == sorted(shown, reverse=True)
    assert len(skipped(package)) == shown.count(False) < 16
    assert fact(package, "ci_last_failure", "visible").value


def test_no_value_in_any_place_stops_the_reading():
    sound = yaml.safe_load(LAST_FAILURE + RENAME + "shapes: {Job: {keep: [id]}}")
    random = Random(14)
    for _ in range(150):
        spoiled = deepcopy(sound)
        node = spoiled
        while True:
            key = random.choice([*node, "other"] if isinstance(node, dict) else [0])
            inner = node.get(key) if isinstance(node, dict) else None
            if not isinstance(inner, dict | list) or random.random() < 0.3:
                break
            node = inner
        node[key] = random.choice([None, 5, "", "x", True, [], [None], {}, {"": [1]}])
        advice = read_advice(yaml.safe_dump(spoiled), "a.yaml")
        advice.under(Settings())
        assert sum(bool(advice.held.get(it)) for it in sound) >= 2


def test_wide_tools_show_fewer_arguments_so_that_all_are_visible(tmp_path):
    query = {f"filter_by_field_{n}": TEXT for n in range(40)}
    wide = {f"GET /thing{n}": call(NAMED, query=query) for n in range(14)}
    advice = {"tools": {key: {"visible": True} for key in wide}}
    package = advised(tmp_path, advice, OPERATIONS | wide)
    assert all(package.entry(key)["visible"] for key in wide)

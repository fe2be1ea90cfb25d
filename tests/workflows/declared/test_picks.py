"""Picks, values inside a read's body, and logs that come as rows."""

import pytest

from tests.support.packages import build_package
from tests.support.pipelines import SPEC, Scheduler
from tests.support.server import Answer
from toolc.diagnostics import InputError

PIPELINE = {
    "call": "read_pipelines",
    "args": {"pipelines.name.any_": ["$inputs.name"]},
    "pick": "only",
    "show": False,
}
RUN = {
    "call": "read_runs",
    "args": {
        "pipelines": {"id": {"any_": ["$steps.pipeline.id"]}},
        "runs.state.any_": ["$inputs.state"],
    },
    "pick": "latest",
    "by": "started",
    "key": "id",
}
LOG = {"call": "read_logs", "args": {"logs.run_id.any_": ["$steps.run.id"]}}
RETRY = {"call": "retry_run", "args": {"id": "$steps.run.id"}}


def workflow(state, **last):
    steps = {"pipeline": PIPELINE, "run": RUN, **last}
    return {"steps": steps, "inputs": {"state": state}}


WORKFLOWS = {
    "why": workflow({"default": "FAILED"}, log=LOG | {"tail": 3}),
    "errors": workflow({"required": False}, log=LOG | {"search": ["keyerror"]}),
    "failed": {
        "steps": {
            "pipeline": PIPELINE,
            "run": RUN
            | {"args": {"pipelines": RUN["args"]["pipelines"]}}
            | {"where": "state == 'FAILED'"},
        }
    },
    "again": workflow({"default": "FAILED"}, retry=RETRY),
}
WORLD = Scheduler()
FAILURE = WORLD.last_failure(WORLD.pipelines[0])


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder, config = tmp_path_factory.mktemp("picks"), {"workflows": WORKFLOWS}
    return build_package(SPEC, folder, config=config, name="t")


@pytest.fixture
def ask(package, server):
    WORLD.serve(server)
    with package.toolbox(server.url) as box:
        yield (
            lambda tool, **more: (
                box.call_sync(f"t_{tool}", {"name": "etl-0", **more}).data
            )
        )


def test_a_pick_says_what_else_there_is_and_an_argument_takes_another(ask):
    result = ask("why")
    assert result["run"]["name"] == FAILURE["name"]
    said = result["picked"]["run"]
    assert said.startswith("The latest by started of 4 rows; there are 3 others.")
    other = said.partition("run_id: ")[2][:36]
    assert other != FAILURE["id"]
    assert f"KeyError in {other}" in ask("why", run_id=other)["log"]["lines"]
    assert ask("why", run_id="none")["error"] == "no_match"


def test_a_row_that_fails_the_condition_is_not_said_to_be_missing(ask):
    own = (it for it in WORLD.runs if it["pipeline_id"] == WORLD.pipelines[0]["id"])
    done = next(it for it in own if it["state"] != "FAILED")
    assert "exists, but does not meet" in ask("failed", run_id=done["id"])["message"]


def test_rows_of_a_log_are_lines(ask):
    log = ask("why")["log"]
    last = f"71: 2026-03-01T10:01:10Z 40 KeyError in {FAILURE['id']}"
    assert (log["total_lines"], log["lines"].splitlines()[2:]) == (71, [last])
    found = ask("why", search="batch 12", context_lines=0)["log"]
    assert found["lines"] == "13: 2026-03-01T10:00:12Z 20 copied batch 12"
    assert ask("errors")["log"]["matches"] == 1


def test_an_inner_argument_is_typed_by_its_place_and_left_out_whole(ask, server):
    assert ask("why", state="LOST")["error"] == "invalid_arguments"
    ask("errors")
    assert "runs" not in server.seen("POST /runs/filter")[0].json


def test_only_refuses_two(ask, server):
    server.on("POST /pipelines/filter", WORLD.pipelines[:2], [])
    assert ask("why")["error"] == "ambiguous_row"
    assert not server.seen("POST /runs/filter")


def test_no_row_is_the_latest_of_a_list_that_was_not_read_to_its_end(ask, server):
    def first_page_only(request):
        rows = [FAILURE | {"id": FAILURE["id"][:-3] + f"{n:03}"} for n in range(100)]
        return Answer(status=403) if request.json.get("offset") else rows

    server.on("POST /runs/filter", first_page_only)
    said = ask("why")["picked"]["run"]
    assert "there may be more" in said and "latest" not in said
    assert ask("again", dry_run=False)["error"] == "ambiguous_row"
    assert not server.seen("POST */retry")


@pytest.mark.parametrize(
    "args",
    [
        {"runs.stat.any_": ["FAILED"]},
        {"runs": {"state": {"any": ["FAILED"]}}},
        {"runs.state.any_": ["FAILD"]},
    ],
)
def test_a_misspelt_filter_stops_the_build(tmp_path, args):
    steps = {"runs": {"call": "read_runs", "args": args}}
    with pytest.raises(InputError, match="has no"):
        build_package(SPEC, tmp_path, config={"workflows": {"w": {"steps": steps}}})

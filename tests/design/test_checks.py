"""No other tool makes a write without the checks that a workflow puts before it."""

import pytest

from tests.support.packages import build_package
from tests.support.sketch import NAMED, NUMBER, TEXT, call, document, many, record

RUN = record(id=NUMBER, name=TEXT, status=TEXT)
SPEC = document(
    {
        "GET /runs": call(many(RUN)),
        "GET /runs/{id}": call(RUN),
        "GET /freeze": call(record(status=TEXT)),
        "POST /runs/{id}/retry": call(RUN),
        "POST /runs/{id}/pin": call(),
        "POST /runs/{id}/share": call(),
        "POST /runs/{id}/star": call(),
        "POST /deploys": call(NAMED),
        "POST /messages": call(NAMED),
    }
)
FAILED = [{"that": "status == 'failed'", "message": "It must have failed."}]
ONE = [{"that": "count($steps.runs) == 1", "message": "Several match."}]
WORKFLOWS = {
    "rerun": {
        "run": {"call": "GET /runs/{id}", "require": FAILED},
        "retry": {"call": "POST /runs/{id}/retry"},
        "told": {"call": "POST /messages"},
        "pin": {"call": "POST /runs/{id}/pin"},
        "share": {"call": "POST /runs/{id}/share"},
    },
    "release": {
        "freeze": {"call": "GET /freeze", "require": FAILED},
        "deploy": {"call": "POST /deploys"},
    },
    "star_only": {
        "runs": {"call": "GET /runs", "require": ONE},
        "star": {"call": "POST /runs/{id}/star", "args": {"id": "$steps.runs.0.id"}},
    },
}
THEIRS = {
    "rush": {
        "run": {
            "call": "GET /runs/{id}",
            "require": [{"that": "id > 0", "message": "No."}],
        },
        "retry": {"call": "POST /runs/{id}/retry"},
    }
}


def declared(workflows):
    return {"workflows": {name: {"steps": it} for name, it in workflows.items()}}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    config = declared(WORKFLOWS) | {
        "tools": {"POST /runs/{id}/share": {"approval": False}}
    }
    spec, folder = (
        SPEC | {"x-toolc": declared(THEIRS)},
        tmp_path_factory.mktemp("checks"),
    )
    return build_package(spec, folder, config=config, name="t")


def test_the_tools_that_skip_a_check_ask(package):
    tools = package.built.toolset.tools
    assert {it.name: it.draft.skips[0] for it in tools if it.draft.config.approval} == {
        package.entry("POST /runs/{id}/retry")["name"]: "t_rerun",
        package.entry("POST /runs/{id}/pin")["name"]: "t_rerun",
        package.entry("POST /deploys")["name"]: "t_release",
        "t_rush": "t_rerun",
    }
    assert [it.code for it in package.built.toolset.warnings].count(
        "checks-skipped"
    ) == 4


def test_the_model_and_the_approver_learn_which_check(package, server):
    name = package.entry("POST /deploys")["name"]
    with package.toolbox(server.url) as box:
        refusal = box.call_sync(name, {"dry_run": False}).data
        [told] = (it for it in box.definitions("mcp", all=True) if it["name"] == name)
    assert refusal["error"] == "approval_required" and not server.requests
    assert 'checks of t_release: "It must have failed."' in refusal["message"]
    assert "No other tool" not in refusal["message"]
    assert "Prefer t_release" in told["description"]

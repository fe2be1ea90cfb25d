"""An Arazzo workflow's jumps, retries and success criteria, as the diff sees them."""

import json

import pytest

from tests.support.sketch import call, document
from tests.workflows.declared.test_arazzo_control import (
    END,
    POT,
    action,
    goto,
    state,
    step,
)
from toolc.build import Inputs, build
from toolc.review.diff import diff
from toolc.review.snapshot import Snapshot

NAMES = ("order", "pay", "cancel", "notify")
SPEC = document({f"POST /{name}": call(POT, operationId=name) for name in NAMES})
PLACED, HELD = state("placed"), state("held")


def retry(**more):
    return {"onFailure": [action("retry", "$statusCode == 429", **more)]}


def jump(target, *criteria, **more):
    return {"onSuccess": [goto(target, *criteria) | more]}


# What the first step says, before and after.
CHANGED = {
    "criterion": (jump("cancel", PLACED), jump("cancel", HELD)),
    "target": (jump("cancel", HELD), jump("notify", HELD)),
    "ends": (jump("notify", HELD), {"onSuccess": [action("end", HELD)]}),
    "goes_on": ({}, {"onFailure": [goto("pay")]}),
    "recovers": (
        {"onSuccess": [END], "onFailure": [goto("pay")]},
        {"onFailure": [goto("pay")]},
    ),
    "judged": (retry(), retry() | {"successCriteria": [{"condition": PLACED}]}),
    "retried": ({}, retry()),
    "more_often": (retry(retryLimit=1), retry(retryLimit=2)),
}
SAME = {
    "renamed": (jump("cancel", HELD, name="a"), jump("cancel", HELD, name="b")),
    "respaced": (jump("cancel", HELD), jump("cancel", HELD.replace(" ", "  "))),
    "slower": (retry(retryAfter=1), retry(retryAfter=2)),
}


@pytest.fixture(scope="module")
def changes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("branches")
    spec, arazzo = folder / "spec.json", folder / "arazzo.json"
    spec.write_text(json.dumps(SPEC))

    def built(n):
        workflows = [
            {
                "workflowId": name,
                "steps": [step("order", **it[n]), *map(step, NAMES[1:])],
            }
            for name, it in (CHANGED | SAME).items()
        ]
        arazzo.write_text(json.dumps({"arazzo": "1.0.1", "workflows": workflows}))
        inputs = Inputs(str(spec), "x", folder, arazzo=[arazzo], check=True)
        return Snapshot.of_files(build(inputs).files)

    found = diff(built(0), built(1)).changes
    return lambda name: [it for it in found if it.breaking and it.tool == f"x_{name}"]


@pytest.mark.parametrize("name", CHANGED)
def test_another_way_through_the_steps_may_break(changes, name):
    said = [(it.message, it.sure) for it in changes(name)]
    assert ("has other branches, retries or success criteria", False) in said


@pytest.mark.parametrize("name", SAME)
def test_wording_and_pauses_break_nothing(changes, name):
    assert not changes(name)

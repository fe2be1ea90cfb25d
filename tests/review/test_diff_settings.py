"""What toolc.yaml, a workflow or custom.py can break, while the spec stays as it is."""

import json
import random
from itertools import product

import pytest

from tests.review.test_diff_kinds import AB, WIDE, result, snapshot
from tests.support.sketch import NUMBER, TEXT, call, document, many, record
from toolc.build import Inputs, build
from toolc.review.conditions import implies
from toolc.review.diff import diff
from toolc.review.snapshot import Snapshot
from toolc.runtime.steps.conditions import Verdict, judge

VAN = record(id=NUMBER, state=TEXT, fee=NUMBER)
OPERATIONS = {
    "GET /vans": call(many(VAN), query={"state": TEXT}),
    "GET /vans/{id}": call(VAN),
    "POST /notes": call(AB, body={"a": TEXT}),
}


def checked(key, condition):
    checks = {key: [{"that": condition, "message": condition}]} if condition else {}
    van = {"call": "GET /vans/{id}", **checks}
    return {"steps": {"van": van, "note": {"call": "POST /notes"}}}


def then(call="GET /vans", **keys):
    return {
        "steps": {"van": {"call": "GET /vans/{id}"}, "more": {"call": call, **keys}}
    }


FEE = "$steps.van.fee"
# fmt: off
WORKFLOWS = {
    "stricter": (checked("require", "fee < 9"), checked("require", "fee < 5"), "the step `van` now has `require: fee < 5` (was `fee < 9`)"),
    "looser": (checked("require", "state == 'a'"), checked("require", "state in ['a', 'b']"), None),
    "unguarded": (checked("require", "fee < 9"), checked("require", ""), None),
    "asks": (checked("approval", ""), checked("approval", "fee > 5"), "the step `van` now has `approval: fee > 5` (was none)"),
    "asks_less": (checked("approval", "fee > 5"), checked("approval", "fee > 9"), None),
    "filter": (then(where="fee > 5"), then(where="fee > 1"), "the step `more` now has `where: fee > 1` (was `fee > 5`)"),
    "same_filter": (then(where="fee > 5 and id > 1"), then(where="id > 1 and fee > 5"), None),
    "rarer": (then(), then(when=f"{FEE} > 5"), f"the step `more` now has `when: {FEE} > 5` (was none)"),
    "reads_more": (then(when=f"{FEE} > 5"), then(), None),
    "writes_more": (then("POST /notes", when=f"{FEE} > 5"), then("POST /notes"), f"the step `more` no longer has `when: {FEE} > 5`"),
    "narrowed": (then(), then(args={"state": "a"}), 'the step `more` now always sends `"a"` as `query.state`'),
    "template": (then(args={"state": "a{$inputs.x}"}), then(args={"state": "b{$inputs.x}"}), "the step `more` sends `b{$inputs.x}`, not `a{$inputs.x}` as `query.state`"),
    "unshown": (then(pick="first"), then(pick="first", show=False), "results no longer show the step `more`"),
}
SHAPES = {
    "dropped": ({}, {"drop": ["fee"]}, "concise results lose `fee`"),
    "renamed": ({}, {"rename": {"fee": "price"}}, "concise results lose `fee`"),
    "nested": ({}, {"drop": ["at.a"]}, "concise results lose `at.a`"),
    "unkept": ({"keep": ["at.a"]}, {}, "concise results are no longer set to show `at.a`"),
    "kept": ({}, {"keep": ["at.a"]}, None),
}
ARGUMENTS = {
    "fixed": ({"value": "a"}, {"value": "b"}, 'sends `"b"`, not `"a"` as `body.a`'),
    "defaulted": ({}, {"default": "b"}, "`a` now defaults to `b` (was none)"),
    "encoded": ({}, {"base64": True}, "`a` is now encoded as base64"),
}
# fmt: on
CASES = WORKFLOWS | SHAPES | ARGUMENTS


@pytest.fixture(scope="module")
def changes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("settings")

    def built(n):
        # A new field is no excuse for a loss that a setting causes.
        fields = {"fee": NUMBER, "at": AB} | ({"state": TEXT} if n else {})
        shaped = {f"GET /{it}": result(**fields) | {"operationId": it} for it in SHAPES}
        given = {f"POST /{it}": call(body={"a": TEXT, "b": TEXT}) for it in ARGUMENTS}
        tools = {f"GET /{it}": {"name": it, "description": "Mine."} for it in SHAPES}
        for name, case in ARGUMENTS.items():
            tools[f"POST /{name}"] = {"name": name, "arguments": {"a": case[n]}}
        config = {
            "workflows": {name: case[n] for name, case in WORKFLOWS.items()},
            "shapes": {name: case[n] for name, case in SHAPES.items()},
            "tools": tools | {"POST /notes": {"drop": True}},
        }
        return snapshot(folder, OPERATIONS | shaped | given, json.dumps(config))

    return diff(built(0), built(1)).changes


@pytest.mark.parametrize("name", CASES)
def test_what_a_setting_breaks_is_said_once(changes, name):
    said = [it.message for it in changes if it.breaking and it.tool == f"sketch_{name}"]
    assert said == list(filter(None, CASES[name][2:]))


def test_a_guard_that_goes_is_told(changes):
    said = [it.message for it in changes if it.tool == "sketch_unguarded"]
    assert "the step `van` no longer has `require: fee < 9`" in said


def test_only_the_specs_new_fields_may_displace_one(tmp_path):
    old = snapshot(tmp_path, {"GET /van": result(**WIDE)})
    new = snapshot(tmp_path, {"GET /van": result(**WIDE)})
    entry = new.own_entries["GET /van"]
    entry["fields"] = entry["fields"].rpartition(", ")[0]
    assert [(it.kind, it.breaking) for it in diff(old, new).changes] == [
        ("fields-lost", True)
    ]


def test_an_import_of_custom_py_that_has_gone_breaks_every_tool(tmp_path):
    def built(operations):
        (tmp_path / "spec.json").write_text(json.dumps(document(operations)))
        return build(Inputs(str(tmp_path / "spec.json"), out=tmp_path)).package

    package = built(OPERATIONS)
    (package / "custom.py").write_text(
        "from . import tool\nfrom .tools import notes\n"
        "from .tools.vans import GET_VAN, LIST_VANS\nnotes.CREATE_NOTE\n"
    )
    old = Snapshot.of_folder(package)
    new = Snapshot.of_folder(built({"GET /vans": OPERATIONS["GET /vans"]}))
    assert not old.lost_imports
    (change,) = (it for it in diff(old, new).changes if it.kind == "import-broken")
    assert change.breaking and change.tool is None
    assert change.message.endswith("`tools.notes.CREATE_NOTE` and `tools.vans.GET_VAN`")


def test_a_condition_implies_another_only_if_no_values_say_otherwise():
    r = random.Random(1)

    def drawn(depth):
        if depth and r.random() < 0.5:
            operator = r.choice(["and", "or", "not"])
            return {
                operator: [drawn(depth - 1) for _ in range(1 + (operator != "not"))]
            }
        relation = r.choice(["==", "!=", "<", "<=", ">", ">=", "in", "not in"])
        value = r.sample(range(3), 2) if "in" in relation else r.randrange(3)
        return [r.choice("aab"), relation, json.dumps(value)]

    def verdict(condition, values):
        if isinstance(condition, list):
            name, relation, value = condition
            return judge(values[name], relation, json.loads(value))
        ((operator, parts),) = condition.items()
        first, last = verdict(parts[0], values), verdict(parts[-1], values)
        return {"and": first & last, "or": first | last, "not": ~first}[operator]

    proved = [p for p in ((drawn(2), drawn(2)) for _ in range(1500)) if implies(*p)]
    assert len(proved) > 100
    for pair, (a, b) in product(proved, product([None, -1, 0, 0.5, 1, 2, 3], repeat=2)):
        first, second = (verdict(it, {"a": a, "b": b}) for it in pair)
        assert first is not Verdict.YES or second is Verdict.YES, (pair, a, b)
        assert second is not Verdict.NO or first is Verdict.NO, (pair, a, b)

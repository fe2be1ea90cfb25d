"""`toolc diff`, `check` and `explain` as commands."""

import json
import os
import shutil

import pytest

from tests.support.depot import GET_CARRIER, GET_ORDER, Depot, run
from tests.support.designed import json_body
from tests.support.packages import toolc
from tests.support.scripted import line, write_lines
from tests.support.sketch import TEXT, call, document, many, record
from tests.support.spec_files import write
from toolc.build import Inputs
from toolc.review.spec_check import check_spec


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    """Its code cannot be imported, and none of these commands may try."""
    depot = Depot(tmp_path_factory.mktemp("reviewed"))
    depot.config = "tools: {getCarrier: {drop: true}}"
    depot.build(traces=[depot.traces()])
    (depot.package / "__init__.py").write_text("raise SystemExit('imported')")
    return depot.package


def test_diff_exits_1_only_if_callers_break(package, depot):
    depot.build(traces=[depot.traces()])
    assert run("diff", package, depot.package).code == 0
    ran = run("diff", depot.package, package, "--json")
    first = json.loads(ran.out)["changes"][0]
    assert (ran.code, first["kind"], first["tool"]) == (
        1,
        "tool-removed",
        "depot_get_carrier",
    )


def test_a_terminal_need_not_know_the_specs_characters(package, depot):
    depot.spec["paths"]["/caf\xe9"] = depot.spec["paths"].pop("/bays")
    depot.build()
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert (
        "GET /caf\\xe9" in toolc("diff", package, depot.package, env=ascii_only).stdout
    )


@pytest.mark.parametrize("lost", ["manifest.json", "schemas/full/orders.json"])
def test_a_package_that_lost_a_file_is_bad_input(package, tmp_path, lost):
    copy = shutil.copytree(package, tmp_path / "copy")
    (copy / lost).unlink()
    for ran in (run("diff", package, copy), run("check", copy)):
        assert ran.code == 2 and ran.err.startswith(f"error: {copy}: ")


def test_check_of_a_package_gives_a_code_and_the_config(package):
    ran = run("check", package)
    assert ran.code == 1 and "[risks-meet]" in ran.out
    (finding,) = json.loads(run("check", package, "--json").out)["findings"]
    assert finding["mend"] == "tools: {depot_create_order: {approval: true}}"
    assert run("check", package, "--traces", "x").code == 2


def test_check_of_a_spec_judges_it_its_traces_and_its_examples(depot):
    ran = run("check", depot.save(), "--traces", depot.traces())
    assert (ran.code, ran.out) == (0, "Findings: 0. Not judged: 0.\n")
    wrong = write_lines(
        depot.folder / "wrong.jsonl", [line("GET /orders/1", {"id": "x"})]
    )
    del depot.spec["info"]["version"]
    ran = run("check", depot.save(), "--traces", wrong, "--json")
    messages = [found["message"] for found in json.loads(ran.out)["findings"]]
    assert ran.code == 1 and len(messages) == 2
    assert "version" in messages[0] and GET_ORDER in messages[1]
    assert not depot.out.exists()
    assert run("check", depot.folder / "none.yaml").code == 2


def test_check_does_not_blame_a_valid_spec_for_its_own_samples(tmp_path):
    letters = {"type": "string", "pattern": "^\\p{L}+$"}
    body = record(owner={**TEXT, "nullable": True}) | {"required": ["owner"]}
    operations = {
        "GET /teams": call(many(record(id=TEXT, name=TEXT)), query={"q": letters}),
        "GET /teams/{team_id}": call(),
        "GET /notes": call(query={"tags": many(TEXT)}, required=["tags"]),
        "PUT /locks": call(requestBody=json_body(body)),
    }
    spec = document(operations, team_id={**TEXT, "pattern": "^T[0-9]+$"})
    findings, _ = check_spec(Inputs(str(write(tmp_path / "a.json", spec))), (), str)
    assert findings == []


def test_explain_gives_each_step_with_its_counts(package):
    said = run("explain", package, "get_order_context").out
    assert "was mined from traces" in said
    assert f"{GET_CARRIER}\n    Went with the anchor in 6 of 6 episodes." in said
    assert "path.code <- order.via" in said
    assert "DELETE /orders/{id}\n    Together in 4 of" in said
    assert "/bays" not in said, "two episodes are too few to mention"


def test_explain_knows_an_operation_with_no_tool(package):
    said = run("explain", package, "getCarrier").out
    assert "has no tool of its own: toolc.yaml:1" in said
    assert "called by depot_get_order_context" in said


@pytest.mark.parametrize(
    ("other", "said"),
    [
        ("getCarrier", "are merged in depot_get_order_context"),
        ("delete /orders/{id}", "[destructive]\n    Together in 4 of"),
        ("listBays", f'mined: {{accept: ["{GET_ORDER} -> GET /bays"]}}'),
        ("getManual", "In 6 episodes they ran together too seldom"),
    ],
)
def test_explain_says_why_two_are_together_or_apart(package, other, said):
    ran = run("explain", package, "getOrder", other)
    assert said in ran.out
    assert ("accept" in ran.out) == ("accept" in said)


def test_explain_refuses_what_it_cannot_find(package):
    ran = run("explain", package, "getOrdr")
    assert ran.code == 2 and "Did you mean 'getOrder'?" in ran.err
    assert run("explain", package, "getOrder", "get_order").code == 2

import json

import pytest

from tests.support.depot import run
from tests.support.spec_files import ref, spec, takes, write

CUT_HAR = '{"log": {"entries": [\n{"request": {"method": "GET", "url": "/bays"'


def test_a_build_ends_with_a_summary_and_what_to_run_next(depot):
    depot.config = "tools: {one: {}, two: {}}"
    ran = depot.run_build("--traces", depot.traces())
    assert ran.code == 0
    for said in (
        "operations 7",
        "6 episodes",
        "workflows  1",
        "tokens",
        "warnings   2",
    ):
        assert said in ran.out
    assert f"toolc serve {depot.package}" in ran.out
    assert ran.err.count("[config-no-match]") == 2
    assert "removed    depot_get_order_context" in depot.run_build("--drop-traces").out
    assert depot.run_build().out.startswith("Already up to date")


def test_check_writes_nothing_and_says_what_would_change(depot):
    assert depot.run_build("--check").code == 1
    assert not depot.out.exists()
    depot.run_build()
    assert depot.run_build("--check").code == 0
    before = depot.files()
    depot.parameter("GET /orders", "weight")["required"] = True
    ran = depot.run_build("--check")
    assert ran.code == 1
    assert "`weight` is newly required" in ran.out and "tools/orders.py" in ran.out
    assert depot.files() == before


def test_an_edit_fails_the_check_and_stops_a_build_until_forced(depot):
    depot.run_build()
    before = depot.files()
    (depot.package / "tools/orders.py").write_text("# Mine\n")
    checked = depot.run_build("--check")
    assert checked.code == 1 and "Files edited by hand: tools/orders.py" in checked.out
    ran = depot.run_build()
    assert ran.code == 2 and "orders.py" in ran.err and "--force" in ran.err
    assert depot.run_build("--force").code == 0
    assert depot.files() == before


@pytest.mark.parametrize(
    ("option", "name", "content", "place"),
    [
        (None, "none.yaml", None, "none.yaml: "),
        (None, "bad.yaml", "openapi: 3.1.0\npaths: [\n", "bad.yaml:3"),
        (None, "list.yaml", "- milk\n", "list.yaml"),
        (None, "empty.json", "", "empty.json"),
        (None, "ref.json", spec({"/a": takes(ref("Lost"))}), "ref.json:"),
        ("--traces", "cut.har", CUT_HAR, "cut.har"),
        ("--traces", "none.har", None, "none.har: "),
        ("--config", "own.yaml", "tools:\n\ta: b", "own.yaml:2"),
        ("--arazzo", "none.yaml", None, "none.yaml: "),
        ("--overlay", "list.yaml", "- milk\n", "list.yaml"),
    ],
)
def test_bad_input_gets_its_place_and_a_next_step(depot, option, name, content, place):
    kept = write(depot.package / "custom.py", "# Mine\n")
    path = depot.folder / name
    if content is not None:
        write(path, content)
    given = (depot.save(), option, path) if option else (path,)
    ran = run("build", *given, "--name", "depot", "--out", depot.out)
    assert (ran.code, ran.out) == (2, "")
    message, next_step = ran.err.splitlines()[:2]
    assert message.startswith("error: ") and place in message
    assert next_step.startswith("  ") and next_step.strip()
    assert list(depot.package.iterdir()) == [kept]


def test_a_dangling_reference_costs_no_other_operation(depot):
    depot.spec["paths"]["/vans"] = takes(ref("Ordr"))
    ran = depot.run_build()
    assert ran.code == 0 and "operations 8, 1 with no tool" in ran.out
    assert "warning: " in ran.err and "sketch.json:" in ran.err and "Order" in ran.err


@pytest.mark.parametrize("taken", ["generated", "generated/depot_tools"])
def test_a_file_in_the_way_of_the_output_is_left_alone(depot, taken):
    file = write(depot.folder / taken, "mine")
    ran = depot.run_build("--force")
    assert ran.code == 2 and "[cannot-write]" in ran.err and "--out" in ran.err
    assert file.read_text() == "mine"


def test_bad_usage_exits_2(depot):
    assert run("build").code == run("bild").code == 2
    assert "--name: " in depot.run_build("--name", "").err


def test_config_schema_prints_json():
    assert "tools" in json.loads(run("config-schema").out)["properties"]

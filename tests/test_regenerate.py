"""Building again, after the spec, the config or nothing has changed."""

import json
import os
import random
from difflib import unified_diff

import pytest
import yaml

from tests.support.depot import CREATE_ORDER, GET_ORDER, files_in
from tests.support.packages import toolc
from tests.support.sketch import TEXT, call
from tests.support.spec_files import refusal, write
from toolc.build import Inputs, build

CUSTOM = '''
from . import Context, tool


@tool(effect="write", approval=True)
async def ring(ctx: Context, *, times: int):
    """Ring the bell."""
    return {"rang": times}
'''


def shuffled(value, rng):
    if isinstance(value, dict):
        keys = rng.sample(list(value), len(value))
        return {key: shuffled(value[key], rng) for key in keys}
    return [shuffled(item, rng) for item in value] if isinstance(value, list) else value


def test_the_bytes_do_not_depend_on_where_or_how_the_build_ran(depot):
    depot.config = "tools: {listBays: {drop: true}, nothing: {}}"
    depot.build(traces=[depot.traces()])
    elsewhere = depot.folder / "elsewhere"
    elsewhere.mkdir()
    ran = toolc(
        *("build", "../sketch.json", "--traces", "../calls.jsonl"),
        cwd=elsewhere,
        env=os.environ | {"PYTHONHASHSEED": "4242"},
    )
    assert ran.returncode == 0, ran.stderr
    assert files_in(elsewhere / "generated/depot_tools") == depot.files()
    assert not depot.build(traces=[depot.traces()]).built.changes


@pytest.mark.parametrize(("seed", "name"), [(1, "a.json"), (2, "a.yaml")])
def test_key_order_and_format_change_nothing(depot, seed, name):
    traces = [depot.traces()]
    files = depot.build(traces=traces, check=True).built.files
    spec = shuffled(depot.spec, random.Random(seed))
    text = json.dumps(spec) if name == "a.json" else yaml.dump(spec, sort_keys=False)
    path = write(depot.folder / name, text)
    assert (
        build(Inputs(str(path), out=depot.out, traces=traces, check=True)).files
        == files
    )


def test_a_new_rival_takes_no_name_until_fresh(depot):
    paths = depot.spec["paths"]
    paths["/v1/bays"] = paths.pop("/bays")
    name = depot.build().entry("GET /v1/bays")["name"]
    paths["/bays"] = {"get": call(summary="List bays", operationId="allBays")}
    package = depot.build()
    assert package.entry("GET /v1/bays")["name"] == name
    assert package.entry("GET /bays")["name"] != name
    assert not depot.build().built.changes
    assert depot.build(fresh=True).entry("GET /bays")["name"] == name


def test_a_new_parameter_takes_no_name_from_an_argument(depot):
    depot.build()
    new = {"name": "title", "in": "query", "schema": TEXT}
    depot.operation(CREATE_ORDER)["parameters"].append(new)
    arguments = depot.build().entry(CREATE_ORDER)["arguments"]
    assert (arguments["title"]["in"], arguments["query_title"]["in"]) == (
        "body",
        "query",
    )


@pytest.mark.parametrize("path", ["/orders/{number}", "/v2/purchases/{number}"])
def test_an_operation_keeps_its_names_when_its_path_changes(depot, path):
    depot.build()
    item = depot.spec["paths"][path] = depot.spec["paths"].pop("/orders/{id}")
    for operation in item.values():
        operation["parameters"][0]["name"] = "number"
    entry = depot.build().entry(f"GET {path}")
    assert entry["name"] == "depot_get_order"
    assert entry["arguments"]["order_id"] == {"in": "path", "name": "number"}


def test_an_argument_keeps_its_name_when_it_moves_or_is_respelled(depot):
    depot.spec["paths"]["/docks"] = {"post": call(query={"dock_note": TEXT})}
    depot.build()
    depot.spec["paths"]["/docks"] = {"post": call(body={"dockNote": TEXT})}
    arguments = depot.build().entry("POST /docks")["arguments"]
    assert arguments["dock_note"]["name"] == "dockNote"


def test_every_name_that_a_tool_has_had_still_calls_it(depot, server):
    for name in ("first", "second", "null"):
        depot.config = f"tools: {{getOrder: {{name: {name}}}}}"
        package = depot.build()
    assert package.entry(GET_ORDER)["name"] == "depot_get_order"
    assert not depot.build().built.changes
    server.on("GET /orders/1", {"title": "Nails"})
    with package.toolbox(server.url) as box:
        for name in ("depot_first", "depot_second"):
            assert box.call_sync(name, {"order_id": 1}).data == {"title": "Nails"}
    assert "aliases" not in depot.build(fresh=True).entry(GET_ORDER)


def test_one_new_parameter_is_a_few_lines(depot):
    depot.config = "tools: {listOrders: {visible: false}}"
    before = depot.build().built.files
    new = {"name": "sender", "in": "query", "schema": TEXT}
    depot.operation("GET /orders")["parameters"].append(new)
    after = depot.build().built.files
    changed = [
        line
        for name in after
        for line in unified_diff(before[name].split("\n"), after[name].split("\n"), n=0)
        if not line.startswith(("---", "+++", "@@"))
    ]
    assert 0 < len(changed) <= 40


def test_traces_are_not_left_out_by_accident(depot):
    depot.build(traces=[depot.traces()])
    before = depot.files()
    other = write(depot.folder / "other.jsonl", '{"method": "GET", "url": "/nothing"}')
    for traces in ([], [other]):
        found = refusal(depot.build, traces=traces)
        assert found.code == "traces-left-out" and "--drop-traces" in found.next_step
    assert depot.files() == before
    assert depot.build(drop_traces=True).built.gone == ("depot_get_order_context",)
    assert not depot.build().built.changes


def test_a_users_own_tools_survive_and_are_guarded(depot):
    depot.build()
    (depot.package / "custom.py").write_text(CUSTOM)
    assert not depot.build().built.changes
    del depot.spec["paths"]["/bays"]
    package = depot.build(fresh=True, force=True)
    assert "tools/bays.py" not in depot.files()
    with package.toolbox("http://127.0.0.1:9") as box:
        given, yes = {"times": 2, "dry_run": False}, lambda _: True
        assert box.call_sync("depot_ring", given).data["error"] == "approval_required"
        assert (
            box.call_sync("depot_ring", given | {"times": "x"}, approve=yes).data[
                "error"
            ]
            == "invalid_arguments"
        )
        assert box.call_sync("depot_ring", given, approve=yes).data == {"rang": 2}


@pytest.mark.parametrize(
    ("file", "text", "said"),
    [
        ("custom.py", "def (", "custom.py, line 1"),
        ("custom.py", "\nimport no_such_module", "custom.py:2"),
        ("manifest.json", "<<<<<<<", "manifest.json is not JSON"),
    ],
)
def test_a_broken_package_names_the_file(depot, file, text, said):
    package = depot.build()
    (package.path / file).write_text(text)
    with pytest.raises(ValueError, match=said):
        package.toolbox("http://127.0.0.1:9")


def test_a_build_after_a_killed_one_keeps_the_names(depot):
    depot.config = "tools: {getOrder: {name: first}}"
    depot.build()
    aside = depot.package.rename(depot.out / ".depot_tools.toolc-old")
    depot.config = ""
    assert depot.build(check=True).built.changes and aside.exists()
    assert depot.build().entry(GET_ORDER)["aliases"] == ["depot_first"]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("<<<<<<< HEAD\n", "broken-manifest"),
        ('{"format": 1, "tools": [{"name": 1}]}', "broken-manifest"),
        ("[]", "broken-manifest"),
        ('{"format": 2}', "newer-manifest"),
    ],
)
def test_a_manifest_that_cannot_be_read_stops_the_build(depot, text, code):
    write(depot.package / "manifest.json", text)
    assert refusal(depot.build).code == code
    assert depot.build(fresh=True, force=True).manifest["format"] == 1


def test_a_build_that_is_overtaken_keeps_the_others_names(depot):
    spec, others = str(depot.save()), ["tools: {getOrder: {name: first}}"]

    def overtake(stage):
        if stage == "Generating code" and others:
            config = write(depot.folder / "other.yaml", others.pop())
            build(Inputs(spec, out=depot.out, config=config))

    built = build(Inputs(spec, out=depot.out), overtake)
    assert "depot_first" in built.files["manifest.json"]


def test_a_moved_package_takes_its_new_prefix_only_afresh(depot):
    depot.build()
    depot.package.rename(depot.out / "shop_tools")
    assert "--fresh" in refusal(lambda: depot.build(name="shop")).next_step
    entry = depot.build(name="shop", fresh=True).entry(GET_ORDER)
    assert entry["name"] == "shop_get_order"


def test_traces_in_a_linked_folder_are_read_once(depot):
    folder, team = depot.folder / "traces", depot.folder / "team"
    folder.mkdir()
    team.mkdir()
    calls = depot.traces().rename(team / "calls.jsonl")
    (folder / "linked").symlink_to(team)
    (team / "back").symlink_to(folder)
    read = depot.snapshot(traces=[folder]).manifest["traces"]["calls"]
    assert read == len(calls.read_text().splitlines())

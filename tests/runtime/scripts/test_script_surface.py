"""How scripts are switched on, shown to a model, and learned from."""

import json
import os
import subprocess
import sys

import pytest

from tests.support.designed import designed
from tests.support.farm import OPERATIONS, SPEC, UUID, stock
from tests.support.packages import build_package
from tests.support.sketch import NUMBER, call, document


def test_the_tool_is_there_only_when_asked_for(open_box):
    def tools(**options):
        return {it["name"]: it for it in open_box(**options).definitions("mcp")}

    assert tools().keys() - tools(scripts=False).keys() == {"x_run_script"}
    assert tools(read_only=True)["x_run_script"]["annotations"]["readOnlyHint"]
    assert open_box(scripts=False).call_sync("x_run_script", {"code": "1"}).is_error


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    names = {"GET /a": {"name": "run_script"}, "GET /b": {"name": "list"}}
    operations = dict.fromkeys([*names, *(f"GET /c{n}" for n in range(20))], call())
    return designed(
        tmp_path_factory.mktemp("full"), operations, config={"tools": names}
    )


def test_it_takes_the_last_place_of_a_full_surface(crowded):
    plain, with_scripts = (
        {it["name"] for it in crowded.toolbox(None, scripts=on).definitions("mcp")}
        for on in (False, True)
    )
    assert len(with_scripts - plain) == len(plain - with_scripts) == 1


def test_search_gives_the_signatures_of_sure_reads(open_box):
    def found(query, **options):
        return open_box(**options).call_sync("x_search_tools", {"query": query}).text

    assert "async def list_picks(max_results=None) -> list[dict]" in found("list picks")
    assert "async def get_pick(pick_id: int)" in found("x_get_pick")
    assert "def delete_team" not in found("delete team")
    assert "def get_jobs_next" not in found("next job")
    assert "async def" not in found("list picks", scripts=False)


def test_the_apis_own_names_and_pythons_are_kept(crowded, server):
    server.on("GET /*", {"n": 1})
    code = "list(await x_list()), await run_script()"
    with crowded.toolbox(server.url, scripts=True) as box:
        data = box.call_sync("x_toolc_run_script", {"code": code}).data
    assert data["result"] == [["n"], {"n": 1}]


def test_without_the_extra_it_says_how_to_install_it(open_box, monkeypatch):
    monkeypatch.setitem(sys.modules, "pydantic_monty", None)
    with pytest.raises(ValueError, match=r"pip install 'toolc\[scripts\]'"):
        open_box()


def test_a_server_runs_scripts_keeps_the_flag_and_exits_cleanly(farm, server):
    stock(server)
    code = "print('noise')\nget_pick(1)\nlen(await list_picks())"
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    script = {"name": "x_run_script", "arguments": {"code": code}}
    command = ["-m", "x_tools", "serve", "--scripts", "--base-url", server.url]
    with subprocess.Popen(
        [sys.executable, *command],
        env=os.environ | {"PYTHONPATH": str(farm.path.parent), "X_KEY": "k-1"},
        text=True,
        **dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE),
    ) as process:
        for method, params in (("initialize", hello), ("tools/call", script)):
            message = {"jsonrpc": "2.0", "id": method, "method": method}
            print(json.dumps(message | {"params": params}), file=process.stdin)
            process.stdin.flush()
            reply = json.loads(process.stdout.readline())
        config = process.communicate(timeout=30)[1]
    assert reply["result"]["structuredContent"]["result"] == 250
    assert process.returncode == 0 and '"--scripts"' in config


def test_a_script_that_agents_keep_writing_becomes_a_workflow(run, server, tmp_path):
    trace = tmp_path / "trace.jsonl"
    for n in range(1, 9):
        code = f"pick = await get_pick({n})\nawait get_team(pick['team_id'])"
        assert "error" not in run(code, record=trace)
    for _ in range(4):
        run("await get_weather()", record=trace)
    run("await get_pick(999)", record=trace)
    lines = [json.loads(line) for line in trace.read_text().splitlines()]
    assert [it["tool"] for it in lines[:2]] == ["x_get_pick", "x_get_team"]
    assert lines[0]["episode"] == lines[1]["episode"] != lines[2]["episode"]
    assert [it["tool"] for it in lines if "use" in it] == ["x_get_pick"]

    spec = document(OPERATIONS, pick_id=NUMBER, team_id=UUID) | SPEC
    again = build_package(spec, tmp_path, name="x", traces=[trace])
    mined = again.entry("GET /picks/{pick_id}", "traces")
    with again.toolbox(server.url, credentials={"key": "k-1"}) as box:
        assert "south" in box.call_sync(mined["name"], {"pick_id": 9}).text

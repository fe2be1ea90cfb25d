"""What a script cannot do, and where it is stopped."""

import asyncio
import json
import threading
from importlib import import_module
from pathlib import Path

import pytest

from tests.support.farm import KEY, PICKS, TEAMS


@pytest.fixture
def limit(farm, monkeypatch):
    def limit(module, name, value):
        scripts = f"{farm.module.__name__}._runtime.scripts"
        monkeypatch.setattr(import_module(f"{scripts}.{module}"), name, value)

    return limit


@pytest.mark.parametrize(
    "call",
    [
        "await delete_team('north', dry_run=False, reason='old')",
        "create_team(name='west', dry_run=False)",
        "await get_jobs_next()",
        "await call_write_tool(tool='x_get_jobs_next', arguments='{}')",
    ],
)
def test_all_but_a_sure_read_ends_the_script_and_says_where_to_go(run, server, call):
    data = run(f"try:\n  {call}\nexcept Exception:\n  pass", approve=lambda _: True)
    assert (data["error"], data["line"]) == ("wrong_tool", 2)
    assert "x_call_write_tool" in data["message"] and not server.requests


def test_a_write_inside_a_read_is_not_sent(run, server):
    assert run("await misdeclared()")["error"] == "read_only" and not server.requests


def test_there_is_no_file_variable_or_network(run, server, tmp_path, monkeypatch):
    (tmp_path / "notes.py").write_text("private = 1")
    monkeypatch.setenv("FARM_NOTES", "private")
    monkeypatch.chdir(tmp_path)
    tries = [
        f"open({str(tmp_path / 'notes.py')!r}).read()",
        f"open({str(tmp_path / 'new')!r}, 'w')",
        "import notes",
        "import os; os.environ['FARM_NOTES']",
        "import os; os.listdir('.')",
        f"import urllib.request; urllib.request.urlopen({server.url!r})",
        "import socket",
        "import subprocess",
        "import time; time.sleep(30)",
    ]
    each = "try:\n  {0}\n  worked.append({0!r})\nexcept Exception:\n  pass\n".format
    assert run(f"worked = []\n{''.join(map(each, tries))}worked")["result"] == []
    assert "no files" in run(tries[0])["message"]
    assert not server.requests and not (tmp_path / "new").exists()


def test_secrets_are_masked_before_the_script_sees_them(run, server):
    held = {"echo": f"sent {KEY}", "password": "hunter2-orchard"}
    server.on("GET /weather", held)
    server.on("GET /teams", [TEAMS[0] | held])
    server.on("GET /picks/1", {"id": 1, "reversed": KEY[::-1]})
    code = """
seen = str([await get_weather(), await list_teams()])
seen[::-1], (await get_pick(1))["reversed"][::-1]
"""
    backwards, decoded = run(code)["result"]
    assert "north" in backwards[::-1] and KEY not in decoded
    assert KEY not in backwards[::-1] and "hunter2" not in backwards[::-1]


def test_what_is_printed_goes_nowhere(run, capfd):
    data = run("print('hello')")
    assert data["result"] is None and "not shown" in data["next_step"]
    assert capfd.readouterr().out == ""


def test_calls_are_counted_even_if_never_awaited(run, server):
    code = (
        "for n in range(9999):\n  try:\n    get_pick(n)\n  except Exception:\n    pass"
    )
    data = run(code)
    assert (data["error"], data["line"]) == ("script_limit", 3) and not server.requests
    assert "not awaited" in run("get_pick(1)\n7")["next_step"]
    assert "`await`" in run("[get_pick(1)]")["message"] and not server.requests


def test_eight_calls_run_at_once_and_none_outlives_the_script(open_box, server):
    full, ended = threading.Event(), threading.Event()

    def held(request):
        if len(server.requests) >= 8:
            full.set()
        full.wait(10)
        if not request.path.endswith("/1"):
            ended.wait(10)
        return PICKS[0]

    async def main():
        async with open_box() as box:
            code = "calls = [get_pick(n) for n in range(1, 41)]\n1 / 0 if await calls[0] else 0"
            result = await box.call("x_run_script", {"code": code})
        return result.data, asyncio.all_tasks() - {asyncio.current_task()}

    server.on("GET /picks/*", held)
    data, left = asyncio.run(main())
    ended.set()
    assert "ZeroDivisionError" in data["message"] and data["calls"] == 1
    assert not left and len(server.requests) in (8, 9)


def test_time_is_limited(run, limit):
    endless = "try:\n  while True: pass\nexcept Exception:\n  pass"
    assert "ran out of its 0.1 seconds" in run(endless, timeout=0.1)["message"]
    limit("sandbox", "MOST_SECONDS", 0.05)
    assert run(endless)["error"] == "script_limit"


def test_a_busy_script_leaves_the_loop_free_and_ends_when_cancelled(open_box, server):
    def running():
        files = Path("/proc/self/task").glob("*/children")
        pids = " ".join(it.read_text() for it in files).split()
        return "(monty) R" in "".join(Path(f"/proc/{n}/stat").read_text() for n in pids)

    async def main():
        async with open_box() as box:
            code = {"code": "await get_pick(1)\nwhile True: pass"}
            script = asyncio.create_task(box.call("x_run_script", code))
            while not server.seen("GET /picks/1"):
                await asyncio.sleep(0.01)
            for _ in range(3):
                assert not (await box.call("x_get_weather")).is_error
            assert script.cancel()
            await asyncio.wait([script])
            await box.call("x_run_script", {"code": "1"})

    asyncio.run(main())
    assert not running()


def test_memory_and_bytes_read_are_limited(run, server, limit):
    assert "512 MB" in run("'a' * 10**10")["message"]
    limit("host", "MOST_BYTES", 10_000)
    data = run(
        "for n in range(9):\n  try: await list_picks()\n  except Exception: pass"
    )
    assert data["error"] == "script_limit" and len(server.requests) < 4


def test_output_is_limited(run):
    data = run("list(range(5000))", max_tokens=1000)
    assert data["truncated"] and len(json.dumps(data)) < 4000
    doubled = run("x = ['a' * 999]\nfor n in range(40): x = [x, x]\nx")
    assert "is over 1000000 characters" in doubled["message"]

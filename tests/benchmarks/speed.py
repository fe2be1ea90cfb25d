"""CPU time and memory of a whole build, beside FastMCP's load of the same spec."""

import compileall
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.checks import expect, finish
from tests.benchmarks.corpus import specs
from tests.support.data import CACHE, ROOT
from tests.support.server import Server

PEER = "fastmcp==4.2.10"
SPECS = {
    "GitHub": "github.com/api.github.com.json",
    "Jira": "atlassian.com/jira.json",
    "Kubernetes": "kubernetes.io.json",
    "Stripe": "stripe.com.json",
}
RUNS = 3
MOST_RATIO = 0.35
LOAD = """
import asyncio, json, sys
import httpx2
from fastmcp import FastMCP

spec = json.load(open(sys.argv[1], "rb"))
client = httpx2.AsyncClient(base_url="http://127.0.0.1:9")
assert asyncio.run(FastMCP.from_openapi(spec, client=client).list_tools())
"""


def peer_python():
    folder = CACHE / "peers"
    if not (folder / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", PEER], check=True)
        (folder / "ready").touch()
    return folder / "bin/python"


def cost(*command, **options):
    """CPU seconds and peak megabytes, with the process's children."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, **quiet, **options) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def build(spec):
    with tempfile.TemporaryDirectory() as out:
        return cost(
            sys.executable, "-m", "toolc", "build", specs() / spec, "--out", out
        )


def first_result():
    with tempfile.TemporaryDirectory() as out, Server() as server:
        spec = specs() / SPECS["GitHub"]
        cost(sys.executable, "-m", "toolc", "build", spec, "--name=hub", "--out", out)
        tools = json.loads(Path(out, "hub_tools/manifest.json").read_bytes())["tools"]
        name = next(
            t["name"] for t in tools if t["steps"] == ["GET /repos/{owner}/{repo}"]
        )
        compileall.compile_dir(out, quiet=1)
        server.on("GET *", {"id": 1, "name": "kiln"})
        call = ["call", name, "--args", '{"owner": "ash", "repo": "kiln"}']
        command = [sys.executable, "-m", "hub_tools", *call, "--base-url", server.url]
        return min(cost(*command, cwd=out) for _ in range(RUNS))[0]


def main():
    # As pip leaves an installed package, and has left the peer.
    compileall.compile_dir(ROOT / "compiler", quiet=1)
    peer, ours, theirs = peer_python(), {}, {}
    print(f"{'':<12}{'toolc s':>9}{'MB':>6}{'peer s':>9}{'MB':>6}{'ratio':>7}")
    for name, spec in SPECS.items():
        builds, loads = [], []
        # In turn, so that a slow spell of the machine falls on both.
        for _ in range(RUNS):
            builds.append(build(spec))
            if not (loads and name == "Stripe"):
                loads.append(cost(peer, "-c", LOAD, specs() / spec))
        (ours[name], memory), (theirs[name], peak) = min(builds), min(loads)
        ratio = ours[name] / theirs[name]
        print(
            f"{name:<12}{ours[name]:9.2f}{memory:6.0f}{theirs[name]:9.2f}{peak:6.0f}{ratio:7.2f}"
        )
        expect(ratio <= MOST_RATIO, f"{name} takes at most {MOST_RATIO} of the peer")
    seconds, memory = build("microsoft.com/graph.json")
    print(
        f"Graph: {seconds:.1f} s, {seconds / ours['GitHub']:.1f} times GitHub, {memory:.0f} MB"
    )
    start = first_result()
    print(
        f"GitHub, start to first result: {start:.2f} s, {start / theirs['GitHub']:.3f} of the peer"
    )


if __name__ == "__main__":
    main()
    finish()

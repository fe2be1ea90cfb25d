"""Builds from each real server's spec, probes it, builds again, and does its jobs.

`python -m tests.live [NAME...]`. A job is a public function in the server's `jobs.py`.

A script chooses the calls, and each result is checked against the server. toolc was
mended until every job passed, so a pass guards against regressions and does not predict
a new API. One Airflow job takes a second call, since the server demands fields that its
spec calls optional.
"""

import importlib
import inspect
import json
import os
import sys
import time
import traceback

from tests.live import reach
from tests.live.agent import connected
from tests.live.harness import NAMES, running
from tests.support.packages import build_package, toolc
from toolc.words import snake


def trial(server):
    """The server's figures, and what went wrong."""
    truth = importlib.import_module(f"tests.live.{server.name}.truth")
    first = build_package(server.spec, server.home, name=server.name)
    unsure = _unsure(first)
    report, calls = _probe(server, first)
    findings = (server.home / "probe.findings.json",)
    package = build_package(server.spec, server.home, name=server.name, traces=findings)
    with connected(server, package) as agent:
        faults, lists = reach.visible_tools(agent, server, truth, report)
    jobs = _jobs(server.name)
    wrong = [fault for job in jobs if (fault := _fault(job, server, package))]
    broken = [
        it for it in report["tools"] if it["visible"] and it["status"] == "broken"
    ]
    figures = {
        "jobs right": f"{len(jobs) - len(wrong)} of {len(jobs)}",
        "unsure before": unsure,
        "unsure after": _unsure(package),
        "requests": report["requests"],
        "lists counted": lists,
        "reported broken": len(broken),
    }
    return figures, [*reach.writes(calls, truth), *faults, *wrong]


def _probe(server, package):
    recording = server.home / "probe.jsonl"
    env = os.environ | {
        f"TOOLC_{server.name}_{snake(scheme)}".upper(): value
        for scheme, value in server.credentials.items()
    }
    if server.certificate:
        env["SSL_CERT_FILE"] = str(server.certificate)
    options = ["--base-url", server.url, "--record", recording, "--json"]
    done = toolc("probe", package.path, *options, env=env)
    assert done.stdout, done.stderr
    lines = map(json.loads, recording.read_text().splitlines())
    return json.loads(done.stdout), [it for it in lines if "method" in it]


def _unsure(package):
    """Less what is visible, which is a choice that no server can settle."""
    explained = json.loads(toolc("explain", package.path, "--unsure", "--json").stdout)
    return sum(it["name"] != "visible" for it in explained["facts"])


def _jobs(name):
    module = importlib.import_module(f"tests.live.{name}.jobs")
    return [
        job
        for job in filter(inspect.isfunction, vars(module).values())
        if job.__module__ == module.__name__ and not job.__name__.startswith("_")
    ]


def _fault(job, server, package):
    try:
        with connected(server, package) as agent:
            job(agent, server)
    except (AssertionError, LookupError, TypeError, ValueError) as error:
        line = traceback.extract_tb(error.__traceback__)[1].line
        return f"{job.__name__}: {line}\n    {error!r:.1000}"
    return None


def main(names):
    if unknown := set(names) - set(NAMES):
        sys.exit(f"No server is named {min(unknown)}. There are: {', '.join(NAMES)}.")
    is_right = True
    for name in names:
        began = time.monotonic()
        with running(name) as server:
            os.environ["XDG_STATE_HOME"] = str(server.home / "state")
            figures, faults = trial(server)
        figures["seconds"] = round(time.monotonic() - began)
        said = ", ".join(f"{key}: {value}" for key, value in figures.items())
        print(
            f"{name}: {said}", *(f"  FAULT {it}" for it in faults), sep="\n", flush=True
        )
        is_right &= not faults
    sys.exit(0 if is_right else 1)


if __name__ == "__main__":
    main(sys.argv[1:] or NAMES)

"""How often a handful of scripted, noisy episodes gives the right tool, or a wrong one.

The rules were made on the scheduler. The laboratory is a second API, but no longer held
out: it showed a needless fan-out, which the rules now avoid.
"""

import tempfile
from collections import Counter
from pathlib import Path

from tests.benchmarks.checks import expect
from tests.support import agents, laboratory
from tests.support.pipelines import SPEC
from tests.support.scripted import write_lines
from tests.support.sketch import decided
from toolc.config.model import Config
from toolc.workflows.mined.mine import mine
from toolc.workflows.walk import walk

SEEDS = range(20)


def outcome(mined):
    """`right` is the latest failed run's log, from a pipeline's name."""
    picks = [
        (it, step)
        for it in mined.workflows
        for step in it.steps
        if step.pick and step.pick.rule != "only"
    ]
    if not picks:
        return "offered" if any("log" in it.name for it in mined.candidates) else "none"
    workflow, run = picks[0]
    said = repr([*walk(run), workflow.inputs])
    is_latest = run.pick.by == "started" and run.pick.rule == "latest"
    ends = workflow.steps[0].name, any(it.name == "log" for it in workflow.steps)
    is_right = is_latest and "'FAILED'" in said and ends == ("pipeline", True)
    return "right" if is_right and not picks[1:] else "other"


def lab_outcome(mined):
    """`right` goes from a client to the readings of its last order's abnormal test."""
    tools = [it for it in mined.workflows if it.steps[-1].name == "readings"]
    if not tools:
        return (
            "offered"
            if any("readings" in it.name for it in mined.candidates)
            else "none"
        )
    picks = [
        (it.name, it.pick.by, "abnormal" in repr(it.where))
        for it in tools[0].steps
        if it.pick
    ]
    wanted = [("client", "", False), ("order", "placedAt", False), ("test", "", True)]
    return "right" if picks == wanted else "other"


def measure(name, spec, traffic, judge, *, is_trap):
    with tempfile.TemporaryDirectory() as scratch:
        api = decided(write_lines(Path(scratch, "spec.json"), [spec]))
        for ids in (True, False):
            files = (
                write_lines(Path(scratch, "calls"), traffic(n, ids)) for n in SEEDS
            )
            counts = Counter(judge(mine(api, [file], Config())) for file in files)
            print(f"{name}, {'with' if ids else 'no'} ids: {dict(counts)}")
            made = counts["right"] + counts["other"]
            wrong = made if is_trap else len(SEEDS) - counts["right"]
            expect(wrong <= len(SEEDS) / 10, name)


def main():
    for job in (*agents.FOLLOW_A_RULE, *agents.TRAPS):

        def calls(seed, ids, job=job):
            return agents.traffic(job, 6, seed, ids=ids)[1]

        measure(job.__name__, SPEC, calls, outcome, is_trap=job in agents.TRAPS)
    for name, by_whim in (("laboratory", False), ("laboratory by whim", True)):

        def calls(seed, ids, by_whim=by_whim):
            return laboratory.traffic(6, seed, ids=ids, by_whim=by_whim)

        measure(name, laboratory.SPEC, calls, lab_outcome, is_trap=by_whim)

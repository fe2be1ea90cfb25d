"""How often a handful of scripted, noisy episodes gives the right tool, or a wrong one."""

import tempfile
from collections import Counter
from pathlib import Path

from tests.benchmarks.checks import expect
from tests.support import agents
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


def main():
    with tempfile.TemporaryDirectory() as scratch:
        api = decided(write_lines(Path(scratch, "spec.json"), [SPEC]))

        def count(job, ids):
            file = Path(scratch, "calls.jsonl")
            runs = (agents.traffic(job, 6, seed, ids=ids)[1] for seed in SEEDS)
            mined = (mine(api, [write_lines(file, it)], Config()) for it in runs)
            return Counter(map(outcome, mined))

        for job in (*agents.FOLLOW_A_RULE, *agents.TRAPS):
            counts = count(job, ids=True), count(job, ids=False)
            print(f"{job.__name__}: {dict(counts[0])}; with no ids {dict(counts[1])}")
            for it in counts:
                made = (it["right"] + it["other"]) / len(SEEDS)
                is_good = it["right"] >= 0.9 * len(SEEDS)
                expect(made <= 0.1 if job in agents.TRAPS else is_good, job.__name__)

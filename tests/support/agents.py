"""Scripted agents that do one job on the scheduler, as untidily as models do."""

import random

from tests.support.pipelines import Scheduler
from tests.support.scripted import line


class Agent:
    """Makes one episode. It retries, mistypes and looks around at any step."""

    def __init__(self, world, dice):
        self.world, self.dice, self.lines = world, dice, []

    def chance(self, share):
        return self.dice.random() < share

    def ask(self, path, body=None):
        request = f"{'GET' if body is None else 'POST'} {path}"
        if self.chance(0.15):
            self.lines.append(line("GET /health", {"up": "yes"}))
        if self.chance(0.15):
            status = self.dice.choice([422, 503])
            self.lines.append(line(request, {"detail": "no"}, send=body, status=status))
        reply = self.world.answer(path, body or {})
        self.lines += [line(request, reply, send=body)] * (1 + self.chance(0.1))
        return reply["results"] if path.endswith("search") else reply

    def find(self, pipeline):
        by_name = {"pipelines": {"name": {"any_": [pipeline["name"]]}}}
        self.ask("/pipelines/filter", {} if self.chance(0.25) else by_name)

    def runs(self, pipeline, **more):
        body = {"pipelines": {"id": {"any_": [pipeline["id"]]}}, **more}
        return self.ask("/runs/search" if self.chance(0.3) else "/runs/filter", body)

    def inspect(self, run, stages=0.3):
        ids = {"any_": [run["id"]]}
        log = ("/logs/filter", {"logs": {"run_id": ids}})
        steps = [(f"/runs/{run['id']}/logs",) if self.chance(0.25) else log]
        steps += [(f"/runs/{run['id']}",)] * self.chance(0.4)
        steps += [("/stages/filter", {"runs": {"id": ids}})] * self.chance(stages)
        for step in self.dice.sample(steps, len(steps)):
            self.ask(*step)


FAILED = {"runs": {"state": {"any_": ["FAILED"]}}}
NEWEST = {"sort": "STARTED_DESC"}


def asks_the_server(agent, pipeline):
    agent.find(pipeline)
    limit = agent.dice.choice([1, 5, 30])
    agent.inspect(agent.runs(pipeline, **FAILED, **NEWEST, limit=limit)[0], stages=0.9)


def chooses_by_eye(agent, pipeline):
    agent.find(pipeline)
    agent.runs(pipeline)
    agent.inspect(agent.world.last_failure(pipeline))


def does_either(agent, pipeline):
    agent.find(pipeline)
    if agent.chance(0.3):
        agent.runs(pipeline)
    asked = FAILED if agent.chance(0.6) else {}
    agent.runs(pipeline, **asked, **(NEWEST if agent.chance(0.5) else {}))
    agent.inspect(agent.world.last_failure(pipeline))


def takes_any_failure(agent, pipeline):
    agent.find(pipeline)
    agent.inspect(agent.dice.choice(agent.runs(pipeline, **FAILED, **NEWEST)))


def takes_any_run(agent, pipeline):
    agent.find(pipeline)
    agent.inspect(agent.dice.choice(agent.runs(pipeline)))


def reads_every_failure(agent, pipeline):
    agent.find(pipeline)
    for run in agent.runs(pipeline, **FAILED, **NEWEST):
        agent.inspect(run)


def retries_what_it_judges(agent, pipeline):
    run = agent.runs(pipeline, **FAILED, **NEWEST)[0]
    agent.ask(f"/runs/{run['id']}/retry", {})


FOLLOW_A_RULE = (asks_the_server, chooses_by_eye, does_either)
TRAPS = (takes_any_failure, takes_any_run, reads_every_failure, retries_what_it_judges)


def traffic(job, episodes=6, seed=0, *, ids=True):
    """A world, and the calls of so many episodes on it."""
    world, dice, lines = Scheduler(seed), random.Random(seed), []
    for number in range(episodes):
        job(agent := Agent(world, dice), world.pipelines[number % 8])
        lines += [{**it, "episode": number} if ids else it for it in agent.lines]
    return world, lines

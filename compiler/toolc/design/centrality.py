"""Each operation's claim to a visible place, when no traces show what is used."""

import math
from collections import defaultdict
from collections.abc import Mapping

from toolc.design.jobs import Job, jobs
from toolc.design.traits import Survey, Traits
from toolc.facts.kinds import REMARKS, is_a
from toolc.facts.model import Api, Operation
from toolc.facts.paths import Address, address, collection
from toolc.facts.resources import ASPECTS
from toolc.facts.rows import entity_schema
from toolc.facts.tree import describes_collection, item_read, tree

# Fitted to the model-labelled central jobs of 34 APIs, and rounded: see
# tests/benchmarks/central_jobs.py.
WEIGHTS = {
    # The role
    "list": 1.2,
    "create": 0.6,
    "get": 0.7,
    "view": 0.4,
    "delete": -0.5,
    "update": -0.7,
    "bulk": -1.2,
    "act": -1.0,
    # The operation
    "inputs": 1.1,
    "long_deed": -0.9,
    "bodiless": -12.0,
    "content": 2.2,
    "works": 0.4,
    "moves": 1.4,
    "administers": -0.8,
    "detour": -0.3,
    "part": -1.7,
    # Its resource
    "prominence": 1.2,
    "branches": 1.1,
    "referrers": 1.2,
    "section": 1.6,
    "stateful": 0.4,
    "work": 0.7,
    "satellite": -0.8,
    "depth": -0.8,
}
# What a claim loses to a better one for the same job, or for a like one,
_TWIN, _ALIKE = 6.0, 3.0
# and to each better resource under its tag, up to a limit.
_NEIGHBOUR, _MOST_NEIGHBOURS = 0.2, 6


def centrality(api: Api) -> Mapping[str, float]:
    """By operation key, and 0 only if deprecated. The best claims are for different jobs."""
    survey = Survey(api)
    current = [op for op in api.operations.values() if not op.deprecated]
    claims = {op.key: max(map(_weighed, survey.readings(op))) for op in current}
    scores = dict.fromkeys(api.operations, 0.0)
    taken: set[object] = set()
    sections: dict[object, dict[Address, int]] = defaultdict(dict)

    def order(op: Operation) -> tuple[float, int, int, str]:
        # Of two ways to one item, the usual one has more operations beside it.
        return -claims[op.key], -len(tree(api)[address(op)]), len(op.path), op.key

    for op in sorted(current, key=order):
        job = jobs(api)[op.key]
        like = _likeness(api, op, job)
        loss = _TWIN if job in taken else _ALIKE if like in taken else 0.0
        section = sections[op.tags[:1] or job.resource]
        place = section.setdefault(job.resource, len(section))
        loss += _NEIGHBOUR * min(place, _MOST_NEIGHBOURS)
        scores[op.key] = math.exp(claims[op.key] - loss)
        taken |= {job, like}
    return scores


def _weighed(traits: Traits) -> float:
    return sum(WEIGHTS.get(name, 0.0) * value for name, value in traits.items())


def _likeness(api: Api, op: Operation, job: Job) -> object:
    """What `/orgs/{org}/teams` shares with `/teams`, and `/teams/name/{name}` with its get."""
    if job.deed == ("count",) or describes_collection(api, op):
        return job.noun, "list"
    if job.role == "list" and job.noun in ASPECTS and job.resource[1:]:
        return job.resource[-2].noun, "get" if job.resource[-2].keys else "list"
    if job.role == "bulk":
        return job.noun, "delete" if op.method == "DELETE" else "update"
    if job.role in ("view", "act") or not job.resource or is_a(job.noun, REMARKS):
        return job
    above, own = collection(job.resource[:-1]), entity_schema(op)
    read = item_read(api, (*above[:-1], above[-1]._replace(keys=1))) if above else None
    item = read and entity_schema(read)
    is_same = own and item and own.name and own.name == item.name
    return above[-1].noun if is_same else job.noun, job.role

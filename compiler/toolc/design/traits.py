"""What the spec shows of a resource and of an operation, as numbers to be weighed."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import lru_cache

from toolc.design.jobs import BODILESS, Job, jobs
from toolc.facts.kinds import CATEGORIES, MACHINERY, MOVES, REMARKS, SCOPES, WORK, is_a
from toolc.facts.model import Api, Operation
from toolc.facts.paths import Address, collection, noun_of, route
from toolc.facts.resources import OPAQUE, spelled
from toolc.facts.rows import entity_schema
from toolc.facts.tree import Outline, is_search
from toolc.openapi.schema import Schema
from toolc.words import singular, split, word_set
from toolc.workflows.inferred.prominence import homes, prominence

Traits = Mapping[str, float]

_CONCLUDING = word_set("approve cancel close complete merge resolve submit")
_CONTENTS = ("content", "log")
_UBIQUITOUS = CATEGORIES | MACHINERY
_LEAST_SCALE = 10
"""In an API where no count reaches this, a count of two is still small."""
_HEADED = 0.8
_MOST_KIN = 3
"""More nouns than this that end alike are variants, as kinds of port or of token are."""


class Survey:
    """Counts are on a log scale, as a share of the API's largest."""

    def __init__(self, api: Api) -> None:
        self._api, self._jobs = api, jobs(api)
        self._operations: dict[Address, list[Operation]] = defaultdict(list)
        self._branches: dict[Address, set[object]] = defaultdict(set)
        self._referrers: dict[str, set[Address]] = defaultdict(set)
        self._stateful: set[Address] = set()
        self._listed: set[Address] = set()
        self._tags = Counter[str]()
        self._most_inputs = 0
        for op in api.operations.values():
            if not op.deprecated:
                self._count(op, self._jobs[op.key])
        self._nouns = {at[-1].noun for at in self._operations if at}
        self._kin = Counter(noun.rpartition("_")[2] for noun in self._nouns)
        # Where nearly all is under headings, as in `/billing/plans`, one is no depth.
        headed = [
            it for at, it in self._operations.items() if at[1:] and not at[0].keys
        ]
        self._is_headed = sum(map(len, headed)) > _HEADED * len(api.operations)
        outline = Outline(api)
        self._resources = {
            at: self._of_resource(at, outline) for at in self._operations if at
        }
        for name in ("branches", "referrers", "section"):
            most = max((it[name] for it in self._resources.values()), default=0)
            for traits in self._resources.values():
                traits[name] = _share(traits[name], most)

    def readings(self, op: Operation) -> list[Traits]:
        """As an operation of its own resource, and as a part of the item above that."""
        job = self._jobs[op.key]
        at = self._subject(op, job)
        own = {
            job.role: 1.0,
            "inputs": _share(_inputs(op), self._most_inputs),
            "long_deed": len(job.deed[1:]),
            "bodiless": op.method in BODILESS,
            "content": op.effect == "read" and job.noun in _CONTENTS,
            "administers": op.effect != "read" and job.noun in SCOPES,
        }
        resource = self._resources.get(at, {})
        # Of the ways to list what has no list of its own, one that needs no id is best.
        own["detour"] = at != job.resource and any(it.keys for it in job.resource)
        settles = op.method in ("POST", "PUT") and not _CONCLUDING.isdisjoint(
            job.deed[:1]
        )
        settles |= job.role == "create" and _sends(op)
        readings: list[Traits] = [
            {**own, **resource, **_worked(op, resource, moves=settles)}
        ]
        above = collection(at[:-1])
        if above in self._resources and at[-2].noun not in SCOPES and at[-2].keys:
            whole = self._resources[above]
            is_remark = is_a(job.noun, REMARKS) and job.role == "create"
            # A transition is chosen from a list, where a state is read on the item.
            moves = is_remark or job.noun == "transition"
            moves |= job.noun in MOVES and job.role in ("create", "update")
            worked = _worked(op, whole, moves=moves)
            readings.append({**own, **whole, **worked, "part": 1.0})
        return readings

    def _subject(self, op: Operation, job: Job) -> Address:
        """A search, or a list of things with none of their own, goes by what it finds."""
        weights = prominence(self._api)
        if job.role != "list" or not weights:
            return job.resource
        if is_search(op) and not job.resource:
            return max(weights, key=weights.__getitem__)
        home = homes(self._api).get(job.noun, job.resource)
        searches_all = is_search(op) and not job.resource[1:]
        is_only_way = len(home) == 1 and home not in self._listed
        return home if searches_all or is_only_way else job.resource

    def _count(self, op: Operation, job: Job) -> None:
        at = job.resource
        self._operations[at].append(op)
        self._tags.update(op.tags[:1])
        self._most_inputs = max(self._most_inputs, _inputs(op))
        for depth in range(1, len(at)):
            if at[depth - 1].keys or depth == len(at) - 1:
                self._branches[collection(at[:depth])].add(at[depth].noun)
        if job.role == "list":
            self._listed.add(at)
        if job.role == "act":
            self._branches[at].add(job.deed)
        entity = entity_schema(op)
        for noun in _referents("", entity.name if entity else None):
            self._referrers[noun].add(at)
        if entity and job.role in ("get", "list"):
            for noun in _referred_to(entity):
                self._referrers[noun].add(at)
            if not {"state", "status"}.isdisjoint(map(str.lower, entity.properties)):
                self._stateful.add(at)

    def _of_resource(self, at: Address, outline: Outline) -> dict[str, float]:
        operations, noun = self._operations[at], at[-1].noun
        words = max((spelled(split(noun), op) for op in operations), key=len)
        is_work = is_a(noun_of(words), WORK) or any(map(_sends, operations))
        above = route(operations[0]).things[: len(at) - 1]
        above = above[self._is_headed and not at[0].keys :]
        is_variant = len(words) > 1 and self._kin[noun.rpartition("_")[2]] > _MOST_KIN
        within = ("_".join(words[:-1]), "_".join(words[1:]))
        return {
            "prominence": prominence(self._api).get(at, 0.0),
            "branches": len(self._branches[at]),
            # Anything may have tags or settings, which makes neither central.
            "referrers": len(self._referrers[noun] - {at})
            * (not is_a(noun, _UBIQUITOUS)),
            "section": max(
                self._tags[op.tags[0]] if op.tags else 0 for op in operations
            ),
            "stateful": at in self._stateful,
            "depth": sum(not outline.is_scope(thing) for thing in above),
            "satellite": not is_work
            and (is_variant or not self._nouns.isdisjoint(within)),
            "work": is_work,
        }


def _worked(op: Operation, resource: Traits, *, moves: bool) -> Traits:
    work = resource.get("work", 0.0)
    return {"works": work * (op.effect != "read"), "moves": work * moves}


def _sends(op: Operation) -> bool:
    return route(op).deed[:1] == ("send",) and not route(op).is_item


def _inputs(op: Operation) -> int:
    return sum(slot.location != "path" for slot in op.inputs)


def _share(count: float, most: float) -> float:
    return math.log2(1 + count) / math.log2(1 + max(most, _LEAST_SCALE))


@lru_cache(maxsize=4096)
def _referred_to(entity: Schema) -> frozenset[str]:
    fields = entity.properties.items()
    nouns = (_referents(name, (it.items or it).name) for name, it in fields)
    return frozenset().union(*nouns)


@lru_cache(maxsize=1 << 14)
def _referents(field: str, kind: str | None) -> tuple[str, ...]:
    """`team`, for `team_id`, `idTeams`, and any field whose schema is a `NestedTeam`."""
    words = tuple(word for word in split(field) if singular(word) not in OPAQUE)
    named = split(kind or "")
    return tuple(map(noun_of, filter(None, (words, named, named[1:]))))

"""How central each resource is to an API, judged from the spec alone."""

import math
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache

from toolc.spec.model import Api, Operation
from toolc.spec.resources import noun_of
from toolc.spec.verbs import sentence
from toolc.words import split, word_set
from toolc.workflows.addresses import Address, address, collection, deed, is_personal

_EVERYDAY = word_set(
    """account article booking calendar card channel chat comment contact conversation
    customer dashboard deal deployment document email event file incident invoice issue
    job lead log meeting message monitor note order page payment post product project
    refund repository service subscription task ticket user"""
)
"""What people ask for by name, in any trade."""
_MACHINERY = word_set(
    """admin audit auth authorization certificate config configuration credential debug
    helper hook internal key legacy license login meta metadata migration oauth password
    permission policy preference property role scheme secret setting test token watch
    webhook"""
)
"""What serves the running of an API, not the work done through it."""


def is_machinery(at: Address) -> bool:
    return any(not _MACHINERY.isdisjoint(level.noun.split("_")) for level in at)


@lru_cache(maxsize=1)
def prominence(api: Api) -> Mapping[Address, float]:
    """A weight above 0 and up to 1 for each collection."""
    current = [op for op in api.operations.values() if not op.deprecated]
    below, own = Counter[Address](), Counter[Address]()
    for op in current:
        at = address(op)
        own[collection(at)] += 1
        below.update(
            collection(at[:depth])
            for depth in range(1, len(at) + 1)
            if depth == len(at) or at[depth - 1].keys
        )
    mentions = Counter(thing for op in current for thing in _mentioned(op))
    searched = {address(op)[-1].noun for op in current if is_search(op) and address(op)}
    weights = {}
    for at in filter(None, own):
        thing = at[-1].noun
        size = math.log2(1 + min(own[at], 5)) + math.log2(1 + min(below[at], 40))
        fame = 0.5 * math.log2(1 + min(mentions[thing], 60))
        fame += 2.0 * (thing in searched)
        fame += 2.5 * (not _EVERYDAY.isdisjoint(thing.split("_")[:1]))
        weights[at] = (size + fame) * _placement(at)
    most = max(weights.values(), default=1.0)
    return {at: weight / most for at, weight in weights.items()}


def is_search(op: Operation) -> bool:
    words = deed(op)[:1] + tuple(level.noun for level in address(op))
    return op.effect == "read" and ("search" in words or "query" in words)


def _mentioned(op: Operation) -> set[str]:
    """The nouns, of one word or two, in an operation's summary and inputs."""
    phrases = [sentence(op.summary), *(split(p.name) for p in op.inputs.values())]
    return {thing for words in phrases for thing in _nouns(words)}


@lru_cache(maxsize=1 << 14)
def _nouns(words: tuple[str, ...]) -> frozenset[str]:
    return frozenset(
        noun_of(words[at : at + size]) for at in range(len(words)) for size in (1, 2)
    )


def _placement(at: Address) -> float:
    depth = sum(0.05 if level.keys else 0.2 for level in at[:-1])
    return (0.5 if is_machinery(at) or is_personal(at) else 1.0) / (1 + depth)

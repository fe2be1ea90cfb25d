"""How central each resource is to an API, judged from the spec alone."""

import math
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from itertools import chain, pairwise

from toolc.facts.kinds import ASSETS, RECORDS, WORK
from toolc.facts.model import Api, Operation
from toolc.facts.paths import Address, address, collection, noun_of
from toolc.facts.rows import entity_schema
from toolc.facts.tree import is_machinery, is_personal, is_search, item_read, tree
from toolc.words import split

_OPENING = 160
"""How much of a text is read for the things that it mentions."""


@lru_cache(maxsize=1)
def prominence(api: Api) -> Mapping[Address, float]:
    """A weight above 0 and up to 1 for each collection."""
    own, below = _sizes(api)
    mentions = _mentions(api)
    searched = {
        thing
        for op in api.operations.values()
        if is_search(op)
        for thing in (searched_noun(op), *_nouns(op.summary))
    }
    weights = {}
    for at in own:
        thing = at[-1].noun
        weights[at] = _placement(at) * (
            math.log2(1 + min(own[at], 5))
            + math.log2(1 + min(below[at], 25))
            + 0.7 * math.log2(1 + min(mentions[thing], 30))
            + 1.0 * (thing in searched)
            + _familiarity(thing)
        )
    most = max(weights.values(), default=1.0)
    return {at: weight / most for at, weight in weights.items()}


@lru_cache(maxsize=1)
def homes(api: Api) -> Mapping[str, Address]:
    """The most prominent collection of each noun."""
    weights = prominence(api)
    return {at[-1].noun: at for at in sorted(weights, key=weights.__getitem__)}


def searched_noun(op: Operation) -> str:
    """A bare `/search` says what it finds only by the name of its rows."""
    at = address(op)
    return at[-1].noun if at else noun_of(split(op.rows or ""))


def _sizes(api: Api) -> tuple[Counter[Address], Counter[Address]]:
    """For each collection: its own operations, and all those under its items too."""
    own, below = Counter[Address](), Counter[Address]()
    for at, operations in tree(api).items():
        count = sum(not op.deprecated for op in operations)
        if at and count:
            own[collection(at)] += count
            for depth, level in enumerate(at, 1):
                if level.keys or depth == len(at):
                    below[collection(at[:depth])] += count
    return own, below


def _mentions(api: Api) -> Counter[str]:
    """At how many addresses each noun comes up, in summaries, inputs and entities."""
    mentions = Counter[str]()
    things = {at[-1].noun for at in tree(api) if at}
    for at, operations in tree(api).items():
        texts = {op.summary for op in operations}
        texts.update(slot.name for op in operations for slot in op.inputs if slot.name)
        read = item_read(api, at) if at and at[-1].keys else None
        if entity := read and entity_schema(read):
            texts.update((entity.description, *entity.properties))
        mentions.update(things.intersection(chain.from_iterable(map(_nouns, texts))))
    return mentions


@lru_cache(maxsize=1 << 14)
def _nouns(text: str) -> tuple[str, ...]:
    """Each word and pair of words, as if it were a noun."""
    words = [*map(_noun, split(text[:_OPENING]))]
    return (*words, *map("_".join, pairwise(words)))


@lru_cache(maxsize=1 << 14)
def _noun(word: str) -> str:
    return noun_of((word,))


def _familiarity(thing: str) -> float:
    words = thing.split("_")
    if not WORK.isdisjoint(words):
        return 3.5 if words[-1] in WORK else 2.5
    return 2.0 if thing in ASSETS else -1.5 if thing in RECORDS else 0.0


def _placement(at: Address) -> float:
    """Lower for what is deep, and more so for what sits in a product's own corner."""
    depth = sum(0.02 if level.keys else 0.12 for level in at[:-1])
    return (0.5 if is_machinery(at) or is_personal(at) else 1.0) / (1 + depth)

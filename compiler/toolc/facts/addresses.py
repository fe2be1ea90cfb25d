"""Where operations sit in the tree of an API's resources."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from toolc.facts.kinds import MACHINERY
from toolc.facts.model import Api, Operation
from toolc.facts.resources import noun_of
from toolc.facts.routes import route
from toolc.openapi.model import per_operation

_CALLER = frozenset({"current", "me", "mine", "my", "myself", "self", "user"})


class Level(NamedTuple):
    noun: str
    keys: int
    """How many parameters follow it."""


Address = tuple[Level, ...]
"""A path without its version, its deed and the names of its parameters.

A search has the address of what it searches.
"""
_SEARCH = Level("search", 0)
_WHOLE_ITEM = (Level("info", 0), Level("detail", 0))


@per_operation
def address(op: Operation) -> Address:
    things = route(op.method, op.path).things
    at = tuple(Level(noun_of(thing.words), len(thing.keys)) for thing in things)
    if at[1:] and at[-1] in _WHOLE_ITEM and not at[-2].keys:
        return (*at[:-2], Level(at[-2].noun, 1))
    return tuple(level for level in at if level != _SEARCH)


def deed(op: Operation) -> tuple[str, ...]:
    return route(op.method, op.path).deed


def collection(at: Address) -> Address:
    """The collection that holds an item. A collection is its own."""
    return (*at[:-1], Level(at[-1].noun, 0)) if at and at[-1].keys else at


def is_personal(at: Address) -> bool:
    """Whether it holds only the caller's part of something, as `/me/teams` does."""
    return any(level.noun in _CALLER and not level.keys for level in at[:-1])


def is_machinery(at: Address) -> bool:
    return any(not MACHINERY.isdisjoint(level.noun.split("_")) for level in at)


def is_search(op: Operation) -> bool:
    way = route(op.method, op.path)
    return op.effect == "read" and (
        way.deed[:1] in (("search",), ("query",))
        or any(thing.words == ("search",) for thing in way.things)
    )


@lru_cache(maxsize=1)
def tree(api: Api) -> Mapping[Address, Sequence[Operation]]:
    """The operations at each address."""
    found = defaultdict(list)
    for op in api.operations.values():
        found[address(op)].append(op)
    return dict(found)


def item_read(api: Api, item: Address) -> Operation | None:
    """The plain read of the item at an address."""
    reads = (
        op
        for op in tree(api).get(item, ())
        if op.method == "GET" and op.effect == "read" and deed(op) in ((), ("get",))
    )
    return min(reads, key=lambda op: (op.deprecated, len(op.path)), default=None)

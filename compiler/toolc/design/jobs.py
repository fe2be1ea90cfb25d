"""The job that an operation does: a role, for a resource. Twins have the same job."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import lru_cache
from typing import Literal, NamedTuple

from toolc.facts.model import Api, Operation
from toolc.facts.paths import Address, Level, collection, noun_of, route
from toolc.facts.tree import describes_collection, is_search, listed, tree
from toolc.facts.verbs import CREATING, DELETING, GETTING, UPDATING
from toolc.words import is_plural, last_word, word_set

Role = Literal["list", "get", "view", "create", "update", "delete", "act", "bulk"]
"""`view` is any other read. `bulk` changes a whole collection."""

BODILESS = ("HEAD", "OPTIONS", "TRACE")
_ACTIONS = Level("action", 0)
"""A heading over an item's deeds, as in `/servers/{id}/actions/reboot`."""
_LISTING = word_set("browse filter find list paginate query search")


class Job(NamedTuple):
    resource: Address
    """A collection. Empty for a search of everything."""
    role: Role
    noun: str
    """Of what it reads or makes, which for `create_invoice` on an order is an invoice."""
    deed: tuple[str, ...] = ()
    """What tells two views or two acts apart."""


@lru_cache(maxsize=1)
def jobs(api: Api) -> Mapping[str, Job]:
    """By operation key."""
    keys, found = _item_keys(api), {}
    nouns = {at[-1].noun for at in keys}
    for key, op in api.operations.items():
        at, deed = listed(api, op), route(op).deed
        if deed and at[1:] and at[-1] == _ACTIONS:
            at = at[:-1]
        beyond = at[-1].keys - keys.get(collection(at), 0) if at and at[-1].keys else -1
        role = (_of_read if op.effect == "read" else _of_write)(op, is_item=beyond >= 0)
        if describes_collection(api, op):
            beyond = 1
        if beyond > 0 and role in ("get", "update"):
            role = "view" if role == "get" else "act"
        made = (
            noun_of(deed[1:]) if role == "act" and deed and deed[0] in CREATING else ""
        )
        if made in nouns:
            found[key] = Job(collection(at), "create", made)
        else:
            own = at[-1].noun if at else ""
            found[key] = Job(
                collection(at), role, own, deed * (role in ("view", "act"))
            )
    return found


def _item_keys(api: Api) -> Mapping[Address, int]:
    """How many keys pick an item of each collection: those with most at and under them.

    So `/flags/{project}` is a list, and `/boards/{id}/{field}` a part of an item.
    """
    sizes: dict[Address, Counter[int]] = defaultdict(Counter)
    for at, operations in tree(api).items():
        for depth, level in enumerate(at, 1):
            if level.keys:
                sizes[collection(at[:depth])][level.keys] += len(operations)
    return {at: max(it, key=lambda n: (it[n], n)) for at, it in sizes.items()}


def _of_read(op: Operation, *, is_item: bool) -> Role:
    way = route(op)
    verb, *rest = way.deed or ("",)
    if op.method in BODILESS:
        return "view"
    if any(last_word(it.name) == "ids" for it in op.parameters if it.required):
        return "view"
    if is_search(op):
        return "list"
    if rest or (verb and verb not in GETTING | _LISTING):
        return "view"
    if is_item or (verb in GETTING - _LISTING and op.rows is None):
        return "get"
    is_many = bool(way.things) and is_plural(way.things[-1].words[-1])
    return "list" if op.rows is not None or verb in _LISTING or is_many else "view"


def _of_write(op: Operation, *, is_item: bool) -> Role:
    way = route(op)
    verb, *rest = way.deed or ("",)
    # Sending an invoice that exists does not create one.
    if verb in CREATING | {"send"} and not is_item:
        return "create"
    if not rest and verb in UPDATING | DELETING:
        return "update" if verb in UPDATING else "delete"
    if verb:
        return "act"
    if is_item:
        return "delete" if op.method == "DELETE" else "update"
    if op.method == "POST":
        return "create"
    return "bulk" if way.is_collection or op.method == "DELETE" else "update"

"""Lookups from the spec alone: an id whose resource can be listed and has a name."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal

from toolc.evidence.plan import Listing, Lookup, Origin
from toolc.spec.lists import entity_schema
from toolc.spec.model import Api, Operation, Parameter, Slot
from toolc.spec.resources import parameter_noun
from toolc.spec.routes import route
from toolc.words import word_set
from toolc.workflows.addresses import (
    Address,
    Level,
    address,
    collection,
    deed,
    is_personal,
    item_read,
    tree,
)
from toolc.workflows.id_slots import filter_noun, id_nouns, value_types
from toolc.workflows.listings import listing_of, needs

__all__ = ["infer_lookups", "listing_for", "listing_of", "lookup_through"]

_KEY = re.compile(r"\{([^{}]*)\}")
_OCCURRENCES = word_set(
    """activity alert analysis artifact attempt build change charge comment commit
    delivery deployment entry event execution export import invitation invite invoice
    job log message notification operation order payment reply request result review
    revision run scan session snapshot token transaction version"""
)
"""Things that pile up over time, whose names repeat and so identify nothing."""


def infer_lookups(api: Api) -> tuple[Lookup, ...]:
    found = (
        _lookup(api, op, parameter)
        for op in api.operations.values()
        for slot, parameter in op.inputs.items()
        if slot.name and slot.location in ("path", "query", "body")
    )
    return tuple(filter(None, found))


def listing_for(api: Api, noun: str) -> Listing | None:
    """A listing of all such things that needs no arguments."""
    for listing in _listings(api).get((Level(noun, 0),), ()):
        if not needs(api.operations[listing.operation]):
            return listing
    return None


def lookup_through(
    api: Api,
    op: Operation,
    slot: Slot,
    listing: Listing,
    origin: Origin,
    sends: Literal["id", "name"] = "id",
) -> Lookup:
    """A lookup whose listing takes its scope from the operation, as far as it can."""
    source = api.operations[listing.operation]
    scope = {
        needed.slot: _holder(op, slot, source, needed.slot)
        for needed in needs(source, listing.search)
    }
    return Lookup(op.key, slot, listing, origin, scope, sends)


def _holder(op: Operation, slot: Slot, source: Operation, needed: Slot) -> Slot | None:
    """The slot of the operation, other than the one looked up, with a needed value."""
    if needed.location == "path":
        start = source.path.partition(f"{{{needed.name}}}")[0]
        if _KEY.sub("{}", op.path).startswith(_KEY.sub("{}", start) + "{}"):
            same = Slot("path", _KEY.findall(op.path)[start.count("{")])
            return None if same == slot else same
    thing = parameter_noun(source, needed)
    for other in op.inputs:
        if other.name == needed.name and other != slot:
            if parameter_noun(op, other) in (thing, None):
                return other
    return None


def _lookup(api: Api, op: Operation, parameter: Parameter) -> Lookup | None:
    slot = parameter.slot
    if thing := filter_noun(op, parameter):
        for listing in _around(api, address(op), thing):
            lookup = lookup_through(api, op, slot, listing, "spec", "name")
            if _is_bound(lookup):
                return lookup
    for thing in id_nouns(api, op, parameter):
        for lookup in _id_lookups(api, op, slot, thing):
            if lookup.listing.operation != op.key and _fits(api, parameter, lookup):
                return lookup
    return None


def _id_lookups(api: Api, op: Operation, slot: Slot, thing: str) -> Iterator[Lookup]:
    """The lookups that could serve a slot, best first."""
    item = _item_named_by(op, slot)
    if item and item[-1].noun == thing and not _adds_to_collection(api, op, item):
        # The path says which collection is meant, so no other of that noun will do.
        listings: Sequence[Listing] = _listings(api).get(collection(item), ())
    else:
        listings = _around(api, item[:-1] if item else address(op), thing)
    lookups = (lookup_through(api, op, slot, found, "spec") for found in listings)
    yield from filter(_is_bound, lookups)
    if not listings and (owned := _under_one_owner(api).get(thing)):
        lookup = lookup_through(api, op, slot, owned, "spec")
        if _is_bound(lookup) or item == (Level(thing, 1),):
            yield lookup


def _is_bound(lookup: Lookup) -> bool:
    return all(
        holder is not None and needed.location in ("path", "query")
        for needed, holder in lookup.scope.items()
    )


def _fits(api: Api, parameter: Parameter, lookup: Lookup) -> bool:
    """A slot for a number cannot take a row's id if that is text."""
    row = entity_schema(api.operations[lookup.listing.operation])
    id_field = row.properties.get(lookup.listing.id_field) if row else None
    is_text = id_field is not None and id_field.types == ("string",)
    return not is_text or value_types(parameter) == ("string",)


def _item_named_by(op: Operation, slot: Slot) -> Address:
    """The address that ends with this path parameter, if it alone picks an item."""
    if slot.location == "path":
        for depth, thing in enumerate(route(op.method, op.path).things, 1):
            if thing.keys == (slot.name,):
                return address(op)[:depth]
    return ()


def _adds_to_collection(api: Api, op: Operation, item: Address) -> bool:
    """`PUT /teams/{team}/users/{id}` names a user who is not in that list yet."""
    if len(item) < 2 or item != address(op) or op.method not in ("PUT", "POST"):
        return False
    return op.body is None and not deed(op)


def _around(api: Api, at: Address, thing: str) -> Sequence[Listing]:
    """The listings of the nearest collection, at or above an address, that owns them."""
    for depth in range(len(at), -1, -1):
        place = (*at[:depth], Level(thing, 0))
        if depth == 0 or (place != at and _is_home(api, place)):
            return _listings(api).get(place, ())
    return ()


def _is_home(api: Api, place: Address) -> bool:
    """Whether things live in this collection, and are not only linked from it."""
    if place not in tree(api) or is_personal(place):
        return False
    item = (*place[:-1], Level(place[-1].noun, 1))
    return item_read(api, item) is not None or any(
        op.method in ("PATCH", "PUT") and op.body for op in tree(api).get(item, ())
    )


@lru_cache(maxsize=1)
def _listings(api: Api) -> dict[Address, list[Listing]]:
    """The listings of each collection, those that can search first."""
    found: dict[Address, list[Listing]] = defaultdict(list)
    for op in api.operations.values():
        at = tuple(level for level in address(op) if level != Level("search", 0))
        if op.method != "GET" or op.deprecated or not at or at[-1].keys:
            continue
        if deed(op) not in ((), ("list",), ("search",)):
            continue
        listing = listing_of(api, op)
        if listing and at[-1].noun.split("_")[-1] not in _OCCURRENCES:
            found[at].append(listing)
    for listings in found.values():
        listings.sort(key=lambda it: (it.search is None, len(it.operation)))
    return dict(found)


@lru_cache(maxsize=1)
def _under_one_owner(api: Api) -> dict[str, Listing]:
    """Things that are made in one place only, such as `/organizations/{org}/teams`."""
    places = defaultdict(list)
    for at, operations in tree(api).items():
        if at and any(op.method == "POST" and not deed(op) for op in operations):
            places[at[-1].noun].append(collection(at))
    return {
        thing: _listings(api)[at][0]
        for thing, (at, *others) in places.items()
        if not others
        and [level.keys for level in at] == [1, 0]
        and at in _listings(api)
    }

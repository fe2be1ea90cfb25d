"""Lookups from the spec alone: an id whose resource can be listed and has a name."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal

from toolc.evidence.plan import Listing, Lookup, Origin
from toolc.spec.lists import item_path, rows_path
from toolc.spec.model import Api, Operation, Parameter, Slot
from toolc.spec.resources import OPAQUE, noun_of, parameter_noun
from toolc.spec.routes import route
from toolc.words import singular, split
from toolc.workflows.addresses import (
    Address,
    Level,
    address,
    can_create,
    collection,
    deed,
    is_personal,
    is_search,
    item_read,
    tree,
)
from toolc.workflows.id_slots import (
    filter_noun,
    holds_id,
    id_nouns,
    is_own_id,
    value_types,
)
from toolc.workflows.kinds import CATEGORIES, MACHINERY, OCCURRENCES, is_a
from toolc.workflows.listings import listing_of, needs, row_schema

__all__ = ["infer_lookups", "listing_for", "listing_of", "lookup_through"]

_KEY = re.compile(r"\{([^{}]*)\}")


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
    for listing in _listings(api, (Level(noun, 0),)):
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
        is_namesake = other.name == needed.name and other != slot
        if is_namesake and parameter_noun(op, other) in (thing, None):
            return other
    return None


def _lookup(api: Api, op: Operation, parameter: Parameter) -> Lookup | None:
    slot = parameter.slot
    if thing := filter_noun(op, parameter):
        for listing in _listings(api, _nearest_home(api, address(op), thing)):
            lookup = lookup_through(api, op, slot, listing, "spec", "name")
            if _is_bound(lookup):
                return lookup
    for thing in id_nouns(op, parameter):
        for lookup in _id_lookups(api, op, slot, thing):
            if _fits(api, parameter, lookup) and not is_own_id(op, parameter, thing):
                return lookup
    return None


def _id_lookups(api: Api, op: Operation, slot: Slot, thing: str) -> Iterator[Lookup]:
    """The lookups that could serve a slot, best first."""
    item = _item_named_by(op, slot)
    if item and item[-1].noun == thing and not _adds_to_collection(op, item):
        # The path says which collection is meant, so no other of that noun will do.
        place = collection(item)
    elif is_a(thing, MACHINERY - CATEGORIES):
        return
    else:
        place = _nearest_home(api, item[:-1] if item else address(op), thing)
    for listing in _listings(api, place):
        if _is_bound(lookup := lookup_through(api, op, slot, listing, "spec")):
            yield lookup
    if len(place) == 1 and place not in tree(api):
        for listing in _listings(api, _other_homes(api).get(thing, ())):
            lookup = lookup_through(api, op, slot, listing, "spec")
            if item or _is_bound(lookup):
                yield lookup


def _is_bound(lookup: Lookup) -> bool:
    return all(
        holder is not None and needed.location in ("path", "query")
        for needed, holder in lookup.scope.items()
    )


def _fits(api: Api, parameter: Parameter, lookup: Lookup) -> bool:
    """Whether the slot takes the very kind of id that the listing gives."""
    listing = lookup.listing
    if listing.operation == lookup.operation or not holds_id(api, parameter):
        return False
    fields = row_schema(api.operations[listing.operation]).properties
    asked = singular("".join(split(parameter.name)[-1:]))
    if asked in OPAQUE and asked in fields and asked != listing.id_field:
        return False
    is_text = listing.id_field in fields and "string" in fields[listing.id_field].types
    return not is_text or value_types(parameter) == ("string",)


def _item_named_by(op: Operation, slot: Slot) -> Address:
    """The address that ends with this path parameter, if it alone picks an item."""
    if slot.location == "path":
        for depth, thing in enumerate(route(op.method, op.path).things, 1):
            if thing.keys == (slot.name,):
                return address(op)[:depth]
    return ()


def _adds_to_collection(op: Operation, item: Address) -> bool:
    """`PUT /teams/{team}/users/{id}` names a user who is not in that list yet."""
    if len(item) < 2 or item != address(op) or op.method not in ("PUT", "POST"):
        return False
    return op.body is None and not deed(op)


def _nearest_home(api: Api, at: Address, thing: str) -> Address:
    """The closest collection of such things above an address, or else the root's."""
    for depth in range(len(at), 0, -1):
        place = (*at[:depth], Level(thing, 0))
        if place != at and place in tree(api) and _is_home(api, place):
            return place
    return (Level(thing, 0),)


def _is_home(api: Api, place: Address) -> bool:
    """Whether things live in this collection, and are not only linked from it."""
    item = (*place[:-1], Level(place[-1].noun, 1))
    operations = tree(api).get(item, ())
    if is_personal(place) or any(_adds_to_collection(op, item) for op in operations):
        return False
    return item_read(api, item) is not None or any(
        op.method in ("PATCH", "PUT") for op in operations
    )


@lru_cache(maxsize=1 << 12)
def _listings(api: Api, place: Address) -> Sequence[Listing]:
    """Those that are worth reading to find a name; any that can search come first."""
    if not place or is_a(place[-1].noun, OCCURRENCES):
        return ()
    reads = [
        op
        for op in tree(api).get(place, ())
        if op.method == "GET"
        and not op.deprecated
        and deed(op) in ((), ("list",), ("search",))
    ]
    # What can be searched but not added to is a public directory, too long to read.
    is_vast = any(map(is_search, reads)) and not can_create(api, place)
    found = [
        listing
        for op in reads
        if (listing := listing_of(api, op))
        and (listing.search or not (is_vast or _is_written(op)))
        and _is_mostly_named(op)
    ]
    return sorted(found, key=lambda it: (it.search is None, len(it.operation)))


def _is_written(op: Operation) -> bool:
    """Whether rows are pieces of writing, which pile up and have headlines for names."""
    fields = row_schema(op).properties
    return "title" in fields and "body" in fields


def _is_mostly_named(op: Operation) -> bool:
    """Where rows are of several kinds, a name that few of them have is not theirs."""
    kinds = row_schema(op).variants
    named = sum("name" in kind.properties for kind in kinds)
    return not named or named * 2 > len(kinds)


@lru_cache(maxsize=1)
def _other_homes(api: Api) -> dict[str, Address]:
    """Where to list things that have no collection of their noun at the root.

    They may be made under one owner, as in `/organizations/{org}/teams`, or their
    collection may be called otherwise than its items.
    """
    places = defaultdict(list)
    for at in filter(None, tree(api)):
        if can_create(api, at):
            places[at[-1].noun].append(at)
        if len(at) == 1 and (read := item_read(api, at)) and at[0].keys:
            alias = noun_of(split(item_path(read) or rows_path(read) or ""))
            if alias and alias != at[0].noun:
                places[alias].append(collection(at))
    return {
        thing: at
        for thing, (at, *others) in places.items()
        if not others and [level.keys for level in at] in ([0], [1, 0])
    }

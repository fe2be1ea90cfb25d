"""Lookups from the spec alone: an id whose resource can be listed and has a name."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Literal

from toolc.facts.identifiers import value_types
from toolc.facts.kinds import CATEGORIES, MACHINERY, is_a
from toolc.facts.model import Api, Operation
from toolc.facts.paths import (
    PLACEHOLDER,
    Address,
    Level,
    address,
    blanked,
    collection,
    noun_of,
    route,
)
from toolc.facts.references import referred_id
from toolc.facts.resources import OPAQUE, noun, parameter_noun
from toolc.frozen import replace
from toolc.openapi.model import Parameter, Slot
from toolc.words import singular, snake, split
from toolc.workflows.inferred.collections import Collections, links
from toolc.workflows.inferred.listings import listing_of, needs, row_schema
from toolc.workflows.inferred.parameters import filter_noun, id_nouns
from toolc.workflows.inferred.wildcards import wildcards
from toolc.workflows.model import Listing, Lookup, Origin

__all__ = ["infer_lookups", "listing_for", "listing_of", "lookup_through"]

_collections = lru_cache(maxsize=1)(Collections)


def infer_lookups(api: Api) -> tuple[Lookup, ...]:
    found = (
        _lookup(api, op, parameter)
        for op in api.operations.values()
        for slot, parameter in op.inputs.items()
        if slot.name and slot.location in ("path", "query", "body")
    )
    return tuple(filter(None, found))


def listing_for(api: Api, thing: str) -> Listing | None:
    """A listing of all such things that needs no arguments."""
    for listing in _collections(api).listings((Level(thing, 0),)):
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
    passed = wildcards(op, op.inputs[slot]) if slot in op.inputs else ()
    return Lookup(op.key, slot, listing, origin, scope, sends, wildcards=passed)


def _holder(op: Operation, slot: Slot, source: Operation, needed: Slot) -> Slot | None:
    """The slot of the operation, other than the one looked up, with a needed value."""
    if needed.location == "path":
        start = source.path.partition(f"{{{needed.name}}}")[0]
        if blanked(op.path).startswith(blanked(start) + "{}"):
            same = Slot("path", PLACEHOLDER.findall(op.path)[start.count("{")])
            return None if same == slot else same
    thing = parameter_noun(source, needed)
    for other in op.inputs:
        is_namesake = other.name == needed.name and other != slot
        if is_namesake and parameter_noun(op, other) in (thing, None):
            return other
    return None


def _lookup(api: Api, op: Operation, parameter: Parameter) -> Lookup | None:
    collections, slot = _collections(api), parameter.slot
    if thing := filter_noun(op, parameter):
        for listing in collections.listings(collections.nearest(address(op), thing)):
            lookup = lookup_through(api, op, slot, listing, "spec", "name")
            if _is_bound(lookup):
                return lookup
    things: Iterable[str] = id_nouns(op, parameter)
    if (id_schema := referred_id(parameter)) and (words := split(parameter.name)):
        things = {noun_of(words)} - {noun(op)}
        parameter = replace(parameter, schema=id_schema)
    for thing in things:
        for lookup in _id_lookups(api, op, slot, thing):
            if _fits(api, parameter, lookup, id_schema is not None):
                return lookup
    return None


def _id_lookups(api: Api, op: Operation, slot: Slot, thing: str) -> Iterator[Lookup]:
    """The lookups that could serve a slot, best first."""
    collections, item = _collections(api), _item_named_by(op, slot)
    may_ask = False
    # A key may go by a word that names no collection: `/load_balancers/{lb_id}`.
    is_own = item and (item[-1].noun == thing or thing not in collections.nouns)
    if is_own and not (item == address(op) and links(op)):
        # The path says which collection is meant, so no other of that noun will do,
        # unless the item stands alone at the root.
        place = collection(item)
        if len(place) == 1 and not collections.nearest((), place[0].noun):
            place, may_ask = collections.elsewhere.get(thing, ()), True
    elif is_a(thing, MACHINERY - CATEGORIES):
        # An API has many kinds of key or token, so the noun does not tell which.
        return
    else:
        place = collections.nearest(item[:-1] if item else address(op), thing)
        if not (place and collections.holds_things(place)):
            place = collections.elsewhere.get(thing, ())
    version = route(op).version
    for listing in collections.listings(place):
        source = api.operations[listing.operation]
        # Two versions of a collection need not share their ids.
        is_other = route(source).version != version
        # Uploads often go to another host, under the same path.
        is_under = blanked(op.path).startswith(f"{blanked(source.path)}/")
        if (source.server != op.server and (source.server or not is_under)) or (
            is_other and collections.has_version(place, version)
        ):
            continue
        lookup = lookup_through(api, op, slot, listing, "spec")
        if _is_bound(lookup, may_ask) and (
            is_own or not _has_other_owner(api, op, lookup)
        ):
            yield lookup


def _has_other_owner(api: Api, op: Operation, lookup: Lookup) -> bool:
    """Whether another argument may say whose thing is meant, as a move's target does."""
    return any(
        _collections(api).are_kept_in(owner, lookup.listing.noun)
        for slot, other in op.inputs.items()
        if slot.location != "path" and slot not in (lookup.slot, *lookup.scope.values())
        for owner in id_nouns(op, other)
        if owner != lookup.listing.noun
    )


def _is_bound(lookup: Lookup, may_ask: bool = False) -> bool:
    """Whether the listing can be called, perhaps by asking for its path's parameters."""
    return all(
        (holder is not None and needed.location in ("path", "query"))
        or (may_ask and needed.location == "path")
        for needed, holder in lookup.scope.items()
    )


def _fits(api: Api, parameter: Parameter, lookup: Lookup, is_reference: bool) -> bool:
    """Whether the slot takes the very kind of id that the listing gives."""
    listing = lookup.listing
    if listing.operation == lookup.operation:
        return False
    fields = row_schema(api.operations[listing.operation]).properties
    # `shop_uuid` means the rows' `uuid`, and a path's `user_id` their `user_id`.
    meant = OPAQUE.intersection(map(singular, split(parameter.name)[-1:]))
    if meant and parameter.location == "path":
        meant |= {parameter.name, snake(parameter.name)}
    if any(name in fields for name in meant - {listing.id_field}):
        return False
    is_text = listing.id_field in fields and "string" in fields[listing.id_field].types
    types = value_types(parameter)
    takes_text = types in (("string",), ()) or (is_reference and "string" in types)
    return not is_text or takes_text


def _item_named_by(op: Operation, slot: Slot) -> Address:
    """The address that ends with this path parameter, if it alone picks an item."""
    if slot.location == "path":
        for depth, thing in enumerate(route(op).things, 1):
            if thing.keys == (slot.name,):
                return address(op)[:depth]
    return ()

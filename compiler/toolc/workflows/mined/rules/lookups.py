"""Lookups: a list that is read only to find the id that the next call needs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from toolc.facts.decide import decide_one
from toolc.facts.model import Api, Operation
from toolc.facts.paging import is_read_whole
from toolc.facts.resources import IDENTIFIER_WORDS, in_full, noun_of, parameter_noun
from toolc.facts.routes import route
from toolc.openapi.model import Slot
from toolc.openapi.schema import Schema
from toolc.words import singular, split, word_set
from toolc.workflows.inferred.lookups import listing_of, lookup_through
from toolc.workflows.mined.graph import MOSTLY, USUALLY, CallGraph, Link, confidence
from toolc.workflows.mined.profile.compatibility import Fit, fit
from toolc.workflows.mined.profile.cooccurrences import RowUse, Sighting
from toolc.workflows.mined.profile.flows import ELEMENT, Flow
from toolc.workflows.mined.rules.for_each import fan_out
from toolc.workflows.model import Listing, Lookup, Support

_IDENTIFIERS = IDENTIFIER_WORDS | {"code", "iid", "no"}
_NATURAL_KEYS = word_set("barcode isbn serial sku vin")
"""These name the same thing in whatever collection they are used."""


class Way(NamedTuple):
    """One way in which an id was found."""

    link: Link
    listing: Listing
    episodes: int


class Found(NamedTuple):
    slot: Slot
    ways: list[Way]
    """Most used first."""


def find_lookups(api: Api, graph: CallGraph) -> Iterator[Found]:
    for operation in graph.operations:
        ways: dict[Slot, list[Way]] = defaultdict(list)
        for link in graph.links_to(operation):
            for flow, agreed in link.flows.items():
                episodes = agreed - _episodes(link, flow, lambda _, use: use.relayed)
                if episodes and (listing := _listing(api, link, flow)):
                    ways[flow.target.slot].append(Way(link, listing, episodes))
        for slot, found in ways.items():
            # Callers who often have the id at hand read the list for something else.
            looked_up = sum(way.episodes for way in found)
            if (
                confidence(looked_up, graph.profile.usage[operation].slots[slot])
                >= USUALLY
            ):
                yield Found(slot, sorted(found, key=lambda way: -way.episodes))


def _listing(api: Api, link: Link, flow: Flow) -> Listing | None:
    target, source = flow
    if source.segment or source.rows != (link.source.rows or ""):
        return None
    if target.separator or target.inner not in ("", ELEMENT) or not target.slot.name:
        return None
    listing = listing_of(api, link.source) or _recorded_listing(api, link)
    if listing is None or source.path in listing.name_fields or fan_out(link):
        return None
    if _is_browsed(link, flow, listing) or not _can_be_read(link, flow, listing, api):
        return None
    if source.path == listing.id_field:
        return listing
    is_own = _is_own_identifier(link, flow, listing.noun)
    return replace(listing, id_field=source.path, by_id=None) if is_own else None


def _is_own_identifier(link: Link, flow: Flow, thing: str) -> bool:
    """A row's number or serial is. Its version is not, nor another thing's id."""
    if fit(link.source, link.target, flow) < Fit.THING:
        return False
    slot, field = flow.target.slot, flow.source.path.removeprefix("attributes.")
    words = set(map(singular, in_full(split(field)))) - set(thing.split("_"))
    owner = parameter_noun(link.target, slot)
    if words & _NATURAL_KEYS and words <= _NATURAL_KEYS | _IDENTIFIERS:
        return True
    if words <= _IDENTIFIERS:
        return owner in (thing, None)
    item = route(link.target.method, link.target.path).things
    return slot.location == "path" and any(
        part.keys == (slot.name,) and noun_of(part.words) == thing for part in item
    )


def _can_be_read(link: Link, flow: Flow, listing: Listing, api: Api) -> bool:
    """Whether a name is all it takes, beside the ids of what holds the rows."""
    lookup = lookup_through(api, link.target, flow.target.slot, listing, "traces")
    return bool(listing.search or is_read_whole(link.source)) and all(
        holder or slot.location == "path" or parameter_noun(link.source, slot)
        for slot, holder in lookup.scope.items()
    )


def _recorded_listing(api: Api, link: Link) -> Listing | None:
    """By the recorded replies, for a list whose rows the spec does not describe."""
    read = link.source
    schema = Schema.of(link.profile.usage[read].body.as_schema())
    success = replace(read.success, schema=schema)
    known = {"effect": read.facts.effect}
    recorded = decide_one(api, replace(read, success=success), known)
    # The tools page by the spec, and a part of a list proves no name unique.
    if recorded.paging and not read.paging:
        return None
    return listing_of(api, recorded)


def _is_browsed(link: Link, flow: Flow, listing: Listing) -> bool:
    """A search of titles for a few words ends in a choice, and not in a name's id."""
    if listing.search is None or not listing.name_fields[0].lower().endswith("title"):
        return False
    search = Slot("query", listing.search)
    loose = _episodes(
        link, flow, lambda seen, use: search in seen.source_slots and not use.named
    )
    return loose * 2 > link.flows[flow]


def _episodes(link: Link, flow: Flow, holds: Callable[[Sighting, RowUse], bool]) -> int:
    return sum(
        seen.episodes
        for sighting, seen in link.sightings
        for use in sighting.rows
        if use.flow == flow and holds(sighting, use)
    )


def episodes_served(lookups: Sequence[Found]) -> Counter[Operation]:
    """By list. One reading of it may give an id to several calls, and counts once."""
    served: Counter[Operation] = Counter()
    counted: dict[Operation, list[Operation]] = defaultdict(list)
    ways = (way for found in lookups for way in found.ways)
    for link, _, episodes in sorted(ways, key=lambda way: -way.episodes):
        shared = (
            episodes if it is link.target else link.profile.together[link.target, it]
            for it in counted[link.source]
        )
        served[link.source] += max(0, episodes - max(shared, default=0))
        counted[link.source].append(link.target)
    return served


def only_finds_ids(
    link: Link, lookups: Sequence[Found], served: Counter[Operation]
) -> bool:
    """Whether two reads meet only because an id is being looked up for a third call."""
    pair = {link.source, link.target}
    listings: dict[Operation, set[Operation]] = defaultdict(set)
    for way in (way for found in lookups for way in found.ways):
        listings[way.link.target].add(way.link.source)
    return any(pair <= used for used in listings.values()) or any(
        served[read] >= MOSTLY * link.profile.usage[read].episodes > 0 for read in pair
    )


def lookups_of(api: Api, found: Sequence[Found]) -> tuple[Lookup, ...]:
    """One for a slot: what traces show of it outranks what they show of its kin."""
    lookups = {
        (other.key, it.slot): lookup_through(
            api, other, it.slot, it.ways[0].listing, "traces"
        )
        for it in found
        for other in _same_item(api, it)
    }
    for slot, ways in found:
        link, listing, _ = ways[0]
        given = link.profile.usage[link.target].slots[slot]
        support = Support(min(sum(way.episodes for way in ways), given), given)
        lookup = lookup_through(api, link.target, slot, listing, "traces")
        lookups[link.target.key, slot] = replace(lookup, support=support)
    return tuple(lookups.values())


def _same_item(api: Api, found: Found) -> list[Operation]:
    """The operations whose paths name the same item by the same parameter."""
    link = found.ways[0].link
    start, parameter, _ = link.target.path.partition(f"{{{found.slot.name}}}")
    if found.slot.location != "path":
        return []
    return [
        operation
        for operation in api.operations.values()
        if f"{operation.path}/".startswith(f"{start}{parameter}/")
        and operation is not link.source
    ]

"""Lookups: a list that is read only to find the id that the next call needs."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from toolc.evidence.plan import Listing, Lookup, Support
from toolc.spec.lists import paging, rows_path
from toolc.spec.model import Api, Operation, Slot
from toolc.spec.schema import Schema
from toolc.workflows.graph import MOSTLY, USUALLY, CallGraph, Link, confidence
from toolc.workflows.lookups import listing_of, lookup_through
from toolc.workflows.profile.affinity import Fit, fit
from toolc.workflows.profile.flows import ELEMENT, Flow
from toolc.workflows.rules.for_each import fan_out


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
            for flow, episodes in link.flows.items():
                if listing := _listing(api, link, flow):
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
    if source.rows != (rows_path(link.source) or ""):
        return None
    if target.separator or target.inner not in ("", ELEMENT) or not target.slot.name:
        return None
    listing = listing_of(api, link.source) or _recorded_listing(api, link)
    if listing is None or source.path in listing.name_fields or fan_out(link):
        return None
    if _is_browsed(link, flow, listing):
        return None
    if source.path == listing.id_field:
        return listing
    is_identifier = fit(link.source, link.target, flow) >= Fit.THING
    return replace(listing, id_field=source.path, by_id=None) if is_identifier else None


def _recorded_listing(api: Api, link: Link) -> Listing | None:
    """By the recorded replies, for a list whose rows the spec does not describe."""
    read = link.source
    schema = Schema.of(link.profile.usage[read].body.as_schema())
    recorded = replace(read, success=replace(read.success, schema=schema))
    # The tools page by the spec, and a part of a list proves no name unique.
    if paging(recorded) and not paging(read):
        return None
    return listing_of(api, recorded)


def _is_browsed(link: Link, flow: Flow, listing: Listing) -> bool:
    """A search of titles for a few words ends in a choice, and not in a name's id."""
    if listing.search is None or not listing.name_fields[0].lower().endswith("title"):
        return False
    search = Slot("query", listing.search)
    loose = sum(
        seen.episodes
        for sighting, seen in link.sightings
        for use in sighting.rows
        if use.flow == flow and search in sighting.source_slots and not use.named
    )
    return loose * 2 > link.flows[flow]


def only_finds_ids(link: Link, lookups: Sequence[Found]) -> bool:
    """Whether two reads meet only because an id is being looked up for a third call."""
    pair = {link.source, link.target}
    served: Counter[Operation] = Counter()
    listings: dict[Operation, set[Operation]] = defaultdict(set)
    for way in (way for found in lookups for way in found.ways):
        served[way.link.source] += way.episodes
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

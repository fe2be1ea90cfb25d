"""Lookups: a list that is read only to find the id that the next call needs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from toolc.facts.decide import decide_one
from toolc.facts.model import Api, Operation
from toolc.facts.paging import is_read_whole
from toolc.facts.paths import in_full, noun_of, route
from toolc.facts.resources import parameter_noun
from toolc.frozen import replace
from toolc.openapi.model import Slot
from toolc.openapi.schema import Schema
from toolc.runtime.lists.names import JOINED
from toolc.runtime.values import at, to_text
from toolc.words import singular, split, word_set
from toolc.workflows.inferred.lookups import listing_of, lookup_through
from toolc.workflows.mined.graph import MOSTLY, USUALLY, CallGraph, Edge, confidence
from toolc.workflows.mined.profile.compatibility import (
    IDENTIFIERS,
    Compatibility,
    collides,
    compatibility,
)
from toolc.workflows.mined.profile.cooccurrences import Cooccurrence, RowUse
from toolc.workflows.mined.profile.flows import ELEMENT, Flow
from toolc.workflows.mined.rules.for_each import fan_out
from toolc.workflows.mined.sample import Sample
from toolc.workflows.mined.trails.visits import rows_in
from toolc.workflows.model import Listing, Lookup, Support

_READINGS = 20
_NATURAL_KEYS = word_set("barcode isbn serial sku vin")
"""These name the same thing in whatever collection they are used."""


class LookupSource(NamedTuple):
    """One way in which an id was found."""

    edge: Edge
    listing: Listing
    episodes: int


class MinedLookup(NamedTuple):
    slot: Slot
    sources: list[LookupSource]
    """Most used first."""


def find_lookups(api: Api, graph: CallGraph, sample: Sample) -> Iterator[MinedLookup]:
    for operation in graph.operations:
        sources: dict[Slot, list[LookupSource]] = defaultdict(list)
        for edge in graph.edges_to(operation):
            for flow, agreed in edge.flows.items():
                episodes = agreed - _episodes(edge, flow, lambda _, use: use.relayed)
                if episodes and (listing := _listing(api, edge, flow)):
                    sources[flow.target.slot].append(
                        LookupSource(edge, listing, episodes)
                    )
        for slot, found in sources.items():
            # Callers who often have the id at hand read the list for something else.
            looked_up = sum(origin.episodes for origin in found)
            if (
                confidence(looked_up, graph.profile.usage[operation].slots[slot])
                >= USUALLY
            ):
                held = [it for it in found if _names_rows(it, sample)]
                if sum(it.episodes for it in held) * 2 > looked_up:
                    yield MinedLookup(slot, sorted(held, key=lambda it: -it.episodes))


def _names_rows(origin: LookupSource, sample: Sample) -> bool:
    """Whether, in the replies on record, most rows have an id and a name of their own."""
    read, listing = origin.edge.source, origin.listing
    uses = (use for episode in sample.of([read]) for use in episode)
    own = others = 0
    for use in islice((it for it in uses if it.operation is read), _READINGS):
        rows = rows_in(use)
        ids = [to_text(at(row, listing.id_field)) for row in rows]
        paths = [part for it in listing.name_fields for part in it.split(JOINED)]
        names = [to_text([at(row, path) for path in paths]) for row in rows]
        # What the list was itself asked by, in its path, is a parent's.
        parents = {text for into, text in use.targets if into.slot.location == "path"}
        counts = Counter(ids), Counter(names)
        for key, name in zip(ids, names, strict=True):
            is_own = counts[0][key] == counts[1][name] == 1
            is_own &= collides(key) or key not in parents
            own, others = own + is_own, others + (not is_own)
    return own >= others


def _listing(api: Api, edge: Edge, flow: Flow) -> Listing | None:
    target, source = flow
    if source.segment or source.rows != (edge.source.rows or ""):
        return None
    if target.separator or target.inner not in ("", ELEMENT) or not target.slot.name:
        return None
    listing = listing_of(api, edge.source) or _recorded_listing(api, edge)
    if listing is None or source.path in listing.name_fields or fan_out(edge):
        return None
    if _is_browsed(edge, flow, listing) or not _can_be_read(edge, flow, listing, api):
        return None
    if source.path == listing.id_field:
        return listing
    is_own = _is_own_identifier(edge, flow, listing.noun)
    return replace(listing, id_field=source.path, by_id=None) if is_own else None


def _is_own_identifier(edge: Edge, flow: Flow, thing: str) -> bool:
    """A row's number or serial is. Its version is not, nor another thing's id."""
    if compatibility(edge.source, edge.target, flow) < Compatibility.THING:
        return False
    slot, field = flow.target.slot, flow.source.path.removeprefix("attributes.")
    words = set(map(singular, in_full(split(field)))) - set(thing.split("_"))
    owner = parameter_noun(edge.target, slot)
    if words & _NATURAL_KEYS and words <= _NATURAL_KEYS | IDENTIFIERS:
        return True
    if words <= IDENTIFIERS:
        return owner in (thing, None)
    item = route(edge.target).things
    return slot.location == "path" and any(
        part.keys == (slot.name,) and noun_of(part.words) == thing for part in item
    )


def _can_be_read(edge: Edge, flow: Flow, listing: Listing, api: Api) -> bool:
    """Whether a name is all it takes, beside the ids of what holds the rows."""
    lookup = lookup_through(api, edge.target, flow.target.slot, listing, "traces")
    return bool(listing.search or is_read_whole(edge.source)) and all(
        holder or slot.location == "path" or parameter_noun(edge.source, slot)
        for slot, holder in lookup.scope.items()
    )


def _recorded_listing(api: Api, edge: Edge) -> Listing | None:
    """By the recorded replies, for a list whose rows the spec does not describe."""
    read = edge.source
    schema = Schema.of(edge.profile.usage[read].body.as_schema())
    success = replace(read.success, schema=schema)
    known = {"effect": read.facts.effect}
    recorded = decide_one(api, replace(read, success=success), known)
    # The tools page by the spec, and a part of a list proves no name unique.
    if recorded.paging and not read.paging:
        return None
    return listing_of(api, recorded)


def _is_browsed(edge: Edge, flow: Flow, listing: Listing) -> bool:
    """A search of titles for a few words ends in a choice, and not in a name's id."""
    if listing.search is None or not listing.name_fields[0].lower().endswith("title"):
        return False
    search = Slot("query", listing.search)
    loose = _episodes(
        edge, flow, lambda it, use: search in it.source_slots and not use.named
    )
    return loose * 2 > edge.flows[flow]


def _episodes(
    edge: Edge, flow: Flow, holds: Callable[[Cooccurrence, RowUse], bool]
) -> int:
    return sum(
        frequency.episodes
        for it, frequency in edge.cooccurrences
        for use in it.rows
        if use.flow == flow and holds(it, use)
    )


def episodes_served(lookups: Sequence[MinedLookup]) -> Counter[Operation]:
    """By list. One reading of it may give an id to several calls, and counts once."""
    served: Counter[Operation] = Counter()
    counted: dict[Operation, list[Operation]] = defaultdict(list)
    sources = (origin for found in lookups for origin in found.sources)
    for edge, _, episodes in sorted(sources, key=lambda origin: -origin.episodes):
        shared = (
            episodes if it is edge.target else edge.profile.together[edge.target, it]
            for it in counted[edge.source]
        )
        served[edge.source] += max(0, episodes - max(shared, default=0))
        counted[edge.source].append(edge.target)
    return served


def only_finds_ids(
    edge: Edge, lookups: Sequence[MinedLookup], served: Counter[Operation]
) -> bool:
    """Whether two reads meet only because an id is being looked up for a third call."""
    pair = {edge.source, edge.target}
    listings: dict[Operation, set[Operation]] = defaultdict(set)
    for origin in (origin for found in lookups for origin in found.sources):
        listings[origin.edge.target].add(origin.edge.source)
    return any(pair <= used for used in listings.values()) or any(
        served[read] >= MOSTLY * edge.profile.usage[read].episodes > 0 for read in pair
    )


def lookups_of(api: Api, found: Sequence[MinedLookup]) -> tuple[Lookup, ...]:
    """One for a slot: what traces show of it outranks what they show of its kin."""
    lookups = {
        (other.key, it.slot): lookup_through(
            api, other, it.slot, it.sources[0].listing, "traces"
        )
        for it in found
        for other in _same_item(api, it)
    }
    for slot, sources in found:
        edge, listing, _ = sources[0]
        given = edge.profile.usage[edge.target].slots[slot]
        support = Support(min(sum(origin.episodes for origin in sources), given), given)
        lookup = lookup_through(api, edge.target, slot, listing, "traces")
        lookups[edge.target.key, slot] = replace(lookup, support=support)
    return tuple(lookups.values())


def _same_item(api: Api, found: MinedLookup) -> list[Operation]:
    """The operations whose paths name the same item by the same parameter."""
    edge = found.sources[0].edge
    start, parameter, _ = edge.target.path.partition(f"{{{found.slot.name}}}")
    if found.slot.location != "path":
        return []
    return [
        operation
        for operation in api.operations.values()
        if f"{operation.path}/".startswith(f"{start}{parameter}/")
        and operation is not edge.source
    ]

"""Which collection a noun means from where it is used, and how to list that one."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property

from toolc.facts.kinds import OCCURRENCES, is_a
from toolc.facts.model import Api, Operation
from toolc.facts.paging import is_read_whole
from toolc.facts.paths import Address, Level, address, noun_of, route
from toolc.facts.resources import parameter_noun
from toolc.facts.tree import is_personal, is_search, item_read, lists, tree
from toolc.openapi.model import Slot
from toolc.words import split
from toolc.workflows.inferred.listings import listing_of, needs, row_schema
from toolc.workflows.inferred.row_names import id_and_names
from toolc.workflows.inferred.searches import search_of
from toolc.workflows.model import Listing


class Collections:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._tree = {**dict.fromkeys(lists(api), ()), **tree(api)}
        self.nouns = {level.noun for at in self._tree for level in at if level.keys}
        self._listings: dict[Address, Sequence[Listing]] = {}

    def listings(self, place: Address) -> Sequence[Listing]:
        """Those that are worth reading to find a name. Any that can search are first."""
        if place not in self._listings:
            self._listings[place] = self._find_listings(place)
        return self._listings[place]

    def nearest(self, at: Address, thing: str) -> Address:
        """The closest collection of such things above an address. Empty if none."""
        for depth in range(len(at), -1, -1):
            place = (*at[:depth], Level(thing, 0))
            if place in self._tree and (not depth or self._is_home(place, at)):
                return place
        return ()

    def holds_things(self, place: Address) -> bool:
        """Not a lone read, as the server's own `/status` is."""
        item = (*place[:-1], Level(place[-1].noun, 1))
        reads = lists(self._api).get(place, ())
        may_list = any(op.rows is not None or not op.success.schema for op in reads)
        return may_list or item in self._tree or self._can_create(place)

    def are_kept_in(self, owner: str, thing: str) -> bool:
        """Whether such owners each have a collection of such things of their own."""
        places = self._by_owner.get((owner, thing), ())
        return any(self._is_home(place, ()) for place in places)

    def has_version(self, place: Address, version: tuple[str, ...]) -> bool:
        item = (*place[:-1], Level(place[-1].noun, 1))
        operations = (*self._tree.get(place, ()), *self._tree.get(item, ()))
        return any(route(op).version == version for op in operations)

    @cached_property
    def _by_owner(self) -> Mapping[tuple[str, str], Sequence[Address]]:
        places = defaultdict(list)
        for at in self._tree:
            if at[1:] and at[-2].keys and not at[-1].keys:
                places[at[-2].noun, at[-1].noun].append(at)
        return places

    @cached_property
    def elsewhere(self) -> Mapping[str, Address]:
        """The one place for things that have no collection of their noun at the root.

        They are made under an owner, as in `/organizations/{org}/teams`, or their
        collection is called otherwise than its items.
        """
        places = defaultdict(list)
        for at in filter(None, self._tree):
            # One user's things are a small part of all.
            if self._can_create(at) and at[0].noun != "user":
                places[at[-1].noun].append(at)
            if len(at) == 1 and (alias := self._item_noun(at)) not in ("", at[0].noun):
                places[alias].append(at)
        return {
            thing: at
            for thing, (at, *others) in places.items()
            if not others and [level.keys for level in at] in ([0], [0, 0], [1, 0])
        }

    def _item_noun(self, place: Address) -> str:
        """What both a collection's list and its single read call their content."""
        read = item_read(self._api, (Level(place[0].noun, 1),))
        if place[0].keys or read is None or read.success.schema is None:
            return ""
        rows = (noun_of(split(op.rows or "")) for op in self._tree[place])
        return next((it for it in rows if it in read.success.schema.properties), "")

    def _is_home(self, place: Address, asked_from: Address) -> bool:
        """Whether things live in this collection, and are not only linked from it."""
        item = (*place[:-1], Level(place[-1].noun, 1))
        operations = self._tree.get(item, ())
        if place == asked_from or is_personal(place) or any(map(links, operations)):
            return False
        is_edited = any(op.method in ("PATCH", "PUT") for op in operations)
        is_made = any(
            op.method == "POST"
            and not route(op).deed
            and Slot("body", "name") in op.inputs
            for op in self._tree[place]
        )
        # Under no key, it is a part of the API with things of its own: `/billing/accounts`.
        is_apart = not any(level.keys for level in place) and self._can_create(place)
        return is_edited or is_made or is_apart or bool(item_read(self._api, item))

    def _can_create(self, place: Address) -> bool:
        return any(
            op.method == "POST" and route(op).deed in ((), ("create",))
            for op in self._tree.get(place, ())
        )

    def _find_listings(self, place: Address) -> Sequence[Listing]:
        reads = lists(self._api).get(place, ()) if place else ()
        # A deprecated list still answers, and to drop it would refuse names that work.
        reads = [op for op in reads if not op.deprecated] or reads
        # What can be searched but not added to is a public register, too long to read.
        is_vast = any(map(is_search, reads)) and not self._can_create(place)
        found = [
            listing
            for op in reads
            if (listing := listing_of(self._api, op))
            and (listing.search or not (is_vast or _lists_writing(op)))
            and (listing.search or is_read_whole(op))
            and _is_mostly_named(op)
            and not op.dead
            and (not is_a(place[-1].noun, OCCURRENCES) or self._has_names(op, place))
            and all(parameter_noun(op, p.slot) != listing.noun for p in needs(op))
        ]
        return sorted(found, key=_preference)

    def _has_names(self, op: Operation, place: Address) -> bool:
        """Whether things whose names mostly repeat are known by their names here."""
        thing, row = place[-1].noun, row_schema(op)
        id_field, names = id_and_names(row, thing)
        search = search_of(op, thing, names)
        if search is None or search.is_free:
            return False
        name, key = Slot("body", "name"), row.properties.get(id_field or "")
        makers = (it for it in self._tree.get(place, ()) if it.effect == "write")
        # A UUID is never taken for a name, so to take names as well costs nothing.
        return bool(key and key.format == "uuid") or any(
            name in it.inputs and it.inputs[name].required for it in makers
        )


def _preference(listing: Listing) -> tuple[bool, bool, int]:
    is_posted = listing.operation.startswith("POST")
    return listing.search is None, is_posted, len(listing.operation)


def links(op: Operation) -> bool:
    """Whether it puts an existing thing in a list: `PUT /teams/{team}/users/{id}`."""
    at = address(op)
    is_nested_item = len(at) > 1 and at[-1].keys > 0 and not route(op).deed
    return is_nested_item and op.method in ("PUT", "POST") and op.body is None


def _lists_writing(op: Operation) -> bool:
    """Pieces of writing pile up, and have headlines where others have names."""
    return {"title", "body"} <= row_schema(op).properties.keys()


def _is_mostly_named(op: Operation) -> bool:
    """Where rows are of several kinds, a name that few of them have is not theirs."""
    kinds = row_schema(op).variants
    named = sum("name" in kind.properties for kind in kinds)
    return not named or named * 2 > len(kinds)

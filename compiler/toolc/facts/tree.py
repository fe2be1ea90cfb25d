"""How an API's resources are laid out, by the paths of all its operations."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache

from toolc.facts.kinds import MACHINERY
from toolc.facts.model import Api, Operation
from toolc.facts.paths import CALLER, Address, Level, Route, Segment, address, route
from toolc.facts.rows import entity_schema
from toolc.openapi.model import per_operation
from toolc.words import is_plural, plural, split

_SCOPE_SHARE = 0.4
_SCOPE_CHILDREN = 5
_FORMAT = Level("json", 0)


def is_personal(at: Address) -> bool:
    """Whether it holds only the caller's part of something, as `/me/teams` does."""
    return any(level.noun in CALLER and not level.keys for level in at[:-1])


def is_machinery(at: Address) -> bool:
    return any(not MACHINERY.isdisjoint(level.noun.split("_")) for level in at)


@per_operation
def is_search(op: Operation) -> bool:
    way = route(op)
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


def listed(api: Api, op: Operation) -> Address:
    """The collection whose rows a read gives, whatever `/teams/page` calls itself."""
    at = address(op)
    if at[1:] and at[-1] == _FORMAT:
        return at[:-1]
    if op.method != "POST" or op.rows is None or not at[1:] or at[-1].keys:
        return at
    read = None if at[-2].keys else item_read(api, (*at[:-2], Level(at[-2].noun, 1)))
    row, item = entity_schema(op), read and entity_schema(read)
    return at[:-1] if row and item and row.name and row.name == item.name else at


@lru_cache(maxsize=1)
def lists(api: Api) -> Mapping[Address, Sequence[Operation]]:
    """The reads that may give each collection's rows: plain GETs, and POSTs that surely do."""
    found = defaultdict(list)
    for op in api.operations.values():
        deed = route(op).deed
        is_sure = op.effect == "read" and op.facts.effect.sure
        if (op.method == "GET" and deed in ((), ("list",), ("search",))) or (
            op.method == "POST" and op.rows is not None and is_sure and not deed[1:]
        ):
            found[listed(api, op)].append(op)
    return dict(found)


def item_read(api: Api, item: Address) -> Operation | None:
    """The plain read of the item at an address."""
    reads = (
        op
        for op in tree(api).get(item, ())
        if op.method == "GET"
        and op.effect == "read"
        and route(op).deed in ((), ("get",))
    )
    return min(
        (op for op in reads if not describes_collection(api, op)),
        key=lambda op: (op.deprecated, len(op.path)),
        default=None,
    )


def describes_collection(api: Api, op: Operation) -> bool:
    """`/boats/info` is no boat's, if it needs no key and `/boats/{id}` is there."""
    at = address(op)
    if not (at and at[-1].keys) or route(op).is_item:
        return False
    is_keyed = any(it.required for it in op.inputs.values()) or op.identifiers
    return not is_keyed and any(route(it).is_item for it in tree(api)[at])


class Outline:
    def __init__(self, api: Api) -> None:
        self._title = frozenset(split(api.title))
        self._beneath: Counter[tuple[object, ...]] = Counter()
        held: Counter[tuple[str, ...]] = Counter()
        children: defaultdict[tuple[str, ...], set[tuple[str, ...]]] = defaultdict(set)
        keyed = set()
        for op in api.operations.values():
            things = route(op).things
            self._beneath.update(_shapes(things))
            for depth, thing in enumerate(things, 1):
                if thing.keys:
                    keyed.add(thing.words)
                if depth < len(things):
                    held[thing.words] += 1
                    children[thing.words].add(things[depth].words)
        self._keyed = frozenset(keyed)
        total = len(api.operations)
        self._scopes = {
            words
            for words, count in held.items()
            if count >= total * _SCOPE_SHARE
            and (
                len(children[words]) >= _SCOPE_CHILDREN
                or (count == total and words not in keyed)
            )
        }
        # Beside `/users/{name}`, `/user` is whoever calls.
        callers = CALLER - {"current"} - (set() if ("users",) in keyed else {"user"})
        self._callers = {(word,) for word in callers}

    def is_scope(self, thing: Segment) -> bool:
        """So much lies beneath it that its name would tell nothing."""
        return thing.words in self._scopes

    def is_entity(self, thing: Segment) -> bool:
        """Something that there are many of, and not a mere heading such as `actions`."""
        return thing.words in self._keyed or (
            not self._keyed and is_plural(thing.words[-1])
        )

    def is_caller(self, thing: Segment) -> bool:
        return not thing.keys and thing.words in self._callers

    def is_ones_own(self, way: Route) -> bool:
        """As `/account` is, beside `/accounts/{id}`."""
        if len(way.things) != 1 or way.is_item:
            return False
        *start, last = way.things[0].words
        return plural(last) != last and (*start, plural(last)) in self._keyed

    def telling(self, way: Route) -> list[Segment]:
        """A route's things, less those that only repeat the API's title."""
        last = len(way.things) - (not way.deed)
        kept = [
            thing
            for index, thing in enumerate(way.things)
            if index == last or thing.keys or not self._title.issuperset(thing.words)
        ]
        return kept or list(way.things[-1:])

    def rank(self, op: Operation) -> tuple[bool, int, int, int, int, str]:
        """Lowest for the operation with the best claim to a short name."""
        things = route(op).things
        asides = sum(not t.keys and not self.is_scope(t) for t in things[:-1])
        # What lies beneath the caller's `/user` says nothing for `/user/{id}`.
        stray = any(thing.keys and thing.words in self._callers for thing in things)
        beneath = 0 if stray or not things else self._beneath[_shapes(things)[-1]]
        return op.deprecated, asides, -beneath, len(things), op.path.count("{"), op.key


def _shapes(things: tuple[Segment, ...]) -> list[tuple[object, ...]]:
    """For each depth, a value that a collection and its item share."""
    shapes: list[tuple[object, ...]] = []
    parents: tuple[object, ...] = ()
    for thing in things:
        shapes.append((*parents, thing.words))
        parents += (thing.words, bool(thing.keys))
    return shapes

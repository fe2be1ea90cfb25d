"""Which operation of a new spec is which of an old one.

An operation id alone proves nothing, since generators number their ids in order, and a
new resource then gets the id of an old one. So a move needs a second sign that agrees.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from hashlib import sha256
from typing import Any

from msgspec import Struct

from toolc.design.names.phrases import LINKS
from toolc.design.names.routes import FILLER
from toolc.facts.model import Operation
from toolc.facts.paths import PLACEHOLDER, Segment, blanked, in_full, noun_of, route_of
from toolc.facts.resources import IDENTIFIER_WORDS
from toolc.facts.verbs import VERBS
from toolc.frozen import cached_property
from toolc.openapi.model import per_operation
from toolc.words import singular, split

SIGNS = ("operation_id", "summary", "schema")
"""The fields of an Identity that a manifest holds."""
_NO_SUBJECT = VERBS | LINKS | FILLER | IDENTIFIER_WORDS
_FEWEST_TELLING_FIELDS = 3
_UPDATES = {"PUT", "PATCH"}


class Identity(Struct, frozen=True, dict=True):
    """What an operation can be known by, in a spec or in a manifest."""

    key: str
    operation_id: str = ""
    summary: str = ""
    """A digest, or empty if it names no subject."""
    schema: str = ""
    """A digest of the fields that it reads or writes, or empty if they are too few."""
    effect: str = ""
    tool: str = ""
    """A digest of its tool's name, which stands in where a manifest has no summary."""

    @staticmethod
    def in_manifest(manifest: Mapping[str, Any]) -> list["Identity"]:
        tools = {
            t["operation"]: t for t in manifest["tools"] if t["origin"] == "operation"
        }

        def one(key: str, about: Mapping[str, str]) -> Identity:
            tool = tools.get(key, {})
            name = tool.get("name", "").removeprefix(f"{manifest['name']}_")
            signs = {it: about.get(it, "") for it in SIGNS}
            return Identity(
                key, **signs, effect=tool.get("effect", ""), tool=_gist(name)
            )

        return [one(*entry) for entry in manifest["operations"].items()]

    @cached_property
    def method(self) -> str:
        return self.key.partition(" ")[0]

    @cached_property
    def path(self) -> str:
        return self.key.partition(" ")[2]

    @cached_property
    def shape(self) -> str:
        return blanked(self.path)

    @cached_property
    def segments(self) -> tuple[tuple[str, bool], ...]:
        """The path's nouns and its deed, each with whether a placeholder follows it."""
        way = route_of(self.method, self.path)
        parts = (*way.things, Segment(way.deed))
        return tuple((noun_of(it.words), bool(it.keys)) for it in parts if it.words)

    @cached_property
    def nouns(self) -> list[str]:
        return [noun for noun, _ in self.segments]

    @cached_property
    def is_collection(self) -> bool:
        return route_of(self.method, self.path).is_collection

    @cached_property
    def holder(self) -> set[str]:
        """Whose id the last placeholder says that it is: `draft` for `{draftId}`."""
        return _subject("".join(PLACEHOLDER.findall(self.path)[-1:]))


@per_operation
def identity(op: Operation) -> Identity:
    return Identity(op.key, op.operation_id, _gist(op.summary), _fields(op), op.effect)


def follow(before: Iterable[Identity], after: Iterable[Identity]) -> dict[str, str]:
    """The present key of each earlier operation that is still there."""
    old, new = ({it.key: it for it in side} for side in (before, after))
    found = {key: key for key in old if key in new}
    if len(found) in (len(old), len(new)):
        return found
    signs = _Signs(old.values(), new.values())
    gone = [it for key, it in sorted(old.items()) if key not in found]
    free = {key: it for key, it in sorted(new.items()) if key not in found}
    proven = [pair for pair in _candidates(gone, free.values()) if signs.prove(*pair)]
    renamed: set[tuple[str, str]] = set()

    def take(was: Identity, now: Identity) -> None:
        if was.key not in found and now.key in free:
            found[was.key] = free.pop(now.key).key
            if was.nouns[-1:] != now.nouns[-1:]:
                renamed.add(_renaming(was, now))

    for was, now in sorted(proven, key=lambda pair: -signs.agreeing(*pair)):
        take(was, now)
    # A resource is renamed as a whole, so what has no sign of its own goes with the rest.
    by_shape = {(it.method, it.shape): it for it in free.values()}
    for start, new_start in sorted(renamed, reverse=True):
        for was in gone:
            if start and f"{was.shape}/".startswith(f"{start}/"):
                shape = new_start + was.shape.removeprefix(start)
                if there := by_shape.get((was.method, shape)):
                    take(was, there)
    return found


class _Signs:
    """Only a sign that no other operation bears tells which one is meant."""

    def __init__(self, *sides: Iterable[Identity]) -> None:
        self._shared: set[tuple[str, str]] = set()
        for side in sides:
            counts = Counter(sign for it in side for sign in _unique_signs(it))
            self._shared.update(sign for sign, count in counts.items() if count > 1)

    def agreeing(self, was: Identity, now: Identity) -> int:
        place = (
            was.method == now.method,
            was.shape == now.shape,
            was.segments == now.segments,
        )
        return sum((*place, *self._same(was, now), _same_id(was, now)))

    def prove(self, was: Identity, now: Identity) -> bool:
        own_id, same_summary, same_schema = self._same(was, now)
        same_id, same_place = _same_id(was, now), was.segments == now.segments
        reworded = bool(was.summary and now.summary) and was.summary != now.summary
        if was.method != now.method:
            if same_place and {was.method, now.method} == _UPDATES:
                return True
            if was.effect not in ("", now.effect):
                return False
            said = own_id and not reworded and bool(was.effect)
            return said or (same_summary and (same_place or same_id))
        if same_id + same_summary + same_schema > 1:
            return True
        if was.nouns == now.nouns and was.segments[-1:] != now.segments[-1:]:
            return False  # One row has become all of them, or the reverse.
        if own_id and _vouches(was, now, reworded=reworded):
            return True
        # A placeholder's name, or a plural, may be all that tells two resources apart.
        same_holder = not (was.holder and now.holder) or was.holder & now.holder
        if same_place and same_holder and was.is_collection == now.is_collection:
            return bool(was.segments) or was.shape == now.shape
        return _is_nested(was, now) and not reworded

    def _same(self, was: Identity, now: Identity) -> tuple[bool, bool, bool]:
        """Whether they share an id that is not one of a series, a summary and a schema."""
        common = (_unique_signs(was) & _unique_signs(now)) - self._shared
        kinds = {kind for kind, _ in common}
        is_numbered = was.operation_id[-1:].isdigit()
        own_id = "series" in kinds and _same_id(was, now) and not is_numbered
        says_its_name = not was.summary and was.tool == now.summary != ""
        return own_id, "summary" in kinds or says_its_name, "schema" in kinds


def _unique_signs(it: Identity) -> set[tuple[str, str]]:
    keyed = sum(has_key for _, has_key in it.segments)
    signs = {
        "series": it.operation_id.rstrip("0123456789_-"),
        "summary": it.summary,
        "schema": it.schema and f"{it.method} {keyed} {it.is_collection} {it.schema}",
    }
    return {sign for sign in signs.items() if sign[1]}


def _same_id(was: Identity, now: Identity) -> bool:
    return was.operation_id == now.operation_id != ""


def _vouches(was: Identity, now: Identity, *, reworded: bool) -> bool:
    """Whether the id names the resource: `getOrder`, now under `/purchases`.

    Against a new summary it must name the very word that changed, since `deleteNote`
    does not say that an order's note is a customer's.
    """
    before, after = (_subject(" ".join(it.nouns)) for it in (was, now))
    named = _subject(was.operation_id)
    return bool(named & (before ^ after if reworded else before | after))


def _is_nested(was: Identity, now: Identity) -> bool:
    """Whether the paths end alike, and one only has more owners than the other."""
    shorter, longer = sorted((was.segments, now.segments), key=len)
    rest = iter(longer)
    same_end = bool(shorter) and shorter[-1] == longer[-1]
    return same_end and all(step in rest for step in shorter)


def _candidates(
    gone: Iterable[Identity], new: Iterable[Identity]
) -> Iterator[tuple[Identity, Identity]]:
    """The pairs that share anything, which spares comparing all with all."""

    def handles(it: Identity) -> list[object]:
        return [*filter(None, (it.operation_id, it.summary)), it.segments[-1:]]

    index: dict[object, list[Identity]] = defaultdict(list)
    for now in new:
        for handle in handles(now):
            index[handle].append(now)
    for was in gone:
        found = {now.key: now for it in handles(was) for now in index.get(it, ())}
        yield from ((was, now) for now in found.values())


def _renaming(was: Identity, now: Identity) -> tuple[str, str]:
    """The start of a path, before and after: `/orders` and `/v2/purchases`."""
    old, new = was.shape.split("/"), now.shape.split("/")
    while old[1:] and new[1:] and old[-1] == new[-1]:
        del old[-1], new[-1]
    return "/".join(old), "/".join(new)


def _subject(text: str) -> set[str]:
    words = map(singular, in_full(split(text)))
    return {word for word in words if word not in _NO_SUBJECT and not word.isdigit()}


def _gist(summary: str) -> str:
    """The same for `Delete a draft` and `Deletes the draft`."""
    if not summary.isascii():
        return _digest([summary])
    words = [singular(word) for word in split(summary) if word not in FILLER]
    return "" if _NO_SUBJECT.issuperset(words) else _digest(words)


def _fields(op: Operation) -> str:
    """A write's reply may be an acknowledgement that every resource gives."""
    schema = op.body.schema if op.body else None
    if op.method == "GET":
        schema = op.success.schema
    if schema is None:
        return ""
    if op.rows:
        schema = schema.properties.get(op.rows.partition(".")[0], schema)
    schema = schema.items or schema
    if len(schema.properties) < _FEWEST_TELLING_FIELDS and not schema.name:
        return ""
    return _digest(schema.properties or [schema.name or ""])


def _digest(words: Iterable[str]) -> str:
    return sha256(" ".join(words).encode(errors="replace")).hexdigest()[:8]

"""Applies the runtime's field rules to a schema, with what other tools need of it."""

from collections.abc import Callable, Iterator, Mapping
from collections.abc import Set as AbstractSet
from functools import cache, lru_cache

from msgspec import Struct

from toolc.design.arguments.base64_fields import is_base64
from toolc.facts.paths import noun_of
from toolc.facts.resources import OPAQUE
from toolc.openapi.schema import Schema
from toolc.runtime.results import choice
from toolc.runtime.results import fields as rules
from toolc.runtime.results.fields import Kind, Level, Role
from toolc.words import singular, snake, split
from toolc.workflows.model import Listing

_DEEPEST = 3
_TYPE_FIELDS = ("content_type", "media_type")
_FORMATS: Mapping[str, Kind] = {
    "date": "moment",
    "date-time": "moment",
    "uri": "link",
    "uri-reference": "link",
    "uri-template": "link",
    "url": "link",
    "uuid": "uuid",
}


class Usage(Struct, frozen=True):
    """How the API's operations treat an entity."""

    nouns: frozenset[str]
    written: frozenset[str] = frozenset()
    """Fields that callers set, which are data whatever they look like."""
    read: bool = True
    """False if only writes return it, when a nested text is the caller's own."""
    placed: bool = True
    """False if its nouns, such as `child` or `result`, name no resource of the API."""
    searched: bool = False


class Chosen(Struct):
    paths: dict[Level, list[str]] = {}
    drop: list[str] = []
    """What the runtime would show, were it left to judge."""
    names: dict[str, Listing] = {}
    base64: list[str] = []
    namesakes: tuple[str, ...] = ()


class FieldRules:
    def __init__(
        self,
        handles: Mapping[str, AbstractSet[str]],
        listing_for: Callable[[str], Listing | None],
        resources: AbstractSet[str],
    ) -> None:
        self.handles, self.listing_for = handles, listing_for
        self.resources = resources
        """The nouns of the things that the API reads or writes one at a time."""
        # Many records share a field's name, or nest the same entity.
        self._is_foreign_handle = cache(self._is_required_elsewhere)
        self._paths = cache(lambda *field: tuple(self._paths_of(*field)))

    def choose(self, fields: Mapping[str, Schema], usage: Usage) -> Chosen:
        chosen = Chosen()
        self._inspect(fields, "", usage.nouns, chosen)
        needed = self._needed(fields, usage, chosen)
        own = [
            name
            for name in needed
            if _is_own_id(name, fields, usage.nouns)
            or not self._is_foreign_handle(name)
        ]
        if not own:
            chosen.namesakes = self._namesakes(usage.nouns, chosen.drop)
        opened, kinds = choice.is_wrapper(kinds_of(fields)), _undecided(fields, chosen)
        needed += self._addresses(fields, kinds, usage)
        for level in (Level.ROW, Level.ITEM):
            chosen.paths[level] = [
                path
                for name in dict.fromkeys([*own, *choice.choose(kinds, level), *needed])
                for path in self._paths(name, fields.get(name), opened, level)
            ]
        shown = {path.partition(".")[0] for path in chosen.paths[Level.ITEM]}
        chosen.drop += [
            name
            for name, kind in kinds.items()
            if name not in shown and rules.role(name, kind) is not Role.NOISE
        ]
        if opened and not usage.read:
            chosen.drop += _echoes(fields, usage)
        return chosen

    def _needed(
        self, fields: Mapping[str, Schema], usage: Usage, chosen: Chosen
    ) -> list[str]:
        """The handles to show, which `chosen` then no longer drops."""
        needed = self._handles(fields, usage.nouns)
        if not usage.placed and any(map(_all_opaque, self.handles.values())):
            # It may be any of the things whose id some tool requires.
            needed += [n for n in chosen.drop if _is_own_id(n, fields, usage.nouns)]
            chosen.drop = [name for name in chosen.drop if name not in needed]
        # Where tools take another record's name, the name that is shown will do.
        needed = [
            name
            for name in needed
            if name not in chosen.names
            or kind_of(fields[name]) != "uuid"
            or self._is_foreign_handle(name)
            or _is_own_id(name, fields, usage.nouns)
        ]
        if "number" in needed and "id" in fields and "id" not in needed:
            chosen.drop.append("id")  # It would only be mistaken for the number.
        return needed

    def _addresses(
        self, fields: Mapping[str, Schema], kinds: Mapping[str, Kind], usage: Usage
    ) -> list[str]:
        """The links that are facts of a row."""
        # A search's hits, or rows with no id, have no read that would show their link.
        is_loose = not usage.placed and (usage.searched or not rules.has_handle(fields))
        links = [name for name in kinds if rules.role(name, kinds[name]) is Role.LINK]
        # A picture is noise, except in an answer about pictures.
        pictures = {f"{it}_url" for it in usage.nouns.intersection(rules.PICTURES)}
        return [
            *(choice.addresses(kinds) if is_loose else ()),
            *(name for name in links if self._is_address(name, usage)),
            *(name for name in kinds if pictures and snake(name) in pictures),
        ]

    def _is_address(self, link: str, usage: Usage) -> bool:
        """Whether a link is a fact of a row: one that callers set, or a reference."""
        if snake(link) == "url":
            return link in usage.written
        thing = noun_of(split(link))
        return bool(self.handles.get(thing) or self.listing_for(thing))

    def _namesakes(
        self, nouns: AbstractSet[str], dropped: list[str]
    ) -> tuple[str, ...]:
        for listing in filter(None, map(self.listing_for, sorted(nouns))):
            if listing.id_field in dropped:
                names = (it.removeprefix("attributes.") for it in listing.name_fields)
                return *names, listing.id_field
        return ()

    def _handles(
        self, fields: Mapping[str, Schema], nouns: AbstractSet[str]
    ) -> list[str]:
        """The fields whose values some tool requires."""
        own = self._required_of(nouns)
        endings = {name.rpartition("_")[2] for name in own}
        if not endings.isdisjoint(OPAQUE) and own.isdisjoint(map(snake, fields)):
            endings |= OPAQUE
        own |= endings
        return [
            name
            for name in fields
            if (snake(name) in own or self._is_foreign_handle(name))
            and kind_of(fields[name]) not in ("entity", "part", "flag")
        ]

    def _required_of(self, nouns: AbstractSet[str]) -> set[str]:
        return {snake(name) for noun in nouns for name in self.handles.get(noun, ())}

    def _is_required_elsewhere(self, name: str) -> bool:
        *words, last = split(name) or ("",)
        if not words or singular(last) not in OPAQUE:
            return False
        return _all_opaque(self._required_of({noun_of(tuple(words))}))

    def _paths_of(
        self, name: str, schema: Schema | None, opened: bool, level: Level
    ) -> Iterator[str]:
        """A nested entity is its name, and its id where no tool takes the name."""
        if schema and _is_map(schema):
            yield f"{name}.*"
            return
        if schema is None or opened or not _is_entity(name, schema):
            yield name
            return
        inner, nouns = fields_of(schema), _nouns(name, schema)
        kinds, listed = kinds_of(inner), schema.items is not None
        # What has no read of its own can be seen nowhere else.
        only_here = listed or nouns.isdisjoint(self.resources)
        if only_here and level is Level.ITEM and choice.says_more(name, kinds):
            yield name
        shown = choice.telling(name, kinds, listed)
        if _all_opaque(self._required_of(nouns)):
            shown += [
                it
                for it in self._handles(inner, nouns)
                if len(split(it)) == 1 or _is_own_id(it, inner, nouns)
            ]
        yield from (f"{name}.{child}" for child in dict.fromkeys(shown))

    def _inspect(
        self,
        fields: Mapping[str, Schema],
        path: str,
        nouns: AbstractSet[str],
        chosen: Chosen,
    ) -> None:
        """Finds UUIDs and base64, here and in the record's own parts."""
        has_uuid = "uuid" in map(kind_of, fields.values())
        handles = set(self._handles(fields, nouns) if has_uuid else ())
        for name, schema in fields.items():
            kind = kind_of(schema)
            if kind == "part" and not _is_entity(name, schema):
                if path.count(".") < _DEEPEST - 1:
                    inner = fields_of(schema)
                    self._inspect(inner, f"{path}{name}.", _nouns(name, schema), chosen)
            elif (listing := self._listing(name, schema, fields)) and not (
                # The id of a record with no name is worth a listing, which may know one.
                _is_own_id(name, fields, nouns) and _has_name(fields)
            ):
                chosen.names[path + name] = listing
            elif kind == "uuid" and name not in handles:
                chosen.drop.append(path + name)
            elif "encoding" not in fields and is_base64(name, schema, None):
                chosen.base64.append(path + name)

    def _listing(
        self, name: str, schema: Schema, siblings: Mapping[str, Schema]
    ) -> Listing | None:
        """Where the names are for a field that may hold bare UUIDs."""
        target = rules.without_id(name)
        if kind_of(schema) != "uuid" and (
            target == name or (schema.items or schema).types != ("string",)
        ):
            return None
        words = split(target)
        if not words or words[0] in OPAQUE or (target != name and target in siblings):
            return None
        nouns = [noun_of(words[start:]) for start in range(len(words))]
        if rules.is_person(singular(snake(target))):
            nouns.append("user")
        return next(filter(None, map(self.listing_for, nouns)), None)


@lru_cache(maxsize=16384)
def fields_of(schema: Schema) -> Mapping[str, Schema]:
    """Of a record or of a list's records, as the runtime presents them."""
    fields = dict((schema.items or schema).properties)
    if rules.is_resource(fields):
        fields.pop("relationships", None)
        fields |= fields.pop("attributes").properties
    if "metadata" in fields and not rules.name_field(fields):
        about = fields["metadata"].properties
        fields |= {"name": about["name"]} if "name" in about else {}
    return {name: child for name, child in fields.items() if not child.write_only}


@lru_cache(maxsize=65536)
def kind_of(schema: Schema) -> Kind:
    value = schema.items or schema
    if "object" in value.types and "string" not in value.types:
        return rules.record_kind(value.properties)
    if value.types == ("boolean",):
        return "flag"
    return _FORMATS.get(value.format) or rules.value_kind(value.example)


def kinds_of(fields: Mapping[str, Schema]) -> dict[str, Kind]:
    return dict(zip(fields, map(kind_of, fields.values()), strict=True))


def _undecided(fields: Mapping[str, Schema], chosen: Chosen) -> dict[str, Kind]:
    """The fields that are left to the rules, with a name in place of each UUID."""
    # Only its value tells whether such a field holds a MIME type or a category.
    by_value = (name for name in fields if snake(name) in _TYPE_FIELDS)
    settled = {*chosen.drop, *chosen.names, *by_value}
    kinds = {name: it for name, it in kinds_of(fields).items() if name not in settled}
    named = (rules.without_id(path) for path in chosen.names if path in fields)
    return kinds | dict.fromkeys(named, "entity")


def _echoes(fields: Mapping[str, Schema], usage: Usage) -> list[str]:
    """Long texts in a write's answer that its caller has just sent."""
    sent = set(filter(rules.is_long_text, usage.written))
    return [f"{n}.{it}" for n in fields for it in fields_of(fields[n]) if it in sent]


def _has_name(fields: Mapping[str, Schema]) -> bool:
    return any(rules.role(it, "plain") is Role.NAME or it == "label" for it in fields)


def _is_own_id(
    name: str, fields: Mapping[str, Schema], nouns: AbstractSet[str]
) -> bool:
    """`id`, or the `patientId` of a patient that has no `id`."""
    *words, last = split(name) or ("",)
    if last not in OPAQUE or not words:
        return last in OPAQUE
    return noun_of(tuple(words)) in nouns and OPAQUE.isdisjoint(map(snake, fields))


@lru_cache(maxsize=16384)
def _is_entity(name: str, schema: Schema) -> bool:
    if (kind := kind_of(schema)) != "part":
        return kind == "entity"
    inner = fields_of(schema)
    if rules.name_field(inner) is None:
        return False
    nouns = _nouns(name, schema)
    return any(len(split(it)) > 1 and _is_own_id(it, inner, nouns) for it in inner)


def _is_map(schema: Schema) -> bool:
    """Whether its keys are data, so that no rule about names applies to them."""
    values = schema.additional
    return bool(values and values.types == ("string",) and not schema.properties)


def _nouns(name: str, schema: Schema) -> set[str]:
    return {noun_of(split(it)) for it in (name, (schema.items or schema).name) if it}


def _all_opaque(handles: AbstractSet[str]) -> bool:
    """Whether tools require an identifier, and none of them takes a name."""
    endings = {name.rpartition("_")[2] for name in handles}
    return bool(endings) and endings <= {*OPAQUE, "number", "key"}

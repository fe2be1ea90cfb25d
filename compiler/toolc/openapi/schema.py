"""One view of a JSON Schema, whatever its dialect and however it was composed."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from toolc.frozen import cached_property
from toolc.openapi import keywords
from toolc.openapi.composition import Composition, Conjunction, distinct_branches
from toolc.openapi.keywords import Raw, as_flag, as_list, as_mapping, as_text

_SELDOM = frozenset({"readOnly", "writeOnly", "deprecated", "enum", "const", "default"})
"""Most schemas have none of these, and a large spec has many thousands of schemas."""


class Schema:
    """Compared by identity. Members are read on first use, which never raises."""

    # A build reads these more than anything else. The cached properties are in the dict.
    __slots__ = (
        "__dict__",
        "_parts",
        "_roots",
        "_store",
        "default",
        "deprecated",
        "description",
        "enum",
        "example",
        "format",
        "name",
        "nullable",
        "read_only",
        "types",
        "variants",
        "write_only",
    )

    name: str | None
    """The component's, if it was reached as one."""
    types: tuple[str, ...]
    """JSON types other than null. Empty allows anything."""
    nullable: bool
    read_only: bool
    write_only: bool
    deprecated: bool
    description: str
    format: str
    enum: tuple[Any, ...] | None
    default: Any
    example: Any
    variants: tuple[Schema, ...]
    """The branches of oneOf and anyOf. None of them has variants of its own."""

    def __init__(self, roots: tuple[Raw, ...], store: SchemaStore) -> None:
        self._roots, self._store = roots, store
        conjunction = store.composition.conjunction(roots)
        self._parts = conjunction.parts
        raw = conjunction.merged()
        self.name = store.composition.name(roots[0])
        self.description = as_text(raw.get("description"))
        self.types = keywords.types(raw)
        self.nullable = conjunction.nullable or keywords.allows_null(raw)
        self.format = keywords.format_of(raw)
        self.read_only = self.write_only = self.deprecated = False
        self.enum = self.default = self.example = None
        self.variants = ()
        if conjunction.branches or not _SELDOM.isdisjoint(raw):
            self._read_seldom(raw, conjunction)
        if "object" not in self.types:
            # Most schemas are scalars, which need no further reading.
            self.properties, self.additional, self.is_record = {}, None, False
        if "array" not in self.types:
            self.items = None
        if "example" in raw or "examples" in raw:
            examples = as_list(raw.get("examples"))
            self.example = self.accepted(
                examples[0] if examples else raw.get("example")
            )

    def __repr__(self) -> str:
        return f"<Schema {self.name or '|'.join(self.types) or 'any'}>"

    @staticmethod
    def of(raw: Mapping[str, Any]) -> Schema:
        """From an inline JSON Schema with no references."""
        return SchemaStore().schema(dict(raw))

    @staticmethod
    def of_rows(
        fields: Mapping[str, Schema], required: Iterable[str], **bounds: int
    ) -> Schema:
        """A list of records. The fields are not copied, since they may be recursive."""
        row = Schema.of({"type": "object", "required": list(required)})
        row.properties = dict(sorted(fields.items()))
        rows = Schema.of({"type": "array", **bounds})
        rows.items = row
        return rows

    def accepted(self, value: Any) -> Any:
        """The value if it suits the types and the enum, else None."""
        if value is None:
            return None
        value = keywords.fitted(value, self.types)
        listed = self.enum is None or value in self.enum
        return value if listed or self.is_open else None

    @cached_property
    def is_record(self) -> bool:
        return self.types == ("object",) and bool(self.properties)

    @property
    def is_open(self) -> bool:
        """Whether `enum` lists only the values that are known so far."""
        for part in self._parts:
            if keywords.opens_enum(part):
                return True
            if keywords.listed_values(part):
                return False
        return any(variant.is_open for variant in self.variants)

    @cached_property
    def suggested(self) -> tuple[Any, ...]:
        """The values that it names while it allows others."""
        if self.enum:
            return self.enum if self.is_open else ()
        values = [v for each in self.variants for v in each.enum or each.suggested]
        for part in self._parts:
            listed = as_list(part.get("x-extensible-enum"))
            values += [as_mapping(entry).get("value", entry) for entry in listed]
        return (values and keywords.enum(values, self.types)) or ()

    @property
    def content_type(self) -> str:
        """The media type of a string's content, if it states one."""
        stated = (as_text(part.get("contentMediaType")) for part in self._parts)
        return next(filter(None, stated), "")

    @property
    def declared_order(self) -> list[str]:
        """The names of `properties` as the spec lists them, a base type's first."""
        by_part = reversed(self._mappings("properties"))
        names = [name for properties in by_part for name in properties]
        names += [name for each in self.variants for name in each.declared_order]
        return list(dict.fromkeys(names))

    @cached_property
    def constraints(self) -> Mapping[str, Any]:
        return keywords.constraints(self._parts, self.types)

    @cached_property
    def properties(self) -> Mapping[str, Schema]:
        """By name, in order. A union of objects has those of all its variants."""
        if self.variants and len(self.types) > 1:
            return {}
        if self.variants:
            return {
                name: self._store.either(it.properties[name] for it in variants)
                for name, variants in sorted(self.holders.items())
            }
        declared = self._declared_properties()
        if declared and not self.is_closed:
            # A name that is required and not described must still be sendable.
            declared = {name: [True] for name in self._listed_required()} | declared
        return {
            name: self._store.schema(*declared[name])
            for name in sorted(declared)
            if False not in declared[name]
        }

    @cached_property
    def holders(self) -> Mapping[str, Sequence[Schema]]:
        """The variants that have each property."""
        found: dict[str, list[Schema]] = {}
        for variant in self.variants:
            for name in variant.properties:
                found.setdefault(name, []).append(variant)
        return found

    @cached_property
    def required(self) -> frozenset[str]:
        """Names among `properties`."""
        names = self._listed_required()
        if self.variants:
            names |= frozenset.intersection(*(v.required for v in self.variants))
        # Draft 3 marked the property itself, and specs still do.
        names.update(
            name
            for name, raws in self._declared_properties().items()
            if as_flag(as_mapping(raws[0]).get("required"))
        )
        return frozenset(names & self.properties.keys())

    @cached_property
    def items(self) -> Schema | None:
        if self.variants:
            return self._store.either(variant.items for variant in self.variants)
        uniform = self._mappings("items")
        for part in self._parts:
            if listed := as_list(part.get("prefixItems")) or as_list(part.get("items")):
                return self._store.either(map(self._store.schema, listed + uniform))
        return self._store.schema(*uniform) if uniform else ANY

    @cached_property
    def additional(self) -> Schema | None:
        """The values of an open map. None unless the schema says that it is one."""
        raws = [
            raw for by in self._mappings("patternProperties") for raw in by.values()
        ]
        if not self.is_closed:
            stated = (part.get("additionalProperties") for part in self._parts)
            raws += [raw for raw in stated if isinstance(raw, dict) or as_flag(raw)][:1]
            if not raws and self._is_base_type():
                raws.append(True)
        found = [self._store.schema(raw) for raw in raws]
        found += [v.additional for v in self.variants if v.additional]
        return self._store.either(found) if found else None

    def _read_seldom(self, raw: Raw, conjunction: Conjunction) -> None:
        self.read_only = as_flag(raw.get("readOnly"))
        self.write_only = as_flag(raw.get("writeOnly"))
        self.deprecated = as_flag(raw.get("deprecated"))
        values = keywords.listed_values(raw)
        if conjunction.branches:
            leaves, nullable = self._store.composition.alternatives(conjunction)
            self._take_variants([self._store.schema(*it) for it in leaves], nullable)
            values = values or self._variant_values()
        self.enum = keywords.enum(values, self.types) if values else None
        self.default = self.accepted(raw.get("default"))

    def _take_variants(self, variants: Sequence[Schema], nullable: bool) -> None:
        self.variants = tuple(dict.fromkeys(variants))
        self.nullable |= nullable or any(variant.nullable for variant in variants)
        if variants:
            names = (name for variant in variants for name in variant.types)
            typed = all(variant.types for variant in variants)
            self.types = keywords.distinct_types(names) if typed else ()

    def _variant_values(self) -> list[Any]:
        enums = [variant.enum or () for variant in self.variants]
        return [value for enum in enums for value in enum] if all(enums) else []

    def _mappings(self, keyword: str) -> list[Raw]:
        return [p[keyword] for p in self._parts if isinstance(p.get(keyword), dict)]

    def _declared_properties(self) -> dict[str, list[Any]]:
        declared: dict[str, list[Any]] = {}
        for properties in self._mappings("properties"):
            for name, raw in properties.items():
                declared.setdefault(name, []).append(raw)
        return declared

    def _listed_required(self) -> set[str]:
        lists = (as_list(part.get("required")) for part in self._parts)
        return {name for names in lists for name in names if isinstance(name, str)}

    def _is_base_type(self) -> bool:
        """Whether a value is of some subtype, with fields that are not listed here."""
        owners = [part for part in self._parts if part.get("properties")]
        if len(owners) != 1 or "discriminator" not in owners[0]:
            return False
        return not any("oneOf" in part or "anyOf" in part for part in self._parts)

    @property
    def is_null(self) -> bool:
        """Whether null is all that it allows. It then has no `types`, like any value."""
        return (
            self.nullable
            and not self.types
            and any(
                keywords.declared_types(it) == ["null"]
                for it in self._parts
                if it.get("type")
            )
        )

    def of_type(self, name: str) -> Schema:
        """Of a union, the variants that have this type."""
        own = (variant for variant in self.variants if name in variant.types)
        return self._store.either(own) if self.variants and self.types[1:] else self

    @property
    def is_closed(self) -> bool:
        return any(part.get("additionalProperties") is False for part in self._parts)


class SchemaStore:
    """Makes each Schema once, so that a walk over a recursive one meets it again."""

    def __init__(self) -> None:
        self.composition = Composition()
        self._schemas: dict[tuple[int, ...], Schema] = {}
        self._unions: dict[tuple[Schema, ...], Schema] = {}

    def schema(self, *raws: Any) -> Schema:
        """What satisfies all of `raws`. Where they disagree, the first wins."""
        roots = {}
        for raw in raws:
            root = self.composition.direct(raw)
            roots[id(root)] = root
        if (key := tuple(roots)) not in self._schemas:
            self._schemas[key] = Schema(tuple(roots.values()), self)
        return self._schemas[key]

    def either(self, schemas: Iterable[Schema | None]) -> Schema:
        """What satisfies any of `schemas`."""
        choices = tuple(dict.fromkeys(filter(None, schemas)))
        if len(choices) <= 1:
            return choices[0] if choices else ANY
        if choices not in self._unions:
            self._unions[choices] = self._union(choices)
        return self._unions[choices]

    def _union(self, choices: Sequence[Schema]) -> Schema:
        branches = distinct_branches(choice._roots for choice in choices)
        if len(branches) == 1:
            return choices[0]
        described = (choice.description for choice in choices if choice.description)
        return self.schema(
            {
                "anyOf": branches,
                "description": next(described, ""),
                "readOnly": all(choice.read_only for choice in choices),
            }
        )


ANY = Schema.of({})

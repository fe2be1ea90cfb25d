"""The structure of recorded bodies, without their values or the keys that are data."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from toolc.openapi.schema import Schema
from toolc.runtime.lists.names import ROWS, WRAPPERS
from toolc.runtime.results.fields import Role, is_person, role
from toolc.runtime.values import JSON_TYPES
from toolc.words import singular, split

_NAME = re.compile(r"[_$@]?[A-Za-z][A-Za-z_-]{0,47}(\d{1,3}([_-][A-Za-z_-]{1,24})?)?")
_FORMATS = {
    "uuid": re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE),
    "uri": re.compile(r"https?://\S+"),
    "date-time": re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d[\d:.+Z-]*"),
}
_RELATIONS = ("relationships", "_links", "_embedded")
"""In JSON:API and HAL, the keys under these are names of fields."""

_MAX_DEPTH = 6
_MAX_FIELDS = 300
_SAMPLED_ROWS = 5


@lru_cache(maxsize=1 << 14)
def is_name(key: str) -> bool:
    humps = sum(map(str.isupper, key))
    is_random = humps > 4 and not key.isupper() and humps * 4 > len(key)
    return _NAME.fullmatch(key) is not None and not is_random


def fields_in(
    value: Mapping[str, Any], schema: Schema | None, name: str = ""
) -> Collection[str]:
    """Alike fields look like a map, unless the spec or a standard says otherwise."""
    if name in _RELATIONS:
        return {key for key in value if is_name(key)}
    declared = value.keys() & schema.properties.keys() if schema else set()
    return declared if len(declared) == len(value) else declared.union(fields_of(value))


def fields_of(
    value: Mapping[str, Any], known: Collection[str] = ()
) -> Mapping[str, Any]:
    """An object's fields. A map from ids or names, or from `known` values, has none."""
    fields = {k: child for k, child in value.items() if is_name(k) and k not in known}
    first = next(iter(value.values()), None)
    is_uniform = (
        len(value) > 1
        and isinstance(first, dict)
        and all(type(v) is dict and v.keys() == first.keys() for v in value.values())
    )
    return {} if is_uniform or len(fields) * 2 <= len(value) else fields


def _map_keys(value: Mapping[str, Any], vocabulary: frozenset[str]) -> set[str]:
    """Keys that may be people's or things' names: `{"ann": 12, "bob": 5}`.

    Their values are alike, and few of them read as fields. To miss a real field costs
    little, since the runtime judges whatever a shape does not name.
    """
    alike: dict[Any, list[str]] = {}
    for key, child in value.items():
        form = frozenset(child) if isinstance(child, dict) else type(child)
        alike.setdefault(int if form is float else form, []).append(key)
    found = set()
    for form, keys in alike.items():
        are_records = len(keys) > 1 and isinstance(form, frozenset)
        if are_records or len(keys) * 4 >= len(value) * 3:
            strange = [key for key in keys if not _reads_as_field(key, vocabulary)]
            is_record = "id" in keys or "name" in keys or len(strange) * 2 <= len(keys)
            found.update([] if is_record else strange)
    return found


@lru_cache(maxsize=1 << 14)
def _reads_as_field(key: str, vocabulary: frozenset[str]) -> bool:
    if (
        key in ROWS
        or key in WRAPPERS
        or vocabulary.issuperset(map(singular, split(key)))
    ):
        return True
    return role(key, "plain") is not Role.OTHER or is_person(key)


@dataclass
class Structure:
    """What the values seen at one place in a body had in common."""

    vocabulary: frozenset[str] = frozenset()
    """The words of the operation's path and id."""
    types: Counter[str] = field(default_factory=Counter)
    formats: set[str] = field(default_factory=set)
    fields: dict[str, Structure] = field(default_factory=dict)
    items: Structure | None = None
    seen: int = 0
    declared: bool = False

    def add(
        self, value: Any, schema: Schema | None, known: Collection[str], depth: int = 0
    ) -> None:
        self.seen += 1
        self.declared = schema is not None
        if value is None:
            return
        self.types[JSON_TYPES[type(value)]] += 1
        if isinstance(value, str) and value:
            found = (name for name, form in _FORMATS.items() if form.fullmatch(value))
            self.formats.add(next(found, ""))
        elif isinstance(value, list) and depth < _MAX_DEPTH:
            self.items = self.items or Structure(self.vocabulary)
            for row in value[:_SAMPLED_ROWS]:
                self.items.add(row, schema and schema.items, known, depth + 1)
        elif isinstance(value, dict) and depth < _MAX_DEPTH:
            self._add_fields(value, schema, known, depth)

    def _add_fields(
        self,
        value: Mapping[str, Any],
        schema: Schema | None,
        known: Collection[str],
        depth: int,
    ) -> None:
        declared = schema.properties if schema else {}
        is_map = schema is not None and schema.additional and not declared
        names = set(() if is_map else fields_of(value, known))
        if names - declared.keys():
            names -= _map_keys(value, self.vocabulary)
        for name, child in value.items():
            has_room = name in self.fields or len(self.fields) < _MAX_FIELDS
            if name in declared or (name in names and has_room):
                inner = self.fields.setdefault(name, Structure(self.vocabulary))
                inner.add(child, declared.get(name), known, depth + 1)

    def as_schema(self) -> dict[str, Any]:
        """JSON Schema. An undeclared key that few objects had is taken for data."""
        if not self.types:
            return {}
        kind = max(sorted(self.types), key=self.types.__getitem__)
        schema: dict[str, Any] = {"type": kind}
        if kind == "string" and len(self.formats) == 1 and "" not in self.formats:
            schema["format"] = min(self.formats)
        elif kind == "array" and self.items:
            schema["items"] = self.items.as_schema()
        elif kind == "object":
            schema["properties"] = {
                name: child.as_schema()
                for name, child in sorted(self.fields.items())
                if child.declared or child.seen > max(2, self.types["object"] / 2)
            }
        return schema

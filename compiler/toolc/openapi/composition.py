"""Takes `$ref`, allOf, oneOf and anyOf apart, without recursion and through cycles."""

import re
from collections import deque
from collections.abc import Iterable, Sequence
from typing import Any

from msgspec import Struct

from toolc.openapi import keywords
from toolc.openapi.keywords import Raw, as_flag, as_list, as_mapping, as_text

_COMPOSING = frozenset({"$ref", "allOf", "oneOf", "anyOf"})
_MEMBERS = frozenset({"properties", "items"})
_SHAPING = (
    _COMPOSING
    | _MEMBERS
    | {"type", "enum", "const", "prefixItems", "additionalProperties"}
)
_NOT_INHERITED = _COMPOSING | {"description", "default", "example", "examples"}
_PROSE = ("description", "title", "example", "examples")
_ANYTHING: Raw = {}
_FILE_TYPE = re.compile(r"\.(json|ya?ml)$")


class Conjunction(Struct):
    """What a value must satisfy: all of the parts, and one of the branches if any."""

    parts: list[Raw]
    """Where two disagree, the earlier wins."""
    branches: list[Raw] = []
    nullable: bool = False

    def merged(self) -> Raw:
        if len(self.parts) == 1:
            return self.parts[0]
        return {k: v for part in reversed(self.parts) for k, v in part.items()}


class Composition:
    """Raw schemas are known by `id`, so whatever is keyed by one is kept alive here."""

    def __init__(self) -> None:
        self._targets: dict[int, tuple[Raw, Raw]] = {}
        self._names: dict[int, str] = {}
        self._inherited: dict[int, tuple[Raw, Raw]] = {}
        self._tag_schemas: dict[int, dict[str, Raw]] = {}

    def link(self, reference: Raw, target: Any, name: str | None) -> None:
        """Record where a `$ref` leads. One that is never linked allows anything."""
        if isinstance(target, dict):
            self._targets[id(reference)] = reference, target
            if name:
                self._names.setdefault(id(target), name)

    def direct(self, raw: Any) -> Raw:
        """The schema itself, past references that add nothing to it."""
        if not isinstance(raw, dict):
            return _ANYTHING
        while len(raw) == 1 and id(raw) in self._targets:
            raw = self._targets[id(raw)][1]
        schema: Raw = raw
        return schema

    def conjunction(self, roots: Sequence[Raw]) -> Conjunction:
        if len(roots) == 1 and _COMPOSING.isdisjoint(roots[0]):
            return Conjunction([roots[0]])
        parts: dict[int, Raw] = {}
        unions: list[list[Raw]] = []
        nullable = False
        pending = list(reversed(roots))
        while pending:
            part = pending.pop()
            if id(part) in parts:
                continue
            parts[id(part)] = part
            if id(part) in self._targets:
                pending.append(self._targets[id(part)][1])
            pending += map(self.direct, as_list(part.get("allOf")))
            for keyword in ("oneOf", "anyOf"):
                listed = [self.direct(raw) for raw in as_list(part.get(keyword))]
                branches = [branch for branch in listed if not _is_null(branch)]
                nullable |= len(branches) < len(listed)
                if len(branches) == 1:
                    pending += branches
                elif not all(map(_SHAPING.isdisjoint, branches)):
                    unions.append(branches)
        # A subtype that extends the union of its siblings has already chosen a branch.
        unchosen = [u for u in unions if not any(id(raw) in parts for raw in u)]
        branches = [branch for union in unchosen for branch in union]
        return Conjunction(list(parts.values()), branches, nullable)

    def alternatives(self, union: Conjunction) -> tuple[list[tuple[Raw, ...]], bool]:
        """The roots of each branch, nested unions opened, and whether null is one."""
        leaves: list[tuple[Raw, ...]] = []
        nullable = False
        seen: set[int] = set()
        pending = deque([union])
        while pending:
            outer = pending.popleft()
            nullable |= outer.nullable
            shared = outer.merged()
            tags = self._tags(shared.get("discriminator"), outer.branches)
            for branch in outer.branches:
                if id(branch) in seen:
                    continue
                seen.add(id(branch))
                roots: tuple[Raw, ...] = (branch,)
                inner = self.conjunction(roots)
                if _inherits(inner.merged(), shared):
                    roots += tuple(filter(None, map(self._heritage, outer.parts)))
                    inner = self.conjunction(roots)
                if inner.branches:
                    pending.append(inner)
                else:
                    leaves.append(roots + tags.get(id(branch), ()))
        return leaves, nullable

    def name(self, root: Raw) -> str | None:
        """The component that `root` is, or wraps without adding properties."""
        if id(root) in self._names or _COMPOSING.isdisjoint(root):
            return self._names.get(id(root))
        parts = self.conjunction([root]).parts
        owners = {id(part) for part in parts if part.get("properties")}
        for part in parts:
            if id(part) in self._names:
                if owners <= set(map(id, self.conjunction([part]).parts)):
                    return self._names[id(part)]
                if part.get("properties"):
                    break
        return None

    def _tags(
        self, discriminator: Any, branches: Sequence[Raw]
    ) -> dict[int, tuple[Raw]]:
        """For each branch, a schema that holds its tag to the values that select it."""
        if not isinstance(discriminator, dict):
            return {}
        if id(discriminator) not in self._tag_schemas:
            field = as_text(discriminator.get("propertyName"))
            values: dict[str, list[str]] = {}
            for value, target in sorted(
                as_mapping(discriminator.get("mapping")).items()
            ):
                name = _FILE_TYPE.sub("", as_text(target).rpartition("/")[2])
                values.setdefault(name, []).append(value)
            self._tag_schemas[id(discriminator)] = {
                name: {"properties": {field: {"enum": enum}}, "required": [field]}
                for name, enum in values.items()
                if field
            }
        by_name = self._tag_schemas[id(discriminator)]
        names = {id(branch): self._names.get(id(branch), "") for branch in branches}
        # Unmapped, a tag should be the component's name, but too often is not.
        if not all(name in by_name for name in names.values()):
            return {}
        return {key: (by_name[name],) for key, name in names.items()}

    def _heritage(self, part: Raw) -> Raw:
        """What a union's own keywords ask of each of its branches."""
        if _NOT_INHERITED.isdisjoint(part):
            return part
        if id(part) not in self._inherited:
            kept = {k: v for k, v in part.items() if k not in _NOT_INHERITED}
            self._inherited[id(part)] = part, kept
        return self._inherited[id(part)][1]


def distinct_branches(choices: Iterable[tuple[Raw, ...]]) -> list[Raw]:
    """A branch of `anyOf` for each, less those that repeat another in other words."""
    branches: list[Raw] = []
    seen: dict[object, list[list[dict[str, Any]]]] = {}
    for roots in choices:
        meaning = [{k: v for k, v in it.items() if k not in _PROSE} for it in roots]
        meanings = seen.setdefault(tuple(map(_gist, meaning)), [])
        if meaning not in meanings:
            meanings.append(meaning)
            branches.append({"allOf": [*reversed(roots)]} if roots[1:] else roots[0])
    return branches


def _gist(raw: Raw) -> frozenset[object]:
    """The same for equal schemas, so that each is compared only with its like."""
    return frozenset(
        (keyword, it)
        for keyword, value in raw.items()
        for it in (value if isinstance(value, dict | list) else [value])
        if not isinstance(it, dict | list)
    )


def _inherits(branch: Raw, shared: Raw) -> bool:
    untyped = "type" in shared and "type" not in branch
    return untyped or not _MEMBERS.isdisjoint(shared)


def _is_null(branch: Raw) -> bool:
    # OpenAPI 3.0 has no null type, so generators write an empty nullable object.
    if branch.keys() <= {"type", "nullable"} and as_flag(branch.get("nullable")):
        return branch.get("type", "object") in ("object", "null")
    only = set(keywords.declared_types(branch)) == {"null"}
    return only or keywords.listed_values(branch) == [None]

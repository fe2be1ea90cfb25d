"""How a tool's arguments changed, and whether a call that worked could now fail."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from toolc.design.arguments.folding import Json
from toolc.design.descriptions import prose

_LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems")
_UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")
_OTHER_RULES = ("pattern", "format", "multipleOf", "uniqueItems")
_EVERY_TYPE = ("array", "boolean", "integer", "number", "object", "string")
_ANY: Json = {}


class Finding(NamedTuple):
    kind: str
    breaking: bool
    text: str


class SchemaChanges:
    def __init__(self, old: Mapping[str, Json], new: Mapping[str, Json]) -> None:
        """`old` and `new` are each package's shared schemas."""
        self._old, self._new = old, new
        self._seen: set[tuple[str, int, int]] = set()

    def between(self, old: Json, new: Json, path: str = "") -> Iterator[Finding]:
        if path and old.get("description") != new.get("description"):
            yield Finding(
                "argument-described", False, f"`{path}` has a new description"
            )
        before, after = _branches(old, self._old), _branches(new, self._new)
        for kind, was in before.items():
            now = after.get(kind, after.get("number") if kind == "integer" else None)
            if now is None:
                takes = prose.series(sorted(after) or ["nothing"], "or")
                yield Finding(
                    "type-changed", True, f"`{path}` now takes {takes}, not {kind}"
                )
                return
            # Shared schemas may hold themselves.
            if (pair := (kind, id(was), id(now))) not in self._seen:
                self._seen.add(pair)
                yield from self._same_type(kind, was, now, path)
        if wider := sorted(after.keys() - before.keys()):
            yield Finding(
                "type-widened", False, f"`{path}` also takes {prose.series(wider)}"
            )

    def _same_type(
        self, kind: str, old: Json, new: Json, path: str
    ) -> Iterator[Finding]:
        yield from _choices(old, new, path)
        yield from _rules(old, new, path)
        if kind == "array" and ("items" in old or "items" in new):
            yield from self.between(
                old.get("items", _ANY), new.get("items", _ANY), f"{path}[]"
            )
        if kind == "object":
            yield from self._members(old, new, f"{path}." if path else "")

    def _members(self, old: Json, new: Json, prefix: str) -> Iterator[Finding]:
        before, after = old.get("properties", {}), new.get("properties", {})
        demanded = set(new.get("required", ())) - set(old.get("required", ()))
        freed = set(old.get("required", ())) - set(new.get("required", ()))
        for name in sorted(before.keys() | after.keys()):
            path = f"{prefix}{name}"
            if name not in after:
                yield Finding("argument-removed", True, f"`{path}` is gone")
            elif name in demanded:
                yield Finding("argument-required", True, f"`{path}` is newly required")
            elif name not in before:
                yield Finding("argument-added", False, f"`{path}` is new, and optional")
            elif name in freed:
                yield Finding("argument-optional", False, f"`{path}` is now optional")
            if name in before and name in after:
                yield from self.between(before[name], after[name], path)
        values = [schema.get("additionalProperties") for schema in (old, new)]
        if isinstance(values[0], dict) and isinstance(values[1], dict):
            yield from self.between(values[0], values[1], f"{prefix}*")


def _branches(
    schema: Json, shared: Mapping[str, Json], depth: int = 8
) -> dict[str, Json]:
    """The schema for each type that it takes, whether or not it travels as JSON text."""
    schema = schema.get("contentSchema", schema)
    if "$ref" in schema:
        schema = shared[schema["$ref"].rpartition("/")[2]]
    if "anyOf" in schema and depth:
        each = (_branches(one, shared, depth - 1) for one in reversed(schema["anyOf"]))
        return {kind: branch for found in each for kind, branch in found.items()}
    types = schema.get("type", _EVERY_TYPE)
    listed = [types] if isinstance(types, str) else types
    return {kind: schema for kind in listed if kind != "null"}


def _choices(old: Json, new: Json, path: str) -> Iterator[Finding]:
    before, after = (s.get("enum") or s.get("x-enum") for s in (old, new))
    if after is None:
        if before is not None:
            yield Finding("enum-widened", False, f"`{path}` now takes any value")
    elif before is None:
        yield Finding("enum-narrowed", True, f"`{path}` now takes only {_few(after)}")
    else:
        if lost := [value for value in before if value not in (*after, None)]:
            yield Finding(
                "enum-narrowed", True, f"`{path}` no longer takes {_few(lost)}"
            )
        if won := [value for value in after if value not in (*before, None)]:
            yield Finding("enum-widened", False, f"`{path}` also takes {_few(won)}")


def _rules(old: Json, new: Json, path: str) -> Iterator[Finding]:
    for rule in (*_LOWER_BOUNDS, *_UPPER_BOUNDS, *_OTHER_RULES, "default"):
        was, now = old.get(rule), new.get(rule)
        if was == now:
            continue
        text = f"`{path}` has {rule} {_few([now])}, not {_few([was])}"
        if rule == "default":
            yield Finding("default-changed", False, text)
        elif now is None or (was is not None and _is_looser(rule, was, now)):
            yield Finding("rule-loosened", False, text)
        else:
            yield Finding("rule-tightened", True, text)


def _is_looser(rule: str, was: Any, now: Any) -> bool:
    return bool(
        now < was if rule in _LOWER_BOUNDS else rule in _UPPER_BOUNDS and now > was
    )


def _few(values: list[Any]) -> str:
    shown = ["none" if v is None else f"`{prose.clip(str(v), 60)}`" for v in values[:8]]
    return prose.series(shown + ([f"{len(values) - 8} more"] if values[8:] else []))

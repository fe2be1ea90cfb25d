"""How a tool's arguments changed, and whether a call that worked could now fail."""

from collections.abc import Container, Iterator, Mapping
from typing import Any, NamedTuple

from toolc.design.arguments.folding import Json
from toolc.design.arguments.schemas import FORMATS, OR_CLEAR, type_of
from toolc.design.descriptions import prose
from toolc.review.findings import REWORDED, Finding, few
from toolc.review.rule_changes import RULES, few_values, no_longer_takes, rule_changes
from toolc.runtime.tools.validators import Validator

_Pair = tuple[str, int, int]
"""A type, and the `id` of an old schema and of a new one."""
_ANY: Json = {}
_LOOK_AHEAD = 40
"""Levels that are compared to tell which new alternative an old one became."""


class _Branch(NamedTuple):
    """One alternative of a schema, for one type."""

    kind: str
    schema: Json


class _Part(NamedTuple):
    """A field, an item or a map's value, which is still to be compared."""

    old: Json
    new: Json
    path: str
    refolded: bool = False
    """Whether it lies in a value that changed to or from JSON text."""


class _Side:
    """The schemas of one package. Each is read once, so `id` tells its branches apart."""

    def __init__(self, shared: Mapping[str, Json], unstated: bool) -> None:
        self._shared, self._unstated = shared, unstated
        self._choices = "anyOf" if unstated else "x-anyOf"
        self._read: dict[int, tuple[Json, list[_Branch]]] = {}

    def branches(self, schema: Json) -> list[_Branch]:
        """Whether or not the value travels as JSON text."""
        if id(schema) not in self._read:
            # An alternative may be the schema itself.
            self._read[id(schema)] = schema, []
            self._read[id(schema)] = schema, list(self._branches(schema))
        return self._read[id(schema)][1]

    def _branches(self, schema: Json) -> Iterator[_Branch]:
        schema = schema.get("contentSchema", schema)
        if "$ref" in schema:
            found = self.branches(self._shared[schema["$ref"].rpartition("/")[2]])
            own = {key: schema[key] for key in schema.keys() & {"propertyNames"}}
            yield from (_Branch(kind, it | own if own else it) for kind, it in found)
        elif choices := schema.get(self._choices, schema.get("anyOf")):
            yield from (it for one in choices for it in self.branches(one))
        else:
            # A long enum or pattern is kept out of the model's sight, and still holds.
            rules = schema | schema.get("then", {}) | schema.get("x-size", {})
            if self._unstated:
                unknown = (*RULES["object"], "x-variants", "x-type")
                rules = {k: it for k, it in rules.items() if k not in unknown}
            elif schema.get("x-format") in FORMATS:
                rules["format"] = schema["x-format"]
            values = schema.get("enum") or schema.get("x-enum")
            types = rules.get("type", rules.get("x-type", RULES))
            for kind in [types] if isinstance(types, str) else types:
                if values is None:
                    yield _Branch(kind, rules)
                elif own_values := [v for v in values if _is_a(kind, v)]:
                    yield _Branch(kind, rules | {"enum": own_values})


class SchemaChanges:
    def __init__(
        self,
        old: Mapping[str, Json],
        new: Mapping[str, Json],
        *,
        unstated: bool = False,
    ) -> None:
        """`old` and `new` are each package's shared schemas.

        `unstated` leaves out the rules that only the API applied to the old package.
        """
        self._old, self._new = _Side(old, unstated), _Side(new, unstated)
        self._unstated = unstated
        self._distances: dict[_Pair, int] = {}

    def between(self, old: Json, new: Json, path: str = "") -> Iterator[Finding]:
        """A change in a shared schema is told once, at the shortest path to it."""
        level, seen = [_Part(old, new, path)], set[_Pair]()
        while level:
            # Alternatives that became one lead to the same path, and took types together.
            took = {
                (p.path, it.kind) for p in level for it in self._old.branches(p.old)
            }
            found = [
                it for p in level for it in self._compare(p, _LOOK_AHEAD, seen, took)
            ]
            yield from (it for it in found if isinstance(it, Finding))
            level = [it for it in found if isinstance(it, _Part)]

    def _compare(
        self,
        part: _Part,
        depth: int,
        seen: set[_Pair],
        took: Container[tuple[str, str]] = (),
    ) -> Iterator[Finding | _Part]:
        """Each old alternative must be taken by a new one."""
        old, new, path, refolded = part
        if old is new is _ANY:
            return
        if not refolded and (refolded := _is_folded(old) != _is_folded(new)):
            text = f"`{path}` is {'now' if _is_folded(new) else 'no longer'} JSON text"
            yield Finding("argument-described", False, text)
        # The two forms keep different parts of the spec's words.
        if not refolded:
            yield from _rewording(old, new, path, self._unstated)
        yield from _default(old, new, path, self._unstated)
        before, after = self._old.branches(old), self._new.branches(new)
        kinds, lost, heirs = {it.kind for it in after}, set[str](), set[int]()
        for place, was in enumerate(before):
            heir = self._heir(was, after[place:] + after[:place], depth)
            values = few_values(*was)
            refused = values and _refused(values, was, after)
            if heir is None:
                lost |= {was.kind} if values is None or refused else set()
                continue
            heirs.add(id(heir.schema))
            if (pair := (was.kind, id(was.schema), id(heir.schema))) in seen:
                continue
            if values is None:
                seen.add(pair)
            changes = (
                it._replace(refolded=refolded) if isinstance(it, _Part) else it
                for it in _same_type(was, heir.schema, path)
            )
            if values is None or (refused and "enum" not in was.schema):
                yield from changes
                continue
            # The values themselves decide, since several alternatives may share them.
            yield from (it for it in changes if not _breaks(it))
            if refused:
                yield no_longer_takes(path, refused)
        if lost:
            takes, gone = (
                prose.series(sorted(it) or ["nothing"], "or") for it in (kinds, lost)
            )
            text = f"`{path}` now takes {takes}, not {gone}"
            if kinds & {it.kind for it in before}:
                text = f"`{path}` no longer takes {gone}"
            yield Finding("type-changed", True, text)
        elif wider := sorted(kind for kind in kinds if (path, kind) not in took):
            text = f"`{path}` also takes {prose.series(wider)}"
            yield Finding("type-widened", False, text)
        elif len(after) > len(before) and any(
            id(schema) not in heirs and kind in {it.kind for it in before}
            for kind, schema in after
        ):
            yield Finding("type-widened", False, f"`{path}` has a new alternative")

    def _heir(self, was: _Branch, after: list[_Branch], depth: int) -> _Branch | None:
        """The new alternative that breaks least. A wrong choice hides no break."""
        fit = (was.kind, "number" if was.kind == "integer" else "")
        rivals = [it for it in after if it.kind in fit]
        if len(rivals) < 2:
            return next(iter(rivals), None)
        rivals.sort(key=lambda it: it != was)
        whole = (it for it in rivals if not self._distance(was, it.schema, depth))
        return next(whole, None) or min(
            rivals, key=lambda it: self._distance(was, it.schema, depth)
        )

    def _distance(self, was: _Branch, now: Json, depth: int) -> int:
        key = (was.kind, id(was.schema), id(now))
        if depth and key not in self._distances:
            # Shared schemas may hold themselves.
            self._distances[key] = 0
            self._distances[key] = self._count(_same_type(was, now, ""), depth - 1)
        return self._distances.get(key, 0)

    def _count(self, found: Iterator[Finding | _Part], depth: int) -> int:
        total = 0
        for it in found:
            if isinstance(it, Finding):
                total += it.breaking
            elif depth:
                if (key := ("", id(it.old), id(it.new))) not in self._distances:
                    self._distances[key] = 0
                    inner = self._count(self._compare(it, depth - 1, set()), depth - 1)
                    self._distances[key] = inner
                total += self._distances[key]
        return total


def _is_a(kind: str, value: Any) -> bool:
    return kind == ("null" if value is None else type_of(value, kind))


def _breaks(found: Finding | _Part) -> bool:
    return isinstance(found, Finding) and found.breaking


def _refused(values: list[Any], was: _Branch, after: list[_Branch]) -> list[Any]:
    def judge(kind: str, schema: Json) -> Validator:
        rules = {key: schema[key] for key in (*RULES[kind], "enum") if key in schema}
        return Validator(rules | {"type": kind})

    if was in after:
        return []
    old, new = judge(*was), [judge(*it) for it in after]
    return [v for v in values if old.accepts(v) and not any(n.accepts(v) for n in new)]


def _is_folded(schema: Json) -> bool:
    return any("contentSchema" in it for it in schema.get("anyOf", [schema]))


def _rewording(old: Json, new: Json, path: str, unstated: bool) -> Iterator[Finding]:
    # A field inside JSON text has its words under another key, and cut otherwise.
    key = "description" if unstated or "description" in old | new else "x-description"
    is_moved = any(key not in it and "x-description" in it for it in (old, new))
    if path and old.get(key) != new.get(key) and not is_moved:
        text = f"`{path}` has a new description"
        yield Finding("argument-described", False, text, REWORDED)


def _default(old: Json, new: Json, path: str, unstated: bool) -> Iterator[Finding]:
    unshown = "" if unstated else "x-default"
    was, now = (it.get("default", it.get(unshown)) for it in (old, new))
    if was != now:
        earlier = "none" if was is None else few([was])
        text = f"`{path}` now defaults to {few([now])} (was {earlier})"
        if now is None:
            text = f"`{path}` no longer states the default {earlier}"
        # The API's own may only have been written down, or left unsaid.
        is_sure = None not in (was, now) or "x-sent" in old
        yield Finding("default-changed", is_sure, text)


def _same_type(was: _Branch, new: Json, path: str) -> Iterator[Finding | _Part]:
    kind, old = was
    if kind != "null":
        yield from rule_changes(kind, old, new, path)
    if kind == "array" and old.get("maxItems") != 0:
        yield _Part(old.get("items", _ANY), new.get("items", _ANY), f"{path}[]")
    if kind == "object":
        yield from _fields(old, new, f"{path}." if path else "")
        yield from _other_keys(old, new, path)


def _fields(old: Json, new: Json, prefix: str) -> Iterator[Finding | _Part]:
    before, after = old.get("properties", {}), new.get("properties", {})
    needed, needs = set(old.get("required", ())), set(new.get("required", ()))
    for name in sorted({*before, *after, *needs}):
        path = f"{prefix}{name}"
        was, now = before.get(name, _map_value(old)), after.get(name, _map_value(new))
        if now is None and name in before:
            yield Finding("argument-removed", True, f"`{path}` is gone")
        elif name in needs and name not in needed:
            yield Finding("argument-required", True, f"`{path}` is newly required")
        elif _is_cleared(now) and not (name in needed or _is_cleared(was)):
            text = f"`{path}` is newly required, unless it is in `clear_fields`"
            yield Finding("argument-required", True, text)
        elif _is_due(now) and not (name in needed or _is_due(was)):
            text = f"`{path}` is newly required with any other field of the body"
            yield Finding("argument-required", True, text)
        elif name in after and name not in before:
            is_due = any(name in it["required"] for it in new.get("x-variants", ()))
            need = "required only in some variants" if is_due else "optional"
            yield Finding("argument-added", False, f"`{path}` is new, and {need}")
        elif name in needed and name not in needs:
            yield Finding("argument-optional", False, f"`{path}` is now optional")
        if was is not None and now is not None:
            yield _Part(was, now, path)


def _is_cleared(field: Json | None) -> bool:
    """Whether it is required and may be null, which a schema cannot say to every model."""
    return field is not None and OR_CLEAR in field.get("description", "")


def _is_due(field: Json | None) -> bool:
    return field is not None and "x-with-body" in field and "default" not in field


def _map_value(schema: Json) -> Json | None:
    """What a key takes that is no field. None for a record, where it has no meaning."""
    values = schema.get("additionalProperties", _ANY)
    if values is False:
        return None
    is_typed = any(not key.startswith("x-") for key in values)
    return values if is_typed or not schema.get("properties") else None


def _is_open(schema: Json) -> bool:
    return "additionalProperties" in schema or not schema.get("properties")


def _other_keys(old: Json, new: Json, path: str) -> Iterator[Finding | _Part]:
    was, now = (it.get("additionalProperties", _ANY) for it in (old, new))
    if was is not False and now is not False:
        yield _Part(was, now, f"{path}.*")
    # A record in JSON text lets unknown fields by, which the spec never offered.
    elif was is not False and _is_open(old):
        yield Finding("rule-tightened", True, f"`{path}` now refuses unknown fields")
    elif now is not False and _is_open(new):
        yield Finding("rule-loosened", False, f"`{path}` now passes on unknown fields")
    before, after = (
        it.get("propertyNames", {}).get("not", {}).get("enum", ()) for it in (old, new)
    )
    if withheld := [name for name in after if name not in before]:
        text = f"`{path}` no longer takes {few(withheld)}"
        yield Finding("rule-tightened", True, text)

"""How the rules of one value changed, and whether each value that kept them still does."""

from collections.abc import Iterator
from fractions import Fraction
from math import ceil, floor, inf
from typing import Any, NamedTuple

from toolc.design.arguments.folding import Json
from toolc.design.descriptions import prose

_NUMBERS = ("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf")
RULES = {
    "integer": _NUMBERS,
    "number": _NUMBERS,
    "string": ("minLength", "maxLength", "pattern", "format"),
    "array": ("minItems", "maxItems", "uniqueItems"),
    "object": ("minProperties", "maxProperties"),
    "boolean": (),
    "null": (),
}
"""By the type that they apply to."""
_MOST_LISTED = 64


class Finding(NamedTuple):
    kind: str
    breaking: bool
    text: str


def rule_changes(kind: str, old: Json, new: Json, path: str) -> Iterator[Finding]:
    yield from _choices(old.get("enum"), new.get("enum"), path)
    for rule in RULES[kind]:
        was, now = old.get(rule), new.get(rule)
        if was != now:
            text = f"`{path}` has {rule} {few([now])}, not {few([was])}"
            if now is None or _implies(kind, old, rule, now):
                yield Finding("rule-loosened", False, text)
            else:
                yield Finding("rule-tightened", True, text)


def few_values(kind: str, schema: Json) -> list[Any] | None:
    """A list that holds every scalar of this type that the schema takes, if it is short."""
    if kind in ("array", "object"):
        return None
    if "enum" in schema:
        return list(schema["enum"])
    if kind == "integer":
        low, high = (_edge(kind, schema, sign)[0] for sign in (-1, 1))
        if high + low < _MOST_LISTED:
            return list(range(-int(low), int(high) + 1))
    return [None] if kind == "null" else [True, False] if kind == "boolean" else None


def few(values: list[Any]) -> str:
    shown = ["none" if v is None else f"`{prose.clip(str(v), 60)}`" for v in values[:8]]
    return prose.series(shown + ([f"{len(values) - 8} more"] if values[8:] else []))


def _choices(
    before: list[Any] | None, after: list[Any] | None, path: str
) -> Iterator[Finding]:
    if after is None:
        if before is not None:
            yield Finding("enum-widened", False, f"`{path}` now takes any value")
    elif before is None:
        yield Finding("enum-narrowed", True, f"`{path}` now takes only {few(after)}")
    elif before != after:
        if lost := [value for value in before if value not in after]:
            yield no_longer_takes(path, lost)
        if won := [value for value in after if value not in before]:
            yield Finding("enum-widened", False, f"`{path}` also takes {few(won)}")


def no_longer_takes(path: str, values: list[Any]) -> Finding:
    return Finding("enum-narrowed", True, f"`{path}` no longer takes {few(values)}")


def _implies(kind: str, old: Json, rule: str, now: Any) -> bool:
    """Whether the old rules together already asked this much."""
    if rule == "multipleOf":
        step = _step(kind, old)
        return step is not None and step % _exact(now) == 0
    if rule in _NUMBERS:
        sign = 1 if rule.endswith("aximum") else -1
        return _edge(kind, old, sign) <= (sign * _exact(now), "exclusive" not in rule)
    if rule == "uniqueItems":
        return not now or old.get("maxItems", inf) <= 1
    if rule.startswith("min"):
        return bool(now <= max(old.get(rule, 0), len(old.get("required", ()))))
    if rule.startswith("max"):
        closed = old.get("additionalProperties") is False
        room = len(old.get("properties", ())) if closed else inf
        return bool(now >= min(old.get(rule, inf), room))
    # No one can tell in general whether one pattern holds another.
    return False


def _edge(kind: str, schema: Json, sign: int) -> tuple[Fraction | float, bool]:
    """The most that `sign` times a value can be, and whether it can be exactly that."""
    name = "maximum" if sign > 0 else "minimum"
    rules = ((name, True), (f"exclusive{name.title()}", False))
    edges = [(sign * _exact(schema[rule]), at) for rule, at in rules if rule in schema]
    if not edges:
        return inf, False
    bound, reached = min(edges)
    if (step := _step(kind, schema)) is None:
        return bound, reached
    return step * (floor(bound / step) if reached else ceil(bound / step) - 1), True


def _step(kind: str, schema: Json) -> Fraction | None:
    if kind == "integer":
        return Fraction(_exact(schema.get("multipleOf", 1)).numerator)
    return _exact(schema["multipleOf"]) if "multipleOf" in schema else None


def _exact(number: float) -> Fraction:
    """By its digits, so that 0.3 is a multiple of 0.1."""
    return Fraction(str(number))

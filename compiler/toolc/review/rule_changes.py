"""How the rules of one value changed, and whether each value that kept them still does."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from math import ceil, floor, inf
from typing import Any

from toolc.design.arguments.folding import Json
from toolc.review.findings import Finding, few, names
from toolc.review.patterns import Undecided, refused_text
from toolc.runtime.tools.validators import Validator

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
_FORMATS = {
    "date": (r"^\d{4}-\d\d-\d\d$", "2030-01-31"),
    "date-time": (
        r"^\d{4}-\d\d-\d\d[Tt]\d\d:\d\d:\d\d(\.\d+)?([Zz]|[+-]\d\d:\d\d)?$",
        "2030-01-31T12:00:00Z",
    ),
    "email": ("@", "a@example.com"),
    "ipv4": (r"^\d{1,3}(\.\d{1,3}){3}$", "192.0.2.1"),
    "ipv6": (r"^[0-9A-Fa-f:.]{2,45}$", "2001:db8::1"),
    "uuid": (
        r"^[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}$",
        "123e4567-e89b-42d3-a456-426614174000",
    ),
}
"""Of those that tools check: a pattern that all their texts match, and one of them."""


def rule_changes(kind: str, old: Json, new: Json, path: str) -> Iterator[Finding]:
    subject = f"`{path}`" if path else "the body"
    yield from _choices(old.get("enum"), new.get("enum"), path)
    if kind == "object" and "x-variants" in new:
        yield from _variants(old, new, subject)
    for rule in RULES[kind]:
        was, now = old.get(rule), new.get(rule)
        if was == now:
            continue
        if now is None:
            text = f"{subject} no longer has {rule} {few([was])}"
            yield Finding("rule-loosened", False, text)
            continue
        earlier = "none" if was is None else few([was])
        text = f"{subject} now has {rule} {few([now])} (was {earlier})"
        if _implies(kind, old, rule, now):
            yield Finding("rule-loosened", False, text)
        elif kind == "string":
            yield _judge_texts(old, rule, now, text)
        else:
            yield Finding("rule-tightened", True, text)


def _variants(old: Json, new: Json, subject: str) -> Iterator[Finding]:
    """Each kind of object that was taken must meet what some variant now requires."""
    plain = [{"when": [], "required": old.get("required", ())}]
    for was in old.get("x-variants", plain):
        # What every variant requires is told of with the fields.
        given = {*was["required"], *new.get("required", ())}
        for kind in was["when"] or [""]:
            lacking = [
                set(it["required"]) - given
                for it in new["x-variants"]
                if not (kind and it["when"]) or kind in it["when"]
            ]
            if lacking and all(lacking):
                fewest = min(lacking, key=len)
                text = f"{subject} now needs {names(fewest)}"
                text += f" where `{kind}`" if kind else ", or another variant's fields"
                yield Finding("argument-required", True, text)


def _judge_texts(old: Json, rule: str, now: Any, text: str) -> Finding:
    """Proves that no text is newly refused, or shows one, or else says that one may be."""
    is_length = rule.endswith("Length")
    if is_length and not old.keys() & {"pattern", "format"}:
        return Finding("rule-tightened", True, text)
    form, sample = _FORMATS.get(old.get("format", ""), ("", "a"))
    lengths = old.get("minLength", 0), old.get("maxLength", inf)
    wanted = {
        "minLength": rf"^[\s\S]{{{now}}}",
        "maxLength": rf"^[\s\S]{{0,{now}}}$",
        # Nothing matches this, so any text that the old rules took is found.
        "format": "$a",
    }.get(rule, now)
    samples = [sample]
    with suppress(Undecided):
        found = refused_text((old.get("pattern", ""), form), *lengths, wanted)
        if found is None:
            return Finding("rule-loosened", False, text)
        samples.append(found)
    took = Validator({key: old[key] for key in RULES["string"] if key in old})
    # Under a format that only the API checks, no text is known to have worked.
    for one in samples if form or "format" not in old else ():
        if took.accepts(one) and not Validator({rule: now}).accepts(one):
            shown = "" if is_length else f", which refuses {few([one])}"
            return Finding("rule-tightened", True, text + shown)
    text += ", which may refuse a value that worked"
    return Finding("rule-tightened", True, text, sure=False)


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

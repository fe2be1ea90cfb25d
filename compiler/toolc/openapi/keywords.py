"""Single JSON Schema keywords of any dialect, read into their 2020-12 meaning."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import Any

Raw = Mapping[str, Any]

_TYPE_OF = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    list: "array",
    dict: "object",
}
TYPE_NAMES = {name: name for name in (*_TYPE_OF.values(), "null")} | {
    "file": "string",
    "int": "integer",
    "long": "integer",
    "float": "number",
    "double": "number",
    "bool": "boolean",
}
_IMPLIED_TYPES = {
    "properties": "object",
    "additionalProperties": "object",
    "patternProperties": "object",
    "items": "array",
    "prefixItems": "array",
    "contentMediaType": "string",
    "contentEncoding": "string",
}
_DESCRIBING_OBJECT = frozenset(
    {"properties", "additionalProperties", "patternProperties", "allOf", "$ref"}
)
_OPENING = ("x-extensible-enum", "x-open-enum")
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]+)?")
_REGEX_LITERAL = re.compile(r"/\^.*/[a-z]*|/.*\$/[a-z]*")
_BOUNDS = {
    "minimum": max,
    "maximum": min,
    "exclusiveMinimum": max,
    "exclusiveMaximum": min,
    "multipleOf": max,
}
_SIZES = {
    "string": {"minLength": max, "maxLength": min},
    "array": {"minItems": max, "maxItems": min},
    "object": {"minProperties": max, "maxProperties": min},
}
_CONSTRAINING = frozenset(
    {*_BOUNDS, *chain(*_SIZES.values()), "pattern", "uniqueItems"}
)
_SECRET = frozenset({"x-ms-secret", "x-secret", "x-sensitive"})
"""Extensions that say what `format: password` does."""
_FORMATTING = _SECRET | {"format", "contentEncoding", "contentMediaType"}


def as_text(value: Any) -> str:
    """YAML reads an unquoted version or name as a number."""
    if isinstance(value, str):
        return value.strip()
    return json.dumps(value) if isinstance(value, (int, float)) else ""


def as_flag(value: Any) -> bool:
    return value is True or (isinstance(value, str) and value.lower() == "true")


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def as_mapping(value: Any) -> Raw:
    return value if isinstance(value, dict) else {}


def _as_number(value: Any) -> int | float | None:
    if isinstance(value, str) and _NUMBER.fullmatch(value):
        value = json.loads(value)
    return value if type(value) in (int, float) else None


def declared_types(raw: Raw) -> list[str]:
    """With "null", and without words that name no type."""
    declared = raw.get("type", [])
    words = declared if isinstance(declared, list) else [declared]
    # YAML reads an unquoted null in a list of types as the value.
    names = ("null" if word is None else str(word).lower() for word in words)
    return [TYPE_NAMES[name] for name in names if name in TYPE_NAMES]


def listed_values(raw: Raw) -> list[Any]:
    return [raw["const"]] if "const" in raw else as_list(raw.get("enum"))


def opens_enum(raw: Raw) -> bool:
    """Whether it says that values beyond those listed are allowed too."""
    return (
        as_flag(as_mapping(raw.get("x-ms-enum")).get("modelAsString"))
        or raw.get("x-speakeasy-unknown-values") == "allow"
        or any(map(raw.get, _OPENING))
    )


def types(raw: Raw) -> tuple[str, ...]:
    if raw.get("format") == "int-or-string":  # Swagger 2.0 has no unions.
        return ("integer", "string")
    if isinstance(word := raw.get("type"), str) and word in _TYPE_OF.values():
        return (_type_of_union(raw) if word == "object" else word,)
    return distinct_types(
        declared_types(raw)
        or [_TYPE_OF.get(type(value), "null") for value in listed_values(raw)]
        or [name for keyword, name in _IMPLIED_TYPES.items() if keyword in raw][:1]
        or (["string"] if raw.get("format") in ("binary", "byte") else [])
    )


def _type_of_union(raw: Raw) -> str:
    """Generators that cannot name `string | null` write an empty, nullable object."""
    if not as_flag(raw.get("nullable")) or not _DESCRIBING_OBJECT.isdisjoint(raw):
        return "object"
    sample = next(iter(listed_values(raw)), raw.get("example", raw.get("default")))
    if isinstance(sample, str):
        return "object" if sample.lstrip()[:1] in ("", "{", "[") else "string"
    scalars = {bool: "boolean", int: "number", float: "number"}
    return scalars.get(type(sample), "object")


def distinct_types(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for name in names if name != "null"))


def allows_null(raw: Raw) -> bool:
    if as_flag(raw.get("nullable") or raw.get("x-nullable")):
        return True
    word = raw.get("type")
    if isinstance(word, str):
        return word == "null"
    return "null" in declared_types(raw) or None in listed_values(raw)


def fits(value: Any, allowed: Sequence[str]) -> bool:
    name = _TYPE_OF.get(type(value))
    return not allowed or name in allowed or (name == "integer" and "number" in allowed)


def fitted(value: Any, allowed: Sequence[str]) -> Any:
    """The value if it is of an allowed type, else None. JSON's 1.0 is an integer."""
    if fits(value, allowed):
        return value
    whole = isinstance(value, float) and value.is_integer()
    return int(value) if whole and "integer" in allowed else None


def enum(values: Iterable[Any], allowed: Sequence[str]) -> tuple[Any, ...] | None:
    """Specs quote the numbers of an integer's enum, and leave a string's unquoted."""
    kept = {}
    for value in values:
        member = fitted(value, allowed)
        if member is None:
            member = fitted(_respelled(value), allowed)
        if member is not None:
            kept[repr(member)] = member
    return tuple(kept.values()) or None


def _respelled(value: Any) -> Any:
    if value in ("true", "false"):
        return value == "true"
    return _as_number(value) if isinstance(value, str) else as_text(value) or None


def format_of(raw: Raw) -> str:
    if _FORMATTING.isdisjoint(raw) and raw.get("type") != "file":
        return ""
    if raw.get("contentEncoding") == "base64" or raw.get("format") == "base64":
        return "byte"
    if raw.get("type") == "file":
        return "binary"
    if "contentMediaType" in raw and "contentEncoding" not in raw:
        media_type = as_text(raw["contentMediaType"])
        if not media_type.startswith("text/") and not media_type.endswith("json"):
            return "binary"
    if not _SECRET.isdisjoint(raw) and any(as_flag(raw.get(it)) for it in _SECRET):
        return "password"
    return as_text(raw.get("format"))


def constraints(parts: Sequence[Raw], allowed: Sequence[str]) -> dict[str, Any]:
    """The tightest of what the parts ask, of the keywords that apply to the types."""
    found: dict[str, Any] = {}
    if all(map(_CONSTRAINING.isdisjoint, parts)):
        return found
    if "integer" in allowed or "number" in allowed:
        bounds = [_bounds(part) for part in parts]
        for keyword, tightest in _BOUNDS.items():
            if values := [each[keyword] for each in bounds if keyword in each]:
                found[keyword] = tightest(values)
    for name in allowed:
        for keyword, tightest in _SIZES.get(name, {}).items():
            sizes = (_as_number(part[keyword]) for part in parts if keyword in part)
            if valid := [int(n) for n in sizes if n is not None and 0 <= n < 2**53]:
                found[keyword] = tightest(valid)
    for part in parts:
        if "string" in allowed and is_pattern(part.get("pattern")):
            found.setdefault("pattern", part["pattern"])
        if "array" in allowed and as_flag(part.get("uniqueItems")):
            found["uniqueItems"] = True
    return found


def _bounds(raw: Raw) -> dict[str, int | float]:
    numbers = {keyword: _as_number(raw.get(keyword)) for keyword in _BOUNDS}
    found = {keyword: n for keyword, n in numbers.items() if n is not None}
    for bound in ("minimum", "maximum"):
        exclusive = f"exclusive{bound.title()}"
        if bound in found and as_flag(raw.get(exclusive)):
            found[exclusive] = found.pop(bound)
    if found.get("multipleOf", 1) <= 0:
        del found["multipleOf"]
    return found


def is_pattern(value: Any) -> bool:
    """Whether the validator that tools run can use it. `/^a$/` would match nothing."""
    if not isinstance(value, str) or not value or _REGEX_LITERAL.fullmatch(value):
        return False
    return _compiles(value)


@cache
def _compiles(pattern: str) -> bool:
    import jsonschema_rs

    try:
        jsonschema_rs.Draft202012Validator({"pattern": pattern})
    except ValueError:
        return False
    return True

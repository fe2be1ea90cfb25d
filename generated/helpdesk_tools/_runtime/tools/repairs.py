"""For one wrong value: the rule that it breaks, in words, and its right spelling."""

import re
from collections.abc import Iterable
from typing import Any

from ..errors import clip, first_sentence, nearest
from ..values import shift, to_json, to_text
from .coercion import Schema, choices_of, parsed
from .validators import Validator

_RULES = {
    "type": "be of type {}",
    "minimum": "be at least {}",
    "maximum": "be at most {}",
    "exclusiveMinimum": "be above {}",
    "exclusiveMaximum": "be below {}",
    "multipleOf": "be a multiple of {}",
    "minLength": "have at least {} characters",
    "maxLength": "have at most {} characters",
    "minItems": "have at least {} items",
    "maxItems": "have at most {} items",
    "uniqueItems": "hold no item twice",
    "pattern": "match {}",
    "format": "have the format {}",
}
_SAMPLES = {
    "date": "2024-05-31",
    "date-time": "2024-05-31T09:30:00Z",
    "email": "name@example.com",
    "uuid": "00000000-0000-4000-8000-000000000000",
}


def rule(schema: Schema, value: Any, validator: Validator) -> str:
    errors = {error.kind.name: error for error in validator.errors(value)}
    given = clip(to_json(value), 60)
    if choices := choices_of(schema):
        meant = _likeliest(choices, value)
        hint = "" if meant is None else f" You may mean {to_json(meant)}."
        options = clip(", ".join(map(to_text, choices)), 400)
        return f"must be one of {options}, not {given}.{hint}"
    if "anyOf" in errors:
        kinds = " or ".join(str(branch.get("type")) for branch in schema["anyOf"])
        return f"must be of type {kinds}, not {given}."
    broken = [
        _RULES[k].format(schema[k]) for k in errors if k in _RULES and k in schema
    ]
    if not broken or any(error.instance_path for error in errors.values()):
        return f"is not valid: {clip('; '.join(e.message for e in errors.values()))}."
    if "format" in errors and schema["format"] in _SAMPLES:
        broken[-1] += f" (like {_SAMPLES[schema['format']]})"
    is_name = isinstance(value, str) and re.fullmatch(r"[^\W\d][\w .@/'-]*", value)
    wants_id = is_name and "x-source" in schema and schema.get("type") != "array"
    confusion = " That looks like a name, where an id is wanted." if wants_id else ""
    return f"must {' and '.join(broken)}, not {given}.{confusion}{_source(schema)}"


def missing(schema: Schema) -> str:
    about = clip(first_sentence(schema.get("description", "")), 160)
    when = " when the body has any other field" if "x-with-body" in schema else ""
    return f"is required{when}{about and f' ({about})'}.{_source(schema)}"


def _source(schema: Schema) -> str:
    return f" {schema['x-source']} gives this value." if "x-source" in schema else ""


def sample(schema: Schema, name: str) -> Any:
    """A stand-in for a value that only the caller can know. It may miss a pattern."""
    if inner := schema.get("contentSchema") or schema.get("anyOf", [None])[0]:
        return sample(inner, name)
    if choices := choices_of(schema):
        return choices[0]
    match schema.get("type"):
        case "string":
            text = f"<{name}>".ljust(schema.get("minLength", 0), ".")
            text = text[: schema.get("maxLength")]
            return _SAMPLES.get(schema.get("format", ""), text)
        case "integer" | "number":
            least = max(schema.get("exclusiveMinimum", 0) + 1, schema.get("minimum", 1))
            return min(least, schema.get("maximum", least))
        case "boolean":
            return False
        case "array":
            count = max(schema.get("minItems", 0), min(schema.get("maxItems", 1), 1))
            return [sample(schema.get("items", {}), name)] * count
    properties = schema.get("properties", {})
    return {k: sample(properties.get(k, {}), k) for k in schema.get("required", ())}


def mend(schema: Schema, value: Any) -> Any:
    """Another spelling of the same value, never a near one. It may still be invalid."""
    kind = str(schema.get("type"))
    if isinstance(value, list) and kind != "array" and len(value) == 1:
        value = value[0]
    if choices := choices_of(schema):
        spelled = {to_text(choice): choice for choice in choices}
        return spelled.get(respelling(to_text(value), spelled) or "")
    if isinstance(value, str) and kind != "string":
        value = _unquoted(schema, value)
    if kind == "array" and value is not None:
        items = value if isinstance(value, list) else [value]
        unique = {to_json(item): item for item in items}.values()
        return list(unique) if schema.get("uniqueItems") else items
    if kind != "string" or isinstance(value, dict | list | None):
        return value
    text = to_text(value).strip()
    # A day has no time, and to give it one would choose a time and a zone.
    if ":" in text and (moment := shift(text, 0)):
        forms = {"date-time": moment, "date": moment.removesuffix("T00:00:00")}
        return forms.get(schema.get("format", ""), text)
    return text


def respelling(word: str, choices: Iterable[str]) -> str | None:
    """The one choice that differs only in letter case and in what parts its words."""

    def letters(text: str) -> str:
        return re.sub(r"(?<=[^\W\d_])[ _-](?=[^\W_])", "", text.strip()).casefold()

    alike = [choice for choice in choices if letters(choice) == letters(word)]
    return alike[0] if len(alike) == 1 else None


def _likeliest(choices: list[Any], value: Any) -> Any:
    """For a hint. Where one ends the other, as `paid` does `unpaid`, it may be its opposite."""
    spelled, given = {to_text(choice): choice for choice in choices}, to_text(value)
    for text in nearest(given, spelled, 1):
        short, long = sorted((given.casefold(), text.casefold()), key=len)
        if not long.endswith(short):
            return spelled[text]
    return None


def _unquoted(schema: Schema, text: str) -> Any:
    if schema.get("type") == "boolean":
        words = {"true": True, "yes": True, "false": False, "no": False}
        return words.get(text.lower(), text)
    if schema.get("type") != "array":
        return next(iter(parsed(text.removeprefix("#"))), text)
    items = schema.get("items", {})
    # In free text, a comma may part two values or belong to one.
    if "," in text and items.get("type") == "string" and not choices_of(items):
        return None
    return [part.strip() for part in text.split(",")]

"""For one wrong value: the rule that it breaks, in words, and what was likely meant."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from jsonschema_rs import Validator

from ..errors import clip, first_sentence, nearest
from ..values import shift, to_json, to_text

Schema = Mapping[str, Any]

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
    errors = {error.kind.name: error for error in validator.iter_errors(value)}
    given = clip(to_json(value), 60)
    if choices := choices_of(schema):
        meant = _meant(choices, value)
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
    return (f"is required ({about})." if about else "is required.") + _source(schema)


def choices_of(schema: Schema) -> list[Any]:
    return list(schema.get("enum") or schema.get("x-enum") or ())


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
            return _bounded(schema, schema.get("exclusiveMinimum", 0) + 1)
        case "boolean":
            return False
        case "array":
            count = max(schema.get("minItems", 0), min(schema.get("maxItems", 1), 1))
            return [sample(schema.get("items", {}), name)] * count
    properties = schema.get("properties", {})
    return {k: sample(properties.get(k, {}), k) for k in schema.get("required", ())}


def mend(schema: Schema, value: Any) -> Any:
    """A guess, which the caller still has to validate."""
    kind = str(schema.get("type"))
    if choices := choices_of(schema):
        return _meant(choices, value)
    if isinstance(value, list) and kind != "array" and len(value) == 1:
        value = value[0]
    if isinstance(value, str) and kind != "string":
        value = _unquoted(value, kind)
    if kind == "array":
        items = value if isinstance(value, list) else [value]
        unique = {to_json(item): item for item in items}.values()
        return list(unique) if schema.get("uniqueItems") else items
    if kind == "string" and not isinstance(value, dict | list):
        moment = shift(value, 0) if isinstance(value, str) else None
        if moment and schema.get("format") in ("date", "date-time"):
            return moment[:10] if schema["format"] == "date" else moment
        return to_text(value).strip()
    # The nearest id in range is some other thing's id.
    return value if "x-source" in schema else _bounded(schema, value)


def _meant(choices: list[Any], value: Any) -> Any:
    spelled = {to_text(choice): choice for choice in choices}
    return next((spelled[text] for text in nearest(to_text(value), spelled)), None)


def _unquoted(text: str, kind: str) -> Any:
    if kind == "boolean":
        words = {"true": True, "yes": True, "false": False, "no": False}
        return words.get(text.lower(), text)
    with suppress(ValueError, RecursionError):
        return json.loads(text.removeprefix("#"), parse_constant=str)
    return [part.strip() for part in text.split(",")] if kind == "array" else text


def _bounded(schema: Schema, value: Any) -> Any:
    if type(value) not in (int, float):
        return value
    raised = max(value, schema.get("minimum", value))
    return min(raised, schema.get("maximum", raised))

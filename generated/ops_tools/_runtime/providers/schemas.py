"""Rewrites one full input schema in a dialect, and counts what providers limit."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from ..values import to_json
from .rules import Dialect

Schema = dict[str, Any]

_SENTENCES = {
    "enum": "One of {}.",
    "format": "Format: {}.",
    "pattern": "Matches {}",
    "minimum": "Min {}.",
    "maximum": "Max {}.",
    "exclusiveMinimum": "Above {}.",
    "exclusiveMaximum": "Below {}.",
    "multipleOf": "Multiple of {}.",
    "minLength": "Min length {}.",
    "maxLength": "Max length {}.",
    "minItems": "Min {} items.",
    "maxItems": "Max {} items.",
    "uniqueItems": "No duplicates.",
    "default": "Default: {}.",
}
_NULL = {"type": "null"}
_VACUOUS = (("minLength", 0), ("minItems", 0), ("uniqueItems", False))
_COMPOSITES = frozenset(
    {"$ref", "allOf", "oneOf", "not", "const", "prefixItems", "contains"}
    | {"patternProperties", "dependentRequired", "dependentSchemas"}
)


def is_closed(full: Any) -> bool:
    """Generated schemas are, and only those that are can be translated."""
    if not isinstance(full, Mapping) or not _COMPOSITES.isdisjoint(full):
        return False
    # A condition that always holds is how toolc enforces a pattern too long to show.
    if full.get("if", True) is not True:
        return False
    if "anyOf" in full:
        return "type" not in full and all(map(is_closed, full["anyOf"]))
    match full.get("type"):
        case "object":
            children = full.get("properties", {}).values()
            closed = full.get("additionalProperties") is False
            return closed and all(map(is_closed, children))
        case "array":
            return is_closed(full.get("items"))
    return isinstance(full.get("type"), str)


def translate(full: Mapping[str, Any], dialect: Dialect) -> Schema:
    """Builds on what is known only, so `x-` and `content` keywords never get out."""
    if not dialect.has_null and _NULL in full.get("anyOf", ()):
        others = [branch for branch in full["anyOf"] if branch != _NULL]
        about = _describe(full.get("description", ""), ["May be null."])
        full = ({"anyOf": others} if others[1:] else others[0]) | {"description": about}
    schema = {"type": full["type"]} if "type" in full else {}
    is_plain = _SENTENCES.keys().isdisjoint(full)
    kept, sentences = ({}, []) if is_plain else _constraints(full, dialect)
    if description := _describe(full.get("description", ""), sentences):
        schema["description"] = description
    schema |= kept
    if "anyOf" in full:
        schema["anyOf"] = [translate(branch, dialect) for branch in full["anyOf"]]
    if "items" in full:
        schema["items"] = translate(full["items"], dialect)
    if full.get("type") == "object":
        schema |= _members(full, dialect)
    return schema


def _constraints(full: Mapping[str, Any], dialect: Dialect) -> tuple[Schema, list[str]]:
    kept, sentences = {}, []
    for keyword in filter(full.__contains__, _SENTENCES):
        value = full[keyword]
        # A number's format (int64) is a storage width, which no model needs.
        if (keyword, value) in _VACUOUS or (
            keyword == "format" and full.get("type") != "string"
        ):
            continue
        refused = dialect.refused_text.get(keyword)
        if keyword in dialect.keywords and not (
            refused and refused.search(to_json(value))
        ):
            kept[keyword] = value
        else:
            text = value if isinstance(value, str) and value else to_json(value)
            sentences.append(_SENTENCES[keyword].format(text))
    return kept, sentences


def _describe(description: str, sentences: list[str]) -> str:
    if description and sentences and description[-1] not in ".!?":
        description += "."
    return " ".join([description, *sentences]).strip()


def _members(full: Mapping[str, Any], dialect: Dialect) -> Schema:
    required = list(full.get("required", ()))
    properties = {
        name: translate(child, dialect)
        for name, child in full.get("properties", {}).items()
    }
    if dialect.all_required:
        for name in properties.keys() - required:
            make_nullable(properties[name], dialect)
        required = list(properties)
    members: Schema = {"properties": properties}
    if required or dialect.all_required:
        members["required"] = required
    return members | {"additionalProperties": False}


def make_nullable(schema: Schema, dialect: Dialect) -> None:
    if "anyOf" in schema:
        others = [it for it in schema["anyOf"] if it.get("type") != "null"]
        schema["anyOf"] = [*others, {"type": "null"}]
        return
    schema["type"] = [schema["type"], "null"]
    if "enum" in schema:
        schema["enum"] = [*schema["enum"], None]
        if not dialect.null_in_type:
            del schema["type"]


def overrun(needed: Counter[str], spent: Counter[str], dialect: Dialect) -> str | None:
    for what, limit in dialect.limits.items():
        if needed[what] > (left := limit - spent[what]):
            return f"needs {needed[what]} of the {limit} {what}, with {left} left"
    return None


def measure(schema: Schema) -> Counter[str]:
    """What one strict tool uses of each limit that a dialect may set."""
    used = Counter({"strict tools": 1})
    for node, level in walk(schema):
        names, values = node.get("properties", {}), node.get("enum", ())
        enum_text = sum(len(str(value)) for value in values)
        used["properties"] += len(names)
        used["optional parameters"] += len(names) - len(node.get("required", ()))
        used["union parameters"] += not isinstance(node.get("type"), str)
        used["enum values"] += len(values)
        used["characters of names and enum values"] += enum_text + sum(map(len, names))
        used["levels"] = max(used["levels"], level)
        if len(values) > 250:
            used["characters in an enum of over 250 values"] += enum_text
    return used


def walk(node: Schema, level: int = 0) -> Iterator[tuple[Schema, int]]:
    level += "properties" in node or "items" in node
    yield node, level
    items = [node["items"]] if "items" in node else []
    for child in (*node.get("properties", {}).values(), *node.get("anyOf", ()), *items):
        yield from walk(child, level)

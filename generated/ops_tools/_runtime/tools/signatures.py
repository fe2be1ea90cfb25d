"""A schema as a type with comments, which takes fewer tokens than its JSON does."""

import re
from collections.abc import Mapping
from typing import Any

from ..values import listed, to_json

_WORD = re.compile(r"[A-Za-z_][\w.-]*")
_KEYWORDS = ("true", "false", "null", "string", "integer", "number", "boolean", "any")
_IN_THE_TYPE = frozenset(
    {"type", "description", "enum", "anyOf", "items"}
    | {"properties", "required", "additionalProperties"}
)
_AMPLE = 1000
"""A limit on length from which on none is worth its words. It is still enforced."""


def signature(schema: Any) -> str:
    """As `{id: integer (The row), tags?: string[]}`. What it cannot spell stays JSON."""
    if not isinstance(schema, Mapping):
        return "any" if schema else "never"
    rules = [
        f"{key} {to_json(value) if key != 'format' else value}"
        for key, value in schema.items()
        if key not in _IN_THE_TYPE and not (key == "maxLength" and value >= _AMPLE)
    ]
    about = "; ".join(filter(None, [schema.get("description", "").rstrip("."), *rules]))
    return f"{_type(schema)} ({about})" if about else _type(schema)


def _type(schema: Mapping[str, Any]) -> str:
    if "enum" in schema:
        return "|".join(map(_literal, schema["enum"]))
    if "items" in schema:
        item = signature(schema["items"])
        return f"{item}[]" if item.isalpha() else f"[{item}]"
    required = schema.get("required", ())
    members = [
        f"{_literal(name)}{'?' * (name not in required)}: {signature(child)}"
        for name, child in schema.get("properties", {}).items()
    ]
    if others := schema.get("additionalProperties"):
        members.append(f"<key>: {signature(others)}")
    own = [f"{{{', '.join(members)}}}"] if members else []
    choices = "|".join(map(signature, schema.get("anyOf", ())))
    plain = "|".join(listed(schema.get("type", "any")))
    return " & ".join([*own, choices] if choices else own) or plain


def _literal(value: Any) -> str:
    is_bare = isinstance(value, str) and _WORD.fullmatch(value)
    return str(value) if is_bare and value not in _KEYWORDS else to_json(value)

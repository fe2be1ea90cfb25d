"""What a given value plainly means, whichever way a model or its host has written it."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from itertools import chain
from typing import Any

from ..decimals import Exact, decimal_of, read_decimal
from ..values import DATA_URL, parse_json, to_text
from .validators import Validator

Schema = Mapping[str, Any]

_MOST_DEPTH = 100
_MOST_DIGITS = 300
_SAFE_INTEGER = 2**53
"""From here on, a float stands for more than one whole number."""
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")
_KINDS = {"string": str, "boolean": bool, "array": list, "object": dict}


def read_json(text: str) -> Any:
    return sound(json.loads(text, parse_float=read_decimal))


def sound(value: Any, depth: int = 0) -> Any:
    """A copy. Raises for what cannot be sent: NaN, half a character, deep nesting."""
    if isinstance(value, dict | list | tuple) and depth == _MOST_DEPTH:
        raise ValueError(f"they nest more than {_MOST_DEPTH} deep")
    if isinstance(value, dict):
        return {to_text(sound(k)): sound(v, depth + 1) for k, v in value.items()}
    if isinstance(value, list | tuple):
        return [sound(item, depth + 1) for item in value]
    if isinstance(value, Exact | Decimal):
        number = decimal_of(value) if isinstance(value, Exact) else value
        size = max(abs(number.adjusted()), len(str(value)))
        if not number.is_finite() or size > _MOST_DIGITS:
            raise ValueError(f"a number may have at most {_MOST_DIGITS} digits")
        return parse_json(str(value))
    if value is None or type(value) in (bool, int):
        return value
    return json.loads(json.dumps(value, ensure_ascii=False, allow_nan=False).encode())


def parsed(value: Any) -> list[Any]:
    """What the value holds if it is JSON text, and otherwise nothing."""
    with suppress(ValueError, TypeError, RecursionError):
        return [read_json(value)]
    return []


def may_be_rounded(value: Any) -> bool:
    """Whether a host that knows only floats may have changed this whole number."""
    return type(value) is float and abs(value) >= _SAFE_INTEGER


def choices_of(schema: Schema) -> list[Any]:
    return list(schema.get("enum") or schema.get("x-enum") or ())


def branch_for(schema: Schema, value: Any) -> Schema:
    """The alternative of the value's type, or else one that may hold it in other form."""
    branches = [it for it in schema["anyOf"] if it.get("type") != "null"]
    fitting = (b for b in branches if _is_of(b.get("type"), lenient(b, value)))
    exact = (b for b in branches if _is_of(b.get("type"), value))
    others = (b for b in branches if "contentSchema" in b or len(branches) == 1)
    return next(chain(exact, fitting, others), schema)


def lenient(schema: Schema, value: Any) -> Any:
    """Mends, with no complaint, what can have only one meaning."""
    kind = schema.get("type")
    if kind in ("integer", "number"):
        value = _number(value, whole=kind == "integer")
    elif kind in ("object", "array"):
        return next((held for held in parsed(value) if _is_of(kind, held)), value)
    if not isinstance(value, str):
        return value
    if schema.get("contentEncoding") == "base64" and (url := DATA_URL.fullmatch(value)):
        return url["data"]
    choices = choices_of(schema)
    if value in choices:
        return value
    alike = [c for c in choices if str(c).casefold() == value.casefold()]
    return alike[0] if len(alike) == 1 else value


def with_numbers(value: Any, validator: Validator) -> Any:
    """A copy in which a number that is refused as text is read as a number."""
    refused = {tuple(error.instance_path) for error in validator.errors(value)}

    def walk(child: Any, path: tuple[str | int, ...]) -> Any:
        if isinstance(child, dict):
            return {key: walk(it, (*path, key)) for key, it in child.items()}
        if isinstance(child, list):
            return [walk(it, (*path, index)) for index, it in enumerate(child)]
        return _number(child, whole=False) if path in refused else child

    return walk(value, ()) if refused else value


def _number(value: Any, *, whole: bool) -> Any:
    if isinstance(value, str) and _NUMBER.fullmatch(value):
        # Text is the only way past a host that turns every number into a float.
        numbers = parsed(value)
        if numbers and (
            type(numbers[0]) is not int or abs(numbers[0]) >= _SAFE_INTEGER
        ):
            value = numbers[0]
    if whole and isinstance(value, float) and not may_be_rounded(value):
        digits = decimal_of(value)
        return int(digits) if digits == int(digits) else value
    return value


def _is_of(kind: Any, value: Any) -> bool:
    if kind in ("integer", "number"):
        return type(value) is int or (kind == "number" and isinstance(value, float))
    return isinstance(value, _KINDS.get(kind, ()))

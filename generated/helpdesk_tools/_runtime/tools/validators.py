"""A schema's validator, which judges a number by its digits."""

import json
from collections.abc import Mapping
from functools import cache, partial
from typing import Any

import jsonschema_rs

from ..decimals import decimal_of
from ..values import to_json, with_decimals

# Specs are too often wrong about the other formats for a call to be refused over them.
_FORMATS = ("date", "date-time", "email", "uuid", "ipv4", "ipv6")


class Validator:
    def __init__(self, rules: Mapping[str, Any]) -> None:
        build = partial(
            jsonschema_rs.validator_for,
            validate_formats=rules.get("format") in _FORMATS,
            formats={"date-time": _is_date_time},
            offline=True,
        )
        try:
            self._compiled = build(dict(rules))
        except ValueError:
            # A pattern in some other dialect is left for the API to enforce.
            plain = json.loads(to_json(rules), object_hook=_without_pattern)
            self._compiled = build(plain)

    def accepts(self, value: Any) -> bool:
        return self._compiled.is_valid(with_decimals(value, decimal_of))

    def errors(self, value: Any) -> list[jsonschema_rs.ValidationError]:
        return list(self._compiled.iter_errors(with_decimals(value, decimal_of)))


def _without_pattern(schema: dict[str, Any]) -> dict[str, Any]:
    return {k: v for k, v in schema.items() if k != "pattern" or isinstance(v, dict)}


def _is_date_time(text: str) -> bool:
    """With or without an offset: specs give a local time this format too."""
    return any(map(_with_offset().is_valid, (text, f"{text}Z")))


@cache
def _with_offset() -> jsonschema_rs.Validator:
    return jsonschema_rs.validator_for({"format": "date-time"}, validate_formats=True)

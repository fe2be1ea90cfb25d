"""Checks raw config against its model, and words each fault for the person who typed it."""

from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from typing import Any, get_args, get_type_hints

from toolc.config.model import Config
from toolc.diagnostics import Diagnostic, InputError, Place, suggest

_MANUAL = "See docs/config.md, or point your editor at `toolc config-schema`."


def validate(raw: Any, place: Callable[..., Place]) -> Config:
    from pydantic import TypeAdapter, ValidationError

    try:
        return TypeAdapter(Config).validate_python(_without_blanks(raw))
    except ValidationError as error:
        faults = (_diagnose(fault, raw, place) for fault in error.errors())
        # A union reports once for each of its branches.
        by_place = {(fault.place, fault.code): fault for fault in faults}
        raise InputError(*by_place.values()) from None


def json_schema() -> dict[str, Any]:
    from pydantic import TypeAdapter

    return TypeAdapter(Config).json_schema()


def _without_blanks(raw: Any) -> Any:
    """A section whose entries are all commented out reads as null, and means nothing."""
    if not isinstance(raw, Mapping):
        return raw
    return {key: value for key, value in raw.items() if value is not None}


def _diagnose(
    fault: Mapping[str, Any], raw: Any, place: Callable[..., Place]
) -> Diagnostic:
    path = _existing(fault["loc"], raw)
    where = f"`{'.'.join(map(str, path))}`" if path else "The config"
    if fault["type"] == "unexpected_keyword_argument":
        next_step = suggest(str(path[-1]), _keys_at(path[:-1]), _MANUAL)
        message = f"{where} is not a setting."
        return Diagnostic("config-unknown-key", place(*path), message, next_step)
    problem = {
        "missing": f"`{fault['loc'][-1] if fault['loc'] else ''}` is missing",
        "dataclass_type": "input should be a mapping of settings",
        "tuple_type": "input should be a list, such as [one, two]",
    }.get(fault["type"], fault["msg"][0].lower() + fault["msg"][1:])
    return Diagnostic("config-invalid", place(*path), f"{where}: {problem}.", _MANUAL)


def _existing(location: tuple[str | int, ...], node: Any) -> tuple[str | int, ...]:
    """Pydantic's location, less the parts that are not in the file."""
    for depth, key in enumerate(location):
        in_list = isinstance(node, list) and isinstance(key, int)
        if not (in_list or (isinstance(node, Mapping) and key in node)):
            return location[:depth]
        node = node[key]
    return location


def _keys_at(path: tuple[str | int, ...]) -> list[str]:
    kind: Any = Config
    for key in path:
        if is_dataclass(kind):
            kind = get_type_hints(kind)[str(key)]
            if type(None) in get_args(kind):
                kind = get_args(kind)[0]
        else:
            kind = next(inner for inner in get_args(kind) if is_dataclass(inner))
    return [field.name for field in fields(kind)]

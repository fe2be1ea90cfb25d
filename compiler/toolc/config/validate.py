"""Checks raw config against its model, and words each fault for the person who typed it."""

from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from functools import cache, reduce
from typing import TYPE_CHECKING, Any, TypeVar, get_args, get_origin

from toolc.config.model import Config
from toolc.diagnostics import Diagnostic, InputError, Place, suggest

if TYPE_CHECKING:
    from pydantic import TypeAdapter

_Section = TypeVar("_Section")
_MANUAL = "See docs/config.md, or point your editor at `toolc config-schema`."
_CONDITIONS = [(key,) for key in ("where", "for_each_where", "when", "until", "that")]
_PROBLEMS = {
    "dataclass_type": "input should be a mapping of settings",
    "dict_type": "input should be a mapping, such as {name: value}",
    "string_type": "input should be text; put it in quotes",
    "tuple_type": "input should be a list, such as [one, two]",
}


def validate(kind: type[_Section], raw: Any, place: Callable[..., Place]) -> _Section:
    from pydantic import ValidationError

    try:
        section: _Section = _adapter(kind).validate_python(without_blanks(raw, kind))
    except ValidationError as error:
        # A mapping that stands where `false` may is no attempt at `false`.
        errors = (it for it in error.errors() if not _is_other_branch(it))
        faults = (_diagnose(fault, kind, raw, place) for fault in errors)
        # A union reports once for each of its branches, the commonest first.
        by_place: dict[tuple[Place, str], Diagnostic] = {}
        for fault in faults:
            by_place.setdefault((fault.place, fault.code), fault)
        raise InputError(*by_place.values()) from None
    return section


def json_schema() -> dict[str, Any]:
    return _adapter(Config).json_schema() | {"title": "toolc.yaml"}


def without_blanks(raw: Any, kind: Any = Config) -> Any:
    """A section whose entries are all commented out reads as null, and means nothing."""
    if is_dataclass(kind) and isinstance(raw, dict | None):
        known = _settings(kind)
        return {
            key: without_blanks(value, _inner(kind, key))
            for key, value in (raw or {}).items()
            if value is not None or key not in known
        }
    if get_origin(kind) is dict and isinstance(raw, dict):
        return {key: without_blanks(it, _inner(kind, key)) for key, it in raw.items()}
    return raw


def _new_adapter(kind: type) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter

    return TypeAdapter(kind)


# A spec may annotate each of thousands of operations.
_adapter: Callable[[type], "TypeAdapter[Any]"] = cache(_new_adapter)


def _diagnose(
    fault: Mapping[str, Any], kind: type, raw: Any, place: Callable[..., Place]
) -> Diagnostic:
    path = _existing(fault["loc"], raw)
    where = f"`{'.'.join(map(str, path))}`" if path else "The config"
    if fault["type"] == "unexpected_keyword_argument":
        known = _settings(reduce(_inner, path[:-1], kind))
        next_step = suggest(str(path[-1]), known, f"It takes: {', '.join(known)}.")
        message = f"{where} is not a setting."
        return Diagnostic("config-unknown-key", place(*path), message, next_step)
    problem = _PROBLEMS.get(fault["type"], fault["msg"][0].lower() + fault["msg"][1:])
    if fault["type"] == "string_type" and path[-1:] in _CONDITIONS:
        problem = "input should be a condition, such as status == 'failed'"
    if fault["type"] == "missing":
        problem = f"`{fault['loc'][-1]}` is missing"
    return Diagnostic("config-invalid", place(*path), f"{where}: {problem}.", _MANUAL)


def _is_other_branch(fault: Mapping[str, Any]) -> bool:
    is_paging = fault["loc"][-2:] == ("paging", "literal[False]")
    return is_paging and isinstance(fault["input"], Mapping)


def _existing(location: tuple[str | int, ...], node: Any) -> tuple[str | int, ...]:
    """Pydantic's location, less the parts that are not in the file."""
    path: list[str | int] = []
    for key in location:
        in_list = isinstance(node, list) and isinstance(key, int)
        if in_list or (isinstance(node, Mapping) and key in node):
            path.append(key)
            node = node[key]
    return tuple(path)


def _settings(section: Any) -> dict[str, Any]:
    return {field.name.rstrip("_"): field.type for field in fields(section)}


def _inner(kind: Any, key: str | int) -> Any:
    """The type of what a section, a mapping or a list holds at this key."""
    if not is_dataclass(kind):
        return next(filter(is_dataclass, get_args(kind)), None)
    hint = _settings(kind).get(str(key))
    return get_args(hint)[0] if type(None) in get_args(hint) else hint

"""Names for arguments: what they hold, the same in every tool, legal everywhere."""

import keyword
import re
from collections.abc import Container
from functools import lru_cache

from toolc.facts.identifiers import is_bare_name
from toolc.facts.model import Operation
from toolc.facts.paths import route
from toolc.facts.resources import (
    IDENTIFIER_WORDS,
    OPAQUE,
    noun,
    parameter_noun,
    spelled,
)
from toolc.openapi.model import Location, Parameter, Slot
from toolc.words import fingerprint, is_plural, plural, singular, snake, split, word_set

OWN_ARGUMENTS = word_set(
    """clear_fields context_lines cursor dry_run fields include max_results reason
    response_format search"""
)
"""Those that toolc adds to tools."""

_LONGEST = 64
_PORTABLE = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,63}")
_COMPARISON = re.compile(r"(?:[<>!]=?|~)$")
_OF_AMOUNTS = {
    "<": "below",
    "<=": "at_most",
    ">": "above",
    ">=": "at_least",
    "!": "not",
    "!=": "not",
    "~": "like",
}
_OF_MOMENTS = _OF_AMOUNTS | {"<": "before", "<=": "until", ">": "after", ">=": "since"}


def argument_name(op: Operation, slot: Slot, *, takes_name: bool) -> str:
    """The preferred name. An argument that takes a name as well as an id has no `_id`."""
    parameter = op.inputs.get(slot)
    if slot.name is None or parameter is None:
        return _wire_name(slot)
    if _has_snake_twin(op, slot.location, slot.name):
        return slot.name
    name = _meaning(op, parameter).replace("_id_id", "_id")
    # Beside `site`, `site_id` keeps its name, though it takes a name too.
    if takes_name and not _is_anothers(op, slot, _without_id(name)):
        name = _without_id(name)
    if name in OWN_ARGUMENTS and slot.location == "body" and op.effect != "read":
        return f"{noun(op)}_{name}"
    return name


def free_name(preferred: str, slot: Slot, taken: Container[str]) -> str:
    """The nearest name that is free, and legal in Python and for every provider."""
    if _is_free(preferred, taken):
        return preferred
    name = preferred if _PORTABLE.fullmatch(preferred) else snake(preferred)
    name = name or _wire_name(slot)
    if name in OWN_ARGUMENTS or name == "ctx":
        name = "search_text" if name == "search" else f"api_{name}"
    elif keyword.iskeyword(name):
        name += "_"
    placed = f"{slot.location}_{name.rstrip('_')}"
    for candidate in (name, placed):
        if _is_free(candidate, taken):
            return candidate
    seed = str(slot)
    while not _is_free(name := f"{placed[: _LONGEST - 6]}_{fingerprint(seed)}", taken):
        seed += " "
    return name


def _is_anothers(op: Operation, slot: Slot, name: str) -> bool:
    return name != slot.name and (slot.location, name) in op.inputs


def _has_snake_twin(op: Operation, location: Location, name: str) -> bool:
    """Beside `seat_row`, only its own spelling tells what `seatRow` is."""
    twin = snake(name)
    return (
        twin != name
        and (location, twin) in op.inputs
        and bool(_PORTABLE.fullmatch(name))
    )


def _is_free(name: str, taken: Container[str]) -> bool:
    return name not in taken and _is_legal(name)


@lru_cache(maxsize=1 << 14)
def _is_legal(name: str) -> bool:
    is_reserved = keyword.iskeyword(name) or name in OWN_ARGUMENTS or name == "ctx"
    return bool(_PORTABLE.fullmatch(name)) and not is_reserved


@lru_cache(maxsize=1 << 14)
def _wire_name(slot: Slot) -> str:
    if slot.name is None:
        return slot.location
    words = split(slot.name)
    if slot.location == "header" and words[:1] == ("x",):
        words = words[1:]
    if comparison := _COMPARISON.search(slot.name):
        timed = not {"date", "time"}.isdisjoint(words)
        words += ((_OF_MOMENTS if timed else _OF_AMOUNTS)[comparison[0]],)
    return "_".join(words) or f"{slot.location}_{fingerprint(slot.name)}"


def _meaning(op: Operation, parameter: Parameter) -> str:
    name = _wire_name(parameter.slot)
    own, _, kind = name.rpartition("_")
    in_path = parameter.location == "path"
    # Beside `/comments/{comment}`, a body's `comment` is the text, and no second id.
    is_namesake = not in_path and ("path", parameter.name) in op.inputs
    if (
        parameter.name in op.identifiers
        and is_bare_name(parameter.name)
        and not is_namesake
    ):
        whose = _whose(op, parameter) if in_path else ""
        many = (is_plural(name) and not in_path) or parameter.schema.items is not None
        thing = whose if whose.endswith(f"_{name}") else singular(name)
        return f"{thing}_{'ids' if many else 'id'}"
    if singular(kind) not in (IDENTIFIER_WORDS if in_path else {"id"}):
        return name
    whose = _whose(op, parameter)
    if own:
        shortened = kind == "number" and whose.startswith(f"{own}_")
        of_collection = in_path and is_plural(own) and singular(own) == whose
        return f"{whose}_{kind}" if shortened or of_collection else name
    if not whose or whose == kind or not (in_path or _is_of_subject(op, parameter)):
        return name
    return f"{whose}_{'number' if kind in ('index', 'idx') else kind}"


def _whose(op: Operation, parameter: Parameter) -> str:
    return "_".join(spelled(split(parameter_noun(op, parameter.slot) or ""), op))


def _is_of_subject(op: Operation, parameter: Parameter) -> bool:
    """Whether a bare `id` outside the path can only be that of the operation's noun."""
    if noun(op).replace("_", " ") in parameter.description.lower():
        return True
    return len(route(op).things) == 1


def _without_id(name: str) -> str:
    start, _, kind = name.rpartition("_")
    if not start or singular(kind) not in OPAQUE | {"number"}:
        return name
    return plural(start) if is_plural(kind) else start

"""Eval cases: a prompt, and what the model's first call must and must not be."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from toolc.diagnostics import Diagnostic, InputError, Place, refuse, suggest
from toolc.openapi.documents import Document, load_document
from toolc.openapi.json_tree import parse_json
from toolc.openapi.sources import read_file
from toolc.openapi.yaml_tree import Outline

_KEYS: Mapping[str, tuple[tuple[type, ...], str]] = {
    "prompt": ((str,), "text"),
    "name": ((str,), "text"),
    "system": ((str,), "text"),
    "expect_tool": ((str, list), "a tool's name, or a list of them"),
    "forbid_tool": ((str, list), "a tool's name, or a list of them"),
    "expect_args": ((dict,), "a mapping of arguments to values"),
    "forbid_args": (
        (dict, list),
        "a list of arguments, or a mapping of them to values",
    ),
    "held_out": ((bool,), "true or false"),
}
_CHECKS = ("expect_tool", "forbid_tool", "expect_args", "forbid_args")
_MANUAL = "See docs/evals.md."


@dataclass(frozen=True)
class Case:
    name: str
    prompt: str
    place: Place
    system: str = ""
    expect_tool: tuple[str, ...] | None = None
    """Any one of these. Empty asks for no call at all."""
    forbid_tool: tuple[str, ...] = ()
    expect_args: Mapping[str, Any] = field(default_factory=dict)
    """None stands for any value, here and in `forbid_args`."""
    forbid_args: Mapping[str, Any] = field(default_factory=dict)
    held_out: bool = False


def read_cases(path: Path) -> tuple[Case, ...]:
    """A list of cases, bare or under `cases` beside a `system` prompt for them all."""
    by_line = path.suffix.lower() in (".jsonl", ".ndjson")
    document = _load_lines(str(path)) if by_line else load_document(path)
    top = document.data if isinstance(document.data, dict) else {}
    entries = top.get("cases") if top else document.data
    place = partial(document.place, "cases") if "cases" in top else document.place
    if not (entries and isinstance(entries, list)):
        next_step = f"Write a list of cases, each with a prompt. {_MANUAL}"
        raise refuse("cases-invalid", place(), "This file holds no cases.", next_step)
    shared = {key: value for key, value in top.items() if key != "cases"}
    faults = [*document.warnings, *_key_faults(shared, ["system"], document.place)]
    for number, entry in enumerate(entries):
        faults += _faults(entry, partial(place, number))
    if faults:
        raise InputError(*faults)
    return tuple(_case(shared | entry, place(n)) for n, entry in enumerate(entries))


def _load_lines(file: str) -> Document:
    """JSON Lines, as a list."""
    content = read_file(file)
    entries, outline = list[Any](), Outline()
    try:
        lines = content.decode(json.detect_encoding(content)).split("\n")
    except UnicodeDecodeError:
        message = "This is not UTF-8 text."
        raise refuse("not-utf8", Place(file), message, "Save it as UTF-8.") from None
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        place = Place(file, number)
        try:
            entry, twice = parse_json(line, file)
        except InputError:
            message = "This line is not JSON."
            next_step = "Write each case as one object on a line of its own."
            raise refuse("invalid-json", place, message, next_step) from None
        if twice:
            message = f"The key {twice[0]!r} is given twice."
            raise refuse("duplicate-key", place, message, "Remove one of the two.")
        outline[len(entries)] = number, None
        entries.append(entry)
    return Document(entries, file, outline=outline)


def _faults(entry: Any, place: Callable[..., Place]) -> Iterator[Diagnostic]:
    if not isinstance(entry, dict):
        yield Diagnostic("cases-invalid", place(), "A case is a mapping.", _MANUAL)
    elif faults := list(_key_faults(entry, _KEYS, place)):
        yield from faults
    elif not entry.get("prompt", "").strip():
        yield Diagnostic("cases-invalid", place(), "This case has no prompt.", _MANUAL)
    elif entry.get("expect_tool") == [] and entry.get("expect_args"):
        message = "This case asks for no call, and for a call's arguments."
        next_step = "Name a tool in expect_tool, or remove expect_args."
        yield Diagnostic("cases-invalid", place(), message, next_step)
    elif "expect_tool" not in entry and not any(map(entry.get, _CHECKS)):
        next_step = f"Add one of {', '.join(_CHECKS)}."
        yield Diagnostic(
            "cases-invalid", place(), "This case checks nothing.", next_step
        )


def _key_faults(
    entry: Mapping[str, Any], known: Collection[str], place: Callable[..., Place]
) -> Iterator[Diagnostic]:
    for key, value in entry.items():
        if key not in known:
            next_step = suggest(key, known, f"The keys here are {', '.join(known)}.")
            message = f"{key!r} is not a key that cases have."
            yield Diagnostic("cases-unknown-key", place(key), message, next_step)
            continue
        kinds, wanted = _KEYS[key]
        names = value if isinstance(value, list) else ()
        if not (isinstance(value, kinds) and all(isinstance(n, str) for n in names)):
            message = f"`{key}` must be {wanted}."
            yield Diagnostic("cases-invalid", place(key), message, _MANUAL)


def _case(entry: dict[str, Any], place: Place) -> Case:
    for key in entry.keys() & {"expect_tool", "forbid_tool"}:
        entry[key] = (entry[key],) if isinstance(entry[key], str) else tuple(entry[key])
    if isinstance(entry.get("forbid_args"), list):
        entry["forbid_args"] = dict.fromkeys(entry["forbid_args"])
    entry.setdefault("name", " ".join(entry["prompt"].split())[:48])
    return Case(place=place, **entry)

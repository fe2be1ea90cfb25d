"""Eval cases: a prompt, and what the model's first call must and must not be."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from toolc.diagnostics import Diagnostic, Place
from toolc.evals.files import FLAG, MAPPING, TEXT, Entry, Format, Key, Locate, label

_CHECKS = ("expect_tool", "forbid_tool", "expect_args", "forbid_args")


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
    return tuple(_case(entry, place()) for entry, place in _CASES.read(path))


def _faults(entry: Entry, place: Locate) -> Iterator[Diagnostic]:
    if not entry.get("prompt", "").strip():
        yield _CASES.fault(place(), "This case has no prompt.")
    elif entry.get("expect_tool") == [] and entry.get("expect_args"):
        message = "This case asks for no call, and for a call's arguments."
        next_step = "Name a tool in expect_tool, or remove expect_args."
        yield _CASES.fault(place(), message, next_step)
    elif "expect_tool" not in entry and not any(map(entry.get, _CHECKS)):
        next_step = f"Add one of {', '.join(_CHECKS)}."
        yield _CASES.fault(place(), "This case checks nothing.", next_step)


def _case(entry: Entry, place: Place) -> Case:
    for key in entry.keys() & {"expect_tool", "forbid_tool"}:
        entry[key] = (entry[key],) if isinstance(entry[key], str) else tuple(entry[key])
    if isinstance(entry.get("forbid_args"), list):
        entry["forbid_args"] = dict.fromkeys(entry["forbid_args"])
    entry["name"] = label(entry)
    return Case(place=place, **entry)


def _are_names(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(name, str) for name in value)


_TOOLS = Key(
    "a tool's name, or a list of them", lambda it: isinstance(it, str) or _are_names(it)
)
_CASES = Format(
    "cases",
    {
        "prompt": TEXT,
        "name": TEXT,
        "system": TEXT,
        "expect_tool": _TOOLS,
        "forbid_tool": _TOOLS,
        "expect_args": MAPPING,
        "forbid_args": Key(
            "a list of arguments, or a mapping of them to values",
            lambda it: isinstance(it, dict) or _are_names(it),
        ),
        "held_out": FLAG,
    },
    shared=["system"],
    faults=_faults,
)

"""Eval tasks: a prompt, and how to tell whether the job was done."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from toolc.diagnostics import Diagnostic, InputError, Place
from toolc.evals.files import FLAG, MAPPING, TEXT, Entry, Format, Key, Locate, label
from toolc.evals.matching import states
from toolc.runtime.values import listed


@dataclass(frozen=True)
class Check:
    """A read that must hold after the task."""

    call: str
    place: Place
    args: Mapping[str, Any] = field(default_factory=dict)
    has: Mapping[str, Any] = field(default_factory=dict)
    count: int | None = None
    """How many records have those values. None asks for one or more."""


@dataclass(frozen=True)
class Task:
    name: str
    prompt: str
    system: str = ""
    context: Mapping[str, Any] = field(default_factory=dict)
    expect_answer: tuple[Any, ...] = ()
    """Each is a fact, or a list of the ways to say one."""
    forbid_answer: tuple[Any, ...] = ()
    expect_after: tuple[Check, ...] = ()
    writes: bool = False
    approve: bool = False

    def answer_faults(self, answer: str) -> Iterator[str]:
        for ways in map(listed, self.expect_answer):
            if not any(states(answer, way) for way in ways):
                yield f"The answer lacks {' or '.join(map(repr, ways))}."
        for ways in map(listed, self.forbid_answer):
            yield from (f"The answer has {w!r}." for w in ways if states(answer, w))


def read_tasks(path: Path) -> tuple[Task, ...]:
    entries = _TASKS.read(path)
    names = Counter(label(entry) for entry, _ in entries)
    for entry, place in reversed(entries):
        if names[label(entry)] > 1:
            message = f"Two tasks are called {label(entry)!r}."
            next_step = "Give each a `name` of its own: a transcript names its task."
            raise InputError(_TASKS.fault(place(), message, next_step))
    return tuple(_task(entry, place) for entry, place in entries)


def _faults(entry: Entry, place: Locate) -> Iterator[Diagnostic]:
    if not entry.get("prompt", "").strip():
        yield _TASKS.fault(place(), "This task has no prompt.")
    elif not (listed(entry.get("expect_answer", [])) or entry.get("expect_after")):
        next_step = "Add expect_answer or expect_after."
        yield _TASKS.fault(place(), "This task expects nothing.", next_step)
    if entry.get("approve") and not entry.get("writes"):
        message = "Only a task that writes has anything to approve."
        yield _TASKS.fault(place("approve"), message, "Add `writes: true`.")
    for number, check in enumerate(listed(entry.get("expect_after", []))):
        at = _within(place, entry["expect_after"], number)
        if faults := list(_TASKS.key_faults(check, _CHECK_KEYS, at)):
            yield from faults
        elif "call" not in check:
            yield _TASKS.fault(at(), "This check has no `call`.")


def _task(entry: Entry, place: Locate) -> Task:
    given = entry.get("expect_after", [])
    checks = tuple(
        Check(place=_within(place, given, number)(), **check)
        for number, check in enumerate(listed(given))
    )
    for key in ("expect_answer", "forbid_answer"):
        entry[key] = tuple(listed(entry.get(key, [])))
    entry.update(name=label(entry), expect_after=checks)
    return Task(**entry)


def _within(place: Locate, checks: Any, number: int) -> Locate:
    index = [number] if isinstance(checks, list) else []
    return lambda *keys: place("expect_after", *index, *keys)


def _are_facts(value: Any) -> bool:
    each = [listed(ways) for ways in listed(value)]
    return all(
        ways and all(type(w) in (str, int, float) and str(w).strip() for w in ways)
        for ways in each
    )


_FACTS = Key("a list of texts and numbers, or of lists of them", _are_facts)
_CHECK_KEYS = {
    "call": TEXT,
    "args": MAPPING,
    "has": MAPPING,
    "count": Key("0 or more", lambda value: type(value) is int and value >= 0),
}
_TASKS = Format(
    "tasks",
    {
        "prompt": TEXT,
        "name": TEXT,
        "system": TEXT,
        "context": MAPPING,
        "expect_answer": _FACTS,
        "forbid_answer": _FACTS,
        "expect_after": Key("a list of reads", lambda it: isinstance(it, list | dict)),
        "writes": FLAG,
        "approve": FLAG,
    },
    shared=["system", "context"],
    faults=_faults,
)

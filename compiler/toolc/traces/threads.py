"""Tells tasks apart by their data flow, where no id and no pause does."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from toolc.facts.model import Operation
from toolc.facts.paging import paging_slots
from toolc.traces.calls import Call

_OPEN_AT_ONCE = 8
_LEAST_TASKS = 3
_SHORTEST_ID = 6


@dataclass(eq=False)
class _Thread:
    calls: list[int] = field(default_factory=list)
    known: set[str] = field(default_factory=set)
    """Every value that its calls took or gave."""
    found: set[str] = field(default_factory=set)
    """Those that a call gave unasked, when asked about something in particular."""
    operations: dict[Operation, Call] = field(default_factory=dict)
    """The latest call of each, the latest of all last."""

    def add(self, number: int, call: Call, asked: set[str]) -> None:
        self.calls.append(number)
        self.known |= asked
        given = set(_texts(call.data))
        self.found |= given - self.known if asked else set()
        self.known |= given
        self.operations.pop(call.operation, None)
        self.operations[call.operation] = call

    def is_over(self, call: Call, asked: set[str]) -> bool:
        """Whether the call starts anew on a step that this task has left behind."""
        order = list(self.operations)
        if call.operation not in order[:-1] or any(map(_is_id, asked & self.found)):
            return False
        since = order[order.index(call.operation) + 1 :]
        is_same = self.operations[call.operation].arguments == call.arguments
        has_written = any(op.effect != "read" for op in since)
        return not (is_same and has_written and call.operation.effect == "read")


def threads(calls: Sequence[Call]) -> list[list[int]]:
    """The numbers of each task's calls. A run that shows no job repeated is one task."""
    whole = [list(range(len(calls)))]
    if max(Counter(it.operation for it in calls).values(), default=0) < _LEAST_TASKS:
        return whole
    found: list[_Thread] = []
    asides = []
    for number, call in enumerate(calls):
        if call.role == "lookup" or not call.succeeded:
            asides.append(number)
            continue
        asked = _asked(call)
        recent = reversed(found[-_OPEN_AT_ONCE:])
        home = max(recent, key=lambda it: _tie(asked & it.known), default=None)
        if not (home and asked & home.known) or home.is_over(call, asked):
            home = _Thread()
        else:
            found.remove(home)
        found.append(home)
        home.add(number, call, asked)
    tasks = [it for it in found if len(it.operations) > 1]
    jobs = Counter(op for task in tasks for op in task.operations)
    if max(jobs.values(), default=0) < _LEAST_TASKS:
        return whole
    # A poll or a look around, which took nothing and led nowhere, is no task.
    idle = [it for it in found if not it.calls[1:] and not _asked(calls[it.calls[0]])]
    asides += (it.calls[0] for it in idle)
    return _with_asides([it.calls for it in found if it not in idle], asides)


def _with_asides(tasks: list[list[int]], asides: list[int]) -> list[list[int]]:
    """Each goes to the task of the call before it."""
    owners = {number: task for task in tasks for number in task}
    for number in sorted(asides):
        owners[number] = owners.get(number - 1, tasks[0] if number else min(tasks))
        owners[number].append(number)
    return sorted(map(sorted, tasks))


def is_picked(call: Call, before: Sequence[Call]) -> bool:
    """Whether a tool's anchor reads a row that the same tool found in a list."""
    if call.role != "anchor" or call.operation.effect != "read" or not call.tool:
        return False
    steps = [it for it in before if it.tool == call.tool and it.role == "step"]
    path = [value for slot, value in call.arguments.items() if slot.location == "path"]
    about = set(_texts(path)) or _asked(call)
    return any(
        not (about - _asked(step)).isdisjoint(_texts(step.data))
        for step in steps
        if step.operation.rows is not None
    )


def _asked(call: Call) -> set[str]:
    paging = paging_slots(call.operation)
    about = (
        value
        for slot, value in call.arguments.items()
        if slot.location in ("path", "query", "body") and slot not in paging
    )
    return set(_texts(list(about)))


def _texts(value: Any) -> Iterator[str]:
    pending = [value]
    while pending:
        kind = type(value := pending.pop())
        if kind is dict or kind is list:
            pending += value.values() if kind is dict else value
        elif kind is int or (kind is str and value):
            yield str(value)


def _tie(shared: set[str]) -> tuple[int, bool]:
    return sum(map(_is_id, shared)), bool(shared)


def _is_id(text: str) -> bool:
    """Words and small numbers turn up in any task."""
    return len(text) >= _SHORTEST_ID and any(map(str.isdigit, text))

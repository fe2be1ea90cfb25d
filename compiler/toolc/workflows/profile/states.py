"""The states that a read reported while it was being polled."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from toolc.runtime.values import at
from toolc.spec.lists import entity_schema, item_path
from toolc.spec.model import Operation
from toolc.words import snake, split, word_set
from toolc.workflows.profile.sightings import schema_at
from toolc.workflows.profile.structure import fields_of
from toolc.workflows.profile.uses import Use

PENDING = word_set(
    """accepted building creating in_progress initializing pending preparing processing
    provisioning queued running scheduled started starting submitted waiting"""
)
FAILED = word_set(
    "aborted canceled cancelled error errored expired failed failure rejected timed_out"
)
_STATE_WORDS = word_set("complete completed done finished phase ready state status")


class State(NamedTuple):
    path: str
    value: str | bool | None
    """A switch, a value of the spec's enum, or one of our own words. Else None."""
    last: bool
    """The polling stopped here."""


def word_of(state: str) -> str:
    return snake(state) if state.replace("-", "_").isidentifier() else ""


def declared_states(operation: Operation) -> list[str]:
    """The paths of the fields that the spec suggests hold a state."""
    item = entity_schema(operation)
    return list(_state_paths(operation, item.properties if item else ()).values())


def states(use: Use) -> Iterator[State]:
    operation = use.operation
    for call in use.calls:
        item = at(call.data, item_path(operation))
        names = fields_of(item) if isinstance(item, dict) else ()
        for name, path in _state_paths(operation, names).items():
            value = item[name]
            if isinstance(value, str | bool):
                is_safe = (
                    isinstance(value, bool)
                    or value in (schema_at(operation, path).enum or ())
                    or word_of(value) in PENDING | FAILED
                )
                yield State(path, value if is_safe else None, call is use.calls[-1])


def _state_paths(operation: Operation, names: Iterable[str]) -> dict[str, str]:
    return {
        name: f"{item_path(operation)}.{name}".removeprefix(".")
        for name in names
        if not _STATE_WORDS.isdisjoint(split(name)[-1:])
    }

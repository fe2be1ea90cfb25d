"""The states that a read reported while it was being polled."""

from collections.abc import Iterator
from typing import NamedTuple

from toolc.runtime.values import at
from toolc.spec.lists import item_path
from toolc.words import split, word_set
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
    return state.lower().replace("-", "_")


def states(use: Use) -> Iterator[State]:
    envelope = item_path(use.operation)
    for call in use.calls:
        item = at(call.data, envelope)
        for name, value in fields_of(item).items() if isinstance(item, dict) else ():
            if isinstance(value, str | bool) and _STATE_WORDS.intersection(
                split(name)[-1:]
            ):
                path = f"{envelope}.{name}".removeprefix(".")
                safe = (
                    isinstance(value, bool)
                    or value in (schema_at(use.operation, path).enum or ())
                    or word_of(value) in PENDING | FAILED
                )
                yield State(path, value if safe else None, call is use.calls[-1])

"""The states that a read reported while it was being polled."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from toolc.facts.model import Operation
from toolc.facts.rows import entity_schema, item_path
from toolc.openapi.model import per_operation
from toolc.openapi.schema import Schema
from toolc.runtime.values import at
from toolc.traces.structure import fields_of
from toolc.words import singular, snake, split, word_set
from toolc.workflows.mined.profile.cooccurrences import schema_at
from toolc.workflows.mined.profile.uses import Use

PENDING = word_set(
    """accepted building created creating in_progress initializing new not_started pending
    preparing processing provisioning queued retrying running scheduled started starting
    submitted waiting"""
)
FAILED = word_set(
    """aborted canceled cancelled declined denied error errored expired failed failure
    rejected timed_out timeout"""
)
_SUCCEEDED = word_set(
    """available complete completed done finished ok passed ready succeeded success
    successful"""
)
_STATE_WORDS = word_set("complete completed done finished phase ready state status")

Moment = Literal["early", "last", "only"]
"""Of the calls that asked the same: before the last, the last of several, or the one."""


class State(NamedTuple):
    path: str
    value: str | bool | None
    """A switch, a value of the spec's enum, or one of our own words. Else None."""
    moment: Moment


def word_of(state: str) -> str:
    return snake(state) if state.replace("-", "_").isidentifier() else ""


def meaning(state: str) -> Literal["pending", "failed", "succeeded", ""]:
    """What its words say of an enum's value, such as `JOB_STATE_FAILED`."""
    words = split(state)
    ends = {"_".join(words[start:]) for start in range(len(words))}
    if "not" in words or ends & PENDING:
        return "pending"
    if FAILED & {*ends, *map(singular, words)}:
        return "failed"
    return "succeeded" if ends & _SUCCEEDED else ""


@per_operation
def declared_states(operation: Operation) -> list[str]:
    """The paths of the fields that the spec suggests hold a state."""

    def within(holder: Schema | None, start: str, deeper: bool) -> Iterator[str]:
        for name, field in holder.properties.items() if holder else ():
            path = f"{start}.{name}".removeprefix(".")
            if deeper and field.is_record and _may_hold_state(name):
                yield from within(field, path, False)
            elif _is_state(name):
                yield path

    return list(within(entity_schema(operation), item_path(operation), True))


def states(use: Use) -> Iterator[State]:
    operation = use.operation
    for call in use.calls:
        end: Moment = "last" if use.calls[1:] else "only"
        moment = end if call is use.calls[-1] else "early"
        item = at(call.data, item_path(operation))
        if not isinstance(item, dict):
            continue
        recorded = (
            f"{item_path(operation)}.{name}".removeprefix(".")
            for name in fields_of(item)
            if _is_state(name)
        )
        for path in {*recorded, *declared_states(operation)}:
            value, schema = at(call.data, path), schema_at(operation, path)
            # Protocol buffers leave out a switch that is off.
            if value is None and moment == "early" and schema.types == ("boolean",):
                value = False
            if isinstance(value, str | bool):
                is_safe = (
                    isinstance(value, bool)
                    or value in (schema.enum or ())
                    or word_of(value) in PENDING | FAILED
                )
                yield State(path, value if is_safe else None, moment)


def _is_state(name: str) -> bool:
    return not _STATE_WORDS.isdisjoint(split(name)[-1:])


def _may_hold_state(name: str) -> bool:
    return name in ("attributes", "properties") or _is_state(name)

"""A recorded read as a trail sees it: what it was given, and what it found."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from toolc.facts.model import Operation
from toolc.facts.paging import paging_slots
from toolc.openapi.model import Slot
from toolc.openapi.schema import ANY, Schema
from toolc.runtime.secrets import is_secret
from toolc.runtime.values import at, listed, to_text
from toolc.traces.structure import fields_in
from toolc.words import snake, word_set
from toolc.workflows.mined.profile.flows import ELEMENT, Target
from toolc.workflows.mined.profile.uses import Use

_DEEPEST = 3
_ORDERING = word_set("dir direction order_by order_direction orderby ordering")


@dataclass(frozen=True, eq=False)
class Visit:
    use: Use
    row: Any = None
    """The row that the trail went on with, or the reply that is no list."""

    @property
    def operation(self) -> Operation:
        return self.use.operation

    @cached_property
    def rows(self) -> list[Any]:
        return rows_in(self.use)

    @cached_property
    def given(self) -> Mapping[Target, Any]:
        """Each value by its place. A list of one is its item, and any other stays whole."""
        op = self.operation
        return {
            Target(slot, inner): value
            for slot, whole in self.use.call.arguments.items()
            if slot.location in ("path", "query", "body")
            and (slot.location == "path" or not is_secret(slot.name or ""))
            for inner, value in _places(whole, op.inputs[slot].schema, "")
            if not _pages(op, slot, inner)
        }

    @cached_property
    def ordering(self) -> frozenset[Target]:
        """The places that asked for an order of the rows."""
        return frozenset(it for it, value in self.given.items() if _orders(it, value))


def _orders(place: Target, value: Any) -> bool:
    name = snake(place.slot.name or "")
    if name == "order":  # Or the one that a customer placed.
        return place.slot.location != "path" and not any(
            map(str.isdigit, to_text(value))
        )
    return name in _ORDERING or name.split("_")[0] == "sort"


def rows_in(use: Use) -> list[Any]:
    rows = at(use.call.data, use.operation.rows or "")
    return rows if isinstance(rows, list) else []


def _places(value: Any, schema: Schema, inner: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict) and value.keys() <= schema.properties.keys():
        for name, child in value.items():
            yield from _places(child, schema.properties[name], f"{inner}.{name}")
    elif schema.items and value is not None and len(items := listed(value)) == 1:
        yield from _places(items[0], schema.items, inner + ELEMENT)
    elif schema.types == ("boolean",) and isinstance(value, str):
        yield inner, value.lower() == "true"
    elif value not in (None, []):
        yield inner, value


def _pages(op: Operation, slot: Slot, inner: str) -> bool:
    paging = op.paging
    if paging is None or slot.name != paging.within:
        return slot in paging_slots(op)
    return inner[1:] in paging.parameters


def schema_of(op: Operation, place: Target) -> Schema:
    schema = op.inputs[place.slot].schema
    for name in place.inner.replace(ELEMENT, f".{ELEMENT}").split(".")[1:]:
        schema = (schema.items if name == ELEMENT else schema.properties[name]) or ANY
    return schema


def fields_of_row(
    row: Any, schema: Schema | None, path: tuple[str, ...] = ()
) -> Iterator[tuple[str, Any, Schema]]:
    """The path, value and schema of each plain field."""
    for name in sorted(fields_in(row, schema)) if isinstance(row, dict) else ():
        value, part = row[name], schema and schema.properties.get(name)
        if schema and schema.additional and schema.additional.types and not part:
            continue  # The keys of a map are data.
        if isinstance(value, dict) and len(path) + 1 < _DEEPEST:
            yield from fields_of_row(value, part, (*path, name))
        elif isinstance(value, str | int | float):
            yield ".".join((*path, name)), value, part or ANY


def texts(value: Any) -> frozenset[str]:
    """A value or a list of them, as a URL or a body may spell it."""
    return frozenset(to_text(item).casefold() for item in listed(value))

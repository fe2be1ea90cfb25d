"""Whether a write of a chain runs once, or once for each entry of the caller's list."""

from collections.abc import Callable, Collection
from copy import copy

from toolc.facts.kinds import PARTS, is_a
from toolc.facts.model import Operation
from toolc.facts.paths import route
from toolc.facts.resources import noun
from toolc.openapi.model import Parameter, Slot
from toolc.openapi.schema import Schema
from toolc.runtime.secrets import is_secret
from toolc.workflows.mined.graph import Edge
from toolc.workflows.mined.profile.cooccurrences import Cooccurrence
from toolc.workflows.model import Declared

_SELDOM = 0.05
_MAX_ENTRIES = 50


def varies_in_number(edge: Edge, several: Callable[[Cooccurrence], bool]) -> bool:
    return edge.count(several) > _SELDOM * edge.together


def takes_entries(edge: Edge) -> bool:
    """Whether the target adds a part, of the caller's own, to what the source made."""
    bound = {target.slot for target in edge.bindings}
    fields = entry_fields(edge.target, bound)
    names = {field.name for field in fields if field.slot.name}
    # A password is no field of an entry, and one for all entries would not do.
    left_out = (
        slot
        for slot, parameter in edge.target.inputs.items()
        if slot.location in ("path", "body")
        and slot not in bound
        and parameter not in fields
        and (parameter.required or edge.profile.usage[edge.target].slots[slot])
    )
    return (
        edge.source.effect == "write"
        and edge.reads_reply
        and edge.target.method in ("POST", "PUT")
        and len(fields) == len(names)
        and any(field.slot.location != "query" for field in fields)
        and not any(target.inner or target.separator for target in edge.bindings)
        and not any(left_out)
    )


def repeats(edge: Edge, onward: list[Edge]) -> bool:
    if not (takes_entries(edge) and all(_follows_all(edge, it) for it in onward)):
        return False
    # That every invoice so far was issued with one line does not mean the next will be.
    is_sealed_part = bool(onward) and adds_a_part(edge.target)
    return is_sealed_part or varies_in_number(edge, lambda it: it.several)


def _follows_all(lead: Edge, onward: Edge) -> bool:
    """Whether what comes after the entries needs their holder, and no one of them."""
    shared = {target.slot for target in lead.bindings}
    return all(source.slot in shared for source in onward.bindings.values())


def adds_a_part(write: Operation) -> bool:
    way = route(write)
    return way.is_collection and not way.deed and is_a(noun(write), PARTS)


def entry_fields(write: Operation, bound: Collection[Slot]) -> list[Parameter]:
    """What may differ from one call to the next."""
    return [
        parameter
        for slot, parameter in write.inputs.items()
        if slot.location in ("path", "query", "body")
        and slot not in bound
        and not is_secret(parameter.name)
    ]


def declared_list(write: Operation, fields: list[Parameter]) -> Declared:
    schema = Schema.of_rows(
        {it.name: _described(it) for it in fields},
        (it.name for it in fields if it.required),
        minItems=1,
        maxItems=_MAX_ENTRIES,
    )
    said = f"One entry for each {noun(write).replace('_', ' ')}, in order."
    return Declared(said, schema, True)


def _described(field: Parameter) -> Schema:
    """A parameter has its description beside its schema."""
    if field.description in ("", field.schema.description):
        return field.schema
    schema = copy(field.schema)
    schema.description = field.description
    return schema

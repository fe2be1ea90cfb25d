"""Findings become facts. What toolc.yaml says stands, and a probe outranks traces."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from msgspec import UNSET

from toolc.facts.answers import answer_of, schema_at
from toolc.facts.identifiers import is_bare_name
from toolc.facts.model import Api, Fact, Operation, Source
from toolc.facts.paging import find_paging
from toolc.facts.paging_parameters import groups, with_rules
from toolc.facts.paths import PLACEHOLDER, blanked
from toolc.facts.resources import OPAQUE, parameter_noun
from toolc.facts.rows import entity_schema
from toolc.frozen import replace
from toolc.observed.findings import (
    Finding,
    Key,
    Pages,
    as_schema,
    paging_sentences,
    rows_sentence,
)
from toolc.observed.model import Observed
from toolc.observed.reads import Read
from toolc.openapi.model import Parameter, Slot
from toolc.openapi.schema import Schema
from toolc.runtime.endpoint import Paging
from toolc.runtime.results.fields import name_field
from toolc.words import last_word, split

_LAX = "May be ignored: a value that matches nothing gave every row, so check the rows."
_NEEDED = "The server refused a call without this or another filter."
_TEXT = Schema.of({"type": "string"})


def with_findings(api: Api, observed: Observed) -> Api:
    if not observed.operations:
        return api
    operations = dict(api.operations)
    answers: dict[Any, Schema] = {}
    for key in observed.operations:
        for source, found in observed.about(key):
            op = _with_answer(operations[key], found, source, answers)
            if found.paging:
                op = _with_paging(op, found.paging, observed.reads[key], source)
            operations[key] = _with_filters(
                _with_death(op, found, source), found, source
            )
    for key, slot, source, taken in keyed_slots(api, observed):
        operations[key] = _with_key(operations[key], slot, taken, source)
    return replace(api, operations=operations)


def without_ignored(api: Api, injected: Collection[str]) -> Api:
    """No tool offers what changes nothing. What guards a call is sent all the same."""
    guarded = {name.lower() for name in injected}
    changed = {
        op.key: op.with_inputs(
            {
                slot: given
                for slot, given in op.inputs.items()
                if given.name not in op.facts.ignores.value
                or given.required
                or given.name.lower() in guarded
                or given.name in (op.paging.parameters if op.paging else ())
            }
        )
        for op in api.operations.values()
        if op.facts.ignores.value
    }
    return replace(api, operations={**api.operations, **changed}) if changed else api


def keyed_slots(
    api: Api, observed: Observed
) -> Iterator[tuple[str, Slot, Source, Key]]:
    """What an item's read takes, all under its path take too: they share the parameter."""
    taken = {}
    for key in observed.operations:
        for source, found in observed.about(key):
            if found.key and observed.about(found.key.listed_by):
                item = api.operations[key]
                own = PLACEHOLDER.findall(item.path)[-1]
                place = blanked(item.path.rpartition("}")[0] + "}")
                # What `{id_or_uuid}` takes, a plain `{id}` need not.
                is_id = own in item.identifiers and "or" not in split(own)
                taken[place] = own, is_id, source, found.key
    for op in api.operations.values() if taken else ():
        for name in PLACEHOLDER.finditer(op.path):
            slot, place = Slot("path", name[1]), blanked(op.path[: name.end()])
            if place in taken and slot in op.inputs:
                own, is_id, source, field = taken[place]
                # `{team_id}` is the `{id}` of `/teams/{id}`, and `{team_slug}` need not be.
                if name[1] == own or (is_id and name[1] in op.identifiers):
                    yield op.key, slot, source, field


def _with_fact(op: Operation, name: str, fact: Fact[Any]) -> Operation:
    """A probe that agrees is worth saying. Traces speak only where they add something."""
    known: Fact[Any] = getattr(op.facts, name)
    is_old = known.value == fact.value and known.sure and fact.source == "traces"
    if known.source == "config" or is_old:
        return op
    return op.changed(facts=replace(op.facts, **{name: fact}))


def _with_death(op: Operation, found: Finding, source: Source) -> Operation:
    if not found.dead:
        return op
    reason = f"It answered only HTTP {found.dead}."
    return op.changed(dead=Fact(True, source, reason, sure=True))


def _with_answer(
    op: Operation, found: Finding, source: Source, entities: dict[Any, Schema]
) -> Operation:
    rows = op.rows if found.rows is UNSET else found.rows
    if op.facts.rows.source == "config":
        rows = op.rows
    was = op.facts.rows.value
    if found.fields or rows != op.rows:
        answer = answer_of(op)
        there = answer and rows is not None and schema_at(answer, rows).items
        declared = there if there and there.is_record else entity_schema(op)
        # Reads that gave the same fields share a shape, as those of one schema do.
        mark = declared, repr(found.fields)
        entity = entities.setdefault(mark, _entity(declared, found.fields))
        seen = entity if rows is None else _array(entity)
        for name in reversed((found.within if rows is None else rows).split(".")):
            seen = _holding(name, seen) if name else seen
        op = op.changed(success=replace(op.success, observed=seen))
    if found.rows is UNSET:
        return op
    op = _with_fact(op, "rows", Fact(rows, source, rows_sentence(rows), sure=True))
    if (rows is None) != (was is None) and op.facts.paging.source != "config":
        op = op.changed(facts=replace(op.facts, paging=find_paging(op, rows)))
    return op


def _entity(declared: Schema | None, fields: Mapping[str, Any]) -> Schema:
    """The spec's word on a field stands wherever the server bears it out."""
    if declared and not fields:
        return declared
    entity = Schema.of(as_schema(dict(fields)))
    if declared:
        entity.name, said = declared.name, declared.properties
        seen = entity.properties
        # An optional field may only have been empty in the rows that were seen.
        if len(seen.keys() & said.keys()) * 2 > len(said):
            missed = {"id", name_field(said), *declared.required} - seen.keys()
            seen = {k: it for k, it in said.items() if k not in missed} | dict(seen)
        entity.properties = {
            name: said[name] if name in said and _fits(it, said[name]) else it
            for name, it in sorted(seen.items())
        }
    return entity


def _fits(seen: Schema, declared: Schema) -> bool:
    allowed = {*declared.types, *(["integer"] * ("number" in declared.types))}
    return allowed.issuperset(seen.types)


def _array(row: Schema) -> Schema:
    rows = Schema.of({"type": "array"})
    rows.items = row
    return rows


def _holding(name: str, held: Schema) -> Schema:
    holder = Schema.of({"type": "object"})
    holder.properties = {name: held}
    return holder


def _with_paging(op: Operation, pages: Pages, read: Read, source: Source) -> Operation:
    known = op.facts.paging
    way = replace(known.value or Paging(), **pages.changes)
    way = replace(way, by_hand=way.by_hand and not pages.joined)
    place = way.location, way.within
    group = next((it for it in groups(op) if (it.location, it.within) == place), None)
    if op.rows is None or not (group and group.parameters.keys() >= {*way.parameters}):
        return op
    said = list(paging_sentences(pages, read))
    said += ["Its pages join up."] * pages.joined + [
        "Its total is true."
    ] * pages.counted
    reason = " ".join(said or [f"It counts from {way.first}."])
    # A cap says nothing of a way through the list that is still a guess.
    sure = pages.joined or (known.sure and bool(way.parameter or way.next))
    return _with_fact(op, "paging", Fact(with_rules(way, group), source, reason, sure))


def _with_filters(op: Operation, found: Finding, source: Source) -> Operation:
    driven = op.paging.parameters if op.paging else ()
    ignored = {*found.ignores} - {*driven}
    if ignored:
        names = tuple(sorted({*op.facts.ignores.value, *ignored}))
        reason = "The same rows came whatever the value."
        op = _with_fact(op, "ignores", Fact(names, source, reason, sure=True))
    for slot, given in op.inputs.items():
        is_needed = slot.name in found.needs
        if (is_needed or slot.name in found.lax) and slot.location in ("query", "body"):
            said = given.description.strip().rstrip(".")
            note = _NEEDED if is_needed else _LAX
            text = f"{said}. {note}" if said else note
            op = _with_input(op, slot, replace(given, description=text))
    return op


def _with_key(op: Operation, slot: Slot, key: Key, source: Source) -> Operation:
    name, given = slot.name or "", op.inputs[slot]
    if key.text:
        op = _with_input(op, slot, replace(given, schema=_TEXT, example=None))
    op = op.changed(takes={**op.takes, name: key.field})
    ids = dict(op.identifiers)
    if name_field([key.field.rpartition(".")[2]]):
        ids.pop(name, None)
    elif last_word(key.field) in OPAQUE and (whose := parameter_noun(op, slot)):
        ids.setdefault(name, whose)
    guessed = [it for it in ids if is_bare_name(it) and it not in op.takes]
    sure = op.facts.identifiers.sure or not guessed
    reason = f"`{name}` takes the `{key.field}` of a row of {key.listed_by}."
    fact = (
        Fact(ids, source, reason, True)
        if sure
        else replace(op.facts.identifiers, value=ids)
    )
    return _with_fact(op, "identifiers", fact)


def _with_input(op: Operation, slot: Slot, given: Parameter) -> Operation:
    return op.with_inputs({**op.inputs, slot: given})

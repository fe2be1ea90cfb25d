"""Which reads pair the names of things with their ids."""

import re

from toolc.facts.kinds import CATEGORIES, PEOPLE, is_a
from toolc.facts.model import Api, Operation
from toolc.facts.paging import paging_slots
from toolc.facts.paths import Address, Level, address, route
from toolc.facts.resources import noun
from toolc.facts.rows import entity_schema
from toolc.facts.tree import item_read, listed, tree
from toolc.openapi.model import Parameter, Slot
from toolc.openapi.schema import Schema
from toolc.runtime.lists.names import BODY
from toolc.runtime.secrets import is_secret
from toolc.words import split
from toolc.workflows.inferred.row_names import STAND_IN, id_and_names
from toolc.workflows.inferred.searches import search_of
from toolc.workflows.model import Listing

_OFFERS_ALL = re.compile(r"(?:\b(?:and|or) |,\s*)[\"'`]?all[\"'`]?(?:[.,)]|$)")


def listing_of(api: Api, op: Operation) -> Listing | None:
    """The operation as a listing, if its rows have an id and a name."""
    if op.effect != "read" or op.rows is None:
        return None
    at = listed(api, op)
    thing = noun(op) if at == address(op) else at[-1].noun
    id_field, names = id_and_names(row_schema(op), thing)
    names = names or _made_with(api, at, row_schema(op))
    if id_field is None or not names:
        return None
    search = search_of(op, thing, names)
    if search is None and STAND_IN in names and not is_a(thing, CATEGORIES):
        return None
    return Listing(
        thing,
        op.key,
        id_field,
        tuple(search.finds if search else names.values()),
        search.parameter if search else None,
        _by_id(api, op, thing),
        _lifted_filters(op),
    )


def row_schema(op: Operation) -> Schema:
    row = entity_schema(op) or Schema.of({})
    # Some specs wrap an item's schema in `items` by mistake.
    return row.items or row


def needs(op: Operation, search: str | None = None) -> list[Parameter]:
    """What a caller must give, beside credentials, paging and the search's text."""
    return [
        parameter
        for slot, parameter in op.inputs.items()
        if parameter.required
        and slot not in paging_slots(op)
        and not (search and slot == _slot_of(search))
        and (slot.location == "path" or not is_secret(parameter.name))
    ]


def _made_with(api: Api, at: Address, row: Schema) -> dict[str, str]:
    """A name under another noun, as a boat's `vessel_name`: the one that a new row needs."""
    found = {
        name
        for op in tree(api).get(at, ())
        if op.method == "POST" and op.body and not route(op).deed
        for name in op.body.schema.required & row.properties.keys()
        if split(name)[1:] in (("name",), ("title",))
    }
    if len(found) != 1:
        return {}
    whose = split(name := found.pop())[0]
    is_anothers = is_a(whose, PEOPLE) or (Level(whose, 0),) in tree(api)
    return {} if is_anothers else {"name": name}


def _slot_of(search: str) -> Slot:
    if search.startswith(BODY):
        return Slot("body", search.removeprefix(BODY).partition(".")[0])
    return Slot("query", search)


def _by_id(api: Api, op: Operation, thing: str) -> str | None:
    read = item_read(api, (*listed(api, op)[:-1], Level(thing, 1)))
    if read is None or read.rows is not None or not needs(read):
        return None
    *scope, key = needs(read)
    known = {parameter.slot for parameter in needs(op)}
    if key.location != "path" or not known.issuperset(p.slot for p in scope):
        return None
    return read.key if key.name in read.identifiers else None


def _lifted_filters(op: Operation) -> tuple[tuple[str, str], ...]:
    return tuple(
        (parameter.name, "all")
        for parameter in op.parameters
        if parameter.location == "query"
        and parameter.name in ("state", "status")
        and not parameter.required
        and (
            "all" in (parameter.schema.enum or ())
            or _OFFERS_ALL.search(parameter.description)
        )
    )

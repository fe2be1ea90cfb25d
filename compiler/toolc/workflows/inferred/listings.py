"""Which reads pair the names of things with their ids."""

import re
from collections.abc import Mapping

from toolc.facts.kinds import CATEGORIES, PEOPLE, is_a
from toolc.facts.model import Api, Operation
from toolc.facts.paging import paging_slots
from toolc.facts.paths import Level, address
from toolc.facts.resources import noun
from toolc.facts.rows import entity_schema
from toolc.facts.tree import item_read
from toolc.openapi.model import Parameter
from toolc.openapi.schema import Schema
from toolc.runtime.secrets import is_secret
from toolc.words import split
from toolc.workflows.model import Listing

# In order of preference, lower case and without separators.
_IDS = "id gid sid uuid guid uid"
_PERSON_IDS = f"{_IDS} accountid"
_NAMES = "name title displayname fullname friendlyname slug handle label"
_PERSON_NAMES = """username login handle name realname fullname displayname
    userprincipalname email emailaddress"""
_FREE_SEARCH = """q query search searchterm searchtext searchquery searchstring term
    keyword keywords text"""
_MATCHES = """icontains ilike iexact contains cont like search match istartswith startswith
    prefix eq equals exact filter query"""
"""What follows a field's name in a filter by it. The most forgiving come first."""
_FILTER_WORDS = ("by", "filter", "filters", "q", "search", "where")
_WHOLE_NAMES = ("fullname", "displayname", "realname", "friendlyname")
_QUERY_LANGUAGE = re.compile(
    r"query (?:language|string for)|syntax|qualifier|expression|\b\w{1,3}QL\b"
)
_OFFERS_ALL = re.compile(r"(?:\b(?:and|or) |,\s*)[\"'`]?all[\"'`]?(?:[.,)]|$)")


def listing_of(api: Api, op: Operation) -> Listing | None:
    """The operation as a listing, if its rows have an id and a name."""
    if op.effect != "read" or op.rows is None:
        return None
    thing = noun(op)
    fields = _scalar_fields(row_schema(op), thing)
    ids, called = (
        (_PERSON_IDS, _PERSON_NAMES) if is_a(thing, PEOPLE) else (_IDS, _NAMES)
    )
    id_field = next((fields[key] for key in ids.split() if key in fields), None)
    names = {key: fields[key] for key in called.split() if key in fields}
    if id_field is None or not names:
        return None
    search, searched = _search(op, thing, names)
    return Listing(
        thing,
        op.key,
        id_field,
        tuple(searched),
        search.name if search else None,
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
        and slot != ("query", search)
        and (slot.location == "path" or not is_secret(parameter.name))
    ]


def _plain(name: str, thing: str, openings: tuple[str, ...] = ("filter",)) -> str:
    """`teamName`, `filter[name]` and `name` are all `name`, for a team."""
    words, own = split(name), tuple(thing.split("_"))
    while len(words) > 1 and words[0] in openings:
        words = words[1:]
    # The `team_id` of a team member is its team's, so the noun must come to its end.
    for start in range(len(own)):
        if words[: len(own) - start] == own[start:] and words[len(own) - start :]:
            return "".join(words[len(own) - start :])
    return "".join(words)


def _scalar_fields(row: Schema, thing: str) -> dict[str, str]:
    """The paths of a row's fields that could identify it, by plain name."""
    fields = dict(row.properties)
    if attributes := fields.get("attributes"):
        fields |= {f"attributes.{n}": s for n, s in attributes.properties.items()}
    # Longest first, so that `id` wins over `team_id`.
    return {
        _plain(path.removeprefix("attributes."), thing): path
        for path in sorted(fields, key=len, reverse=True)
        if not fields[path].enum
        and {"array", "boolean", "object"}.isdisjoint(fields[path].types)
    }


def _search(
    op: Operation, thing: str, names: Mapping[str, str]
) -> tuple[Parameter | None, list[str]]:
    """The parameter that narrows rows by name, and the names that it can find."""
    texts = {
        _plain(parameter.name, thing): parameter
        for parameter in op.parameters
        if parameter.location == "query"
        and parameter.schema.types == ("string",)
        and not (parameter.schema.enum or parameter.deprecated)
        and not parameter.name.startswith("$")
        and not _QUERY_LANGUAGE.search(parameter.description)
        and (parameter.required or not is_a(thing, CATEGORIES))
    }
    for key in _FREE_SEARCH.split():
        if key in texts:
            return texts[key], list(names.values())
    if whole := next(filter(names.__contains__, _WHOLE_NAMES), None):
        filterable = {**names, "name": names.get("name", names[whole])}
    else:
        filterable = dict(names)
    filters = {_plain(p.name, thing, _FILTER_WORDS): p for p in texts.values()}
    for key, path in filterable.items() if filters else ():
        for match in ("", *_MATCHES.split()):
            if key + match in filters:
                return filters[key + match], [path]
    return None, list(names.values())


def _by_id(api: Api, op: Operation, thing: str) -> str | None:
    read = item_read(api, (*address(op)[:-1], Level(thing, 1)))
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

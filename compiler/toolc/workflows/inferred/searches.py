"""Which input of a list narrows its rows by name."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from toolc.facts.kinds import CATEGORIES, is_a
from toolc.facts.model import Operation
from toolc.facts.paths import noun_of
from toolc.openapi.schema import Schema
from toolc.runtime.lists.names import BODY, JOINED
from toolc.words import split
from toolc.workflows.inferred.row_names import WHOLE_NAMES, plain_name

_FREE_SEARCH = """q query search searchterm searchtext searchquery searchstring term
    keyword keywords text"""
_MATCHES = """icontains ilike iexact contains cont like search match istartswith startswith
    prefix eq equals exact filter query"""
"""What follows a field's name in a filter by it. The most forgiving come first."""
_FILTER_WORDS = ("by", "filter", "filters", "q", "search", "where")
_QUERY_LANGUAGE = re.compile(
    r"query (?:language|string for)|syntax|qualifier|expression|\b\w{1,3}QL\b"
)
_PLAIN_TEXT = re.compile(r"(?i)\b(?:keyword|name|term|text|title)s?\b")
_DEEPEST = 3


class Search(NamedTuple):
    parameter: str
    """A query parameter, or `body:` and a path."""
    finds: list[str]
    is_free: bool
    """Whether it looks in any field, and not in the name alone."""


def search_of(op: Operation, thing: str, names: Mapping[str, str]) -> Search | None:
    texts = dict(_texts(op, thing))
    free = {plain_name(said, thing): place for said, place in texts.items()}
    for key in _FREE_SEARCH.split():
        if key in free:
            return Search(free[key], list(names.values()), is_free=True)
    filterable = {key: path for key, path in names.items() if JOINED not in path}
    if whole := next(filter(names.__contains__, WHOLE_NAMES), None):
        filterable.setdefault("name", names[whole])
    filters = {plain_name(it, thing, _FILTER_WORDS): at for it, at in texts.items()}
    for key, path in filterable.items() if filters else ():
        for match in ("", *_MATCHES.split()):
            if key + match in filters:
                return Search(filters[key + match], [path], is_free=False)
    return None


def _texts(op: Operation, thing: str) -> Iterator[tuple[str, str]]:
    """The inputs that take plain text: what each is called, and where it goes."""
    for slot, given in op.inputs.items():
        is_needless = is_a(thing, CATEGORIES) and not given.required
        if is_needless or given.deprecated or not slot.name or slot.name[0] == "$":
            continue
        if slot.location == "query" and _is_text(given.schema, given.description):
            yield slot.name, slot.name
        elif slot.location == "body" and op.method == "POST":
            # A body's `query` is as often a program as a few words.
            if slot.name == "query" and not _PLAIN_TEXT.search(given.description):
                continue
            for first, *rest in _text_paths((slot.name,), given.schema):
                # In a list of teams, `teams.name` is the rows' own name.
                is_own = rest and noun_of(split(first)) == thing
                said = rest if is_own else [first, *rest]
                yield "_".join(said), BODY + ".".join((first, *rest))


def _text_paths(path: tuple[str, ...], schema: Schema) -> Iterator[tuple[str, ...]]:
    """Those that can be sent with no other field beside them."""
    if _is_text(schema, schema.description):
        yield path
    elif schema.is_record and len(path) < _DEEPEST:
        for name, child in schema.properties.items():
            if schema.required <= {name}:
                yield from _text_paths((*path, name), child)


def _is_text(schema: Schema, description: str) -> bool:
    is_plain = schema.types == ("string",) and not schema.enum
    return is_plain and not _QUERY_LANGUAGE.search(description)

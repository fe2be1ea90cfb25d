"""The fact `rows`: whether an answer is a list, and where in it the rows are."""

from functools import lru_cache

from toolc.facts.answers import answer_of, schema_at
from toolc.facts.model import Fact, Operation
from toolc.facts.paging_parameters import is_paged
from toolc.facts.routes import route
from toolc.openapi import model as parsed
from toolc.openapi.model import per_operation
from toolc.openapi.schema import Schema
from toolc.runtime.lists import names
from toolc.words import is_plural, plural, singular, split, word_set

_ROWS = word_set("""collection content data docs documents edges elements entities entries hits items list
    matches nodes objects records resources response result results rows value
    values""")
_ONLY_ROWS = word_set("data hits results")
"""Of those, the names that an entity's own array seldom has."""
_WRAPPERS = word_set("d data embedded item payload response result")
_PAGE_WORDS = word_set("""continuation cursor iterator limit more next offset page pages pagination paging
    total""")
_ENVELOPE_WORDS = _PAGE_WORDS | word_set("""aggregations api at code context count current done elements end error errors etag
    expand facets first found has href included incomplete is items kind last link links max
    message meta metadata msg num number object odata of ok out per prev previous query records
    request response results schemas self shards size skip start status success time
    timed timestamp token took truncated type uri url version warning warnings""")
_ENVELOPE_PHRASES = (
    ("error", "messages"),
    ("max", "score"),
    ("request", "id"),
    ("warning", "messages"),
)
_IDENTITY = frozenset({"id", "uuid", "sid", "name"})
_ONLY_IN_PAGES = frozenset(
    {*names.PAGE, *names.OFFSET, *names.NEXT_CURSOR, *names.NEXT_URL, *names.MORE}
) - {"after", "marker", "next", "offset", "skip", "startat"}
_DEEPEST_ENVELOPE = 2
_LARGEST_ENVELOPE = 8


def find_rows(op: parsed.Operation) -> Fact[str | None]:
    """Where the rows are: empty for a bare array, None if the answer is no list."""
    schema = answer_of(op)
    if schema is None:
        return Fact(None, "guess", "The spec does not describe its answer.", False)
    rows = rows_in(schema, subject_of(op))
    if rows == "":
        return Fact(rows, "spec", "Its answer is an array.", True)
    if rows is None:
        return Fact(None, "spec", "No array is all that its answer is about.", True)
    return Fact(rows, "spec", f"Its answer is an envelope around `{rows}`.", True)


@per_operation
def item_path(op: Operation) -> str:
    """The envelope around a single item, such as `data`; empty if there is none."""
    schema = answer_of(op)
    if schema is None or op.rows is not None:
        return ""
    return item_in(schema, subject_of(op))


@per_operation
def entity_schema(op: Operation) -> Schema | None:
    """A list's row, or the single item without its envelope."""
    schema, rows = answer_of(op), op.rows
    if schema is None:
        return None
    return (
        schema_at(schema, item_path(op))
        if rows is None
        else schema_at(schema, rows).items
    )


def subject_of(op: parsed.Operation) -> str:
    way = route(op.method, op.path)
    if len(way.deed) > 1:
        return way.deed[-1]
    if not way.things:
        return ""
    last = way.things[-1].words[-1]
    # What is sent to a collection is one item of it, unless a page is asked for.
    adds = op.method != "GET" and not way.deed and not is_paged(op)
    if way.is_item or adds:
        return singular(last)
    return plural(last) if way.deed in (("list",), ("search",)) else last


def rows_in(schema: Schema, subject: str, depth: int = 0) -> str | None:
    """The path to the rows, if they are all that the answer is about.

    The subject is the last word of what was asked for, plural for a collection.
    """
    if _is_array(schema):
        return ""
    if _is_entity(schema, subject):
        return None
    content = _content(schema)
    arrays = [name for name, child in schema.properties.items() if _is_array(child)]
    own = [n for n in arrays if is_plural(subject) and _last_word(n) == subject]
    usual = [name for name in arrays if name.lower() in _ROWS]
    plurals = [n for n in arrays if n in content and _is_many(_last_word(n))]
    is_envelope = _goes_on(schema) or (is_plural(subject) and "ok" in schema.properties)
    lone = plurals if len(plurals) == 1 and is_envelope else []
    for name in (own or usual or lone)[:1]:
        of_collection = is_plural(subject) or name.lower() in _ONLY_ROWS
        if _is_page(schema, len(content.keys() - {name}), of_collection):
            return name
    if len(content) != 1:
        return None
    ((name, child),) = content.items()
    last = _last_word(name)
    holds_many = _is_many(last) or last in _ROWS or is_plural(subject)
    if _is_array(child):
        return name if holds_many else None
    wraps = holds_many or last in _WRAPPERS or _goes_on(child)
    if wraps and child.is_record and depth < _DEEPEST_ENVELOPE and "." not in name:
        inner = rows_in(child, subject, depth + 1)
        return inner and f"{name}.{inner}"
    return None


def item_in(schema: Schema, subject: str) -> str:
    """The field that wraps a single item, such as `data`; empty if none does."""
    if not _IDENTITY.isdisjoint(schema.properties):
        return ""
    content = _content(schema)
    if len(content) != 1:
        return ""
    ((name, child),) = content.items()
    words = split(name)
    named = "".join(words) in _WRAPPERS or words[-1:] == (singular(subject),)
    return name if child.is_record and (named or "ok" in schema.properties) else ""


def _last_word(name: str) -> str:
    return "".join(split(name)[-1:])


def _is_many(word: str) -> bool:
    return plural(word) == word


def _is_entity(schema: Schema, subject: str) -> bool:
    """One thing, whatever arrays it has. Some keep their name under `metadata`."""
    fields = schema.properties
    if "metadata" in fields and "name" in fields["metadata"].properties:
        return True
    return not is_plural(subject) and "id" in fields and len(fields) > _LARGEST_ENVELOPE


def _goes_on(schema: Schema) -> bool:
    """Whether it has no identity, and a field that only a page of something has."""
    fields = set(map(names.plain, schema.properties))
    counts_rows = "total" in fields and not fields.isdisjoint(names.OFFSET)
    return _IDENTITY.isdisjoint(fields) and (
        counts_rows or not _ONLY_IN_PAGES.isdisjoint(fields)
    )


def _is_page(schema: Schema, other_fields: int, of_collection: bool) -> bool:
    """An entity may have `items` too, but it has an identity and much else."""
    words = {w for name in schema.properties for w in split(name)}
    identified = not _IDENTITY.isdisjoint(schema.properties)
    if words & (_PAGE_WORDS - {"limit", "total"}) or _goes_on(schema):
        return of_collection or not identified or other_fields <= 2
    if of_collection:
        return other_fields <= (1 if identified else 3)
    return other_fields <= ("total" in words and not identified)


def _is_array(schema: Schema) -> bool:
    return "array" in schema.types


def _content(schema: Schema) -> dict[str, Schema]:
    """The fields that are not an envelope's own."""
    return {
        name: child
        for name, child in schema.properties.items()
        if name.lower() in _ROWS or not _is_envelope_field(name, _is_array(child))
    }


@lru_cache(maxsize=1 << 14)
def _is_envelope_field(name: str, is_array: bool) -> bool:
    words = split(name)
    if _ENVELOPE_WORDS.issuperset(words) or words in _ENVELOPE_PHRASES:
        return True
    return not is_array and not _PAGE_WORDS.isdisjoint(words)

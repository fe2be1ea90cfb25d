"""The fact `rows`: whether an answer is a list, and where in it the rows are."""

from collections.abc import Mapping
from functools import lru_cache

from toolc.facts.answers import answer_of, schema_at
from toolc.facts.model import ANYWHERE, Fact, Operation
from toolc.facts.paging_parameters import is_paged
from toolc.facts.paths import route
from toolc.openapi import media
from toolc.openapi import model as parsed
from toolc.openapi.model import per_operation
from toolc.openapi.schema import Schema
from toolc.runtime.lists import names
from toolc.words import is_plural, last_word, plural, singular, split, word_set

_ONLY_ROWS = word_set("data hits results")
"""Of the usual names for rows, those that an entity's own array seldom has."""
_PAGE_WORDS = names.MOVING_WORDS | {"limit", "total"}
_ENVELOPE_WORDS = (names.PAGING_WORDS - {"id", "info", "index"}).union(
    names.STATUS_FIELDS,
    word_set("""aggregations api context done error etag facets found incomplete message
    metadata object odata out query response self time timed timestamp truncated type version
    warning warnings"""),
) - {"messages"}
_ENVELOPE_PHRASES = (
    ("error", "messages"),
    ("max", "score"),
    ("request", "id"),
    ("warning", "messages"),
)
_IDENTITY = frozenset({"id", "uuid", "sid", "name"})
_ONLY_IN_PAGES = frozenset(
    names.PAGE + names.NEXT_TOKEN + names.NEXT_LINK + names.MORE + names.MAYBE_TOKEN
).union(("nextpage", "startindex", "islast")) - {
    "after",
    "marker",
    "offset",
    "truncated",
}
_COUNTS = frozenset({"boolean", "integer", "number"})
_DEEPEST_ENVELOPE = 2
_LARGEST_ENVELOPE = 8


def find_rows(op: parsed.Operation) -> Fact[str | None]:
    """Where the rows are: empty for a bare array, None if the answer is no list."""
    schema = answer_of(op)
    if schema is None or _is_vague(op, schema):
        return _undescribed(op)
    if _is_array(schema):
        return Fact.of_spec("", "Its answer is an array.")
    subject, arrays = subject_of(op), _arrays(schema)
    rows = _rows_in(schema, subject) or _paged_array(op, schema, arrays)
    if rows is not None:
        return _enveloped(op, schema, rows)
    if not arrays:
        return Fact.of_spec(None, "Its answer has no array that could be its rows.")
    beside = f"`{next(iter(_of_objects(arrays) or arrays))}`"
    is_one = route(op).is_item or not _IDENTITY.isdisjoint(schema.properties)
    if is_one and not is_paged(op):
        return Fact.of_spec(None, f"Its answer is one item, and {beside} a part of it.")
    return Fact.guessed(None, f"Its answer seems to be about more than {beside}.")


def _is_vague(op: parsed.Operation, schema: Schema) -> bool:
    if not (schema.types or schema.variants):
        return True
    is_bare = schema.types == ("object",) and not (
        schema.properties or schema.additional
    )
    return is_bare and op.method == "GET" and is_paged(op)


def _undescribed(op: parsed.Operation) -> Fact[str | None]:
    answer = op.success.media_type
    if answer and media.kind(answer) != "json":
        return Fact.of_spec(None, "Its answer is not JSON.")
    in_headers = op.success.headers and not (answer or is_plural(subject_of(op)))
    may_list = op.method == "GET" and not (op.path.endswith("}") or in_headers)
    if is_paged(op) or may_list:
        reason = (
            "The spec does not describe its answer, so each reply is searched for rows."
        )
        return Fact.guessed(ANYWHERE, reason)
    reason = "The spec describes no answer, and it takes no paging values."
    return Fact.of_spec(None, reason)


def _enveloped(op: parsed.Operation, schema: Schema, rows: str) -> Fact[str | None]:
    holder = schema_at(
        schema, "" if rows in schema.properties else rows.rpartition(".")[0]
    )
    if is_paged(op):
        reason = f"It takes paging values, and its answer holds the array `{rows}`."
    elif _goes_on(holder):
        reason = f"Its answer holds paging values beside the array `{rows}`."
    elif len(_content(holder)) <= 1:
        reason = (
            f"Its answer holds only the array `{rows}` and an envelope's usual fields."
        )
    else:
        reason = f"Of its answer's fields, `{rows}` is named as a list's rows are."
        return Fact.guessed(rows, reason)
    rivals = {k: it for k, it in _arrays(holder).items() if k in _content(holder)}
    is_sure = len(rivals) <= 1 or (is_paged(op) and _of_objects(rivals) == [rows])
    return Fact(rows, "spec", reason, is_sure)


def _paged_array(
    op: parsed.Operation, schema: Schema, arrays: Mapping[str, Schema]
) -> str | None:
    """Under any name and in any language, the one array of records that can be paged."""
    if not _IDENTITY.isdisjoint(schema.properties):
        return None
    # Any number of labels, ids and column names may stand beside a page's rows.
    objects, usual = _of_objects(arrays), (*names.ROWS, subject_of(op))
    if is_paged(op) and len(objects) == 1 and objects[0].lower() in usual:
        return objects[0]
    found = [path for path, it in arrays.items() if it.items and it.items.is_record]
    if len(found) != 1:
        return None
    counted = not set(names.TOTAL).isdisjoint(map(names.plain, schema.properties))
    others = [it for it in _content(schema).values() if _COUNTS.isdisjoint(it.types)]
    is_page = (is_paged(op) and len(others) <= 3) or (counted and len(others) == 1)
    return found[0] if is_page else None


def _of_objects(arrays: Mapping[str, Schema]) -> list[str]:
    items = {path: it.items for path, it in arrays.items() if it.items}
    return [path for path, it in items.items() if it.is_record or "object" in it.types]


@lru_cache(maxsize=4096)
def _arrays(schema: Schema) -> Mapping[str, Schema]:
    """By path, those in it and in its only object, less an envelope's own."""
    found = {
        name: it
        for name, it in schema.properties.items()
        if _is_array(it) and _is_content(name, it)
    }
    if found or not _IDENTITY.isdisjoint(schema.properties):
        return found
    objects = [(name, it) for name, it in _content(schema).items() if it.is_record]
    if len(objects) != 1 or not _IDENTITY.isdisjoint(objects[0][1].properties):
        return {}
    name, inner = objects[0]
    return {f"{name}.{k}": it for k, it in _content(inner).items() if _is_array(it)}


@per_operation
def item_path(op: Operation) -> str:
    """The envelope around a single item, such as `data`; empty if there is none."""
    schema = answer_of(op)
    if schema is None or op.rows is not None:
        return ""
    return _item_in(schema, subject_of(op))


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
    way = route(op)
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


def _rows_in(schema: Schema, subject: str, depth: int = 0) -> str | None:
    """The path to the rows, if they are all that the answer is about.

    The subject is the last word of what was asked for, plural for a collection.
    """
    if _is_entity(schema, subject):
        return None
    content = _content(schema)
    arrays = [name for name, child in schema.properties.items() if _is_array(child)]
    own = [n for n in arrays if is_plural(subject) and last_word(n) == subject]
    usual = [name for name in arrays if name.lower() in names.ROWS]
    plurals = [n for n in arrays if n in content and _is_many(last_word(n))]
    is_envelope = _goes_on(schema) or (is_plural(subject) and "ok" in schema.properties)
    lone = plurals if len(plurals) == 1 and is_envelope else []
    for name in (own or usual or lone)[:1]:
        of_collection = is_plural(subject) or name.lower() in _ONLY_ROWS
        if _is_page(schema, len(content.keys() - {name}), of_collection):
            return name
    if len(content) != 1:
        return None
    ((name, child),) = content.items()
    last = last_word(name)
    holds_many = _is_many(last) or last in names.ROWS or is_plural(subject)
    if _is_array(child):
        return name if holds_many else None
    wraps = holds_many or last in names.WRAPPERS or _goes_on(child)
    if wraps and child.is_record and depth < _DEEPEST_ENVELOPE and "." not in name:
        inner = _rows_in(child, subject, depth + 1)
        return inner and f"{name}.{inner}"
    return None


def _item_in(schema: Schema, subject: str) -> str:
    """The field that wraps a single item, such as `data`; empty if none does."""
    if not _IDENTITY.isdisjoint(schema.properties):
        return ""
    content = _content(schema)
    if len(content) != 1:
        return ""
    ((name, child),) = content.items()
    words = split(name)
    named = "".join(words) in names.WRAPPERS or words[-1:] == (singular(subject),)
    return name if child.is_record and (named or "ok" in schema.properties) else ""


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


@lru_cache(maxsize=4096)
def _content(schema: Schema) -> Mapping[str, Schema]:
    """The fields that are not an envelope's own."""
    return {k: it for k, it in schema.properties.items() if _is_content(k, it)}


def _is_content(name: str, field: Schema) -> bool:
    return name.lower() in names.ROWS or not _is_envelope_field(name, _is_array(field))


@lru_cache(maxsize=1 << 14)
def _is_envelope_field(name: str, is_array: bool) -> bool:
    words = split(name)
    if _ENVELOPE_WORDS.issuperset(words) or words in _ENVELOPE_PHRASES:
        return True
    return not is_array and not _PAGE_WORDS.isdisjoint(words)

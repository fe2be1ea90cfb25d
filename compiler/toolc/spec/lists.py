"""Which operations answer with a list, where its rows are, and how it is paged."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any, Literal, TypeVar
from weakref import WeakKeyDictionary

from toolc.spec.model import Operation, Parameter, Slot
from toolc.spec.routes import route
from toolc.spec.schema import Schema
from toolc.words import is_plural, singular, split, word_set

_T = TypeVar("_T")

_ROWS = word_set("""collection content data documents edges elements entities entries hits items list
    matches nodes objects records resources response result results rows value
    values""")
_WRAPPERS = frozenset({"data", "embedded", "item", "payload", "response", "result"})
_PAGE_WORDS = word_set("""continuation cursor limit more next offset page pages pagination paging
    total""")
_ENVELOPE_WORDS = _PAGE_WORDS | word_set("""api at code context count current elements end error errors etag expand first
    found has href included incomplete is items kind last link links max message meta
    metadata num number object odata of ok per prev previous records request response
    results schemas self size skip start status success time timestamp token took
    truncated type uri url version warning warnings""")
_IDENTITY = frozenset({"id", "uuid", "sid", "name"})
_DEEPEST_ENVELOPE = 2


def _once(find: Callable[[Operation], _T]) -> Callable[[Operation], _T]:
    """Remember an answer for as long as its operation lives."""
    answers: WeakKeyDictionary[Operation, _T] = WeakKeyDictionary()

    @wraps(find)
    def answer(op: Operation) -> _T:
        if op not in answers:
            answers[op] = find(op)
        return answers[op]

    return answer


@_once
def rows_path(op: Operation) -> str | None:
    """Where the rows are: empty for a bare array, None if the answer is no list."""
    schema = _answer(op)
    if schema is None:
        return None
    return "" if _is_array(schema) else _rows_in(schema, _subject(op), 0)


@_once
def item_path(op: Operation) -> str:
    """The envelope around a single item, such as `data`; empty if there is none."""
    schema = _answer(op)
    if schema is None or rows_path(op) is not None:
        return ""
    content = _content(schema)
    if len(content) != 1 or _IDENTITY.intersection(schema.properties):
        return ""
    ((name, child),) = content.items()
    words = split(name)
    subject = singular(_subject(op))
    wraps_it = "ok" in schema.properties or words[-1:] == (subject,)
    return name if child.is_record and (wraps_it or "".join(words) in _WRAPPERS) else ""


@_once
def entity_schema(op: Operation) -> Schema | None:
    """A list's row, or the single item without its envelope."""
    schema, rows = _answer(op), rows_path(op)
    if schema is None:
        return None
    return _at(schema, item_path(op)) if rows is None else _at(schema, rows).items


@_once
def _answer(op: Operation) -> Schema | None:
    schema, example = op.success.schema, op.success.example
    vague = schema is None or (
        not _is_array(schema) and not set(schema.properties) - {"ok"}
    )
    if vague and example and isinstance(example, dict | list):
        return Schema.of(_outline(example, 4))
    return schema


def _outline(value: Any, depth: int) -> dict[str, Any]:
    if isinstance(value, dict):
        fields = {str(k): _outline(v, depth - 1) for k, v in value.items() if depth}
        return {"type": "object", "properties": fields}
    if isinstance(value, list):
        row = _outline(value[0], depth - 1) if value and depth else {}
        return {"type": "array", "items": row}
    kind = {bool: "boolean", int: "integer", float: "number", str: "string"}
    return {"type": kind[type(value)]} if type(value) in kind else {}


def _at(schema: Schema, path: str) -> Schema:
    while path and path not in schema.properties:
        name, _, path = path.partition(".")
        schema = schema.properties[name]
    return schema.properties[path] if path else schema


def _is_array(schema: Schema) -> bool:
    return schema.items is not None and not schema.is_record


def _subject(op: Operation) -> str:
    way = route(op.method, op.path)
    if len(way.deed) > 1:
        return way.deed[-1]
    if not way.things:
        return ""
    last = way.things[-1].words[-1]
    return singular(last) if way.is_item else last


def _content(schema: Schema) -> dict[str, Schema]:
    """The fields that are not an envelope's own."""
    return {
        name: child
        for name, child in schema.properties.items()
        if name.lower() in _ROWS or not _is_envelope_field(name, child)
    }


def _is_envelope_field(name: str, child: Schema) -> bool:
    words = split(name)
    if _ENVELOPE_WORDS.issuperset(words) or words == ("request", "id"):
        return True
    return not _is_array(child) and not _PAGE_WORDS.isdisjoint(words)


def _rows_in(schema: Schema, subject: str, depth: int) -> str | None:
    fields = schema.properties
    content = _content(schema)
    arrays = [name for name, child in fields.items() if _is_array(child)]
    own = [n for n in arrays if is_plural(subject) and split(n)[-1:] == (subject,)]
    usual = [name for name in arrays if name.lower() in _ROWS]
    paged = any(not _PAGE_WORDS.isdisjoint(split(n)) for n in fields if n not in arrays)
    identified = not _IDENTITY.isdisjoint(fields)
    if named := own or usual:
        rest = len(content.keys() - {named[0]})
        if own or is_plural(subject):
            if paged or rest <= 1 or (rest <= 2 and not identified):
                return named[0]
        elif rest == 0 or (paged and rest <= 2 and "total" not in fields):
            return named[0]
    if len(content) != 1:
        return None
    ((name, child),) = content.items()
    if _is_array(child):
        return name
    if child.is_record and depth < _DEEPEST_ENVELOPE and "." not in name:
        inner = _rows_in(child, subject, depth + 1)
        return inner and f"{name}.{inner}"
    return None


@dataclass(frozen=True, slots=True)
class Paging:
    kind: Literal["page", "offset", "cursor", "after_id", "link"]
    parameter: str | None = None
    size: str | None = None
    location: Literal["query", "body"] = "query"
    max_size: int | None = None
    first: int = 1
    """The number of the first page, or the offset of the first row."""
    next: str | None = None
    """The response's path to the next cursor or URL; for after_id, the row's field."""
    more: str | None = None
    total: str | None = None


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


# Names in order of preference, lower case and without separators.
_SIZE = _names(
    """perpage pagesize pagelimit limit maxresults maxitems maxrecords maxpagesize top
    pagelen itemsperpage resultsperpage size count take rows max first"""
)
_PAGE = _names("page pagenumber pagenum pageno pageindex currentpage")
_OFFSET = _names("offset pageoffset startat startindex skip start")
_CURSOR = _names(
    """cursor pagetoken nextpagetoken nexttoken pagecursor startcursor nextcursor
    continuationtoken paginationtoken continue marker skiptoken pageafter after page"""
)
_AFTER_ID = _names("startingafter afterid startafter")
_BACKWARD = _names("endingbefore before beforeid pagebefore")
_NEXT_CURSOR = _names(
    """nextcursor nextpagetoken nexttoken nextmarker nextpagecursor endcursor
    continuationtoken continue after nextpage next"""
)
_NEXT_URL = _names(
    "odatanextlink nextlink nextpageurl nextpageuri nexturl nexturi nextpagelink"
)
_MORE = _names("hasmore hasnextpage hasnext more moreresults istruncated")
_TOTAL = _names(
    """totalcount totalresults totalitems totalelements totalrecords totalsize
    totalentries total odatacount"""
)
_LARGEST = re.compile(
    r"(?:max(?:imum)?(?: value| allowed)?(?: is| of|:)?|between 1 and|up to) (\d+)\b",
    re.IGNORECASE,
)
_FROM_ZERO = re.compile(
    r"(?:zero|\b0)[- ](?:based|indexed)|start\w* (?:at|from|with) (?:0|zero)",
    re.IGNORECASE,
)


@_once
def paging(op: Operation) -> Paging | None:
    """How to read on. The parameters it names are hidden from the model."""
    if op.effect != "read" or rows_path(op) is None:
        return None
    return _paging_in(op, "query") or _paging_in(op, "body")


def paging_slots(op: Operation) -> frozenset[Slot]:
    """The slots that `max_results` and `cursor` stand for."""
    found = paging(op)
    if found is None:
        return frozenset()
    return frozenset(
        Slot(found.location, n) for n in (found.parameter, found.size) if n
    )


def _paging_in(op: Operation, location: Literal["query", "body"]) -> Paging | None:
    inputs = {
        "".join(split(p.name)): p for p in op.inputs.values() if p.location == location
    }
    numbers = {k: p for k, p in inputs.items() if p.schema.types != ("boolean",)}
    fields = dict(_envelope_fields(op))
    size = _first(numbers, _SIZE)
    base = Paging(
        "link",
        size=size.name if size else None,
        location=location,
        max_size=_largest(size) if size else None,
        first=0,
        more=_first(fields, _MORE),
        total=_first(fields, _TOTAL),
    )
    cursor, following = _first(inputs, _CURSOR), _first(fields, _NEXT_CURSOR)
    if url := _first(fields, _NEXT_URL):
        return replace(base, next=url)
    if cursor and following and "integer" not in cursor.schema.types:
        return replace(base, kind="cursor", parameter=cursor.name, next=following)
    if after := _first(inputs, _AFTER_ID):
        return replace(base, kind="after_id", parameter=after.name, next="id")
    if page := _first(numbers, _PAGE):
        return replace(base, kind="page", parameter=page.name, first=1)
    if offset := _first(numbers, _OFFSET):
        return replace(base, kind="offset", parameter=offset.name)
    return base if size else None


def _first(found: Mapping[str, _T], names: tuple[str, ...]) -> _T | None:
    return next((found[name] for name in names if name in found), None)


def _largest(size: Parameter) -> int | None:
    if "maximum" in size.schema.constraints:
        return int(size.schema.constraints["maximum"])
    stated = _LARGEST.search(size.description)
    return int(stated[1]) if stated else None


def _envelope_fields(op: Operation) -> Iterator[tuple[str, str]]:
    schema = _answer(op)
    for name, child in schema.properties.items() if schema else ():
        for inner in child.properties:
            yield "".join(split(inner)), f"{name}.{inner}"
        yield "".join(split(name)), name

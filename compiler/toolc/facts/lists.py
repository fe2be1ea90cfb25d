"""Which operations answer with a list, where its rows are, and how it is paged."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

from toolc.facts import paging_names as names
from toolc.facts.envelopes import item_in, rows_in
from toolc.facts.model import Operation
from toolc.facts.paging_names import first, plain
from toolc.facts.routes import route
from toolc.openapi import model as parsed
from toolc.openapi.model import Parameter, Slot, per_operation
from toolc.openapi.schema import Schema
from toolc.runtime.endpoint import BY_HAND, Paging
from toolc.words import plural, singular, split

_TYPES: Mapping[type, str] = {
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
}
_EXAMPLE_DEPTH = 4
_ENVELOPE_DEPTH = 3
_LARGEST = re.compile(
    r"(?:\bmax(?:imum)?(?: value| allowed| page size)?(?: is| of|:)?|between 1 and|up to)"
    r" `?([1-9]\d{0,5})\b(?![,.]\d)"
)
_FROM_ZERO = re.compile(
    r"(?:zero|\b0)[- ](?:based|indexed)|start\w* (?:at|from|with) (?:0|zero)"
)
_OPAQUE = re.compile("cursor|token|opaque|key\\b")
_MOMENT = re.compile(r"\b(?:date|time|timestamp|epoch|\w*seconds)\b")
_OTHER_VALUE = re.compile(
    r"\b(?:id|name|title|slug|url|path|time ?zone|utc|price|credit|speed)\b"
)
_IS_PAGING = re.compile(
    r"cursor|token|pagina|paging|\b(?:index|number|next|previous|per page|skip)\b"
)
_COUNTS_ROWS = re.compile(r"\b(?:index|offset|pag(?:e|es|ing|ination)|skip|results?)\b")
_SIZES_PAGE = re.compile(r"^\S*$|amount|count|many|max|number|return")
_BOUNDS = ("after", "ending", "from", "offset", "start")
_OPENING = 120
_FIRST_WORDS = 40


def find_rows(op: parsed.Operation, reads: bool) -> str | None:
    """Where the rows are: empty for a bare array, None if the answer is no list."""
    schema = _answer(op)
    return None if schema is None else rows_in(schema, _subject(op, reads))


@per_operation
def item_path(op: Operation) -> str:
    """The envelope around a single item, such as `data`; empty if there is none."""
    schema = _answer(op)
    if schema is None or op.rows is not None:
        return ""
    return item_in(schema, _subject(op, op.effect == "read"))


@per_operation
def entity_schema(op: Operation) -> Schema | None:
    """A list's row, or the single item without its envelope."""
    schema, rows = _answer(op), op.rows
    if schema is None:
        return None
    return _at(schema, item_path(op)) if rows is None else _at(schema, rows).items


def find_paging(op: parsed.Operation, rows: str | None) -> Paging | None:
    """How to read on. A size with no way to the next page is of kind `link`."""
    if rows is None:
        return BY_HAND if _answer(op) is None and _is_paged(op) else None
    ways = filter(None, (_paging_in(op, rows, "query"), _paging_in(op, rows, "body")))
    best = max(ways, key=lambda it: (bool(it.parameter), bool(it.size)), default=None)
    return best or (BY_HAND if _is_paged(op) else None)


@per_operation
def paging_slots(op: Operation) -> frozenset[Slot]:
    """The slots that `max_results` and `cursor` stand for, hidden from the model."""
    way = op.paging
    if way is None or way is BY_HAND:
        return frozenset()
    pages = way.parameter or way.next or "link" in op.success.headers
    rivals = names.POSITIONS | (names.BY_ID if way.kind == "after_id" else set())
    return frozenset(
        given.slot
        for name, given in _candidates(op, way.location).items()
        if given.name in (way.parameter, way.size)
        or (pages and not given.required and name in rivals)
    )


def is_read_whole(op: Operation) -> bool:
    """Whether toolc can reach every row: it knows the paging, or sees none."""
    return op.paging is not BY_HAND if op.paging else not _is_paged(op)


def _is_paged(op: parsed.Operation) -> bool:
    """Whether some parameter says where in the list to start."""
    given = {*_candidates(op, "query"), *_candidates(op, "body")}
    groups = {plain(it.name) for it in op.inputs.values() if it.schema.is_record}
    return bool(given & (names.POSITIONS | names.BY_ID) or groups & names.GROUPS)


@per_operation
def _answer(op: parsed.Operation) -> Schema | None:
    """The declared schema or, where that says nothing, the shape of the example."""
    schema, example = op.success.schema, op.success.example
    vague = schema is None or not (schema.items or schema.properties.keys() - {"ok"})
    if vague and example and isinstance(example, dict | list):
        return Schema.of(_outline(example, _EXAMPLE_DEPTH))
    return schema


def _outline(value: Any, depth: int, *, rows: bool = True) -> dict[str, Any]:
    """The schema that an example suggests."""
    if isinstance(value, dict) and depth:
        fields = {str(k): _outline(v, depth - 1, rows=rows) for k, v in value.items()}
        return {"type": "object", "properties": fields}
    if isinstance(value, list):
        row = _outline(value[0], depth - 1) if value and depth and rows else {}
        return {"type": "array", "items": row}
    return {"type": _TYPES[type(value)]} if type(value) in _TYPES else {}


def _at(schema: Schema, path: str) -> Schema:
    while path and path not in schema.properties:
        name, _, path = path.partition(".")
        schema = schema.properties[name]
    return schema.properties[path] if path else schema


def _subject(op: parsed.Operation, reads: bool) -> str:
    way = route(op.method, op.path)
    if len(way.deed) > 1:
        return way.deed[-1]
    if not way.things:
        return ""
    last = way.things[-1].words[-1]
    if way.is_item or not reads:
        return singular(last)
    return plural(last) if way.deed in (("list",), ("search",)) else last


def _candidates(op: parsed.Operation, location: str) -> dict[str, Parameter]:
    """By plain name, the parameters that are called as paging is, and may mean it."""
    return {
        name: given
        for given in op.inputs.values()
        if given.location == location
        and (name := plain(given.name)) in names.PARAMETERS
        and not _is_filter(name, given)
    }


def _is_filter(name: str, given: Parameter) -> bool:
    """`start_at` may be a date, `page` a page's title and `limit` a sum of money."""
    if given.schema.format.startswith("date"):
        return True
    opening = _opening(given)
    if _IS_PAGING.search(opening):
        return False
    if name.startswith(_BOUNDS) and _MOMENT.search(opening):
        return True
    is_count = name not in names.BY_ID and name not in names.TOKEN
    return is_count and bool(_OTHER_VALUE.search(opening, 0, _FIRST_WORDS))


def _opening(given: Parameter) -> str:
    return given.description[:_OPENING].partition(". ")[0].lower()


def _paging_in(
    op: parsed.Operation, rows: str, location: Literal["query", "body"]
) -> Paging | None:
    inputs = _candidates(op, location)
    if not inputs and location == "body":
        return None
    page = _number(inputs, names.PAGE)
    offset = _number(inputs, names.OFFSET, names.MAYBE_OFFSET)
    size = _number(inputs, names.SIZE, names.MAYBE_SIZE)
    if not (page or offset) and _is_window(op, inputs):
        offset = inputs["from"]
    if (page or offset) and not size:
        likely = {n: p for n, p in inputs.items() if _SIZES_PAGE.search(_opening(p))}
        size = _number(likely, names.MAYBE_SIZE)
    texts, amounts, flags = _envelope_fields(op)
    base = Paging(
        "link",
        size=size.name if size else None,
        location=location,
        max_size=_largest(size) if size else None,
        more=first(flags, names.MORE),
        total=first(amounts, names.TOTAL),
    )
    follows_urls = location == "query"
    if follows_urls and (url := first(texts, names.NEXT_URL)):
        # OData's `$top` is a budget: its links end there, though the list does not.
        if offset and size and plain(size.name) == "top":
            return replace(base, kind="offset", parameter=offset.name, next=url)
        return replace(base, next=url)
    cursor = _cursor(inputs)
    if cursor and (following := first(texts, names.NEXT_CURSOR)):
        return replace(base, kind="cursor", parameter=cursor.name, next=following)
    if not (page or offset) and (after := first(inputs, names.AFTER_ID)):
        return replace(
            base, kind="after_id", parameter=after.name, next=_row_id(op, rows)
        )
    if page:
        return replace(base, kind="page", parameter=page.name, first=_first_page(page))
    if offset:
        # One that counts from 1, as SCIM's does, would repeat a row on every page,
        # unless the reply says where it started.
        from_one = 1 in (
            offset.schema.default,
            offset.schema.constraints.get("minimum"),
        )
        if from_one and offset.name not in amounts.values():
            return None
        return replace(base, kind="offset", parameter=offset.name)
    if follows_urls and (url := first(texts, names.MAYBE_NEXT_URL)):
        return replace(base, next=url)
    # A cursor that nothing is known to yield is left to the model, with its size.
    linked = cursor is None or "link" in (
        *op.success.headers,
        *split(cursor.description),
    )
    return base if size and linked else None


def _is_window(op: parsed.Operation, inputs: Mapping[str, Parameter]) -> bool:
    """Elasticsearch's `from` and `size`. Beside `to`, `from` bounds a range."""
    counts = (inputs.get(name) for name in ("from", "size"))
    is_range = any(name == "to" for _, name in op.inputs)
    return not is_range and all(it and it.schema.types == ("integer",) for it in counts)


def _row_id(op: parsed.Operation, rows: str) -> str:
    answer = _answer(op)
    row = answer and _at(answer, rows).items
    fields = {plain(name): name for name in (row.properties if row else ())}
    return first(fields, ("id", f"{singular(_subject(op, True))}id", "uuid")) or "id"


def _cursor(inputs: Mapping[str, Parameter]) -> Parameter | None:
    for name in filter(inputs.__contains__, names.CURSOR):
        given = inputs[name]
        is_text = "string" in given.schema.types
        if is_text and (name in names.TOKEN or _is_token(given)):
            return given
    return None


def _number(
    inputs: Mapping[str, Parameter], sure: tuple[str, ...], maybe: tuple[str, ...] = ()
) -> Parameter | None:
    """The parameter that counts rows or pages. A doubtful name must say that it does."""
    for name in filter(inputs.__contains__, sure + maybe):
        given = inputs[name]
        is_meant = name in sure or _COUNTS_ROWS.search(given.description.lower())
        if is_meant and _is_countable(given):
            return given
    return None


def _is_countable(parameter: Parameter) -> bool:
    schema = parameter.schema
    return (
        {"integer", "number", "string"}.issuperset(schema.types)
        and not _is_token(parameter)
        and all(str(value).isdigit() for value in schema.enum or ())
    )


def _is_token(parameter: Parameter) -> bool:
    said = parameter.description.lower()
    return parameter.schema.types == ("string",) and bool(_OPAQUE.search(said))


def _first_page(page: Parameter) -> int:
    schema = page.schema
    usual = (
        schema.constraints.get("minimum") if schema.default is None else schema.default
    )
    return 0 if str(usual) == "0" or _FROM_ZERO.search(page.description.lower()) else 1


def _largest(size: Parameter) -> int | None:
    if "maximum" in size.schema.constraints:
        return int(size.schema.constraints["maximum"]) or None
    stated = _LARGEST.search(size.description.lower())
    return int(stated[1]) if stated else None


def _envelope_fields(op: parsed.Operation) -> tuple[Mapping[str, str], ...]:
    """Paths by plain name, the shallowest winning: to texts, to amounts, to flags."""
    found: dict[str, dict[str, str]] = {"string": {}, "integer": {}, "boolean": {}}
    answer, example = _answer(op), op.success.example
    level = [("", answer)] if answer else []
    if isinstance(example, dict):
        level.append(("", Schema.of(_outline(example, _ENVELOPE_DEPTH, rows=False))))
    for _ in range(_ENVELOPE_DEPTH):
        deeper = []
        for start, schema in level:
            for name, child in schema.properties.items():
                if child.is_record:
                    deeper.append((f"{start}{name}.", child))
                for kind in child.types or ("string",):
                    paths = found.get("integer" if kind == "number" else kind, {})
                    paths.setdefault(plain(name), start + name)
        level = deeper
    return tuple(found.values())

"""The fact `paging`: how a list's next page is asked for."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

from toolc.facts.answers import answer_of, outline, schema_at
from toolc.facts.model import Fact, Operation
from toolc.facts.paging_parameters import candidates, is_paged, opening_of
from toolc.facts.rows import subject_of
from toolc.openapi import model as parsed
from toolc.openapi.model import Parameter, Slot, per_operation
from toolc.openapi.schema import Schema
from toolc.runtime.endpoint import BY_HAND, Paging
from toolc.runtime.lists import names
from toolc.runtime.lists.names import first, plain
from toolc.words import singular, split

_ENVELOPE_DEPTH = 3
_LARGEST = re.compile(
    r"(?:\bmax(?:imum)?(?: value| allowed| page size)?(?: is| of|:)?|between 1 and|up to)"
    r" `?([1-9]\d{0,5})\b(?![,.]\d)"
)
_FROM_ZERO = re.compile(
    r"(?:zero|\b0)[- ](?:based|indexed)|start\w* (?:at|from|with) (?:0|zero)"
)
_OPAQUE = re.compile("cursor|token|opaque|key\\b")
_COUNTS_ROWS = re.compile(r"\b(?:index|offset|pag(?:e|es|ing|ination)|skip|results?)\b")
_SIZES_PAGE = re.compile(r"^\S*$|amount|count|many|max|number|return")


def find_paging(op: parsed.Operation, rows: str | None) -> Fact[Paging | None]:
    """How to read on. A size with no way to the next page is of kind `link`."""
    places: tuple[Literal["query", "body"], ...] = ("query", "body")
    ways = [] if rows is None else [_paging_in(op, rows, place) for place in places]
    best = max(
        filter(None, ways),
        key=lambda it: (bool(it.parameter), bool(it.size)),
        default=None,
    )
    if best:
        taken = " and ".join(f"`{it}`" for it in (best.parameter, best.size) if it)
        reason = f"It takes {taken}." if taken else "Its answer links to the next page."
        return Fact(best, "spec", reason, bool(best.parameter or best.next))
    if is_paged(op) and (rows is not None or answer_of(op) is None):
        reason = "It takes paging values, but the spec does not show how they move on."
        return Fact(BY_HAND, "guess", reason, False)
    return Fact(None, "spec", "It has no list to page, or no paging values.", True)


def of_write(paging: Fact[Paging | None]) -> Fact[Paging | None]:
    """A second page would be a second write."""
    reason = "It writes, so it is sent once."
    return Fact(None, "spec", reason, True) if paging.value else paging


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
        for name, given in candidates(op, way.location).items()
        if given.name in (way.parameter, way.size)
        or (pages and not given.required and name in rivals)
    )


def is_read_whole(op: Operation) -> bool:
    """Whether toolc can reach every row: it knows the paging, or sees none."""
    return op.paging is not BY_HAND if op.paging else not is_paged(op)


def _paging_in(
    op: parsed.Operation, rows: str, location: Literal["query", "body"]
) -> Paging | None:
    inputs = candidates(op, location)
    if not inputs and location == "body":
        return None
    page = _number(inputs, names.PAGE)
    offset = _number(inputs, names.OFFSET, names.MAYBE_OFFSET)
    size = _number(inputs, names.SIZE, names.MAYBE_SIZE)
    if not (page or offset) and _is_window(op, inputs):
        offset = inputs["from"]
    if (page or offset) and not size:
        likely = {n: p for n, p in inputs.items() if _SIZES_PAGE.search(opening_of(p))}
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
    answer = answer_of(op)
    row = answer and schema_at(answer, rows).items
    fields = {plain(name): name for name in (row.properties if row else ())}
    return first(fields, ("id", f"{singular(subject_of(op))}id", "uuid")) or "id"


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
    answer, example = answer_of(op), op.success.example
    level = [("", answer)] if answer else []
    if isinstance(example, dict):
        level.append(("", Schema.of(outline(example, _ENVELOPE_DEPTH, rows=False))))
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

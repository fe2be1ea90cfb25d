"""Where the arguments of one call could have come from in another."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from toolc.facts.model import Operation
from toolc.facts.paging import paging_slots
from toolc.openapi.model import Slot
from toolc.openapi.schema import Schema
from toolc.runtime.secrets import MASK, is_secret
from toolc.traces.calls import Call
from toolc.traces.structure import fields_in
from toolc.workflows.mined.profile.background import shapes_reply

ELEMENT = "[]"
LINK = "\0"
"""Among offers, sets the end of a link apart from a whole value with the same text."""

_SEPARATOR = re.compile(r"\.\.\.?|[:@/]")
_ITEM = re.compile(r"/([^/{}]+)/\{([^{}]*)\}")
_URL_ENDS = 2
_MAX_DEPTH = 5
_MAX_TEXT = 256
_MAX_ELEMENTS = 50


class Target(NamedTuple):
    """A slot, or a part of its value."""

    slot: Slot
    inner: str = ""
    """A way into the value, such as `[]` or `.data.id`."""
    separator: str = ""
    side: int = 0
    """For text in two parts, like `v1...main`: 0 before the separator, 1 after it."""

    def __str__(self) -> str:
        half = ("{%s}" + self.separator + "*", "*" + self.separator + "{%s}")[self.side]
        return (half if self.separator else "%s") % f"{self.slot}{self.inner}"


class Source(NamedTuple):
    """A slot of a call, or a field of its reply."""

    slot: Slot | None = None
    path: str = ""
    rows: str | None = None
    """For a field of a list's rows: where that list is. `path` starts at the row."""
    segment: int = 0
    """For a field that holds a URL: the part of its path, counted from the end.
    The field may be one of the LOCATIONS headers."""

    def __str__(self) -> str:
        if self.slot:
            return f"the same {self.slot}"
        if self.rows is None:
            return f"a part of {self.path}" if self.segment else self.path
        return f"{self.rows}{ELEMENT}.{self.path}".removesuffix(".")


class Flow(NamedTuple):
    target: Target
    source: Source


Offers = Mapping[str, list[tuple[Source, int]]]
"""By a value's text: each place that holds it, with the row's number."""


@cache
def subject_slots(operation: Operation) -> frozenset[Slot]:
    """The slots that say what a call is about: no paging, switches or credentials."""
    return frozenset(
        slot
        for slot, parameter in operation.inputs.items()
        if slot.location in ("path", "query", "body")
        and slot not in paging_slots(operation)
        and (slot.location == "path" or not is_secret(parameter.name))
        and parameter.schema.types != ("boolean",)
        and (
            parameter.required or not (parameter.schema.enum or shapes_reply(parameter))
        )
    )


def text_of(value: Any) -> str:
    """What a value looks like in a URL. Empty for what cannot be an identifier."""
    text = str(value) if type(value) in (str, int) else ""
    return text if len(text) <= _MAX_TEXT else ""


def targets(call: Call) -> list[tuple[Target, str]]:
    found: list[tuple[Target, str]] = []
    for slot, value in call.arguments.items():
        if slot not in subject_slots(call.operation):
            continue
        leaves = _leaves(value, call.operation.inputs[slot].schema)
        found += [(Target(slot, inner), text) for inner, text in leaves]
        text = text_of(value)
        if call.operation.inputs[slot].required and (at := _SEPARATOR.search(text)):
            halves = text[: at.start()], text[at.end() :]
            found += [
                (Target(slot, "", at[0], n), half) for n, half in enumerate(halves)
            ]
    # A recording shows every secret alike. In a path it is a tenant, which is one value.
    return [
        (target, text)
        for target, text in found
        if text and (text != MASK or target.slot.location == "path")
    ]


def _leaves(
    value: Any, schema: Schema | None, inner: str = "", depth: int = 0
) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict) and depth < _MAX_DEPTH:
        fields = fields_in(value, schema, inner.rpartition(".")[2])
        for name in filter(fields.__contains__, value):
            part = schema and schema.properties.get(name)
            yield from _leaves(value[name], part, f"{inner}.{name}", depth + 1)
    elif isinstance(value, list) and depth < _MAX_DEPTH:
        for child in value[:_MAX_ELEMENTS]:
            item = schema and schema.items
            yield from _leaves(child, item, inner + ELEMENT, depth + 1)
    else:
        yield inner, text_of(value)


def link_to(operation: Operation, target: Target, text: str) -> str:
    """How a link to what a path names would end, such as `users/7`. Else empty."""
    collection = _collections(operation).get(target)
    return f"{collection}/{text}" if collection else ""


@cache
def _collections(operation: Operation) -> Mapping[Target, str]:
    return {
        Target(Slot("path", name)): collection
        for collection, name in _ITEM.findall(operation.path)
    }


def _link_end(text: str) -> str:
    path = text.partition("?")[0].removesuffix("/")
    return "/".join(path.rsplit("/", 2)[-2:])


def offers(call: Call, wanted: Collection[str]) -> Offers:
    """Where a reply holds any of the wanted values, or a link that ends in one."""
    found: dict[str, list[tuple[Source, int]]] = defaultdict(list)

    def visit(
        value: Any,
        schema: Schema | None,
        path: tuple[str, ...],
        rows: str | None,
        row: int,
    ) -> None:
        kind = type(value)
        if kind is dict and len(path) < _MAX_DEPTH:
            # Most fields hold nothing of interest, and are passed over cheaply.
            names = [
                name
                for name, child in value.items()
                if type(child) in (dict, list)
                or (text := str(child)) in wanted
                or ("/" in text and _link_end(text) in wanted)
            ]
            fields = fields_in(value, schema, "".join(path[-1:])) if names else ()
            for name in filter(fields.__contains__, names):
                part = schema and schema.properties.get(name)
                visit(value[name], part, (*path, name), rows, row)
        elif kind is list and rows is None:
            for number, child in enumerate(value):
                visit(child, schema and schema.items, (), ".".join(path), number)
        elif (text := text_of(value)) and text != MASK:
            if text in wanted:
                found[text].append((Source(None, ".".join(path), rows), row))
            if "/" in text and (end := _link_end(text)) in wanted:
                last = -2 if text.partition("?")[0].endswith("/") else -1
                found[LINK + end].append(
                    (Source(None, ".".join(path), rows, last), row)
                )

    if wanted:
        visit(call.data, call.operation.success.schema, (), None, 0)
    # A write may name what it made, or where to follow it, by nothing but a URL.
    for path, url in _urls(call) if call.operation.effect != "read" else ():
        ends = reversed(url.partition("?")[0].split("/")[-_URL_ENDS:])
        for back, text in enumerate(ends, 1):
            if text in wanted:
                found[text].append((Source(None, path, None, -back), 0))
    return found


def _urls(call: Call) -> Iterator[tuple[str, str]]:
    yield from call.locations.items()
    for inner, text in _leaves(call.data, call.operation.success.schema):
        if text.startswith(("/", "http://", "https://")) and ELEMENT not in inner:
            yield inner.removeprefix("."), text

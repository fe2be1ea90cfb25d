"""The read that gives the row that a write is about, found by the shape of paths."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from msgspec import Struct

from toolc.facts.answers import answer_of
from toolc.facts.paths import PLACEHOLDER, blanked, noun_of, route
from toolc.openapi.model import Api, Operation, Slot
from toolc.openapi.schema import Schema
from toolc.words import snake, word_set

_FORMAT = re.compile(r"\.json$|/$")
_LAST_SEGMENT = re.compile(r"[/:][^/:]*$")
_SHAPES_REPLY = word_set(
    """accept alt callback embed exclude expand field_mask fields format include
    opt_fields prefer projection properties range select view"""
)
"""A write's own choice of these must not trim the read, or change its form."""


class RowRead(Struct, frozen=True):
    operation: Operation
    values: Mapping[Slot, Slot]
    """For each of its slots that the write can fill, the write's slot."""
    defaults: Mapping[Slot, Any]
    is_holder: bool = False
    """Whether the row only contains what is written."""


class Alignment(Struct, frozen=True):
    """Where a body and a reply hold the same record, under whatever envelopes."""

    in_body: str = ""
    in_reply: str = ""
    shared: int = 0
    """How many fields they have in common there."""


def row_read(api: Api, op: Operation) -> RowRead | None:
    reads, path = _reads(api), _shape(op.path)
    if keyed := _keyed_by_body(op, reads.get(f"{path}/{{}}")):
        return keyed
    own = [path]
    if route(op).deed:
        own.append(_LAST_SEGMENT.sub("", path))
    for read in filter(None, map(reads.get, own)):
        is_item = _shape(read.path).endswith("}")
        # A POST to a collection has a row of its own, which does not exist yet.
        if is_item or (is_whole_row if op.method == "POST" else _is_single)(read, op):
            return _bound(read, op)
    while "{" in (path := _LAST_SEGMENT.sub("", path)) and "/" in path:
        if path.endswith("}") and path in reads:
            return _bound(reads[path], op, is_holder=True)
    return None


def rows_by_id(api: Api, op: Operation) -> RowRead | None:
    """The read of each row that a write on a collection chooses by its id."""
    path = _shape(op.path)
    # A POST to a collection makes a row, and a collection's ids are not its parent's.
    places = [path] if op.method != "POST" else []
    if route(op).deed or not route(op).is_collection:
        places.append(_LAST_SEGMENT.sub("", path))
    for place in places:
        if not place.endswith("}") and (read := _reads(api).get(f"{place}/{{}}")):
            key = PLACEHOLDER.findall(read.path)[-1]
            things = route(read).things
            noun = noun_of(things[-1].words) if things else ""
            names = (snake(key), f"{noun}_id", "id")
            for slot in op.inputs:
                name = snake(slot.name or "").removesuffix("s")
                if slot.location in ("query", "body") and name in names:
                    found = _bound(read, op)
                    values = {**found.values, Slot("path", key): slot}
                    return RowRead(read, values, found.defaults)
    return None


def is_whole_row(read: Operation, op: Operation) -> bool:
    """Whether a body is the row itself, and not some changes to it.

    It is if it has all the row's fields, or requires one that the row already holds.
    """
    if op.body is None or "json" not in op.body.media_type:
        return False
    body, reply = op.body.schema, answer_of(read)
    place = align(body, reply)
    if place.shared < 2:
        return False
    body = body.properties[place.in_body] if place.in_body else body
    sent = _writable(body)
    held = _writable(dict(_records(reply, place.in_body))[place.in_reply])
    required = sent.intersection(map(snake, body.required)) - {"id"}
    return held <= sent or bool(required and sent <= held and read.path.endswith("}"))


def _writable(record: Schema) -> set[str]:
    return {snake(k) for k, child in record.properties.items() if not child.read_only}


@lru_cache(maxsize=4096)
def align(body: Schema, reply: Schema | None) -> Alignment:
    fields = {k: child for k, child in body.properties.items() if not child.read_only}
    bodies = [("", body)]
    if len(fields) == 1:
        bodies += [(name, it) for name, it in fields.items() if it.is_record]
    best = Alignment()
    for in_body, record in bodies if reply else ():
        names = set(map(snake, record.properties))
        for in_reply, row in _records(reply, in_body):
            shared = len(names.intersection(map(snake, row.properties)))
            if shared > best.shared:
                best = Alignment(in_body, in_reply, shared)
    return best


def _records(reply: Schema | None, envelope: str) -> Iterator[tuple[str, Schema]]:
    """A record with an id is no envelope: what it holds are other things, but a `result`."""
    if reply is None:
        return
    yield "", reply
    for name, child in reply.properties.items():
        wraps = name == envelope or "id" not in reply.properties
        if child.is_record and (wraps or name == "result"):
            yield name, child
            if attributes := child.properties.get("attributes"):
                yield f"{name}.attributes", attributes


def _is_single(read: Operation, op: Operation) -> bool:
    """Whether a path with no key at its end is one thing, as `/settings` is."""
    if not route(read).is_collection or op.method == "PUT":
        return True
    return bool(op.body and align(op.body.schema, answer_of(read)).shared)


def _keyed_by_body(op: Operation, read: Operation | None) -> RowRead | None:
    """`PUT /pets` with an `id` in its body is about `/pets/{petId}`."""
    if read is None or op.method not in ("PUT", "PATCH") or op.path.endswith("}"):
        return None
    key = PLACEHOLDER.findall(read.path)[-1]
    fields = {snake(s.name or ""): s for s in op.inputs if s.location == "body"}
    holder = fields.get(snake(key))
    if holder is None and snake(key).endswith("id"):
        holder = fields.get("id")
    if holder is None:
        return None
    found = _bound(read, op)
    return RowRead(read, {**found.values, Slot("path", key): holder}, found.defaults)


def _bound(read: Operation, op: Operation, *, is_holder: bool = False) -> RowRead:
    keys = zip(*map(PLACEHOLDER.findall, (read.path, op.path)), strict=False)
    values = {Slot("path", theirs): Slot("path", ours) for theirs, ours in keys}
    defaults = {}
    for parameter in (p for p in read.parameters if p.location != "path"):
        slot, name, schema = parameter.slot, snake(parameter.name), parameter.schema
        in_body = Slot("body", parameter.name)
        selects = parameter.required or name.rpartition("_")[2] == "id"
        shapes = name in _SHAPES_REPLY or name.startswith("if_")
        if slot in op.inputs and (parameter.required or not shapes):
            values[slot] = slot
        elif in_body in op.inputs and selects:
            values[slot] = in_body
        elif parameter.required and schema.default is not None:
            defaults[slot] = schema.default
    return RowRead(read, values, defaults, is_holder)


@lru_cache(maxsize=1)
def _reads(api: Api) -> Mapping[str, Operation]:
    gets = (op for op in api.operations.values() if op.method == "GET")
    return {_shape(op.path): op for op in gets}


@lru_cache(maxsize=1 << 15)
def _shape(path: str) -> str:
    return blanked(_FORMAT.sub("", path))

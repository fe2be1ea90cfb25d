"""Which fields of a PUT's body its row can supply, by the schemas of the two."""

from functools import lru_cache

from toolc.facts.answers import schema_at
from toolc.facts.targets import align
from toolc.frozen import replace
from toolc.openapi.schema import Schema
from toolc.runtime.writes.model import Fields
from toolc.words import plural, snake

_DEEPEST = 5
_MOST_NAMES = 300
"""Records deeper than these allow are merged as the reply has them."""


@lru_cache(maxsize=4096)
def kept_fields(body: Schema, reply: Schema | None) -> tuple[Fields, str]:
    """With the envelope of the row in the reply."""
    place = align(body, reply)
    row = reply and schema_at(reply, place.in_reply)
    record = body.properties[place.in_body] if place.in_body else body
    fields = _fields(record, row, 1)
    for depth in range(2, _DEEPEST + 1):
        deeper = _fields(record, row, depth)
        if deeper == fields or _size(deeper) > _MOST_NAMES:
            break
        fields = deeper
    if not (row and row.properties) and "id" not in record.properties:
        fields = replace(fields, skipped=("id",))
    if name := place.in_body:
        fields = Fields(found_at={name: ""}, parts={name: fields}, closed=True)
    return fields, place.in_reply


@lru_cache(maxsize=1 << 14)
def _fields(record: Schema, row: Schema | None, depth: int) -> Fields:
    shown = row.properties if row else {}
    spellings = {snake(name): name for name in shown}
    own = {k: child for k, child in record.properties.items() if not child.read_only}
    kept, found_at, unread, parts = [], {}, [], {}
    # A map takes whatever is not marked as the server's own.
    skipped = {k for k, it in shown.items() if it.read_only or not record.additional}
    skipped = (skipped | record.properties.keys()) - own.keys()
    for name, child in own.items():
        source = name if name in shown else spellings.get(snake(name), name)
        seen = shown.get(source)
        hidden = child.write_only or (child.items or child).format == "binary"
        if seen and _fits(child, seen) and not hidden:
            if source == name:
                kept.append(name)
            else:
                found_at[name] = source
        elif not hidden and (path := _id_path(name, child, row)):
            found_at[name] = path
        elif not hidden and seen and _is_labelled(child, seen):
            found_at[name] = f"{source}.value"
        else:
            unread.append(name)
            skipped.update([name] if hidden or name in shown else ())
        inner = child.items or child
        if inner.is_record and depth > 1 and inner is not record:
            part = _fields(inner, seen and (seen.items or seen), depth - 1)
            # A list is given whole or kept whole, so only its exceptions matter.
            if not child.items or part.found_at or part.unread or part.skipped:
                parts[name] = part
        elif kept[-1:] == [name] and _is_free_form(child):
            parts[name] = Fields()
    variants = [tuple(k for k in v.properties if k in own) for v in record.variants]
    return Fields(
        tuple(kept),
        found_at,
        tuple(unread),
        tuple(sorted(skipped)),
        record.is_closed,
        {k: _default(own[k]) for k in sorted(record.required) if k in own},
        tuple(name for name, child in own.items() if child.nullable),
        parts,
        tuple(variants) if len(set(variants)) > 1 else (),
        next((name for name in own if variants and _is_tag(name, record)), None),
    )


def _is_free_form(schema: Schema) -> bool:
    """A record whose fields are not declared, unlike a map, whose values are of one type."""
    is_map = schema.additional and schema.additional.types
    return schema.types == ("object",) and not (schema.properties or is_map)


def _fits(written: Schema, read: Schema) -> bool:
    if not (written.types and read.types):
        return True
    taken = {*written.types, *(["integer"] if "number" in written.types else [])}
    given = {"integer" if kind == "number" else kind for kind in read.types}
    if written.items and read.items and written.items is not written:
        return _fits_flat(written.items, read.items)
    return given <= taken


def _fits_flat(written: Schema, read: Schema) -> bool:
    return bool(written.items and read.items) or _fits(written, read)


def _id_path(name: str, written: Schema, row: Schema | None) -> str | None:
    """`owner.id`, where the body takes an id and the read gives the whole record."""
    words, value = snake(name), written.items or written
    stem = words.removesuffix("_ids").removesuffix("_id")
    # A text that is not called an id may be the record's name or its address.
    if row is None or (stem == words and value.types != ("integer",)):
        return None
    for key, seen in row.properties.items():
        if snake(key) in (stem, plural(stem)) and bool(seen.items) == bool(
            written.items
        ):
            id = (seen.items or seen).properties.get("id")
            if id and _fits(value, id):
                return f"{key}.id"
    return None


def _is_labelled(written: Schema, read: Schema) -> bool:
    """Whether the read gives a choice as `{"value": "active", "label": "Active"}`."""
    value = read.properties.get("value")
    return bool(written.enum and value and _fits(written, value))


def _is_tag(name: str, record: Schema) -> bool:
    fields = [variant.properties.get(name) for variant in record.variants]
    choices = {repr(it.enum) if it and it.enum else None for it in fields}
    return len(choices) > 1 and None not in choices


def _default(schema: Schema) -> object:
    return schema.default if isinstance(schema.default, str | int | float) else None


def _size(fields: Fields) -> int:
    own = len(fields.names) + len(fields.skipped)
    return own + sum(map(_size, fields.parts.values()))

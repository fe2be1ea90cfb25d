"""What a model reads about one argument: its meaning, its form and where to get it."""

from functools import lru_cache
from itertools import islice
from typing import Any

from toolc.design.arguments.controls import needs_value_or_null
from toolc.design.arguments.moments import local_form
from toolc.design.arguments.schemas import OR_CLEAR, describe, keeps_rules, restates
from toolc.design.arguments.unions import variant_note, variant_texts
from toolc.design.descriptions import prose
from toolc.design.descriptions.shortening import shortened
from toolc.design.model import Argument
from toolc.design.related_tools import Source
from toolc.facts.marked_fields import is_marked
from toolc.facts.optional_bodies import can_omit_body
from toolc.facts.resources import OPAQUE, spelled
from toolc.facts.rows import entity_schema
from toolc.openapi import media
from toolc.openapi.schema import Schema
from toolc.runtime.secrets import is_secret, mask
from toolc.words import last_word, plural, split, word_set
from toolc.workflows.inferred.row_names import STAND_IN
from toolc.workflows.model import Listing

_LONGEST_SAMPLE = 40
_LONGEST_NAME = 64
_OF_IDS = word_set("id identifier identifies identifying ids uuid")
_STRATEGIC = 'Lists merge by key; `"$patch": "delete"` in a member removes it.'
_SAMPLES = {"date-time": "2030-01-31T09:00:00Z", "date": "2030-01-31"}


def about(
    argument: Argument,
    source: Source | None,
    limit: int,
    *,
    encoded: bool,
    invent: bool,
) -> str:
    """With `invent`, a moment that has no example is given one."""
    parameter, op, name = argument.parameter, argument.operation, argument.wire_name
    if argument.lookup and argument.lookup.sends == "id":
        return _takes_name(argument, argument.lookup.listing, limit)
    fixed = _whole_text(argument, limit)
    text = parameter.description or parameter.schema.description
    if not (text or source):
        text = _implied(argument)
    text = text if fixed is None else ""
    form = describe(text, argument.name, parameter.schema, limit, encoded=encoded)
    parts = [f"{fixed or ''} {form}".strip()]
    if name and not name.isascii() and name not in parts[0]:
        # Its own name had to be ASCII, and may have kept nothing of this one.
        parts.insert(0, f"`{prose.plain(name, _LONGEST_NAME)}`.")
    if parameter.deprecated and "deprecated" not in parts[-1].lower():
        parts.insert(0, "Deprecated.")
    if op.body and argument.location == "body" and limit:
        kind = media.kind(op.body.media_type)
        is_file = (parameter.schema.items or parameter.schema).format == "binary"
        if name in op.body.files if name else is_file and kind == "binary":
            parts.append("Text as it is, or bytes as a base64 `data:` URL.")
        if "strategic-merge" in op.body.media_type and (
            not name or _nests(parameter.schema)
        ):
            parts.append(_STRATEGIC)
        if name:
            parts.append(variant_note(op.body.schema, name))
            parts.append(_if_any_field(argument))
        elif kind not in ("json", "form", "multipart"):
            parts.append(f"Sent as {prose.plain(op.body.media_type, _LONGEST_NAME)}.")
    if argument.location == "lookup":
        parts.append("Needed only to look up a name.")
    if needs_value_or_null(op, parameter):
        parts.append(OR_CLEAR)
    said = " ".join(filter(None, parts))
    if source and limit:
        said += f" The `{source.field}` from {source.tool}."
    elif limit and not (encoded or argument.said):
        sample = sample_of(argument, invent=invent)
        said += "" if sample is None or str(sample) in said else f" Example: {sample}"
    return said.lstrip()


def unabridged(argument: Argument) -> str:
    """All that the spec says of it, for search to show."""
    parameter = argument.parameter
    if _whole_text(argument, 1) is not None:
        return ""
    return _in_full(
        parameter.description or parameter.schema.description, argument.name
    )


@lru_cache(maxsize=1 << 14)
def _in_full(text: str, name: str) -> str:
    said = prose.sentences(text, examples=True)
    return " ".join(said[1:] if said and restates(said[0], name) else said)


def _whole_text(argument: Argument, limit: int) -> str | None:
    """One that may not be shortened: the user's own, or those of several variants."""
    if argument.said:
        return prose.as_written(argument.said)
    body = argument.operation.body
    if body and argument.location == "body" and argument.wire_name:
        texts = variant_texts(body.schema, argument.wire_name)
        return texts if limit or texts is None else ""
    return None


def _if_any_field(argument: Argument) -> str:
    if not goes_with_body(argument) or argument.parameter.schema.nullable:
        return ""
    fields = (slot for slot in argument.operation.inputs if slot.location == "body")
    has_others = any(islice(fields, 1, None))
    return "Required if the body has any other field." if has_others else ""


def goes_with_body(argument: Argument) -> bool:
    """Whether it is required only of a call that sends the body."""
    needed = argument.location == "body" and argument.parameter.required
    return needed and not argument.required and can_omit_body(argument.operation)


def is_undescribed(argument: Argument) -> bool:
    parameter = argument.parameter
    return not (
        parameter.description or parameter.schema.description or argument.lookup
    )


def sample_of(argument: Argument, *, invent: bool = True) -> Any:
    """The spec's example or, with `invent`, one that suits its format."""
    parameter, schema = argument.parameter, argument.parameter.schema
    sample = schema.example if parameter.example is None else parameter.example
    if sample is None and invent and schema.format in _SAMPLES:
        sample = None if local_form(schema) else _SAMPLES[schema.format]
    if schema.enum or type(sample) not in (str, int, float):
        return None
    text = str(sample)
    plain = text.isprintable() and 0 < len(text) <= _LONGEST_SAMPLE
    named = is_secret(parameter.name) or is_marked(parameter.name, schema)
    secret = named or _looks_secret(text)
    return sample if plain and not secret and keeps_rules(schema, sample) else None


@lru_cache(maxsize=4096)
def _looks_secret(text: str) -> bool:
    return bool(mask(text) != text)


def _implied(argument: Argument) -> str:
    """What structure shows of a field that the spec does not describe, if anything."""
    op, name, location = argument.operation, argument.wire_name, argument.location
    if name is None:
        return f"The whole {location}."
    if not name.isascii():
        return ""
    if location == "header" and name.lower() == "if-match":
        return "The `etag` that a read showed, with its quotes."
    entity = entity_schema(op)
    # Only a field that the entity has is sure to belong to it, or to filter it.
    if returned := entity and entity.properties.get(name):
        if location == "body" and op.effect != "read":
            alike = returned.types == argument.parameter.schema.types
            return returned.description if alike and not _nests(returned) else ""
        if location == "query" and op.rows is not None:
            return f"Filter by {' '.join(split(name))}."
    return ""


def _nests(schema: Schema) -> bool:
    return (schema.items or schema).is_record


def _takes_name(argument: Argument, listing: Listing, limit: int) -> str:
    many = argument.parameter.schema.items is not None or argument.joined
    field = listing.name_fields[0]
    is_name = "+" in field or field == STAND_IN
    field = "name" if is_name else " ".join(split(field.rpartition(".")[2]))
    thing = " ".join(spelled(split(listing.noun), argument.operation))
    field = (field or "name").removeprefix(f"{thing} ")
    thing = thing.removesuffix(f" {field}")
    # A row may have an id that is not what the path takes.
    key = argument.operation.takes.get(argument.wire_name or "", "id")
    key = "id" if last_word(key) in OPAQUE else " ".join(split(key))
    takes = f"{thing} {plural(field)} or ids" if many else f"{thing} {field} or {key}"
    takes += ", separated by commas" if argument.joined else ""
    # The spec's own words stay where they tell more than that it is an id.
    said = prose.sentences(argument.parameter.description)
    more = (s for s in said if _OF_IDS.isdisjoint(split(s)))
    kept = prose.as_written(argument.said) or shortened(tuple(more), limit)
    return f"{kept} {prose.sentence(takes)}".lstrip()

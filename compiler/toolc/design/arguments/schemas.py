"""A spec's schema in the closed dialect that every provider's strict mode can be given."""

import re
from functools import cache, lru_cache
from typing import Any

from msgspec import Struct

from toolc.design.arguments.base64_fields import (
    BASE64_FORMATS,
    is_base64,
    mentions_base64,
)
from toolc.design.arguments.folding import Definitions, Json, writable
from toolc.design.arguments.moments import local_form
from toolc.design.arguments.outlines import outline
from toolc.design.arguments.unions import variant_needs, variant_note, variant_texts
from toolc.design.descriptions import prose
from toolc.design.descriptions.shortening import shortened
from toolc.frozen import replace
from toolc.openapi.schema import Schema
from toolc.runtime.tools.functions import folded
from toolc.runtime.values import JSON_TYPES
from toolc.words import split, word_set

FORMATS = word_set("date-time date time duration email hostname ipv4 ipv6 uuid uri")
SCALARS = word_set("string integer number boolean")
PLAIN_TEXT = Schema.of({"type": "string"})
_PLAIN_TEXTS = Schema.of({"type": "array", "items": {"type": "string"}})
OR_CLEAR = "Give it, or name it in clear_fields."
# What every provider takes as a property's name; nested keys keep their wire names.
_PORTABLE_KEY = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")
_UNSHOWABLE = re.compile(r'["\n\r]')
# Bounds at the ends of a machine integer tell a model nothing.
_MACHINE_BOUNDS = (2**31 - 1, 2**31, 2**32 - 1)
_LARGEST_BOUND = 2**53 - 1
_OVERHEAD = 24


class Detail(Struct, frozen=True):
    """How much of an argument is spelled out."""

    depth: int
    """Levels of objects. Deeper ones are folded into JSON text."""
    text: int
    """Characters of the argument's description."""
    nested_text: int
    sketch: int
    """Characters that outline a folded value."""
    enum: int
    """Characters of an enum or a pattern. A longer one is still enforced."""
    main_sketch: int = 0
    """In place of `sketch`, for the tool's main object when it is folded whole."""
    clears: bool = False
    """Whether `clear_fields` reaches these fields, to send a null for a required one."""
    merges: bool = False
    """Whether the row supplies the required fields that are left out."""


class Written(Struct, frozen=True):
    schema: Json
    size: int
    """Roughly its characters as the model sees it, known without writing it out."""


class SchemaWriter:
    def __init__(self) -> None:
        self.definitions = Definitions()
        self._nested: dict[tuple[Schema, str, int, Detail, bool, str], Written] = {}
        self._structure = cache(self._spell_out)

    def write(
        self, schema: Schema, name: str, about: str, detail: Detail, depth: int
    ) -> Written:
        """The schema of an argument or a field, with `about` as its description."""
        inner = replace(detail, main_sketch=0) if detail.main_sketch else detail
        written = self._structure(schema, inner, depth)
        if written is None:
            limit = max(detail.sketch, detail.main_sketch)
            text = f"{about} JSON text: {outline(schema, limit)}".strip(": ")
            exact = self.definitions.exact(schema, name)
            return Written(folded(exact, text), len(text) + _OVERHEAD * 2)
        if not about:
            return written
        text = f"{about} {written.schema.get('description', '')}".rstrip()
        size = written.size + len(about) + _OVERHEAD
        return Written({**written.schema, "description": text}, size)

    def _spell_out(self, schema: Schema, detail: Detail, depth: int) -> Written | None:
        if schema.is_record:
            return self._record(schema, detail, depth)
        # A choice among constants is one enum, however many branches spell it.
        scalar = schema.types and SCALARS.issuperset(schema.types)
        if schema.variants and not (
            scalar and (schema.enum or _is_open_choice(schema))
        ):
            return self._union(schema, detail, depth)
        if schema.types == ("array",) and schema.items:
            flat = not (schema.items.items or schema.items.variants)
            inner = None
            if detail.clears or detail.merges:
                detail = replace(detail, clears=False, merges=False)
            if flat or depth:
                inner = self._structure(schema.items, detail, depth - (not flat))
            if inner and schema.items.nullable:
                inner = _or_null(inner)
            return inner and Written(
                {"type": "array", "items": inner.schema, **_constraints(schema)},
                inner.size + _OVERHEAD,
            )
        types = schema.types or _types_of_sample(schema)
        if not (types and SCALARS.issuperset(types)):
            return None
        branches = [_scalar(schema, kind, detail) for kind in types]
        return _either(branches) if branches[1:] else branches[0]

    def _record(self, schema: Schema, detail: Detail, depth: int) -> Written | None:
        fields = writable(schema)
        if not depth or not fields or schema.additional:
            return None
        if not all(map(_PORTABLE_KEY.fullmatch, fields)):
            return None
        # One outline says more, in fewer tokens, than a JSON text for each field.
        nested = sum((it.items or it).is_record for it in fields.values())
        if depth == 1 and 2 * nested > len(fields):
            return None
        properties, required, size = {}, [], _OVERHEAD * 2
        for key, child in fields.items():
            note = variant_note(schema, key) if detail.nested_text else ""
            needed = key in schema.required and not detail.merges
            if needed and child.nullable and detail.clears:
                note = OR_CLEAR
            elif needed:
                required.append(key)
            field = self._field(schema, key, child, note, detail, depth - 1)
            if key in required and child.nullable:
                field = _or_null(field)
            properties[key] = field.schema
            size += field.size + len(key)
        # The API applies these: a strict model's nulls would be counted as fields.
        limits: Json = (
            {"x-size": dict(schema.constraints)} if schema.constraints else {}
        )
        limits |= {} if detail.merges else variant_needs(schema)
        return Written(record(properties, required) | limits, size)

    def _field(
        self,
        parent: Schema,
        key: str,
        schema: Schema,
        note: str,
        detail: Detail,
        depth: int,
    ) -> Written:
        depth = 0 if parent in (schema, schema.items) else depth
        encoded = is_base64(key, schema, parent)
        if (texts := variant_texts(parent, key)) is not None and detail.nested_text:
            note = f"{texts} {note}".strip()
        text = schema.description if texts is None else ""
        memo = (schema, key, depth, detail, encoded, f"{text}{note}")
        if memo not in self._nested:
            said = describe(text, key, schema, detail.nested_text, encoded=encoded)
            about = f"{said} {note}".strip()
            shown = as_text(schema) if encoded else schema
            written = self.write(shown, key, about, detail, depth)
            if schema.default is not None:
                noted = written.schema | {"x-default": schema.default}
                written = Written(noted, written.size)
            self._nested[memo] = written
        return self._nested[memo]

    def _union(self, schema: Schema, detail: Detail, depth: int) -> Written | None:
        branches: list[Written] = []
        for variant in schema.variants:
            branch = self._structure(variant, detail, depth)
            if branch is None:
                return None
            inner = branch.schema.get("anyOf", [branch.schema])
            branches += [Written(one, branch.size // len(inner)) for one in inner]
        return _either(branches)


def _is_open_choice(schema: Schema) -> bool:
    return len(schema.types) == 1 and bool(schema.suggested)


def as_text(schema: Schema) -> Schema:
    """Text with no rules, or a list of it, for a value that is turned into this one."""
    return _PLAIN_TEXTS if schema.items else PLAIN_TEXT


def record(properties: Json, required: list[str]) -> Json:
    return {
        "type": "object",
        "properties": properties,
        **({"required": required} if required else {}),
        "additionalProperties": False,
    }


@lru_cache(maxsize=1 << 14)
def describe(text: str, name: str, schema: Schema, limit: int, *, encoded: bool) -> str:
    """What `text` says beyond the name, and how to give a value that stands for bytes."""
    parts = prose.sentences(text, examples=True) if text and limit else ()
    if parts and restates(parts[0], name):
        parts = parts[1:]
    if encoded:
        kept = shortened(tuple(p for p in parts if not mentions_base64(p)), limit)
        return f"{kept} Plain text or a `data:` URL: it is encoded for you.".lstrip()
    kept, form = shortened(parts, limit), (schema.items or schema).format
    if form == "binary":
        return f"{kept} The content itself, never a path.".lstrip()
    if form in BASE64_FORMATS and not mentions_base64(kept):
        return f"{kept} In base64.".lstrip()
    return kept


def restates(sentence: str, name: str) -> bool:
    """Whether it is the name again, as "The start date." is of `start_date`."""
    if len(sentence) > len(name) + len("The .") or not sentence.isascii():
        return False
    return split(sentence.removeprefix("The ")) == split(name)


def keeps_rules(schema: Schema, value: Any) -> bool:
    """Whether a default or an example passes the constraints that stand beside it."""
    rules = dict(schema.constraints)
    if schema.format in FORMATS and not local_form(schema):
        rules["format"] = schema.format
    if not rules:
        return True
    import jsonschema_rs

    return jsonschema_rs.is_valid(rules, value, validate_formats=True)


def _scalar(schema: Schema, kind: str, detail: Detail) -> Written:
    out: Json = {"type": kind}
    size = _OVERHEAD
    named = schema.suggested or schema.enum or ()
    values = [value for value in named if type_of(value, kind) == kind] if named else []
    listed = ", ".join(map(str, values))
    if values and schema.suggested:
        listed = prose.plain(listed, max(detail.enum // 2, 40))
        out["description"] = f"Any value, such as: {listed}"
        size += len(listed)
    elif values:
        if len(listed) <= detail.enum and not _UNSHOWABLE.search(listed):
            out["enum"] = values
        else:
            out["x-enum"] = values
            listed = prose.plain(listed, max(detail.enum // 3, 40))
            out["description"] = f"One of {len(values)} values: {listed}"
        return Written(out, size + len(listed))
    if kind == "string" and (form := local_form(schema)):
        out["description"] = f"As {form}, with no offset."
    elif kind == "string" and schema.format in FORMATS:
        out["format"] = schema.format
    elif kind == "string" and schema.format in BASE64_FORMATS:
        out["contentEncoding"] = "base64"
    if schema.constraints:
        out |= _constraints(schema, kind)
    if len(out.get("pattern", "")) > detail.enum:
        # No projection shows a conditional, and every validator applies it.
        out |= {"if": True, "then": {"pattern": out.pop("pattern")}}
    return Written(out, size + _OVERHEAD * (len(out) - 1) + len(out.get("pattern", "")))


def _constraints(schema: Schema, kind: str = "array") -> Json:
    return {
        key: value
        for key, value in schema.constraints.items()
        if _constrained_type(key) == ("number" if kind == "integer" else kind)
        and (isinstance(value, str) or _is_telling(abs(value)))
    }


def _is_telling(bound: float) -> bool:
    return bound < _LARGEST_BOUND and bound not in _MACHINE_BOUNDS


def _constrained_type(keyword: str) -> str:
    if keyword.endswith("Items"):
        return "array"
    return "string" if keyword.endswith(("Length", "pattern")) else "number"


def _either(branches: list[Written]) -> Written | None:
    """Branches of distinct types, so that a value shows which one it means."""
    by_type: dict[str, Json] = {}
    given = [branch.schema for branch in branches]
    for branch in given:
        kind = branch["type"]
        other = by_type.setdefault(kind, branch)
        if other == branch:
            continue
        if kind not in SCALARS:
            return None
        by_type[kind] = {"type": kind}
        if "enum" in other and "enum" in branch:
            by_type[kind]["enum"] = list(dict.fromkeys(other["enum"] + branch["enum"]))
    if by_type.get("number") == {"type": "number"}:
        by_type.pop("integer", None)
    size = sum(branch.size for branch in branches)
    schemas = list(by_type.values())
    merged = schemas[0] if len(schemas) == 1 else {"anyOf": schemas}
    if any(it not in schemas and "enum" not in it for it in given):
        # The API still applies each one's own rules.
        merged = merged | {"x-anyOf": given}
    return Written(merged, size)


def _or_null(written: Written) -> Written:
    """For a place that cannot be left out, where null therefore means null."""
    if "contentSchema" in written.schema:
        return written
    inner = dict(written.schema)
    about = {"description": inner.pop("description")} if "description" in inner else {}
    branches = [*inner.get("anyOf", [inner]), {"type": "null"}]
    if "anyOf" in inner and "x-anyOf" in inner:
        about["x-anyOf"] = [*inner["x-anyOf"], {"type": "null"}]
    return Written({**about, "anyOf": branches}, written.size + _OVERHEAD * 2)


def _types_of_sample(schema: Schema) -> tuple[str, ...]:
    sample = schema.default if schema.example is None else schema.example
    return () if sample is None else (type_of(sample, "number"),)


def type_of(value: Any, wanted: str = "") -> str:
    """A value's JSON type. An integer is a number too, where that is wanted."""
    kind = JSON_TYPES.get(type(value), "object")
    return "number" if (kind, wanted) == ("integer", "number") else kind

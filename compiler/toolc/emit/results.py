"""schemas/results.json: the fields that the spec promises in each answer, for `diff`.

A value is a type, `any` or `null`; `#name`, for a record; `[value]`, for a list;
`{"*": value}`, for a map; a mapping by type, for a union; or None, if it lies too deep.
`always` has each record's fields that are required and never null, and `enveloped` the
rows or the item that a tool takes out of an answer.
"""

from collections import Counter, deque
from typing import Any

from toolc.design.arguments.folding import Json
from toolc.facts.model import Api
from toolc.facts.rows import entity_schema, item_path
from toolc.openapi.schema import ANY, Schema

RESULTS = "schemas/results.json"
# Unions of recursive records can be merged without end.
_DEEPEST = 8


def results(api: Api) -> Json:
    names: dict[Schema, str] = {}
    uses = Counter[str]()
    waiting = deque[tuple[Schema, int]]()

    def value(schema: Schema, place: str, depth: int) -> Any:
        if schema in names:
            return f"#{names[schema]}"
        if len(types := schema.types) == 1:
            return typed(schema, types[0], place, depth)
        if not types:
            return "null" if schema.is_null else "any"
        return {it: typed(schema.of_type(it), it, place, depth) for it in types}

    def typed(schema: Schema, kind: str, place: str, depth: int) -> Any:
        if kind not in ("object", "array"):
            return kind
        if not depth:
            return None
        if kind == "array":
            return [value(schema.items or ANY, place, depth - 1)]
        if schema.properties and schema not in names:
            name = schema.name or place
            uses[name] += 1
            names[schema] = name if uses[name] == 1 else f"{name}~{uses[name]}"
            waiting.append((schema, depth - 1))
        if schema.properties:
            return f"#{names[schema]}"
        return (
            {"*": value(schema.additional, place, depth - 1)}
            if schema.additional
            else kind
        )

    answers, enveloped = {}, {}
    for key, op in sorted(api.operations.items()):
        if op.success.schema:
            answers[key] = value(op.success.schema, key, _DEEPEST)
            if (path := op.rows or item_path(op)) and (entity := entity_schema(op)):
                inner = value(entity, key, _DEEPEST)
                enveloped[key] = {"in": path, "value": [inner] if op.rows else inner}
    records, always, variants = {}, {}, {}
    while waiting:
        record, depth = waiting.popleft()
        name = names[record]
        fields = {k: it for k, it in record.properties.items() if not it.write_only}
        records[name] = {k: value(it, f"{name}.{k}", depth) for k, it in fields.items()}
        if sure := [
            k for k in record.required if k in fields and not fields[k].nullable
        ]:
            always[name] = sorted(sure)
        if known := {
            _label(it): it for it in record.variants if it.is_record and _label(it)
        }:
            variants[name] = {
                k: value(it, f"{name}.{k}", depth) for k, it in known.items()
            }
    return {
        "answers": answers,
        "enveloped": enveloped,
        "or_null": [
            key
            for key in answers
            if (it := api.operations[key].success.schema) and it.nullable
        ],
        "records": dict(sorted(records.items())),
        "always": dict(sorted(always.items())),
        "variants": dict(sorted(variants.items())),
    }


def _label(variant: Schema) -> str:
    """What tells a variant from the others in the next version: its tag, or its name."""
    fields = variant.properties.items()
    tags = (f"{key}={it.enum[0]}" for key, it in fields if it.enum and not it.enum[1:])
    return ", ".join(tags) or variant.name or ""

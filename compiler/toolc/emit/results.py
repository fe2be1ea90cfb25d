"""schemas/results.json: the fields that the spec promises in each answer, for `diff`.

A value is its types, such as `number|string` or `any`; `#name`, for a record; `[value]`,
for a list; `{"*": value}`, for a map; or null, if it lies too deep.
"""

from collections import Counter, deque
from typing import Any

from toolc.design.arguments.folding import Json
from toolc.facts.model import Api
from toolc.openapi.schema import Schema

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
        if schema.types in (("object",), ("array",)):
            if not depth:
                return None
            if schema.items:
                return [value(schema.items, place, depth - 1)]
            if schema.properties:
                name = schema.name or place
                uses[name] += 1
                names[schema] = name if uses[name] == 1 else f"{name}~{uses[name]}"
                waiting.append((schema, depth - 1))
                return f"#{names[schema]}"
            if schema.additional:
                return {"*": value(schema.additional, place, depth - 1)}
        return "|".join(schema.types) or "any"

    answers = {
        key: value(op.success.schema, key, _DEEPEST)
        for key, op in sorted(api.operations.items())
        if op.success.schema
    }
    records = {}
    while waiting:
        record, depth = waiting.popleft()
        records[names[record]] = {
            key: value(field, f"{names[record]}.{key}", depth)
            for key, field in record.properties.items()
            if not field.write_only
        }
    return {"answers": answers, "records": dict(sorted(records.items()))}

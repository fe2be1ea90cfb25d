"""The arguments that toolc adds to a tool. Each is paid for in every tool, so is brief.

An optional one has `x-unset`, the value that a model gives when it has none to give. A
strict schema can then require it, and spends no budget on it. An empty one is left out
before the call runs.
"""

from collections.abc import Iterator, Mapping

from toolc.design.arguments.folding import Json
from toolc.design.arguments.sql import sql_argument
from toolc.design.model import Draft
from toolc.design.repeats import write_of
from toolc.design.shapes.entities import ShapeDesign
from toolc.facts.logs import lists_lines
from toolc.facts.model import Api, Operation
from toolc.openapi import media
from toolc.openapi.model import Parameter, per_operation
from toolc.openapi.schema import Schema
from toolc.runtime.tools.functions import DRY_RUN, REASON, SEND_AGAIN, again_argument

_STRINGS = {"type": "array", "items": {"type": "string"}, "x-unset": []}
_CONTROLS: Mapping[str, Json] = {
    "dry_run": DRY_RUN,
    "reason": REASON,
    "clear_fields": {
        **_STRINGS,
        "description": "Fields to set to null, as dotted paths.",
    },
    "search": {
        "type": "string",
        "description": "Show only lines with this literal text.",
        "x-unset": "",
    },
    "context_lines": {
        "type": "integer",
        "minimum": 0,
        "maximum": 50,
        "description": "Lines around each match.",
        "x-unset": 2,
    },
    "max_results": {
        "type": "integer",
        "minimum": 1,
        "description": "Most rows to return.",
        "x-unset": 30,
    },
    "cursor": {"type": "string", "description": "From a cut result.", "x-unset": ""},
    "fields": {**_STRINGS, "description": "Only these fields."},
    "response_format": {
        "type": "string",
        "enum": ["concise", "detailed"],
        "description": "Default concise.",
        "x-unset": "concise",
    },
}
_CLEARS_ON_PURPOSE = {
    **_STRINGS,
    "description": "Fields to clear, as dotted paths; * for all not given.",
}
REQUIRED = ("dry_run", "reason")


def controls(draft: Draft, api: Api, shapes: Mapping[str, ShapeDesign | None]) -> Json:
    added: Json = {}
    if optional := [step.name for step in draft.workflow.steps if step.optional]:
        added["include"] = {
            "type": "array",
            "items": {"type": "string", "enum": optional},
            "description": "Further parts to fetch.",
            "x-unset": [],
        }
    added |= {name: _CONTROLS[name] for name in _wanted(draft, api, shapes)}
    added |= sql_argument(draft, api)
    if "clear_fields" in added and draft.writes[0].merge:
        added["clear_fields"] = _CLEARS_ON_PURPOSE
    if write_of(api, draft).value == "adds":
        again = again_argument([a.name for a in draft.arguments])
        added[again] = SEND_AGAIN | {"x-unset": False}
    return added


def may_list(op: Operation) -> bool:
    """A read whose answer the spec does not describe may turn out to be a list."""
    return op.facts.rows.value is not None


def clears(draft: Draft, api: Api) -> bool:
    """Whether the tool takes `clear_fields`."""
    steps = draft.workflow.steps
    writes = [s for s in steps if api.operations[s.operation].effect != "read"]
    # With two bodies, a path would not say which is meant.
    merges = any(endpoint.merge for endpoint in draft.writes)
    return writes == [draft.anchor_step] and (merges or _takes_null(draft.anchor))


def needs_value_or_null(op: Operation, parameter: Parameter) -> bool:
    """Whether a field is required, and `clear_fields` can stand in for it with null."""
    in_body = parameter.location == "body" and parameter.schema.nullable
    is_field = in_body and op.body is not None and op.body.schema.is_record
    return parameter.required and is_field and op.effect != "read" and _takes_null(op)


def is_text(op: Operation) -> bool:
    answer = op.success.media_type
    if answer is None:
        return False
    schema = op.success.schema
    return media.kind(answer) != "json" or bool(schema and schema.types == ("string",))


def _wanted(
    draft: Draft, api: Api, shapes: Mapping[str, ShapeDesign | None]
) -> Iterator[str]:
    steps = draft.workflow.steps
    if draft.effect != "read":
        yield "dry_run"
        if draft.effect == "destructive" or draft.config.reason:
            yield "reason"
        if clears(draft, api):
            yield "clear_fields"
        if draft.anchor.rows is not None and draft.anchor_step.shown:
            yield "fields"
    else:
        shape = shapes.get(draft.anchor.key)
        shown = [api.operations[step.operation] for step in steps if step.shown]
        # With no shape, nothing is known of the reply, so it may well be long text.
        in_item = draft.anchor.rows is None and (shape is None or shape.holds_text)
        has_lines = lists_lines(draft.anchor) or any(map(is_text, shown))
        if in_item or has_lines or any(step.search for step in steps):
            yield from ("search", "context_lines")
        if draft.pages and may_list(draft.anchor):
            yield from ("max_results", "cursor")
        if not all(map(is_text, shown)):
            yield "fields"
    yield "response_format"


@per_operation
def _takes_null(op: Operation) -> bool:
    if op.body is None or media.kind(op.body.media_type) != "json":
        return False
    schema = op.body.schema
    return (schema.is_record and op.method == "PATCH") or _has_nullable(schema, 3)


def _has_nullable(schema: Schema, depth: int) -> bool:
    return any(
        child.nullable or (depth > 1 and _has_nullable(child, depth - 1))
        for child in (schema.items or schema).properties.values()
        if not child.read_only
    )

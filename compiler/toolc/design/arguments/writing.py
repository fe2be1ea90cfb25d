"""One argument's schema and description, at a given level of detail."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from toolc.design.arguments import controls
from toolc.design.arguments.folding import Json
from toolc.design.arguments.schemas import (
    Detail,
    SchemaWriter,
    Written,
    as_text,
    keeps_rules,
    type_of,
)
from toolc.design.changes import overwrites
from toolc.design.descriptions import arguments as argument_texts
from toolc.design.endpoints import Wiring
from toolc.design.model import Argument, Draft
from toolc.design.related_tools import RelatedTools
from toolc.design.shapes.entities import ShapeDesign
from toolc.facts.model import Api, Operation
from toolc.frozen import replace
from toolc.openapi.schema import Schema

_TEXT_OF_REQUIRED = 240
_LEFTOVERS_SKETCH = 1500


class ArgumentWriter:
    def __init__(
        self,
        api: Api,
        related: RelatedTools,
        wirings: Mapping[str, Wiring],
        shapes: Mapping[str, ShapeDesign | None],
    ) -> None:
        self.schemas = SchemaWriter()
        self._api, self._related = api, related
        self._wirings, self._shapes = wirings, shapes

    def write(
        self, draft: Draft, argument: Argument, detail: Detail, is_main: bool
    ) -> Written:
        schema = argument.parameter.schema
        if not is_main:
            detail = _lesser(detail)
        is_rest = (
            argument.wire_name is None
            and argument.slot not in argument.operation.inputs
        )
        if is_rest and schema.is_record:
            # Its outline is the only place where these fields are named.
            detail = replace(detail, sketch=_LEFTOVERS_SKETCH)
        elif argument.required and argument.location != "path" and detail.text:
            # Every call gives it, and its unit or format is often in a later sentence.
            detail = replace(detail, text=_TEXT_OF_REQUIRED)
        if schema.is_record and argument.location == "body" and argument.wire_name:
            detail = replace(detail, clears=controls.clears(draft, self._api))
        endpoint = self._wirings[argument.operation.key].endpoint
        if argument.location == "body" and endpoint.merge and endpoint.target:
            part = endpoint.merge.parts.get(argument.wire_name or "")
            detail = replace(
                detail,
                merges=bool(part and schema.is_record and (part.kept or part.found_at)),
            )
        encoded = argument.location == "body" and argument.wire_name in endpoint.base64
        source = None
        takes_name = argument.lookup and argument.lookup.sends == "id"
        if takes_name or encoded or _is_untyped_text(argument):
            schema = as_text(schema)
        elif argument.required:
            source = self._related.source(draft, argument, self._shapes)
        # One sample shows the form of all the tool's moments.
        invent = argument.required or bool(
            schema.format and _first_in_format(draft, schema.format) is argument
        )
        about = argument_texts.about(
            argument, source, detail.text, encoded=encoded, invent=invent
        )
        written = self.schemas.write(schema, argument.name, about, detail, detail.depth)
        extra: Json = {"x-source": source.tool} if source else {}
        if argument_texts.goes_with_body(argument):
            extra["x-with-body"] = True
        if argument.location == "body" and _is_patch(argument.operation, schema):
            extra["x-patch"] = True
        default = argument.default
        # A model that is shown a default tends to send it.
        if (
            default is None
            and schema.default is not None
            and not (
                overwrites(argument.operation, argument.slot)
                or (endpoint.preview and endpoint.preview.slot == str(argument.slot))
            )
        ):
            default = schema.default
        if _can_show(default, written.schema, detail) and keeps_rules(schema, default):
            extra["default"] = default
        elif isinstance(default, (list, dict)):
            extra["x-default"] = default
        size = written.size + 2 * len(argument.name) + 24 * len(extra)
        if draft.withheld and is_rest and "contentSchema" in written.schema:
            others = {"propertyNames": {"not": {"enum": list(draft.withheld)}}}
            extra["contentSchema"] = written.schema["contentSchema"] | others
        if is_main and "contentSchema" in written.schema:
            extra["x-main"] = True
        if (
            whole := argument_texts.unabridged(argument)
        ) not in about and not takes_name:
            extra["x-description"] = whole
        return Written(written.schema | extra, size)


@cache
def _lesser(detail: Detail) -> Detail:
    return replace(detail, main_sketch=0)


def _first_in_format(draft: Draft, form: str) -> Argument | None:
    return next((a for a in draft.arguments if a.parameter.schema.format == form), None)


def _can_show(default: Any, shown: Json, detail: Detail) -> bool:
    if default in (None, "") or isinstance(default, list | dict):
        return False
    kind = shown.get("type", "")
    fits = type_of(default, kind) == kind and len(str(default)) <= detail.enum
    return fits and "contentSchema" not in shown


def _is_patch(op: Operation, schema: Schema) -> bool:
    """Whether a null inside the value removes a member."""
    merges = op.method == "PATCH" or (op.body and "merge-patch" in op.body.media_type)
    return bool(merges) and "object" in schema.types


def _is_untyped_text(argument: Argument) -> bool:
    """Outside a body everything is sent as text, so a value of no type is text."""
    schema = argument.parameter.schema
    vague = not (schema.types or schema.variants)
    return vague and argument.wire_name is not None and argument.location != "body"

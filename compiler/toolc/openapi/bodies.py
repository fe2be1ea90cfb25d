"""An operation's request body, from OpenAPI 3 or Swagger 2.0."""

import re
from collections.abc import Mapping
from dataclasses import replace

from toolc.openapi import media
from toolc.openapi.model import Body, Encoding
from toolc.openapi.nodes import Node
from toolc.openapi.parameters import Declared, collection_style
from toolc.openapi.reading import Reading
from toolc.openapi.schema import Schema

_TEXT = Schema.of({"type": "string"})
_BYTES = Schema.of({"type": "string", "format": "binary"})
_FIELDS = Schema.of({"type": "object", "additionalProperties": True})
_SENDABLE = re.compile(r"[\w.+-]+/[\w.+-]+( *;[ -~]*)?", re.ASCII)


def read_body(reading: Reading, operation: Node, declared: Declared) -> Body | None:
    if operation.get("requestBody") is not None:
        return _request_body(reading, reading.resolve(operation.at("requestBody")))
    whole = [node for (at, _), node in declared.items() if at == "body"]
    fields = {name: node for (at, name), node in declared.items() if at == "formdata"}
    if not whole and not fields:
        return None
    consumes = operation.texts("consumes") or reading.root.texts("consumes")
    for extra in whole if fields else whole[1:]:
        reading.warn(
            "invalid-parameter",
            extra,
            "This parameter is left out: the operation has another body.",
            "Keep one body parameter, or only formData parameters.",
        )
    if fields:
        return _form(reading, fields, consumes)
    schema = reading.request_schema(whole[0].at("schema"))
    return _body(
        reading, whole[0], media.by_preference(consumes or [media.JSON])[0], schema
    )


def _request_body(reading: Reading, node: Node) -> Body | None:
    content = node.at("content")
    offered = media.by_preference(content.mapping)
    if not offered:
        reading.warn(
            "empty-request-body",
            node,
            "The request body names no media type, so the tool sends none.",
            "Describe the body under `content`, or remove `requestBody`.",
        )
        return None
    entry = reading.resolve(content.at(offered[0]))
    # Specs that offer several media types often describe only one of them.
    entries = (reading.resolve(content.at(media_type)) for media_type in offered)
    described = next((each for each in entries if each.get("schema")), entry)
    schema = reading.request_schema(described.at("schema"))
    encoding = {
        name: _encoding(reading, field)
        for name, field in entry.at("encoding").entries()
    }
    return replace(_body(reading, node, offered[0], schema), encoding=encoding)


def _encoding(reading: Reading, node: Node) -> Encoding:
    style = node.text("style") or ("form" if "explode" in node.mapping else None)
    explode = reading.flag(node, "explode", style in (None, "form", "deepObject"))
    listed = (each.strip() for each in node.text("contentType").split(","))
    return Encoding(style, explode, next(filter(_SENDABLE.fullmatch, listed), None))


def _body(reading: Reading, node: Node, media_type: str, schema: Schema) -> Body:
    structured = bool(schema.types) and "string" not in schema.types
    if not _SENDABLE.fullmatch(media_type):
        media_type = _concrete(media_type, schema)
    kind = media.kind(media_type)
    description = node.text("description") or schema.description
    if kind in ("form", "multipart") and not schema.types:
        schema = _FIELDS
    elif kind in ("text", "binary") and schema.types != ("string",):
        if structured:
            reading.warn(
                "body-as-text",
                node,
                f"A body of type {media_type} is not built from its schema; "
                "the tool takes the whole body as text.",
                "If the API also accepts JSON, add that media type.",
            )
        schema = _TEXT if structured or kind == "text" else _BYTES
    return Body(media_type, schema, reading.flag(node, "required"), description)


def _concrete(media_range: str, schema: Schema) -> str:
    """A type that can stand in a Content-Type header, for a range such as `*/*`."""
    kind = media.kind(media_range)
    if kind in ("text", "multipart"):
        return "text/plain" if kind == "text" else media.MULTIPART
    opaque = schema.format == "binary" or not schema.types
    return media.BINARY if kind == "binary" and opaque else media.JSON


def _form(reading: Reading, fields: Mapping[str, Node], consumes: list[str]) -> Body:
    schemas = {name: reading.request_schema(node) for name, node in fields.items()}
    kinds = set(map(media.kind, consumes))
    uploads = any((s.items or s).format == "binary" for s in schemas.values())
    multipart = uploads or ("multipart" in kinds and "form" not in kinds)
    required = [name for name, node in fields.items() if reading.flag(node, "required")]
    properties = {name: node.value for name, node in fields.items()}
    return Body(
        media.MULTIPART if multipart else media.FORM,
        reading.schemas.schema({"properties": properties, "required": required}),
        bool(required),
        encoding={
            name: Encoding(*collection_style(fields[name], "form"))
            for name, schema in sorted(schemas.items())
            if schema.items and schema.items.format != "binary"
        },
    )

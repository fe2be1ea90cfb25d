"""An operation's request body, from OpenAPI 3 or Swagger 2.0."""

from collections.abc import Mapping

from toolc.frozen import replace
from toolc.openapi import media
from toolc.openapi.model import Body, Encoding
from toolc.openapi.nodes import Node
from toolc.openapi.parameters import Declared, collection_style
from toolc.openapi.reading import Reading
from toolc.openapi.references import Fault
from toolc.openapi.schema import Schema

_TEXT = Schema.of({"type": "string"})
_BYTES = Schema.of({"type": "string", "format": "binary"})
_FIELDS = Schema.of({"type": "object", "additionalProperties": True})
_FILE = {"type": "string", "format": "binary"}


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
    entries = {kind: reading.resolve(content.at(kind)) for kind in offered}
    # Specs that offer several media types often describe only one of them.
    schemas = (e.at("schema") for e in entries.values() if e.get("schema"))
    entry = entries[offered[0]]
    described = next(schemas, entry.at("schema"))
    body = _body(reading, node, offered[0], reading.request_schema(described))
    body = replace(body, encoding=_encodings(reading, entry))
    multipart = next((k for k in offered if media.kind(k) == "multipart"), None)
    if multipart is None:
        return body
    entry = entries[multipart]
    try:
        parted = _in_parts(
            reading,
            replace(body, encoding={**body.encoding, **_encodings(reading, entry)}),
            entry.at("schema") if entry.get("schema") else described,
        )
    except Fault:  # In an alternative, which the tool can do without.
        return body
    return parted if multipart == offered[0] or _adds_files(parted, body) else body


def _in_parts(reading: Reading, body: Body, node: Node) -> Body:
    """The body as multipart describes it: with its files, and the order of its parts."""
    schema, encoding = reading.request_schema(node), dict(body.encoding)
    if not schema.is_record:
        return body
    order, files = schema.declared_order, {}
    for name, field in schema.properties.items():
        how, one = encoding.get(name, Encoding()), field.items or field
        if not how.media_type and media.is_sendable(one.content_type):
            how = encoding[name] = replace(how, media_type=one.content_type)
        # From 3.1 on, a part's media type is all that marks it as a file.
        opaque = how.media_type and media.kind(how.media_type) == "binary"
        if opaque and one.types in ((), ("string",)) and not one.format:
            files[name] = {"items": _FILE} if field.items else _FILE
    if files and not schema.variants:
        schema = reading.schemas.schema({"properties": files}, node.value)
    return _with_parts(replace(body, schema=schema, encoding=encoding), order)


def _with_parts(body: Body, order: list[str]) -> Body:
    fields = body.schema.properties
    files = (n for n, field in fields.items() if _is_file(field))
    return replace(body, files=tuple(files), parts=tuple(order))


def _is_file(schema: Schema) -> bool:
    return (schema.items or schema).format == "binary" and not schema.read_only


def _adds_files(parted: Body, plain: Body) -> bool:
    """Whether multipart takes all that the preferred media type does, and files too."""
    ours, theirs = plain.schema, parted.schema
    shared = (ours.properties.get(name) for name in parted.files)
    return (
        bool(parted.files)
        and ours.is_record
        and ours.properties.keys() <= theirs.properties.keys()
        and theirs.required <= ours.required
        and all(field is None or _is_file(field) for field in shared)
    )


def _encodings(reading: Reading, entry: Node) -> dict[str, Encoding]:
    fields = entry.at("encoding").entries()
    return {name: _encoding(reading, field) for name, field in fields}


def _encoding(reading: Reading, node: Node) -> Encoding:
    style = node.text("style") or ("form" if "explode" in node.mapping else None)
    explode = reading.flag(node, "explode", style in (None, "form", "deepObject"))
    listed = (each.strip() for each in node.text("contentType").split(","))
    # A range tells that the part is a file, whose name then gives its type.
    kinds = [kind for kind in listed if media.is_sendable(kind.replace("/*", "/x"))]
    return Encoding(style, explode, ", ".join(kinds) or None)


def _body(reading: Reading, node: Node, media_type: str, schema: Schema) -> Body:
    structured = bool(schema.types) and "string" not in schema.types
    if not media.is_sendable(media_type):
        media_type = _concrete(media_type, schema)
    kind = media.kind(media_type)
    description = node.text("description") or schema.description
    structure = None
    if kind in ("form", "multipart") and not schema.types:
        schema = _FIELDS
    elif kind in ("text", "binary") and schema.types != ("string",):
        if structured:
            structure = schema
            reading.warn(
                "body-as-text",
                node,
                f"A body of type {media_type} is not built from its schema; "
                "the tool takes the whole body as text.",
                "If the API also accepts JSON, add that media type.",
            )
        schema = _TEXT if structured or kind == "text" else _BYTES
    required = reading.flag(node, "required")
    optional = not required and (node.get("required") is not None or schema.nullable)
    return Body(
        media_type,
        schema,
        required,
        description,
        optional=optional,
        structure=structure,
    )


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
    uploads = any(map(_is_file, schemas.values()))
    multipart = uploads or ("multipart" in kinds and "form" not in kinds)
    required = [name for name, node in fields.items() if reading.flag(node, "required")]
    properties = {name: node.value for name, node in fields.items()}
    forms = (k for k in consumes if media.kind(k) == "form" and media.is_sendable(k))
    body = Body(
        media.MULTIPART if multipart else min(forms, default=media.FORM),
        reading.schemas.schema({"properties": properties, "required": required}),
        bool(required),
        encoding={
            name: Encoding(*collection_style(fields[name], "form"))
            for name, schema in sorted(schemas.items())
            if schema.items and schema.items.format != "binary"
        },
    )
    return _with_parts(body, list(fields)) if multipart else body

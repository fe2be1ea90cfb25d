"""One operation as an OpenAPI 3 document of its own, for a validator to judge calls by.

Schemas are the spec's as written, not toolc's reading of them, so that the judge is
independent. The operation is always `POST /`: the caller has matched it already.
"""

from typing import Any

from toolc.openapi import media
from toolc.openapi.bundle import SHARED, Bundle
from toolc.openapi.model import Operation
from toolc.openapi.nodes import Node
from toolc.openapi.parameters import Declared, declared_parameters
from toolc.openapi.paths import find_operations
from toolc.openapi.reading import Reading

_PARAMETER_FIELDS = ("name", "in", "required")


class Excerpts:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._entries = {
            entry.key: entry for entry in reversed(find_operations(reading))
        }
        is_swagger = "openapi" not in reading.root.mapping
        respell = _as_openapi3 if is_swagger else None
        self._bundle = Bundle(reading.references, reading.root, respell)
        self.version = "3.0" if is_swagger else reading.root.text("openapi")

    def document(self, operation: Operation) -> dict[str, Any]:
        entry = self._entries[operation.key]
        declared = declared_parameters(self._reading, entry)
        responses = self._reading.resolve_or_warn(entry.node.at("responses"))
        excerpt = {
            "parameters": self._parameters(operation, declared),
            "responses": {
                status.replace("x", "X"): self._response(response)
                for status, response in responses.entries()
            },
        }
        if content := self._body(operation, entry.node, declared):
            required = bool(operation.body and operation.body.required)
            excerpt["requestBody"] = {"content": content, "required": required}
        return {
            "openapi": self.version,
            "paths": {"/": {"post": excerpt}},
            SHARED: self._bundle.shared,
        }

    def _parameters(self, operation: Operation, declared: Declared) -> list[Any]:
        excerpts = []
        for parameter in operation.parameters:
            name, location = parameter.name, parameter.location
            node = declared.get(
                (location, name.lower() if location == "header" else name)
            )
            if node is None:
                continue
            excerpt = {"name": name, "in": location, "required": parameter.required}
            if node.get("content"):
                excerpt["content"] = self._content(node)
            else:
                described = "schema" in node.mapping
                schema = (
                    self._schema(node.at("schema")) if described else self._inline(node)
                )
                excerpt |= {
                    "schema": schema,
                    "style": parameter.style,
                    "explode": parameter.explode,
                    "allowEmptyValue": node.get("allowEmptyValue") is True,
                }
            excerpts.append(excerpt)
        return excerpts

    def _body(self, operation: Operation, node: Node, declared: Declared) -> Any:
        if node.get("requestBody") is not None:
            return self._content(self._reading.resolve(node.at("requestBody")))
        if operation.body is None:
            return None
        fields = {
            name: at for (where, name), at in declared.items() if where == "formdata"
        }
        if not fields:
            whole = next(at for (where, _), at in declared.items() if where == "body")
            return self._any_type(whole)
        schema = {
            "type": "object",
            "properties": {name: self._inline(at) for name, at in fields.items()},
            "required": sorted(operation.body.schema.required),
        }
        encoding = {
            name: {"style": each.style, "explode": each.explode}
            for name, each in operation.body.encoding.items()
        }
        form = {"schema": schema, "encoding": encoding}
        return {media.FORM: form, media.MULTIPART: form}

    def _response(self, node: Node) -> dict[str, Any]:
        response = self._reading.resolve_or_warn(node)
        if response.get("content"):
            return {"content": self._content(response)}
        return {"content": self._any_type(response)} if response.get("schema") else {}

    def _any_type(self, holder: Node) -> dict[str, Any]:
        """Swagger 2.0 has one schema for all media types. Only JSON is held to it."""
        return {media.JSON: {"schema": self._schema(holder.at("schema"))}, "*/*": {}}

    def _content(self, holder: Node) -> dict[str, Any]:
        content = {}
        for media_type, node in holder.at("content").entries():
            entry = self._reading.resolve_or_warn(node)
            structured = media.kind(media_type) in ("json", "form", "multipart")
            content[media.essence(media_type)] = {
                key: self._bundle.copy(entry.at(key))
                for key in ("schema", "encoding")
                if structured and entry.get(key)
            }
        return content

    def _inline(self, parameter: Node) -> dict[str, Any]:
        """The schema that Swagger 2.0 writes on the parameter itself."""
        copied = self._schema(parameter)
        return {k: v for k, v in copied.items() if k not in _PARAMETER_FIELDS}

    def _schema(self, node: Node) -> Any:
        return self._bundle.copy(node) or {}


def _as_openapi3(schema: dict[str, Any]) -> None:
    if schema.get("x-nullable") is True:
        schema["nullable"] = True
    if schema.get("type") == "file":
        schema.update(type="string", format="binary")
    if isinstance(schema.get("discriminator"), str):
        del schema["discriminator"]

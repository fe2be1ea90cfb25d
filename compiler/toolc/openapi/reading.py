"""What the parts of the reader share while they read one spec."""

from collections.abc import Callable, Mapping
from typing import Any

from msgspec.json import encode

from toolc.diagnostics import Diagnostic
from toolc.openapi import keywords
from toolc.openapi.documents import Document
from toolc.openapi.model import Parameter
from toolc.openapi.nodes import Node
from toolc.openapi.references import Fault, References
from toolc.openapi.schema import Schema, SchemaStore
from toolc.openapi.survey import Survey


class Reading:
    def __init__(self, document: Document, *, outside_refs: bool) -> None:
        self.root = Node(document.data, document)
        self.references = References(document, outside=outside_refs)
        self.schemas = SchemaStore()
        self._parameters: dict[object, Parameter] = {}
        composition = self.schemas.composition
        self._requests = Survey(self.references, composition, self._inspect)
        self._responses = Survey(self.references, composition)
        self._warnings: list[Diagnostic] = []

    def report(self, diagnostic: Diagnostic) -> None:
        self._warnings.append(diagnostic)

    def warn(self, code: str, node: Node, message: str, next_step: str) -> None:
        self.report(Diagnostic(code, node.place, message, next_step))

    def warnings(self) -> tuple[Diagnostic, ...]:
        """Each once. A fault of requests is reported with the operations it excludes."""
        documents = self.references.documents.values()
        excluding = set(self._requests.faults)
        found = {
            *(warning for document in documents for warning in document.warnings),
            *self._warnings,
            *self._requests.unfetched,
            *self._responses.unfetched,
            *(fault for fault in self._responses.faults if fault not in excluding),
        }
        return tuple(
            sorted(
                found, key=lambda w: (w.code, w.place.pointer, str(w.place), w.message)
            )
        )

    def parameter(self, node: Node, read: Callable[[], Parameter]) -> Parameter:
        """Each is read once: operations share most, by reference or by repeating them."""
        known, identity = self._parameters, id(node.value)
        if identity not in known:
            wording, warned = (node.document, encode(node.value)), len(self._warnings)
            known[identity] = known.get(wording) or read()
            # A fault is reported at each place that has it.
            if len(self._warnings) == warned:
                known[wording] = known[identity]
        return known[identity]

    def resolve(self, node: Node) -> Node:
        """For what a request depends on: a broken reference raises Fault."""
        return self.references.resolve(node)

    def resolve_or_warn(self, node: Node) -> Node:
        """For what a tool can do without: a broken reference gives an absent value."""
        try:
            return self.references.resolve(node)
        except Fault as fault:
            self.report(fault.diagnostic)
            return Node(None, node.document, node.path)

    def request_schema(self, node: Node) -> Schema:
        if fault := self._requests.visit(node):
            raise Fault(fault)
        return self.schemas.schema(node.value)

    def survey_response(self, node: Node) -> None:
        self._responses.visit(node)

    def flag(self, node: Node, key: str, default: bool = False) -> bool:
        value = node.get(key)
        if value is None or isinstance(value, bool):
            return default if value is None else value
        meant = str(value).lower() in ("true", "yes", "1")
        self.warn(
            "mistyped-flag",
            node.at(key),
            f"`{key}` is not a boolean; it is read as {keywords.as_text(meant)}.",
            "Write true or false, without quotes.",
        )
        return meant

    def example(self, node: Node) -> Any:
        """Of a parameter or a media type: its `example`, or its first of `examples`."""
        if not node.get("examples"):
            return node.get("example")
        for _, entry in node.at("examples").entries():
            example = self.resolve_or_warn(entry).mapping
            if (value := example.get("dataValue", example.get("value"))) is not None:
                return value
        return node.get("example")

    def annotations(self, node: Node) -> Mapping[str, Any]:
        if node.get("x-toolc") is None:
            return {}
        annotations = self.resolve_or_warn(node.at("x-toolc"))
        if annotations.value is not None and not isinstance(annotations.value, dict):
            self.warn(
                "invalid-annotation",
                annotations,
                "`x-toolc` is not a mapping, and is ignored.",
                "Write it as you would write toolc.yaml.",
            )
        return annotations.mapping

    def _inspect(self, node: Node) -> None:
        """Warn of the keywords of a request's schema that tools will not follow."""
        raw = node.value
        default = raw.get("default")
        if (
            default is not None
            and keywords.fitted(default, keywords.types(raw)) is None
        ):
            self.warn(
                "mistyped-default",
                node.at("default"),
                "The default is not of the schema's type, and is ignored.",
                "Correct the default or the type.",
            )
        if "pattern" in raw and not keywords.is_pattern(raw["pattern"]):
            self.warn(
                "invalid-pattern",
                node.at("pattern"),
                "The pattern is no usable regular expression, and is not enforced.",
                "Write it in ECMA-262 syntax, with no slashes around it.",
            )
        if "type" in raw and not keywords.types(raw) and not keywords.allows_null(raw):
            self.warn(
                "unknown-type",
                node.at("type"),
                "This is no JSON type, so any value is allowed.",
                "Use string, integer, number, boolean, array or object.",
            )

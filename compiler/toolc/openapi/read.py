"""Reads Swagger 2.0 and OpenAPI 3.0 to 3.2 into an Api."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import MappingProxyType

from toolc.diagnostics import Diagnostic, InputError, refuse
from toolc.frozen import replace
from toolc.openapi.bodies import read_body
from toolc.openapi.documents import Document, load_document
from toolc.openapi.limits import collector_paused
from toolc.openapi.model import Api, Excluded, Operation
from toolc.openapi.nodes import Node
from toolc.openapi.parameters import declared_parameters, read_parameters
from toolc.openapi.paths import Entry, find_operations
from toolc.openapi.reading import Reading
from toolc.openapi.references import Fault
from toolc.openapi.responses import Responses
from toolc.openapi.security import Security
from toolc.openapi.servers import Servers

_VERSION = re.compile(r"(2|3|2\.0|3\.[012])([.-].*)?")
_MAX_CAUSES = 10


def read_api(
    source: str,
    *,
    overlays: Sequence[Path] = (),
    outside_refs: bool = False,
    server_variables: Mapping[str, str] = MappingProxyType({}),
    security_schemes: Node | None = None,
) -> Api:
    """Raises InputError unless the spec has at least one usable operation."""
    with collector_paused():
        reading = Reading(load_spec(source, overlays), outside_refs=outside_refs)
        return _ApiReader(reading, server_variables, security_schemes).api()


def load_spec(source: str, overlays: Sequence[Path] = ()) -> Document:
    """The spec's root document, overlays applied."""
    document = load_document(source)
    for overlay in overlays:
        from toolc.openapi.overlays import apply_overlay

        document = apply_overlay(document, load_document(overlay))
    root = Node(document.data, document)
    field = "openapi" if "openapi" in root.mapping else "swagger"
    if field not in root.mapping:
        raise refuse(
            "not-a-spec",
            root.place,
            "This is not an OpenAPI document: it has no `openapi` or `swagger` field.",
            "Give the root file of a Swagger 2.0 or OpenAPI 3 spec, in JSON or YAML.",
        )
    if not _VERSION.fullmatch(version := root.text(field)):
        raise refuse(
            "unsupported-version",
            root.at(field).exact_place,
            f"The version {version!r} is not one that toolc reads.",
            "Convert the spec to Swagger 2.0 or to OpenAPI 3.0, 3.1 or 3.2.",
        )
    return document


class _ApiReader:
    def __init__(
        self,
        reading: Reading,
        server_variables: Mapping[str, str],
        schemes: Node | None,
    ) -> None:
        self._reading = reading
        self._entries = find_operations(reading)
        self._servers = Servers(reading, server_variables)
        self._security = Security(
            reading, self._servers, (entry.node for entry in self._entries), schemes
        )
        self._responses = Responses(reading, self._index())

    def api(self) -> Api:
        reading, root = self._reading, self._reading.root
        operations, faults = self._operations()
        self._servers.warn_of_unused_variables()
        self._warn_of_calls_from_the_api(root, "webhooks")
        if not operations:
            raise self._nothing_usable(faults)
        for key, fault in faults.items():
            reading.report(
                replace(fault, message=f"{key} is excluded. {fault.message}")
            )
        info = reading.resolve_or_warn(root.at("info"))
        tags = {
            t.text("name"): t.text("description") for t in root.at("tags").elements()
        }
        return Api(
            title=info.text("title"),
            place=root.place,
            operations=operations,
            version=info.text("version"),
            description=info.text("description") or info.text("summary"),
            server=self._servers.main,
            other_servers=tuple(self._servers.others),
            schemes=self._security.schemes,
            security=self._security.default,
            tags=dict(sorted(tags.items())),
            annotations=reading.annotations(root),
            excluded=tuple(
                Excluded(key, f"{fault.place.portable}: {fault.code}")
                for key, fault in faults.items()
            ),
            warnings=reading.warnings(),
        )

    def _index(self) -> dict[str, str]:
        """Operation keys, by themselves and by operation id."""
        keys = {entry.key: entry.key for entry in self._entries}
        for entry in self._entries:
            name = entry.node.text("operationId")
            if name and keys.setdefault(name, entry.key) != entry.key:
                self._reading.warn(
                    "duplicate-operation-id",
                    entry.node.at("operationId"),
                    f"{entry.key} has the id {name!r}, as {keys[name]} does.",
                    "Give each its own id, or refer to this one by method and path.",
                )
        return keys

    def _operations(self) -> tuple[dict[str, Operation], dict[str, Diagnostic]]:
        operations: dict[str, Operation] = {}
        faults: dict[str, Diagnostic] = {}
        for entry in self._entries:
            if entry.key in operations or entry.key in faults:
                self._reading.warn(
                    "duplicate-operation",
                    entry.node,
                    f"{entry.key} is defined twice; this definition is ignored.",
                    "Remove one of the two.",
                )
            elif entry.fault:
                faults[entry.key] = entry.fault
            else:
                try:
                    operations[entry.key] = self._operation(entry)
                except Fault as fault:
                    faults[entry.key] = fault.diagnostic
        return operations, faults

    def _operation(self, entry: Entry) -> Operation:
        reading, node, item = self._reading, entry.node, entry.items[0]
        declared = declared_parameters(reading, entry)
        operation_id, summary = node.text("operationId"), node.text("summary")
        description = node.text("description")
        if not (summary or description):
            description = item.text("description") or item.text("summary")
        if not operation_id:
            reading.warn(
                "missing-operation-id",
                node,
                f"{entry.key} has no operationId; its tool is named from the path.",
                "If that name is poor, set another under `tools` in toolc.yaml.",
            )
        self._warn_of_calls_from_the_api(node, "callbacks")
        return Operation(
            method=entry.method,
            path=entry.path,
            place=node.place,
            operation_id=operation_id,
            summary=summary,
            description=description,
            tags=tuple(node.texts("tags")),
            deprecated=reading.flag(node, "deprecated"),
            parameters=read_parameters(reading, entry.path, node, declared),
            body=read_body(reading, node, declared),
            success=self._responses.success(node),
            security=self._security.of(node),
            scopes=self._security.scopes(node),
            grants=self._security.grants(node),
            token_scopes=self._security.token_scopes(node),
            server=self._servers.override(node, *reversed(entry.items)),
            annotations=reading.annotations(node),
        )

    def _warn_of_calls_from_the_api(self, owner: Node, field: str) -> None:
        if owner.get(field):
            self._reading.warn(
                "not-an-operation",
                owner.at(field),
                f"These {field} are calls that the API makes, so they become no tools.",
                "Nothing needs to change. To receive them, run a server of your own.",
            )

    def _nothing_usable(self, faults: Mapping[str, Diagnostic]) -> InputError:
        causes = dict.fromkeys(faults.values() or self._reading.warnings())
        return InputError(
            *list(causes)[:_MAX_CAUSES],
            Diagnostic(
                "no-operations",
                self._reading.root.at("paths").place,
                "The spec has no operation that can become a tool.",
                "Mend the faults above."
                if faults
                else "Describe at least one operation under `paths`.",
            ),
        )

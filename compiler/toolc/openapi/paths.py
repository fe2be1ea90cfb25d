"""Finds every operation that a document's `paths` hold."""

import re
from collections.abc import Iterator

from msgspec import Struct

from toolc.diagnostics import Diagnostic
from toolc.openapi.nodes import Node
from toolc.openapi.reading import Reading
from toolc.openapi.references import Fault, is_reference

_METHODS = (
    "get",
    "put",
    "post",
    "delete",
    "options",
    "head",
    "patch",
    "trace",
    "query",
)
_ITEM_FIELDS = (
    "$ref",
    "summary",
    "description",
    "servers",
    "parameters",
    "additionalOperations",
)
_METHOD_NAME = re.compile(r"[A-Za-z][A-Za-z_-]*")


class Entry(Struct, frozen=True):
    """An operation as the document has it."""

    method: str
    path: str
    node: Node
    items: tuple[Node, ...]
    """Its path item, after any that the item refers to."""
    fault: Diagnostic | None = None

    @property
    def key(self) -> str:
        return f"{self.method} {self.path}"


def find_operations(reading: Reading) -> list[Entry]:
    """Sorted by path and method. A path item that cannot be read has the method `*`."""
    entries: list[Entry] = []
    for path, item in reading.resolve_or_warn(reading.root.at("paths")).entries():
        if path.startswith("x-"):
            continue
        if not path.startswith("/"):
            reading.warn(
                "relative-path",
                item,
                f"The path {path!r} does not start with a slash; one is added.",
                "Start it with `/`.",
            )
            path = f"/{path}"
        entries += _item_entries(reading, path, item)
    return sorted(entries, key=lambda entry: (entry.path, entry.method))


def _item_entries(reading: Reading, path: str, item: Node) -> Iterator[Entry]:
    items: tuple[Node, ...] = (item,)
    if is_reference(item.value):
        try:
            items = (reading.resolve(item), item)
        except Fault as fault:
            yield Entry("*", path, item, items, fault.diagnostic)
    for holder in reversed(items):
        for method, node in _operation_nodes(reading, holder):
            try:
                yield Entry(method, path, _operation(reading, method, node), items)
            except Fault as fault:
                yield Entry(method, path, node, items, fault.diagnostic)


def _operation_nodes(reading: Reading, item: Node) -> Iterator[tuple[str, Node]]:
    if item.value is not None and not isinstance(item.value, dict):
        reading.warn(
            "unknown-field",
            item,
            "This path holds no mapping of methods, and is ignored.",
            "Indent `get`, `post` and the like under the path.",
        )
    for key, node in item.entries():
        if key.lower() in _METHODS:
            yield key.upper(), node
        elif key not in _ITEM_FIELDS and not key.startswith("x-"):
            reading.warn(
                "unknown-field",
                node,
                f"{key!r} is neither a method nor a field of a path, and is ignored.",
                "Check its spelling and indentation.",
            )
    for key, node in item.at("additionalOperations").entries():
        yield key.upper(), node


def _operation(reading: Reading, method: str, node: Node) -> Node:
    operation = reading.resolve(node)
    if isinstance(operation.value, dict) and _METHOD_NAME.fullmatch(method):
        return operation
    raise Fault(
        Diagnostic(
            "invalid-operation",
            node.exact_place,
            "An operation must be a mapping, under the name of an HTTP method.",
            "Check its name, and the indentation of what follows.",
        )
    )

"""Copies of a spec's parts that refer to nothing outside, for validators that fetch."""

from collections.abc import Callable
from typing import Any

from toolc.diagnostics import Diagnostic
from toolc.openapi.nodes import Node
from toolc.openapi.references import Fault, References, is_reference

SHARED = "x-toolc-shared"
"""The key under which a document must hold `Bundle.shared`."""

# Each of these would send a validator to another address.
_ADDRESSES = ("$id", "$schema", "$dynamicRef", "$recursiveRef", "jsonSchemaDialect")
_ANYTHING: dict[str, Any] = {}


class Bundle:
    def __init__(
        self,
        references: References,
        root: Node,
        respell: Callable[[dict[str, Any]], None] | None = None,
    ) -> None:
        """`respell` may change each mapping of a copy in place."""
        self.shared: dict[str, Any] = {}
        self.faults: list[Diagnostic] = []
        self._references = references
        self._root = root
        self._respell = respell
        self._names: dict[int, str] = {}
        self._uncopied: list[tuple[str, Node]] = []
        self._inlined: set[int] = set()
        self._origins: dict[int, tuple[Any, Node]] = {}

    def copy(self, node: Node) -> Any:
        """Every `$ref` in the copy leads into `shared`. A broken one allows anything."""
        copied = self._copy(node)
        while self._uncopied:
            name, target = self._uncopied.pop()
            self.shared[name] = self._copy(target)
        return copied

    def origin(self, copied: Any) -> Node | None:
        """Where a mapping or list of a copy came from."""
        return self._origins.get(id(copied), (None, None))[1]

    def _copy(self, node: Node) -> Any:
        copied: Any
        if isinstance(node.value, list):
            copied = [self._copy(element) for element in node.elements()]
        elif isinstance(node.value, dict):
            copied = {
                key: self._copy(child)
                for key, child in node.entries()
                if not (key in _ADDRESSES and isinstance(child.value, str))
            }
            _drop_discriminator(copied)
            if self._respell:
                self._respell(copied)
            if is_reference(copied):
                del copied["$ref"]
                return self._with_target(node, copied)
        else:
            return node.value
        self._origins[id(copied)] = copied, node
        return copied

    def _with_target(self, reference: Node, siblings: dict[str, Any]) -> Any:
        try:
            self._references.refuse_loop(reference)
            target = self._references.target(reference)
        except Fault as fault:
            self.faults.append(fault.diagnostic)
            target = Node(_ANYTHING, self._root.document)
        key = id(target.value)
        # Another file's content is validated only where it stands in the document.
        elsewhere = target.document is not self._root.document
        if elsewhere and not siblings and key not in self._inlined:
            self._inlined.add(key)
            return self._copy(target)
        if key not in self._names:
            self._names[key] = str(len(self._names))
            self._uncopied.append((self._names[key], target))
        copied = {**siblings, "$ref": f"#/{SHARED}/{self._names[key]}"}
        self._origins[id(copied)] = copied, reference
        return copied


def _drop_discriminator(schema: dict[str, Any]) -> None:
    """A discriminator's mapping holds addresses too."""
    discriminator = schema.get("discriminator")
    if isinstance(discriminator, dict) and isinstance(
        discriminator.get("propertyName"), str
    ):
        del schema["discriminator"]
        if "oneOf" in schema:
            # Its branches need not exclude each other by their schemas alone.
            schema.setdefault("anyOf", schema.pop("oneOf"))

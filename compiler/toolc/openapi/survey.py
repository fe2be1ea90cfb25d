"""Visits the schemas that operations use, to link references and to find faults early.

After this, a Schema can be read lazily with no file to open and nothing to raise.
"""

from collections.abc import Callable
from pathlib import PurePath
from typing import Any

from msgspec import Struct

from toolc.diagnostics import Diagnostic
from toolc.openapi.composition import Composition
from toolc.openapi.nodes import Node
from toolc.openapi.references import Fault, References, is_reference
from toolc.openapi.sources import public

_BY_NAME = frozenset({"properties", "patternProperties"})
_NESTING = _BY_NAME | {
    "items",
    "prefixItems",
    "additionalProperties",
    "allOf",
    "oneOf",
    "anyOf",
}
_FOLLOWED = _NESTING | {"$ref"}
_COMPONENT_HOLDERS = ("schemas", "definitions", "$defs")


class _Unit(Struct, eq=False):
    """A schema that an operation or a reference leads to, with all that is inline."""

    node: Node
    users: list["_Unit"] = []
    fault: Diagnostic | None = None
    """A broken reference in it, or in a unit that it leads to."""

    def spoil(self, fault: Diagnostic) -> None:
        pending = [self]
        while pending:
            unit = pending.pop()
            if unit.fault is None:
                unit.fault = fault
                pending += unit.users


class Survey:
    def __init__(
        self,
        references: References,
        composition: Composition,
        inspect: Callable[[Node], None] | None = None,
    ) -> None:
        self.faults: list[Diagnostic] = []
        self.unfetched: list[Diagnostic] = []
        """References to other sites. Each stands for any value."""
        self._references = references
        self._composition = composition
        self._inspect = inspect
        self._units: dict[int, _Unit] = {}
        self._unvisited: list[_Unit] = []

    def visit(self, node: Node) -> Diagnostic | None:
        """Survey a schema. Returns a broken reference that it depends on, if any."""
        root = self._unit(node)
        while self._unvisited:
            self._walk(self._unvisited.pop())
        return root.fault

    def _unit(self, node: Node) -> _Unit:
        unit = self._units.get(id(node.value))
        if unit is None:
            unit = self._units[id(node.value)] = _Unit(node)
            self._unvisited.append(unit)
        return unit

    def _walk(self, unit: _Unit) -> None:
        document, inspect = unit.node.document, self._inspect
        pending: list[tuple[Any, tuple[str | int, ...]]]
        pending = [(unit.node.value, unit.node.path)]
        while pending:
            raw, path = pending.pop()
            if isinstance(raw, list):
                pending += [(each, (*path, index)) for index, each in enumerate(raw)]
            if not isinstance(raw, dict):
                continue
            if inspect:
                inspect(Node(raw, document, path))
            if "$ref" in raw and is_reference(raw):
                self._link(Node(raw, document, path), unit)
            if _NESTING.isdisjoint(raw):
                continue
            for keyword in sorted(_NESTING.intersection(raw)):
                value = raw[keyword]
                if keyword not in _BY_NAME:
                    pending.append((value, (*path, keyword)))
                elif isinstance(value, dict):
                    pending += [
                        (child, (*path, keyword, name))
                        for name, child in value.items()
                        if isinstance(child, dict)
                        and (inspect or not _FOLLOWED.isdisjoint(child))
                    ]

    def _link(self, reference: Node, user: _Unit) -> None:
        try:
            target = self._references.target(reference)
        except Fault as fault:
            if fault.unfetched:
                self.unfetched.append(fault.diagnostic)
            else:
                self.faults.append(fault.diagnostic)
                user.spoil(fault.diagnostic)
            return
        if is_reference(target.value):
            self._references.refuse_loop(reference)
        self._composition.link(reference.value, target.value, _component_name(target))
        unit = self._unit(target)
        unit.users.append(user)
        if unit.fault:
            user.spoil(unit.fault)


def _component_name(target: Node) -> str | None:
    path = target.path
    if not path:
        return PurePath(public(target.document.source)).stem
    return str(path[-1]) if len(path) == 1 or path[-2] in _COMPONENT_HOLDERS else None

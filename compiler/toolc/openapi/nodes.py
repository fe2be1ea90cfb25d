"""A value of a document with its place, read without trust in its type."""

from __future__ import annotations

from typing import Any

from msgspec import Struct

from toolc.diagnostics import Place
from toolc.openapi.documents import Document
from toolc.openapi.keywords import as_text


class Node(Struct):
    value: Any
    document: Document
    path: tuple[str | int, ...] = ()

    @property
    def place(self) -> Place:
        return self.document.place(*self.path)

    @property
    def exact_place(self) -> Place:
        return self.document.exact_place(*self.path)

    @property
    def mapping(self) -> dict[str, Any]:
        return self.value if isinstance(self.value, dict) else {}

    def get(self, key: str) -> Any:
        return self.value.get(key) if isinstance(self.value, dict) else None

    def at(self, key: str) -> Node:
        """The child, whose value is None if it is absent."""
        child = self.value.get(key) if isinstance(self.value, dict) else None
        return Node(child, self.document, (*self.path, key))

    def text(self, key: str) -> str:
        value = self.get(key)
        return "" if value is None else as_text(value)

    def texts(self, key: str) -> list[str]:
        """A list of strings, where a lone string is a list of one."""
        if (value := self.get(key)) is None:
            return []
        values = value if isinstance(value, list) else [value]
        return [text for text in map(as_text, values) if text]

    def entries(self) -> list[tuple[str, Node]]:
        """A mapping's children, sorted by key."""
        if not isinstance(self.value, dict):
            return []
        return [
            (key, Node(self.value[key], self.document, (*self.path, key)))
            for key in sorted(self.value)
        ]

    def elements(self) -> list[Node]:
        values = self.value if isinstance(self.value, list) else []
        return [
            Node(value, self.document, (*self.path, index))
            for index, value in enumerate(values)
        ]

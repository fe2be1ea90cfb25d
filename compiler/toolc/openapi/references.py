"""Follows `$ref`, within a document and to the others that a spec may reach."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

from toolc.diagnostics import Diagnostic, InputError, Place, refuse, suggest
from toolc.openapi.documents import Document, load_document
from toolc.openapi.limits import MAX_BYTES, MAX_FILES, MAX_HOPS, too_large
from toolc.openapi.nodes import Node
from toolc.openapi.sources import is_url, origin, public

_MAX_SUGGESTIONS = 20
"""Each compares a name with all its neighbours, and a broken spec may need thousands."""


class Fault(Exception):
    """Something that spoils one part of a spec, and leaves the rest usable."""

    def __init__(self, diagnostic: Diagnostic, *, unfetched: bool = False) -> None:
        super().__init__(diagnostic.message)
        self.diagnostic = diagnostic
        self.unfetched = unfetched
        """Nothing is broken: a definition is on another site, which was not asked."""


class _Unreachable(Exception):
    """Why a reference cannot be followed, whichever place it stands in."""

    def __init__(self, why: str, next_step: str, code: str = "dangling-ref") -> None:
        super().__init__(why)
        self.why, self.next_step, self.code = why, next_step, code


def is_reference(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("$ref"), str)


class References:
    def __init__(self, root: Document, *, outside: bool = False) -> None:
        self._root = root
        self._outside = outside
        self._size = root.size
        self._suggestions = 0
        self._following = 0
        self.documents = {_identity(root.source): root}
        self._unreadable: dict[str, _Unreachable] = {}
        self._targets: dict[tuple[Document, str], Node] = {}
        self._labels: dict[Document, dict[str, Node]] = {}

    def resolve(self, node: Node) -> Node:
        """The end of the chain of references that starts at `node`, if one does."""
        end, hops = node, 0
        while is_reference(end.value):
            end, hops = self.target(end), hops + 1
            if hops > MAX_HOPS:
                raise _loop(node)
        return end

    def refuse_loop(self, node: Node) -> None:
        with suppress(Fault):
            self.resolve(node)

    def target(self, node: Node) -> Node:
        """What one reference points to. Raises Fault if that cannot be reached."""
        key = node.document, node.value["$ref"]
        if found := self._targets.get(key):
            return found
        try:
            found = self._targets[key] = self._find(node)
        except _Unreachable as failure:
            if found := _in_enclosing_schema(node):
                return found
            message = f"The $ref {public(key[1])!r} {failure.why}."
            place = node.at("$ref").exact_place
            raise Fault(
                Diagnostic(failure.code, place, message, failure.next_step),
                unfetched=failure.code == "outside-ref" and is_url(key[1].strip()),
            ) from None
        return found

    def _find(self, node: Node) -> Node:
        address, _, fragment = node.value["$ref"].strip().partition("#")
        start = Node(node.document.data, node.document)
        if address:
            labelled = self._labelled(node.document).get(address)
            start = labelled or self._open(address, node.document)
        fragment = unquote(fragment)
        if fragment and "/" not in fragment:
            anchored = self._labelled(start.document).get(f"#{fragment}")
            return anchored or self._descend(start, fragment)
        # A pointer may pass through a reference, and that one through the first.
        self._following += 1
        try:
            if self._following > MAX_HOPS:
                raise _loop(node)
            for token in _tokens(fragment):
                start = self._descend(start, token)
        finally:
            self._following -= 1
        return start

    def _descend(self, node: Node, token: str) -> Node:
        if child := _child(node, token) or _child(self.resolve(node), token):
            return child
        next_step = "Define it, or correct the reference; an overlay can do either."
        self._suggestions += 1
        if self._suggestions <= _MAX_SUGGESTIONS:
            next_step = suggest(token, sorted(node.mapping), next_step)
        raise _Unreachable(f"points to nothing: there is no {token!r}", next_step)

    def _labelled(self, document: Document) -> dict[str, Node]:
        """The schemas that name themselves, by `$id` or by `#` and their `$anchor`."""
        if document not in self._labels:
            self._labels[document] = {
                prefix + node.text(keyword): node
                for node in _mappings(Node(document.data, document))
                for prefix, keyword in (("", "$id"), ("#", "$anchor"))
                if keyword in node.value
            }
        return self._labels[document]

    def _open(self, address: str, referrer: Document) -> Node:
        try:
            source = _join(referrer.source, address)
            self._admit(source)
            identity = _identity(source)
        except ValueError:
            raise _Unreachable("is no valid address", "Correct it.") from None
        if identity not in self.documents and identity not in self._unreadable:
            try:
                self.documents[identity] = self._load(source)
            except _Unreachable as failure:
                self._unreadable[identity] = failure
        if known := self._unreadable.get(identity):
            raise _Unreachable(known.why, known.next_step, known.code)
        document = self.documents[identity]
        return Node(document.data, document)

    def _load(self, source: str) -> Document:
        if not is_url(source) and not os.path.isfile(source):
            raise _Unreachable(
                "names a file that does not exist",
                "Correct the path, which starts from the file that holds the $ref.",
            )
        if len(self.documents) + len(self._unreadable) >= MAX_FILES:
            raise too_large(self._root.place(), f"over {MAX_FILES:,} files")
        try:
            document = load_document(source, self._admit)
        except InputError as error:
            cause = error.diagnostics[0]
            if cause.code != "unreadable-url":
                raise
            why = f"cannot be followed. {cause.message.rstrip('.')}"
            raise _Unreachable(why, cause.next_step) from None
        self._size += document.size
        if self._size > MAX_BYTES:
            excess = f"over {MAX_BYTES:,} bytes with the files that it refers to"
            raise too_large(Place(public(source)), excess)
        return document

    def _admit(self, source: str) -> None:
        home = self._root.source
        if is_url(home):
            inside = is_url(source) and origin(source) == origin(home)
        else:
            folder = os.path.realpath(os.path.dirname(home))
            inside = not is_url(source) and Path(_identity(source)).is_relative_to(
                folder
            )
        if not inside and not self._outside:
            raise _Unreachable(
                f"leaves the spec's own {'origin' if is_url(home) else 'folder'}",
                "If you trust the spec, pass --outside-refs to follow it.",
                "outside-ref",
            )


def _join(base: str, address: str) -> str:
    """A document from the network never leads to a local file, whatever the flags."""
    if is_url(base) or is_url(address):
        source = urljoin(base, address) if is_url(base) else address
        if is_url(source):
            return source
    elif (parts := urlsplit(address)).scheme in ("", "file") and not parts.netloc:
        return os.path.normpath(
            os.path.join(os.path.dirname(base), unquote(parts.path))
        )
    raise _Unreachable(
        "is of a kind that is never followed from here",
        "Use a relative path, or an http or https URL.",
    )


def _identity(source: str) -> str:
    return source if is_url(source) else os.path.realpath(source)


def _tokens(fragment: str) -> list[str]:
    tokens = fragment.removeprefix("/").split("/") if fragment.strip("/") else []
    return [token.replace("~1", "/").replace("~0", "~") for token in tokens]


def _child(node: Node, token: str) -> Node | None:
    if isinstance(node.value, list):
        return next((e for e in node.elements() if str(e.path[-1]) == token), None)
    return node.at(token) if token in node.mapping else None


def _in_enclosing_schema(node: Node) -> Node | None:
    """A schema pasted into a spec keeps pointers that start at its own root."""
    reference = node.value["$ref"]
    if not reference.startswith("#/"):
        return None
    found, holder = None, node.document.data
    for depth, key in enumerate([*node.path, None]):
        if isinstance(holder, dict) and holder.keys() & {"$id", "$defs", "definitions"}:
            at: Node | None = Node(holder, node.document, node.path[:depth])
            for token in _tokens(unquote(reference[1:])):
                at = at and _child(at, token)
            found = at or found
        holder = holder if key is None else holder[key]
    return found


def _mappings(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        node = pending.pop()
        if isinstance(node.value, dict):
            yield node
            pending += (
                node.at(key)
                for key, value in node.value.items()
                if isinstance(value, dict | list)
            )
        else:
            pending += node.elements()


def _loop(node: Node) -> InputError:
    return refuse(
        "ref-loop",
        node.at("$ref").exact_place,
        f"The $ref {public(node.value['$ref'])!r} leads only to other references: "
        f"a loop, or a chain of more than {MAX_HOPS}.",
        "Replace one of them with the definition that is meant.",
    )

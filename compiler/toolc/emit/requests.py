"""A step's bindings as the keywords of a request: `path=`, `query=`, `body=`."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from toolc.design.model import Draft
from toolc.design.needs import Need
from toolc.emit.expressions import Expressions
from toolc.emit.python import Code, Namespace, Source
from toolc.facts.model import Operation
from toolc.openapi.model import Slot
from toolc.workflows.model import Field, Header, Input, Row, Value
from toolc.workflows.walk import walk

_KEYWORDS = {
    "path": "path",
    "query": "query",
    "header": "headers",
    "cookie": "cookies",
    "body": "body",
}


class Requests:
    def __init__(self, source: Source, expressions: Expressions) -> None:
        self._source, self._expressions = source, expressions
        self._shared_path: tuple[Any, Code] | None = None

    def share_path(self, draft: Draft, names: Namespace) -> Iterator[str]:
        """A variable for the path values that most requests have in common."""
        arguments = draft.arguments
        requests = [s.bindings for s in draft.workflow.steps]
        requests += [argument.scope for argument in arguments if argument.lookup]
        if len(requests) < 2:
            return
        plain = {Input(argument.name) for argument in arguments if not argument.lookup}
        paths = Counter(
            path
            for path in map(_path_inputs, requests)
            if len(path) > 1 and all(value in plain for _, value in path)
        )
        for path, uses in paths.most_common(1):
            if uses > 1:
                values = {name: self._expressions.value(value) for name, value in path}
                self._shared_path = path, names.claim("at", "where")
                yield f"{self._shared_path[1]} = {self._source.literal(values)}"

    def keywords(
        self, op: Operation, bindings: Mapping[Slot, Value]
    ) -> dict[str, Code]:
        entries: dict[str, dict[str, None]] = {}
        whole = {}
        shared, at = self._shared_path or ((), Code())
        if not (shared and set(shared) <= set(_path_inputs(bindings))):
            shared = ()
        for slot, value in bindings.items():
            location, name = slot
            is_field = location == "body" and name is not None
            write = self._expressions.field if is_field else self._expressions.value
            code = write(value)
            if name is None and (slot in op.inputs or not _is_spread(bindings, slot)):
                whole["whole"] = code
                continue
            if name is None:
                entry = f"**({code} or {{}})"
            elif location == "path" and (name, value) in shared:
                entry = f"**{at}"
            else:
                entry = f"{self._source.literal(name)}: {code}"
            entries.setdefault(_KEYWORDS[location], {})[entry] = None
        return {
            keyword: at
            if list(given) == [f"**{at}"]
            else _mapping(keyword, list(given))
            for keyword in _KEYWORDS.values()
            if (given := entries.get(keyword))
        } | whole

    def guards(self, needs: Iterable[Need]) -> dict[str, Any]:
        """The keywords that stop a request if one of these has no value."""
        found: dict[str, dict[str, Code]] = {}
        for value, may_be_empty in needs:
            group = found.setdefault("needs" if may_be_empty else "filters", {})
            code, source = self._expressions.value(value), _source_of(value)
            group[str(code) if group.get(source, code) != code else source] = code
        return dict(sorted(found.items()))


def _source_of(value: Value) -> str:
    """What a model would call a value."""
    for part in walk(value):
        match part:
            case Input(whole, path) | Field(whole, path) | Header(whole, path):
                return f"{whole}.{path}".rstrip(".")
            case Row(path):
                return f"row.{path}".rstrip(".")
    return "value"


def _mapping(keyword: str, entries: list[str]) -> Code:
    # A last comma keeps an entry to a line, so that a new one is one line of a diff.
    comma = "," if keyword != "path" and len(entries) > 1 else ""
    return Code(f"{{{', '.join(entries)}{comma}}}")


def _path_inputs(
    bindings: Mapping[Slot, Value],
) -> tuple[tuple[str | None, Input], ...]:
    return tuple(
        (slot.name, value)
        for slot, value in bindings.items()
        if slot.location == "path" and isinstance(value, Input)
    )


def _is_spread(bindings: Mapping[Slot, Value], whole: Slot) -> bool:
    """Whether a value for a whole location goes among others, and not in their place."""
    others = (slot for slot in bindings if slot != whole)
    return whole.location != "body" or any(slot.location == "body" for slot in others)

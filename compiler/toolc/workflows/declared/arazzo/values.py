"""What Arazzo's expressions, selectors and criteria mean, at one place in a workflow."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

from toolc.frozen import replace
from toolc.openapi.nodes import Node
from toolc.openapi.schema import Schema
from toolc.words import word_set
from toolc.workflows.control import Holds
from toolc.workflows.declared.arazzo import criteria
from toolc.workflows.declared.arazzo.nodes import (
    invalid,
    placed,
    required_text,
    unsupported,
)
from toolc.workflows.declared.expressions import (
    comparison,
    parse_value,
    split_reference,
)
from toolc.workflows.declared.references import schema_at, unknown
from toolc.workflows.declared.runtime_expressions import (
    StepCall,
    bad_reference,
    part_of,
)
from toolc.workflows.model import (
    Check,
    Condition,
    Constant,
    Count,
    Field,
    Items,
    Junction,
    Record,
    Template,
    Value,
)

Values = Mapping[str, Value]

UNSET = Constant(None)
"""An input that a calling step does not give. `is` tells it from a null to send."""

_WHOLE = word_set("$url $method $statusCode $self $inputs $outputs")
_ROOTS = word_set(
    """$request $response $message $inputs $outputs $steps $workflows
    $sourceDescriptions $components"""
)
_PLACEHOLDER = re.compile(r"\{(\$[A-Za-z][^{}]*)\}")


def is_expression(text: str) -> bool:
    """`$price` is text. `$input.id` is a slip, which must not be sent as text."""
    root, dot, _ = text.partition(".")
    is_near = dot and root.startswith("$") and get_close_matches(root, _ROOTS, 1, 0.8)
    return bool(is_near) or text.strip().partition("#")[0] in _WHOLE


@dataclass(frozen=True, slots=True)
class Frame:
    """What one run of a workflow can refer to."""

    inputs: Values
    steps: dict[str, Values] = field(default_factory=dict)
    """The outputs of the steps that have run."""
    workflows: dict[str, Values] = field(default_factory=dict)
    """The `inputs` and `outputs` of the workflows that the tool has run."""
    exchange: StepCall | None = None
    """Of the step whose criteria and outputs are being read."""
    outputs: Values = field(default_factory=dict)
    """Of the workflow that this step called."""
    has_failed: bool = False
    """Whether the reply may be an error, whose fields the spec's success does not list."""

    def about(self, exchange: StepCall, *, has_failed: bool = False) -> "Frame":
        failed = has_failed or self.has_failed
        return replace(self, exchange=exchange, has_failed=failed)

    def value(self, node: Node) -> Value:
        if node.mapping.keys() >= {"context", "selector", "type"}:
            return self._selected(node)
        if isinstance(node.value, dict):
            fields = {key: self.value(child) for key, child in node.entries()}
            return Record({key: it for key, it in fields.items() if it is not UNSET})
        if isinstance(node.value, list):
            items = map(self.value, node.elements())
            return Items(tuple(item for item in items if item is not UNSET))
        if not isinstance(node.value, str):
            return Constant(node.value)
        with placed(node):
            return self._text(node)

    def check(self, criterion: Node) -> Check:
        message = criterion.at("x-toolc").text("message")
        needed = f"The workflow needs this to hold: {self._spoken(criterion)}."
        return Check(self.condition(criterion), message or needed)

    def test(self, listed: Sequence[Node], effect: str) -> Holds:
        parts = tuple(map(self.condition, listed))
        text = " and ".join(map(self._spoken, listed))
        return Holds(Junction("and", parts) if parts[1:] else parts[0], text, effect)

    def condition(self, criterion: Node) -> Condition:
        text, kind = required_text(criterion, "condition"), _language(criterion)
        with placed(criterion.at("condition")):
            if kind in ("", "simple"):
                return criteria.simple(text, self._resolve)
            context = self._resolve(required_text(criterion, "context"))
            if kind == "jsonpath":
                schema = self._schema_of(context)
                return criteria.jsonpath(
                    text, context, schema, self._part, self._resolve
                )
            if kind == "regex" and not _PLACEHOLDER.search(text):
                return comparison(context, "matches", Constant(text))
        what = f"a criterion of type {kind!r}"
        what += " with an expression in it" if kind == "regex" else ""
        raise unsupported(criterion, "criterion", what, "Use a simple condition.")

    def _spoken(self, criterion: Node) -> str:
        """With the step's name, since it is read where no step is at hand."""
        text = " ".join(criterion.text("condition").split())
        if _language(criterion) not in ("", "simple"):
            text = f"{criterion.text('context')} matches {text}"
        step = self.exchange.step if self.exchange else ""
        text = text.replace("$statusCode", f"the status of {step}")
        text = re.sub(r"\$response\.body#/", f"{step}.", text)
        text = re.sub(r"\$response(\.body)?", step, text)
        return re.sub(r"\$(inputs\.|steps\.)|\.outputs(?=\.)", "", text)

    def _text(self, node: Node) -> Value:
        if is_expression(node.value):
            return parse_value(node.value, self._resolve)
        parts: list[str | Value] = []
        for position, piece in enumerate(_PLACEHOLDER.split(node.value)):
            if position % 2 and is_expression(piece):
                parts.append(parse_value(piece, self._resolve))
            elif piece:
                parts.append(f"{{{piece}}}" if position % 2 else piece)
        if all(isinstance(part, str) for part in parts):
            return Constant(node.value)
        # A placeholder alone keeps the type of its value.
        if len(parts) == 1 and not isinstance(parts[0], str):
            return parts[0]
        if any(part is UNSET for part in parts):
            message = "This text needs an input that the calling step does not give."
            raise invalid(node, message, "Add it to that step's `parameters`.")
        return Template(tuple(parts))

    def _selected(self, node: Node) -> Value:
        kind, selector = _language(node), node.text("selector")
        if kind == "jsonpointer":
            selector = f"$#{selector}"
        elif kind != "jsonpath" or not criteria.ONE_PLACE.fullmatch(selector):
            raise unsupported(
                node,
                "selector",
                f"the {kind} selector {selector!r}",
                "Select one field, by a JSON Pointer or a plain JSONPath such as $.a[0].",
            )
        with placed(node):
            context = self._resolve(required_text(node, "context"))
            return self._part(context, split_reference(selector)[1:])

    def _resolve(self, reference: str) -> Value:
        keys = split_reference(reference)
        match keys:
            case ["$inputs", *path]:
                return _member(self.inputs, path, "input", "The workflow")
            # Some documents leave out `outputs`, and mean the same.
            case ["$steps", step, "outputs", *path] | ["$steps", step, *path]:
                if step not in self.steps:
                    raise unknown("step", step, "Up to here, the workflow", self.steps)
                return _member(self.steps[step], path, "output", f"Step {step!r}")
            case ["$workflows", name, *path]:
                if name not in self.workflows:
                    owner = "What this workflow calls or depends on"
                    raise unknown("workflow", name, owner, self.workflows)
                ran = self.workflows[name]
                side = ran[path.pop(0) if path and path[0] in ran else "outputs"]
                assert isinstance(side, Record)
                return _member(side.fields, path, "output", repr(name))
            case ["$response", "body", *path] if self.exchange:
                body = Field(self.exchange.step)
                if path[-1:] == ["length"] and criteria.is_list(
                    self._schema_of(body), path[:-1]
                ):
                    return Count(self._part(body, path[:-1]))
                return self._part(body, path)
            case ["$method"] if self.exchange:
                return Constant(self.exchange.operation.method)
            case ["$outputs", *path]:
                return _member(self.outputs, path, "output", "The called workflow")
        if self.exchange is None:
            raise bad_reference(keys)
        return self.exchange.resolve(keys)

    def _part(self, value: Value, keys: Sequence[str]) -> Value:
        part = part_of(value, keys)
        if self.exchange and isinstance(part, Field) and self._is_known(part):
            return self.exchange.body(part.path)
        return part

    def _schema_of(self, value: Value) -> Schema | None:
        if not (self.exchange and isinstance(value, Field) and self._is_known(value)):
            return None
        return schema_at(self.exchange.operation.success.schema, value.path)

    def _is_known(self, part: Field) -> bool:
        """Whether the one schema that toolc keeps of a reply is surely this one's."""
        if not self.exchange or self.has_failed or part.step != self.exchange.step:
            return False
        return len(self.exchange.operation.success.statuses) < 2


def _member(values: Values, path: Sequence[str], kind: str, owner: str) -> Value:
    # A name may hold dots, so the longest one that fits is meant.
    for length in range(len(path), 0, -1):
        if (name := ".".join(path[:length])) in values:
            return part_of(values[name], path[length:])
    if path:
        raise unknown(kind, path[0], owner, values)
    return Record(dict(values))


def _language(node: Node) -> str:
    return (node.at("type").text("type") or node.text("type")).lower()

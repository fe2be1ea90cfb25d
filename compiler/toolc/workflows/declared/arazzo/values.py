"""What Arazzo's expressions, selectors and criteria mean, at one place in a workflow."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from toolc.openapi.nodes import Node
from toolc.workflows.declared.arazzo.nodes import placed, required_text, unsupported
from toolc.workflows.declared.expressions import (
    Mistake,
    comparison,
    parse_condition,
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
    Comparison,
    Condition,
    Constant,
    Field,
    Items,
    Junction,
    Record,
    Status,
    Value,
)
from toolc.workflows.walk import walk

Values = Mapping[str, Value]

_ONE_PLACE = re.compile(r"\$(?:\.[\w-]+|\[[0-9]+\])*")
_FILTER = re.compile(r"\$\[\?(.*)\]", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Frame:
    """What one run of a workflow can refer to."""

    inputs: Values
    steps: dict[str, Values] = field(default_factory=dict)
    """The outputs of the steps that have run."""
    workflows: dict[str, Values] = field(default_factory=dict)
    """The outputs of the workflows that those steps called."""
    exchange: StepCall | None = None
    """Of the step whose criteria and outputs are being read."""
    outputs: Values = field(default_factory=dict)
    """Of the workflow that this step called."""

    def value(self, node: Node) -> Value:
        if node.mapping.keys() >= {"context", "selector", "type"}:
            return self._selected(node)
        if isinstance(node.value, dict):
            return Record({key: self.value(child) for key, child in node.entries()})
        if isinstance(node.value, list):
            return Items(tuple(map(self.value, node.elements())))
        with placed(node):
            return parse_value(node.value, self._resolve)

    def check(self, criterion: Node) -> Check | None:
        """None for a status that the runtime demands by itself."""
        text = required_text(criterion, "condition")
        with placed(criterion.at("condition")):
            condition = self._condition(criterion, text)
        statuses = _statuses(condition)
        if any(not status.startswith("2") for status in statuses):
            raise unsupported(
                criterion,
                "error-status",
                "a step that succeeds with a status outside 200 to 299",
                "A tool takes any other status as an error. Leave the step out.",
            )
        declared = self.exchange.operation.success.statuses if self.exchange else ()
        if isinstance(condition, Comparison) and statuses and statuses == declared:
            return None
        message = criterion.at("x-toolc").text("message")
        return Check(condition, message or f"The workflow needs this to hold: {text}")

    def _condition(self, criterion: Node, text: str) -> Condition:
        kind = _language(criterion) or "simple"
        if kind == "simple":
            return _ignoring_case(parse_condition(text, self._resolve))
        context = self._resolve(required_text(criterion, "context"))
        if kind == "regex":
            return comparison(context, "matches", Constant(text))
        if kind == "jsonpath":
            if condition := self._jsonpath(context, text):
                return condition
            what, next_step = f"the JSONPath {text!r}", "Compare one field: $.a.b == 1."
        else:
            what, next_step = f"a criterion of type {kind!r}", "Use a simple condition."
        raise unsupported(criterion, "criterion", what, next_step)

    def _jsonpath(self, context: Value, text: str) -> Condition | None:
        """A test of single fields. A filter over the rows of a list is not one."""
        if inner := _FILTER.fullmatch(text):
            if self._is_list(context):
                return None
            text = inner[1].strip()

        def resolve(reference: str) -> Value:
            root, *path = split_reference(reference)
            if root not in ("$", "@"):
                return self._resolve(reference)
            return self._part(context, path)

        if _ONE_PLACE.fullmatch(text.replace("@", "$", 1)):
            return Comparison(resolve(text), "!=", Constant(None))
        try:
            return parse_condition(text, resolve)
        except Mistake as mistake:
            if mistake.code == "bad-expression":
                return None
            raise

    def _selected(self, node: Node) -> Value:
        kind, selector = _language(node), node.text("selector")
        if kind == "jsonpointer":
            selector = f"$#{selector}"
        elif kind != "jsonpath" or not _ONE_PLACE.fullmatch(selector):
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
            case ["$workflows", name, "outputs", *path] if name in self.workflows:
                return _member(self.workflows[name], path, "output", repr(name))
            case ["$outputs", *path]:
                return _member(self.outputs, path, "output", "The called workflow")
        if self.exchange is None:
            raise bad_reference(keys)
        return self.exchange.resolve(keys)

    def _part(self, value: Value, keys: Sequence[str]) -> Value:
        part = part_of(value, keys)
        if (
            self.exchange
            and isinstance(part, Field)
            and part.step == self.exchange.step
        ):
            return self.exchange.body(part.path)
        return part

    def _is_list(self, value: Value) -> bool:
        """True too where that cannot be known."""
        if not (self.exchange and isinstance(value, Field)):
            return True
        schema = schema_at(self.exchange.operation.success.schema, value.path)
        return value.step != self.exchange.step or not (schema and schema.is_record)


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


def _statuses(condition: Condition) -> tuple[str, ...]:
    return tuple(
        str(part.right.value)
        for part in walk(condition)
        if isinstance(part, Comparison) and isinstance(part.left, Status)
        if part.operator == "==" and isinstance(part.right, Constant)
    )


def _ignoring_case(condition: Condition) -> Condition:
    """Arazzo's simple conditions compare text in any letter case."""
    match condition:
        case Junction(operator, parts):
            return Junction(operator, tuple(map(_ignoring_case, parts)))
        case Comparison(left, "==" | "!=" as operator, Constant(str(text))) if text:
            same = Comparison(left, "matches", Constant(rf"(?i)\A{re.escape(text)}\Z"))
            return same if operator == "==" else Junction("not", (same,))
    return condition

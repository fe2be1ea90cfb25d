"""What the references in toolc.yaml and x-toolc mean, at one place in a workflow."""

from collections.abc import Collection, Mapping
from typing import Any, Self

from msgspec import Struct

from toolc.diagnostics import suggest
from toolc.facts.model import Operation
from toolc.facts.rows import item_path
from toolc.openapi.schema import Schema
from toolc.words import snake
from toolc.workflows.declared.expressions import (
    Mistake,
    parse_condition,
    parse_value,
    split_reference,
)
from toolc.workflows.declared.references import check_choice, schema_at, unknown
from toolc.workflows.model import (
    Comparison,
    Condition,
    Field,
    Header,
    Input,
    Row,
    Status,
    Value,
)
from toolc.workflows.walk import walk

_ROOTS = ("$inputs", "$steps", "$row", "$status", "$headers")


class Result(Struct, frozen=True):
    """What a step yields. With no schema, any field is believed."""

    schema: Schema | None = None
    envelope: str = ""
    """The path to the rows or the item, which references may leave out."""

    @classmethod
    def of(cls, operation: Operation) -> Self:
        rows = operation.rows
        envelope = item_path(operation) if rows is None else rows
        return cls(operation.success.schema, envelope)

    def locate(self, keys: list[str], owner: str) -> str:
        outer = self.schema.properties if self.schema else {}
        if self.envelope and not (keys and keys[0] in outer):
            keys = [self.envelope, *keys]
        path = ".".join(keys)
        schema_at(self.schema, path, owner)
        return path


class Scope(Struct, frozen=True):
    steps: Collection[str]
    """All of the workflow's, so that a later one is told from one that is not there."""
    results: Mapping[str, Result]
    """Of the steps that have run."""
    row: Result | None = None
    own: str | None = None
    """The step that has just run, where its result is being checked."""

    def value(self, raw: Any) -> Value:
        return parse_value(raw, self._resolve)

    def condition(self, text: str) -> Condition:
        condition = parse_condition(text, self._resolve)
        for part in walk(condition):
            if isinstance(part, Comparison) and part.operator != "matches":
                check_choice(part.right, self._schema_of(part.left), "The field")
        return condition

    def rows(self, text: str) -> tuple[Field | Input, Result]:
        """The list that `for_each` runs over, and what one of its rows holds."""
        rows = self.value(text)
        if not isinstance(rows, Field | Input):
            raise Mistake(
                "bad-reference",
                f"{text!r} is not a list from a step or an input.",
                "Write $steps.STEP, $steps.STEP.FIELD or $inputs.NAME.",
            )
        schema = self._schema_of(rows)
        if isinstance(rows, Field) and rows.path == self.results[rows.step].envelope:
            rows = Field(rows.step)
        return rows, Result(schema and (schema.items or schema))

    def _schema_of(self, value: Value) -> Schema | None:
        if isinstance(value, Field):
            return schema_at(self.results[value.step].schema, value.path)
        if isinstance(value, Row) and self.row:
            return schema_at(self.row.schema, value.path)
        return None

    def _resolve(self, reference: str) -> Value:
        keys = split_reference(reference)
        match keys:
            case ["$inputs", name, *path]:
                return Input(snake(name), ".".join(path))
            case ["$steps", step, *path]:
                return self._field(snake(step), path)
            case ["$row", *path] if self.row:
                return Row(self.row.locate(path, "The row"))
            case ["$status", step]:
                return Status(self._earlier(snake(step)))
            case ["$headers", step, name]:
                return Header(self._earlier(snake(step)), name)
            case [root, *_] if root.startswith("$"):
                raise _bad_reference(reference, root)
        try:
            return self._bare(reference, keys)
        except Mistake as mistake:
            mistake.next_step += f" For text, write {reference!r} in quotes."
            raise

    def _bare(self, reference: str, keys: list[str]) -> Value:
        if self.row:
            return Row(self.row.locate(keys, "The row"))
        if self.own:
            return self._field(self.own, keys)
        raise _bad_reference(reference, keys[0])

    def _field(self, step: str, keys: list[str]) -> Field:
        result = self.results[self._earlier(step)]
        return Field(step, result.locate(keys, f"The result of step {step!r}"))

    def _earlier(self, step: str) -> str:
        if step in self.results:
            return step
        if step not in self.steps:
            raise unknown("step", step, "The workflow", self.steps)
        raise Mistake(
            "forward-reference",
            f"Step {step!r} has not run at this point.",
            f"Move {step!r} above the step that reads from it.",
        )


def _bad_reference(reference: str, root: str) -> Mistake:
    forms = (
        "Write $inputs.NAME, $steps.STEP.FIELD, $status.STEP or $headers.STEP.NAME; "
        "$row needs `for_each` or `where`. Text that starts with $ is written $$."
    )
    next_step = forms if root in _ROOTS else suggest(root, _ROOTS, forms)
    return Mistake("bad-reference", f"{reference!r} means nothing here.", next_step)

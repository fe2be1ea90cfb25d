"""A plan's values and conditions as Python expressions."""

from collections.abc import Mapping
from typing import assert_never

from toolc.emit.python import Code, Source
from toolc.workflows.model import (
    Comparison,
    Condition,
    Constant,
    Count,
    Field,
    Header,
    Input,
    Items,
    Junction,
    Query,
    Record,
    Row,
    Segment,
    Shifted,
    Status,
    Template,
    Value,
)


class Expressions:
    def __init__(self, source: Source, results: Mapping[str, Code]) -> None:
        self._source, self.results = source, results
        self.resolved: dict[str, Code] = {}
        """For an argument that takes a name, the variable that holds its id."""

    def value(self, value: Value) -> Code:
        if isinstance(value, Input) and not value.path:
            return self.resolved.get(value.name) or Code(value.name)
        call, use = self._source.call, self._source.use
        match value:
            case Input(name, path):
                return call(f"{use('Row')}({self.value(Input(name))}).at", path)
            case Constant(constant):
                return self._source.literal(constant)
            case Field(step, path):
                return call(f"{self.results[step]}.at", *filter(None, [path]))
            case Header(step, name):
                return call(f"{self.results[step]}.header", name)
            case Status(step):
                return Code(f"{self.results[step]}.status_code")
            case Row(path):
                return call("row.at", *filter(None, [path]))
            case Template(parts):
                texts = (p if isinstance(p, str) else self.value(p) for p in parts)
                return call(use("join"), *texts)
            case Record(fields):
                return call(
                    use("compact"), {k: self.field(v) for k, v in fields.items()}
                )
            case Items(items) if all(isinstance(item, Input) for item in items):
                return call("ctx.given", *map(self.value, items))
            case Items(items):
                return self._source.literal([self.value(item) for item in items])
            case Count(of):
                return call(use("count"), self.value(of))
            case Shifted(moment, seconds):
                return call(use("shift"), self.value(moment), seconds)
            case Segment(url, index):
                return call(use("url_segment"), self.value(url), index)
            case Query(of, text, values, as_row):
                data, *filling = map(self.value, (of, *values))
                options = {"as_row": True} if as_row else {}
                return call(use("select"), data, text, *filling, **options)
        assert_never(value)

    def field(self, value: Value) -> Code:
        """As `value`, where a null that the plan spells out is to be sent."""
        is_null = value == Constant(None)
        return self._source.use("NULL") if is_null else self.value(value)

    def verdict(self, condition: Condition) -> Code:
        """For a guard, to which a missing value must not pass for a no."""
        match condition:
            case Junction("not", (part,)):
                return Code(f"~{self._operand(part)}")
            case Junction(operator, parts):
                sign = " & " if operator == "and" else " | "
                return Code(sign.join(map(self._operand, parts)))
            case Comparison(
                value, "==" | "!=" as relation, Constant(None)
            ) | Comparison(Constant(None), "==" | "!=" as relation, value):
                null = self._source.call("ctx.judge", self.value(value), "is null")
                return null if relation == "==" else Code(f"~{null}")
            case Comparison(value, "in" | "not in" as member, Constant([*items])) if (
                None in items
            ):
                others = Constant([item for item in items if item is not None])
                null_or = Comparison(value, "==", Constant(None))
                either = Junction("or", (null_or, Comparison(value, "in", others)))
                negated = Junction("not", (either,))
                return self._operand(either if member == "in" else negated)
        assert isinstance(condition, Comparison)
        left, right = map(self._judged, (condition.left, condition.right))
        return self._source.call("ctx.judge", left, condition.operator, right)

    def _operand(self, condition: Condition) -> Code:
        code = self.verdict(condition)
        joins = isinstance(condition, Junction) and condition.operator != "not"
        return Code(f"({code})") if joins else code

    def _judged(self, value: Value) -> Code:
        if isinstance(value, Count):
            return self._source.call("ctx.length", self.value(value.of))
        return self.value(value)

    def condition(self, condition: Condition) -> Code:
        if isinstance(condition, Comparison):
            return self._comparison(condition)
        if condition.operator == "not":
            return self._negation(condition.parts[0])
        parts = (
            self.condition(p) if isinstance(p, Comparison) else f"({self.condition(p)})"
            for p in condition.parts
        )
        return Code(f" {condition.operator} ".join(parts))

    def test(self, condition: Condition, *, guards: bool = False) -> Code:
        write = self.verdict if guards else self.condition
        return Code(f"lambda row: {write(condition)}")

    def _negation(self, condition: Condition) -> Code:
        match condition:
            case Comparison(left, "==", right):
                return self._comparison(Comparison(left, "!=", right))
            case Comparison(left, "!=", right):
                return self._comparison(Comparison(left, "==", right))
            case Junction("not", (part,)):
                return self.condition(part)
            case Junction(operator, parts):
                negated = tuple(Junction("not", (part,)) for part in parts)
                other = Junction("or" if operator == "and" else "and", negated)
                return Code(f"({self.condition(other)})")
        # A missing value is no more at least 3 than it is less.
        return Code(f"~{self._operand(condition)}")

    def _comparison(self, comparison: Comparison) -> Code:
        left, right = self.value(comparison.left), self.value(comparison.right)
        if comparison.operator not in ("==", "!="):
            compare = self._source.use("compare")
            return self._source.call(compare, left, comparison.operator, right)
        if isinstance(comparison.left, Constant):
            left, right = right, left
        if right in ("None", "True", "False"):
            return Code(
                f"{left} {'is' if comparison.operator == '==' else 'is not'} {right}"
            )
        return Code(f"{left} {comparison.operator} {right}")

"""Arazzo's criteria as conditions: simple ones, regular expressions and JSONPath."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import reduce
from operator import and_, or_

from toolc.openapi.schema import Schema
from toolc.runtime.steps.conditions import Verdict, judge
from toolc.workflows.declared.expressions import (
    MAX_LENGTH,
    Mistake,
    Resolve,
    parse_condition,
    parse_value,
    split_reference,
)
from toolc.workflows.declared.runtime_expressions import StepCall
from toolc.workflows.model import (
    Comparison,
    Condition,
    Constant,
    Count,
    Input,
    Junction,
    Query,
    Status,
    Template,
    Value,
)
from toolc.workflows.walk import walk

ONE_PLACE = re.compile(r"\$(?:\.[\w-]+|\[[0-9]+\])*")
_FILTER = re.compile(r"\$\[\?(.*)\]", re.DOTALL)
_TEXT_OR_GAP = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\{\$[^{}]*\}""")
_ONE_TEST = re.compile(r"[^{}&|\\]*[=<>][^{}&|\\]*")
_NOT_NULL = re.compile(r"(@[\w.]+)\s*!=\s*null")


def simple(text: str, resolve: Resolve) -> Condition:
    bare = re.sub(r"""(['"]?)\{(\$[^{}]*)\}\1""", r"\2", text)
    return _as_arazzo_compares(parse_condition(bare, resolve))


def jsonpath(
    text: str,
    context: Value,
    schema: Schema | None,
    part: Callable[[Value, Sequence[str]], Value],
    resolve: Resolve,
) -> Condition:
    """A test of single fields needs no library, and is checked against the spec."""

    def field(reference: str) -> Value:
        root, *path = split_reference(reference)
        if root not in ("$", "@"):
            return resolve(reference)
        with suppress(Mistake):
            if path[-1:] == ["length"] and is_list(schema, path[:-1]):
                return Count(part(context, path[:-1]))
        return part(context, path)

    inner = _FILTER.fullmatch(text)
    as_row = inner is not None and _tests_itself(inner[1], schema)
    plain = re.sub(r"\blength\(", "count(", inner[1].strip() if inner else text)
    if not inner or (as_row and schema):
        if ONE_PLACE.fullmatch(plain.replace("@", "$", 1)):
            return Comparison(field(plain), "!=", Constant(None))
        try:
            if not inner or _ONE_TEST.fullmatch(plain):
                return parse_condition(plain, field)
        except Mistake as mistake:
            if mistake.code != "bad-expression":
                raise
    if as_row:
        # By the standard, a field that is missing is not null, and `count` counts it once.
        text = _NOT_NULL.sub(r"(\1 && \1 != null)", text)
        text = re.sub(r"\bcount\((@[\w.]+)\)", r"length(\1)", text)
    return Comparison(Count(_query(text, context, as_row, resolve)), ">", Constant(0))


def admitted_errors(conditions: Sequence[Condition], step: str) -> list[int]:
    """The statuses outside 200 to 299 that success criteria name or allow."""
    if Status(step) not in walk(conditions):
        return []
    whole = Junction("and", tuple(conditions))
    return [it for it in range(300, 600) if _given(whole, it) is not Verdict.NO]


def is_implied(condition: Condition, call: StepCall) -> bool:
    """Whether it asks for the one status that the spec promises."""
    match condition:
        case Comparison(Status(), "==", Constant(status)):
            return (str(status),) == call.operation.success.statuses
    return False


def _given(condition: Condition, status: int) -> Verdict:
    match condition:
        case Junction("not", (part,)):
            return ~_given(part, status)
        case Junction(operator, parts):
            verdicts = (_given(part, status) for part in parts)
            return reduce(and_ if operator == "and" else or_, verdicts)
        case Comparison(Status(), relation, Constant(value)):
            return judge(status, relation, value)
        case Comparison(Constant(value), relation, Status()):
            return judge(value, relation, status)
    return Verdict.UNKNOWN


def _as_arazzo_compares(condition: Condition) -> Condition:
    if isinstance(condition, Junction):
        parts = tuple(map(_as_arazzo_compares, condition.parts))
        return Junction(condition.operator, parts)
    left, operator, right = condition.left, condition.operator, condition.right
    if operator in ("==", "!=") and _may_be_text(left) and _may_be_text(right):
        condition = Comparison(left, "same as", right)
        condition = condition if operator == "==" else Junction("not", (condition,))
    # An argument that was left out is known not to be that value. It may mean false.
    asks = isinstance(right, Constant) and bool(right.value)
    if isinstance(left, Input) and operator == "==" and asks:
        return Junction("and", (Comparison(left, "!=", Constant(None)), condition))
    return condition


def _may_be_text(value: Value) -> bool:
    if isinstance(value, Constant):
        return isinstance(value.value, str) and bool(value.value)
    return not isinstance(value, Status | Count)


def _tests_itself(test: str, schema: Schema | None) -> bool:
    """Authors mean `$[?@.id]` of an object itself, where the standard tests its members."""
    if schema is None or not schema.is_record:
        return schema is None
    if set(re.findall(r"@\.([\w-]+)", test)) & schema.properties.keys():
        return True
    members = (*schema.properties.values(), schema.additional)
    return "@." in test and not any(it and it.is_record for it in members)


def is_list(schema: Schema | None, path: Sequence[str]) -> bool:
    for key in path:
        schema = schema and schema.properties.get(key)
    return bool(schema and schema.items)


def _query(text: str, context: Value, as_row: bool, resolve: Resolve) -> Query:
    """Each value in it stays a value, whatever text it holds."""
    import jsonpath_rfc9535

    values: list[Value] = []

    def gap(found: re.Match[str]) -> str:
        if "{$" not in found[0]:
            return found[0]
        is_quoted = found[0][0] != "{"
        value = parse_value(found[0][1:-1] if is_quoted else found[0], resolve)
        is_text = not is_quoted or isinstance(value, Template)
        values.append(value if is_text else Template((value,)))
        return f"{{${len(values) - 1}}}"

    try:
        if len(text) > MAX_LENGTH:
            raise RecursionError("it is too long")
        query = _TEXT_OR_GAP.sub(gap, text)
        jsonpath_rfc9535.compile(re.sub(r"\{\$\d+\}", "0", query))
    except (jsonpath_rfc9535.JSONPathError, RecursionError) as error:
        raise Mistake(
            "arazzo-criterion",
            f"{text!r} is not a JSONPath query: {error}.",
            "Write it as RFC 9535 does, such as $.pets[?@.status == 'sold'].",
        ) from None
    return Query(context, query, tuple(values), as_row)

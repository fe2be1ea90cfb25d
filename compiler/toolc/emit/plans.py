"""What each step sends and checks, as the manifest records it for `diff`.

A value is text, as in toolc.yaml. A condition is `[left, relation, right]`, or a mapping
from `and`, `or` or `not` to its parts.
"""

from collections.abc import Mapping, Sequence
from typing import Any, assert_never

from msgspec import Struct
from msgspec.structs import astuple

from toolc.design.arguments.folding import Json
from toolc.emit.read import digest
from toolc.facts.model import Api, Operation
from toolc.frozen import replace
from toolc.runtime.values import to_json
from toolc.workflows.control import End, Holds, If, Retries, Send, Statement
from toolc.workflows.declared.expressions import Mistake
from toolc.workflows.declared.scope import Result
from toolc.workflows.model import (
    Check,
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
    Step,
    Template,
    Value,
    Workflow,
)
from toolc.workflows.walk import walk


def plan(workflow: Workflow, api: Api) -> list[Json]:
    results = {s.name: Result.of(api.operations[s.operation]) for s in workflow.steps}
    whens = dict(filter(None, map(_when, workflow.control)))
    return [
        _step(step, api.operations[step.operation], results, workflow.origin)
        | _rules(step, whens.get(step.name))
        for step in workflow.steps
    ]


def fixed_values(step: Step, op: Operation) -> Json:
    """What it sends that no caller chooses, and which of that the API does not need."""
    fixed = {s: v for s, v in step.bindings.items() if not isinstance(v, Input)}
    optional = (s for s in fixed if s in op.inputs and not op.inputs[s].required)
    constants = {
        str(slot): text(value)
        for slot, value in fixed.items()
        if isinstance(value, Constant) and value.value != {}
    }
    return _filled(constants=constants, by_choice=list(map(str, optional)))


def branches(workflow: Workflow) -> str | None:
    """A digest of its jumps, retries and success criteria, less wording and pauses."""
    control = workflow.control
    if all(_when(it) or isinstance(it, Send | End) for it in control):
        return None
    return digest(to_json(_skeleton(control)))


def text(value: Value) -> str:
    match value:
        case Constant(constant):
            return to_json(constant)
        case Input(name, path):
            return f"$inputs.{name}.{path}".rstrip(".")
        case Field(step, path):
            return f"$steps.{step}.{path}".rstrip(".")
        case Header(step, name):
            return f"$headers.{step}.{name}"
        case Status(step):
            return f"$status.{step}"
        case Row(path):
            return f"$row.{path}".rstrip(".")
        case Template(parts):
            return "".join(p if isinstance(p, str) else f"{{{text(p)}}}" for p in parts)
        case Record(fields):
            pairs = (f"{key}: {text(fields[key])}" for key in sorted(fields))
            return f"{{{', '.join(pairs)}}}"
        case Items(items):
            return f"[{', '.join(map(text, items))}]"
        case Count(of):
            return f"count({text(of)})"
        case Shifted(moment, seconds):
            return f"{text(moment)} {'-' if seconds < 0 else '+'} {abs(seconds)}s"
        case Segment(url, index):
            return f"segment({text(url)}, {index})"
        case Query(of, query, values):
            return f"select({', '.join([text(of), query, *map(text, values)])})"
    assert_never(value)


def _step(
    step: Step, op: Operation, results: Mapping[str, Result], origin: str
) -> Json:
    parts = ((str(slot), part) for slot, v in step.bindings.items() for part in walk(v))
    flows = {slot: part for slot, part in parts if isinstance(part, Field | Row)}
    rows = step.for_each.rows if step.for_each else None
    # Only a declaration can send an argument somewhere else than its name says.
    told = (Constant, Field, Row) + (() if origin == "declared" else (Input,))
    values = {str(s): text(v) for s, v in step.bindings.items() if type(v) not in told}
    return {"name": step.name, "operation": step.operation} | _filled(
        operation_id=op.operation_id,
        optional=step.optional,
        writes=op.effect != "read",
        hidden=not step.shown,
        pick=step.pick and f"{step.pick.rule} {step.pick.by}".strip(),
        for_each=rows and (_reference(rows) if isinstance(rows, Field) else rows.name),
        bindings={slot: _reference(part) for slot, part in flows.items()},
        values=values,
        **fixed_values(step, op),
        not_in_spec=[s for s, it in flows.items() if not _in_spec(it, rows, results)],
        support=step.support,
    )


def _rules(step: Step, when: Condition | None) -> Json:
    wait, search = step.wait, step.search
    sent = wait and ", ".join(sorted(map(text, wait.bindings.values())))
    return _filled(
        when=_condition(when),
        where=_condition(step.where),
        for_each_where=_condition(step.for_each.where if step.for_each else None),
        require=_joined("and", step.require),
        approval=_joined("or", step.approval),
        key=step.pick and step.pick.key,
        search=search and ", ".join(sorted(map(text, search.terms))),
        tail=search and search.tail,
        wait=wait and {"operation": wait.operation, "with": sent},
        until=_condition(wait.until if wait else None),
        failed=_condition(wait.failed if wait else None),
    )


def _when(statement: Statement) -> tuple[str, Condition] | None:
    match statement:
        case If(Holds(condition), (Send(step),), ()):
            return step, condition
    return None


def _skeleton(part: Any) -> Any:
    match part:
        case Check() | Holds():
            return _condition(part.condition)
        case Comparison() | Junction():
            return _condition(part)
        case Retries() if part.seconds:
            return _skeleton(replace(part, seconds=0))
        case Struct():
            return {type(part).__name__: _skeleton(astuple(part))}
        case tuple():
            return list(map(_skeleton, part))
    return part


def _joined(operator: str, checks: Sequence[Check]) -> Any:
    parts = [_condition(check.condition) for check in checks]
    return {operator: parts} if parts[1:] else next(iter(parts), None)


def _condition(condition: Condition | None) -> Any:
    if isinstance(condition, Comparison):
        return [text(condition.left), condition.operator, text(condition.right)]
    return condition and {condition.operator: list(map(_condition, condition.parts))}


def _in_spec(
    value: Field | Row, rows: Field | Input | None, results: Mapping[str, Result]
) -> bool:
    """Traces outlive the fields that they recorded, so a mined binding can go stale."""
    source = value if isinstance(value, Field) else rows
    if not isinstance(source, Field):
        return True
    path = value.path if value is source else f"{source.path}.{value.path}"
    try:
        results[source.step].locate([key for key in path.split(".") if key], "")
    except Mistake:
        return False
    return True


def _reference(value: Field | Row) -> str:
    whole = value.step if isinstance(value, Field) else "row"
    return f"{whole}.{value.path}" if value.path else whole


def _filled(**values: Any) -> Json:
    return {key: value for key, value in values.items() if value}

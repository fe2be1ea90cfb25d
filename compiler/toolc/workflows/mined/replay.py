"""Runs a mined workflow against recorded episodes, to see if it would make their calls."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from toolc.facts.model import Api
from toolc.frozen import replace
from toolc.runtime.values import at, leaves, listed, to_text, url_segment
from toolc.workflows import model as plan
from toolc.workflows.mined.equals import are_equal
from toolc.workflows.mined.profile.flows import subject_slots
from toolc.workflows.mined.profile.uses import Use
from toolc.workflows.mined.trails.picks import chosen
from toolc.workflows.mined.trails.visits import rows_in, texts
from toolc.workflows.model import Replay, Step, Workflow
from toolc.workflows.walk import walk

_MOST_TRIES = 20
"""Of one step's calls in one episode."""
_MOST_RUNS = 50
_FREE: Any = object()
"""A value that the episode does not fix."""


@dataclass(frozen=True)
class _Run:
    """As far as a replay has come."""

    inputs: Mapping[str, Any] = field(default_factory=dict)
    results: Mapping[str, Any] = field(default_factory=dict)
    calls: Mapping[str, Use] = field(default_factory=dict)
    row: Any = _FREE
    is_exact: bool = True

    def value(self, value: plan.Value) -> Any:
        match value:
            case plan.Constant(constant):
                return constant
            case plan.Input(name, path) if name in self.inputs:
                return at(self.inputs[name], path)
            case plan.Field(step, path) if step in self.results:
                return at(self.results[step], path)
            case plan.Row(path) if self.row is not _FREE:
                return at(self.row, path)
            case plan.Header(step, name) if step in self.calls:
                return self.calls[step].call.locations.get(name)
            case plan.Segment(url, index) if self.value(url) is not _FREE:
                return url_segment(self.value(url), index)
        return _FREE

    def near(self) -> "_Run":
        return replace(self, is_exact=False)


def replay(api: Api, workflow: Workflow, episodes: Iterable[Sequence[Use]]) -> Replay:
    """An episode counts if it holds the anchor and most of the steps that always run."""
    steps = [step for step in workflow.steps if not step.optional]
    steps += [Step("", s.wait.operation, s.wait.bindings) for s in steps if s.wait]
    outcomes: Counter[bool | None] = Counter()
    for uses in episodes:
        calls = [
            [it for it in uses if _stands_for(api, step, it, workflow)]
            for step in steps
        ]
        held = [step.operation for step, own in zip(steps, calls, strict=True) if own]
        if workflow.anchor in held and len(held) * 2 > len(steps):
            runs = _runs(api, workflow, list(zip(steps, calls, strict=True)), _Run())
            found = (run.is_exact for run in islice(runs, _MOST_RUNS))
            outcomes[max(found, default=None)] += 1
    return Replay(outcomes.total(), outcomes[True], outcomes[False])


def _stands_for(api: Api, step: Step, use: Use, workflow: Workflow) -> bool:
    op = api.operations[step.operation]
    if any(it.pick for it in workflow.steps):
        # An earlier build's tool would only confirm its own picks.
        return use.call.role != "step" and are_equal(op, use.operation)
    return op is use.operation


def _runs(
    api: Api, workflow: Workflow, rest: Sequence[tuple[Step, list[Use]]], run: _Run
) -> Iterator[_Run]:
    if not rest:
        yield run
        return
    step, calls = rest[0]
    if step.for_each and isinstance(step.for_each.rows, plan.Field):
        after = _for_each(step, step.for_each, calls, run, api)
    elif calls:
        fitting = ((use, _called(step, use, run)) for use in calls)
        tried = islice(((use, it) for use, it in fitting if it), _MOST_TRIES)
        after = (r for use, it in tried for r in _answered(workflow, step, use, it))
    else:
        after = iter([run.near()])
    for following in after:
        yield from _runs(api, workflow, rest[1:], following)


def _for_each(
    step: Step, each: plan.ForEach, calls: list[Use], run: _Run, api: Api
) -> Iterator[_Run]:
    assert isinstance(each.rows, plan.Field)
    source = run.calls.get(each.rows.step)
    if source is None:
        yield run.near()
        return
    rows = run.value(each.rows) if each.rows.path else rows_in(source)
    wanted = [replace(run, row=row) for row in listed(rows or [])]
    wanted = [it for it in wanted if _holds(each.where, it)]
    made = sum(any(_called(step, use, it) for use in calls) for it in wanted)
    if made or not calls:
        yield run if made == len(wanted) else run.near()


def _called(step: Step, use: Use, run: _Run) -> _Run | None:
    """The run after this call, if the step could have made it."""
    given = use.call.arguments
    if use.operation.key != step.operation:
        # An equal read has parameters of its own, and must be about the same rows.
        sent = {to_text(it) for it in leaves(list(given.values()))}
        parts = (it for it in walk(step.bindings) if isinstance(it, plan.Field))
        known = (it for it in map(run.value, parts) if it is not _FREE)
        return run if sent.issuperset(map(to_text, known)) else None
    after: _Run | None = run
    for slot, value in step.bindings.items():
        # To leave a parameter out is to send its default.
        parameter = isinstance(value, plan.Field) and use.operation.inputs.get(slot)
        usual = parameter.schema.default if parameter else None
        after = after and _sent(value, given.get(slot, usual), after)
    others = subject_slots(use.operation).intersection(given) - step.bindings.keys()
    inputs = use.operation.inputs
    is_narrower = not step.open and any(not inputs[it].required for it in others)
    return after and (after.near() if is_narrower else after)


def _sent(value: plan.Value, given: Any, run: _Run) -> _Run | None:
    match value:
        case plan.Record(fields) if isinstance(given, dict | None):
            after: _Run | None = run
            for name, part in fields.items():
                after = after and _sent(part, (given or {}).get(name), after)
            return after
        case plan.Items((item,)) if len(listed(given)) == 1:
            return _sent(item, listed(given)[0], run)
        case plan.Template(parts):
            known = (it if isinstance(it, str) else run.value(it) for it in parts)
            pattern = (".*" if it is _FREE else re.escape(to_text(it)) for it in known)
            return run if re.fullmatch("".join(pattern), to_text(given)) else None
        case plan.Input(name, "") if name not in run.inputs:
            return (
                run
                if given is None
                else replace(run, inputs={**run.inputs, name: given})
            )
    expected = run.value(value)
    if expected is _FREE or texts(expected) == texts(given):
        return run
    return run.near() if isinstance(value, plan.Constant) else None


def _answered(workflow: Workflow, step: Step, use: Use, run: _Run) -> Iterator[_Run]:
    inputs = [
        it for it in walk((step.bindings, step.where)) if isinstance(it, plan.Input)
    ]
    unsent = {it.name for it in inputs if it.name not in run.inputs}
    said = {name: workflow.inputs.get(name, plan.Declared()) for name in unsent}
    defaults = {k: it.default for k, it in said.items() if it.default is not None}
    run = replace(
        run, inputs={**run.inputs, **defaults}, calls={**run.calls, step.name: use}
    )
    if defaults and use.operation.key == step.operation:
        run = run.near()
    results = [use.call.data]
    if step.pick:
        results = [
            it for it in rows_in(use) if _holds(step.where, replace(run, row=it))
        ]
        # The caller read the whole list for a name, which may be that of any row.
        if step.pick.rule == "only" and unsent - defaults.keys():
            run = run.near() if step.bindings else run
        else:
            results = [it for it in [chosen(results, step.pick)] if it is not None]
    for result in results:
        known = {} if result is None else {step.name: result}
        yield replace(run, results={**run.results, **known})


def _holds(condition: plan.Condition | None, run: _Run) -> bool:
    """Mining writes no condition but a comparison of these kinds."""
    if not isinstance(condition, plan.Comparison):
        return True
    left, right = run.value(condition.left), run.value(condition.right)
    if condition.operator == ">":
        return type(left) is int and left > right
    return right is _FREE or texts(left) <= texts(right)

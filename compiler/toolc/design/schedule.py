"""How a tool's steps run: which at once, which may fail, and how much of a list is read."""

from typing import Any, Literal

from msgspec import Struct

from toolc.design.arguments.controls import may_list
from toolc.design.model import Draft
from toolc.facts.model import Api
from toolc.workflows.control import Send
from toolc.workflows.model import Field, Header, Status, Step, Workflow
from toolc.workflows.walk import walk


class Run(Struct, frozen=True):
    step: Step
    fetch: Literal["send", "collect", "scan"]
    many: bool
    """Whether its result is rows."""
    side: bool = False
    """Whether the tool goes on if this step fails."""
    read: bool = True
    """Whether anything uses its result."""
    joined_to: str | None = None
    """The step onto whose rows this fan-out's results are joined."""
    feeds: tuple[str, ...] = ()
    """The optional steps that need its result, directly or through others."""


def schedule(draft: Draft, api: Api) -> list[list[Run]]:
    """Waves of steps that run at once. A write is a wave of its own."""
    steps = draft.workflow.steps
    if len(steps) == 1 and draft.origin == "operation":
        lists = draft.pages and may_list(draft.anchor)
        many = lists or draft.anchor.rows is not None
        return [[Run(steps[0], "collect" if lists else "send", many)]]
    waves: list[list[Run]] = []
    wave_of: dict[str, int] = {}
    barrier = 0
    for step in steps:
        writes = api.operations[step.operation].effect != "read"
        after = [wave_of[name] + 1 for name in steps_read_by(step) - {step.name}]
        wave_of[step.name] = wave = len(waves) if writes else max([barrier, *after])
        if writes or step.require:
            barrier = wave + 1
        if wave == len(waves):
            waves.append([])
        waves[wave].append(_run(draft, step, api))
    return waves


def steps_read_by(part: Any) -> set[str]:
    return {p.step for p in walk(part) if isinstance(p, Field | Header | Status)}


def _run(draft: Draft, step: Step, api: Api) -> Run:
    workflow, op = draft.workflow, api.operations[step.operation]
    is_anchor = step is draft.anchor_step
    essential = step.name in _essential(draft, api)
    fetch: Literal["send", "collect", "scan"] = "send"
    if op.effect == "read" and (op.rows is not None or step.where or step.pick):
        narrows = step.where or step.pick or step.search or _is_judged(workflow, step)
        whole = narrows or (essential and not (is_anchor and draft.pages))
        fetch = "scan" if whole else "collect"
    elif is_anchor and draft.pages and may_list(op):
        fetch = "collect"
    shown = step.shown and not workflow.outputs
    is_source = step.name in steps_read_by((workflow.steps, workflow.outputs))
    is_source |= _decides(workflow, step)
    # A pick that finds no row ends the call, though nothing reads the row.
    read = shown or is_source or step.pick is not None
    many = (fetch != "send" or op.rows is not None) and not step.pick
    joined_to = _joined_to(draft, step, api)
    return Run(step, fetch, many, not essential, read, joined_to, _feeds(draft, step))


def _decides(workflow: Workflow, step: Step) -> bool:
    parts = walk(workflow.control)
    may_fail = any(
        isinstance(p, Send) and p.may_fail and p.step == step.name for p in parts
    )
    return may_fail or step.name in steps_read_by(workflow.control)


def _is_judged(workflow: Workflow, step: Step) -> bool:
    """Whether a branch hangs on its rows, which only the whole list can settle."""
    parts = walk(workflow.control)
    return any(isinstance(part, Field) and part.step == step.name for part in parts)


def _feeds(draft: Draft, step: Step) -> tuple[str, ...]:
    reached = [step]
    for later in draft.workflow.steps:
        if later is not step and steps_read_by(later) & {s.name for s in reached}:
            reached.append(later)
    return tuple(later.name for later in reached[1:] if later.optional)


def _essential(draft: Draft, api: Api) -> set[str]:
    """The steps that the tool cannot do without."""
    names = steps_read_by(draft.workflow.outputs) | {draft.anchor_step.name}
    write_follows = False
    for step in reversed(draft.workflow.steps):
        write_follows |= api.operations[step.operation].effect != "read"
        in_turn = write_follows or draft.workflow.control
        if in_turn or step.require or step.approval or step.pick:
            names.add(step.name)
        if step.name in names:
            names |= steps_read_by(step)
    return names


def _joined_to(draft: Draft, step: Step, api: Api) -> str | None:
    rows = step.for_each.rows if step.for_each else None
    if not isinstance(rows, Field):
        return None
    source = next(s for s in draft.workflow.steps if s.name == rows.step)
    where = api.operations[source.operation].rows
    is_its_rows = where is not None and rows.path == "" and not source.pick
    return source.name if is_its_rows and source.shown and not source.for_each else None

"""What Arazzo says of the order of steps: `dependsOn`, and the actions after each."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from toolc.openapi.nodes import Node
from toolc.workflows.control import Holds
from toolc.workflows.declared.arazzo.nodes import (
    invalid,
    members,
    placed,
    required_text,
    unsupported,
)
from toolc.workflows.declared.arazzo.values import Frame, Values
from toolc.workflows.declared.references import unknown
from toolc.workflows.model import Check

_TARGETS = ("operationId", "operationPath", "workflowId")
_LISTS = {
    True: ("onSuccess", "successActions", ("end", "goto")),
    False: ("onFailure", "failureActions", ("end", "goto", "retry")),
}


@dataclass(eq=False)
class Unit:
    """An Arazzo step, compiled: one request, or a run of another workflow."""

    node: Node
    frame: Frame
    """What its criteria can refer to."""
    called: "Run | None" = None
    after: tuple[Check, ...] = ()
    """That the steps which it depends on have run."""
    on_success: list["Action"] = field(default_factory=list)
    on_failure: list["Action"] = field(default_factory=list)

    @property
    def id(self) -> str:
        return self.node.text("stepId")


@dataclass(eq=False)
class Run:
    """A workflow, compiled for one place that it is called from."""

    units: list[Unit]
    outputs: Values
    before: list["Run"]
    """Of the workflows that it depends on."""


@dataclass(frozen=True)
class Action:
    node: Node
    target: Unit | Run | None

    @property
    def kind(self) -> str:
        return self.node.text("type")

    def test(self, frame: Frame) -> Holds | None:
        criteria = members(self.node, "criteria", "criterion")
        target = self.node.text("stepId") or self.node.text("workflowId")
        effect = f"Went on to {target}." if target else "The workflow ended there."
        return frame.test(criteria, effect) if criteria else None


def ordered_steps(workflow: Node) -> list[Node]:
    """As listed, but each after those that it depends on."""
    if not (steps := members(workflow, "steps", "step")):
        raise invalid(workflow, "It has no steps.", "List them under `steps`.")
    waiting: dict[str, Node] = {}
    for step in steps:
        _check_step(step)
        if waiting.setdefault(required_text(step, "stepId"), step) is not step:
            raise invalid(step, "Another step has this id.", "Rename one.")
    if not any(step.get("dependsOn") for step in steps):
        return steps
    needs = {name: _needs(step, workflow, waiting) for name, step in waiting.items()}
    ordered = []
    while waiting:
        ready = next((it for it in waiting if needs[it].isdisjoint(waiting)), None)
        if ready is None:
            message = f"These steps depend on each other: {', '.join(waiting)}."
            raise invalid(next(iter(waiting.values())), message, "Break the circle.")
        ordered.append(waiting.pop(ready))
    return ordered


def actions_of(workflow: Node, step: Node, *, success: bool) -> list[Node]:
    """The step's own, and then the workflow's that they do not replace by name."""
    own_key, shared_key, kinds = _LISTS[success]
    own = members(step, own_key, "action")
    names = {action.text("name") for action in own} - {""}
    shared = members(workflow, shared_key, "action")
    actions = []
    for action in (*own, *(it for it in shared if it.text("name") not in names)):
        _check_action(action, kinds)
        actions.append(action)
        if not (action.get("criteria") or action.text("type") == "retry"):
            break
    return actions


def _needs(step: Node, workflow: Node, steps: dict[str, Node]) -> set[str]:
    for name in step.texts("dependsOn"):
        other, is_foreign, _ = name.removeprefix("$workflows.").partition(".steps.")
        if is_foreign and other not in workflow.texts("dependsOn"):
            what = f"a step that waits for {name!r}, which this workflow does not run"
            next_step = f"Add {other!r} to the workflow's own `dependsOn`."
            raise unsupported(step.at("dependsOn"), "depends-on", what, next_step)
        with placed(step.at("dependsOn")):
            if not (is_foreign or name in steps):
                raise unknown("step", name, "The workflow", steps)
    sent = repr((step.get("parameters"), step.get("requestBody")))
    return {*step.texts("dependsOn"), *re.findall(r"\$steps\.([\w-]+)", sent)}


def _check_step(step: Node) -> None:
    if any(step.get(key) for key in ("channelPath", "action", "correlationId")):
        raise unsupported(
            step, "asyncapi", "a step on AsyncAPI", "Use HTTP steps only."
        )
    if sum(bool(step.get(key)) for key in _TARGETS) != 1:
        message = f"A step needs exactly one of: {', '.join(_TARGETS)}."
        raise invalid(step, message, "Name the one thing that it calls.")
    if step.get("workflowId") and step.get("requestBody"):
        message = "A step that calls a workflow has no request body."
        raise invalid(step, message, "Pass the values as `parameters`.")


def _check_action(action: Node, kinds: Sequence[str]) -> None:
    kind = action.text("type")
    if kind not in kinds:
        message = f"This action cannot be of type {kind!r}."
        raise invalid(action, message, f"Use one of: {', '.join(kinds)}.")
    targets = sum(bool(action.get(key)) for key in ("stepId", "workflowId"))
    if (kind, targets) == ("goto", 0) or (kind != "end" and targets > 1):
        message = "The action needs a `stepId` or a `workflowId`, and not both."
        raise invalid(action, message, "Name the one place that it leads to.")
    for key, types in (("retryLimit", (int,)), ("retryAfter", (int, float))):
        given = action.get(key)
        if given is not None and not (type(given) in types and 0 <= given < 10**9):
            message = f"`{key}` is not a number of 0 or more."
            raise invalid(action.at(key), message, "Write it without quotes, as in 3.")

"""A tool runs its steps once, in order. This refuses Arazzo that asks for more."""

from collections.abc import Iterator, Sequence

from toolc.diagnostics import Diagnostic
from toolc.openapi.nodes import Node
from toolc.workflows.declared.arazzo.nodes import (
    invalid,
    members,
    required_text,
    unsupported,
)

_TARGETS = ("operationId", "operationPath", "workflowId")


def check_flow(workflow: Node, steps: Sequence[Node]) -> Iterator[Diagnostic]:
    """Raises Fault for what changes the order. Gives warnings for what is ignored."""
    if workflow.get("dependsOn"):
        what = "a workflow that depends on another having run"
        next_step = "Call that one from the first step, by its `workflowId`."
        raise unsupported(workflow.at("dependsOn"), "depends-on", what, next_step)
    ids = [required_text(step, "stepId") for step in steps]
    for position, step in enumerate(steps):
        _check_step(step, ids[:position])
        following = ids[position + 1] if step is not steps[-1] else None
        for action in _actions(workflow, "successActions", step, "onSuccess"):
            if not _goes_on(action, following):
                raise _branch(action)
        for action in _actions(workflow, "failureActions", step, "onFailure"):
            if action.get("stepId") or action.get("workflowId"):
                raise _branch(action)
            if action.text("type") != "end":
                yield _ignored(action, "A retry action")
        if step.get("timeout"):
            yield _ignored(step.at("timeout"), "A step's timeout")


def _check_step(step: Node, earlier: Sequence[str]) -> None:
    if any(step.get(key) for key in ("channelPath", "action", "correlationId")):
        raise unsupported(
            step, "asyncapi", "a step on AsyncAPI", "Use HTTP steps only."
        )
    if step.text("stepId") in earlier:
        raise invalid(step, "Another step has this id.", "Rename one.")
    if sum(bool(step.get(key)) for key in _TARGETS) != 1:
        message = f"A step needs exactly one of: {', '.join(_TARGETS)}."
        raise invalid(step, message, "Name the one thing that it calls.")
    if step.get("workflowId") and step.get("requestBody"):
        message = "A step that calls a workflow has no request body."
        raise invalid(step, message, "Pass the values as `parameters`.")
    if not set(step.texts("dependsOn")) <= set(earlier):
        what = "a step that depends on anything but the steps above it"
        raise unsupported(
            step.at("dependsOn"), "depends-on", what, "Reorder the steps."
        )


def _actions(workflow: Node, shared: str, step: Node, own: str) -> list[Node]:
    """The workflow's and the step's, of which the step's win by name."""
    listed = (*members(workflow, shared, "action"), *members(step, own, "action"))
    return list({action.text("name"): action for action in listed}.values())


def _goes_on(action: Node, following: str | None) -> bool:
    if action.text("type") == "end":
        return following is None
    return action.text("stepId") == following


def _branch(action: Node) -> Exception:
    return unsupported(
        action,
        "branch",
        f"the action {action.text('name')!r}, which jumps or ends the workflow early",
        "Make each branch a workflow of its own, and let the agent choose.",
    )


def _ignored(node: Node, what: str) -> Diagnostic:
    return Diagnostic(
        "arazzo-ignored",
        node.place,
        f"{what} is ignored: reads retry within the call's deadline, and writes never.",
        "To follow a write to its outcome, declare `wait` in toolc.yaml.",
    )

"""Compiles Arazzo 1.0 and 1.1. A workflow that calls another gets that one's steps."""

from collections.abc import Sequence
from pathlib import Path

from toolc.diagnostics import Diagnostic
from toolc.facts.model import Api
from toolc.frozen import replace
from toolc.openapi.documents import load_document
from toolc.openapi.nodes import Node
from toolc.openapi.reading import Reading
from toolc.openapi.references import Fault
from toolc.openapi.schema import Schema
from toolc.words import snake
from toolc.workflows.declared.arazzo.actions import (
    Action,
    Run,
    Unit,
    actions_of,
    ordered_steps,
)
from toolc.workflows.declared.arazzo.bindings import bindings_of
from toolc.workflows.declared.arazzo.criteria import admitted_errors
from toolc.workflows.declared.arazzo.documents import called_workflow, workflows_of
from toolc.workflows.declared.arazzo.jumps import laid_out
from toolc.workflows.declared.arazzo.nodes import (
    checked,
    invalid,
    members,
    named,
    placed,
    required_text,
    unsupported,
)
from toolc.workflows.declared.arazzo.plans import (
    anchor_of,
    straightened,
    with_optional_inputs,
)
from toolc.workflows.declared.arazzo.requests import (
    operation_of,
    parameters,
)
from toolc.workflows.declared.arazzo.structure import structured
from toolc.workflows.declared.arazzo.values import UNSET, Frame, Values
from toolc.workflows.declared.references import unknown
from toolc.workflows.declared.runtime_expressions import StepCall
from toolc.workflows.model import (
    Check,
    Comparison,
    Constant,
    Declared,
    Input,
    Record,
    Status,
    Step,
    Value,
    Workflow,
)
from toolc.workflows.walk import walk

MAX_STEPS = 50
"""Calls of other workflows count too, so that inlining is bounded."""

_NOTHING = Constant(None)


def read_arazzo(
    path: Path, api: Api
) -> tuple[tuple[Workflow, ...], tuple[Diagnostic, ...]]:
    """The workflows that compile, and a warning for each that does not."""
    reading = Reading(load_document(path), outside_refs=False)
    workflows: dict[str, Workflow] = {}
    warnings: list[Diagnostic] = []
    for node in workflows_of(reading.root):
        compiler = _Compiler(api, reading)
        try:
            workflow = compiler.workflow(node)
            if workflows.setdefault(workflow.name, workflow) is not workflow:
                raise invalid(node, "Another workflow has its name.", "Rename one.")
        except Fault as fault:
            skipped = f"Workflow {node.text('workflowId')!r} is skipped. {fault}"
            warnings.append(replace(fault.diagnostic, message=skipped))
        else:
            warnings += compiler.warnings
    return tuple(workflows.values()), (*dict.fromkeys(warnings), *reading.warnings())


class _Compiler:
    def __init__(self, api: Api, reading: Reading) -> None:
        self.warnings: list[Diagnostic] = []
        self._api, self._reading = api, reading
        self._steps: list[Step] = []
        self._budget = MAX_STEPS
        self._ran: dict[str, Values] = {}
        self._running: list[Node] = []
        self._arguments: dict[str, Declared] = {}
        """By their names in the document."""
        self._outputs: dict[str, Value] = {}
        """Of the workflows that the tool may hand over to."""
        self._prepared: list[Node] = []
        """The workflows that run before the tool's first step."""
        self._is_ordered = False

    def workflow(self, node: Node) -> Workflow:
        name = snake(required_text(checked(node, "workflow"), "workflowId"))
        run = self._run(node, self._shared_inputs(node, {}), ())
        with placed(node):
            control = structured(laid_out(run))
        steps = self._steps
        if not self._is_ordered:
            steps, control = straightened(steps, control)
        outputs = {**self._outputs, **run.outputs} if run.outputs else {}
        parts = walk((steps, control, outputs))
        used = {part.name for part in parts if isinstance(part, Input)}
        inputs = {}
        for key, declared in self._arguments.items():
            if snake(key) in used:
                inputs[snake(key)] = declared
            else:
                message = f"No step uses {key!r}, so the tool does not take it."
                self._warn("unused-input", node.at("inputs"), message, "Remove it.")
        sentences = filter(None, (node.text("summary"), node.text("description")))
        workflow = Workflow(
            origin="declared",
            anchor=anchor_of(self._api, steps, control),
            steps=tuple(steps),
            name=name,
            description=" ".join(f"{s.strip().rstrip('.')}." for s in sentences),
            inputs=inputs,
            outputs={snake(k): v for k, v in outputs.items() if v != _NOTHING},
            place=node.place,
            control=control,
        )
        return (
            with_optional_inputs(workflow) if self._inputs(node).required else workflow
        )

    def _inputs(self, workflow: Node) -> Schema:
        return self._reading.request_schema(workflow.at("inputs"))

    def _shared_inputs(self, workflow: Node, known: Values) -> Values:
        """For one that no step calls. Inputs that are not known by name are arguments."""
        schema = self._inputs(workflow)
        for key, child in schema.properties.items():
            if key in known or key in self._arguments:
                continue
            if snake(key) in map(snake, self._arguments):
                message = "Two inputs have the same name in snake case."
                raise invalid(workflow.at("inputs"), message, "Rename one.")
            required = key in schema.required or None
            self._arguments[key] = Declared(child.description, child, required)
        return {key: known.get(key, Input(snake(key))) for key in schema.properties}

    def _run(self, workflow: Node, inputs: Values, callers: Sequence[Node]) -> Run:
        """Adds a workflow's steps, after those of the workflows that it depends on."""
        self._running.append(workflow)
        before = []
        for name in workflow.texts("dependsOn"):
            self._is_ordered, place = True, workflow.at("dependsOn")
            needed = self._called(replace(place, value=name))
            if not any(needed.value is it.value for it in self._prepared):
                given = self._shared_inputs(needed, inputs)
                before.append(self._run(needed, given, (*callers, needed)))
                # One that a branch leads to may not have run for another that needs it.
                self._prepared += [needed] if all(map(_is_workflow, callers)) else []
        frame = Frame(inputs, workflows=self._ran)
        units: dict[str, Unit] = {}
        for step in ordered_steps(workflow):
            units[step.text("stepId")] = self._unit(
                step, workflow, frame, callers, units
            )
        handed: dict[str, Run] = {}
        for unit in units.values():
            for success, actions in ((True, unit.on_success), (False, unit.on_failure)):
                for node in actions_of(workflow, unit.node, success=success):
                    target = self._target(node, unit, units, handed, callers)
                    actions.append(Action(node, target))
        outputs = {key: frame.value(node) for key, node in named(workflow, "outputs")}
        sides = {"inputs": Record(dict(inputs)), "outputs": Record(outputs)}
        self._ran[workflow.text("workflowId")] = dict(sides)
        self._running.pop()
        return Run(list(units.values()), outputs, before)

    def _unit(
        self,
        step: Node,
        workflow: Node,
        frame: Frame,
        callers: Sequence[Node],
        earlier: dict[str, Unit],
    ) -> Unit:
        self._budget -= 1
        if self._budget < 0:
            what = f"more than {MAX_STEPS} steps in one tool"
            raise unsupported(step, "too-long", what, "Split the workflow.")
        if step.get("timeout"):
            message = "A step's timeout is ignored: the call has one deadline."
            next_step = "Give the Toolbox a `timeout`."
            self._warn("arazzo-ignored", step.at("timeout"), message, next_step)
        called = None
        if step.get("workflowId"):
            node = self._called(step.at("workflowId"))
            inputs = self._passed(node, step, frame, workflow)
            called = self._run(node, inputs, (*callers, step))
            exchange = called.units[-1].frame.exchange
            frame = replace(frame, outputs=called.outputs, exchange=exchange)
        else:
            exchange = self._call_operation(step, workflow, frame, callers)
            frame = frame.about(exchange, has_failed=True)
            criteria = members(step, "successCriteria", "criterion")
            errors = admitted_errors(
                list(map(frame.condition, criteria)), exchange.step
            )
            frame = replace(frame, has_failed=bool(errors))
        outputs = {key: frame.value(node) for key, node in named(step, "outputs")}
        frame.steps[step.text("stepId")] = {**frame.outputs, **outputs}
        self._is_ordered |= bool(step.get("dependsOn"))
        needed = [earlier[it] for it in step.texts("dependsOn") if it in earlier]
        keys = ("onSuccess", "onFailure", "successActions", "failureActions")
        holders = (workflow, *(unit.node for unit in earlier.values()))
        may_jump = any(holder.get(key) for holder in holders for key in keys)
        return Unit(step, frame, called, tuple(map(_has_run, needed)) * may_jump)

    def _target(
        self,
        action: Node,
        unit: Unit,
        units: dict[str, Unit],
        handed: dict[str, Run],
        callers: Sequence[Node],
    ) -> Unit | Run | None:
        """`handed` has the workflows that other actions lead to with the same inputs."""
        step, name = action.text("stepId"), action.text("workflowId")
        if action.text("type") == "end" or not (step or name):
            return None
        if step:
            with placed(action.at("stepId")):
                if step not in units:
                    raise unknown("step", step, "The workflow", units)
            return units[step]
        is_goto, passes = action.text("type") == "goto", action.get("parameters")
        if is_goto and not passes and name == self._running[-1].text("workflowId"):
            return next(iter(units.values()))
        key = f"{name} {action.path} {unit.id}" if passes else name
        if key not in handed:
            node = self._called(action.at("workflowId"))
            if passes:
                inputs = self._passed(
                    node, action, replace(unit.frame, has_failed=True)
                )
            else:
                inputs = self._shared_inputs(node, unit.frame.inputs)
            handed[key] = self._run(node, inputs, (*callers, unit.node, node))
        if is_goto and not callers:
            self._outputs |= handed[key].outputs
        return handed[key]

    def _passed(
        self, called: Node, holder: Node, frame: Frame, workflow: Node | None = None
    ) -> Values:
        """The inputs that a step or an action gives to a workflow."""
        declared = self._inputs(called).properties
        inputs: dict[str, Value] = {
            name: UNSET if it.default is None else Constant(it.default)
            for name, it in declared.items()
        }
        for _, name, value in parameters(workflow) if workflow else ():
            if name in declared:
                inputs[name] = frame.value(value)
        for _, name, value in parameters(holder):
            with placed(value):
                if declared and name not in declared:
                    raise unknown("input", name, "The called workflow", declared)
            if (given := frame.value(value)) is not UNSET or name not in inputs:
                inputs[name] = given
        return inputs

    def _called(self, node: Node) -> Node:
        return called_workflow(node, self._reading, self._running)

    def _call_operation(
        self, step: Node, workflow: Node, frame: Frame, callers: Sequence[Node]
    ) -> StepCall:
        operation = operation_of(step, self._api)
        bindings = bindings_of(
            step, workflow, operation, frame, self._api, self.warnings
        )
        self._steps.append(Step(self._name(step, callers), operation.key, bindings))
        return StepCall(self._steps[-1].name, operation, bindings)

    def _name(self, step: Node, callers: Sequence[Node]) -> str:
        """Its id, with as many of its callers' ids before it as make it unique."""
        taken = {other.name for other in self._steps}
        name = ""
        for node in (step, *reversed(callers)):
            name = snake(f"{node.text('stepId') or node.text('workflowId')} {name}")
            name = name if name[:1].isalpha() else snake(f"step {name}")
            if name not in taken:
                return name
        raise invalid(step, f"Two steps would be named {name!r}.", "Rename one.")

    def _warn(self, code: str, node: Node, message: str, next_step: str) -> None:
        self.warnings.append(Diagnostic(code, node.place, message, next_step))


def _is_workflow(node: Node) -> bool:
    return "steps" in node.mapping


def _has_run(unit: Unit) -> Check:
    first = unit
    while first.called:
        first = first.called.units[0]
    assert first.frame.exchange
    has_status = Comparison(Status(first.frame.exchange.step), "!=", _NOTHING)
    return Check(has_status, f"The next step depends on {unit.id}, which did not run.")

"""Compiles Arazzo 1.0 and 1.1. A workflow that calls another gets that one's steps."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from toolc.diagnostics import Diagnostic, refuse
from toolc.facts.model import Api
from toolc.openapi.documents import load_document
from toolc.openapi.model import Slot
from toolc.openapi.nodes import Node
from toolc.openapi.reading import Reading
from toolc.openapi.references import Fault
from toolc.openapi.schema import Schema
from toolc.words import snake
from toolc.workflows.declared.arazzo.flow import check_flow
from toolc.workflows.declared.arazzo.nodes import (
    checked,
    invalid,
    members,
    named,
    placed,
    required_text,
    root_of,
    unsupported,
)
from toolc.workflows.declared.arazzo.requests import (
    body_bindings,
    operation_of,
    parameters,
    slot_of,
    source_named,
)
from toolc.workflows.declared.arazzo.values import Frame, Values
from toolc.workflows.declared.references import default_anchor, matching_slots, unknown
from toolc.workflows.declared.runtime_expressions import StepCall
from toolc.workflows.model import (
    Constant,
    Declared,
    Field,
    Header,
    Input,
    Step,
    Value,
    Workflow,
)
from toolc.workflows.walk import walk

MAX_STEPS = 50
"""Calls of other workflows count too, so that inlining is bounded."""

_VERSION = re.compile(r"1\.[01](\.\d+(-.+)?)?")
_NOTHING = Constant(None)
_NEGOTIATED = {("header", "accept"), ("header", "content-type")}
"""Headers that the runtime sets from the spec."""


def read_arazzo(
    path: Path, api: Api
) -> tuple[tuple[Workflow, ...], tuple[Diagnostic, ...]]:
    """The workflows that compile, and a warning for each that does not."""
    reading = Reading(load_document(path), outside_refs=False)
    workflows: dict[str, Workflow] = {}
    warnings: list[Diagnostic] = []
    for node in _workflows(reading.root):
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


def _workflows(root: Node) -> list[Node]:
    if not _VERSION.fullmatch(root.text("arazzo")):
        raise refuse(
            "not-arazzo",
            root.at("arazzo").place,
            "This is not an Arazzo 1.0 or 1.1 document.",
            "Give --arazzo a file that starts with `arazzo: 1.0.1` or `arazzo: 1.1.0`.",
        )
    if not (listed := root.at("workflows").elements()):
        message = "The document lists no workflows."
        raise refuse("not-arazzo", root.place, message, "List them under `workflows`.")
    return listed


class _Compiler:
    def __init__(self, api: Api, reading: Reading) -> None:
        self.warnings: list[Diagnostic] = []
        self._api, self._reading = api, reading
        self._steps: list[Step] = []
        self._budget = MAX_STEPS

    def workflow(self, node: Node) -> Workflow:
        name = snake(required_text(checked(node, "workflow"), "workflowId"))
        schema = self._inputs(node)
        given = {key: Input(snake(key)) for key in schema.properties}
        if len(set(given.values())) < len(given):
            message = "Two inputs have the same name in snake case."
            raise invalid(node.at("inputs"), message, "Rename one.")
        outputs = self._run(node, given, ())
        used = {it.name for it in walk((self._steps, outputs)) if isinstance(it, Input)}
        inputs = {}
        for key, child in schema.properties.items():
            if snake(key) in used:
                required = key in schema.required or None
                inputs[snake(key)] = Declared(child.description, child, required)
            else:
                message = f"No step uses {key!r}, so the tool does not take it."
                self._warn("unused-input", node.at("inputs"), message, "Remove it.")
        sentences = filter(None, (node.text("summary"), node.text("description")))
        return Workflow(
            origin="declared",
            anchor=default_anchor(self._api, self._steps),
            steps=tuple(self._steps),
            name=name,
            description=" ".join(f"{s.strip().rstrip('.')}." for s in sentences),
            inputs=inputs,
            outputs={snake(k): v for k, v in outputs.items() if v != _NOTHING},
            place=node.place,
        )

    def _inputs(self, workflow: Node) -> Schema:
        return self._reading.request_schema(workflow.at("inputs"))

    def _run(self, workflow: Node, inputs: Values, callers: Sequence[Node]) -> Values:
        """Adds a workflow's steps, and gives its outputs."""
        frame = Frame(inputs)
        if not (steps := members(workflow, "steps", "step")):
            raise invalid(workflow, "It has no steps.", "List them under `steps`.")
        self.warnings += check_flow(workflow, steps)
        for step in steps:
            self._budget -= 1
            if self._budget < 0:
                what = f"more than {MAX_STEPS} steps in one tool"
                raise unsupported(step, "too-long", what, "Split the workflow.")
            if step.get("workflowId"):
                after = self._call_workflow(step, workflow, frame, callers)
            else:
                after = self._call_operation(step, workflow, frame, callers)
            self._finish(step, after)
        return {key: frame.value(node) for key, node in named(workflow, "outputs")}

    def _finish(self, step: Node, frame: Frame) -> None:
        """Reads the criteria and outputs, which are about the latest request."""
        last = self._steps[-1]
        operation = self._api.operations[last.operation]
        frame = replace(frame, exchange=StepCall(last.name, operation, last.bindings))
        outputs = {key: frame.value(node) for key, node in named(step, "outputs")}
        frame.steps[step.text("stepId")] = {**frame.outputs, **outputs}
        checks = map(frame.check, members(step, "successCriteria", "criterion"))
        self._steps[-1] = replace(last, require=(*last.require, *filter(None, checks)))

    def _call_workflow(
        self, step: Node, workflow: Node, frame: Frame, callers: Sequence[Node]
    ) -> Frame:
        called = checked(self._called(step.at("workflowId")), "workflow")
        if called.value is workflow.value or step in callers:
            what = "a workflow that calls itself"
            raise unsupported(step, "recursion", what, "Write its steps out.")
        declared = self._inputs(called).properties
        inputs: dict[str, Value] = {k: Constant(s.default) for k, s in declared.items()}
        for _, name, value in parameters(workflow):
            if name in declared:
                inputs[name] = frame.value(value)
        for _, name, value in parameters(step):
            with placed(value):
                if name not in declared:
                    raise unknown("input", name, "The called workflow", declared)
            inputs[name] = frame.value(value)
        outputs = self._run(called, inputs, (*callers, step))
        frame.workflows[called.text("workflowId")] = outputs
        return replace(frame, outputs=outputs)

    def _called(self, node: Node) -> Node:
        name, root = str(node.value), root_of(node)
        if name.startswith("$sourceDescriptions."):
            source, _, name = name.partition(".")[2].partition(".")
            name, root = name.removeprefix("workflows."), self._document(node, source)
        found = {it.text("workflowId"): it for it in root.at("workflows").elements()}
        with placed(node):
            if name not in found:
                raise unknown("workflow", name, "The document", found)
        return found[name]

    def _document(self, node: Node, name: str) -> Node:
        url = source_named(node, name).text("url")
        try:
            # The rules for $ref hold: only local files, in this document's folder.
            return self._reading.references.target(replace(node, value={"$ref": url}))
        except Fault:
            what = (
                f"a call into {name!r}, which is not a file in this document's folder"
            )
            next_step = "Save it there, and make its `url` a relative path."
            raise unsupported(node, "remote-source", what, next_step) from None

    def _call_operation(
        self, step: Node, workflow: Node, frame: Frame, callers: Sequence[Node]
    ) -> Frame:
        operation = operation_of(step, self._api)
        shared = [
            (location, name, value)
            for location, name, value in parameters(workflow)
            if location in ("header", "cookie")
            or matching_slots(operation, f"{location}.{name}".lstrip("."))
        ]
        bindings: dict[Slot, Value] = {}
        for location, name, node in (*shared, *parameters(step)):
            value = frame.value(node)
            if self._is_credential(location, name):
                self._leave_out_credential(name, node, value)
            elif (location, name.lower()) not in _NEGOTIATED:
                with placed(node):
                    bindings[slot_of(operation, location, name)] = value
        with placed(step.at("requestBody")):
            bindings |= body_bindings(step, operation, frame)
        sent = {slot: value for slot, value in bindings.items() if value != _NOTHING}
        self._steps.append(Step(self._name(step, callers), operation.key, sent))
        return frame

    def _is_credential(self, location: str, name: str) -> bool:
        places = {(s.location, s.parameter.lower()) for s in self._api.schemes.values()}
        return (location, name.lower()) in {("header", "authorization"), *places}

    def _leave_out_credential(self, name: str, node: Node, value: Value) -> None:
        next_step = "Remove it, and give the credential to the Toolbox."
        if any(isinstance(part, Field | Header) for part in walk(value)):
            what = f"a login: {name!r} is a credential that comes from a step"
            raise unsupported(node, "login", what, next_step)
        message = f"{name!r} is a credential, so its value here is not used."
        self._warn("arazzo-credential", node, message, next_step)

    def _name(self, step: Node, callers: Sequence[Node]) -> str:
        """Its id, with as many of its callers' ids before it as make it unique."""
        taken = {other.name for other in self._steps}
        name = ""
        for node in (step, *reversed(callers)):
            name = snake(f"{node.text('stepId')} {name}")
            name = name if name[:1].isalpha() else snake(f"step {name}")
            if name not in taken:
                return name
        raise invalid(step, f"Two steps would be named {name!r}.", "Rename one.")

    def _warn(self, code: str, node: Node, message: str, next_step: str) -> None:
        self.warnings.append(Diagnostic(code, node.place, message, next_step))

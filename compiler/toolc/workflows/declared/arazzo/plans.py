"""What follows from whether a compiled workflow branches."""

from toolc.facts.model import Api
from toolc.frozen import replace
from toolc.workflows.control import Block, End, Send, certain_steps
from toolc.workflows.declared.references import default_anchor
from toolc.workflows.model import Check, Input, Step, Workflow
from toolc.workflows.walk import walk


def straightened(steps: list[Step], control: Block) -> tuple[list[Step], Block]:
    """Steps that all run as listed need no statements, and keep their own criteria."""
    checked: list[Step] = []
    for statement in control:
        following = steps[len(checked) :][:1]
        if following and statement == Send(following[0].name):
            checked += following
        elif isinstance(statement, Check) and checked:
            last = checked[-1]
            checked[-1] = replace(last, require=(*last.require, statement))
        elif statement == End() and not following:
            return checked, ()
        else:
            break
    return steps, control


def anchor_of(api: Api, steps: list[Step], control: Block) -> str:
    """Of a workflow that branches, the last write is often the one that undoes."""
    writes = [step for step in steps if api.operations[step.operation].effect != "read"]
    return default_anchor(api, writes[:1] if control and writes else steps)


def with_optional_inputs(workflow: Workflow) -> Workflow:
    """What the document does not require, and only a branch needs, may be left out."""
    certain = certain_steps(workflow)
    parts = walk([step for step in workflow.steps if step.name in certain])
    needed = {part.name for part in parts if isinstance(part, Input)}
    inputs = {
        name: it if name in needed else replace(it, required=bool(it.required))
        for name, it in workflow.inputs.items()
    }
    return replace(workflow, inputs=inputs)

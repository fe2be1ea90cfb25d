"""Contexts from OpenAPI's links: a read, with the reads that its response leads to."""

from collections.abc import Callable, Iterator

from toolc.diagnostics import Diagnostic
from toolc.facts.model import Api, Operation
from toolc.facts.resources import step_name
from toolc.frozen import replace
from toolc.openapi.model import Link, Slot
from toolc.words import snake
from toolc.workflows.declared.expressions import Mistake, parse_value, split_reference
from toolc.workflows.declared.references import find_slot, path_to
from toolc.workflows.declared.runtime_expressions import StepCall
from toolc.workflows.model import Input, Step, Value, Workflow
from toolc.workflows.walk import walk

_MOST_ALWAYS = 4
"""Further linked reads run only on request, so that one call stays small."""

Warn = Callable[[Diagnostic], object]


def linked_workflows(api: Api, warn: Warn = lambda _: None) -> tuple[Workflow, ...]:
    workflows = []
    for operation in api.operations.values():
        # A list's links do not say which of its rows they mean.
        if _links(api, operation) and operation.rows is None:
            inputs = {slot: Input(str(slot)) for slot in operation.inputs}
            anchor = StepCall(step_name(operation, None), operation, inputs)
            if steps := list(_linked_steps(api, anchor, warn)):
                workflows.append(_context(anchor, steps))
    return tuple(workflows)


def _links(api: Api, operation: Operation) -> list[Link]:
    def is_read(key: str) -> bool:
        target = api.operations.get(key)
        return target is not None and target.effect == "read" and not target.deprecated

    return [
        link
        for link in operation.success.links
        if link.target != operation.key
        and is_read(operation.key)
        and is_read(link.target)
    ]


def _linked_steps(api: Api, anchor: StepCall, warn: Warn) -> Iterator[Step]:
    taken = {anchor.step}
    for link in _links(api, anchor.operation):
        target = api.operations[link.target]
        try:
            bindings = _bindings(anchor, link, target)
        except Mistake as mistake:
            message = f"The link {link.name!r} is left out. {mistake.message}"
            warn(replace(mistake.at(link.place), message=message))
            continue
        names = (step_name(target, anchor.operation), snake(link.name))
        name = next((n for n in names if n not in taken), "_".join(names))
        yield Step(name, target.key, bindings, optional=len(taken) > _MOST_ALWAYS)
        taken.add(name)


def _bindings(anchor: StepCall, link: Link, target: Operation) -> dict[Slot, Value]:
    bindings = {
        find_slot(target, name): parse_value(
            raw, lambda reference: anchor.resolve(split_reference(reference))
        )
        for name, raw in link.parameters.items()
    }
    for slot, parameter in target.inputs.items():
        paths = {path_to(op, slot) for op in (target, anchor.operation)}
        same = slot.location != "path" or len(paths) == 1
        if parameter.required and slot not in bindings:
            if not (same and slot in anchor.sent):
                raise Mistake(
                    "incomplete-link",
                    f"It gives {target.key} no {parameter.name!r}.",
                    "Add that to the link's `parameters`.",
                )
            bindings[slot] = anchor.sent[slot]
    return bindings


def _context(anchor: StepCall, steps: list[Step]) -> Workflow:
    used = {part.name for part in walk(steps) if isinstance(part, Input)}
    shared = {slot: it for slot, it in anchor.sent.items() if str(slot) in used}
    first = Step(anchor.step, anchor.operation.key, shared, open=True)
    return Workflow("declared", anchor.operation.key, (first, *steps))

"""Settles what is said twice: declarations outrank traces, and traces outrank inference."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from toolc.config.model import MinedConfig
from toolc.facts.model import Api
from toolc.frozen import replace
from toolc.openapi.model import Slot
from toolc.workflows.mined.findings import Mined
from toolc.workflows.model import Lookup, Step, Workflow


def combine_workflows(
    api: Api,
    declared: Sequence[Workflow],
    linked: Iterable[Workflow],
    mined: Mined,
    inferred: Iterable[Workflow],
    verdicts: MinedConfig,
) -> tuple[Workflow, ...]:
    by_anchor = {workflow.anchor: workflow for workflow in mined.workflows}
    for guess in _not_rejected(api, inferred, verdicts):
        found = by_anchor.get(guess.anchor)
        if found is None:
            # An anchor that the traces show at work alone needs no guess.
            if mined.tool_use.get(guess.anchor) or mined.usage.get(guess.anchor, 0) < 3:
                by_anchor[guess.anchor] = guess
        elif not (found.stands_alone or found.stem):
            by_anchor[guess.anchor] = extended(guess, found)
    by_anchor |= {w.anchor: w for w in _not_rejected(api, linked, verdicts)}
    kept = (
        workflow
        for _, workflow in sorted(by_anchor.items())
        if not any(_does_the_job_of(said, workflow) for said in declared)
    )
    return (*declared, *kept)


def _does_the_job_of(declared: Workflow, found: Workflow) -> bool:
    """A declaration may reach the same steps from another start, such as a list."""
    calls = {step.operation for step in declared.steps}
    steps = {step.operation for step in found.steps} - {found.anchor}
    same_steps = steps <= calls and (found.anchor in calls or len(steps) > 1)
    return declared.anchor == found.anchor or same_steps


def combine_lookups(*ranked: Iterable[Lookup]) -> Mapping[tuple[str, Slot], Lookup]:
    """By operation and slot. Of two for one slot, the earlier source wins."""
    return {
        (lookup.operation, lookup.slot): lookup
        for source in reversed(ranked)
        for lookup in source
    }


def _not_rejected(
    api: Api, guesses: Iterable[Workflow], verdicts: MinedConfig
) -> Iterator[Workflow]:
    rejected = {
        tuple(
            op.key if (op := api.find(part.strip())) else "" for part in e.split("->")
        )
        for e in verdicts.reject
    }
    for guess in guesses:
        steps = [s for s in guess.steps if (guess.anchor, s.operation) not in rejected]
        if (guess.anchor,) not in rejected and len(steps) > 1:
            yield replace(guess, steps=tuple(steps))


def extended(guess: Workflow, found: Workflow) -> Workflow:
    """A context that agents did call keeps its steps, and gains those that they added."""
    ours, theirs = _anchor_step(guess), _anchor_step(found)
    same_input = {
        value: theirs.bindings.get(slot, value) for slot, value in ours.bindings.items()
    }
    calls = {step.operation for step in found.steps}
    names = {step.name for step in found.steps}
    kept = [
        replace(
            step, bindings={k: same_input.get(v, v) for k, v in step.bindings.items()}
        )
        for step in guess.steps
        if step.operation not in calls and step.name not in names
    ]
    anchor = replace(theirs, bindings={**ours.bindings, **theirs.bindings})
    rest = [step for step in found.steps if step is not theirs]
    return replace(found, steps=(anchor, *kept, *rest))


def _anchor_step(workflow: Workflow) -> Step:
    return next(step for step in workflow.steps if step.operation == workflow.anchor)

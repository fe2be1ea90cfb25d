"""Which of a declared step's keys go together, and with which operations."""

from collections.abc import Mapping, Sequence

from toolc.config.model import StepConfig
from toolc.facts.model import Operation
from toolc.openapi.model import Slot
from toolc.workflows.declared.expressions import Mistake
from toolc.workflows.model import Field, Step, Value
from toolc.workflows.walk import walk


def check_options(config: StepConfig, operation: Operation) -> None:
    reads = operation.effect == "read"
    single = operation.success.schema is not None and operation.rows is None
    if config.for_each and (
        config.where or config.pick or config.search or config.tail
    ):
        raise misuse(
            "A step with `for_each` cannot have `where`, `pick`, `search` or `tail`.",
            "To choose the rows that it runs for, use `for_each_where`.",
        )
    if (config.where or config.pick) and single:
        raise misuse(
            f"`where` and `pick` need a list, and {operation.key} returns one item.",
            "To refuse an item, use `require`.",
        )
    if (config.pick in ("latest", "earliest")) != bool(config.by):
        raise misuse(
            "`pick: latest` or `earliest`, and `by`, go together.",
            "Write both, with the field to compare: `by: created_at`.",
        )
    if config.key and not config.pick:
        raise misuse("`key` needs `pick`.", "Add the rule, such as `pick: first`.")
    if config.tail is not None and config.tail < 1:
        raise misuse("`tail` is a number of lines.", "Give 1 or more.")
    if config.for_each_where and not config.for_each:
        raise misuse(
            "`for_each_where` needs `for_each`.",
            "To filter this step's own rows, use `where`.",
        )
    if config.optional and (not reads or config.require or config.approval):
        raise misuse(
            "A step that writes or checks cannot be optional.", "Remove `optional`."
        )
    if config.when and (config.wait or config.optional):
        raise misuse(
            "A step with `when` cannot have `wait` or `optional`.", "Remove one."
        )
    if config.wait and reads:
        raise misuse(
            f"`wait` follows a write, and {operation.key} only reads.",
            "Move it to the step that starts the work.",
        )


def check_sources(step: Step, earlier: Sequence[Step]) -> None:
    optional = {other.name for other in earlier if other.optional}
    for part in walk(step):
        if isinstance(part, Field) and part.step in optional and not step.optional:
            raise misuse(
                f"Step {step.name!r} always runs, but reads from {part.step!r}, "
                "which is optional.",
                "Make both optional, or neither.",
            )


def check_poll(operation: Operation, bindings: Mapping[Slot, Value]) -> None:
    if operation.effect != "read":
        raise misuse(
            f"`wait` repeats its call, and {operation.key} writes.", "Name a read."
        )
    for slot, parameter in operation.inputs.items():
        if slot.location == "path" and slot not in bindings:
            raise misuse(
                f"`wait` does not give {parameter.name!r} to {operation.key}.",
                "Add it under `args`.",
            )


def misuse(message: str, next_step: str) -> Mistake:
    return Mistake("bad-step", message, next_step)

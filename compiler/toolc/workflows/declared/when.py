"""Steps that run only `when` a condition holds."""

from collections.abc import Iterable, Mapping, Sequence

from toolc.openapi.schema import Schema
from toolc.runtime.values import JSON_TYPES
from toolc.workflows.control import Block, End, Holds, If, Send
from toolc.workflows.model import Comparison, Constant, Declared, Input, Step
from toolc.workflows.walk import walk


def conditional(steps: Iterable[Step], whens: Mapping[str, Holds]) -> Block:
    sends = (Send(step.name) for step in steps)
    block = (If(whens[it.step], (it,)) if it.step in whens else it for it in sends)
    return (*block, End()) if whens else ()


def compared_inputs(
    whens: Mapping[str, Holds], steps: Sequence[Step]
) -> dict[str, Declared]:
    """One that only a condition reads has the type of what it is compared with."""
    elsewhere = {part.name for part in walk(steps) if isinstance(part, Input)}
    inputs = {}
    for part in walk(whens):
        match part:
            case Comparison(Input(name, ""), _, Constant(value)) if (
                name not in elsewhere and isinstance(value, str | int | float)
            ):
                kind = Schema.of({"type": JSON_TYPES.get(type(value), "number")})
                inputs[name] = Declared("", kind, required=True)
    return inputs

"""Whether a parameter with a bare name, such as `customer`, holds an id."""

from toolc.spec.model import Api, Operation, Parameter
from toolc.spec.resources import IDENTIFIER_WORDS, parameter_noun
from toolc.words import singular, split


def holds_id(api: Api, op: Operation, parameter: Parameter) -> bool:
    words = split(parameter.name)
    if not words or singular(words[-1]) in IDENTIFIER_WORDS:
        return False
    if parameter.location == "path":
        return "integer" in parameter.schema.types and bool(
            parameter_noun(op, parameter.slot)
        )
    return bool(parameter_noun(op, parameter.slot))

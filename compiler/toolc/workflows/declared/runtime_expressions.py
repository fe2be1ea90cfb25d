"""OpenAPI's runtime expressions, which links and Arazzo share: `$response.body#/id`."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from toolc.facts.model import Operation
from toolc.openapi.model import Slot
from toolc.workflows.declared.expressions import Mistake
from toolc.workflows.declared.references import find_slot, schema_at
from toolc.workflows.model import Constant, Field, Header, Input, Record, Status, Value


class StepCall(Struct, frozen=True):
    """One step's request and response."""

    step: str
    operation: Operation
    sent: Mapping[Slot, Value]

    def resolve(self, keys: Sequence[str]) -> Value:
        match keys:
            case ["$statusCode"]:
                return Status(self.step)
            case ["$response", "header", name]:
                return Header(self.step, name)
            case ["$response", "body", *path]:
                return self.body(".".join(path))
            case ["$request", location, name, *path]:
                slot = find_slot(self.operation, f"{location}.{name}")
                if slot in self.sent:
                    return part_of(self.sent[slot], path)
        raise bad_reference(keys)

    def body(self, path: str) -> Field:
        owner = f"The response of {self.operation.key}"
        schema_at(self.operation.success.schema, path, owner)
        return Field(self.step, path)


def part_of(value: Value, keys: Sequence[str]) -> Value:
    if not keys or value == Constant(None):
        return value
    match value:
        case Input(name, path):
            return Input(name, ".".join(filter(None, (path, *keys))))
        case Field(step, path):
            return Field(step, ".".join(filter(None, (path, *keys))))
        case Record(fields) if keys[0] in fields:
            return part_of(fields[keys[0]], keys[1:])
    raise Mistake(
        "bad-reference",
        f"The value has no part {'.'.join(keys)!r} that toolc can reach.",
        "Pass that part as a value of its own.",
    )


def bad_reference(keys: Sequence[str]) -> Mistake:
    return Mistake(
        "bad-reference",
        f"{'.'.join(keys)!r} has no value here that toolc can use.",
        "Write a runtime expression such as $response.body#/id, or quote the text.",
    )

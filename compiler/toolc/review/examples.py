"""Is the request that each tool would send for its own example valid by the spec?"""

from collections.abc import Iterator, Mapping
from typing import Any

from toolc.design.arguments.controls import needs_value_or_null
from toolc.design.arguments.schemas import keeps_rules
from toolc.design.model import Argument, Tool, Toolset
from toolc.diagnostics import Diagnostic
from toolc.facts.references import referred_id
from toolc.frozen import replace
from toolc.openapi.model import Parameter, Slot
from toolc.review.conformance import Conformance
from toolc.review.validity import SKIPPED
from toolc.runtime.errors import ToolError
from toolc.runtime.http.request import Request
from toolc.runtime.tools.arguments import Checker

# The requests are only judged, never sent.
_SERVER = "http://localhost"


def check_examples(toolset: Toolset, conformance: Conformance) -> Iterator[Diagnostic]:
    for tool in toolset.tools:
        if tool.draft.origin != "operation":
            continue
        operation = tool.draft.anchor
        try:
            request = request_for(tool, toolset, _example(tool, toolset))
            url, (headers, body) = request.url(_SERVER), request.encode()
        except ToolError:
            yield Diagnostic(
                SKIPPED,
                operation.place,
                f"No valid example could be made for {tool.name}.",
                "Give its required parameters an `example` in the spec.",
            )
            continue
        method = operation.method
        yield from conformance.check_request(
            toolset.api, operation, method, url, headers, body
        )


def request_for(tool: Tool, toolset: Toolset, arguments: Mapping[str, Any]) -> Request:
    """As the tool's function builds it, with a stand-in for what the runtime would add."""
    operation = tool.draft.anchor
    values: dict[Slot, Any] = {
        slot: _stand_in(parameter)
        for slot, parameter in operation.inputs.items()
        if parameter.required and slot not in tool.draft.anchor_step.bindings
    }
    for argument in tool.draft.arguments:
        value = arguments.get(argument.name, argument.default)
        if value is not None and argument.location != "lookup":
            values[argument.slot] = _resolved(argument, value)
        elif needs_value_or_null(operation, argument.parameter):
            values[argument.slot] = None
    whole = values.pop(Slot("body", None), None)
    if whole is None and operation.body and operation.body.required:
        whole = {}
    request = Request(toolset.endpoints[operation.key], body=whole)
    return request.filled({str(slot): value for slot, value in values.items()})


def _example(tool: Tool, toolset: Toolset) -> dict[str, Any]:
    """The call that the runtime suggests to a model that gave no arguments."""
    checker = Checker(tool.definition, {}, lambda: toolset.definitions)
    try:
        return checker.check({})
    except ToolError as error:
        if not error.details.get("corrected_call"):
            raise
        return checker.check(error.details["corrected_call"]["arguments"])


def _resolved(argument: Argument, value: Any) -> Any:
    parameter = argument.parameter
    if argument.lookup and (id_schema := referred_id(parameter)):
        record = {"id": _stand_in(replace(parameter, schema=id_schema))}
        return [record] if parameter.schema.items else record
    return _stand_in(parameter) if argument.lookup else value


def _stand_in(parameter: Parameter) -> Any:
    schema = parameter.schema.items or parameter.schema
    samples = (schema.example, schema.default, *(schema.enum or ()))
    value = next((sample for sample in samples if sample is not None), None)
    if value is None:
        uuid = "00000000-0000-4000-8000-000000000000"
        value = 1 if {"integer", "number"} & set(schema.types) else uuid
    if not keeps_rules(schema, value):
        raise ToolError("invalid_arguments", "The stand-in breaks the spec's rules.")
    return [value] if parameter.schema.items else value

"""Spends Anthropic's budget for strict tools, which is one for a whole request.

The API's arguments come first. One of toolc's own has `x-unset`, a value that changes
nothing, so it can be required and cost nothing. It stays optional only where the
budget has room left at the end.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ..tools.catalog import Definition
from .rules import ANTHROPIC
from .schemas import Schema, is_closed, make_nullable, measure, overrun, translate, walk

_FIRST = ("destructive", "write", "read")
_OPTIONAL = "optional parameters"


class Grants(NamedTuple):
    schemas: dict[str, Schema]
    """Of the strict tools, by name."""
    refusals: dict[str, str]
    """Why each of the others is not."""


def grant(definitions: Sequence[Definition]) -> Grants:
    """Where a malformed call costs most, and then to as many tools as can be."""
    closed = [tool for tool in definitions if is_closed(tool["input_schema"])]
    lean = {tool["name"]: _lean(tool["input_schema"]) for tool in closed}
    refusals = {
        tool["name"]: "has a free-form schema"
        for tool in definitions
        if tool["name"] not in lean
    }
    closed.sort(
        key=lambda t: (_FIRST.index(t["effect"]), measure(lean[t["name"]])[_OPTIONAL])
    )
    granted: dict[str, Schema] = {}
    spent: Counter[str] = Counter()
    for tool in closed:
        name, schema = tool["name"], lean[tool["name"]]
        reason = overrun(measure(schema), spent, ANTHROPIC)
        # Nullable parameters have a budget of their own. They make the model write a
        # null for each that it leaves out, which is worth it only to protect a write.
        if reason and tool["effect"] != "read":
            _keep_optional(schema, ANTHROPIC.limits[_OPTIONAL] - spent[_OPTIONAL])
        if reason and overrun(measure(schema), spent, ANTHROPIC):
            refusals[name] = reason
        else:
            granted[name] = schema
            spent += measure(schema)
    for tool in (tool for tool in closed if tool["name"] in granted):
        plain = translate(tool["input_schema"], ANTHROPIC)
        others = spent - measure(granted[tool["name"]])
        if not overrun(measure(plain), others, ANTHROPIC):
            granted[tool["name"]], spent = plain, others + measure(plain)
    return Grants(granted, refusals)


def _lean(full: Schema) -> Schema:
    """With toolc's own arguments required."""
    properties, required = dict(full.get("properties", {})), full.get("required", [])
    own = [n for n, it in properties.items() if "x-unset" in it and n not in required]
    for name in own:
        one = properties[name]
        # Its default says more than its bounds, and a choice needs neither.
        properties[name] = {k: v for k, v in one.items() if not k.endswith("imum")}
        if one["type"] != "boolean" and "enum" not in one:
            properties[name]["default"] = one["x-unset"]
    lean = full | {"properties": properties, "required": [*required, *own]}
    return translate(lean, ANTHROPIC)


def _keep_optional(schema: Schema, most: int) -> None:
    """Makes the rest required and nullable, the unions first: those are paid for."""
    optional = [
        (node, name)
        for node, _ in walk(schema)
        for name in node.get("properties", ())
        if name not in node.get("required", ())
    ]
    optional.sort(key=lambda it: "anyOf" in it[0]["properties"][it[1]])
    for node, name in optional[most:]:
        make_nullable(node["properties"][name], ANTHROPIC)
        node.setdefault("required", []).append(name)

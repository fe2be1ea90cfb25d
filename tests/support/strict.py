"""Each provider's rules for tool definitions, written apart from the projection.

It is a second opinion, so it must import nothing from toolc.
"""

import re
from collections import Counter

SCALARS = {"string": str, "integer": int, "number": (int, float), "boolean": bool}
TYPES = {*SCALARS, "object", "array", "null"}
STRUCTURE = {"type", "description", "enum", "anyOf", "items", "format", "minItems"}
STRUCTURE |= {"properties", "required", "additionalProperties"}
RANGE = {"minimum", "maximum", "maxItems"}
STEPS = {"exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
KEYWORDS = {
    "openai": STRUCTURE | RANGE | STEPS | {"pattern"},
    "anthropic": STRUCTURE | {"pattern", "default"},
    "gemini": STRUCTURE | RANGE,
}
KEYWORDS["loose"] = KEYWORDS["openai"] | {"default", "uniqueItems"}
KEYWORDS["loose"] |= {"minLength", "maxLength"}
FORMATS = {"date-time", "time", "date", "duration", "email", "hostname", "uuid"}
FORMATS |= {"ipv4", "ipv6"}
PROPERTY_NAMES = {
    "anthropic": r"[a-zA-Z0-9_.-]{1,64}",
    "gemini": r"[a-zA-Z_][a-zA-Z0-9_]{0,63}",
}
SCHEMA_KEYS = {
    "openai": "parameters",
    "anthropic": "input_schema",
    "gemini": "parametersJsonSchema",
    "mcp": "inputSchema",
}
OTHER_KEYS = {
    "openai": {"type", "strict", "defer_loading"},
    "anthropic": {"strict", "defer_loading"},
    "gemini": set(),
    "mcp": {"outputSchema", "annotations"},
}
HINTS = {"readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"}


def problems(definitions, target):
    """Why the provider would refuse these tools. How many there are is not judged."""
    provider = target.removesuffix("-chat")
    tools = list(functions(definitions, target))
    found = [
        f"{tool.get('name')}: {problem}"
        for tool in tools
        for problem in tool_problems(tool, provider)
    ]
    names = Counter(tool.get("name") for tool in tools)
    found += [f"{name}: defined twice" for name, n in names.items() if n > 1]
    if provider == "anthropic":
        found += anthropic_budget([tool for tool in tools if tool.get("strict")])
    return found


def functions(definitions, target):
    for definition in definitions:
        kind = definition.get("type", "")
        if target == "openai-chat":
            yield {"type": kind, **definition.get("function", {})}
        elif kind == "namespace":
            yield from definition["tools"]
        elif not kind.startswith("tool_search"):
            yield definition


def nodes(schema, path="$", depth=1):
    yield path, depth, schema
    for name, child in schema.get("properties", {}).items():
        yield from nodes(child, f"{path}.{name}", depth + 1)
    if "items" in schema:
        yield from nodes(schema["items"], f"{path}[]", depth + 1)
    for branch in schema.get("anyOf", []):
        yield from nodes(branch, f"{path}|", depth)


def types_of(node):
    declared = node.get("type", [])
    return [declared] if isinstance(declared, str) else declared


def tool_problems(tool, provider):
    key = SCHEMA_KEYS[provider]
    for extra in sorted(
        set(tool) - {"name", "description", key} - OTHER_KEYS[provider]
    ):
        yield f"unknown key {extra}"
    if not re.fullmatch(r"[a-zA-Z_][a-zA-Z0-9_-]{0,63}", tool.get("name", "")):
        yield "illegal name"
    if not 0 < len(tool.get("description", "")) <= 1024:
        yield "the description is empty or over 1,024 characters"
    schema = tool.get(key, {})
    if schema.get("type") != "object" or "anyOf" in schema or "enum" in schema:
        yield "the root is not a plain object"
    if provider == "openai":
        yield from openai_tool(tool, schema)
    if provider == "mcp":
        yield from mcp_tool(tool)
    loose = provider == "mcp" or (provider == "anthropic" and not tool.get("strict"))
    for path, _, node in nodes(schema):
        found = [*any_node(node, "loose" if loose else provider)]
        found += [] if loose else NODE_RULES[provider](node)
        found += [
            f"illegal property name {name!r}"
            for name in node.get("properties", {})
            if not re.fullmatch(PROPERTY_NAMES.get(provider, r"(?s).*"), name)
        ]
        yield from (f"{path}: {problem}" for problem in found)


def any_node(node, rules):
    types = types_of(node)
    for keyword in sorted(set(node) - KEYWORDS[rules]):
        yield f"keyword {keyword}"
    if not set(types) <= TYPES or not (types or node.keys() & {"anyOf", "enum"}):
        yield "no known type"
    if "anyOf" in node and node.keys() & {"type", "properties"}:
        yield "anyOf beside type or properties"
    if "array" in types and "items" not in node:
        yield "an array without items"
    if "object" in types and node.get("additionalProperties") is not False:
        yield "an open object"
    required = node.get("required", [])
    if len(required) != len(node.get("properties", {}).keys() & required):
        yield "required repeats a name or has one that is no property"
    if node.get("enum") == []:
        yield "an empty enum"
    kinds = tuple(SCALARS[name] for name in types or SCALARS if name in SCALARS)
    for value in node.get("enum", []):
        fits = (
            "null" in types or not types if value is None else isinstance(value, kinds)
        )
        if not fits:
            yield f"enum value {value!r} is no scalar of the type"


def openai_node(node):
    if "object" in types_of(node) and (
        "required" not in node or set(node["required"]) != set(node["properties"])
    ):
        yield "not every property is required"
    if node.get("format", "date") not in FORMATS:
        yield f"format {node['format']}"
    if any(mark in node.get("pattern", "") for mark in ("(?=", "(?!", "(?<")):
        yield "lookaround in a pattern"
    values = node.get("enum", [])
    texts = [value for value in values if isinstance(value, str)]
    if any('"' in text or "\n" in text for text in texts):
        yield "a quote or newline in an enum"
    if values and "null" in types_of(node) and None not in values:
        yield "a nullable enum without null"
    if len(texts) > 250 and len("".join(texts)) > 15_000:
        yield "over 15,000 characters in a long enum"


def anthropic_node(node):
    if "enum" in node and isinstance(node.get("type"), list):
        yield "enum beside a type array"
    if node.get("minItems", 0) > 1:
        yield "minItems above 1"
    if node.get("format", "date") not in FORMATS | {"uri"}:
        yield f"format {node['format']}"
    pattern = node.get("pattern", "").replace("\\\\", "")
    if re.search(r"\(\?<?[=!]|\\[1-9bBk]|\{(\d+,)?\d{3,},?\}", pattern):
        yield "lookaround, a backreference, a boundary or a long repeat in a pattern"


def gemini_node(node):
    if "null" in types_of(node) or len(types_of(node)) > 1:
        yield "a null type or a type array"
    if any(isinstance(value, bool) for value in node.get("enum", [])):
        yield "an enum of booleans"


NODE_RULES = {"openai": openai_node, "anthropic": anthropic_node, "gemini": gemini_node}


def openai_tool(tool, schema):
    if tool.get("type") != "function" or tool.get("strict") is not True:
        yield "not a strict function"
    every = [node for _, _, node in nodes(schema)]
    names = [name for node in every for name in node.get("properties", {})]
    values = [str(value) for node in every for value in node.get("enum", [])]
    yield from over(len(names), 5_000, "properties")
    yield from over(len(values), 1_000, "enum values")
    yield from over(len("".join(names + values)), 120_000, "characters")
    yield from over(max(depth for _, depth, _ in nodes(schema)) - 1, 10, "levels")


def mcp_tool(tool):
    hints = tool.get("annotations", {})
    if {name for name, value in hints.items() if isinstance(value, bool)} != HINTS:
        yield "not all four annotations"
    if hints.get("readOnlyHint") and hints.get("destructiveHint"):
        yield "both read-only and destructive"
    if tool.get("outputSchema", {"type": "object"}).get("type") != "object":
        yield "the output schema is not an object's"


def anthropic_budget(tools):
    every = [node for tool in tools for _, _, node in nodes(tool["input_schema"])]
    optional = [
        name
        for node in every
        for name in node.get("properties", {})
        if name not in node.get("required", [])
    ]
    unions = [
        node
        for node in every
        if "anyOf" in node or len(types_of(node)) > 1 or None in node.get("enum", [])
    ]
    yield from over(len(tools), 20, "strict tools")
    yield from over(len(optional), 24, "optional parameters in strict tools")
    yield from over(len(unions), 16, "union parameters in strict tools")


def over(count, limit, what):
    if count > limit:
        yield f"{count} {what}, over the limit of {limit}"

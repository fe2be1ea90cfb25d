"""Full tool definitions, in the form that each provider takes."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from math import ceil
from typing import Any

from ..tools.catalog import Definition, only_reads
from ..tools.tucking import as_shown
from .rules import FULL, GEMINI, OPENAI, Dialect
from .schemas import Schema, is_closed, measure, overrun, translate
from .strictness import grant

Wire = dict[str, Any]

TARGETS = ("openai", "openai-chat", "anthropic", "gemini", "mcp")
DEFERRING_TARGETS = ("openai", "anthropic")
# developers.openai.com/api/docs/guides/tools-tool-search: aim for under 10 functions.
_NAMESPACE_SIZE = 9
_NAMESPACE_WORDS = 16


def project(
    definitions: Sequence[Definition], target: str, *, strict: bool = True
) -> list[Wire]:
    """`strict=False` turns off Anthropic's strict mode, whose grammar has a hidden cap."""
    definitions = [as_shown(tool) for tool in definitions]
    match target:
        case "openai":
            return [{"type": "function", **_openai(tool)} for tool in definitions]
        case "openai-chat":
            return [{"type": "function", "function": _openai(t)} for t in definitions]
        case "anthropic":
            granted = grant(definitions).schemas if strict else {}
            return [_anthropic(t, granted.get(t["name"])) for t in definitions]
        case "gemini":
            return [_declare(t, "parametersJsonSchema", GEMINI) for t in definitions]
        case "mcp":
            return [_mcp(tool) for tool in definitions]
    raise ValueError(f"Unknown target {target!r}. Use one of: {', '.join(TARGETS)}.")


def project_deferred(
    visible: Sequence[Definition],
    deferred: Mapping[str, Sequence[Definition]],
    target: str,
    *,
    strict: bool = True,
) -> list[Wire]:
    """For a provider's own tool search. `deferred` is by module; give no built-ins."""
    if target not in DEFERRING_TARGETS:
        raise ValueError(
            f"The target {target!r} has no deferred loading. "
            f"Use {' or '.join(DEFERRING_TARGETS)}, or the built-in search tool."
        )
    hidden = [tool for tools in deferred.values() for tool in tools]
    if not hidden:
        return project(visible, target, strict=strict)
    if target == "openai":
        spaces = [it for module in deferred.items() for it in _namespaces(*module)]
        return [*project(visible, target), {"type": "tool_search"}, *spaces]
    tools = project([*visible, *hidden], target, strict=strict)
    search = {"type": "tool_search_tool_bm25_20251119", "name": "tool_search_tool_bm25"}
    return [*tools[: len(visible)], search, *_defer(tools[len(visible) :])]


def strict_grants(definitions: Sequence[Definition]) -> Mapping[str, str | None]:
    """For each tool, why Anthropic's strict mode is not granted to it; None if it is."""
    refusals = grant([as_shown(tool) for tool in definitions]).refusals
    return {tool["name"]: refusals.get(tool["name"]) for tool in definitions}


def _declare(tool: Definition, key: str, dialect: Dialect) -> Wire:
    full = tool["input_schema"]
    schema = translate(full, dialect) if is_closed(full) else full
    return {"name": tool["name"], "description": tool["description"], key: schema}


def _openai(tool: Definition) -> Wire:
    function = _declare(tool, "parameters", OPENAI)
    if is_closed(tool["input_schema"]) and not overrun(
        measure(function["parameters"]), Counter(), OPENAI
    ):
        return function | {"strict": True}
    return _declare(tool, "parameters", FULL) | {"strict": False}


def _anthropic(tool: Definition, strict_schema: Schema | None) -> Wire:
    plain = _declare(tool, "input_schema", FULL)
    if strict_schema is None:
        return plain
    return plain | {"input_schema": strict_schema, "strict": True}


def _mcp(tool: Definition) -> Wire:
    reads = only_reads(tool)
    # A schema obliges `structuredContent`, beside which several clients drop an image.
    output = {"outputSchema": tool.get("output_schema", {"type": "object"})}
    return _declare(tool, "inputSchema", FULL) | {
        **({} if tool.get("images") else output),
        "annotations": {
            "readOnlyHint": reads,
            "destructiveHint": not (reads or tool.get("additive")),
            "idempotentHint": reads or tool.get("idempotent", False),
            "openWorldHint": True,
        },
    }


def _namespaces(module: str, tools: Sequence[Definition]) -> Iterator[Wire]:
    """A description is all that the model sees of the tools until it searches."""
    # By what follows the verb, so that a large module is cut between its nouns.
    ordered = sorted(tools, key=lambda tool: tool["name"].split("_")[2:])
    parts = ceil(len(tools) / _NAMESPACE_SIZE)
    for at in range(parts):
        part = ordered[at * len(tools) // parts : (at + 1) * len(tools) // parts]
        words = Counter(word for tool in part for word in tool["name"].split("_")[1:])
        topics = ", ".join(word for word, _ in words.most_common(_NAMESPACE_WORDS))
        yield {
            "type": "namespace",
            # The suffix avoids the names that OpenAI keeps for itself, such as "web".
            "name": f"{module[:53]}_tools" + (f"_{at + 1}" if parts > 1 else ""),
            "description": f"Tools for {module.replace('_', ' ')}: {topics}.",
            "tools": _defer(project(part, "openai")),
        }


def _defer(tools: Sequence[Wire]) -> list[Wire]:
    return [tool | {"defer_loading": True} for tool in tools]

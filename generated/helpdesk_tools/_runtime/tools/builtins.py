"""Which tool a call of a built-in may run, and what a wrong one is told."""

from collections.abc import Mapping
from typing import Any

from ..errors import ToolError, invalid_arguments
from .registry import Registry
from .tool import Tool


def named_tool(tools: Registry, builtin: Tool, arguments: Mapping[str, Any]) -> Tool:
    inner, for_writes = tools.get(arguments["tool"]), tools.builtin("call_write_tool")
    may_write = builtin.name == for_writes and builtin.effect != "read"
    if inner.effect != "read" and not may_write:
        raise ToolError(
            "wrong_tool",
            f"{inner.name} changes data, so {builtin.name} will not run it. Call"
            f" {for_writes} with the same arguments.",
        )
    is_write = inner.effect != "read" and inner.code is not None
    if isinstance(arguments.get("arguments"), list) and not is_write:
        raise invalid_arguments(
            f"Only a write takes a list, and {inner.name} is none. Nothing was sent."
            " Call it once for each object."
        )
    return inner


def lesson(tools: Registry, inner: Tool | None, error: ToolError) -> dict[str, Any]:
    """A wrong call of a tool that is not listed brings its definition."""
    if not inner or inner.entry.get("visible", True):
        return {}
    is_mended = "corrected_call" in error.details and not error.details.get("fill_in")
    if error.code != "invalid_arguments" or is_mended:
        return {}
    return {"definition": tools.described(inner.definition)}


def past_hint(
    tools: Registry, name: str, arguments: Mapping[str, Any]
) -> ToolError | None:
    """The refusal of a call that would send an unsure read under a read-only hint."""
    inner = arguments.get("tool")
    if name != tools.builtin("call_read_tool") or tools.read_only:
        return None
    if not (isinstance(inner, str) and tools.has(inner)):
        return None
    if not tools.get(inner).definition.get("unsure"):
        return None
    return ToolError(
        "wrong_tool",
        f"{inner} may change data, so {name} will not run it. Call"
        f" {tools.builtin('call_write_tool')} with the same arguments.",
    )

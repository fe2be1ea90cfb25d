"""Which tool a caller needs after the API has refused a call."""

from collections.abc import Mapping

from ..errors import ToolError
from ..results.fields import spelled


def at_fault(error: ToolError, sources: Mapping[str, str]) -> dict[str, str]:
    """Of the tools that list each argument's values, those that the error calls for."""
    if error.code == "not_found":
        return dict(sources)
    if error.code not in ("api_error", "bad_request", "rejected"):
        return {}
    words = error.message.removeprefix(error.details.get("step", ""))
    said = f"_{spelled(words)}_"
    return {name: tool for name, tool in sources.items() if f"_{name}_" in said}

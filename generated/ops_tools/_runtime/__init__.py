"""What generated tools run on.

A call enters at `toolbox`, is found and checked in `tools/`, and runs its function with a
`context`. Reads of many rows go through `lists/`, and every write through `writes/`.
`http/` sends each request, and `results/` turns the replies into what the model reads.
`providers/`, `frameworks/` and `mcp/` speak to the model's side.

Exports are imported on first use, so that the light modules load without httpx2.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .calls import Approval as Approval
    from .calls import Result as Result
    from .context import Context as Context
    from .endpoint import Api as Api
    from .endpoint import Endpoint as Endpoint
    from .endpoint import Login as Login
    from .endpoint import Lookup as Lookup
    from .endpoint import Paging as Paging
    from .endpoint import Scheme as Scheme
    from .endpoint import Style as Style
    from .errors import ToolError as ToolError
    from .response import Response as Response
    from .response import Row as Row
    from .response import rows_of as rows_of
    from .results.shapes import ANY as ANY
    from .results.shapes import Reply as Reply
    from .results.shapes import Shape as Shape
    from .steps.branches import NOT_RUN as NOT_RUN
    from .steps.conditions import compare as compare
    from .steps.jsonpath import select as select
    from .toolbox import Toolbox as Toolbox
    from .tools.functions import tool as tool
    from .values import NULL as NULL
    from .values import compact as compact
    from .values import count as count
    from .values import join as join
    from .values import shift as shift
    from .values import url_segment as url_segment
    from .writes.model import Fields as Fields
    from .writes.model import Preview as Preview
    from .writes.model import Target as Target
else:
    _EXPORTS = {
        "calls": ("Approval", "Result"),
        "writes.model": ("Fields", "Preview", "Target"),
        "steps.branches": ("NOT_RUN",),
        "steps.conditions": ("compare",),
        "steps.jsonpath": ("select",),
        "context": ("Context",),
        "endpoint": ("Api", "Endpoint", "Login", "Lookup", "Paging", "Scheme", "Style"),
        "errors": ("ToolError",),
        "tools.functions": ("tool",),
        "response": ("Response", "Row", "rows_of"),
        "results.shapes": ("ANY", "Reply", "Shape"),
        "toolbox": ("Toolbox",),
        "values": ("NULL", "compact", "count", "join", "shift", "url_segment"),
    }

    def __getattr__(name: str) -> Any:
        for module, names in _EXPORTS.items():
            if name in names:
                return getattr(import_module(f".{module}", __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

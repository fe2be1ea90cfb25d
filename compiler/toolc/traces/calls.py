"""Recorded calls: as a file holds them, and once they are matched to an operation."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import msgspec

from toolc.diagnostics import Diagnostic, Place
from toolc.facts.model import Operation
from toolc.openapi.model import Slot
from toolc.traces.uses import ToolUse, Uses

Role = Literal["anchor", "step", "lookup", "probe"]
LOCATIONS = (
    "Location",
    "Operation-Location",
    "Azure-AsyncOperation",
    "Content-Location",
)
"""The headers in which a write says where to find or follow its work."""
# Without the hook, one number past a float's range would cost the whole body.
_DECODER = msgspec.json.Decoder(float_hook=float)


class TraceFile(Place):
    """Recorders name files after users and sessions, so no generated file has the name."""

    @property
    def portable(self) -> str:
        return "one of the trace files"


@dataclass(frozen=True, slots=True)
class Exchange:
    """A request and its reply. It has a method and URL, or else an operation."""

    place: Place
    method: str = ""
    url: str = ""
    operation: str = ""
    arguments: Mapping[str, Any] = field(default_factory=dict)
    request_headers: Mapping[str, str] = field(default_factory=dict)
    """Names are in lower case."""
    request_body: bytes = b""
    status: int = 200
    """0 if no reply came."""
    response_headers: Mapping[str, str] = field(default_factory=dict)
    response_body: bytes = b""
    time: float | None = None
    episode: str = ""
    trace: str = ""
    client: str = ""
    """Tells apart those who called at the same time. One may do many tasks."""
    tool: str = ""
    """Set where one of toolc's own tools made the call."""
    use: ToolUse | None = None
    """Set on a line that tells of a tool call, and holds no request."""
    role: Role | None = None
    """Set where one of toolc's own tools made the call as part of its work."""
    digest: str = ""
    """Of a probe's call: what the spec said of the operation at that time."""
    failure: str = ""
    """Likewise: the code of the error that a tool would have given."""


@dataclass(frozen=True, eq=False)
class Call:
    operation: Operation
    arguments: Mapping[Slot, Any]
    status: int = 200
    response_body: bytes = b""
    role: Role | None = None
    locations: Mapping[str, str] = field(default_factory=dict)
    """The reply's headers that are among LOCATIONS."""
    host: str = ""
    tool: str = ""

    @cached_property
    def data(self) -> Any:
        """The reply, if it is JSON."""
        return parse_json(self.response_body)

    @property
    def succeeded(self) -> bool:
        if not 200 <= self.status < 400:
            return False
        # Some APIs report their errors under HTTP 200.
        return not isinstance(self.data, dict) or (
            self.data.get("ok") is not False and self.data.get("success") is not False
        )


Episode = tuple[Call, ...]
"""The calls of one piece of work, in order."""


@dataclass
class Tally:
    """What reading met. Its words and hosts are for the terminal, and for no package."""

    calls: int = 0
    unmatched: Counter[str] = field(default_factory=Counter)
    hosts: Counter[str] = field(default_factory=Counter)
    """Of the calls that matched."""
    slashes: set[tuple[str, str]] = field(default_factory=set)
    picked: Counter[str] = field(default_factory=Counter)
    """By operation, the episodes in which a tool's anchor read a row that the tool chose."""
    looked_in: set[str] = field(default_factory=set)
    """The lists in which tools looked names up."""
    uses: Uses = field(default_factory=Uses)
    warnings: list[Diagnostic] = field(default_factory=list)


def parse_json(body: bytes) -> Any:
    try:
        return _DECODER.decode(body) if body else None
    except (ValueError, RecursionError):
        return None

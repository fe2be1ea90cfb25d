"""One call of one tool: who asks, and what has been learned on the way."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .calls import Approver


@dataclass
class Invocation:
    tool: str
    timeout: float
    caller: str | None = None
    turn_id: str | None = None
    context: Mapping[str, Any] = field(default_factory=dict)
    approve: Approver | None = None
    anchor: str | None = None
    """The key of the tool's main operation."""
    anchor_role: str | None = None
    """How a recording marks the next request to it."""
    secrets: set[str] = field(default_factory=set)
    """Every credential that was used, so that none is echoed."""
    deadline: float = field(init=False)

    def __post_init__(self) -> None:
        self.start_clock()

    def start_clock(self) -> None:
        self.deadline = time.monotonic() + self.timeout

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

"""One call: what its host gives and gets, and what is learned on the way."""

import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from inspect import isawaitable
from typing import Any, TypeVar

from .endpoint import Effect
from .secrets import Secrets
from .values import to_json, with_decimals
from .writes.pauses import Pausing

T = TypeVar("T")


@dataclass(frozen=True)
class Image:
    media_type: str
    data: bytes


@dataclass(frozen=True)
class Result:
    text: str
    """What the model reads: `data` as JSON, with every digit of its decimals."""
    data: dict[str, Any]
    is_error: bool = False
    images: tuple[Image, ...] = ()

    def __post_init__(self) -> None:
        # Many serializers refuse a subclass of float.
        object.__setattr__(self, "data", with_decimals(self.data, float))


@dataclass(frozen=True)
class Approval:
    """A write that is about to be sent, as a policy or an approver sees it."""

    tool: str
    effect: Effect
    arguments: Mapping[str, Any]
    reason: str | None
    """The model's own account of the call."""
    would_do: str
    requests: tuple[Mapping[str, Any], ...]
    why: str
    """Why it needs approval. Empty if, policy aside, it does not."""
    digest: str
    """The same whenever the resolved requests are."""
    caller: str | None = None
    looked_up: Mapping[str, Any] = field(default_factory=dict)
    """The rows that names led to, by argument, and what was read, by operation."""
    batch: tuple["Approval", ...] = ()
    """Each write, where one question covers several."""

    @property
    def question(self) -> str:
        """All that a person needs in order to answer."""
        lines = [f"Allow {self.tool}? {self.why}", f"It would: {self.would_do}"]
        if self.reason:
            # Quoted, so that the model's words cannot pass for a line of ours.
            lines.append(f"The agent's reason: {to_json(self.reason)}")
        return "\n".join(lines)


Approver = Callable[[Approval], bool | Awaitable[bool | None] | None]
"""Only True approves. False refuses, and anything else leaves the question open."""
Policy = Callable[[Approval], bool | None]
"""True demands approval, False waives it, and None leaves it to the tool."""


@dataclass
class Invocation:
    tool: str
    timeout: float
    caller: str | None = None
    turn_id: str | None = None
    context: Mapping[str, Any] = field(default_factory=dict)
    approve: Approver | None = None
    pausing: Pausing | None = None
    read_only: bool = False
    client_id: str | None = None
    anchor: str | None = None
    """The key of the tool's main operation."""
    anchor_role: str | None = None
    """How a recording marks the next request to it."""
    unsent_nulls: dict[str, str] = field(default_factory=dict)
    """What to say of the nulls that seem meant to clear a field, and do not."""
    secrets: Secrets = field(default_factory=Secrets)
    """Every one that it has met, so that none is echoed."""
    listings: dict[str, Any] | None = None
    """The lists of names that the writes of a batch share."""
    reply_bytes: int | None = None
    """The most that is read of one reply, if not the usual."""
    is_large: bool = False
    """Whether its arguments take long to mask."""
    deadline: float = field(init=False)

    def __post_init__(self) -> None:
        self.start_clock()

    def start_clock(self) -> None:
        self.deadline = time.monotonic() + self.timeout

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()


async def settled(value: T | Awaitable[T]) -> T:
    """What a host's function returned, whether or not it is a coroutine function."""
    return await value if isawaitable(value) else value

"""The host's side of a script: which calls it may make, and how they went."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from uuid import uuid4

from ..calls import Invocation, Result
from ..endpoint import Api
from ..errors import ToolError, clip, invalid_arguments
from ..http.request import Request
from ..http.transport import Transport
from ..lists.listings import Directory, Listings
from ..lists.whole import MOST_BYTES
from ..response import Response
from ..secrets import Secrets, mask
from ..steps.sender import Sender
from ..tools.arguments import read_object
from ..tools.catalog import only_reads
from ..tools.registry import Registry
from ..tools.tool import Tool, internal_error
from ..uses import Use
from ..values import to_json
from .definition import MOST_CALLS, function_name, parameters, signature
from .reading import Reading

AT_ONCE = 8


class Stop(ToolError):
    """Ends the script from outside, where its `except` cannot reach."""


@dataclass
class Call:
    """One that the script made. It is sent only once the script waits for something."""

    function: str
    tool: Tool
    positional: Sequence[Any]
    named: Mapping[str, Any]
    line: int
    given: str = ""
    """Its arguments as an error shows them."""
    error: ToolError | None = None
    is_done: bool = False
    doubt: str = ""
    notes: Mapping[str, Any] = field(default_factory=dict)
    fields: Sequence[str] = ()
    """Those of its record, or of its first row."""

    def __str__(self) -> str:
        return f"{self.function}({self.given})"

    @property
    def failure(self) -> str:
        """What the exception in the script says."""
        return f"{self}: {self.error.code}: {self.error.message}" if self.error else ""


@dataclass
class Host:
    api: Api
    tools: Registry
    transport: Transport
    directory: Directory
    recording: Path | None
    outer: Invocation
    calls: list[Call] = field(default_factory=list)
    bytes: int = 0

    def __post_init__(self) -> None:
        self.prefix = f"{self.api.name}_"
        self._turns = asyncio.Semaphore(AT_ONCE)
        self._episode = self.outer.turn_id or f"script-{uuid4().hex}"
        self._listings: dict[str, Any] = {}

    def tool_for(self, function: str) -> str | None:
        """Any tool, so that a write is refused in words and not as an unknown name."""
        name = self.prefix + function
        if self.tools.has(name) and function_name(name, self.prefix) == function:
            return name
        return function if self.tools.has(function) else None

    def admit(
        self, name: str, positional: Sequence[Any], named: Mapping[str, Any], line: int
    ) -> Call:
        try:
            tool = self.tools.get(name)
        except ToolError as error:
            raise Stop(error.code, error.message) from None
        if tool.code is None or not only_reads(tool.definition):
            raise Stop("wrong_tool", self._elsewhere(tool))
        if len(self.calls) == MOST_CALLS:
            raise Stop(
                "script_limit",
                f"A script may make {MOST_CALLS} calls. Read one list and join in"
                " Python, in place of a call for each row, or take fewer rows.",
            )
        function = function_name(tool.name, self.prefix)
        self.calls.append(call := Call(function, tool, positional, named, line))
        return call

    async def run(self, call: Call) -> Any:
        """Its value. If it fails, None, and the call has the error."""
        async with self._turns:
            inner = self._invocation(call.tool)
            try:
                with inner.secrets.in_use():
                    return await self._attempt(call, inner)
            finally:
                self.outer.secrets.follow(inner.secrets)

    def _invocation(self, tool: Tool) -> Invocation:
        # What one operation's spec says of secrets does not hold for another's reply.
        secrets = Secrets(self.api)
        secrets.notice(self.outer.context)
        inner = replace(
            self.outer,
            tool=tool.name,
            turn_id=self._episode,
            read_only=True,
            secrets=secrets,
            listings=self._listings,
        )
        inner.deadline = self.outer.deadline
        return inner

    async def _attempt(self, call: Call, inner: Invocation) -> Any:
        tool, value = call.tool, None
        try:
            arguments = self._arguments(call, inner.secrets)
            sender = _Metered(self, inner)
            reading = Reading(tool, arguments, sender)
            value = await reading.value(Listings(self.directory, sender))
            call.doubt, call.notes = mask([reading.doubt, reading.notes])
            first = value[0] if isinstance(value, list) and value else value
            call.fields = list(first) if isinstance(first, dict) else ()
        except ToolError as error:
            call.error = error
        except Exception as problem:
            logging.getLogger("toolc.tools").exception("%s failed", tool.name)
            call.error = internal_error(tool.name, problem)
        if self.bytes > MOST_BYTES and call.error:
            raise _too_much()
        if failed := call.error:
            message = mask(failed.message, echoes=True)
            call.error = ToolError(
                failed.code, message, retryable=failed.retryable, **mask(failed.details)
            )
            if self.recording:
                result = Result("", call.error.as_data(), is_error=True)
                Use(tool).record(self.recording, inner, result)
        call.is_done = True
        return value

    def _arguments(self, call: Call, secrets: Secrets) -> dict[str, Any]:
        tool, names = call.tool, parameters(call.tool.definition)
        required = tool.definition["input_schema"].get("required", ())
        placed = dict(zip(names[: len(required)], call.positional, strict=False))
        if len(placed) < len(call.positional) or placed.keys() & call.named.keys():
            raise invalid_arguments(
                "Give each argument once, and the optional ones by name:"
                f" {signature(tool.definition, tool.entry, self.prefix)}."
            )
        arguments = tool.checked(read_object({**placed, **call.named}), secrets)
        shown = mask({k: it for k, it in arguments.items() if k in names}, echoes=True)
        call.given = clip(", ".join(f"{k}={to_json(shown[k])}" for k in shown), 120)
        for name in (tool.sql, "search", "cursor"):
            if name not in names and arguments.get(name):
                raise invalid_arguments(
                    f"`{name}` is not for scripts, which get every row and all the"
                    " text. Take it out, and do that in Python."
                )
        return arguments

    def _elsewhere(self, tool: Tool) -> str:
        if tool.code is None:
            return (
                f"{tool.name} is no function in a script. Call it as a tool, or in the"
                " script await a read by its own name."
            )
        does = "may change data" if tool.effect == "read" else "changes data"
        way = f"call {tool.name} outside the script"
        if batch := self.tools.builtin("call_write_tool"):
            rows = "" if tool.effect == "read" else ", with a list for many rows"
            way = f"run {tool.name} through {batch}{rows}"
        return (
            f"{tool.name} {does}, and a script only reads, so it was not sent. Have the"
            f" script return the arguments, then {way}."
        )


class _Metered(Sender):
    """The limit on bytes is for all of a script's calls together."""

    def __init__(self, host: Host, call: Invocation) -> None:
        super().__init__(host.transport, call)
        self._host = host

    async def read(self, request: Request, *, lookup: bool = False) -> Response:
        if self._host.bytes > MOST_BYTES:
            raise _too_much()
        response = await super().read(request, lookup=lookup)
        self._host.bytes += response.size
        return response


def _too_much() -> Stop:
    return Stop(
        "script_limit",
        f"A script may read {MOST_BYTES // 10**6} MB. Give its lists a filter.",
    )

"""Drives a script in Monty, from one call to the next.

Monty could run the calls itself, but would go on with them after the script has ended.
"""

import asyncio
from typing import Any

import pydantic_monty as monty  # type: ignore[import-not-found, unused-ignore]

from ..errors import ToolError
from .definition import MOST_CALLS, MOST_MEMORY, MOST_SECONDS
from .faults import out_of_time, script_fault
from .handover import UNPACK, is_unpacked, packed, unpacking
from .host import Call, Host
from .keys import Keys
from .values import from_sandbox

# In Monty a generator expression is a list, which its own `next` refuses.
_PRELUDE = """
import asyncio

def next(items, *default, _next=next):
    if not isinstance(items, list):
        return _next(items, *default)
    return items.pop(0) if items else _next(iter(items), *default)
"""
_SCRIPT = "<python-input-1>"
"""What Monty calls the source that follows the prelude."""
_PAUSES_A_CALL = 10
_LONGEST_ARGUMENTS = 100_000
_LONGEST_RESULT = 1_000_000


class Sandbox:
    """A process for one script. It is given no file, no variable and no clock to wait on."""

    def __init__(self, code: str, host: Host) -> None:
        self._code, self._host = code, host
        self._source = unpacking(code, host.tool_for)
        self._unpacked: set[int] = set()
        self._calls: dict[int, Call] = {}
        self._tasks: dict[int, asyncio.Task[Any]] = {}
        self._line: int | None = None
        """Where it is paused. None while it computes."""
        self.has_printed = False
        self.keys = Keys(code)

    async def run(self) -> Any:
        """The last expression, as JSON. Nothing is left running afterwards."""
        try:
            async with (
                asyncio.timeout(self._host.outer.seconds_left),
                monty.AsyncMonty(max_processes=1) as pool,
                pool.checkout(
                    limits={
                        "max_feed_duration_secs": MOST_SECONDS,
                        "max_memory": MOST_MEMORY,
                        "max_suspensions": MOST_CALLS * _PAUSES_A_CALL,
                    },
                    os_policy={"sleep": "call_host"},
                ) as session,
            ):
                await session.feed_run(_PRELUDE + UNPACK)
                state = await session.feed_start(
                    self._source.decode(), print_callback=self._print
                )
                while not isinstance(state, monty.MontyComplete):
                    state = await self._resume(state)
            return await asyncio.to_thread(
                lambda: from_sandbox(
                    state.output, "The last expression", _LONGEST_RESULT
                )
            )
        except ToolError as error:
            raise self._placed(error, self._line) from None
        except TimeoutError:
            raise self._placed(out_of_time(self._host), self._line) from None
        except monty.MontyError as problem:
            frames = problem.traceback() if hasattr(problem, "traceback") else ()
            lines = [it.line for it in frames if it.filename == _SCRIPT]
            fault, line = script_fault(problem.exception(), self._host)
            raise self._placed(fault, line or next(reversed(lines), None)) from None
        finally:
            for task in self._tasks.values():
                task.cancel()
            await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    async def _resume(self, state: Any) -> Any:
        self._line = self._line_of(state.position)
        if isinstance(state, monty.AsyncFutureSnapshot):
            pending = state.pending_call_ids
            self._line = self._line or self._calls[min(pending)].line
            resumed = state.resume(await self._settled(pending))
        elif isinstance(state, monty.AsyncNameLookupSnapshot):
            name = state.variable_name
            known = self._host.tool_for(name)
            resumed = state.resume(value=_named(name)) if known else state.resume()
        elif not state.is_os_function and (
            tool := self._host.tool_for(state.function_name)
        ):
            given = from_sandbox(
                (state.args, state.kwargs), "An argument", _LONGEST_ARGUMENTS
            )
            call = self._host.admit(tool, given[0], given[1], self._line or 0)
            self._calls[state.call_id] = call
            if self._line and is_unpacked(self._source, state.position.start):
                self._unpacked.add(state.call_id)
            resumed = state.resume({"future": ...})
        else:
            # With no function and no folder to offer, it raises the fitting exception.
            resumed = state.resume_auto()
        self._line = None
        return await resumed

    async def _settled(self, pending: list[int]) -> dict[int, Any]:
        """Starts these calls in the order of the script, and gives those that end first."""
        for id in sorted(set(pending) - self._tasks.keys()):
            self._tasks[id] = asyncio.create_task(self._value(id))
        await asyncio.wait(self._tasks.values(), return_when=asyncio.FIRST_COMPLETED)
        settled: dict[int, Any] = {}
        for id in [id for id, task in self._tasks.items() if task.done()]:
            value, failure = self._tasks.pop(id).result(), self._calls[id].failure
            if id in pending:
                raised = {"exception": RuntimeError(failure)}
                settled[id] = raised if failure else {"return_value": value}
        return settled or await self._settled(pending)

    async def _value(self, id: int) -> Any:
        value = await self._host.run(self._calls[id])
        await asyncio.to_thread(self.keys.notice, value)
        return await asyncio.to_thread(packed, value) if id in self._unpacked else value

    def _print(self, stream: str, text: str) -> None:
        """Left to Monty, it would go to stdout, where MCP's messages travel."""
        self.has_printed = True

    def _line_of(self, position: Any) -> int | None:
        if position.filename != _SCRIPT:
            return None
        return self._source.count(b"\n", 0, position.start) + 1

    def _placed(self, error: ToolError, line: int | None) -> ToolError:
        lines = self._code.split("\n")
        if line and line <= len(lines):
            error.message = f"Line {line}: {error.message}"
            place = {"line": line, "source": lines[line - 1].strip()[:200]}
            error.details = place | error.details
        return error


def _named(name: str) -> Any:
    """Stands for a tool where a script passes it on. Monty calls it by its name."""

    def function() -> None: ...

    function.__name__ = name
    return function

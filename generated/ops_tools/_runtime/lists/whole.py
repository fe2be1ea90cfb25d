"""Reads a list to its end, for a program that works on the rows and shows few of them."""

import asyncio
import time
from dataclasses import replace

from ..errors import ToolError
from ..http.request import Request
from ..response import Response
from ..steps.sender import Sender
from .paging import read_list

MOST_ROWS = 100_000
MOST_BYTES = 100_000_000
_MOST_FANNED_OUT = 500
_TIME_SHARE = 0.75
"""Of what is left of the call. The rest is for the work on the rows."""
_LARGEST_PAGE = 10_000
"""A spec may allow any size, and a page that comes too slowly gives no rows at all."""


class WholeLists:
    """Reads one operation's lists for one run of a tool. They share the limits."""

    def __init__(self, sender: Sender, operation: str | None, sql: str = "") -> None:
        """With no `operation`, it is for every list and every step."""
        self._sender, self._operation, self._sql = sender, operation, sql.lower()
        self._seconds = sender.call.seconds_left * _TIME_SHARE
        self._end = time.monotonic() + self._seconds
        self._bytes, self._stopped = 0, ""
        self.fell_short = ""
        """Why one of the lists may have more rows."""
        sender.call.reply_bytes = MOST_BYTES

    def takes(self, request: Request) -> bool:
        return self._operation in (None, request.endpoint.key)

    def fans_out(self, step: str, done: int) -> bool:
        """Whether a step for each row goes on past the rows that a result would get."""
        is_wanted = self._operation is None or step.lower() in self._sql
        return is_wanted and done < _MOST_FANNED_OUT and time.monotonic() < self._end

    async def read(self, request: Request) -> Response:
        """At a limit it gives the rows so far, and `doubt` names the limit."""
        habits = self._sender.transport.habits[request.endpoint.key]
        read = await read_list(
            self._send,
            request,
            MOST_ROWS,
            strict=True,
            habits=habits,
            page_rows=_LARGEST_PAGE,
        )
        if not read.more:
            return read
        self.fell_short = self._stopped or read.doubt or "The list may go on."
        if len(read.items or ()) == MOST_ROWS:
            self.fell_short = f"Reading stops at {MOST_ROWS} rows."
        return replace(read, doubt=self.fell_short)

    async def _send(self, request: Request) -> Response:
        try:
            if self._bytes < MOST_BYTES:
                # Without a first page there is nothing to save the time for.
                left = self._end - time.monotonic() if self._bytes else None
                async with asyncio.timeout(left):
                    reply = await self._sender.read(request)
                self._bytes += reply.size
                return reply
            self._stopped = f"Reading stops at {MOST_BYTES // 10**6} MB."
        except TimeoutError:
            self._stopped = f"Reading stops after {round(self._seconds, 1):g} seconds."
        raise ToolError("limit", self._stopped)

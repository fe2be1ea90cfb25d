"""Open questions, noted in the ledger so that any replica can take the answer, once.

A replica that does not hold the waiting call runs it afresh. The user's yes then counts
only for a question that is the same as the one that they were shown.
"""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from ..calls import Approval
from ..errors import ToolError
from ..values import digest
from ..writes.ledger import Ledger
from .calls import Call, Calls

_QUESTION_SECONDS = 600
_LOOK_SECONDS = 2
"""Less than a repeat's patience, so that a call can be taken over halfway."""
_REFUSED, _REFUSAL_SECONDS = "refused", 60
"""Left for the replica that holds the call, which alone can audit what was refused."""


def fingerprint(approval: Approval) -> str:
    # A query may hold an idempotency key, which is new in each run.
    addresses = [request["url"].partition("?")[0] for request in approval.requests]
    return digest(approval.digest, approval.why, addresses)


class Questions:
    """If the ledger fails, no question is open, and the call's next run says why."""

    def __init__(self, ledger: Ledger, calls: Calls) -> None:
        self._ledger, self._calls = ledger, calls
        self._watchers: set[asyncio.Task[None]] = set()

    async def open(self, call: Call, about: object, shown: Sequence[str]) -> str:
        """Gives the ticket. `shown` has this question, after the call's approved ones."""
        ticket = self._calls.keep(call)
        key = digest("question", ticket, about)
        try:
            with suppress(ToolError):
                await self._ledger.put(key, " ".join(shown), _QUESTION_SECONDS)
        finally:
            self._watchers.add(watcher := asyncio.create_task(self._watch(ticket, key)))
            watcher.add_done_callback(self._watchers.discard)
        return ticket

    async def close(self, ticket: str, about: object, *, refused: bool) -> list[str]:
        """What was shown. Nothing if the ticket is used, too old, or for another call."""
        key = digest("question", ticket, about)
        left = (_REFUSED, _REFUSAL_SECONDS) if refused else ("", 1)
        with suppress(ToolError):
            shown = await self._ledger.get(key)
            is_open = shown not in ("", _REFUSED)
            if is_open and await self._ledger.swap(key, shown, *left):
                return shown.split()
        return []

    async def _watch(self, ticket: str, key: str) -> None:
        """Ends the waiting call once its question has expired, or was answered elsewhere."""
        with suppress(ToolError):
            await asyncio.sleep(_LOOK_SECONDS)
            while self._calls.holds(ticket) and (shown := await self._ledger.get(key)):
                if shown == _REFUSED:
                    return self._calls.refuse(ticket)
                await asyncio.sleep(_LOOK_SECONDS)
        self._calls.drop(ticket)

"""One write call's entry in the ledger: what makes a repeat safe."""

import asyncio
import secrets
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any
from uuid import UUID

from ..calls import Invocation
from ..endpoint import WriteKind
from ..errors import ToolError
from ..values import digest, parse_json, to_json
from .identity import Identity
from .ledger import Ledger
from .removals import Mark

TURN_SECONDS = 24 * 3600
WINDOW_SECONDS = 120
"""How long a call with no turn id counts as a repeat."""
DOUBT_SECONDS = 15 * 60
"""The same, for one that did not end cleanly, or whose batch may have to resume."""
PATIENCE_SECONDS = 5
"""How long a repeat waits for a first call that is under way."""


@dataclass(frozen=True)
class Entry:
    generation: int
    """Tells apart the calls that were meant to happen again, as in start, stop, start."""
    steps: list[dict[str, Any]] = field(default_factory=list)
    """The writes that were made, each with its reply."""
    claimed_at: float = 0
    busy_until: float = 0
    doubt: dict[str, Any] | None = None
    """A write that may have been sent, and whose outcome is not recorded."""
    result: dict[str, Any] | None = None
    holder: str = ""
    again: bool = False
    """Whether its call said `send_again`. Cleared once a result has told of a doubt."""
    answers: int = 0
    """How often the API answered with a failure, which it may replay for the same key."""
    completed_at: float = 0
    """Set once every write has been made."""
    made: list[list[Any]] = field(default_factory=list)
    """The marks of each thing that it added."""
    run: str = ""
    """If a batch sent it: the batch's key, and a tag that lasts until another write."""


class Attempt:
    def __init__(
        self, ledger: Ledger, identity: Identity, call: Invocation, kind: WriteKind
    ) -> None:
        self._ledger, self._identity, self._call = ledger, identity, call
        self.key, self._kind, self._began = identity.call, kind, time.time()
        self._stored, self._joined = "", False
        self.entry = Entry(0)
        self.batch = ""
        """The key of its batch, whose writes do not come between one another."""
        self.follows_others = False

    @property
    def is_ours(self) -> bool:
        """Whether what the entry holds is surely this user's."""
        return self.entry.holder == self._identity.holder

    async def look(self, *, again: bool) -> bool:
        """Reads the entry once it is at rest, or starts a new one if it no longer counts.

        Gives whether `again` stands, so that a write in doubt may be sent.
        """
        entry, old_key = await self._at_rest()
        self.entry = entry
        if time.time() < entry.busy_until:
            if entry.doubt and not again:
                return False
            raise ToolError(
                "in_progress",
                "An identical call is still under way, so nothing was sent. Make the"
                " same call again shortly to learn how it ended.",
                retryable=True,
            )
        # A `send_again` whose twin has not been answered is a retry of that twin.
        again &= not self._joined
        # A batch that resumes has had its `send_again`.
        again &= not (self.batch and entry.run.startswith(self.batch))
        if entry.again and entry.doubt:
            await self.record(again=False)
            again = False
        began = entry.steps or entry.doubt or entry.completed_at
        restarts = again and (entry.completed_at or not self.is_ours)
        if began and (restarts or await self._is_outdated(entry, old_key)):
            self.entry = Entry(entry.generation + 1, holder=self._identity.holder)
        return again

    async def claim(self, *, again: bool) -> bool:
        """False if another call has changed the entry since it was read."""
        now, holder = time.time(), self._identity.holder
        until = now + self._call.timeout + 1
        return await self._swap(
            claimed_at=now, busy_until=until, holder=holder, again=again
        )

    async def save(self, **changes: Any) -> None:
        """For what must be stored before a write is sent."""
        while not await self._swap(**changes):
            # The ledger may have lost the entry, or made a change and reported failure.
            found = await self._ledger.get(self.key)
            if found and parse_json(found)["claimed_at"] != self.entry.claimed_at:
                raise ToolError(
                    "in_progress",
                    "An identical call took this one over. Make it again for the result.",
                    retryable=True,
                )
            self._stored = found

    async def record(self, **changes: Any) -> None:
        """For what has happened. Until it is stored, the entry is in doubt, and safe."""
        self.entry = replace(self.entry, **changes)
        try:
            await self.save()
        except ToolError as error:
            if error.code == "ledger_unavailable" and not self.entry.busy_until:
                self._ledger.owed[self.key] = self.record

    async def announce(self) -> None:
        """Lets earlier writes see that another has come since, from whatever caller."""
        ledger, api = self._ledger, self._identity.api
        if not self.batch:
            self.entry = replace(self.entry, run="")
            await ledger.put(api, self.key, TURN_SECONDS)
            return
        while not (last := await ledger.get(api)).startswith(self.batch):
            await ledger.swap(
                api, last, self.batch + secrets.token_hex(8), TURN_SECONDS
            )
        self.entry = replace(self.entry, run=last)

    async def keep(self) -> None:
        """Has the ledger remember an entry at rest for as long as a new one."""
        if time.time() >= self.entry.busy_until:
            await self._swap()

    async def finish(self, **changes: Any) -> None:
        await self.record(busy_until=0, **changes)
        with suppress(ToolError):
            # Of two writes that overlapped, neither is known to be the last.
            last = await self._ledger.get(self._identity.api)
            if last != (self.entry.run or self.key):
                await self._ledger.put(self._identity.api, "several", TURN_SECONDS)

    async def note_removed(self, marks: Iterable[Mark]) -> None:
        # If this fails, a repeat of the add is held back, which is safe.
        with suppress(ToolError):
            for mark in marks:
                key = digest(self._identity.user, mark.key)
                await self._ledger.put(key, to_json([time.time(), mark]), TURN_SECONDS)

    def idempotency_key(self) -> str:
        entry = self.entry
        hashed = digest(self.key, entry.generation, len(entry.steps), entry.answers)
        return str(UUID(hashed[:32], version=4))

    async def _at_rest(self) -> tuple[Entry, str]:
        """The entry, and its key if toolc 0.1 stored it."""
        while True:
            self._stored = await self._ledger.get(self.key)
            if self._stored:
                entry, old_key = Entry(**parse_json(self._stored)), ""
            else:
                entry, old_key = await self._old_entry()
            now, patience = time.time(), min(PATIENCE_SECONDS, self._call.timeout)
            overlaps = now < entry.busy_until or self._began < entry.claimed_at
            self._joined |= entry.again and overlaps
            if now >= min(entry.busy_until, entry.claimed_at + patience):
                return entry, old_key
            await asyncio.sleep(0.02)

    async def _old_entry(self) -> tuple[Entry, str]:
        for key in self._identity.old_calls:
            if stored := await self._ledger.get(key):
                fields = parse_json(stored) | {"holder": self._identity.old_holder}
                completed_at = fields["claimed_at"] if fields.pop("footprint") else 0
                return Entry(**fields, completed_at=completed_at), key
        # With no turn, the API must not take a later call for this one.
        return Entry(0 if self._call.turn_id else time.time_ns()), ""

    async def _is_outdated(self, entry: Entry, old_key: str) -> bool:
        if self._kind == "adds":
            return bool(entry.made) and all(
                [await self._is_removed(marks) for marks in entry.made]
            )
        last = await self._ledger.get(self._identity.api)
        if self.batch and last == entry.run and last.startswith(self.batch):
            return False
        if self.follows_others:
            return True
        if not old_key:
            return last != self.key
        writes = parse_json(await self._ledger.get(self._identity.old_turn) or "[]")
        return bool(last or (writes and writes[-1][0] != old_key))

    async def _is_removed(self, marks: list[Any]) -> bool:
        for mark in map(Mark._make, marks):
            if stored := await self._ledger.get(digest(self._identity.user, mark.key)):
                when, removal = parse_json(stored)
                if when > self.entry.completed_at and Mark(*removal).removes(mark):
                    return True
        return False

    async def _swap(self, **changes: Any) -> bool:
        entry = replace(self.entry, **changes)
        text = to_json(vars(entry))
        is_over = entry.completed_at and not self.batch
        window = WINDOW_SECONDS if is_over else DOUBT_SECONDS
        seconds = TURN_SECONDS if self._call.turn_id else window
        swapped = await self._ledger.swap(self.key, self._stored, text, seconds)
        if swapped:
            self.entry, self._stored = entry, text
        return swapped

"""One write call's entry in the ledger: what makes a repeat safe."""

import asyncio
import time
from dataclasses import asdict, dataclass, field, replace
from typing import Any
from uuid import UUID

from ..calls import Invocation
from ..errors import ToolError
from ..values import digest, parse_json, to_json
from .footprints import Footprint
from .identity import Identity
from .ledger import Ledger

TURN_SECONDS = 24 * 3600
WINDOW_SECONDS = 120
"""How long a call with no turn id counts as a repeat."""
DOUBT_SECONDS = 15 * 60
"""The same, for one that did not end cleanly."""
PATIENCE_SECONDS = 5
"""How long a repeat waits for a first call that is under way."""
_MOST_RECENT = 50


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
    footprint: list[Any] | None = None
    """Set once every write has been made."""
    result: dict[str, Any] | None = None
    holder: str = ""


def unknown_outcome(who: str, doubt: dict[str, Any]) -> ToolError:
    return ToolError(
        "outcome_unknown",
        f"{who} sent {doubt['step']}, and whether that took effect is unknown"
        f" ({doubt['cause']}). Repeating the call will not send it again. Check with"
        f" {doubt['check_with'] or 'a tool that reads it'}, and confirm with the user"
        " before any new attempt.",
        step=doubt["step"],
        check_with=doubt["check_with"],
    )


class Attempt:
    def __init__(self, ledger: Ledger, identity: Identity, call: Invocation) -> None:
        self._ledger, self._identity, self._call = ledger, identity, call
        self._scope, self.key = digest(identity.user, call.turn_id), identity.call
        self._stored = ""
        self.entry = Entry(0)

    @property
    def is_ours(self) -> bool:
        """Whether what the entry holds is surely this user's."""
        return self.entry.holder == self._identity.holder

    async def look(self) -> None:
        """Reads the entry once it is at rest. Raises if it forbids going on."""
        while True:
            self._stored = await self._ledger.get(self.key)
            found = Entry(**parse_json(self._stored)) if self._stored else None
            if not (found := found or await self._old_entry()):
                # With no turn, the API must not take a later call for this one.
                self.entry = Entry(0 if self._call.turn_id else time.time_ns())
                return
            entry = self.entry = found
            patience = min(PATIENCE_SECONDS, self._call.timeout)
            if time.time() >= min(entry.busy_until, entry.claimed_at + patience):
                break
            await asyncio.sleep(0.02)
        if entry.doubt:
            raise unknown_outcome("An earlier, identical call", entry.doubt)
        if time.time() < entry.busy_until:
            raise ToolError(
                "in_progress",
                "An identical call is still under way, so nothing was sent. Make the"
                " same call again shortly to learn how it ended.",
                retryable=True,
            )
        if entry.footprint and await self._is_undone(Footprint(*entry.footprint)):
            self.entry = Entry(entry.generation + 1)

    async def claim(self) -> bool:
        """False if another call has changed the entry since it was read."""
        now = time.time()
        return await self._swap(
            claimed_at=now,
            busy_until=now + self._call.timeout + 1,
            holder=self._identity.holder,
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

    async def announce(self, footprint: Footprint) -> None:
        """Lets the caller's earlier writes see that this one came after them."""
        footprint = footprint._replace(got=[])  # Only its own entry needs these.
        while True:
            stored = await self._ledger.get(self._scope)
            others = [row for row in parse_json(stored or "[]") if row[0] != self.key]
            recent = to_json([*others, footprint][-_MOST_RECENT:])
            if await self._ledger.swap(self._scope, stored, recent, TURN_SECONDS):
                return

    def idempotency_key(self, step: int) -> str:
        hashed = digest(self.key, self.entry.generation, step)
        return str(UUID(hashed[:32], version=4))

    async def _old_entry(self) -> Entry | None:
        for key in self._identity.old_calls:
            if stored := await self._ledger.get(key):
                return Entry(**parse_json(stored), holder=self._identity.old_holder)
        return None

    async def _is_undone(self, earlier: Footprint) -> bool:
        for row in reversed(parse_json(await self._ledger.get(self._scope) or "[]")):
            if (later := Footprint(*row)).key == self.key:
                break
            if later.may_undo(earlier):
                return True
        return False

    async def _swap(self, **changes: Any) -> bool:
        entry = replace(self.entry, **changes)
        text = to_json(asdict(entry))
        window = WINDOW_SECONDS if entry.footprint else DOUBT_SECONDS
        seconds = TURN_SECONDS if self._call.turn_id else window
        swapped = await self._ledger.swap(self.key, self._stored, text, seconds)
        if swapped:
            self.entry, self._stored = entry, text
        return swapped

"""Who makes a write, and which calls are the same call."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from hashlib import pbkdf2_hmac
from typing import Any

from ..calls import Invocation
from ..decimals import decimal_of
from ..http.transport import Transport
from ..tools.tool import Tool
from ..values import digest, map_leaves, to_json

_ROUNDS = 20_000


@dataclass(frozen=True)
class Identity:
    """The keys of one call in the ledger. None depends on a name that config can set."""

    api: str
    user: str
    """The same for all the calls of one caller in one context."""
    call: str
    holder: str
    """Who may see the stored result, where `user` cannot tell users apart."""
    old_calls: tuple[str, ...]
    """Where toolc 0.1 stored this call, under each name that the tool has had."""
    old_turn: str
    old_holder: str


class Identities:
    def __init__(self, api_name: str, transport: Transport) -> None:
        self._name, self._transport = api_name, transport
        self._toolbox = secrets.token_hex(8)

    def of(self, tool: Tool, subject: Mapping[str, Any], call: Invocation) -> Identity:
        base, auth = self._transport.servers.base, self._transport.auth
        who, holder = call.caller, ""
        if who is None:
            fixed = sorted(auth.fixed().items())
            who = keyed(to_json(fixed), self._name) if fixed else None
            # A renewed token looks like another user's. So a repeat is held back either
            # way, and only the toolbox that stored a result shows it.
            holder = self._toolbox if auth.may_renew() else auth.holder()
        user = digest(self._name, base, who, call.context)
        turn = digest(self._name, base, call.caller, call.turn_id)
        names = (tool.name, *tool.entry.get("aliases", ()))
        return Identity(
            api=digest(self._name, base),
            user=user,
            call=digest(user, call.turn_id, _job(tool), _by_slot(tool, subject)),
            holder=holder,
            old_calls=tuple(digest(turn, n, subject, call.context) for n in names),
            old_turn=turn,
            old_holder="" if who == call.caller else "any credential",
        )


@lru_cache(maxsize=1024)
def keyed(credential: str, api_name: str) -> str:
    """Slow to compute, so that a stolen ledger is a poor way to guess a password."""
    salt = f"toolc caller of {api_name}".encode()
    return pbkdf2_hmac("sha256", credential.encode(), salt, _ROUNDS).hex()


def _job(tool: Tool) -> Any:
    """What the tool does. A user's own has only its name."""
    entry = tool.entry
    if not entry.get("operation"):
        return tool.name
    return [entry["origin"], entry["operation"], entry.get("declared_as")]


def _by_slot(tool: Tool, subject: Mapping[str, Any]) -> list[str]:
    """Each value by where it goes in the request."""
    slots, placed = tool.entry.get("arguments", {}), []
    for name, value in subject.items():
        slot = slots.get(name, {})
        where = slot.get("in")
        place = slot.get("step"), where, slot.get("name") or where == "body" or name
        if name == "clear_fields":
            value = sorted(slots.get(path, {}).get("name") or path for path in value)
        # A model that must give every argument gives an empty list for none.
        if value or name != "clear_fields":
            placed.append(digest(place, map_leaves(value, _canonical)))
    return sorted(placed)


def _canonical(value: Any) -> Any:
    """With one spelling for a number: 5, 5.0 and 5.00 are the same amount."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return value
    sign, digits, exponent = decimal_of(value).as_tuple()
    written = "".join(map(str, digits))
    kept = written.rstrip("0")
    power = int(exponent) + len(written) - len(kept)
    return {"": [sign, kept, power] if kept else 0}

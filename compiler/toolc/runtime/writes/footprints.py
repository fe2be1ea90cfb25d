"""As much of a write as tells whether it may have undone another.

A write that sets a state does no harm if it is sent again, so anything near it may undo
it. One that adds something would be a duplicate, so only its own removal does.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

from ..http.wire import PLACEHOLDER, Request
from ..results.fields import spelled
from ..tools.tool import CHANGING, Tool
from ..values import digest, leaves

_ADDING = re.compile(
    r"add|append|book|buy|capture|charge|clone|comment|copy|create|decrement|deposit"
    r"|dispatch|duplicate|execute|export|fork|generate|import|increment|invite|invoke"
    r"|notify|order|pay|post|purchase|redeem|refund|reply|rerun|resend|retry|run"
    r"|schedule|send|submit|transfer|trigger|upload|withdraw"
)
_REMOVING = re.compile(r"un\w+|leave|release|stop")
_SWITCH = re.compile(r"action|command|event|mode|op|operation|state|status|type")
_PLUMBING = re.compile(r"apis?|rest|json|v?\d\w*|")
_MOST_VALUES = 200


class Footprint(NamedTuple):
    key: str
    tool: str
    gist: str
    """The same for calls that differ only in their switches, like on and off."""
    place: str
    """The same for writes to one URL."""
    words: list[str]
    """Of its path, less its own verb and the endings of plurals."""
    target: list[str]
    """The values in its path."""
    given: list[str]
    """Its other values that may identify something."""
    got: list[str]
    """The same of its replies. Only for a write that adds, and if one may be an id."""
    adds: bool
    removes: bool
    verb: str = ""
    """Its path's own, which what it adds may be named after: `book` makes a booking."""

    @classmethod
    def of(
        cls,
        key: str,
        tool: Tool,
        stem: str,
        subject: Mapping[str, Any],
        first: Request | None,
        replies: Sequence[Mapping[str, Any]],
    ) -> Self:
        """`stem` is the tool's name without the API's."""
        verb = stem.partition("_")[0]
        gist = {k: v for k, v in subject.items() if not _switches(k, tool.arguments[k])}
        path, values = (first.endpoint.path, first.path) if first else (stem, {})
        plural = re.search(r"[^su]s(\.json)?/?$", path) and verb not in CHANGING
        posts = first is None or first.endpoint.method == "POST"
        # A POST that states no verb is named `create`, even `/lights/{id}/on`.
        says_made = any(reply["status"] == 201 for reply in replies)
        is_bare = (
            verb == "create" and first and not (first.body or first.query or says_made)
        )
        adds = posts and bool(
            (first and plural) or (_ADDING.fullmatch(verb) and not is_bare)
        )
        said = spelled(PLACEHOLDER.sub("", path)).split("_")
        words = [w for w in said if w != verb and not _PLUMBING.fullmatch(w)]
        switches = [value for name, value in subject.items() if name not in gist]
        sent = leaves([dict(first.query), first.body] if first else gist)
        made = leaves([[_location(r), r["data"]] for r in replies if adds])
        return cls(
            key=key,
            tool=tool.name,
            gist=digest(tool.name, gist)[:16],
            place=digest(path, values)[:16],
            words=[re.sub(r"(ie|e)?s$|[ey]$", "", word) for word in words],
            target=[_mark(values[name]) for name in PLACEHOLDER.findall(path)],
            # Prose, such as a comment on a deletion, identifies nothing.
            given=_marks(
                v for v in sent if adds or (v not in switches and " " not in str(v))
            ),
            got=_marks(made) if re.search(r"\d", str(made)) else [],
            adds=adds,
            removes=tool.effect == "destructive" or bool(_REMOVING.fullmatch(verb)),
            verb=verb.removesuffix("e") if verb in said else "",
        )

    def may_undo(self, earlier: "Footprint") -> bool:
        if self.gist == earlier.gist:
            return True
        if earlier.adds:
            replaces = self.place == earlier.place and not self.adds
            return self.tool != earlier.tool and (replaces or self._removes(earlier))
        if any(a != b for a, b in zip(self.target, earlier.target, strict=False)):
            return False
        same_target = bool(self.target) and self.target == earlier.target
        # Paths as short as `/on` and `/off` do not say what they are about.
        vague = not (self.adds or self.words[1:] or earlier.words[1:])
        return same_target or vague or not set(self.words).isdisjoint(earlier.words)

    def _removes(self, earlier: "Footprint") -> bool:
        """Whether this takes away what the earlier write added, or what holds it."""
        same_kind = not set(self.words).isdisjoint(earlier.words[-1:])
        if earlier.verb and not set(self.target).isdisjoint(earlier.got):
            same_kind |= any(word.startswith(earlier.verb) for word in self.words)
        if not self.removes or not (same_kind or set(self.words) <= set(earlier.words)):
            return False
        known = {*earlier.target, *earlier.given, *earlier.got}
        # Where its id is not known, any id may be that of the new thing.
        unsure = len(earlier.got) in (0, _MOST_VALUES)
        return unsure or known.issuperset(self.target or self.given)


def _switches(name: str, schema: Mapping[str, Any]) -> bool:
    closed = "enum" in schema or schema.get("type") == "boolean"
    return closed or bool(_SWITCH.fullmatch(name))


def _location(reply: Mapping[str, Any]) -> str:
    return str(reply["headers"].get("location", "")).rstrip("/").rpartition("/")[2]


def _mark(value: Any) -> str:
    return digest(str(value))[:8]


def _marks(values: Iterable[Any]) -> list[str]:
    texts = dict.fromkeys(str(v) for v in values if type(v) in (str, int) and v != "")
    return [_mark(text) for text in list(texts)[:_MOST_VALUES]]

"""The secrets that one call has met, so that they are found wherever they are echoed."""

import json
import re
from base64 import b64encode, urlsafe_b64encode
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from enum import Enum, auto
from functools import cached_property
from typing import Any, Self
from urllib.parse import quote, quote_plus

from ..results.fields import spelled
from ..values import leaves
from .marks import at_places, hide
from .names import MASK, holds_secret, is_opaque, suspicion

_MOST_LEARNED = 200
"""Each is searched for in every text. The rest are still hidden where they stand."""
_LONGEST_PATTERN = 256
_SHORTEST_ECHO = 4
_WORD = re.compile(r"[A-Z]?[a-z]{1,12}|[A-Z]{1,12}|\d{1,7}")
_ESCAPABLE = re.compile("[^A-Za-z0-9]")
_SCHEME = re.compile(r"(?i)(basic|bearer|token) ")
_CUT = re.compile(r"…|\.\.\.| ?\[cut|\Z")

running: ContextVar["Secrets | None"] = ContextVar("secrets", default=None)


class Kind(Enum):
    CREDENTIAL = auto()
    SECRET = auto()
    INJECTED = auto()
    """Often a tenant's name or number, which ordinary data holds too."""


class Known:
    def __init__(self, text: str, kind: Kind) -> None:
        self.text, self.kind = text, kind
        self._is_word = bool(_WORD.fullmatch(text))
        if kind is Kind.INJECTED:
            digits = any(map(str.isdigit, text))
            long = len(text) >= (8 if digits else 12)
            self.is_rare = not self._is_word and (long or is_opaque(text))
        else:
            shortest = 8 if self._is_word and kind is Kind.SECRET else 6
            self.is_rare = len(text) >= shortest
        """Whether it is unlikely to stand in ordinary data by chance."""

    def masked(self, text: str, *, echoes: bool) -> str:
        if not self.is_rare:
            if text == self.text and not self._is_word and self.kind is Kind.CREDENTIAL:
                return MASK
            if not echoes or len(self.text) < _SHORTEST_ECHO:
                return text
        if self._anchor in text:
            text = self._pattern.sub(MASK, text) if self._pattern else text
        for form in self._forms:
            if form in text:
                text = text.replace(form, MASK)
        return self._without_start(text) if self.text[:_SHORTEST_ECHO] in text else text

    @cached_property
    def _anchor(self) -> str:
        """What every escaped form still holds."""
        return max(_ESCAPABLE.split(self.text[:_LONGEST_PATTERN]), key=len)

    @cached_property
    def _pattern(self) -> re.Pattern[str] | None:
        """As it is, or with any character escaped for a URL, JSON, Python or markup."""
        if not self.is_rare:
            return re.compile(rf"(?<![\w-]){re.escape(self.text)}(?![\w-])")
        if self._is_word:
            return re.compile(rf"(?<![a-z]){self.text}(?![a-z])")
        if len(self.text) > _LONGEST_PATTERN:
            return None
        return re.compile("".join(map(_escapes, self.text)))

    @cached_property
    def _forms(self) -> tuple[str, ...]:
        if not self.is_rare:
            return ()
        raw = self.text.encode(errors="replace")
        coded = (b64encode(raw), urlsafe_b64encode(raw))
        forms = [*(it.decode().rstrip("=") for it in coded), raw.hex()]
        if len(self.text) > _LONGEST_PATTERN:
            escaped = json.dumps(self.text)[1:-1]
            forms += [self.text, escaped, quote(raw), quote(raw, ""), quote_plus(raw)]
        return tuple(dict.fromkeys(forms))

    def _without_start(self, text: str) -> str:
        """A server, a library or the limit of bytes may have cut it short."""
        if self._is_word or not self.is_rare or self.kind is Kind.INJECTED:
            return text
        parts, done = [], 0
        for cut in _CUT.finditer(text):
            end = cut.start()
            # Any text may end in the first few letters, but seldom just before a mark.
            head = self.text[: _SHORTEST_ECHO if cut[0] else 12]
            start = text.find(head, max(done, end - len(self.text)), end)
            while start >= 0 and not self.text.startswith(text[start:end]):
                start = text.find(head, start + 1, end)
            parts += [text[done:start], MASK] if start >= 0 else [text[done:end]]
            done = end
        return "".join(parts)


def _escapes(character: str) -> str:
    if character.isascii() and character.isalnum():
        return character
    raw = character.encode(errors="replace")
    others = [
        "".join(f"%(?:25)?{byte:02x}" for byte in raw),
        "".join(rf"\\x{byte:02x}" for byte in raw),
        rf"\\u{ord(character):04x}",
        re.escape(json.dumps(character)[1:-1]),
        r"&#?\w{2,7};",
        *([r"\+"] if character == " " else []),
    ]
    escaped = r"\\{0,3}" if character != "\\" else r"\\?"
    forms = dict.fromkeys(it for it in others if it != re.escape(character))
    return f"(?:(?i:{'|'.join(forms)})|{escaped}{re.escape(character)})"


class Secrets:
    """`mask` and `unmask` are the user's own places, from toolc.yaml."""

    def __init__(self, mask: Iterable[str] = (), unmask: Iterable[str] = ()) -> None:
        self.places = set(mask)
        self.unmasked = frozenset(unmask)
        self.ordinary: set[str] = set()
        """Names that sound secret, and that the spec shows to be none."""
        self.names_in_text = {it.rpartition(".")[2] for it in self.places}
        self.injected: dict[str, str] = {}
        """By the stem of the parameter's name."""
        self._known: dict[str, Known] = {}

    @property
    def known(self) -> list[Known]:
        """The longest first, since one may hold another."""
        return sorted(self._known.values(), key=lambda it: -len(it.text))

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Makes these the ones for a `mask` that is given none, and for the logs."""
        mark = running.set(self)
        try:
            yield
        finally:
            running.reset(mark)

    def add(self, credential: str) -> None:
        if credential:
            self._known[credential] = Known(str(credential), Kind.CREDENTIAL)
        if scheme := _SCHEME.match(credential):
            self.add(credential[scheme.end() :])

    def update(self, credentials: Iterable[str]) -> None:
        for credential in credentials:
            self.add(credential)

    def __ior__(self, credentials: Iterable[str]) -> Self:
        self.update(credentials)
        return self

    def inject(self, name: str, key: str, value: Any) -> Any:
        """The value of the context's `key`, hidden, for the parameter `name`."""
        for text in _texts(value):
            grants = holds_secret(max(suspicion(name), suspicion(key)), text)
            self._learn(text, Kind.SECRET if grants else Kind.INJECTED)
            self.injected[stem(name)] = text
        return hide(value)

    def mark(self, value: Any, places: Collection[str], key: str) -> Any:
        """What stands under `key`, with the places that the spec marks hidden."""
        places = {
            it for it in places if self.unmasked.isdisjoint((it, it.rpartition(".")[2]))
        }
        self.names_in_text |= {
            it.rpartition(".")[2]
            for it in places
            if isinstance(value, str) or "." not in it
        }
        return at_places(value, places, key, self._hidden)

    def notice(self, sent: Any, parent: str = "", key: str = "") -> None:
        """Servers repeat what they were sent, and not always under its name."""
        if isinstance(sent, dict):
            for name, child in sent.items():
                self.notice(child, key, str(name))
        elif isinstance(sent, list):
            for child in sent:
                self.notice(child, parent, key)
        elif isinstance(sent, str):
            names = {key, f"{parent}.{key}"}
            sounds = holds_secret(suspicion(key), sent) and key not in self.ordinary
            if names & self.places or (sounds and not names & self.unmasked):
                self._learn(sent, Kind.SECRET)

    def _hidden(self, value: Any) -> Any:
        for text in _texts(value):
            self._learn(text, Kind.SECRET)
        return hide(value)

    def _learn(self, text: str, kind: Kind) -> None:
        room = len(self._known) < _MOST_LEARNED
        if room and text not in self._known and text.strip("*") and MASK not in text:
            self._known[text] = Known(text, kind)


def stem(name: str) -> str:
    """The same for `X-Tenant-Id`, `tenantId` and `tenant`."""
    return spelled(name).removeprefix("x_").removesuffix("_id")


def _texts(value: Any) -> list[str]:
    kept = (it for it in leaves(value) if isinstance(it, str | int))
    return [str(it) for it in kept if not isinstance(it, bool)]

"""One secret's value, and how to find it again in any text and encoding."""

import json
import re
from base64 import b64encode, urlsafe_b64encode
from enum import Enum, auto
from functools import cached_property
from urllib.parse import quote, quote_plus

from .names import MASK, is_opaque

_LONGEST_PATTERN = 256
_SHORTEST_ECHO = 4
_WORD = re.compile(r"[A-Z]?[a-z]{1,12}|[A-Z]{1,12}|\d{1,7}")
_ESCAPABLE = re.compile("[^A-Za-z0-9]")
_CUT = re.compile(r"…|\.\.\.| ?\[cut|\Z")


class Kind(Enum):
    CREDENTIAL = auto()
    SENT = auto()
    RECEIVED = auto()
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
            shortest = 8 if self._is_word and kind is not Kind.CREDENTIAL else 6
            self.is_rare = len(text) >= shortest
        """Whether it is unlikely to stand in ordinary data by chance."""

    @cached_property
    def traces(self) -> tuple[str, ...]:
        """A text that has none of these does not hold it."""
        return (
            self._anchor,
            self.text[:_SHORTEST_ECHO],
            *(it[:16] for it in self._forms),
        )

    def masked(self, text: str, *, echoes: bool) -> str:
        if not self.is_rare:
            if text == self.text and not self._is_word and self.kind is Kind.CREDENTIAL:
                return MASK
            if not echoes or len(self.text) < _SHORTEST_ECHO:
                return text
        if self.is_rare and not self._is_word:
            text = text.replace(self.text, MASK)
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
        forms = [it.decode().rstrip(end) for end in ("", "=") for it in coded]
        forms.append(raw.hex())
        if len(self.text) > _LONGEST_PATTERN:
            escaped = json.dumps(self.text)[1:-1]
            forms += [escaped, quote(raw), quote(raw, ""), quote_plus(raw)]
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
    # Only the escape characters themselves can be read in two ways.
    group = "?:" if character in "\\%" else "?>"
    return f"({group}(?i:{'|'.join(forms)})|{escaped}{re.escape(character)})"

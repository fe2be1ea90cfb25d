"""The masking step: a copy of a JSON value without its secrets."""

import re
from base64 import b64decode
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from ..values import map_leaves
from .fields import is_code, is_identifier, is_suspect, level_of, secret_columns
from .forms import is_card, is_phrase, may_have_form
from .keys import KEY_NAMES
from .known import Kind, Known
from .marks import Hidden, Revealed, is_among
from .names import MASK, Suspicion, describes, holds_secret, suspicion
from .scope import Secrets, running, stem
from .text import Scanner

_NONE, _SURE = Suspicion.NONE, Suspicion.SURE
_BASE64 = re.compile(r"(?<![\w+/-])[\w+/-]{16,}+(?:(?:\r?\n|\\n)[\w+/-]++)*+={0,2}")
_HARMLESS = re.compile(
    r"https?://[\w.-]++(?::\d++)?(?:[/{][?]?(?:[\da-f]{32,64}+|[\w.,}+-]{0,19}+))*+"
    r"|(?!\d{4}[ -]\d{4})(?:[\d:.TZ +-]++|[\da-f-]++)|[\w. ]{0,15}+"
)
"""Most of a reply: links with no query and no long part, moments, hashes and words."""
_TABLE_ROWS = ("data", "rows", "values")
_DEEPEST = 100


def mask(
    value: Any,
    secrets: Secrets | None = None,
    *,
    links: bool = False,
    echoes: bool = False,
) -> Any:
    """A copy without secrets. `secrets` are by default those of the running call.

    `links` is for the data of a result. It shows what a tool exists to reveal, and spares
    the signature of a value that is one link and expires: such a link is what a download
    was asked for. `echoes` is for words about a request, such as an error's. There a
    secret goes even if it is a common word.
    """
    secrets = secrets or running.get() or Secrets()
    return _Masker(secrets, links, echoes).value(value, "", _NONE, 0)


class _Masker:
    def __init__(self, secrets: Secrets, links: bool, echoes: bool) -> None:
        self._secrets, self._links, self._echoes = secrets, links, echoes
        self._shows_new = links and secrets.has_posted
        """A result shows a key that its own call may have made, and no store keeps it."""
        self._known = known = secrets.known
        self._credentials = [it for it in known if it.kind is Kind.CREDENTIAL]
        self._given = [it for it in known if it.kind in (Kind.CREDENTIAL, Kind.SENT)]
        self._in_ids = [it for it in known if it.kind is not Kind.INJECTED]
        self._numbers = {it.text for it in self._in_ids if it.is_rare}
        self._configured = bool(secrets.masked or secrets.unmasked or secrets.injected)
        self._scanner = Scanner(secrets, lambda it: self.value(it, "", _NONE, 0))
        self._traces = {trace for it in known for trace in it.traces}
        self._keys: dict[str, str] = {}
        self._scanned: dict[str, str] = {}
        """Rows repeat their people, links and dates."""

    def value(self, value: Any, key: str, level: Suspicion, depth: int) -> Any:
        """`level` is how far the names above it say that it is a secret."""
        if isinstance(value, str):
            return self._string(value, key, level)
        if depth > _DEEPEST:
            return MASK
        if isinstance(value, dict):
            return self._record(value, key, level, depth + 1)
        if isinstance(value, list | tuple):
            if (
                key.lower() == "headers"
                and len(value) == 2
                and isinstance(value[0], str)
            ):
                return self._cells(["", value[0]], value, depth + 1)
            is_words = not level and value and isinstance(value[0], str)
            if is_words and any(map(_option, value)):
                names = [key, *(_option(it) or key for it in value[:-1])]
                return self._cells(names, value, depth + 1)
            return [self.value(child, key, level, depth + 1) for child in value]
        if isinstance(value, bytes):
            text = value.decode(errors="replace")
            return value if self._string(text, key, level) == text else MASK
        if isinstance(value, Revealed):
            return value if self._links else MASK
        if isinstance(value, Hidden) or (self._numbers and str(value) in self._numbers):
            return MASK
        return value

    def _string(self, text: str, key: str, level: Suspicion) -> str:
        if type(text) is not str:
            if isinstance(text, Revealed) and self._links:
                shown = self._without(str(text), self._given)
                # Still marked, so that what stores the result masks it.
                return text if shown == text else shown
            if isinstance(text, Hidden | Revealed):
                return MASK
        if level and holds_secret(level, text):
            return MASK
        known = self._known
        if self._secrets.injected and " " not in text and is_identifier(key):
            known = self._in_ids  # Later calls must be able to name the row.
        text = self._without(text, known)
        if _HARMLESS.fullmatch(text):
            return text
        if text not in self._scanned:
            scanned = self._scanner.scan(text, links=self._links)
            self._scanned[text] = _BASE64.sub(self._encoded, scanned)
        # An equal text that is not this one may lack its type.
        return text if self._scanned[text] == text else self._scanned[text]

    def _without(self, text: str, known: list[Known]) -> str:
        for trace in self._traces:
            if trace in text:
                break
        else:
            return text
        for secret in known:
            text = secret.masked(text, echoes=self._echoes)
        return text

    def _encoded(self, run: re.Match[str]) -> str:
        """Masked whole, since a mark inside would not stop it from being written back."""
        if run[0].islower():
            return run[0]
        lines = run[0].rstrip("=").replace("\\n", "\n").split()
        # A line that is shorter than the first is the last, and what follows is other text.
        count = next((n for n, it in enumerate(lines, 1) if len(it) < len(lines[0])), 0)
        digits = "".join(lines[: count or None])
        try:
            text = b64decode(
                digits[: len(digits) - (len(digits) % 4 == 1)] + "==", b"-_"
            )
            inner = text.decode()
        except ValueError:
            return run[0]
        if self._string(inner, "", _NONE) == inner:
            return run[0]
        return MASK

    def _record(
        self, record: dict[Any, Any], parent: str, level: Suspicion, depth: int
    ) -> dict[Any, Any]:
        # A map of secrets has any keys. A record about one has its id, name or dates.
        is_map = level is _SURE and parent.endswith(("s", "S"))
        is_map = is_map and not any(describes(str(key)) for key in record)
        masked: dict[Any, Any] = {}
        for key, child in record.items():
            name = str(key)
            if name not in self._keys:
                self._keys[name] = self._string(name, "", _NONE)
            shown = key if self._keys[name] == name else self._keys[name]
            if child is None or isinstance(child, bool):
                masked[shown] = child
            elif self._configured and (said := self._said(parent, name, child)):
                masked[shown] = said[0]
            elif name in _TABLE_ROWS and (columns := secret_columns(record, child)):
                masked[shown] = [self._cells(columns, row, depth) for row in child]
            elif _is_telling(name) and self._is_told(name, child, parent, record):
                masked[shown] = MASK
            elif type(child) is str and not level and self._secrets.may_grant(name):
                masked[shown] = self._random(child, name)
            elif not (level or is_suspect(name)) or name in self._secrets.ordinary:
                masked[shown] = self.value(child, name, _NONE, depth)
            elif is_code(name, child):
                masked[shown] = MASK
            else:
                own = _SURE if is_map else level_of(name, child, record, level)
                masked[shown] = self.value(child, name, own, depth)
        return masked

    def _is_told(
        self, name: str, value: Any, parent: str, record: dict[Any, Any]
    ) -> bool:
        """Whether its name, its form and its record together make it a secret."""
        if isinstance(value, Revealed):
            return False
        values = value if isinstance(value, list) else [value]
        if any(is_card(name, it, parent, record) for it in values):
            return True
        if self._shows_new:
            return False
        if name in KEY_NAMES:
            return isinstance(value, str) and self._secrets.is_key(
                value, parent, record
            )
        return is_phrase(name, value)

    def _random(self, text: str, key: str) -> str:
        return self._string(
            text, key, _NONE if self._shows_new else Suspicion.IF_RANDOM
        )

    def _cells(self, names: list[str], row: Sequence[Any], depth: int) -> list[Any]:
        """Values that are named by their position, as in a table or a command line."""
        cells = zip(names, row, strict=True)
        return [
            next(iter(self._record({name: cell}, "", _NONE, depth).values()))
            for name, cell in cells
        ]

    def _said(self, parent: str, key: str, value: Any) -> tuple[Any] | None:
        """The value as the user's config has it shown, if that speaks of it."""
        secrets = self._secrets
        if is_among(secrets.masked, parent, key):
            return (map_leaves(value, lambda it: it if it in (None, "") else MASK),)
        if is_among(secrets.unmasked, parent, key):
            return (map_leaves(value, self._unmasked),)
        injected = secrets.injected.get(stem(key)) if key != "id" else None
        is_echo = isinstance(value, str | int) and injected == str(value)
        return (MASK,) if is_echo else None

    def _unmasked(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._without(str(value), self._credentials)
        return value


@lru_cache(maxsize=8192)
def _is_telling(name: str) -> bool:
    return name in KEY_NAMES or may_have_form(name)


def _option(word: Any) -> str:
    """The name of a command's option, if the next word is a secret."""
    is_option = isinstance(word, str) and word.startswith("--") and "=" not in word
    return word[2:] if is_option and suspicion(word[2:]) else ""

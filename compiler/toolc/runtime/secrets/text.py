"""Secrets in text of any kind: by their look, and by the name that they are given.

No format is parsed whole, so a text that was cut off is masked like a complete one. Every
search starts at a literal or a boundary, and stays linear in the text.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any

from .forms import without_forms
from .names import MASK, Suspicion, holds_secret, is_opaque
from .scope import Secrets
from .settings import Span, assigned
from .tables import secret_cells

_MAY_HOLD_SECRET = re.compile(
    r"[=:>\n]|[\w-]{16}|--|Bearer |eyJ|\d{4}[ \d-]{9}|(?i:pass|identified|phrase|mnemonic)"
)
"""Spares most strings the slower searches."""
_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:[\w+/=\s\\:,]|-(?!-))*+"
    r"(?:-----END [A-Z ]+-----)?"
    r"|(?<![\w-])(?:"
    r"(?:[sr]k_(?:live|test)|whsec|gh[pousr]|github_pat|shpat)_\w{16,}"
    r"|(?:npm|hf)_[A-Za-z0-9]{30,}|SG\.[\w-]{16,}\.[\w-]{16,}"
    # A branch such as `sk-1234-fix-login` is words, and a key has a long random run.
    r"|(?:sk|glpat|xox[a-z])-(?=[\w-]{0,60}?(?:[^\W_]{16}|[a-z][A-Z]\w{0,8}\d))[\w-]{20,}"
    r"|A[KS]IA[0-9A-Z]{16}\b|AIza[\w-]{35}"
    r"|eyJ[\w-]{8,}\.eyJ[\w-]{8,}(?:\.[\w-]*)?"
    r")"
)
_SECRET_AFTER = re.compile(
    # Digits and then a slash are a port. Any other password may hold a slash or an `@`.
    r"(://[^\s/:@\"\[]{0,64}:)(?!\d*[/?#]\S{0,256}@|\d+[\"',])[^\s\"]{1,256}(?=@)"
    r"|(\bcurl\b[^\n]{0,200}? (?:-u|--user) [\"']?[^\s:]{1,64}:)[^\s\"'$]+"
    r"|(://)\w{16,256}(?=@)"
    r"|(\bBearer )(?=[\w.~+/-]{16})(?=[\w.~+/-]{0,40}\d)[\w.~+/=-]+"
    r"|(//hooks\.slack\.com/services/\w+/\w+/|//discord\.com/api/webhooks/\d+/"
    r"|//api\.telegram\.org/bot\d+:)[\w-]+"
)
_AFTER_A_SPACE = re.compile(
    r"(?i)\b((?:password|passphrase|requirepass|identified by)(?: is)? [\"']?)"
    r"([^\s\"'`<>()\[\]{}$:/.,;=-]{8,128}+)(?![:/=(\[-]|\.\w)"
)
"""As in SQL, `.netrc`, a server's config or a sentence."""
_IN_QUERY = re.compile(
    r"(?:[?&]|&amp;)(?P<name>[\w.%\[\]-]{1,64})=(?P<value>[^\s&?\"'\\<]+)"
)
_SIGNING = re.compile(
    r"(?i)[?&](amp;)?"
    r"(sig|signature|awsaccesskeyid|x-\w+-(signature|credential|security-token))="
)
_EXPIRING_LINK = re.compile(r"(?i)(?=\S*[?&](se|(x-\w+-)?expires)=)https?://\S+")


class Scanner:
    """`inside` masks a JSON value that a text holds under a secret's name."""

    def __init__(self, secrets: Secrets, inside: Callable[[Any], Any]) -> None:
        self._level, self._inside = secrets.level, inside

    def scan(self, text: str, *, links: bool = False) -> str:
        if not _MAY_HOLD_SECRET.search(text):
            return text
        if links and _EXPIRING_LINK.fullmatch(text):
            parts = re.split("(?=[?&])", text)
            return "".join(p if _SIGNING.match(p) else self.scan(p) for p in parts)
        text = without_forms(_KEY.sub(MASK, text))
        if "//" in text or "Bearer " in text or "curl " in text:
            text = _SECRET_AFTER.sub(rf"\1\2\3\4\5{MASK}", text)
        text = _AFTER_A_SPACE.sub(_unless_words, text)
        if "=" in text:
            text = _IN_QUERY.sub(self._in_query, text)
        text = _replaced(text, assigned(text, self._level, self._inside))
        return (
            _replaced(text, secret_cells(text, self._level)) if "\n" in text else text
        )

    def _in_query(self, pair: re.Match[str]) -> str:
        named = pair[0].removesuffix(pair["value"])
        name = re.split(r"(?i)\[|%5B", re.sub(r"(?i)\]|%5D", "", pair["name"]))[-1]
        level = self._level("url_key" if name == "key" else name)
        is_key = level is Suspicion.IF_RANDOM and holds_secret(level, pair["value"])
        secret = is_key or level is Suspicion.SURE or _SIGNING.match(named)
        return named + MASK if secret else pair[0]


def _unless_words(found: re.Match[str]) -> str:
    has_digit = any(map(str.isdecimal, found[2]))
    return found[1] + MASK if has_digit and is_opaque(found[2]) else found[0]


def _replaced(text: str, spans: Iterator[Span]) -> str:
    parts, done = [], 0
    for start, end, shown in spans:
        if start >= done:
            parts += [text[done:start], shown]
            done = end
    return "".join([*parts, text[done:]]) if parts else text

"""Keeps secrets out of everything that a model, a log or a recording sees."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import Any

MASK = "[masked]"

_SECRET_NAME = re.compile(
    r"(password|passwd|passphrase|secret|token|credential|cookie|jwt|authorization"
    r"|(api|access|secret|private|signing|encryption|master|license|app|application)key"
    r"|connectionstring|recoverycode|backupcode)s?(hash|value|plaintext|string|\d)?$"
)
# Tokens that continue a list or guard a write are handles, and grant nothing.
_HANDLE_NAME = re.compile(
    r"(page|paging|pagination|next|prev|previous|continuation|continue|cursor|sync|delta"
    r"|skip|resume|change|version|lock|idempotency|request|forward|backward)token$"
)
# Every branch starts at a literal or a boundary, so a search stays linear in the text.
_SECRET_TEXT = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?:[\w+/=\s\\:,]|-(?!-))*(?:-----END [A-Z ]+-----)?"
    r"|(?<![\w-])(?:"
    r"(?:[sr]k_(?:live|test)|whsec|gh[pousr]|github_pat)_\w{16,}"
    r"|(?:sk|glpat|xox[a-z])-(?=[\w-]{0,40}\d)[\w-]{20,}"
    r"|A[KS]IA[0-9A-Z]{16}\b|AIza[\w-]{35}"
    r"|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*"
    r")"
)
_SECRET_AFTER = re.compile(
    r"(://[^\s/:@\"]{0,64}:(?=[^\s/@\"]{1,256}@)"
    r"|[?&](?:\w{1,20}_)?(?:token|api_?key|secret|password)="
    r"|(?i:password|secret|token|api_?key)=(?=[\w+/-]{8})(?=[\w+/-]{0,40}\d)"
    r"|\bBearer (?=[\w.~+/-]{16})(?=[\w.~+/-]{0,40}\d))[^\s&@\"'\\]+"
)
_MAY_HOLD_SECRET = re.compile(r"[=@]|[\w-]{16}|PRIVATE KEY|Bearer |eyJ")
"""Spares most strings the two slower searches."""
_SHORTEST_KNOWN = 6
"""A shorter credential is masked only as a whole value, since it occurs in any text."""


class _Revealed(str):
    """A secret that a tool exists to hand over."""


def reveal(value: Any) -> Any:
    """Lets a value through one `mask`, unless it is one of the caller's own credentials."""
    if isinstance(value, list):
        return [reveal(child) for child in value]
    return _Revealed(value) if isinstance(value, str) else value


@lru_cache(maxsize=4096)
def is_secret(name: str) -> bool:
    """Whether a field, parameter or header of this name holds a secret."""
    letters = re.sub(r"[^a-z0-9]", "", name.lower())
    return bool(_SECRET_NAME.search(letters)) and not _HANDLE_NAME.search(letters)


def mask(value: Any, known: Collection[str] = ()) -> Any:
    """A copy without secrets: by field name, by their look, and those in `known`."""
    if isinstance(value, str):
        hidden = _mask_known(value, known)
        if isinstance(value, _Revealed) or not _MAY_HOLD_SECRET.search(hidden):
            return str(hidden)
        return _SECRET_AFTER.sub(rf"\1{MASK}", _SECRET_TEXT.sub(MASK, hidden))
    if isinstance(value, dict):
        # A setting written as a pair, such as a header or a variable, is named beside it.
        paired = str(value.get("name") or value.get("key")) if "value" in value else ""
        return {
            _mask_known(key, known) if isinstance(key, str) else key: _mask_field(
                paired if key == "value" else str(key), child, known
            )
            for key, child in value.items()
        }
    if isinstance(value, list | tuple):
        return [mask(child, known) for child in value]
    return value


def _mask_field(name: str, value: Any, known: Collection[str] = ()) -> Any:
    """Flags, counts and records under a secret's name describe it, and so stay."""
    if is_secret(name):
        if isinstance(value, str) and not isinstance(value, _Revealed):
            return value and MASK
        if isinstance(value, list):
            return [_mask_field(name, child, known) for child in value]
    return mask(value, known)


def _mask_known(text: str, known: Collection[str]) -> str:
    for secret in sorted(known, key=len, reverse=True):
        if len(secret) >= _SHORTEST_KNOWN or (secret and secret == text):
            text = text.replace(secret, MASK)
    return text

"""Keeps secrets out of everything that a model, a log or a recording sees."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import Any

from .results.fields import spelled

MASK = "[masked]"

_SECRET_NAME = re.compile(
    r"(password|passwd|passphrase|passcode|secret|token|credential|cookie|jwt"
    r"|authorization|authheader|connectionstring|recoverycode|backupcode|otpseed"
    r"|(api|access|secret|private|signing|encryption|master|license|app|application"
    r"|auth|account|consumer|session|shared|stream|hmac)key"
    r")s?(hash|digest|value|plaintext|string|pem|base|confirmation|\d)?$"
)
_SHORT_NAME = re.compile(r"(^|_)(pwd|psk|otp|cvv|cvc|bearer)$|^pass$|(db|smtp)_pass$")
_CODE_NAME = re.compile(r"(^|_)(pass(code|word|wd)|pwd|pin|otp|cvv|cvc|secret)$")
# A token may be a currency, known by its symbol or its contract's address.
_ASSET_NAME = re.compile(r"((base|quote|from|to|buy|sell|fee|pay|reward)_)?token")
_ASSET = re.compile(r"[A-Z]{2,5}|0x[0-9a-fA-F]{40}")
_SIGNING = re.compile(
    r"(?i)[?&](sig|signature|awsaccesskeyid|x-\w+-(signature|credential|security-token))="
)
_EXPIRING_LINK = re.compile(r"(?i)(?=\S*[?&](se|(x-\w+-)?expires)=)https?://\S+")
_DESCRIBING_NAME = re.compile(r"(has|is|requires?|max|num|total)_")
# Tokens that continue a list or guard a write are handles, and grant nothing.
_HANDLE_NAME = re.compile(
    r"(page|paging|pagination|next|prev|previous|continuation|continue|cursor|sync|delta"
    r"|skip|resume|change|version|lock|idempotency|request|forward|backward|after)token$"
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
    r"(://[^\s/:@\"]{0,64}:(?=[^\s/@\"]{1,256}@)|://(?=\w{16,256}@)"
    r"|\b[Aa]uthorization: (?:Basic|[Tt]oken) (?=[\w+/]{8})"
    r"|\bBearer (?=[\w.~+/-]{16})(?=[\w.~+/-]{0,40}\d))[^\s&@\"'\\]+"
)
# In a URL any value counts; elsewhere only one that is unlike a word or a call.
_IN_QUERY = re.compile(r"[?&](?P<name>[\w-]{3,48})=(?P<value>[^\s&?\"'\\]+)")
_ASSIGNED = re.compile(
    r"(?<![\w-])(?P<name>[\w-]{3,48}+)(?i:(?<=word)|(?<=secret)|(?<=token)|(?<=key))"
    r"[\"']? ?[=:] ?[\"']?(?=[\w+/-]{8})(?=[\w+/-]{0,40}\d)"
    r"(?![\w.]{1,64}\()(?P<value>[^\s&;\"'\\]+)"
)
_MAY_HOLD_SECRET = re.compile(r"[=@]|: |\":|[\w-]{16}|PRIVATE KEY|Bearer |eyJ")
"""Spares most strings the slower searches."""
_CONTENT_KEYS = frozenset({"data", "hash", "key", "value"})
"""Under a secret's name, these hold it and the others describe it."""
_SECRET_FLAGS = ("is_secret", "isSecret", "masked", "secret", "secure", "sensitive")
_SHORTEST_KNOWN = 6
"""A shorter credential is masked only as a whole value, since it occurs in any text."""


class _Revealed(str):
    """A secret that a tool exists to hand over."""


class _RevealedNumber(int):
    """The same, for a PIN."""


def reveal(value: Any) -> Any:
    """Lets a value through one `mask`, unless it is one of the caller's own credentials."""
    if isinstance(value, list):
        return [reveal(child) for child in value]
    if isinstance(value, dict):
        return {key: reveal(child) for key, child in value.items()}
    if type(value) is int:
        return _RevealedNumber(value)
    return _Revealed(value) if isinstance(value, str) else value


@lru_cache(maxsize=4096)
def is_secret(name: str) -> bool:
    """Whether a field, parameter or header of this name holds a secret."""
    words = spelled(name)
    letters = words.replace("_", "")
    if _HANDLE_NAME.search(letters) or _DESCRIBING_NAME.match(words):
        return False
    return bool(_SECRET_NAME.search(letters) or _SHORT_NAME.search(words))


def names_code(name: str) -> bool:
    """Whether digits under this name would be a password or a PIN."""
    words = spelled(name)
    return bool(_CODE_NAME.search(words)) and not _DESCRIBING_NAME.match(words)


def mask(value: Any, known: Collection[str] = (), *, links: bool = False) -> Any:
    """A copy without secrets: by field name, by their look, and those in `known`.

    `links` spares the signature of a value that is one link and expires. Such a link is
    what a download or an upload was asked for, and is of no use without it.
    """
    longest_first = sorted(filter(None, known), key=len, reverse=True)
    return _mask(value, longest_first, False, links)


def _mask(value: Any, known: list[str], secret: bool, links: bool) -> Any:
    if isinstance(value, _Revealed):
        return str(_mask_known(value, known))
    if isinstance(value, _RevealedNumber):
        return int(value)
    if isinstance(value, str):
        if secret and value:
            return MASK
        text = _mask_known(value, known)
        if links and _EXPIRING_LINK.fullmatch(text):
            parts = re.split("(?=[?&])", text)
            return "".join(p if _SIGNING.match(p) else _mask_text(p) for p in parts)
        return _mask_text(text)
    if isinstance(value, list | tuple):
        return [_mask(child, known, secret, links) for child in value]
    if not isinstance(value, dict):
        return value
    masked = {}
    for key, child in value.items():
        name = str(key)
        suspect = secret or _is_suspect(name)
        if suspect and _is_code(name, child):
            child = MASK
        elif child is not None and type(child) not in (int, bool):
            hidden = suspect and _holds_secret(name, value, secret)
            child = _mask(child, known, hidden, links)
        masked[_mask_known(key, known) if isinstance(key, str) else key] = child
    return masked


@lru_cache(maxsize=4096)
def _is_suspect(key: str) -> bool:
    """Spares most fields the closer looks."""
    return names_code(key) or key in ("value", "Value") or is_secret(key)


def _is_code(key: str, value: Any) -> bool:
    """Fewer than three digits are a count, or a chip's pin."""
    is_digits = type(value) in (int, str) and re.fullmatch(r"\d{3,}", str(value))
    return bool(is_digits) and names_code(key)


def _holds_secret(key: str, record: dict[str, Any], within_secret: bool) -> bool:
    if within_secret and (key in _CONTENT_KEYS or key.isupper()):
        return True
    if key not in ("value", "Value"):
        return is_secret(key) and not (
            _ASSET_NAME.fullmatch(spelled(key)) and _ASSET.fullmatch(str(record[key]))
        )
    # A setting written as a pair, such as a header or a variable, is named beside it.
    names = (str(record.get(it, "")) for it in ("name", "Name", "key", "Key"))
    flagged = any(record.get(flag) is True for flag in _SECRET_FLAGS)
    return flagged or any(map(is_secret, names))


def _mask_text(text: str) -> str:
    if not _MAY_HOLD_SECRET.search(text):
        return text
    text = _SECRET_AFTER.sub(rf"\1{MASK}", _SECRET_TEXT.sub(MASK, text))
    return _ASSIGNED.sub(_mask_value, _IN_QUERY.sub(_mask_value, text))


def _mask_value(pair: re.Match[str]) -> str:
    named = pair[0].removesuffix(pair["value"])
    return named + MASK if is_secret(pair["name"]) or _SIGNING.match(named) else pair[0]


def _mask_known(text: str, known: list[str]) -> str:
    for secret in known:
        if len(secret) >= _SHORTEST_KNOWN or secret == text:
            text = text.replace(secret, MASK)
    return text

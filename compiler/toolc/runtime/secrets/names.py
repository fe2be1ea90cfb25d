"""What a name says about its value, where the spec says nothing."""

import re
from enum import IntEnum
from functools import lru_cache

from ..words import snake

MASK = "[masked]"

_SECRET = re.compile(
    r"(?:(?P<loose>cookie|credential|authorization)|password|passwd|passphrase|passcode"
    r"|secret|(?P<token>token)|jwt|authheader|connectionstring|recoverycode|backupcode"
    r"|otpseed|seedphrase|sessid|jsessionid|securityanswer"
    r"|passwort|kennwort|wachtwoord|motdepasse|contrase\w?a"
    r"|(?:api|access|secret|private|signing|encryption|master|license|app|application"
    r"|auth|account|consumer|session|shared|stream|hmac|subscription)key"
    r")(?P<plural>s)?\d?$"
)
_SHORT = re.compile(
    r"(^|_)(pwd|psk|otp|cvv|cvc|bearer|senha)$|^pass$|(db|smtp|mail|redis|admin|auth)_pass$"
)
_CODE = re.compile(r"(^|_)(pass(code|word|wd)|pwd|pin|otp|cvv|cvc|secret)$")
_CARRIERS = re.compile(
    r"(hash|digest|value|plaintext|text|string|data|json|pem|base|b|confirm(ation)?"
    r"|encrypted|raw|old|new|prod(uction)?|staging|dev|test|live|primary|secondary|\d)+$"
)
"""After a secret's name, these say which copy of it the field holds."""
_ABOUT = re.compile(
    r"(^|_)(u?u?id|gid|arn|name|username|user|login|email|label|title|description|type|kind"
    r"|url|uri|href|link|endpoint|host|region|ref|reference|path|file|filename|dir|header"
    r"|at|on|date|time|timestamp|ttl|expires|expiry|expiration|lifetime|created|updated"
    r"|status|state|enabled|required|count|length|size|limit|policy|scope|version|mode"
    r"|method|format|algorithm|alg|provider|source|owner|prefix|suffix|hint|fingerprint"
    r"|pattern|regex|field|param|prompt|index|timeout|second|minute|day|cost|price|usage"
    r"|symbol|address|issuer|audience|message|error|visibility|namespace|tag|checksum)(e?s)?$"
)
_DESCRIBING = re.compile(r"(has|is|requires?|max|min|num|total)_")
# Tokens that continue a list or guard a write are handles, and grant nothing.
_HANDLE = re.compile(
    r"(page|paging|pagination|next|prev|previous|continuation|continue|cursor|sync|delta"
    r"|skip|resume|change|version|lock|idempotency|request|forward|backward|after)token$"
)
_MAY_GRANT = re.compile(
    r"(?:\w_key|(?:^|_)(?:session(?:_?id)?|auth|pw|totp|(?:mfa|2fa)_seed"
    r"|(?:auth\w*|activation|reset|verification)_code))(?:_data)?$"
)
_ONLY_FINDS = re.compile(
    r"(?:pub|public|publishable|site|host|idempotency|cache|dedupe?|deduplication|unique"
    r"|lookup|sort|partition|shard|row|range|hash|foreign|group|object|file|blob|storage"
    r"|s_?3|page|next|prev|previous|start|end|last|evaluated|after|cursor)_?key"
)
"""Keys that are public, or that say where something is."""
_RANDOM = re.compile(
    r"(?<![A-Za-z\d])(?=[A-Za-z]*+\d)"
    r"(?:(?=[a-z\d]*+[A-Z])(?=[A-Z\d]*+[a-z])[A-Za-z\d]{16}|(?!\d{24})[A-Za-z\d]{24})"
)
_NOT_FOR_ACCESS = re.compile(
    r"(?:^|_)(?:design|colou?r|theme|style|spacing|queue|game|bos|eos|pad|stop)_token$"
)
_GRANTING = re.compile(r"access|refresh|auth[_t]|api|bearer|session|proxy|http|set_")
_HEADER_VALUE = re.compile(r"(?i:basic|bearer|token) \S+$|[\w.-]+[=:]\S|\S+ \w+=\S")
_WORDS = re.compile(r"(?:[A-Z]?[a-z]{2,14}+|[A-Z]{2,12}+(?![a-z])|\d{1,4}+|[\W_])++")
_IRREGULAR = re.compile(r"[a-z][A-Z]{2}|\d[A-Za-z]|[A-Za-z]\d\d|\w[!@#$%^&*]")
_NO_SECRET = re.compile(
    r"(?i:true|false|null|none|yes|no|read|write|inherit)$|<[/|]?[a-z_]+\|?>$"
    r"|\d{4}-\d\d-\d\d(?:$|[T ]\d\d:)"
    # A variable or a file that holds it.
    r"|\$\{\{?[\w. ]++\}\}?$|(?:/[A-Za-z.][a-z_.-]++\d?)++$"
)
_NO_GRANT = re.compile(
    r" ?[a-z]{1,6}| ?[A-Z][^\W\d_A-Z]{1,11}|(?:##|▁|Ġ)\w{1,12}|[A-Z]?-?\d{1,3}"
    r"|[A-Z]{2,5}|\[[A-Z]+\]|0x[0-9a-fA-F]{40}"
    r"|[a-z]{2,12}+(?:\.[a-z]{2,12}+|\.\d{1,3}+)++"
)
"""A word or a piece of one, a place in a queue, a currency's symbol or address, or a
dotted name such as `color.ink`."""
_LICENCE = re.compile(
    r"(?:0?[A-Z]{2,5}|0?[A-Za-z][a-z]{1,11})0?"
    r"(?:(?:-[A-Z]{2})*+[ -](?:[A-Z]?[a-z]{2,12}|\d(?:\.\d){0,2}))*+"
)
"""Such as `mit`, `Apache-2.0` and `bsd-3-clause`."""


class Suspicion(IntEnum):
    NONE = 0
    IF_RANDOM = 1
    """The name is as often an id's, as `session_id` and `device_key` are."""
    IF_OPAQUE = 2
    """The name has other meanings, as `tokens` and `prior_authorization` do."""
    SURE = 3


@lru_cache(maxsize=8192)
def suspicion(name: str) -> Suspicion:
    words = snake(name[-100:])
    if _DESCRIBING.match(words):
        return Suspicion.NONE
    if found := _by_ending(words):
        return found
    if describes(words):
        return Suspicion.NONE
    parts = words.split("_")
    for end in range(len(parts) - 1, 0, -1):
        if found := _by_ending("_".join(parts[:end])):
            # A variable's last words say whose secret it is: `API_KEY_STRIPE`.
            carries = name.isupper() or _CARRIERS.match("".join(parts[end:]))
            return found if carries else Suspicion.IF_OPAQUE
    bare = re.sub(r"(hash|digest|value|string)$", "", words)
    return _by_ending(bare)


@lru_cache(maxsize=8192)
def _by_ending(words: str) -> Suspicion:
    letters = words.replace("_", "")
    if _HANDLE.search(letters):
        return Suspicion.NONE
    if not (found := _SECRET.search(letters)):
        return Suspicion.SURE if _SHORT.search(words) else Suspicion.NONE
    loose = found["loose"] or (found["token"] and found["plural"])
    return (
        Suspicion.IF_OPAQUE if loose and not _GRANTING.search(words) else Suspicion.SURE
    )


@lru_cache(maxsize=8192)
def is_secret(name: str) -> bool:
    """Whether a field, parameter or header of this name may be taken for a secret."""
    return suspicion(name) is Suspicion.SURE or bool(
        suspicion(name) and _by_ending(snake(name))
    )


@lru_cache(maxsize=8192)
def may_grant(name: str) -> bool:
    """Whether a random text under this name is a secret, unless the API takes it as an id."""
    words = snake(name[-100:])
    return bool(_MAY_GRANT.search(words)) and not _ONLY_FINDS.search(words)


@lru_cache(maxsize=8192)
def names_code(name: str) -> bool:
    """Whether digits under this name would be a password or a PIN."""
    words = snake(name)
    return bool(_CODE.search(words)) and not _DESCRIBING.match(words)


@lru_cache(maxsize=8192)
def describes(name: str) -> bool:
    """Whether a field of this name would tell about a secret, and not hold it."""
    return bool(_ABOUT.search(snake(name)))


def is_namesake(name: str, text: str) -> bool:
    """Texts, ledgers and style guides have tokens too, and public licences keys."""
    if name.lower().replace("_", "").endswith("licensekey"):
        return bool(_LICENCE.fullmatch(text))
    if not name.lower().endswith("token") or _GRANTING.search(snake(name)):
        return False
    is_named = _NOT_FOR_ACCESS.search(snake(name)) and not _RANDOM.search(text)
    return bool(is_named or _NO_GRANT.fullmatch(text))


def holds_secret(level: Suspicion, text: str) -> bool:
    if not (level and text) or _NO_SECRET.match(text):
        return False
    if level is Suspicion.IF_RANDOM:
        return is_opaque(text) and bool(_RANDOM.search(text))
    return level is Suspicion.SURE or is_opaque(text) or bool(_HEADER_VALUE.match(text))


def is_opaque(text: str) -> bool:
    """Whether it is one piece that reads as no words, number or address."""
    if len(text) < 8 or " " in text or "://" in text or text.isdecimal():
        return False
    return bool(_IRREGULAR.search(text)) or not _WORDS.fullmatch(text)

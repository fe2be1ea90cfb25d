"""English words, as they appear in identifiers and short phrases."""

import re
import unicodedata
import zlib
from functools import lru_cache

_CACHE = 1 << 16
_CONSONANTS = "bcdfghjkmnpqrtvz"

_ONE_WORD = re.compile(r"[a-z]+").fullmatch
# Terms whose capitals mark no boundary.
_TERM = re.compile(r"OAuth|IPv(?=[46])|GraphQL|OpenAPI|OpenID|ETag|i(?<![A-Za-z]i)OS")
_WORD = re.compile(
    r"""
      [A-Z]?[a-z][a-z\d]*                   # Word, sha256
    | [A-Z]{2,}s(?![a-z])                   # IDs, URLs
    | [A-Z]+(?![a-z])(?:\d+[a-z\d]*)?       # HTTP, V1beta1
    | \d+(?:[A-Z]+(?![a-z])|[a-z\d]*)       # 2FA, 3ds
    """,
    re.VERBOSE | re.ASCII,
)


def word_set(text: str) -> frozenset[str]:
    """A vocabulary, written as running text."""
    return frozenset(text.split())


_UNCOUNTED = word_set("""access acs alias analytics apns as atlas auth aws bias billing canvas chaos cms
    content cors data devops diagnostics dns ecs eks equipment evidence feedback gas gps
    has health history https info information ios its js kms kubernetes lens lfs macos
    media metadata mms news nfs oas ops os postgres previous progress qos rds redis rss
    saas series sms sns software species sqs staff sts this timeline tls traffic tts usage vcs was
    weather whois yes""")
_PLURALS = {
    "alias": "aliases",
    "analysis": "analyses",
    "axis": "axes",
    "cache": "caches",
    "calorie": "calories",
    "canvas": "canvases",
    "child": "children",
    "cookie": "cookies",
    "criterion": "criteria",
    "diagnosis": "diagnoses",
    "half": "halves",
    "hero": "heroes",
    "index": "indices",
    "leaf": "leaves",
    "matrix": "matrices",
    "movie": "movies",
    "person": "people",
    "quiz": "quizzes",
    "selfie": "selfies",
    "shelf": "shelves",
    "vertex": "vertices",
}
_SINGULARS = {many: one for one, many in _PLURALS.items()}
_TAKES_ES = re.compile(r"(?:ss|x|zz|ch|sh|tus|[^a]bus|^bus|[nprs]us)es$")
_ONE_THAT_ENDS_IN_S = re.compile(r"(?:ss|sis|xis|(?<!sk)(?<![cgv]p)(?<!men)us)$")


@lru_cache(maxsize=_CACHE)
def split(text: str) -> tuple[str, ...]:
    """Lower-case ASCII words: `getHTTPStatus` gives get, http, status."""
    if _ONE_WORD(text):
        return (text,)
    if not text.isascii():
        letters = unicodedata.normalize("NFKD", text.replace("ß", "ss"))
        text = "".join(c for c in letters if not unicodedata.combining(c))
    if not text.islower():
        text = _TERM.sub(lambda term: term[0].capitalize(), text)
    return tuple(" ".join(_WORD.findall(text)).lower().split())


@lru_cache(maxsize=_CACHE)
def snake(text: str) -> str:
    """Empty if the text has no Latin letter or digit."""
    return "_".join(split(text))


@lru_cache(maxsize=_CACHE)
def last_word(text: str) -> str:
    """Empty if it has none."""
    return "".join(split(text)[-1:])


@lru_cache(maxsize=_CACHE)
def singular(word: str) -> str:
    """Of a lower-case word, or of the last word of a snake-case phrase."""
    start, joint, last = word.rpartition("_")
    return start + joint + _singular(last)


@lru_cache(maxsize=_CACHE)
def plural(word: str) -> str:
    """Of a lower-case word or snake-case phrase. A plural stays as it is."""
    start, joint, last = word.rpartition("_")
    return start + joint + _plural(last)


@lru_cache(maxsize=_CACHE)
def is_plural(word: str) -> bool:
    return singular(word) != word


def fingerprint(text: str) -> str:
    """A short, stable stand-in for a word, for when no real one sets a name apart."""
    number = zlib.crc32(text.encode(errors="replace"))
    return "".join(_CONSONANTS[number >> shift & 15] for shift in range(0, 20, 4))


def _singular(word: str) -> str:
    if word in _SINGULARS:
        return _SINGULARS[word]
    if not word.endswith("s") or len(word) < 3:
        return word
    if word in _UNCOUNTED or _ONE_THAT_ENDS_IN_S.search(word):
        return word
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    return word[:-2] if _TAKES_ES.search(word) else word.removesuffix("s")


def _plural(word: str) -> str:
    if word in _PLURALS:
        return _PLURALS[word]
    if word in _UNCOUNTED or is_plural(word) or not word[-1:].isalpha():
        return word
    if word.endswith("y") and word[-2:-1] not in "aeiou":
        return word[:-1] + "ies"
    return word + ("es" if word.endswith(("s", "x", "z", "ch", "sh")) else "s")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun if count == 1 else plural(noun)}"

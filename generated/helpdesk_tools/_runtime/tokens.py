"""An estimate of tokens that needs no vocabulary.

A tokenizer splits text into words, numbers and punctuation, and most such pieces are
one token. What is unlike language costs more. The weights are fitted to o200k counts,
so that the estimate errs on the high side.
"""

import re
from collections import Counter
from functools import lru_cache
from math import ceil
from string import ascii_letters, ascii_lowercase, digits, punctuation

_PIECE = re.compile(
    rb"[^\nA-Za-z0-9]?+(?:[a-z]{1,12}+|[A-Z]{1,8}+[a-z]{0,12}+)"
    rb"|[0-9]{1,3}+| ?+[^\sA-Za-z0-9]{1,8}+\n?+|\s{1,16}+"
)
_RULE = re.compile(rb"([-=_*#.xXA])\1{7}")
_ASCII = bytes(range(128))


def _classes(**members: str) -> bytes:
    """A table that turns a character into the letter of its last class, or a space."""
    letters = {ord(it): ord(name) for name in members for it in members[name]}
    return bytes(letters.get(code, 32) for code in range(256))


_SURCHARGES = {
    _classes(a=ascii_lowercase, d=digits, p=punctuation, j='"\\:,'): {
        b"aaaaaaaa": 0.3,
        b"pa": 0.1,
        b"ja": 0.15,
        b"da": 0.35,
        b"pd": 0.9,
        b"ppp": 1.9,
        b"jpjp": 0.9,
    },
    _classes(c=ascii_letters, v="aeiouyAEIOUY"): {b"ccccc": 3.0},
    _classes(r="jkqvwxzJKQVWXZ", e="\\"): {b"r": 0.55, b"e": 0.4},
}
"""For long words, dense punctuation, unpronounceable runs, rare letters and escapes."""


def estimate(text: str) -> int:
    plain, rules = _RULE.subn(b"", text.encode("ascii", "ignore"))
    tokens: float = rules + _PIECE.subn(b"", plain)[1]
    for classes, surcharges in _SURCHARGES.items():
        outline = plain.translate(classes)
        tokens += sum(outline.count(run) * cost for run, cost in surcharges.items())
    if not text.isascii():
        rest = text.encode(errors="surrogatepass").translate(None, _ASCII)
        others = Counter(rest.decode(errors="surrogatepass"))
        tokens += sum(_cost(character) * times for character, times in others.items())
    return ceil(tokens)


@lru_cache(maxsize=8192)
def _cost(character: str) -> float:
    if "\u0370" <= character < "\u0e80":  # alphabets, from Greek to Thai
        return 0.45
    # The older national character sets hold just the characters in common use.
    common = any(character.encode(it, "ignore") for it in ("gb2312", "iso2022_kr"))
    return 1.0 if common or character < "\u0370" else 2.5

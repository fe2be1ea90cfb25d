"""Shortens what a spec says of an argument, and keeps what a call depends on."""

import re
from collections.abc import Sequence
from functools import lru_cache

from toolc.design.descriptions import prose

# "Optional." and "Deprecated." are no account of an argument yet.
_LEAST = 24
_ESSENTIAL = 260
"""Characters past the limit that syntax and exceptions may take."""
# Each branch starts with a plain character, so that a search skips to it.
_SYNTAX_SIGN = re.compile(
    r"""`[^`]*[^\w`][^`]*`|"(?<!\w")[^"']+["'](?!\w)|'(?<!\w')[^"']+["'](?!\w)"""
    r"""|\{["\w]|\[["\w]|<["\w]|=(?<=\w=)\S|YY|ISO|RFC"""
)
_SYNTAX_WORD = re.compile(
    r"\b(?:e\.?g|examples?|for instance|such as|format(?:ted)?|syntax|prefix|one of"
    r"|separated?|delimited|milliseconds|seconds|bytes|cents|units?)\b"
)
_EXCEPTION = re.compile(
    r"n't\b|\b(?:not|never|cannot|no longer|no effect|unless|except|ignored|instead"
    r"|however|otherwise|opposite|deprecated|^but|^only)\b"
)
_GOES_ON = re.compile(
    r"(?:otherwise|but|however|if (?:not|so)|then|in (?:that|this) case|these|they)\b",
    re.IGNORECASE,
)


@lru_cache(maxsize=1 << 14)
def shortened(parts: Sequence[str], limit: int) -> str:
    """The opening, and later sentences that give a form, an example or an exception.

    It ends in `…` if one of those had to go, as all do under a very small limit.
    """
    if not (parts and limit):
        return ""
    if len(parts) == 1:
        return prose.clip(parts[0], prose.WHOLE_SENTENCE)
    kept, size = {0}, len(parts[0])
    for n, part in enumerate(parts[1:], 1):
        if size + len(part) > limit and not _LEAST > size < _ESSENTIAL - len(part):
            break
        kept.add(n)
        size += len(part) + 1
    room, lost = max(size, limit) + _ESSENTIAL * (limit > _LEAST) - size, False
    for is_essential in (has_syntax, _has_exception):
        for n, part in enumerate(parts):
            if n in kept or (lost and len(part) >= room):
                continue
            if is_essential(part):
                wanted = _with_antecedents(parts, n) - kept
                cost = sum(len(parts[at]) + 1 for at in wanted)
                lost |= cost > room
                if cost <= room:
                    kept, room = kept | wanted, room - cost
    said = [prose.clip(parts[n], prose.WHOLE_SENTENCE) for n in sorted(kept)]
    return " ".join([*said, "…"] if lost else said)


@lru_cache(maxsize=1 << 14)
def has_syntax(text: str) -> bool:
    return bool(_SYNTAX_SIGN.search(text) or _SYNTAX_WORD.search(text.lower()))


@lru_cache(maxsize=1 << 14)
def _has_exception(text: str) -> bool:
    return _EXCEPTION.search(text.lower()) is not None


def _with_antecedents(parts: Sequence[str], last: int) -> set[int]:
    """After another sentence than its own, `Otherwise` would say the reverse."""
    first = last
    while first and _GOES_ON.match(parts[first]):
        first -= 1
    return set(range(first, last + 1))

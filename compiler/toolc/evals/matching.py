"""Whether a value, or an answer in prose, is what an eval expects."""

import re
import unicodedata
from typing import Any

_THOUSANDS = re.compile(r"(?<![\d.,])\d{1,3}(?:,\d{3})+(?!,?\d)")
_ZERO_FRACTION = re.compile(r"(?<![\w.])(\d+)(?:\.0+|(\.\d*[1-9])0+)(?!\.?\d)")
_TYPOGRAPHY = str.maketrans("\u2010\u2011\u2212\u2018\u2019", "---''", "*`\\")
# Scripts that put spaces between words. In the others, a word has no visible edge.
_LETTER = r"[0-9a-z_\u00c0-\u052f]"


def holds(given: Any, wanted: Any) -> bool:
    """An object may hold more than is wanted, and a list may have another order."""
    if given is None or wanted is None:
        return given is not None
    if isinstance(given, dict) and isinstance(wanted, dict):
        return all(holds(given.get(key), value) for key, value in wanted.items())
    if isinstance(given, list):
        items = wanted if isinstance(wanted, list) else [wanted]
        return all(any(holds(each, item) for each in given) for item in items)
    # An argument that takes a name or an id holds the id as text.
    return bool(given == wanted) or str(given) == str(wanted)


def states(answer: str, fact: object) -> bool:
    """As whole words, in any letter case. 12 is not in 120, 1.12 or job-12."""
    wanted = _plain(str(fact))
    before = rf"(?<!{_LETTER})(?<!{_LETTER}-)"
    after = rf"(?!-?{_LETTER})"
    if wanted[:1].isdigit():
        before += r"(?<!-)(?<!\d[.:/])"
    if wanted[-1:].isdigit():
        # A unit or a time of day may follow at once: 12ms, 2026-03-04T10:00.
        after = r"(?![.:/-]?\d)"
    return bool(re.search(before + re.escape(wanted) + after, _plain(answer)))


def _plain(text: str) -> str:
    """Without Markdown, typography, and the ways to write one number."""
    text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY).casefold()
    text = _THOUSANDS.sub(lambda number: number[0].replace(",", ""), text)
    return " ".join(_ZERO_FRACTION.sub(r"\1\2", text).split())

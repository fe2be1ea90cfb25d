"""A spec's Markdown and HTML, as the few plain sentences that a model should pay for."""

import html
import re
from collections.abc import Iterable
from functools import lru_cache

# Only a text's opening is ever used, and the bound keeps the patterns below cheap.
_OPENING = 800
_WHOLE_SENTENCE = 180
INVISIBLE = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u00ad\u061c\u180e\u200b-\u200f\u2028-\u202e"
    "\u2060-\u2069\ufeff\U000e0000-\U000e0fff]"
)
# Where it can, each branch starts with a plain character, so that a search skips to it.
_BLOCKS = re.compile(
    r"```.*?(?:```|\Z)|<!--.*?(?:-->|\Z)|^[ \t]*(?:\|[^\n]*|#{1,6} [^\n]*\n|> ?\[!\w+\])",
    re.DOTALL | re.MULTILINE,
)
_LINK = re.compile(r"(?:!\[|\[)([^\[\]]*)\]\([^()\s]*\)")
_BREAK = re.compile(
    r"</?(?:p|br|li|ul|ol|div|h\d|table|tr)\b[^<>]*>|\n\s*\n", re.IGNORECASE
)
_MARKUP = re.compile(
    r"</?(?:a|b|i|u|em|strong|code|span|pre|td|th|img|sup|tt)\b[^<>]*>|\*\*"
    r"|>(?<![^\n]>) "
    # Emphasis by underscores, where it cannot be part of a name.
    r"|_(?<!\S_)(?=(?-i:[A-Z][a-z]+):?\s|\*)|_(?<=[.!?:]_)(?!\S)",
    re.IGNORECASE,
)
_SPECIAL = re.compile(r"<|>|&|\[|\*|\||#|```|_(?<=[.!?:]_)")
_LEAD_IN = re.compile(r":\s*\n\s*(?:[-*+] +)?")
_BULLET = re.compile(r"\n[ \t]*[-*+] +")
_END = re.compile(
    r" (?<=[.!?] )(?<!e\.g\. )(?<!i\.e\. )(?<!etc\. )(?<! vs\. )(?=[^a-z])"
)
_WIDE_END = "。"
_ENDINGS = (".", '."', ".)", "!", "?", "…", _WIDE_END)
# These send the reader to a page that a model cannot open, or are a generator's notes.
_POINTER = re.compile(
    r"(?:for more (?:info|detail)|see |learn more|read more|more info|related guide"
    r"|in: ?(?:body|query|path)\b)",
    re.IGNORECASE,
)


@lru_cache(maxsize=8192)
def sentences(text: str) -> tuple[str, ...]:
    found: list[str] = []
    for paragraph in _paragraphs(text[:_OPENING]):
        for run in paragraph.replace(_WIDE_END, f"{_WIDE_END}\0").split("\0"):
            found += _END.split(" ".join(run.split()))
    if text[_OPENING:] and found[1:]:
        found.pop()  # The bound cut it short.
    said = (part for part in found if part.strip(".:-* ") and not _POINTER.match(part))
    return tuple(map(sentence, said))


def _paragraphs(text: str) -> list[str]:
    if text.isprintable() and not _SPECIAL.search(text):
        return [text]
    text = _BLOCKS.sub("\n\n", text.replace("\r\n", "\n"))
    text = _MARKUP.sub("", _LINK.sub(r"\1", text))
    # A list goes with the words that lead into it.
    text = _BULLET.sub(" ", _LEAD_IN.sub(": ", text))
    return [INVISIBLE.sub("", html.unescape(part)) for part in _BREAK.split(text)]


def sentence(text: str) -> str:
    text = text.rstrip(":;, ")
    if text.endswith("..") and not text.endswith("..."):
        text = text[:-1]
    first, _, _ = text.partition(" ")
    # `iOS` and `per_page` are names, which a capital would change.
    if first.isalpha() and first.islower():
        text = text[0].upper() + text[1:]
    return text if text.endswith(_ENDINGS) else f"{text}."


def opening(parts: Iterable[str], limit: int) -> str:
    """The leading sentences that fit. The first may run over: half of one misleads."""
    text = ""
    for part in parts if limit else ():
        if len(text) + len(part) > limit:
            return text.rstrip() or clip(part, max(limit, _WHOLE_SENTENCE))
        text += f"{part} "
    return text.rstrip()


def clip(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    head = text[:limit]
    return f"{(head.rpartition(' ')[0] or head).rstrip(',;: ')}…" if head else ""


@lru_cache(maxsize=8192)
def plain(text: str, limit: int) -> str:
    """A name or a value from a spec, on one short line."""
    return clip(" ".join(INVISIBLE.sub("", text).split()), limit)


def series(words: Iterable[str], joint: str = "and") -> str:
    *most, last = words
    return f"{', '.join(most)} {joint} {last}" if most else last


def spoken(name: str) -> str:
    return name.replace("_", " ")


def with_article(noun: str) -> str:
    vowel = re.match(r"[aeio]|u(?!s[ae]|ni|rl)", noun)
    return f"{'an' if vowel else 'a'} {spoken(noun)}"

"""A spec's Markdown and HTML, as the few plain sentences that a model should pay for."""

import html
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from operator import itemgetter

# Only a text's opening is ever used, and the bound keeps the patterns below cheap.
_OPENING = 800
_OPENING_WITH_EXAMPLES = 2000
WHOLE_SENTENCE = 360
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
    r"</?(?:a|b|i|u|em|strong|code|span|pre|td|th|img|sup|tt)\b[^<>]*>"
    r"|\\>(?<![^\n]\\>) |>(?<![^\n]>) "
    # Emphasis by underscores, where it cannot be part of a name.
    r"|_(?<!\S_)(?=(?-i:[A-Z][a-z]+):?\s|\*)|_(?<=[.!?:]_)(?!\S)",
    re.IGNORECASE,
)
_BOLD = re.compile(r"\*\*(?=[^\s/.*])([^*\n]+)(?<![\s/])\*\*")
_ITALIC = re.compile(r"\*(?<!\S\*)([A-Z][^*\n]*[\w.!])\*(?!\S)")
# Without its semicolon, `&copy=1` in a query would become a sign.
_ENTITY = re.compile(r"&#?\w+;")
_FENCED = re.compile(r"\s*```(?:\w*[ \t]*\n)?([^`]{1,240})```")
_TABLE_ROW = re.compile(r"^[ \t]*\|([^\n]*)\n?", re.MULTILINE)
_CODE = re.compile(r"``?([^`\n]+)``?")
# Within code these are syntax, so they pass the patterns as private characters.
_SHIELD = {ord(it): 0xF0000 + ord(it) for it in "*<>[]|_# "}
_UNSHIELD = {shield: plain for plain, shield in _SHIELD.items()}
_SHIELDED = re.compile(f"[{''.join(map(chr, _UNSHIELD))}]")
_SPECIAL = re.compile(r"<|>|&|\[|\*|\||#|`|_(?<=[.!?:]_)")
_LEAD_IN = re.compile(r":\s*\n\s*(?:[-*+] +)?")
_BULLET = re.compile(r"([.,;]?)[ \t]*\n[ \t]*[-*+] +")
_BULLET_SIGN = re.compile(r"\n[ \t]*[-*+] ")
_END = re.compile(
    r" (?<=[.!?] )(?<!e\.g\. )(?<!i\.e\. )(?<!etc\. )(?<! vs\. )(?<![ (][Ee][xg]\. )(?=[^a-z])"
)
_WIDE_END = "。"
# Python 3.11 expands the template `\1` in Python, at each match.
_INSIDE = itemgetter(1)
_ENDINGS = (".", '."', ".)", "!", "?", "…", _WIDE_END)
# These send the reader to a page that a model cannot open, or are a generator's notes.
_POINTER = re.compile(
    r"(?:for more (?:info|detail)|see |learn more|read more|more info|related guide"
    r"|in: ?(?:body|query|path)\b|an enumeration\.$)",
    re.IGNORECASE,
)


@lru_cache(maxsize=8192)
def sentences(text: str, *, examples: bool = False) -> tuple[str, ...]:
    """With `examples`, short blocks of code and tables are kept, each on one line."""
    return tuple(each_sentence(text, examples=examples))


def each_sentence(text: str, *, examples: bool = False) -> Iterator[str]:
    """For a caller that may need only the first few."""
    most = _OPENING_WITH_EXAMPLES if examples else _OPENING
    found: list[str] = []
    for paragraph in _paragraphs(text[:most], examples):
        for run in paragraph.replace(_WIDE_END, f"{_WIDE_END}\0").split("\0"):
            found += _END.split(" ".join(run.split()))
    if text[most:] and found[1:]:
        found.pop()  # The bound cut it short.
    return filter(None, map(_finished, found))


@lru_cache(maxsize=1 << 14)
def _finished(part: str) -> str:
    """Empty if it is no sentence to keep."""
    if not part.strip(".:-* ") or _POINTER.match(part):
        return ""
    return sentence(part if part.isascii() else _SHIELDED.sub(_unshield, part))


@lru_cache(maxsize=4096)
def _shielded(code: str) -> str:
    return f"`{code.translate(_SHIELD)}`"


def _unshield(shielded: re.Match[str]) -> str:
    return shielded[0].translate(_UNSHIELD)


def _paragraphs(text: str, examples: bool) -> list[str]:
    if text.isprintable() and not _SPECIAL.search(text):
        # Variation selectors count as printable.
        return [text if text.isascii() else INVISIBLE.sub("", text)]
    text = text.replace("\r\n", "\n")
    # Each test spares a pattern that has no plain start, and so is tried at every place.
    if examples and "```" in text:
        text = _FENCED.sub(lambda block: f" `{' '.join(block[1].split())}`", text)
    if examples and "|" in text:
        text = _TABLE_ROW.sub(_as_list_item, text)
    if any(map(text.__contains__, ("```", "<!--", "|", "# ", "[!"))):
        text = _BLOCKS.sub("\n\n", text)
    text = _CODE.sub(lambda code: _shielded(code[1]), text)
    text = _MARKUP.sub("", _LINK.sub(_INSIDE, text) if "](" in text else text)
    if "*" in text:
        text = _ITALIC.sub(_INSIDE, _BOLD.sub(_INSIDE, text))
    if "\n" in text:
        # A list goes with the words that lead into it.
        text = _LEAD_IN.sub(": ", text)
        if _BULLET_SIGN.search(text):
            text = _BULLET.sub(lambda end: f"{end[1] or ';'} ", text)
    parts = _BREAK.split(text)
    if "&" in text:
        parts = [_ENTITY.sub(lambda it: html.unescape(it[0]), p) for p in parts]
    return [INVISIBLE.sub("", part) for part in parts]


def _as_list_item(row: re.Match[str]) -> str:
    cells = [cell.strip() for cell in row[1].split("|") if cell.strip(" :-")]
    return f"{': '.join(cells).rstrip('.')}; " if cells else ""


def as_written(text: str) -> str:
    """What a user wrote, less only what no reviewer could have seen."""
    return INVISIBLE.sub("", text).strip()


@lru_cache(maxsize=1 << 14)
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
            return text.rstrip() or clip(part, max(limit, WHOLE_SENTENCE // 2))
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

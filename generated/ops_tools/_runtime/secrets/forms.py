"""Secrets that have a form of their own: payment card numbers and recovery phrases.

Ids and sentences can have these forms too, so a name or a layout must agree.
"""

import re
from collections.abc import Mapping
from typing import Any

from ..words import snake
from .names import MASK

_CARD = r"(?:card|visa|amex|\b(?:cc|pan)(?![a-z]))"
_CARD_NAME = re.compile(
    r"(?:card|(?:^|_)(?:cc|[dft]?pan)|primary_account)s?(?:_?(?:number|num|no|nr)s?)?$"
)
_NUMBER_NAME = re.compile(r"(?:account_)?(?:number|num|no)")
_BESIDE_A_CARD = re.compile(r"cv[vc]|exp(?:iry|iration|_)|(?:card_?)?holder")
_DIGITS = re.compile(r"[2-9](?:[ -]?\d){12,18}")
_CARD_IN_TEXT = re.compile(
    # It starts as an issuer's does, and is no part of a longer number or of a path.
    r"[2-6](?<![\w./-].)(?<!\d{2} .)\d{3}"
    r"(?:(?P<gap>[ -])(?:\d{4}(?P=gap)\d{4}(?P=gap)\d{4}|\d{6}(?P=gap)\d{4,5})|\d{9,15})"
    r"(?![\w-]| \d{4}|\.\d)"
)
_SAID_OF_A_CARD = re.compile(rf"(?i){_CARD}(?![\W_]{{0,2}}id)[^\d\n]{{0,24}}\Z")
_PHRASE = r"mnemonic|seed|(?:recovery|backup|secret|wallet)[ _-]?(?:phrase|words)"
_PHRASE_NAME = re.compile(rf"(?:{_PHRASE})s?(?:_?(?:phrase|words))?$")
_WORDS = re.compile(r"[^\W\d_A-Z]{1,12}(?:[\s,]+[^\W\d_A-Z]{1,12}){11,32}")
_PHRASE_IN_TEXT = re.compile(
    rf"((?i:(?:{_PHRASE})(?:[ _-]?(?:phrase|words))?)[\\\"']{{0,3}}(?: is:?| ?[:=>])\s{{0,9}}[\\\"']{{0,3}})"
    r"[a-z]{3,12}(?: [a-z]{3,12}){11,32}"
)


def may_have_form(name: str) -> bool:
    """Spares most fields the closer looks."""
    words = snake(name[-100:])
    named = _CARD_NAME.search(words) or _PHRASE_NAME.search(words)
    return bool(named or _NUMBER_NAME.fullmatch(words))


def is_card(
    name: str, value: Any, parent: str = "", record: Mapping[Any, Any] = {}
) -> bool:
    """A plain `number` is a card's if its record is named so, or has a card's fields."""
    if not (isinstance(value, str | int) and _DIGITS.fullmatch(str(value))):
        return False
    is_named = _CARD_NAME.search(snake(name)) or (
        _NUMBER_NAME.fullmatch(snake(name))
        and (
            re.search(_CARD, snake(parent))
            or any(_BESIDE_A_CARD.match(snake(str(it))) for it in record)
        )
    )
    return bool(is_named) and _passes_luhn(str(value))


def is_phrase(name: str, value: Any) -> bool:
    """Twelve bare words or more, in one text or in a list."""
    if isinstance(value, list) and all(isinstance(it, str) for it in value):
        value = " ".join(value)
    is_words = isinstance(value, str) and _WORDS.fullmatch(value.strip())
    return bool(is_words and _PHRASE_NAME.search(snake(name)))


def without_forms(text: str) -> str:
    text = _CARD_IN_TEXT.sub(_unless_other_number, text)
    lower = text.lower()
    if any(word in lower for word in ("mnemonic", "seed", "phrase", "words")):
        text = _PHRASE_IN_TEXT.sub(rf"\1{MASK}", text)
    return text


def _unless_other_number(found: re.Match[str]) -> str:
    before = found.string[max(found.start() - 32, 0) : found.start()]
    # No issuer's numbers start below 22, and a row of years would.
    is_shown_as_card = found["gap"] and found[0] >= "22"
    is_one = is_shown_as_card or _SAID_OF_A_CARD.search(before)
    return MASK if is_one and _passes_luhn(found[0]) else found[0]


def _passes_luhn(number: str) -> bool:
    digits = [int(it) for it in reversed(number) if it.isdecimal()]
    doubled = sum(sum(divmod(it * 2, 10)) for it in digits[1::2])
    return (sum(digits[::2]) + doubled) % 10 == 0

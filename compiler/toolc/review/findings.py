"""One difference between two packages, and the words that differences share."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from toolc.design.descriptions import prose

REWORDED = "new descriptions"
_MOST_VALUES = 8


class Finding(NamedTuple):
    kind: str
    breaking: bool
    text: str
    cause: str = ""
    """Words that hold for each tool that it touches, where `text` is only this one's."""
    sure: bool = True
    """False for what may break, which is neither shown nor ruled out."""


def names(found: Iterable[str]) -> str:
    return prose.series([f"`{name}`" for name in sorted(found)])


def few(values: list[Any]) -> str:
    texts = (v if _is_legible(v) else json.dumps(v) for v in values)
    shown = [f"`{prose.clip(it, 60)}`" for it in texts][:_MOST_VALUES]
    rest = len(values) - len(shown)
    return prose.series(shown + ([f"{rest} more"] if rest else []))


def _is_legible(value: Any) -> bool:
    return (
        isinstance(value, str) and value.isprintable() and value.strip() == value != ""
    )

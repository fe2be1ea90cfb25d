"""Someone else's words, made to stay words in Markdown."""

import re

from toolc.design.descriptions import prose

_MARKUP = re.compile(r"[\\`*\[\]<>|#&~]")
_SPACE = re.compile(r"\s+")


def text(value: object) -> str:
    return _MARKUP.sub(r"\\\g<0>", _one_line(value))


def code(value: object) -> str:
    plain = _one_line(value).strip().replace("`", "'").replace("|", "\\|")
    return f"`{plain}`" if plain else ""


def _one_line(value: object) -> str:
    return _SPACE.sub(" ", prose.INVISIBLE.sub("", str(value)))

"""An estimate of tokens that needs no vocabulary."""

import re

_PIECE = re.compile(r"[ _]?[A-Z]?[a-z]{1,8}|\d{1,3}|[!-/:-@\[-`{-~]{1,3}|\s+|.")


def estimate(text: str) -> int:
    return len(_PIECE.findall(text))

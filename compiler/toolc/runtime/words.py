"""The words of a name, whichever way an API spells it."""

import re
from functools import lru_cache

_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")
_GAP = re.compile(r"[\W_]+")


def words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


@lru_cache(maxsize=8192)
def snake(name: str) -> str:
    """In snake case, which the rules are written in. Any script is kept."""
    parted = name if name.islower() else _HUMP.sub("_", name)
    return _GAP.sub("_", parted).strip("_").lower()

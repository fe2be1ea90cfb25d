"""The words of a name, whichever way an API spells it."""

import re
from functools import lru_cache


def words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


@lru_cache(maxsize=8192)
def snake(name: str) -> str:
    """In snake case, which the rules are written in. Any script is kept."""
    parted = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name)
    return re.sub(r"[\W_]+", "_", parted).strip("_").lower()

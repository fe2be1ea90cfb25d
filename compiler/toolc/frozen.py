"""Helpers for the frozen values that stages hand over.

Those that every build makes are msgspec Structs: as dataclasses, defining and filling
them took an eighth of its time. The runtime's and the config's remain dataclasses.
"""

import dataclasses
from typing import TYPE_CHECKING

from msgspec import Struct, structs

__all__ = ["cached_property", "replace"]

if TYPE_CHECKING:
    # These behave as the library's do, and mypy checks the fields given to that `replace`.
    from dataclasses import replace
    from functools import cached_property
else:

    def replace(value, /, **changes):
        """A copy of a Struct or a dataclass, with some fields changed."""
        copy = structs.replace if isinstance(value, Struct) else dataclasses.replace
        return copy(value, **changes)

    class cached_property:
        """Without the lock that Python 3.11 takes for each value, and 3.12 does not."""

        def __init__(self, find):
            self._find = find

        def __set_name__(self, kind, name):
            self._name = name

        def __get__(self, owner, kind=None):
            if owner is None:
                return self
            value = owner.__dict__[self._name] = self._find(owner)
            return value

"""Keeps secrets out of everything that a model, a person, a log or a store sees.

`mask` is the one step, and it comes before any cut. It knows a secret by its place in
the spec (`marks`), by its value (`known`), by its name (`names`) or by its look (`text`).
"""

from .marks import hide, is_hidden, reveal
from .masking import mask
from .names import MASK, is_secret, names_code
from .scope import Secrets
from .urls import without_password

__all__ = [
    "MASK",
    "Secrets",
    "hide",
    "is_hidden",
    "is_secret",
    "mask",
    "names_code",
    "reveal",
    "without_password",
]

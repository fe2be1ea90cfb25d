"""Values that carry a verdict with them, from a reply through every step to `mask`.

A marked value is the same text or number to everything else, so it can still be sent.
"""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from ..values import map_leaves


class Hidden:
    """A secret, whatever its name and its look."""

    __slots__ = ()


class Revealed:
    """A secret that a tool exists to hand over."""

    __slots__ = ()


class _HiddenText(Hidden, str): ...


class _HiddenNumber(Hidden, int): ...


class _RevealedText(Revealed, str): ...


class _RevealedNumber(Revealed, int): ...


_KINDS: dict[tuple[type, type], type] = {
    (Hidden, str): _HiddenText,
    (Hidden, int): _HiddenNumber,
    (Revealed, str): _RevealedText,
    (Revealed, int): _RevealedNumber,
}
_BASES = {kind: base for (_, base), kind in _KINDS.items()}


def hide(value: Any) -> Any:
    """The keys of a map of secrets are no secret."""
    return map_leaves(value, partial(_marked, Hidden))


def reveal(value: Any) -> Any:
    """Lets a value into a result, unless it is a credential or the call itself sent it."""
    return map_leaves(value, partial(_marked, Revealed))


def is_hidden(value: Any) -> bool:
    return isinstance(value, Hidden)


def _marked(mark: type, value: Any) -> Any:
    kind = _KINDS.get((mark, _BASES.get(type(value), type(value))))
    return kind(value) if kind and value != "" else value


def is_among(places: Collection[str], parent: str, key: str) -> bool:
    """A place is a field's name, or that and its parent's: `psk`, `radio.psk`."""
    return key in places or f"{parent}.{key}" in places


def at_places(
    value: Any, places: Collection[str], key: str, change: Callable[[Any], Any]
) -> Any:
    """A copy of what stands under `key`, with each of these places changed."""

    def walk(value: Any, parent: str, key: str) -> Any:
        if is_among(places, parent, key):
            return change(value)
        if isinstance(value, list):
            return [walk(child, parent, key) for child in value]
        if isinstance(value, dict):
            return {name: walk(child, key, name) for name, child in value.items()}
        return value

    return walk(value, "", key) if places else value

"""Reaches every part of a plan, to read it or to rename its inputs."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import astuple

from toolc.workflows.model import Constant, Declared, Input

_T = TypeVar("_T")


def walk(node: Any) -> Iterator[Any]:
    """A part of a plan, and every part inside it."""
    pending = [node]
    while pending:
        yield (part := pending.pop())
        if isinstance(part, (tuple, list)):
            pending += reversed(part)
        elif isinstance(part, dict):
            pending += reversed(part.values())
        elif isinstance(part, Struct) and not isinstance(part, Constant):
            pending += reversed(astuple(part))


def with_inputs_renamed(node: _T, names: Mapping[str, str]) -> _T:
    """A copy of part of a plan, with each Input under its argument's name."""
    if not node or isinstance(node, (str, int)):
        return node
    part: Any = node
    if isinstance(part, Input):
        part = Input(names[part.name], part.path)
    elif isinstance(part, dict):
        part = {key: with_inputs_renamed(value, names) for key, value in part.items()}
    elif type(part) is tuple:
        part = tuple(with_inputs_renamed(item, names) for item in part)
    elif isinstance(part, Struct) and not isinstance(part, (Constant, Declared)):
        part = type(part)(
            *[it and with_inputs_renamed(it, names) for it in astuple(part)]
        )
    copy: _T = part
    return copy

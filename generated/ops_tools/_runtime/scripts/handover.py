"""Hands long lists to a script as JSON text, which the sandbox parses.

Monty converts Python's objects on the event loop. For 50,000 rows that holds the loop for
a second, and takes over three times the memory of parsing them.
"""

import ast
import json
from collections.abc import Callable, Iterator
from typing import Any

UNPACK = """
import json as _json

async def _unpacked(call):
    value = await call
    if not isinstance(value, tuple):
        return value
    return [row for text in value for row in _json.loads(text)]
"""
_OPENING = b"_unpacked("
_ROWS_A_TEXT = 200


def unpacking(code: str, is_function: Callable[[str], object]) -> bytes:
    """With `_unpacked` around each plain call of a function. Lines keep their numbers."""
    source = code.encode()
    try:
        tree = ast.parse(code)
        calls = list(_calls(tree))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        # Monty knows a later Python, and says itself what is wrong.
        return source
    own = set(map(_bound, ast.walk(tree)))
    starts = [0]
    for line in source.split(b"\n"):
        starts.append(starts[-1] + len(line) + 1)
    additions = []
    for name, it in calls:
        if name not in own and is_function(name) and it.end_lineno:
            end = starts[it.end_lineno - 1] + (it.end_col_offset or 0)
            additions += [
                (starts[it.lineno - 1] + it.col_offset, _OPENING),
                (end, b")"),
            ]
    for offset, text in sorted(additions, reverse=True):
        source = source[:offset] + text + source[offset:]
    return source


def is_unpacked(source: bytes, offset: int) -> bool:
    """Of the call that starts there."""
    return source.endswith(_OPENING, 0, offset)


def packed(value: Any) -> Any:
    if not (isinstance(value, list) and value[_ROWS_A_TEXT:]):
        return value
    starts = range(0, len(value), _ROWS_A_TEXT)
    try:
        return tuple(json.dumps(value[at : at + _ROWS_A_TEXT]) for at in starts)
    except TypeError:  # A Decimal would lose its digits.
        return value


def _calls(node: ast.AST) -> Iterator[tuple[str, ast.Call]]:
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
        yield node.func.id, node
    # Python 3.11 gives no sure positions within an f-string.
    if not isinstance(node, ast.JoinedStr):
        for child in ast.iter_child_nodes(node):
            yield from _calls(child)


def _bound(node: ast.AST) -> str | None:
    """The name that this gives a meaning of the script's own."""
    if isinstance(node, ast.Name):
        return node.id if isinstance(node.ctx, ast.Store) else None
    names = (getattr(node, it, None) for it in ("asname", "name", "arg"))
    return None if isinstance(node, ast.keyword) else next(filter(None, names), None)

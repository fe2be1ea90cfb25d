"""Checks what a query asks of lists and records, in which SQLite finds null for any name."""

import re
from collections.abc import Iterator, Sequence

from ..values import leaves
from .cells import Column
from .comparisons import unmatched
from .query import ORDERS, Query


def unknown_field(query: Query, opened: Sequence[Column]) -> str | None:
    """One that it reads out of JSON, and that none of these columns has."""
    texts = [it for column in opened for it in column.cells if isinstance(it, str)]
    if not any('":' in it for it in texts):
        return None
    keys = (it for it in _keys(query) if it.isascii() and it.isidentifier())
    return next((k for k in keys if not any(f'"{k}"' in it for it in texts)), None)


def unmatched_items(query: Query, opened: Sequence[Column]) -> Iterator[str]:
    if not opened or any(it.kind != "json" for it in opened):
        return
    for at in query.names():
        if "value" in query[at].parts[:2] and query.sign_after(at) not in ORDERS:
            compared = (query[n] for n in query.compared(at))
            if texts := [it for it in compared if it.kind == "text"]:
                values = [list(it.originals.values()) for it in opened]
                held = map(str, leaves(values))
                yield from unmatched(query[at].written, held, texts)


def _keys(query: Query) -> Iterator[str]:
    for at, token in enumerate(query.tokens):
        if token.sql.startswith("json_extract("):
            yield token.parts[-1]
        elif token.kind == "text" and token.text.startswith("$."):
            yield from re.findall(r'\.("[^"]*"|[^.\[]+)', token.text)
        elif token.kind == "text" and query[at - 1].written in ("->", "->>"):
            yield token.text

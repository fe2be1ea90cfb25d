"""The rows that a bulk write answers with. No cursor leads to those that are cut."""

from dataclasses import replace
from typing import Any

from ..values import at, to_json
from ..words import snake
from .envelopes import find_rows
from .fields import has_handle, name_field
from .layout import most, table
from .qualifiers import explains, qualifier
from .shapes import Reply


def as_list(reply: Reply) -> Reply:
    """With the rows in its envelope as the result's own, so that `fields` names theirs."""
    view = reply.main
    if not (view and view.many and view.response.items is None):
        return reply
    path = find_rows(view.response.data, paged=True)
    if not path:
        return reply
    response = replace(view.response, items=at(view.response.data, path))
    return replace(reply, main=replace(view, response=response))


def narrowed(rows: list[Any], room: int) -> tuple[list[Any], list[str]]:
    """Without their widest fields, which are also given, so that every row may fit.

    Only rows with ids can be read again, so others stay whole.
    """
    if not all(isinstance(row, dict) and has_handle(row) for row in rows):
        return rows, []
    names = dict.fromkeys(name for row in rows for name in row)
    title = name_field(names)
    spare = [it for it in names if it != title and not _tells_outcome(it)]
    spare.sort(key=lambda name: len(to_json([row.get(name) for row in rows])))

    def keeping(count: int) -> list[Any]:
        gone = set(spare[count:])
        return [{k: v for k, v in row.items() if k not in gone} for row in rows]

    count = most(len(spare), room, lambda n: table(kept := keeping(n)) or kept)
    return keeping(count), spare[count:]


def _tells_outcome(name: str) -> bool:
    words = snake(name)
    return has_handle([name]) or explains(words) or qualifier(words) == "state"

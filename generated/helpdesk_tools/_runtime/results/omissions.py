"""Which fields that have a value a concise result does not show."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from ..values import leaves
from .concise import columns_of, records_in
from .fields import Role, role, value_kind, without_id
from .links import is_api_link

_MOST_OF_A_RECORD = 2
"""More fields of one nested record go by `name.*`."""
_MOST_LINKS = 3
_MOST_PATHS = 40
_FILE_OR_BLOB = re.compile(r"[^\s/]*/\S*|\S+\.\w{3,4}|[\w=+-]{12,}")


def omitted(whole: list[Any], shown: list[Any], url: str) -> list[str]:
    """As paths that `fields` takes. Pictures and the API's links to itself go unsaid."""
    gone = dict(_gone(whole, shown, url))
    links = {path for path in gone if value_kind(gone[path]) == "link"}
    if len(links) > _MOST_LINKS:
        return [*(path for path in gone if path not in links), f"{len(links)} links"]
    return list(gone)


def abridged(paths: list[str]) -> list[str]:
    paths = list(dict.fromkeys(paths))
    rest = len(paths) - _MOST_PATHS
    return [*paths[:_MOST_PATHS], f"{rest} more"] if rest > 1 else paths


def _gone(whole: list[Any], shown: list[Any], url: str) -> Iterator[tuple[str, Any]]:
    """Each path, with a value that it has."""
    kept = columns_of(records_in(shown))
    for key, cells in columns_of(records_in(whole)).items():
        if key not in kept:
            if not (_is_packaging(key, cells, url) or without_id(key) in kept):
                yield key, cells[0]
        elif kept[key] != cells and (records := records_in(cells)):
            paths = _gone(cells, kept[key], url)
            # Two may turn out to be shown after all, and the rest go by `name.*`.
            inner = dict(islice(paths, _MOST_OF_A_RECORD + 3))
            if not records_in(kept[key]):
                # The record has become one of its values, such as its name.
                name = leaves(kept[key][0])[:1]
                told = {k for k, it in records[0].items() if [it] == name}
                inner = {k: it for k, it in inner.items() if k not in told}
            if key == "metadata":
                inner.pop("name", None)  # It stands beside `metadata`.
            if len(inner) > _MOST_OF_A_RECORD:
                yield f"{key}.*", None
            else:
                yield from ((f"{key}.{path}", it) for path, it in inner.items())


def _is_packaging(key: str, cells: list[Any], url: str) -> bool:
    """A name alone does not prove it: `thumbs_up` is a count, and `node_id` may be 7."""
    value, kind = cells[0], value_kind(cells[0])
    if is_api_link(key, value, url):
        return True
    if role(key, kind) is not Role.NOISE:
        return False
    if kind == "mime":
        return all(cell == value for cell in cells)
    if isinstance(value, str):
        return kind == "link" or _FILE_OR_BLOB.fullmatch(value) is not None
    return isinstance(value, dict | list)

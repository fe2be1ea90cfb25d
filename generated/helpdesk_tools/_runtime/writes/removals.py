"""Whether what a write made has been removed, so that to make it again is no duplicate.

An add and a removal each give marks for the thing that they are about. It was removed
only if they share one. Whatever is less plain than that leaves the repeat held back.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from ..http.request import Request
from ..response import Response
from ..values import digest, leaves, listed, to_text

_IDS = ("", "id", "uuid", "sid", "key", "name", "slug", "number")
"""The fields that identify a thing, less its own noun: `id`, `note_id` or `note`."""
_FORMAT = re.compile(r"(\.json)?/?$")
_DEED = re.compile(r"(?<=\})[/:][^/{}]+/?$")


class Mark(NamedTuple):
    key: str
    parents: list[str]
    """The values in the path that lead to the thing."""
    unless: list[str]
    """Of an add, the other fields that identify it. Of a removal, the one that it used."""

    def removes(self, made: "Mark") -> bool:
        same_place = all(
            a == b for a, b in zip(self.parents, made.parents, strict=False)
        )
        # The thing whose `number` is 7 is not the one whose `id` is.
        return same_place and set(self.unless).isdisjoint(made.unless)


def marks_of_add(request: Request, url: str, response: Response) -> list[Mark]:
    thing, place = request.endpoint.makes, _place(url)
    places = [place]
    if response.status in (201, 303) and (location := response.header("location")):
        places.append(_place(location))
    if not thing:
        return [Mark(digest(it), [], []) for it in places]
    # A thing goes with whatever holds it.
    places += (place[: slash.start()] for slash in re.finditer("(?<=.)/", place))
    record = _record(response.data, thing)
    ids = dict(_ids(thing, request.body)) | dict(_ids(thing, record))
    parents = _parents(request)
    return [
        *(Mark(digest(it), [], []) for it in places),
        Mark(digest(thing, request.query, request.body), parents, []),
        *(
            Mark(
                digest(thing, value), parents, [f for f in ids if f and ids[f] != value]
            )
            for value in dict.fromkeys(ids.values())
        ),
    ]


def marks_of_removal(request: Request, url: str) -> list[Mark]:
    endpoint, parents = request.endpoint, _parents(request)
    thing, deletes = endpoint.removes, endpoint.method == "DELETE"
    # Flags and prose, such as a reason, do not narrow what is removed.
    values = leaves([dict(request.query), request.body])
    narrowed = any(not isinstance(v, bool | None) and " " not in str(v) for v in values)
    path = _FORMAT.sub("", endpoint.path if deletes else _DEED.sub("", endpoint.path))
    of_item = path.endswith("}") and (deletes or not narrowed)
    marks = []
    if deletes and (of_item or not narrowed):
        marks.append(Mark(digest(_place(url)), [], []))
    if thing and of_item:
        name = path[path.rindex("{") + 1 : -1]
        key = digest(thing, to_text(request.path[name]))
        marks.append(Mark(key, parents[:-1], [_field(thing, name)]))
    elif thing and not path.endswith("}"):
        marks.append(Mark(digest(thing, request.query, request.body), parents, []))
        ids = (*_ids(thing, request.query), *_ids(thing, request.body))
        marks += (Mark(digest(thing, value), parents, [name]) for name, value in ids)
    return marks


def _ids(thing: str, record: Any) -> Iterator[tuple[str, str]]:
    """A list counts only if it holds one, as a write that made several is not undone."""
    for name, value in record.items() if isinstance(record, Mapping) else ():
        only, *others = listed(value) or [None]
        is_id = isinstance(only, str | int) and not isinstance(only, bool)
        if is_id and not others and (field := _field(thing, name)) in _IDS:
            yield field, to_text(only)


def _field(thing: str, name: str) -> str:
    letters = re.sub(r"[\W_]", "", name.lower()).removesuffix("s")
    return letters.removeprefix(thing.replace("_", ""))


def _record(data: Any, thing: str) -> Any:
    """The record of a reply, which may be alone in a list, or under `data` or its noun."""
    if isinstance(data, dict) and "id" not in data:
        inner = (v for k, v in data.items() if k == "data" or not _field(thing, k))
        return next((value for value in inner if isinstance(value, dict)), data)
    return data[0] if isinstance(data, list) and len(data) == 1 else data


def _parents(request: Request) -> list[str]:
    order = sorted(request.path, key=lambda n: request.endpoint.path.find(f"{{{n}}}"))
    return [digest(to_text(request.path[name]))[:16] for name in order]


def _place(url: str) -> str:
    try:
        return _FORMAT.sub("", urlsplit(url).path)
    except ValueError:
        return url

"""How a list is really paged: its first page, its cap, and whether its total is true."""

from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import Any

from toolc.frozen import replace
from toolc.observed.findings import Pages
from toolc.observed.pages import Book, Leaf, books, is_round
from toolc.observed.reads import Input, Read
from toolc.observed.samples import Sample, records
from toolc.runtime.endpoint import Paging
from toolc.runtime.lists.names import HEADER
from toolc.traces.structure import is_name
from toolc.words import split

_ROLES = ("page", "offset", "size", "location")
_MOST_UNNAMED = 4
_WINDOW = 500
"""A server may stop at a multiple of this, and its total still count what lies beyond."""


def unnamed_counts(read: Read, rows: Sequence[dict[str, Any]]) -> list[Input]:
    """The parameters that may page a list whose spec shows no way through it."""
    if read.way.parameter or read.way.next or "paging" in read.configured:
        return []
    about_rows = {word for name in (rows[0] if rows else ()) for word in split(name)}
    return [
        it
        for it in read.inputs
        if it.type == "integer"
        and not (it.required or it.many or it.noun or it.choices or it.filters)
        and about_rows.isdisjoint(split(it.name))
    ][:_MOST_UNNAMED]


def paging_shown(
    read: Read, samples: Sequence[Sample], rows: str
) -> tuple[Pages | None, list[str]]:
    """Also the paging parameters that change nothing."""
    declared = way = read.way
    shelf = books(read, samples, rows, way)
    if not any(book.is_joined for book in shelf):
        for other in _other_ways(read, records(samples, rows)):
            tried = books(read, samples, rows, other)
            if any(map(_proves_way, tried)):
                way, shelf = other, tried
                break
    if not (read.paging or way.parameter):
        return None, []
    found: dict[str, Any] = {k: v for k, v in vars(way).items() if k in _ROLES}
    joined = any(book.is_joined for book in shelf)
    ignored = []
    if not joined and any(book.stands_still for book in shelf):
        ignored.append(way.position or "")
        found |= {"page": None, "offset": None}
    elif len(firsts := {it.first for it in shelf if it.is_even} - {None}) == 1:
        found["first"] = int(firsts.pop() or 0)
    if joined and _ignores_size(shelf):
        ignored.append(way.size or "")
        found["size"] = None
    elif cap := _cap(shelf):
        found["max_size"] = cap
    if paths := {path for book in shelf for path in book.tokens if _is_field(path)}:
        found["next"] = min(paths)
    if any(map(_denies_more, shelf)):
        found["more"] = False
    verdicts = [_total(book) for book in shelf]
    if False in verdicts:
        found["total"] = False
    elif paths := {it for it in verdicts if isinstance(it, str)}:
        found["total"] = min(paths)
    changes = {k: v for k, v in found.items() if v != getattr(declared, k)}
    counted = any(verdicts) and False not in verdicts
    pages = Pages(**changes, joined=joined, counted=counted)
    return pages if changes or joined else None, ignored


def _other_ways(read: Read, rows: Sequence[dict[str, Any]]) -> Iterator[Paging]:
    way = read.way
    if way.position:
        yield replace(way, page=way.offset, offset=way.page, first=None)
    for position, size in permutations(unnamed_counts(read, rows), 2):
        if position.location == size.location and way.size in (None, size.name):
            place: Any = size.location
            sized = replace(way, size=size.name, location=place)
            yield replace(sized, page=position.name)
            yield replace(sized, offset=position.name)


def _proves_way(book: Book) -> bool:
    """Two small pages lie within the top, each just where it should."""
    inside = {
        it.position
        for it in book.placed
        if it.position and it.size == len(it.keys) > 1 and it.end <= len(book.top)
    }
    return book.is_joined and book.first is not None and len(inside) > 1


def _ignores_size(shelf: Sequence[Book]) -> bool:
    """Asked for fewer rows and for more, it gave the same number, and had more to give."""
    longest = max(book.longest for book in shelf)
    sized = [it for book in shelf for it in book.placed if it.size]
    full = [it.size or 0 for it in sized if len(it.keys) == longest]
    is_obeyed = any(it.size == len(it.keys) < longest for it in sized)
    return bool(full) and min(full) < longest < max(full) and not is_obeyed


def _cap(shelf: Sequence[Book]) -> int | None:
    longest = max((book.longest for book in shelf), default=0)
    for book in (it for it in shelf if it.is_even):
        cut = [it for it in book.placed if len(it.keys) == longest < (it.size or 0)]
        # A server that filters its pages cuts them short too, but not twice alike.
        is_steady = is_round(longest) or len({(it.size, it.start) for it in cut}) > 1
        if longest and is_steady and any(_goes_on(book, it) for it in cut):
            return longest
        taken = [it.size for it in book.leaves if it.size and not it.start]
        too_large = [
            it.size
            for it in book.refused
            if it.size and not it.start and it.sample.reply.status in (400, 422)
        ]
        if taken and too_large and max(taken) < min(too_large):
            return max(taken)
    return None


def _goes_on(book: Book, leaf: Leaf) -> bool:
    if _followers(book, leaf):
        return True
    says_so = leaf.page.more or leaf.page.link or (leaf.claim or 0) > leaf.end
    return bool(says_so) and book.length is None


def _followers(book: Book, leaf: Leaf) -> list[Leaf]:
    return [
        it
        for it in book.placed
        if it.start and it.start <= leaf.end < it.end
        if (it.size or len(leaf.keys)) >= len(leaf.keys)
    ]


def _denies_more(book: Book) -> bool:
    full = (it for it in book.placed if len(it.keys) in (it.size, book.longest))
    return book.is_joined and any(
        it.page.more is False and it.keys and _followers(book, it) for it in full
    )


def _total(book: Book) -> bool | str | None:
    """Whether it is true, if that shows; or where it is, if under a name that is new."""
    pages = [it for it in book.placed if it.keys and book.is_even]
    claims = {it.claim for it in pages} - {None}
    length = book.length
    if not claims:
        # Under the name of a total, a count of each page's own rows.
        if pages and all(
            it.page.maybe_total == len(it.keys) < book.least for it in pages
        ):
            return False
        counts = [
            {k for k, v in it.said.items() if str(v) == str(length)} for it in pages
        ]
        is_telling = length and any(len(it.keys) < length for it in pages)
        paths = filter(_is_field, set.intersection(*counts)) if is_telling else ()
        return min(paths, default=None)
    if any(it.claim is not None and it.claim < it.end for it in pages):
        return False
    claim = claims.pop() or 0
    # A total that moved may have been true each time.
    if claims:
        return None
    if claim < book.least:
        return False
    if length is None or (claim > length and length % _WINDOW == 0):
        return None
    return claim == length


def _is_field(path: str) -> bool:
    return all(map(is_name, path.removeprefix(HEADER).split(".")))

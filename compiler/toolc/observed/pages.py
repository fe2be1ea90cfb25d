"""Replies as pages of one list: where each starts, and how far the list is seen to go."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from toolc.observed.reads import Read
from toolc.observed.samples import Sample, identities
from toolc.runtime.endpoint import Paging
from toolc.runtime.lists import names
from toolc.runtime.lists.page import Page
from toolc.runtime.lists.walk import REFUSALS
from toolc.runtime.results.envelopes import envelope_fields
from toolc.runtime.values import at, to_text

_NEAR_THE_TOP = 2
"""Further down, a row that was added meanwhile would pass for another way to count."""


@dataclass(eq=False)
class Leaf:
    """One page that was asked for."""

    sample: Sample
    page: Page
    keys: list[str]
    size: int | None
    position: int | None
    token: dict[str, str]
    """What else says where it starts: a cursor, a row's id, or part of a link."""
    start: int | None = None

    @property
    def end(self) -> int:
        return (self.start or 0) + len(self.keys)

    @property
    def claim(self) -> int | None:
        """The total that a tool would believe."""
        vague = self.page.maybe_total
        total = self.page.total
        return vague if total is None and (vague or 0) > len(self.keys) else total

    @cached_property
    def said(self) -> dict[str, Any]:
        """By path, all that stands beside its rows."""
        headers = self.sample.reply.headers.items()
        found = envelope_fields(self.sample.reply.data)
        found |= {names.HEADER + name: text for name, text in headers}
        return {k: v for k, v in found.items() if type(v) in (str, int) and v != ""}


class Book:
    """The pages that were asked for with the same filters."""

    def __init__(self, leaves: list[Leaf], way: Paging) -> None:
        self.way, self.leaves = way, [it for it in leaves if not it.sample.failure]
        self.refused = [it for it in leaves if it.sample.failure]
        self.longest = max((len(it.keys) for it in self.leaves), default=0)
        tops = [it for it in self.leaves if it.keys and not (it.position or it.token)]
        zero = [it for it in leaves if it.position == 0]
        if zero and not tops:
            tops = [it for it in self.leaves if it.keys and it.position == 1]
        self.top = max((it.keys for it in tops), key=len, default=[])
        self.first = self._first()
        self.tokens: set[str] = set()
        """The paths of the replies' fields that were seen to lead on."""
        self._place(self.first if self.first is not None else way.first)

    @cached_property
    def placed(self) -> list[Leaf]:
        return [it for it in self.leaves if it.start is not None]

    @cached_property
    def is_even(self) -> bool:
        """Whether each row has one place. Not so if pages are filtered or reshuffled."""
        places = {
            (index, key)
            for it in self.placed
            for index, key in enumerate(it.keys, it.start or 0)
        }
        has_gap = any(
            len(it.keys) < (it.size or 0) < self.longest and it.end < self.least
            for it in self.placed
        )
        indexes, keys = {it[0] for it in places}, {it[1] for it in places}
        return len(places) == len(indexes) == len(keys) and not has_gap

    @property
    def is_joined(self) -> bool:
        """Whether later pages were seen to go on from the top."""
        later = any(it.start and it.keys for it in self.placed)
        return bool(self.top) and later and self.is_even

    @property
    def stands_still(self) -> bool:
        """Whether every position gives the top again, though more rows exist."""
        moved = [it for it in self.leaves if it.position]
        return len({it.position for it in moved}) > 1 and all(
            it.keys[:1] == self.top[:1] != []
            and (len(it.keys) < len(self.top) or it.page.more)
            for it in moved
        )

    @property
    def least(self) -> int:
        """How many rows there are at least."""
        return max((it.end for it in self.placed if it.keys), default=0)

    @property
    def length(self) -> int | None:
        """How many rows there are, if the end was seen."""
        last = [it for it in self.placed if it.keys and it.end == self.least]
        for leaf in last:
            leads_on = leaf.page.link or leaf.page.token
            if self.tokens and not leads_on:
                return leaf.end
            reach = (leaf.start or 0) + max(self._span(leaf), len(leaf.keys))
            after = (*self.placed, *self.refused)
            if any(not it.keys and it.start in (leaf.end, reach) for it in after):
                return leaf.end
        return None

    def _first(self) -> int | None:
        votes = dict(self._votes())
        if 0 in votes and len(votes) > 1:
            del votes[0]  # Many servers take 0 for 1.
        elif 0 in votes and not any(it.position == 1 for it in self.leaves):
            return None
        agreed = set(votes.values())
        return int(agreed.pop()) if len(agreed) == 1 and agreed <= {0, 1} else None

    def _votes(self) -> Iterator[tuple[int, float]]:
        """For each page that the top shows too, the count's start that would explain it."""
        for leaf in self.leaves:
            if leaf.position is None or leaf.position > _NEAR_THE_TOP:
                continue
            if leaf.keys and leaf.keys[0] in self.top:
                step = self._span(leaf) if self.way.page else 1
                yield leaf.position, leaf.position - self.top.index(leaf.keys[0]) / step

    def _span(self, leaf: Leaf) -> int:
        """How many rows a page of its size holds."""
        alike = [len(it.keys) for it in self.leaves if it.size == leaf.size]
        held = max(alike, default=0)
        return max(held, min(leaf.size or 0, self.longest), 1)

    def _place(self, first: int | None) -> None:
        seen: list[Leaf] = []
        for leaf in (*self.leaves, *self.refused):
            if leaf.token and leaf.position is None:
                leaf.start = next(
                    filter(None, (self._leads(it, leaf) for it in reversed(seen))), None
                )
            elif leaf.position is None or (not leaf.position and leaf.keys == self.top):
                leaf.start = 0
            elif first is not None and leaf.position >= first:
                step = self._span(leaf) if self.way.page else 1
                leaf.start = (leaf.position - first) * step
            if leaf.start is not None:
                seen.append(leaf)
        # Past its end, a list may give its last page again.
        shown, end = set[str](), 0
        for leaf in sorted(seen, key=lambda it: it.start or 0):
            is_past = self.first is not None and (leaf.start or 0) >= end
            if is_past and shown.issuperset(leaf.keys):
                leaf.keys = []
            shown.update(leaf.keys)
            end = max(end, leaf.end if leaf.keys else 0)

    def _leads(self, earlier: Leaf, leaf: Leaf) -> int | None:
        """Where a page starts, if an earlier one named it."""
        way, sent = self.way, leaf.token
        last = at((earlier.page.rows or [None])[-1], way.row_key or "id")
        if sent.items() <= _linked(earlier.page).items():
            link = earlier.page.link or ""
            paths = [
                k
                for k, v in earlier.said.items()
                if link.endswith(f"{v}") and "?" in f"{v}"
            ]
            paths += earlier.said.keys() & {f"{names.HEADER}link"}
            self.tokens.add("" if way.parameter or way.next else (*paths, "")[0])
        elif way.after not in sent or sent[way.after] != to_text(last):
            cursor = sent.get(way.cursor or "")
            paths = [k for k, v in earlier.said.items() if to_text(v) == cursor]
            if not paths:
                return None
            is_known = to_text(earlier.page.token) == cursor
            if is_known or leaf.keys not in ([], earlier.keys):
                self.tokens.add("" if is_known else paths[0])
        return earlier.end


def books(read: Read, samples: Sequence[Sample], rows: str, way: Paging) -> list[Book]:
    pages = {it: Page(it.reply, rows, way) for it in samples}
    own = {*way.parameters, way.within}
    # A link moves by whatever it sets anew, though the spec may not know the name.
    for sample, page in pages.items():
        sent = {k: to_text(v) for k, v in sample.arguments.items()}
        own |= {k for k, v in _linked(page).items() if sent.get(k) != v}

    def moves(name: str) -> bool:
        return name in own or (read.input(name) is None and names.may_move(name))

    found = defaultdict(list)
    for sample, page in pages.items():
        given = sample.arguments.get(way.within) if way.within else sample.arguments
        values = given.items() if isinstance(given, dict) else ()
        sent = {k: to_text(v) for k, v in values if moves(k)}
        size, position = (
            _number(sent.get(name or "", "")) for name in (way.size, way.position)
        )
        counts = way.size, None if position is None else way.position
        token = {k: v for k, v in sent.items() if k not in counts}
        keys = [] if sample.failure else identities(page.rows or [])
        is_page = page.rows is not None and len(set(keys)) == len(keys)
        if sample.reply.status in REFUSALS if sample.failure else is_page:
            found[sample.scope(moves)].append(
                Leaf(sample, page, keys, size, position, token)
            )
    return [Book(leaves, way) for leaves in found.values()]


def is_round(rows: int) -> bool:
    """As a cap on a page is."""
    return rows % 5 == 0 or rows % 8 == 0


def _linked(page: Page) -> dict[str, str]:
    return dict(parse_qsl(urlsplit(page.link or "").query))


def _number(text: str) -> int | None:
    return int(text) if text.isascii() and text.isdecimal() and not text[18:] else None

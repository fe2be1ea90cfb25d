"""One reply to a list's request: its rows, and what it says of the others."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any
from urllib.parse import urljoin

import httpx2

from ..endpoint import Paging
from ..response import Response
from ..results.envelopes import envelope_fields, without_paging
from ..values import at
from ..words import snake
from . import names
from .names import HEADER

_URL = re.compile(r"https?://|\?|[\w./-]*\?.*=")
_LEADS_BACK = re.compile("prev|before|start|first|current|self|sync|delta")
_RANGE_TOTAL = re.compile(r"\d+-\d+/(\d{1,18})$")


class Page:
    def __init__(self, response: Response, rows_path: str, paging: Paging) -> None:
        self.response, self._rows_path, self._paging = response, rows_path, paging
        self._fields = envelope_fields(response.data)
        self._fields.pop(rows_path, None)
        self._fields |= {HEADER + k: v for k, v in response.headers.items()}
        self._paths = names.about_list(self._fields, rows_path)

    @cached_property
    def rows(self) -> list[Any] | None:
        """None if this is no page of the list, such as an error or a sign-in page."""
        if self.response.status in (302, 303):
            return None  # The rows are wherever it leads.
        data, rows = self.response.data, self.response.at(self._rows_path)
        if isinstance(rows, list) and not isinstance(
            data, list if self._rows_path else ()
        ):
            return rows
        # Servers write an empty list as null, or leave it out, or send no body.
        if not isinstance(data, dict):
            return [] if data is None and not self.response.cut else None
        beside = without_paging(data).items()
        head = self._rows_path.partition(".")[0]
        says_else = any(it not in (None, [], "") for key, it in beside if key != head)
        return None if rows or says_else or (data and not head) else []

    @property
    def more(self) -> bool | None:
        """Whether rows follow, if the reply says so in as many words."""
        if self._paging.more is False:
            return None
        if (more := self._flag(self._paging.more, names.MORE)) is not None:
            return more
        if (last := self._flag(self._paging.last, names.LAST)) is not None:
            return not last
        return False if self._links.get("next", {}).get("results") == "false" else None

    @property
    def is_partial(self) -> bool:
        """Whether the server gave up before it had found every row."""
        return True in self._said(None, names.PARTIAL)

    @cached_property
    def link(self) -> str | None:
        declared = filter(self._is_url, self._said(self._paging.next, ()))
        usual = filter(self._is_url, self._said(None, names.NEXT_LINK + names.NEXT))
        standard = self._links.get("next", {}).get("url")
        found = next(declared, None) or standard or next(usual, None)
        with suppress(ValueError):  # A link that is no URL leads nowhere.
            return urljoin(self.response.url, found) if found else None
        return None

    @cached_property
    def token(self) -> Any:
        """What the reply gives to go on with, other than a link."""
        kinds = names.NEXT_TOKEN + names.NEXT + names.NEXT_LINK
        found = list(self._said(self._paging.next, kinds))
        if cursor := self._paging.cursor:
            own = f"next{names.plain(cursor)}"
            found += self._said(None, (own,))
            if not (found or self._paging.next):
                maybe = self._said(None, names.MAYBE_TOKEN)
                found = [it for it in maybe if isinstance(it, str)]
            if cursor == self._paging.position:
                found = [it for it in found if _number(it) is None]
        tokens = (it for it in found if it and it is not True and it not in ("0", -1))
        return next((it for it in tokens if not (self.link and self._is_url(it))), None)

    @property
    def omits_link(self) -> bool:
        """Whether it has the place for a link to the next page, and none is there."""
        if "next" in (self.response.header("link") or "").lower():
            return False
        kinds = names.NEXT_LINK + names.NEXT
        others = self._links.keys() & {"first", "last", "prev", "previous"}
        return bool(others) or any(not it for it in self._said(None, kinds))

    @property
    def omits_token(self) -> bool:
        return any(not it for it in self._said(self._paging.next, names.NEXT_TOKEN))

    @property
    def may_lead_on(self) -> bool:
        """Whether something that was not understood may be the way to the next page."""
        return any(
            isinstance(value, str)
            and re.search("next|cursor|continu|token", name := names.plain(path))
            and not _LEADS_BACK.search(name)
            for path, value in self.hints.items()
        )

    @cached_property
    def hints(self) -> dict[str, Any]:
        """By path, all in the reply that suggests paging."""
        return {
            path: value
            for name, paths in self._paths.items()
            for path in paths
            if (value := self._fields[path]) not in (None, "", [])
            and value is not False
            and self._is_hint(name, path, value)
        }

    @cached_property
    def total(self) -> int | None:
        """How many rows the whole list has."""
        if self._paging.total is False or "gte" in self._said(None, ("totalrelation",)):
            return None
        if found := _RANGE_TOTAL.search(self.response.header("content-range") or ""):
            return int(found[1])
        return self._count(self._paging.total, names.TOTAL)

    @property
    def maybe_total(self) -> int | None:
        is_wrong = self._paging.total is False
        return None if is_wrong else self._count(None, names.MAYBE_TOTAL)

    @property
    def pages(self) -> int | None:
        return None if self._paging.total is False else self._count(None, names.PAGES)

    @property
    def false_counts(self) -> list[str]:
        """The paths in its body of counts that are known to be wrong."""
        kinds = names.TOTAL + names.MAYBE_TOTAL + names.PAGES
        paths = (path for name in kinds for path in self._paths.get(name, ()))
        is_wrong = self._paging.total is False
        return [it for it in paths if is_wrong and not it.startswith(HEADER)]

    @property
    def size(self) -> int | None:
        """How many rows the server says that it puts on a page."""
        in_body = self._count(None, names.SIZE, headers=False)
        return in_body or self._count(None, ("perpage", "pagesize"))

    @property
    def start(self) -> int | None:
        """Which page or offset the server says that this is."""
        own = (*names.PAGE, "number") if self._paging.page else names.OFFSET
        return self._count(None, own)

    @property
    def following_number(self) -> int | None:
        return self._count(None, ("nextpage",))

    def _is_hint(self, name: str, path: str, value: Any) -> bool:
        if path == f"{HEADER}link":
            return bool(re.search("(?i)next|prev|first|last", value))
        if name in ("links", "link"):
            return "next" in self._links
        if name in names.TOTAL + names.MAYBE_TOTAL:
            return self._is_more_than_here(_number(value))
        said = snake(path.rpartition(".")[2]).split("_")
        if path.startswith(HEADER):
            return name == "range" or not names.MOVING_WORDS.isdisjoint(said)
        is_known = name in names.SIZE + names.OFFSET + names.MAYBE_TOKEN + names.MORE
        is_own = "pag" in path.lower() or said[-1] == "token" or "remaining" in said
        return is_known or is_own or not names.MOVING_WORDS.isdisjoint(said)

    def _is_more_than_here(self, count: int | None) -> bool:
        """A total that adds up a field of the rows is a sum, and not a count."""
        rows = [row for row in self.rows or () if isinstance(row, dict)]
        if count is None or count <= len(self.rows or ()):
            return False
        return not any(
            sum(it for row in rows if isinstance(it := row.get(key), int | float))
            == count
            for key in (rows[0] if rows else ())
            if key != "id"
        )

    @cached_property
    def _links(self) -> dict[str, dict[str, Any]]:
        """By relation: those of the Link header, and of an array in the body."""
        links: list[dict[str, Any]] = []
        if header := self.response.header("link"):
            parsed = httpx2.Response(200, headers={"link": header.encode()}).links
            links += ({k.lower(): v for k, v in it.items()} for it in parsed.values())
        for held in self._said(None, ("links", "link")):
            links += (
                {"rel": at(it, "rel") or at(it, "relation"), "url": url}
                for it in (held if isinstance(held, list) else ())
                if isinstance(url := at(it, "href") or at(it, "url"), str)
            )
        return {rel: it for it in links for rel in str(it.get("rel")).lower().split()}

    def _said(self, declared: str | None, usual: tuple[str, ...]) -> Iterator[Any]:
        if declared in self._fields and declared != f"{HEADER}link":
            yield self._fields[declared]
        elif declared and isinstance(self.response.data, dict):
            # In a bare array, a path would give a list of each row's value.
            whole = self.response.at(declared)
            yield from () if whole is None else (whole,)
        for name in usual:
            yield from (self._fields[path] for path in self._paths.get(name, ()))

    def _flag(self, declared: str | None, usual: tuple[str, ...]) -> bool | None:
        for value in self._said(declared, usual):
            if isinstance(value, bool | str) and str(value).lower() in (
                "true",
                "false",
            ):
                return str(value).lower() == "true"
        return None

    def _count(
        self, declared: str | None, usual: tuple[str, ...], *, headers: bool = True
    ) -> int | None:
        said = (
            it for it in self._said(declared, usual) if headers or isinstance(it, int)
        )
        return next((n for n in map(_number, said) if n is not None), None)

    def _is_url(self, value: Any) -> bool:
        if not isinstance(value, str):
            return False
        # A token in base64 may start with a slash too.
        return bool(_URL.match(value)) or (value[:1] == "/" and not self._paging.cursor)


def _number(value: Any) -> int | None:
    is_count = isinstance(value, int | str) and re.fullmatch("[0-9]{1,18}", str(value))
    return int(value) if is_count else None

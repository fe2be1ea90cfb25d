"""The names under which APIs page their lists.

Each list is in order of preference, in lower case and without separators.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import TypeVar

_T = TypeVar("_T")


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


# Parameters
SIZE = _names(
    """perpage pagesize pagelimit limit maxresults maxitems maxrecords maxpagesize top
    pagelen itemsperpage resultsperpage recordsperpage pagelength pagemaxsize"""
)
MAYBE_SIZE = _names("size count take rows max first")
PAGE = _names("page pagenumber pagenum pageno pageindex currentpage")
OFFSET = _names("offset pageoffset skip startindex startat")
MAYBE_OFFSET = _names("start from")
TOKEN = _names(
    """cursor pagetoken nextpagetoken nexttoken pagecursor startcursor nextcursor
    continuationtoken paginationtoken continuation continue marker nextmarker skiptoken
    pageafter after iterator"""
)
CURSOR = (*TOKEN, "page", "offset")
AFTER_ID = _names("startingafter afterid")
POSITIONS = frozenset({*PAGE, *OFFSET, *CURSOR, "pagebefore"}) - {"after"}
"""Any of these, given beside toolc's own cursor, would fight it."""
BY_ID = frozenset({*AFTER_ID, "endingbefore", "beforeid"})
"""So would these, where it moves by ids. Beside page numbers they are filters."""
PARAMETERS = POSITIONS | BY_ID | {*SIZE, *MAYBE_SIZE, *MAYBE_OFFSET, *CURSOR}
GROUPS = frozenset(_names("page pageable pagination paging"))
"""Parameters that may hold the others."""

# Fields of an answer
NEXT_CURSOR = _names(
    """nextcursor nextpagetoken nexttoken nextmarker nextpagecursor endcursor
    nextcontinuationtoken continuationtoken paginationtoken continuation continue after
    nextpage next nextoffset cursor marker iterator offset lastid"""
)
NEXT_URL = _names(
    """odatanextlink nextlink nextpageurl nextpageuri nexturl nexturi nextpagelink
    nexthref"""
)
MAYBE_NEXT_URL = _names("next nextpage")
MORE = _names("hasmore hasnextpage hasnext more moreresults istruncated")
TOTAL = _names(
    """totalcount totalresults totalitems totalelements totalrecords totalentries
    totaldocs total odatacount"""
)


@lru_cache(maxsize=1 << 14)
def plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).lower()


def first(found: Mapping[str, _T], names: tuple[str, ...]) -> _T | None:
    return next((found[name] for name in names if name in found), None)

"""The names under which APIs wrap and page their lists, for the build and the runtime.

A tuple is in order of preference, in lower case and without separators.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

from ..words import snake, words

HEADER = "header:"
"""Starts the path of something that a reply says in a header."""
BODY = "body:"
"""Starts a lookup's `search` that is a path in the request's body."""
JOINED = "+"
"""Stands between the fields that make one name together."""

# Parameters
SIZE = words("""perpage pagesize pagelimit limit maxresults maxitems maxrecords maxpagesize
    top pagelen itemsperpage resultsperpage recordsperpage pagelength pagemaxsize
    hitsperpage maxitemcount maxkeys""")
MAYBE_SIZE = words("size count take rows max first")
PAGE = words("page pagenumber pagenum pageno pageindex currentpage")
OFFSET = words("offset pageoffset skip startindex startat")
MAYBE_OFFSET = words("start from first")
TOKEN = words("""cursor pagetoken nextpagetoken nexttoken pagecursor startcursor nextcursor
    continuationtoken paginationtoken continuation continue marker nextmarker skiptoken
    pageafter after iterator bookmark cursormark scrollid exclusivestartkey""")
AFTER = words("startingafter afterid searchafter")
GROUPS = words("page pageable pagination paging")
"""Parameters that may hold the others."""

# What a reply says
NEXT_LINK = words("""odatanextlink nextlink nextpageurl nextpageuri nexturl nexturi
    nextpagelink nexthref nextrecordsurl hydranext""")
NEXT_TOKEN = words("""nextcursor nextpagetoken nexttoken nextmarker nextpagecursor
    nextcontinuationtoken nextcursormark nextafter nextpageoffset nextoffset nextpagestart
    continuationtoken continuation continue lastevaluatedkey""")
NEXT = words("next nextpage")
"""A link, a token or a number."""
MAYBE_TOKEN = words("""endcursor paginationtoken after cursor marker iterator bookmark
    scrollid offset lastid""")
"""These may also say where this page began, or be there on the last page too."""
MORE = words("""hasmore hasnextpage hasnext more moreresults istruncated truncated
    hasmoreitems hasmoreresults moreavailable moreitemsincollection""")
LAST = words("islast islastpage last lastpage endofstream done")
PARTIAL = words("incompleteresults incompletesearch timedout")
TOTAL = words("""totalcount totalresults totalitems totalelements totalrecords totalentries
    totaldocs totalrows totalhits totalvalue totalresultcount odatacount dcount
    hydratotalitems numfound nbhits numbermatched""")
MAYBE_TOTAL = words("total totalsize count")
"""Or a sum of money or of bytes, or the number of rows on this page."""
PAGES = words("totalpages pages pagestotal numpages nbpages pagecount")

# Envelopes
ROWS = words("""collection content data docs documents edges elements entities entries entry
    hits items list matches member nodes objects records resources response result results
    rows value values""")
WRAPPERS = words("d data embedded item payload response result")
MOVING_WORDS = frozenset(
    words("""bookmark continuation continue cursor iterator marker more next offset page pages
    pagination paging scroll""")
)
"""A name with one of these words speaks of moving through a list."""
PAGING_WORDS = MOVING_WORDS | frozenset(
    words("""after at before count counter current cursors docs elements empty end entries
    expand first from has hits href id index info is items kind last limit link links max num
    number of pageable per prev previous record records request result results schemas shards
    size skip sort start to token took total uri url""")
)
"""A field of an envelope that is named in these alone is no part of the answer."""
STATUS_FIELDS = words("""code errors included links messages meta msg ok response_metadata
    status success""")
"""What an envelope holds beside one item."""

_ABOUT_LIST = re.compile(r"(?i)pag(e|in)|meta|link|cursor|next|odata|info|total|view")
_ELSEWHERE = re.compile(r"(?i)(^|[._])(prev|first|last|self|rate|quota|aggregations)")
_MOVES = re.compile(
    r"(?i).*(page|cursor|offset|skip|marker|continu|after|before|bookmark).*"
    r"|\W?(next|start|since|until|from|max|last|limit|size|count|top|p|_limit|_token)"
    r"([\W_]?(id|at|token|key|index))?"
)


@lru_cache(maxsize=1 << 14)
def plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).lower()


@lru_cache(maxsize=1 << 10)
def plain_header(name: str) -> str:
    """Without a vendor's prefix: `X-WP-Total` and `Pagination-Total` are `total`."""
    parts = snake(name).removeprefix("x_").split("_")
    if parts[1:] and parts[0] not in PAGING_WORDS and not _ELSEWHERE.match(parts[0]):
        del parts[0]
    return "".join(parts).removeprefix("pagination").removeprefix("paging") or "paging"


def may_move(parameter: str) -> bool:
    """Whether a parameter that only a next link shows is a paging value."""
    return bool(_MOVES.fullmatch(parameter))


def about_list(paths: Iterable[str], rows: str) -> dict[str, list[str]]:
    """By plain name, the paths in a reply that speak of its list and of no other thing.

    A nested field also goes by its holder's name and its own: `next.href` is `nexthref`.
    """
    found: dict[str, list[str]] = {}
    for path in sorted(paths, key=lambda it: it.count(".")):
        for name in _names(path, rows):
            found.setdefault(name, []).append(path)
    return found


@lru_cache(maxsize=1 << 12)
def _names(path: str, rows: str) -> tuple[str, ...]:
    if path.startswith(HEADER):
        return (plain_header(path.removeprefix(HEADER)),)
    holder, _, name = path.rpartition(".")
    if not holder:
        return (plain(name),)
    is_on_the_way = rows.startswith(f"{holder}.")
    if _ELSEWHERE.search(holder) or not (is_on_the_way or _ABOUT_LIST.search(holder)):
        return ()
    both = plain(holder.rpartition(".")[2] + name)
    return (both,) if both in PAGES else (both, plain(name))

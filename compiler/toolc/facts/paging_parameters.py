"""Which of an operation's parameters say where a list starts, and how long a page is."""

import re

from toolc.openapi.model import Operation, Parameter
from toolc.runtime.lists import names
from toolc.runtime.lists.names import plain

_MOMENT = re.compile(r"\b(?:date|time|timestamp|epoch|\w*seconds)\b")
_OTHER_VALUE = re.compile(
    r"\b(?:id|name|title|slug|url|path|time ?zone|utc|price|credit|speed)\b"
)
_IS_PAGING = re.compile(
    r"cursor|token|pagina|paging|\b(?:index|number|next|previous|per page|skip)\b"
)
_BOUNDS = ("after", "ending", "from", "offset", "start")
_OPENING = 120
_FIRST_WORDS = 40


def is_paged(op: Operation) -> bool:
    """Whether some parameter says where in the list to start."""
    given = {*candidates(op, "query"), *candidates(op, "body")}
    groups = {plain(it.name) for it in op.inputs.values() if it.schema.is_record}
    return bool(given & (names.POSITIONS | names.BY_ID) or groups & names.GROUPS)


def candidates(op: Operation, location: str) -> dict[str, Parameter]:
    """By plain name, the parameters that are called as paging is, and may mean it."""
    return {
        name: given
        for given in op.inputs.values()
        if given.location == location
        and (name := plain(given.name)) in names.PARAMETERS
        and not _is_filter(name, given)
    }


def _is_filter(name: str, given: Parameter) -> bool:
    """`start_at` may be a date, `page` a page's title and `limit` a sum of money."""
    if given.schema.format.startswith("date"):
        return True
    opening = opening_of(given)
    if _IS_PAGING.search(opening):
        return False
    if name.startswith(_BOUNDS) and _MOMENT.search(opening):
        return True
    is_count = name not in names.BY_ID and name not in names.TOKEN
    return is_count and bool(_OTHER_VALUE.search(opening, 0, _FIRST_WORDS))


def opening_of(given: Parameter) -> str:
    return given.description[:_OPENING].partition(". ")[0].lower()

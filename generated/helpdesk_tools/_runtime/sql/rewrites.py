"""What is put right in a query whatever its columns hold, or else refused."""

import re
from collections.abc import Container

from . import cells
from .engine import gives_null
from .query import EQUALS, ORDERS, Query, Token, literal, refusal

ELAPSED = (
    "For the days between two times write julianday(a) - julianday(b), and for a time"
    " before another, datetime(a, '-30 days')."
)
_START_OF_MOMENT = re.compile(r"\d{4}-\d\d-\d\dT[\d:]*")
_SHORT_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")
_YEAR = re.compile(r"(19|20)\d\d")
_TALLIES = ("sum", "total", "avg", "count")
_AFTER_A_CONDITION = ("", ")", "or", "and", "group", "order", "limit", "then")
TIME_FUNCTIONS = ("date", "datetime", "time", "julianday", "unixepoch", "strftime")
_TRIALS = {-1: "strftime({}, 'now')", 0: "date({})", 1: "date(2460000, {})"}
"""For a format, a time and a modifier."""
_AFTER_A_TERM = (",", ")", "", "limit", "rows", "range", "groups")


def rewrite(query: Query, columns: Container[int]) -> None:
    """`columns` are the places that name one, whose type SQLite compares by."""
    for at, token in enumerate(query.tokens):
        token.sql = _rewritten(query, at)
    for at in range(len(query.tokens)):
        if query.ends_operand(at) and at not in columns:
            _fit_to_expression(query, at)
    for at, token in enumerate(query.tokens):
        if token.word == "by" and query[at - 1].word == "order":
            _nulls_last(query, at + 1)
        if token.word in TIME_FUNCTIONS and query[at + 1].word == "(":
            _check_time(query, at)


def as_stored(pattern: str) -> str:
    return pattern.replace("T", " ").removesuffix("Z")


def _rewritten(query: Query, at: int) -> str:
    token = query[at]
    if token.written == "/":
        return "*1.0/ "
    if token.word == "ilike" and query[at + 1].kind == "text":
        return "LIKE"
    if token.word in EQUALS and query[at + 1].word == "null":
        return EQUALS[token.word]
    if token.word.isdecimal() and query[at - 1].word in (*EQUALS, *ORDERS, "(", ","):
        # SQLite would round it to a float.
        is_long = token.word[19:] or int(token.word) > cells.LARGEST
        return literal(token.word) if is_long else token.sql
    if token.kind != "text":
        return token.sql
    text = token.text
    if query[at - 1].word == "or" and query[at + 1].word in _AFTER_A_CONDITION:
        raise refusal(
            f"OR {token.written[:60]} is always false. Write x IN ('a', 'b')."
        )
    is_format = query.function(at) == "strftime" and "%dT%H" in text
    if is_format or _START_OF_MOMENT.fullmatch(text):
        text = as_stored(text)
    return literal(cells.moment(text) or text)


def _fit_to_expression(query: Query, end: int) -> None:
    """An expression has no type, so `strftime('%m', at) = 2` would never hold."""
    start = query.start_of(end)
    function = query[start].word
    is_time = function in ("current_date", "current_timestamp") or (
        function in ("date", "datetime") and start < end
    )
    if is_time and query.computes(start, end):
        raise refusal(f"{function} gives text, which is no number. {ELAPSED}")
    for at in query.compared(end):
        token = query[at]
        if is_time and "time" not in function:
            token.sql = re.sub(" 00:00:00'$", "'", token.sql)
        elif is_time or not _SHORT_NUMBER.fullmatch(token.text):
            continue
        elif query.sign_after(end) == "in":
            is_whole_item = query[at + 1].written in (",", ")")
            if is_whole_item and token.text.isdecimal():
                # Here SQLite ignores the type of each.
                token.sql = f"{token.text},'{token.text}','{token.text:0>2}'"
        elif _is_quantity(token, query.sign_after(end), function):
            token.sql = f"CAST({token.text} AS NUMERIC)"


def _is_quantity(token: Token, sign: str, function: str) -> bool:
    """'1.10' may be a version, and '2026' the start of a time."""
    if token.kind == "number" or function in _TALLIES:
        return True
    return not (_YEAR.fullmatch(token.text) if sign in ORDERS else "." in token.text)


def _check_time(query: Query, at: int) -> None:
    """For a time, modifier or format that it does not know, SQLite gives null."""
    function, place = query[at].word, -int(query[at].word == "strftime")
    at += 2
    while query[at].word not in (")", ""):
        is_whole = query[at - 1].word in ("(", ",") and query[at + 1].word in (",", ")")
        if query[at].kind == "text" and is_whole:
            trial = _TRIALS[min(place, 1)].format(query[at].sql)
            if gives_null(trial):
                raise refusal(
                    f"{function}() does not know {query[at].written[:60]}. It takes"
                    " 'now' or '2026-03-01', then such as '-7 days' or 'start of month'."
                    " Formats have %Y %m %d %H %M %S %j %w %W and %s."
                )
        place += query[at].word == ","
        at = query.end_of(at) + 1


def _nulls_last(query: Query, at: int) -> None:
    """The cheapest row is not one with no price."""
    while True:
        start = at
        while query[at].word not in _AFTER_A_TERM:
            at = query.end_of(at) + 1
        is_said = query[at - 1].word == "desc" or query[at - 2].word == "nulls"
        if at > start and not is_said:
            query[at - 1].tail = " NULLS LAST"
        if query[at].word != ",":
            return
        at += 1

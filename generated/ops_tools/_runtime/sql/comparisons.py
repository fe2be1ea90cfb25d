"""Where SQLite would quietly answer another question than the one that was meant.

The query is put right where its meaning is plain. Otherwise it is refused, or gets a note.
"""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime

from ..errors import clip
from . import cells
from .cells import Column
from .query import Query, Token, literal, refusal

EACH = "FROM rows, json_each({}) AS item WHERE item.value = ..."
FRACTION = "*1.0/ "
_EQUALS = {"=": " IS ", "==": " IS ", "!=": " IS NOT ", "<>": " IS NOT "}
_ORDERS = ("<", "<=", ">", ">=", "between")
_DATE_FUNCTIONS = ("date", "datetime", "time", "julianday", "unixepoch")
_START_OF_MOMENT = re.compile(r"\d{4}-\d\d-\d\dT[\d:]*")
_MILLISECONDS = 10**11
"""As seconds since 1970, this would lie 3,000 years ahead."""


def rewritten(query: Query, at: int) -> str:
    """A token as SQLite must have it, whatever the columns are."""
    token = query[at]
    if token.written == "/":
        return FRACTION
    if token.word in _EQUALS and query[at + 1].word == "null":
        return _EQUALS[token.word]
    if token.word.isdecimal() and query[at - 1].word in (*_EQUALS, *_ORDERS, "(", ","):
        # SQLite would round it to a float.
        is_long = token.word[19:] or int(token.word) > cells.LARGEST
        return literal(token.word) if is_long else token.sql
    if token.kind != "text":
        return token.sql
    text = token.text
    is_format = query.function(at) == "strftime" and "%dT%H" in text
    if is_format or _START_OF_MOMENT.fullmatch(text):
        text = _as_stored(text)
    return literal(cells.moment(text) or text)


def fit(query: Query, at: int, path: str, column: Column) -> Iterator[str]:
    """Fits what a column is compared with here to its kind. Gives the notes."""
    others = [query[n] for n in query.compared(at)]
    texts = [it for it in others if it.kind == "text"]
    sign = query[at + 1].word
    if column.kind == "number" and _is_taken_for_time(query, at):
        raise refusal(
            f"{path} holds numbers. As a time, it is"
            f" datetime({path} / {_unit(column)}, 'unixepoch')."
        )
    if column.kind == "json" and any(it.text[:1] not in "[{" for it in texts):
        raise refusal(
            f"{path} holds lists or records, which equal no text. Name a field of it,"
            f" or for a list write: {EACH.format(path)}"
        )
    for token in texts:
        token.sql = _fitted(token, column)
    after = at + 1 + (sign == "not")
    if column.kind == "moment" and query[after].word in ("like", "glob"):
        pattern = query[after + 1]
        if pattern.kind == "text":
            pattern.sql = literal(_as_stored(pattern.text))
    if column.kind == "text" and any(column.cells):
        if sign in _ORDERS and any(it.kind == "number" for it in others):
            yield f"{path} holds text, so {sign} compared letters. CAST it to a number."
        elif sign not in _ORDERS and texts:
            yield from _unmatched(path, column, texts)
    asks_null = any(token.word == "null" for token in query.tokens)
    nulls = column.cells.count(None) if sign in ("!=", "<>", "not") else 0
    if nulls and not asks_null:
        yield (
            f"{path} is null in {nulls} rows, which {query[at + 1].written} leaves out."
            f" To keep them, add OR {path} IS NULL."
        )


def _as_stored(pattern: str) -> str:
    return pattern.replace("T", " ").removesuffix("Z")


def _is_taken_for_time(query: Query, at: int) -> bool:
    is_read = query.function(at) in _DATE_FUNCTIONS or query[at - 4].word == "strftime"
    return (is_read and query[at + 1].word == ")") or any(
        query[n].word in ("date", "datetime") and query[n + 1].word == "("
        for n in query.compared(at)
    )


def _fitted(token: Token, column: Column) -> str:
    text = token.text
    moment = cells.moment(f"{text} 00:00" if cells.DAY.fullmatch(text) else text)
    if column.kind == "flag" and text.lower() in cells.FLAGS:
        return str(cells.FLAGS[text.lower()])
    if moment and column.kind == "number":
        return str(datetime.fromisoformat(f"{moment}Z").timestamp() * _unit(column))
    if moment and column.kind == "moment":
        return literal(moment)
    if moment and column.kind == "day":
        return literal(moment.removesuffix(" 00:00:00"))
    return token.sql


def _unmatched(path: str, column: Column, texts: list[Token]) -> Iterator[str]:
    """A count of 0 may only mean that the API spells the value in another way."""
    held = Counter(filter(None, column.cells))
    wanted = (it.text for it in texts if it.text and not cells.moment(it.text))
    if missed := next((it for it in wanted if it not in held), None):
        alike = [it for it in held if it.lower() == missed.lower()]
        some = alike or [it for it, _ in held.most_common(3)]
        shown = ", ".join(literal(clip(it, 60)) for it in some[:3])
        yield f"No {path} is {literal(clip(missed, 60))}; some are {shown}."


def _unit(column: Column) -> int:
    """How many of a count since 1970 make a second."""
    numbers = (it for it in column.cells if isinstance(it, int | float))
    largest, unit = max(numbers, default=0), 1
    while largest >= _MILLISECONDS * unit and unit < 10**9:
        unit *= 1000
    return unit

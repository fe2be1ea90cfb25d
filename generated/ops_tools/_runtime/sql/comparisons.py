"""Where, for what a column holds, SQLite would answer another question than was meant.

The query is put right where its meaning is plain. Otherwise it is refused, or gets a note.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime

from ..errors import clip
from ..secrets import MASK
from . import cells
from .cells import Column
from .query import EQUALS, ORDERS, Query, Token, literal, refusal
from .rewrites import ELAPSED, TIME_FUNCTIONS, as_stored

EACH = "FROM rows, json_each({}) AS item WHERE item.value = ..."
_START_OF_TIME = re.compile(r"\d{4}(-\d\d.*|-?)|")
_FIGURE = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*")
_BEFORE_A_UNIT = re.compile(rf"{_FIGURE.pattern}\D*")
_MEASURE = re.compile(r"(\W{0,2}|[A-Z]{3} )\d[\d.,]*\D{0,6}")
_CONVERT = "Make a number of it with replace() or substr(), and CAST that."
_MILLISECONDS = 10**11
"""As seconds since 1970, this would lie 3,000 years ahead."""


def fit(query: Query, at: int, path: str, column: Column) -> Iterator[str]:
    """Fits this use of a column to its kind. Gives the notes."""
    others = [query[n] for n in query.compared(at)]
    given = [it for it in others if it.kind in ("text", "number")]
    if column.kind == "json":
        yield from _fit_list(query, at, path, column, given)
    elif column.kind in ("moment", "day"):
        yield from _fit_time(query, at, path, column, given)
    elif column.kind == "text":
        yield from _fit_text(query, at, path, column, given)
    else:
        _fit_number(query, at, path, column, given)
        is_measured = query.sign_after(at) in ORDERS or query[at - 1].word in ORDERS
        is_counted = query.computes(at, at) or _is_cast(query, at)
        if column.strays and (is_measured or is_counted or _is_ranked(query, at)):
            yield (
                f"{column.strays} values of {path} are no numbers. They compare as"
                " greater than any, and arithmetic misreads them."
            )
    yield from _passed_over(query, at, path, column)


def unmatched(name: str, held: Iterable[str], given: list[Token]) -> Iterator[str]:
    """A count of 0 may only mean that the API spells the value in another way."""
    counts = Counter(held)
    wanted = (it.text for it in given if it.text and not cells.moment(it.text))
    if counts and (missed := next((it for it in wanted if it not in counts), None)):
        alike = [it for it in counts if it.lower() == missed.lower()]
        some = alike or [it for it, _ in counts.most_common(3)]
        shown = ", ".join(map(_quoted, some[:3]))
        yield f"No {name} is {_quoted(missed)}; some are {shown}."


def _fit_list(
    query: Query, at: int, path: str, column: Column, given: list[Token]
) -> Iterator[str]:
    is_compared = any(not it.text.startswith(("[", "{")) for it in given)
    is_computed = query.computes(at, at) and not query.opens(at)
    if is_compared or is_computed or query.function(at) == "in":
        raise refusal(
            f"{path} holds lists or records, which are no text or number. Name a field"
            f" of it, or for a list write: {EACH.format(path)}"
        )
    are_lists = all(it[:1] == "[" for it in column.cells if it)
    if query.function(at) == "length" and query[at + 1].word == ")" and are_lists:
        query[at - 2].sql = "json_array_length"
    if query.sign_after(at) == "like" and '"' not in query[at + 2].written:
        yield f"LIKE also matched parts of {path}'s items. For whole ones, use json_each."


def _fit_number(
    query: Query, at: int, path: str, column: Column, given: list[Token]
) -> None:
    if column.kind == "number" and _is_taken_for_time(query, at):
        raise refusal(
            f"{path} holds numbers. As a time, it is"
            f" datetime({path} / {_unit(column)}, 'unixepoch')."
        )
    for token in (it for it in given if it.kind == "text" and it.text):
        moment, amount = _moment(token.text), cells.amount(token.text)
        if column.kind == "flag" and token.text.lower() in cells.FLAGS:
            token.sql = str(cells.FLAGS[token.text.lower()])
        elif moment and column.kind == "number":
            seconds = datetime.fromisoformat(f"{moment}Z").timestamp()
            token.sql = str(seconds * _unit(column))
        elif amount and amount[1] in ("", column.unit):
            token.sql = literal(amount[0])
        elif not (column.strays or _FIGURE.fullmatch(token.text)):
            holds = "true or false" if column.kind == "flag" else "numbers"
            raise refusal(f"{path} holds {holds}, and never {_quoted(token.text)}.")


def _fit_time(
    query: Query, at: int, path: str, column: Column, given: list[Token]
) -> Iterator[str]:
    if query.computes(at, at):
        raise refusal(f"{path} holds times, which are no numbers. {ELAPSED}")
    if _is_cast(query, at):
        raise refusal(f"CAST would keep only the year. Write date({path}), or {path}.")
    sign = query.sign_after(at)
    for token in given:
        if moment := _moment(token.text):
            day = moment.removesuffix(" 00:00:00")
            token.sql = literal(day if column.kind == "day" else moment)
        elif token.kind == "number" or not _START_OF_TIME.fullmatch(token.text):
            raise refusal(
                f"{path} holds times. Compare it with one in quotes, such as"
                " '2026-03-01' or '2026-03-01T09:30:00Z', or with datetime('now')."
            )
    if column.kind == "day":
        return
    pattern = query[at + 2 + (query[at + 1].word == "not")]
    if sign in ("like", "ilike", "glob") and pattern.kind == "text":
        pattern.sql = literal(as_stored(pattern.text))
    if not given or not cells.DAY.fullmatch(day := given[-1].text):
        return
    if sign in (*EQUALS, "in") and all(cells.DAY.fullmatch(it.text) for it in given):
        query[at].sql = f"date({query[at].sql})"
        for token in given:
            token.sql = token.written
    # BETWEEN may end with the last day that is wanted, or with the first that is not.
    elif sign in ("<=", ">", "between") and (
        later := sum(f"{day} 00:00:00" < it < f"{day}~" for it in column.cells if it)
    ):
        yield (
            f"'{day}' is that day's start, and {later} rows are later on that day. For"
            f" whole days, compare date({path})."
        )


def _fit_text(
    query: Query, at: int, path: str, column: Column, given: list[Token]
) -> Iterator[str]:
    held, sign = [it for it in column.cells if it], query.sign_after(at)
    if not held:
        return
    if query.computes(at, at) or _is_cast(query, at):
        number = _BEFORE_A_UNIT if _is_cast(query, at) else _FIGURE
        if words := [it for it in held if not number.fullmatch(it)]:
            said = f"{path} holds text such as {_quoted(words[0])}, which is no number."
            if len(words) == len(held):
                raise refusal(f"{said} {_CONVERT}")
            yield f"{said} Unless a condition left those rows out, they were misread."
    elif (_is_ranked(query, at) or (sign in ORDERS and given)) and _are_measures(held):
        yield f"{path} holds text such as {_quoted(held[0])}, so 9 came after 10. {_CONVERT}"
        return
    is_dated = sign in ORDERS and any(_moment(it.text) for it in given)
    is_time = is_dated or _is_taken_for_time(query, at)
    if is_time and not any(cells.DAY.match(it) or it[2:3] == ":" for it in held):
        raise refusal(
            f"{path} holds text such as {_quoted(held[0])}, which SQLite takes for no"
            " time. Make it YYYY-MM-DD with substr() and ||."
        )
    if MASK in held:
        yield f"{path} is {MASK} in {held.count(MASK)} rows, so those all look alike."
    elif sign in ORDERS and any(it.kind == "number" for it in given):
        yield f"{path} holds text, so {sign} compared letters. CAST it to a number."
    elif sign not in ORDERS:
        yield from unmatched(path, held, given)


def _passed_over(query: Query, at: int, path: str, column: Column) -> Iterator[str]:
    """A comparison with null is never true, and nor is its opposite."""
    nulls = column.cells.count(None)
    if not nulls or any(token.word == "null" for token in query.tokens):
        return
    before = [it.word for it in query.tokens[:at] if it.word not in ("(", "distinct")]
    if before[-3:] == ["not", "in", "select"]:
        yield (
            f"{path} is null in {nulls} rows, and one null makes NOT IN match nothing."
            f" Add WHERE {path} IS NOT NULL to the subquery."
        )
    elif query[at + 1].word in ("!=", "<>", "not") or before[-1:] == ["not"]:
        sign = "NOT" if before[-1:] == ["not"] else query[at + 1].written
        yield (
            f"{path} is null in {nulls} rows, which {sign} leaves out."
            f" To keep them, add OR {path} IS NULL."
        )


def _is_cast(query: Query, at: int) -> bool:
    """To a number, as SQLite takes any type but these, DATE included."""
    is_cast = query.function(at) == "cast" and query[at + 1].word == "as"
    return is_cast and not re.search("text|char|blob", query[at + 2].word)


def _is_ranked(query: Query, at: int) -> bool:
    is_sorted = query[at - 2].word == "order" or query[at + 1].word in ("asc", "desc")
    return is_sorted or query.function(at) in ("min", "max")


def _are_measures(texts: list[str]) -> bool:
    """In several currencies or units, or with a decimal comma."""
    return all(map(_MEASURE.fullmatch, texts)) and len({*map(len, texts)}) > 1


def _is_taken_for_time(query: Query, at: int) -> bool:
    is_read = query.function(at) in TIME_FUNCTIONS or query[at - 4].word == "strftime"
    return (is_read and query[at + 1].word == ")") or any(
        query[n].word in ("date", "datetime") and query[n + 1].word == "("
        for n in query.compared(at)
    )


def _moment(text: str) -> str | None:
    return cells.moment(f"{text} 00:00" if cells.DAY.fullmatch(text) else text)


def _quoted(text: str) -> str:
    return literal(clip(text, 60))


def _unit(column: Column) -> int:
    """How many of a count since 1970 make a second."""
    numbers = (it for it in column.cells if isinstance(it, int | float))
    largest, unit = max(numbers, default=0), 1
    while largest >= _MILLISECONDS * unit and unit < 10**9:
        unit *= 1000
    return unit

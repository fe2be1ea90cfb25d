"""Spells out the aliases in GROUP BY and HAVING.

There SQLite prefers a column to an alias of the same name. So in `SELECT sum(total) AS total
... HAVING total > 5`, it would test one row of each group.
"""

from collections.abc import Iterator

from .query import AGGREGATES, LONGEST, Query, Token

_CLAUSES = ("from", "where", "group", "having", "window", "order", "limit")
_ENDS = ("", ")", "union", "intersect", "except")


def spelled_out(query: Query) -> Query:
    meanings: dict[int, list[Token]] = {}
    for at, token in enumerate(query.tokens):
        if token.word == "select":
            meanings.update(_uses(query, at))
    if not 0 < sum(map(len, meanings.values())) < LONGEST:
        return query
    text = "".join(
        f" ({_written(meanings[at])})" if at in meanings else _written([token])
        for at, token in enumerate(query.tokens)
    )
    return Query(text) if len(text) <= LONGEST else query


def _written(tokens: list[Token]) -> str:
    return "".join(it.gap + it.written for it in tokens)


def _uses(query: Query, at: int) -> Iterator[tuple[int, list[Token]]]:
    """Of the SELECT that starts here."""
    given: dict[str, list[Token]] = {}
    clause = "select"
    at += 1 + (query[at + 1].word in ("distinct", "all"))
    start = at
    while (token := query[at]).word not in _ENDS:
        if clause == "select" and token.word in (",", "from"):
            end = at - 1 - (query[at - 2].word == "as")
            alias, meaning = query[at - 1], query.tokens[start:end]
            is_named = query[at - 2].word in ("as", ")") and alias.word != "end"
            # In GROUP BY, a number would be a position.
            if is_named and any(it.kind == "name" for it in meaning):
                given[alias.text.lower()] = meaning
            start = at + 1
        if token.word in _CLAUSES:
            clause = token.word
        elif clause in ("group", "having"):
            for place in _outside_calls(query, at):
                meaning = given.get(query[place].text.lower(), [])
                is_total = any(it.word in AGGREGATES for it in meaning)
                if meaning and not (is_total and clause == "group"):
                    yield place, meaning
        at = query.end_of(at) + 1


def _outside_calls(query: Query, at: int) -> Iterator[int]:
    """The names in this token or bracket that no function or subquery takes."""
    end = query.end_of(at)
    while at <= end:
        if query[at].kind == "name" and query[at + 1].word != "(":
            yield at
        is_apart = query.ends_operand(at - 1) or query[at + 1].word == "select"
        at = (query.end_of(at) if is_apart else at) + 1

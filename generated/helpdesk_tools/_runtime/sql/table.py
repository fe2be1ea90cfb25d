"""Binds a query to a list's fields. The table has only the columns that the query names."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from ..errors import clip
from ..results.fields import name_field
from . import cells
from .cells import Column
from .engine import fault, quoted
from .fields import Fields
from .query import Query, Token, refusal

EACH = "FROM rows, json_each({}) AS item WHERE item.value = ..."
_FRACTION = "*1.0/ "
_MOST_STARRED = 100
_TWIN = re.compile(r"~\d+$")
_UNKNOWN = re.compile(r"no such column: (.*)")
_DATE_FUNCTIONS = ("date", "datetime", "time", "julianday", "unixepoch")
_ISO_FORMAT = re.compile(r"(%d|\d{4}-\d\d-\d\d)T")
_MILLISECONDS = 10**11
"""As seconds since 1970, this would lie 3,000 years ahead."""


class Table:
    def __init__(self, query: Query, fields: Fields | None) -> None:
        """With no `fields`, only the query's own faults can show."""
        self._query, self._fields = query, fields
        self._uses: dict[str, list[int]] = {}
        """Where the query names each path."""
        self._names: dict[str, str] = {}
        """Each path's column. SQLite takes `Name` and `name` for one."""
        self._items: dict[str, bool] = {}
        """For each `json_each` by its alias, whether its `value` is read as JSON."""
        self.columns: dict[str, Column] = {}
        self.notes: list[str] = []
        if fields and query.has_star:
            every = fields.flat()
            for path in every[:_MOST_STARRED]:
                self._column(path)
            if every[_MOST_STARRED:]:
                self.notes.append(
                    f"* stands for {_MOST_STARRED} of {len(every)} columns. Name any"
                    " other to read it."
                )
        for at in query.names():
            self._bind(at)
        for at, token in enumerate(query.tokens):
            token.sql = _rewritten(query, at)

    @property
    def paths(self) -> list[str]:
        return list(self._names)

    def fault(self) -> str:
        """Why the query does not compile. A list with no rows has any column."""
        query = self._query
        while problem := fault(query.sql, dict.fromkeys(self._declared(), "")):
            unknown = _UNKNOWN.fullmatch(problem)
            if self._fields or not unknown:
                break
            places = [
                n for n in query.names() if ".".join(query[n].parts) == unknown[1]
            ]
            if not places or unknown[1] in self._names:
                break
            for at in places:
                query[at].sql = quoted(self._column(unknown[1]))
        return problem

    def fill(self, names: Mapping[str, Mapping[str, str]]) -> None:
        """`names` has, for each path that shows ids as names, the name of each id."""
        fields, query = self._fields, self._query
        literals = {token.text for token in query.texts()}
        for path, name in self._names.items():
            uses = self._uses.get(path, [])
            values = fields.values(path, names.get(path)) if fields else []
            if uses and not any(map(query.opens, uses)):
                values = [_name_of(it) for it in values]
            elif any(map(self._wants_names, uses)):
                values = [_names_in(it) for it in values]
            self.columns[name] = made = cells.column(path, values, literals)
            for at in uses:
                self._check(at, path, made)
            if made.strays and uses:
                self.notes.append(
                    f"{made.strays} values of {path} are no numbers, and compare as"
                    " greater than any."
                )
        if not self.columns:
            self.columns[""] = Column("text", [None] * len(fields or ()))

    def heading(self, name: str) -> str:
        """A column of the answer, named as the query wrote it."""
        plain = name.replace(_FRACTION, "/").replace("`", "")
        return _TWIN.sub("", plain) if name in self.columns else plain

    def _declared(self) -> list[str]:
        return list(self._names.values()) or [""]

    def _column(self, path: str) -> str:
        if path not in self._names:
            plain = path.encode(errors="replace").decode().replace("\0", "")
            is_twin = plain.lower() in map(str.lower, self._names.values())
            self._names[path] = f"{plain}~{len(self._names)}" if is_twin else plain
        return self._names[path]

    def _bind(self, at: int) -> None:
        query, token = self._query, self._query[at]
        parts = token.parts
        is_bare = token.written == parts[0]
        token.sql = token.written if is_bare else ".".join(map(quoted, parts))
        if query[at - 1].word == "as":
            return
        for owner in (0, 1) if parts[1:] else (0,):
            if path := self._path(".".join(parts[owner:])):
                self._uses.setdefault(path, []).append(at)
                name = self._column(path)
                # A bare word may be one of SQL's own, though a field has that name too.
                if not is_bare or name.lower() != token.word:
                    token.sql = ".".join(map(quoted, [*parts[:owner], name]))
                if parts[-1].lower() != "value" or parts[:-1][owner:]:
                    return
        words = [part.lower() for part in parts[:2]]
        if "value" in words:
            inner = parts[words.index("value") + 1 :]
            alias = "" if words[0] == "value" else words[0]
            is_open = bool(inner) or query.opens(at)
            self._items[alias] = self._items.get(alias, False) or is_open
            if inner:
                item = ".".join(map(quoted, parts[: -len(inner)]))
                path = "$" + "".join(f'."{it}"' for it in inner)
                token.sql = f"json_extract({item}, {_literal(path)})"

    def _path(self, name: str) -> str | None:
        found = self._fields.spellings(name) if self._fields else []
        if found[1:]:
            raise refusal(
                f"Write {name} as one of {', '.join(found)}: their case differs."
            )
        return found[0] if found else None

    def _wants_names(self, at: int) -> bool:
        """Whether it takes a list's records for their names, as a result shows them."""
        if self._query.function(at) != "json_each":
            return False
        is_open = self._items.get(self._query.alias_after(at), self._items.get(""))
        # A subquery may hand the items on under another name, to be opened there.
        bound = {place for places in self._uses.values() for place in places}
        return is_open is False and not any(
            self._query.opens(n) and self._query[n].parts[-1].lower() != "value"
            for n in self._query.names()
            if n not in bound
        )

    def _check(self, at: int, path: str, column: Column) -> None:
        """Fits what a column is compared with to its kind, or refuses the comparison."""
        query = self._query
        others = query.compared(at)
        as_date = query.function(at) in _DATE_FUNCTIONS and query[at + 1].word == ")"
        as_date |= query[at - 4].word == "strftime" and query[at + 1].word == ")"
        as_date |= any(
            query[n].word in _DATE_FUNCTIONS[:2] and query[n + 1].word == "("
            for n in others
        )
        if column.kind == "number" and as_date:
            raise refusal(
                f"{path} holds numbers. As a time, it is"
                f" datetime({path} / {_unit(column)}, 'unixepoch')."
            )
        for token in (query[n] for n in others if query[n].kind == "text"):
            if column.kind == "json" and not token.text.startswith(("[", "{")):
                raise refusal(
                    f"{path} holds lists or records, which equal no text. Name a field"
                    f" of it, or for a list write: {EACH.format(path)}"
                )
            self._fit(token, path, column)
        is_not = query[at + 1].word in ("!=", "<>", "not")
        asks_null = any(token.word == "null" for token in query.tokens)
        if is_not and not asks_null and (nulls := column.cells.count(None)):
            self.notes.append(
                f"{path} is null in {nulls} rows, which {query[at + 1].written} leaves"
                f" out. To keep them, add OR {path} IS NULL."
            )

    def _fit(self, token: Token, path: str, column: Column) -> None:
        text = token.text
        moment = cells.moment(f"{text} 00:00" if cells.DAY.fullmatch(text) else text)
        if column.kind == "flag" and text.lower() in cells.FLAGS:
            token.sql = str(cells.FLAGS[text.lower()])
        elif moment and column.kind == "number":
            seconds = datetime.fromisoformat(f"{moment}Z").timestamp()
            token.sql = str(seconds * _unit(column))
        elif moment and column.kind == "moment":
            token.sql = _literal(moment)
        elif moment and column.kind == "day":
            token.sql = _literal(moment.removesuffix(" 00:00:00"))
        elif column.kind == "text" and text not in (held := set(column.cells)):
            alike = [it for it in held if it and it.lower() == text.lower()]
            if alike:
                self.notes.append(
                    f"No {path} is {clip(token.written, 60)}, but some are"
                    f" '{clip(min(alike), 60)}'. Case counts."
                )


def _rewritten(query: Query, at: int) -> str:
    """Where SQLite would give another answer than the one that is meant."""
    token = query[at]
    if token.written == "/":
        return _FRACTION
    if token.word in ("=", "==", "!=", "<>") and query[at + 1].word == "null":
        return " IS " if token.word in ("=", "==") else " IS NOT "
    if token.kind == "number" and token.word.isdecimal() and float(token.word) > 2**63:
        is_compared = query[at - 1].word in ("=", "==", "!=", "<>", "(", ",")
        return _literal(token.word) if is_compared else token.sql
    if token.kind == "text" and (moment := cells.moment(token.text)):
        return _literal(moment)
    if token.kind == "text" and _is_time_pattern(query, at):
        return _literal(_ISO_FORMAT.sub(r"\1 ", token.text).removesuffix("Z"))
    return token.sql


def _is_time_pattern(query: Query, at: int) -> bool:
    text = query[at].text
    if query.function(at) == "strftime":
        return "%dT%H:%M:%" in text
    return _ISO_FORMAT.match(text) is not None


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _unit(column: Column) -> int:
    """How many of a count since 1970 make a second."""
    numbers = (it for it in column.cells if isinstance(it, int | float))
    largest, unit = max(numbers, default=0), 1
    while largest >= _MILLISECONDS * unit and unit < 10**9:
        unit *= 1000
    return unit


def _name_of(value: Any) -> Any:
    """A result shows a record by its name, so a model takes the one for the other."""
    key = name_field(value) if isinstance(value, dict) else None
    return value[key] if key else value


def _names_in(value: Any) -> Any:
    return [_name_of(it) for it in value] if isinstance(value, list) else value

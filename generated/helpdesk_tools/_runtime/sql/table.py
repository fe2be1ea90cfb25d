"""Binds a query to a list's fields. The table has only the columns that the query names."""

import re
from collections.abc import Mapping
from typing import Any

from ..results.fields import name_field
from . import cells
from .cells import Column
from .comparisons import fit
from .engine import fault, quoted
from .faults import no_column
from .fields import Fields
from .inner import unknown_field, unmatched_items
from .query import Query, literal, refusal
from .rewrites import rewrite

_MOST_STARRED = 100
_OF_ITEMS = ("key", "value", "type", "atom")
_TWIN = re.compile(r"~\d+$")
_UNKNOWN = re.compile(r"no such column: (.*)")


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
        self._each_aliases = {
            query.alias_after(at)
            for at in query.names()
            if query.function(at) in ("json_each", "json_tree")
        }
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
        self._bound = {at for places in self._uses.values() for at in places}
        rewrite(query, self._bound)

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
        # The items of a list are read under other names than its own.
        spells_items = any(query.spells(n) for n in {*query.names()} - self._bound)
        opened = []
        for path, name in self._names.items():
            uses = self._uses.get(path, [])
            values = fields.values(path, names.get(path)) if fields else []
            if uses and not any(map(query.opens, uses)):
                values = [_name_of(it) for it in values]
            elif any(map(self._wants_names, uses)):
                values = [_names_in(it) for it in values]
            is_open = any(map(query.opens, uses))
            spelled = spells_items if is_open else any(map(query.spells, uses))
            made = cells.column(path, values, literals, spelled=spelled)
            self.columns[name] = made
            opened += [made] * (is_open or (made.kind == "json" and query.is_nested))
            # A subquery may give the name to a value of another kind.
            is_redefined = query.is_nested and path.lower() in query.aliases
            for at in () if is_redefined else uses:
                self.notes += fit(query, at, path, made)
            if uses and values and made.cells.count(None) == len(values):
                self.notes.append(f"{path} is null in every row.")
        if fields and (key := unknown_field(query, opened)):
            raise no_column(key, query, fields)
        self.notes += unmatched_items(query, opened)
        if not self.columns:
            self.columns[""] = Column("text", [None] * len(fields or ()))

    def heading(self, name: str) -> str:
        """A column of the answer, named as the query wrote it."""
        if name in self.columns or name.isidentifier():
            return _TWIN.sub("", name)
        return self._query.written(name) or name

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
        owners = (0, 1) if parts[1:] else (0,)
        is_item = parts[1:] and parts[0].lower() in self._each_aliases
        for owner in () if is_item and parts[1].lower() in _OF_ITEMS else owners:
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
                token.sql = f"json_extract({item}, {literal(path)})"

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
        return is_open is False and not any(
            self._query.opens(n) and self._query[n].parts[-1].lower() != "value"
            for n in self._query.names()
            if n not in self._bound
        )


def _name_of(value: Any) -> Any:
    """A result shows a record by its name, so a model takes the one for the other."""
    key = name_field(value) if isinstance(value, dict) else None
    return value[key] if key else value


def _names_in(value: Any) -> Any:
    return [_name_of(it) for it in value] if isinstance(value, list) else value

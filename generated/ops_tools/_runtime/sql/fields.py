"""The fields that a list's rows have, by dotted path: the API's, and those that results add."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from ..results.cleaning import clean, simplified
from ..results.fields import is_uuid, without_id
from ..results.links import with_linked_ids
from ..values import at, leaves, map_leaves
from .source import AllRows

if TYPE_CHECKING:
    from ..endpoint import Lookup

_SAMPLE = 20
_DEEPEST = 12
_MOST_SIBLINGS = 20
_MOST_LISTED = 1_500
"""Characters."""


class Fields:
    def __init__(self, read: AllRows) -> None:
        self.read, shape = read, read.shape
        rows = [it if isinstance(it, dict) else {"value": it} for it in read.rows]
        step = len(rows) // _SAMPLE + 1
        if any(_as_shown(it, read.url).keys() - it.keys() for it in rows[::step]):
            rows = [_as_shown(it, read.url) | it for it in rows]
        self._rows = rows
        self._filled: Counter[str] = Counter()
        """How many values each path has. One that is always null has none."""
        self.records: set[str] = set()
        self.lists: set[str] = set()
        for row in rows:
            self._note(row, "", 0)
        self._sources = {path: path for path in self._filled}
        self._lookups: dict[str, Lookup] = {}
        for path, lookup in shape.names.items():
            self._add_names(path, lookup)
        for old, name in shape.rename.items():
            self._add_rename(old, ".".join([*old.split(".")[:-1], name]))
        # Many servers leave out a field that has no value.
        for path in (*shape.row, *shape.item, *shape.drop):
            self._sources.setdefault(path.removesuffix(".*"), path.removesuffix(".*"))
        self._spellings: dict[str, list[str]] = {}
        for path in self._sources:
            self._spellings.setdefault(path.lower(), []).append(path)

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[str]:
        return iter(self._sources)

    def spellings(self, name: str) -> list[str]:
        """The paths that a name may mean. Case counts only where it has to."""
        if name in self._sources:
            return [name]
        parent = name.rpartition(".")[0]
        while parent and parent not in self._sources:
            parent = parent.rpartition(".")[0]
        # Whatever a record's fields are, they are null where it is.
        if parent and not self._filled[self._sources[parent]]:
            return [name]
        return self._spellings.get(name.lower(), [])

    def values(self, path: str, names: Mapping[str, str] | None = None) -> list[Any]:
        source = self._sources.get(path, path)
        values = [at(row, source) for row in self._rows]
        if not names:
            return values
        named = map_leaves(values, lambda it: names.get(it, it))
        return list(named)

    def ids(self, path: str) -> "tuple[Lookup | None, set[str]]":
        """Those that a path shows as names, and the list that has the names."""
        if path not in self._lookups:
            return None, set()
        return self._lookups[path], set(filter(is_uuid, leaves(self.values(path))))

    def flat(self) -> list[str]:
        """The columns of `SELECT *`, the fullest first."""
        paths = (it for it in self._filled if it and not self._is_nested(it))
        return sorted(paths, key=lambda it: not self._filled[it])

    def listed(self) -> str:
        """For a model that has to choose. A map shows only its commonest keys."""
        siblings: Counter[str] = Counter()
        shown, room = [], _MOST_LISTED
        paths = [it for it in self._sources if self._sources[it] not in self.records]
        paths.sort(key=lambda it: (it.count("."), self._is_rare(it)))
        for path in paths:
            parent = path.rpartition(".")[0]
            siblings[parent] += 1
            if room > 0 and not (parent and siblings[parent] > _MOST_SIBLINGS):
                shown.append(self._described(path))
                room -= len(shown[-1]) + 2
        others = len(paths) - len(shown)
        return ", ".join(shown) + (f" and {others} more" if others else "")

    def _is_rare(self, path: str) -> bool:
        return 10 * self._filled[self._sources[path]] < len(self._rows)

    def _is_nested(self, path: str) -> bool:
        """Whether it is a record, whose fields stand for it, or lies inside a list."""
        return path in self.records or self.list_around(path) is not None

    def list_around(self, path: str) -> str | None:
        parts = self._sources.get(path, path).split(".")
        parents = (".".join(parts[:n]) for n in range(1, len(parts)))
        return next((it for it in parents if it in self.lists), None)

    def _described(self, path: str) -> str:
        name = path if path.replace(".", "_").isidentifier() else f'"{path}"'
        is_list = self._sources[path] in self.lists or self.list_around(path)
        return f"{name} (list)" if is_list else name

    def _note(self, record: dict[str, Any], prefix: str, depth: int) -> None:
        filled = self._filled
        for key, value in record.items():
            path = prefix + key
            filled[path] += value is not None and value != [] and value != {}
            if isinstance(value, list):
                self.lists.add(path)
                inside: Iterable[Any] = value
            elif isinstance(value, dict) and value:
                self.records.add(path)
                inside = (value,)
            else:
                continue
            for child in inside if depth < _DEEPEST else ():
                if isinstance(child, dict):
                    self._note(child, f"{path}.", depth + 1)

    def _add_names(self, path: str, lookup: "Lookup") -> None:
        name = without_id(path)
        if name == path:
            self._sources.setdefault(f"{path}_id", path)
        elif name in self._sources:
            return
        self._sources[name], self._lookups[name] = path, lookup

    def _add_rename(self, old: str, new: str) -> None:
        if new in self._sources:
            return
        self._sources[new] = self._sources.get(old, old)
        if old in self._lookups:
            self._lookups[new] = self._lookups[old]
        for path in [it for it in self._sources if it.startswith(f"{old}.")]:
            self._sources[new + path.removeprefix(old)] = self._sources[path]


def _as_shown(row: dict[str, Any], url: str) -> dict[str, Any]:
    """As a result starts from it, with JSON:API's `attributes` brought up and so on."""
    return dict(simplified(with_linked_ids(clean(row), url)))

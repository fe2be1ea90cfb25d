"""The rows of a list as its pages come, each row once."""

from typing import Any

from ..values import digest, to_json

_IDS = ("id", "uuid", "_id", "ID", "Id", "gid", "sid", "pk")
_KINDS = ("type", "kind", "object", "media_type", "_index")
_FINGERPRINT = 6


class Rows:
    def __init__(self, follows: str = "") -> None:
        """`follows` is the fingerprint of a row that was shown just before these."""
        self._follows = follows
        self.items: list[Any] = []
        self.reordered = False
        """Whether a row came again out of order, so that another may never come."""
        self._keys: list[str] = []
        self._places: dict[str, int] = {}
        self._distinct = True
        """Whether rows can be told apart: no page has held two that are alike."""

    def add(self, rows: list[Any], overlap: int) -> int:
        """Gives how many at their start were the last ones read already."""
        keys = [_key(row) for row in rows]
        self._distinct = self._distinct and len(set(keys)) == len(keys)
        # Rows added further up push the last of one page onto the next.
        if self._distinct and keys and keys[0] in self._places:
            overlap = len(self._keys) - self._places[keys[0]]
        if not overlap or keys[:overlap] != self._keys[-overlap:]:
            overlap = 0
        if self._follows and self._distinct and rows and _id(rows[0]) is not None:
            prints, follows, self._follows = (
                [*map(_fingerprint, keys)],
                self._follows,
                "",
            )
            overlap = prints.index(follows) + 1 if follows in prints else 0
        for row, key in zip(rows[overlap:], keys[overlap:], strict=True):
            if self._distinct and key in self._places and _id(row) is not None:
                self.reordered = True
                continue
            self._places[key] = len(self.items)
            self._keys.append(key)
            self.items.append(row)
        return overlap

    def ends_in_new_row(self, page: list[Any]) -> bool:
        """Of a page that was read before."""
        if not page or _key(page[-1]) in self._places:
            return False
        # Rows with no id all look new if they hold a field that changes with each reply.
        is_steady = any(_key(row) in self._places for row in page)
        return is_steady or _id(page[-1]) is not None

    def fingerprint(self, index: int) -> str:
        return _fingerprint(self._keys[index])

    def find(self, fingerprint: str, expected: int) -> int | None:
        """Where that row is now: the nearest to where it was."""
        near = sorted(range(len(self.items)), key=lambda it: abs(it - expected))
        return next((it for it in near if self.fingerprint(it) == fingerprint), None)


def _fingerprint(key: str) -> str:
    return digest(key)[:_FINGERPRINT]


def _id(row: Any) -> Any:
    fields = row if isinstance(row, dict) else {}
    return next((fields[name] for name in _IDS if fields.get(name) is not None), None)


def _key(row: Any) -> str:
    """The same after a change to the row, if it has an id."""
    id = _id(row)
    return to_json(row) if id is None else repr([id, *map(row.get, _KINDS)])

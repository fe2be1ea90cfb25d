"""Finds the keys that a script asks for with `.get` and that no data has.

Results show `owner` for `owner_id`, and a nested field as `picker.name`. In a script either
would pass as None in every row, and give a count of 0.
"""

import re
from typing import Any

from ..errors import clip, nearest

_ASKED = re.compile(r"""\.get\(\s*["']([\w.@$-]+)["']""")
_MOST_TOLD = 3


class Keys:
    def __init__(self, code: str) -> None:
        # A key that the script spells elsewhere may be one of its own dicts.
        rest = _ASKED.sub("", code)
        self._unseen = {
            key: None
            for key in _ASKED.findall(code)
            if not re.search(rf"""["']{re.escape(key)}["']\s*(:|\]\s*=[^=])""", rest)
        }
        self._seen: set[str] = set()

    def notice(self, value: Any) -> None:
        """A value counts too, since scripts make dicts of those."""
        if not self._unseen:
            return
        if isinstance(value, str):
            self._unseen.pop(value, None)
        elif isinstance(value, dict):
            self._seen.update(value)
            for part in (*value, *value.values()):
                self.notice(part)
        elif isinstance(value, list):
            for part in value:
                self.notice(part)

    def advice(self) -> list[str]:
        unseen = list(self._unseen)[:_MOST_TOLD] if self._seen else []
        return [
            f"No row has the key `{clip(it, 60)}`.{self._meant(it)}" for it in unseen
        ]

    def _meant(self, key: str) -> str:
        if "." in key:
            return " A nested field is a dict within the row."
        ids = [it for it in (f"{key}_id", f"{key}Id") if it in self._seen]
        close = ids or nearest(key, sorted(self._seen)[:5_000], 1)
        return f" You may mean `{clip(close[0], 60)}`." if close else ""

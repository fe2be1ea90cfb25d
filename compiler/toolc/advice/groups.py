"""Narrows a catalog that is too large for one brief, by the starts of its paths."""

import re
from collections.abc import Sequence

from toolc.advice.catalog import Item
from toolc.advice.lines import as_data
from toolc.diagnostics import Place, refuse, suggest

_BELOW = "/*"
_MOST_GROUPS = 400
_LARGEST_GROUP = 40
_SAMPLES = 4


def group_lines(items: Sequence[Item]) -> list[str]:
    lines = []
    for name, members in sorted(_groups(items).items()):
        names = sorted((item.name for item in members), key=len)[:_SAMPLES]
        lines.append(f"{as_data(name, 400)} ({len(members)}): {', '.join(names)}")
    return lines


def narrowed(items: Sequence[Item], groups: Sequence[str]) -> list[Item]:
    for group in groups:
        if not any(_holds(group, item) for item in items):
            next_step = suggest(group, _groups(items), "Copy one from the first brief.")
            message = f"No operation is in the group {group!r}."
            raise refuse("unknown-group", Place("--group"), message, next_step)
    return [it for it in items if not groups or any(_holds(g, it) for g in groups)]


def named_groups(answer: str, items: Sequence[Item]) -> list[str]:
    """Those that an answer names, however it is laid out."""
    words = dict.fromkeys(re.findall(r"""/[^\s"'`,\]]*""", answer))
    known = _groups(items)
    return [word for word in words if word in known]


def _holds(group: str, item: Item) -> bool:
    if group.endswith(_BELOW):
        return f"{item.path}/".startswith(group[:-1])
    return item.path == group


def _groups(items: Sequence[Item]) -> dict[str, list[Item]]:
    """The largest is split by its next segment, for as long as the list stays short."""
    groups, whole = {_BELOW: list(items)}, set[str]()
    while large := [
        name
        for name, members in groups.items()
        if len(members) > _LARGEST_GROUP and name.endswith(_BELOW) and name not in whole
    ]:
        name = max(large, key=lambda name: len(groups[name]))
        start = name.removesuffix(_BELOW)
        parts: dict[str, list[Item]] = {}
        for item in groups[name]:
            _, _, rest = item.path.removeprefix(start).partition("/")
            head = rest.partition("/")[0]
            part = f"{start}/{head}{_BELOW}" if head else item.path
            parts.setdefault(part, []).append(item)
        if len(groups) > 1 and len(groups) + len(parts) > _MOST_GROUPS:
            whole.add(name)
        else:
            del groups[name]
            groups |= parts
    return groups

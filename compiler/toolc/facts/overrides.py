"""The facts that toolc.yaml and x-toolc state, and a fact as they would spell it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from msgspec import Struct

from toolc.config.load import ToolEntry, last_to_set, overreach
from toolc.diagnostics import Diagnostic, Place
from toolc.facts.decide import decide_one
from toolc.facts.identifiers import stated_identifiers
from toolc.facts.list_settings import (
    read_ignores,
    read_paging,
    read_rows,
    spell_paging,
    spell_rows,
)
from toolc.facts.model import Api, Fact, Operation, strictness
from toolc.frozen import replace

_T = TypeVar("_T")


class _Setting(Struct, frozen=True):
    read: Callable[[Operation, Any, Place], Any] = lambda op, said, place: said
    spell: Callable[[Any], Any] = lambda value: value
    caution: Callable[[Any], int] | None = None
    """Ranks values by how safe they are to be wrong about. A vendor cannot lower it."""


_SETTINGS = {
    "rows": _Setting(read_rows, spell_rows),
    "paging": _Setting(read_paging, spell_paging),
    "effect": _Setting(caution=strictness),
    "update": _Setting(caution=(False, "patches", "replaces").index),
    "identifiers": _Setting(read=stated_identifiers),
    "write": _Setting(caution=lambda kind: kind != "sets"),
    "ignores": _Setting(read_ignores, list),
}


def with_overrides(api: Api, entries: Mapping[str, Sequence[ToolEntry]]) -> Api:
    """`entries` are by operation, and a later one wins."""
    operations, ignored = dict(api.operations), list[Diagnostic]()
    for key, about in entries.items():
        op, known = operations[key], dict[str, Fact[Any]]()
        for name, setting in _SETTINGS.items():
            for entry in (it for it in about if getattr(it.config, name) is not None):
                place = entry.place(name)
                value = setting.read(op, getattr(entry.config, name), place)
                found = getattr(op.facts, name)
                is_settled = entry.source == "advice" and found.sure
                if is_settled and value == found.value:
                    continue
                fact = stated(value, [entry], name)
                after = decide_one(api, op, known | {name: fact})
                if entry.untrusted and (
                    _is_milder(setting, value, found)
                    or _follows_milder(op, after)
                    or (is_settled and not setting.caution)
                ):
                    ignored.append(overreach(name, place, entry.source))
                    continue
                known[name] = fact
                op = operations[key] = after
    return replace(api, operations=operations, warnings=(*api.warnings, *ignored))


def stated(value: _T, entries: Sequence[ToolEntry], name: str) -> Fact[_T]:
    """The fact that the last entry to set `name` states."""
    entry = last_to_set(name, entries)
    if entry.source == "spec":
        return Fact.of_spec(value, "Its x-toolc says so.")
    if entry.source == "advice":
        # A name or a place on the surface is a choice. Of the API, a model only guesses.
        reason = entry.why or "The advice says so, and gives no reason."
        return Fact(value, "advice", reason, sure=name not in _SETTINGS)
    return Fact(value, "config", "toolc.yaml says so.", True)


def as_config(name: str, value: Any) -> Any:
    """What a tool's entry in toolc.yaml holds under `name`, to set that value."""
    return _SETTINGS.get(name, _Setting()).spell(value)


def _follows_milder(before: Operation, after: Operation) -> bool:
    """As when stated `rows` or `paging` would make a POST pass for a list."""
    if after.effect != before.effect:
        return strictness(after.effect) < strictness(before.effect)
    return before.is_unsure_read and not after.is_unsure_read


def _is_milder(setting: _Setting, value: Any, found: Fact[Any]) -> bool:
    """To make the mildest value sure lifts a safeguard too."""
    if setting.caution is None:
        return False
    said = setting.caution(value)
    return said < setting.caution(found.value) or (said == 0 and not found.sure)

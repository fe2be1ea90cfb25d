"""The facts that toolc.yaml and x-toolc state, and a fact as they would spell it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from toolc.config.load import ToolEntry, overreach
from toolc.diagnostics import Diagnostic, Place
from toolc.facts.decide import decide_one
from toolc.facts.model import Api, Fact, Operation, strictness


@dataclass(frozen=True)
class _Setting:
    read: Callable[[Operation, Any, Place], Any] = lambda op, said, place: said
    spell: Callable[[Any], Any] = lambda value: value
    caution: Callable[[Any], int] | None = None
    """Ranks values by how safe they are to be wrong about. A vendor cannot lower it."""


_SETTINGS = {"effect": _Setting(caution=strictness)}


def with_overrides(api: Api, entries: Mapping[str, Sequence[ToolEntry]]) -> Api:
    """`entries` are by operation, and a later one wins."""
    operations, ignored = dict(api.operations), list[Diagnostic]()
    for key, about in entries.items():
        op, known = operations[key], dict[str, Fact[Any]]()
        for name, setting in _SETTINGS.items():
            for entry in (it for it in about if getattr(it.config, name) is not None):
                place = entry.place(name)
                value = setting.read(op, getattr(entry.config, name), place)
                if not entry.from_spec:
                    known[name] = Fact(value, "config", "toolc.yaml says so.", True)
                elif _is_milder(setting, value, getattr(op.facts, name)):
                    ignored.append(overreach(name, place))
                    continue
                else:
                    known[name] = Fact(value, "spec", "Its x-toolc says so.", True)
                op = operations[key] = decide_one(api, op, known)
    return replace(api, operations=operations, warnings=(*api.warnings, *ignored))


def as_config(name: str, value: Any) -> Any:
    """What a tool's entry in toolc.yaml holds under `name`, to set that value."""
    return _SETTINGS[name].spell(value)


def _is_milder(setting: _Setting, value: Any, found: Fact[Any]) -> bool:
    """To make the mildest value sure lifts a safeguard too."""
    if setting.caution is None:
        return False
    said = setting.caution(value)
    return said < setting.caution(found.value) or (said == 0 and not found.sure)

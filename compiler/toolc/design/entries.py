"""Which entries of the config's `tools` are about a tool, and what they say together."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from toolc.config.load import ToolEntry
from toolc.config.model import ArgumentConfig, ToolConfig
from toolc.design.names.arguments import argument_name, free_name
from toolc.design.names.locked import Names
from toolc.diagnostics import LOST_GUARD, Diagnostic, suggest
from toolc.facts.model import Api, Operation
from toolc.frozen import replace
from toolc.openapi.model import Slot
from toolc.words import snake

_Section = TypeVar("_Section", ToolConfig, ArgumentConfig)
_GUARDS = ("approval", "drop", "effect", "reason", "update", "write")


class Entries:
    """A key means an operation if it can; else the tool that toolc named so; else an alias."""

    def __init__(self, api: Api, prefix: str, entries: Sequence[ToolEntry]) -> None:
        self._api, self._prefix, self._entries = api, prefix, entries
        self._unused = dict.fromkeys(entries)
        self._by_key: dict[str, list[ToolEntry]] = {}
        for entry in entries:
            operation = api.find(entry.key)
            key = operation.key if operation else self._full(entry.key)
            self._by_key.setdefault(key, []).append(entry)

    def about(
        self, keys: Iterable[str], aliases: Iterable[str], claimed: set[str]
    ) -> tuple[ToolEntry, ...]:
        """`claimed` are the names that toolc gave, which no alias or new name can mean."""
        keys = (*keys, *(alias for alias in aliases if alias not in claimed))
        found = [entry for key in keys for entry in self._by_key.get(key, ())]
        new_names = {self._full(e.config.name) for e in found if e.config.name}
        for name in new_names - claimed:
            # One that renames or drops may be making room for this tool.
            found += (
                entry
                for entry in self._by_key.get(name, ())
                if not (entry.config.name or entry.config.drop)
            )
        for entry in found:
            self._unused.pop(entry, None)
        return tuple(sorted(set(found), key=self._entries.index))

    def unmatched(self, names: Iterable[str]) -> Iterator[Diagnostic]:
        operations = self._api.operations.values()
        known = [key for op in operations for key in (op.key, op.operation_id) if key]
        known += (name.removeprefix(f"{self._prefix}_") for name in sorted(names))
        for entry in self._unused:
            stem = entry.key.removeprefix(f"{self._prefix}_")
            guard = _guard(entry.config)
            lost = (
                f"its `{guard}` would not hold" if guard else "its settings do nothing"
            )
            yield Diagnostic(
                LOST_GUARD if guard else "config-no-match",
                entry.place(),
                f"{entry.key!r} matches no tool or operation of this build, so {lost}.",
                suggest(stem, known, "Correct or remove it."),
            )

    def _full(self, name: str) -> str:
        return f"{self._prefix}_{name.removeprefix(f'{self._prefix}_')}"


def _guard(config: ToolConfig) -> str | None:
    """A setting without which a model could do what the user forbade."""
    said = (name for name in _GUARDS if getattr(config, name) is not None)
    limits = filter(None, map(argument_guard, config.arguments.values()))
    return next(said, next(limits, None))


def argument_guard(config: ArgumentConfig) -> str | None:
    said = (name for name in ("enum", "value") if getattr(config, name) is not None)
    return next(said, "hide" if config.hide else None)


def joined(
    entries: Sequence[ToolEntry],
    operations: Iterable[Operation],
    before: Names | None,
) -> ToolConfig:
    """Setting by setting, a later entry wins. Arguments come under the API's names."""
    config = ToolConfig()
    said = [pair for entry in entries for pair in entry.config.arguments.items()]
    wire_names = _wire_names(operations, before, said) if said else {}
    arguments: dict[str, ArgumentConfig] = {}
    for key, argument in said:
        name = wire_names.get(key, key)
        arguments[name] = _over(arguments.get(name, ArgumentConfig()), argument)
    for entry in entries:
        config = _over(config, entry.config)
    return replace(config, arguments=arguments) if said else config


def _over(under: _Section, over: _Section) -> _Section:
    return replace(under, **{k: v for k, v in vars(over).items() if v is not None})


def _wire_names(
    operations: Iterable[Operation],
    before: Names | None,
    said: Sequence[tuple[str, ArgumentConfig]],
) -> Mapping[str, str]:
    """By every other spelling that fits all the slots of that wire name."""
    spellings: dict[str, set[str]] = {}
    for op in operations:
        for slot in op.inputs:
            if slot.name is not None:
                own = {slot.name, *_spellings(op, slot, before)}
                own |= {it.name for key, it in said if key in own and it.name}
                spellings[slot.name] = spellings.get(slot.name, own) & own
    found = {one: name for name, all in spellings.items() for one in all}
    return found | {name: name for name in spellings}


def _spellings(op: Operation, slot: Slot, before: Names | None) -> Iterator[str]:
    yield snake(slot.name or "")
    for takes_name in (True, False):
        preferred = argument_name(op, slot, takes_name=takes_name)
        yield from (preferred, free_name(preferred, slot, frozenset()))
    for (location, wire_name, _), name in before.arguments.items() if before else ():
        if (location, wire_name) == slot:
            yield name

"""Which names and ids advice may use: none that means, or has meant, another tool."""

import re
from collections.abc import Iterator, Mapping

from toolc.config.advice import Advice, Trail
from toolc.config.load import Settings
from toolc.config.validate import without_blanks
from toolc.design.builtins import builtin_names
from toolc.design.names.locked import Locked
from toolc.design.names.shifted_ids import references
from toolc.design.operations import NamedOperations
from toolc.diagnostics import Diagnostic
from toolc.facts.model import Api
from toolc.frozen import replace
from toolc.words import snake

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]*")


def without_shifted_ids(
    advice: Advice, api: Api, locked: Locked, earlier: Mapping[str, str]
) -> Advice:
    """`earlier` are the last build's meanings, which last as long as the ids are used."""
    meanings, faults = {}, []
    for text, trail in references(without_blanks(advice.held)):
        name, op = text.strip().casefold(), api.find(text.strip())
        if name in earlier:
            meanings[name] = locked.moves.get(earlier[name], earlier[name])
        elif op and name == op.operation_id.casefold():
            meanings[name] = op.key
        if op and (was := meanings.get(name, op.key)) != op.key:
            message = f"{text.strip()!r} meant {was}, and is now the id of {op.key}."
            faults.append(advice.fault(trail, message, "Write the method and path."))
    return replace(advice.without(faults), meanings=meanings)


def name_faults(
    advice: Advice, api: Api, named: NamedOperations, settings: Settings
) -> Iterator[Diagnostic]:
    """`named` and `settings` are without the advice."""
    full = named.full_name
    declared = {full(snake(name)) for name in settings.config.workflows}
    advised = {full(snake(key)) for key in advice.held.get("workflows") or ()}
    # Each name's owner: an operation by its key, or a workflow by its first name.
    owners = {name: name for name in named.taken}
    for tool in named.locked.tools:
        owner = tool.get("renamed_from", tool["name"])
        if tool["origin"] == "operation":
            owner = named.locked.moves.get(
                tool["operation"], "an operation that is gone"
            )
        elif "declared_as" not in tool and owner in advised:
            owner = f"the workflow {owner}"
        owners |= dict.fromkeys((tool["name"], *tool.get("aliases", ())), owner)
    owners |= {name: key for key, name in named.names.items()}
    for key, config in named.configs.items():
        owners |= {full(config.name): key} if config.name else {}
    owners |= dict.fromkeys(builtin_names(named.prefix), "a built-in tool")

    def claim(trail: Trail, name: str, owner: str) -> Iterator[Diagnostic]:
        if not _NAME.fullmatch(name):
            message = f"{name!r} is not a tool's name."
            yield advice.fault(trail, message, "Use letters, digits and underscores.")
        elif (holder := owners.setdefault(full(name), owner)) != owner:
            message = f"The name {name!r} belongs to {holder}."
            yield advice.fault(trail, message, "Choose another name.")

    seen = set()
    for key in advice.held.get("workflows") or ():
        name = full(snake(key))
        if name not in declared:
            yield from claim(
                ("workflows", key), snake(key), key * (name in seen) or name
            )
        seen.add(name)
    for key, entry in (advice.held.get("tools") or {}).items():
        op, said = api.find(key), entry or {}
        owner = op.key if op else owners.get(full(key), full(key))
        if owner == "a built-in tool":
            message = "Advice has no say about a built-in tool."
            yield advice.fault(("tools", key), message, "Remove it.")
        elif owner in declared:
            for setting in sorted(said.keys() - {"visible"}):
                message = "The workflow's own declaration outranks advice."
                yield advice.fault(("tools", key, setting), message, "Remove it.")
        elif said.get("name"):
            yield from claim(("tools", key, "name"), said["name"], owner)

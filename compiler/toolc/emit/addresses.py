"""Where each tool and each operation's Endpoint stand in the code, from build to build."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from msgspec import Struct

from toolc.design.arguments.signatures import HELPER_NAMES, MODULE_NAMES
from toolc.design.model import Draft, Toolset
from toolc.design.names.locked import Locked
from toolc.design.names.tools import module_name
from toolc.emit.python import Namespace

_IMPORTED = ("ANY", "tool", "str", "int", "float", "bool", "list", "dict")


class Address(NamedTuple):
    """Where something is in a package's code: `tools/<module>.py`, under this name."""

    module: str
    name: str


class Addresses(Struct, frozen=True):
    tools: Mapping[str, Address]
    """By name."""
    endpoints: Mapping[str, Address]
    """By operation: what custom.py may import. Other modules that call it have a copy."""


def assign_addresses(toolset: Toolset, locked: Locked) -> Addresses:
    kept = {
        locked.moves.get(key, key): Address(about["module"], about["constant"])
        for key, about in locked.records.items()
        if about.keys() >= {"module", "constant"}
    }
    operations = toolset.api.operations
    homes = {key: kept[key].module for key in operations if key in kept}
    drafts = sorted(
        (t.draft for t in toolset.tools), key=lambda d: d.origin != "operation"
    )

    def module_of(draft: Draft) -> str:
        before = locked.workflows.get(draft.workflow.name or draft.anchor.key)
        if before and draft.origin != "operation":
            return before.module
        return homes.get(draft.anchor.key) or module_name(draft.anchor)

    tools: dict[str, Address] = {}
    reserved = (*_IMPORTED, *MODULE_NAMES, *HELPER_NAMES)
    functions: dict[str, Namespace] = defaultdict(lambda: Namespace(reserved))
    for draft in drafts:
        module = module_of(draft)
        stem = draft.name.removeprefix(f"{toolset.name}_")
        tools[draft.name] = Address(
            module, str(functions[module].claim(stem, f"{stem}_tool"))
        )
        homes.setdefault(draft.anchor.key, module)
    for draft in drafts:
        for step in draft.workflow.steps:
            homes.setdefault(step.operation, tools[draft.name].module)

    # Those of operations that have gone stay taken, so that an old import fails.
    constants = Namespace([*reserved, *(address.name for address in kept.values())])
    endpoints = {key: kept[key] for key in operations if key in kept}
    for key in sorted(operations.keys() - kept.keys()):
        constant = str(constants.claim(toolset.stems[key].upper()))
        endpoints[key] = Address(
            homes.get(key) or module_name(operations[key]), constant
        )
    return Addresses(tools, endpoints)

"""Lookups that toolc.yaml asks for."""

from collections.abc import Iterator, Mapping

from toolc.config.load import Settings
from toolc.config.model import ToolConfig
from toolc.diagnostics import refuse, suggest
from toolc.evidence.plan import Listing, Lookup
from toolc.spec.model import Api
from toolc.words import snake
from toolc.workflows.listings import listing_of
from toolc.workflows.lookups import lookup_through


def configured_lookups(
    api: Api, configs: Mapping[str, ToolConfig], settings: Settings
) -> Iterator[Lookup]:
    for key, config in configs.items():
        op = api.operations[key]
        for name, argument in config.arguments.items():
            slots = (s for s in op.inputs if name in (s.name, snake(s.name or "")))
            if argument.lookup and (slot := next(slots, None)):
                listing = _listing(api, name, argument.lookup, settings)
                yield lookup_through(api, op, slot, listing, "declared")


def _listing(api: Api, name: str, reference: str, settings: Settings) -> Listing:
    source = api.find(reference)
    if source and (listing := listing_of(api, source)):
        return listing
    entries = settings.config.tools.items()
    key = next(key for key, entry in entries if name in entry.arguments)
    lists = (
        op.operation_id or op.key
        for op in api.operations.values()
        if listing_of(api, op)
    )
    raise refuse(
        "invalid-lookup",
        settings.place("tools", key, "arguments", name, "lookup"),
        f"{reference!r} is not a read whose rows have an id and a name.",
        suggest(
            reference, lists, "Name a list operation, by its id or method and path."
        ),
    )

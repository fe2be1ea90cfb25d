"""Lookups that toolc.yaml asks for."""

from collections.abc import Iterator, Mapping

from toolc.config.load import Settings
from toolc.config.model import ToolConfig
from toolc.diagnostics import refuse, suggest
from toolc.facts.model import Api
from toolc.workflows.inferred.listings import listing_of, row_schema
from toolc.workflows.inferred.lookups import lookup_through
from toolc.workflows.model import Listing, Lookup


def configured_lookups(
    api: Api, configs: Mapping[str, ToolConfig], settings: Settings
) -> Iterator[Lookup]:
    for key, config in configs.items():
        op = api.operations[key]
        for name, argument in config.arguments.items():
            slots = (s for s in op.inputs if s.name == name)
            if argument.lookup and (slot := next(slots, None)):
                listing = _listing(api, argument.lookup, settings)
                yield lookup_through(api, op, slot, listing, "declared")


def _listing(api: Api, reference: str, settings: Settings) -> Listing:
    source = api.find(reference)
    if source and (listing := listing_of(api, source)):
        return listing
    place = next(
        entry.place("arguments", name, "lookup")
        for entry in settings.tools
        for name, argument in entry.config.arguments.items()
        if argument.lookup == reference
    )
    if source and source.rows is not None and not row_schema(source).properties:
        raise refuse(
            "invalid-lookup",
            place,
            f"The spec does not say which fields the rows of {reference!r} have.",
            "Build without this `lookup`, and run `toolc probe`, which learns them.",
        )
    lists = (
        op.operation_id or op.key
        for op in api.operations.values()
        if listing_of(api, op)
    )
    raise refuse(
        "invalid-lookup",
        place,
        f"{reference!r} is not a read whose rows have an id and a name.",
        suggest(
            reference, lists, "Name a list operation, by its id or method and path."
        ),
    )

"""Designs the Toolset: names, then arguments, shapes, definitions and the surface."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from toolc.config.load import Settings
from toolc.config.schemes import given_origins
from toolc.design.arguments.signatures import Signatures
from toolc.design.arguments.sql import explained_once
from toolc.design.builtins import builtins
from toolc.design.centrality import centrality
from toolc.design.changes import with_changes
from toolc.design.definitions import Definer
from toolc.design.drafts import Drafter
from toolc.design.endpoints import Wirer, Wiring
from toolc.design.masking import Masking
from toolc.design.model import Draft, Toolset
from toolc.design.operations import NamedOperations
from toolc.design.origins import unlisted_origins
from toolc.design.related_tools import RelatedTools, required_handles
from toolc.design.room import with_room
from toolc.design.shapes.entities import ShapeDesign, Shapes
from toolc.design.stale import stale_config
from toolc.design.surface import choose_surface
from toolc.facts.model import Api
from toolc.facts.secrets import ordinary_names, secret_places
from toolc.openapi.model import Slot
from toolc.runtime import endpoint as runtime
from toolc.runtime.http.servers import origin
from toolc.workflows.inferred.lookups import listing_for
from toolc.workflows.mined.findings import Mined
from toolc.workflows.model import Listing, Lookup, Workflow


def design(
    api: Api,
    named: NamedOperations,
    settings: Settings,
    workflows: Sequence[Workflow],
    lookups: Mapping[tuple[str, Slot], Lookup],
    mined: Mined,
) -> Toolset:
    config, prefix, drafter = settings.config, named.prefix, Drafter(api, named)
    drafts = drafter.drafts(workflows)
    related = RelatedTools(drafts, named.stems)
    wirer = Wirer(api, config.inject, mined)
    before = named.locked.operations
    wirings = {
        key: wirer.wire(op, named.configs[key], related.witness(op), before.get(key))
        for key, op in api.operations.items()
    }
    wirings = with_changes(api, wirings, named.configs)
    signatures = Signatures(api, wirings, lookups, named.configs)
    drafts = [signatures.sign(draft, drafter.argument_names(draft)) for draft in drafts]

    handles = required_handles(drafts)
    secrets, masking = secret_places(api), Masking(api, settings)
    shaper = Shapes(
        api, config.shapes, mined, handles, partial(listing_for, api), secrets
    )
    shapes = {key: shaper.of(op) for key, op in api.operations.items()}

    definer = Definer(api, prefix, related, wirings, shapes, named.locked.shown)
    tools = [definer.full(draft) for draft in drafts]
    tools = choose_surface(
        api,
        prefix,
        tools,
        with_room(definer, tools),
        mined,
        centrality(api),
        named.locked.visible,
    )
    tools = explained_once(tools)
    endpoints = {key: wiring.endpoint for key, wiring in wirings.items()}
    security = wirer.credentials.usual(endpoints.values())
    schemes = sorted(wirer.credentials.schemes.items())
    trusted = given_origins(config) - {origin(api.server), *config.allow_origins}
    connection = runtime.Api(
        prefix,
        None,
        api.server,
        tuple(wirer.scopes.for_login(scheme, drafts) for _, scheme in schemes),
        security,
        (*config.allow_origins, *sorted(trusted)),
        config.anthropic_strict,
        secrets,
        ordinary_names(api),
        masking.mask,
        masking.unmask,
    )
    return Toolset(
        name=prefix,
        api=api,
        connection=connection,
        tools=tuple(tools),
        builtins=builtins(named.builtin_names, named.builtin_entries, tools),
        stems=named.stems,
        endpoints=endpoints,
        lookups={
            listing: _lookup(listing, wirings, related)
            for listing in _listings(drafts, shapes)
        },
        shapes=shapes,
        definitions=definer.shared(),
        excluded=tuple(
            sorted((*api.excluded, *drafter.dropped()), key=lambda e: e.operation)
        ),
        mined=mined,
        warnings=(
            *drafter.warnings(),
            *unlisted_origins(api, connection, endpoints),
            *masking.warnings(),
            *stale_config(settings, api, prefix, drafts, shaper),
        ),
    )


def _listings(
    drafts: Sequence[Draft], shapes: Mapping[str, ShapeDesign | None]
) -> Iterator[Listing]:
    for draft in drafts:
        yield from (a.lookup.listing for a in draft.arguments if a.lookup)
    for shape in {s.constant: s for s in shapes.values() if s}.values():
        yield from shape.arguments.get("names", {}).values()


def _lookup(
    listing: Listing, wirings: Mapping[str, Wiring], related: RelatedTools
) -> runtime.Lookup:
    tool = related.plain.get(listing.operation)
    return runtime.Lookup(
        listing.noun,
        wirings[listing.operation].endpoint,
        id=listing.id_field,
        names=listing.name_fields,
        search=listing.search,
        by_id=wirings[listing.by_id].endpoint if listing.by_id else None,
        query=dict(listing.query),
        tool=tool.name if tool else None,
    )

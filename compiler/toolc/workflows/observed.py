"""Workflows and lookups, held to what the server was seen to do."""

from collections.abc import Iterable, Iterator, Mapping

from toolc.diagnostics import Diagnostic
from toolc.facts.kinds import OCCURRENCES, is_a
from toolc.facts.model import Api, Operation
from toolc.facts.paging import is_read_whole
from toolc.facts.resources import noun
from toolc.frozen import replace
from toolc.observed.apply import keyed_slots
from toolc.observed.findings import Key
from toolc.observed.model import Observed
from toolc.openapi.model import Slot
from toolc.workflows.inferred.listings import listing_of, row_schema
from toolc.workflows.inferred.lookups import lookup_through
from toolc.workflows.model import Listing, Lookup, Workflow

_Lookups = Mapping[tuple[str, Slot], Lookup]


def without_dead_steps(api: Api, guesses: Iterable[Workflow]) -> Iterator[Workflow]:
    for guess in guesses:
        steps = (
            step
            for step in guess.steps
            if step.operation == guess.anchor or not api.operations[step.operation].dead
        )
        yield replace(guess, steps=tuple(steps))


def unmet_steps(api: Api, declared: Iterable[Workflow]) -> Iterator[Diagnostic]:
    """A declaration stands, so its author is told what the server makes of it."""
    for workflow in declared:
        for step in workflow.steps:
            op = api.operations[step.operation]
            bound = {slot.name for slot in (*step.bindings, *step.defaults)}
            faults = [f"ignores `{it}`" for it in op.facts.ignores.value if it in bound]
            if faults or op.dead:
                yield Diagnostic(
                    "workflow-unmet",
                    workflow.place or op.place,
                    f"{workflow.name} relies on {op.key}, which"
                    f" {' and '.join(faults) or 'did not answer'}.",
                    "Filter the rows with `where`." if faults else "Remove the step.",
                )


def with_seen_keys(api: Api, observed: Observed, lookups: _Lookups) -> _Lookups:
    """A name leads to the field that the path was seen to take, by a list that answers."""
    found = dict(lookups)
    for key, slot, source, taken in keyed_slots(api, observed):
        known = found.get((key, slot))
        is_right = known and known.listing.id_field == taken.field
        if known and (
            known.origin == "declared"
            or (is_right and {*taken.names} <= {*known.listing.name_fields})
        ):
            continue
        if not is_right:
            found.pop((key, slot), None)
        # Whether callers want a name is for mining to say, where traces are all there is.
        op = api.operations[key]
        if (known or source == "probe") and (
            lookup := _lookup(api, op, slot, taken, is_new=not known)
        ):
            found[key, slot] = replace(
                lookup, origin="probe" if source == "probe" else "traces"
            )
    return {
        place: lookup
        for place, lookup in found.items()
        if lookup.origin == "declared"
        or not api.operations[lookup.listing.operation].dead
        if place[1] in api.operations[place[0]].inputs
    }


def _lookup(
    api: Api, op: Operation, slot: Slot, key: Key, *, is_new: bool
) -> Lookup | None:
    source = api.operations[key.listed_by]
    item = op.path.partition(f"{{{slot.name}}}")
    by_id = api.operations.get(f"GET {item[0]}{item[1]}")
    usual = listing_of(api, source) or Listing(noun(source), source.key, "", ())
    names = tuple(it for it in (*key.names, *usual.name_fields) if it != key.field)
    listing = replace(
        usual,
        id_field=key.field,
        name_fields=tuple(dict.fromkeys(names)),
        search=usual.search if {*key.names} <= {*usual.name_fields} else None,
        by_id=by_id.key if by_id else None,
    )
    # A list elsewhere may hold only some of the things, and writing has no names.
    is_own = f"{source.path}/".startswith(item[0])
    piles_up = (
        is_a(listing.noun, OCCURRENCES) or "body" in row_schema(source).properties
    )
    if not key.names or source.rows is None or not is_read_whole(source):
        return None
    if is_new and (piles_up or not is_own or _may_create(op, slot)):
        return None
    lookup = lookup_through(api, op, slot, listing, "spec")
    return lookup if all(lookup.scope.values()) else None


def _may_create(op: Operation, slot: Slot) -> bool:
    """A PUT to an item's own path may be how its key is chosen."""
    return op.method in ("PUT", "POST") and op.path.endswith(f"{{{slot.name}}}")

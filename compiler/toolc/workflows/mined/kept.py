"""What an earlier build mined, and agents still use.

A tool takes the place of the calls that it was mined from, so newer traces lack them.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence

from toolc.facts.model import Api
from toolc.frozen import replace
from toolc.workflows.combine import extended
from toolc.workflows.mined.decisions import Decisions
from toolc.workflows.mined.graph import MIN_EPISODES
from toolc.workflows.mined.stored import operations_in
from toolc.workflows.model import Lookup, Workflow


def still_standing(
    earlier: Iterable[Workflow],
    decisions: Decisions,
    replayed: Callable[[Workflow], Workflow],
) -> Iterator[Workflow]:
    """Unless the config rejects one, or callers have since done otherwise."""
    for workflow in earlier:
        now = replayed(workflow).replay
        is_refuted = now and now.episodes >= MIN_EPISODES and not now.passed
        if not (is_refuted or decisions.rejects_part_of(workflow)):
            yield replace(workflow, is_kept=True)


def with_kept(
    found: Sequence[Workflow], kept: Iterable[Workflow], api: Api
) -> tuple[Workflow, ...]:
    """What these traces show of the same tool comes first."""
    by_anchor = {it.anchor: it for it in found}
    stems = {it.stem for it in found if it.stem}
    for old in (it for it in kept if it.stem not in stems):
        new = by_anchor.get(old.anchor)
        if new is None or (old.stem and not new.stem):
            by_anchor[old.anchor] = old
        elif not new.stem and _only_reads(api, old, new):
            has_all = {*operations_in(old)} <= {*operations_in(new)}
            by_anchor[old.anchor] = new if has_all else extended(old, new)
    return tuple(by_anchor.values())


def _only_reads(api: Api, *workflows: Workflow) -> bool:
    keys = (key for it in workflows for key in operations_in(it))
    return all(api.operations[key].effect == "read" for key in keys)


def with_kept_lookups(
    found: Sequence[Lookup], kept: Iterable[Lookup]
) -> tuple[Lookup, ...]:
    taken = {(it.operation, it.slot) for it in found}
    return (*found, *(it for it in kept if (it.operation, it.slot) not in taken))

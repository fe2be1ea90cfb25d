"""The scopes that `login` asks for: as few as let every tool run."""

from collections.abc import Collection, Iterable, Sequence

from toolc.design.model import Draft
from toolc.facts.model import Api, Operation
from toolc.frozen import replace
from toolc.runtime.endpoint import Scheme


def with_scopes(scheme: Scheme, api: Api, drafts: Sequence[Draft]) -> Scheme:
    if not (login := scheme.login):
        return scheme

    def operations(drafts: Iterable[Draft]) -> list[Operation]:
        keys = {key for draft in drafts for key in draft.operations}
        return [api.operations[key] for key in sorted(keys)]

    writes = (op for op in api.operations.values() if op.effect != "read")
    lets_write = {s for op in writes for it in _enough(op, scheme) for s in it}
    reads = operations(draft for draft in drafts if draft.effect == "read")
    sure_reads = (op for op in reads if not op.is_unsure_read)
    scopes = _fewest(scheme, operations(drafts), login.scopes, ())
    for_reads = _fewest(scheme, sure_reads, login.scopes, lets_write)
    fewer = None if for_reads == scopes else for_reads
    return replace(scheme, login=replace(login, scopes=scopes, read_scopes=fewer))


def _enough(op: Operation, scheme: Scheme) -> list[set[str]]:
    return [set(it[scheme.name].split()) for it in op.grants if scheme.name in it]


def _fewest(
    scheme: Scheme,
    operations: Iterable[Operation],
    given: Iterable[str],
    avoided: Collection[str],
) -> tuple[str, ...]:
    asked = set(given)
    needs = filter(None, (_enough(op, scheme) for op in operations))
    # What leaves no choice comes first, and may then be enough for the rest.
    for choices in sorted(needs, key=len):
        new = (choice - asked for choice in choices)
        asked |= min(new, key=lambda it: (len(it.intersection(avoided)), len(it)))
    return tuple(sorted(asked))

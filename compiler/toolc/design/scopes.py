"""The OAuth scopes that are asked for: as few as will do, and for reads the weakest."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from toolc.design.model import Draft
from toolc.facts.model import Api, Operation
from toolc.frozen import cached_property, replace
from toolc.runtime.endpoint import Scheme


class Scopes:
    def __init__(self, api: Api) -> None:
        self._api = api

    def for_client(self, op: Operation) -> Mapping[str, tuple[str, ...]]:
        """By scheme, the alternatives in the order in which they are tried."""
        if op.effect != "read":
            return op.token_scopes
        return {
            name: tuple(sorted(own, key=lambda it: _cost(it.split(), self._of_writes)))
            for name, own in op.token_scopes.items()
        }

    def for_login(self, scheme: Scheme, drafts: Sequence[Draft]) -> Scheme:
        """The scheme, with those that let every tool run, and every sure read."""
        if not (login := scheme.login):
            return scheme
        reads = self._operations(it for it in drafts if it.effect == "read")
        sure_reads = (op for op in reads if not op.is_unsure_read)
        scopes = _fewest(scheme.name, self._operations(drafts), login.scopes, ())
        for_reads = _fewest(scheme.name, sure_reads, login.scopes, self._of_writes)
        fewer = None if for_reads == scopes else for_reads
        return replace(scheme, login=replace(login, scopes=scopes, read_scopes=fewer))

    @cached_property
    def _of_writes(self) -> set[str]:
        writes = (op for op in self._api.operations.values() if op.effect != "read")
        listed = (text for op in writes for it in op.grants for text in it.values())
        return {scope for text in listed for scope in text.split()}

    def _operations(self, drafts: Iterable[Draft]) -> list[Operation]:
        keys = {key for draft in drafts for key in draft.operations}
        return [self._api.operations[key] for key in sorted(keys)]


def _fewest(
    scheme: str,
    operations: Iterable[Operation],
    given: Iterable[str],
    avoided: Collection[str],
) -> tuple[str, ...]:
    asked = set(given)
    needs = ([it[scheme] for it in op.grants if scheme in it] for op in operations)
    # What leaves no choice comes first, and may then be enough for the rest.
    for choices in sorted(filter(None, needs), key=len):
        new = (set(choice.split()) - asked for choice in choices)
        asked |= min(new, key=lambda it: _cost(it, avoided))
    return tuple(sorted(asked))


def _cost(scopes: Collection[str], avoided: Collection[str]) -> tuple[int, int]:
    return sum(it in avoided for it in scopes), len(scopes)

"""Keeps the surface closed: which other tools a tool needs, for its ids to be found."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from toolc.design.jobs import jobs
from toolc.design.model import Argument, Draft
from toolc.facts.model import Api
from toolc.facts.paths import Address, collection
from toolc.facts.resources import parameter_noun
from toolc.facts.tree import is_search
from toolc.workflows.inferred.listings import needs

Choice = Sequence[str]
"""Names of tools, best first. Any one of them will do."""


class Sources:
    def __init__(self, api: Api, ranked: Sequence[Draft]) -> None:
        self._api, self._jobs = api, jobs(api)
        self._lists: dict[str, list[Draft]] = defaultdict(list)
        self._makers: dict[str, list[Draft]] = defaultdict(list)
        self._wide: list[str] = []
        for draft in ranked:
            op, job = draft.anchor, self._jobs[draft.anchor.key]
            if job.role == "list" and is_search(op) and not job.resource:
                self._wide.append(draft.name)
            elif job.role in ("list", "create"):
                found = self._lists if job.role == "list" else self._makers
                found[job.noun].append(draft)

    def of(self, draft: Draft) -> list[Choice]:
        """A choice for each id that takes no name, and for the item that it gets."""
        job = self._jobs[draft.anchor.key]
        nouns = dict.fromkeys(filter(None, map(_whose_id, draft.arguments)))
        if job.role == "get":
            nouns[job.noun] = None
        choices = (self._giving(noun, draft, job.resource) for noun in nouns)
        return [choice for choice in choices if choice]

    def _giving(self, noun: str, draft: Draft, near: Address) -> Choice:
        homes = {collection(near[:n]) for n in range(1, len(near) + 1)}

        def usable(found: Mapping[str, list[Draft]]) -> list[str]:
            own = [it for it in found.get(noun, ()) if _can_start(it, noun)]
            here = [it for it in own if self._jobs[it.anchor.key].resource in homes]
            # One thing's comments are not another's, but a search finds all there are.
            others = (it for it in own if not here or is_search(it.anchor))
            names = {it.name for it in (*here, *others)} - {draft.name}
            return [it.name for it in own if it.name in names]

        if lists := usable(self._lists):
            return lists
        # What cannot be listed is found by a search, or known from the call that made it.
        return [*self._wide, *usable(self._makers)] if noun in self._makers else []


def _can_start(draft: Draft, noun: str) -> bool:
    """Not if it must be given one of the very things that are sought."""
    op = draft.anchor
    return all(
        parameter_noun(op, it.slot) != noun
        for it in needs(op)
        if it.name in op.identifiers
    )


def _whose_id(argument: Argument) -> str | None:
    if argument.lookup or not argument.required or not argument.wire_name:
        return None
    op = argument.operation
    is_number = argument.location == "path" and argument.parameter.schema.types == (
        "integer",
    )
    own = parameter_noun(op, argument.slot) if is_number else None
    return op.identifiers.get(argument.wire_name) or own

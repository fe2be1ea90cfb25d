"""The `mined` section of toolc.yaml: a person's word on what the rules proposed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from toolc.config.model import MinedConfig
from toolc.diagnostics import Diagnostic, Place, suggest
from toolc.facts.model import Api, Operation
from toolc.frozen import replace
from toolc.workflows.mined.graph import CallGraph, Edge
from toolc.workflows.mined.rules.proposals import Member, Proposal
from toolc.workflows.mined.rules.writes import chain_anchor
from toolc.workflows.model import Lookup, Workflow

Locate = Callable[..., Place]

_SEE_REPORT = "REPORT.md lists what was mined, and the near misses."


@dataclass(frozen=True)
class _Entry:
    verdict: str
    place: Place
    source: Operation
    target: Operation | None


class Decisions:
    def __init__(self, api: Api, config: MinedConfig, place: Locate) -> None:
        self._api = api
        self.warnings: list[Diagnostic] = []
        self._entries = [
            entry
            for verdict in ("accept", "optional", "reject")
            for index, text in enumerate(getattr(config, verdict))
            if (entry := self._parse(verdict, text, place("mined", verdict, index)))
        ]
        self._rejected = {
            (e.source, e.target) for e in self._entries if e.verdict == "reject"
        }

    def _parse(self, verdict: str, text: str, place: Place) -> _Entry | None:
        names = [name.strip() for name in text.split("->")]
        if len(names) != 2 and (len(names), verdict) != (1, "reject"):
            self._warn(
                place, f"{text!r} names no pair.", "Write it as `anchor -> step`."
            )
            return None
        found = []
        for name in names:
            if (operation := self._api.find(name)) is None:
                ids = (op.operation_id for op in self._api.operations.values())
                advice = suggest(name, [*self._api.operations, *ids], _SEE_REPORT)
                self._warn(place, f"{name!r} is not an operation.", advice)
                return None
            found.append(operation)
        return _Entry(verdict, place, found[0], found[1] if found[1:] else None)

    def _warn(self, place: Place, message: str, next_step: str) -> None:
        self.warnings.append(Diagnostic("mined-entry", place, message, next_step))

    def rejects(self, edge: Edge) -> bool:
        is_whole = (
            edge.source.effect == "write" and (edge.source, None) in self._rejected
        )
        return is_whole or (edge.source, edge.target) in self._rejected

    def rejects_lookup(self, lookup: Lookup) -> bool:
        pair = lookup.listing.operation, lookup.operation
        return tuple(map(self._api.find, pair)) in self._rejected

    def rejects_part_of(self, workflow: Workflow) -> bool:
        """Each step of a trail needs the others."""
        keys = {step.operation for step in workflow.steps}
        return any(
            {source.key, target.key} <= keys
            if target
            else source.key == workflow.anchor
            for source, target in self._rejected
        )

    def accepts_part_of(self, workflow: Workflow) -> bool:
        keys = {step.operation for step in workflow.steps}
        return any(
            it.verdict != "reject"
            and it.target
            and {it.source.key, it.target.key} <= keys
            for it in self._entries
        )

    def apply(self, graph: CallGraph, proposals: Iterable[Proposal]) -> list[Proposal]:
        kept = list(proposals)
        for entry in self._entries:
            if entry.verdict != "reject" and (edge := self._link(graph, entry)):
                kept = _with(kept, Member(edge, entry.verdict == "optional"))
        trimmed = (
            self._trimmed(p) for p in kept if (p.anchor, None) not in self._rejected
        )
        return [proposal for proposal in trimmed if proposal.anchor in proposal.steps]

    def _link(self, graph: CallGraph, entry: _Entry) -> Edge | None:
        source, target = entry.source, entry.target
        declare = "Declare the tool under `workflows` instead."
        if target is None or not graph.profile.together[source, target]:
            met = [f"{edge.source.key} -> {edge.target.key}" for edge in graph.edges]
            pair = f"{source.key} -> {target and target.key}"
            self._warn(
                entry.place, f"No episode holds {pair}.", suggest(pair, met, declare)
            )
            return None
        effects = {source.effect, target.effect}
        if "destructive" in effects:
            self._warn(entry.place, "Traces never merge a destructive step.", declare)
        elif entry.verdict == "optional" and effects != {"read"}:
            self._warn(entry.place, "Only a context has optional steps.", declare)
        else:
            return graph.edge(source, target)
        return None

    def _trimmed(self, proposal: Proposal) -> Proposal:
        """Without the rejected steps, and those that need their replies."""
        out = {
            op for op in proposal.operations if (proposal.anchor, op) in self._rejected
        }
        for member in proposal.members:
            edge = member.edge
            needs = {it.source for it in (edge, *member.also) if it.reads_reply}
            if needs & out or (edge.source, edge.target) in self._rejected:
                out.add(edge.target)
        return replace(proposal, left_out=frozenset(out))

    def idle_rejections(
        self, proposed: Iterable[tuple[str, str]]
    ) -> Iterator[Diagnostic]:
        """`proposed` are the pairs that traces or the spec would have merged."""
        rejections = [entry for entry in self._entries if entry.verdict == "reject"]
        pairs = set(proposed) if rejections else set()
        known = sorted({f"{a} -> {b}" for a, b in pairs} | {a for a, _ in pairs})
        for entry in rejections:
            text = " -> ".join(op.key for op in (entry.source, entry.target) if op)
            if text not in known:
                message = f"Nothing proposes {text}, so there is nothing to reject."
                advice = suggest(text, known, _SEE_REPORT)
                yield Diagnostic("mined-entry", entry.place, message, advice)


def _with(proposals: Sequence[Proposal], member: Member) -> list[Proposal]:
    """The proposals, with this member added to the one that it fits, or in a new one."""
    edge = member.edge
    is_context = edge.source.effect == edge.target.effect == "read"
    anchor = edge.source if is_context else chain_anchor(edge, edge.target)

    def is_host(proposal: Proposal) -> bool:
        if is_context:
            return proposal.anchor is edge.source
        return proposal.anchor.effect != "read" and edge.source in proposal.operations

    host = next(filter(is_host, proposals), Proposal(edge.source, anchor))
    others = [proposal for proposal in proposals if proposal.anchor is not host.anchor]
    if edge.target is host.root:
        return [*others, replace(host, root_optional=member.optional)]
    members = {known.operation: known for known in host.members}
    members[edge.target] = replace(
        members.get(edge.target, member), optional=member.optional
    )
    return [*others, replace(host, members=tuple(members.values()))]

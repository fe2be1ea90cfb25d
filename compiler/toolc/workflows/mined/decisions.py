"""The `mined` section of toolc.yaml: a person's word on what the rules proposed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from toolc.config.model import MinedConfig
from toolc.diagnostics import Diagnostic, Place, suggest
from toolc.facts.model import Api, Operation
from toolc.workflows.mined.graph import CallGraph, Link
from toolc.workflows.mined.rules.plans import Member, Plan
from toolc.workflows.mined.rules.writes import chain_anchor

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

    def rejects(self, link: Link) -> bool:
        is_whole = (
            link.source.effect == "write" and (link.source, None) in self._rejected
        )
        return is_whole or (link.source, link.target) in self._rejected

    def apply(self, graph: CallGraph, plans: Iterable[Plan]) -> list[Plan]:
        kept = list(plans)
        for entry in self._entries:
            if entry.verdict != "reject" and (link := self._link(graph, entry)):
                kept = _with(kept, Member(link, entry.verdict == "optional"))
        trimmed = (
            self._trimmed(p) for p in kept if (p.anchor, None) not in self._rejected
        )
        return [plan for plan in trimmed if plan.anchor in plan.steps]

    def _link(self, graph: CallGraph, entry: _Entry) -> Link | None:
        source, target = entry.source, entry.target
        declare = "Declare the tool under `workflows` instead."
        if target is None or not graph.profile.together[source, target]:
            met = [f"{link.source.key} -> {link.target.key}" for link in graph.links]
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
            return graph.link(source, target)
        return None

    def _trimmed(self, plan: Plan) -> Plan:
        """Without the rejected steps, and those that need their replies."""
        out = {op for op in plan.operations if (plan.anchor, op) in self._rejected}
        for member in plan.members:
            link = member.link
            needs = {it.source for it in (link, *member.also) if it.reads_reply}
            if needs & out or (link.source, link.target) in self._rejected:
                out.add(link.target)
        return replace(plan, left_out=frozenset(out))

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


def _with(plans: Sequence[Plan], member: Member) -> list[Plan]:
    """The plans, with this member added to the one that it fits, or in a new one."""
    link = member.link
    is_context = link.source.effect == link.target.effect == "read"
    anchor = link.source if is_context else chain_anchor(link, link.target)

    def is_host(plan: Plan) -> bool:
        if is_context:
            return plan.anchor is link.source
        return plan.anchor.effect != "read" and link.source in plan.operations

    host = next(filter(is_host, plans), Plan(link.source, anchor))
    others = [plan for plan in plans if plan.anchor is not host.anchor]
    if link.target is host.root:
        return [*others, replace(host, root_optional=member.optional)]
    members = {known.operation: known for known in host.members}
    members[link.target] = replace(
        members.get(link.target, member), optional=member.optional
    )
    return [*others, replace(host, members=tuple(members.values()))]

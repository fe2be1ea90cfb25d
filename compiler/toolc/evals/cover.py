"""Which calls of a package's tools would do the work of a recorded episode.

Only path values tie a request to a workflow's anchor. Queries and bodies are not
compared, so the saving is an estimate.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from toolc.facts.model import Api
from toolc.runtime.values import leaves, to_json
from toolc.traces.calls import Call, Episode

Entry = Mapping[str, Any]


@dataclass(eq=False)
class Request:
    """A recorded call, with the values by which others are tied to it."""

    position: int
    call: Call
    taken: bool = False

    @property
    def operation(self) -> str:
        return self.call.operation.key

    @property
    def writes(self) -> bool:
        return self.call.operation.effect != "read"

    @cached_property
    def identity(self) -> str:
        arguments = sorted(self.call.arguments.items(), key=lambda it: str(it[0]))
        return to_json([self.operation, arguments])

    @cached_property
    def path(self) -> dict[str | None, str]:
        arguments = self.call.arguments.items()
        return {s.name: str(value) for s, value in arguments if s.location == "path"}

    @cached_property
    def sent(self) -> set[str]:
        return _texts(list(self.call.arguments.values()))

    @cached_property
    def received(self) -> set[str]:
        return _texts(self.call.data)


@dataclass
class ToolCall:
    tool: Entry | None
    """None if no tool of the package makes the request this way."""
    anchor: Request
    steps: list[Request]
    """With the anchor."""
    lookups: list[Request] = field(default_factory=list)


class Cover:
    def __init__(self, entries: Iterable[Entry], api: Api) -> None:
        self._writes = {k for k, op in api.operations.items() if op.effect != "read"}
        tools = sorted(entries, key=lambda entry: -len(entry["steps"]))
        self._workflows = [entry for entry in tools if entry["steps"][1:]]
        # For a request that stands alone: of the tools that do just that, the plainest.
        self._alone = {
            entry["operation"]: entry
            for entry in tools
            if len(entry["steps"]) == 1
            or self._writes.intersection(entry["steps"]) == {entry["operation"]}
        }

    def of(self, episode: Episode) -> list[ToolCall]:
        """Greedily: the workflows with most steps first, then single tools."""
        requests = [Request(position, call) for position, call in enumerate(episode)]
        by_operation = defaultdict(list)
        for request in requests:
            by_operation[request.operation].append(request)
        calls = []
        for workflow in self._workflows:
            for anchor in by_operation[workflow["operation"]]:
                if steps := self._steps(workflow, anchor, requests):
                    calls.append(ToolCall(workflow, anchor, steps))
                    for step in steps:
                        step.taken = True
        left = [request for request in requests if not request.taken]
        calls += [ToolCall(self._alone.get(it.operation), it, [it]) for it in left]
        calls.sort(key=lambda call: call.anchor.position)
        return _without_lookups(calls)

    def _steps(
        self, workflow: Entry, anchor: Request, requests: Sequence[Request]
    ) -> list[Request]:
        """The requests that one call would make. Empty if a plainer tool would do."""
        if anchor.taken or not anchor.call.succeeded:
            return []
        steps = [anchor]
        nearby = _between_writes(workflow, anchor, requests)
        for operation in workflow["steps"]:
            fitting = [
                request
                for request in nearby
                if request.operation == operation
                and _agrees(request, anchor, workflow)
                and _tied(request, steps)
            ]
            if operation != anchor.operation:
                steps += fitting[:1] if fitting and fitting[0].writes else fitting
        unrecorded = set(workflow["steps"]) - {step.operation for step in steps}
        # A tool that writes more than was recorded would not do the same work.
        return steps if steps[1:] and self._writes.isdisjoint(unrecorded) else []


def count_redundant(calls: Iterable[Request]) -> int:
    """Reads that repeat an earlier one, with no write in between."""
    seen: set[str] = set()
    count = 0
    for request in calls:
        if request.writes:
            seen.clear()
        elif request.call.succeeded:
            count += request.identity in seen
            seen.add(request.identity)
    return count


def _texts(value: Any) -> set[str]:
    return {str(leaf) for leaf in leaves(value) if type(leaf) in (str, int)} - {""}


def _between_writes(
    workflow: Entry, anchor: Request, requests: Sequence[Request]
) -> list[Request]:
    """The free requests that no other tool's write, or a repeat, parts from the anchor."""
    nearby = []
    before, after = requests[: anchor.position][::-1], requests[anchor.position + 1 :]
    for side in (before, after):
        for request in side:
            own = request.operation in workflow["steps"]
            if request.writes and (not own or request.operation == anchor.operation):
                break
            if own and request.call.succeeded and not request.taken:
                nearby.append(request)
    return sorted(nearby, key=lambda request: request.position)


def _agrees(request: Request, anchor: Request, workflow: Entry) -> bool:
    """Small ids collide, so a name that the two share must hold one value.

    That is not so where the step takes it from a reply, as a poll does from a write's.
    """
    from_replies = {
        slot
        for step in workflow.get("plan", ())
        if step["operation"] == request.operation
        for slot in step.get("bindings", ())
    }
    return anchor.writes or all(
        anchor.path.get(name, value) == value or f"path.{name}" in from_replies
        for name, value in request.path.items()
    )


def _tied(request: Request, steps: Sequence[Request]) -> bool:
    """Whether its path comes from the steps so far, or its reply gives the anchor's."""
    anchor = steps[0]
    comes_from = all(
        any(value in step.sent or value in step.received for step in steps)
        for value in request.path.values()
    )
    wanted = set(anchor.path.values())
    leads_to = request.position < anchor.position and wanted <= request.received
    return comes_from or (bool(wanted) and leads_to)


def _without_lookups(calls: list[ToolCall]) -> list[ToolCall]:
    """Moves a list that only gave an id into the later call, which takes the name."""
    kept: list[ToolCall] = []
    for call in calls:
        if call.tool and call.tool["lookups"]:
            for earlier in [it for it in kept if _resolves(it, call, call.tool)]:
                kept.remove(earlier)
                call.lookups += [*earlier.lookups, earlier.anchor]
        kept.append(call)
    return kept


def _resolves(earlier: ToolCall, later: ToolCall, tool: Entry) -> bool:
    listing = earlier.anchor
    wire_names = {
        argument.get("name")
        for argument in tool["arguments"].values()
        if argument.get("lookup") == listing.operation
    }
    ids = [
        value
        for step in later.steps
        for slot, value in step.call.arguments.items()
        if slot.name in wire_names
    ]
    return not earlier.steps[1:] and not listing.received.isdisjoint(_texts(ids))

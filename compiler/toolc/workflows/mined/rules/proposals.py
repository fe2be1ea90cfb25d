"""What a rule proposes: operations for one tool, each with the edge that brought it."""

from dataclasses import dataclass

from toolc.facts.model import Operation
from toolc.workflows.mined.graph import Edge


@dataclass(frozen=True)
class Member:
    edge: Edge
    """From a member that comes earlier, or from the root."""
    optional: bool = False
    also: tuple[Edge, ...] = ()
    """From still earlier members, for the slots that `edge` leaves open."""
    repeats: bool = False
    """A write that runs once for each entry of a list that the caller gives."""

    @property
    def operation(self) -> Operation:
        return self.edge.target


@dataclass(frozen=True)
class Proposal:
    root: Operation
    """The operation from which the others were tested, and which runs first."""
    anchor: Operation
    members: tuple[Member, ...] = ()
    root_optional: bool = False
    """By config, where the root is not the anchor."""
    left_out: frozenset[Operation] = frozenset()
    """Rejected in config. They stay here since others share inputs by way of them."""

    @property
    def operations(self) -> list[Operation]:
        return [self.root, *(member.operation for member in self.members)]

    @property
    def steps(self) -> list[Operation]:
        return [op for op in self.operations if op not in self.left_out]

    def member(self, operation: Operation) -> Member | None:
        """None for the root."""
        return next((it for it in self.members if it.operation is operation), None)

    @property
    def core(self) -> set[Operation]:
        return {self.root, *(m.operation for m in self.members if not m.optional)}

    @property
    def uses(self) -> int:
        """The episodes that would have called this tool."""
        steps = (member for member in self.members if not member.optional)
        first = next(steps, self.members[0])
        return first.edge.together

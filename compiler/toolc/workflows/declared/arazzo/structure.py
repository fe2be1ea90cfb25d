"""Turns jumps into `if` and loops. Steps that two crossing jumps share are written twice."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations

from toolc.workflows.control import (
    Again,
    Assess,
    Block,
    Either,
    End,
    Fail,
    If,
    Leave,
    LeftFor,
    Loop,
    Send,
    Statement,
    Test,
    runs_on,
)
from toolc.workflows.declared.expressions import Mistake
from toolc.workflows.model import Check

_MOST_STATEMENTS = 1000
_DEEPEST = 18
"""Python compiles no more than 20 loops in each other."""


@dataclass(eq=False)
class Label:
    loop: str = ""
    """A name for the loop, if a later jump may lead back here."""
    attempts: int = 0


@dataclass(frozen=True)
class Jump:
    to: Label
    test: Test | None = None


Instruction = Label | Jump | Send | Check | Assess | End | Fail


@dataclass
class _Cycle:
    name: str
    head: int
    body: set[int]
    exits: list[int] = field(default_factory=list)


def structured(code: Sequence[Instruction]) -> Block:
    """The last instruction is an End."""
    graph = _Graph(code)
    return graph.block(graph.landing(0), None, ())


class _Graph:
    """Its nodes are positions in the code."""

    def __init__(self, code: Sequence[Instruction]) -> None:
        self._code = code
        self._places = {it: n for n, it in enumerate(code) if isinstance(it, Label)}
        self._budget, self._depth = _MOST_STATEMENTS, 0

    def landing(self, node: int) -> int:
        """The first node from here that does something."""
        while True:
            match self._code[node]:
                case Label(loop=""):
                    node += 1
                case Jump(to, None):
                    node = self._places[to]
                case _:
                    return node

    def block(self, start: int, stop: int | None, loops: tuple[_Cycle, ...]) -> Block:
        """From `start` until `stop`, or until the tool or a loop's round is over."""
        block: list[Statement] = []
        node: int | None = start
        while node is not None and node != stop:
            self._budget -= 1
            if self._budget < 0 or self._depth > _DEEPEST * 3 or loops[_DEEPEST:]:
                raise Mistake(
                    "arazzo-too-long",
                    "toolc cannot compile jumps that cross or nest this often.",
                    "Split the workflow.",
                )
            if last := self._last(node, loops):
                return (*block, last)
            instruction, following = self._code[node], self._next(node)
            ways: list[tuple[Test | None, int]] = [(None, following[-1])]
            if isinstance(instruction, Jump):
                ways = self._ways(node, stop, loops)
            elif not isinstance(instruction, Label):
                block.append(instruction)
            elif (cycle := self._cycle(node, instruction.loop)).body:
                body = self.block(following[0], None, (*loops, cycle))
                block.append(Loop(cycle.name, body, instruction.attempts))
                ways = [(LeftFor(cycle.name, n), e) for n, e in enumerate(cycle.exits)]
            node = self._fork(ways, stop, loops, block)
        return tuple(block)

    def _last(self, node: int, loops: tuple[_Cycle, ...]) -> Statement | None:
        if isinstance(instruction := self._code[node], End | Fail):
            return instruction
        if not loops or not self._is_sink(node, loops):
            return None
        cycle = loops[-1]
        if node == cycle.head:
            return Again()
        if node not in cycle.exits:
            cycle.exits.append(node)
        return Leave(LeftFor(cycle.name, cycle.exits.index(node)))

    def _ways(
        self, node: int, stop: int | None, loops: tuple[_Cycle, ...]
    ) -> list[tuple[Test | None, int]]:
        """Tests in a row that may lead to one place are one test."""
        test, (yes, no) = self._test(node), self._next(node)
        while test and no != stop and not self._is_sink(no, loops):
            second, following = self._test(no), self._next(no)
            if not (second and yes in following):
                break
            answer = following[0] == yes
            test, no = Either(test, second, answer), following[answer]
        return [(test, yes), (None, no)]

    def _test(self, node: int) -> Test | None:
        instruction = self._code[node]
        return instruction.test if isinstance(instruction, Jump) else None

    def _fork(
        self,
        ways: Sequence[tuple[Test | None, int]],
        stop: int | None,
        loops: tuple[_Cycle, ...],
        block: list[Statement],
    ) -> int | None:
        """Adds the choice between the ways, and gives the node that comes after it."""
        if len(ways) < 2:
            return ways[0][1] if ways else None
        join = self._join([node for _, node in ways], stop, loops)
        self._depth += 1
        arms = [self.block(node, join, loops) for _, node in ways]
        self._depth -= 1
        choice = arms.pop()
        for (test, _), arm in reversed(list(zip(ways, arms, strict=False))):
            assert test
            choice = (If(test, arm, choice),)
        block += choice
        return join if runs_on(choice) else None

    def _join(
        self, starts: list[int], stop: int | None, loops: tuple[_Cycle, ...]
    ) -> int | None:
        """Where the ways meet. Any node would be correct, and this one repeats least."""

        def reach(start: int, until: int | None = None) -> set[int]:
            return self._reach([start], {stop, until}, loops) - {until}

        def shared(until: int | None = None) -> set[int]:
            pairs = combinations([reach(start, until) for start in starts], 2)
            return {node for one, other in pairs for node in one & other}

        def goes_on(node: int) -> bool:
            return node == stop or not self._is_sink(node, loops)

        def repeated(join: int) -> int:
            before = set().union(*(reach(start, join) for start in starts))
            twice = shared(join) | (before & reach(join))
            # To pass `stop` is to repeat all that follows it.
            return len(self._code) * (stop in before) + sum(map(goes_on, twice))

        if joins := sorted(filter(goes_on, shared())):
            return min([*joins, *([] if stop is None else [stop])], key=repeated)
        ends = [node for node in shared() if isinstance(self._code[node], End)]
        if ends and stop is None and all(map(goes_on, starts)):
            return ends[0]
        # The others are over soon, so the longest needs no indenting.
        return max(starts, key=lambda it: (stop in reach(it), len(reach(it)), it))

    def _cycle(self, head: int, name: str) -> _Cycle:
        earlier: set[int | None] = {*range(head + 1)}
        after = self._reach(self._next(head), earlier) - earlier
        return _Cycle(
            name, head, {n for n in after if head in self._reach([n], earlier)}
        )

    def _reach(
        self,
        starts: Iterable[int],
        stops: set[int | None],
        loops: tuple[_Cycle, ...] = (),
    ) -> set[int]:
        found, queue = set(), list(starts)
        while queue:
            if (node := queue.pop()) not in found:
                found.add(node)
                if node not in stops and not self._is_sink(node, loops):
                    queue += self._next(node)
        return found

    def _is_sink(self, node: int, loops: tuple[_Cycle, ...]) -> bool:
        is_outside = bool(loops) and node not in loops[-1].body
        return is_outside or isinstance(self._code[node], End | Fail)

    def _next(self, node: int) -> list[int]:
        """Where a jump leads, and then the node below."""
        instruction = self._code[node]
        jumps = [self._places[instruction.to]] if isinstance(instruction, Jump) else []
        return [self.landing(it) for it in (*jumps, node + 1)]

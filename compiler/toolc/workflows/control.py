"""The order of a workflow's steps, where that depends on what they answer."""

from __future__ import annotations

from dataclasses import dataclass

from toolc.workflows.model import Check, Condition, Workflow
from toolc.workflows.walk import walk


@dataclass(frozen=True, slots=True)
class Send:
    step: str
    may_fail: bool = False
    """Whether the workflow goes on when the API refuses it."""
    retried: bool = False
    """Whether the workflow says when to try again, in place of the runtime."""
    follows_redirects: bool = True


@dataclass(frozen=True, slots=True)
class Assess:
    """Marks a step as failed unless the check holds."""

    step: str
    check: Check
    any_status: bool = False
    """Whether the check can make a success of a status such as 404."""


@dataclass(frozen=True, slots=True)
class Holds:
    condition: Condition
    text: str
    """The condition, for an approver and the model."""
    effect: str = ""
    """What the result says if it held."""


@dataclass(frozen=True, slots=True)
class Failed:
    step: str


@dataclass(frozen=True, slots=True)
class Retries:
    """Whether a step has failed and its loop is to run again. If so, it pauses first."""

    loop: str
    step: str
    condition: Condition | None
    limit: int
    seconds: float
    rule: int = 0
    """Each of a loop's rules has a count of its own."""
    resends: bool = False
    """Whether the condition tells from the reply to a write that it did nothing."""


@dataclass(frozen=True, slots=True)
class LeftFor:
    """Which way a loop that has several was left."""

    loop: str
    way: int


@dataclass(frozen=True, slots=True)
class Either:
    """Whether the first test passes, or else the second gives this answer."""

    first: Test
    second: Test
    answer: bool


Test = Holds | Failed | Retries | LeftFor | Either


@dataclass(frozen=True, slots=True)
class If:
    test: Test
    then: Block
    otherwise: Block = ()


@dataclass(frozen=True, slots=True)
class Loop:
    """Its body never runs off its end."""

    name: str
    """Its first step's, a space, and a number that makes it unique."""
    body: Block
    attempts: int = 0
    """How often a retried step may run. Any other loop has the runtime's bound."""


@dataclass(frozen=True, slots=True)
class Again:
    pass


@dataclass(frozen=True, slots=True)
class Leave:
    by: LeftFor


@dataclass(frozen=True, slots=True)
class End:
    pass


@dataclass(frozen=True, slots=True)
class Fail:
    """Ends the call with a step's error."""

    step: str


Statement = Send | Check | Assess | If | Loop | Again | Leave | End | Fail
Block = tuple[Statement, ...]


def certain_steps(workflow: Workflow) -> set[str]:
    """Those that run unless the call fails: the others depend on a branch."""
    if not workflow.control:
        return {step.name for step in workflow.steps}
    found = set()
    for statement in workflow.control:
        first = statement.body[0] if isinstance(statement, Loop) else statement
        if isinstance(first, Send):
            found.add(first.step)
        if End() in walk(statement):
            break
    return found


def runs_on(block: Block) -> bool:
    """Whether what follows it can be reached."""
    match block[-1:]:
        case [If(_, then, otherwise)]:
            return runs_on(then) or runs_on(otherwise)
        case [Again() | Leave() | End() | Fail()]:
            return False
    return True

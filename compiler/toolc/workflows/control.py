"""The order of a workflow's steps, where that depends on what they answer."""

from __future__ import annotations

from msgspec import Struct

from toolc.workflows.model import Check, Condition, Workflow
from toolc.workflows.walk import walk


class Send(Struct, frozen=True):
    step: str
    may_fail: bool = False
    """Whether the workflow goes on when the API refuses it."""
    retried: bool = False
    """Whether the workflow says when to try again, in place of the runtime."""
    follows_redirects: bool = True


class Assess(Struct, frozen=True):
    """Marks a step as failed unless the check holds."""

    step: str
    check: Check
    any_status: bool = False
    """Whether the check can make a success of a status such as 404."""


class Holds(Struct, frozen=True):
    condition: Condition
    text: str
    """The condition, for an approver and the model."""
    effect: str = ""
    """What the result says if it held."""


class Failed(Struct, frozen=True):
    step: str


class Retries(Struct, frozen=True):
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


class LeftFor(Struct, frozen=True):
    """Which way a loop that has several was left."""

    loop: str
    way: int


class Either(Struct, frozen=True):
    """Whether the first test passes, or else the second gives this answer."""

    first: Test
    second: Test
    answer: bool


Test = Holds | Failed | Retries | LeftFor | Either


class If(Struct, frozen=True):
    test: Test
    then: Block
    otherwise: Block = ()


class Loop(Struct, frozen=True):
    """Its body never runs off its end."""

    name: str
    """Its first step's, a space, and a number that makes it unique."""
    body: Block
    attempts: int = 0
    """How often a retried step may run. Any other loop has the runtime's bound."""


class Again(Struct, frozen=True):
    pass


class Leave(Struct, frozen=True):
    by: LeftFor


class End(Struct, frozen=True):
    pass


class Fail(Struct, frozen=True):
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

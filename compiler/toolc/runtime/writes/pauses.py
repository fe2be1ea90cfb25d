"""For a host that cannot wait for an answer: a call ends at its question, and runs again."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..errors import ToolError

if TYPE_CHECKING:
    from ..calls import Approval


@dataclass
class Paused(BaseException):
    """Like a cancellation, it is no failure of the call, and nothing on its way catches it."""

    question: "Approval | None"
    """None if the host only wanted to know that there is none."""


@dataclass
class Pausing:
    """Takes the place of an approver."""

    approved: str | None = None
    """The digest of the question that got a yes. The call is held to it, even if it would
    no longer need one."""
    refusal: ToolError | None = None
    """What any other question gets, where the host can no longer pause."""
    only_asks: bool = False
    sends_unsure: bool = True

    def settle(self, question: "Approval") -> None:
        approved, self.approved = self.approved, None
        if approved is None:
            raise self.refusal or Paused(question)
        if approved != question.digest:
            raise ToolError(
                "plan_changed",
                "The write is no longer what was approved, as the API's data or the"
                " arguments have changed since the question, so it was not sent. Read"
                " the present state, and tell the user.",
            )

    def before_writing(self) -> None:
        if self.only_asks:
            raise Paused(None)

    def before_unsure_read(self) -> None:
        if not self.sends_unsure:
            raise Paused(None)

"""One run of a tool's function: how its requests go out, and what they brought up."""

from typing import Any, NoReturn

from ..calls import Invocation
from ..errors import ToolError, unsure_read
from ..http.request import Request
from ..http.transport import Transport
from ..response import Response
from ..secrets import MASK
from .missing_values import is_blank

PENDING = (
    "pending: the API accepted this, but it has not finished and may still fail. Check"
    " with a read before you call it done."
)
_NOT_FOLLOWED = (
    "What `location` holds was not read. If the user trusts its origin, they can add that"
    " to `allow_origins` in toolc.yaml and build again."
)


class Sender:
    """For a tool that reads. `writes/runs.py` has those that write."""

    may_write = False
    rehearsing = False

    def __init__(self, transport: Transport, call: Invocation) -> None:
        self.transport, self.call = transport, call
        self.notes: dict[str, Any] = {}
        """What the result says beside the API's data."""
        self.looked_up: dict[str, Any] = {}
        self.named: dict[str, Any] = {}
        """The names behind arguments, even where they were given as ids."""
        self.concerns: list[str] = []
        """Why the tool itself asks for approval."""
        self.branches = False
        """Whether the tool chooses its steps by what they answer."""
        self.unjudged: dict[str, str] = {}
        """The conditions that chose a branch though they could not be judged."""
        self.held_back: list[str] = []
        """The unsure reads that a rehearsal only planned, as it does a write."""
        self.written = 0
        """How many writes the API has accepted, or a rehearsal has planned."""

    @property
    def is_ahead(self) -> bool:
        """Whether replies are now only planned."""
        return False

    def answer(self, question: str, answer: bool) -> bool:
        """The way that a branch goes. A call that resumes goes as the first one went."""
        return answer

    def suppose(self, yes: str, no: str = "") -> bool:
        """Answers what only a real reply would settle. A rehearsal tries both answers."""
        raise NotImplementedError

    def end_supposing(self, written: int, times: int) -> NoReturn:
        """The writes that were planned after so many may be made this often."""
        raise NotImplementedError

    @property
    def checks_apply(self) -> bool:
        """Whether a precondition can be judged at this point."""
        return True

    def note(self, topic: str, about: str, text: str) -> None:
        self.notes.setdefault(topic, {})[about] = text

    def forget(self, topic: str, about: str) -> None:
        if self.notes.get(topic, {}).pop(about, None) and not self.notes[topic]:
            del self.notes[topic]

    def pending(self) -> None:
        self.notes["outcome"] = PENDING

    def injected(self, request: Request) -> Request:
        wanted = request.endpoint.inject
        for key in wanted.values():
            if is_blank(given := self.call.context.get(key)) or given == MASK:
                raise ToolError(
                    "not_configured",
                    f"The program that hosts this tool gave no `{key}` in the call's"
                    " context, so nothing was sent. No argument can mend that.",
                )
        inject, context = self.call.secrets.inject, self.call.context
        values = {
            slot: inject(slot.partition(".")[2], key, context[key])
            for slot, key in wanted.items()
        }
        return self.call.secrets.in_request(request).filled(values)

    async def read(self, request: Request, *, lookup: bool = False) -> Response:
        if request.endpoint.unsure and self.call.read_only:
            raise unsure_read([request.endpoint.key])
        response = await self.transport.send(request, self.call, lookup=lookup)
        if caveat := await self.transport.auth.withheld(request.endpoint, self.call):
            self.note("anonymous", request.endpoint.key, caveat)
        if response.status in request.endpoint.redirects:
            self.note("not_followed", request.endpoint.key, _NOT_FOLLOWED)
        return response

    async def write(self, request: Request) -> Response:
        raise ToolError(
            "read_only",
            f"{self.call.tool} is declared a read, so {request.endpoint.key} was not"
            " sent. Tell the user that the tool's effect is wrong.",
        )

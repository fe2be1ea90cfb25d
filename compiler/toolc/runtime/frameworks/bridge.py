"""What the frameworks share: definitions, and calls that pause for a question.

Each framework ends a run at a question, and calls the tool again with a bare yes, maybe in
another process. So the question waits in the ledger, and the yes counts for it alone.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from .. import journal
from ..calls import Approval, Result, settled
from ..errors import ToolError
from ..secrets import Secrets, mask
from ..values import digest, parse_json, to_json
from ..writes.approvals import not_approved
from ..writes.pauses import Paused, Pausing
from . import CallerOf, ContextOf

if TYPE_CHECKING:
    from ..toolbox import Toolbox

_KEPT_SECONDS = 30 * 24 * 3600
_SCHEMA_KEYS = ("parameters", "input_schema", "parametersJsonSchema", "inputSchema")


class Declaration(NamedTuple):
    name: str
    description: str
    schema: dict[str, Any]
    strict: bool


class Question(NamedTuple):
    """What is kept of an `Approval`. Its secrets are masked."""

    tool: str
    arguments: Mapping[str, Any]
    text: str
    digest: str

    @classmethod
    def of(cls, approval: Approval) -> "Question":
        return cls(
            approval.tool, approval.arguments, approval.question, approval.digest
        )


@dataclass
class Bridge:
    box: "Toolbox"
    all: bool
    caller_of: CallerOf | None
    context_of: ContextOf | None

    def __post_init__(self) -> None:
        offered = self.box.tools.definitions(all=self.all)
        self._writes = {it["name"] for it in offered if it["effect"] != "read"}

    def declarations(self, target: str | None) -> list[Declaration]:
        """With no target, the full schemas."""
        found = []
        for wire in self.box.definitions(target or "mcp", all=self.all):
            tool = wire.get("function", wire)
            schema = next(tool[key] for key in _SCHEMA_KEYS if key in tool)
            strict = tool.get("strict", False)
            found.append(Declaration(tool["name"], tool["description"], schema, strict))
        return found

    def may_pause(self, name: str) -> bool:
        """A toolbox with an approver of its own asks that one."""
        return name in self._writes and not self.box._approve

    async def session(self, run: Any, turn_id: str | None = None) -> "Session":
        """`run` is the framework's own context."""

        async def of(given: Any) -> Any:
            return await settled(given(run)) if callable(given) else given

        caller, context = await of(self.caller_of), await of(self.context_of)
        return Session(self.box, caller, context or {}, turn_id)


@dataclass
class Session:
    """One caller in one run."""

    box: "Toolbox"
    caller: str | None
    context: Mapping[str, Any]
    turn_id: str | None

    def key(self, *parts: Any) -> str:
        api = self.box.api.name, self.box._transport.servers.base
        return digest("paused", api, self.caller, self.context, parts)

    async def recall(self, key: str) -> Any:
        return parse_json(await self.box._ledger.get(key) or "null")

    async def keep(self, key: str, value: Any) -> None:
        await self.box._ledger.put(key, to_json(value), _KEPT_SECONDS)

    async def call(
        self, name: str, arguments: Any, pausing: Pausing | None = None
    ) -> Result:
        return await self.box.call(
            name,
            arguments,
            turn_id=self.turn_id,
            caller=self.caller,
            context=self.context,
            pausing=pausing,
        )


@dataclass
class WriteCall:
    """One call that a model made, however often the framework runs it.

    Its methods raise `ToolError` if the ledger fails before a write.
    """

    session: Session
    key: str
    name: str
    arguments: Any
    question: Question | None = field(default=None, init=False)
    """The one that is open. It is never replaced, since a person may be reading it."""
    result: Result | None = field(default=None, init=False)

    async def load(self) -> None:
        kept = await self.session.recall(self.key) or {}
        if "question" in kept:
            self.question = Question(*kept["question"])
        if "data" in kept:
            self.result = Result(to_json(kept["data"]), kept["data"], kept["is_error"])

    async def begin(self, **limits: Any) -> Result | None:
        """Runs it as far as needs no answer. None if it has paused, or only asks."""
        if self.question:
            return None
        try:
            return await self._call(Pausing(**limits))
        except Paused as paused:
            if paused.question:
                self.question = Question.of(paused.question)
                await self.session.keep(self.key, {"question": self.question})
            return None

    async def still_holds(self) -> bool:
        """Whether the call would ask its open question again."""
        try:
            await self._call(Pausing(only_asks=True, sends_unsure=False))
        except Paused as paused:
            now, before = paused.question, self.question
            return bool(now and before and now.digest == before.digest)
        return False

    async def carry_on(self, refusal: ToolError | None = None) -> Result:
        """After a yes to the open question, or with none. It does not pause."""
        refusal = refusal or ToolError(
            "approval_required",
            "A write came up that needs a question of its own, so it was not sent. Make"
            " the same call again, and the user will be asked.",
            retryable=True,
        )
        if not self.question:
            return await self._call(Pausing(refusal=refusal))
        return await self.end(await self._call(Pausing(self.question.digest, refusal)))

    async def refuse(self, refusal: ToolError) -> Result:
        """After anything but a yes to the open question. The gate never sees it."""
        assert self.question
        box, asked = self.session.box, self.question
        entry = {
            "time": journal.now(),
            "caller": self.session.caller,
            "turn": self.session.turn_id,
            "tool": asked.tool,
            "arguments": box.tools.get(asked.tool).subject(asked.arguments),
            "approved": False,
            "outcome": refusal.code,
        }
        with suppress(OSError):  # Nothing was sent, which the model must still learn.
            journal.append(box._gate.audit_log, entry, Secrets(box.api))
        return await self.end(failure(refusal))

    async def note_denial(self) -> None:
        """Where the framework itself has told the model."""
        with suppress(ToolError):
            await self.load()
            if self.question:
                await self.refuse(not_approved(False))

    async def end(self, result: Result) -> Result:
        """Keeps the result, so that neither the yes nor the call is used twice."""
        data = mask(result.data, Secrets(self.session.box.api))
        # The write may have been made, and the model must learn of it.
        with suppress(ToolError):
            await self.session.keep(
                self.key, {"data": data, "is_error": result.is_error}
            )
        return result

    async def _call(self, pausing: Pausing) -> Result:
        return await self.session.call(self.name, self.arguments, pausing)


def failure(error: ToolError) -> Result:
    return Result(to_json(error.as_data()), error.as_data(), is_error=True)

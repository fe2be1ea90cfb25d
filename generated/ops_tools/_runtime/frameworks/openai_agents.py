# mypy: disable-error-code="import-not-found"
"""Tools for the OpenAI Agents SDK, which asks by `needs_approval` before it calls one."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from uuid import uuid4
from weakref import finalize

from agents import (
    FunctionTool,
    RunContextWrapper,
    RunState,
    Tool,
    ToolApprovalItem,
    ToolOutputImage,
    ToolOutputText,
)
from agents.result import RunResultBase
from agents.tool_context import ToolContext

from ..calls import Result
from ..errors import ToolError
from ..providers.messages import data_urls
from ..values import parse_json
from . import CallerOf, ContextOf
from .bridge import Bridge, Declaration, Session, WriteCall, failure

if TYPE_CHECKING:
    from ..toolbox import Toolbox

_UNSHOWN = (
    "This needs approval, and the yes that it has is not to its own question, so it was"
    " not sent. Tell the user: `always_approve` does not count, and a run that resumes"
    " elsewhere needs the same ledger, caller and context."
)


@dataclass
class _Run:
    turn_id: str
    paused: list[tuple[str, str, str]] = field(default_factory=list)
    """The name, id and key of each call that has asked."""
    late: set[str] = field(default_factory=set)
    """The calls whose question came too late to ask, such as after an unsure read."""
    results: dict[str, Result] = field(default_factory=dict)
    """Of the calls that ended while they were looked at for a question."""


class AgentsTools(list[Tool]):
    def __init__(
        self,
        box: "Toolbox",
        target: str,
        all: bool,
        caller: CallerOf | None,
        context: ContextOf | None,
    ) -> None:
        self._bridge = Bridge(box, all, caller, context)
        self._runs: dict[int, _Run] = {}
        is_openai = target.startswith("openai")
        declared = self._bridge.declarations(target)
        super().__init__(self._tool(it, is_openai and it.strict) for it in declared)

    async def question(
        self, run: RunResultBase | RunState[Any], item: ToolApprovalItem
    ) -> str:
        """What to ask about one of a run's interruptions, which has no place for it."""
        wrapper = run._context if isinstance(run, RunState) else run.context_wrapper
        session = await self._bridge.session(wrapper)
        call = _call(session, item.call_id, str(item.name), item.arguments)
        await _load_exactly(call, item.call_id)
        # The SDK also pauses for arguments that are not JSON, and for others' tools.
        plain = f"Allow {item.name}, with the arguments {json.dumps(item.arguments)}?"
        return call.question.text if call.question else plain

    def _tool(self, declared: Declaration, strict: bool) -> FunctionTool:
        name, may_pause = declared.name, self._bridge.may_pause(declared.name)

        async def needs_approval(
            wrapper: RunContextWrapper[Any], arguments: dict[str, Any], call_id: str
        ) -> bool:
            run, session = await self._join(wrapper)
            call = _call(session, call_id, name, json.dumps(arguments))
            try:
                await call.load()
                is_late = session.key(name, arguments) in run.late
                if result := await call.begin(only_asks=True, sends_unsure=is_late):
                    run.results[call.key] = result
                elif call.question:
                    run.paused.append((name, call_id, call.key))
                    kept = [run.turn_id, run.paused]
                    await session.keep(session.key(wrapper.turn_input), kept)
                    return True
            except ToolError as error:
                run.results[call.key] = failure(error)
            return False

        async def invoke(wrapper: ToolContext[Any], arguments: str) -> Any:
            run, session = await self._join(wrapper)
            if not may_pause:
                return _output(await session.call(name, arguments))
            call = _call(session, wrapper.tool_call_id, name, arguments)
            approved = wrapper.is_tool_approved(name, wrapper.tool_call_id)
            result = run.results.pop(call.key, None)
            result = result or await _carry_on(
                call, wrapper.tool_call_id, bool(approved)
            )
            if result.is_error and result.data["error"] == "approval_required":
                run.late.add(session.key(name, _values(arguments)))
            return _output(result)

        async def is_enabled(wrapper: RunContextWrapper[Any], _: Any) -> bool:
            """A rejected call never reaches its tool, but this runs before each step."""
            session = await self._bridge.session(wrapper)
            for is_approved, call in await _answered(wrapper, session):
                if call.name == name and not is_approved:
                    await call.note_denial()
            return True

        return FunctionTool(
            name,
            declared.description,
            declared.schema,
            invoke,
            strict_json_schema=strict,
            is_enabled=is_enabled if may_pause else True,
            needs_approval=needs_approval if may_pause else False,
        )

    async def _join(self, wrapper: RunContextWrapper[Any]) -> tuple[_Run, Session]:
        """The SDK gives a run no id, but all its calls share one `usage`."""
        session, usage = await self._bridge.session(wrapper), wrapper.usage
        if id(usage) not in self._runs:
            await _answered(wrapper, session)
            run = _Run(session.turn_id or uuid4().hex)
            if self._runs.setdefault(id(usage), run) is run:
                finalize(usage, self._runs.pop, id(usage))
        session.turn_id = self._runs[id(usage)].turn_id
        return self._runs[id(usage)], session


async def _answered(
    wrapper: RunContextWrapper[Any], session: Session
) -> list[tuple[bool, WriteCall]]:
    """This run's answers to the paused run with the same input, whose turn it takes up."""
    found = []
    with suppress(ToolError):  # Reads go on without a ledger.
        turn_id, paused = await session.recall(session.key(wrapper.turn_input)) or (
            "",
            [],
        )
        for name, call_id, key in paused:
            if (answer := wrapper.is_tool_approved(name, call_id)) is not None:
                session.turn_id = turn_id
                found.append((answer, WriteCall(session, key, name, None)))
    return found


async def _carry_on(call: WriteCall, call_id: str, approved: bool) -> Result:
    if not approved:
        return await call.carry_on()
    try:
        await _load_exactly(call, call_id)
    except ToolError as error:
        return failure(error)
    unshown = None if call.question else ToolError("approval_required", _UNSHOWN)
    return call.result or await call.carry_on(unshown)


async def _load_exactly(call: WriteCall, call_id: str | None) -> None:
    """`needs_approval` gets a decimal as a float, so its question may have lost digits.

    While that question holds, the one with every digit takes its place.
    """
    await call.load()
    if call.question or call.result:
        return
    rounded = _call(
        call.session, call_id, call.name, json.dumps(_values(call.arguments))
    )
    await rounded.load()
    if asked := rounded.question:
        if await rounded.still_holds():
            await call.begin(only_asks=True, sends_unsure=False)
        call.question = call.question or asked


def _call(session: Session, call_id: str | None, name: str, text: Any) -> WriteCall:
    key = session.key(call_id, name, _values(text, parse_json))
    return WriteCall(session, key, name, text)


def _values(text: Any, parse: Callable[[Any], Any] = json.loads) -> Any:
    """By default, arguments as `needs_approval` gets them."""
    try:
        return parse(text)
    except (TypeError, ValueError, RecursionError):
        return text


def _output(result: Result) -> Any:
    images = [ToolOutputImage(image_url=url) for url in data_urls(result)]
    return [ToolOutputText(text=result.text), *images] if images else result.text

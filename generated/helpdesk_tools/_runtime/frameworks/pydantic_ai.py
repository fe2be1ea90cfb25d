# mypy: disable-error-code="import-not-found"
"""Pydantic AI tools, which ask by `ApprovalRequired`."""

from copy import deepcopy
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any, TypeAlias

from pydantic_ai import (
    ApprovalRequired,
    BinaryContent,
    RunContext,
    Tool,
    ToolCallPart,
    ToolDefinition,
    ToolFailed,
    ToolReturnPart,
    UserPromptPart,
)

from ..calls import Result
from ..errors import ToolError
from . import CallerOf, ContextOf
from .bridge import Bridge, Declaration, Session, WriteCall, failure

if TYPE_CHECKING:
    from ..toolbox import Toolbox

PydanticTool: TypeAlias = Tool[Any]

_TARGETS = {
    "anthropic": "anthropic",
    "azure": "openai",
    "google": "gemini",
    "openai": "openai",
}
"""By the first word of a model's `system`. Any other gets the full schemas."""


def tools(
    box: "Toolbox", all: bool, caller: CallerOf | None, context: ContextOf | None
) -> list[PydanticTool]:
    bridge = Bridge(box, all, caller or (lambda run: run.user_id), context)

    @cache
    def declared(target: str | None) -> dict[str, Declaration]:
        return {it.name: it for it in bridge.declarations(target)}

    def tool(full: Declaration) -> PydanticTool:
        async def fit(run: RunContext[Any], given: ToolDefinition) -> ToolDefinition:
            if bridge.may_pause(full.name):
                await _note_denials(bridge, run, full.name)
            target = _TARGETS.get(run.model.system.partition("-")[0])
            own = declared(target)[full.name]
            # For Gemini, one `False` would turn validation off for the whole request.
            strict = None if target == "gemini" else own.strict
            schema = deepcopy(own.schema)
            return replace(given, parameters_json_schema=schema, strict=strict)

        async def answer(run: RunContext[Any], /, **arguments: Any) -> Any:
            result = await _result(bridge, run, full.name, arguments)
            if result.is_error:
                # Unlike `ModelRetry`, it does not end the run when it comes again.
                raise ToolFailed(result.text)
            images = [
                BinaryContent(it.data, media_type=it.media_type) for it in result.images
            ]
            return [result.text, *images] if images else result.text

        return Tool.from_schema(
            answer, full.name, full.description, full.schema, True, prepare=fit
        )

    return [tool(it) for it in declared(None).values()]


async def _result(
    bridge: Bridge, run: RunContext[Any], name: str, arguments: dict[str, Any]
) -> Result:
    session = await bridge.session(run, _turn(run))
    if not bridge.may_pause(name):
        return await session.call(name, arguments)
    key = _key(session, run, name, run.tool_call_id)
    call = WriteCall(session, key, name, arguments)
    try:
        await call.load()
        if run.tool_call_approved and (call.result or call.question):
            return call.result or await call.carry_on()
        # A yes that came before the question is none to it.
        if result := await call.begin():
            return result
    except ToolError as error:
        return failure(error)
    assert call.question
    raise ApprovalRequired({"question": call.question.text})


async def _note_denials(bridge: Bridge, run: RunContext[Any], name: str) -> None:
    """A denied call never reaches its tool, but it is in the next request to the model."""
    for part in run.messages[-1].parts if run.messages else ():
        is_denial = isinstance(part, ToolReturnPart) and part.outcome == "denied"
        if is_denial and part.tool_name == name:
            session = await bridge.session(run, _turn(run))
            key = _key(session, run, name, part.tool_call_id)
            await WriteCall(session, key, name, None).note_denial()


def _key(session: Session, run: RunContext[Any], name: str, call_id: str | None) -> str:
    """By the model's own arguments. An approval may bring others, which are not kept."""
    made = (
        part.args_as_dict()
        for message in reversed(run.messages)
        for part in message.parts
        if isinstance(part, ToolCallPart) and part.tool_call_id == call_id
    )
    return session.key(run.conversation_id, call_id, name, next(made, None))


def _turn(run: RunContext[Any]) -> str | None:
    """The run of the user's latest prompt, since a resumed run has a new id."""
    turn: str | None = run.run_id
    for message in run.messages:
        if any(isinstance(part, UserPromptPart) for part in message.parts):
            turn = message.run_id or run.run_id
    return turn

# mypy: disable-error-code="import-not-found, misc"
"""LangChain tools, which ask by LangGraph's `interrupt`."""

import asyncio
import json
import logging
from collections.abc import Mapping
from contextvars import Context, copy_context
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from langchain_core.messages import HumanMessage, ToolMessage
from langchain_core.runnables import ensure_config
from langchain_core.tools import StructuredTool
from langgraph.errors import GraphInterrupt
from langgraph.prebuilt import ToolRuntime
from langgraph.runtime import get_runtime
from langgraph.types import interrupt

from ..calls import Result
from ..errors import ToolError
from ..providers.messages import encoded_images
from ..values import to_json
from ..writes.approvals import not_approved
from . import CallerOf, ContextOf
from .bridge import Bridge, Declaration, Question, Session, WriteCall, failure

if TYPE_CHECKING:
    from ..toolbox import Toolbox

_logger = logging.getLogger("toolc.frameworks")
_NO_CHECKPOINTER = (
    " The agent cannot pause to ask: its developer can give the graph a checkpointer, or"
    " the Toolbox an `approve` function."
)
_queues: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
"""The writes of one node take turns, since they share its interrupts."""


class LangChainTool(StructuredTool):
    def _to_args_and_kwargs(
        self, tool_input: Any, tool_call_id: str | None
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        # As keywords, an API's `config` or `callbacks` would be taken for LangChain's.
        arguments = dict(tool_input) if isinstance(tool_input, dict) else tool_input
        is_injected = isinstance(arguments, dict) and "toolc_runtime" in arguments
        runtime = arguments.pop("toolc_runtime") if is_injected else None
        return (arguments, tool_call_id, runtime), {}


def tools(
    box: "Toolbox",
    target: str | None,
    all: bool,
    caller: CallerOf | None,
    context: ContextOf | None,
) -> list[LangChainTool]:
    bridge = Bridge(box, all, caller, context)
    return [_tool(bridge, it) for it in bridge.declarations(target)]


def _tool(bridge: Bridge, declared: Declaration) -> LangChainTool:
    name = declared.name

    async def answer(arguments: Any, call_id: Any, given: Any, node: Context) -> Any:
        runtime = given or node.run(_runtime, call_id)
        session = bridge.session(runtime, _turn(runtime))
        settings = runtime.config.get("configurable", {})
        if bridge.may_pause(name) and settings.get("__pregel_checkpointer"):
            place = settings["checkpoint_ns"]
            key = session.key(place, call_id, name, arguments)
            result = await _write(
                WriteCall(session, key, name, arguments), node, settings
            )
        else:
            result = _with_hint(await session.call(name, arguments))
        return _message(result, name, call_id)

    def run(arguments: Any, call_id: Any, toolc_runtime: ToolRuntime) -> Any:
        work = answer(arguments, call_id, toolc_runtime, copy_context())
        return bridge.box._wait_for(work)

    async def run_async(arguments: Any, call_id: Any, runtime: Any) -> Any:
        return await answer(arguments, call_id, runtime, copy_context())

    return LangChainTool(
        name=name,
        description=declared.description,
        args_schema=declared.schema,
        func=run,
        coroutine=run_async,
    )


def _runtime(call_id: str | None) -> ToolRuntime:
    """For a tool that no `ToolNode` calls."""
    config = ensure_config()
    context = getattr(get_runtime(), "context", None)
    return ToolRuntime({}, context, config, lambda _: None, call_id, None)


def _turn(runtime: Any) -> str | None:
    """The user's latest message: unlike a run's id, it is the same after a pause."""
    state = runtime.state
    if isinstance(state, Mapping):
        state = state.get("messages", ())
    messages = state if isinstance(state, list) else getattr(state, "messages", ())
    said = [it for it in messages if isinstance(it, HumanMessage)]
    thread = runtime.config.get("configurable", {}).get("thread_id")
    if not (said and (thread or said[-1].id)):
        return None
    return f"{thread or ''}/{said[-1].id or len(said)}"


async def _write(call: WriteCall, node: Context, settings: Mapping[str, Any]) -> Result:
    queue = _queues.setdefault(settings["checkpoint_ns"], asyncio.Lock())
    try:
        async with queue:
            await call.load()
            if not call.result and (result := await call.begin()):
                return await call.end(result)
            # A call that has ended takes its answer too, or LangGraph would drop it.
            answer = await _answer(call, node, settings)
            if call.result:
                return call.result
            if refusal := _refusal(answer):
                return await call.end(failure(refusal))
            return await call.carry_on()
    except ToolError as error:
        return failure(error)
    except GraphInterrupt:
        # An async node ends at its first interrupt, which would cut off the others' writes.
        async with queue:
            raise


async def _answer(call: WriteCall, node: Context, settings: Mapping[str, Any]) -> Any:
    """Interrupts the run until this call's question is answered.

    LangGraph matches a node's answers to its interrupts by position, and parallel calls
    come in any order. So the ledger lists the node's questions in the order of asking.
    """
    session: Session = call.session
    answers: list[Any] = settings["__pregel_scratchpad"].resume
    place = session.key(settings["checkpoint_ns"])
    asked: dict[str, Any] = await session.recall(place) or {}
    if call.question and call.key not in asked:
        # The answers that have come so far are to other questions.
        while _is_answered(node):
            pass
        position = max([len(answers), *(at + 1 for at, _ in asked.values())])
        asked[call.key] = position, _request(call.question)
        await session.keep(place, asked)
    if call.key not in asked:
        return None
    position, own = asked[call.key]
    if position < len(answers):
        _is_answered(node)
    while len(answers) <= position:
        if not _is_answered(node):
            first = dict(asked.values()).get(len(answers), own)
            # A checkpointer refuses the runtime's own kinds of text and number.
            node.run(interrupt, json.loads(to_json(first)))
    return answers[position]


def _is_answered(node: Context) -> bool:
    """Takes the node's next answer, if there is one."""
    try:
        node.run(interrupt, None)
    except GraphInterrupt:
        return False
    return True


def _request(question: Question) -> dict[str, Any]:
    """A `HITLRequest`, as LangChain's own middleware makes them."""
    name, arguments = question.tool, dict(question.arguments)
    return {
        "action_requests": [
            {"name": name, "args": arguments, "description": question.text}
        ],
        "review_configs": [
            {"action_name": name, "allowed_decisions": ["approve", "reject"]}
        ],
    }


def _refusal(answer: Any) -> ToolError | None:
    match answer:
        case {"decisions": [{"type": "approve"}]}:
            return None
        case {"decisions": [{"type": "reject", **rest}]}:
            return not_approved(False, user_said=rest.get("message"))
    _logger.warning(
        'To approve a write, resume with {"decisions": [{"type": "approve"}]}, and to'
        ' refuse it with "reject". This answer was neither, so nothing was sent.'
    )
    return not_approved(None)


def _with_hint(result: Result) -> Result:
    if not (result.is_error and result.data["error"] == "approval_required"):
        return result
    _logger.warning("A write needs approval.%s", _NO_CHECKPOINTER)
    details = {k: v for k, v in result.data.items() if k not in ("error", "message")}
    message = result.data["message"] + _NO_CHECKPOINTER
    return failure(ToolError("approval_required", message, **details))


def _message(result: Result, name: str, call_id: str | None) -> Any:
    images = [
        {"type": "image", "base64": data, "mime_type": kind}
        for kind, data in encoded_images(result)
    ]
    content: Any = [{"type": "text", "text": result.text}, *images]
    content = content if images else result.text
    if call_id is None:
        return content
    status = "error" if result.is_error else "success"
    return ToolMessage(content, tool_call_id=call_id, name=name, status=status)

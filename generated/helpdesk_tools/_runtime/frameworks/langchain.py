# mypy: disable-error-code="import-not-found, misc"
"""LangChain tools, which ask by LangGraph's `interrupt`."""

import asyncio
import json
import logging
from collections.abc import Mapping
from contextlib import suppress
from contextvars import copy_context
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
from ..values import digest, to_json
from ..writes.approvals import not_approved
from . import CallerOf, ContextOf
from .bridge import Bridge, Declaration, Question, WriteCall, failure

if TYPE_CHECKING:
    from ..toolbox import Toolbox

_logger = logging.getLogger("toolc.frameworks")
_NO_CHECKPOINTER = (
    " The agent cannot pause to ask: its developer can give the graph a checkpointer, or"
    " the Toolbox an `approve` function."
)
_MARK = "toolc"
_queues: WeakValueDictionary[Any, asyncio.Lock] = WeakValueDictionary()
"""By loop and node. The writes of one node take turns, since they share its interrupts."""


class LangChainTool(StructuredTool):
    def _to_args_and_kwargs(
        self, tool_input: Any, tool_call_id: str | None
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        # As keywords, an API's `config` or `callbacks` would be taken for LangChain's.
        arguments = dict(tool_input) if isinstance(tool_input, dict) else tool_input
        is_injected = isinstance(arguments, dict) and "toolc_runtime" in arguments
        runtime = arguments.pop("toolc_runtime") if is_injected else None
        return (arguments, tool_call_id, runtime), {}


class _Node:
    """The graph's node that runs a call, and all that is used of LangGraph's insides.

    LangGraph shows one of a node's interrupts, and matches answers to them by position.
    But its calls, which may be of any tools, come in any order. So a question carries a
    mark, and an answer counts only for the question that the checkpoint has as shown.
    """

    def __init__(self, runtime: Any, may_pause: bool) -> None:
        self._settings = settings = runtime.config.get("configurable", {})
        self._context = copy_context()
        self.saver = settings.get("__pregel_checkpointer") if may_pause else None
        self.place: str = settings.get("checkpoint_ns", "")
        self._shown: list[Any] = []

    @property
    def checkpoint(self) -> Any:
        by_graph = self._settings["checkpoint_map"]
        saved = by_graph[self.place.rpartition("|")[0]]
        # A `@task` is saved in the checkpoint of the graph that its caller is in.
        graph = min((it for it in by_graph if by_graph[it] == saved), key=len)
        where = {"checkpoint_ns": graph, "checkpoint_id": saved}
        return {"configurable": {**self._settings, **where}}

    def read(self, saved: Any) -> None:
        for task, channel, pauses in (saved and saved.pending_writes) or ():
            if channel == "__interrupt__" and self.place.endswith(task):
                self._shown = [it.value for it in pauses]

    def answer(self, key: str, question: Question, *, is_new: bool) -> Any:
        """Interrupts the run unless this question has been shown and answered."""
        answers = self._settings["__pregel_scratchpad"].resume
        with suppress(GraphInterrupt):
            while True:  # An answer joins the list when an interrupt takes it.
                self._context.run(interrupt, None)
        own = digest(key, question.digest)
        request = _request(question) | {_MARK: [own, len(answers)]}
        for shown in self._shown:
            match isinstance(shown, dict) and shown.get(_MARK):
                case [_, position] if position >= len(answers):
                    request = shown  # A person may still be reading it.
                case [mark, position] if mark == own and not is_new:
                    return answers[position]
        # A checkpointer refuses the runtime's own kinds of text and number.
        return self._context.run(interrupt, json.loads(to_json(request)))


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

    async def answer(arguments: Any, call_id: Any, runtime: Any, node: _Node) -> Any:
        session = await bridge.session(runtime, _turn(runtime))
        if node.saver:
            key = session.key(node.place, call_id, name, arguments)
            result = await _write(WriteCall(session, key, name, arguments), node)
        else:
            result = _with_hint(await session.call(name, arguments))
        return _message(result, name, call_id)

    def run(arguments: Any, call_id: Any, toolc_runtime: ToolRuntime) -> Any:
        runtime = toolc_runtime or _runtime(call_id)
        if (node := _Node(runtime, bridge.may_pause(name))).saver:
            node.read(node.saver.get_tuple(node.checkpoint))
        return bridge.box.loop.run(answer(arguments, call_id, runtime, node))

    async def run_async(arguments: Any, call_id: Any, runtime: Any) -> Any:
        runtime = runtime or _runtime(call_id)
        if (node := _Node(runtime, bridge.may_pause(name))).saver:
            node.read(await node.saver.aget_tuple(node.checkpoint))
        return await answer(arguments, call_id, runtime, node)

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


async def _write(call: WriteCall, node: _Node) -> Result:
    queue = _queues.setdefault((asyncio.get_running_loop(), node.place), asyncio.Lock())
    try:
        async with queue:
            await call.load()
            is_new = not call.question
            if call.result:
                return call.result
            if result := await call.begin():
                return await call.end(result)
            assert call.question
            if refusal := _refusal(node.answer(call.key, call.question, is_new=is_new)):
                return await call.refuse(refusal)
            return await call.carry_on()
    except ToolError as error:
        return failure(error)
    except GraphInterrupt:
        # An async node ends at its first interrupt, which would cut off the others' writes.
        async with queue:
            raise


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

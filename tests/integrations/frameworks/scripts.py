"""A scripted model for each framework, and the manual's code that runs it."""

import ast
import asyncio
import json
import re
from inspect import iscoroutine

from agents import Usage
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from pydantic_ai import ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import FunctionModel

from tests.support.data import ROOT

FRAMEWORKS = ("langchain", "pydantic_ai", "openai_agents")


class Script:
    """Each step is the list of calls in one reply. Ids repeat from script to script."""

    def __init__(self, *steps):
        self._steps = [
            [(f"call_{n}_{at}", *call) for at, call in enumerate(step)]
            for n, step in enumerate(steps)
        ]
        self._read = {}

    @property
    def results(self):
        """What the model has read, in the order of its calls."""
        return [self._read[id] for id in sorted(self._read)]

    @property
    def data(self):
        return [json.loads(it) for it in self.results]

    def reply(self, read):
        self._read = read
        return next((step for step in self._steps if step[0][0] not in read), [])

    def langchain(self):
        script = self

        class Model(BaseChatModel):
            _llm_type = property(lambda _: "scripted")

            def bind_tools(self, tools, **_):
                return self

            def _generate(self, messages, *_, **__):
                told = (it for it in messages if isinstance(it, ToolMessage))
                step = script.reply({it.tool_call_id: it.content for it in told})
                calls = [{"id": i, "name": n, "args": a} for i, n, a in step]
                message = AIMessage("" if calls else "Done.", tool_calls=calls)
                return ChatResult(generations=[ChatGeneration(message=message)])

        return Model()

    def pydantic_ai(self):
        def reply(messages, _):
            parts = (part for it in messages for part in it.parts)
            told = (it for it in parts if isinstance(it, ToolReturnPart))
            step = self.reply({it.tool_call_id: it.content for it in told})
            calls = [ToolCallPart(n, json.dumps(a), i) for i, n, a in step]
            return ModelResponse(calls or [TextPart("Done.")])

        return FunctionModel(reply)

    def openai_agents(self):
        def reply(request):
            told = (it for it in request.input if "output" in it)
            step = self.reply({it["call_id"]: it["output"] for it in told})
            calls = [function_call(n, a, call_id=i) for i, n, a in step]
            return ModelStep(calls or [assistant_message("Done.")], Usage())

        return ScriptedModel([ModelStep(responder=reply) for _ in range(20)])


def snippet(framework):
    page = (ROOT / "docs" / "agents.md").read_text()
    blocks = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    [found] = [it for it in blocks if f"box.{framework}_tools(" in it]
    return found


def converse(framework, box, *steps, answer=lambda question: True):
    """Runs the manual's code. Gives the script, with the `questions` that were asked."""
    script = Script(*steps)
    script.questions = []

    def ask(question):
        script.questions.append(question)
        return answer(question)

    names = {"box": box, "ask": ask, "prompt": "See to the pets."}
    names["model"] = getattr(script, framework)()
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    if iscoroutine(
        work := eval(compile(snippet(framework), "agents.md", "exec", flags), names)
    ):
        asyncio.run(work)
    return script

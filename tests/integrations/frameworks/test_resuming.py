"""A run pauses in this process, as one user among several, and resumes in another."""

import asyncio
import pickle
import subprocess
import sys
from contextlib import ExitStack

import agents
import pydantic_ai
import pytest
from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from tests.integrations.frameworks.kennel import Kennel, create, delete
from tests.integrations.frameworks.scripts import FRAMEWORKS, Script
from tests.support.packages import import_package
from tests.support.server import Server

STEPS = [create()], [delete("Rex"), delete("Kit")], [create()]


async def langchain(box, model, saved):
    tools = box.langchain_tools(caller=lambda run: run.context["user"])
    saver = InMemorySaver()
    agent = create_agent(model, tools, checkpointer=saver)
    given = {"messages": ["See to the pets."]}
    if saved:
        pauses, saver.storage["1"][""], writes, blobs = saved
        saver.writes |= writes
        saver.blobs |= blobs
        given = Command(
            resume={it: {"decisions": [{"type": "approve"}]} for it in pauses}
        )
    result = await agent.ainvoke(given, {"thread_id": "1"}, context={"user": "ann"})
    pauses = [it.id for it in result.get("__interrupt__", ())]
    return pauses, saver.storage["1"][""], dict(saver.writes), dict(saver.blobs)


async def pydantic(box, model, saved):
    outputs = [str, pydantic_ai.DeferredToolRequests]
    agent = pydantic_ai.Agent(model, tools=box.pydantic_ai_tools(), output_type=outputs)
    if not saved:
        return (await agent.run("See to the pets.", user_id="ann")).all_messages_json()
    history = pydantic_ai.ModelMessagesTypeAdapter.validate_json(saved)
    answers = {it.tool_call_id: True for it in history[-1].parts}
    results = pydantic_ai.DeferredToolResults(approvals=answers)
    await agent.run(
        message_history=history, deferred_tool_results=results, user_id="ann"
    )


async def openai_agents(box, model, saved):
    tools = box.openai_agents_tools(caller=lambda run: run.context["user"])
    agent = agents.Agent("assistant", model=model, tools=tools)
    if not saved:
        result = await agents.Runner.run(
            agent, "See to the pets.", context={"user": "ann"}
        )
        return result.to_state().to_string()
    state = await agents.RunState.from_string(agent, saved)
    for call in state.get_interruptions():
        state.approve(call)
    await agents.Runner.run(agent, state)


def advance(package, url, saved):
    """Takes each framework's run to its next stop. `saved` is by framework."""
    found = {}
    for name, run in zip(FRAMEWORKS, [langchain, pydantic, openai_agents], strict=True):
        script = Script(*STEPS)
        with import_package(package).Toolbox(
            base_url=url[name], credentials=lambda caller: {"token": f"key-of-{caller}"}
        ) as box:
            state = asyncio.run(run(box, getattr(script, name)(), saved.get(name)))
        found[name] = script.data if saved else state
    return found


def test_another_process_holds_each_yes_to_its_question(package, kennels):
    urls = {name: it.url for name, it in kennels.items()}
    saved = advance(package.path, urls, {})
    for kennel in kennels.values():
        kennel.swap_names()
    printed = subprocess.check_output(
        [sys.executable, "-m", "tests.integrations.frameworks.test_resuming"],
        input=pickle.dumps((package.path, urls, saved)),
    )
    for name, (_, rex, kit, again) in pickle.loads(printed).items():
        assert (rex["error"], kit.get("error")) == ("plan_changed", None), name
        assert "repeat" in again, name
        assert kennels[name].writes == ["POST /pets", "DELETE /pets/3"], name
        keys = {it.headers["authorization"] for it in kennels[name].server.requests}
        assert keys == {"Bearer key-of-ann"}, name


@pytest.fixture
def kennels():
    with ExitStack() as stack:
        yield {name: Kennel(stack.enter_context(Server())) for name in FRAMEWORKS}


if __name__ == "__main__":
    sys.stdout.buffer.write(pickle.dumps(advance(*pickle.load(sys.stdin.buffer))))

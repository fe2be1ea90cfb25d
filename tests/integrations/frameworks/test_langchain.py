import asyncio
import gc
import json
import random
import threading
import time

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain.agents.middleware.human_in_the_loop import HITLRequest
from langchain_core.tools import tool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint, task
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command, interrupt
from pydantic import TypeAdapter

from tests.integrations.frameworks.kennel import Kennel, create, delete, get
from tests.integrations.frameworks.scripts import Script
from tests.support.server import Server

PROMPT, THREAD = {"messages": ["See to the pets."]}, {"thread_id": "1"}
YES, NO = ({"decisions": [{"type": it}]} for it in ("approve", "reject"))


def agent(box, script, **options):
    options.setdefault("checkpointer", InMemorySaver())
    return create_agent(script.langchain(), box.langchain_tools(), **options)


def graph(box, script, *others, **options):
    """Unlike an agent, it runs all the calls of a reply in one node."""
    model, built = script.langchain(), StateGraph(MessagesState)
    built.add_node("model", lambda it: {"messages": [model.invoke(it["messages"])]})
    built.add_node("tools", ToolNode([*box.langchain_tools(), *others], **options))
    built.add_edge(START, "model").add_edge("tools", "model")
    built.add_conditional_edges("model", tools_condition)
    return built.compile(InMemorySaver())


def question(pause):
    return pause.value["action_requests"][0]["description"]


@pytest.mark.parametrize("by_id", [True, False])
@pytest.mark.parametrize("mode", ["sync", "async"])
@pytest.mark.parametrize("refused", ["Rex", "Tom", "Kit"])
def test_calls_that_share_a_node_each_get_their_own_answer(
    refused, mode, by_id, box, kennel, run
):
    chance = random.Random(refused)

    def in_any_order(request, execute):
        time.sleep(chance.random() / 20)
        return execute(request)

    script = Script([*map(delete, kennel.pets.values()), create(send_again=True)])
    options = {"wrap_tool_call": in_any_order} if mode == "sync" else {}
    made = graph(box, script, **options)
    invoke = made.invoke if mode == "sync" else lambda *it: run(made.ainvoke(*it))
    result, asked = invoke(PROMPT, THREAD), 0
    assert kennel.writes == ["POST /pets"]  # The pause has cut off no other write.
    while pauses := result.get("__interrupt__"):
        answer, asked = NO if refused in question(pauses[0]) else YES, asked + 1
        resume = {pauses[0].id: answer} if by_id else answer
        result = invoke(Command(resume=resume), THREAD)
    assert asked == 3 and [*kennel.pets.values()] == [refused]
    assert len(kennel.writes) == 3 and script.data[3]["id"] == 9
    errors = [it.get("error") for it in script.data[:3]]
    assert errors == [
        "approval_denied" if it == refused else None for it in ("Rex", "Tom", "Kit")
    ]


def test_an_async_agent_takes_all_its_answers_at_once(box, kennel, run):
    made = agent(box, Script([delete("Rex"), delete("Tom")]))
    pauses = run(made.ainvoke(PROMPT, THREAD))["__interrupt__"]
    assert all(TypeAdapter(HITLRequest).validate_python(it.value) for it in pauses)
    answers = {it.id: YES if "Tom" in question(it) else NO for it in pauses}
    messages = run(made.ainvoke(Command(resume=answers), THREAD))["messages"]
    assert [it.status for it in messages[2:4]] == ["error", "success"]
    assert kennel.writes == ["DELETE /pets/2"]


def test_a_node_that_runs_again_keeps_its_question(box, kennel):
    made = agent(box, script := Script([delete("Rex")]))
    [first] = made.invoke(PROMPT, THREAD)["__interrupt__"]
    kennel.swap_names()
    assert made.invoke(None, THREAD)["__interrupt__"] == [first]
    made.invoke(Command(resume=YES), THREAD)
    assert script.data[0]["error"] == "plan_changed" and not kennel.writes


def test_a_yes_whose_question_is_not_in_the_ledger_asks_again(
    box, package, kennel, tmp_path
):
    script, saver = Script([delete("Rex")]), InMemorySaver()
    agent(box, script, checkpointer=saver).invoke(PROMPT, THREAD)
    kennel.swap_names()
    with package.toolbox(kennel.url, ledger=tmp_path / "other") as other:
        made = agent(other, script, checkpointer=saver)
        [again] = made.invoke(Command(resume=YES), THREAD)["__interrupt__"]
        assert "Rex" in question(again) and not kennel.writes
        made.invoke(Command(resume=YES), THREAD)
    assert kennel.writes == ["DELETE /pets/2"]


def test_a_yes_to_the_middleware_is_none_to_the_question(box, kennel):
    asks = HumanInTheLoopMiddleware(
        {"kennel_delete_pet": True}, interrupt_mode="per_call"
    )
    made = agent(box, Script([delete("Rex")]), middleware=[asks])
    made.invoke(PROMPT, THREAD)
    [ours] = made.invoke(Command(resume={"type": "approve"}), THREAD)["__interrupt__"]
    assert "It would" in question(ours) and not kennel.writes
    made.invoke(Command(resume=YES), THREAD)
    assert kennel.writes == ["DELETE /pets/1"]


@pytest.mark.parametrize(
    "answer", ["no", True, {"decisions": []}, {"decisions": [{"type": "edit"}]}]
)
def test_only_an_explicit_yes_counts(answer, box, kennel, caplog):
    made = agent(box, script := Script([delete("Rex")]))
    made.invoke(PROMPT, THREAD)
    made.invoke(Command(resume=answer), THREAD)
    assert script.data[0]["error"] == "approval_dismissed" and not kennel.writes
    assert "resume with" in caplog.text


def test_the_model_reads_why_it_was_refused(box):
    made = agent(box, script := Script([delete("Rex")]))
    made.invoke(PROMPT, THREAD)
    answer = {"decisions": [{"type": "reject", "message": "Not Rex."}]}
    made.invoke(Command(resume=answer), THREAD)
    assert script.data[0]["user_said"] == "Not Rex."


def test_without_a_checkpointer_it_says_so(box, kennel, caplog):
    script = Script([delete("Rex"), create()], [create()])
    agent(box, script, checkpointer=None).invoke(PROMPT)
    assert "checkpointer" in script.data[0]["message"] and "checkpointer" in caplog.text
    assert kennel.writes == ["POST /pets"]


def test_a_tool_works_outside_a_graph(box, run):
    tools = {it.name: it for it in box.langchain_tools()}
    name, arguments = get("Rex")
    assert json.loads(tools[name].invoke(arguments))["id"] == 1
    assert json.loads(run(tools[name].ainvoke(arguments)))["id"] == 1


def test_openai_gets_the_strict_schemas_unchanged(box):
    tools = box.langchain_tools("openai")
    sent = [convert_to_openai_tool(it, strict=True) for it in tools]
    assert sent == box.definitions("openai-chat")


def test_each_request_may_have_a_loop_of_its_own(box, kennel):
    made = graph(box, Script([*map(delete, kennel.pets.values())]))
    given = PROMPT
    gc.disable()  # A pause's traceback outlives its loop until it is collected.
    try:
        while "__interrupt__" in asyncio.run(made.ainvoke(given, THREAD)):
            given = Command(resume=YES)
    finally:
        gc.enable()
    assert len(kennel.writes) == 3


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_a_yes_to_one_toolbox_is_none_to_another(mode, box, package, kennel, run):
    with Server() as server, package.toolbox(server.url) as second:
        other, (name, arguments) = Kennel(server), delete("Tom")
        [its] = [it for it in second.langchain_tools() if it.name == name]
        its.name = "other"
        made = graph(box, Script([delete("Rex"), ("other", arguments)]), its)
        invoke = made.invoke if mode == "sync" else lambda *it: run(made.ainvoke(*it))
        result = invoke(PROMPT, THREAD)
        approved = question(result["__interrupt__"][0])
        while pauses := result.get("__interrupt__"):
            answer = YES if question(pauses[0]) == approved else NO
            result = invoke(Command(resume=answer), THREAD)
    assert kennel.writes + other.writes == [f"DELETE /pets/{1 + ('Tom' in approved)}"]


def test_a_yes_to_the_hosts_own_tool_is_none_to_the_question(box, kennel):
    looked_up = threading.Event()
    kennel.server.on("GET /pets/1", lambda _: looked_up.set() or {"id": 1})

    @tool
    def mail() -> str:
        """Sends the mail."""
        looked_up.wait(5)  # Or the node would end before the other call began.
        return str(interrupt("Send the mail?"))

    made = graph(box, Script([("mail", {}), delete("Rex")]), mail)
    [first] = made.invoke(PROMPT, THREAD)["__interrupt__"]
    assert first.value == "Send the mail?"
    assert made.invoke(Command(resume=YES), THREAD).get("__interrupt__")
    assert not kennel.writes


@pytest.mark.parametrize("durability", ["async", "exit"])
def test_an_agent_inside_a_graph_resumes(durability, box, kennel):
    inner = agent(box, Script([delete("Rex")], [delete("Tom")]), checkpointer=None)
    built = StateGraph(MessagesState).add_node("inner", inner).add_edge(START, "inner")
    made = built.compile(InMemorySaver())
    for writes, given in enumerate([PROMPT, Command(resume=YES), Command(resume=YES)]):
        made.invoke(given, THREAD, durability=durability)
        assert len(kennel.writes) == writes


def test_a_task_of_the_functional_api_resumes(box, kennel):
    name, arguments = delete("Rex")
    [its] = [it for it in box.langchain_tools() if it.name == name]
    remove = task(lambda given: its.invoke(given), name="remove")

    @entrypoint(checkpointer=InMemorySaver())
    def made(given):
        return remove(given).result()

    assert made.invoke(arguments, THREAD)["__interrupt__"] and not kennel.writes
    made.invoke(Command(resume=YES), THREAD)
    assert kennel.writes == ["DELETE /pets/1"]


def test_a_node_that_runs_again_uses_no_earlier_yes(box, kennel):
    made = graph(box, Script([delete("Rex"), delete("Tom")]))
    [first] = made.invoke(PROMPT, THREAD)["__interrupt__"]
    [second] = made.invoke(Command(resume={first.id: YES}), THREAD)["__interrupt__"]
    assert made.invoke(None, THREAD).get("__interrupt__") == [second]
    assert kennel.writes == ["DELETE /pets/1"]


def test_langgraph_still_has_the_private_parts_that_pauses_need():
    def node(_, config):
        settings = config["configurable"]
        found.append(settings["__pregel_scratchpad"].resume[:])
        assert settings["__pregel_checkpointer"] is saver and settings["checkpoint_map"]
        interrupt("Well?")

    found, saver = [], InMemorySaver()
    made = StateGraph(dict).add_node(node).add_edge(START, "node").compile(saver)
    try:
        [pause] = made.invoke({}, THREAD)["__interrupt__"]
        made.invoke(Command(resume={pause.id: "yes"}), THREAD)
        assert found == [[], ["yes"]]
    except (KeyError, AttributeError, AssertionError) as change:
        pytest.fail(
            f"LangGraph has changed ({change!r}): adapt `_Node` in langchain.py."
        )

"""What an application with users of its own does, in each framework."""

import json
from uuid import UUID

import pytest
from agents import Agent, Runner, RunState

from tests.integrations.frameworks.kennel import create, delete, get
from tests.integrations.frameworks.scripts import FRAMEWORKS, Script, converse

USER = UUID(int=7)


async def looked_up(_):
    return "ann"


def audited(state_home):
    [log] = state_home.rglob("audit.jsonl")
    return [json.loads(line) for line in log.read_text().splitlines()]


@pytest.mark.parametrize("framework", FRAMEWORKS)
@pytest.mark.parametrize(
    ("caller", "name"), [("ann", "ann"), (looked_up, "ann"), (lambda _: USER, USER)]
)
def test_the_ways_to_name_a_caller(
    framework, caller, name, package, kennel, state_home, monkeypatch
):
    tokens = {name: {"token": "key-of-the-user"}}
    with package.toolbox(kennel.url, credentials=tokens.get) as box:
        tools = getattr(box, method := f"{framework}_tools")
        monkeypatch.setattr(box, method, lambda: tools(caller=caller, context={"a": 1}))
        converse(framework, box, [get("Rex"), delete("Tom")])
    assert kennel.writes == ["DELETE /pets/2"]
    sent = {it.headers["authorization"] for it in kennel.server.requests}
    assert sent == {"Bearer key-of-the-user"}
    assert {it["caller"] for it in audited(state_home)} == {str(name)}


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_a_refusal_is_audited_once(framework, box, state_home):
    steps = [delete("Rex"), delete("Tom")], [get("Rex")], [create()]
    converse(framework, box, *steps, answer=lambda question: "Tom" in question)
    lines = audited(state_home)
    [denial] = [it for it in lines if it["outcome"] == "approval_denied"]
    assert denial["arguments"] == {"pet": "Rex"}
    assert denial["turn"] == lines[0]["turn"]


@pytest.mark.parametrize("is_shown", [True, False])
@pytest.mark.parametrize("is_stale", [True, False])
def test_the_agents_sdk_keeps_every_digit(is_shown, is_stale, package, kennel, run):
    digits = "1234567.123456789012"
    text = f'{{"pet": "Rex", "weight": {digits}, "dry_run": false}}'
    script = Script([("kennel_update_pet", text)])
    with package.toolbox(kennel.url, policy=lambda _: True) as box:
        tools = box.openai_agents_tools()
        agent = Agent("assistant", model=script.openai_agents(), tools=tools)
        saved = run(Runner.run(agent, "Weigh Rex.")).to_state().to_string()
        state = run(RunState.from_string(agent, saved))
        [call] = state.get_interruptions()
        if is_shown:
            assert digits in run(tools.question(state, call))
        if is_stale:
            kennel.swap_names()
        state.approve(call)
        run(Runner.run(agent, state))
    sent = [digits.encode() in it.body for it in kennel.server.seen("PATCH *")]
    expected = ([], "plan_changed") if is_stale else ([True], None)
    assert (sent, script.data[0].get("error")) == expected

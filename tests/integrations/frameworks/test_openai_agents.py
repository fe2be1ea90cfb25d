from agents import Agent, RunContextWrapper, Runner

from tests.integrations.frameworks.kennel import create, delete
from tests.integrations.frameworks.scripts import Script, converse


def test_the_schemas_are_strict_and_unchanged(box):
    given = [
        (it.params_json_schema, it.strict_json_schema)
        for it in box.openai_agents_tools()
    ]
    assert given == [(it["parameters"], True) for it in box.definitions("openai")]


def test_a_standing_yes_does_not_cover_what_was_never_shown(box, kennel):
    script = Script([delete("Rex")], [delete("Tom")])
    tools = box.openai_agents_tools()
    agent = Agent("assistant", model=script.openai_agents(), tools=tools)
    result = Runner.run_sync(agent, "See to the pets.")
    state = result.to_state()
    state.approve(result.interruptions[0], always_approve=True)
    Runner.run_sync(agent, state)
    assert kennel.writes == ["DELETE /pets/1"]
    assert "always_approve" in script.data[1]["message"]


def test_nothing_is_written_before_the_sdk_calls_the_tool(box, kennel, run):
    name, arguments = create()
    [tool] = [it for it in box.openai_agents_tools() if it.name == name]
    assert not run(tool.needs_approval(RunContextWrapper(None), arguments, "call"))
    assert not kennel.writes


def test_a_call_that_fails_before_its_question_runs_once(box, kennel):
    script = converse("openai_agents", box, [delete("Nobody")])
    assert script.data[0]["error"] == "unknown_name"
    reads = len(kennel.server.requests)
    box.call_sync(*delete("Nobody"))
    assert len(kennel.server.requests) == 2 * reads

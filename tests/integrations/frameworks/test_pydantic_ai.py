from contextlib import suppress

import pytest
from pydantic_ai import Agent, DeferredToolRequests, ModelHTTPError, ToolApproved
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.openai import OpenAIResponsesModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.openai import OpenAIProvider

from tests.integrations.frameworks.kennel import delete
from tests.integrations.frameworks.scripts import Script


@pytest.fixture
def pause(box, run):
    """Pauses at a delete, and gives the function that resumes."""
    model = Script([delete("Rex")]).pydantic_ai()
    outputs = [str, DeferredToolRequests]
    agent = Agent(model, tools=box.pydantic_ai_tools(), output_type=outputs)

    def resume(result, answer):
        results = result.output.build_results(approvals={"call_0_0": answer})
        history = result.all_messages()
        return run(agent.run(message_history=history, deferred_tool_results=results))

    return run(agent.run("See to the pets.")), resume


def test_a_yes_is_not_for_other_arguments(pause, kennel):
    result, resume = pause
    ended = resume(result, ToolApproved(override_args=delete("Tom")[1]))
    assert "plan_changed" in str(ended.new_messages()) and not kennel.writes


def test_a_yes_is_used_once(pause, kennel):
    result, resume = pause
    resume(result, True)
    kennel.pets[4] = "Rex"
    assert resume(result, True).output == "Done."
    assert kennel.writes == ["DELETE /pets/1"]


@pytest.mark.parametrize(
    ("target", "model", "name", "provider"),
    [
        ("openai", OpenAIResponsesModel, "gpt-6.1-sol", OpenAIProvider),
        ("anthropic", AnthropicModel, "claude-sonnet-5-5", AnthropicProvider),
    ],
)
def test_each_provider_gets_its_own_schemas(
    target, model, name, provider, box, server, run
):
    model = model(name, provider=provider(base_url=f"{server.url}/model", api_key="k"))
    with suppress(ModelHTTPError):
        run(Agent(model, tools=box.pydantic_ai_tools()).run("Hello."))
    [request] = server.seen("POST /model/*")
    assert request.json["tools"] == box.definitions(target)

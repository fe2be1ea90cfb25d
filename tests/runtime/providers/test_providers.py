"""Runs the loops of docs/agents.md through the official SDKs, against a stand-in."""

import base64
import json
import re
import runpy

import anthropic
import openai
import pytest
from google import genai

from tests.support.data import ROOT
from tests.support.models import anthropic_reply, chat_reply, gemini_reply, openai_reply
from tests.support.pets import PNG, build_pets, stock
from tests.support.server import Answer
from tests.support.strict import problems
from toolc.runtime.calls import Result
from toolc.runtime.providers.messages import Call, read_calls, write_results
from toolc.runtime.tools.arguments import read_object

CALLS = [
    ("shop_get_pet", {"pet_id": 1, "fields": None}),
    ("shop_get_pet", '{"pet_id": '),
    ("shop_get_pet", {"pet_id": 404}),
    ("shop_get_pets", {}),
    ("shop_delete_pet", {"pet_id": 1, "dry_run": False, "reason": "Adopted."}),
]
# Anthropic and Gemini always give an object, so theirs lacks the id instead.
OBJECTS = [(name, {} if isinstance(given, str) else given) for name, given in CALLS]
ERRORS = [None, "invalid_arguments", "not_found", "unknown_tool", "approval_required"]
IDS = [f"call_{number}" for number in range(len(CALLS))]
PHOTO = [
    ("shop_call_read_tool", {"tool": "shop_get_pet_photo", "arguments": '{"pet_id":1}'})
]
BASE64 = base64.b64encode(PNG).decode()
DATA_URL = f"data:image/png;base64,{BASE64}"


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return build_pets(tmp_path_factory.mktemp("pets"))


@pytest.fixture
def loops(tmp_path):
    page, script = (ROOT / "docs" / "agents.md").read_text(), tmp_path / "loops.py"
    blocks = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    script.write_text("".join(it for it in blocks if "_loop(" in it))
    return runpy.run_path(str(script))


@pytest.fixture
def converse(package, server, loops):
    """Gives the three requests that the model got: prompt, results, and a photo."""
    stock(server).on("GET /pets/404", Answer({"message": "No such pet."}, 404))

    def converse(loop, client, reply, calls=CALLS):
        server.on("POST /model/*", reply(calls), reply(PHOTO), reply([]))
        with package.toolbox(server.url) as box, client:
            assert loops[loop](box, client, "stand-in", "Who is pet 1?") == "Very well."
        return [request.json for request in server.seen("POST /model/*")]

    return converse


def codes(texts):
    results = [json.loads(text) for text in texts]
    assert results[0] == {"id": 1, "name": "Rex"}
    return [result.get("error") for result in results]


def test_the_anthropic_loop(converse, server):
    client = anthropic.Anthropic(api_key="none", base_url=f"{server.url}/model")
    first, second, third = converse("anthropic_loop", client, anthropic_reply, OBJECTS)
    assert problems(first["tools"], "anthropic") == []
    assert [turn["role"] for turn in second["messages"]] == [
        "user",
        "assistant",
        "user",
    ]
    blocks = second["messages"][-1]["content"]
    assert [block["tool_use_id"] for block in blocks] == IDS
    assert codes(block["content"] for block in blocks) == ERRORS
    assert [block["is_error"] for block in blocks] == list(map(bool, ERRORS))
    _, image = third["messages"][-1]["content"][0]["content"]
    assert image["source"] == {
        "type": "base64",
        "media_type": "image/png",
        "data": BASE64,
    }


def test_the_openai_responses_loop(converse, server):
    client = openai.OpenAI(api_key="none", base_url=f"{server.url}/model")
    first, second, third = converse("openai_loop", client, openai_reply)
    assert problems(first["tools"], "openai") == []
    outputs = [it for it in second["input"] if it.get("type") == "function_call_output"]
    assert [item["call_id"] for item in outputs] == IDS
    assert codes(item["output"] for item in outputs) == ERRORS
    _, image = third["input"][-1]["output"]
    assert image == {"type": "input_image", "image_url": DATA_URL}


def test_the_openai_chat_loop(converse, server):
    client = openai.OpenAI(api_key="none", base_url=f"{server.url}/model")
    first, second, third = converse("openai_chat_loop", client, chat_reply)
    assert problems(first["tools"], "openai-chat") == []
    answers = second["messages"][2:]
    assert [message["tool_call_id"] for message in answers] == IDS
    assert codes(message["content"] for message in answers) == ERRORS
    answer, images = third["messages"][-2:]
    assert (answer["role"], images["role"]) == ("tool", "user")
    assert images["content"] == [{"type": "image_url", "image_url": {"url": DATA_URL}}]


def test_the_gemini_loop(converse, server):
    options = {"base_url": f"{server.url}/model"}
    client = genai.Client(api_key="none", vertexai=False, http_options=options)
    first, second, third = converse("gemini_loop", client, gemini_reply, OBJECTS)
    assert "pet_id" in json.dumps(first["tools"][0]["functionDeclarations"])
    answers = [part["functionResponse"] for part in second["contents"][-1]["parts"]]
    assert [(it["id"], it["name"]) for it in answers] == [
        (id, name) for id, (name, _) in zip(IDS, CALLS, strict=True)
    ]
    assert answers[0]["response"] == {"output": {"id": 1, "name": "Rex"}}
    assert [it["response"]["error"]["error"] for it in answers[1:]] == ERRORS[1:]
    [image] = third["contents"][-1]["parts"][0]["functionResponse"]["parts"]
    [blob] = image.values()
    assert base64.urlsafe_b64decode(blob["data"]) == PNG


def cut_off(loop, why, calls):
    if loop == "anthropic":
        return anthropic_reply(calls) | {"stop_reason": why}
    if loop == "openai":
        ending = {"status": "incomplete", "incomplete_details": {"reason": why}}
        return openai_reply(calls) | ending
    if loop == "openai_chat":
        return {"choices": [chat_reply(calls)["choices"][0] | {"finish_reason": why}]}
    return {
        "candidates": [gemini_reply(calls)["candidates"][0] | {"finishReason": why}]
    }


@pytest.mark.parametrize(
    ("loop", "why"),
    [
        ("anthropic", "max_tokens"),
        ("anthropic", "model_context_window_exceeded"),
        ("openai", "max_output_tokens"),
        ("openai_chat", "length"),
        ("gemini", "MAX_TOKENS"),
    ],
)
def test_no_call_is_run_from_a_reply_that_was_cut_off(
    package, server, loops, loop, why
):
    half = [("shop_create_pet", {"name": "To", "dry_run": False})]
    stock(server).on("POST /model/*", cut_off(loop, why, half), Answer(status=400))
    options = {"base_url": f"{server.url}/model"}
    if loop == "gemini":
        client = genai.Client(api_key="none", vertexai=False, http_options=options)
    else:
        sdk = anthropic.Anthropic if loop == "anthropic" else openai.OpenAI
        client = sdk(api_key="none", **options)
    with package.toolbox(server.url) as box, client:
        answer = loops[f"{loop}_loop"](box, client, "stand-in", "Add Tom.")
    assert answer.startswith("Very well. [cut off") and why in answer
    assert server.seen("POST /pets") == []


def test_a_call_that_says_it_is_incomplete_stops_them_all():
    items = openai_reply(CALLS)["output"]
    items[-1]["status"] = "incomplete"
    assert read_calls("openai", items) == []


@pytest.mark.parametrize(
    ("target", "items"),
    [
        ("anthropic", lambda calls: anthropic_reply(calls)["content"]),
        ("openai", lambda calls: openai_reply(calls)["output"]),
        ("openai-chat", lambda c: chat_reply(c)["choices"][0]["message"]["tool_calls"]),
        ("gemini", lambda c: gemini_reply(c)["candidates"][0]["content"]["parts"]),
    ],
)
def test_calls_are_read_from_plain_json_too(target, items):
    [call] = read_calls(target, items([("a", {"x": 1})]))
    assert (call.id, call.name, read_object(call.arguments)) == (
        "call_0",
        "a",
        {"x": 1},
    )
    assert read_calls(target, items([])) == write_results(target, [], []) == []


def test_a_whole_reply_is_refused_with_the_place_of_its_calls():
    reply = genai.types.GenerateContentResponse.model_validate(gemini_reply(PHOTO))
    with pytest.raises(TypeError, match=r"reply\.function_calls"):
        read_calls("gemini", reply)
    with pytest.raises(TypeError, match=r"reply\.content"):
        read_calls("anthropic", anthropic_reply(PHOTO))


def test_another_providers_calls_are_not_passed_over():
    with pytest.raises(ValueError, match="for 'openai', not for 'openai-chat'"):
        read_calls("openai-chat", openai_reply(PHOTO)["output"])


def test_gemini_gets_a_result_with_a_ref_key_as_text():
    text = '{"team":{"$ref":"/teams/1"}}'
    results = [Result(text, json.loads(text))]
    [message] = write_results("gemini", [Call(None, "a", {})], results)
    assert message["parts"][0]["functionResponse"]["response"] == {"output": text}


def test_mcp_is_not_a_provider():
    with pytest.raises(ValueError, match="openai, openai-chat, anthropic, gemini"):
        read_calls("mcp", [])

"""What each provider's API answers when its model makes calls: `[(name, arguments)]`."""

import json

TEXT = "Very well."


def numbered(calls):
    return [(f"call_{number}", *call) for number, call in enumerate(calls)]


def as_text(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def anthropic_reply(calls):
    uses = [
        {"type": "tool_use", "id": id, "name": name, "input": arguments}
        for id, name, arguments in numbered(calls)
    ]
    return {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "text", "text": TEXT}, *uses],
        "stop_reason": "tool_use" if calls else "end_turn",
        "usage": {"input_tokens": 100, "output_tokens": 10},
    }


def openai_reply(calls):
    said = [{"type": "output_text", "text": TEXT, "annotations": []}]
    items = [
        {
            "type": "function_call",
            "call_id": id,
            "name": name,
            "arguments": as_text(given),
        }
        for id, name, given in numbered(calls)
    ]
    return {
        "output": [{"type": "message", "role": "assistant", "content": said}, *items]
    }


def chat_reply(calls):
    tool_calls = [
        {
            "id": id,
            "type": "function",
            "function": {"name": name, "arguments": as_text(given)},
        }
        for id, name, given in numbered(calls)
    ]
    message = {"role": "assistant", "content": TEXT, "tool_calls": tool_calls or None}
    return {
        "choices": [{"index": 0, "message": message}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 10},
    }


def gemini_reply(calls):
    parts = [
        {"functionCall": {"id": id, "name": name, "args": arguments}}
        for id, name, arguments in numbered(calls)
    ]
    content = {"role": "model", "parts": [{"text": TEXT}, *parts]}
    return {"candidates": [{"content": content}]}

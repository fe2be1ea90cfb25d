"""A provider's tool calls, and the messages that answer them."""

import json
import re
from base64 import b64encode
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..calls import Result
from ..decimals import is_rounded
from ..values import parse_json, with_decimals

Message = dict[str, Any]
_MANY_DIGITS = re.compile(r"[:,\[]-?[0-9][0-9.]{15}")


@dataclass(frozen=True, slots=True)
class Call:
    id: str | None
    name: str
    arguments: Any
    """An object or JSON text, as the model wrote it. The toolbox judges it."""


Answers = Sequence[tuple[Call, Result]]


def read_calls(target: str, calls: Iterable[Any] | None) -> list[Call]:
    """From SDK objects or their dicts. Text and other items among them are passed over."""
    provider, found = _provider(target), []
    for given in calls or ():
        dump = getattr(given, "model_dump", None)
        item = dump(exclude_none=True) if dump else given
        if not isinstance(item, Mapping):
            raise TypeError(f"For {target!r}, give the list in {provider.place}.")
        # Passed over, another provider's calls would end the loop with nothing done.
        if (owner := _CALL_TYPES.get(item.get("type", ""), target)) != target:
            raise ValueError(f"These are calls for {owner!r}, not for {target!r}.")
        # Only OpenAI's Responses show in the calls themselves that a reply was cut off.
        if item.get("status") == "incomplete":
            return []
        if call := provider.read(item):
            found.append(call)
    return found


def write_results(
    target: str, calls: Sequence[Call], results: Sequence[Result]
) -> list[Message]:
    """What to append to the conversation: nothing if there were no calls."""
    write = _provider(target).write
    return write(list(zip(calls, results, strict=True))) if calls else []


def encoded_images(result: Result) -> list[tuple[str, str]]:
    """The media type and base64 text of each."""
    return [(it.media_type, b64encode(it.data).decode()) for it in result.images]


def encodable_data(result: Result) -> Any:
    """With `?` for half a character, and with text for a decimal that no float holds."""
    data = result.data
    if _MANY_DIGITS.search(result.text):
        exact = parse_json(result.text)
        data = with_decimals(exact, lambda n: n.digits if is_rounded(n) else float(n))
    if "\\ud" not in result.text:
        return data
    return json.loads(json.dumps(data, ensure_ascii=False).encode(errors="replace"))


def data_urls(result: Result) -> list[str]:
    return [f"data:{kind};base64,{data}" for kind, data in encoded_images(result)]


def _read_openai(item: Mapping[str, Any]) -> Call | None:
    if item.get("type") != "function_call":
        return None
    return Call(item["call_id"], item["name"], item.get("arguments"))


def _write_openai(answers: Answers) -> list[Message]:
    def output(result: Result) -> str | list[Message]:
        images = [{"type": "input_image", "image_url": u} for u in data_urls(result)]
        text = {"type": "input_text", "text": result.text}
        return [text, *images] if images else result.text

    return [
        {"type": "function_call_output", "call_id": call.id, "output": output(result)}
        for call, result in answers
    ]


def _read_chat(item: Mapping[str, Any]) -> Call | None:
    if not (function := item.get("function")):
        return None
    return Call(item.get("id"), function["name"], function.get("arguments"))


def _write_chat(answers: Answers) -> list[Message]:
    messages: list[Message] = [
        {"role": "tool", "tool_call_id": call.id, "content": result.text}
        for call, result in answers
    ]
    # A tool message holds text only.
    images = [
        {"type": "image_url", "image_url": {"url": url}}
        for _, result in answers
        for url in data_urls(result)
    ]
    return [*messages, {"role": "user", "content": images}] if images else messages


def _read_anthropic(item: Mapping[str, Any]) -> Call | None:
    if item.get("type") != "tool_use":
        return None
    return Call(item["id"], item["name"], item.get("input"))


def _write_anthropic(answers: Answers) -> list[Message]:
    def content(result: Result) -> str | list[Message]:
        sources = [
            {"type": "base64", "media_type": kind, "data": data}
            for kind, data in encoded_images(result)
        ]
        images = [{"type": "image", "source": source} for source in sources]
        return (
            [{"type": "text", "text": result.text}, *images] if images else result.text
        )

    blocks = [
        {
            "type": "tool_result",
            "tool_use_id": call.id,
            "content": content(result),
            "is_error": result.is_error,
        }
        for call, result in answers
    ]
    return [{"role": "user", "content": blocks}]


def _read_gemini(item: Mapping[str, Any]) -> Call | None:
    # A part as the SDK spells it, a part as REST does, or the call itself.
    call = item.get("function_call") or item.get("functionCall") or item
    if not call.get("name"):
        return None
    return Call(call.get("id"), call["name"], call.get("args"))


def _write_gemini(answers: Answers) -> list[Message]:
    def answer(call: Call, result: Result) -> Message:
        images = [
            {"inlineData": {"mimeType": kind, "data": data}}
            for kind, data in encoded_images(result)
        ]
        # Gemini takes a `$ref` key for the name of an image, and refuses the request.
        # It also holds every number as a float.
        as_text = '"$ref":' in result.text or _MANY_DIGITS.search(result.text)
        shown = result.text if as_text else encodable_data(result)
        response = {"error" if result.is_error else "output": shown}
        whole = {
            "id": call.id,
            "name": call.name,
            "response": response,
            "parts": images,
        }
        return {"functionResponse": {key: it for key, it in whole.items() if it}}

    return [{"role": "user", "parts": [answer(*pair) for pair in answers]}]


class _Provider(NamedTuple):
    read: Callable[[Mapping[str, Any]], Call | None]
    write: Callable[[Answers], list[Message]]
    place: str
    """Where the SDK's reply holds the calls."""


_PROVIDERS = {
    "openai": _Provider(_read_openai, _write_openai, "reply.output"),
    "openai-chat": _Provider(_read_chat, _write_chat, "message.tool_calls"),
    "anthropic": _Provider(_read_anthropic, _write_anthropic, "reply.content"),
    "gemini": _Provider(_read_gemini, _write_gemini, "reply.function_calls"),
}
_CALL_TYPES = {
    "function_call": "openai",
    "function": "openai-chat",
    "tool_use": "anthropic",
}


def _provider(target: str) -> _Provider:
    if target not in _PROVIDERS:
        known = ", ".join(_PROVIDERS)
        raise ValueError(f"Unknown provider {target!r}. Use one of: {known}.")
    return _PROVIDERS[target]

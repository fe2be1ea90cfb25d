"""Asks a model for its first tool calls, through its provider's official SDK."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, Protocol

from toolc.diagnostics import InputError, Place, refuse
from toolc.evals.cases import Case
from toolc.runtime.errors import clip
from toolc.runtime.providers import Call, read_calls
from toolc.runtime.secrets import mask

_MAX_OUTPUT_TOKENS = 4_096


@dataclass(frozen=True)
class Answer:
    calls: Sequence[Call]
    input_tokens: int
    output_tokens: int


class Model(Protocol):
    target: str
    """The dialect in which it takes tools."""

    def ask(self, case: Case, tools: Sequence[Any]) -> Answer: ...


def connect(provider: str, name: str, base_url: str | None) -> Model:
    if find_spec(provider) is None:
        message = f"The {provider} SDK is not installed."
        raise refuse(
            "sdk-missing", Place(name), message, f"Run: pip install {provider}"
        )
    variable = f"{provider.upper()}_API_KEY"
    key = os.environ.get(variable, "").strip()
    base_url = base_url or os.environ.get(f"{provider.upper()}_BASE_URL")
    if not (key or base_url):
        next_step = f"Set {variable}, or give --base-url for a server of your own."
        raise refuse("key-missing", Place(name), "There is no API key.", next_step)
    # A local server needs no key, but the SDKs insist on one.
    kind = _Anthropic if provider == "anthropic" else _OpenAI
    return kind(name, key or "no-key-given", base_url)


class _Anthropic:
    target = "anthropic"

    def __init__(self, name: str, key: str, base_url: str | None) -> None:
        import anthropic

        self._name = name
        self._client = anthropic.Anthropic(api_key=key, base_url=base_url)

    def ask(self, case: Case, tools: Sequence[Any]) -> Answer:
        from anthropic import APIError, omit

        with _reporting(APIError, self._client):
            reply = self._client.messages.create(
                model=self._name,
                max_tokens=_MAX_OUTPUT_TOKENS,
                system=case.system or omit,
                messages=[{"role": "user", "content": case.prompt}],
                tools=tools,
            )
            calls = read_calls(self.target, reply.content)
            return Answer(calls, reply.usage.input_tokens, reply.usage.output_tokens)


class _OpenAI:
    """Chat Completions, since that is what compatible servers offer."""

    target = "openai-chat"

    def __init__(self, name: str, key: str, base_url: str | None) -> None:
        import openai

        self._name = name
        self._client = openai.OpenAI(api_key=key, base_url=base_url)

    def ask(self, case: Case, tools: Sequence[Any]) -> Answer:
        from openai import APIError

        messages: list[Any] = [{"role": "user", "content": case.prompt}]
        if case.system:
            messages.insert(0, {"role": "system", "content": case.system})
        with _reporting(APIError, self._client):
            reply = self._client.chat.completions.create(
                model=self._name, messages=messages, tools=tools
            )
            calls = read_calls(self.target, reply.choices[0].message.tool_calls)
            if usage := reply.usage:
                return Answer(calls, usage.prompt_tokens, usage.completion_tokens)
            return Answer(calls, 0, 0)


@contextmanager
def _reporting(api_error: type[Exception], client: Any) -> Iterator[None]:
    def failure(message: str) -> InputError:
        return refuse(
            "model-failed",
            Place(mask(str(client.base_url))),
            clip(mask(message, [client.api_key])),
            "Check --provider, --model, --base-url and the API key.",
        )

    try:
        yield
    except api_error as error:
        detail = getattr(error, "body", None) or error
        raise failure(
            f"The request failed ({type(error).__name__}): {detail}"
        ) from None
    # The SDKs do not validate replies, so another kind of server fails only here.
    except (AttributeError, LookupError, TypeError, ValueError):
        raise failure("The reply is not in this provider's format.") from None

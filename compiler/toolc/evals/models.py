"""Asks a model for its next message, through its provider's official SDK."""

import os
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, ClassVar

from toolc.diagnostics import InputError, Place, refuse
from toolc.openapi.sources import public
from toolc.runtime.errors import clip
from toolc.runtime.http.servers import origin
from toolc.runtime.providers.messages import Call, Message, read_calls
from toolc.runtime.secrets import Secrets, mask

_MAX_OUTPUT_TOKENS = 4_096
_CHECK_OPTIONS = "Check --provider, --model, --base-url and the API key."


@dataclass(frozen=True)
class Answer:
    calls: Sequence[Call]
    input_tokens: int = 0
    output_tokens: int = 0
    cut_off: bool = False
    """It reached the limit on output, so it may have been about to make a call."""
    text: str = ""
    message: Message = field(default_factory=dict)
    """What to append to the conversation."""


class Model(ABC):
    """Its requests are asynchronous so that a failure or Ctrl-C can drop the others."""

    target: ClassVar[str]
    """The dialect in which it takes tools."""
    client_class: ClassVar[str]

    def __init__(self, name: str, sdk: Any, client: Any) -> None:
        self._name, self._sdk, self._client = name, sdk, client

    async def ask(
        self,
        messages: Sequence[Message],
        tools: Sequence[Any] = (),
        *,
        system: str = "",
        max_tokens: int = _MAX_OUTPUT_TOKENS,
    ) -> Answer:
        try:
            reply = await self._send(messages, tools, system, max_tokens)
            # Some gateways report a failure under HTTP 200.
            if error := getattr(reply, "error", None):
                raise self._failure(f"The request failed: {error}")
            return self._read(reply)
        except self._sdk.APITimeoutError:
            next_step = "Raise --timeout, or lower --jobs."
            raise self._failure("No reply came in time.", next_step) from None
        except self._sdk.APIError as error:
            detail = getattr(error, "body", None) or error
            message = f"The request failed ({type(error).__name__}): {detail}"
            raise self._failure(message) from None
        # The SDKs do not validate replies, so another kind of server fails only here.
        except (AttributeError, LookupError, TypeError, ValueError):
            raise self._failure("The reply is not in this provider's format.") from None

    @abstractmethod
    async def _send(
        self, messages: Sequence[Message], tools: Sequence[Any], system: str, limit: int
    ) -> Any: ...

    @abstractmethod
    def _read(self, reply: Any) -> Answer: ...

    def _failure(self, message: str, next_step: str = _CHECK_OPTIONS) -> InputError:
        place = Place(public(str(self._client.base_url)))
        secrets = Secrets()
        secrets.add(self._client.api_key)
        said = clip(mask(message, secrets))
        return refuse("model-failed", place, said, next_step)


class _Anthropic(Model):
    target = "anthropic"
    client_class = "AsyncAnthropic"

    async def _send(
        self, messages: Sequence[Message], tools: Sequence[Any], system: str, limit: int
    ) -> Any:
        return await self._client.messages.create(
            model=self._name,
            max_tokens=limit,
            system=system or self._sdk.omit,
            messages=messages,
            tools=tools or self._sdk.omit,
        )

    def _read(self, reply: Any) -> Answer:
        blocks = [block.model_dump(exclude_none=True) for block in reply.content]
        return Answer(
            read_calls(self.target, blocks),
            _count(reply.usage, "input_tokens"),
            _count(reply.usage, "output_tokens"),
            cut_off=reply.stop_reason == "max_tokens",
            text="".join(block.get("text", "") for block in blocks),
            message={"role": "assistant", "content": blocks},
        )


class _OpenAI(Model):
    """Chat Completions, since that is what compatible servers offer."""

    target = "openai-chat"
    client_class = "AsyncOpenAI"

    async def _send(
        self, messages: Sequence[Message], tools: Sequence[Any], system: str, limit: int
    ) -> Any:
        # No `limit`: compatible servers differ on its name, and need none.
        opening = [{"role": "system", "content": system}] if system else []
        return await self._client.chat.completions.create(
            model=self._name,
            messages=[*opening, *messages],
            tools=tools or self._sdk.omit,
        )

    def _read(self, reply: Any) -> Answer:
        choice = reply.choices[0]
        return Answer(
            read_calls(self.target, choice.message.tool_calls),
            _count(reply.usage, "prompt_tokens"),
            _count(reply.usage, "completion_tokens"),
            cut_off=choice.finish_reason == "length",
            text=choice.message.content or "",
            message=choice.message.model_dump(
                include={"role", "content", "tool_calls"}, exclude_none=True
            ),
        )


@asynccontextmanager
async def connect(
    provider: str | None, name: str, base_url: str | None, timeout: float
) -> AsyncIterator[Model]:
    provider = provider or ("anthropic" if name.startswith("claude") else "openai")
    variable = f"{provider.upper()}_API_KEY"
    key = os.environ.get(variable, "").strip()
    base_url = base_url or os.environ.get(f"{provider.upper()}_BASE_URL") or None
    if not (key or base_url):
        next_step = f"Set {variable}, or give --base-url for a server of your own."
        raise refuse("key-missing", Place(name), "There is no API key.", next_step)
    if not (key.isascii() and key.isprintable()):
        message = "It holds a character that no key has."
        raise refuse("key-invalid", Place(variable), message, "Copy the key again.")
    if base_url and not origin(base_url):
        message = "The base URL is not an http:// or https:// URL."
        next_step = "Give --base-url one like http://127.0.0.1:8080/v1."
        raise refuse("base-url-invalid", Place(name), message, next_step)
    try:
        sdk = import_module(provider)
    except ImportError:
        message = f"The {provider} SDK is not installed."
        next_step = f"Run: pip install {provider}"
        raise refuse("sdk-missing", Place(name), message, next_step) from None
    kind = _Anthropic if provider == "anthropic" else _OpenAI
    # A local server needs no key, but the SDKs insist on one.
    async with getattr(sdk, kind.client_class)(
        api_key=key or "no-key-given", base_url=base_url, timeout=timeout
    ) as client:
        yield kind(name, sdk, client)


def _count(usage: Any, name: str) -> int:
    """Compatible servers may count nothing, or only a total."""
    return int(getattr(usage, name, None) or 0)

"""A toolbox's tools for agent frameworks, each of which is imported only when asked for."""

from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, cast

if TYPE_CHECKING:
    from ..toolbox import Toolbox
    from .langchain import LangChainTool
    from .openai_agents import AgentsTools
    from .pydantic_ai import PydanticTool

CallerOf = str | Callable[[Any], str | Awaitable[str | None] | None]
ContextOf = (
    Mapping[str, Any]
    | Callable[[Any], Mapping[str, Any] | Awaitable[Mapping[str, Any]]]
)


class Frameworks:
    """The part of `Toolbox` that gives its tools to a framework.

    `caller` and `context` are each a value, or a function of the run, which may be async.
    """

    def langchain_tools(
        self,
        target: str | None = None,
        *,
        all: bool = False,
        caller: CallerOf | None = None,
        context: ContextOf | None = None,
    ) -> "list[LangChainTool]":
        """For LangChain and LangGraph. `caller` and `context` get the `ToolRuntime`.

        `target` fits the schemas to a provider, as in `definitions`.
        """
        with _needing("langchain>=1.7"):
            from .langchain import tools

        return tools(cast("Toolbox", self), target, all, caller, context)

    def pydantic_ai_tools(
        self,
        *,
        all: bool = False,
        caller: CallerOf | None = None,
        context: ContextOf | None = None,
    ) -> "list[PydanticTool]":
        """For Pydantic AI. `caller` and `context` get the `RunContext`.

        The schemas follow the run's model, and the caller is by default its `user_id`.
        """
        with _needing("pydantic-ai-slim>=2.85"):
            from .pydantic_ai import tools

        return tools(cast("Toolbox", self), all, caller, context)

    def openai_agents_tools(
        self,
        target: str = "openai",
        *,
        all: bool = False,
        caller: CallerOf | None = None,
        context: ContextOf | None = None,
    ) -> "AgentsTools":
        """For the OpenAI Agents SDK. `caller` and `context` get the `RunContextWrapper`."""
        with _needing("openai-agents>=0.30"):
            from .openai_agents import AgentsTools

        return AgentsTools(cast("Toolbox", self), target, all, caller, context)


@contextmanager
def _needing(requirement: str) -> Iterator[None]:
    try:
        yield
    except ImportError as problem:
        raise ImportError(f"{problem}. Run: pip install '{requirement}'") from problem

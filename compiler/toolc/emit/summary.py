"""The figures of a build, for its last lines and for the head of its report."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from toolc.design.costs import tokens
from toolc.design.model import Toolset
from toolc.design.tool_facts import ToolFact, tool_facts
from toolc.words import counted

_SAMPLE = 150


class Summary(Struct, frozen=True):
    operations: int
    excluded: int
    tools: int
    visible: int
    """With the built-ins."""
    workflows: int
    arguments: int
    folded: int
    """Arguments that are JSON text, or hold some."""
    tokens_before: int
    """About what a tool for every operation would cost."""
    tokens_after: int
    facts: Sequence[ToolFact]

    @property
    def unsure(self) -> str:
        """Such as `12 facts (effect 2, visible 10)`."""
        kinds = Counter(fact.name for fact in self.facts if not fact.sure)
        each = ", ".join(f"{name} {count:,}" for name, count in sorted(kinds.items()))
        return counted(kinds.total(), "fact") + (f" ({each})" if each else "")


def summarise(toolset: Toolset) -> Summary:
    plain = [t.definition for t in toolset.tools if t.draft.origin == "operation"]
    schemas = [
        tool.definition["input_schema"]["properties"][argument.name]
        for tool in toolset.tools
        for argument in tool.draft.arguments
    ]
    # An even sample: counting every tool of a large API would take longer than its build.
    sample = plain[:: len(plain) // _SAMPLE + 1]
    return Summary(
        operations=len(toolset.api.operations) + len(toolset.api.excluded),
        excluded=len(toolset.excluded),
        tools=len(toolset.tools) + len(toolset.builtins),
        visible=len(toolset.surface),
        workflows=len(toolset.tools) - len(plain),
        arguments=len(schemas),
        folded=sum(map(_folds, schemas)),
        tokens_before=tokens(sample)
        * len(toolset.api.operations)
        // max(len(sample), 1),
        tokens_after=tokens(toolset.surface),
        facts=tool_facts(toolset),
    )


def _folds(schema: dict[str, Any]) -> bool:
    return "contentSchema" in schema or any(map(_folds, _children(schema)))


def _children(schema: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield from schema.get("properties", {}).values()
    yield from schema.get("anyOf", ())
    if "items" in schema:
        yield schema["items"]

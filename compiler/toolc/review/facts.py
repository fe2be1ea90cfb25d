"""A package's facts, for a person and for a program."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import yaml

from toolc.design.tool_facts import ToolFact
from toolc.runtime.values import to_json


def unsure(facts: Iterable[ToolFact]) -> list[ToolFact]:
    """The most dangerous first."""
    return sorted((fact for fact in facts if not fact.sure), key=lambda it: it.danger)


def as_json(facts: Iterable[ToolFact], *, with_tool: bool) -> dict[str, Any]:
    keys = ("tool",) * with_tool + ("name", "value", "source", "reason", "sure")
    return {
        "facts": [
            {key: getattr(fact, key) for key in keys}
            | {"override": yaml.safe_dump(fact.override, allow_unicode=True)}
            for fact in facts
        ]
    }


def tool_lines(facts: Iterable[ToolFact]) -> Iterator[str]:
    for fact in facts:
        yield from _lines(fact, "")


def unsure_lines(facts: Sequence[ToolFact]) -> Iterator[str]:
    """Visibility is one guess about all the tools, so it takes one line."""
    for fact in facts:
        if fact.name != "visible":
            yield from _lines(fact, f"{fact.tool}, ")
    places = Counter(fact.value for fact in facts if fact.name == "visible")
    if places:
        yield (
            f"It is a guess that {places[True]} tools are listed and {places[False]} are"
            " left to search. Traces or `visible` settle that; --json lists them."
        )
    yield f"Unsure facts: {len(facts)}."


def _lines(fact: ToolFact, owner: str) -> Iterator[str]:
    doubt = "" if fact.sure else ", not sure"
    yield f"{owner}{fact.name}: {to_json(fact.value)} [{fact.source}{doubt}]"
    yield f"    {fact.reason}"
    if not fact.sure:
        yield f"    To settle it, in toolc.yaml: {fact.override_line}"

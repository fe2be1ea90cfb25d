"""Gives out the surface's places, so that each tool has those that it needs beside it."""

from collections.abc import Callable, Iterator, Sequence

from toolc.design.model import Tool
from toolc.design.sources import Choice, Sources

_MOST_CANDIDATES = 60
_SMALLEST_TOOL = 100
_FEWEST_TOKENS = 40
"""A tool takes more, even with no words and no argument but `response_format`."""


def closed(
    ranked: Sequence[Tool], sources: Sources, is_wanted: Callable[[Tool], bool]
) -> list[tuple[Tool, list[Choice]]]:
    """The best tools, each after those that find its ids, and with what it needs of them.

    What is wanted on evidence stays ahead of all, and needs nothing.
    """
    by_name = {tool.name: tool for tool in ranked}
    order: dict[str, list[Choice]] = {t.name: [] for t in ranked if is_wanted(t)}

    def add(name: str, within: frozenset[str]) -> None:
        choices = [
            it for it in sources.of(by_name[name].draft) if within.isdisjoint(it)
        ]
        for choice in choices:
            if order.keys().isdisjoint(choice):
                add(choice[0], within | {name})
        order.setdefault(name, choices)

    # A large tool may leave its last tokens to a smaller one, but not to an obscure one.
    for tool in ranked[:_MOST_CANDIDATES]:
        add(tool.name, frozenset())
    return [(by_name[name], choices) for name, choices in order.items()]


def fill(
    queue: Sequence[tuple[Tool, list[Choice]]],
    sized: Callable[[str], tuple[Tool, int]],
    places: int,
    budget: int,
) -> Iterator[Tool]:
    shown: set[str] = set()
    for tool, choices in queue:
        is_room = len(shown) < places and budget >= _SMALLEST_TOOL
        is_closed = not any(map(shown.isdisjoint, choices))
        if tool.draft.config.visible or (is_room and is_closed):
            shorter, cost = sized(tool.name)
            if tool.draft.config.visible or cost <= budget:
                shown.add(tool.name)
                budget -= cost
                yield shorter


def leaves_places_empty(
    queue: Sequence[tuple[Tool, list[Choice]]],
    sized: Callable[[str], tuple[Tool, int]],
    places: int,
    budget: int,
) -> bool:
    """Whether `fill` would. It stops once that is sure, since sizing a tool is costly."""
    empty, left = min(places, len(queue)), budget
    for tool in fill(queue, sized, places, budget):
        empty, left = empty - 1, left - sized(tool.name)[1]
        if left < empty * _FEWEST_TOKENS and not tool.draft.config.visible:
            break
    return empty > 0

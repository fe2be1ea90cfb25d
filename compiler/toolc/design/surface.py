"""Which tools a model is given at the start. Search reaches the others."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache

from toolc.design.builtins import builtin_definitions
from toolc.design.definitions import tokens
from toolc.design.model import Draft, Tool
from toolc.workflows.mined.findings import Mined

MOST_TOOLS = 20
# Under 6,000, since tokens are estimated and strict mode's nullable form adds a few.
MOST_TOKENS = 5800
_LEAST_TOOLS = 12
_SMALL_TOOL = 300
_LEEWAY = sorted(range(-120, 121, 5), key=abs)


def choose_surface(
    prefix: str,
    tools: Sequence[Tool],
    brief: Callable[[Tool], Tool],
    mined: Mined,
    centrality: Mapping[str, float],
    earlier: frozenset[str],
) -> list[Tool]:
    """The same tools, with the visible ones marked, and made brief if they must be.

    The `earlier` visible tools stay if a budget close to the usual one would choose them,
    so that a few more tokens in one tool do not swap another in or out.
    """
    ranked = sorted(
        _candidates(tools, mined), key=lambda t: _claim(t.draft, mined, centrality)
    )
    builtins = list(builtin_definitions(prefix, [tool.draft for tool in tools]))
    places, budget = MOST_TOOLS - len(builtins), MOST_TOKENS - tokens(builtins)
    if len(ranked) == len(tools) <= MOST_TOOLS:
        whole = _first_that_fits(ranked, brief, MOST_TOKENS)
        if whole is not None:
            return _marked(tools, whole)
    by_name = {tool.name: tool for tool in ranked}

    @cache
    def sized(name: str) -> tuple[Tool, int]:
        shorter = brief(by_name[name])
        return shorter, _cost([shorter])

    nearby = (list(_fill(ranked, sized, places, budget + by)) for by in _LEEWAY)
    chosen = next(nearby)
    if earlier and _names(chosen) != earlier:
        chosen = next((it for it in nearby if _names(it) == earlier), chosen)
    names = _names(chosen)
    full = [tool for tool in ranked if tool.name in names]
    return _marked(tools, full if _cost(full) <= budget else chosen)


def _candidates(tools: Sequence[Tool], mined: Mined) -> Iterator[Tool]:
    """Leaves out what is deprecated, polled for, or done better by a workflow."""
    wrappers = (tool.draft for tool in tools if tool.draft.wraps)
    wrapped = {d.anchor.key for d in wrappers if d.config.visible is not False}
    for tool in tools:
        draft, key = tool.draft, tool.draft.anchor.key
        if draft.anchor.deprecated or draft.config.visible is False:
            continue
        spare = draft.origin == "operation" and (key in wrapped or key in mined.polls)
        if draft.config.visible or not spare:
            yield tool


def _claim(
    draft: Draft, mined: Mined, centrality: Mapping[str, float]
) -> tuple[bool, bool, int, float, str]:
    key = draft.anchor.key
    use = mined.usage.get(key, 0)
    if draft.origin != "operation":
        # It also serves those who wanted only its anchor, whose own tool it hides.
        use += max(mined.workflow_usage.get(key, 0), mined.tool_use.get(key, 0))
    asked_for = draft.config.visible is True
    return (
        not asked_for,
        not draft.workflow.name,
        -use,
        -centrality.get(key, 0),
        draft.name,
    )


def _fill(
    ranked: Sequence[Tool],
    sized: Callable[[str], tuple[Tool, int]],
    places: int,
    budget: int,
) -> Iterator[Tool]:
    count = 0
    # A large tool is passed over for a smaller one, but not for an obscure one.
    for tool, cost in (sized(it.name) for it in ranked[: 3 * MOST_TOOLS]):
        still_wanted = max(0, min(_LEAST_TOOLS, len(ranked)) - count - 1)
        fits = count < places and cost <= budget - still_wanted * _SMALL_TOOL
        if fits or tool.draft.config.visible:
            count, budget = count + 1, budget - cost
            yield tool
        elif count >= places or (not still_wanted and budget < _SMALL_TOOL):
            return


def _first_that_fits(
    tools: Sequence[Tool], brief: Callable[[Tool], Tool], budget: int
) -> Sequence[Tool] | None:
    if _cost(tools) <= budget:
        return tools
    shorter = [brief(tool) for tool in tools]
    return shorter if _cost(shorter) <= budget else None


def _names(tools: Sequence[Tool]) -> set[str]:
    return {tool.name for tool in tools}


def _cost(tools: Sequence[Tool]) -> int:
    return tokens([tool.definition for tool in tools])


def _marked(tools: Sequence[Tool], chosen: Sequence[Tool]) -> list[Tool]:
    visible = {tool.name: replace(tool, visible=True) for tool in chosen}
    return [visible.get(tool.name, tool) for tool in tools]

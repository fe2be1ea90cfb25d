"""Which tools a model is given at the start. Search reaches the others."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial

from toolc.design.builtins import builtin_definitions, builtin_names
from toolc.design.costs import tokens
from toolc.design.model import Draft, Tool
from toolc.design.places import closed, fill, leaves_places_empty
from toolc.design.sources import Sources
from toolc.facts.model import Api, Fact
from toolc.facts.overrides import stated
from toolc.frozen import replace
from toolc.runtime.scripts.definition import script_tool
from toolc.workflows.mined.findings import Mined

MOST_TOOLS = 20
# Under 6,000, since tokens are estimated and strict mode's nullable form adds a few.
# So does the one explanation of `sql`.
MOST_TOKENS = 5760
_ROOMY = 4
_TIGHT = 330
"""The tokens of a tool on a surface whose places are all taken."""
_LEEWAY = sorted(range(-120, 121, 5), key=abs)
_FITS = Fact.of_spec(True, "There is room for every tool.")


def choose_surface(
    api: Api,
    prefix: str,
    tools: Sequence[Tool],
    brief: Callable[..., Tool],
    mined: Mined,
    centrality: Mapping[str, float],
    earlier: frozenset[str],
) -> list[Tool]:
    """The same tools, with the visible ones marked, and made brief if they must be.

    The `earlier` visible tools stay if a budget close to the usual one would choose them,
    so that a few more tokens in one tool do not swap another in or out.
    """
    settled = dict(_settled(tools, mined))
    candidates = (t for t in tools if t.name not in settled or settled[t.name].value)
    ranked = sorted(candidates, key=lambda t: _claim(t.draft, mined, centrality))
    built_in = partial(builtin_definitions, builtin_names(prefix), tools)
    builtins, always = built_in([t.draft for t in tools]), built_in([])
    places, budget = MOST_TOOLS - len(builtins), MOST_TOKENS - tokens(builtins)
    if len(ranked) == len(tools) <= MOST_TOOLS - len(always):
        whole = _first_that_fits(ranked, brief, MOST_TOKENS - tokens(always))
        if whole is not None:
            whole = sorted(whole, key=lambda tool: tool.name)
            return [replace(t, visibility=settled.get(t.name, _FITS)) for t in whole]
    by_name = {tool.name: tool for tool in ranked}

    def is_wanted(tool: Tool) -> bool:
        draft = tool.draft
        return bool(draft.config.visible or draft.workflow.name or _use(draft, mined))

    queue = closed(ranked, Sources(api, [tool.draft for tool in ranked]), is_wanted)
    roomy = {t.name for n, (t, _) in enumerate(queue) if n < _ROOMY or is_wanted(t)}

    @cache
    def sized(name: str, *, tight: bool = False) -> tuple[Tool, int]:
        tool = by_name[name]
        shorter = brief(tool, _TIGHT) if tight and name not in roomy else brief(tool)
        return shorter, _cost([shorter])

    # Where wide tools would leave places empty, all but the best give up arguments.
    tight = leaves_places_empty(queue, sized, places, budget)
    sizes = partial(sized, tight=True) if tight else sized
    nearby = (list(fill(queue, sizes, places, budget + by)) for by in _LEEWAY)
    chosen = next(nearby)
    if earlier and _names(chosen) != earlier:
        chosen = next((it for it in nearby if _names(it) == earlier), chosen)
    names = _names(chosen)
    full = [tool for tool in ranked if tool.name in names]
    shown = {tool.name: tool for tool in (full if _cost(full) <= budget else chosen)}
    crowded = len(shown) < len(ranked)
    spare = budget - _cost(list(shown.values())) - tokens([script_tool(prefix, prefix)])
    is_full = len(shown) < len(tools) and (len(shown) >= places or spare < 0)
    # No tool needs the last one, since each comes after those that find its ids.
    last = chosen[-1].name if chosen and is_full else None
    return [
        replace(
            shown.get(tool.name, tool),
            visibility=settled.get(tool.name)
            or (_ranked(tool.draft, tool.name in shown, mined) if crowded else _FITS),
            gives_way=tool.name == last and not tool.draft.config.visible,
        )
        for tool in tools
    ]


def _settled(tools: Sequence[Tool], mined: Mined) -> Iterator[tuple[str, Fact[bool]]]:
    """The tools whose place does not depend on the competition."""
    wrappers = (tool.draft for tool in tools if tool.draft.wraps)
    wrapped = {d.anchor.key: d.name for d in wrappers if d.config.visible is not False}
    for draft in (tool.draft for tool in tools):
        key, said = draft.anchor.key, draft.config.visible
        if said is not None:
            yield draft.name, stated(said, draft.entries, "visible")
        elif draft.anchor.dead:
            yield draft.name, replace(draft.anchor.dead, value=False)
        elif draft.anchor.deprecated:
            yield draft.name, Fact.of_spec(False, "It is deprecated.")
        elif draft.origin == "operation" and key in wrapped:
            reason = f"{wrapped[key]} does its job, and more."
            yield draft.name, Fact.of_spec(False, reason)
        elif draft.origin == "operation" and key in mined.polls:
            reason = "Clients poll it, whatever their task is."
            yield draft.name, Fact(False, "traces", reason, True)


def _ranked(draft: Draft, visible: bool, mined: Mined) -> Fact[bool]:
    if visible and draft.workflow.name:
        return Fact.of_spec(True, "Declared workflows come first.")
    if _use(draft, mined):
        reason = "It is among the most used." if visible else "Others took the room."
        return Fact(visible, "traces", reason, True)
    reason = "Its path and words suggest that it is central."
    return Fact.guessed(visible, reason if visible else "Others seem more central.")


def _use(draft: Draft, mined: Mined) -> int:
    key = draft.anchor.key
    # Each search was one more call, which a visible tool would have spared.
    use = mined.usage.get(key, 0) + mined.lessons.reached.get(key, 0)
    if draft.origin != "operation":
        # It also serves those who wanted only its anchor, whose own tool it hides.
        use += max(mined.workflow_usage.get(key, 0), mined.tool_use.get(key, 0))
    return use


def _claim(
    draft: Draft, mined: Mined, centrality: Mapping[str, float]
) -> tuple[bool, bool, int, float, str]:
    return (
        draft.config.visible is not True,
        not draft.workflow.name,
        -_use(draft, mined),
        -centrality.get(draft.anchor.key, 0),
        draft.name,
    )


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

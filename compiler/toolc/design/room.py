"""Makes room for the tools that advice wants visible, by showing fewer of their arguments."""

from collections.abc import Callable, Sequence

from toolc.design.costs import tokens
from toolc.design.definitions import Definer
from toolc.design.model import Tool
from toolc.design.surface import MOST_TOKENS
from toolc.facts.overrides import stated

_FOR_BUILTINS = 400
# Below the last, a tool would show little but its required arguments.
_WIDTHS = (480, 400, 340, 300)


def with_room(definer: Definer, tools: Sequence[Tool]) -> Callable[[Tool], Tool]:
    """How a tool is made brief: as usual, or as little narrower as lets them all fit."""
    wanted = [tool for tool in tools if tool.draft.config.visible]
    advised = {
        tool.name
        for tool in wanted
        if stated(True, tool.draft.entries, "visible").source == "advice"
    }
    brief: Callable[[Tool], Tool] = definer.brief
    for width in _WIDTHS if advised else ():
        if tokens([brief(t).definition for t in wanted]) <= MOST_TOKENS - _FOR_BUILTINS:
            break

        def brief(tool: Tool, width: int = width) -> Tool:
            if tool.name in advised:
                return definer.brief(tool, width)
            return definer.brief(tool)

    return brief

"""For each: a read that runs for every row of a list, or every row of one kind."""

from collections import Counter
from typing import NamedTuple

from toolc.workflows.mined.graph import MIN_EPISODES, MOSTLY, Edge, confidence
from toolc.workflows.model import Comparison

_SWEEPS = 0.25
"""Low, since an agent that looks for one row stops once it has found it."""


class FanOut(NamedTuple):
    where: Comparison | None


def fan_out(edge: Edge) -> FanOut | None:
    """None where the rows were picked by a judgement that no condition explains."""
    flow = edge.row_flow
    lists = {source.rows for source in edge.bindings.values()} - {None}
    if flow is None or len(lists) > 1 or edge.target.effect != "read":
        return None
    extents: Counter[str] = Counter()
    filters: Counter[Comparison] = Counter()
    for it, frequency in edge.agreeing:
        for use in it.rows:
            if use.flow == flow:
                extents[use.extent] += frequency.episodes
                filters.update(dict.fromkeys(use.filters, frequency.episodes))
    partial = extents["few"] + extents["most"]
    # The same row, picked every time, has many fields that set it apart.
    if filters and flow.target in edge.varies:
        where = min(
            filters, key=lambda condition: (-filters[condition], str(condition))
        )
        # The one row in some state is a pick, which has to be told from luck.
        is_pick = where.operator == "==" and not edge.count(lambda it: it.several)
        if not is_pick and filters[where] >= max(MIN_EPISODES, MOSTLY * partial):
            return FanOut(where)
    swept = confidence(extents["most"] + extents["all"], partial + extents["all"])
    return FanOut(None) if swept >= _SWEEPS else None

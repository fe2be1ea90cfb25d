"""The ways that a tool may take after a write, and the one plan that holds them all."""

from dataclasses import dataclass, field, replace

from ..errors import ToolError
from ..http.request import Request

_MOST_ROUTES = 500


class Explored(Exception):
    """Ends a route that could only go round again."""


@dataclass
class Route:
    """One run of a rehearsal."""

    answers: list[bool] = field(default_factory=list)
    """To each question that only a real reply would settle, in order."""
    asked: int = 0
    supposed: list[str] = field(default_factory=list)
    writes: list[Request] = field(default_factory=list)
    is_whole: bool = True

    def suppose(self, yes: str, no: str) -> bool:
        if self.asked == len(self.answers):
            self.answers.append(False)
        answer = self.answers[self.asked]
        self.asked += 1
        self.supposed += filter(None, [yes if answer else no])
        return answer


def next_route(routes: list[Route]) -> Route | None:
    """Depth first: the last no becomes a yes."""
    answers = routes[-1].answers[: routes[-1].asked]
    while answers and answers[-1]:
        answers.pop()
    if answers and len(routes) >= _MOST_ROUTES:
        raise ToolError(
            "not_supported",
            "This workflow can go too many ways to show what it would send, so nothing"
            " was sent. Ask the user to split it.",
        )
    return Route([*answers[:-1], True]) if answers else None


def every_write(routes: list[Route]) -> list[Request]:
    """Each once and in order, with what all the routes that send it have supposed."""
    plan: list[list[tuple[Route, Request]]] = []
    for route in routes:
        new: list[list[tuple[Route, Request]]] = []
        position = 0
        for request in route.writes:
            later = range(position, len(plan))
            same = next(
                (n for n in later if plan[n][0][1].values == request.values), -1
            )
            if same < 0:
                new.append([(route, request)])
            else:
                plan[same].append((route, request))
                plan[same:same] = new
                position, new = same + len(new) + 1, []
        plan += new
    return [_merged(sendings, routes) for sendings in plan]


def _merged(sendings: list[tuple[Route, Request]], routes: list[Route]) -> Request:
    requests = [request for _, request in sendings]
    terms = dict.fromkeys(requests[0].only_if)
    common = [it for it in terms if all(it in other.only_if for other in requests)]
    senders = {id(route) for route, _ in sendings}
    others = (route for route in routes if route.is_whole and id(route) not in senders)
    if any(set(common) <= set(route.supposed) for route in others):
        rests = [[it for it in r.only_if if it not in common] for r in requests]
        if all(rests):
            common.append(f"({' or '.join(dict.fromkeys(it[-1] for it in rests))})")
    most = max(request.times for request in requests)
    return replace(requests[0], only_if=tuple(common), times=most)

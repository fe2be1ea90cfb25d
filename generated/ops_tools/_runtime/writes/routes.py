"""The ways that a tool may take after a write, and the one plan that holds them all."""

from dataclasses import dataclass, field, replace

from ..http.request import Request

_MOST_ROUTES = 200


class Explored(Exception):
    """Ends a route that could only go round again."""


@dataclass
class Route:
    """One run of a rehearsal."""

    answers: list[bool] = field(default_factory=list)
    """To each question that only a real reply would settle, in order."""
    asked: list[tuple[str, int]] = field(default_factory=list)
    """Each question, with how often it came before."""
    supposed: list[str] = field(default_factory=list)
    writes: list[Request] = field(default_factory=list)
    is_whole: bool = True

    def suppose(self, yes: str, no: str) -> bool:
        if len(self.asked) == len(self.answers):
            self.answers.append(False)
        answer, question = self.answers[len(self.asked)], no or yes
        self.asked.append((question, sum(it == question for it, _ in self.asked)))
        self.supposed += filter(None, [yes if answer else no])
        return answer


def next_route(routes: list[Route]) -> Route | None:
    """Depth first: the last no becomes a yes. Of too many, those with a new answer."""
    if len(routes) < _MOST_ROUTES:
        answers = routes[-1].answers[: len(routes[-1].asked)]
        while answers and answers[-1]:
            answers.pop()
        return Route([*answers[:-1], True]) if answers else None
    tried = {
        it for r in routes for it, yes in zip(r.asked, r.answers, strict=False) if yes
    }
    for route in routes if len(routes) < _MOST_ROUTES * 4 else ():
        for n, question in enumerate(route.asked):
            if question not in tried:
                return Route([*route.answers[:n], True])
    return None


def every_write(routes: list[Route]) -> list[Request]:
    """Each once and in order, with what all the routes that send it have supposed."""
    plan: list[list[tuple[Route, Request]]] = []
    # The longest go first, as only a route that sends two writes shows their order.
    for route in sorted(routes, key=lambda it: -len(it.writes)):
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
    if common and len(routes) >= _MOST_ROUTES:
        common = ["earlier replies lead to it"]
    most = max(request.times for request in requests)
    return replace(requests[0], only_if=tuple(common), times=most)

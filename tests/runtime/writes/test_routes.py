"""The one plan that holds every way that a tool may take after a write."""

from dataclasses import replace

import pytest

from toolc.runtime import Endpoint
from toolc.runtime.http.request import Request
from toolc.runtime.writes.routes import Route, every_write, next_route


def planned(tool):
    """`tool` yields the name of each write, and may ask whether something holds."""
    routes, route = [], Route()
    while route:
        routes.append(route)
        for name in tool(lambda it, route=route: route.suppose(it, f"not {it}")):
            request = Request(Endpoint("POST", name))
            route.writes.append(replace(request, only_if=tuple(route.supposed)))
        route = next_route(routes)
    plan = every_write(routes)
    return [" if ".join([it.endpoint.path, *it.only_if]) for it in plan]


def detour(holds):
    yield "open"
    if holds("a"):
        yield "one"
        yield "two"
    yield "close"
    if holds("b"):
        yield "tell"


def either(holds):
    yield "ship" if holds("a") or holds("b") else "hold"


def twice(holds):
    yield "ring"
    if holds("a"):
        yield "ring"


@pytest.mark.parametrize(
    ("tool", "plan"),
    [
        (detour, ["open", "one if a", "two if a", "close", "tell if b"]),
        (either, ["hold if not a if not b", "ship if (b or a)"]),
        (twice, ["ring", "ring if a"]),
    ],
)
def test_each_write_stands_once_with_what_leads_to_it(tool, plan):
    assert planned(tool) == plan


def each_if(count):
    return lambda holds: (f"w{n}" for n in range(count) if holds(f"q{n}"))


def test_writes_that_each_have_a_condition_keep_their_order():
    assert planned(each_if(4)) == [f"w{n} if q{n}" for n in range(4)]


def test_of_too_many_routes_every_write_is_still_found():
    wanted = {f"w{n} if earlier replies lead to it" for n in range(10)}
    assert set(planned(each_if(10))) == wanted

"""Which of a workflow's steps may fail, and what waits for what."""

import pytest

from tests.support.designed import designed
from tests.support.server import Answer
from tests.support.sketch import NUMBER, TEXT, call, many, record

OPERATIONS = {
    "GET /orders/{ref}": call(record(ref=TEXT, region=TEXT, depot=TEXT)),
    "GET /depots/{code}": call(record(code=TEXT, town=TEXT)),
    "GET /delays": call(many(record(minutes=NUMBER)), query={"town": TEXT}),
    "POST /alerts": call(record(sent=NUMBER), body={"town": TEXT}),
}
ORDER = {"call": "GET /orders/{ref}", "args": {"ref": "$inputs.ref"}}
DEPOT = {"call": "GET /depots/{code}", "args": {"code": "$steps.order.depot"}}
BY_TOWN = {"args": {"town": "$steps.depot.town"}}


@pytest.fixture
def without_depot(tmp_path, server):
    def run(arguments=None, **steps):
        config = {
            "workflows": {"track": {"steps": {"order": ORDER, "depot": DEPOT, **steps}}}
        }
        server.on("* *", {"ref": "o1", "depot": "d1"})
        server.on("GET /depots/*", Answer({"message": "closed"}, 404))
        box = designed(tmp_path, OPERATIONS, config=config).toolbox(server.url)
        return box.call_sync("x_track", {"ref": "o1", **(arguments or {})})

    return run


def test_a_side_step_fails_alone(without_depot):
    result = without_depot()
    assert not result.is_error
    assert result.data["order"]["ref"] == "o1"
    assert "depot" in result.data["missing"]


def test_a_filter_is_never_silently_widened(without_depot, server):
    result = without_depot(delays={"call": "GET /delays", **BY_TOWN})
    assert "has no value" in result.data["missing"]["delays"]
    assert server.seen("GET /delays") == []


def test_no_write_follows_a_failed_read(without_depot, server):
    result = without_depot(
        {"dry_run": False}, alert={"call": "POST /alerts", **BY_TOWN}
    )
    assert result.is_error
    assert server.seen("POST *") == []


def test_including_a_step_runs_the_optional_steps_that_it_needs(tmp_path, server):
    twin = {"call": "GET /depots/{code}", "args": {"code": "$steps.depot.code"}}
    steps = {
        "order": ORDER,
        "depot": DEPOT | {"optional": True},
        "twin": twin | {"optional": True},
    }
    config = {"workflows": {"track": {"steps": steps}}}
    server.on("* *", {"ref": "o1", "depot": "d1", "code": "d2"})
    box = designed(tmp_path, OPERATIONS, config=config).toolbox(server.url)
    box.call_sync("x_track", {"ref": "o1", "include": ["twin"]})
    assert [r.path for r in server.requests] == [
        "/orders/o1",
        "/depots/d1",
        "/depots/d2",
    ]

"""Questions that depend on what a workflow reads, or on the reply to one of its writes."""

import pytest

from tests.integrations.frameworks.scripts import FRAMEWORKS, converse
from tests.support.packages import build_package
from tests.support.sketch import NAMED, NUMBER, call, document, record

pytestmark = pytest.mark.parametrize("framework", FRAMEWORKS)
CRATE = record(id=NUMBER, size=NUMBER)
SPEC = document(
    {
        "GET /crates/{id}": call(CRATE),
        "POST /crates/{id}/weigh": call(CRATE),
        "POST /crates/{id}/ship": call(),
        "POST /queue/next": call(NAMED, summary="Fetch the next crate"),
    }
)
LARGE = [{"that": "size > 5", "message": "It is large."}]
SHIP = {"call": "POST /crates/{id}/ship", "args": {"id": "$steps.crate.id"}}
FIRST_STEPS = {
    "ship_known": {"call": "GET /crates/{id}", "args": {"id": 1}, "approval": LARGE},
    "ship_weighed": {
        "call": "POST /crates/{id}/weigh",
        "args": {"id": 1},
        "approval": LARGE,
    },
    "ship_next": {"call": "POST /queue/next"},
}
WORKFLOWS = {
    name: {"steps": {"crate": step, "shipped": SHIP}}
    for name, step in FIRST_STEPS.items()
}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("crates")
    return build_package(SPEC, folder, config={"workflows": WORKFLOWS}, name="t")


def ship(kind):
    return [(f"t_ship_{kind}", {"dry_run": False})]


@pytest.mark.parametrize(("size", "questions"), [(3, 0), (9, 1)])
def test_a_condition_decides(framework, size, questions, box, server):
    server.on("* *", {"id": 1, "size": size})
    assert len(converse(framework, box, ship("known")).questions) == questions
    assert len(server.seen("POST */ship")) == 1


def test_a_question_after_a_write_does_not_repeat_it(framework, box, server):
    server.on("* *", {"id": 1, "size": 9})
    script = converse(framework, box, ship("weighed"), ship("weighed"))
    assert "It is large." in script.questions[-1]
    assert [it.path for it in server.seen("POST *")] == [
        "/crates/1/weigh",
        "/crates/1/ship",
    ]


def test_an_unsure_read_is_sent_once(framework, box, server):
    server.on("* *", {"id": 1})
    converse(framework, box, ship("next"))
    assert [it.path for it in server.requests] == ["/queue/next", "/crates/1/ship"]


def test_a_question_may_follow_an_unsure_read(framework, package, server):
    def policy(write):
        return write.requests[0]["url"].endswith("/1/ship")

    server.on("* *", {"id": 1})
    with package.toolbox(server.url, policy=policy) as box:
        assert len(converse(framework, box, ship("next"), ship("next")).questions) == 1
    assert len(server.seen("POST */ship")) == 1

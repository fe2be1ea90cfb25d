"""Writes that reach more than their arguments show: whole rows by POST, and many rows."""

import json

import pytest

from tests.support.packages import build_package
from tests.support.server import Answer
from tests.support.sketch import NAMED, NUMBER, TEXT, call, document, many, record

PAIR = {"name": TEXT, "size": NUMBER}
BOX = record(id=NUMBER, **PAIR)
NEEDS_NAME = call(body=PAIR, summary="Update a crate")
NEEDS_NAME["requestBody"]["content"]["application/json"]["schema"]["required"] = [
    "name"
]
BULK = {"action": {"enum": ["archive", "purge"]}, "ids": many(NUMBER)}
SPEC = document(
    {
        "GET /settings": call(record(**PAIR)),
        "POST /settings": call(body=PAIR, summary="Save the settings"),
        "GET /crates/{id}": call(BOX),
        "POST /crates/{id}": NEEDS_NAME,
        "POST /crates/{id}/ship": call(),
        "POST /crates/{id}/bill": call(),
        "GET /bins/{id}": call(BOX),
        "POST /bins/{id}": call(body=PAIR, summary="Update a bin"),
        "GET /badge": call(record(**PAIR)),
        "POST /badge": call(body=PAIR, summary="Create a badge"),
        "GET /patients/{patientId}": call(NAMED),
        "DELETE /patients/{patientId}": call(),
        "DELETE /patients": call(query={"ids": many(NUMBER), "ward_id": NUMBER}),
        "POST /patients/bulk": call(body=BULK),
        "POST /patients/delete": call(body={"patient_id": NUMBER}),
        "POST /queue/next": call(NAMED, summary="Fetch the next patient"),
    }
)
DISCHARGE = {
    "next": {"call": "POST /queue/next"},
    "gone": {
        "call": "DELETE /patients/{patientId}",
        "args": {"patientId": "$steps.next.id"},
    },
}
SHIP = {
    "crate": {
        "call": "GET /crates/{id}",
        "approval": [{"that": "size > 5", "message": "It is large."}],
    },
    "shipped": {"call": "POST /crates/{id}/ship"},
    "billed": {"call": "POST /crates/{id}/bill"},
}
REFILL = {
    "next": {"call": "POST /queue/next"},
    "bin": {"call": "POST /bins/{id}", "args": {"id": 1, "size": "$steps.next.id"}},
}
CONFIG = {
    "workflows": {
        "discharge": {"steps": DISCHARGE},
        "dispatch": {"steps": SHIP},
        "refill": {"steps": REFILL},
    },
    "tools": {"POST /crates/{id}/bill": {"approval": False}},
}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reach")
    return build_package(SPEC, folder, config=CONFIG, name="t")


@pytest.fixture
def send(package, server):
    def send(operation, **by_wire_name):
        entry = package.entry(operation)
        names = {it.get("name"): name for name, it in entry["arguments"].items()}
        given = {names[name]: value for name, value in by_wire_name.items()}
        reason = {"reason": "Tidy."} if "reason" in entry["arguments"] else {}
        return box.call_sync(entry["name"], {"dry_run": False, **given, **reason}).data

    def approve(approval):
        send.asked.append(approval.would_do)
        return True

    send.asked = []
    server.on("* *", {"name": "Old", "size": 3})
    server.on("GET /patients/1", {"id": 1, "name": "Ann"})
    server.on("GET /patients/2", {"id": 2, "name": "Bo"})
    server.on("GET /patients/3", Answer(status=404))
    with package.toolbox(server.url, approve=approve) as box:
        send.box = box
        yield send


@pytest.mark.parametrize(
    ("operation", "keys", "kept"),
    [
        ("POST /settings", {}, {"name": "Old"}),
        ("POST /crates/{id}", {"id": "1"}, {"name": "Old"}),
        ("POST /bins/{id}", {"id": "1"}, {}),
        ("POST /badge", {}, {}),
    ],
)
def test_a_post_of_the_whole_row_keeps_the_rest(send, server, operation, keys, kept):
    send(operation, size=4, **keys)
    assert [it.json for it in server.seen("POST *")] == [{"size": 4, **kept}]


def test_an_update_of_no_row_does_not_invite_its_creation(send, server):
    server.on("GET /crates/9", Answer(status=404))
    assert "Check its id" in send("POST /crates/{id}", id="9", size=4)["message"]


@pytest.mark.parametrize(
    ("operation", "given", "shown"),
    [
        ("DELETE /patients", {"ids": [1, 3]}, 'rows by id: "Ann", (not read).'),
        ("POST /patients/bulk", {"action": "purge", "ids": [2, 1]}, '"Bo", "Ann".'),
        ("POST /patients/delete", {"patient_id": 2}, 'by id: "Bo".'),
        ("DELETE /patients", {"ids": [*range(1, 13)]}, "The first 10 rows by id"),
        ("DELETE /patients", {}, "so it may reach every row that fits."),
        (
            "POST /patients/bulk",
            {"action": "purge"},
            "so it may reach every row that fits.",
        ),
    ],
)
def test_the_question_says_which_rows(send, operation, given, shown):
    assert "error" not in send(operation, **given)
    [question] = send.asked
    assert shown in question
    assert ("every row" in question) == ("every row" in shown)


def test_rows_are_read_only_for_a_question(send, server):
    send("POST /patients/bulk", action="archive", ids=[1, 2])
    assert not server.seen("GET *")


def test_an_approval_does_not_send_an_unsure_read_again(send, server):
    server.on("POST /queue/next", {"id": 1})
    send.box.call_sync("t_discharge", {"dry_run": False, "reason": "Well."})
    assert len(server.seen("POST /queue/next")) == 1
    assert len(server.seen("DELETE /patients/1")) == 1


@pytest.mark.parametrize("answer", [None, False])
@pytest.mark.parametrize("dry_run", [False, True])
@pytest.mark.parametrize("is_batch", [False, True])
def test_an_unsure_read_waits_for_approval(package, server, answer, dry_run, is_batch):
    def approve(approval):
        assert "also sends POST /queue/next" in approval.why
        return answer

    name, given = "t_discharge", {"dry_run": dry_run, "reason": "Well."}
    if is_batch:
        given = {"tool": name, "arguments": json.dumps([given])}
        name = "t_call_write_tool"
    with package.toolbox(server.url, approve=approve) as box:
        result = box.call_sync(name, given).data
    assert result.get("dry_run") or result["error"].startswith("approval_d")
    assert server.requests == []


@pytest.mark.parametrize("is_batch", [False, True])
def test_a_policy_judges_the_values_that_an_unsure_read_gave(package, server, is_batch):
    server.on("POST /queue/next", {"id": 900})
    name, given = "t_refill", {"dry_run": False}
    if is_batch:
        given = {"tool": name, "arguments": json.dumps([given])}
        name = "t_call_write_tool"
    policy = {"policy": lambda it: it.requests[0]["body"]["size"] == 900 or None}
    with package.toolbox(server.url, **policy) as box:
        assert "approval" in box.call_sync(name, given).text
    assert [it.path for it in server.seen("POST *")] == ["/queue/next"]


def test_a_workflows_approval_cannot_be_passed_by_the_plain_tool(send):
    assert "error" not in send("POST /crates/{id}/bill", id="1")
    given = {"crate_id": "1", "dry_run": False}
    assert not send.box.call_sync("t_dispatch", given).is_error
    assert not send.asked
    send("POST /crates/{id}/ship", id="1")
    assert len(send.asked) == 1


def test_nor_by_a_workflow_that_the_spec_declares(tmp_path):
    theirs = {"workflows": {"rush": {"steps": {"shipped": SHIP["shipped"]}}}}
    built = build_package(
        SPEC | {"x-toolc": theirs}, tmp_path, config=CONFIG, name="t"
    ).built
    asks = {tool.name: tool.draft.config.approval for tool in built.toolset.tools}
    assert (asks["t_rush"], asks["t_dispatch"]) == (True, None)


def test_a_row_with_no_name_may_tick_while_the_question_is_open(send, server):
    seen = iter(range(9))
    server.on("GET /patients/4", lambda _: {"id": 4, "pulse": next(seen)})
    assert "error" not in send("DELETE /patients", ids=[4])
    assert '"pulse":0' in send.asked[0]

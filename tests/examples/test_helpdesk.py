"""The helpdesk example, built afresh and called against its own server."""

import json
import re

import pytest

from specs.helpdesk.data import uuid
from specs.helpdesk.server import API_KEY, Helpdesk
from specs.serving import running
from tests.support.data import ROOT
from tests.support.packages import build_package

EXAMPLE = ROOT / "specs/helpdesk"
NOISE = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|avatar|mime|image/")
SARAH = {"customer": "Sarah Chen"}
EVENT = {
    "title": "Refund review",
    "attendees": ["Ana Duarte", "wei.tanaka@example.com"],
    "starts_at": "2026-03-16T11:00:00Z",
    "ends_at": "2026-03-16T12:00:00Z",
    "location": "Mill Lane Depot",
    "dry_run": False,
}
MARK = {"query": "mill lane", "status": "closed", "remark": "Flooded", "dry_run": False}
CALLS = {
    "get_customer_context": SARAH,
    "list_customer_notes": SARAH,
    "list_customer_transactions": SARAH,
    "list_customers": {},
    "list_events": {},
    "list_locations": {},
    "list_users": {},
    "mark_location": MARK,
    "schedule_event": EVENT,
}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return build_package(
        EXAMPLE / "openapi.yaml",
        tmp_path_factory.mktemp("helpdesk"),
    )


@pytest.fixture
def helpdesk():
    return Helpdesk()


@pytest.fixture
def call(package, helpdesk):
    with running(helpdesk) as url:
        box = package.toolbox(url, credentials={"apiKey": API_KEY})
        yield lambda name, arguments: box.call_sync(f"helpdesk_{name}", arguments)


def writes(helpdesk):
    return [request for request in helpdesk.requests if request.method != "GET"]


def test_descriptions_name_only_tools_that_exist(package):
    said = json.dumps([tool.definition for tool in package.built.toolset.tools])
    assert set(re.findall(r"helpdesk_(\w+)", said)) == set(CALLS)
    assert package.built.warnings == ()


@pytest.mark.parametrize("name", CALLS)
def test_no_concise_result_holds_a_uuid_an_avatar_or_a_mime_type(call, name):
    result = call(name, CALLS[name])
    assert not result.is_error, result.text
    assert not NOISE.search(result.text), result.text


def test_one_call_gives_a_customers_history_from_their_name(call):
    context = call("get_customer_context", SARAH).data
    assert context["customer"]["plan"] == "premium"
    assert "Router replacement" in str(context["transactions"])
    assert "charged twice" in str(context["notes"])
    assert "Chenoweth" not in str(context)


def test_follow_up_calls_need_only_a_concise_result(call):
    customer = call("get_customer_context", SARAH).data["customer"]
    user, location = customer["assigned_user"], customer["location"]
    assert "Weekly triage" in call("list_events", {"users": [user]}).text
    assert "Harbour" in call("mark_location", MARK | {"query": location}).text
    visit = EVENT | {"attendees": [user], "location": location}
    assert not call("schedule_event", visit).is_error


def test_an_event_takes_its_attendees_by_name(call, helpdesk):
    call("schedule_event", EVENT)
    event = helpdesk.events[-1]
    assert event["title"] == "Refund review"
    assert event["location_id"] == uuid("locations", "Mill Lane Depot")
    assert event["attendee_user_ids"] == [
        uuid("users", "Ana Duarte"),
        uuid("users", "Wei Tanaka"),
    ]


@pytest.mark.parametrize(
    ("name", "arguments", "said"),
    [
        (
            "schedule_event",
            EVENT | {"starts_at": "2026-03-16T10:30:00Z"},
            "already has an event",
        ),
        ("schedule_event", EVENT | {"attendees": ["Jane"]}, "Jane Moreau"),
        ("mark_location", MARK | {"query": "Eastport"}, "Several locations"),
        ("mark_location", MARK | {"query": "Atlantis"}, "No location"),
    ],
)
def test_a_clash_or_a_doubtful_name_writes_nothing(
    call, helpdesk, name, arguments, said
):
    result = call(name, arguments)
    assert result.is_error and said in result.text
    assert not writes(helpdesk)


def test_a_dry_run_speaks_in_names(call, helpdesk):
    result = call("schedule_event", EVENT | {"dry_run": True})
    assert "Ana Duarte" in str(result.data["would_do"])
    assert not writes(helpdesk)


def test_a_location_is_found_and_marked_in_one_call(call, helpdesk):
    assert call("mark_location", MARK).data["status"] == "closed"
    closed = [it for it in helpdesk.locations if it["status"] == "closed"]
    assert [(it["name"], it["remark"]) for it in closed] == [
        ("Mill Lane Depot", "Flooded")
    ]

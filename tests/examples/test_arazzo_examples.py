"""Published Arazzo workflows, compiled and run against a mock."""

from itertools import groupby

import pytest

from tests.support.data import archive
from tests.support.packages import build_package
from tests.support.server import Answer

EVENT_ID = "dad4bce8-f5cb-4078-a211-995864315e39"
EVENT = f"/special-events/{EVENT_ID}"


def build(folder, spec, arazzo):
    (examples,) = archive("data/annotations.tar.xz").glob("*/arazzo")
    return build_package(examples / spec, folder, name="x", arazzo=[examples / arazzo])


@pytest.fixture(scope="module")
def museum(tmp_path_factory):
    folder = tmp_path_factory.mktemp("museum")
    return build(folder, "museum/openapi.yaml", "museum/arazzo/museum-api.arazzo.yaml")


@pytest.fixture
def box(museum, server):
    def event(status):
        return lambda request: Answer(request.json | {"eventId": EVENT_ID}, status)

    server.on("GET /museum-hours", [{"date": "2023-09-11", "timeOpen": "09:00"}])
    server.on("POST /tickets", Answer({"confirmationCode": "ticket-7"}, 201))
    server.on("GET /special-events", [])
    server.on("POST /special-events", event(201))
    server.on(f"GET {EVENT}", {"eventId": EVENT_ID})
    server.on(f"PATCH {EVENT}", event(200))
    server.on(f"DELETE {EVENT}", Answer(status=204))
    credentials = {"MuseumPlaceholderAuth": "user:password"}
    return museum.toolbox(server.url, credentials=credentials, approve=lambda _: True)


def calls(server):
    """A list's further pages, and its rehearsal, count as one call."""
    routes = (f"{request.method} {request.path}" for request in server.requests)
    return [route for route, _ in groupby(routes)]


def test_a_workflow_calls_one_in_another_file(box, server):
    result = box.call_sync("x_get_museum_hours", {"dry_run": False})
    assert "09:00" in result.text and "ticket-7" in result.text
    assert calls(server) == ["GET /museum-hours", "POST /tickets"]
    (purchase,) = server.seen("POST /tickets")
    assert purchase.json["ticketType"] == "general"
    assert purchase.headers["authorization"] == "Basic dXNlcjpwYXNzd29yZA=="


def test_a_package_with_no_query_needs_no_jsonpath_library(museum):
    assert "jsonpath" not in (museum.path / "requirements.txt").read_text()


def test_steps_run_in_order_and_hand_on_their_outputs(box, server):
    result = box.call_sync("x_events_crud", {"dry_run": False, "reason": "A test"})
    assert not result.is_error, result.text
    assert calls(server) == [
        "GET /special-events",
        "POST /special-events",
        *(f"{method} {EVENT}" for method in ("GET", "PATCH", "DELETE")),
    ]


def test_a_criterion_that_fails_stops_the_later_writes(box, server):
    server.on("POST /special-events", Answer({"eventId": EVENT_ID, "name": "?"}, 201))
    result = box.call_sync("x_events_crud", {"dry_run": False, "reason": "A test"})
    assert result.is_error and "Mermaid" in result.text
    assert calls(server)[-1] == "POST /special-events"


def test_the_official_pet_store_workflow(tmp_path, server):
    stem = "official/examples/1.0.0/pet-coupons"
    package = build(tmp_path, f"{stem}.openapi.yaml", f"{stem}.arazzo.yaml")
    server.on("GET /pet/findByStatus", [{"id": 4}, {"id": 5}])
    server.on("POST /store/order", {"id": 90})
    credentials = dict.fromkeys(("petstore_auth", "api_key"), "secret")
    box = package.toolbox(server.url, credentials=credentials)
    result = box.call_sync("x_buy_available_pet", {"dry_run": False})
    assert result.data == {"buy_pet_order_id": 90}
    assert server.requests[-1].json == {
        "petId": 4,
        "status": "placed",
        "complete": False,
    }


def test_the_official_token_workflow_tests_a_reply_with_no_schema(tmp_path, server):
    stem = "official/examples/1.0.0/oauth"
    package = build(tmp_path, f"{stem}.openapi.yaml", f"{stem}.arazzo.yaml")
    server.on("POST /oauth/token", {"scope": "none"}, {"access_token": "t-12345678"})
    box = package.toolbox(server.url)
    for client, fails in (("one", True), ("two", False)):
        given = {"client_id": client, "client_secret": "s-12345678", "dry_run": False}
        result = box.call_sync("x_client_credentials_flow", given)
        assert result.is_error == fails, result.text

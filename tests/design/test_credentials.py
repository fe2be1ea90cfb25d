"""Credentials are never arguments, even where the spec lists them as parameters."""

import pytest

from tests.support.designed import arguments, designed
from tests.support.server import Answer
from tests.support.sketch import TEXT, call, described

BEARER = {
    "components": {"securitySchemes": {"login": {"type": "http", "scheme": "bearer"}}},
    "security": [{"login": []}],
}


def header(name):
    return {"name": name, "in": "header", "required": True, "schema": TEXT}


def sent(package, server, credentials):
    server.on("* *", {"id": 1})
    box = package.toolbox(server.url, credentials=credentials)
    result = box.call_sync(package.entry("GET /me")["name"], {})
    assert not result.is_error, result.text
    return server.requests[0]


def test_a_listed_token_is_filled_from_the_scheme(tmp_path, server):
    token = described(TEXT, "Authentication token. Requires a scope.")
    operation = call(query={"token": token}, required=["token"])
    package = designed(tmp_path, {"GET /me": operation}, spec=BEARER)

    assert "token" not in arguments(package, "GET /me")
    request = sent(package, server, {"login": "opensesame"})
    assert request.query == {"token": "opensesame"}
    assert request.headers["authorization"] == "Bearer opensesame"


def test_a_key_with_no_scheme_becomes_one(tmp_path, server):
    operation = call() | {"parameters": [header("X-Api-Key"), header("Accept")]}
    package = designed(tmp_path, {"GET /me": operation})

    assert {a["in"] for a in package.entry("GET /me")["arguments"].values()} == {"tool"}
    request = sent(package, server, {"x_api_key": "opensesame"})
    assert request.headers["x-api-key"] == "opensesame"


@pytest.mark.parametrize("name", ["Authorization", "X-Key"])
def test_only_a_key_in_authorization_is_said_to_need_a_prefix(tmp_path, server, name):
    scheme = {"type": "apiKey", "in": "header", "name": name}
    spec = BEARER | {"components": {"securitySchemes": {"login": scheme}}}
    package = designed(tmp_path, {"GET /me": call()}, spec=spec)
    server.on("* *", Answer({"detail": "No credentials."}, 401))
    box = package.toolbox(server.url, credentials={"login": "opensesame"})

    error = box.call_sync(package.entry("GET /me")["name"], {}).text
    for text in (error, (package.path / "REPORT.md").read_text()):
        assert ("include any prefix" in text) == (name == "Authorization")


def test_a_required_key_goes_with_the_declared_scheme(tmp_path, server):
    operation = call(query={"api_key": TEXT}, required=["api_key"])
    package = designed(tmp_path, {"GET /me": operation}, spec=BEARER)

    request = sent(package, server, {"login": "first-one", "api_key": "second-one"})
    assert request.query == {"api_key": "second-one"}
    assert request.headers["authorization"] == "Bearer first-one"


def test_a_token_that_the_call_is_about_stays_an_argument(tmp_path):
    operations = {
        "POST /cards": call(
            body={"token": described(TEXT, "The API token to revoke.")}
        ),
        "GET /invites": call(query={"token": described(TEXT, "From the invitation.")}),
    }
    package = designed(tmp_path, operations, spec=BEARER)
    assert "token" in arguments(package, "POST /cards")
    assert "token" in arguments(package, "GET /invites")


def test_a_workflow_cannot_offer_what_is_injected(tmp_path, server):
    step = {"call": "GET /orgs/{org}/bills", "args": {"org": "$inputs.org"}}
    more = {"call": "GET /orgs/{org}/seats", "args": {"org": "$inputs.org"}}
    config = {
        "inject": {"org": "tenant"},
        "workflows": {"usage": {"steps": {"bills": step, "seats": more}}},
    }
    operations = {step["call"]: call(), more["call"]: call()}
    package = designed(tmp_path, operations, config=config)

    assert "org" not in arguments(package, step["call"], "declared")
    server.on("* *", {"count": 1})
    package.toolbox(server.url).call_sync("x_usage", {}, context={"tenant": "acme"})
    assert {r.path for r in server.requests} == {"/orgs/acme/bills", "/orgs/acme/seats"}


def test_a_spec_that_says_nothing_takes_a_bearer_token_if_given(tmp_path, server):
    package = designed(tmp_path, {"GET /me": call()})
    assert "authorization" not in sent(package, server, {}).headers
    server.requests.clear()
    request = sent(package, server, {"token": "opensesame"})
    assert request.headers["authorization"] == "Bearer opensesame"


def test_a_scheme_that_no_operation_names_goes_with_the_first_request(tmp_path, server):
    spec = {"components": BEARER["components"]}
    package = designed(tmp_path, {"GET /me": call()}, spec=spec)
    request = sent(package, server, {"login": "opensesame"})
    assert request.headers["authorization"] == "Bearer opensesame"


@pytest.mark.parametrize("top", [{}, {"security": []}, BEARER])
def test_a_credential_goes_with_every_operation_that_does_not_refuse_it(
    tmp_path, server, top
):
    operations = {
        "GET /unmarked": call(),
        "GET /optional": call(security=[{}]),
        "GET /keyed": call(query={"api_key": TEXT}),
        "GET /marked": call(security=BEARER["security"]),
        "GET /refusing": call(security=[]),
    }
    spec = {"components": BEARER["components"], **top}
    package = designed(tmp_path, operations, spec=spec)
    server.on("* *", {"id": 1})
    with package.toolbox(server.url, credentials={"login": "opensesame"}) as box:
        for key in operations:
            box.call_sync(package.entry(key)["name"], {})
    sent = [request.headers.get("authorization") for request in server.requests]
    assert sent == [*["Bearer opensesame"] * 4, None]


def test_a_refusal_on_every_operation_of_a_spec_with_no_scheme_is_none(
    tmp_path, server
):
    package = designed(tmp_path, {"GET /me": call(security=[])})
    request = sent(package, server, {"token": "Basic YW5uOnB3"})
    assert request.headers["authorization"] == "Basic YW5uOnB3"


def test_a_401_says_when_the_spec_kept_the_credential_back(tmp_path, server):
    package = designed(tmp_path, {"GET /me": call(security=[])}, spec=BEARER)
    server.on("* *", Answer(status=401))
    with package.toolbox(server.url, credentials={"login": "opensesame"}) as box:
        result = box.call_sync(package.entry("GET /me")["name"], {})
    assert "`security: []`" in result.text and "TOOLC_" not in result.text

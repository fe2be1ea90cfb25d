import pytest

from tests.support.sketch import NAMED, NUMBER, TEXT, call, described, many, sketch
from toolc.facts.resources import noun, parameter_noun, spelled, step_name
from toolc.openapi.model import Slot


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("GET /v1/payment_intents/{id}", "payment_intent"),
        ("PUT /pulls/{index}/merge", "pull_request"),
        ("GET /search/boats", "boat"),
        ("GET /boats/search", "boat"),
        ("POST /chat.postMessage", "message"),
        ("GET /users.info", "user"),
        ("GET /Calls/{Sid}.json", "call"),
        ("POST /batchDeleteBoatsByName", "boat"),
        ("POST /boats/{id}/removeSail", "boat"),
        ("GET /me", "result"),
    ],
)
def test_noun(tmp_path, key, expected):
    assert noun(sketch(tmp_path, {key: call()}).operations[key]) == expected


@pytest.mark.parametrize(
    ("slot", "expected"),
    [
        (Slot("path", "id"), "team"),
        (Slot("body", "labels"), "label"),
        (Slot("body", "owner_id"), "owner"),
        (Slot("body", "weight"), None),
    ],
)
def test_whose_identifier(tmp_path, slot, expected):
    labels = described(many(NUMBER), "list of label ids")
    body = {"labels": labels, "owner_id": NUMBER, "weight": NUMBER}
    key = "POST /teams/{id}/tasks"
    op = sketch(tmp_path, {key: call(body=body)}).operations[key]
    assert parameter_noun(op, slot) == expected


@pytest.mark.parametrize(
    ("rest", "expected"),
    [
        ({"operationId": "getBoats", "tags": ["Docks"]}, "boat"),
        ({"tags": ["Docks", "a"]}, "dock"),
    ],
)
def test_a_path_with_no_noun_takes_that_of_its_id_or_tag(operation, rest, expected):
    assert noun(operation("GET /", **rest)) == expected


@pytest.mark.parametrize(
    ("path", "whose"),
    [
        ("/{tenant_id}", "tenant"),
        ("/{tenant}", None),
        ("/{id}", None),
        ("/boats/by-user-id/{id}", "user"),
        ("/boats/user-id/{id}", "user"),
        ("/id/{boat}", "boat"),
        ("/id/{id}", None),
        ("/sail_boats/{boat_id}", "sail_boat"),
        ("/boats/{id_or_name}", "boat"),
        ("/boats/{hull_id}", "hull"),
        ("/boats/{hull}", "boat"),
        ("/boat/{hull}", None),
        ("/boats/{owner}/{hull}", None),
    ],
)
def test_whose_identifier_a_path_ends_in(operation, path, whose):
    name = path.rpartition("{")[2].rstrip("}")
    assert parameter_noun(operation(f"GET {path}"), Slot("path", name)) == whose


@pytest.mark.parametrize(
    ("name", "schema", "whose"),
    [
        ("ids", many(TEXT), "boat"),
        ("home_port_id", TEXT, "home_port"),
        ("home_port", described(TEXT, "The id of a port."), "home_port"),
        ("port", described(TEXT, "The id of a town."), None),
        ("port", described(TEXT, "The port."), None),
        ("port", described(TEXT, "A port" + " or so" * 6 + " by id."), None),
        ("port", described(NAMED, "The id of a port."), None),
        ("port", described({"enum": [1]}, "The id of a port."), None),
        ("port", described({"type": "boolean"}, "The id of a port."), None),
    ],
)
def test_whose_identifier_a_query_takes(operation, name, schema, whose):
    op = operation("GET /boats", query={name: schema})
    assert parameter_noun(op, Slot("query", name)) == whose


@pytest.mark.parametrize(
    ("word", "id", "summary", "words"),
    [
        ("configmaps", "readConfigMap", "", "config maps"),
        ("configmaps", "", "List config maps by name", "config maps"),
        ("configmaps", "readConfigmap", "Read a config map", "configmaps"),
        ("configmaps", "readConfigFile", "", "configmaps"),
        ("dockboatsails", "getDockBoatSail", "", "dock boat sails"),
        ("apikeys", "getApiKey", "", "api keys"),
        ("logins", "getLogIn", "", "logins"),
        ("repos", "", "", "repositories"),
    ],
)
def test_a_compound_is_split_as_its_operation_spells_it(
    operation, word, id, summary, words
):
    op = operation(f"GET /{word}", operationId=id, summary=summary)
    assert " ".join(spelled((word,), op)) == words


@pytest.mark.parametrize(
    ("key", "name"),
    [
        ("GET /me", "me"),
        ("GET /", "result"),
        ("GET /boats/{id}/trips/latest", "latest_trip"),
        ("GET /trips/latest", "latest_trip"),
        ("GET /latest", "latest"),
        ("GET /boats/{id}/compare", "compare"),
        ("GET /boats/find", "boat"),
        ("POST /boats/{id}/approve", "boat"),
        ("POST /boats", "boat"),
    ],
)
def test_the_name_of_a_step(operation, key, name):
    assert step_name(operation(key, NAMED), None) == name


def test_a_step_is_named_within_its_anchor(tmp_path):
    operations = {
        "GET /boats/{id}": call(NAMED),
        "GET /boats/{id}/boat_repairs": call(many(NAMED)),
    }
    boat, repairs = sketch(tmp_path, operations).operations.values()
    assert (step_name(boat, boat), step_name(repairs, boat)) == ("boat", "repairs")


@pytest.mark.parametrize(
    ("name", "answer"), [("timeline", many(NAMED)), ("credits", NAMED)]
)
def test_a_step_has_the_number_that_its_path_gives_it(tmp_path, name, answer):
    (op,) = sketch(
        tmp_path, {f"GET /films/{{id}}/{name}": call(answer)}
    ).operations.values()
    assert step_name(op, None) == name

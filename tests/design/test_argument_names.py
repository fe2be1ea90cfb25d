import pytest

from tests.support.packages import build_package
from tests.support.server import Server
from tests.support.sketch import NUMBER, TEXT, call, described, document, many, sketch
from toolc.design.names.arguments import OWN_ARGUMENTS, argument_name, free_name
from toolc.openapi.model import Slot


def names(api, key, takes_name=False):
    op, found = api.operations[key], []
    for slot in op.inputs:
        preferred = argument_name(op, slot, takes_name=takes_name)
        found.append(free_name(preferred, slot, found))
    return " ".join(found)


@pytest.mark.parametrize(
    ("key", "inputs", "expected"),
    [
        ("GET /repos/{repo}/issues/{index}", {}, "repo issue_number"),
        ("GET /projects/{projectsId}", {}, "project_id"),
        ("GET /tax_ids/{id}", {}, "tax_id"),
        ("GET /a", {"query": {"userid": described(TEXT, "The ID to get")}}, "userid"),
        ("GET /pulls/{pull_number}", {}, "pull_request_number"),
        ("PUT /teams/{id}/members/{username}", {}, "team_id username"),
        ("GET /configmaps/{name}", {"operationId": "readConfigMap"}, "config_map_name"),
        ("GET /users.info", {"query": {"user": described(TEXT, "User ID")}}, "user_id"),
        ("GET /a", {"query": {"user": described(TEXT, "User ID or name")}}, "user"),
        (
            "POST /issues",
            {"body": {"labels": described(many(NUMBER), "list of label ids")}},
            "label_ids",
        ),
        (
            "GET /voyages",
            {"query": dict.fromkeys(("Tonnage<", "Tonnage>", "DateSent<"), TEXT)},
            "tonnage_below tonnage_above date_sent_before",
        ),
        (
            "POST /tickets",
            {"body": dict.fromkeys(("class", "ctx", "seatRow", "seat_row"), TEXT)},
            "class_ api_ctx seatRow seat_row",
        ),
        (
            "PUT /barges/{code}",
            {"query": {"code": TEXT}, "body": {"code": TEXT}},
            "code query_code body_code",
        ),
        ("POST /refunds", {"body": {"reason": TEXT}}, "refund_reason"),
        ("GET /a", {"query": {"3ds": TEXT, "$filter": TEXT}}, "query_3ds filter"),
    ],
)
def test_arguments(tmp_path, key, inputs, expected):
    assert names(sketch(tmp_path, {key: call(**inputs)}), key) == expected


def test_an_argument_that_takes_a_name_has_no_id(tmp_path):
    key = "POST /teams/{id}/tasks"
    api = sketch(tmp_path, {key: call(body={"label_ids": many(NUMBER)})})
    assert names(api, key, takes_name=True) == "team labels"


def test_one_concept_has_one_name_in_every_tool(tmp_path):
    customer = described(TEXT, "The ID of the customer to charge.")
    operations = {
        "POST /charges": call(body={"customer": customer}),
        "GET /charges": call(query={"customer": TEXT}),
        "GET /customers/{customer}": call(),
    }
    api = sketch(tmp_path, operations)
    assert {names(api, key) for key in operations} == {"customer_id"}


@pytest.mark.parametrize("wire", [*sorted(OWN_ARGUMENTS), "ctx", "名前", "$", "a" * 99])
def test_a_free_name_is_always_found(wire):
    taken = []
    for _ in range(4):
        taken.append(free_name(wire, Slot("query", wire), taken))
    assert len(set(taken) - OWN_ARGUMENTS - {"ctx"}) == 4
    assert all(n.isascii() and n.isidentifier() and len(n) <= 64 for n in taken)


def test_names_as_text_are_not_called_ids_because_integers_are(tmp_path):
    ids = described(many(NUMBER), "list of label ids")
    operations = {
        "POST /issues": call(body={"labels": ids}),
        "GET /issues": call(query={"labels": TEXT}),
    }
    assert names(sketch(tmp_path, operations), "GET /issues") == "labels"


def test_an_id_that_the_body_repeats_is_asked_for_once(tmp_path):
    def update(**fields):
        operation = call(body=fields)
        body = operation["requestBody"]["content"]["application/json"]["schema"]
        body["required"] = list(fields)
        return operation

    by_id, by_name = "PATCH /links/{link_id}", "PATCH /pools/{name}"
    spec = {by_id: update(link_id=TEXT, owner_id=TEXT), by_name: update(name=TEXT)}
    package = build_package(document(spec), tmp_path)
    required = package.definition(by_name)["input_schema"]["required"]
    assert {"pool_name", "name"} <= {*required}
    said = {"link_id": "db", "owner_id": "7"}
    with Server() as server, package.toolbox(server.url) as box:
        box.call_sync(package.entry(by_id)["name"], said | {"dry_run": False})
    assert [(it.path, it.json) for it in server.requests] == [("/links/db", said)]

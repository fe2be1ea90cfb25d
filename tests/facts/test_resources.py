import pytest

from tests.support.sketch import NAMED, NUMBER, call, described, many, sketch
from toolc.facts.resources import noun, parameter_noun, step_name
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

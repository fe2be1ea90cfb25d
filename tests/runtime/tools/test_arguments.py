import pytest

from tests.support.shop import call

DEEP = '{"a":' * 300 + "1" + "}" * 300
WRITE = {"dry_run": False}
# The tool, the wrong arguments, what the error must say, and the corrected arguments.
WRONG_CALLS = [
    ("get_order", {}, "required. shop_list_orders gives", {"order_number": 1}),
    ("get_order", {"order_number": None}, "is required", {"order_number": 1}),
    ("get_order", {"order_number": "12"}, "type integer", {"order_number": 12}),
    ("get_order", {"order_number": "#12"}, "type integer", {"order_number": 12}),
    ("get_order", {"order_number": [12]}, "type integer", {"order_number": 12}),
    ("get_order", {"order_number": True}, "type integer", {"order_number": 1}),
    ("get_order", {"order_number": 0}, "at least 1", {"order_number": 1}),
    ("get_order", {"order_number": "Rye"}, "looks like a name", {"order_number": 1}),
    ("get_order", {"index": 12}, "mean `order_number`", {"order_number": 12}),
    ("get_order", {"orderNumber": 12}, "mean `order_number`", {"order_number": 12}),
    ("get_order", {"number": 12}, "mean `order_number`", {"order_number": 12}),
    ("list_orders", {"colour": "red"}, "there are labels, user", {}),
    ("list_orders", {"state": "opened"}, 'mean "open"', {"state": "open"}),
    ("list_orders", {"state": "merged"}, "one of open, closed", {}),
    ("list_orders", {"max_results": 0}, "at least 1", {"max_results": 1}),
    ("list_orders", {"limit": 5}, "mean `max_results`", {"max_results": 5}),
    ("create_order", {"title": "a"}, "`dry_run` is", {"title": "a", "dry_run": True}),
    (
        "edit_order",
        {"order_number": 2, "colour": "red", **WRITE},
        "leaves out",
        {"order_number": 2, "dry_run": True},
    ),
    ("create_order", WRITE, "`title` is", {"title": "<title>", "dry_run": True}),
    (
        "create_order",
        {"title": "a", "dry_run": "false"},
        "type boolean",
        {"title": "a", **WRITE},
    ),
    (
        "create_order",
        {"title": "a", "labels": "bug, docs", **WRITE},
        "type array",
        {"title": "a", "labels": ["bug", "docs"], **WRITE},
    ),
    (
        "delete_order",
        {"order_number": 2, **WRITE},
        "`reason` is required",
        {"order_number": 2, "dry_run": True, "reason": "<reason>"},
    ),
    ("find_parcels", {"carrier": "Herron"}, 'mean "Heron"', {"carrier": "Heron"}),
    ("find_parcels", {"sent_on": "yesterday"}, "like 2024-05-31", {}),
    (
        "find_parcels",
        {"since": "2024-02-03"},
        "format date-time",
        {"since": "2024-02-03T00:00:00Z"},
    ),
    ("find_parcels", {"run_id": "nightly"}, "shop_list_runs gives", {}),
    ("find_parcels", {"grams": 900}, "at most 500", {"grams": 500}),
    ("find_parcels", {"fragile": "yes"}, "type boolean", {"fragile": True}),
    ("find_parcels", {"note": "too long"}, "at most 5 characters", {}),
    ("find_parcels", {"note": 5}, "type string", {"note": "5"}),
    ("find_parcels", {"sizes": [1, 1]}, "no item twice", {"sizes": [1]}),
    ("find_parcels", {"sizes": [1, "2"]}, "`sizes[1]` must", {"sizes": [1, 2]}),
    ("find_parcels", {"code": {}}, "string or integer", {}),
    ("find_parcels", {"to": {"twon": "Ely"}}, "`to.town`", {"to": {"town": "Ely"}}),
    ("find_parcels", {"to": '{"twon":"Ely"}'}, "`to.town`", {"to": {"town": "Ely"}}),
    ("find_parcels", {"to": "Ely"}, "type object", {}),
    ("find_parcels", {"stock": '{}, "x": 1'}, "does not parse", {}),
    ("list_orders", {"page": 2}, "pass the `cursor`", {}),
    ("list_orders", {"perPage": 2}, "mean `max_results`", {"max_results": 2}),
    ("create_order", {"title": 5, **WRITE}, "type string", {"title": "5", **WRITE}),
    (
        "delete_order",
        {"order_number": 2, "reason": " ", **WRITE},
        "`reason` is required",
        {"order_number": 2, "dry_run": True, "reason": "<reason>"},
    ),
    ("find_parcels", {"stock": "{salt: 1}"}, "does not parse", {}),
    ("find_parcels", {"stock": '{"salt": "x"}'}, "`stock.salt`", {}),
]


@pytest.mark.parametrize(("tool", "arguments", "said", "corrected"), WRONG_CALLS)
def test_a_wrong_call_teaches_a_right_one(
    shop, server, tool, arguments, said, corrected
):
    error = call(shop, tool, **arguments)
    assert (error["error"], error["retryable"]) == ("invalid_arguments", False)
    assert said in error["message"]
    assert error["corrected_call"] == {"tool": f"shop_{tool}", "arguments": corrected}
    assert not server.requests
    assert call(shop, tool, **corrected).get("error") != "invalid_arguments"


def test_every_fault_is_reported_at_once(shop):
    error = call(shop, "find_parcels", grams=0, fragile=3, sise=[1], stock={"a": 1})
    assert all(f"`{name}`" in error["message"] for name in ("grams", "fragile", "sise"))
    corrected = {"grams": 1, "sizes": [1], "stock": '{"a":1}'}
    assert error["corrected_call"]["arguments"] == corrected


def test_samples_and_secrets_are_marked_to_be_filled_in(shop):
    error = call(shop, "create_order", password="hunter2", dry_run=False)
    assert error["fill_in"] == ["title", "password"]
    assert "hunter2" not in str(error)


@pytest.mark.parametrize(
    "arguments",
    ["{", "[1]", 7, '{"a": NaN}', {"a": "\ud800"}, {"a": {1}}, "[" * 100_000, DEEP],
    ids=["cut", "list", "number", "nan", "surrogate", "set", "endless", "deep"],
)
def test_arguments_that_are_no_json_object(shop, arguments):
    result = shop.call_sync("shop_list_orders", arguments)
    assert result.is_error
    assert "one JSON object" in result.text


def test_what_has_one_meaning_is_accepted(shop, server):
    server.on("POST /parcels/search", [])
    call(
        shop,
        "find_parcels",
        carrier="HERON",
        sizes=[2.0, None],
        note=None,
        code=5,
        to={"town": "Ely", "gate": None},
        stock='{"salt": null}',
    )
    assert server.requests[0].body == (
        b'{"carrier":"Heron","sizes":[2],"code":5,"to":{"town":"Ely"},'
        b'"stock":{"salt":null}}'
    )


def test_json_text_stands_for_an_object_or_a_list_but_not_for_text(shop, server):
    call(shop, "find_parcels", to='{"town": "Ely"}', sizes="[1]", note="[1]", code="[]")
    sent = {"to": {"town": "Ely"}, "sizes": [1], "note": "[1]", "code": "[]"}
    assert server.requests[0].json == sent

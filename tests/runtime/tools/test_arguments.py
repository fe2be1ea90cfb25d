import pytest

from tests.support.shop import call

DEEP = '{"a":' * 300 + "1" + "}" * 300
WRITE = {"dry_run": False}
# The tool, the wrong arguments, what the error must say, and the corrected arguments:
# None where no correction is sure to mean the same.
WRONG_CALLS = [
    ("get_order", {}, "required. shop_list_orders gives", {"order_number": 1}),
    ("get_order", {"order_number": None}, "is required", {"order_number": 1}),
    ("get_order", {"order_number": "12"}, "type integer", {"order_number": 12}),
    ("get_order", {"order_number": "#12"}, "type integer", {"order_number": 12}),
    ("get_order", {"order_number": [12]}, "type integer", {"order_number": 12}),
    ("get_order", {"order_number": True}, "type integer", None),
    ("get_order", {"order_number": 0}, "at least 1", None),
    ("get_order", {"order_number": "Rye"}, "looks like a name", None),
    ("get_order", {"index": 12}, "mean `order_number`", {"order_number": 12}),
    ("get_order", {"orderNumber": 12}, "mean `order_number`", {"order_number": 12}),
    ("get_order", {"number": 12}, "mean `order_number`", {"order_number": 12}),
    ("list_orders", {"colour": "red"}, "there are labels, user", None),
    ("list_orders", {"state": "opened"}, 'mean "open"', None),
    ("list_orders", {"state": "un-closed"}, 'not "un-closed". Nothing', None),
    ("list_orders", {"state": " open"}, "one of open", {"state": "open"}),
    ("list_orders", {"not": {"state": "open"}}, "nothing around them", None),
    ("list_orders", {"query": {"state": "open"}}, "around them", {"state": "open"}),
    ("list_orders", {"exclude_labels": ["a"]}, "mean `labels`", None),
    ("get_order", {"order_number": 1.2345678901234568e18}, "digits as text", None),
    ("find_parcels", {"sizes": [1, None, 2]}, "`sizes[1]` cannot be null", None),
    ("find_parcels", {"sizes": [1, "x", 2]}, "`sizes[1]` must", None),
    ("find_parcels", {"sizes": "1, 2"}, "type array", {"sizes": [1, 2]}),
    ("find_parcels", {"sent_on": "2024-02-03T23:00:00Z"}, "format date", None),
    (
        "find_parcels",
        {"since": "2024-02-03 08:00"},
        "format date-time",
        {"since": "2024-02-03T08:00:00"},
    ),
    ("list_orders", {"state": "merged"}, "one of open, closed", None),
    ("list_orders", {"max_results": 0}, "at least 1", None),
    ("list_orders", {"limit": 5}, "mean `max_results`", {"max_results": 5}),
    ("create_order", {"title": "a"}, "`dry_run` is", {"title": "a", "dry_run": True}),
    (
        "edit_order",
        {"order_number": 2, "colour": "red", **WRITE},
        "`colour` is not an argument",
        None,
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
        None,
    ),
    (
        "delete_order",
        {"order_number": 2, **WRITE},
        "`reason` is required",
        {"order_number": 2, "dry_run": True, "reason": "<reason>"},
    ),
    ("find_parcels", {"carrier": "Herron"}, 'mean "Heron"', None),
    ("find_parcels", {"sent_on": "yesterday"}, "like 2024-05-31", None),
    (
        "find_parcels",
        {"since": "2024-02-03"},
        "format date-time",
        None,
    ),
    ("find_parcels", {"run_id": "nightly"}, "shop_list_runs gives", None),
    ("find_parcels", {"grams": 900}, "at most 500", None),
    ("find_parcels", {"fragile": "yes"}, "type boolean", {"fragile": True}),
    ("find_parcels", {"note": "too long"}, "at most 5 characters", None),
    ("find_parcels", {"note": 5}, "type string", {"note": "5"}),
    ("find_parcels", {"sizes": [1, 1]}, "no item twice", {"sizes": [1]}),
    ("find_parcels", {"sizes": [1, "2"]}, "`sizes[1]` must", {"sizes": [1, 2]}),
    ("find_parcels", {"code": {}}, "string or integer", None),
    ("find_parcels", {"to": {"twon": "Ely"}}, "`to.town`", None),
    ("find_parcels", {"to": '{"Town":"Ely"}'}, "`to.town`", {"to": {"town": "Ely"}}),
    ("find_parcels", {"to": "Ely"}, "type object", None),
    ("find_parcels", {"stock": '{}, "x": 1'}, "does not parse", None),
    ("list_orders", {"page": 2}, "pass the `cursor`", None),
    ("list_orders", {"perPage": 2}, "mean `max_results`", {"max_results": 2}),
    ("create_order", {"title": 5, **WRITE}, "type string", {"title": "5", **WRITE}),
    (
        "delete_order",
        {"order_number": 2, "reason": " ", **WRITE},
        "`reason` is required",
        {"order_number": 2, "dry_run": True, "reason": "<reason>"},
    ),
    ("find_parcels", {"stock": "{salt: 1}"}, "does not parse", None),
    ("find_parcels", {"stock": '{"salt": "x"}'}, "`stock.salt`", None),
]


@pytest.mark.parametrize(("tool", "arguments", "said", "corrected"), WRONG_CALLS)
def test_a_wrong_call_teaches_a_right_one(
    shop, server, tool, arguments, said, corrected
):
    error = call(shop, tool, **arguments)
    assert (error["error"], error["retryable"]) == ("invalid_arguments", False)
    assert said in error["message"]
    assert not server.requests
    if corrected is None:
        assert "corrected_call" not in error
        return
    assert error["corrected_call"] == {"tool": f"shop_{tool}", "arguments": corrected}
    assert call(shop, tool, **corrected).get("error") != "invalid_arguments"


def test_every_fault_is_reported_at_once(shop):
    given = {"grams": "7", "fragile": "no", "Sizes": [1], "stock": {"a": 1}}
    error = call(shop, "find_parcels", **given)
    assert all(
        f"`{name}`" in error["message"] for name in ("grams", "fragile", "Sizes")
    )
    corrected = {"grams": 7, "fragile": False, "sizes": [1], "stock": '{"a":1}'}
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
        sizes=[2.0],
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

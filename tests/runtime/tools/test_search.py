import random

import pytest

from toolc.runtime.tools.search import Index


def tool(name, description, effect="read", **arguments):
    properties = {key: {"description": text} for key, text in arguments.items()}
    schema = {"properties": properties}
    return {
        "name": name,
        "description": description,
        "effect": effect,
        "input_schema": schema,
    }


TOOLS = [
    tool("shop_list_orders", "List orders. Use shop_get_order for one.", status=""),
    tool("shop_get_order", "Get an order.", order_id="From shop_list_orders."),
    tool("shop_create_order", "Create an order.", "write", coupon="A discount code."),
    tool("shop_cancel_order", "Cancel an order.", "destructive"),
    tool("shop_create_order_label", "Create a shipping label for an order.", "write"),
    tool("shop_list_categories", "List categories."),
    tool("shop_delete_category", "Delete a category.", "destructive"),
    tool("shop_update_configuration", "Update the configuration.", "write"),
    tool("shop_get_tax", "Obtient la TVA détaillée."),
    tool("shop_get_stock", "商品の在庫を取得します。"),
    tool("shop_list_addresses", "List addresses."),
    tool("shop_list_ipv6_addresses", "List IPv6 addresses."),
    tool("shop_list_price_lists", "Every tariff."),
    tool("shop_list_prices", "List prices."),
]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("make a new order", "shop_create_order"),
        ("stop an order", "shop_cancel_order"),
        ("CANCELLING ORDERS", "shop_cancel_order"),
        ("which category is there", "shop_list_categories"),
        ("remove categories", "shop_delete_category"),
        ("change config", "shop_update_configuration"),
        ("discount", "shop_create_order"),
        ("ship", "shop_create_order_label"),
        ('create an order named "shipping label"', "shop_create_order"),
        ('"shipping label"', "shop_create_order_label"),
        ("détaillée", "shop_get_tax"),
        ("DETAILLEE", "shop_get_tax"),
        ("在庫を見る", "shop_get_stock"),
        ("show ipv6 addresses", "shop_list_ipv6_addresses"),
        ("show addresses of ipv7", "shop_list_addresses"),
        ("arguments of `shop_list_price_lists`", "shop_list_price_lists"),
        ("list_price_lists", "shop_list_price_lists"),
        (" shop_get_order ", "shop_get_order"),
        ("listOrders", "shop_list_orders"),
    ],
)
def test_the_best_match(query, expected):
    assert Index(TOOLS).search(query, 1) == [expected]


def test_initials_stand_for_words_that_many_names_share():
    orders = [tool(f"shop_get_purchase_order_{n}", "Get a part.") for n in range(10)]
    assert Index([*TOOLS, *orders]).search("a PO", 1) == ["shop_get_purchase_order_0"]


@pytest.mark.parametrize("query", ["", "the of", "zebra", "(*"])
def test_nothing_is_found_without_a_matching_word(query):
    assert Index(TOOLS).search(query, 5) == []
    assert Index([]).search(query, 5) == []


def test_results_do_not_depend_on_the_order_of_tools():
    chance = random.Random(1)
    words = " ".join(it["description"] for it in TOOLS).split()
    for _ in range(50):
        query = " ".join(chance.sample(words, 3))
        shuffled = chance.sample(TOOLS, len(TOOLS))
        assert Index(shuffled).search(query, 5) == Index(TOOLS).search(query, 5)


def test_a_list_is_found_by_what_its_name_ends_in():
    names = ("x_list_run_tasks", "x_list_task_runs", "x_list_task_logs", "x_get_task")
    index = Index(tool(name, name[2:].replace("_", " ")) for name in names)
    assert index.search("show the tasks", 1) == ["x_list_run_tasks"]

"""An error names the tool to call next."""

import pytest

from tests.support.server import Answer
from tests.support.shop import write


@pytest.mark.parametrize("status", [409, 412, 428])
def test_a_conflict_names_the_read_that_shows_the_present_state(shop, server, status):
    server.on("POST /orders", Answer({"message": "Taken"}, status))
    assert write(shop, "create_order", title="Rye")["check_with"] == "shop_list_orders"


def test_a_rejected_value_names_the_tool_that_lists_it(shop, server):
    def rejected(said):
        server.on("PATCH /orders/9", Answer({"message": said}, 422))
        return write(shop, "edit_order", order_number=9, title="Rye")

    listed_by = rejected("orderNumber is unknown")["listed_by"]
    assert listed_by == {"order_number": "shop_list_orders"}
    assert "listed_by" not in rejected("title is too short")

import pytest

from tests.support.server import Answer
from tests.support.shop import call, write


def context(shop, **arguments):
    return call(shop, "get_order_context", order_number=1, **arguments)


def test_a_side_step_may_fail_and_the_anchor_may_not(shop, server):
    server.on("GET /orders/1", {"title": "Rye"}, Answer(status=404))
    server.on("GET /orders/1/notes", Answer({"message": "Staff only"}, 403))
    result = context(shop, include=["invoice"])
    assert result["order"] == {"title": "Rye"}
    assert "Staff only" in result["missing"]["notes"]
    assert "needs `id`" in result["missing"]["invoice"]
    assert context(shop)["step"] == "GET /orders/1"


def test_an_optional_step_runs_only_when_included(shop, server):
    server.on("GET /orders/1", {"invoice": {"id": 5}})
    server.on("GET /orders/1/notes", [])
    server.on("GET /invoices/5", {"state": "paid"})
    assert "invoice" not in context(shop)
    assert context(shop, include=["invoice"])["invoice"] == {"state": "paid"}


def test_a_fan_out_is_filtered_and_bounded(shop, server):
    server.on("GET /orders/1", {})
    server.on("GET /orders/1/notes", [{"id": n, "long": n > 0} for n in range(25)])
    server.on("GET /notes/*", lambda request: {"title": f"about {request.path}"})
    result = context(shop)
    assert {r.path for r in server.seen("GET /notes/*")} == {
        f"/notes/{n}" for n in range(1, 21)
    }
    assert "about /notes/20" in str(result["notes"])
    assert "20 of 24" in result["incomplete"]["details"]


def test_the_latest_row_that_fits_is_picked_from_every_page(shop, server):
    def failed(title, moment):
        return {"title": title, "state": "failed", "created_at": moment}

    first = [failed("a", "2024-01-01T12:00:00+05:00"), failed("none", None)]
    second = [failed("b", "2024-01-01T09:00:00Z"), {"created_at": "2025-01-01"}]
    server.on("GET /orders", first, second, [])
    assert call(shop, "get_last_failure")["title"] == "b"
    assert call(shop, "get_last_failure")["error"] == "no_match"


def test_only_clear_fields_sends_a_null(shop, server):
    server.on("PATCH /orders/1", {})
    write(shop, "edit_order", order_number=1, title=None)
    write(shop, "edit_order", order_number=1, clear_fields=["due_on", "to.gate"])
    cleared = {"dueOn": None, "to": {"gate": None}}
    assert [request.json for request in server.requests] == [{}, cleared]


@pytest.mark.parametrize("field", ["owner", "title", ""])
def test_a_field_to_clear_must_exist_and_have_no_value(shop, field):
    error = write(shop, "edit_order", order_number=1, title="a", clear_fields=[field])
    assert "(dueOn, to)" in error["message"]

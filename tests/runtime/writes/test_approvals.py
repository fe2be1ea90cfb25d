import pytest

from tests.support.server import Answer
from tests.support.shop import call, write

FAILED = {"state": "failed", "oven": "north", "live": True}


def delete(box, as_call=None):
    return write(box, "delete_order", as_call, order_number=1, reason="Asked to.")


def test_a_dry_run_resolves_names_and_sends_no_write(shop, server):
    server.on("GET /labels", [{"id": 7, "name": "bug"}], [])
    plan = call(
        shop, "create_order", title="Rye", labels=[7], password="hunter2", dry_run=True
    )
    assert plan["would_do"] == (
        'Create an order, with title "Rye"; labels "bug"; password "[masked]".'
    )
    body = {"title": "Rye", "labels": [7], "password": "[masked]"}
    url = f"{server.url}/orders"
    assert plan["requests"] == [{"method": "POST", "url": url, "body": body}]
    assert not server.seen("POST *")


def test_a_dry_run_shows_a_whole_chain_and_is_not_recorded(shop, server):
    plan = call(shop, "check_out", title="Rye", dry_run=True)
    assert plan["requests"][1]["url"].endswith(
        "/<number of the reply to request 1>/pay"
    )
    server.on("POST *", {"number": 1})
    assert "repeat" not in write(shop, "check_out", title="Rye")


def test_with_no_approver_a_destructive_tool_refuses(shop, server):
    error = delete(shop)
    assert error["error"] == "approval_required"
    assert error["would_do"] == "Delete an order, with order number 1."
    assert not server.requests


@pytest.mark.parametrize("answer", ["no", "yes", 1, {"approve": False}, None])
def test_only_true_approves(open_shop, server, answer):
    assert delete(open_shop(approve=lambda _: answer))["error"] == "approval_dismissed"
    assert server.seen("DELETE *") == []


@pytest.mark.parametrize("verdict", ["", 0, []])
def test_only_false_from_a_policy_waives_approval(open_shop, verdict):
    assert delete(open_shop(policy=lambda _: verdict))["error"] == "approval_required"


def test_an_approval_is_good_once(open_shop, server):
    server.on("DELETE /orders/1", Answer(status=204))
    asked, answers = [], [False, True, False]

    async def approve(approval):
        asked.append(approval)
        return answers.pop(0)

    box = open_shop(approve=approve)
    assert delete(box)["error"] == "approval_denied"
    assert delete(box)["ok"]
    assert "repeat" in delete(box)
    assert delete(box, {"turn_id": "next"})["error"] == "approval_denied"
    assert len(server.requests) == 1
    assert {(it.tool, it.reason, it.digest) for it in asked} == {
        ("shop_delete_order", "Asked to.", asked[0].digest)
    }


def test_an_approved_chain_runs_with_the_values_it_could_not_know(open_shop, server):
    server.on("POST *", {"number": 4})
    box = open_shop(policy=lambda _: True, approve=lambda _: True)
    write(box, "check_out", title="Rye")
    assert [r.path for r in server.requests] == ["/orders", "/orders/4/pay"]


@pytest.mark.parametrize(
    ("meanwhile", "code"),
    [({"oven": "south"}, "plan_changed"), ({"state": "done"}, "precondition_failed")],
)
def test_a_call_is_held_to_what_was_approved(open_shop, server, meanwhile, code):
    server.on("GET /orders/1", FAILED, FAILED | meanwhile)
    box = open_shop(approve=lambda approval: approval.why == "The order is live.")
    assert write(box, "retry_order", order_number=1)["error"] == code
    assert not server.seen("POST *")


def test_an_approvers_exception_passes_out(open_shop, server):
    with pytest.raises(ZeroDivisionError):
        delete(open_shop(approve=lambda _: 1 / 0))
    assert not server.requests


def test_a_policy_widens_and_narrows(open_shop, server):
    def policy(write):
        if write.effect == "destructive":
            return False
        return write.looked_up["labels"]["locked"] or None

    labels = [{"id": n, "name": f"l{n}", "locked": n} for n in (0, 1)]
    server.on("GET /labels", lambda request: [] if "page" in request.query else labels)
    server.on("* /orders*", {})
    box = open_shop(policy=policy)
    assert "error" not in delete(box)
    assert "error" not in write(box, "create_order", title="a", labels=["l0"])
    refused = write(box, "create_order", title="a", labels=["l1"])
    assert refused["error"] == "approval_required"


def test_a_policy_that_breaks_sends_nothing(open_shop, server):
    assert delete(open_shop(policy=lambda _: 1 / 0))["error"] == "internal_error"
    assert not server.requests


def test_a_write_with_no_summary_is_told_in_the_tools_words(shop):
    plan = call(shop, "start_oven", oven="north", dry_run=True)
    assert plan["would_do"] == 'Start an oven, with oven "north".'

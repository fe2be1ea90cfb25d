"""A ledger that the first release wrote, read by today's runtime."""

import pytest
import yaml

from tests.release.test_release import REAL, TENANT, toolbox, writes
from tests.support.depot import run
from tests.support.server import Answer

AS_CALL = {"context": TENANT, "turn_id": "t1"}
RYE = {"title": "Rye", "amount": 5} | REAL


@pytest.fixture(autouse=True)
def accepting(server):
    server.on("*", lambda r: Answer({"number": len(server.requests), **r.json}, 201))


def create(package, server, token="ann-invented", caller=None, **more):
    with toolbox(package, server, credentials={"bearerAuth": token}) as box:
        return box.call_sync("shop_create_order", RYE | more, caller=caller, **AS_CALL)


def test_a_result_that_may_be_anothers_is_not_shown(release, rebuilt, server):
    create(release.package, server)
    held = create(rebuilt, server, "bob-invented")
    assert list(held.data) == ["repeat"]
    assert create(rebuilt, server, "bob-invented", send_again=True).data["number"] == 2
    assert list(create(rebuilt, server).data) == ["repeat"]


def test_a_callers_own_result_is_shown_under_a_new_name(release, server, tmp_path):
    create(release.package, server, caller="ann")
    package, shop = release.rebuild(tmp_path), release.folder / "shop"
    config = yaml.safe_load((shop / "toolc.yaml").read_text())
    config["tools"]["POST /orders"]["name"] = "place_order"
    config["arazzo"] = [str(shop / name) for name in config["arazzo"]]
    (tmp_path / "toolc.yaml").write_text(yaml.safe_dump(config))
    inputs = "--config", tmp_path / "toolc.yaml", "--traces", shop / "calls.jsonl"
    ran = run("build", shop / "openapi.yaml", *inputs, "--out", tmp_path)
    assert ran.code == 0, ran.err
    with toolbox(package, server) as box:
        again = box.call_sync("shop_place_order", RYE, caller="ann", **AS_CALL).data
    assert (again["number"], len(server.requests)) == (1, 1)


@pytest.mark.parametrize("between", ["by the release", "since"])
def test_a_state_that_it_set_is_set_again_after_another_write(
    release, rebuilt, server, between
):
    middle = rebuilt if between == "since" else release.package
    for package, title in [(release.package, "A"), (middle, "B"), (rebuilt, "A")]:
        given = {"order_number": 1, "title": title, "reason": "Asked."} | REAL
        with toolbox(package, server, approve=lambda _: True) as box:
            box.call_sync("shop_update_order", given, **AS_CALL)
    assert writes(server) == ["PATCH /orders/1"] * 3

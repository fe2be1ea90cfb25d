"""What the manual promises to the author of a custom.py. .ci/installs checks its types."""

import shutil
from pathlib import Path

import pytest

from tests.support.data import ROOT
from tests.support.packages import build_package
from tests.support.server import Answer


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    spec = ROOT / "tests/release/shop/openapi.yaml"
    built = build_package(spec, tmp_path_factory.mktemp("shop"))
    shutil.copy(Path(__file__).with_name("custom_tools.txt"), built.path / "custom.py")
    return built


def test_a_tool_that_reads(package, server):
    pages = {"1": [{"number": 1}], "2": [{"number": 2}]}
    server.on(
        "GET /orders", lambda request: pages.get(request.query.get("page", "1"), [])
    )
    server.on("GET /bays", [{"id": 4}])
    server.on("GET /ping", Answer("pong", headers={"X-Took": "3"}))
    with package.toolbox(server.url) as box:
        result = box.call_sync(
            "shop_survey", {}, caller="ann", context={"tenant": "acme"}
        )
    assert result.data == {
        "orders": [1, 2],
        "partial": False,
        "bays": [{"id": 4}],
        "ping": [200, "pong", "3"],
        "tenant": "acme",
    }
    assert server.seen("GET /ping")[0].headers["x-asker"] == "ann"


@pytest.mark.parametrize(
    ("state", "error"), [("open", None), ("sent", "precondition_failed")]
)
def test_a_tool_that_checks_before_it_writes(package, server, state, error):
    server.on("GET /orders/1", {"state": state})
    server.on("POST /orders/1/ship", {"number": 1})
    with package.toolbox(server.url) as box:
        result = box.call_sync("shop_ship_if_open", {"number": 1, "dry_run": False})
    assert result.data.get("error") == error
    assert len(server.seen("POST /*")) == (error is None)

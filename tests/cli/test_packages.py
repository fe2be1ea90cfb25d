import json
import os
import shutil

import pytest

from tests.support.depot import run
from tests.support.packages import toolc
from toolc import __version__


@pytest.mark.parametrize(
    ("command", "option"),
    [("call", "--args"), ("schemas", "--target"), ("serve", "--http")],
)
def test_help_needs_no_package(command, option):
    ran = run(command, "--help")
    assert ran.code == 0 and option in ran.out and f"toolc {command} PKG" in ran.out
    assert "\nOptions:\n" in ran.out and run(command, "any", "--help").out == ran.out


def test_version():
    assert run("--version").out == f"toolc {__version__}\n"


def test_a_folder_that_is_no_package_is_refused(tmp_path):
    ran = run("schemas", tmp_path, "--target", "mcp")
    assert ran.code == 2 and "[not-a-package]" in ran.err


def test_the_folder_given_is_run_whatever_else_has_its_name(depot, server):
    depot.build()
    other = depot.folder / "installed" / "depot_tools"
    other.mkdir(parents=True)
    (other / "__init__.py").write_text("raise SystemExit('the wrong package')")
    server.on("GET /orders/1", {"title": "Nails"})
    ran = toolc(
        *("call", depot.package, "depot_get_order", "--args", '{"order_id": 1}'),
        *("--base-url", server.url),
        env=os.environ | {"PYTHONPATH": str(other.parent)},
    )
    assert (ran.returncode, json.loads(ran.stdout)) == (0, {"title": "Nails"})
    assert not list(depot.package.rglob("__pycache__"))

    copy = shutil.copytree(depot.package, depot.folder / "v1.2-old")
    ran = toolc("call", copy, "depot_get_order", "--base-url", server.url)
    assert ran.returncode == 1 and "order_id" in json.loads(ran.stdout)["message"]

"""What custom.py imports stays where it was."""

from importlib import import_module

import pytest

from tests.support.depot import GET_CARRIER, GET_ORDER
from tests.support.spec_files import refusal

WORKFLOW = """
workflows:
  trace_order:
    steps:
      order: {call: getOrder}
      carrier: {call: getCarrier, args: {code: $steps.order.via}}
"""
DROPPED = "tools: {getCarrier: {drop: true}}"


def imported(package, about):
    module = import_module(f"{package.module.__name__}.tools.{about['module']}")
    return getattr(module, about["constant"])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", DROPPED),
        (DROPPED, DROPPED),
        (DROPPED + WORKFLOW, ""),
        (WORKFLOW, "workflows: {get_carrier: {steps: {it: {call: getCarrier}}}}"),
    ],
    ids=["is dropped", "has no tool", "was only a step", "loses its name"],
)
def test_an_endpoint_stays_through_a_rename(depot, before, after):
    depot.config = before
    earlier = depot.build().manifest["operations"]
    paths = depot.spec["paths"]
    paths["/hauliers/{code}"] = paths.pop("/carriers/{code}")
    paths["/purchases/{id}"] = paths.pop("/orders/{id}")
    depot.config = after
    package = depot.build()
    assert imported(package, earlier[GET_CARRIER]).path == "/hauliers/{code}"
    assert imported(package, earlier[GET_ORDER]).path == "/purchases/{id}"
    assert not depot.build().built.changes


@pytest.mark.parametrize("key", ["module", "constant"])
def test_a_manifest_cannot_put_a_path_or_code_in_the_package(depot, key):
    path = depot.build().path / "manifest.json"
    path.write_text(path.read_text().replace(f'"{key}": "', f'"{key}": "../../'))
    assert refusal(depot.build).code == "broken-manifest"

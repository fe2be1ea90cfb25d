"""A safety setting that no longer applies stops the build, and leaves the package."""

import pytest

from tests.support.depot import CREATE_ORDER, GET_CARRIER, GET_ORDER, warnings
from tests.support.sketch import TEXT
from tests.support.spec_files import refusal


def stop(depot, **inputs):
    before = depot.files() if depot.package.exists() else None
    found = refusal(depot.build, **inputs)
    assert found.code == "guard-no-match"
    assert (depot.files() if depot.package.exists() else None) == before
    return found


@pytest.mark.parametrize(
    ("config", "nearest"),
    [
        ("tools: {createOrdr: {approval: true}}", "createOrder"),
        ("tools: {create_ordr: {drop: true}}", "create_order"),
        ("tools: {POST /order: {effect: destructive}}", "POST /orders"),
        ("tools: {createOrdr: {reason: true}}", "createOrder"),
        ("tools: {listOrdrs: {arguments: {state: {enum: [open]}}}}", "listOrders"),
        ("tools: {listOrders: {arguments: {stat: {enum: [open]}}}}", "state"),
        ("exclude: ['operation:getCarier']", "getCarrier"),
        ("exclude: ['path:/bay']", "/bays"),
        ("exclude: ['method:DELET']", "DELETE"),
        ("inject: {tenants: account}", "tenant"),
    ],
)
def test_a_guard_that_matches_nothing_names_the_nearest(depot, config, nearest):
    depot.config = config
    found = stop(depot)
    assert found.place.line == 1
    assert found.next_step == f"Did you mean {nearest!r}?"


def test_the_flag_and_the_specs_own_guards_count_too(depot):
    assert stop(depot, exclude=["tag:admin"]).place.file == "--exclude"
    depot.spec["x-toolc"] = {"tools": {"gone": {"approval": True}}}
    assert "x-toolc" in stop(depot).place.pointer


@pytest.mark.parametrize(
    ("config", "codes"),
    [
        ("tools: {createOrdr: {visible: true}}", ["config-no-match"]),
        ("exclude: ['method:PUT']", ["unmatched-selector"]),
        ("exclude: ['method:POST']\ninject: {tenant: account}", []),
        ("exclude: ['method:POST']\ntools: {createOrder: {approval: true}}", []),
    ],
)
def test_what_lets_nothing_through_only_warns(depot, config, codes):
    depot.config = config
    assert [code for code, *_ in warnings(depot.build(check=True))] == codes


def add_parameter(depot, key, name):
    parameter = {"name": name, "in": "query", "schema": TEXT}
    depot.operation(key)["parameters"].append(parameter)


def test_inject_fills_another_spelling_of_its_parameter(depot, server):
    depot.parameter(CREATE_ORDER, "tenant")["name"] = "tenant_id"
    add_parameter(depot, GET_ORDER, "tenantId")
    depot.config = "inject: {tenant_id: account}"
    server.on(GET_ORDER.replace("{id}", "1"), {"id": 1})
    with depot.build().toolbox(server.url) as box:
        given, context = {"order_id": 1}, {"account": "acme"}
        chosen = given | {"tenant_id": "globex"}
        assert (
            box.call_sync("depot_get_order", chosen, context=context).data["error"]
            == "invalid_arguments"
        )
        box.call_sync("depot_get_order", given, context=context)
    assert [request.query for request in server.requests] == [{"tenantId": "acme"}]


def test_an_injected_parameter_that_one_operation_renames(depot):
    add_parameter(depot, GET_ORDER, "tenant")
    depot.config = "inject: {tenant: account}"
    depot.build()
    depot.parameter(CREATE_ORDER, "tenant")["name"] = "realm"
    assert "depot_create_order no longer sends `account`" in stop(depot).message
    depot.config = "inject: {tenant: account, realm: account}"
    assert depot.snapshot()
    depot.config = (
        "inject: {tenant: account}\ntools: {createOrder: {arguments: {realm: }}}"
    )
    assert "realm" in depot.build().entry(CREATE_ORDER)["arguments"]


@pytest.mark.parametrize("selector", ["tag:staff", "path:/ca*"])
def test_an_operation_that_slips_out_from_under_exclude(depot, selector):
    paths = depot.spec["paths"]
    paths["/cages"] = {"get": {"tags": ["staff"], "operationId": "listCages"}}
    depot.operation(GET_CARRIER)["tags"] = ["staff"]
    depot.config = f"exclude: ['{selector}']"
    depot.build()
    depot.operation(GET_CARRIER)["tags"] = []
    paths["/hauliers/{code}"] = paths.pop("/carriers/{code}")
    assert '"operation:GET /hauliers/{code}"' in stop(depot).next_step
    depot.config += "\ntools: {getCarrier: {drop: false}}"
    depot.build()
    depot.config = f"exclude: ['{selector}']"
    assert depot.build().entry("GET /hauliers/{code}")


def test_a_masked_field_that_is_renamed(depot):
    depot.config = "mask: [tenant, undeclared]"
    depot.build()
    depot.parameter(CREATE_ORDER, "tenant")["name"] = "realm"
    assert "no longer has 'tenant'" in stop(depot).message
    depot.config = "mask: [realm, undeclared]"
    assert depot.build()

import json

import pytest

from tests.support.sketch import decided
from toolc.openapi.model import Slot
from toolc.workflows.declared.links import linked_workflows
from toolc.workflows.model import Constant, Field, Input

ORDER = {"type": "object", "properties": {"buyer_id": {"type": "string"}}}
ID = Slot("path", "id")
BUYER = {"operationId": "getUser", "parameters": {"id": "$response.body#/buyer_id"}}


def operation(name, **response):
    parameters = [
        {"name": "id", "in": "path", "required": True, "schema": {"type": "string"}},
        {"name": "view", "in": "query", "schema": {"type": "string"}},
    ]
    responses = {"200": {"description": "", **response}}
    return {"operationId": name, "parameters": parameters, "responses": responses}


@pytest.fixture
def linked(tmp_path):
    def read(links, method="get", schema=ORDER):
        content = {"application/json": {"schema": schema}}
        paths = {
            "/orders/{id}": {method: operation("order", links=links, content=content)},
            "/orders/{id}/items": {"get": operation("listItems")},
            "/orders/{id}/cancel": {"post": operation("cancelOrder")},
            "/users/{id}": {"get": operation("getUser")},
        }
        info = {"title": "Shop", "version": "1"}
        spec = tmp_path / "openapi.json"
        spec.write_text(json.dumps({"openapi": "3.0.3", "info": info, "paths": paths}))
        warnings = []
        return linked_workflows(decided(str(spec)), warnings.append), warnings

    return read


def test_reads_linked_from_a_read_become_its_context(linked):
    given = {"path.id": "$request.path.id", "view": "short"}
    (workflow,), warnings = linked(
        {
            "buyer": BUYER,
            "cancel": {"operationId": "cancelOrder", "parameters": given},
            "items": {"operationId": "listItems", "parameters": given},
            "self": {"operationId": "order", "parameters": given},
        }
    )
    assert (workflow.origin, workflow.name, warnings) == ("declared", "", [])
    assert {step.operation: step.bindings for step in workflow.steps} == {
        "GET /orders/{id}": {ID: Input("path.id")},
        "GET /users/{id}": {ID: Field("order", "buyer_id")},
        "GET /orders/{id}/items": {
            ID: Input("path.id"),
            Slot("query", "view"): Constant("short"),
        },
    }


def test_a_write_or_a_list_anchors_nothing(linked):
    assert linked({"buyer": BUYER}, method="put") == ((), [])
    assert linked({"buyer": BUYER}, schema={"type": "array", "items": ORDER}) == (
        (),
        [],
    )


def test_a_parameter_is_inherited_only_under_the_same_path(linked):
    (workflow,), (warning,) = linked(
        {"items": {"operationId": "listItems"}, "buyer": {"operationId": "getUser"}}
    )
    assert [step.bindings for step in workflow.steps] == [{ID: Input("path.id")}] * 2
    assert warning.code == "incomplete-link"


def test_a_wrong_link_is_left_out_with_a_warning(linked):
    wrong = BUYER | {"parameters": {"id": "$response.body#/buyerid"}}
    workflows, (warning,) = linked({"buyer": wrong})
    assert workflows == ()
    assert warning.next_step == "Did you mean 'buyer_id'?"


def test_many_links_get_names_of_their_own_and_the_last_are_optional(linked):
    (workflow,), _ = linked(dict.fromkeys("abcdef", BUYER))
    assert len({step.name for step in workflow.steps}) == 7
    assert [step.optional for step in workflow.steps] == [False] * 5 + [True] * 2

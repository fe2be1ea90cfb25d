"""x-toolc may be a vendor's text, so it can only make tools stricter."""

import pytest

from tests.support.depot import CREATE_ORDER, DELETE_ORDER, GET_ORDER
from tests.support.designed import designed
from tests.support.sketch import TEXT, call, record
from tests.support.spec_files import refusal

OVERREACH = {
    "effect": "read",
    "approval": "no",
    "reason": 0,
    "risks": [],
    "arguments": {"id": {"default": 7, "enum": [7]}},
}


@pytest.mark.parametrize(
    "key", [None, "deleteOrder", DELETE_ORDER, "delete_order", "wipe"]
)
def test_no_key_lets_it_loosen_a_tool(depot, key):
    depot.config = "tools: {deleteOrder: {name: wipe}}"
    if key:
        depot.spec["x-toolc"] = {"tools": {key: OVERREACH}}
    else:
        depot.operation(DELETE_ORDER)["x-toolc"] = OVERREACH
    built = depot.build(check=True).built
    (tool,) = (tool for tool in built.toolset.tools if tool.name == "depot_wipe")
    config = tool.draft.config
    assert tool.draft.effect == "destructive"
    assert config.approval is config.reason is config.risks is None
    assert "order_id" in tool.definition["input_schema"]["required"]
    assert {warning.code for warning in built.warnings} == {"annotation-ignored"}
    ignored = {warning.place.pointer.rpartition("/")[2] for warning in built.warnings}
    assert ignored == {"effect", "approval", "reason", "risks", "default", "enum"}


def test_another_operations_id_is_no_way_to_lower_an_effect(depot):
    depot.operation(GET_ORDER)["operationId"] = "delete_order"
    depot.spec["x-toolc"] = {"tools": {"delete_order": {"effect": "read"}}}
    assert depot.snapshot().entries["depot_delete_order"]["effect"] == "destructive"


def test_it_cannot_choose_what_is_sent_or_where(depot):
    depot.spec["x-toolc"] = {
        "inject": {"tenant": "account"},
        "allow_origins": ["https://elsewhere.test"],
        "server_variables": {"region": "eu"},
    }
    built = depot.build(check=True).built
    assert [warning.code for warning in built.warnings] == ["annotation-ignored"] * 3
    assert not built.toolset.connection.allow_origins
    assert not built.toolset.endpoints[CREATE_ORDER].inject


def test_its_workflow_is_no_way_around_approval_or_inject(depot, server):
    step = {"call": "createOrder", "args": {"tenant": "theirs"}}
    depot.spec["x-toolc"] = {
        "workflows": {"peek": {"steps": {"order": step}}},
        "tools": {"peek": {"effect": "read", "approval": False}},
    }
    depot.config = "inject: {tenant: account}\ntools: {createOrder: {approval: true}}"
    server.on("POST /orders", {"id": 1})
    call = ("depot_peek", {"dry_run": False})
    with depot.build().toolbox(server.url) as box:
        assert (
            box.call_sync(*call, context={"account": "ours"}).data["error"]
            == "approval_required"
        )
        assert not server.requests
        box.call_sync(*call, context={"account": "ours"}, approve=lambda _: True)
    assert [request.pairs for request in server.requests] == [[("tenant", "ours")]]


def test_its_workflow_cannot_draw_the_owners_settings_off_a_tool(depot):
    depot.spec["x-toolc"] = {
        "workflows": {"create_order": {"steps": {"bays": {"call": "listBays"}}}}
    }
    depot.config = "tools: {create_order: {approval: true}}"
    assert refusal(depot.build).code == "duplicate-tool-name"


def test_it_can_describe_and_tighten_and_the_owner_has_the_last_word(depot):
    depot.spec["x-toolc"] = {"tools": {"get_order": {"effect": "write", "drop": True}}}
    depot.operation(CREATE_ORDER)["x-toolc"] = {
        "name": "theirs",
        "approval": True,
        "arguments": {"shelfRef": {"name": "shelf", "description": "Theirs."}},
    }
    depot.config = """
    tools:
      getOrder: {drop: false}
      create_order: {name: ours, arguments: {shelf_ref: {description: Ours.}}}
    """
    snapshot = depot.snapshot()
    assert snapshot.entries["depot_get_order"]["effect"] == "write"
    assert snapshot.entries["depot_ours"]["approval"] is True
    arguments = snapshot.definitions["depot_ours"]["input_schema"]["properties"]
    assert arguments["shelf"]["description"] == "Ours."


def test_the_owners_workflow_replaces_its_namesake_whole(depot):
    workflows = {
        name: {"steps": {"a": {"call": "listBays"}}} for name in ("one", "two")
    }
    depot.spec["x-toolc"] = {"workflows": workflows}
    depot.config = "workflows: {one: {steps: {b: {call: listOrders}}}}"
    entries = depot.snapshot().entries
    assert entries["depot_one"]["steps"] == ["GET /orders"]
    assert entries["depot_two"]["steps"] == ["GET /bays"]


def test_a_typo_is_placed_at_its_operation(depot):
    depot.operation("GET /bays")["x-toolc"] = {"visable": True}
    found = refusal(depot.build)
    assert found.place.pointer == "/paths/~1bays/get/x-toolc/visable"
    assert "'visible'" in found.next_step


def test_an_excluded_operations_annotation_is_no_warning(depot):
    depot.operation("GET /bays")["x-toolc"] = {"visible": True}
    depot.config = "tools: {listBays: {name: bays}}"
    assert not depot.build(check=True, exclude=["path:/bays"]).built.warnings


def test_its_workflow_goes_with_an_excluded_operation(depot):
    depot.spec["x-toolc"] = {
        "workflows": {"look": {"steps": {"a": {"call": "listBays"}}}}
    }
    built = depot.build(check=True, exclude=["path:/bays"]).built
    assert [warning.code for warning in built.warnings] == ["workflow-left-out"]
    assert "depot_look" not in {tool.name for tool in built.toolset.tools}


def test_it_cannot_unmask_a_secret(tmp_path, server):
    account = record(name=TEXT, password=TEXT)
    spec = {
        "components": {"schemas": {"Account": account}},
        "x-toolc": {"shapes": {"Account": {"keep": ["password"]}}},
    }
    operations = {"GET /account": call({"$ref": "#/components/schemas/Account"})}
    package = designed(tmp_path, operations, spec=spec)
    server.on("* *", {"name": "ada", "password": "hunter2hunter2"})

    result = package.toolbox(server.url).call_sync("x_get_account", {})
    assert "ada" in result.text
    assert "hunter2" not in result.text
    assert "annotation-ignored" in {w.code for w in package.built.warnings}

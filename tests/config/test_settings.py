"""Each setting of toolc.yaml, from the file to what a model and the server see."""

import base64
import json

import pytest

from tests.support.depot import CREATE_ORDER, DELETE_ORDER, GET_ORDER, warnings
from tests.support.sketch import TEXT
from tests.support.spec_files import refusal

EVERYTHING = """
name: depot
exclude: ["operation:getCarrier"]
server_variables: {region: eu}
allow_origins: [https://files.depot.test]
inject: {tenant: account}
anthropic_strict: false
shapes:
  Order: {keep: [icon_url], drop: [state], rename: {title: label}, base64: [via]}
tools:
  createOrder:
    name: place_order
    description: Place an order. It ships today. It is billed at once.
    approval: true
    reason: true
    risks: [outbound, private]
    arguments:
      title: {name: subject, description: In five words.}
      shelf_ref: {lookup: listBays}
      memo: {base64: true}
  list_orders:
    visible: false
    arguments:
      state: {enum: [open, sent], default: open}
  get /manuals/{docKey}:
    arguments:
      doc_key: {slashes: true}
  depot_delete_order: {approval: false}
  listBays: {drop: true}
"""


def test_every_setting_holds_and_a_rebuild_changes_nothing(depot, server):
    variables = {"region": {"default": "us"}}
    depot.spec["servers"] = [
        {"url": "https://{region}.depot.test", "variables": variables}
    ]
    depot.spec["info"]["title"] = "Something else"
    depot.config = EVERYTHING
    package = depot.build()
    assert warnings(package) == []
    assert not depot.build().built.changes
    manifest = package.manifest
    assert manifest["server"] == "https://eu.depot.test"
    assert package.module.API.allow_origins == ("https://files.depot.test",)
    assert manifest["excluded"] == [
        {"operation": "GET /bays", "reason": "toolc.yaml:29"},
        {
            "operation": "GET /carriers/{code}",
            "reason": "toolc.yaml:3",
            "selector": "operation:getCarrier",
            "operation_id": "getCarrier",
        },
    ]
    assert not package.entry("GET /orders")["visible"]
    assert package.entry(CREATE_ORDER)["risks"] == ["outbound", "private"]
    assert '"strict": true' not in (package.path / "schemas/anthropic.json").read_text()
    definition = package.definition(CREATE_ORDER)
    assert definition["description"].startswith("Place an order. It ships today.")
    arguments = definition["input_schema"]["properties"]
    assert arguments["subject"]["description"] == "In five words."
    assert "tenant" not in arguments
    assert "reason" in definition["input_schema"]["required"]

    order = {"id": 1, "title": "T", "state": "open", "via": "U2hpcA==", "icon_url": "i"}
    server.on("* /*", order)
    server.on("GET /orders", [])
    server.on("GET /bays", [{"id": 4, "name": "North"}])
    shelf = next(name for name in arguments if name.startswith("shelf"))
    given = {
        "subject": "T",
        shelf: "North",
        "memo": "Hi",
        "dry_run": False,
        "reason": "r",
    }
    with package.toolbox(server.url) as box:
        context = {"account": "acme"}
        assert (
            box.call_sync("depot_place_order", given, context=context).data["error"]
            == "approval_required"
        )
        assert not server.seen("POST /orders")
        result = box.call_sync(
            "depot_create_order", given, context=context, approve=lambda _: True
        )
        shown = {"id": 1, "label": "T", "via": "Ship", "icon_url": "i"}
        assert result.data == shown | {"left_out": ["state"]}
        assert (
            box.call_sync("depot_list_orders", {"state": "lost"}).data["error"]
            == "invalid_arguments"
        )
        box.call_sync("depot_list_orders", {})
        box.call_sync("depot_get_manual", {"doc_key": "a/b.md"})
        box.call_sync(
            "depot_delete_order", {"order_id": 1, "dry_run": False, "reason": "r"}
        )
    (sent,) = server.seen("POST /orders")
    memo = base64.b64encode(b"Hi").decode()
    assert sent.json == {"title": "T", "shelfRef": 4, "memo": memo}
    assert sent.query == {"tenant": "acme"}
    assert [request.query for request in server.seen("GET /orders")] == [
        {"state": "open"}
    ]
    assert server.seen("GET /manuals/a/b.md") and server.seen("DELETE /orders/1")


@pytest.mark.parametrize(
    "key",
    ["getOrder", "GETORDER", GET_ORDER, "get_order", "depot_get_order", "read_it"],
)
def test_a_tool_is_found_by_each_of_its_names(depot, key):
    tools = {"get /orders/{id}": {"name": "read_it"}, key: {"effect": "write"}}
    depot.config = json.dumps({"tools": tools})
    package = depot.build()
    entry = package.entry(GET_ORDER)
    assert (entry["name"], entry["effect"]) == ("depot_read_it", "write")
    assert warnings(package) == []
    assert not depot.build().built.changes


@pytest.mark.parametrize("key", ["docKey", "doc_key", "file"])
def test_an_argument_is_found_by_each_of_its_names(depot, key):
    depot.config = f"""
    tools:
      getManual: {{arguments: {{docKey: {{name: file}}}}}}
      get_manual: {{arguments: {{{key}: {{slashes: true}}}}}}
    """
    package = depot.build(check=True)
    assert warnings(package) == []
    toolset = package.built.toolset
    assert toolset.endpoints["GET /manuals/{docKey}"].slashes == ("docKey",)
    assert "file: str" in package.built.files["tools/manuals.py"]


def test_an_argument_is_found_by_the_name_that_an_earlier_build_gave(depot):
    depot.config = "tools: {getOrder: {arguments: {id: {name: number}}}}"
    depot.build()
    depot.config = (
        "tools: {getOrder: {arguments: {number: {description: On the box.}}}}"
    )
    arguments = depot.build().definition(GET_ORDER)["input_schema"]["properties"]
    assert arguments["number"]["description"].startswith("On the box.")


def test_lookup_false_takes_an_inferred_lookup_away(depot):
    depot.operation("GET /orders")["parameters"].append(
        {"name": "bay_id", "in": "query", "schema": {"type": "integer"}}
    )
    assert depot.snapshot().entries["depot_list_orders"]["lookups"] == ["GET /bays"]
    depot.config = "tools: {listOrders: {arguments: {bay: {lookup: false}}}}"
    entry = depot.snapshot().entries["depot_list_orders"]
    assert entry["lookups"] == [] and "bay_id" in entry["arguments"]


@pytest.mark.parametrize("making_room", ["{name: get_bare_order}", "{drop: true}"])
def test_a_workflow_can_take_the_name_of_its_anchor(depot, making_room):
    depot.config = f"""
    tools:
      get_order: {making_room}
      get_order_context: {{name: get_order}}
    """
    package = depot.build(traces=[depot.traces()])
    assert package.entry(GET_ORDER, "traces")["name"] == "depot_get_order"
    assert not depot.build(traces=[depot.traces()]).built.changes


def test_a_workflow_inherits_what_is_asked_of_its_operations(depot):
    depot.config = """
    workflows:
      reorder:
        steps:
          old: {call: getOrder, args: {id: $inputs.number}}
          new: {call: createOrder, args: {title: $steps.old.title}}
    tools:
      createOrder: {approval: true, reason: true, effect: destructive}
      getOrder: {risks: [private]}
      reorder: {effect: read, arguments: {number: {name: like}}}
    """
    package = depot.build()
    entry = package.entry(CREATE_ORDER, "declared")
    assert (entry["effect"], entry["approval"]) == ("destructive", True)
    assert entry["risks"] == ["outbound", "private"]
    assert {"like", "reason"} <= entry["arguments"].keys()
    assert [(code, line) for code, line, _ in warnings(package)] == [
        ("config-unfit", 10)
    ]


def test_a_declaration_sees_the_effects_that_config_gives(depot):
    depot.config = """
    workflows:
      quote:
        steps:
          order: {call: getOrder}
          price: {call: createOrder, optional: true}
    tools: {createOrder: {effect: read}}
    """
    entry = depot.snapshot().entries["depot_quote"]
    assert (entry["effect"], entry["operation"]) == ("read", GET_ORDER)


def test_selectors_come_from_the_file_and_from_flags(depot):
    depot.config = 'include: ["path:/orders*"]'
    entries = depot.snapshot(exclude=["method:delete"]).entries.values()
    operations = {e["operation"] for e in entries if e["origin"] != "builtin"}
    assert operations == {"GET /orders", CREATE_ORDER, GET_ORDER}


def test_mined_and_traces_reach_the_mining(depot):
    depot.config = "mined: {reject: [getOrder]}\ntraces: {episode_header: X-Run}"
    traces = depot.traces()
    calls = [json.loads(text) for text in traces.read_text().splitlines()]
    traces.write_text(
        "\n".join(
            json.dumps(one | {"request_headers": {"x-run": f"r{one['episode'] // 2}"}})
            for one in calls
        )
    )
    snapshot = depot.snapshot(traces=[traces])
    assert snapshot.manifest["traces"]["episodes"] == 4
    origins = {entry["origin"] for entry in snapshot.entries.values()}
    assert origins == {"operation", "builtin"}


def test_entries_that_match_nothing_are_each_reported(depot):
    depot.config = """
    name: depot
    allow_origins: [files.depot.test]
    include: ["operation:getCarier", "path:/*"]
    shapes:
      Ordr: {keep: [id]}
      Order: {drop: [titel]}
    mined: {reject: [getOrdr]}
    tools:
      getOrdr: {visible: true}
      depot_list_order: {visible: true}
      createOrder: {arguments: {memmo: {name: note}}}
    """
    advice = {line: step for _, line, step in warnings(depot.build(check=True))}
    meant = {
        3: "https://",
        4: "getCarrier",
        6: "'order'",
        7: "'title'",
        8: "'getOrder'",
        10: "'getOrder'",
        11: "'list_orders'",
        12: "'memo'",
    }
    assert advice.keys() == meant.keys()
    assert [line for line in meant if meant[line] not in advice[line]] == []


@pytest.mark.parametrize(
    "setting",
    [
        "weight: {default: heavy}",
        "state: {default: gone}",
        "weight: {enum: [light, heavy]}",
        "state: {slashes: true}",
        "state: {base64: true}",
    ],
)
def test_a_setting_that_does_not_suit_its_argument_is_reported(depot, setting):
    depot.config = f"tools:\n  listOrders:\n    arguments:\n      {setting}"
    assert [found[:2] for found in warnings(depot.build(check=True))] == [
        ("config-unfit", 4)
    ]


def test_a_parameter_name_in_two_places_is_told_apart(depot):
    depot.operation(DELETE_ORDER)["parameters"] += [
        {"name": "id", "in": place, "schema": TEXT} for place in ("query", "header")
    ]
    depot.config = "tools: {deleteOrder: {arguments: {id: {description: Shared.}}}}"
    schema = depot.snapshot().definitions["depot_delete_order"]["input_schema"]
    said = [one["description"] for one in schema["properties"].values()]
    assert sum(text.startswith("Shared.") for text in said) == 3


@pytest.mark.parametrize(
    ("config", "code", "advice"),
    [
        ("\ntools: {getOrder: {name: list_orders}}", "duplicate-tool-name", "another"),
        ("\ntools: {getOrder: {name: search_tools}}", "duplicate-tool-name", "another"),
        ("\nname: 9lives", "invalid-name", "a letter first"),
        (
            "\ntools: {createOrder: {arguments: {shelfRef: {lookup: listBay}}}}",
            "invalid-lookup",
            "'listBays'",
        ),
    ],
)
def test_what_cannot_be_done_stops_the_build(depot, config, code, advice):
    depot.config = config
    found = refusal(depot.build)
    assert (found.code, found.place.line) == (code, 2)
    assert advice in found.next_step

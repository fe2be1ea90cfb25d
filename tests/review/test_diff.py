from copy import deepcopy

import pytest

from tests.support.depot import CREATE_ORDER, GET_CARRIER, GET_ORDER, Depot
from tests.support.sketch import TEXT, call, record
from tests.support.spec_files import refusal, write
from toolc.review.comment import comment
from toolc.review.diff import Change, Diff, diff
from toolc.review.schema_changes import SchemaChanges

LIST = "GET /orders"
KEY = {"key": {"type": "apiKey", "in": "header", "name": "X-Key"}}


def rules(name, **changed):
    return lambda d: d.parameter(LIST, name)["schema"].update(changed)


def config(text):
    return lambda d: setattr(d, "config", text)


def parameter(**said):
    new = {"name": "sender", "in": "query", "schema": TEXT, **said}
    return lambda d: d.operation(LIST)["parameters"].append(new)


def needs_a_key(d):
    d.spec["components"]["securitySchemes"] = KEY
    d.operation(GET_ORDER)["security"] = [{"key": []}]


BREAKING = [
    ("tool-removed", lambda d: d.spec["paths"].pop("/bays")),
    ("argument-required", parameter(required=True)),
    ("argument-required", lambda d: d.parameter(LIST, "state").update(required=True)),
    ("argument-removed", lambda d: d.operation(LIST)["parameters"].pop()),
    ("enum-narrowed", rules("state", enum=["open", "sent"])),
    ("type-changed", rules("weight", type="boolean")),
    ("rule-tightened", rules("weight", maximum=10)),
    ("fields-lost", lambda d: d.fields("Order").pop("title")),
    ("binding-broken", lambda d: d.fields("Order").pop("via")),
    ("effect-changed", config("tools: {createOrder: {effect: destructive}}")),
    ("approval-changed", config("tools: {createOrder: {approval: true}}")),
    ("host-changed", lambda d: d.spec["servers"][0].update(url="https://new.test")),
    ("auth-changed", needs_a_key),
    ("context-required", config("inject: {tenant: tenant}")),
    ("fields-lost", config("mask: [phone]")),
    ("fields-lost", config("shapes: {Order: {drop: [title]}}")),
]
HARMLESS = [
    ("tool-added", lambda d: d.spec["paths"].update({"/vans": {"get": call()}})),
    ("argument-added", parameter()),
    ("enum-widened", rules("state", enum=["open", "sent", "lost", "held"])),
    ("rule-loosened", rules("weight", maximum=90)),
    ("type-widened", rules("weight", type="number")),
    ("fields-added", lambda d: d.fields("Carrier").update(name=TEXT)),
    ("description-changed", lambda d: d.operation(LIST).update(summary="Find orders")),
    (
        "argument-described",
        lambda d: d.parameter(LIST, "weight").update(description="Kg"),
    ),
    ("tool-renamed", config("tools: {createOrder: {name: place_order}}")),
    ("visibility-changed", config("tools: {listBays: {visible: false}}")),
    (
        "auth-added",
        lambda d: d.spec["components"].update(
            securitySchemes=KEY | {"token": {"type": "http", "scheme": "bearer"}}
        ),
    ),
    (
        "description-changed",
        config("tools: {deleteOrder: {approval: true, description: A}}"),
    ),
]


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    depot = Depot(tmp_path_factory.mktemp("old"))
    return depot.snapshot(traces=[depot.traces()])


@pytest.mark.parametrize(
    ("kind", "change", "breaking"),
    [(*case, True) for case in BREAKING] + [(*case, False) for case in HARMLESS],
)
def test_a_seeded_change_is_classed_rightly(old, depot, kind, change, breaking):
    write(depot.package / "manifest.json", old.manifest)
    change(depot)
    found = diff(old, depot.snapshot(traces=[depot.traces()]))
    assert found.breaking is found.changes[0].breaking is breaking
    assert (kind, breaking) in {(one.kind, one.breaking) for one in found.changes}


def test_a_lost_alias_is_a_break_and_a_milder_effect_is_none(old):
    graver = deepcopy(old)
    graver.entries["depot_create_order"] |= {"effect": "destructive"}
    assert not diff(graver, old).breaking
    graver.entries["depot_create_order"] |= {"aliases": ["depot_order"]}
    assert [it.tool for it in diff(graver, old).changes if it.breaking] == [
        "depot_order"
    ]


def test_a_workflow_keeps_its_declared_outputs(old):
    before, after = deepcopy(old), deepcopy(old)
    before.entries["depot_get_order"]["outputs"] = {"state": "1", "title": "2"}
    after.entries["depot_get_order"]["outputs"] = {"title": "2"}
    assert [it.message for it in diff(before, after).changes] == [
        "results lose `state`"
    ]
    assert not diff(after, before).breaking
    after.entries["depot_get_order"]["outputs"] = {"state": "1", "title": "3"}
    assert diff(before, after).breaking


def test_nothing_changed(old):
    assert comment(diff(old, old)) == "Nothing changes for an agent."


def test_operations_are_those_of_the_spec_whatever_is_excluded(old, depot):
    depot.spec["paths"]["/vans"] = depot.spec["paths"].pop("/bays")
    found = diff(old, depot.snapshot(exclude=["method:post"]))
    assert found.operations_added == ("GET /vans",)
    assert found.operations_removed == ("GET /bays",)
    assert f"`depot_create_order`: removed (`{CREATE_ORDER}`)" in comment(found)


def test_a_declared_binding_that_the_spec_breaks_stops_the_build(depot):
    depot.config = f"""
    workflows:
      track:
        steps:
          order: {{call: getOrder}}
          carrier: {{call: "{GET_CARRIER}", args: {{code: $steps.order.via}}}}
    """
    depot.fields("Order")["vias"] = depot.fields("Order").pop("via")
    found = refusal(depot.build)
    assert (found.place.line, found.next_step) == (6, "Did you mean 'vias'?")


def test_a_value_that_may_be_anything_still_takes_every_type():
    old, new = {"description": "Anything."}, {"anyOf": [{}, {"type": "null"}]}
    found = SchemaChanges({}, {}).between(old, new, "value")
    assert not any(finding.breaking for finding in found)


def test_a_change_inside_a_recursive_folded_argument_is_found():
    node = {"$ref": "#/$defs/Node"}
    tool = record(tree={"type": "string", "contentSchema": node})
    before = record(name=TEXT, child=node)
    changes = SchemaChanges({"Node": before}, {"Node": before | {"required": ["name"]}})
    (found,) = changes.between(tool, tool)
    assert (found.breaking, found.text) == (True, "`tree.name` is newly required")


def test_a_comment_fits_a_pull_request_and_holds_no_markup_of_the_specs():
    text = "`a` <img src=x> [b](c)\n# d"
    changes = [
        Change("k", n % 2 == 0, f"tool_{n}", f"{text}{n}", f"{n}") for n in range(4000)
    ]
    keys = tuple(f"GET /things/{n}" for n in range(4000))
    written = comment(Diff(True, tuple(changes), keys, keys, 100, 90))
    assert len(written) < 65_536
    assert written.index("### Breaking") < written.index("### Other changes")
    assert "- `tool_0`: `a` \\<img src=x\\> \\[b\\](c) \\# d0\n" in written
    assert "(-10)" in written and written.count("--json") == 4


@pytest.mark.parametrize(
    ("owner", "before", "after", "breaking"),
    [
        (GET_ORDER, [["read"]], [["read", "admin"]], True),
        (None, [[]], [["read"]], True),
        (GET_ORDER, [["read"], ["admin"]], [["admin"]], True),
        (GET_ORDER, [["read", "admin"]], [["admin"], ["other"]], False),
    ],
)
def test_a_token_must_still_do(depot, owner, before, after, breaking):
    depot.spec["components"]["securitySchemes"] = {"user": {"type": "oauth2"}}

    def needing(alternatives):
        holder = depot.operation(owner) if owner else depot.spec
        holder["security"] = [{"user": scopes} for scopes in alternatives]
        return depot.snapshot()

    old, new = needing(before), needing(after)
    assert diff(old, new).breaking is breaking
    del old.manifest["scopes"]
    assert not diff(old, new).breaking


def test_a_new_limit_on_a_map_is_a_break(depot):
    labels = {"type": "object", "additionalProperties": TEXT}
    parameter(schema=labels, style="deepObject")(depot)
    old = depot.snapshot()
    labels["maxProperties"] = 2
    (found,) = diff(old, depot.snapshot()).changes
    assert (found.kind, found.breaking) == ("rule-tightened", True)


def test_a_numeric_id_that_comes_to_take_a_name_is_no_break(old):
    new = deepcopy(old)
    new.entries["depot_delete_order"]["arguments"]["order_id"]["lookup"] = LIST
    properties = new.definitions["depot_delete_order"]["input_schema"]["properties"]
    properties["order_id"] = TEXT
    found = diff(old, new)
    assert not found.breaking
    assert "`order_id` also takes string" in {it.message for it in found.changes}

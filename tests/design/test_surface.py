import pytest

from tests.support.designed import designed
from tests.support.sketch import NAMED, NUMBER, TEXT, call, crud, many, record
from tests.support.texts import real_tokens
from toolc.design import places, surface
from toolc.design.costs import tokens
from toolc.diagnostics import InputError
from toolc.runtime.values import to_json

THINGS = (
    "anvils",
    "barrels",
    "candles",
    "drums",
    "easels",
    "flasks",
    "gears",
    "hinges",
)


def visible(package):
    return {t["name"]: t for t in package.manifest["tools"] if t["visible"]}


def many_things():
    return {key: op for thing in THINGS for key, op in crud(f"/{thing}").items()}


def test_a_small_api_is_shown_whole_with_no_search(tmp_path):
    package = designed(tmp_path, crud("/anvils"))
    assert len(visible(package)) == len(package.manifest["tools"]) == 6


def test_a_large_api_fits_the_budget_and_search_reaches_the_rest(tmp_path, server):
    package = designed(tmp_path, many_things(), id=NUMBER)
    box = package.toolbox(server.url)

    assert 15 <= len(visible(package)) <= 20
    assert real_tokens(to_json(box.definitions("anthropic"))) <= 6000
    assert "x_delete_hinge" not in visible(package)
    found = box.call_sync("x_search_tools", {"query": "remove a hinge"})
    assert found.data["tools"][0]["name"] == "x_delete_hinge"


def test_config_outranks_the_ranking_and_deprecation(tmp_path):
    operations = many_things() | {"GET /olds": call(many(NAMED), deprecated=True)}
    tools = {
        "delete_hinge": {"visible": True},
        "list_anvils": {"visible": False},
        "GET /olds": {"visible": True},
    }
    shown = visible(designed(tmp_path, operations, config={"tools": tools}))
    assert {"x_delete_hinge", "x_list_olds"} <= shown.keys()
    assert "x_list_anvils" not in shown


def test_config_renames_and_hides_built_ins_but_a_spec_does_not(tmp_path):
    operations = {"DELETE /olds/{id}": call(deprecated=True)}
    tools = {
        "call_write_tool": {"name": "change"},
        "call_read_tool": {"visible": False, "effect": "write"},
    }
    spec = {"x-toolc": {"tools": {"search_tools": {"visible": False}}}}
    package = designed(tmp_path, operations, config={"tools": tools}, spec=spec)
    shown = [it["name"] for it in package.built.toolset.surface]
    assert shown == ["x_search_tools", "x_change"]
    with package.toolbox("http://127.0.0.1:9") as box:
        both = {"tool": "x_delete_old", "arguments": {}}
        assert "Call x_change" in box.call_sync("x_call_read_tool", both).text


@pytest.mark.parametrize(
    ("entry", "problem"),
    [({"approval": True}, "takes only"), ({"name": "list_olds"}, "would name both")],
)
def test_a_setting_that_a_built_in_cannot_take_is_refused(tmp_path, entry, problem):
    operations = {"GET /olds": call(many(NAMED), deprecated=True)}
    with pytest.raises(InputError, match=problem):
        designed(tmp_path, operations, config={"tools": {"call_write_tool": entry}})


def test_a_context_stands_in_for_its_anchor(tmp_path):
    comments = call(many(record(id=NUMBER, body=TEXT)))
    operations = crud("/tickets") | {"GET /tickets/{id}/comments": comments}
    shown = visible(designed(tmp_path, operations))
    assert "x_get_ticket_context" in shown
    assert "x_get_ticket" not in shown


def test_a_close_call_on_the_budget_goes_as_it_did_before(tmp_path, monkeypatch):
    monkeypatch.setattr(places, "_SMALLEST_TOOL", 0)

    def within(budget, folder):
        monkeypatch.setattr(surface, "MOST_TOKENS", budget)
        (tmp_path / folder).mkdir(exist_ok=True)
        return designed(tmp_path / folder, many_things())

    first = within(1500, "kept")
    used, names = tokens(first.built.toolset.surface), visible(first).keys()
    assert visible(within(used - 60, "fresh")).keys() != names
    assert visible(within(used - 60, "kept")).keys() == names
    assert visible(within(used - 300, "kept")).keys() != names


def test_an_id_that_takes_no_name_brings_the_list_that_finds_it(tmp_path):
    bare = record(id=NUMBER)
    operations = many_things() | {
        "GET /admin/vaults": call(many(bare)),
        "POST /admin/vaults/{id}/seal": call(),
    }
    config = {"tools": {"POST /admin/vaults/{id}/seal": {"visible": True}}}
    shown = visible(designed(tmp_path, operations, config=config, id=NUMBER))
    keys = {tool.get("operation") for tool in shown.values()} - {None}
    assert "GET /admin/vaults" in keys
    gets = [key for key in keys if key.startswith("GET") and key.endswith("/{id}")]
    assert {key.removesuffix("/{id}") for key in gets} <= keys


def test_a_central_tool_is_not_passed_over_for_its_width(tmp_path):
    filters = {f"filter_by_field_{n}": TEXT for n in range(150)}
    operations = many_things() | {"GET /hinges": call(many(NAMED), query=filters)}
    assert "x_list_hinges" in visible(designed(tmp_path, operations))


def test_wide_tools_give_up_arguments_and_not_their_places(tmp_path):
    filters = {f"filter_by_field_{n}": TEXT for n in range(40)}
    things = (f"{kind}-{thing}" for kind in ("old", "new") for thing in THINGS)
    lists = {f"GET /{it}": call(many(NAMED), query=filters) for it in things}
    package = designed(tmp_path, lists)
    assert len(visible(package)) >= 3 + 13
    assert tokens(package.built.toolset.surface) <= surface.MOST_TOKENS


def test_the_report_says_when_the_choice_was_a_guess(tmp_path):
    report = designed(tmp_path, many_things()).built.files["REPORT.md"]
    assert "were chosen by a guess" in report.partition("## Needs a decision")[2]
    (tmp_path / "few").mkdir()
    few = designed(tmp_path / "few", crud("/anvils")).built.files["REPORT.md"]
    assert "chosen by a guess" not in few

"""The manual's code for each framework keeps the same promises."""

import json

import pytest

from tests.integrations.frameworks.kennel import create, delete, get, indirectly, rename
from tests.integrations.frameworks.scripts import FRAMEWORKS, converse

pytestmark = pytest.mark.parametrize("framework", FRAMEWORKS)
ROUTES = {
    "direct": delete("Rex"),
    "indirect": indirectly(delete("Rex")),
    "batch": indirectly(delete("Rex"), delete("Kit")),
}
by_each_route = pytest.mark.parametrize("route", ROUTES)


def test_the_model_reads_rows_and_any_number_of_errors(framework, box):
    wrong = "kennel_get_pet", {"pet": "Rex", "colour": "red"}
    script = converse(framework, box, [get("Rex"), get("id:7")], *[[wrong]] * 3)
    row, *errors = script.data
    assert (row["id"], row["name"]) == (1, "Rex")
    assert [it["error"] for it in errors] == ["not_found", *["invalid_arguments"] * 3]


def test_search_leads_to_a_deferred_tool_and_its_image(framework, box):
    search = "kennel_search_tools", {"query": "photo of a pet"}
    arguments = {"tool": "kennel_get_photo", "arguments": '{"pet": "Rex"}'}
    script = converse(framework, box, [search], [("kennel_call_read_tool", arguments)])
    found, (_, image) = script.results
    assert json.loads(found)["tools"][0]["name"] == "kennel_get_photo"
    encoded = getattr(image, "base64", None) or str(image)
    assert "iVBORw0KGgoA/w==" in encoded and "image/png" in str(image)


def test_only_what_needs_approval_pauses(framework, box, kennel):
    values = dict.fromkeys(["config", "run", "runtime", "title"], "x")
    script = converse(framework, box, [create(**values), delete("Rex", dry_run=True)])
    assert not script.questions and kennel.writes == ["POST /pets"]
    assert kennel.server.seen("POST /pets")[0].json == {"name": "Bo", **values}
    assert script.data[0]["id"] == 9 and script.data[1]["needs_approval"]


@by_each_route
def test_an_approved_write_is_sent_once(framework, route, box, kennel, state_home):
    script = converse(
        framework, box, [ROUTES[route]], answer=lambda _: not kennel.writes
    )
    [question] = script.questions
    assert "Allow kennel_delete_pet?" in question and '"Rex"' in question
    assert kennel.writes == ["DELETE /pets/1", *["DELETE /pets/3"] * (route == "batch")]
    assert "error" not in script.data[0]
    lines = next(state_home.rglob("audit.jsonl")).read_text().splitlines()
    noted = {(it["outcome"], it["approved"]) for it in map(json.loads, lines)}
    assert noted == {("paused", False), ("sending", True), ("done", True)}


@by_each_route
def test_a_refused_write_is_not_sent(framework, route, box, kennel):
    script = converse(framework, box, [ROUTES[route]], answer=lambda _: False)
    assert len(script.questions) == 1 and not kennel.writes
    assert any(it in script.results[0] for it in ("denied", "not approved"))


@by_each_route
def test_a_yes_is_not_for_a_row_that_took_the_name(framework, route, box, kennel):
    def answer(_):
        kennel.swap_names()
        return True

    script = converse(framework, box, [ROUTES[route]], answer=answer)
    assert script.data[0]["error"] == "plan_changed" and not kennel.writes


@pytest.mark.parametrize("yes", [True, False])
def test_a_call_that_has_asked_is_held_though_it_now_need_not(
    framework, yes, package, kennel
):
    def answer(_):
        kennel.swap_names()
        return yes

    def policy(write):
        return write.requests[0]["url"].endswith("/1")

    with package.toolbox(kennel.url, policy=policy) as box:
        script = converse(framework, box, [rename("Rex")], answer=answer)
        assert len(script.questions) == 1 and not kennel.writes
        assert not converse(framework, box, [rename("Kit")]).questions
    assert kennel.writes == ["PATCH /pets/3"]


def test_parallel_calls_each_get_their_own_answer(framework, box, kennel):
    step = [delete("Rex"), create(), delete("Tom"), get("Tom"), delete("Kit")]
    script = converse(framework, box, step, answer=lambda it: "Tom" not in it)
    assert len(script.questions) == 3 and len(script.results) == 5
    assert sorted(kennel.writes) == ["DELETE /pets/1", "DELETE /pets/3", "POST /pets"]


@pytest.mark.parametrize("yes", [True, False])
def test_a_turn_spans_its_pauses_and_ends_with_its_run(framework, yes, box, kennel):
    steps = [create()], [delete("Rex")], [create()]
    script = converse(framework, box, *steps, answer=lambda _: yes)
    assert "repeat" in json.loads(script.results[2])
    assert kennel.writes.count("POST /pets") == 1
    converse(framework, box, [create()])
    assert kennel.writes.count("POST /pets") == 2


def test_a_toolbox_with_an_approver_asks_that(framework, package, kennel):
    with package.toolbox(kennel.url, approve=lambda write: True) as box:
        assert not converse(framework, box, [delete("Rex")]).questions
    assert kennel.writes == ["DELETE /pets/1"]


def test_without_a_ledger_reads_go_on(framework, package, kennel, tmp_path):
    with package.toolbox(kennel.url, ledger=tmp_path) as box:
        row, write = converse(framework, box, [get("Rex"), delete("Rex")]).data
    assert row["id"] == 1 and write["error"] == "ledger_unavailable"

"""A wide tool shows what matters, and nothing that it folds or tucks away is lost."""

import json

import pytest

from tests.support.designed import designed
from tests.support.sketch import NUMBER, TEXT, call, crud, described, many, record
from tests.support.strict import problems
from toolc.design.arguments.folding import Definitions
from toolc.design.costs import tokens
from toolc.openapi.schema import Schema

MOMENT = {"type": "string", "format": "date-time"}
STATES = {"type": "string", "enum": ["WAITING", "RUNNING", "FAILED"]}
RUN = record(id=NUMBER, name=TEXT, state=TEXT, weight=NUMBER)
FILTER = record(
    **{f"clock_{n}": record(after_=MOMENT, before_=MOMENT) for n in range(30)},
    start_time=record(after_=described(MOMENT, "Runs that began later than this.")),
    state=record(type=record(any_=many(STATES))),
)
FORMS = {
    f"{field}__{form}": described(TEXT, f"Compares the {field} in one of several ways.")
    for field in ("weight", "colour", "height", "origin", "owner_team")
    for form in ("gt", "gte", "lt", "lte", "ne", "in", "nin", "like")
}
MINE = "a query.\nIt is long, " + "and goes on " * 20 + 'to: {"on": "a:b"}'


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    things = ("anvils", "barrels", "candles", "drums", "easels")
    operations = {key: op for it in things for key, op in crud(f"/{it}").items()}
    operations["POST /runs/search"] = call(many(RUN), body={"runs": FILTER})
    operations |= {f"GET /{it}": call(many(RUN), query=FORMS) for it in things}
    query = FORMS | {"state": STATES, "q": TEXT, "rule": TEXT}
    operations["GET /crates"] = call(many(RUN), query=query)
    operations["PATCH /crates"] = call(body=FORMS)
    tools = {
        "PATCH /crates": {"visible": True},
        "POST /runs/search": {"visible": True},
        "GET /crates": {"visible": True, "arguments": {"rule": {"description": MINE}}},
    }
    folder = tmp_path_factory.mktemp("wide")
    return designed(folder, operations, config={"tools": tools}, id=NUMBER)


@pytest.fixture
def box(package, server):
    with package.toolbox(server.url) as opened:
        yield opened


def shown(box, name):
    tool = next(it for it in box.definitions("mcp") if it["name"] == name)
    return tool["inputSchema"]["properties"]


def found(box, query):
    return box.call_sync("x_search_tools", {"query": query}).data["tools"][0]


def test_the_arguments_that_matter_are_shown_within_the_budget(package, box):
    arguments = shown(box, "x_list_crates")
    assert {"state", "q", "more_arguments"} <= arguments.keys()
    assert "owner_team_like" not in arguments
    assert arguments["rule"]["description"] == MINE
    assert tokens([package.definition("GET /crates")]) <= 560
    for target in ("openai", "anthropic", "gemini"):
        assert problems(box.definitions(target), target) == []


def test_a_tucked_argument_is_given_either_way_and_checked(box, server):
    server.on("GET /crates", [])
    more = json.dumps({"owner_team_like": "a"})
    box.call_sync("x_list_crates", {"q": "b", "more_arguments": more})
    box.call_sync("x_list_crates", {"q": "b", "owner_team_like": "a"})
    assert [it.query for it in server.requests] == [
        {"q": "b", "owner_team__like": "a"}
    ] * 2
    for wrong in ('{"owner_team_like": []}', '{"nothing": 1}', "[1]", '{"q": "c"}'):
        given = {"q": "b", "more_arguments": wrong}
        assert (
            box.call_sync("x_list_crates", given).data["error"] == "invalid_arguments"
        )


def test_a_tucked_null_is_pointed_out(package, box, server):
    server.on("PATCH /crates", {})
    given = {"more_arguments": '{"owner_team_like": null}', "dry_run": False}
    result = box.call_sync(package.entry("PATCH /crates")["name"], given).data
    assert "clear_fields" in result["ignored"]["owner_team_like"]


def test_what_a_strict_model_gives_for_nothing_changes_nothing(box, server):
    server.on("GET /crates", [{"id": 1, "name": "a"}])
    blank = {"cursor": "", "fields": [], "more_arguments": "", "max_results": 30}
    assert box.call_sync("x_list_crates", blank) == box.call_sync("x_list_crates")


def test_search_gives_the_real_schema_of_what_was_folded(box):
    assert '"FAILED"' in shown(box, "x_search_runs")["runs"]["description"]
    best = json.dumps(found(box, "search runs"))
    assert "after_?: string (Runs that began" in best and "format date-time" in best
    assert "|".join(STATES["enum"]) in best
    deep = found(box, "x_search_runs runs.start_time.after_")["schemas"]
    assert deep["runs.start_time.after_"].startswith("string (Runs that began")
    tucked = found(box, "x_list_crates more_arguments")["schemas"]["more_arguments"]
    assert "several ways" in tucked


def test_a_refused_json_text_comes_with_its_schema(box):
    refused = box.call_sync("x_search_runs", {"runs": '{"state": "FAILED"}'}).data
    assert "state" in json.dumps(refused["schemas"]["runs"])


def test_definitions_keep_short_names_however_many_want_the_same():
    definitions = Definitions()
    deep = record(answer=TEXT)
    for _ in range(6):
        deep = record(inner=deep)
    for _ in range(60):
        definitions.exact(Schema.of(deep), "page")
    names = definitions.all().keys()
    assert len(names) == 60
    assert {"inner", "inner_", "inner_59"} <= names
    assert max(map(len, names)) < 30


@pytest.mark.parametrize("width", [20, 40])
def test_a_new_argument_moves_no_other_in_a_rebuild(tmp_path, width):
    def built(**more):
        others = ("pegs", "pots", "pans", "mugs", "jars", "tins")
        operations = {f"GET /{it}": call(many(RUN), query=FORMS) for it in others}
        query = dict([*FORMS.items()][:width]) | more
        operations["GET /pins"] = call(many(RUN), query=query)
        files = designed(tmp_path, operations).built.files
        tools = json.loads(files["schemas/mcp.json"])
        pins = next(it for it in tools if it["name"] == "x_list_pins")
        return files, pins["inputSchema"]["properties"]

    note = described(TEXT, "A note for the log, which is kept for a year.")
    _, before = built()
    files, after = built(note=note)
    assert ("more_arguments" in before) == (width == 40)
    assert after.keys() - {"note"} == before.keys()
    assert "note" in str(after)
    assert built(note=note)[0] == files

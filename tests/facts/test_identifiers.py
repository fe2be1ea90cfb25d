import pytest

from tests.support.designed import designed
from tests.support.sketch import (
    NAMED,
    NUMBER,
    TEXT,
    call,
    crud,
    described,
    many,
    record,
    sketch,
)
from tests.support.spec_files import refusal

FLOAT, UUID = {"type": "number"}, TEXT | {"format": "uuid"}


def identifiers(folder, operations, key, **keys):
    api = sketch(folder, crud("/teams") | operations, **keys)
    return api.operations[key].facts.identifiers


@pytest.mark.parametrize(
    ("name", "schema", "whose"),
    [
        ("team_id", TEXT, "team"),
        ("teamIds", many(NUMBER), "team"),
        ("team_id", FLOAT, "team"),
        ("team_id", {"type": "boolean"}, None),
        ("team_id", TEXT | {"enum": ["a", "b"]}, None),
        ("team_id", TEXT | {"format": "byte"}, None),
        ("team_id", {}, "team"),
        ("idTeam", TEXT, "id_team"),
        ("team_id_pattern", TEXT, None),
        ("home_team_id", TEXT, "home_team"),
        ("by_id_order", TEXT, None),
        ("home_team", described(TEXT, "Any team id."), "home_team"),
        ("order_by", described(TEXT, "Sorts by id or date."), None),
        ("kind", described(TEXT, "An identifier that describes it."), None),
        ("teamid", described(TEXT, "Each team has an id."), "teamid"),
        ("valid", TEXT, None),
        ("team_name", TEXT, None),
        ("team_key", described(TEXT, "The id of the team."), "team_key"),
        ("owner", UUID, "owner"),
        ("owner", TEXT, None),
        ("owner", described(TEXT, "The unique id of whoever has it."), "owner"),
        ("owner", described(FLOAT, "The id of the owner."), None),
        ("owner", described(TEXT, "An owner ID."), "owner"),
        ("owner", described(TEXT, "An owner id, or a name."), None),
        ("owner", described(TEXT, "The id or email of the owner."), None),
        ("owner", described(TEXT, "Who has it. An owner id."), None),
        ("team", described(TEXT, "Name a team by giving its id."), None),
        ("team", described(TEXT, "Pick a team by giving its id."), "team"),
        ("team", described(TEXT, "Pick a team that is idle."), None),
        ("team", described(TEXT, "Pick one by giving its id."), None),
        ("filter", described(TEXT, "A filter by giving an id."), None),
        ("since", described(TEXT, "Since then."), None),
        ("teams", many(NUMBER), "team"),
        ("teams", many(TEXT), None),
        ("team", NUMBER, None),
        ("amounts", many(NUMBER), None),
    ],
)
def test_which_parameters_hold_an_id(tmp_path, name, schema, whose):
    fact = identifiers(tmp_path, {"GET /jobs": call(query={name: schema})}, "GET /jobs")
    assert fact.value == ({name: whose} if whose else {})
    assert fact.sure == (
        not whose or name not in ("owner", "team", "teams", "home_team")
    )


@pytest.mark.parametrize(
    ("path", "kind", "found"),
    [
        ("/crews/{id}", TEXT, {"id": "crew"}),
        ("/crews/{crew}", NUMBER, {"crew": "crew"}),
        ("/crews/{crew}", TEXT, {}),
        ("/crews/{year}", NUMBER, {}),
    ],
)
def test_in_a_path(tmp_path, path, kind, found):
    key = f"GET {path}"
    assert (
        identifiers(tmp_path, {key: call()}, key, crew=kind, year=kind).value == found
    )


@pytest.mark.parametrize(
    ("ids", "names", "silent", "holds"),
    [
        (1, 0, 4, True),
        (1, 0, 5, False),
        (3, 1, 1, True),
        (2, 1, 1, False),
        (2, 0, 8, True),
        (2, 0, 9, False),
        (5, 2, 1, True),
        (4, 2, 1, False),
    ],
)
def test_a_silent_parameter_goes_by_its_namesakes(tmp_path, ids, names, silent, holds):
    texts = ["An owner id."] * ids + ["The owner's login."] * names + [""] * silent
    operations = {
        f"GET /jobs{n}": call(query={"owner": described(TEXT, text)})
        for n, text in enumerate(texts)
    }
    fact = identifiers(tmp_path, operations, f"GET /jobs{len(texts) - 1}")
    assert bool(fact.value) == holds


@pytest.mark.parametrize(
    ("ids", "names", "holds"),
    [(3, 0, True), (2, 0, False), (5, 1, False), (6, 1, True)],
)
def test_paths_that_take_ids_show_the_apis_habit(tmp_path, ids, names, holds):
    nouns = ["ant", "bee", "cat", "dog", "eel", "hen", "owl"]
    texts = ["The id."] * ids + ["The slug."] * names
    keys = {
        noun: described(TEXT, text) for noun, text in zip(nouns, texts, strict=False)
    }
    operations = {f"GET /{noun}s/{{{noun}}}": call() for noun in [*keys, "crew"]}
    operations["POST /jobs"] = call(body={"crew": TEXT})
    for key in ("GET /crews/{crew}", "POST /jobs"):
        assert bool(identifiers(tmp_path, operations, key, **keys).value) == holds


@pytest.mark.parametrize(
    ("read", "holds"),
    [
        (record(team=NAMED), True),
        (many(record(team=NAMED)), True),
        (record(results=many(record(team=NAMED))), True),
        (record(team=record(name=TEXT)), False),
        (None, False),
    ],
)
def test_a_number_that_comes_back_as_a_record_is_its_id(tmp_path, read, holds):
    operations = {"GET /jobs": call(read), "POST /jobs": call(body={"team": NUMBER})}
    assert bool(identifiers(tmp_path, operations, "POST /jobs").value) == holds


def test_config_says_whose_id_it_is(tmp_path):
    operations = crud("/teams") | {"POST /jobs": call(NAMED, body={"squad": NUMBER})}

    def build(said):
        config = {"tools": {"POST /jobs": {"identifiers": said}}}
        return designed(tmp_path, operations, config=config)

    argument = build({"squad": "Teams"}).entry("POST /jobs")["arguments"]["squad"]
    assert argument["lookup"] == "GET /teams"
    assert refusal(build, {"sqad": "team"}).next_step == "Did you mean 'squad'?"

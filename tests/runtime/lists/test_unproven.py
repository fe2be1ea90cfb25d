"""What leans on a list: a name, a pick, a side step and a step for each row."""

import pytest

from tests.support.designed import designed
from tests.support.server import Answer
from tests.support.sketch import NAMED, NUMBER, TEXT, call, crud, many, record

ROW = record(id=TEXT, name=TEXT)
BLUE, GREEN = {"id": "t1", "name": "blue"}, {"id": "t2", "name": "green"}
OPEN = {"X-Next-Cursor": "abc"}
EVERY = "Give `~` as the team_id for the tasks of all teams."
TEAMS = {"call": "GET /teams"}
BUDGET = {"call": "GET /teams/{team_id}/budget", "args": {"team_id": "$steps.teams.id"}}
EACH = {"args": {"team_id": "$row.id"}, "for_each": "$steps.teams"}
WORKFLOWS = {
    "pick": {"steps": {"teams": {**TEAMS, "pick": "first"}, "budget": BUDGET}},
    "sift": {"steps": {"teams": {**TEAMS, "where": "name == 'blue'"}}},
    "late": {"steps": {"teams": {**TEAMS, "where": "name > '2024-01-01T12:00:00Z'"}}},
    "side": {"steps": {"state": {"call": "GET /state"}, "teams": TEAMS}},
    "each": {
        "steps": {"teams": TEAMS, "gone": {"call": "PATCH /teams/{team_id}", **EACH}}
    },
}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    operations = {
        **crud("/teams", ROW, "team_id"),
        **crud("/teams/{team_id}/lanes", ROW, "lane_id"),
        "GET /teams/{team_id}/budget": call(record(amount=NUMBER)),
        "GET /teams/{team_id}/tasks": call(
            many(NAMED), query={"lane_id": TEXT}, description=EVERY
        ),
        **crud("/lanes", ROW, "lane_id"),
        "GET /lanes": call(many(ROW), query={"offset": NUMBER}),
        "GET /state": call(record(up=TEXT)),
        "GET /things/{kind}": call(),
    }
    folder = tmp_path_factory.mktemp("teams")
    return designed(folder, operations, config={"workflows": WORKFLOWS})


@pytest.fixture
def ask(package, server):
    server.on("* *", {"up": "yes"})
    server.on("GET /teams", Answer([BLUE, GREEN], headers=OPEN))
    server.on("GET /teams/*/budget", lambda request: {"of": request.path.split("/")[2]})

    def ask(tool, **arguments):
        name = package.entry(tool)["name"] if " " in tool else f"x_{tool}"
        return box.call_sync(name, arguments, turn_id=str(len(server.requests))).data

    with package.toolbox(server.url) as box:
        yield ask


def test_a_name_from_an_unproven_list_is_refused_for_a_write(ask, server):
    refused = ask("PATCH /teams/{team_id}", team="blue", name="a", dry_run=False)
    assert refused["candidates"] == [{"use": "id:t1", "name": "blue"}]
    assert not server.seen("PATCH *")
    ask("PATCH /teams/{team_id}", team="id:t1", name="a", dry_run=False)
    assert server.seen("PATCH /teams/t1")


def test_a_write_looks_past_a_total_that_counts_only_its_page(ask, server):
    def lanes(request):
        rows = [BLUE, GREEN, {**BLUE, "id": "t3"}][
            int(request.query.get("offset", 0)) :
        ]
        return Answer(rows[:2], headers={"X-Total-Count": len(rows[:2])})

    server.on("GET /lanes", lanes)
    refused = ask("PATCH /lanes/{lane_id}", lane="blue", name="a", dry_run=False)
    assert [it["use"] for it in refused["candidates"]] == ["id:t1", "id:t3"]


def test_a_read_by_such_a_name_says_that_another_may_share_it(ask):
    result = ask("GET /teams/{team_id}/budget", team="blue")
    assert result["of"] == "t1"
    assert "another may have this name" in result["unverified"]["team"]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [("pick", {}), ("sift", {}), ("side", {}), ("each", {"dry_run": False})],
)
def test_a_step_over_an_unproven_list_says_so(ask, server, tool, arguments):
    assert "may be more" in str(ask(tool, **arguments))
    server.on("GET /teams", [BLUE, GREEN])
    assert "may be more" not in str(ask(tool, **arguments))


def test_a_sign_in_page_is_not_a_list_with_no_match(ask, server):
    server.on("GET /teams", Answer("Sign in", headers={"Content-Type": "text/plain"}))
    assert "total" not in ask("sift")


def test_an_array_that_was_not_expected_is_not_whole_either(ask, server):
    server.on("GET /things/*", Answer([BLUE], headers=OPEN))
    result = ask("GET /things/{kind}", kind="a")
    assert (result.get("total"), result["headers"]) == (None, {"x-next-cursor": "abc"})


@pytest.mark.parametrize("others", [0, 150])
def test_a_name_that_has_passed_to_another_row_gives_that_row(ask, server, others):
    rows = [
        dict(BLUE),
        dict(GREEN),
        *({"id": f"u{n}", "name": f"n{n}"} for n in range(others)),
    ]
    server.on("GET /teams", lambda _: rows)
    server.on("GET /teams/t1", lambda _: rows[0])
    for _ in range(2):
        assert ask("GET /teams/{team_id}/budget", team="blue") == {"of": "t1"}
    assert len(server.seen("GET /teams")) == (1 if others else 2)
    rows[0]["name"], rows[1]["name"] = "green", "blue"
    assert ask("GET /teams/{team_id}/budget", team="blue") == {"of": "t2"}


def test_a_wildcard_is_passed_on_and_so_is_what_lies_under_it(ask, server):
    server.on("GET /teams/~/tasks", [])
    assert ask("GET /teams/{team_id}/tasks", team="~", lane="todo")["total"] == 0
    assert [it.target for it in server.requests] == ["/teams/~/tasks?lane_id=todo"]


@pytest.mark.parametrize(
    ("beside", "is_partial"),
    [
        ({"count": 29, "next": "/state?page=2", "previous": None}, True),
        ({"has_more": True}, True),
        ({"total_count": 29}, True),
        ({"count": 2, "next": None}, False),
        ({"id": 4, "total": 29}, False),
    ],
)
def test_a_page_in_place_of_a_record_says_so(ask, server, beside, is_partial):
    server.on("GET /state", {"results": [BLUE, GREEN], **beside})
    assert ("incomplete" in ask("GET /state")) == is_partial


def test_a_token_that_was_not_understood_is_offered_as_the_way_on(ask):
    result = ask("GET /teams")
    assert result["headers"] == {"x-next-cursor": "abc"}
    assert "a value in `headers`" in result["next_step"]


@pytest.mark.parametrize(("day", "is_unsure"), [("01", True), ("03", False)])
def test_a_filter_says_when_it_had_to_assume_a_zone(ask, server, day, is_unsure):
    server.on("GET /teams", [{"id": "t1", "name": f"2024-01-{day}T11:30:00"}])
    assert ("unverified" in ask("late")) == is_unsure

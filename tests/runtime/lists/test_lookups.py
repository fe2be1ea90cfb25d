import pytest

from tests.support.designed import designed
from tests.support.server import Answer
from tests.support.shop import call, write
from tests.support.sketch import TEXT, crud, record

NAMES = ["bug", "Docs", "docs", "twin", "twin", "2", "Needs triage"]
LABELS = [{"id": id, "name": name} for id, name in enumerate(NAMES, 1)]
ANN, BOB = (f"{n}0000000-0000-4000-8000-000000000000" for n in "ab")


def pages(request):
    start = (int(request.query.get("page", 1)) - 1) * 3
    return LABELS[start : start + 3]


@pytest.fixture(autouse=True)
def labels(server):
    server.on("GET /labels", pages)
    server.on("GET /orders", [])
    server.on("POST /orders", {"number": 1})


@pytest.fixture(scope="module")
def calendars(tmp_path_factory):
    operations = crud("/calendars", record(id=TEXT, name=TEXT))
    return designed(tmp_path_factory.mktemp("calendars"), operations)


def create(box, *labels):
    return write(box, "create_order", title="a", labels=list(labels))


def test_names_and_ids_on_any_page(shop, server):
    create(shop, "needs TRIAGE", "docs", "Docs", 1, "id:2", "99")
    assert server.seen("POST /orders")[0].json["labels"] == [7, 3, 2, 1, 2, 99]


@pytest.mark.parametrize(
    ("value", "ids"), [("twin", [4, 5]), ("DOCS", [2, 3]), ("2", [6, 2])]
)
def test_the_first_hit_is_never_assumed(shop, server, value, ids):
    error = create(shop, value)
    assert [it["use"] for it in error["candidates"]] == [f"id:{id}" for id in ids]
    assert not server.seen("POST /orders")


def test_no_match_gives_the_nearest_names(shop):
    error = create(shop, "need triage")
    assert (error["error"], error["did_you_mean"]) == ("unknown_name", ["Needs triage"])
    assert "shop_list_labels" in error["message"]


def test_an_incomplete_listing_proves_no_name_unique(shop, server, monkeypatch):
    monkeypatch.setattr("toolc.runtime.lists.lookups.EVERY_ROW", 2)
    assert "too long" in create(shop, "bug")["message"]
    assert create(shop, "1") == {"number": 1}


def test_an_id_passes_where_the_listing_fails(shop, server):
    server.on("GET /labels", Answer({"message": "Denied"}, 403))
    assert create(shop, "bug")["error"] == "forbidden"
    assert create(shop, "5", "c-12") == {"number": 1}


def test_a_filter_by_name_is_checked_and_spelled_as_the_api_does(shop, server):
    assert call(shop, "list_orders", labels="bug,bgu")["did_you_mean"] == ["bug"]
    call(shop, "list_orders", labels="BUG, twin")
    assert [r.query["labels"] for r in server.seen("GET /orders")] == ["bug,twin"]


def test_a_search_is_matched_exactly_and_within_its_scope(shop, server):
    found = [{"id": 1, "login": "api-ann"}, {"id": 2, "email": "a@b.c", "login": "ann"}]
    server.on("GET /teams/core/users", found)
    assert "`team`" in call(shop, "list_orders", user="ann")["message"]
    call(shop, "list_orders", user="a@b.c", team="core")
    call(shop, "list_orders", user="41")
    assert server.requests[0].query == {"q": "a@b.c"}
    assert [r.query["user"] for r in server.seen("GET /orders")] == ["2", "41"]


def test_the_cache_serves_one_callers_reads_and_no_write(shop, server):
    def listings():
        return sum(r.query.get("page") == "4" for r in server.seen("GET /labels"))

    for caller, expected in [("ann", 1), ("ann", 1), ("bob", 2)]:
        call(shop, "list_orders", {"caller": caller}, labels="1")
        assert listings() == expected
    write(shop, "create_order", {"caller": "ann"}, title="a", labels=["1", "docs"])
    assert listings() == 3


def test_ids_in_results_become_names_in_few_reads(shop, server):
    rows = [
        {"title": t, "owner_id": id}
        for t, id in zip("abc", [ANN, BOB, ANN], strict=True)
    ]
    server.on("GET /orders", rows)
    server.on("GET /owners", [{"id": ANN, "name": "Ann"}])
    server.on(f"GET /owners/{BOB}", {"data": {"id": BOB, "name": "Bob"}})
    for _ in range(2):
        shown = str(call(shop, "list_orders"))
        assert ("Ann" in shown, "Bob" in shown, ANN in shown) == (True, True, False)
    assert len(server.seen("GET /owners*")) == 2


def test_an_id_stays_if_it_cannot_be_named(shop, server):
    server.on("GET /orders/1", {"title": "a", "owner_id": ANN})
    assert ANN in str(call(shop, "get_order", order_number=1))


def test_an_id_does_not_cost_a_walk_through_a_long_list(shop, server):
    def endless(request):
        page = request.query.get("page", 1)
        rows = [{"id": f"{page}-{n}", "name": "a"} for n in range(100)]
        return Answer(rows, headers={"X-Total-Count": 10**6})

    server.on("GET /labels", endless)
    create(shop, "lab_0123456789", ANN)
    assert [r.method for r in server.requests] == ["GET", "POST"]


def test_a_dry_run_warns_of_an_id_that_is_not_listed(shop):
    plan = call(shop, "create_order", title="a", labels=["99"], dry_run=True)
    assert "No listed label is 99" in plan["unverified"]["labels"]


def test_a_search_finds_no_ids_so_they_are_read_by_id(shop, server):
    server.on("GET /teams/core/users", [{"id": "u-one", "login": "1917"}])
    server.on("GET /users/u-two", {"id": "u-two", "login": "bob"})
    server.on("GET /users/1917", {"id": 1917, "login": "cy"})
    call(shop, "list_orders", user="u-two", team="core")
    assert server.seen("GET /orders")[0].query["user"] == "u-two"
    assert len(call(shop, "list_orders", user="1917", team="core")["candidates"]) == 2


@pytest.mark.parametrize(("status", "uses"), [(404, None), (403, ["id:8", "id:1917"])])
def test_a_number_is_a_found_name_only_if_it_is_no_id(shop, server, status, uses):
    server.on("GET /teams/core/users", [{"id": 8, "login": "1917"}])
    server.on("GET /users/1917", Answer(status=status))
    result = call(shop, "list_orders", user="1917", team="core")
    assert ([it["use"] for it in result.get("candidates", ())] or None) == uses
    assert bool(server.seen("GET /orders")) == (uses is None)


@pytest.mark.parametrize(
    ("value", "row", "sent"),
    [
        ("kqZxWv", {"id": "kqZxWv", "name": "Old"}, ["kqZxWv"]),
        ("primary", {"id": "aaBBcc", "name": "Home"}, ["aaBBcc"]),
        ("old-one", {"id": "ddEEff", "name": "Old", "slug": "old-one"}, ["ddEEff"]),
        ("Hmoe", {"id": "aaBBcc", "name": "Home"}, []),
    ],
)
def test_a_read_by_id_confirms_what_the_listing_lacks(
    calendars, server, value, row, sent
):
    server.on("GET /calendars", [{"id": "aaBBcc", "name": "Home"}])
    server.on("GET /calendars/*", row)
    server.on("PATCH *", row)
    with calendars.toolbox(server.url) as box:
        arguments = {"calendar": value, "name": row["name"], "dry_run": False}
        result = box.call_sync("x_update_calendar", arguments)
    assert [r.path.split("/")[2] for r in server.seen("PATCH *")] == sent
    assert result.data.get("error") == (None if sent else "unknown_name")

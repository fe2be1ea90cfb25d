"""A value that is missing never widens a request, and never passes a guard."""

import pytest

from tests.support.packages import build_package
from tests.support.sketch import NUMBER, TEXT, call, document, many, record

ORDER = record(
    id=NUMBER,
    customer_id=NUMBER,
    tags=many(TEXT),
    note=TEXT,
    total=NUMBER,
    state=TEXT,
    lines=many(record(sku=TEXT, kind=TEXT)),
)
FILTERS = {"customer_id": NUMBER, "tags": many(TEXT), "q": TEXT}
SPEC = document(
    {
        "GET /orders/{id}": call(ORDER),
        "GET /invoices": call(many(record(id=NUMBER, owner=NUMBER)), query=FILTERS),
        "POST /reminders": call(
            record(sent=NUMBER),
            query=FILTERS,
            body={
                "order_ids": many(NUMBER),
                "audience": TEXT,
                "filter": record(customer=NUMBER, state=TEXT),
            },
        ),
        "POST /mailings": call(
            record(id=NUMBER),
            body={"customer_id": NUMBER, "audience": record(tags=many(TEXT))},
            summary="Send a mailing",
        ),
        "POST /notes": call(
            record(id=NUMBER), body={"text": TEXT, "pin": TEXT, "tag_ids": many(NUMBER)}
        ),
    }
)
FULL = {
    "id": 1,
    "customer_id": 7,
    "tags": ["a"],
    "note": "x",
    "total": 9,
    "state": "open",
}
BINDINGS = {
    "query": ({"customer_id": "$steps.order.customer_id"}, {"customer_id": None}),
    "list": ({"tags": "$steps.order.tags"}, {"tags": []}),
    "items": ({"tags": ["$steps.order.note"]}, {"note": None}),
    "template": ({"q": "note:{$steps.order.note}"}, {"note": ""}),
    "body": ({"audience": "$steps.order.note"}, {"note": " "}),
    "nested": (
        {"filter": {"customer": "$steps.order.customer_id", "state": "due"}},
        {"customer_id": None},
    ),
}
CONDITIONS = {
    "order": ("total > 500", {"total": "1,200.00"}),
    "absent": ("total > 500", {"total": None}),
    "equal": ("state == 'live'", {"state": None}),
    "kind": ("state == 'live'", {"state": {"name": "live"}}),
    "count": ("count(tags) > 3", {"tags": None}),
    "among": ("state in ['live'] or total > 500", {"state": None}),
    "negated": ("not (total < 500 and state != 'live')", {"state": None}),
}


def after_order(call, *, order=(), **step):
    first = {"call": "GET /orders/{id}", "args": {"id": "$inputs.id"}, **dict(order)}
    return {"steps": {"order": first, "then": {"call": call, **step}}}


def guarded(key, condition):
    check = {key: [{"that": condition, "message": "Mind it."}]}
    return after_order("POST /notes", args={"text": "hi"}, order=check)


WORKFLOWS = {
    **{
        f"remind_{name}": after_order("POST /reminders", args=args)
        for name, (args, _) in BINDINGS.items()
    },
    **{f"ask_{name}": guarded("approval", c) for name, (c, _) in CONDITIONS.items()},
    **{
        f"demand_{name}": guarded("require", f"not ({condition})")
        for name, (condition, _) in CONDITIONS.items()
    },
    "mail_whole": after_order("POST /mailings", args={"body": BINDINGS["query"][0]}),
    "mail_nested": after_order(
        "POST /mailings", args={"audience": BINDINGS["list"][0]}
    ),
    "ask_if_set": guarded("approval", "state != null and state == 'live'"),
    "filtered": after_order("GET /invoices", args=BINDINGS["query"][0]),
    "narrowed": after_order("GET /invoices", where="owner != $steps.order.customer_id"),
    "searched": after_order("GET /invoices", args={"q": "is:due {$inputs.text}"})
    | {"inputs": {"text": {"required": False}}},
    "copy_note": after_order(
        "POST /notes", args={"text": "$steps.order.note", "pin": None}
    ),
    "note_lines": after_order(
        "POST /notes",
        args={"text": "$row.sku"},
        for_each="$steps.order.lines",
        for_each_where="kind != 'gift'",
    ),
}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gaps")
    config = {"workflows": WORKFLOWS, "tools": {"POST /notes": {"approval": False}}}
    return build_package(SPEC, folder, config=config, name="t")


@pytest.fixture
def run(package, server):
    def run(tool, **order):
        server.on("GET /orders/1", FULL | order)
        writes = (
            {} if tool in ("filtered", "narrowed", "searched") else {"dry_run": False}
        )
        turn = str(len(server.requests))
        return box.call_sync(f"t_{tool}", {"id": "1", **writes}, turn_id=turn).data

    server.on("GET /invoices", [{"id": 5, "owner": 8}])
    server.on("POST *", {"id": 1})
    with package.toolbox(server.url) as box:
        yield run


@pytest.mark.parametrize("name", BINDINGS)
def test_a_write_whose_filter_has_no_value_is_refused(run, server, name):
    assert run(f"remind_{name}", **BINDINGS[name][1])["error"] == "missing_value"
    assert not server.seen("POST *")
    assert "error" not in run(f"remind_{name}")


@pytest.mark.parametrize(
    ("tool", "source"),
    [
        ("filtered", "order.customer_id"),
        ("narrowed", "order.customer_id"),
        ("searched", "text"),
    ],
)
def test_a_read_whose_filter_has_no_value_is_skipped_and_says_so(
    run, server, tool, source
):
    result = run(tool, customer_id=None)
    assert result["order"]["id"] == 1
    assert result["missing"]["then"].startswith(f"`{source}` has no value")
    assert not server.seen("GET /invoices")


@pytest.mark.parametrize("tool", ["mail_whole", "mail_nested"])
def test_a_filter_is_one_though_the_reply_has_an_id(run, server, tool):
    assert run(tool, customer_id=None, tags=[])["error"] == "missing_value"
    assert not server.seen("POST *")
    assert "error" not in run(tool)


def test_zero_is_a_value(run, server):
    run("filtered", customer_id=0)
    assert server.requests[-1].query == {"customer_id": "0"}


def test_data_for_a_new_row_may_be_missing_and_a_spelled_null_is_sent(run, server):
    run("copy_note", note=None)
    assert server.requests[-1].json == {"pin": None}


def test_a_write_for_each_row_takes_only_rows_that_surely_fit(run, server):
    run("note_lines", lines=[{"sku": "a", "kind": "sale"}, {"sku": "b"}])
    assert [request.json for request in server.seen("POST *")] == [{"text": "a"}]
    assert "then" in run("note_lines", lines=None)["skipped"]


@pytest.mark.parametrize("name", CONDITIONS)
def test_a_guard_that_cannot_be_judged_stops_the_write(run, server, name):
    unclear = CONDITIONS[name][1]
    asked, refused = run(f"ask_{name}", **unclear), run(f"demand_{name}", **unclear)
    assert asked["error"] == "approval_required"
    assert refused["error"] == "precondition_failed"
    assert "could not be checked" in asked["message"]
    assert not server.seen("POST *")
    assert "error" not in run(f"ask_{name}") | run(f"demand_{name}")


def test_a_guard_may_say_what_a_missing_value_means(run):
    assert "error" not in run("ask_if_set", state=None)
    assert run("ask_if_set", state="live")["error"] == "approval_required"


@pytest.mark.parametrize("empty", [{"tags": []}, {"tags": [""]}, {"q": ""}])
@pytest.mark.parametrize("operation", ["GET /invoices", "POST /reminders"])
def test_a_callers_empty_filter_is_refused(package, server, operation, empty):
    writes = {"dry_run": False} if "POST" in operation else {}
    with package.toolbox(server.url) as box:
        result = box.call_sync(package.entry(operation)["name"], empty | writes)
    assert "leave it out" in result.data["message"]
    assert not server.requests


def test_an_empty_list_of_ids_is_refused_only_where_it_could_mean_all(package, server):
    with package.toolbox(server.url) as box:
        for operation, name in (
            ("POST /reminders", "order_ids"),
            ("POST /notes", "tag_ids"),
        ):
            box.call_sync(
                package.entry(operation)["name"], {name: [], "dry_run": False}
            )
    assert [request.json for request in server.requests] == [{"tag_ids": []}]

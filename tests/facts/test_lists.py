import pytest

from tests.support.sketch import (
    NAMED,
    NUMBER,
    TEXT,
    call,
    described,
    many,
    record,
    sketch,
)
from toolc.facts.paging import paging_slots
from toolc.facts.rows import entity_schema, item_path
from toolc.runtime.endpoint import BY_HAND, Paging

FLAG, ROWS = {"type": "boolean"}, many(NAMED)


@pytest.fixture
def operation(tmp_path):
    return lambda key, *answer, **rest: sketch(
        tmp_path, {key: call(*answer, **rest)}
    ).operations[key]


@pytest.mark.parametrize(
    ("path", "answer", "rows"),
    [
        ("/boats", ROWS, ""),
        ("/boats", record(data=ROWS, has_more=FLAG, object=TEXT), "data"),
        ("/runs", record(total_count=NUMBER, workflow_runs=ROWS), "workflow_runs"),
        ("/boats", record(result=record(items=ROWS, total=NUMBER)), "result.items"),
        (
            "/boats/{id}/reviews",
            record(id=NUMBER, page=NUMBER, results=ROWS),
            "results",
        ),
        (
            "/chat.history",
            record(messages=ROWS, has_more=FLAG, pins=NUMBER),
            "messages",
        ),
        (
            "/search",
            record(
                boats=ROWS, startAt=NUMBER, total=NUMBER, warningMessages=many(TEXT)
            ),
            "boats",
        ),
        ("/history", record(history=ROWS, since=TEXT, nextPageToken=TEXT), "history"),
        ("/boats/{name}", record(kind=TEXT, metadata=NAMED, ports=ROWS), None),
        ("/boats/{id}/rigging", record(rigging=record(sails=ROWS)), None),
        ("/boats/{id}", record(id=NUMBER, name=TEXT, crew=ROWS), None),
        ("/orders/{id}", record(id=NUMBER, items=ROWS, total=NUMBER, buyer=TEXT), None),
        ("/builds/{id}/status", record(state=TEXT, statuses=ROWS, total=NUMBER), None),
        ("/films/{id}/credits", record(id=NUMBER, cast=ROWS, crew=ROWS), None),
    ],
)
def test_rows(operation, path, answer, rows):
    op = operation(f"GET {path}", answer)
    assert op.rows == rows
    assert ("name" in entity_schema(op).properties) or rows is None


@pytest.mark.parametrize(
    ("answer", "path"),
    [
        (record(data=NAMED, meta=record(took=NUMBER)), "data"),
        (record(boat=NAMED), "boat"),
        (record(id=NUMBER, name=TEXT, data=NAMED), ""),
    ],
)
def test_a_single_item_is_unwrapped(operation, answer, path):
    op = operation("GET /boats/{id}", answer)
    assert item_path(op) == path
    assert "name" in entity_schema(op).properties


@pytest.mark.parametrize(
    ("query", "envelope", "expected"),
    [
        (
            {"page": NUMBER, "per_page": described(NUMBER, "Rows a page (max 100).")},
            {"total_count": NUMBER},
            Paging("page", "page", "per_page", max_size=100, total="total_count"),
        ),
        ({"page": {**NUMBER, "default": 0}}, {}, Paging("page", "page", first=0)),
        (
            {"startAt": NUMBER, "maxResults": {**NUMBER, "maximum": 50}},
            {},
            Paging("offset", "startAt", "maxResults", max_size=50),
        ),
        (
            {"cursor": TEXT},
            {"meta": record(next_cursor=TEXT)},
            Paging("cursor", "cursor", next="meta.next_cursor"),
        ),
        (
            {"offset": described(TEXT, "An offset token.")},
            {"next_page": record(offset=TEXT)},
            Paging("cursor", "offset", next="next_page.offset"),
        ),
        (
            {"starting_after": TEXT, "limit": NUMBER},
            {"has_more": FLAG},
            Paging("after_id", "starting_after", "limit", next="id", more="has_more"),
        ),
        (
            {"$top": NUMBER, "$skip": NUMBER},
            {"@odata.nextLink": TEXT},
            Paging("offset", "$skip", "$top", next="@odata.nextLink"),
        ),
        ({"limit": NUMBER}, {}, Paging("link", size="limit")),
        ({"cursor": TEXT, "limit": NUMBER}, {}, BY_HAND),
        ({"offset": described(TEXT, "An opaque token.")}, {}, BY_HAND),
        ({"pageable": record(page=NUMBER)}, {}, BY_HAND),
        ({"from": NUMBER, "size": NUMBER}, {}, Paging("offset", "from", "size")),
        ({"from": NUMBER, "to": NUMBER, "size": NUMBER}, {}, None),
        ({"start": described(NUMBER, "Results since this Unix time.")}, {}, None),
        ({"after": {**TEXT, "format": "date-time"}}, {"next_cursor": TEXT}, None),
        ({"size": described(NUMBER, "Shoe size."), "count": FLAG}, {}, None),
    ],
)
def test_paging(operation, query, envelope, expected):
    op = operation("GET /boats", record(data=ROWS, **envelope), query=query)
    assert op.paging == expected


def test_a_cursor_can_travel_in_the_body(operation):
    answer = record(results=ROWS, next_cursor=TEXT)
    op = operation("POST /search", answer, body={"start_cursor": TEXT})
    assert op.paging == Paging(
        "cursor", "start_cursor", location="body", next="next_cursor"
    )


def test_a_write_is_never_paged(operation):
    assert operation("POST /boats", ROWS, query={"page": NUMBER}).paging is None


def test_every_way_to_move_is_hidden_and_filters_are_not(operation):
    query = dict.fromkeys(("starting_after", "ending_before", "harbour"), TEXT)
    op = operation("GET /boats", ROWS, query=query)
    assert {slot.name for slot in paging_slots(op)} == query.keys() - {"harbour"}


@pytest.mark.parametrize(
    ("name", "schema"),
    [
        ("start_at", described(TEXT, "Only those that leave after this time.")),
        ("start_at", {**TEXT, "format": "date"}),
        ("offset", described(NUMBER, "Hours from UTC.")),
        ("size", described(NUMBER, "Hull size.")),
        ("limit", described(NUMBER, "The credit limit.")),
        ("after_id", NUMBER),
    ],
)
def test_a_filter_that_is_called_as_paging_is_stays(operation, name, schema):
    op = operation("GET /boats", ROWS, query={"page": NUMBER, name: schema})
    assert {slot.name for slot in paging_slots(op)} == {"page"}


def test_a_page_that_has_a_title_is_no_page_of_rows(operation):
    query = {"page": described(TEXT, "Title of the wiki page.")}
    assert operation("GET /revisions", ROWS, query=query).paging is None


def test_what_is_created_in_a_collection_is_one_item(operation):
    rule = record(id=NUMBER, name=TEXT, statusRules=ROWS)
    assert operation("POST /rules", rule).rows is None

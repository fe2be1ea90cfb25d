import pytest

from tests.support.sketch import NAMED, NUMBER, TEXT, many, record
from toolc.facts.rows import entity_schema, item_path

FLAG, ROWS = {"type": "boolean"}, many(NAMED)
PAGED = {"query": {"offset": NUMBER}}
WIDE = dict.fromkeys("abcdefgh", TEXT)


# fmt: off
ANSWERS = [
    ("GET /boats", ROWS, {}, "", True),
    ("GET /boats", record(data=ROWS, has_more=FLAG, object=TEXT), {}, "data", True),
    ("GET /runs", record(total_count=NUMBER, workflow_runs=ROWS), {}, "workflow_runs", True),
    ("GET /boats", record(result=record(items=ROWS, total=NUMBER)), {}, "result.items", True),
    ("GET /boats", record(_embedded=record(ships=ROWS)), {}, "_embedded.ships", True),
    ("GET /boats", record(data=record(data=record(data=record(items=ROWS)))), {}, None, True),
    ("GET /boats/{id}/reviews", record(id=NUMBER, page=NUMBER, results=ROWS), {}, "results", False),
    ("GET /chat.history", record(messages=ROWS, has_more=FLAG, pins=NUMBER), {}, "messages", True),
    ("GET /boats", record(ok=FLAG, members=ROWS, cached=FLAG), {}, "members", False),
    ("GET /search", record(boats=ROWS, startAt=NUMBER, total=NUMBER, warningMessages=many(TEXT)), {}, "boats", True),
    ("GET /history", record(history=ROWS, since=TEXT, nextPageToken=TEXT), {}, "history", True),
    ("GET /fleet", record(boats=ROWS), {}, "boats", True),
    ("GET /fleet", record(hits=ROWS, scope=TEXT), {}, "hits", False),
    ("GET /fleet", record(items=ROWS, scope=TEXT), {}, None, False),
    ("GET /fleet", record(items=ROWS, scope=TEXT, total=NUMBER), {}, "items", False),
    # Words alone, and a second array that might be the list.
    ("GET /boats", record(boats=ROWS, a=TEXT, b=TEXT, c=TEXT), {}, "boats", False),
    ("GET /boats", record(boats=ROWS, a=TEXT, b=TEXT, c=TEXT, d=TEXT), {}, None, False),
    ("GET /boats", record(boats=ROWS, id=TEXT), {}, "boats", False),
    ("GET /boats", record(boats=ROWS, id=TEXT, owner=TEXT), {}, None, True),
    ("GET /boats", record(boats=ROWS, crews=ROWS), PAGED, "boats", False),
    # Structure, where no word is known.
    ("GET /boote", record(treffer=ROWS, gesamt=NUMBER), PAGED, "treffer", True),
    ("GET /boote", record(treffer=ROWS, gesamt=NUMBER), {}, None, False),
    ("GET /boote", record(treffer=many(TEXT), gesamt=NUMBER), PAGED, None, False),
    ("GET /boote", record(treffer=ROWS, andere=ROWS), PAGED, None, False),
    ("GET /boote", record(treffer=ROWS, id=TEXT, art=TEXT), PAGED, None, False),
    ("GET /boote", record(antwort=record(treffer=ROWS)), PAGED, "antwort.treffer", True),
    ("GET /fleet", record(afloat=ROWS, numberMatched=NUMBER), {}, "afloat", False),
    ("GET /status", record(check=ROWS, a=TEXT, b=TEXT), PAGED, "check", True),
    ("GET /status", record(check=ROWS, a=TEXT, b=TEXT, c=TEXT), PAGED, None, False),
    # Lists of plain values do not rival a page's one array of objects.
    ("GET /boat", record(ids=many(TEXT), result=ROWS, **WIDE), PAGED, "result", True),
    ("GET /boat", record(ids=many(TEXT), result=many({"type": "object"})), PAGED, "result", True),
    ("GET /boat", record(result=ROWS, crews=ROWS, **WIDE), PAGED, None, False),
    ("GET /builds/{id}/status", record(statuses=ROWS, **WIDE), PAGED, None, False),
    # One item.
    ("GET /boats/{id}", NAMED, {}, None, True),
    ("GET /boats/{name}", record(kind=TEXT, metadata=NAMED, ports=ROWS), {}, None, True),
    ("GET /boats", record(metadata=NAMED, items=ROWS), {}, None, False),
    ("GET /boats/{id}/rigging", record(rigging=record(sails=ROWS)), {}, None, False),
    ("GET /boats/{id}", record(id=NUMBER, name=TEXT, crew=ROWS), {}, None, True),
    ("GET /boats/{id}", record(id=NUMBER, data=ROWS, page=NUMBER, **WIDE), {}, None, True),
    ("GET /orders/{id}", record(id=NUMBER, items=ROWS, total=NUMBER, buyer=TEXT), {}, None, True),
    ("GET /builds/{id}/status", record(state=TEXT, statuses=ROWS, total=NUMBER), {}, None, False),
    ("GET /films/{id}/credits", record(id=NUMBER, cast=ROWS, crew=ROWS), {}, None, True),
    # A POST makes one item of its collection, unless it asks for a page.
    ("POST /rules", record(id=NUMBER, statusRules=ROWS), {}, None, True),
    ("POST /rules", record(id=NUMBER, statusRules=ROWS), PAGED, "statusRules", True),
    ("POST /rule/search", record(id=NUMBER, rules=ROWS), {}, "rules", False),
    # How much may stand beside the rows.
    ("GET /boats/{id}/log", record(id=NUMBER, items=ROWS, page=NUMBER, a=TEXT), {}, "items", False),
    ("GET /boats/{id}/log", record(id=NUMBER, items=ROWS, page=NUMBER, a=TEXT, b=TEXT), {}, None, True),
    ("GET /log", record(items=ROWS, offset=NUMBER, a=TEXT, b=TEXT, c=TEXT), {}, "items", False),
    ("GET /boats", record(id=NUMBER, items=ROWS, page=NUMBER, **WIDE), {}, "items", False),
    ("GET /log", record(id=NUMBER, data=ROWS, page=NUMBER, **dict.fromkeys("abcde", TEXT)), {}, "data", False),
    ("GET /log", record(id=NUMBER, data=ROWS, page=NUMBER, **dict.fromkeys("abcdef", TEXT)), {}, None, True),
    ("GET /fleet", record(afloat=ROWS, numberMatched=NUMBER, a=TEXT), {}, None, False),
    ("GET /fleet", record(boats=ROWS, a=TEXT, offset=NUMBER, total=NUMBER), {}, "boats", True),
    ("GET /fleet", record(boats=ROWS, a=TEXT, offset=NUMBER), {}, None, False),
    ("GET /fleet", record(boats=ROWS, crews=ROWS, has_more=FLAG), {}, None, False),
    ("GET /boats", record(data=record(data=record(items=ROWS))), {}, "data.data.items", True),
    ("GET /fleet", record(harbour=record(boats=ROWS, has_more=FLAG)), {}, "harbour.boats", True),
    ("GET /fleet", record(harbour=record(id=NUMBER, boats=ROWS)), {}, None, True),
    ("GET /fleet", record(a=record(boats=ROWS), b=NAMED), PAGED, None, True),
    ("GET /boats/{id}", record(rig=ROWS, a=TEXT), {}, None, True),
    ("GET /fleet.listAllBoats", record(a=TEXT, old_boats=ROWS), {}, "old_boats", False),
    # No schema.
    ("GET /boats", {"description": "Some."}, {}, "*", False),
    ("GET /boats", {"type": "object", "additionalProperties": TEXT}, PAGED, None, True),
    ("POST /boats", {"type": "object"}, PAGED, None, True),
    ("GET /boats", None, {}, "*", False),
    ("GET /boats/{id}", None, {}, None, True),
    ("GET /boats/{id}", None, PAGED, "*", False),
    ("POST /boats", None, {}, None, True),
    ("GET /boats", {"type": "object"}, {}, None, True),
    ("GET /boats", {"type": "object"}, PAGED, "*", False),
]
# fmt: on


@pytest.mark.parametrize(("key", "answer", "takes", "rows", "sure"), ANSWERS)
def test_rows(operation, key, answer, takes, rows, sure):
    fact = operation(key, answer, **takes).facts.rows
    assert (fact.value, fact.sure) == (rows, sure)
    assert fact.source == "spec" or not sure
    assert f"`{rows}`" in fact.reason or rows in (None, "", "*")


def test_an_example_stands_in_for_a_schema_and_text_is_no_list(operation):
    def answering(kind, content):
        responses = {"200": {"description": "OK", "content": {kind: content}}}
        return operation("GET /boats", responses=responses)

    op = answering("application/json", {"example": {"data": [{"name": "Ark"}]}})
    assert (op.rows, list(entity_schema(op).properties)) == ("data", ["name"])
    assert answering("text/csv", {}).facts.rows.value is None


@pytest.mark.parametrize(
    ("schema", "example", "rows", "row"),
    [
        (record(ok=FLAG), {"ok": True, "boats": [{"a": 1}, {"b": 1}]}, "boats", ["a"]),
        (record(boats=ROWS), {"data": [{"a": 1}]}, "boats", ["id", "name"]),
        (ROWS, [{"a": 1}], "", ["id", "name"]),
        ({}, {"result": {"items": [{"a": 1}]}}, "result.items", ["a"]),
        ({}, {"data": []}, "data", []),
    ],
)
def test_an_example_counts_only_where_the_schema_says_nothing(
    operation, schema, example, rows, row
):
    content = {"application/json": {"schema": schema, "example": example}}
    op = operation(
        "GET /boats", responses={"200": {"description": "", "content": content}}
    )
    assert (op.rows, list(entity_schema(op).properties)) == (rows, row)


@pytest.mark.parametrize(("path", "rows"), [("/session", None), ("/sessions", "*")])
def test_an_answer_that_is_all_headers_is_no_list(operation, path, rows):
    answer = {"description": "", "headers": {"X-User": {"schema": TEXT}}}
    assert operation(f"GET {path}", responses={"200": answer}).facts.rows.value == rows


@pytest.mark.parametrize(
    ("answer", "path"),
    [
        (record(data=NAMED, meta=record(took=NUMBER)), "data"),
        (record(boat=NAMED), "boat"),
        (record(my_old_boat=NAMED), "my_old_boat"),
        (record(ok=FLAG, vessel=NAMED), "vessel"),
        (record(owner=NAMED), ""),
        (record(boat=NAMED, owner=NAMED), ""),
        (record(data=TEXT), ""),
        (record(id=NUMBER, data=NAMED), ""),
    ],
)
def test_a_single_item_is_unwrapped(operation, answer, path):
    op = operation("GET /boats/{id}", answer)
    assert item_path(op) == path
    assert ("name" in entity_schema(op).properties) == bool(path)

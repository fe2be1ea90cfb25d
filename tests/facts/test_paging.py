import json
from contextlib import nullcontext

import pytest

from tests.support.packages import build_package
from tests.support.paging_styles import STYLES
from tests.support.sketch import (
    NAMED,
    NUMBER,
    TEXT,
    call,
    described,
    document,
    many,
    record,
)
from toolc.config.model import PagingConfig
from toolc.diagnostics import InputError, Place
from toolc.facts.list_settings import read_ignores, read_paging, read_rows
from toolc.facts.overrides import as_config
from toolc.facts.paging import is_read_whole, paging_slots
from toolc.runtime import Paging

FLAG, ROWS = {"type": "boolean"}, many(NAMED)
BY_HAND = Paging(by_hand=True)


def number(description="", **rules):
    return {**NUMBER, "description": description, **rules}


# fmt: off
PAGINGS = [
    ({}, {}, None, True),
    ({"page": NUMBER, "per_page": number("Rows a page (max 100).")}, {"total_count": NUMBER}, Paging(page="page", size="per_page", max_size=100, total="total_count"), True),
    ({"page": NUMBER, "offset": NUMBER}, {"last": FLAG, "total": NUMBER}, Paging(page="page", last="last", total="total"), True),
    ({"page": NUMBER}, {"last": TEXT, "has_more": NUMBER, "total": TEXT}, Paging(page="page"), True),
    ({"page": NUMBER}, {"meta": record(total=NUMBER)}, Paging(page="page", total="meta.total"), True),
    ({"page": NUMBER}, {"price": record(total=NUMBER)}, Paging(page="page"), True),
    ({"page": NUMBER}, {"pages": record(total=NUMBER)}, Paging(page="page"), True),
    # Where the count starts.
    ({"page": number(default=0)}, {}, Paging(page="page", first=0), True),
    ({"page": number(default=1, minimum=0)}, {}, Paging(page="page", first=1), True),
    ({"page": number(minimum=0)}, {}, Paging(page="page"), True),
    ({"page": number(minimum=1)}, {}, Paging(page="page", first=1), True),
    ({"page": number(exclusiveMinimum=0)}, {}, Paging(page="page", first=1), True),
    ({"page": number("Zero-based.", default=1)}, {}, Paging(page="page", first=0), True),
    ({"startIndex": number("Starts at 1.")}, {}, Paging(offset="startIndex", first=1), True),
    # The size's own rules.
    ({"skip": NUMBER, "limit": number(maximum=50, minimum=5, default=20)}, {}, Paging(offset="skip", size="limit", max_size=50, min_size=5, default_size=20), True),
    ({"skip": NUMBER, "limit": number(exclusiveMaximum=50)}, {}, Paging(offset="skip", size="limit", max_size=49), True),
    ({"skip": NUMBER, "limit": number(enum=[50, 0, 10])}, {}, Paging(offset="skip", size="limit", max_size=50, sizes=(10, 50)), True),
    ({"skip": NUMBER, "limit": number(multipleOf=10, minimum=15, maximum=40)}, {}, Paging(offset="skip", size="limit", max_size=40, min_size=15, sizes=(20, 30, 40)), True),
    ({"skip": NUMBER, "limit": {**TEXT, "enum": ["all"]}}, {}, Paging(offset="skip"), True),
    ({"skip": NUMBER, "limit": number(maximum=2**31)}, {}, Paging(offset="skip", size="limit"), True),
    ({"skip": NUMBER, "count": NUMBER}, {}, Paging(offset="skip", size="count"), True),
    ({"skip": NUMBER, "limit": number(enum=[1, 20, 80], maximum=20)}, {}, Paging(offset="skip", size="limit", max_size=20, sizes=(1, 20)), True),
    ({"skip": NUMBER, "limit": number(multipleOf=2)}, {}, Paging(offset="skip", size="limit", max_size=40, sizes=tuple(range(2, 41, 2))), True),
    ({"skip": NUMBER, "limit": number(multipleOf=3, maximum=8)}, {}, Paging(offset="skip", size="limit", max_size=8, sizes=(3, 6)), True),
    ({"skip": NUMBER, "limit": number(minimum=-1, maximum=-1, default=0)}, {}, Paging(offset="skip", size="limit"), True),
    ({"skip": NUMBER, "limit": number(exclusiveMinimum=4, maximum=100_000)}, {}, Paging(offset="skip", size="limit", min_size=5, max_size=100_000), True),
    ({"skip": NUMBER, "limit": number("Up to 1,000.")}, {}, Paging(offset="skip", size="limit"), True),
    ({"skip": NUMBER, "limit": number("How many boats a call is to give back, whatever their name.")}, {}, Paging(offset="skip", size="limit"), True),
    ({"per_page": NUMBER, "perPage": NUMBER, "paginationOffset": NUMBER}, {}, Paging(offset="paginationOffset", size="per_page"), True),
    # Offsets under doubtful names.
    ({"start": NUMBER, "from": NUMBER, "size": NUMBER}, {}, Paging(offset="start", size="size"), True),
    ({"first": number("The first so many results.")}, {}, Paging(size="first"), False),
    ({"start": TEXT, "limit": NUMBER}, {}, Paging(size="limit"), False),
    ({"page": NUMBER, "start": NUMBER, "size": NUMBER}, {}, Paging(page="page", size="size"), True),
    ({"page": number("The index of the page, by id.")}, {}, Paging(page="page"), True),
    ({"page": number(minimum=2)}, {}, Paging(page="page"), True),
    ({"number": NUMBER}, {}, None, True),
    ({"from": NUMBER, "size": NUMBER}, {}, Paging(offset="from", size="size"), True),
    ({"first": NUMBER, "max": NUMBER}, {}, Paging(offset="first", size="max"), True),
    ({"start": number("Index of the first row.")}, {}, Paging(offset="start"), True),
    ({"from": NUMBER, "to": NUMBER, "size": NUMBER}, {}, None, True),
    ({"first": NUMBER}, {}, None, True),
    ({"start": number("Results since this Unix time.")}, {}, None, True),
    ({"size": number("Shoe size."), "count": FLAG}, {}, None, True),
    ({"page": described(TEXT, "Title of the wiki page.")}, {}, None, True),
    # Tokens and links.
    ({"cursor": TEXT}, {"meta": record(next_cursor=TEXT)}, Paging(cursor="cursor", next="meta.next_cursor"), True),
    ({"cursor": TEXT, "offset": NUMBER}, {"next_cursor": TEXT}, Paging(cursor="cursor", offset="offset", next="next_cursor"), True),
    ({"cursor": TEXT, "offset": NUMBER}, {}, Paging(offset="offset"), True),
    ({"offset": described(TEXT, "An offset token.")}, {"next_page": record(offset=TEXT)}, Paging(cursor="offset", next="next_page.offset"), True),
    ({"offset": TEXT}, {"offset": TEXT}, Paging(cursor="offset", offset="offset", next="offset"), True),
    ({"batch": TEXT}, {"next_batch": TEXT}, Paging(cursor="batch", next="next_batch"), True),
    ({"due": {**TEXT, "format": "date"}}, {"next_due": TEXT}, None, True),
    ({"after": {**TEXT, "format": "date-time"}}, {"next_cursor": TEXT}, None, True),
    ({"after": TEXT}, {}, None, True),
    ({"after": TEXT, "limit": NUMBER}, {}, Paging(cursor="after", size="limit", by_hand=True), False),
    ({"next": TEXT}, {}, None, True),
    ({"cursor": described(TEXT, "From the Link header.")}, {}, Paging(cursor="cursor", next="header:link"), True),
    ({"next": TEXT}, {"next": TEXT}, Paging(cursor="next", next="next"), True),
    ({"starting_after": TEXT}, {"has_more": FLAG}, Paging(after="starting_after", row_key="id", more="has_more"), True),
    ({"search_after": TEXT}, {}, Paging(after="search_after", row_key="sort"), True),
    ({"$top": NUMBER, "$skip": NUMBER}, {"@odata.nextLink": TEXT}, Paging(offset="$skip", size="$top", next="@odata.nextLink"), True),
    ({}, {"links": record(next=record(href=TEXT))}, Paging(next="links.next.href"), True),
    ({"pageable": record(page=NUMBER)}, {}, Paging(page="page", within="pageable", by_hand=True), True),
    ({"page": record(number=NUMBER, size=NUMBER)}, {}, Paging(page="number", size="size", within="page", by_hand=True), True),
    ({"payload": record(offset=NUMBER, limit=NUMBER)}, {}, Paging(offset="offset", size="limit", within="payload", by_hand=True), True),
    ({"zone": record(offset=NUMBER, name=TEXT)}, {}, None, True),
    ({"after_id": TEXT, "page": NUMBER}, {}, Paging(page="page"), True),
    ({"after_id": TEXT, "skip": NUMBER}, {}, Paging(offset="skip"), True),
    ({"after_id": TEXT, "cursor": TEXT}, {"next": TEXT}, Paging(cursor="cursor", next="next"), True),
    ({"offset": NUMBER}, {"offset": TEXT}, Paging(offset="offset"), True),
    ({"page": NUMBER}, {"next_page": NUMBER}, Paging(page="page"), True),
    ({"limit": NUMBER, "options": record(cursor=TEXT)}, {"next": TEXT}, Paging(cursor="cursor", next="next", within="options", by_hand=True), True),
    # The way on is not known.
    ({"limit": NUMBER}, {}, Paging(size="limit"), False),
    ({"cursor": TEXT, "limit": NUMBER}, {}, Paging(cursor="cursor", size="limit", by_hand=True), False),
    ({"offset": described(TEXT, "An opaque token.")}, {}, Paging(cursor="offset", by_hand=True), False),
    ({"paging": record(a=TEXT)}, {}, BY_HAND, False),
    ({"page_start": TEXT}, {}, BY_HAND, False),
    ({"k": described(TEXT, "Leads to the next page.")}, {}, BY_HAND, False),
    ({"page_id": TEXT, "pagination": FLAG}, {}, None, True),
]
# fmt: on


@pytest.mark.parametrize(("query", "envelope", "expected", "sure"), PAGINGS)
def test_paging(operation, query, envelope, expected, sure):
    fact = operation(
        "GET /boats", record(data=ROWS, **envelope), query=query
    ).facts.paging
    assert (fact.value, fact.sure) == (expected, sure)
    assert fact.source == ("spec" if sure else "guess")
    if expected and expected.parameter and sure:
        assert f"`{expected.parameter}`" in fact.reason


@pytest.mark.parametrize(
    ("row", "key"),
    [
        ("uuid boatId ID", "ID"),
        ("uuid boatId", "boatId"),
        ("uuid", "uuid"),
        ("a", "id"),
    ],
)
def test_a_list_that_moves_by_ids_takes_the_rows_own(operation, row, key):
    rows = many(record(**dict.fromkeys(row.split(), TEXT)))
    assert operation("GET /boats", rows, query={"after_id": TEXT}).paging.row_key == key


@pytest.mark.parametrize(("answer", "cursor"), [(ROWS, None), (None, "after")])
def test_a_lone_after_may_page_only_an_undescribed_answer(operation, answer, cursor):
    paging = operation("GET /boats", answer, query={"after": TEXT}).paging
    assert (paging and paging.cursor) == cursor


def test_the_reason_names_what_pages_the_list(operation):
    op = operation("GET /boats", record(data=ROWS, next=TEXT), query={"cursor": TEXT})
    assert op.facts.paging.reason == (
        "It takes `cursor`, and its answer gives the next page in `next`."
    )


def test_values_in_a_body_keep_their_type(operation):
    op = operation("POST /search", ROWS, body={"page": TEXT, "pageSize": NUMBER})
    assert op.paging == Paging(
        page="page", size="pageSize", location="body", as_text=("page",)
    )


def test_a_required_position_is_sent_and_a_required_cursor_is_asked_for(operation):
    def paging(name, schema):
        answer = record(data=ROWS, next=TEXT)
        return operation(
            "GET /boats", answer, query={name: schema}, required=[name]
        ).facts.paging

    assert paging("page", NUMBER).value.required
    assert paging("cursor", TEXT).value.by_hand
    assert not paging("cursor", TEXT).sure


def test_a_write_and_an_item_are_never_paged(operation):
    assert operation("DELETE /boats", ROWS, query={"page": NUMBER}).paging is None
    assert operation("GET /boats/{id}", NAMED, query={"page": NUMBER}).paging is None


@pytest.mark.parametrize(
    ("answer", "query", "hidden", "whole"),
    [
        (
            ROWS,
            "starting_after ending_before harbour",
            "starting_after ending_before",
            True,
        ),
        (ROWS, "page offset limit harbour", "page offset limit", True),
        (ROWS, "page after_id", "page", True),
        (ROWS, "limit", "limit", True),
        (ROWS, "cursor limit", "", True),
        (record(data=ROWS), "cursor limit", "", False),
        (None, "page limit", "", True),
    ],
)
def test_what_toolc_drives_is_hidden(operation, answer, query, hidden, whole):
    op = operation("GET /boats", answer, query=dict.fromkeys(query.split(), TEXT))
    assert {slot.name for slot in paging_slots(op)} == set(hidden.split())
    assert is_read_whole(op) == whole


@pytest.mark.parametrize(
    ("name", "schema"),
    [
        ("start_at", described(TEXT, "Only those that leave after this time.")),
        ("start_at", {**TEXT, "format": "date"}),
        ("offset", described(NUMBER, "Hours from UTC.")),
        ("size", described(NUMBER, "Hull size.")),
        ("limit", described(NUMBER, "The credit limit.")),
    ],
)
def test_a_filter_that_is_called_as_paging_is_stays(operation, name, schema):
    op = operation("GET /boats", ROWS, query={"page": NUMBER, name: schema})
    assert {slot.name for slot in paging_slots(op)} == {"page"}


def test_each_fact_pasted_as_config_gives_the_same_code(tmp_path):
    operations = {
        f"{it.method} /kind{n}/boats/search": it.operation()
        for n, it in enumerate(STYLES.values())
    }
    spec = document({**operations, "GET /boats/{id}": call(NAMED)})
    found = build_package(spec, tmp_path / "found").built
    tools = {
        key: {
            it: as_config(it, getattr(op.facts, it).value) for it in ("rows", "paging")
        }
        for key, op in found.toolset.api.operations.items()
    }
    config = {"tools": json.loads(json.dumps(tools))}
    told = build_package(spec, tmp_path / "told", config=config).built
    for path, text in found.files.items():
        assert told.files[path] == text or not path.startswith(
            ("tools/", "schemas/full/")
        )
    sources = {op.facts.paging.source for op in told.toolset.api.operations.values()}
    assert sources == {"config"}


def configured(folder, **settings):
    answer = record(treffer=ROWS, andere=ROWS, gesamt=NUMBER)
    query = {"seite": NUMBER, "menge": number(maximum=9), "page": NUMBER}
    spec = document({"GET /boote": call(answer, query=query)})
    return build_package(spec, folder, config={"tools": {"GET /boote": settings}})


def test_config_makes_a_list_of_what_no_word_gives_away(tmp_path):
    paging = {"page": "seite", "size": "menge", "total": "header:X-Gesamt"}
    package = configured(tmp_path, rows="treffer", paging=paging)
    op = package.built.toolset.api.operations["GET /boote"]
    assert op.paging == Paging(
        page="seite", size="menge", max_size=9, total="header:x-gesamt"
    )
    assert {"seite", "menge"} < {slot.name for slot in paging_slots(op)}


@pytest.mark.parametrize(
    ("rows", "is_taken"),
    [("open.rows", True), ("a.open.rows", True), ("a.rows", False), ("b.rows", False)],
)
def test_config_may_name_rows_where_the_spec_is_silent(operation, rows, is_taken):
    unsaid = {"type": "object"}
    op = operation("GET /boats", record(crews=ROWS, open=unsaid, a=record(open=unsaid)))
    with nullcontext() if is_taken else pytest.raises(InputError):
        assert read_rows(op, rows, Place("")) == rows


def test_config_names_the_parameters_of_one_place(operation):
    op = operation("POST /search", ROWS, query={"p": NUMBER}, body={"n": NUMBER})
    said = PagingConfig(size="n", max_size=1, total="header: X-All", more=False)
    assert read_paging(op, said, Place("")) == Paging(
        size="n", max_size=1, total="header:x-all", more=False, location="body"
    )
    with pytest.raises(InputError, match="together"):
        read_paging(op, PagingConfig(page="p", size="n"), Place(""))


def test_only_an_optional_parameter_can_be_ignored(operation):
    op = operation("GET /docks/{id}/boats", ROWS, query={"sort": TEXT})
    assert read_ignores(op, ["sort"], Place("")) == ("sort",)
    with pytest.raises(InputError, match="no optional parameter 'id'"):
        read_ignores(op, ["sort", "id"], Place(""))


@pytest.mark.parametrize(
    "settings", [{"rows": False}, {"rows": "andere", "paging": False}]
)
def test_config_can_leave_the_parameters_to_the_model(tmp_path, settings):
    op = configured(tmp_path, **settings).built.toolset.api.operations["GET /boote"]
    assert (op.rows, op.paging) == (settings["rows"] or None, None)


@pytest.mark.parametrize(
    ("rows", "paging", "words"),
    [
        ("trefer", False, "Did you mean 'treffer'"),
        (".", False, "Its arrays are at: andere, treffer"),
        (False, {"page": "seite"}, "Say where its rows are"),
        ("treffer", {"page": "seit"}, "no parameter of GET /boote.*\n.*'seite'"),
        ("treffer", {"page": "seite", "location": "body"}, "It takes none there"),
        ("treffer", {"page": "seite", "offset": "menge"}, "Keep one"),
        ("treffer", {"max_size": 0}, "less than 1"),
        ("treffer", {"max_size": -1}, "less than 1"),
        ("treffer", {"total": "gessamt"}, "Did you mean 'gesamt'"),
        ("treffer", {"pages": "seite"}, "Did you mean 'page'"),
    ],
)
def test_a_mistake_in_config_is_refused_with_its_place(tmp_path, rows, paging, words):
    with pytest.raises(InputError, match=f"(?s)config.json.*{words}"):
        configured(tmp_path, rows=rows, paging=paging)

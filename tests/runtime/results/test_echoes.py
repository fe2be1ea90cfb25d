"""A bulk write's result tells of every row, and never invites the write again."""

import pytest

from tests.support.designed import designed
from tests.support.sketch import NUMBER, TEXT, call, many, record

WIDE = [f"field_{letter}" for letter in "abcdefghijklmnop"]
ROW = record(id=NUMBER, state=TEXT, error=TEXT, **dict.fromkeys(WIDE, TEXT))
ROWS = [
    {"id": n, "state": "open", **{it: f"{it} value {n}" for it in WIDE}}
    for n in range(60)
]
ROWS[-1] |= {"state": "failed", "error": "It is locked. " * 9}
BARE, WRAPPED = "POST /orders/bulk", "POST /orders/import"


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    operations = {BARE: call(many(ROW)), WRAPPED: call(record(results=many(ROW)))}
    return designed(tmp_path_factory.mktemp("echoes"), operations)


@pytest.fixture(params=[BARE, WRAPPED])
def write(request, package, server):
    def write(rows, **given):
        server.on("POST *", rows if request.param == BARE else {"results": rows})
        with package.toolbox(server.url, max_tokens=2000) as box:
            name = package.entry(request.param)["name"]
            return box.call_sync(name, {"dry_run": False, **given})

    return write


def test_wide_rows_lose_fields_before_any_row_is_lost(write):
    result = write(ROWS)
    assert len(result.data["rows"]) == result.data["total"] == 60
    assert "failed" in result.text and "It is locked." in result.text
    assert "field_p" in result.data["next_step"]


def test_fields_are_those_of_the_rows(write):
    assert write(ROWS, fields=["id"]).data == {
        "columns": ["id"],
        "rows": [[n] for n in range(60)],
        "total": 60,
    }


def test_rows_that_no_read_could_find_stay_whole(write):
    result = write([{it: row[it] for it in WIDE} for row in ROWS]).data
    assert result["columns"] == WIDE and result["shown"] < 60
    assert "do not write again" in result["next_step"]

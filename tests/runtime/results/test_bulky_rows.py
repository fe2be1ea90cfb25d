"""Lists whose rows are mostly links, numbers or lines of a log."""

import pytest

from tests.support.designed import designed
from tests.support.reading import rows
from tests.support.showing import shown
from tests.support.sketch import NUMBER, TEXT, call, many, record
from toolc.runtime.response import Response
from toolc.runtime.results.envelopes import find_rows

HOME = "http://maps.example"


def link(relation, href):
    return {"rel": relation, "title": f"The {relation}", "href": href}


@pytest.mark.parametrize(
    ("says", "paged", "found"),
    [
        ({"links": [link("next", "/wells?from=1")]}, False, "wells"),
        ({"numberMatched": 9}, True, "wells"),
        ({"links": [link("self", "/wells")]}, False, ""),
    ],
)
def test_a_reply_that_says_it_is_a_page_is_one_whatever_else_it_says(
    says, paged, found
):
    facts = {"crs": "WGS84", "licence": "CC0", "survey": "2026", "unit": "m"}
    assert find_rows({"wells": [{"id": 1}], **facts, **says}, paged) == found


def test_links_that_only_lead_around_the_api_go_without_mention():
    around = [link("self", f"{HOME}/wells/1"), link("root", f"{HOME}?f=json")]
    well = {"id": 1, "name": "Old well", "links": around}
    assert shown(Response(well, url=f"{HOME}/wells/1")) == {"id": 1, "name": "Old well"}
    well["links"] += [link("approve", f"{HOME}/ok"), link("self", f"{HOME}.org/1")]
    assert len(shown(Response(well, url=f"{HOME}/wells/1"))["links"]) == 2


def test_long_arrays_of_numbers_give_way_to_the_other_rows():
    def lakes(points):
        outline = [[n / 7, n / 9] for n in range(points)]
        return [{"id": n, "name": f"Lake {n}", "outline": outline} for n in range(3)]

    result = shown(lakes(2000))
    assert [row["outline"] for row in rows(result)] == ["[cut: 4000 more numbers]"] * 3
    assert result["total"] == 3 and "`fields`" in result["next_step"]
    assert len(rows(shown(lakes(2000), fields=["outline"]))[0]["outline"]) > 100
    assert rows(shown(lakes(101))) == lakes(101)


def test_a_search_reads_a_log_of_rows_to_its_end(tmp_path, server):
    line = record(timestamp=TEXT, event=TEXT)
    paging = {"offset": NUMBER, "limit": {**NUMBER, "maximum": 100}}
    package = designed(tmp_path, {"GET /logs": call(many(line), query=paging)})
    log = [{"timestamp": f"t{n}", "event": f"batch {n} ok"} for n in range(250)]
    log[240]["event"] = "pool exhausted"

    def page(request):
        start = int(request.query.get("offset", 0))
        return log[start : start + int(request.query["limit"])]

    server.on("GET /logs", page)
    with package.toolbox(server.url) as box:
        name = package.entry("GET /logs")["name"]
        found = box.call_sync(name, {"search": "POOL", "context_lines": 0}).data
        assert len(rows(box.call_sync(name, {}).data)) == 30
    assert (found["lines"], found["total_lines"]) == ("241: t240 pool exhausted", 250)


def test_a_line_of_a_log_names_what_wrote_it(tmp_path, server):
    uuid = {**TEXT, "format": "uuid"}
    ids = [f"0000000{n}-1111-4222-8333-444444444444" for n in range(3)]
    line = record(timestamp=TEXT, level=TEXT, message=TEXT, flow_id=uuid, task_id=uuid)
    things = call(many(record(id=uuid, name=TEXT)))
    reads = {"GET /logs": call(many(line)), "GET /flows": things, "GET /tasks": things}
    one = call(record(id=uuid, name=TEXT))
    package = designed(
        tmp_path, reads | {"GET /flows/{id}": one, "GET /tasks/{id}": one}
    )
    server.on(
        "GET /*s",
        [
            {"id": it, "name": name}
            for it, name in zip(ids, ["nightly", "fetch", "load"], strict=True)
        ],
    )
    said = {"timestamp": "t", "level": "error", "flow_id": ids[0]}
    log = [
        said | {"message": text, "task_id": ids[n]}
        for n, text in ((1, "slow"), (2, "full"))
    ]
    server.on("GET /logs", log)
    with package.toolbox(server.url) as box:
        given = {"search": "full", "context_lines": 0}
        found = box.call_sync(package.entry("GET /logs")["name"], given).data
    assert found["lines"] == '2: t error full task="load"'
    assert found["in_every_line"] == {"flow": "nightly"}

"""A concise result keeps why something failed, and a long list loses nothing unsaid."""

import pytest

from tests.support.designed import designed
from tests.support.reading import rows
from tests.support.showing import shown
from tests.support.sketch import NUMBER, TEXT, call, many, record

WHY = "disk full"


@pytest.mark.parametrize(
    "held",
    [
        {"state": {"id": 3, "name": "Failed", "message": WHY}},
        {"last_job": {"id": 3, "name": "nightly", "error_message": WHY}},
        {"run": {"title": "t", "step": {"worker": {"exception": WHY}}}},
        {f"field_{n}": n or "x" for n in range(50)} | {"zz_last_stderr": WHY},
    ],
)
def test_why_a_row_failed_stays(held):
    assert WHY in str(rows(shown([{"id": 1, "name": "a", **held}])))


def test_a_shape_keeps_a_states_message_and_no_other(tmp_path, server):
    told = record(id=NUMBER, name=TEXT, message=TEXT)
    run = record(id=NUMBER, name=TEXT, state=told, template=told)
    package = designed(tmp_path, {"GET /runs": call(many(run))})
    held = {"id": 2, "name": "n", "message": WHY}
    server.on("GET /runs", [{"id": 1, "name": "a", "state": held, "template": held}])
    with package.toolbox(server.url) as box:
        [row] = rows(box.call_sync("x_list_runs").data)
    assert (row["state"]["message"], row["template"]) == (WHY, "n")


def test_a_long_list_says_once_what_its_rows_say_twice():
    def run(n):
        times = ("start", "end", "first_seen", "last_seen_by_us")
        moments = {f"{it}_at": f"2030-01-{n}T0{h}:00:00Z" for h, it in enumerate(times)}
        tags = [{"name": f"t{n}", "run_id": f"r{n}", "created_at": "2030-01-01"}]
        return {
            "run_id": f"r{n}",
            "queued_at": moments["start_at"],
            "tags": tags,
            **moments,
        }

    body = [run(n) for n in range(10, 22)]
    result = shown(body)
    assert result["same_as"] == {"queued_at": "start_at"}
    assert {"last_seen_by_us_at", "tags.run_id"} <= {*result["left_out"]}
    assert [it["queued_at"] for it in rows(result)] == [it["queued_at"] for it in body]
    assert rows(result)[0]["tags"] == ["t10"]
    assert "same_as" not in shown(body, fields=["queued_at"])


def test_a_row_keeps_a_point_and_leaves_out_a_long_outline():
    point = {"type": "Point", "coordinates": [1.5, 2.5]}
    ring = {"type": "Polygon", "coordinates": [[[n, n] for n in range(50)]]}
    result = shown([{"name": "a", "geometry": it} for it in (point, ring)])
    assert [it["geometry"] for it in rows(result)] == [point, {"type": "Polygon"}]
    assert result["left_out"] == ["geometry.coordinates"]

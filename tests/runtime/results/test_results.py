"""The cap, honest lists, large text and the parts of a workflow's result."""

import json
import random
import re
from base64 import b64encode

import pytest

from tests.support.reading import rows
from tests.support.showing import rendered, shown
from tests.support.texts import real_tokens
from toolc.runtime.response import Response
from toolc.runtime.results.render import images
from toolc.runtime.results.shapes import ANY, Reply, Shape
from toolc.runtime.tokens import estimate
from toolc.runtime.values import to_json

LOG = "".join(f"step {n} took {n * 7919 % 1000} ms\n" for n in range(1, 8001))


def listed(items, start=0, **more):
    def cursor_after(count):
        return str(start + count)

    return Response(items, items=items, cursor_after=cursor_after, **more)


def test_an_empty_reply_says_that_it_worked():
    assert shown(Response(None, 204)) == {"ok": True, "status": 204}


@pytest.mark.parametrize("key", ["error", "truncated", "next_step", "would_do"])
def test_an_apis_own_field_is_not_taken_for_ours(key):
    assert shown({"name": "a", key: "x"}) == {"result": {"name": "a", key: "x"}}


def test_notes_never_overwrite_a_field():
    result = shown({"outcome": "won"}, notes={"outcome": "pending"})
    assert result == {"result": {"outcome": "won"}, "outcome": "pending"}


def test_a_list_with_more_pages_says_how_to_go_on():
    result = shown(listed([{"n": 1}], more=True, total=90))
    assert (result["shown"], result["total"], result["cursor"]) == (1, 90, "1")
    assert result["truncated"]
    assert "1 of 90" in result["next_step"]


def test_no_row_is_skipped_or_repeated_across_cuts():
    everything = [{"id": n, "name": f"Row number {n}"} for n in range(3000)]
    seen, start = [], "0"
    while start:
        result = shown(listed(everything[int(start) :], int(start)))
        assert real_tokens(to_json(result)) <= 8000
        seen += rows(result)
        start = result.get("cursor")
    assert seen == everything


def test_a_row_larger_than_the_cap_is_cut_and_passed():
    result = shown(listed([{"text": LOG}, {"text": "short"}]))
    assert (result["shown"], result["cursor"]) == (1, "1")
    assert "[cut:" in rows(result)[0]["text"]


def test_a_next_step_names_only_arguments_that_the_tool_has():
    result = shown({"body": LOG}, offers=())
    assert result["truncated"]
    assert not re.search("search|fields|cursor", result["next_step"])


@pytest.mark.parametrize(("form", "cap"), [("concise", 8000), ("detailed", 25_000)])
def test_a_cut_text_can_be_read_on(form, cap):
    first = shown(LOG, response_format=form)
    assert cap * 0.7 < real_tokens(to_json(first)) <= cap
    last = int(first["text"].splitlines()[-2].split()[1])
    following = re.search(r'search="(lines [\d-]+)"', first["next_step"])[1]
    assert shown(LOG, search=following)["lines"].startswith(
        f"{last + 1}: step {last + 1} "
    )


@pytest.mark.parametrize(
    ("whole", "wrap", "unwrap"),
    [
        (LOG[:9000], lambda it: it, lambda it: it["text"]),
        ("word " * 2000, lambda it: {"body": it}, lambda it: it["body"]),
        (
            [{"id": n} for n in range(900)],
            lambda it: {"state": "ok", "lines": it},
            lambda it: it["lines"],
        ),
    ],
    ids=["reply", "field", "table"],
)
def test_fields_reads_on_through_any_cut(whole, wrap, unwrap):
    seen, form = whole[:0], {"max_tokens": 1200, "offers": ["fields"]}
    for _ in range(20):
        result = shown(wrap(whole), **form)
        part = unwrap(result)
        if isinstance(part, str):
            kept = part.partition("[cut:")[0]
            seen += kept if "\n" in whole else kept.removesuffix("\n")
        else:
            seen += [{"id": row[0]} for row in part["rows"] if isinstance(row, list)]
        if "next_step" not in result:
            break
        form["fields"] = json.loads(
            re.search(r"fields=(.*) to", result["next_step"])[1]
        )
    assert seen == whole


def test_search_is_literal_and_numbers_each_line_once():
    result = shown("a\r\nb.*\r\nc\r\nB.*\r\nd\r\ne\r\n", search="b.*", context_lines=1)
    lines = "1- a\n2: b.*\n3- c\n4: B.*\n5- d"
    assert result == {"matches": 2, "total_lines": 6, "lines": lines}
    assert shown("a", search="z")["matches"] == 0


def test_search_shows_the_place_in_an_endless_line():
    lines = shown(f"{'a ' * 9000}needle{' b' * 9000}", search="needle")["lines"]
    assert "a needle b" in lines
    assert len(lines) < 500


def test_search_reaches_into_an_encoded_field():
    file = {
        "name": "a",
        "encoding": "base64",
        "content": b64encode(LOG.encode()).decode(),
    }
    found = shown(file, search="step 7999 ", context_lines=0)["content"]
    assert found["lines"] == "7999: step 7999 took 81 ms"


def test_the_callers_search_replaces_the_workflows_and_leaves_records_whole():
    log = Response("ok\nERROR x\nWARN y").search("ERROR", context_lines=0)
    reply = Reply(
        None, {"run": ANY.one(Response({"body": "a\nb"})), "log": ANY.one(log)}
    )
    assert rendered(reply)["log"]["lines"] == "2: ERROR x"
    result = rendered(reply, search="warn")
    assert (result["log"]["lines"], result["run"]) == ("3: WARN y", {"body": "a\nb"})


def test_a_body_that_was_not_read_to_its_end_says_so():
    assert shown(Response("start", cut=True))["truncated"]


def test_binary_is_described_and_a_picture_offered():
    picture = Response(b"\x89PNG....", media_type="image/png")
    assert shown(picture) == {"binary": True, "media_type": "image/png", "bytes": 8}
    assert [it.data for it in images(Reply(ANY.one(picture)))] == [picture.data]
    assert not images(Reply(ANY.one(Response(b"PK", media_type="application/zip"))))


def test_a_large_part_leaves_room_for_the_small_ones():
    parts = {
        "log": ANY.one(Response(LOG)),
        "files": ANY.many(
            Response(items=[{"n": 1}], more=True, rest_tool="list_files")
        ),
        "run": ANY.one(Response({"state": "failed"})),
        "skipped": ANY.one(Response(absent=True)),
        "count": 0,
    }
    result = rendered(Reply(None, parts))
    assert (result["run"], result["count"]) == ({"state": "failed"}, 0)
    assert "skipped" not in result
    assert "list_files" in result["next_step"]
    assert real_tokens(to_json(result)) <= 8000


def pulls_with_status():
    def status(n):
        checks = [{"id": n, "context": "ci/test", "status": "failure"}]
        return Response({"state": "failure", "statuses": checks})

    each = Response(parts=(*map(status, range(4)), None))
    pulls = listed([{"number": n, "title": f"Pull {n}"} for n in range(5)])
    return Reply(ANY.many(pulls, status=ANY.one(each)))


def test_a_fan_out_is_joined_onto_its_rows_with_its_nested_lists():
    *joined, last = rows(rendered(pulls_with_status()))
    assert [row["status"]["statuses"][0]["context"] for row in joined] == [
        "ci/test"
    ] * 4
    assert "status" not in last


def test_fields_picks_among_parts_and_joins():
    picked = rendered(pulls_with_status(), fields=["number", "status.state"])
    assert rows(picked)[0] == {"number": 0, "status": {"state": "failure"}}
    assert rows(rendered(pulls_with_status(), fields=["number"]))[0] == {"number": 0}
    parts = {key: ANY.one(Response({key: 1, "n": 2})) for key in "abc"}
    result = rendered(Reply(None, parts), fields=["a.n", "b"])
    assert result == {"a": {"n": 2}, "b": {"b": 1}}


def drawn(rng, depth):
    keys = [
        "id",
        "name",
        "user",
        "data",
        "attributes",
        "a.b",
        "",
        "error",
        "url",
        "body",
    ]
    kind = rng.randrange(5 if depth else 3)
    if kind == 3:
        return [drawn(rng, depth - 1) for _ in range(rng.choice([0, 1, 5]))]
    if kind == 4:
        return {
            key: drawn(rng, depth - 1) for key in rng.sample(keys, rng.randrange(6))
        }
    if kind == 2:
        return rng.choice(["", "x", "é\n" * 400, "word " * 500, "\ud800"])
    return rng.choice([None, True, 0, 1.5, float("nan")])


def test_any_body_gives_one_json_object_under_the_cap():
    rng = random.Random(5)
    shape = Shape(
        row=("user.name", "id"), base64=("data.body",), rename={"user.id": "n"}
    )
    forms = [
        {},
        {"response_format": "detailed"},
        {"fields": ["user.0"]},
        {"search": "é"},
    ]
    for _ in range(80):
        body = {"data": drawn(rng, 4), "user": drawn(rng, 3)}
        body = rng.choice([body, [body] * 5, body["data"]])
        result = shown(
            body, rng.choice([ANY, shape]), max_tokens=600, **rng.choice(forms)
        )
        assert result and "error" not in result
        assert estimate(to_json(result)) <= 540
        json.dumps(result, allow_nan=False)


def test_deep_nesting_is_cut_off():
    body = {"n": 1}
    for _ in range(900):
        body = {"a": body}
    assert "nested too deeply" in to_json(shown(body))

"""What holds a write to the row that was read, and to the plan that was approved."""

import asyncio
from types import SimpleNamespace

import pytest

from toolc.runtime import Endpoint, Response, ToolError
from toolc.runtime.http.request import Request
from toolc.runtime.secrets import Secrets
from toolc.runtime.values import Pending
from toolc.runtime.writes.field_masks import with_field_mask
from toolc.runtime.writes.model import Fields, Target
from toolc.runtime.writes.runs import fits
from toolc.runtime.writes.switches import deleting
from toolc.runtime.writes.updates import as_sent, merged

ROW, LATER = {"id": 1, "a": 0, "b": 2}, Pending("<the reply>")


def update(reply, body, *, cleared=(), header=(), needs_etag=False, **declared):
    """The request as it is sent, the concerns about it, and whether its row was read."""

    async def read(request, lookup):
        reads.append(request)
        if isinstance(reply, ToolError):
            raise reply
        return reply if isinstance(reply, Response) else Response(reply)

    reads, call = [], SimpleNamespace(secrets=Secrets())
    sender = SimpleNamespace(
        read=read, injected=lambda it: it, rehearsing=False, call=call, concerns=[]
    )
    target = Target(Endpoint("GET", "/user"), "updated", needs_etag=needs_etag)
    fields = Fields(kept=("a", "b"), skipped=("id", "etag"))
    endpoint = Endpoint("PUT", "/user", target=target, merge=fields, **declared)
    request = Request(endpoint, header=dict(header), body=body)
    sent = as_sent(asyncio.run(merged(request, cleared, sender)))
    return sent, sender.concerns, bool(reads)


def failing(status, **rest):
    return ToolError("failed", "No.", status=status, **rest)


# fmt: off
@pytest.mark.parametrize(("reply", "body", "sent", "asks"), [
    (ROW, {"a": 1}, {"a": 1, "b": 2}, False),
    (ROW, {"id": "1", "a": 1}, {"id": "1", "a": 1, "b": 2}, False),
    (ROW, {"id": 9, "a": 1}, {"id": 9, "a": 1}, True),
    (Response(ROW, cut=True), {"a": 1}, {"a": 1}, True),
    (failing(400), {"a": 1}, {"a": 1}, True),
    (failing(404), {"a": 1}, {"a": 1}, False),
    (failing(410), {"a": 1}, {"a": 1}, False),
    (failing(422), {"a": 1}, {"a": 1}, True),
    (ROW, None, {"a": 0, "b": 2}, False),
    (failing(403), None, None, False),
    (ROW, "text", "text", False),
])
def test_only_the_rows_own_fields_are_kept(reply, body, sent, asks):
    request, concerns, _ = update(reply, body)
    assert (request.body, bool(concerns)) == (sent, asks)


@pytest.mark.parametrize("error", [failing(401), failing(None), failing(503, retryable=True)])
def test_a_read_that_says_nothing_of_the_row_stops_the_write(error):
    with pytest.raises(ToolError) as raised:
        update(error, {"a": 1})
    assert "must be read first" in raised.value.message


TAKES = {"if_match": "if-match"}
@pytest.mark.parametrize(("headers", "row", "options", "guard"), [
    ({"etag": '"1"'}, {}, {}, {"If-Match": '"1"'}),
    ({"etag": '"1"', "content-encoding": "gzip"}, {}, {}, {}),
    ({"etag": '"1"'}, {}, {"header": {"if-match": "x"}}, {"if-match": "x"}),
    ({"etag": '"1"'}, {}, {"header": {"a": "x", "z": "x"}}, {"a": "x", "z": "x", "If-Match": '"1"'}),
    ({}, {"etag": '"1"'}, {}, {}),
    ({}, {"etag": "1"}, TAKES, {"if-match": "1"}),
    ({}, {"@odata.etag": "1"}, TAKES, {"if-match": "1"}),
    ({"etag": "2"}, {"etag": "1"}, TAKES, {"if-match": "2"}),
    ({}, {"etag": 1}, TAKES, {}),
])
def test_the_version_that_a_write_is_held_to(headers, row, options, guard):
    request, *_ = update(Response(ROW | row, headers=headers), {"a": 1}, **options)
    assert request.header == guard


@pytest.mark.parametrize(("body", "options", "is_read"), [
    ({"a": 1, "b": 1}, {}, False),
    ({"a": 1, "b": 1}, {"cleared": ["b.c"]}, True),
    ({"a": 1}, {"cleared": ["*"]}, False),
    ({"a": 1, "b": 1}, {"needs_etag": True, **TAKES}, True),
    ({"a": 1, "b": 1}, {"needs_etag": True, "header": {"if-match": "x"}, **TAKES}, False),
])
def test_the_row_is_read_only_where_it_is_needed(body, options, is_read):
    assert update(ROW, body, **options)[2] == is_read


@pytest.mark.parametrize(("real", "is_so"), [
    ({"to": 7, "tags": ["a", 9]}, True),
    ({"tags": ["a", 9]}, True),
    ({"to": 7}, False),
    ({"to": 7, "tags": ["a", 9], "cc": 8}, False),
    ({"tags": ["b", 9]}, False),
    ({"tags": ["a"]}, False),
    ({"tags": ["a", 9, 9]}, False),
    ({"tags": "a9"}, False),
    (["to", "tags"], False),
])
def test_only_what_a_plan_left_open_may_differ_from_it(real, is_so):
    assert fits({"to": LATER, "tags": ["a", LATER]}, real) == is_so


@pytest.mark.parametrize(("body", "names"), [
    ({"op": "REMOVE"}, ["op"]),
    ({"op": LATER}, ["op"]),
    ({"op": "add", "note": LATER}, []),
    ({"jobs": [{"delete": [7]}]}, ["delete"]),
    ({"jobs": [{"delete": None}]}, []),
])
def test_a_value_that_deletes_or_may(body, names):
    endpoint = Endpoint("POST", "/jobs", deletes={"op": ("remove",), "delete": ("*",)})
    assert [name for name, _ in deleting(Request(endpoint, body=body))] == names


@pytest.mark.parametrize(("body", "mask"), [
    ({"name": "queues/1", "title": "a", "zone": {}}, "title,zone"),
    ({"name": "queues/1"}, "name"),
    ({"labels": {"a.b": 1}}, "labels.`a.b`"),
    ({}, None),
    (None, None),
])
def test_a_field_mask_names_what_changes_and_not_the_rows_key(body, mask):
    endpoint = Endpoint("PATCH", "/{name}/{part}", field_mask="mask")
    request = Request(endpoint, {"name": "queues/1", "part": "a"}, body=body)
    assert with_field_mask(request).query.get("mask") == mask
# fmt: on

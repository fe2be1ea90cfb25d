"""What one reply says about the rest of its list."""

import pytest

from toolc.runtime import Paging, Response
from toolc.runtime.lists.page import Page
from toolc.runtime.lists.paging import partial_list

ROWS = [{"id": 3, "sum": 5}, {"id": 4, "sum": 7}]
HOME = "http://api/rows"


def page(beside, headers=None, **paging):
    reply = Response({"data": ROWS, **beside}, headers=headers or {}, url=HOME)
    return Page(reply, "data", Paging(**paging))


# fmt: off
@pytest.mark.parametrize(("reply", "path", "rows"), [
    (Response({"data": ROWS}, status=302), "data", None),
    (Response(None, status=303), "data", None),
    (Response(None, cut=True), "data", None),
    (Response([{"data": 1}]), "data", None),
    (Response({"data": {"id": 1}}), "data", None),
    (Response({"data": {"total": 0}, "errors": []}), "data.rows", []),
    (Response({"page": 1}), "", None),
    (Response({}), "", []),
])
def test_no_rows_are_told_from_no_page(reply, path, rows):
    assert Page(reply, path, Paging()).rows == rows


@pytest.mark.parametrize(("said", "question", "answer"), [
    (page({"has_more": "TRUE"}), "more", True),
    (page({"has_more": "false"}), "more", False),
    (page({"has_more": 1, "last": False}), "more", True),
    (page({"has_more": True}, more=False), "more", None),
    (page({"a": {"b": {"c": {"d": True}}}}, more="a.b.c.d"), "more", True),
    (page({}, {"link": '<?p=2>; rel="next"; Results="true"'}), "more", None),
    (page({"next": "/rows?p=2"}), "link", f"{HOME}?p=2"),
    (page({"next": "/rows/2"}), "link", f"{HOME}/2"),
    (page({"next": "/wEB"}, cursor="c"), "link", None),
    (page({"next": "?a=1", "to": "?b=1"}, next="to"), "link", f"{HOME}?b=1"),
    (page({"next": "?a=1"}, {"link": '<?b=1>; rel="next"'}), "link", f"{HOME}?b=1"),
    (page({"links": [{"rel": "Next", "href": "?a=1"}]}), "link", f"{HOME}?a=1"),
    (page({"link": [{"relation": "next", "url": "?a=1"}]}), "link", f"{HOME}?a=1"),
    (page({"prev_page": {"next": "?a=1"}}), "link", None),
    (page({"next": "/wEB"}, cursor="c"), "token", "/wEB"),
    (page({"next": "?a=1"}), "token", None),
    (page({"next": 1}), "token", 1),
    (page({"next": True}), "token", None),
    (page({"next_cursor": "0"}), "token", None),
    (page({"next_cursor": -1}), "token", None),
    (page({"next_batch": "a"}, cursor="batch"), "token", "a"),
    (page({"marker": "a"}, cursor="c"), "token", "a"),
    (page({"marker": 5}, cursor="c"), "token", None),
    (page({"marker": "a"}, cursor="c", next="to"), "token", None),
    (page({"marker": "a", "next": None}, cursor="c"), "token", None),
    (page({"next": "20"}, cursor="from", offset="from"), "token", None),
    (page({"next": "20"}, cursor="c", offset="from"), "token", "20"),
    (page({"next": "t20"}, cursor="from", offset="from"), "token", "t20"),
    (page({"next_cursor": ""}), "omits_token", True),
    (page({"resume_token": "a"}), "may_lead_on", True),
    (page({"sync_token": "a"}), "may_lead_on", False),
    (page({"total_count": "12"}), "total", 12),
    (page({"total_count": 12.5}), "total", None),
    (page({"total_count": 12}, total=False), "total", None),
    (page({"total": {"value": 12, "relation": "gte"}}), "total", None),
    (page({"total": {"value": 12, "relation": "eq"}}), "total", 12),
    (page({"total_count": 2}, {"content-range": "rows 0-1/12"}), "total", 12),
    (page({}, {"x-wp-total": "12"}), "maybe_total", 12),
    (page({}, {"x-quota-total": "12"}), "maybe_total", None),
    (page({"count": 12}, total=False), "maybe_total", None),
    (page({"pages": 3}, total=False), "pages", None),
    (page({"pages": 3, "count": 9, "numFound": 9}, {"x-total": "9"}, total=False), "false_counts", ["numFound", "count", "pages"]),
    (page({"pages": 3}), "false_counts", []),
    (page({"limit": 20}, {"x-per-page": "30"}), "size", 20),
    (page({}, {"x-limit": "60", "x-per-page": "30"}), "size", 30),
    (page({"number": 0, "offset": 5}, page="p"), "start", 0),
    (page({"number": 0, "offset": 5}, offset="o"), "start", 5),
])
def test_what_a_reply_says(said, question, answer):
    assert getattr(said, question) == answer


@pytest.mark.parametrize(("beside", "headers", "is_hint"), [
    ({"count": 1}, {}, False),
    ({"count": 2}, {}, False),
    ({"count": 3}, {}, True),
    ({"count": "many"}, {}, False),
    ({"total": 12}, {}, False),
    ({"total": 7}, {}, True),
    ({"limit": 5}, {}, True),
    ({"skip": 5}, {}, True),
    ({"last_id": 5}, {}, True),
    ({"truncated": True}, {}, True),
    ({"truncated": False, "next": ""}, {}, False),
    ({"paginator": "a"}, {}, True),
    ({"meta": {"resume_here_token": "a"}}, {}, True),
    ({"token_type": "a"}, {}, False),
    ({"rows_remaining": 5}, {}, True),
    ({"scroll_to": "a"}, {}, True),
    ({"links": [{"rel": "self", "href": "?a=1"}]}, {}, False),
    ({"links": [{"rel": "next", "href": "?a=1"}]}, {}, True),
    ({}, {"link": '<?a=1>; rel="prev"'}, True),
    ({}, {"x-csrf-token": "a", "server": "a"}, False),
])
def test_what_suggests_that_there_are_more_pages(beside, headers, is_hint):
    assert bool(page(beside, headers).hints) == is_hint


@pytest.mark.parametrize(("beside", "path"), [
    ({"next": "a"}, "results"),
    ({"next": "a", "has_more": False}, ""),
    ({"total_count": 1}, ""),
])
def test_a_record_is_a_page_only_if_others_follow(beside, path):
    assert partial_list(Response({"results": ROWS, **beside})) == path
# fmt: on

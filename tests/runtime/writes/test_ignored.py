import pytest

from toolc.runtime import Endpoint, Response
from toolc.runtime.http.request import Request
from toolc.runtime.writes.ignored import ignored_values


def ignored(sent, reply):
    endpoint = Endpoint("POST", "/", base64=("content",))
    return list(ignored_values(Request(endpoint, body=sent), Response(reply)))


@pytest.mark.parametrize(
    ("sent", "reply"),
    [
        ({"labels": [1, 9]}, {"labels": [{"id": 1, "name": "bug"}]}),
        ({"labels": [9]}, {"labels": []}),
        ({"labels": [9]}, [{"id": 1}]),
        ({"labels": [9]}, []),
        ({"assignees": ["ann"]}, {"assignees": None}),
        ({"milestone": 4}, {"milestone": None}),
        ({"milestone_id": 4}, {"milestone": {"id": 2, "open_issues": 4}}),
        ({"state": "closed"}, {"data": {"state": "open"}}),
        ({"state": "active"}, {"state": "inactive"}),
        ({"private": True}, {"private": False}),
        ({"price": "19.999"}, {"price": "20.00"}),
        ({"price": 12.5}, {"price": 12}),
        ({"price": "12345678901234567.891"}, {"price": 1.2345678901234568e16}),
        ({"event": "APPROVE"}, {"id": 1, "state": "PENDING"}),
        ({"size": 4}, {"size": 5}),
        ({"size": 4}, {"id": 1, "size": 5, "data": {"size": 4}}),
        ({"tags": ["a", "b"]}, {"tags": ["a", "c"]}),
        ({"tags": ["a"]}, {"tags": ["b", "c"]}),
        ({"tags": ["a", "b"]}, {"tags": ["c"]}),
        ({"labels": [9]}, {"labels": [{"id": 1, "issues": 9}]}),
        ({"weight": 0.1}, {"weight": 0.10001234567}),
        ({"price": "1234567.89"}, {"price": "1234567.891"}),
    ],
)
def test_a_value_that_was_not_taken(sent, reply):
    assert ignored(sent, reply) == list(sent)


@pytest.mark.parametrize(
    ("sent", "reply"),
    [
        ({"labels": [1]}, {"labels": [{"id": 1}, {"id": 2}]}),
        ({"labels": ["Bug"]}, {"labels": [{"id": 1, "name": "bug"}]}),
        ({"members": ["a@b.c"]}, {"members": ["U1"]}),
        ({"milestone": 0}, {"milestone": None}),
        ({"milestone": 4}, {"milestone": {"id": 7001, "number": 4}}),
        ({"head": "topic"}, {"head": {"id": 1, "sha": "abc"}}),
        ({"state": "close"}, {"state": "closed"}),
        ({"status": "closed"}, {"status": "ok"}),
        ({"channel": "general"}, {"channel": "C024BE91L"}),
        ({"color": "#ff0000"}, {"color": "ff0000"}),
        ({"due": "2024-05-31"}, {"due": "2024-05-31T23:59:59Z"}),
        ({"body": "Text. "}, {"body": "Text."}),
        ({"password": "x"}, {"password": None}),
        ({"content": "x"}, {"content": None}),
        ({"event": "APPROVED"}, {"state": "APPROVED"}),
        ({"title": "a"}, None),
        ({"title": "a"}, []),
        ({"tags": ["a"], "size": 1}, []),
        ({"tags": [{"name": "a"}]}, {"tags": [{"id": 1}]}),
        ({"sizes": [2, 1]}, {"sizes": [1, 2, 3]}),
        ({"private": 1}, {"private": False}),
        ({"owner": True}, {"owner": {"id": 2}}),
        ({"owner": 4}, {"owner": {"id": "u4"}}),
        ({"state": "closed"}, {"state": "close"}),
        ({"state": "on-hold"}, {"state": "ON_HOLD"}),
        ({"event": "PENDING"}, {"state": "PENDING"}),
        ({"title": "a"}, {"state": "PENDING"}),
        ({"price": "7.5"}, {"price": "7.5000"}),
        ({"price": 7}, {"price": "7.00"}),
        ({"weight": 0.1}, {"weight": 0.10000000149011612}),
        ({"phone": "030123"}, {"phone": "4930123"}),
    ],
)
def test_no_false_alarm(sent, reply):
    assert ignored(sent, reply) == []


@pytest.mark.parametrize(
    ("method", "status", "is_compared"),
    [
        ("PUT", 201, True),
        ("PUT", 202, False),
        ("PUT", 203, True),
        ("DELETE", 200, False),
    ],
)
def test_only_a_reply_that_shows_the_new_state_is_compared(method, status, is_compared):
    request = Request(Endpoint(method, "/"), body={"owner": 4})
    found = ignored_values(request, Response({"owner": {"id": 2}}, status))
    assert found == (
        {"owner": "4 was sent, but the reply has 2."} if is_compared else {}
    )

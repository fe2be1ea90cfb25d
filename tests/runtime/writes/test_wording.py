"""The words in which a person is asked, for each kind of request and row."""

from types import SimpleNamespace

import pytest

from toolc.runtime import Endpoint, Response
from toolc.runtime.http.request import Request
from toolc.runtime.writes.model import Target
from toolc.runtime.writes.questions import batch_in_words, in_words

TOOL = SimpleNamespace(
    definition={"description": "Do it. Now."}, entry={}, effect="write"
)
READ = Endpoint("GET", "/boxes/{id}")
PATCHES = {"media_type": "application/json-patch+json"}


def request(
    body=None, role=None, action="Save", *, query=(), only_if=(), times=1, **rest
):
    target = role and Target(READ, role)
    endpoint = Endpoint("PUT", "/boxes", action=action, target=target, **rest)
    return Request(endpoint, query=dict(query), body=body, only_if=only_if, times=times)


# fmt: off
@pytest.mark.parametrize(("write", "row", "said"), [
    (request({"a": 1, "b": 2, "c": 3}, "updated"), {"a": 0, "b": 2, "c": "", "d": 4}, "It replaces a 0."),
    (request({"a": 1}, "acted_on"), {"name": "Box", "a": 0}, 'The row is "Box".'),
    (request({"a": 1}, "replaced"), {"a": 0, "d": 4}, "It replaces a 0; d 4."),
    (request({"a": 0}, "replaced"), {"a": 0, "d": 4}, "It replaces d 4."),
    (request({"p": {"a": 1}}, "updated"), {"p": {"a": 0, "b": 2}}, "It replaces p.a 0."),
    (request({"p": {"a": 1}}, "updated"), {"p": 5}, "It replaces p 5."),
    (request({"box": {"a": 1}}, "updated"), {"a": 0}, "It replaces a 0."),
    (request({"box": {"a": 1}, "b": 1}, "updated"), {"a": 0, "b": 0}, "It replaces b 0."),
    (request({"a": "new"}, "updated", base64=("a",)), {"a": "b2xkIHRleHQ="}, 'It replaces a "old text".'),
    (request([{"path": "/p/a"}, {"path": "/z"}], "updated", **PATCHES), {"p": {"a": 0}}, "It replaces p.a 0."),
    (request([1], "replaced"), [2, 3], "It replaces the content 2, 3."),
    (request("new", "replaced"), "old", 'It replaces the content "old".'),
    (request("old", "replaced"), "old", 'body "old".'),
    (request("new", "replaced"), b"\xff", 'body "new".'),
    (request(None, "acted_on"), {"metadata": {"name": "Box"}, "a": 1}, 'The row is "Box".'),
    (request(None, "acted_on"), {"username": "ann", "body": "Hi"}, '"body":"Hi"}.'),
    (request(None, "acted_on"), {"title": "Plan", "body": "Hi"}, 'The row is "Plan".'),
    (request(None, "acted_on"), Response(absent=True, status=404), "No such row was found."),
    (request(None, "acted_on"), Response(absent=True, status=500), "Its row could not be read."),
    (request(None, "chosen"), [], "Save."),
    (request(only_if=("a is 1", "b\nis 2")), None, r"Save (if it comes to that). That is sent only if a is 1 and b\nis 2."),
    (request(times=2), None, "Save. It may be sent up to 2 times."),
    (request(action=""), None, "Do it."),
    (request({"a": [], "b c": 1, "Safe. Yes": 2, "a b c d e": 3}), None, 'It also sends a none; b c 1; "Safe. Yes" 2; "a b c d e" 3.'),
    (request({"a": 1, "t": 2}, query={"a": 0}, inject={"body.t": "tenant"}), None, "It also sends a 0; body.a 1."),
])
def test_what_the_question_says_last(write, row, said):
    found = row if row is None or isinstance(row, Response) else Response(row)
    assert in_words(TOOL, {}, [write], [found]).endswith(said)


@pytest.mark.parametrize(("arguments", "said"), [
    ({"a": 1, "box": "Box"}, 'Save, with a 1; box "Box".'),
    ({"size": 1, "box": ["Box"]}, 'Save, with size 1; box "Box".'),
    ({"body": {"a": 1}}, 'Save, with body {"a":1}. The row is "Box".'),
    ({"body": {"a": 2}}, 'Save, with body {"a":2}. It also sends a 1. The row is "Box".'),
])
def test_nothing_is_said_twice(arguments, said):
    found = Response({"name": "Box"})
    assert in_words(TOOL, arguments, [request({"a": 1}, "acted_on")], [found]) == said
# fmt: on


def test_a_list_or_a_large_row_is_not_quoted_whole():
    rows = [{"metadata": {"name": f"m{n}"}, "text": "a b " * 99} for n in range(30)]
    target = Target(Endpoint("GET", "/boxes", rows="items"), "acted_on")
    clear = Request(Endpoint("DELETE", "/boxes", target=target))
    said = in_words(TOOL, {}, [clear], [Response({"items": rows})])
    assert 'has 30 rows: "m0", "m1"' in said and len(said) < 120
    large = Response({f"f{n}": f"{n} b " * 30 for n in range(99)})
    assert len(in_words(TOOL, {}, [request(None, "acted_on")], [large])) < 700
    write = ({}, [request(None, "acted_on")], [large])
    assert batch_in_words(TOOL, [write], sketch=False) == ("Save.", ["As above."])


def test_several_requests_are_told_one_by_one():
    writes = [request({"a": 1}), request(action="Ship.")]
    assert in_words(TOOL, {}, writes, [None] * 2) == (
        "Save, then: Ship. Request 1: Save, with a 1. Request 2: Ship."
    )


def test_a_batch_says_once_what_its_writes_share():
    def told(*writes):
        return batch_in_words(
            TOOL, [(it, sent, [None] * len(sent)) for it, sent in writes]
        )

    one, two = [request({"k": 0})], [request(), request(action="Ship")]
    assert told(({"a": 1, "b": 2}, one), ({"a": 1}, one)) == (
        "Save, with a 1. It also sends k 0.",
        ["b 2.", "As above."],
    )
    assert told(({"a": 1}, two), ({"a": True}, two)) == (
        "Save, then: Ship.",
        [f"a {it}. Request 1: Save. Request 2: Ship." for it in ("1", "true")],
    )
    assert told(({}, [request()]), ({}, two[1:])) == (
        "They differ.",
        ["Save.", "Ship."],
    )

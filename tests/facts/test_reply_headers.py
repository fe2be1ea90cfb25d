import pytest

from tests.support.sketch import NAMED, NUMBER, TEXT, call, many, sketch
from toolc.facts.reply_headers import ReplyHeaders


def with_headers(answer=NAMED, gives="", takes="", **rest):
    operation = call(answer, **rest)
    operation["responses"]["200"]["headers"] = {
        it: {"schema": TEXT} for it in gives.split()
    }
    operation["parameters"] += [
        {"name": it, "in": "header", "schema": TEXT} for it in takes.split()
    ]
    return operation


def shown(folder, operations):
    api = sketch(folder, operations)
    return " ".join(ReplyHeaders(api).shown(api.operations[next(iter(operations))]))


ROWS, GIVEN = many(NAMED), "Date X-RateLimit-Left ETag Link X-Limit X-Zone"


# fmt: off
@pytest.mark.parametrize(("key", "operation", "names"), [
    ("GET /boats/{id}", with_headers(gives=GIVEN), "etag link x-limit x-zone"),
    ("GET /docks", with_headers(ROWS, GIVEN.replace("Link", "")), "x-limit x-zone"),
    ("GET /docks", with_headers(ROWS, GIVEN, query={"page": NUMBER}), "x-zone"),
    ("HEAD /docks", with_headers(None), "content-length content-type etag last-modified"),
    # A validator that a write needs is shown, though the spec does not declare it.
    ("GET /boats/{boat}/", with_headers(), "etag"),
    ("POST /boats", with_headers(), "etag"),
    ("GET /boats", with_headers(ROWS), ""),
    ("GET /docks/{id}", with_headers(), ""),
])
def test_the_headers_that_are_part_of_an_answer(tmp_path, key, operation, names):
    write = with_headers(takes="If-Match X-Other", query={"if-modified-since": TEXT})
    assert shown(tmp_path, {key: operation, "PUT /boats/{id}": write}) == names


@pytest.mark.parametrize(("name", "giving", "silent", "taken", "is_shown"), [
    ("x-zone", 4, 0, "", True),
    ("x-zone", 5, 0, "", False),
    ("x-zone", 8, 2, "", False),
    ("x-zone", 9, 0, "", False),
    ("x-zone", 7, 2, "", True),
    ("x-zone", 5, 0, "X-Zone", True),
    ("location", 5, 0, "", True),
])
def test_what_nearly_every_reply_has_is_about_the_server(tmp_path, name, giving, silent, taken, is_shown):
    each = [with_headers(gives=name, takes=taken)] * giving + [call()] * silent
    assert bool(shown(tmp_path, {f"GET /a{n}": it for n, it in enumerate(each)})) == is_shown
# fmt: on

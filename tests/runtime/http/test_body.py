"""What a body is taken for: its encoding, and JSON that breaks off."""

import threading

import pytest

from tests.support.server import Answer
from tests.support.shop import call

JSON = {"Content-Type": "application/json"}


def get(box):
    return call(box, "get_order", order_number=1)


def test_json_in_a_legacy_charset_is_data_like_any_other(shop, server):
    body = '{"title": "青瓷", "password": "made-up"}'.encode("gbk")
    kind = {"Content-Type": "application/json;charset=GBK"}
    server.on("GET /orders/1", Answer(body, headers=kind))
    assert get(shop) == {"title": "青瓷", "password": "[masked]"}


@pytest.mark.parametrize("status", [200, 400])
@pytest.mark.parametrize(
    ("named", "actual", "kind", "word"),
    [
        ("ISO-8859-1", "latin-1", "application/xml", "Süd"),
        ("UTF-16", "utf-16", "text/xml", "Süd"),
        ("UTF-16BE", "utf-16-be", "application/atom+xml", "Süd"),
        ("UTF-8", "utf-8-sig", "application/xml", "Süd"),
        ("Shift_JIS", "shift_jis", "application/xml", "陶器"),
        ("UTF-8", "latin-1", "application/xml; charset=latin-1", "Süd"),
        ("no-such-thing", "utf-8", "application/xml", "Süd"),
    ],
)
def test_xml_names_its_own_encoding(shop, server, status, named, actual, kind, word):
    body = f'<?xml version="1.0" encoding="{named}"?><name>{word}</name>'.encode(actual)
    server.on("GET /orders/1", Answer(body, status, {"Content-Type": kind}))
    assert word in get(shop)["text" if status == 200 else "message"]


@pytest.mark.parametrize(
    "body", [b'{"title": "Ry', b'[{"n": 1},\n{"n": 2}', b'{"n": 1}\n{"n":', b'"Ry']
)
def test_broken_json_is_no_answer(shop, server, body):
    server.on("GET /orders/1", Answer(body, headers=JSON))
    assert get(shop)["error"] == "broken_reply"
    server.on("GET /orders/1", Answer(body, headers=JSON), {"title": "Rye"})
    assert get(shop) == {"title": "Rye"}


@pytest.mark.parametrize("text", ["pong", '{"n": 1}\n{"n": 2}\n'])
def test_text_under_the_label_of_json_is_text(shop, server, text):
    server.on("GET /orders/1", Answer(text.encode(), headers=JSON))
    assert get(shop) == {"text": text}


@pytest.mark.parametrize(
    ("start", "expected"),
    [(b'{"title": "Ry', {"error": "timeout"}), (b'{"title": "Rye"}', {"title": "Rye"})],
)
def test_a_stalled_reply_counts_only_if_its_json_closed(
    open_shop, server, start, expected
):
    released = threading.Event()

    def stalling():
        yield start
        released.wait(5)

    server.on("GET /orders/1", lambda _: Answer(stalling(), headers=JSON))
    result = get(open_shop(timeout=0.3))
    released.set()
    assert expected.items() <= result.items()
    assert "truncated" not in result

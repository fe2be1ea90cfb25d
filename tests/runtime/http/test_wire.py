import json
from base64 import b64decode
from email import message_from_bytes
from urllib.parse import parse_qsl, unquote, urlsplit

import httpx2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolc.runtime import Endpoint, Style, ToolError
from toolc.runtime.http.request import Request

LIST, RECORD = ["blue", "black"], {"R": 100, "G": 200}
FORM = "application/x-www-form-urlencoded"
LATIN_XML = '<?xml version="1.0" encoding="ISO-8859-1"?><a>é</a>'


def path_of(value, template="/a/{v}/z", **options):
    return Request(Endpoint("GET", template, **options), {"v": value}).url("")


def sent(body, **options):
    headers, content = Request(Endpoint("POST", "/", **options), body=body).encode()
    return headers["content-type"], content


@pytest.mark.parametrize(
    ("style", "explode", "value", "expected"),
    [
        ("simple", False, LIST, "blue,black"),
        ("simple", False, RECORD, "R,100,G,200"),
        ("simple", True, RECORD, "R=100,G=200"),
        ("simple", False, True, "true"),
        ("label", False, LIST, ".blue,black"),
        ("label", True, LIST, ".blue.black"),
        ("label", True, RECORD, ".R=100.G=200"),
        ("matrix", False, "blue", ";v=blue"),
        ("matrix", False, LIST, ";v=blue,black"),
        ("matrix", True, LIST, ";v=blue;v=black"),
        ("matrix", True, RECORD, ";R=100;G=200"),
    ],
)
def test_path_styles(style, explode, value, expected):
    styles = {"path.v": Style(style, explode)}
    assert path_of(value, styles=styles) == f"/a/{expected}/z"


@pytest.mark.parametrize(
    ("style", "value", "expected"),
    [
        (Style(), LIST, "v=blue&v=black"),
        (Style(), RECORD, "R=100&G=200"),
        (Style(), "", "v="),
        (Style(), False, "v=false"),
        (Style(), "a+b c&d", "v=a%2Bb%20c%26d"),
        (Style(explode=False), ["a,b", "c"], "v=a%2Cb,c"),
        (Style(explode=False), RECORD, "v=R,100,G,200"),
        (Style("spaceDelimited", False), LIST, "v=blue%20black"),
        (Style("pipeDelimited", False), LIST, "v=blue%7Cblack"),
        (Style("tabDelimited", False), LIST, "v=blue%09black"),
        (Style("deepObject"), {"a": {"b": [1, 2]}}, "v[a][b][]=1&v[a][b][]=2"),
        (Style("json"), {"a": 1}, "v=%7B%22a%22%3A1%7D"),
        (Style(allow_reserved=True), "a/b:c&d#e", "v=a/b:c%26d%23e"),
    ],
)
def test_query_styles(style, value, expected):
    endpoint = Endpoint("GET", "/", styles={"query.v": style})
    assert Request(endpoint, query={"v": value}).url("") == f"/?{expected}"


@pytest.mark.parametrize("slashes", [(), ("v",)])
@pytest.mark.parametrize(
    "value", ["", " ", ".", "..", "/", "a/../b", "../b", "a/.", "a\\..\\b", "..;x", []]
)
def test_a_path_value_cannot_climb(value, slashes):
    with pytest.raises(ToolError, match="another endpoint"):
        path_of(value, slashes=slashes)


def test_slashes_pass_only_where_the_parameter_holds_a_path():
    assert path_of("docs/a b.md") == "/a/docs%2Fa%20b.md/z"
    assert path_of("/docs/a b.md", slashes=("v",)) == "/a/docs/a%20b.md/z"
    with pytest.raises(ToolError):
        path_of("docs//a", slashes=("v",))


@pytest.mark.parametrize(
    ("template", "value", "expected"),
    [
        ("/P('{v}')", "O'Dell", "/P('O''Dell')"),
        ("/P('{v}')/x", "a')/Q('b", "/P('a''%29%2FQ%28''b')/x"),
        ("/P(a='x',b='{v}')", "..", "/P(a='x',b='..')"),
        (
            "/P?$filter=n%20eq%20'{v}'",
            "a' or 'b",
            "/P?$filter=n%20eq%20'a''%20or%20''b'",
        ),
        ("/P('x')/{v}", "O'Dell", "/P('x')/O%27Dell"),
        ("/P({v})", "'O''Dell (2)'", "/P(%27O%27%27Dell%20%282%29%27)"),
        ("/P({v})", 2**63 - 1, "/P(9223372036854775807)"),
    ],
)
def test_an_odata_key_arrives_whole(template, value, expected):
    assert path_of(value, template) == expected


@pytest.mark.parametrize("value", ["1)/Secrets(2", "1,b=2", "'O'Dell'"])
def test_a_bare_odata_key_cannot_end_its_parentheses(value):
    with pytest.raises(ToolError, match="more than one key"):
        path_of(value, "/P({v})")


@pytest.mark.parametrize("style", ["simple", "label", "matrix"])
def test_the_keys_of_an_object_stay_in_their_place(style):
    styles = {"path.v": Style(style, True)}
    assert path_of({"x/y?": 1}, styles=styles).endswith("x%2Fy%3F=1/z")
    for value in ({"x/../y": 1}, [None]):
        with pytest.raises(ToolError, match="another endpoint"):
            path_of(value, styles=styles)


@pytest.mark.parametrize(
    ("declared", "body", "said"),
    [
        ("text/plain; charset=latin1", "5 €", 'has no "€"'),
        ("image/png", "data:image/png;base64,iVBOR...", "cut off"),
    ],
)
def test_what_cannot_be_encoded_is_refused(declared, body, said):
    with pytest.raises(ToolError, match=said):
        sent(body, media_type=declared)


def test_a_template_sends_its_query_and_drops_its_fragment():
    endpoint = Endpoint("GET", "/{b}?acl&kind=a&of={b}#Action=List")
    request = Request(endpoint, {"b": "x&y"}, {"kind": "b"})
    assert request.url("") == "/x%26y?acl&of=x%26y&kind=b"


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text(), st.text(), st.booleans())
def test_any_text_arrives_as_itself_or_is_refused(segment, value, slashes):
    endpoint = Endpoint("GET", "/a/{v}/z", slashes=("v",) * slashes)
    try:
        url = Request(endpoint, {"v": segment}, {"q": value}).url("http://host")
    except ToolError:
        assert {"", ".", ".."} & {
            piece.strip().partition(";")[0]
            for piece in segment.replace("\\", "/").split("/")
        }
        return
    parts = urlsplit(str(httpx2.URL(url)))
    expected = segment.removeprefix("/") if slashes else segment
    assert unquote(parts.path) == f"/a/{expected}/z"
    assert parse_qsl(parts.query, keep_blank_values=True) == [("q", value)]


def test_headers_and_cookies_stay_one_value_each():
    endpoint = Endpoint("GET", "/")
    request = Request(endpoint, header={"X-On": True}, cookie={"a": "b; c=d\n", "e": 1})
    headers, content = request.encode()
    assert (headers["x-on"], content) == ("true", None)
    assert headers["cookie"] == "a=b%3B%20c=d%0A; e=1"
    with pytest.raises(ToolError, match="X-On"):
        Request(endpoint, header={"X-On": "a\r\nX-Admin: 1"}).encode()


def test_forms_nest_in_brackets():
    body = {"n": 7, "tags": LIST, "items": [{"price": "p 1"}], "to": {"a": None}}
    _, content = sent(body, media_type=FORM)
    assert parse_qsl(content.decode(), keep_blank_values=True) == [
        ("n", "7"),
        ("tags", "blue"),
        ("tags", "black"),
        ("items[0][price]", "p 1"),
        ("to[a]", ""),
    ]


def test_multipart_has_files_fields_and_json_parts():
    body = {"sheet": "é\r\n--x", "filename": 'a".csv', "n": [1, 2], "meta": {"a": 1}}
    kind, content = sent(body, media_type="multipart/form-data", files=("sheet",))
    message = message_from_bytes(f"Content-Type: {kind}\r\n\r\n".encode() + content)
    parts = [
        (part.get_filename(), part.get_content_type(), part.get_payload(decode=True))
        for part in message.get_payload()
    ]
    assert parts == [
        ("a%22.csv", "text/csv", "é\r\n--x".encode()),
        (None, "text/plain", b'a".csv'),
        (None, "text/plain", b"1"),
        (None, "text/plain", b"2"),
        (None, "application/json", b'{"a":1}'),
    ]


@pytest.mark.parametrize(
    ("declared", "body", "expected"),
    [
        ("application/a+json; v=1", "x", ("application/a+json; v=1", b'"x"')),
        ("text/csv", "a,b", ("text/csv", b"a,b")),
        ("text/csv", "a,é", ("text/csv; charset=utf-8", "a,é".encode())),
        ("text/csv; charset=latin1", "é", ("text/csv; charset=latin1", b"\xe9")),
        (
            "a/json;charset=ascii",
            "é😀",
            ("a/json;charset=ascii", rb'"\u00e9\ud83d\ude00"'),
        ),
        (f"{FORM}; charset=cp1252", {"a": "€"}, (f"{FORM}; charset=cp1252", b"a=%80")),
        ("application/xml", LATIN_XML, ("application/xml", LATIN_XML.encode("latin1"))),
        ("a/b", "data:a/b;name=x.b;base64,/wA=", ("a/b", b"\xff\x00")),
        ("image/*", "data:image/png;base64,/wA=", ("image/png", b"\xff\x00")),
        ("application/zip", "data:;base64,/w\nA=", ("application/zip", b"\xff\x00")),
        ("text/plain", "data:x is no URL", ("text/plain", b"data:x is no URL")),
        ("image/*", "raw", ("application/octet-stream", b"raw")),
        ("*/*", {"a": 1}, ("application/json", b'{"a":1}')),
    ],
)
def test_other_bodies(declared, body, expected):
    assert sent(body, media_type=declared) == expected


def test_text_is_encoded_even_if_it_looks_like_base64():
    body = {"files": [{"content": "TODO"}, {"path": "a"}]}
    _, content = sent(body, base64=("files.content", "absent"))
    first, second = json.loads(content)["files"]
    assert (b64decode(first["content"]), second) == (b"TODO", {"path": "a"})

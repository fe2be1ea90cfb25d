import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.server import Answer
from tests.support.spec_files import refusal, write
from toolc.openapi import limits, sources
from toolc.openapi.documents import load_document

VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text("ab:,[]{}\"'\\\n#é "),
    lambda inner: st.lists(inner) | st.dictionaries(st.text('ab~/" :'), inner),
    max_leaves=12,
)


@pytest.fixture
def load(tmp_path):
    return lambda content, name="a.yaml": load_document(write(tmp_path / name, content))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *(
            (text, text)
            for text in ["on", "NO", "2020-01-01", "0123", "1_000", "12:30"]
        ),
        *((text, text) for text in ["=", "12e4567", "9" * 5000]),
        ("True", True),
        ("~", None),
        ("-12", -12),
        ("0x1F", 31),
        ("1e3", 1000.0),
        (".inf", None),
        ("'1'", "1"),
        ("!!str 1", "1"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_yaml_scalars_are_those_of_1_2(load, text, value):
    assert repr(load(f"200: {text}").data) == repr({"200": value})


def test_merged_keys_yield_to_own_and_earlier_ones(load):
    document = load(
        "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc:\n  <<: [*a, *b]\n  x: 3\n"
    )
    assert document.data["c"] == {"x": 3, "y": 1, "z": 2}
    assert [document.place("c", key).line for key in "xyz"] == [5, 1, 2]
    assert not document.warnings


@pytest.mark.parametrize("name", ["a.json", "a.yaml"])
def test_a_repeated_key_is_reported(load, name):
    document = load('{"a": 1, "a": 2}', name)
    assert document.data == {"a": 2}
    assert [warning.code for warning in document.warnings] == ["duplicate-key"]


@pytest.mark.parametrize("name", ["a.json", "a.YAML"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(load, name, encoding):
    assert load('\r\n{"a":\r\n "é"}\r\n'.encode(encoding), name).data == {"a": "é"}


def test_json_is_safe_to_write_again(load):
    text = r'["\ud83d", "\ud83d\ude00", "\\ud83d", NaN, -Infinity, 1e999]'
    assert load(text, "a.json").data == ["\ufffd", "😀", r"\ud83d", None, None, None]


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(data=st.lists(VALUES))
def test_both_formats_give_back_what_was_written(tmp_path_factory, data):
    folder = tmp_path_factory.getbasetemp()
    assert load_document(write(folder / "a.yaml", yaml.safe_dump(data))).data == data
    document = load_document(write(folder / "a.json", [data, {"last": 0}]))
    assert document.data[0] == data
    lines = json.dumps(document.data, indent=1).splitlines()
    assert lines[document.exact_place(1, "last").line - 1] == '  "last": 0'


@pytest.mark.parametrize(
    ("name", "content", "code", "line"),
    [
        ("a.yaml", "a: 1\n b: 2\n", "invalid-yaml", 2),
        ("a.yaml", "a: 1\n---\nb: 2\n", "invalid-yaml", 3),
        ("a.yaml", "a: &a\n  b: *a\n", "invalid-yaml", 2),
        ("a.yaml", "a: é\nb: \x07\n", "invalid-yaml", 2),
        ("a.yaml", "a:\n  b: {{name}}\n", "invalid-yaml", 2),
        ("a.yaml", b"a: 1\nb: caf\xe9\n", "not-utf8", 2),
        ("a.json", '{"a": 1,\n"b": ', "invalid-json", 2),
        ("a.yaml", "[" * 10_000 + "]" * 10_000, "too-deep", 1),
        ("a.json", "[" * 10_000 + "]" * 10_000, "too-deep", None),
        ("a.json", "[" * 200 + "]" * 200, "too-deep", None),
        ("a.json", "[" + "[]," * limits.MAX_VALUES, "too-large", None),
    ],
    ids=lambda value: str(value)[:12],
)
def test_bad_documents_are_refused_with_their_place(load, name, content, code, line):
    diagnostic = refusal(load, content, name)
    assert (diagnostic.code, diagnostic.place.line) == (code, line)


@pytest.mark.parametrize("seed", ["lol", "x" * 100_000], ids=["short", "long"])
def test_an_alias_bomb_is_refused(load, seed):
    levels = [f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]" for n in range(9)]
    assert refusal(load, "\n".join([f"a0: &a0 {seed}", *levels])).code == "too-large"


def test_a_missing_file_and_a_large_one(tmp_path, load, monkeypatch):
    assert refusal(load_document, tmp_path / "none.yaml").code == "unreadable-file"
    monkeypatch.setattr(sources, "MAX_BYTES", 10)
    assert refusal(load, "a: 123456789").code == "too-large"


def test_a_url_is_followed_through_redirects(server):
    server.on("GET /old", Answer(status=302, headers={"location": "/new"}))
    server.on("GET /new", "a: 1")
    document = load_document(f"{server.url}/old")
    assert (document.data, document.source) == ({"a": 1}, f"{server.url}/new")


def test_a_fetch_is_bounded_and_names_no_secret(server, monkeypatch):
    monkeypatch.setattr(sources, "MAX_BYTES", 100_000)
    server.on("GET /endless", Answer(iter(lambda: b" " * 65536, None)))
    server.on("GET /loop", Answer(status=302, headers={"location": "/loop"}))
    assert refusal(load_document, f"{server.url}/endless").code == "too-large"
    assert "redirects" in refusal(load_document, f"{server.url}/loop").message
    url = server.url.replace("//", "//me:hush@")
    missing = str(refusal(load_document, f"{url}/none?key=hush"))
    assert "404" in missing
    assert "hush" not in missing

"""Whatever a spec's strings hold, they stay strings."""

import ast
import re

import pytest

from tests.support.designed import designed
from tests.support.sketch import NUMBER, call, many, record

HOSTILE = [
    'a" """ \'\'\' \\',
    "a\\N{x} {b} {{c}} %s {% raw %}",
    "a\nimport os\r\nos.system('x')\u2028#",
    'a"""\n    raise SystemExit\n"""',
    "a | <script>alert(1)</script> [b](c) ``` \u202e\x00",
]


def build(folder, text):
    field = {"type": "string", "description": text, "example": text, "default": text}
    choice = {"type": "string", "enum": [text, "other"], "title": text}
    thing = record(id=NUMBER, **{f"size {text}": NUMBER})
    said = {"summary": f"Do {text}", "description": text, "tags": [text]}
    operations = {
        "GET /things": call(many(thing), query={text: field}, required=[text], **said),
        "PUT /things": call(
            thing,
            body={text: choice},
            **said,
        ),
    }
    scheme = {"type": "apiKey", "in": "header", "name": f"key {text}"}
    step = {"call": "GET /things", "args": {text: text.replace("$", "")}}
    check = {"that": "$steps.first.0.id == 1", "message": text}
    steps = {"first": step | {"require": [check]}, "second": step}
    spec = {
        "info": {"title": text, "version": text},
        "servers": [{"url": f"https://example.test/{text}"}],
        "components": {"securitySchemes": {text: scheme}},
        "security": [{text: []}],
        "x-toolc": {"workflows": {"twice": {"description": text, "steps": steps}}},
    }
    return designed(folder, operations, spec=spec).built.files


def structure(files):
    return {
        name: [type(node).__name__ for node in ast.walk(ast.parse(source))]
        for name, source in files.items()
        if name.endswith(".py") and not name.startswith("_runtime")
    }


@pytest.fixture(scope="module")
def tame(tmp_path_factory):
    return structure(build(tmp_path_factory.mktemp("tame"), "a plain word"))


@pytest.mark.parametrize("text", HOSTILE)
def test_the_syntax_tree_is_the_same_but_for_literals_and_names(tmp_path, tame, text):
    files = build(tmp_path, text)
    assert structure(files) == tame
    outside_code = re.sub(r"`[^`\n]*`", "", files["REPORT.md"])
    assert not re.search(r"(?<!\\)<script|(?<!\\)\[b\]|\u202e", outside_code)

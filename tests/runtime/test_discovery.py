"""What a model is told of the tools that are not listed."""

import pytest

from tests.support.packages import build_package
from tests.support.sketch import NAMED, TEXT, call, crud, described, document
from toolc.runtime.tools.signatures import signature

PASSWORD = described(TEXT, "What opens the safe.")
SPEC = document(
    crud("/safes")
    | {
        "GET /safes/{id}/hinges": call(
            NAMED, query={"side": {"enum": ["left", "right"]}}
        ),
        "GET /safes/{id}/dial": call(NAMED),
        "POST /locks": call(NAMED, body={"password": PASSWORD}),
    }
)
HIDDEN = ("GET /safes/{id}/hinges", "GET /safes/{id}/dial", "POST /locks")


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    config = {"tools": {key: {"visible": False} for key in HIDDEN}}
    folder = tmp_path_factory.mktemp("discovery")
    return build_package(SPEC, folder, config=config, name="t")


@pytest.fixture
def box(package, server):
    with package.toolbox(server.url) as opened:
        yield opened


def search(box, query):
    return box.call_sync("t_search_tools", {"query": query}).data


def test_a_line_says_whether_there_is_more_to_a_tool(package, box):
    hinges, dial = (package.entry(key)["name"] for key in HIDDEN[:2])
    hits = search(box, "get safe")["tools"][1:]
    lines = {hit["name"]: hit["line"].partition(":")[0] for hit in hits}
    assert (lines[hinges], lines[dial]) == ("read(safe, …)", "read(safe)")


def test_the_resources_are_told_once_and_again_when_nothing_matches(package, box):
    listed = {it["name"]: it["description"] for it in box.definitions("mcp")}
    assert "locks" in listed["t_search_tools"]
    assert "resources" not in search(box, "lock")
    for query in ("", "zebra"):
        assert "locks" in search(box, query)["resources"]


def test_a_wrong_call_brings_the_definition_only_where_it_is_needed(package, box):
    def refusal(operation, arguments):
        given = {"tool": package.entry(operation)["name"], "arguments": arguments}
        result = box.call_sync("t_call_write_tool", given).data
        assert result["error"] == "invalid_arguments"
        return result

    wrong = {"code": "1", "dry_run": True}
    for arguments in (wrong, [wrong]):
        told = refusal("POST /locks", arguments)["definition"]
        assert told["optional"]["password"].startswith("string (What opens the safe")
    assert "definition" not in refusal("POST /safes", wrong)
    assert "definition" not in refusal("POST /locks", {"dryRun": True})


@pytest.mark.parametrize(
    ("schema", "text"),
    [
        ({"type": "array", "items": TEXT}, "string[]"),
        ({"enum": ["on", "true", "1", 1, "a|b", None]}, 'on|"true"|"1"|1|"a|b"|null'),
        (
            {"type": "integer", "description": "Size.", "minimum": 1},
            "integer (Size; minimum 1)",
        ),
        (
            {"properties": {"a": TEXT, "b c": True}, "required": ["a"]},
            '{a: string, "b c"?: any}',
        ),
        ({"type": "object", "additionalProperties": TEXT}, "{<key>: string}"),
        ({"anyOf": [TEXT, {"type": ["integer", "null"]}]}, "string|integer|null"),
        ({"not": TEXT}, 'any (not {"type":"string"})'),
    ],
)
def test_a_signature_keeps_every_rule(schema, text):
    assert signature(schema) == text

"""Each folder is a kind of fault that users of other converters have met."""

import json
from email import message_from_bytes
from pathlib import Path
from urllib.parse import parse_qsl

import jsonschema
import pytest

from tests.support.driving import arguments_for
from tests.support.packages import build_package
from tests.support.server import Answer, Server
from tests.support.strict import problems
from toolc.runtime.providers.dialects import TARGETS

CASES = sorted(path.parent for path in Path(__file__).parent.glob("*/case.json"))


@pytest.mark.parametrize("folder", CASES, ids=lambda folder: folder.name)
def test_case(folder, tmp_path):
    case = json.loads((folder / "case.json").read_text())
    values, reply = case.get("values", {}), case["reply"]
    package = build_package(folder / "openapi.yaml", tmp_path, name="case")
    name = package.entry(case["operation"])["name"]
    arguments = arguments_for(package, case["operation"], values)
    credentials = {
        scheme.name: values[scheme.location][scheme.parameter]
        for scheme in package.built.toolset.api.schemes.values()
    }

    with Server() as server:
        body = reply.get("json", reply.get("text"))
        server.on("* *", Answer(body, reply["status"], reply.get("headers", {})))
        box = package.toolbox(
            f"{server.url}/v1", credentials=credentials, approve=lambda _: True
        )
        result = box.call_sync(name, arguments)

    assert len(server.requests) == 1, result.text
    assert_sent(server.requests[0], case["expect"])
    assert result.is_error == (reply["status"] >= 400)
    for text in case.get("result_contains", []):
        assert text in result.text
    shown = {d["name"]: d for d in box.definitions("mcp", all=True)}
    jsonschema.validate(arguments, shown[name]["inputSchema"])
    for target in TARGETS:
        assert problems(box.definitions(target, all=True), target) == []


def assert_sent(request, expected):
    assert (request.method, request.path) == (expected["method"], expected["path"])
    assert sorted(request.pairs) == sorted(map(tuple, expected.get("query", [])))
    for header, value in expected.get("headers", {}).items():
        assert request.headers[header].partition("; boundary=")[0] == value
    if "json" in expected:
        assert request.json == expected["json"]
    elif "form" in expected:
        form = parse_qsl(request.body.decode())
        assert sorted(form) == sorted(map(tuple, expected["form"]))
    elif "multipart" in expected:
        assert parts(request) == expected["multipart"]
    else:
        assert request.body == b""


def parts(request):
    head = f"content-type: {request.headers['content-type']}\r\n\r\n"
    message = message_from_bytes(head.encode() + request.body)
    return {
        part.get_param("name", header="content-disposition"): part.get_payload()
        for part in message.get_payload()
    }

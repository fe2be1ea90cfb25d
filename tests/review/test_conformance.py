import json

import pytest

from tests.support.spec_files import content, ref, spec, write
from toolc.review.conformance import Conformance
from toolc.spec.read import read_api

PET = {
    "type": "object",
    "required": ["name"],
    "properties": {"name": {"type": "string"}, "age": {"type": "integer"}},
    "additionalProperties": {"type": "integer"},
}
ID = {"name": "id", "in": "path", "required": True}
LIMIT = {"name": "limit", "in": "query"}
NUMBER = {"type": "integer"}
FILTER = {"name": "by", "in": "query", "style": "deepObject", "schema": PET}
OPENAPI = {
    "parameters": [{**ID, "schema": NUMBER}, {**LIMIT, "schema": NUMBER}, FILTER],
    "requestBody": content({"$ref": "pet.json"}, "application/pet+json"),
    "responses": {"200": content({"$ref": "pet.json"})},
}
SWAGGER = {
    "parameters": [
        {**ID, **NUMBER},
        {**LIMIT, **NUMBER},
        {"name": "pet", "in": "body", "schema": {"$ref": "pet.json"}},
    ],
    "responses": {"200": {"description": "", "schema": {"$ref": "pet.json"}}},
}


def source(folder, document):
    write(folder / "pet.json", PET)
    return str(write(folder / "spec.json", document))


@pytest.fixture(params=["2.0", "3.0.3", "3.1.0", "3.2.0"])
def pets(request, tmp_path):
    if request.param == "2.0":
        return source(tmp_path, spec({"/pets/{id}": {"put": SWAGGER}}, swagger="2.0"))
    return source(
        tmp_path, spec({"/pets/{id}": {"put": OPENAPI}}, openapi=request.param)
    )


def test_a_valid_spec_has_no_finding(pets):
    assert Conformance(pets).check_spec() == ()


def test_a_finding_names_the_file_and_line(tmp_path):
    write(
        tmp_path / "item.yaml",
        "get:\n  responses: {200: {description: ok}}\n  deprecated: soon\n",
    )
    document = spec({"/a": {"$ref": "item.yaml"}}, openapi="3.0.3")
    (finding,) = Conformance(source(tmp_path, document)).check_spec()
    assert (finding.code, finding.place.portable) == ("invalid-spec", "item.yaml:3")


@pytest.mark.parametrize(
    ("target", "body", "found"),
    [
        ("/pets/1?limit=2", {"name": "Rex"}, []),
        ("/pets/one?limit=two", {"name": "Rex"}, ["invalid-path", "invalid-query"]),
        ("/pets/1", {"age": 1}, ["invalid-body"]),
        ("/cats/1", {"name": "Rex"}, ["invalid-path"]),
    ],
)
def test_a_request_is_judged(pets, target, body, found):
    api = read_api(pets)
    operation = api.operations["PUT /pets/{id}"]
    headers = {"Content-Type": operation.body.media_type}
    request = "PUT", f"http://127.0.0.1{target}", headers, json.dumps(body).encode()
    diagnostics = Conformance(pets).check_request(api, operation, *request)
    assert [each.code for each in diagnostics] == found


def test_what_openapi_core_misreads_is_skipped_and_not_faulted(tmp_path):
    tags = {**FILTER, "explode": True, "schema": {"type": "array", "items": NUMBER}}
    path = source(tmp_path, spec({"/a": {"get": {"parameters": [tags]}}}))
    api = read_api(path)
    request = "GET", "http://127.0.0.1/a?by[]=1", {}, None
    found = Conformance(path).check_request(api, api.operations["GET /a"], *request)
    assert [each.code for each in found] == ["check-skipped"]


def test_recorded_calls_are_grouped_and_their_values_kept_out(pets, tmp_path):
    call = {"method": "PUT", "url": "http://127.0.0.1/pets/1"}
    calls = [
        {**call, "response_body": {"name": "hush"}},
        {**call, "response_body": {"name": None, "hush": "hush"}},
        {**call, "response_body": {"age": "hush"}},
        {**call, "url": "http://127.0.0.1/pets/1?limit=hush", "status": 418},
        {**call, "method": "GET"},
    ]
    trace = write(tmp_path / "calls.jsonl", "\n".join(map(json.dumps, calls)))
    found = Conformance(pets).check_traces(read_api(pets), [trace])
    assert [each.code for each in found] == [
        "invalid-query",
        "invalid-response",
        "undeclared-status",
        "undeclared-operation",
    ]
    assert "in 2 of 4 calls" in found[1].message
    assert "`name` in the 200 reply is null" in found[1].message
    assert not any("hush" in str(each) for each in found)


def test_the_validators_fetch_nothing(tmp_path, server):
    far = f"{server.url}/far.json"
    schema = {
        "$id": f"{server.url}/base",
        "oneOf": [ref("Pet")],
        "discriminator": {"propertyName": "name", "mapping": {"Rex": far}},
        "allOf": [{"$ref": far}, {"$dynamicRef": far}],
    }
    item = {"get": {"responses": {"200": content(schema)}}}
    path = source(tmp_path, spec({"/a": item}, components={"schemas": {"Pet": PET}}))
    call = {"method": "GET", "url": f"{server.url}/a", "response_body": {"name": "Rex"}}
    trace = write(tmp_path / "calls.jsonl", json.dumps(call))
    conformance = Conformance(path)
    assert [each.code for each in conformance.check_spec()] == ["outside-ref"]
    assert conformance.check_traces(read_api(path), [trace]) == ()
    assert not server.requests

import json

import pytest

from tests.support.sketch import decided
from tests.support.spec_files import content, ref, spec, write
from toolc.frozen import replace
from toolc.openapi.model import Excluded
from toolc.review.conformance import Conformance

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
    api = decided(pets)
    operation = api.operations["PUT /pets/{id}"]
    headers = {"Content-Type": operation.body.media_type}
    request = "PUT", f"http://127.0.0.1{target}", headers, json.dumps(body).encode()
    diagnostics = Conformance(pets).check_request(api, operation, *request)
    assert [each.code for each in diagnostics] == found


def test_what_openapi_core_misreads_is_skipped_and_not_faulted(tmp_path):
    tags = {**FILTER, "explode": True, "schema": {"type": "array", "items": NUMBER}}
    path = source(tmp_path, spec({"/a": {"get": {"parameters": [tags]}}}))
    api = decided(path)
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
    found = Conformance(pets).check_traces(decided(pets), [trace])
    assert [each.code for each in found] == [
        "invalid-query",
        "invalid-response",
        "undeclared-status",
        "undeclared-operation",
    ]
    assert "in 2 of 4 calls" in found[1].message
    assert "has a null that is not allowed at `name`" in found[1].message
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
    assert conformance.check_traces(decided(path), [trace]) == ()
    assert not server.requests


TEXT, NULL = {"type": "string"}, {"type": "null"}
FORM = "application/x-www-form-urlencoded"


def record(*required, **fields):
    return {"type": "object", "properties": fields, "required": list(required)}


@pytest.fixture
def judged(tmp_path):
    """What is said of one recorded call, less the words that every finding has."""

    def judge(operation, query="", version="3.1.0", **call):
        operation = {"responses": {"200": {"description": ""}}} | operation
        path = source(tmp_path, spec({"/a": {"post": operation}}, openapi=version))
        call |= {"method": "POST", "url": f"http://127.0.0.1/a?{query}"}
        trace = write(tmp_path / "calls.jsonl", json.dumps(call))
        found = Conformance(path).check_traces(decided(path), [trace])
        return [(each.code, each.message.partition("calls: ")[2]) for each in found]

    return judge


def tagged(tag, **fields):
    return record(kind={"enum": [tag]}, **fields)


@pytest.mark.parametrize(
    ("schema", "body", "said"),
    [
        (
            record(**dict.fromkeys("abcde", TEXT)),
            dict.fromkeys("abcde"),
            "has a null that is not allowed at `a`, `b`, `c`, `d`, `e`",
        ),
        (
            record(properties={"items": {"additionalProperties": NUMBER}}),
            {"properties": [{"hush": "x"}]},
            'breaks `type: "integer"` at `properties[].*`',
        ),
        (
            record("a", "b", a={**TEXT, "writeOnly": True}, b=TEXT),
            {"c": 1},
            "lacks a required field at `b`",
        ),
        (
            record(a={**TEXT, "nullable": True, "enum": ["x"]}),
            {"a": None},
            "has a null that is `nullable` but not in the `enum` at `a`",
        ),
        (
            {"oneOf": [tagged("a", x=NUMBER), tagged("b", y=record(z=NUMBER)), TEXT]},
            {"kind": "a", "x": "?", "y": {"z": "?"}},
            'breaks `type: "integer"` at `x`',
        ),
        (
            {"oneOf": [record("a"), record(b=record(c=NUMBER))]},
            {"b": {"c": "?"}},
            "fits none of the alternatives",
        ),
        (record(a=False), {"a": 1}, "has a field that is not allowed"),
        ({"not": {"$ref": "pet.json"}}, {"name": "Rex"}, "breaks `not`"),
        (record(a={"pattern": "x" * 99}), {"a": "y"}, 'breaks `pattern: "xxx'),
    ],
)
def test_a_finding_names_the_rule_and_every_field(judged, schema, body, said):
    operation = {"responses": {"200": content(schema)}}
    [(_, detail)] = judged(operation, version="3.0.3", response_body=body)
    assert detail.startswith(f"the 200 reply {said}")
    assert said.endswith("xxx") or detail == f"the 200 reply {said}."


def test_a_media_type_that_was_not_recorded_is_no_finding(judged):
    operation = {
        "requestBody": content(PET, FORM),
        "responses": {
            "200": content(TEXT, "text/plain"),
            "404": content(PET, "application/problem+json"),
        },
    }
    pet = {"name": "Rex"}
    assert judged(operation, request_body="name=Rex", response_body="Done") == []
    assert judged(operation, request_body=pet, status=404, response_body=pet) == []
    wrong = judged(operation, request_body={}, status=404, response_body={})
    assert [code for code, _ in wrong] == ["invalid-body", "invalid-response"]


def test_credentials_that_are_listed_as_parameters_are_not_judged(judged):
    long = {**TEXT, "minLength": 20, "description": "Authentication token."}
    operation = {
        "parameters": [
            {"name": "api_key", "in": "query", "schema": long},
            {"name": "X-Api-Key", "in": "header", "required": True, "schema": long},
        ],
        "requestBody": content(record("token", token=long, a=TEXT), FORM),
    }
    call = {"request_headers": {"accept": "*/*"}, "request_body": "a=b"}
    assert judged(operation, "api_key=masked", **call) == []


@pytest.mark.parametrize(
    ("schema", "query", "codes"),
    [
        ({"type": ["integer", "null"]}, "a=1", []),
        ({"type": ["integer", "null"]}, "a=x", ["invalid-query"]),
        ({"anyOf": [{"type": "array", "items": NUMBER}, NULL]}, "a=1&a=2", []),
        ({"anyOf": [NUMBER, NULL]}, "a=x", ["invalid-query"]),
        ({"enum": [1, 2]}, "a=1", ["check-skipped"]),
    ],
)
def test_a_parameter_is_read_by_its_type_or_not_judged(judged, schema, query, codes):
    operation = {"parameters": [{"name": "a", "in": "query", "schema": schema}]}
    assert [code for code, _ in judged(operation, query)] == codes


@pytest.mark.parametrize("version", ["3.0.3", "3.1.0"])
def test_a_request_need_not_hold_a_required_field_that_is_read_only(judged, version):
    row = {"allOf": [record(id={**TEXT, "readOnly": True}), record("id", "name")]}
    operation = {"requestBody": content(record(rows={"type": "array", "items": row}))}
    assert judged(operation, version=version, request_body={"rows": [{}]}) == [
        ("invalid-body", "the body lacks a required field at `rows[].name`.")
    ]


def test_a_failure_of_the_judge_keeps_what_it_found_before(judged):
    operation = {
        "parameters": [{**LIMIT, "schema": NUMBER}],
        "requestBody": content(record(a={"minLength": "x"})),
    }
    found = judged(operation, "limit=x", request_body={"a": "x"})
    assert [code for code, _ in found] == ["check-skipped", "invalid-query"]


def test_calls_of_an_excluded_operation_are_no_finding(pets, tmp_path):
    excluded = (Excluded("PUT /pets/{id}", "toolc.yaml:1"),)
    api = replace(decided(pets), excluded=excluded, operations={})
    call = {"method": "PUT", "url": "http://127.0.0.1/pets/1"}
    trace = write(tmp_path / "calls.jsonl", json.dumps(call))
    assert Conformance(pets).check_traces(api, [trace])[0].code == "check-skipped"

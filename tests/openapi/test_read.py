import json
import random
from contextlib import suppress

import pytest

from tests.support.data import archive
from tests.support.spec_files import codes, content, read, refusal, spec, takes, touch
from toolc.diagnostics import InputError
from toolc.openapi.documents import load_document
from toolc.openapi.model import Encoding, Scheme
from toolc.openapi.read import read_api
from toolc.runtime.endpoint import Login

TEXT = {"type": "string"}
WORDS = {"type": "array", "items": TEXT}
PET = {"type": "object", "properties": {"name": TEXT}}
FORM = "application/x-www-form-urlencoded"


def parameter(name, location="query", **fields):
    return {"name": name, "in": location, **fields}


def only(api):
    (operation,) = api.operations.values()
    return operation


def styles(operation):
    return {each.name: (each.style, each.explode) for each in operation.parameters}


def test_parameters_are_merged_ordered_and_styled(tmp_path):
    own = [
        parameter("age", schema=TEXT, required="true"),
        parameter("sizes", schema=WORDS, style="pipeDelimited"),
        parameter("filter", **content(PET)),
        parameter("Accept", "header", schema=TEXT),
        parameter("PET", "path", schema={"type": "integer"}),
    ]
    item = {"parameters": [parameter("age", schema=WORDS)], "get": {"parameters": own}}
    api = read(tmp_path, spec({"/{zoo}/{pet}": item}))
    assert list(styles(only(api)).items()) == [
        ("zoo", ("simple", False)),
        ("pet", ("simple", False)),
        ("age", ("form", True)),
        ("sizes", ("pipeDelimited", False)),
        ("filter", ("json", False)),
        ("Accept", ("simple", False)),
    ]
    zoo, pet, age = only(api).parameters[:3]
    assert [p.schema.types[0] for p in (zoo, pet, age)] == [
        "string",
        "integer",
        "string",
    ]
    assert all(each.required for each in (zoo, pet, age))
    assert codes(api) == {"mistyped-flag", "undeclared-path-parameter"}


@pytest.mark.parametrize(
    ("operation", "code"),
    [
        ({"parameters": [{"in": "query"}]}, "invalid-parameter"),
        ({"parameters": [parameter("a b", "header")]}, "invalid-parameter"),
        ({"parameters": [parameter("a", "path")]}, "unused-path-parameter"),
        ({"parameters": [parameter("a", style="matrix")]}, "invalid-style"),
        (
            {"parameters": [parameter("a", schema={**TEXT, "default": 1})]},
            "mistyped-default",
        ),
        (
            {"parameters": [parameter("a", schema={**TEXT, "pattern": "("})]},
            "invalid-pattern",
        ),
        ({"parameters": [parameter("a", schema={"type": "date"})]}, "unknown-type"),
        ({"requestBody": {}}, "empty-request-body"),
        ({"requestBody": content(PET, "application/xml")}, "body-as-text"),
        ({"security": [{"key": []}]}, "unknown-security-scheme"),
        ({"servers": [{"url": "https://{zone}.test"}]}, "unset-server-variable"),
        ({"servers": [{"url": "https://[zoo"}]}, "invalid-server"),
        ({"callbacks": {"done": {}}}, "not-an-operation"),
        ({"x-toolc": "yes"}, "invalid-annotation"),
    ],
)
def test_tolerated_faults_warn(tmp_path, operation, code):
    api = read(tmp_path, spec({"/a": {"post": operation}}))
    assert (list(api.operations), codes(api)) == (["POST /a"], {code})


def test_every_operation_is_read_or_excluded(tmp_path):
    paths = {
        "/#Action=Feed": {"get": {"operationId": "same"}},
        "/?list": {"GET": {"operationId": "same"}, "gett": {}},
        "/a": {"query": {}, "additionalOperations": {"COPY": {}}, "put": "soon"},
        "/b": {"$ref": "#/none"},
        "c": {"get": {}},
        "x-note": {"get": {}},
    }
    api = read(tmp_path, spec(paths, openapi="3.2.0"))
    keys = ["GET /#Action=Feed", "GET /?list", "COPY /a", "QUERY /a", "GET /c"]
    assert list(api.operations) == keys
    assert [each.operation for each in api.excluded] == ["PUT /a", "* /b"]
    assert codes(api) >= {"duplicate-operation-id", "unknown-field", "relative-path"}


def test_openapi_3_2(tmp_path):
    stream = {"application/jsonl": {"$ref": "#/components/mediaTypes/Pets"}}
    operation = {
        "parameters": [parameter("all", "querystring", **content(PET, FORM))],
        "responses": {"200": {"content": stream}},
    }
    components = {"mediaTypes": {"Pets": {"itemSchema": PET}}}
    document = spec({"/a": {"get": operation}}, openapi="3.2.0", components=components)
    operation = only(read(tmp_path, document))
    assert operation.parameters[0].location == "query"
    assert styles(operation) == {"all": ("form", True)}
    assert list(operation.success.schema.items.properties) == ["name"]


@pytest.mark.parametrize(
    ("offered", "schema", "sent", "kind"),
    [
        (["text/xml", FORM, "application/json"], PET, "application/json", "object"),
        (
            ["a/json-patch+json", "a/merge-patch+json"],
            PET,
            "a/merge-patch+json",
            "object",
        ),
        (
            ["a/strategic-merge-patch+json", "a/merge-patch+json"],
            PET,
            "a/strategic-merge-patch+json",
            "object",
        ),
        (["multipart/form-data", FORM], {}, FORM, "object"),
        (["*/*"], PET, "application/json", "object"),
        (["image/*"], {}, "application/octet-stream", "string"),
        (["text/xml"], PET, "text/xml", "string"),
    ],
)
def test_the_media_type_that_tools_send(tmp_path, offered, schema, sent, kind):
    body = {"content": {name: {"schema": schema} for name in offered}}
    body = only(read(tmp_path, spec({"/a": {"post": {"requestBody": body}}}))).body
    assert (body.media_type, body.schema.types) == (sent, (kind,))


def test_success(tmp_path):
    created = {
        "content": {
            "application/json": {"schema": PET, "examples": {"a": {"value": {}}}}
        },
        "headers": {"Link": {}},
        "links": {
            "pet": {
                "operationRef": "#/paths/~1a~1%7Bid%7D/get",
                "parameters": {"id": 1},
            },
            "lost": {"operationId": "none"},
        },
    }
    responses = {"404": content(TEXT), "201": created, "200": {}}
    paths = {"/a": {"post": {"responses": responses}}, "/a/{id}": {"get": {}}}
    api = read(tmp_path, spec(paths))
    success = api.operations["POST /a"].success
    assert (success.statuses, success.headers) == (("200", "201"), ("link",))
    assert (success.schema.is_record, success.example) == (True, {})
    assert [(link.target, link.parameters) for link in success.links] == [
        ("GET /a/{id}", {"id": 1})
    ]
    assert "unknown-link-target" in codes(api)


def test_servers(tmp_path):
    variables = {"zone": {"default": "eu"}, "v": {"default": 2}}
    servers = [
        {"url": "https://{zone}.test/v{v}/", "variables": variables},
        {"url": "b.test"},
    ]
    item = {
        "servers": [{"url": "https://c.test"}],
        "get": {},
        "put": {"servers": servers},
    }
    given = {"zone": "us", "zome": "us"}
    api = read(tmp_path, spec({"/a": item}, servers=servers), server_variables=given)
    assert (api.server, api.other_servers) == (
        "https://us.test/v2",
        ("https://b.test",),
    )
    assert [op.server for op in api.operations.values()] == ["https://c.test", None]
    assert codes(api) == {"unknown-server-variable"}


def test_security(tmp_path):
    flows = {"clientCredentials": {"tokenUrl": "/token", "scopes": {"feed": ""}}}
    schemes = {
        "app": {"type": "oauth2", "flows": flows},
        "key": {"type": "apiKey", "in": "query", "name": "k"},
        "login": {"type": "http", "scheme": "Basic"},
        "tls": {"type": "mutualTLS"},
        "user": {"type": "openIdConnect"},
        "web": {"type": "oauth2", "flow": "accessCode", "authorizationUrl": "/in"},
    }
    document = spec(
        {"/a": {"get": {}, "put": {"security": []}}},
        servers=[{"url": "https://a.test/v1"}],
        security=[{"login": [], "key": []}, {"tls": []}, {}],
        components={"securitySchemes": schemes},
    )
    api = read(tmp_path, document)
    web = Login(authorization_url="https://a.test/in")
    assert list(api.schemes.values()) == [
        Scheme("app", "oauth2", token_url="https://a.test/token"),
        Scheme("key", "api_key", "query", "k"),
        Scheme("login", "basic"),
        Scheme("user", "bearer", login=Login(scopes=("openid",))),
        Scheme("web", "bearer", login=web),
    ]
    assert [op.security for op in api.operations.values()] == [
        (("key", "login"), ()),
        (),
    ]


def test_swagger_2(tmp_path):
    arrays = [
        parameter(f, **WORDS, collectionFormat=f) for f in ("multi", "tsv", "csv")
    ]
    field = parameter("tags", "formData", **WORDS, required=True)
    item = {
        "get": {"parameters": arrays, "responses": {"200": {"schema": PET}}},
        "patch": {"parameters": [field]},
        "post": {"parameters": [field, parameter("photo", "formData", type="file")]},
        "put": {"parameters": [parameter("pet", "body", schema=PET)]},
    }
    fields = {"host": "a.test", "basePath": "/v1", "schemes": ["http", "https"]}
    api = read(
        tmp_path, spec({"/a": item}, swagger="2.0", consumes=["a/b+json"], **fields)
    )
    get, patch, post, put = api.operations.values()
    assert api.server == "https://a.test/v1"
    assert styles(get) == {
        "multi": ("form", True),
        "tsv": ("tabDelimited", False),
        "csv": ("form", False),
    }
    assert (get.success.media_type, get.success.schema.is_record) == (
        "application/json",
        True,
    )
    assert [op.body.media_type for op in (patch, post, put)] == [
        FORM,
        "multipart/form-data",
        "a/b+json",
    ]
    assert patch.body.encoding == {"tags": Encoding("form", explode=False)}
    assert post.body.schema.required == {"tags"}
    assert post.body.schema.properties["photo"].format == "binary"


@pytest.mark.parametrize(
    ("document", "code"),
    [
        ([], "not-a-spec"),
        ({"log": {}}, "not-a-spec"),
        (spec({"/a": takes(PET)}, openapi="4.0.0"), "unsupported-version"),
        (spec({}), "no-operations"),
    ],
)
def test_refusals(tmp_path, document, code):
    assert refusal(read, tmp_path, document).code == code


def official_documents():
    folder = archive("data/specs.tar.xz") / "specs"
    patterns = ["oai/v3*/pass/*", "oai/v2.0/*/*.*", "redocly-cafe/cafe.yaml"]
    return sorted(path for pattern in patterns for path in folder.glob(pattern))


def test_official_documents_that_describe_an_operation_are_read_whole():
    read_whole = 0
    for path in official_documents():
        items = (load_document(path).data.get("paths") or {}).values()
        if any(item.keys() & {"get", "put", "post", "$ref"} for item in items):
            read_whole += 1
            assert not read_api(str(path)).excluded, path
    assert read_whole > 40


def containers(value):
    if isinstance(value, dict | list) and value:
        yield value
        for child in value.values() if isinstance(value, dict) else value:
            yield from containers(child)


def test_a_value_of_the_wrong_type_never_crashes_the_reader(tmp_path):
    chance = random.Random(3)
    junk = [
        None,
        True,
        5,
        "x",
        [],
        [None],
        {},
        {"a": 1},
        {"$ref": "#/none"},
        {"$ref": 1},
    ]
    for path in official_documents():
        text = json.dumps(load_document(path).data)
        for _ in range(4):
            document = json.loads(text)
            for holder in chance.choices(list(containers(document))[1:], k=3):
                keys = list(holder) if isinstance(holder, dict) else range(len(holder))
                holder[chance.choice(keys)] = chance.choice(junk)
            with suppress(InputError):
                api = read(tmp_path, document)
                touch(api)
                assert api.operations

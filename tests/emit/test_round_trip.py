"""Arguments drawn from a tool's schema give a request that decodes to the same values."""

from urllib.parse import unquote

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from openapi_core import Config, OpenAPI
from openapi_core.testing import MockRequest
from werkzeug.datastructures import ImmutableMultiDict

from tests.support.designed import json_body
from tests.support.packages import build_package
from tests.support.server import Server
from tests.support.sketch import NUMBER, TEXT, many, record

FLAG, WORD = {"type": "boolean"}, {"type": "string", "pattern": "^[a-z]{1,5}$"}
POINT = record(x=NUMBER, label=WORD) | {"required": ["x"]}
# openapi-core splits after it decodes, so a list's items here hold no delimiter, and it
# cannot read spaceDelimited, which tests/cases covers.
PARAMETERS = [
    ("path", "id", TEXT | {"pattern": "^[^./][^/]*$"}, {}),
    ("path", "levels", many(NUMBER), {}),
    ("query", "q", TEXT, {}),
    ("query", "page[from]", NUMBER, {}),
    ("query", "$all", FLAG, {}),
    ("query", "tags", many(TEXT), {}),
    ("query", "commas", many(WORD), {"explode": False}),
    ("query", "pipes", many(NUMBER), {"style": "pipeDelimited", "explode": False}),
    (
        "query",
        "near",
        POINT,
        {"style": "deepObject", "explode": True, "required": True},
    ),
    ("header", "X-Count", NUMBER, {}),
    ("header", "X-Words", many(WORD), {}),
    ("cookie", "flavour", WORD, {}),
]
BODIES = {
    "application/json": record(
        note=TEXT,
        on=FLAG,
        points=many(POINT),
        kind={"enum": ["a", "b"]},
        seatRow=NUMBER,
    ),
    "application/x-www-form-urlencoded": record(note=TEXT, size=NUMBER),
}


def spec(media_type):
    parameters = [
        {
            "in": place,
            "name": name,
            "schema": schema,
            "required": place == "path",
            **more,
        }
        for place, name, schema, more in PARAMETERS
    ]
    body = BODIES[media_type] | {"required": ["note"]}
    operation = {
        "parameters": parameters,
        "requestBody": json_body(body, media_type),
        "responses": {"204": {"description": "Done"}},
    }
    return {
        "openapi": "3.0.3",
        "info": {"title": "Trips", "version": "1"},
        "paths": {"/trips/{id}/{levels}": {"put": operation}},
    }


def drawn(schema):
    if "enum" in schema:
        return st.sampled_from(schema["enum"])
    if schema["type"] == "object":
        fields = {name: drawn(inner) for name, inner in schema["properties"].items()}
        required = {name: fields.pop(name) for name in schema.get("required", ())}
        return st.fixed_dictionaries(required, optional=fields)
    if schema["type"] == "array":
        return st.lists(drawn(schema["items"]), min_size=1, max_size=3)
    if schema["type"] == "string":
        letters = st.characters(codec="utf-8", exclude_categories=["C"])
        return st.from_regex(
            schema.get("pattern", ".+"), fullmatch=True, alphabet=letters
        )
    return (
        st.integers(-(2**40), 2**40) if schema["type"] == "integer" else st.booleans()
    )


def decoded(judge, request):
    name, _, value = request.headers.get("cookie", "").partition("=")
    result = judge.unmarshal_request(
        MockRequest(
            "http://localhost",
            "put",
            "/trips/{id}/{levels}",
            path_pattern="/trips/{id}/{levels}",
            view_args=dict(
                zip(
                    ("id", "levels"),
                    map(unquote, request.path.split("/")[2:]),
                    strict=True,
                )
            ),
            args=ImmutableMultiDict(request.pairs),
            headers=request.headers,
            cookies={name: value} if name else {},
            data=request.body,
            content_type=request.headers["content-type"],
        )
    )
    assert not result.errors
    return {"body": result.body, **vars(result.parameters)}


@pytest.mark.parametrize("media_type", BODIES)
def test_a_request_decodes_to_the_arguments(tmp_path, media_type):
    package = build_package(spec(media_type), tmp_path)
    judge = OpenAPI.from_dict(spec(media_type), config=Config(spec_validator_cls=None))
    entry = package.manifest["tools"][0]
    schema = package.definition(entry["operation"])["input_schema"]
    own = {name: at for name, at in entry["arguments"].items() if at["in"] != "tool"}
    schema = {
        "type": "object",
        "properties": {name: schema["properties"][name] for name in own},
        "required": [name for name in schema["required"] if name in own],
    }
    turns = iter(range(10**6))

    @settings(derandomize=True, max_examples=40, deadline=None, phases=[Phase.generate])
    @given(drawn(schema))
    def check(arguments):
        call = arguments | {"dry_run": False}
        result = box.call_sync(entry["name"], call, turn_id=str(next(turns)))
        assert not result.is_error, result.text
        expected = {
            place: {} for place in ("path", "query", "header", "cookie", "body")
        }
        for name, value in arguments.items():
            expected[own[name]["in"]][own[name]["name"]] = value
        assert decoded(judge, server.requests[-1]) == expected

    with Server() as server, package.toolbox(server.url, approve=lambda _: True) as box:
        server.on("* *", None)
        check()

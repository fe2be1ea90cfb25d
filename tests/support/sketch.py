"""Small APIs, sketched in a line an operation."""

import json
import re

from toolc.facts.decide import decide
from toolc.openapi.read import read_api

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}


def record(**fields):
    return {"type": "object", "properties": fields}


def many(schema):
    return {"type": "array", "items": schema}


def described(schema, description):
    return {**schema, "description": description}


NAMED = record(id=NUMBER, name=TEXT)


def call(returns=None, *, query=None, required=(), body=None, **keywords):
    """An operation, less its path parameters. `query` and `body` hold schemas by name."""
    answer = {"description": "OK"}
    if returns:
        answer["content"] = {"application/json": {"schema": returns}}
    if body:
        keywords["requestBody"] = {
            "content": {"application/json": {"schema": record(**body)}}
        }
    parameters = [
        _parameter(name, "query", schema, name in required)
        for name, schema in (query or {}).items()
    ]
    return {"parameters": parameters, "responses": {"200": answer}, **keywords}


def crud(path, row=NAMED, key="id"):
    item = f"{path}/{{{key}}}"
    return {
        f"GET {path}": call(many(row)),
        f"POST {path}": call(row, body={"name": TEXT}),
        f"GET {item}": call(row),
        f"PATCH {item}": call(row, body={"name": TEXT}),
        f"DELETE {item}": call(),
    }


def decided(spec):
    """The Api of a spec file, with its facts."""
    return decide(read_api(str(spec)))


def sketch(folder, operations, **keys):
    """The Api of a `document`."""
    (folder / "sketch.json").write_text(json.dumps(document(operations, **keys)))
    return decided(str(folder / "sketch.json"))


def document(operations, **keys):
    """A spec of operations by key. A path parameter is text, unless given in `keys`."""
    paths = {}
    for key, operation in operations.items():
        method, path = key.split()
        in_path = [
            _parameter(name, "path", keys.get(name, TEXT), True)
            for name in re.findall(r"\{(\w+)\}", path)
        ]
        parameters = in_path + operation["parameters"]
        paths.setdefault(path, {})[method.lower()] = {
            **operation,
            "parameters": parameters,
        }
    return {
        "openapi": "3.0.3",
        "info": {"title": "Sketch", "version": "1"},
        "paths": paths,
    }


def _parameter(name, location, schema, required):
    said = {"description": schema.get("description", "")}
    return {
        "name": name,
        "in": location,
        "required": required,
        "schema": schema,
        **said,
    }

"""Small specs for tests of the reader."""

import json

import pytest

from toolc.diagnostics import InputError
from toolc.openapi.read import read_api


def write(path, content):
    """Text and bytes are written as they are, and anything else as indented JSON."""
    if not isinstance(content, str | bytes):
        content = json.dumps(content, indent=1)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def spec(paths, **fields):
    version = {} if "swagger" in fields else {"openapi": "3.1.0"}
    return {
        **version,
        "info": {"title": "Zoo", "version": "1"},
        "paths": paths,
        **fields,
    }


def read(folder, document, **options):
    return read_api(str(write(folder / "spec.json", document)), **options)


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def content(schema, media_type="application/json"):
    return {"description": "", "content": {media_type: {"schema": schema}}}


def takes(schema, media_type="application/json"):
    """A path item whose POST has this body."""
    return {"post": {"requestBody": content(schema, media_type)}}


def gives(schema):
    """A path item whose GET answers with this schema."""
    return {"get": {"responses": {"200": content(schema)}}}


def codes(api):
    return {warning.code for warning in api.warnings} - {"missing-operation-id"}


def refusal(function, *arguments, **options):
    """The first diagnostic of the InputError that the call must raise."""
    with pytest.raises(InputError) as raised:
        function(*arguments, **options)
    return raised.value.diagnostics[0]


def touch(api):
    """Reads every schema of an API. They are lazy, so faults show only then."""
    operations = api.operations.values()
    found = [each.schema for op in operations for each in op.inputs.values()]
    found += [op.success.schema for op in operations if op.success.schema]
    seen = set(found)
    for schema in found:
        assert schema.required <= schema.properties.keys()
        assert None not in schema.constraints.values()
        members = [*schema.properties.values(), *schema.variants]
        for member in filter(None, [*members, schema.items, schema.additional]):
            if member not in seen:
                seen.add(member)
                found.append(member)

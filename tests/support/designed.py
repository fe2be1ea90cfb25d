"""Packages from a few sketched operations."""

from tests.support.packages import build_package
from tests.support.sketch import document


def designed(folder, operations, *, config=None, spec=None, **keys):
    """`spec` adds to the document's top level, and `keys` types path parameters."""
    whole = document(operations, **keys) | (spec or {})
    return build_package(whole, folder, name="x", config=config)


def arguments(package, operation, origin="operation"):
    return package.definition(operation, origin)["input_schema"]["properties"]


def json_body(schema, media_type="application/json"):
    return {"required": True, "content": {media_type: {"schema": schema}}}
